"""How many positives are still unread, by the falling rate at which they were found.

Rows are read from the likeliest down, so the share of positives falls with depth. A grid of curves
is weighed by the answers so far, and each is followed to the end of the table.

No curve can foresee a kind of positive that the ranking puts far down. So such a kind is allowed
for apart, until enough rows from all over the table have come to nothing.
"""

from bisect import bisect_left
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import expit, ndtri, softmax, xlogy
from scipy.stats import binom, poisson

from posonly.assessment.thresholds import Estimate

_QUANTILES = (0.025, 0.5, 0.975)
# Of the rows that were read, and again of the unread. The first are short, where rates are high.
_EDGES = np.linspace(0, 1, 17) ** 2
_SHARES = np.geomspace(1e-7, 1, 400)  # to which each curve's mean over the unread rows is rounded
_MIDDLING = 0.3  # the share of the posterior, around its median, from which finds are foretold
_LEAST_RATE = 1e-9
_NEGLIGIBLE_WEIGHT = 1e-12  # in the posterior, of one of the _SHARES

# The unknowns of a curve, each value with its prior weight. They were chosen on eleven reviews.
# How fast the log odds fall. A ranking with an AUC of 0.92 has about 2, and a useless one 0.
_SLOPES = {0: 4, 0.4: 0.5, 0.8: 1, 1.2: 2, 1.6: 2, 2.1: 2, 2.7: 2, 3.5: 1, 5: 1, 7: 0.5}
# The slope among the unread rows, relative to that so far.
_BENDS = {0.5: 0.02, 1: 0.3, 2: 0.4, 4: 0.3}
# Positives that the model cannot tell from the other rows, as a share of the rest. A review may
# well have 8%, and with few positives only much reading could show that it has not.
_FLOORS = {0: 0.02, 0.02: 0.03, 0.08: 0.85, 0.12: 0.1}
# The log odds fall in line with the normal score of the depth, or else with the depth itself.
_IS_LINEAR = {False: 0.4, True: 0.6}
_LINEAR_SCALE = 4  # so that a slope means about the same in both
_LEVELS = dict.fromkeys(np.linspace(-12, 5, 52), 1.0)  # the log odds at the depth that was reached

# The size of a kind that has been missed altogether, relative to the positives that are found.
_MISSED = {0: 0.8, 0.12: 0.05, 0.25: 0.05, 0.5: 0.05, 1: 0.05}


class Reading(NamedTuple):
    """What was read in search of positives, and what is left."""

    found: np.ndarray  # true or false for each answer, in the order of the ranking
    n_unread: int
    n_positives: int  # that are found by any means, or known
    n_probes: int  # negative rows that could as well have been of a missed kind
    checked: np.ndarray = np.empty(0, dtype=bool)  # planned checks that are further down
    depths: np.ndarray = np.empty(0)  # of those among the unread rows, from 0 to 1


class Trend:
    """The posterior over the curves."""

    def __init__(self, reading: Reading) -> None:
        n_read = len(reading.found)
        self._n_unread = reading.n_unread
        read_edges = np.unique((_EDGES * n_read).round()).astype(int)
        edges = np.append(read_edges, n_read + _EDGES[1:] * reading.n_unread)
        rates = _rates(edges / edges[-1], reached=n_read / edges[-1])
        of_read, self._of_unread = np.split(rates, [len(read_edges) - 1], axis=1)

        n_found = np.add.reduceat(reading.found.astype(int), read_edges[:-1])
        log_likelihood = _log_likelihood(of_read, n_found, np.diff(read_edges))
        log_posterior_of_curves = _curves().log_prior + log_likelihood
        self._by_finds = softmax(log_posterior_of_curves)

        n_checked, _ = np.histogram(reading.depths, _EDGES)
        self._n_expected = self._of_unread @ n_checked  # of the checks, by each curve
        self._n_confirmed = int(reading.checked.sum())

        # From here on, the axes are the curve and the size of a missed kind.
        missed = np.array(list(_MISSED)) * reading.n_positives / reading.n_unread
        log_prior = log_posterior_of_curves[:, None] + np.log(list(_MISSED.values()))
        self._log_posterior = log_prior + self._log_likelihood_of_checks(reading, missed)
        self._posterior = softmax(self._log_posterior)

        shares = (self._of_unread @ np.diff(_EDGES))[:, None] + missed
        self._nearest_share = np.searchsorted(np.sqrt(_SHARES[:-1] * _SHARES[1:]), shares.ravel())

    def _log_likelihood_of_checks(self, reading: Reading, missed: np.ndarray) -> np.ndarray:
        """Their finds are Poisson. `missed` holds shares of the unread rows."""
        means = self._n_expected[:, None] + missed * (len(reading.checked) + reading.n_probes)
        return xlogy(self._n_confirmed, means) - means

    @cached_property
    def left(self) -> Estimate:
        """Estimate the positives among the unread rows."""
        lowest, middle, highest = _QUANTILES
        # The floors are a caution for the high end. The low end also allows that there is none.
        return Estimate.spanning(
            self._quantile(middle, self._posterior),
            self._quantile(lowest, self._posterior),
            self._quantile(lowest, self._without_floor),
            self._quantile(highest, self._posterior),
        )

    @cached_property
    def left_near_the_top(self) -> int:
        """The likeliest number of those that the ranking still puts ahead."""
        return self._quantile(1 / 2, self._without_floor)

    @cached_property
    def _without_floor(self) -> np.ndarray:
        return softmax(np.where(_curves().has_floor[:, None], -np.inf, self._log_posterior))

    def _quantile(self, level: float, posterior: np.ndarray) -> int:
        weights = np.bincount(self._nearest_share, posterior.ravel(), len(_SHARES))
        held = weights > _NEGLIGIBLE_WEIGHT

        def is_reached(count: int) -> bool:
            return bool(weights[held] @ binom.cdf(count, self._n_unread, _SHARES[held]) >= level)

        return bisect_left(range(self._n_unread), True, key=is_reached)

    def chance_of_the_checks(self) -> float:
        """Return the chance that they would find so many, going by the finds alone."""
        return float(self._by_finds @ poisson.sf(self._n_confirmed - 1, self._n_expected))

    def expected_finds(self) -> np.ndarray:
        """Return true or false for each unread row in turn, as a middling curve has it."""
        shares = self._of_unread @ np.diff(_EDGES)
        order = np.argsort(shares)
        weights = self._posterior.sum(axis=1)[order]
        is_middling = abs(np.cumsum(weights) - 1 / 2) < weights + _MIDDLING / 2
        rates = np.average(self._of_unread[order][is_middling], 0, weights[is_middling])
        by_stretch = rates * np.diff(_EDGES) * self._n_unread
        depths = np.linspace(0, 1, self._n_unread + 1)
        so_far = np.interp(depths, _EDGES, np.append(0, np.cumsum(by_stretch)))
        return np.diff(so_far.round()) > 0


class _Curves(NamedTuple):
    """Each unknown has an axis of its own, and a last one is left for the stretches."""

    level: np.ndarray
    slope: np.ndarray
    bend: np.ndarray
    floor: np.ndarray
    is_linear: np.ndarray
    log_prior: np.ndarray  # (n_curves,)
    has_floor: np.ndarray  # (n_curves,)


@cache
def _curves() -> _Curves:
    unknowns: list[dict] = [_LEVELS, _SLOPES, _BENDS, _FLOORS, _IS_LINEAR]
    values = np.meshgrid(*(list(unknown) for unknown in unknowns), indexing="ij", sparse=True)
    weights = np.meshgrid(*(list(unknown.values()) for unknown in unknowns), indexing="ij")
    level, slope, bend, floor, is_linear = (axis[..., None] for axis in values)
    log_prior = np.log(weights).sum(axis=0)
    has_floor = np.broadcast_to(floor[..., 0] > 0, log_prior.shape)
    return _Curves(level, slope, bend, floor, is_linear, log_prior.ravel(), has_floor.ravel())


def _rates(edges: np.ndarray, reached: float) -> np.ndarray:
    """Return (n_curves, n_stretches) shares of positives. Depths run from 0 to 1."""
    curves = _curves()
    depths = _middles(edges)
    linear = _LINEAR_SCALE * (depths - reached)
    beyond = np.where(curves.is_linear, linear, ndtri(depths) - ndtri(reached))
    slopes = curves.slope * np.where(depths > reached, curves.bend, 1)
    falling = expit(curves.level - slopes * beyond)
    floor = curves.floor * (falling @ np.diff(edges))[..., None]
    rates = (1 - falling) * floor
    rates += falling
    return rates.clip(_LEAST_RATE, 1 - _LEAST_RATE, out=rates).reshape(-1, len(depths))


def _middles(edges: np.ndarray) -> np.ndarray:
    return (edges[:-1] + edges[1:]) / 2


def _log_likelihood(rates: np.ndarray, n_found: np.ndarray, n_rows: np.ndarray) -> np.ndarray:
    has_finds = n_found > 0
    of_finds = np.log(rates[:, has_finds]) @ n_found[has_finds]
    return of_finds + np.log(1 - rates) @ (n_rows - n_found)  # `log1p` is slower
