"""Log odds that stay finite."""

import numpy as np
from scipy.special import logit

_NEAR_CERTAIN = 1e-12  # a unanimous vote still has finite log odds
_TIE = 1e-12  # scores this near 0 are rounding, which must not part calls from probabilities


def softplus(values: np.ndarray | float) -> np.ndarray:
    """Return log(1 + exp(values)), several times faster than `np.logaddexp` does."""
    return np.maximum(values, 0) + np.log1p(np.exp(-np.abs(values)))


def log_odds_of_vote(share: np.ndarray) -> np.ndarray:
    return with_exact_ties(logit(np.clip(share, _NEAR_CERTAIN, 1 - _NEAR_CERTAIN)))


def with_exact_ties(scores: np.ndarray) -> np.ndarray:
    return np.where(np.abs(scores) < _TIE, 0.0, scores)
