"""A study's cells, the columns of its results, and the choices that jobs act on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Literal, get_args

from posonly._utils.io import digest
from posonly.datasets.sampling import Alterations, CaseControl, SingleSample

StudyProtocol = Literal["folds", "test-set", "transductive"]
Population = Literal["all", "unlabelled"]
Needs = Literal["calls", "scores", "probabilities", "prior", "interval", "counts"]
Criterion = Literal["proxy_auc", "proxy_accuracy", "lee_liu", "oracle", "oracle_auc", "oracle_f1"]
Pairs = Literal["best", "all"]
Correction = Literal["benjamini-yekutieli", "holm"]
Spread = Literal["none", "deviation", "interval"]
Bold = Literal["test", "best"]
Distribution = Literal["uniform", "log_uniform", "integer"]

TRUE_PRIOR = "true"  # as `prior_from`
# A scaled or estimated prior is kept within these, since methods refuse 0 and 1.
LEAST_PRIOR = 1e-6
GREATEST_PRIOR = 0.999
CRITERIA: tuple[Criterion, ...] = get_args(Criterion)
ORACLES = ("oracle", "oracle_auc", "oracle_f1")  # the criteria that use the true classes

AxisValue = str | int | float
Coordinates = dict[str, AxisValue]  # a cell's value on each axis that applies to it

# The results of every study have these columns, empty where they do not apply.
COMMON_AXES: dict[str, type] = {
    "source": str,
    "scheme": str,
    "labelling": str,
    "share": float,
    "bias": float,
    "n_labelled": int,
    "prior": float,
    "n_unlabelled": int,
}
DRAW_AXES: tuple[str, ...] = ("n_positives", "n_negatives")

# The halves of a held-out fold. A score on one of them has its name as a suffix.
HALVES: tuple[str, ...] = ("choice", "report")

FIT_KEYS = ("replicate", "fold", "method")
FIT_NOTES = ("family", "status", "failure", "chosen", "selected_by")
PARAMETER_PREFIX = "param_"  # of the column, and the axis, that a method's parameter gives
PRIORS = ("true_prior", "given_prior", "estimated_prior")
HALF_METRICS = ("accuracy", "auc")  # those that are also scored on each half of a fold
HALF_SCORES = tuple(f"{metric}_{half}" for half in HALVES for metric in HALF_METRICS)
ROW_COLUMNS: tuple[str, ...] = ("row", "labelled", "positive", "score", "predicted", "probability")

SCORE_COLUMNS: tuple[str, ...] = (*FIT_KEYS, "fit_seconds", *HALF_SCORES, *PRIORS, *FIT_NOTES)
# The results have these whatever the config, so no parameter of a labelling rule may be named so.
TAKEN_NAMES: tuple[str, ...] = (
    *(*COMMON_AXES, *DRAW_AXES, *SCORE_COLUMNS, *ROW_COLUMNS),
    *("n_replicates", "n_fits", "n_failed", "n_capped", "metric", "best", "against", "outcome"),
    *("p_value", "p_adjusted", "n_pairs", "decidable", "tied", "on_choice", "on_report"),
)

# These have one row for each candidate of a fit, and for each point of its curves.
CANDIDATES_FILE = "candidates.parquet"
CURVES_FILE = "curves.parquet"
# These stand beside the axes only in a study that tunes, or that keeps curves and their means.
CANDIDATE_COLUMNS: tuple[str, ...] = ("draw", "params", *CRITERIA, "is_chosen")
CURVE_COLUMNS: tuple[str, ...] = (
    *("curve", "step", "value"),
    *("n_running", "n_not_finite", "mean", "std", "low", "high"),
)


def kept_name(attribute: str) -> str:
    """Return what the results call an entry of `keep`: "n_iter" for "model_.n_iter_"."""
    return attribute.rpartition(".")[2].strip("_")


@dataclass(frozen=True)
class Cell:
    axes: Coordinates  # the columns that name it in the results
    design: CaseControl | SingleSample  # how its data sets are drawn
    by_group: bool = False  # the design counts groups
    alterations: Alterations | None = None

    @cached_property
    def id(self) -> str:
        """Two studies may give the same axes to other designs, so this hashes both."""
        return digest(self)


def axes_of(cells: Iterable[Coordinates]) -> list[str]:
    """Return the columns that name these cells."""
    return list(dict.fromkeys(chain(COMMON_AXES, *cells)))


@dataclass(frozen=True)
class Block:
    """The same replicates of several cells."""

    cells: list[Cell]
    start: int
    stop: int

    def __len__(self) -> int:
        return len(self.cells) * (self.stop - self.start)

    def datasets(self) -> Iterator[tuple[Cell, int]]:
        for cell in self.cells:
            for replicate in range(self.start, self.stop):
                yield cell, replicate

    def within(self, other: "Block") -> "Block":
        """Return the part of this block that `other` has too."""
        shared = {cell.id for cell in other.cells}
        start = max(self.start, other.start)
        stop = max(start, min(self.stop, other.stop))
        return Block([cell for cell in self.cells if cell.id in shared], start, stop)
