"""Probabilities and the prior from out-of-fold scores, without a negative.

Both are averages over the sigmoids that `_sigmoids` finds to explain the labels.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit

from posonly.preprocessing import effective_weights, weighted_deviation
from posonly.prior._best_bin import BestBin, best_bin
from posonly.prior._sigmoids import Bins, Posterior, bin_scores, fit_sigmoids

_LEAST_ROWS = 0.5  # of each class in U, so that the prior is never 0 or 1
_INTERVAL_ERRORS = 2.58  # standard errors on each side: 99% of a normal distribution

# The curve has a knot at each bin, even ones for the gaps between bins, and one far out on each
# side (in standard deviations), so that it goes on rising for new rows with extreme scores.
_N_EVEN_KNOTS = 16
_OUTER_KNOT_DISTANCE = 20

_NEGLIGIBLE_SIGMOID = 1e-4  # those with less weight are left out of the curve, for speed
_MAX_LOG_ODDS = 600  # the odds must fit a float, which ends near exp(709)
_MAX_SHIFT = 1500  # enough to carry any such log odds to either extreme


@dataclass(frozen=True)
class Calibration:
    """A piecewise linear curve from scores to log odds, and the prior that goes with it."""

    knots: np.ndarray
    knot_log_odds: np.ndarray
    prior: float
    interval: tuple[float, float]

    def log_odds(self, scores: np.ndarray) -> np.ndarray:
        """For a row drawn like the unlabelled ones."""
        return np.interp(scores, self.knots, self.knot_log_odds)


def calibrate(
    scores: np.ndarray,
    labelled: np.ndarray,
    prior: float | None = None,
    weights: np.ndarray | None = None,
) -> Calibration:
    """Estimate the curve, and the prior unless it is given. The scale of `weights` is ignored."""
    weights = np.ones(len(scores)) if weights is None else effective_weights(weights, labelled)
    centre = np.average(scores, weights=weights)
    spread = weighted_deviation(scores, weights) or 1.0
    bins = bin_scores((scores - centre) / spread, labelled, weights)
    posterior = fit_sigmoids(bins)

    standard_knots = _place_knots(bins)
    knots = centre + spread * standard_knots
    knot_log_odds = _mean_curve(posterior, standard_knots)
    if prior is not None:
        return shift_to_prior(knots, knot_log_odds, scores[~labelled], prior, weights[~labelled])

    estimate, error = _mean_prior(posterior, bins.unlabelled.sum())
    probabilities = expit(np.interp(scores[~labelled], knots, knot_log_odds))
    n_errors = _INTERVAL_ERRORS * _widening(probabilities - estimate, weights[~labelled])
    interval = _interval(estimate, error, best_bin(scores, labelled, weights), n_errors)
    return Calibration(knots, knot_log_odds, estimate, interval)


def shift_to_prior(
    knots: np.ndarray,
    knot_log_odds: np.ndarray,
    unlabelled_scores: np.ndarray,
    prior: float,
    unlabelled_weights: np.ndarray | None = None,
) -> Calibration:
    """Raise or lower a curve until the mean probability over U is a known prior."""
    log_odds = np.interp(unlabelled_scores, knots, knot_log_odds)

    def excess(shift: float) -> float:
        return np.average(expit(log_odds + shift), weights=unlabelled_weights) - prior

    shift = brentq(excess, -_MAX_SHIFT, _MAX_SHIFT)
    return Calibration(knots, knot_log_odds + shift, prior, (prior, prior))


def _place_knots(bins: Bins) -> np.ndarray:
    lowest = bins.scores[0]
    highest = bins.scores[-1]
    even = np.linspace(lowest, highest, _N_EVEN_KNOTS)
    outer = [lowest - _OUTER_KNOT_DISTANCE, highest + _OUTER_KNOT_DISTANCE]
    return np.unique([*bins.scores, *even, *outer])


def _mean_curve(posterior: Posterior, knots: np.ndarray) -> np.ndarray:
    """Return the log odds of the posterior's mean probability at each knot."""
    rows, columns = np.nonzero(posterior.weights > _NEGLIGIBLE_SIGMOID)
    weights = posterior.weights[rows, columns]
    slopes = np.exp(posterior.log_slopes[rows, None])
    middles = posterior.middles[columns, None]
    log_odds = np.clip(slopes * (knots - middles), -_MAX_LOG_ODDS, _MAX_LOG_ODDS)
    # Each class is averaged for itself, since 1 - p rounds to 0 at the top.
    positive = weights @ expit(log_odds)
    negative = weights @ expit(-log_odds)
    return np.log(positive / negative)


def _mean_prior(posterior: Posterior, n_unlabelled: float) -> tuple[float, float]:
    """Return the prior and its standard error, which includes the luck of drawing U."""
    floor = _LEAST_ROWS / n_unlabelled
    mean = (posterior.weights * posterior.priors).sum()
    prior = float(np.clip(mean, floor, 1 - floor))
    variance = (posterior.weights * (posterior.priors - prior) ** 2).sum()
    return prior, np.sqrt(variance + prior * (1 - prior) / n_unlabelled)


def _widening(deviations: np.ndarray, weights: np.ndarray) -> float:
    """Return a factor on the errors, above 1 if the rows that move the prior are the heavy ones.

    The effective size, to which `weights` sum, supposes that weights have no bearing on classes.
    """
    supposed = (weights * deviations**2).sum()
    actual = (weights**2 * deviations**2).sum()
    return float(np.sqrt(actual / supposed)) if actual > supposed else 1.0


def _interval(prior: float, error: float, bound: BestBin, n_errors: float) -> tuple[float, float]:
    """Span the sigmoids' estimate and the best-bin one, which assumes no sigmoid.

    Where the second is higher, the gap between the two is allowed for once more below.
    """
    margin = n_errors * error
    bound_margin = n_errors * bound.error
    gap = max(bound.prior - prior, 0)
    low = min(prior - margin - gap, bound.prior - bound_margin)
    high = max(prior + margin, bound.prior + bound_margin)
    return float(max(low, 0)), float(min(high, 1))
