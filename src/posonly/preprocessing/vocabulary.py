"""Restrict word counts to the words of the training rows."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin


class TrainingVocabulary(TransformerMixin, BaseEstimator):
    """Drop the columns that are 0 throughout training, as if only those rows had been read."""

    def fit(self, X: Any, y: object = None) -> Self:
        self.columns_ = np.flatnonzero(abs(X).sum(axis=0))
        return self

    def transform(self, X: Any) -> Any:
        return X[:, self.columns_]
