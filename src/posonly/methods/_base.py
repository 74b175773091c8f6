"""What every PU classifier shares: labels, column checks, prediction and the default score."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.metadata_routing import UNUSED

from posonly._utils import check_enough, read_labels
from posonly.metrics import lee_liu


class PUClassifier(ClassifierMixin, BaseEstimator, ABC):
    """A variant supplies `_read`, `_fit` and `_decide`."""

    __metadata_request__fit: ClassVar = {"s": UNUSED}
    _least_rows = 1  # of each label

    @abstractmethod
    def _read(self, X: Any, *, reset: bool) -> Any:
        """Check `X` and return it in the form that `_fit` and `_decide` take."""

    @abstractmethod
    def _fit(self, X: Any, labelled: np.ndarray) -> None: ...

    @abstractmethod
    def _decide(self, X: Any) -> np.ndarray:
        """Return a score per row, above 0 for a positive."""

    def _check_parameters(self) -> None:
        """Raise ValueError for a parameter out of range."""

    def fit(self, X: Any, y: ArrayLike | None = None, *, s: ArrayLike | None = None) -> Self:
        """Learn from known positives and unlabelled rows: `fit(X, s)`.

        Parameters
        ----------
        X : array or DataFrame of shape (n_rows, n_columns)
        y, s : array of shape (n_rows,)
            1 for a known positive and 0 for an unlabelled row; of any two labels, the greater
            is the positive. scikit-learn calls this argument `y`, so either name is taken.
        """
        if y is not None and s is not None:
            raise TypeError("Pass the labels once, as y or as s.")
        self.__dict__.pop("classes_", None)  # a fit that fails must not leave half a model
        self._check_parameters()
        rows = self._read(X, reset=True)
        classes, labelled = read_labels(y if s is None else s)
        if rows.shape[0] != len(labelled):
            raise ValueError(f"X has {rows.shape[0]} rows, but there are {len(labelled)} labels.")
        check_enough(labelled, self._least_rows, self._least_rows, type(self).__name__)
        self._fit(rows, labelled)
        self._column_order = list(X.columns) if hasattr(X, "columns") else None
        self.classes_ = classes
        return self

    def decision_function(self, X: Any) -> np.ndarray:
        """Return a score of shape (n_rows,); a row above 0 is predicted positive."""
        return self._decide(self._read_new(X))

    def predict(self, X: Any) -> np.ndarray:
        """Return a member of `classes_` for each row; the greater means positive."""
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(np.intp)]

    def score(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the Lee-Liu metric, since accuracy would punish finding hidden positives."""
        called = self.decision_function(X) > 0
        labelled = np.ravel(y) == self.classes_[1]
        if not labelled.any():
            raise ValueError("Scoring needs at least 1 known positive; use stratified folds.")
        weight = np.ones(len(called)) if sample_weight is None else np.asarray(sample_weight)
        recall = np.average(called[labelled], weights=weight[labelled])
        return lee_liu(recall, np.average(called, weights=weight))

    def _read_new(self, X: Any) -> Any:
        if "classes_" not in self.__dict__:
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first.")
        rows = self._read(X, reset=False)
        # scikit-learn compares only names that are text.
        if self._column_order and hasattr(X, "columns") and list(X.columns) != self._column_order:
            raise ValueError("The columns must have the same names and order as they had in fit.")
        return rows

    def _record_prior(self, prior: float, labelled: np.ndarray) -> None:
        known = np.count_nonzero(labelled) / len(labelled)
        self.prior_ = float(prior)
        self.overall_prior_ = float(known + (1 - known) * prior)

    def __sklearn_is_fitted__(self) -> bool:
        return "classes_" in self.__dict__

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.poor_score = True  # judged by accuracy against s
        return tags


class ProbabilisticPUClassifier(PUClassifier):
    """A classifier whose score is the log odds, unless it overrides `_probability`."""

    def _probability(self, decision: np.ndarray) -> np.ndarray:
        return expit(decision)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return probabilities of shape (n_rows, 2); the second column is the positive's."""
        positive = self._probability(self.decision_function(X))
        return np.column_stack([1 - positive, positive])
