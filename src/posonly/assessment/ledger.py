"""The record of all checks: every answer, and how each planned round was drawn.

A round gives every candidate a chance, and records it. It then estimates the positives of its
table as those that were settled before it, plus the sum over its answers of answer / chance
(Horvitz and Thompson 1952). That holds whatever the ranking has missed, and however the known
positives were chosen. Nothing that happens after the draw enters the sum: a tip is in the estimate
already, and a late label only moves one positive from the hidden to the known.

A review also records what its model expected of each row. Where the drawn rows happen to hold too
much or too little of that, the sum is corrected in proportion (a ratio estimator).
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import binom

# The count is steadiest when a row's chance goes with the spread of its class, about the root of
# its probability. Rows that seem surely positive may not be, so the chance does not fall there.
_MOST_DOUBT = 0.5
_EVEN_SHARE = 0.3  # of the checks is spread evenly, for positives that the ranking misses

_GOLDEN_STEP = (np.sqrt(5) - 1) / 2  # its multiples spread evenly round a circle, however many

# So many gaps between answers are put down to rows that could not be judged.
_USUAL_GAPS = 3
_USUAL_GAPS_PER_ANSWER = 0.1
_NEARLY_ALL = 0.9  # of scattered answers being yes, the gaps between them probably are noes

# Rows that were taken out of the table may include so many checked ones by chance.
_TIMES_CHANCE = 3
_FEW_NOES = 3
_TAKEN_OUT_ALPHA = 0.02  # in a review, which knows just which rows went

_MOST_CORRECTION = 4  # times; a few drawn rows with low forecasts could multiply their finds by any

NOT_FOUND = -1  # the position of a row that has left the table
_FEWEST_RENUMBERED = 2  # rows that must be found by their values before the IDs are doubted


class Design(NamedTuple):
    """What was fixed for every row before a round's answers. It is 0 for a row not covered."""

    forecast: np.ndarray  # the model's probability that it is positive
    chance: np.ndarray  # of being drawn and answered, whether it was or not
    weight: np.ndarray  # the rounds that cover a row share it in proportion to this
    band: np.ndarray  # its stretch of the ranking


@dataclass(frozen=True)
class Round:
    """One planned draw. Each array has an entry for each row of the table as it is now."""

    covered: np.ndarray  # true for the rows that were in the table then, and unlabelled
    open: np.ndarray  # true for those of them that had no answer, and so could be drawn
    chances: np.ndarray  # of being drawn and answered, for the rows that were; otherwise 0
    is_scattered: bool = False  # so the answered rows may have been picked
    design: Design | None = None  # a review has one; its rows never move, so it is not moved

    @property
    def answered(self) -> np.ndarray:
        return self.chances > 0

    @property
    def rate(self) -> float:
        """The share of the open rows that it checked. No answer has a bearing on this."""
        return float(self.answered.sum() / max(self.open.sum(), 1))

    @property
    def chance_of_each(self) -> np.ndarray:
        """For every row, drawn or not. Without a design, it is taken to be even."""
        return self.rate * self.open if self.design is None else self.design.chance

    def take(self, rows: np.ndarray) -> "Round":
        return Round(self.covered[rows], self.open[rows], self.chances[rows], self.is_scattered)

    def moved(self, positions: np.ndarray, n_rows: int) -> "Round":
        """Put each row at its position in a table of so many. It covers none of the others."""
        covered, is_open, chances = (
            moved(part, positions, n_rows, if_new=0)
            for part in (self.covered, self.open, self.chances)
        )
        return Round(covered, is_open, chances, self.is_scattered)


class Weighing(NamedTuple):
    """What each row is to one round, or to all, in that round's share of the row."""

    seen: np.ndarray  # the part of it that counts by its own class
    unseen: np.ndarray  # the rest, for which others stand
    stands_for: np.ndarray  # how many unseen rows its answer stands for: 1 / chance - 1


class Fingerprints(NamedTuple):
    """Two hashes for each row, and whether it is a known positive."""

    ids: np.ndarray
    values: np.ndarray
    known: np.ndarray


@dataclass(frozen=True)
class Ledger:
    """All that checks have shown of a table."""

    answers: np.ndarray  # 1, 0 or NaN for each row, whether its check was planned or not
    rounds: tuple[Round, ...] = ()
    fingerprints: Fingerprints | None = None  # of the rows, if the table may change
    gone: np.ndarray | None = None  # true for rows that have left the table, but not the ledger

    @classmethod
    def empty(cls, n_rows: int) -> "Ledger":
        return cls(np.full(n_rows, np.nan))

    def moved(self, positions: np.ndarray, n_rows: int) -> "Ledger":
        """Follow the rows to their positions in the table as it is now."""
        is_gone = positions == NOT_FOUND
        for round in self.rounds:
            n_by_chance = round.rate * (is_gone & round.open).sum()
            if is_gone.all() or were_taken_out(self.answers[is_gone & round.answered], n_by_chance):
                raise ValueError(
                    "Rows that were checked are not in X, so the checks give no count. Keep them "
                    "in the table, with their index or their values."
                )
        rounds = tuple(round.moved(positions, n_rows) for round in self.rounds)
        return Ledger(moved(self.answers, positions, n_rows, if_new=np.nan), rounds)

    def take(self, rows: np.ndarray) -> "Ledger":
        rounds = (round.take(rows) for round in self.rounds)
        return Ledger(self.answers[rows], tuple(round for round in rounds if round.rate > 0))

    @property
    def covered(self) -> np.ndarray:
        """Rows that were added after the last round are not, and stay uncounted."""
        return np.any([round.covered for round in self.rounds], axis=0)

    @property
    def planned(self) -> np.ndarray:
        """Which rows have a planned answer."""
        return np.any([round.answered for round in self.rounds], axis=0)

    @property
    def n_planned(self) -> int:
        return int(self.planned.sum())

    @property
    def is_scattered(self) -> bool:
        return any(round.is_scattered for round in self.rounds)

    @cached_property
    def weighings(self) -> list[Weighing]:
        """Each row is shared among the rounds that cover it, by weights that were fixed before."""
        weights = [
            round.covered * (round.rate if round.design is None else round.design.weight)
            for round in self.rounds
        ]
        total = sum(weights)
        return [
            self._weighing(round, weight / np.where(total > 0, total, np.inf))
            for round, weight in zip(self.rounds, weights, strict=True)
        ]

    def _weighing(self, round: Round, share: np.ndarray) -> Weighing:
        is_unseen = round.open & ~round.answered
        drawn = round.answered
        stands_for = np.zeros(len(share))
        stands_for[drawn] = share[drawn] * (1 / round.chances[drawn] - 1)
        whole = Weighing(share * ~is_unseen, share * is_unseen, stands_for)
        if self.gone is None:
            return whole
        if self.has_lost_checked_rows:
            return self._despite_losses(whole, self.gone)
        # The checks that have gone stood for the unseen rows that went with them.
        return Weighing(*(part * ~self.gone for part in whole))

    def _despite_losses(self, whole: Weighing, gone: np.ndarray) -> Weighing:
        """A row that left for its answer stays in the sum, and is taken off it as if labelled.

        The rows of no known class are taken to have left at random, within their cohort.
        """
        is_open = np.isnan(self.answers)
        staying = self._share_staying(whole.unseen * is_open, gone)
        seen = np.where(is_open, whole.seen * ~gone, whole.seen + (1 - staying) * whole.unseen)
        unseen = whole.unseen * np.where(is_open, ~gone, staying)
        return Weighing(seen, unseen, staying * whole.stands_for)

    def _share_staying(self, weights: np.ndarray, gone: np.ndarray) -> np.ndarray:
        """Return it for each row's cohort; 1 if that has no weight."""
        of_all = np.bincount(self.cohorts, weights)
        of_gone = np.bincount(self.cohorts, weights * gone)
        return (1 - of_gone / np.where(of_all > 0, of_all, np.inf))[self.cohorts]

    @cached_property
    def cohorts(self) -> np.ndarray:
        """For each row, the position of the first round that covers it, or one past the last."""
        cohorts = np.full(len(self.answers), len(self.rounds))
        for position, round in reversed(list(enumerate(self.rounds))):
            cohorts[round.covered] = position
        return cohorts

    @cached_property
    def has_lost_checked_rows(self) -> bool:
        """Have rows of one class left the table far more often than those that nobody looked at?"""
        if self.gone is None:
            return False
        is_open = np.isnan(self.answers)
        chance_to_go = 1 - self._share_staying(1.0 * is_open, self.gone)
        for answer in (0, 1):
            rows = self.covered & (self.answers == answer)
            if (n_gone := (rows & self.gone).sum()) > 0:
                p_value = binom.sf(n_gone - 1, rows.sum(), chance_to_go[rows].mean())
                if p_value < _TAKEN_OUT_ALPHA:
                    return True
        return False

    def weighing(self) -> Weighing:
        """That of all the rounds together."""
        return Weighing(*np.sum(self.weighings, axis=0))

    def left_out(self, labelled: np.ndarray) -> np.ndarray:
        """Mark the rows that no count is of, whether or not a round covers them."""
        return labelled if self.gone is None else labelled | self.gone

    def bounds(self, labelled: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
        """Return the weight of the counted rows that are confirmed, and that are not refuted."""
        counted = self.covered & ~self.left_out(labelled)
        return weights @ (counted & (self.answers == 1)), weights @ (counted & (self.answers != 0))

    def count(self, labelled: np.ndarray, weights: np.ndarray, if_unsure: ArrayLike = 0) -> float:
        """Estimate the weight of positives among the covered rows that are unlabelled now.

        `if_unsure` is the class that a row is given which was drawn or settled, but has no answer.
        """
        weighing = self.weighing()
        classes = np.where(labelled, 1, np.where(np.isnan(self.answers), if_unsure, self.answers))
        in_table_then = weights @ (classes * (weighing.seen + weighing.stands_for))
        in_table_then += self._correction(classes, weights)
        left_since = weights @ (
            self.left_out(labelled) * classes * (weighing.seen + weighing.unseen)
        )
        return float(np.clip(in_table_then - left_since, *self.bounds(labelled, weights)))

    def _correction(self, classes: np.ndarray, weights: np.ndarray) -> float:
        """Return what the drawn rows miss of the forecast, at the rate at which it came true."""
        found = forecast_of_drawn = forecast_of_unseen = 0.0
        for round, weighing in zip(self.rounds, self.weighings, strict=True):
            if round.design is not None:
                found += weights @ (weighing.stands_for * classes)
                forecast_of_drawn += weights @ (weighing.stands_for * round.design.forecast)
                forecast_of_unseen += weights @ (weighing.unseen * round.design.forecast)
        if found == 0:
            return 0.0
        least = forecast_of_unseen / _MOST_CORRECTION
        return found * (forecast_of_unseen / max(forecast_of_drawn, least) - 1)


class Draw(NamedTuple):
    """Rows to check, in order. Any unbroken stretch of them is a sample too."""

    rows: np.ndarray
    chances: np.ndarray  # of being among them


def effort_of(probability: np.ndarray) -> np.ndarray:
    """Return each row's chance of being checked, relative to the mean."""
    doubt = np.sqrt(np.minimum(probability, _MOST_DOUBT))
    if not doubt.any():
        return np.ones(len(doubt))
    return _EVEN_SHARE + (1 - _EVEN_SHARE) * doubt / doubt.mean()


def draw_checks(scores: np.ndarray, effort: np.ndarray, n: int, rng: np.random.Generator) -> Draw:
    """Draw n of these rows, by chances in proportion to the effort."""
    chances = chances_for(effort, n)
    # Even steps down the ranking, from a random start, leave no stretch of it unchecked.
    order = np.lexsort((rng.random(len(scores)), scores))
    steps = rng.random() + np.arange(n)
    places = np.searchsorted(np.cumsum(chances[order])[:-1], steps, side="right")
    rows = order[places][_spread_order(n, rng)]
    return Draw(rows, chances[rows])


def chances_for(effort: np.ndarray, n: int) -> np.ndarray:
    """Return chances that sum to n, in proportion to the effort but none above 1."""
    certain = np.zeros(len(effort), dtype=bool)
    while not certain.all():
        chances = np.where(certain, 1, effort * (n - certain.sum()) / effort[~certain].sum())
        if (chances <= 1).all():
            return chances
        certain = chances >= 1
    return np.ones(len(effort))


def _spread_order(n: int, rng: np.random.Generator) -> np.ndarray:
    """Return 0 to n - 1, each as likely in any place, so that the first few span the range."""
    ranks = np.argsort(np.argsort(np.arange(n) * _GOLDEN_STEP % 1))
    return (ranks + rng.integers(n)) % n


def are_scattered(places: np.ndarray) -> bool:
    """Were the answered rows picked, as from a sorted or filtered sheet, and not taken in turn?

    `places` are their positions in the order of drawing.
    """
    return _n_gaps(places) > max(_USUAL_GAPS, _USUAL_GAPS_PER_ANSWER * len(places))


def noes_seem_left_out(places: np.ndarray, answers: np.ndarray, *, any_empty: bool) -> bool:
    """People often mark only the positives. An empty answer then means no, and not unchecked."""
    if answers.all():
        return any_empty or _n_gaps(places) > 0
    return are_scattered(places) and bool(answers.mean() >= _NEARLY_ALL)


def were_taken_out(lost_answers: np.ndarray, n_by_chance: float) -> bool:
    """Have rows left the table for having been checked? The rest would then be no fair sample."""
    allowed = _TIMES_CHANCE * n_by_chance
    return bool(
        (lost_answers == 1).sum() > allowed or (lost_answers == 0).sum() > allowed + _FEW_NOES
    )


def _n_gaps(places: np.ndarray) -> int:
    return int((np.diff(np.sort(places)) > 1).sum())


def match_rows(old: Fingerprints, new: Fingerprints) -> np.ndarray:
    """Return the new position of each old row, or NOT_FOUND.

    A row whose values were corrected is found by its ID. But an ID that only counts the rows goes
    to another row when the table is sorted, and then the values decide.
    """
    before, after = (pd.DataFrame(prints._asdict()) for prints in (old, new))

    def paired(found: np.ndarray, keys: list[str]) -> np.ndarray:
        """Of identical rows, a known one is paired with a known one."""
        for tried in ([*keys, "known"], keys):
            found = _with_pairs(found, before[tried], after[tried])
        return found

    none = np.full(len(before), NOT_FOUND)
    unchanged = paired(none, ["ids", "values"])
    by_values = paired(unchanged, ["values"])
    unique_ids = (side[["ids"]].drop_duplicates(keep=False) for side in (before, after))
    by_id = _with_pairs(unchanged, *unique_ids)

    n_by_id = np.count_nonzero(by_id != unchanged)
    n_by_values = np.count_nonzero(by_values != unchanged)
    is_renumbered = n_by_id > 0 and n_by_values >= max(_FEWEST_RENUMBERED, n_by_id / 2)
    has_other_ids = not np.isin(old.ids, new.ids).any()
    return paired(none, ["values"]) if is_renumbered or has_other_ids else by_id


def have_twins(prints: Fingerprints, *, by_id: bool) -> np.ndarray:
    """Mark the rows that another is just like: in its values and, if asked, in its ID too."""
    keys = ["values", "ids"] if by_id else ["values"]
    return pd.DataFrame(prints._asdict()).duplicated(keys, keep=False).to_numpy()


def _with_pairs(found: np.ndarray, old: pd.DataFrame, new: pd.DataFrame) -> np.ndarray:
    """Pair the rows that are left by their keys, in turn where a key repeats."""
    keys = list(old.columns)
    left = (old[found[old.index] == NOT_FOUND], new[~new.index.isin(found)])
    if any(side.empty for side in left):
        return found
    first, second = (side.assign(turn=side.groupby(keys).cumcount()).reset_index() for side in left)
    pairs = first.merge(second, on=[*keys, "turn"], suffixes=("_old", "_new"))
    extended = found.copy()
    extended[pairs["index_old"]] = pairs["index_new"]
    return extended


def moved(values: np.ndarray, positions: np.ndarray, n_rows: int, if_new: object) -> np.ndarray:
    """From a value for each old row to one for each row of the new table."""
    now = np.full(n_rows, if_new, dtype=values.dtype)
    found = positions != NOT_FOUND
    now[positions[found]] = values[found]
    return now
