"""The linear SVM under the methods of Youngs, Shasha and Bonneau."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from posonly._utils import check_between, read_labels
from posonly.methods import ProbabilisticPUClassifier
from posonly.methods.svm._squared_hinge import SquaredHinge

TOLERANCE = 1e-5  # of the gradient, relative to that at zero


def read_numbers(estimator: BaseEstimator, X: Any, *, reset: bool) -> Any:
    return validate_data(estimator, X, reset=reset, accept_sparse="csr", dtype=np.float64)


class WeightedLinearSVC(ClassifierMixin, BaseEstimator):
    """A supervised two-class SVM with LinearSVC's default objective (the squared hinge).

    It is the SVM to give `ElkanNotoClassifier`, and the upper bound `optimal` in studies.

    Parameters
    ----------
    C : float
        The cost of an error.
    tol : float
        Stop when the gradient has fallen to this share of that at zero.

    Examples
    --------
    >>> WeightedLinearSVC().fit([[-1.0], [1.0]], [0, 1]).predict([[2.0]])
    array([1])
    """

    def __init__(self, *, C: float = 1.0, tol: float = TOLERANCE) -> None:
        self.C = C
        self.tol = tol

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        classes, positive = read_labels(y)
        weight = np.ones(len(positive)) if sample_weight is None else np.asarray(sample_weight)
        if weight.shape != positive.shape or not (np.isfinite(weight) & (weight >= 0)).all():
            raise ValueError("sample_weight must hold a finite weight of at least 0 for each row.")
        if not weight.any():
            raise ValueError("sample_weight is zero for every row.")
        self._fit_costs(X, weight * positive, weight * ~positive)
        self.classes_ = classes
        return self

    def _fit_costs(self, X: Any, positive: np.ndarray, negative: np.ndarray) -> Self:
        check_between("C", self.C, 0)
        check_between("tol", self.tol, 0)
        X = read_numbers(self, X, reset=True)
        check_consistent_length(X, positive)
        cost = float(self.C)
        w = SquaredHinge(X, self.tol).solve(cost * positive, cost * negative)
        self.coef_, self.intercept_ = w[None, :-1], w[-1:]
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return read_numbers(self, X, reset=False) @ self.coef_[0] + self.intercept_[0]

    def predict(self, X: Any) -> np.ndarray:
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(np.intp)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse = True
        return tags


class CostSensitiveSVC(ProbabilisticPUClassifier):
    """A PU method that ends in one SVM, with a cost per row for each kind of error."""

    def _read(self, X: Any, *, reset: bool) -> Any:
        return read_numbers(self, X, reset=reset)

    def _solve(self, X: Any, positive: np.ndarray, negative: np.ndarray) -> None:
        w = SquaredHinge(X, TOLERANCE).solve(positive.astype(float), negative.astype(float))
        self.coef_, self.intercept_ = w[None, :-1], w[-1:]

    def _decide(self, X: Any) -> np.ndarray:
        return X @ self.coef_[0] + self.intercept_[0]

    def _probability(self, decision: np.ndarray) -> np.ndarray:
        # The squared hinge aims at a margin of 2p - 1; this has that slope at the boundary.
        return expit(2 * decision)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
