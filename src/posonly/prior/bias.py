"""Do the known positives look like a random sample of all positives?"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr

from posonly._utils import check_between
from posonly.metrics import read_scores, shares_above

_TOPS = (0.15, 0.5)  # shares of P that mark off the regions tested
_BULK = 0.7
_LEAST_HIDDEN = 0.15  # hidden positives per known one
_OVERLAP = 5.0  # how far negatives may swell the bulk's ratio over the top's


class LabellingBiasWarning(UserWarning):
    """The known positives do not look like a random sample, so the prior is unreliable."""


class BiasTest(NamedTuple):
    biased: bool
    p_value: float
    observed: int
    expected: float


def labelling_bias_test(s: ArrayLike, scores: ArrayLike, *, alpha: float = 0.01) -> BiasTest:
    """Test for a region where positives are labelled far more often than elsewhere.

    Under random labelling, hidden positives accompany the known ones everywhere, also at the
    very top of the ranking. The test fires when unlabelled rows there are too few: under a fifth
    of their rate among the upper 70% of P, or under 0.15 per known positive. So it also fires
    when nearly all positives are known, which P and U cannot tell from bias.

    Parameters
    ----------
    s : array of shape (n_rows,)
    scores : array of shape (n_rows,) or (n_rows, 2)
        Out-of-fold scores, higher for positives.
    alpha : float

    Returns
    -------
    A named tuple: `biased`, `p_value`, and the unlabelled rows `observed` and at least
    `expected` in the most telling region.

    >>> labelling_bias_test([1] * 100 + [0] * 900, range(1000, 0, -1)).biased
    True
    """
    check_between("alpha", alpha, 0, 1)
    return bias_test(*read_scores(s, scores), alpha)


def bias_test(labelled: np.ndarray, scores: np.ndarray, alpha: float) -> BiasTest:
    _, known_share, unlabelled_share = shares_above(scores, labelled)
    ends = np.searchsorted(known_share, [*_TOPS, _BULK])
    known = np.round(known_share[ends] * labelled.sum()).astype(int)
    unlabelled = np.round(unlabelled_share[ends] * (~labelled).sum()).astype(int)
    rate = max(_LEAST_HIDDEN, unlabelled[-1] / known[-1] / _OVERLAP)
    p_values = bdtr(unlabelled[:-1], (known + unlabelled)[:-1], rate / (1 + rate))
    region = int(np.argmin(p_values))
    p_value = float(min(len(_TOPS) * p_values[region], 1))
    return BiasTest(p_value <= alpha, p_value, int(unlabelled[region]), float(rate * known[region]))
