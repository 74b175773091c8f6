"""The likelihood of the labels: a row is positive with chance f, and then labelled with chance e.

All functions take the log odds of f and of e, so that neither is rounded to 0 or 1.
"""

import numpy as np
from scipy.special import expit


def softplus(values: np.ndarray | float) -> np.ndarray:
    """Return log(1 + exp(values)), several times faster than `np.logaddexp` does."""
    return np.maximum(values, 0) + np.log1p(np.exp(-np.abs(values)))


def log_odds_if_unlabelled(positive: np.ndarray, propensity: np.ndarray | float) -> np.ndarray:
    """Return the log odds of f(1 - e) / (1 - fe), which are those of f plus log(1 - e)."""
    return positive - softplus(propensity)


def posterior(
    positive: np.ndarray, propensity: np.ndarray | float, labelled: np.ndarray
) -> np.ndarray:
    """Return each row's chance of being positive, given its label."""
    return np.where(labelled, 1.0, expit(log_odds_if_unlabelled(positive, propensity)))


def log_likelihood(
    positive: np.ndarray, propensity: np.ndarray | float, labelled: np.ndarray
) -> np.ndarray:
    """Return log(fe) for a known positive, and log(1 - fe) for an unlabelled row."""
    # Each case as a multiple of 1 - f, the chance of a negative.
    hidden = log_odds_if_unlabelled(positive, propensity)
    return np.where(labelled, hidden + propensity, softplus(hidden)) - softplus(positive)
