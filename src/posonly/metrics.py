"""Scores that need no negatives: criteria for choosing a model, and estimates of the usual metrics.

All assume that the known positives are a random sample of the positives (SCAR), and want outputs
for rows that the classifier has not seen. All suit `sklearn.metrics.make_scorer`.
"""

import sys
import warnings
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import UndefinedMetricWarning

from posonly._utils.validation import check_between, check_choice, read_labels


def lee_liu_score(s: ArrayLike, predicted: ArrayLike) -> float:
    """Return recall squared over the share of all rows predicted positive [1]_.

    It is proportional to precision times recall. Predicting every row positive scores 1.

    References
    ----------
    .. [1] Lee and Liu (2003). Learning with positive and unlabeled examples using weighted
       logistic regression. ICML.

    Examples
    --------
    >>> lee_liu_score([1, 1, 0, 0], [1, 1, 0, 0])
    2.0
    """
    labelled, is_predicted = _read_predictions(s, predicted)
    return lee_liu(is_predicted[labelled].mean(), is_predicted.mean())


def pseudo_f_score(s: ArrayLike, predicted: ArrayLike, *, prior: float) -> float:
    """Return recall / (share of unlabelled rows predicted positive + prior).

    This is eq. 7 of [1]_. At the true `prior` it equals F / (2 prior).

    References
    ----------
    .. [1] Calvo, Inza, Larrañaga and Lozano (2012). Wrapper positive Bayesian network classifiers.
       Knowledge and Information Systems.

    Examples
    --------
    >>> pseudo_f_score([1, 1, 0, 0], [1, 0, 1, 0], prior=0.5)
    0.5
    """
    check_between("prior", prior, 0, 1)
    labelled, is_predicted = _read_predictions(s, predicted)
    return float(is_predicted[labelled].mean() / (is_predicted[~labelled].mean() + prior))


def proxy_auc_score(s: ArrayLike, scores: ArrayLike) -> float:
    """Return the AUC of the known positives against the unlabelled rows.

    If the known positives are a random sample of the positives, its expectation is
    (1 - prior) AUC + prior / 2. So it orders classifiers as the true AUC does, with no prior.
    It cannot choose a threshold.

    Examples
    --------
    >>> proxy_auc_score([1, 1, 0, 0], [0.9, 0.6, 0.7, 0.1])
    0.75
    """
    labelled, values = read_scores(s, scores)
    warn_if_alike(values)
    return shares_above(values, labelled).auc


def proxy_accuracy_score(
    s: ArrayLike, predicted: ArrayLike, *, prior: float, target: str = "unlabelled"
) -> float:
    """Return 2 prior recall + the share of unlabelled rows predicted negative.

    If the known positives are a random sample of the positives, its expectation is the accuracy
    on the unlabelled rows plus `prior`, so it can exceed 1.

    `prior` is always the share of positives among the unlabelled rows. With `target="all"` the
    formula takes all rows and their share of positives, which follows from `prior` and `s`.

    Examples
    --------
    >>> proxy_accuracy_score([1, 1, 0, 0, 0, 0], [1, 1, 1, 0, 0, 0], prior=0.25)
    1.25
    """
    check_between("prior", prior, 0, 1)
    check_choice("target", target, ("unlabelled", "all"))
    labelled, is_predicted = _read_predictions(s, predicted)
    return proxy_accuracy(labelled, is_predicted, prior, target)


def estimated_recall(s: ArrayLike, predicted: ArrayLike) -> float:
    """Return the share of known positives predicted positive. It needs no prior."""
    labelled, is_predicted = _read_predictions(s, predicted)
    return float(is_predicted[labelled].mean())


def estimated_precision(
    s: ArrayLike, predicted: ArrayLike, *, prior: float, target: str = "unlabelled"
) -> float:
    """Return the precision among the unlabelled rows, or with `target="all"` among all.

    Examples
    --------
    >>> estimated_precision([1, 1, 0, 0, 0, 0], [1, 1, 1, 1, 0, 0], prior=0.25)
    0.5
    """
    labelled, is_predicted = _read_predictions(s, predicted)
    precision, _ = _of_predictions(labelled, is_predicted, prior, target)
    return precision


def estimated_f1(
    s: ArrayLike, predicted: ArrayLike, *, prior: float, target: str = "unlabelled"
) -> float:
    """Return F among the unlabelled rows, or with `target="all"` among all."""
    labelled, is_predicted = _read_predictions(s, predicted)
    precision, recall = _of_predictions(labelled, is_predicted, prior, target)
    if precision + recall == 0:
        return 0.0
    return 2 * precision * recall / (precision + recall)


def estimated_auc(s: ArrayLike, scores: ArrayLike, *, prior: float) -> float:
    """Return the AUC of positives against negatives, from that of P against U [1]_.

    References
    ----------
    .. [1] Jain, White and Radivojac (2017). Recovering true classifier performance in
       positive-unlabeled learning. AAAI. arXiv:1702.00518.
    """
    check_between("prior", prior, 0, 1)
    labelled, values = read_scores(s, scores)
    warn_if_alike(values)
    against_unlabelled = shares_above(values, labelled).auc
    # Against the hidden positives in U, the AUC is a half.
    against_negatives = (against_unlabelled - prior / 2) / (1 - prior)
    return float(np.clip(against_negatives, 0, 1))


def estimated_precision_recall_curve(
    s: ArrayLike, scores: ArrayLike, *, prior: float, target: str = "unlabelled"
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return precision, recall and rising thresholds, laid out as in scikit-learn."""
    labelled, values = read_scores(s, scores)
    warn_if_alike(values)
    thresholds, known, unlabelled = shares_above(values, labelled)
    precision, recall = _precision_and_recall(known, unlabelled, labelled, prior, target)
    return np.append(precision[::-1], 1), np.append(recall[::-1], 0), thresholds[::-1]


def estimated_average_precision(
    s: ArrayLike, scores: ArrayLike, *, prior: float, target: str = "unlabelled"
) -> float:
    """Return the area under the estimated precision-recall curve."""
    labelled, values = read_scores(s, scores)
    warn_if_alike(values)
    precision, recall, _ = estimated_precision_recall_curve(
        labelled, values, prior=prior, target=target
    )
    return float(np.clip(-np.diff(recall) @ precision[:-1], 0, 1))


def convert_proba(
    proba: ArrayLike, *, prior: float, overall_prior: float, to: Literal["unlabelled", "all"]
) -> np.ndarray:
    """Convert probabilities from one population to the other, by the ratio of prior odds.

    Parameters
    ----------
    proba : array of shape (n_rows,) or (n_rows, 2)
        The positive's probability, or the output of `predict_proba`. The shape is kept.
    prior, overall_prior : float
        The share of positives among the unlabelled rows, and among all rows.
    to : {"unlabelled", "all"}
        The population wanted; `proba` refers to the other.

    Examples
    --------
    >>> convert_proba([0.25], prior=0.25, overall_prior=0.4, to="all").round(2)
    array([0.4])
    """
    check_between("prior", prior, 0, 1)
    check_between("overall_prior", overall_prior, 0, 1)
    check_choice("to", to, ("unlabelled", "all"))
    given = np.asarray(proba, dtype=float)
    in_range = (given >= 0) & (given <= 1)
    if given.shape[1:] not in ((), (2,)) or not in_range.all():
        raise ValueError("proba must hold values from 0 to 1, in one or two columns.")

    odds_ratio = overall_prior * (1 - prior) / ((1 - overall_prior) * prior)
    if to == "unlabelled":
        odds_ratio = 1 / odds_ratio
    if given.ndim < 2:
        return _scale_odds(given, odds_ratio)
    positive = _scale_odds(given[:, 1], odds_ratio)
    return np.column_stack([1 - positive, positive])


def _precision_and_recall(
    known: np.ndarray, unlabelled: np.ndarray, labelled: np.ndarray, prior: float, target: str
) -> tuple[np.ndarray, np.ndarray]:
    """From the shares of P and of U that are predicted positive. Amounts are in units of |U|."""
    check_between("prior", prior, 0, 1)
    check_choice("target", target, ("unlabelled", "all"))
    # Hidden positives are found as often as known ones. But no more can be found than were
    # predicted positive, and no fewer than remain if every negative was among those.
    found = np.clip(prior * known, unlabelled - (1 - prior), unlabelled)
    predicted = unlabelled
    positives = prior
    if target == "all":
        size_of_p = labelled.sum() / (~labelled).sum()
        found = found + size_of_p * known
        predicted = predicted + size_of_p * known
        positives = positives + size_of_p
    precision = np.divide(found, predicted, out=np.zeros(len(predicted)), where=predicted > 0)
    recall = found / positives
    return np.clip(precision, 0, 1), np.clip(recall, 0, 1)


def _of_predictions(
    labelled: np.ndarray, is_predicted: np.ndarray, prior: float, target: str
) -> tuple[float, float]:
    """Return the precision and the recall of one set of predictions."""
    known = is_predicted[labelled].mean(keepdims=True)
    unlabelled = is_predicted[~labelled].mean(keepdims=True)
    precision, recall = _precision_and_recall(known, unlabelled, labelled, prior, target)
    return float(precision[0]), float(recall[0])


def _scale_odds(probability: np.ndarray, factor: float) -> np.ndarray:
    scaled = probability * factor
    return np.clip(scaled / (scaled + 1 - probability), 0, 1)


def lee_liu(recall: float, share_predicted: float) -> float:
    """The formula of `lee_liu_score`, for callers that have the two shares."""
    if share_predicted > 0:
        return float(recall**2 / share_predicted)
    return 0.0


def proxy_accuracy(
    labelled: np.ndarray, is_predicted: np.ndarray, prior: float, target: str
) -> float:
    """`proxy_accuracy_score` of two masks, unchecked."""
    n_rows = len(labelled)
    n_known = int(np.count_nonzero(labelled))
    n_predicted = np.count_nonzero(is_predicted)
    n_found = np.count_nonzero(is_predicted & labelled)
    if target == "all":
        share_positive = (n_known + prior * (n_rows - n_known)) / n_rows
        share_predicted = n_predicted / n_rows
    else:
        share_positive = prior
        share_predicted = (n_predicted - n_found) / (n_rows - n_known)
    return float(2 * share_positive * n_found / n_known + 1 - share_predicted)


class Shares(NamedTuple):
    thresholds: np.ndarray  # the distinct scores, falling
    known: np.ndarray  # the share of P at or above each
    unlabelled: np.ndarray  # likewise of U

    @property
    def auc(self) -> float:
        """That of P against U."""
        return float(np.trapezoid(np.append(0, self.known), np.append(0, self.unlabelled)))


def ends_of_ties(ordered: np.ndarray) -> np.ndarray:
    """Return the last position of each run of equal scores, where a threshold can fall."""
    before_change = np.flatnonzero(ordered[1:] != ordered[:-1])
    return np.append(before_change, len(ordered) - 1)


def shares_above(
    scores: np.ndarray, labelled: np.ndarray, weights: np.ndarray | None = None
) -> Shares:
    order = np.argsort(-scores)
    ordered = scores[order]
    ends = ends_of_ties(ordered)
    if weights is None:
        n_known = np.cumsum(labelled[order])[ends]
        n_unlabelled = ends + 1 - n_known
    else:
        n_known = np.cumsum((weights * labelled)[order])[ends]
        n_unlabelled = np.cumsum((weights * ~labelled)[order])[ends]
    return Shares(ordered[ends], n_known / n_known[-1], n_unlabelled / n_unlabelled[-1])


def shares_above_known(scores: np.ndarray, labelled: np.ndarray) -> Shares:
    """As `shares_above` without weights, with a threshold at each known positive, ties and all.

    No other threshold passes as much of P with less of U. Sorting each side takes a fraction of
    the time of finding the order of all rows.
    """
    known = np.sort(scores.compress(labelled))
    unlabelled = np.sort(scores.compress(~labelled))

    def share_above(side: np.ndarray) -> np.ndarray:
        return (len(side) - side.searchsorted(known)[::-1]) / len(side)

    return Shares(known[::-1], share_above(known), share_above(unlabelled))


def _read_predictions(s: ArrayLike, predicted: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return masks of the known positives and of the rows predicted positive."""
    classes, labelled = read_labels(s)
    values = np.asarray(predicted)
    if values.shape != labelled.shape:
        raise ValueError(f"There are {len(labelled)} labels but predictions of {values.shape}.")
    if values.dtype != bool and not np.isin(values, classes).all():
        raise ValueError(f"Predictions must be booleans or the labels {classes.tolist()}.")
    is_predicted = values if values.dtype == bool else values == classes[1]
    warn_if_alike(is_predicted, stacklevel=4)
    return labelled, is_predicted


def read_scores(s: ArrayLike, scores: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return a mask of the known positives, and a score per row (also from `predict_proba`)."""
    _, labelled = read_labels(s)
    values = np.asarray(scores, dtype=float)
    if values.shape[1:] == (2,):
        values = values[:, 1]
    if values.shape != labelled.shape:
        raise ValueError(f"There are {len(labelled)} labels but scores of shape {values.shape}.")
    if not np.isfinite(values).all():
        raise ValueError("The scores contain NaN or infinity.")
    return labelled, values


def warn_if_alike(values: np.ndarray, stacklevel: int = 3) -> None:
    """Warn a scorer's caller if its predictions (booleans) or its scores are all the same.

    The default level is for a scorer that calls this itself. Callers within posonly are not warned:
    a search expects some useless candidates, and a scorer over another should warn only once.
    """
    if (values != values[0]).any():
        return
    caller = sys._getframe(stacklevel - 1).f_globals.get("__name__", "")
    if caller.partition(".")[0] == "posonly":
        return
    if values.dtype != bool:
        finding = "Every row has the same score"
    elif values[0]:
        finding = "Every row is predicted positive"
    else:
        finding = "Every row is predicted negative"
    warnings.warn(
        f"{finding}, so this result reflects no skill, however good it looks.",
        UndefinedMetricWarning,
        stacklevel=stacklevel,
    )
