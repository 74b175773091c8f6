"""Precision, recall, F and AUC, estimated from known positives and the prior.

All assume that the known positives are a random sample of the positives, and want calls or
scores from rows that the classifier has not seen. All suit `sklearn.metrics.make_scorer`.
"""

import numpy as np
from numpy.typing import ArrayLike

from posonly._utils import check_between, check_choice
from posonly.metrics._scores import read_scores
from posonly.metrics._shares import shares_above
from posonly.metrics.criteria import read_calls


def _precision_and_recall(
    known: np.ndarray, unlabelled: np.ndarray, labelled: np.ndarray, prior: float, target: str
) -> tuple[np.ndarray, np.ndarray]:
    """From the shares of P and U called positive. The counts behind both stay possible ones."""
    check_between("prior", prior, 0, 1)
    check_choice("target", target, ("unlabelled", "all"))
    found = np.clip(prior * known, unlabelled - (1 - prior), unlabelled)
    extra = labelled.sum() / (~labelled).sum() if target == "all" else 0
    found, called = found + extra * known, unlabelled + extra * known
    precision = np.divide(found, called, out=np.zeros(len(called)), where=called > 0)
    return np.clip(precision, 0, 1), np.clip(found / (prior + extra), 0, 1)


def _at_calls(s: ArrayLike, predicted: ArrayLike, prior: float, target: str) -> tuple[float, float]:
    labelled, called = read_calls(s, predicted)
    known, unlabelled = (called[side].mean(keepdims=True) for side in (labelled, ~labelled))
    precision, recall = _precision_and_recall(known, unlabelled, labelled, prior, target)
    return float(precision[0]), float(recall[0])


def estimated_recall(s: ArrayLike, predicted: ArrayLike) -> float:
    """Return the share of known positives called positive. It needs no prior."""
    labelled, called = read_calls(s, predicted)
    return float(called[labelled].mean())


def estimated_precision(
    s: ArrayLike, predicted: ArrayLike, *, prior: float, target: str = "unlabelled"
) -> float:
    """Return the precision among the unlabelled rows, or with `target="all"` among all.

    >>> estimated_precision([1, 1, 0, 0, 0, 0], [1, 1, 1, 1, 0, 0], prior=0.25)
    0.5
    """
    return _at_calls(s, predicted, prior, target)[0]


def estimated_f1(
    s: ArrayLike, predicted: ArrayLike, *, prior: float, target: str = "unlabelled"
) -> float:
    """Return F among the unlabelled rows, or with `target="all"` among all."""
    precision, recall = _at_calls(s, predicted, prior, target)
    return 2 * precision * recall / (precision + recall) if precision + recall else 0.0


def estimated_auc(s: ArrayLike, scores: ArrayLike, *, prior: float) -> float:
    """Return the AUC of positives against negatives, from that of P against U."""
    check_between("prior", prior, 0, 1)
    labelled, values = read_scores(s, scores)
    _, known, unlabelled = shares_above(values, labelled)
    against_unlabelled = np.trapezoid(np.append(0, known), np.append(0, unlabelled))
    return float(np.clip((against_unlabelled - prior / 2) / (1 - prior), 0, 1))


def estimated_precision_recall_curve(
    s: ArrayLike, scores: ArrayLike, *, prior: float, target: str = "unlabelled"
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return precision, recall and rising thresholds, laid out as in scikit-learn."""
    labelled, values = read_scores(s, scores)
    thresholds, known, unlabelled = shares_above(values, labelled)
    precision, recall = _precision_and_recall(known, unlabelled, labelled, prior, target)
    return np.append(precision[::-1], 1), np.append(recall[::-1], 0), thresholds[::-1]


def estimated_average_precision(
    s: ArrayLike, scores: ArrayLike, *, prior: float, target: str = "unlabelled"
) -> float:
    """Return the area under the estimated precision-recall curve."""
    precision, recall, _ = estimated_precision_recall_curve(s, scores, prior=prior, target=target)
    return float(np.clip(-np.diff(recall) @ precision[:-1], 0, 1))
