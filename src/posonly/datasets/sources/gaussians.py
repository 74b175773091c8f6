"""The two Gaussians of Youngs, Shasha and Bonneau."""

from pathlib import Path

import numpy as np

from posonly.datasets import Source
from posonly.datasets.sources._definition import Definition

_POOL = 100_000  # of each class: so many that the replicates drawn from it hardly overlap


class Gaussians(Definition):
    def load(self, paths: dict[str, Path]) -> Source:
        rng = np.random.default_rng(0)
        classes = (([4, 8], [[1, 0.5], [0.5, 2]]), ([1, 5], [[1.5, 0.5], [0.5, 2.5]]))
        X = np.vstack([rng.multivariate_normal(*c, _POOL, method="cholesky") for c in classes])
        return Source(X, np.arange(2 * _POOL) < _POOL)
