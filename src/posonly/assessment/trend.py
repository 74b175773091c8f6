"""How many positives are still unread, by the falling rate at which they were found.

Rows are read from the likeliest down, so the share of positives falls with depth. A family of
curves is fitted to the answers so far, and each is followed to the end of the table. That assumes
that the unread rows hold no kind of positive which the ranking puts far down.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtri, softmax
from scipy.stats import poisson

from posonly.assessment.thresholds import Estimate

_N_STRETCHES = 24  # of the rows that were read, and again of the unread
_QUANTILES = (0.025, 0.5, 0.975)
_N_DRAWS = 4000
_SEED = 0  # fixed, so that the same answers give the same figures

# A curve has a rate at the depth that was reached, and a slope in log odds against the normal
# score of the depth. Part of that rate is a floor, from positives that the model cannot tell.
_LOG_ODDS = np.linspace(-11, 3, 43)
_SLOPES = np.array([0, 0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.8, 2.1, 2.5, 3, 3.6, 4.4, 5.5, 7])
_SLOPE_PRIORS = np.array([3, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1.0])
_FLOORS = np.array([0, 0.5, 0.9, 0.99])
_FLOOR_PRIORS = np.array([0.6, 0.2, 0.1, 0.1])
_RECENCY = 0.5


class Reading(NamedTuple):
    """What was read in search of positives, and what is left."""

    found: np.ndarray  # true or false for each answer, in the order of the ranking
    n_unread: int
    checked: np.ndarray = np.empty(0, dtype=bool)  # planned checks that are further down
    depths: np.ndarray = np.empty(0)  # of those among the unread rows, from 0 to 1


class Trend:
    def __init__(self, reading: Reading) -> None:
        self._n_unread = reading.n_unread
        n_read = len(reading.found)
        n_rows = n_read + reading.n_unread
        read_edges = np.unique((np.linspace(0, 1, _N_STRETCHES + 1) ** 2 * n_read).round())
        n_rows_read = np.diff(read_edges)
        n_found = np.add.reduceat(reading.found.astype(int), read_edges[:-1].astype(int))
        unread_edges = np.linspace(0, 1, _N_STRETCHES + 1) ** 2
        self._sizes = np.diff(unread_edges) * reading.n_unread

        read_depths = _middles(read_edges) / n_rows
        unread_depths = (n_read + _middles(unread_edges) * reading.n_unread) / n_rows
        depths = np.append(read_depths, unread_depths)
        rates, log_priors = _curves(depths, n_read / n_rows)
        of_read, self._rates = np.split(rates, [len(read_depths)], axis=1)

        recency = (read_depths / read_depths[-1]) ** _RECENCY
        by_finds = log_priors + _log_likelihood(of_read, n_found * recency, n_rows_read * recency)
        self._by_finds = softmax(by_finds)
        self._n_checked, _ = np.histogram(reading.depths, unread_edges)
        self._n_confirmed, _ = np.histogram(reading.depths[reading.checked], unread_edges)
        by_checks = _log_likelihood(self._rates, self._n_confirmed, self._n_checked)
        self._posterior = softmax(by_finds + by_checks)

    def left(self) -> Estimate:
        rng = np.random.default_rng(_SEED)
        means = self._rates @ self._sizes
        drawn = rng.choice(means, _N_DRAWS, p=self._posterior)
        counts = rng.binomial(self._n_unread, np.minimum(drawn / self._n_unread, 1))
        low, median, high = np.quantile(counts, _QUANTILES, method="inverted_cdf")
        return Estimate.spanning(median, low, high)

    def chance_of_the_checks(self) -> float:
        """Return the chance that they would find so many, going by the finds alone."""
        means = self._rates @ self._n_checked
        return float(self._by_finds @ poisson.sf(self._n_confirmed.sum() - 1, means))

    def expected_finds(self) -> np.ndarray:
        """Return true or false for each unread row in turn, as the likeliest curves have it."""
        by_stretch = self._posterior @ self._rates * self._sizes
        ends = np.append(0, np.cumsum(self._sizes))
        so_far = np.interp(np.arange(self._n_unread + 1), ends, np.append(0, np.cumsum(by_stretch)))
        return np.diff(np.floor(so_far)) > 0


def _middles(edges: np.ndarray) -> np.ndarray:
    return (edges[:-1] + edges[1:]) / 2


def _curves(depths: np.ndarray, reached: float) -> tuple[np.ndarray, np.ndarray]:
    """Return each curve's rates, as (n_curves, n_depths), and its log prior."""
    grids = np.meshgrid(_LOG_ODDS, _SLOPES, _FLOORS, indexing="ij")
    log_odds, slope, floor = (grid.reshape(-1, 1) for grid in grids)
    rate = expit(log_odds)
    falling = expit(logit((1 - floor) * rate) - slope * (ndtri(depths) - ndtri(reached)))
    rates = 1 - (1 - falling) * (1 - floor * rate)
    priors = np.ones((len(_LOG_ODDS), 1, 1)) * _SLOPE_PRIORS[:, None] * _FLOOR_PRIORS
    return np.clip(rates, 1e-12, 1 - 1e-9), np.log(priors.ravel())


def _log_likelihood(rates: np.ndarray, n_found: np.ndarray, n_rows: np.ndarray) -> np.ndarray:
    return np.log(rates) @ n_found + np.log1p(-rates) @ (n_rows - n_found)
