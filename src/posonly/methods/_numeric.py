"""What the methods that take only numbers, dense or sparse, share."""

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from posonly._utils import Features, Matrix
from posonly.methods._base import ProbabilisticPUClassifier


def read_numbers(estimator: BaseEstimator, X: Features, *, reset: bool) -> Matrix:
    return validate_data(estimator, X, reset=reset, accept_sparse="csr", dtype=np.float64)


class NumericPUClassifier(ProbabilisticPUClassifier):
    """A variant supplies `_fit` and `_decide`, which get an array or a CSR matrix of floats."""

    def _read(self, X: Features, *, reset: bool) -> Matrix:
        return read_numbers(self, X, reset=reset)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
