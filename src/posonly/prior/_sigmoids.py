"""Which sigmoids of a score explain the labels: a posterior on a grid.

Suppose that an unlabelled row with score z is positive with probability f = sigmoid(slope *
(z - middle)). The prior p is then the mean of f over U, and a row is a known positive with odds
k f, where k = |P| / (p |U|). That gives the labels a likelihood.

Scores are standardised here, so slopes and distances are in their standard deviations.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from posonly.preprocessing import unless_all_one

# Bins for each of P and U, and points on each axis of the grid. More are finer and slower.
_N_BINS = 32
_N_SLOPES = 6
_N_MIDDLES = 24

# A flat sigmoid explains labels without signal at any prior, so the slope has a floor. The
# steepest is in effect a step.
_LEAST_SLOPE = 1.5
_GREATEST_SLOPE = 40.0

# The middles reach past the scores, so that nearly all of U, or nearly none, can be positive.
_REACH_BELOW = 2
_REACH_ABOVE = 1

# The grid closes in on the lines that hold weight, until no one middle holds much of it.
_MAX_NARROWINGS = 6
_NEGLIGIBLE_LINE = 1e-3
_RESOLVED_WEIGHT = 0.3

# Halving every f halves p and leaves the likelihood as it was, so the labels barely fix the
# scale. We lean to a typical known positive being surely one: the weight says how strongly, and
# the power how surely (at f = 0.9, 4% of the lean is left). The lean raises the prior.
_CERTAINTY_WEIGHT = 3.0
_CERTAINTY_POWER = 30

# These keep logarithms finite.
_MAX_LOG_ODDS = 60
_LEAST_BELIEF = 1e-300


class Bins(NamedTuple):
    scores: np.ndarray  # each bin's mean, rising
    known: np.ndarray  # its rows of P
    unlabelled: np.ndarray  # its rows of U


class Posterior(NamedTuple):
    log_slopes: np.ndarray
    middles: np.ndarray
    weights: np.ndarray  # (n_slopes, n_middles), summing to 1
    priors: np.ndarray  # what each sigmoid implies, in the same shape


def bin_scores(scores: np.ndarray, labelled: np.ndarray, weights: np.ndarray) -> Bins:
    """Cut at the quantiles of P and at those of U, so that both get fine bins where they lie."""
    known = _in_order(scores[labelled], weights[labelled])
    unlabelled = _in_order(scores[~labelled], weights[~labelled])
    edges = np.unique([_quantiles(*known), _quantiles(*unlabelled)])
    n_known, known_sums = _counts_and_sums(*known, edges)
    n_unlabelled, unlabelled_sums = _counts_and_sums(*unlabelled, edges)
    means = (known_sums + unlabelled_sums) / (n_known + n_unlabelled)
    return Bins(means, n_known, n_unlabelled)


def _in_order(scores: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if unless_all_one(weights) is None:  # sorting is several times quicker than finding the order
        return np.sort(scores), weights
    order = np.argsort(scores)
    return scores[order], weights[order]


def _quantiles(ordered: np.ndarray, weights: np.ndarray) -> np.ndarray:
    running_weight = np.cumsum(weights)
    weight_below = np.arange(_N_BINS) * running_weight[-1] / _N_BINS
    return ordered[np.searchsorted(running_weight, weight_below, side="right")]


def _counts_and_sums(
    ordered: np.ndarray, weights: np.ndarray, edges: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    bounds = np.append(np.searchsorted(ordered, edges), len(ordered))
    running_weight = np.append(0, np.cumsum(weights))
    running_sum = np.append(0, np.cumsum(weights * ordered))
    return np.diff(running_weight[bounds]), np.diff(running_sum[bounds])


def fit_sigmoids(bins: Bins) -> Posterior:
    log_slopes = np.log(np.geomspace(_LEAST_SLOPE, _GREATEST_SLOPE, _N_SLOPES))
    middles = np.linspace(bins.scores[0] - _REACH_BELOW, bins.scores[-1] + _REACH_ABOVE, _N_MIDDLES)
    posterior = _weigh(log_slopes, middles, bins)
    for _ in range(_MAX_NARROWINGS):
        log_slopes = _narrow(log_slopes, posterior.weights.sum(axis=1))
        middles = _narrow(middles, posterior.weights.sum(axis=0))
        posterior = _weigh(log_slopes, middles, bins)
        if posterior.weights.sum(axis=0).max() < _RESOLVED_WEIGHT:
            break
    return posterior


def _weigh(log_slopes: np.ndarray, middles: np.ndarray, bins: Bins) -> Posterior:
    slopes = np.exp(log_slopes)
    n_known = bins.known.sum()
    n_unlabelled = bins.unlabelled.sum()

    log_odds = slopes[:, None, None] * (bins.scores - middles[:, None])
    f = expit(np.clip(log_odds, -_MAX_LOG_ODDS, _MAX_LOG_ODDS))  # (n_slopes, n_middles, n_bins)
    priors = f @ bins.unlabelled / n_unlabelled
    odds = f * (n_known / n_unlabelled / priors)[..., None]
    log_likelihood = np.log(odds) @ bins.known - np.log1p(odds) @ (bins.known + bins.unlabelled)

    # Weighting each middle by how fast it moves the prior makes every prior equally likely.
    belief = slopes[:, None] * ((f - f * f) @ bins.unlabelled) / n_unlabelled
    median_known_bin = np.searchsorted(np.cumsum(bins.known), n_known / 2)
    belief += _CERTAINTY_WEIGHT * f[..., median_known_bin] ** _CERTAINTY_POWER + _LEAST_BELIEF

    log_weights = log_likelihood + np.log(belief)
    weights = np.exp(log_weights - log_weights.max())
    return Posterior(log_slopes, middles, weights / weights.sum(), priors)


def _narrow(axis: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Spread as many points over the part that holds weight, and one more step on each side."""
    held = np.flatnonzero(weights > _NEGLIGIBLE_LINE)
    first = max(held[0] - 1, 0)
    last = min(held[-1] + 1, len(axis) - 1)
    return np.linspace(axis[first], axis[last], len(axis))
