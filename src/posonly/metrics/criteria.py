"""Criteria for choosing among classifiers when no negative is known."""

from numpy.typing import ArrayLike

from posonly._utils import check_between
from posonly.metrics._calls import read_calls


def lee_liu(recall: float, share_called: float) -> float:
    """The formula of `lee_liu_score`, for callers that have the two shares."""
    if share_called > 0:
        return float(recall**2 / share_called)
    return 0.0


def lee_liu_score(s: ArrayLike, predicted: ArrayLike) -> float:
    """Return recall squared over the share of all rows called positive (Lee and Liu 2003).

    It is proportional to precision times recall. Calling every row positive scores 1.

    Examples
    --------
    >>> lee_liu_score([1, 1, 0, 0], [1, 1, 0, 0])
    2.0
    """
    labelled, called = read_calls(s, predicted)
    return lee_liu(called[labelled].mean(), called.mean())


def pseudo_f_score(s: ArrayLike, predicted: ArrayLike, *, prior: float) -> float:
    """Return recall / (share of unlabelled rows called positive + prior).

    This is eq. 7 of Calvo et al. 2012. At the true `prior` it equals F / (2 prior).

    Examples
    --------
    >>> pseudo_f_score([1, 1, 0, 0], [1, 0, 1, 0], prior=0.5)
    0.5
    """
    check_between("prior", prior, 0, 1)
    labelled, called = read_calls(s, predicted)
    return float(called[labelled].mean() / (called[~labelled].mean() + prior))
