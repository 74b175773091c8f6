"""What every PU classifier and prior estimator shares: `fit`, its checks, and prediction.

An estimator declares its parameters as the fields of a dataclass, which writes the `__init__` that
scikit-learn expects. `eq=False` and `repr=False` leave hashing and printing to scikit-learn.
`parameter` gives a field its range too, which `fit` checks.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import field
from functools import cache
from typing import ClassVar, Generic, NamedTuple, Protocol, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.exceptions import NotFittedError
from sklearn.utils import ClassifierTags, InputTags, Tags
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.validation import validate_data

from posonly._utils import validation
from posonly._utils.bases import BaseEstimator, ClassifierMixin
from posonly._utils.types import Features, Matrix
from posonly._utils.validation import check_enough, read_labels, read_weights, take
from posonly.metrics import lee_liu, warn_if_alike

_MOST_CELLS_MADE_DENSE = 250_000_000  # 2 GB

# How the errors of scikit-learn and NumPy begin, for text, gaps, dates and durations.
_NOT_NUMBERS = ("could not convert string", "Input X contains NaN", "float() argument", "The DType")

# The ways to state a parameter's range, each with its check.
_CHECKS: dict[str, Callable[..., None]] = {
    "one_of": validation.check_choice,
    "least": validation.check_count,  # for a whole number
    "above": validation.check_between,
    "between": lambda name, value, ends: validation.check_between(name, value, *ends),
    "within": lambda name, value, ends: validation.check_within(name, value, *ends),
}

_Default = TypeVar("_Default")


def parameter(default: _Default, **allowed: object) -> _Default:
    """Declare a field with a range from `_CHECKS`. If the default is None, that is allowed too."""
    return field(default=default, metadata={"range": allowed})


class _Shaped(Protocol):
    @property
    def shape(self) -> tuple[int, ...]: ...


Data = TypeVar("Data", bound=_Shaped)  # the form in which a method holds its rows


class Given(NamedTuple, Generic[Data]):
    """The arguments of `fit`, checked."""

    rows: Data  # only those that are kept
    kept: np.ndarray  # the positions of the rows with any weight
    labelled: np.ndarray
    weights: np.ndarray
    classes: np.ndarray

    def of_kept(self, values: np.ndarray) -> np.ndarray:
        return values if len(self.kept) == len(values) else values[self.kept]


class PUEstimator(BaseEstimator, ABC, Generic[Data]):
    """A variant supplies `_read` and `_fit`."""

    __metadata_request__fit: ClassVar = {"s": UNUSED}  # another name for y, and no metadata
    _least_rows = 1  # of each label

    @classmethod
    @cache
    def _get_param_names(cls) -> list[str]:
        """scikit-learn reads them off the signature each time, which is slow beside a small fit."""
        return super()._get_param_names()

    @abstractmethod
    def _read(self, X: Features, *, reset: bool) -> Data:
        """Check `X` and return it in the form that the other methods take."""

    @abstractmethod
    def _fit(self, X: Data, labelled: np.ndarray, weights: np.ndarray) -> None:
        """Learn from the rows, a mask of the known positives, and weights that are all above 0."""

    def _check_parameters(self) -> None:
        """Raise ValueError for a parameter out of range. A variant adds what no field can state."""
        for declared in getattr(self, "__dataclass_fields__", {}).values():
            value = getattr(self, declared.name)
            if value is None and declared.default is None:
                continue
            for kind, limit in declared.metadata.get("range", {}).items():
                _CHECKS[kind](declared.name, value, limit)

    def _input_tags(self) -> InputTags:
        """Say which tables `_read` takes."""
        return InputTags()

    def _add_weightless_rows(self, X: Features, weightless: np.ndarray) -> None:
        """Give attributes with an entry for each training row one for these rows of `X` too."""

    def fit(
        self,
        X: Features,
        y: ArrayLike | None = None,
        *,
        s: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn from known positives and unlabelled rows: `fit(X, s)`.

        Parameters
        ----------
        X : array or DataFrame of shape (n_rows, n_columns)
        y, s : array of shape (n_rows,)
            1 for a known positive and 0 for an unlabelled row; of any two labels, the greater
            is the positive, with a warning unless they are 0 and 1, -1 and 1, or booleans.
            scikit-learn calls this argument `y`, so either name is taken.
        sample_weight : array of shape (n_rows,) or None
            How many rows each stands for. Priors are then shares of the weight. A row of
            weight 0 is left out. Weights far below 1 let a penalty or smoothing outweigh the rows.
        """
        given = self._start_fit(X, y, s, sample_weight)
        self._fit(given.rows, given.of_kept(given.labelled), given.of_kept(given.weights))
        self._finish_fit(X, given)
        return self

    def _start_fit(
        self, X: Features, y: ArrayLike | None, s: ArrayLike | None, sample_weight: ArrayLike | None
    ) -> Given[Data]:
        if y is not None and s is not None:
            raise TypeError("Pass the labels once, as y or as s.")
        self.__dict__.pop("classes_", None)  # a fit that fails must not leave half a model
        self._check_parameters()
        rows = self._read(X, reset=True)
        classes, labelled = read_labels(y if s is None else s)
        if rows.shape[0] != len(labelled):
            raise ValueError(f"X has {rows.shape[0]} rows, but there are {len(labelled)} labels.")
        weights = read_weights(sample_weight, len(labelled))

        kept = np.arange(len(weights)) if sample_weight is None else np.flatnonzero(weights)
        given = Given(rows, kept, labelled, weights, classes)
        kept_labels = given.of_kept(labelled)
        if kept_labels.all() or not kept_labels.any():
            raise ValueError("sample_weight is zero for every row of one class; both are needed.")
        least = self._least_rows
        check_enough(kept_labels, least, least, type(self).__name__)
        if len(kept) < len(weights):  # read again, so that the others shape no bin and no category
            return given._replace(rows=self._read(take(X, kept), reset=True))
        return given

    def _finish_fit(self, X: Features, given: Given[Data]) -> None:
        if len(given.kept) < len(given.weights):
            self._add_weightless_rows(X, given.weights == 0)
        self._column_order = _column_names(X)
        self.classes_ = given.classes

    def _record_prior(self, prior: float, labelled: np.ndarray, weights: np.ndarray) -> None:
        """Set `prior_`, the share of positives in U, and `overall_prior_`, that in all rows."""
        known_share = (weights * labelled).sum() / weights.sum()
        self.prior_ = float(prior)
        self.overall_prior_ = float(known_share + (1 - known_share) * prior)

    def __sklearn_is_fitted__(self) -> bool:
        return "classes_" in self.__dict__

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = self._input_tags()
        tags.target_tags.required = True
        # Also for what is no classifier, or scikit-learn's checks would pass it three classes.
        tags.classifier_tags = ClassifierTags(multi_class=False)
        return tags


class PUClassifier(ClassifierMixin, PUEstimator[Data]):
    """A variant supplies `_read`, `_fit` and `_decide`."""

    @abstractmethod
    def _decide(self, X: Data) -> np.ndarray:
        """Return a score per row, above 0 for a positive."""

    def decision_function(self, X: Features) -> np.ndarray:
        """Return a score of shape (n_rows,); a row above 0 is predicted positive."""
        return self._decide(self._read_new(X))

    def predict(self, X: Features) -> np.ndarray:
        """Return a member of `classes_` for each row; the greater means positive."""
        positive = self.decision_function(X) > 0
        return self.classes_[positive.astype(np.intp)]

    def score(self, X: Features, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the Lee-Liu metric, since accuracy would punish finding hidden positives."""
        predicted = self.decision_function(X) > 0
        labelled = np.ravel(y) == self.classes_[1]
        if not labelled.any():
            raise ValueError("Scoring needs at least 1 known positive; use stratified folds.")
        warn_if_alike(predicted)
        weight = np.ones(len(predicted)) if sample_weight is None else np.asarray(sample_weight)
        recall = np.average(predicted[labelled], weights=weight[labelled])
        share_predicted = np.average(predicted, weights=weight)
        return lee_liu(recall, share_predicted)

    def _read_new(self, X: Features) -> Data:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet; call fit first.")
        rows = self._read(X, reset=False)
        # scikit-learn compares only names that are text.
        names = _column_names(X)
        if names and self._column_order and names != self._column_order:
            raise ValueError("The columns must have the same names and order as they had in fit.")
        return rows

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

    def _record_out_of_fold(self, decision: np.ndarray) -> None:
        """Keep each training row's score from models that did not learn from that row."""
        positive = self._probability(decision)
        self.oof_decision_ = decision
        self.oof_proba_ = np.column_stack([1 - positive, positive])

    def _add_weightless_rows(self, X: Features, weightless: np.ndarray) -> None:
        if not hasattr(self, "oof_decision_"):
            return
        unseen = self._read(take(X, np.flatnonzero(weightless)), reset=False)
        decision = np.empty(len(weightless))
        decision[~weightless] = self.oof_decision_
        decision[weightless] = self._decide(unseen)
        self._record_out_of_fold(decision)


class NumericPUClassifier(ProbabilisticPUClassifier):
    """A variant supplies `_fit` and `_decide`, which get an array or a CSR matrix of floats."""

    def _read(self, X: Features, *, reset: bool) -> Matrix:
        return read_numbers(self, X, reset=reset)

    def _input_tags(self) -> InputTags:
        return InputTags(sparse=True)


class CountsPositives:
    """Its `prior_` is the count that goes with its scores: estimated, unless it was given one."""

    prior_: float


class NeedsPrior(CountsPositives):
    """It has no estimate of its own. Unless it is given the prior, it takes BBE's."""


class AllowsForBias(CountsPositives):
    """That count, and its probabilities, do not assume SCAR."""


def _column_names(X: Features) -> list[object] | None:
    """Return the names in a data frame of any library."""
    columns = getattr(X, "columns", None)
    return None if columns is None else list(columns)


def read_numbers(
    estimator: BaseEstimator, X: Features, *, reset: bool, dtype: type[np.floating] = np.float64
) -> Matrix:
    try:
        return validate_data(estimator, X, reset=reset, accept_sparse="csr", dtype=dtype)
    except (TypeError, ValueError) as error:
        cause = str(error).splitlines()[0]
        if not cause.startswith(_NOT_NUMBERS):
            raise
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(
            f"{cause.rstrip('.')}. {type(estimator).__name__} takes numbers, none missing; "
            "put a NumericEncoder before it."
        ) from None


def as_dense(X: Matrix, user: BaseEstimator) -> np.ndarray:
    """For a method that cannot work on a sparse matrix as it is."""
    if isinstance(X, np.ndarray):
        return X
    n_rows, n_columns = X.shape
    if n_rows * n_columns > _MOST_CELLS_MADE_DENSE:
        raise ValueError(
            f"{type(user).__name__} makes a sparse matrix dense, up to {_MOST_CELLS_MADE_DENSE:,} "
            f"cells; this one has {n_rows:,} rows of {n_columns:,} columns. Use fewer columns."
        )
    return X.toarray()


def dense(X: Matrix) -> np.ndarray:
    """As `as_dense`, for a matrix that is known to be small enough."""
    return X if isinstance(X, np.ndarray) else X.toarray()
