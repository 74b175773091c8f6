"""What the PU methods that end in one linear SVM share."""

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from posonly._utils import Features, Matrix
from posonly.methods import ProbabilisticPUClassifier
from posonly.methods.svm._squared_hinge import TOLERANCE, SquaredHinge

# The squared hinge aims at a margin of 2p - 1, which near the boundary is half the log odds.
_LOG_ODDS_PER_MARGIN = 2


def read_numbers(estimator: BaseEstimator, X: Features, *, reset: bool) -> Matrix:
    return validate_data(estimator, X, reset=reset, accept_sparse="csr", dtype=np.float64)


class CostSensitiveSVC(ProbabilisticPUClassifier):
    """A variant's `_fit` works out a cost per row for each kind of error, and calls `_solve`."""

    def _read(self, X: Features, *, reset: bool) -> Matrix:
        return read_numbers(self, X, reset=reset)

    def _solve(self, X: Matrix, positive: np.ndarray, negative: np.ndarray) -> None:
        weights = SquaredHinge(X, TOLERANCE).solve(positive.astype(float), negative.astype(float))
        self.coef_ = weights[None, :-1]
        self.intercept_ = weights[-1:]

    def _decide(self, X: Matrix) -> np.ndarray:
        return X @ self.coef_[0] + self.intercept_[0]

    def _probability(self, decision: np.ndarray) -> np.ndarray:
        return expit(_LOG_ODDS_PER_MARGIN * decision)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
