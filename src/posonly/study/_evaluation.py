"""Compare a fitted method's calls with the true classes."""

from typing import Any

import numpy as np

from posonly._utils import kernel
from posonly.methods import PUClassifier

COUNTS = ("tp_p", "fn_p", "tp_u", "fp_u", "fn_u", "tn_u")


def calls_and_scores(model: Any, X: Any) -> tuple[np.ndarray, np.ndarray]:
    """A method without scores is ranked by its calls."""
    if isinstance(model, PUClassifier) and type(model).predict is PUClassifier.predict:
        scores = model.decision_function(X)  # its calls follow, so one pass is enough
        called = scores > 0
    else:
        calls = np.asarray(model.predict(X))
        if calls.shape != (X.shape[0],) or not np.isin(calls, (-1, 0, 1)).all():
            raise ValueError("predict must return 1 or 0 (or -1) for each row")
        scores = called = calls > 0
        for name in ("decision_function", "predict_proba"):
            if hasattr(model, name):
                scores = np.asarray(getattr(model, name)(X)).reshape(len(calls), -1)[:, -1]
                break
    if np.isnan(scores := np.ascontiguousarray(scores, dtype=float)).any():
        raise ValueError("the method gave a score that is not a number")
    return called, scores


def auc(scores: np.ndarray, positive: np.ndarray, negative: np.ndarray) -> float:
    """Each row counts as so much of a positive and of a negative. NaN if a class is absent."""
    return _auc(np.argsort(scores), scores, positive, negative)


@kernel
def _auc(
    order: np.ndarray, scores: np.ndarray, positive: np.ndarray, negative: np.ndarray
) -> float:
    area = positives = negatives = below = tied = 0.0
    for place in range(len(order)):
        row = order[place]
        tied += positive[row]
        negatives += negative[row]
        if place + 1 == len(order) or scores[order[place + 1]] != scores[row]:
            area += tied * (below + negatives) / 2
            positives, below, tied = positives + tied, negatives, 0.0
    return min(area / (positives * negatives), 1.0) if positives * negatives > 0 else np.nan


@kernel
def _split_mass(called: np.ndarray, mass: np.ndarray) -> tuple[float, float]:
    inside = outside = 0.0
    for row in range(len(called)):
        inside += mass[row] * called[row]
        outside += mass[row] * (1 - called[row])
    return inside, outside


def on_rows(
    called: np.ndarray, scores: np.ndarray, labelled: np.ndarray, positive: np.ndarray
) -> dict[str, float]:
    tn_u, fp_u, fn_u, tp_u, fn_p, tp_p = np.bincount(
        2 * (positive.astype(np.intp) + labelled) + called, minlength=6
    ).astype(float)
    counts = dict(zip(COUNTS, (tp_p, fn_p, tp_u, fp_u, fn_u, tn_u), strict=True))
    return counts | {"auc": auc(scores, positive * 1.0, ~positive * 1.0)}


def exact_counts(called: np.ndarray, likelihoods: np.ndarray, prior: float) -> dict[str, float]:
    fp_u, tn_u = (mass * (1 - prior) for mass in _split_mass(called, likelihoods[0]))
    tp_u, fn_u = (mass * prior for mass in _split_mass(called, likelihoods[1]))
    return dict(zip(COUNTS, (0.0, 0.0, tp_u, fp_u, fn_u, tn_u), strict=True))
