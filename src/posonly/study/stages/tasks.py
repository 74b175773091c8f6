"""What each stage is told. These are light, so that planning imports no stage."""

from dataclasses import dataclass, field, replace
from math import inf, prod
from typing import Literal

from posonly.study.config import cells as choices
from posonly.study.config.cells import Block, Coordinates, Population

Recipe = dict[str, object]  # `class` and `params`, for `build`
Params = dict[str, object]
# What is stored of the scored rows: only their counts, their values in few bytes, or their exact
# values and their places in the source.
Keep = Literal["counts", "scores", "predictions"]


@dataclass(frozen=True)
class SourceTask:
    """The task of the source stage."""

    call: str  # the import path of its `load`
    params: dict[str, object]  # without the files: their content counts, and their names do not
    own_files: list[str]  # the parameters that name a user's file


@dataclass(frozen=True)
class BlockTask:
    block: Block
    folds: int


@dataclass(frozen=True)
class SimulateTask(BlockTask):
    seed: int
    prepare: list[Recipe]  # empty unless the block's labelling rule reads the features
    group_folds: bool = False  # the source's groups each stay in one fold
    protocol: choices.StudyProtocol = "folds"


@dataclass(frozen=True)
class GivenPrior:
    param: str | None  # None if only the tuning uses it
    scale: float = 1.0
    estimator: Recipe | None = None  # None gives the true prior
    takes_groups: bool = False  # the estimator does


@dataclass(frozen=True)
class Interval:
    distribution: choices.Distribution
    low: float
    high: float

    @property
    def n_values(self) -> float:
        return self.high - self.low + 1 if self.distribution == "integer" else inf

    @property
    def ends(self) -> list[object]:
        as_drawn = int if self.distribution == "integer" else float
        return [as_drawn(self.low), as_drawn(self.high)]


@dataclass(frozen=True)
class Tuning:
    """Its candidates are those of a grid, or are drawn from a search."""

    criteria: list[choices.Criterion]  # each makes its own choice, and so a method of its own
    folds: int  # of the cross-validation, unless there is a `validation` share
    validation: float | None = None
    grid: list[Params] = field(default_factory=list)
    search: dict[str, Interval | list[object]] = field(default_factory=dict)
    draws: int = 0

    @property
    def n_candidates(self) -> int:
        if not self.search:
            return len(self.grid)
        ranges = self.search.values()
        sizes = [len(among) if isinstance(among, list) else among.n_values for among in ranges]
        return int(min(self.draws, prod(sizes)))

    @property
    def n_fits(self) -> int:
        """Those on one training fold, with the last for each criterion."""
        return self.n_candidates * (1 if self.validation else self.folds) + len(self.criteria)

    def examples(self) -> list[Params]:
        """Return candidates that between them have every listed value and every interval's ends."""
        if not self.search:
            return self.grid
        values = {
            name: among if isinstance(among, list) else among.ends
            for name, among in self.search.items()
        }
        first = {name: own[0] for name, own in values.items()}
        return [first | {name: value} for name, own in values.items() for value in own]

    def without_candidates(self) -> "Tuning":
        """Return what is left: all that bears on a given candidate's merits."""
        return replace(self, criteria=[], grid=[], search={}, draws=0)


@dataclass(frozen=True)
class TrainTask(BlockTask):
    prepare: list[Recipe]
    estimator: Recipe
    supervised: bool = False
    population_param: str | None = None
    population: Population = "all"  # the scored rows, if the method or its tuning is told them
    prior: GivenPrior | None = None
    whole_sample: bool = False
    tuning: Tuning | None = None
    protocol: choices.StudyProtocol = "folds"
    group_folds: bool = False
    keep: Keep = "counts"
    conda: str | None = None  # it stands here so that an edit to its file retrains
    out_of_fold: bool = False  # U is scored by models that did not see it
    takes_groups: bool = False
    attributes: list[str] = field(default_factory=list)  # those that the method's `keep` names

    @property
    def fits_per_dataset(self) -> int:
        return self.folds if self.protocol == "folds" else 1

    def recipes(self) -> list[Recipe]:
        """Return estimators that between them have every class that a fit may build."""
        candidates = self.tuning.examples() if self.tuning else [{}]
        recipes = [with_params(self.estimator, params) for params in candidates]
        if self.prior and self.prior.estimator:
            recipes.append(self.prior.estimator)
        return recipes


def with_params(recipe: Recipe, params: dict[str, object]) -> Recipe:
    own = recipe.get("params", {})
    assert isinstance(own, dict)
    return recipe | {"params": own | params}


@dataclass(frozen=True)
class MetricTask:
    call: str
    needs: choices.Needs
    params: dict[str, object]


@dataclass(frozen=True)
class ScoreGroup:
    """Some replicates of one method on one source: a row group of the scores."""

    method: str
    cell_ids: list[str]
    start: int
    stop: int
    inputs: list[int]  # which of the job's counts have these, perhaps among others


@dataclass(frozen=True)
class ScoredMethod:
    """What the results say of a method, beside its id."""

    family: str
    parameters: Coordinates = field(default_factory=dict)  # by column
    selected_by: choices.Criterion | None = None
    tried: dict[str, list[object]] = field(default_factory=dict)  # examples, by tuned parameter
    keeps: bool = False


@dataclass(frozen=True)
class ScoreTask:
    groups: list[ScoreGroup]
    cells: dict[str, Coordinates]  # by id
    metrics: dict[str, MetricTask]
    methods: dict[str, ScoredMethod]
    scored_rows: Population = "all"
    has_halves: bool = False
    marks_failures: bool = False
    predictions: bool = False


@dataclass(frozen=True)
class PseudoFTask:
    blocks: list[Block]  # what to take from each of the job's simulations
    training_priors: list[float]
    width: float  # of the figures, in inches
