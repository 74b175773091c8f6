"""Recall, and whether a review can stop: by the trend of its finds, or by its planned checks."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from functools import cached_property
from itertools import takewhile
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from posonly.assessment.ledger import Ledger, Round
from posonly.assessment.tally import Tally
from posonly.assessment.thresholds import Estimate
from posonly.assessment.trend import Reading, Trend

Basis = Literal["none", "assumed", "checks"]

FEWEST_READ = 30  # in search of positives, before their rate is followed
_SURPRISE = 0.1  # checks that the trend gives less chance than this overrule it
_RISK = 0.025  # that checks which find nothing have missed too many
_LESS_FAVOURED = 0.25  # a quantile of the unread rows' chances, since the missed ones rank low
_DIGITS = 6  # to which a product is rounded before it is cut, so that 0.29 * 100 is 29
_N_DEPTHS_TRIED = 64  # in a search for how much is left to read

# When the trend leaves only this share of what is found, the likeliest rows are spent. Some rows
# are then drawn at random, in case a kind of positive has been missed.
_SPENT = 0.05
PROBED_SHARE = 0.5  # of the rows that are offered
_ENOUGH_PROBES = 25  # the hits that they would have had, if as many were missed as are found

# The trend's curves are those of texts. A table without text may keep to none of them, which shows
# where positives are many and the interval narrow. So its ends move out by this share of the value.
_MISFIT_OF_A_TABLE = 0.4

_ALL_READ = "every row has been read"
_BY_TREND = "the falling rate of the finds, and assumes that it goes on falling"
_BY_CHECKS = "planned checks"
_OVERRULED = "planned checks, which found more among the unread rows than the trend allows"


@dataclass(frozen=True)
class Recall(Estimate):
    """Of all positives, the share that is known or confirmed.

    Attributes
    ----------
    basis : {"assumed", "checks"}
    rests_on : str
        That basis in words.
    """

    basis: Basis
    rests_on: str


@dataclass(frozen=True)
class Verdict:
    """It is true in an `if` when the review can stop.

    Attributes
    ----------
    basis : {"none", "assumed", "checks"}
    reason : str
    """

    can_stop: bool
    basis: Basis
    reason: str

    def __bool__(self) -> bool:
        return self.can_stop

    def __str__(self) -> str:
        return self.reason


class Checks(NamedTuple):
    """What the planned checks say."""

    left: Estimate  # the positives that are not found, the unsure included
    rate: float  # the chance that they gave one of the less favoured unread rows
    rate_since_a_find: float  # that of the last rounds, which found nothing

    @classmethod
    def of(
        cls, ledger: Ledger, count: Estimate, confirmed: np.ndarray, unread: np.ndarray
    ) -> "Checks":
        def rate_of(rounds: Iterable[Round]) -> float:
            passed_over = np.ones(int(unread.sum()))
            for round in rounds:
                passed_over *= 1 - round.chance_of_each[unread]
            return float(np.quantile(1 - passed_over, _LESS_FAVOURED)) if unread.any() else 1.0

        def found_nothing(round: Round) -> bool:
            return bool((ledger.answers[round.answered] == 0).all())

        ends = np.maximum(np.array(astuple(count)) - confirmed.sum(), 0)
        since_a_find = takewhile(found_nothing, reversed(ledger.rounds))
        return cls(Estimate.spanning(*ends), rate_of(ledger.rounds), rate_of(since_a_find))


def checks_further_down(tally: Tally, n_read_since: Sequence[int]) -> tuple[np.ndarray, np.ndarray]:
    """Return the answers and depths of the planned checks that the reading has not reached.

    `n_read_since` has the number of the likeliest rows that were read after each round.
    """
    classes = tally.ledger.answers
    answers, depths = [], []
    for round, banding, n_read in zip(
        tally.ledger.rounds, tally.bandings, n_read_since, strict=True
    ):
        of_open = np.sort(banding.expected[round.open])
        rows = np.flatnonzero(round.answered & ~np.isnan(classes))
        by_row = pd.DataFrame({"forecast": banding.expected[rows], "class": classes[rows]})
        by_group = by_row.groupby(tally.groups[rows]).max()
        n_above = len(of_open) - np.searchsorted(of_open, by_group["forecast"])
        depth = (n_above - n_read) / max(len(of_open) - n_read, 1)
        answers.append(by_group["class"].to_numpy()[depth > 0] == 1)
        depths.append(depth[depth > 0])
    return np.concatenate(answers), np.concatenate(depths)


@dataclass(frozen=True)
class Search:
    """How far the search for positives has come, in rows."""

    n_found: int  # the known and the confirmed
    n_unread: int
    n_unsure: int
    reading: Reading | None  # in groups; None if it has no trend yet
    positives_per_group: float  # in a group that has any
    checks: Checks | None
    takes_probes: bool  # otherwise, any row that is read counts as one

    @cached_property
    def _trend(self) -> Trend:
        assert self.reading is not None
        return Trend(self.reading)

    @property
    def is_spent(self) -> bool:
        """Have the likeliest rows nearly nothing more to give?"""
        if self.reading is None:
            return False
        return self._trend.left_near_the_top <= _SPENT * self.reading.n_positives

    @property
    def left_by_the_finds(self) -> float | None:
        """The likeliest number of unread positives, if there is a trend."""
        return None if self._left_by_trend is None else self._left_by_trend.value

    @property
    def wants_probes(self) -> bool:
        """Is it time to look among all unread rows, and not only the likeliest?"""
        reading = self.reading
        if reading is None or not self.takes_probes:
            return False
        n_hits = reading.n_probes * reading.n_positives / reading.n_unread
        return n_hits < _ENOUGH_PROBES and self.is_spent

    @cached_property
    def _left_by_checks(self) -> Estimate | None:
        """With few finds their interval leans on its prior, which a stop must not."""
        if self.checks is None:
            return None
        left = self.checks.left
        could_be_missed = min(_most_unnoticed(self.checks.rate), self.n_unread) + self.n_unsure
        return Estimate(left.value, left.low, max(left.high, could_be_missed))

    @cached_property
    def _left_by_trend(self) -> Estimate | None:
        return None if self.reading is None else self._left_in_rows(self._trend)

    @cached_property
    def _is_overruled(self) -> bool:
        checked, followed = self._left_by_checks, self._left_by_trend
        if checked is None or followed is None:
            return False
        return self._trend.chance_of_the_checks() < _SURPRISE or checked.low > followed.high

    def recall(self) -> Recall | None:
        """Where the checks and the trend agree, return the one that promises more."""
        return max(self._recalls(), key=lambda recall: recall.low, default=None)

    def _recalls(self) -> list[Recall]:
        """Return those that stand, with the one that assumes least first."""
        if self.n_unread == 0:
            left = Estimate(self.n_unsure / 2, 0, self.n_unsure)
            return [self._recall(left, "checks", _ALL_READ)]
        checked, followed = self._left_by_checks, self._left_by_trend
        if checked and followed and self._is_overruled:
            value, high = max(checked.value, followed.value), max(checked.high, followed.high)
            return [self._recall(Estimate(value, checked.low, high), "checks", _OVERRULED)]

        if followed and not checked and self._trend.chance_of_the_checks() < _SURPRISE:
            return []  # they overrule it, but give no figure while some rows are uncounted

        recalls = []
        # Checks that were made before may have counted too few, if the finds are still flowing.
        if checked and not (followed and followed.low > checked.high):
            recalls.append(self._recall(checked, "checks", _BY_CHECKS))
        if followed:
            recalls.append(self._recall(followed, "assumed", _BY_TREND))
        return recalls

    def is_met_in_any_case(self, target: float) -> bool:
        """Would recall be that high even if all the unread and unsure rows were positive?"""
        return self._share(self.n_unread + self.n_unsure) >= target

    def verdict(self, target: float) -> Verdict:
        wanted = f"{100 * target:g}%"
        if self.is_met_in_any_case(target):
            reason = f"Too few rows are left for recall to be below {wanted}."
            return Verdict(True, "checks", reason)
        shown = self.recall()
        if shown is None:
            reason = "There is no basis for a recall yet: it needs more reading, or planned checks."
            return Verdict(False, "none", reason)

        can_stop = shown.low >= target
        if can_stop:  # on the basis that assumes least
            shown = next(recall for recall in self._recalls() if recall.low >= target)
        least = f"{np.floor(round(1000 * shown.low, _DIGITS)) / 10:g}%"
        if can_stop:
            reason = f"Recall is at least {least}, which meets {wanted}"
        else:
            reason = f"Recall may be as low as {least}, short of {wanted}"
        if self.n_unread == 0:
            return Verdict(can_stop, shown.basis, f"{reason}, until the unsure rows are settled.")
        return Verdict(can_stop, shown.basis, f"{reason}. That rests on {shown.rests_on}.")

    def reading_needed(self, target: float) -> int | None:
        """Return about how many more groups must be read, if the finds keep to their trend."""
        if self.reading is None or self._is_overruled:
            return None
        now = self.reading
        to_come = self._trend.expected_finds()
        n_found_by = np.cumsum(to_come)
        is_spent = n_found_by[-1] - n_found_by <= _SPENT * (now.n_positives + n_found_by)
        n_probes_by = np.cumsum(PROBED_SHARE * is_spent if self.takes_probes else ~to_come)

        def is_enough(n_more: int) -> bool:
            n_new = int(n_found_by[n_more - 1])
            found = np.append(now.found, to_come[:n_more])
            n_probes = now.n_probes + int(n_probes_by[n_more - 1])
            later = Reading(found, now.n_unread - n_more, now.n_positives + n_new, n_probes)
            n_found = self.n_found + self.positives_per_group * n_new
            return n_found >= target * (n_found + self._left_in_rows(Trend(later)).high)

        steps = np.linspace(0, 1, _N_DEPTHS_TRIED + 1)[1:] ** 2
        tried = np.unique(np.ceil(steps * now.n_unread).astype(int)).tolist()
        return tried[bisect_left(tried[:-1], True, key=is_enough)]

    def checks_needed(self, target: float) -> int | None:
        """Return about how many more rows, if all are negative, would show that recall alone.

        Return None if the unsure rows could leave it short in any case.
        """
        n_too_many = int(round(self.n_found / target - self.n_found, _DIGITS)) + 1 - self.n_unsure
        if n_too_many <= 0:
            return None
        if n_too_many > self.n_unread:
            return 0
        unchecked = 1 - self.checks.rate_since_a_find if self.checks else 1
        share = 1 - _RISK ** (1 / n_too_many) / unchecked
        return int(np.ceil(max(share, 0) * self.n_unread))

    def _left_in_rows(self, trend: Trend) -> Estimate:
        """Add the unsure rows, which may all be positive."""
        left = trend.left
        margin = _MISFIT_OF_A_TABLE * left.value if self.takes_probes else 0
        groups = np.array([left.value, left.low - margin, left.high + margin])
        value, low, high = np.clip(self.positives_per_group * groups, 0, self.n_unread)
        return Estimate.spanning(value + self.n_unsure / 2, low, high + self.n_unsure)

    def _share(self, n_left: float) -> float:
        return self.n_found / (self.n_found + n_left) if n_left > 0 else 1.0

    def _recall(self, left: Estimate, basis: Basis, rests_on: str) -> Recall:
        value, low, high = (float(self._share(n)) for n in (left.value, left.high, left.low))
        return Recall(value, low, high, basis, rests_on)


def _most_unnoticed(rate: float) -> float:
    """Return how many positives checks at this rate may all have passed over."""
    if rate <= 0:
        return np.inf
    return 0.0 if rate >= 1 else float(np.ceil(np.log(_RISK) / np.log1p(-rate)) - 1)
