"""Out-of-fold scores of P against U, from which most estimators of the prior start."""

from dataclasses import dataclass

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MaxAbsScaler

from posonly._utils import Matrix, seed_estimator
from posonly.methods.meta import EstimatorTrainer, Model
from posonly.model_selection import draw_splits

# Hidden positives make the labels noisy, so the trees are shallow and their leaves are shrunk.
_BOOSTING = {
    "max_iter": 80,
    "learning_rate": 0.08,
    "max_depth": 5,
    "max_features": 0.3,
    "max_bins": 64,
    "l2_regularization": 5.0,
    "early_stopping": False,
}
_LEAF_ROWS = 10
_LEAST_LEAVES = 8  # a tiny table gets smaller leaves, so that there is room for this many

_MOST_BOOSTED_SPARSE_COLUMNS = 1000  # more are taken for words, which a linear model suits
_LOGISTIC_ITERATIONS = 1000


@dataclass(frozen=True)
class CrossFit:
    """Log odds of P against U, as if the two had the same weight."""

    out_of_fold: np.ndarray  # for each training row
    models: list[Model]
    shift: float  # from a model's log odds to these

    def log_odds(self, X: Matrix) -> np.ndarray:
        """Score new rows by the mean of the folds' models."""
        return np.mean([model.log_odds(X) for model in self.models], axis=0) + self.shift


def check_scorer(estimator: BaseEstimator | None) -> None:
    if estimator is not None and not hasattr(estimator, "predict_proba"):
        raise ValueError(
            f"estimator must be a classifier with predict_proba, or None; got {estimator!r}."
        )


def cross_fit(
    estimator: BaseEstimator | None,
    X: Matrix,
    labelled: np.ndarray,
    weights: np.ndarray,
    rng: np.random.Generator,
) -> CrossFit:
    scorer = _default_scorer(X) if estimator is None else clone(estimator)
    seed_estimator(scorer, rng)
    positive = labelled * weights / weights.mean()
    negative = ~labelled * weights / weights.mean()

    out_of_fold = np.empty(len(labelled))
    models: list[Model] = []
    for train, test in draw_splits(labelled, rng):
        model = EstimatorTrainer(X[train], scorer).fit(positive[train], negative[train])
        out_of_fold[test] = model.log_odds(X[test])
        models.append(model)
    shift = np.log(negative.sum() / positive.sum())
    return CrossFit(out_of_fold + shift, models, shift)


def _default_scorer(X: Matrix) -> BaseEstimator:
    n_rows, n_columns = X.shape
    if not isinstance(X, np.ndarray) and n_columns > _MOST_BOOSTED_SPARSE_COLUMNS:
        return make_pipeline(MaxAbsScaler(), LogisticRegression(max_iter=_LOGISTIC_ITERATIONS))
    leaf_rows = int(np.clip(n_rows // _LEAST_LEAVES, 1, _LEAF_ROWS))
    boosting = HistGradientBoostingClassifier(min_samples_leaf=leaf_rows, **_BOOSTING)
    return make_pipeline(FunctionTransformer(dense), boosting)


def dense(X: Matrix) -> np.ndarray:
    return X if isinstance(X, np.ndarray) else X.toarray()
