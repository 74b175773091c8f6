"""Recall, and whether a review can stop: by the trend of its finds, or by its planned checks."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.stats import hypergeom

from posonly.assessment.thresholds import Estimate
from posonly.assessment.trend import Reading, Trend

Basis = Literal["none", "assumed", "checks"]

FEWEST_READ = 30  # in search of positives, before their rate is followed
_SURPRISE = 0.1  # checks that the trend gives less chance than this overrule it
_RISK = 0.025  # that checks which find nothing have missed too many
_N_DEPTHS_TRIED = 24

_ALL_READ = "every row has been read"
_BY_TREND = (
    "the falling rate of the finds, which assumes that no other kind of positive lies far down "
    "the ranking"
)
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


@dataclass(frozen=True)
class Search:
    """How far the search for positives has come, in rows."""

    n_found: int  # the known and the confirmed
    n_unread: int
    n_unsure: int
    reading: Reading | None  # in groups; None if it has no trend yet
    found_a_group: float  # positives, in a group that has any
    by_checks: Estimate | None  # of the positives that are not found, the unsure included

    def recall(self) -> Recall | None:
        if self.n_unread == 0:
            left = Estimate(self.n_unsure / 2, 0, self.n_unsure)
            return self._recall(left, "checks", _ALL_READ)
        checked = self.by_checks
        if self.reading is None:
            return self._recall(checked, "checks", _BY_CHECKS) if checked else None

        trend = Trend(self.reading)
        followed = self._in_rows(trend.left())
        if checked:
            if trend.chance_of_the_checks() < _SURPRISE or checked.low > followed.high:
                # The checks' figure is of the table as it was drawn, and may lag behind the finds.
                high = max(checked.high, followed.high)
                left = Estimate.spanning(max(checked.value, followed.value), checked.low, high)
                return self._recall(left, "checks", _OVERRULED)
            if checked.high <= followed.high:
                return self._recall(checked, "checks", _BY_CHECKS)
        return self._recall(followed, "assumed", _BY_TREND)

    def verdict(self, target: float) -> Verdict:
        wanted = f"{100 * target:g}%"
        if self._share(self.n_unread + self.n_unsure) >= target:
            return Verdict(
                True, "checks", f"Too few rows are left for recall to be below {wanted}."
            )
        recall = self.recall()
        if recall is None:
            reason = "There is no basis for a recall yet: it needs more reading, or planned checks."
            return Verdict(False, "none", reason)
        least = f"{np.floor(round(1000 * recall.low, 6)) / 10:g}%"
        can_stop = recall.low >= target
        finding = f"is at least {least}" if can_stop else f"may be as low as {least}"
        relation = "which meets" if can_stop else "short of"
        reason = f"Recall {finding}, {relation} {wanted}. That rests on {recall.rests_on}."
        if self.n_unread == 0:
            reason = f"Recall {finding}, {relation} {wanted}, until the unsure rows are settled."
        return Verdict(bool(can_stop), recall.basis, reason)

    def reading_needed(self, target: float) -> int | None:
        """Return about how many more groups must be read, if the finds keep to their trend."""
        if self.reading is None or self.n_unread == 0:
            return None
        n_unread = self.reading.n_unread
        to_come = Trend(self.reading).expected_finds()
        for n_more in np.unique(
            np.ceil(np.linspace(0, 1, _N_DEPTHS_TRIED + 1)[1:-1] ** 2 * n_unread)
        ):
            more = to_come[: int(n_more)]
            if len(more) == n_unread:
                break
            later = Reading(np.append(self.reading.found, more), n_unread - len(more))
            n_found = self.n_found + self.found_a_group * more.sum()
            if n_found / (n_found + self._in_rows(Trend(later).left()).high) >= target:
                return len(more)
        return n_unread

    def checks_needed(self, target: float) -> int | None:
        """Return how many random rows, if all are negative, would show that recall by themselves.

        Return None if the unsure rows alone could leave it short.
        """
        n_too_many = int(self.n_found / target - self.n_found + 1e-9) + 1 - self.n_unsure
        if n_too_many <= 0:
            return None
        if n_too_many > self.n_unread:
            return 0
        fewest, most = 0, self.n_unread
        while most - fewest > 1:
            middle = (fewest + most) // 2
            if hypergeom.pmf(0, self.n_unread, n_too_many, middle) <= _RISK:
                most = middle
            else:
                fewest = middle
        return most

    def _in_rows(self, groups: Estimate) -> Estimate:
        """Add the unsure rows, which may all be positive."""
        value, low, high = np.minimum(
            self.found_a_group * np.array([groups.value, groups.low, groups.high]), self.n_unread
        )
        return Estimate.spanning(value + self.n_unsure / 2, low, high + self.n_unsure)

    def _share(self, n_left: float) -> float:
        return self.n_found / (self.n_found + n_left) if n_left > 0 else 1.0

    def _recall(self, left: Estimate, basis: Basis, rests_on: str) -> Recall:
        value, low, high = (float(self._share(n)) for n in (left.value, left.high, left.low))
        return Recall(value, low, high, basis, rests_on)
