"""The share of hidden positives, from any classifier's scores."""

from typing import NamedTuple

from numpy.typing import ArrayLike
from scipy.special import ndtri
from scipy.stats import rankdata

from posonly._utils import check_choice
from posonly.metrics import read_scores
from posonly.prior._best_bin import best_bin
from posonly.prior._calibration import calibrate

_BEST_BIN_ERRORS = 1.96  # standard errors on each side: 95% of a normal distribution


class PriorEstimate(NamedTuple):
    prior: float
    interval: tuple[float, float]
    overall_prior: float


def estimate_prior(s: ArrayLike, scores: ArrayLike, *, method: str = "sigmoid") -> PriorEstimate:
    """Estimate the share of positives among the unlabelled rows.

    Parameters
    ----------
    s : array of shape (n_rows,)
    scores : array of shape (n_rows,) or (n_rows, 2)
        Out-of-fold scores, higher for positives. Only their order matters.
    method : {"sigmoid", "best-bin"}
        "best-bin" (Garg et al. 2021) estimates an upper bound, which is the prior if the top
        scores are free of negatives. "sigmoid" also allows for classes that overlap throughout.

    Returns
    -------
    A named tuple of `prior`, `interval` and `overall_prior`.

    Examples
    --------
    >>> s, scores = [1] * 200 + [0] * 800, [1] * 400 + [0] * 600
    >>> estimate_prior(s, scores, method="best-bin").prior
    0.25
    """
    check_choice("method", method, ("sigmoid", "best-bin"))
    labelled, values = read_scores(s, scores)
    if method == "best-bin":
        prior, error = best_bin(values, labelled)
        margin = _BEST_BIN_ERRORS * error
        interval = (max(prior - margin, 0.0), min(prior + margin, 1.0))
    else:
        # The sigmoid needs a scale, and a classifier's own may be any; ranks give them all one.
        normal_scores = ndtri(rankdata(values) / (len(values) + 1))
        calibration = calibrate(normal_scores, labelled)
        prior = calibration.prior
        interval = calibration.interval
    known_share = float(labelled.mean())
    return PriorEstimate(prior, interval, known_share + (1 - known_share) * prior)
