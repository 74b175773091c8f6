"""The two Gaussians of Youngs, Shasha and Bonneau."""

import numpy as np

_POOL = 100_000  # of each class: so many that the replicates drawn from it hardly overlap
_SEED = 0  # any would do; the pool is the same in every study


def load() -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(_SEED)
    positives = rng.multivariate_normal([4, 8], [[1, 0.5], [0.5, 2]], _POOL, method="cholesky")
    negatives = rng.multivariate_normal([1, 5], [[1.5, 0.5], [0.5, 2.5]], _POOL, method="cholesky")
    return np.vstack([positives, negatives]), np.arange(2 * _POOL) < _POOL
