"""Base classifiers that learn from soft labels: a positive and a negative weight per row."""

from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.base import clone
from sklearn.utils import Tags, _safe_indexing, get_tags
from sklearn.utils.validation import has_fit_parameter, validate_data

from posonly._utils import Seed, generator
from posonly.methods.bayes import NetworkClassifier
from posonly.methods.bayes.kernels import Counter, Networks, build_networks, laplace_tables, totals
from posonly.preprocessing import Coded


class WeightedNetworkLearner:
    """Naive Bayes or TAN on weighted counts, with Laplace smoothing throughout."""

    gives_log_odds = True

    def __init__(self, rows: Coded, structure: str) -> None:
        self._counter = Counter(rows, structure)
        self._all = self._counter.count([np.arange(rows.shape[0])])

    def fit(self, positive: np.ndarray, negative: np.ndarray | None = None) -> Networks:
        """`negative` defaults to 1 - `positive`, which spares a pass over the rows."""
        layout = self._counter.layout
        first = self._count(positive)
        second = np.maximum(self._all - first, 0) if negative is None else self._count(negative)
        n_first, n_second = totals(first, layout), totals(second, layout)
        prior = (1 + n_first) / (2 + n_first + n_second)
        tables = laplace_tables(first, layout), laplace_tables(second, layout)
        return build_networks(*tables, prior, layout)

    def _count(self, weights: np.ndarray) -> np.ndarray:
        rows = np.flatnonzero(weights)
        return self._counter.count([rows], weights[rows].astype(float))


class FittedEstimator:
    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    def log_odds(self, X: Any) -> np.ndarray:
        """Return the log odds, or the margin of an estimator that has no probabilities."""
        if not hasattr(self.estimator, "predict_proba"):
            return self.estimator.decision_function(X)
        return logit(np.clip(self.estimator.predict_proba(X)[:, 1], 1e-12, 1 - 1e-12))


class EstimatorLearner:
    """Any scikit-learn classifier. A row with two weights is passed twice."""

    def __init__(self, X: Any, estimator: Any, rng: np.random.Generator) -> None:
        self._X = X
        self._estimator = clone(estimator)
        self.gives_log_odds = hasattr(estimator, "predict_proba")
        unseeded = [
            name
            for name, value in self._estimator.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        self._estimator.set_params(**{name: int(rng.integers(2**31)) for name in unseeded})

    def fit(self, positive: np.ndarray, negative: np.ndarray | None = None) -> FittedEstimator:
        negative = 1.0 - positive if negative is None else negative
        estimator = clone(self._estimator)
        if hasattr(estimator, "_fit_costs"):
            return FittedEstimator(estimator._fit_costs(self._X, positive, negative))
        weights = np.concatenate([negative, positive]).astype(float)
        used = np.flatnonzero(weights)
        classes, rows = np.divmod(used, len(positive))
        weighting = {} if (weights[used] == 1).all() else {_weight_name(estimator): weights[used]}
        estimator.fit(_safe_indexing(self._X, rows), classes, **weighting)
        return FittedEstimator(estimator)


def _weight_name(estimator: Any) -> str:
    if hasattr(estimator, "steps"):
        name, last = estimator.steps[-1]
        return f"{name}__{_weight_name(last)}"
    if not has_fit_parameter(estimator, "sample_weight"):
        raise ValueError(f"{type(estimator).__name__} cannot be used: it takes no sample_weight.")
    return "sample_weight"


class OverBaseClassifier(NetworkClassifier):
    """A method over `estimator`, or over naive Bayes or TAN when that is None."""

    estimator: Any
    random_state: Seed
    _least_rows = 2
    _model: Any

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.estimator is not None and not hasattr(self.estimator, "fit"):
            raise ValueError(f"estimator must be a classifier or None; got {self.estimator!r}.")

    def _read(self, X: Any, *, reset: bool) -> Any:
        if self.estimator is None:
            return super()._read(X, reset=reset)
        if hasattr(X, "columns"):  # a pipeline may pick its columns by name
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(
            self,
            X,
            reset=reset,
            accept_sparse="csr",
            dtype=None,
            ensure_all_finite=False,
            ensure_2d=not hasattr(self.estimator, "steps"),
        )

    def _learner(self, X: Any) -> WeightedNetworkLearner | EstimatorLearner:
        if self.estimator is None:
            return WeightedNetworkLearner(X, self.structure)
        return EstimatorLearner(X, self.estimator, generator(self.random_state))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self.estimator is not None:
            inner = get_tags(self.estimator).input_tags
            tags.input_tags.allow_nan, tags.input_tags.sparse = inner.allow_nan, inner.sparse
        return tags
