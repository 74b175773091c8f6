"""A review's counts and totals, whole or in parts, and the precision of its shortlist."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.stats import betabinom

from posonly.assessment.bands import N_BANDS, N_DRAWS, QUANTILES, Banding, BandSums
from posonly.assessment.ledger import Design, Ledger, Round
from posonly.assessment.thresholds import Estimate

_SEED = 0  # fixed, so that the same answers give the same figures
_N_DRAWS_FOR_A_PART = 2000
_HALF_A_FIND = 0.5  # checks that found none do not mean that there are none
_TAIL = 0.025  # of an exact interval, at each end
_LEAST_LEFT = 1e-3  # of a part's unread weight, so that the parts can always add up to the whole
_MOST_SCALE = 1 / _LEAST_LEFT


class _SignedSum(NamedTuple):
    """The positives among the counted rows whose amounts have one sign, as a weight above 0."""

    floor: float  # the confirmed
    ceiling: float  # all but the refuted
    value: float
    rates: np.ndarray  # each band's likeliest share of positives
    low_draws: np.ndarray  # if every unsure row is negative
    high_draws: np.ndarray  # if every one is positive


_NOTHING = _SignedSum(0.0, 0.0, 0.0, np.zeros(N_BANDS), np.zeros(1), np.zeros(1))


@dataclass(frozen=True)
class Tally:
    """Each array has an entry for each row. `bandings` has one for each of the ledger's rounds."""

    ledger: Ledger
    bandings: Sequence[Banding]
    labelled: np.ndarray
    present: np.ndarray
    groups: np.ndarray

    @classmethod
    def of_census(cls, answers: np.ndarray, labelled: np.ndarray, present: np.ndarray) -> "Tally":
        """Every row has been read, so one round that draws none covers them all."""
        zeros = np.zeros(len(answers))
        design = Design(
            forecast=zeros + 1 / 2, chance=zeros, weight=zeros + 1, band=zeros.astype(int)
        )
        round = Round(present & ~labelled, np.zeros_like(present), zeros, design=design)
        banding = Banding(design.band, design.forecast)
        return cls(Ledger(answers, (round,)), [banding], labelled, present, np.arange(len(zeros)))

    @property
    def uncounted(self) -> np.ndarray:
        """Mark the unlabelled rows that no round covers."""
        return self.present & ~self.labelled & ~self.ledger.covered

    @property
    def is_blurred_by_losses(self) -> bool:
        """Have confirmed rows been taken out of the table, while unread ones left too?"""
        return self._may_have_left(np.ones(len(self.present))) > 0

    def estimate(self, amounts: np.ndarray) -> Estimate:
        """Estimate the sum over the positives that are not labelled. For a count, each is 1."""
        rng = np.random.default_rng(_SEED)
        gains, losses = (self._whole(weights, rng) for weights in _by_sign(amounts))
        return self._difference(gains, losses, amounts)

    def by(self, parts: np.ndarray, amounts: np.ndarray) -> list[Estimate]:
        """Do so for each part, which are numbered from 0. Their values add up to the whole."""
        rng = np.random.default_rng(_SEED)
        wholes = [self._whole(weights, rng) for weights in _by_sign(amounts)]
        are_in_part = [parts == part for part in range(parts.max() + 1)]
        by_sign = []
        for whole, weights in zip(wholes, _by_sign(amounts), strict=True):
            sums = [self._part(weights * rows, whole, rng) for rows in are_in_part]
            by_sign.append(_adding_up(sums, whole.value))
        return [
            self._difference(gains, losses, amounts * rows)
            for rows, gains, losses in zip(are_in_part, *by_sign, strict=True)
        ]

    def share(self) -> Estimate:
        """Estimate the share of positives among the covered rows, from draws by even chances.

        The interval rests on no model. For one round of single rows, it is the hypergeometric one.
        """
        weights = np.ones(len(self.present))
        n_rows = max(int((self.ledger.covered & self.present).sum()), 1)
        as_one = [Banding(0 * banding.band, banding.expected) for banding in self.bandings]
        sums = BandSums.of(self.ledger, as_one, 1, self.labelled, weights, self.groups)
        if_unsure = sums.share_confirmed[0]
        value = sums.seen[0] + if_unsure * (sums.seen_unsure[0] + sums.unseen.sum())
        low = _exact_end(sums.with_unsure_as(0), is_upper=False)
        high = _exact_end(sums.with_unsure_as(1), is_upper=True)
        ends = np.clip([value, low, high], *self.ledger.bounds(self.labelled, weights))
        return Estimate.spanning(*ends / n_rows)

    def share_of_unread(self, unread: np.ndarray) -> float | None:
        """Estimate how many of them are positive. Return None if most are uncounted."""
        n_counted = (unread & self.ledger.covered).sum()
        if n_counted <= (unread & ~self.ledger.covered).sum():
            return None
        whole = self._whole(np.ones(len(unread)), np.random.default_rng(_SEED))
        return max((whole.value - whole.floor) / n_counted, _HALF_A_FIND / self.ledger.n_planned)

    def _sums(self, weights: np.ndarray) -> BandSums:
        return BandSums.of(self.ledger, self.bandings, N_BANDS, self.labelled, weights, self.groups)

    def _whole(self, weights: np.ndarray, rng: np.random.Generator) -> _SignedSum:
        """Its value is the ledger's, and its draws are the bands'."""
        if not weights.any():
            return _NOTHING
        drawn = self._drawn(self._sums(weights), weights, N_DRAWS, rng)
        # An unsure row is taken to be like the others of its band, in the last round that had it.
        if_unsure = np.zeros(len(weights))
        for round, banding in zip(self.ledger.rounds, self.bandings, strict=True):
            if_unsure = np.where(round.covered, drawn.rates[banding.band], if_unsure)
        return drawn._replace(value=self.ledger.count(self.labelled, weights, if_unsure))

    def _part(self, weights: np.ndarray, whole: _SignedSum, rng: np.random.Generator) -> _SignedSum:
        """Its rates start from those of the whole, and may differ from them by any amount."""
        if not weights.any():
            return _NOTHING
        sums = self._sums(weights)._replace(expected=whole.rates)
        return self._drawn(sums, weights, _N_DRAWS_FOR_A_PART, rng)

    def _drawn(
        self, sums: BandSums, weights: np.ndarray, n: int, rng: np.random.Generator
    ) -> _SignedSum:
        """Its value is the median of the draws."""
        floor, ceiling = self.ledger.bounds(self.labelled, weights)

        def totals(of: BandSums, rates: np.ndarray) -> np.ndarray:
            drawn = of.draw_hidden(rates, rng).sum(axis=1)
            # More were found than the checks foretold. That leaves the rest no surer to be none.
            shortfall = max(floor - np.median(drawn), 0)
            return np.clip(drawn + shortfall, floor, ceiling)

        rates = sums.draw_rates(n, rng)
        low = high = usual = totals(sums, rates)
        if sums.has_unsure:
            extremes = (sums.with_unsure_as(0), sums.with_unsure_as(1))
            low, high = (totals(each, each.draw_rates(n, rng)) for each in extremes)
        low = np.maximum(low - self._may_have_left(weights), floor)
        return _SignedSum(floor, ceiling, np.median(usual), np.median(rates, axis=0), low, high)

    def _may_have_left(self, weights: np.ndarray) -> float:
        """Where confirmed rows have left, so may the unseen positives for which they stand."""
        ledger = self.ledger
        if not ledger.has_lost_checked_rows:
            return 0.0
        stood_for = ledger.weighing().stands_for * (ledger.answers == 1)
        may_be_positive = ledger.covered & np.isnan(ledger.answers)
        return min(
            weights @ (stood_for * ~self.present), weights @ (may_be_positive & ~self.present)
        )

    def _difference(self, gains: _SignedSum, losses: _SignedSum, amounts: np.ndarray) -> Estimate:
        """An uncounted row adds to the value once it is confirmed, and until then to the width."""
        lowest, _, highest = QUANTILES
        low = np.quantile(gains.low_draws - losses.high_draws, lowest)
        high = np.quantile(gains.high_draws - losses.low_draws, highest)

        confirmed = amounts @ (self.uncounted & (self.ledger.answers == 1))
        is_unknown = self.uncounted & np.isnan(self.ledger.answers)
        may_gain, may_lose = (weights @ is_unknown for weights in _by_sign(amounts))
        value = gains.value - losses.value
        return Estimate.spanning(
            value + confirmed,
            min(low, value) + confirmed - may_lose,
            max(high, value) + confirmed + may_gain,
        )


def checks_for_width(estimate: Estimate, wanted: float, n_checks: int, n_unread: int) -> float:
    """Return about how many more would make the interval that share of the value.

    A width goes with the root of 1 / checks - 1 / rows.
    """
    width, wanted_width = estimate.high - estimate.low, wanted * abs(estimate.value)
    if width <= wanted_width:
        return 0
    n_rows = n_checks + n_unread
    return 1 / ((wanted_width / width) ** 2 * (1 / n_checks - 1 / n_rows) + 1 / n_rows) - n_checks


def _by_sign(amounts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Credits and debits are estimated apart, so that they cannot hide each other's doubt."""
    return np.maximum(amounts, 0), np.maximum(-amounts, 0)


def _adding_up(parts: list[_SignedSum], whole: float) -> list[_SignedSum]:
    """Scale what each part has beyond its confirmed rows."""
    floors, ceilings, values = np.array(
        [[part.floor, part.ceiling, part.value] for part in parts]
    ).T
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
    return [part._replace(value=value) for part, value in zip(parts, scaled(scale), strict=True)]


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
