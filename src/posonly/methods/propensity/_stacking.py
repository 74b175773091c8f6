"""Another classifier's score as a column, so that a logistic f can follow a curved boundary.

A flexible f inside the EM would learn the labels by heart, and find no hidden positives.
An out-of-fold score cannot.
"""

import numpy as np
from sklearn.base import BaseEstimator, clone

from posonly._utils import Matrix, seed_estimator
from posonly.methods.meta import EstimatorTrainer, Model
from posonly.model_selection import draw_splits

_MOST_LOG_ODDS = 5.0  # a forest's probability of 0 would otherwise set the column's scale


class StackedScore:
    """The log odds of P against U, from the columns at `positions`."""

    def __init__(
        self,
        estimator: BaseEstimator,
        X: Matrix,
        labelled: np.ndarray,
        weights: np.ndarray,
        positions: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        if not hasattr(estimator, "fit"):
            raise ValueError(f"estimator must be a classifier or None; got {estimator!r}.")
        self._positions = positions
        columns = X[:, self._positions]
        seeded = seed_estimator(clone(estimator), rng)
        self._models: list[Model] = []
        self.out_of_fold = np.empty(len(labelled))
        for train, test in draw_splits(labelled, rng):
            trainer = EstimatorTrainer(columns[train], seeded)
            model = trainer.fit((weights * labelled)[train], (weights * ~labelled)[train])
            self.out_of_fold[test] = _clipped_log_odds(model, columns[test])
            self._models.append(model)

    def score(self, X: Matrix) -> np.ndarray:
        """Score new rows by the mean of the folds' models."""
        columns = X[:, self._positions]
        return np.mean([_clipped_log_odds(model, columns) for model in self._models], axis=0)


def _clipped_log_odds(model: Model, X: Matrix) -> np.ndarray:
    return np.clip(model.log_odds(X), -_MOST_LOG_ODDS, _MOST_LOG_ODDS)
