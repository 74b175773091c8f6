"""A sigmoid needs a scale, and a classifier's own may be any. Ranks give them all the same."""

import numpy as np
from scipy.special import ndtri


class NormalScale:
    """Maps the scores that it is made from to a normal distribution, and others between them."""

    def __init__(self, scores: np.ndarray) -> None:
        self._distinct, counts = np.unique(np.nan_to_num(scores), return_counts=True)
        mean_ranks = np.cumsum(counts) - (counts - 1) / 2
        self._normal = ndtri(mean_ranks / (len(scores) + 1))

    def of(self, scores: np.ndarray) -> np.ndarray:
        finite = np.nan_to_num(scores)
        beyond = finite - np.clip(finite, self._distinct[0], self._distinct[-1])
        # Scores outside the range keep their order, but cannot lie far outside.
        return np.interp(finite, self._distinct, self._normal) + np.arctan(beyond)
