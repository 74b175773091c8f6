"""The one way to fit any classifier with row weights, and to read what it says about rows."""

from functools import cached_property
from inspect import signature
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

from posonly._utils.types import Features
from posonly._utils.validation import take
from posonly.methods.base import ProbabilisticPUClassifier, PUClassifier
from posonly.prior.labels import finite_log_odds

_TIE = 1e-12  # nearer to 0 is rounding, which must not part predictions from probabilities


@runtime_checkable
class Method(Protocol):
    """The least that a PU method has. `decision_function` and `predict_proba` are optional."""

    def fit(self, X: Features, s: np.ndarray, /) -> object:
        """Learn from `s`: 1 for a known positive, and 0 for an unlabelled row."""

    def predict(self, X: Features, /) -> ArrayLike:
        """Return 1 for each row that is predicted positive, and otherwise 0 or -1."""


def check_method_contract(estimator: object, may_lack_predict: bool = False) -> None:
    """Raise ValueError if it is no `Method`, or is ours and has a parameter out of range."""
    name = type(estimator).__name__
    if not hasattr(estimator, "fit"):
        raise ValueError(f"{name} has no method `fit`.")
    if not hasattr(estimator, "predict") and not may_lack_predict:
        raise ValueError(
            f"{name} has no method `predict`. If it only estimates the prior, the study needs a "
            "metric such as prior_error."
        )
    _check_arguments(estimator, "fit", ("X", "s"))
    _check_arguments(estimator, "predict", ("X",))
    if isinstance(estimator, PUClassifier):
        estimator._check_parameters()


def _check_arguments(estimator: object, name: str, arguments: tuple[str, ...]) -> None:
    try:
        accepted = signature(getattr(estimator, name))
    except (AttributeError, ValueError):  # it is absent, or compiled and does not say
        return
    try:
        accepted.bind(*arguments)
    except TypeError as error:
        call = f"{type(estimator).__name__}.{name}({', '.join(arguments)})"
        raise ValueError(f"{call} cannot be called: {error}.") from None


class Outputs:
    """What a model that was fitted to labels 0 and 1 says about `X`, a value for each row.

    Each is computed when first asked for. Where the model lacks one, the nearest that it has
    stands in. Our own classifiers pass over the rows only once for all of them.

    With `threshold_at_zero`, `predict` may return any numbers, and those above 0 mean positive.
    """

    def __init__(self, model: Method, X: Features, *, threshold_at_zero: bool = False) -> None:
        self.model = model
        self._threshold_at_zero = threshold_at_zero
        self._X = X
        self._n_rows = np.shape(X)[0]

    def of_rows(self, rows: np.ndarray) -> "Outputs":
        """Return those of some rows, with the predictions and scores that they have here."""
        X = take(self._X, rows)
        part = Outputs(self.model, X, threshold_at_zero=self._threshold_at_zero)
        part.predicted = self.predicted[rows]
        part.score = self.score[rows]
        return part

    @cached_property
    def predicted(self) -> np.ndarray:
        """True where the row is predicted positive."""
        if self._inherits(PUClassifier, "predict"):
            return self.score > 0
        predictions = np.asarray(self.model.predict(self._X))
        is_readable = self._threshold_at_zero or _are_labels(predictions)
        if predictions.shape != (self._n_rows,) or not is_readable:
            raise ValueError("predict must return 1 or 0 (or -1) for each row")
        return predictions > 0

    @cached_property
    def score(self) -> np.ndarray:
        """For ranking. The margin comes first, since probabilities round to ties at 0 and 1."""
        for name in ("decision_function", "predict_proba"):
            if hasattr(self.model, name):
                return self._positive_column(name)
        return self.predicted.astype(float)

    @cached_property
    def probability(self) -> np.ndarray:
        """Within [0, 1]. That of a model with only a margin is not calibrated."""
        model = self.model
        if self._inherits(ProbabilisticPUClassifier, "predict_proba"):
            assert isinstance(model, ProbabilisticPUClassifier)
            return np.clip(model._probability(self.score), 0, 1)
        if hasattr(model, "predict_proba"):
            return np.clip(self._positive_column("predict_proba"), 0, 1)
        if hasattr(model, "decision_function"):
            return expit(self.score)
        return self.score

    @cached_property
    def log_odds(self) -> np.ndarray:
        """Those of `probability`, or the margin of a model that has no probabilities."""
        if not hasattr(self.model, "predict_proba"):
            return self.score
        return finite_log_odds(self.probability)

    def _inherits(self, base: type, name: str) -> bool:
        return getattr(type(self.model), name, None) is getattr(base, name)

    def _positive_column(self, name: str) -> np.ndarray:
        values = np.asarray(getattr(self.model, name)(self._X), dtype=float)
        column = np.ascontiguousarray(values.reshape(self._n_rows, -1)[:, -1])
        if np.isnan(column).any():
            raise ValueError("the method gave a score that is not a number")
        return column


def _are_labels(values: np.ndarray) -> bool:
    """Several times as fast as `np.isin`, which would slow a search over quick fits."""
    return bool(((values == 1) | (values == 0) | (values == -1)).all())


def softplus(values: np.ndarray | float) -> np.ndarray:
    """Return log(1 + exp(values)), several times faster than `np.logaddexp` does."""
    return np.maximum(values, 0) + np.log1p(np.exp(-np.abs(values)))


def log_odds_of_vote(share: np.ndarray) -> np.ndarray:
    return with_exact_ties(finite_log_odds(share))


def with_exact_ties(scores: np.ndarray) -> np.ndarray:
    return np.where(np.abs(scores) < _TIE, 0.0, scores)


def takes_sample_weight(estimator: BaseEstimator) -> bool:
    _, last = _last_step(estimator)
    return bool(has_fit_parameter(last, "sample_weight"))


def fit_with_weights(
    estimator: BaseEstimator, X: Features, y: np.ndarray, weights: np.ndarray | None
) -> BaseEstimator:
    """Fit and return the estimator. In a pipeline, only the last step gets the weights."""
    if weights is None:
        estimator.fit(X, y)
        return estimator
    prefix, last = _last_step(estimator)
    if not takes_sample_weight(last):
        raise ValueError(f"{type(last).__name__} cannot be used: it takes no sample_weight.")
    # The weights are part of the method, so they must arrive whether or not a step requests them.
    with config_context(enable_metadata_routing=False):
        estimator.fit(X, y, **{f"{prefix}sample_weight": weights})
    return estimator


def _last_step(estimator: BaseEstimator) -> tuple[str, BaseEstimator]:
    """Return the prefix by which `fit` addresses the estimator at the end, and that estimator."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        name, estimator = estimator.steps[-1]
        prefix += f"{name}__"
    return prefix, estimator
