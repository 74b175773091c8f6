"""Criteria for choosing among classifiers when no negative is known."""

import numpy as np
from numpy.typing import ArrayLike

from posonly._utils import check_between, read_labels


def lee_liu(recall: float, share_called: float) -> float:
    return float(recall**2 / share_called) if share_called > 0 else 0.0


def read_calls(s: ArrayLike, predicted: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return masks of the known positives and of the rows called positive."""
    classes, labelled = read_labels(s)
    calls = np.asarray(predicted)
    if calls.shape != labelled.shape:
        raise ValueError(f"There are {len(labelled)} labels but predictions of {calls.shape}.")
    if calls.dtype == bool:
        return labelled, calls
    if not np.isin(calls, classes).all():
        raise ValueError(f"Predictions must be booleans or the labels {classes.tolist()}.")
    return labelled, calls == classes[1]


def lee_liu_score(s: ArrayLike, predicted: ArrayLike) -> float:
    """Return recall squared over the share of all rows called positive (Lee and Liu 2003).

    It is proportional to precision times recall. Calling every row positive scores 1.

    >>> lee_liu_score([1, 1, 0, 0], [1, 1, 0, 0])
    2.0
    """
    labelled, called = read_calls(s, predicted)
    return lee_liu(called[labelled].mean(), called.mean())


def pseudo_f_score(s: ArrayLike, predicted: ArrayLike, *, prior: float) -> float:
    """Return recall / (share of unlabelled rows called positive + prior).

    This is eq. 7 of Calvo et al. 2012. At the true `prior` it equals F / (2 prior).

    >>> pseudo_f_score([1, 1, 0, 0], [1, 0, 1, 0], prior=0.5)
    0.5
    """
    check_between("prior", prior, 0, 1)
    labelled, called = read_calls(s, predicted)
    return float(called[labelled].mean() / (called[~labelled].mean() + prior))
