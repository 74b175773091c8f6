"""Probabilities and the prior from out-of-fold scores, without a negative.

Suppose that an unlabelled row with score z is positive with probability f = sigmoid(slope *
(z - middle)). The prior p is then the mean of f over U, and a row is a known positive with odds
k f, where k = |P| / (p |U|). That gives the labels a likelihood, over which slope and middle
are averaged on a grid.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from posonly.prior._best_bin import best_bin

_SLOPES = (1.5, 40.0)  # per standard deviation of the score
_GRID = (6, 24)  # slopes, middles
_BINS = 32
_CERTAINTY_WEIGHT = 3.0
_ERRORS = 2.58  # standard errors on each side of the interval


@dataclass(frozen=True)
class Calibration:
    knots: np.ndarray
    knot_log_odds: np.ndarray
    prior: float
    interval: tuple[float, float]

    def log_odds(self, scores: np.ndarray) -> np.ndarray:
        """For a row drawn like the unlabelled ones."""
        return np.interp(scores, self.knots, self.knot_log_odds)


def _bins(z: np.ndarray, labelled: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each bin's mean score and its counts in P and U. Both get fine bins where they lie."""
    sides = np.sort(z[labelled]), np.sort(z[~labelled])
    edges = np.unique([side[np.arange(_BINS) * len(side) // _BINS] for side in sides])
    places = [np.append(np.searchsorted(side, edges), len(side)) for side in sides]
    known, unlabelled = (np.diff(at) * 1.0 for at in places)
    sums = sum(
        np.diff(np.append(0, np.cumsum(side))[at]) for side, at in zip(sides, places, strict=True)
    )
    return sums / (known + unlabelled), known, unlabelled


def _posterior(
    slopes: np.ndarray,
    middles: np.ndarray,
    z: np.ndarray,
    known: np.ndarray,
    unlabelled: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each grid point's weight, and the prior that it implies."""
    f = expit(np.clip(slopes[:, None, None] * (z - middles[:, None]), -60, 60))
    prior = f @ unlabelled / unlabelled.sum()
    odds = f * (known.sum() / unlabelled.sum() / prior)[..., None]
    likelihood = np.log(odds) @ known - np.log1p(odds) @ (known + unlabelled)
    # Flat in the prior; but where the labels cannot tell, a typical positive is surely one.
    typical = f[..., np.searchsorted(np.cumsum(known), known.sum() / 2)]
    belief = slopes[:, None] * ((f - f * f) @ unlabelled) / unlabelled.sum()
    belief += _CERTAINTY_WEIGHT * typical**30 + 1e-300
    log_weight = likelihood + np.log(belief)
    weight = np.exp(log_weight - log_weight.max())
    return weight / weight.sum(), prior


def _narrow(axis: np.ndarray, weight: np.ndarray) -> np.ndarray:
    held = np.flatnonzero(weight > 1e-3)
    return np.linspace(axis[max(held[0] - 1, 0)], axis[min(held[-1] + 1, len(axis) - 1)], len(axis))


def with_mean(
    knots: np.ndarray, log_odds: np.ndarray, scores: np.ndarray, prior: float
) -> Calibration:
    """Shift the log odds until the mean probability of U's `scores` is a known prior."""
    each = np.interp(scores, knots, log_odds)
    shift = brentq(lambda by: expit(each + by).mean() - prior, -1500, 1500)
    return Calibration(knots, log_odds + shift, prior, (prior, prior))


def calibrate(scores: np.ndarray, labelled: np.ndarray, prior: float | None = None) -> Calibration:
    estimate = _estimate(scores, labelled)
    if prior is None:
        return estimate
    return with_mean(estimate.knots, estimate.knot_log_odds, scores[~labelled], prior)


def _estimate(scores: np.ndarray, labelled: np.ndarray) -> Calibration:
    centre, spread = scores.mean(), scores.std() or 1.0
    z, known, unlabelled = _bins((scores - centre) / spread, labelled)
    log_slopes = np.log(np.geomspace(*_SLOPES, _GRID[0]))
    middles = np.linspace(z[0] - 2, z[-1] + 1, _GRID[1])
    weight, priors = _posterior(np.exp(log_slopes), middles, z, known, unlabelled)
    for _ in range(6):
        log_slopes = _narrow(log_slopes, weight.sum(axis=1))
        middles = _narrow(middles, weight.sum(axis=0))
        weight, priors = _posterior(np.exp(log_slopes), middles, z, known, unlabelled)
        if weight.sum(axis=0).max() < 0.3:
            break
    floor = 0.5 / unlabelled.sum()
    prior = float(np.clip((weight * priors).sum(), floor, 1 - floor))
    variance = (weight * (priors - prior) ** 2).sum()
    knots = np.unique([z[0] - 20, *np.linspace(z[0], z[-1], 16), *z, z[-1] + 20])
    slope, middle = np.nonzero(weight > 1e-4)
    margins = np.clip(np.exp(log_slopes[slope, None]) * (knots - middles[middle, None]), -600, 600)
    positive, negative = (weight[slope, middle] @ expit(side) for side in (margins, -margins))
    # The sigmoid is an assumption, so the interval spans the estimate that lacks it, and allows
    # for the gap between the two once more below.
    bound, bound_error = best_bin(scores, labelled)
    error = np.sqrt(variance + prior * (1 - prior) / unlabelled.sum())
    low = min(prior - _ERRORS * error - max(bound - prior, 0), bound - _ERRORS * bound_error)
    high = max(prior + _ERRORS * error, bound + _ERRORS * bound_error)
    interval = float(max(low, 0)), float(min(high, 1))
    return Calibration(centre + spread * knots, np.log(positive / negative), prior, interval)
