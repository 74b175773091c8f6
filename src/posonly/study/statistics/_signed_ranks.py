"""Wilcoxon's signed-rank test, exact also where differences are equal or zero.

SciPy is exact there only by trying every pattern of signs, which takes minutes for a study.
"""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

# The exact count takes time as the cube of the number of differences: a millisecond at this many.
MOST_EXACT = 200
# Means of a few folds are off by some 1e-16 of their size. Real differences are far larger.
_ROUNDING = 1e-12


class SignedRanks(NamedTuple):
    p_value: float  # two-sided
    direction: int  # 1 if the ranks favour the first method, -1 the second, 0 neither
    n_pairs: int


def signed_rank_test(first: np.ndarray, second: np.ndarray) -> SignedRanks:
    """Test on the replicates that both have. Those without a difference carry no rank."""
    paired = ~(np.isnan(first) | np.isnan(second))
    first, second = first[paired], second[paired]
    unequal = first != second  # also keeps two infinite scores from being subtracted
    differences = first[unequal] - second[unequal]
    noise = rounding_error(np.concatenate([first, second]))
    differences = differences[np.abs(differences) > noise]

    ranks = midranks(np.abs(differences), noise)
    ahead = ranks[differences > 0].sum()
    behind = ranks[differences < 0].sum()
    if len(ranks) <= MOST_EXACT:
        p_value = _exact_p(ranks, min(ahead, behind))
    else:
        p_value = math.erfc(abs(ahead - behind) / math.sqrt(2 * (ranks**2).sum()))
    return SignedRanks(p_value, int(np.sign(ahead - behind)), len(first))


@cache
def least_p(n_pairs: int) -> float:
    """Return the p-value of a method that is ahead in every pair."""
    return signed_rank_test(np.ones(n_pairs), np.zeros(n_pairs)).p_value


def rounding_error(scores: np.ndarray) -> float:
    """Return the size below which a difference among these scores means nothing."""
    return _ROUNDING * float(np.abs(scores[np.isfinite(scores)]).max(initial=0))


def midranks(values: np.ndarray, noise: float) -> np.ndarray:
    """Rank from 1, the least first. Values within `noise` of each other share their mean rank."""
    order = np.argsort(values)
    ascending = values[order]
    starts_a_tie = np.ones(len(values), dtype=bool)
    starts_a_tie[1:] = ascending[1:] > ascending[:-1] + noise
    tie_of = np.cumsum(starts_a_tie) - 1
    sizes = np.bincount(tie_of)
    ranks = np.empty(len(values))
    ranks[order] = (np.cumsum(sizes) - (sizes - 1) / 2)[tie_of]
    return ranks


def _exact_p(ranks: np.ndarray, lesser_sum: float) -> float:
    """Count the patterns of signs whose plus ranks add up to at most `lesser_sum`."""
    limit = round(2 * lesser_sum)  # doubled, midranks are whole numbers
    patterns = np.zeros(limit + 1)  # by their sum
    patterns[0] = 1
    for rank in (2 * ranks[ranks <= lesser_sum]).astype(int).tolist():
        patterns[rank:] = patterns[rank:] + patterns[:-rank]
    return min(1.0, 2 * float(patterns.sum()) / 2.0 ** len(ranks))
