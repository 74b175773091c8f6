"""The automatic classifier's trees and linear models. Each learns P against U, out of fold."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.ensemble import ExtraTreesRegressor, HistGradientBoostingClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches

from posonly.preprocessing import Features

_BATCH = 20_000
_LARGE = 20_000  # rows from which boosting can afford deeper trees

Splits = list[tuple[np.ndarray, np.ndarray]]


class Forest:
    name = "extra trees"

    def fit(self, X: Features, labelled: np.ndarray, splits: Splits, seed: int) -> np.ndarray:
        n_rows = len(labelled)
        self._floor = 0.2 * labelled.mean()
        self._model = ExtraTreesRegressor(
            100,
            min_samples_leaf=4,
            max_features=min(int(np.ceil(0.4 * X.plain.shape[1])), 16),
            bootstrap=True,
            max_samples=min(n_rows, 40_000),
            oob_score=True,
            random_state=seed,
        ).fit(X.plain, labelled * 1.0)
        scores = self._model.oob_prediction_
        del self._model.oob_prediction_
        return np.log(scores + self._floor)

    def score(self, X: Features) -> np.ndarray:
        return np.log(self._model.predict(X.plain) + self._floor)


class LinearRidge:
    """Least squares on the labels, whose leave-one-out scores have a closed form."""

    name = "linear model"
    _penalties: tuple[float, ...] = (10.0, 100.0, 1000.0)

    def _design(self, scaled: np.ndarray) -> np.ndarray:
        return scaled.astype(float)

    def _batches(self, X: Features) -> Iterator[tuple[slice, np.ndarray]]:
        for rows in gen_batches(len(X.scaled), _BATCH):
            design = self._design(X.scaled[rows])
            yield rows, np.column_stack([design, np.ones(len(design))])

    def fit(self, X: Features, labelled: np.ndarray, splits: Splits, seed: int) -> np.ndarray:
        # RidgeCV does the same, but holds the whole design in memory several times.
        target = labelled - labelled.mean()
        kept = list(self._batches(X)) if len(target) <= _BATCH else None
        gram: Any = 0
        moment: Any = 0
        for rows, design in kept or self._batches(X):
            gram, moment = gram + design.T @ design, moment + target[rows] @ design
        values, vectors = np.linalg.eigh(gram)
        shrunk = 1 / (np.maximum(values, 0)[:, None] + self._penalties)
        rotated_weights = (moment @ vectors)[:, None] * shrunk
        left_out = np.empty((len(target), len(self._penalties)))
        for rows, design in kept or self._batches(X):
            rotated = design @ vectors
            leverage = rotated**2 @ shrunk
            fitted = rotated @ rotated_weights
            left_out[rows] = (fitted - leverage * target[rows, None]) / (1 - leverage)
        best = np.argmin(((left_out - target[:, None]) ** 2).sum(axis=0))
        self._weights = vectors @ rotated_weights[:, best]
        return left_out[:, best]

    def score(self, X: Features) -> np.ndarray:
        return np.concatenate([design @ self._weights for _, design in self._batches(X)])


class KernelRidge(LinearRidge):
    name = "linear model on Gaussian kernels"
    _penalties = (0.3, 1.0, 3.0, 10.0)

    def _design(self, scaled: np.ndarray) -> np.ndarray:
        return self._kernels.transform(scaled.astype(float))

    def fit(self, X: Features, labelled: np.ndarray, splits: Splits, seed: int) -> np.ndarray:
        gamma = 1 / (float(X.scaled.var(axis=0).sum()) or 1)
        count = min(len(labelled), 50 * X.scaled.shape[1], 400)
        self._kernels = Nystroem(gamma=gamma, n_components=count, random_state=seed)
        self._kernels.fit(X.scaled.astype(float))
        return super().fit(X, labelled, splits, seed)


class _CrossFitted:
    """One model per fold. New rows get their mean."""

    _input: Callable[[Features], Any]
    _model: Callable[[int, int], Any]

    def fit(self, X: Features, labelled: np.ndarray, splits: Splits, seed: int) -> np.ndarray:
        rows, scores = self._input(X), np.empty(len(labelled))
        self._models = []
        for train, test in splits:
            self._models.append(self._model(len(train), seed).fit(rows[train], labelled[train]))
            scores[test] = self._models[-1].decision_function(rows[test])
        return scores

    def score(self, X: Features) -> np.ndarray:
        rows = self._input(X)
        return np.mean([model.decision_function(rows) for model in self._models], axis=0)


class Boosting(_CrossFitted):
    name = "gradient boosting"

    def _input(self, X: Features) -> Any:
        return X.plain

    def _model(self, n_rows: int, seed: int) -> Any:
        small = {"max_iter": 25, "learning_rate": 0.16, "max_depth": 3, "max_bins": 32}
        large = {"max_iter": 150, "min_samples_leaf": 50}
        size: dict[str, Any] = large if n_rows >= _LARGE else small
        return HistGradientBoostingClassifier(l2_regularization=10, random_state=seed, **size)


class WordModel(_CrossFitted):
    name = "linear model on words and rare categories"

    def _input(self, X: Features) -> Any:
        rows = sparse.csr_array(normalize(X.words))
        narrow = rows.indices.astype(np.int32), rows.indptr.astype(np.int32)
        return sparse.csr_array((rows.data, *narrow), shape=rows.shape)  # as liblinear wants

    def _model(self, n_rows: int, seed: int) -> Any:
        return LogisticRegression(
            C=3, class_weight="balanced", solver="liblinear", tol=1e-2, random_state=seed
        )


def learners_for(X: Features) -> list[Any]:
    return [Forest(), Boosting(), LinearRidge(), KernelRidge()] + [WordModel()] * (
        X.words is not None
    )
