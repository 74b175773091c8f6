"""A review's counts and totals, whole or in parts, and the precision of its shortlist."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.stats import betabinom

from posonly.assessment.bands import N_BANDS, N_DRAWS, QUANTILES, Banding, BandSums
from posonly.assessment.ledger import Ledger
from posonly.assessment.thresholds import Estimate

_SEED = 0  # fixed, so that the same answers give the same figures
_N_DRAWS_FOR_A_PART = 2000
_TAIL = 0.025  # of an exact interval, at each end
_LEAST_LEFT = 1e-3  # of a part's unread weight, so that the parts can always add up to the whole
_MOST_SCALE = 1 / _LEAST_LEFT


class _Side(NamedTuple):
    """The positives among the counted rows whose amounts have one sign, as a weight above 0."""

    floor: float  # the confirmed
    ceiling: float  # all but the refuted
    value: float
    least: np.ndarray  # draws, if every unsure row is negative
    most: np.ndarray  # and if every one is positive


@dataclass(frozen=True)
class Tally:
    """Each array has an entry for each row. `bandings` has one for each of the ledger's rounds."""

    ledger: Ledger
    bandings: Sequence[Banding]
    labelled: np.ndarray
    present: np.ndarray
    groups: np.ndarray

    @property
    def uncounted(self) -> np.ndarray:
        """Mark the unlabelled rows that no round covers."""
        return self.present & ~self.labelled & ~self.ledger.covered

    def of(self, amounts: np.ndarray) -> Estimate:
        """Estimate the sum over the positives that are not labelled. For a count, each is 1."""
        sides = [self._side(weights)[0] for weights in _by_sign(amounts)]
        return self._estimate(sides, amounts)

    def by(self, parts: np.ndarray, amounts: np.ndarray) -> list[Estimate]:
        """Do so for each part, which are numbered from 0. Their values add up to the whole."""
        are_in_part = [parts == part for part in range(parts.max() + 1)]
        by_sign = []
        for weights in _by_sign(amounts):
            whole, rates = self._side(weights)
            sides = [self._side_of_part(weights * rows, rates) for rows in are_in_part]
            by_sign.append(_adding_up(sides, whole.value))
        return [
            self._estimate(sides, amounts * rows)
            for rows, *sides in zip(are_in_part, *by_sign, strict=True)
        ]

    def share(self) -> Estimate:
        """Estimate the share of positives among the covered rows, from draws by even chances.

        The interval is the exact one of sampling without replacement, and rests on no model.
        """
        weights = np.ones(len(self.present))
        n_rows = max(int(self.ledger.counted(self.labelled).sum()), 1)
        as_one = [Banding(0 * banding.band, banding.expected) for banding in self.bandings]
        sums = BandSums.of(self.ledger, as_one, 1, self.labelled, weights, self.groups)
        if_unsure = sums.share_confirmed[0]
        value = sums.seen[0] + if_unsure * (sums.seen_unsure[0] + sums.unseen.sum())
        low = _exact_end(sums.with_unsure_as(0), is_upper=False)
        high = _exact_end(sums.with_unsure_as(1), is_upper=True)
        ends = np.clip([value, low, high], *self._bounds(weights))
        return Estimate.spanning(*ends / n_rows)

    def _bounds(self, weights: np.ndarray) -> tuple[float, float]:
        counted = self.ledger.counted(self.labelled)
        answers = self.ledger.answers
        return weights @ (counted & (answers == 1)), weights @ (counted & (answers != 0))

    def _sums(self, weights: np.ndarray) -> BandSums:
        return BandSums.of(self.ledger, self.bandings, N_BANDS, self.labelled, weights, self.groups)

    def _side(self, weights: np.ndarray) -> tuple[_Side, np.ndarray]:
        """Also return each band's likeliest share of positives."""
        if not weights.any():
            return _NOTHING, np.zeros(N_BANDS)
        side, rates = self._drawn(self._sums(weights), weights, N_DRAWS)
        # An unsure row is taken to be like the others of its band, in the last round that had it.
        if_unsure = np.zeros(len(weights))
        for round, banding in zip(self.ledger.rounds, self.bandings, strict=True):
            if_unsure = np.where(round.covered, rates[banding.band], if_unsure)
        value = self.ledger.count(self.labelled, weights, if_unsure)
        return side._replace(value=value), rates

    def _side_of_part(self, weights: np.ndarray, rates: np.ndarray) -> _Side:
        """Its rates start from those of the whole, and may differ from them by any amount."""
        if not weights.any():
            return _NOTHING
        sums = self._sums(weights)._replace(expected=rates)
        return self._drawn(sums, weights, _N_DRAWS_FOR_A_PART)[0]

    def _drawn(self, sums: BandSums, weights: np.ndarray, n: int) -> tuple[_Side, np.ndarray]:
        rng = np.random.default_rng(_SEED)
        floor, ceiling = self._bounds(weights)

        def totals(of: BandSums, rates: np.ndarray) -> np.ndarray:
            drawn = of.draw_hidden(rates, rng).sum(axis=1)
            # More were found than the checks foretold. That leaves the rest no surer to be none.
            shortfall = max(floor - np.median(drawn), 0)
            return np.clip(drawn + shortfall, floor, ceiling)

        rates = sums.draw_rates(n, rng)
        least = most = usual = totals(sums, rates)
        if sums.has_unsure:
            extremes = (sums.with_unsure_as(0), sums.with_unsure_as(1))
            least, most = (totals(each, each.draw_rates(n, rng)) for each in extremes)
        return _Side(floor, ceiling, float(np.median(usual)), least, most), np.median(rates, axis=0)

    def _estimate(self, sides: Sequence[_Side], amounts: np.ndarray) -> Estimate:
        """An uncounted row adds to the value once it is confirmed, and until then to the width."""
        gains, losses = sides
        lowest, _, highest = QUANTILES
        low = np.quantile(gains.least - losses.most, lowest)
        high = np.quantile(gains.most - losses.least, highest)

        confirmed = amounts @ (self.uncounted & (self.ledger.answers == 1))
        is_unknown = self.uncounted & np.isnan(self.ledger.answers)
        may_gain, may_lose = (weights @ is_unknown for weights in _by_sign(amounts))
        value = gains.value - losses.value
        return Estimate.spanning(
            value + confirmed,
            min(low, value) + confirmed - may_lose,
            max(high, value) + confirmed + may_gain,
        )

    def without_uncounted(self) -> "Tally":
        return replace(self, present=self.present & self.ledger.covered)


_NOTHING = _Side(0.0, 0.0, 0.0, np.zeros(1), np.zeros(1))


def _by_sign(amounts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Credits and debits are estimated apart, so that they cannot hide each other's doubt."""
    return np.maximum(amounts, 0), np.maximum(-amounts, 0)


def _adding_up(sides: list[_Side], whole: float) -> list[_Side]:
    """Scale what each part has beyond its confirmed rows."""
    floors, ceilings, values = np.array([side[:3] for side in sides]).T
    room = ceilings - floors
    beyond = np.maximum(values - floors, _LEAST_LEFT * room)

    def scaled(scale: float) -> np.ndarray:
        return floors + np.minimum(scale * beyond, room)

    def excess(scale: float) -> float:
        return scaled(scale).sum() - whole

    if excess(0) >= 0:
        scale = 0.0
    elif excess(_MOST_SCALE) <= 0:
        scale = _MOST_SCALE
    else:
        scale = brentq(excess, 0, _MOST_SCALE)
    return [side._replace(value=value) for side, value in zip(sides, scaled(scale), strict=True)]


def _exact_end(sums: BandSums, *, is_upper: bool) -> float:
    """Return one end for the positives of a single band, as Clopper and Pearson would."""
    n_checked = sums.n_checked[0]
    n_yes = n_checked * sums.share_confirmed[0]
    n_no = n_checked - n_yes
    n_unseen = int(sums.n_unseen.sum())
    if n_unseen == 0 or np.isclose(n_no if is_upper else n_yes, 0):
        share = float(is_upper)
    elif is_upper:
        share = betabinom.ppf(1 - _TAIL, n_unseen, n_yes + 1, n_no) / n_unseen
    else:
        share = betabinom.ppf(_TAIL, n_unseen, n_yes, n_no + 1) / n_unseen
    return sums.seen[0] + share * sums.unseen.sum()
