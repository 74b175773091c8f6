"""Least squares on the labels, whose leave-one-out scores have a closed form and need no folds.

RidgeCV does the same, but holds the whole design in memory several times.
"""

from collections.abc import Iterator

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.utils import gen_batches

from posonly.model_selection import Split
from posonly.preprocessing import FeatureBlocks

_BATCH_ROWS = 20_000  # of the design, in memory at once

# The penalty with the least leave-one-out error is taken. A row of the kernels' design has a
# length of at most 1, far less than one of standardised columns, so their penalties are smaller.
_LINEAR_PENALTIES = (10.0, 100.0, 1000.0)
_KERNEL_PENALTIES = (0.3, 1.0, 3.0, 10.0)

# More kernels follow finer shapes, in time that grows with the square of their number.
_KERNELS_PER_COLUMN = 50
_MAX_KERNELS = 400


class LinearRidge:
    name = "linear model"
    _penalties: tuple[float, ...] = _LINEAR_PENALTIES

    def _expand(self, scaled: np.ndarray) -> np.ndarray:
        return scaled.astype(float)

    def _batches(self, X: FeatureBlocks) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield rows and their design, which ends in a column of ones."""
        for rows in gen_batches(len(X.scaled), _BATCH_ROWS):
            expanded = self._expand(X.scaled[rows])
            yield rows, np.column_stack([expanded, np.ones(len(expanded))])

    def fit(
        self,
        X: FeatureBlocks,
        labelled: np.ndarray,
        weights: np.ndarray,
        splits: list[Split],
        seed: int,
    ) -> np.ndarray:
        target = labelled - np.average(labelled, weights=weights)
        # There are two passes over the design. One that fits in a batch is made only once.
        kept = list(self._batches(X)) if len(target) <= _BATCH_ROWS else None

        gram = np.zeros(())
        moment = np.zeros(())
        for rows, design in kept or self._batches(X):
            rooted = design * np.sqrt(weights[rows, None])
            gram = gram + rooted.T @ rooted
            moment = moment + (weights[rows] * target[rows]) @ design

        # In the Gram matrix's eigenvectors, each penalty is only another scaling.
        eigenvalues, eigenvectors = np.linalg.eigh(gram)
        shrinkage = 1 / (np.maximum(eigenvalues, 0)[:, None] + self._penalties)
        rotated_coefficients = (moment @ eigenvectors)[:, None] * shrinkage

        left_out = np.empty((len(target), len(self._penalties)))
        for rows, design in kept or self._batches(X):
            rotated = design @ eigenvectors
            leverage = weights[rows, None] * (rotated**2 @ shrinkage)
            fitted = rotated @ rotated_coefficients
            left_out[rows] = (fitted - leverage * target[rows, None]) / (1 - leverage)

        squared_errors = (weights[:, None] * (left_out - target[:, None]) ** 2).sum(axis=0)
        best = np.argmin(squared_errors)
        self._coefficients = eigenvectors @ rotated_coefficients[:, best]
        return left_out[:, best]

    def score(self, X: FeatureBlocks) -> np.ndarray:
        return np.concatenate([design @ self._coefficients for _, design in self._batches(X)])


class KernelRidge(LinearRidge):
    name = "linear model on Gaussian kernels"
    _penalties = _KERNEL_PENALTIES

    def _expand(self, scaled: np.ndarray) -> np.ndarray:
        return self._kernels.transform(scaled.astype(float))

    def fit(
        self,
        X: FeatureBlocks,
        labelled: np.ndarray,
        weights: np.ndarray,
        splits: list[Split],
        seed: int,
    ) -> np.ndarray:
        n_rows, n_columns = X.scaled.shape
        total_variance = float(X.scaled.var(axis=0).sum()) or 1
        self._kernels = Nystroem(
            gamma=1 / total_variance,  # a kernel is about as wide as the data
            n_components=min(n_rows, _KERNELS_PER_COLUMN * n_columns, _MAX_KERNELS),
            random_state=seed,
        )
        self._kernels.fit(X.scaled.astype(float))
        return super().fit(X, labelled, weights, splits, seed)
