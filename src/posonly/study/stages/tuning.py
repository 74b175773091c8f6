"""Tuning within a training fold: the candidates, the rows that judge them, and their merits."""

import math
import zlib
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from posonly._utils.io import digest, from_json, to_json
from posonly.metrics import lee_liu, proxy_accuracy
from posonly.study import counts
from posonly.study.config.cells import CRITERIA, Criterion, Population
from posonly.study.stages import datasets
from posonly.study.stages.tasks import Interval, Params, Tuning

_MOST_TRIES_PER_DRAW = 100

Merits = dict[Criterion, float]  # higher is better; NaN where a criterion cannot judge


def candidates_of(tuning: Tuning, seed: int) -> list[Params]:
    """More draws only add to the list, and none is drawn twice."""
    if not tuning.search:
        return tuning.grid
    streams = [_values(name, among, seed) for name, among in tuning.search.items()]
    distinct: dict[str, Params] = {}
    # Bounded, since a very narrow interval may hold fewer numbers than there are draws.
    for values in islice(zip(*streams, strict=True), _MOST_TRIES_PER_DRAW * tuning.n_candidates):
        candidate = dict(zip(tuning.search, values, strict=True))
        distinct.setdefault(digest(candidate), candidate)
        if len(distinct) == tuning.n_candidates:
            break
    return list(distinct.values())


def _values(name: str, among: Interval | list[object], seed: int) -> Iterator[object]:
    """Each name has its own stream, so methods that share a range meet the same values."""
    rng = np.random.default_rng([seed, datasets.STREAM_OF_SEARCH, zlib.crc32(name.encode())])
    while True:
        yield _quantile(among, rng.random())


def _quantile(among: Interval | list[object], level: float) -> object:
    if isinstance(among, list):
        return among[int(level * len(among))]
    if among.distribution == "integer":
        return int(among.low) + int(level * among.n_values)
    if among.distribution == "uniform":
        return among.low + level * (among.high - among.low)
    return math.exp(math.log(among.low) + level * (math.log(among.high) - math.log(among.low)))


def validation_masks(tuning: Tuning, labelled: np.ndarray, units: np.ndarray) -> list[np.ndarray]:
    """Mark the held rows of each split. They come shuffled, and only `labelled` stratifies them."""
    if tuning.validation:
        return [datasets.hold_out_units(labelled, units, tuning.validation)]
    fold = datasets.deal_units(labelled, units, tuning.folds)
    datasets.check_folds(fold, labelled, tuning.folds, "tuning_folds")
    return [fold == number for number in range(tuning.folds)]


def proxy_merits(
    predicted: np.ndarray, scores: np.ndarray, s: np.ndarray, prior: float, population: Population
) -> Merits:
    """Judge by known positives and unlabelled rows. The scorers' checks would slow quick fits."""
    recall = np.count_nonzero(predicted & s) / np.count_nonzero(s)
    return {
        "proxy_auc": counts.auc(scores, s, ~s),
        "proxy_accuracy": proxy_accuracy(s, predicted, prior, population),
        "lee_liu": lee_liu(recall, np.count_nonzero(predicted) / len(s)),
    }


def oracle_merits(predicted: np.ndarray, scores: np.ndarray, positive: np.ndarray) -> Merits:
    """Judge by the true classes, which no real PU problem has."""
    n_positives = np.count_nonzero(positive)
    accuracy = np.count_nonzero(predicted == positive) / len(positive)
    if n_positives in (0, len(positive)):
        return {"oracle": accuracy, "oracle_auc": math.nan, "oracle_f1": math.nan}
    n_found = np.count_nonzero(predicted & positive)
    return {
        "oracle": accuracy,
        "oracle_auc": counts.auc(scores, positive, ~positive),
        "oracle_f1": 2 * n_found / (np.count_nonzero(predicted) + n_positives),
    }


class Trial(NamedTuple):
    """What came of one candidate."""

    part: int
    params: Params
    seconds: float
    merits: Merits

    @classmethod
    def over_splits(cls, part: int, params: Params, seconds: float, each: list[Merits]) -> "Trial":
        merits = {name: _mean([of_split[name] for of_split in each]) for name in CRITERIA}
        return cls(part, params, seconds, merits)

    @classmethod
    def from_stored(cls, row: dict[str, Any]) -> "Trial":
        merits = {name: row[name] for name in CRITERIA}
        return cls(row["part"], from_json(row["params"]), row["seconds"], merits)

    def as_stored(self) -> dict[str, object]:
        row = {"part": self.part, "params": to_json(self.params), "seconds": self.seconds}
        return row | {name: self.merits[name] for name in CRITERIA}


def _mean(values: list[float]) -> float:
    known = [value for value in values if not math.isnan(value)]
    return sum(known) / len(known) if known else math.nan


class Search:
    """The choice of one fit's parameters by one criterion. `known` trials are not made again."""

    def __init__(
        self, candidates: list[Params], criterion: Criterion, known: Iterable[Trial] = ()
    ) -> None:
        self.criterion = criterion
        self.trials: list[Trial] = []  # those that it has chosen among
        self._candidates = {digest(params): params for params in candidates}
        self._known: dict[tuple[int, str], Trial] = {}
        self.add(known)

    def add(self, trials: Iterable[Trial]) -> None:
        """Of two trials of one candidate, the first counts."""
        for trial in trials:
            self._known.setdefault((trial.part, digest(trial.params)), trial)

    def untried(self, part: int) -> list[Params]:
        candidates = self._candidates.items()
        return [params for key, params in candidates if (part, key) not in self._known]

    def seconds(self, part: int) -> float:
        """Return what the candidates that have been tried took, whenever that was."""
        return sum(trial.seconds for trial in self._tried(part))

    def choose(self, part: int) -> Params:
        """Return the best of those tried, or the first of equals."""
        trials = self._tried(part)
        self.trials += trials
        merits = np.array([trial.merits[self.criterion] for trial in trials])
        return trials[int(np.argmax(np.nan_to_num(merits, nan=-np.inf)))].params

    def _tried(self, part: int) -> list[Trial]:
        return [
            self._known[part, key]._replace(params=params)  # with its keys in the config's order
            for key, params in self._candidates.items()
            if (part, key) in self._known
        ]
