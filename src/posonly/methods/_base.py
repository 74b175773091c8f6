"""What every PU classifier shares: labels, column checks, prediction and the default score."""

from abc import ABC, abstractmethod
from typing import ClassVar, Generic, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags
from sklearn.utils.metadata_routing import UNUSED

from posonly._utils import Features, check_enough, read_labels
from posonly.metrics import lee_liu


class Shaped(Protocol):
    @property
    def shape(self) -> tuple[int, ...]: ...


Data = TypeVar("Data", bound=Shaped)  # the form in which a method holds its rows


class PUClassifier(ClassifierMixin, BaseEstimator, ABC, Generic[Data]):
    """A variant supplies `_read`, `_fit` and `_decide`."""

    __metadata_request__fit: ClassVar = {"s": UNUSED}  # another name for y, and no metadata
    _least_rows = 1  # of each label

    @abstractmethod
    def _read(self, X: Features, *, reset: bool) -> Data:
        """Check `X` and return it in the form that `_fit` and `_decide` take."""

    @abstractmethod
    def _fit(self, X: Data, labelled: np.ndarray) -> None:
        """Learn from the rows and a mask of the known positives."""

    @abstractmethod
    def _decide(self, X: Data) -> np.ndarray:
        """Return a score per row, above 0 for a positive."""

    def _check_parameters(self) -> None:
        """Raise ValueError for a parameter out of range."""

    def fit(self, X: Features, y: ArrayLike | None = None, *, s: ArrayLike | None = None) -> Self:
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
        self._column_order = _column_names(X)
        self.classes_ = classes
        return self

    def decision_function(self, X: Features) -> np.ndarray:
        """Return a score of shape (n_rows,); a row above 0 is predicted positive."""
        return self._decide(self._read_new(X))

    def predict(self, X: Features) -> np.ndarray:
        """Return a member of `classes_` for each row; the greater means positive."""
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(np.intp)]

    def score(self, X: Features, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the Lee-Liu metric, since accuracy would punish finding hidden positives."""
        called = self.decision_function(X) > 0
        labelled = np.ravel(y) == self.classes_[1]
        if not labelled.any():
            raise ValueError("Scoring needs at least 1 known positive; use stratified folds.")
        weight = np.ones(len(called)) if sample_weight is None else np.asarray(sample_weight)
        recall = np.average(called[labelled], weights=weight[labelled])
        share_called = np.average(called, weights=weight)
        return lee_liu(recall, share_called)

    def _read_new(self, X: Features) -> Data:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first.")
        rows = self._read(X, reset=False)
        # scikit-learn compares only names that are text.
        names = _column_names(X)
        if names and self._column_order and names != self._column_order:
            raise ValueError("The columns must have the same names and order as they had in fit.")
        return rows

    def _record_prior(self, prior: float, labelled: np.ndarray) -> None:
        """Set `prior_`, the share of positives in U, and `overall_prior_`, that in all rows."""
        known_share = np.count_nonzero(labelled) / len(labelled)
        self.prior_ = float(prior)
        self.overall_prior_ = float(known_share + (1 - known_share) * prior)

    def __sklearn_is_fitted__(self) -> bool:
        return "classes_" in self.__dict__

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.poor_score = True  # judged by accuracy against s
        return tags


class ProbabilisticPUClassifier(PUClassifier[Data]):
    """A classifier whose score is the log odds, unless it overrides `_probability`."""

    def _probability(self, decision: np.ndarray) -> np.ndarray:
        return expit(decision)

    def predict_proba(self, X: Features) -> np.ndarray:
        """Return probabilities of shape (n_rows, 2); the second column is the positive's."""
        positive = self._probability(self.decision_function(X))
        return np.column_stack([1 - positive, positive])


def _column_names(X: Features) -> list[object] | None:
    """Return the names in a data frame of any library."""
    columns = getattr(X, "columns", None)
    return None if columns is None else list(columns)
