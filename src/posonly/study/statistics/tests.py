"""Wilcoxon's signed-rank test, corrections for many tests, and Friedman's test over sources.

The signed-rank test is our own. With ties SciPy's is exact only by trying every pattern of signs,
which takes minutes for a study.
"""

import math
from functools import cache
from itertools import permutations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binomtest, friedmanchisquare, studentized_range
from scipy.stats import t as student

from posonly.study.config.cells import Correction

# The exact count takes time as the cube of the number of differences: a millisecond at this many.
_MOST_EXACT = 200
# Means of a few folds are off by some 1e-16 of their size. Real differences are far larger.
_ROUNDING = 1e-12
_CONFIDENCE = 0.95  # of the t interval of a mean

_MULTIPLETESTS_METHODS = {"benjamini-yekutieli": "fdr_by", "holm": "holm"}
_TINY_P = 2.0**-64  # no correction takes it up to 1, and dividing by it is exact
_MOST_REPLICATES = 1_000  # the least p-value of this many is below 1e-200

_FEWEST_SOURCES = 3  # two data sets can only agree or disagree
# The chi-squared approximation is poor for small tables. Up to this many orders can be tried.
_MOST_ORDERS = 300_000
_RANK_COLUMNS = {
    "method": str,
    "mean_rank": float,
    "n_sources": int,
    "friedman_p": float,
    "critical_difference": float,
}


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
    noise = _rounding_error(np.concatenate([first, second]))
    differences = differences[np.abs(differences) > noise]

    ranks = _midranks(np.abs(differences), noise)
    ahead = ranks[differences > 0].sum()
    behind = ranks[differences < 0].sum()
    if len(ranks) <= _MOST_EXACT:
        p_value = _exact_p(ranks, min(ahead, behind))
    else:
        p_value = math.erfc(abs(ahead - behind) / math.sqrt(2 * (ranks**2).sum()))
    return SignedRanks(p_value, int(np.sign(ahead - behind)), len(first))


@cache
def least_p(n_pairs: int) -> float:
    """Return the p-value of a method that is ahead in every pair."""
    return signed_rank_test(np.ones(n_pairs), np.zeros(n_pairs)).p_value


def _rounding_error(scores: np.ndarray) -> float:
    """Return the size below which a difference among these scores means nothing."""
    return _ROUNDING * float(np.abs(scores[np.isfinite(scores)]).max(initial=0))


def _midranks(values: np.ndarray, noise: float) -> np.ndarray:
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


def adjust(p_values: np.ndarray, correction: Correction) -> np.ndarray:
    """Both corrections hold under any dependence, as among tests that share a method."""
    from statsmodels.stats.multitest import multipletests  # late, since few reports need it

    if len(p_values) == 0:
        return p_values
    _, adjusted, *_ = multipletests(p_values, method=_MULTIPLETESTS_METHODS[correction])
    return np.asarray(adjusted)


def replicates_needed(n_tests: int, alpha: float, correction: Correction) -> int:
    """Return the fewest replicates with which a family of this many tests is decidable."""
    # Equal p-values all grow by one factor. Find it once: statsmodels' Holm runs `gc.collect`.
    factor = adjust(np.full(n_tests, _TINY_P), correction)[0] / _TINY_P
    for n_replicates in range(1, _MOST_REPLICATES):
        if factor * least_p(n_replicates) <= alpha:
            return n_replicates
    return _MOST_REPLICATES


def rank_over_sources(cell_means: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """Return a row per method that has scores, or none if no cell has them all. Rank 1 is best.

    `cell_means` has a column per method and a row per cell, indexed by its source. Greater is
    better. A source's cells share its rows, so it counts once however many cells it has.
    """
    complete = cell_means.dropna(axis="columns", how="all").dropna()
    if complete.empty:
        return pd.DataFrame(columns=list(_RANK_COLUMNS)).astype(_RANK_COLUMNS)
    by_source = complete.groupby(level=0).mean().to_numpy()
    ranks = np.array([_midranks(-means, _rounding_error(means)) for means in by_source])
    p_value = friedman_p(ranks, alpha)
    columns = {
        "method": list(complete.columns),
        "mean_rank": ranks.mean(axis=0),
        "n_sources": len(ranks),
        "friedman_p": p_value,
        "critical_difference": _nemenyi(ranks, alpha) if p_value <= alpha else math.nan,
    }
    return pd.DataFrame(columns).astype(_RANK_COLUMNS)


def friedman_p(ranks: np.ndarray, alpha: float) -> float:
    """`ranks` has a row per source. NaN if not even full agreement among them would reject."""
    n_sources, n_methods = ranks.shape
    n_orders = math.factorial(n_methods) ** (n_sources - 1)
    if n_sources < _FEWEST_SOURCES or n_orders < 1 / alpha:
        return math.nan
    if (ranks == ranks[:, :1]).all():
        return 1.0
    if n_methods == 2:  # Friedman's test is then the sign test
        wins, losses = (ranks == 1).sum(axis=0)
        return float(binomtest(wins, wins + losses).pvalue)
    if n_orders <= _MOST_ORDERS:
        return _exact_friedman_p(ranks)
    return float(friedmanchisquare(*ranks.T).pvalue)


def _exact_friedman_p(ranks: np.ndarray) -> float:
    """Try every order of the ranks in each source but the first, whose order is only a naming."""
    sums = ranks[:1]
    for of_source in ranks[1:]:
        orders = np.array(list(permutations(of_source)))
        sums = (sums[:, np.newaxis] + orders).reshape(-1, ranks.shape[1])
    return float(np.mean((sums**2).sum(axis=1) >= (ranks.sum(axis=0) ** 2).sum()))


def _nemenyi(ranks: np.ndarray, alpha: float) -> float:
    """Return the least significant difference between two mean ranks."""
    n_sources, n_methods = ranks.shape
    quantile = studentized_range.isf(alpha, n_methods, np.inf)
    return float(quantile * math.sqrt(n_methods * (n_methods + 1) / (12 * n_sources)))


def interval_margin(std: np.ndarray, count: np.ndarray) -> np.ndarray:
    """Return half the width of the 95% t interval of a mean. It is NaN for one value."""
    quantile = student.ppf((1 + _CONFIDENCE) / 2, count - 1)
    return np.asarray(quantile * std / np.sqrt(count))
