"""Rank methods over data sets, as Demšar (2006) advises.

A source's cells share its rows, so a source counts once however many cells it has.
"""

import math
from itertools import permutations

import numpy as np
import pandas as pd
from scipy.stats import binomtest, friedmanchisquare, studentized_range

from posonly.study.statistics._signed_ranks import midranks, rounding_error

FEWEST_SOURCES = 3  # two data sets can only agree or disagree
# The chi-squared approximation is poor for small tables. Up to this many orders can be tried.
_MOST_ORDERS = 300_000
_COLUMNS = {
    "method": str,
    "mean_rank": float,
    "n_sources": int,
    "friedman_p": float,
    "critical_difference": float,
}


def rank_over_sources(cell_means: pd.DataFrame, alpha: float) -> pd.DataFrame:
    """Return a row per method that has scores, or none if no cell has them all. Rank 1 is best.

    `cell_means` has a column per method and a row per cell, indexed by its source. Greater is
    better.
    """
    complete = cell_means.dropna(axis="columns", how="all").dropna()
    if complete.empty:
        return pd.DataFrame(columns=list(_COLUMNS)).astype(_COLUMNS)
    by_source = complete.groupby(level=0).mean().to_numpy()
    ranks = np.array([midranks(-means, rounding_error(means)) for means in by_source])
    p_value = friedman_p(ranks, alpha)
    columns = {
        "method": list(complete.columns),
        "mean_rank": ranks.mean(axis=0),
        "n_sources": len(ranks),
        "friedman_p": p_value,
        "critical_difference": _nemenyi(ranks, alpha) if p_value <= alpha else math.nan,
    }
    return pd.DataFrame(columns).astype(_COLUMNS)


def friedman_p(ranks: np.ndarray, alpha: float) -> float:
    """`ranks` has a row per source. NaN if not even full agreement among them would reject."""
    n_sources, n_methods = ranks.shape
    n_orders = math.factorial(n_methods) ** (n_sources - 1)
    if n_sources < FEWEST_SOURCES or n_orders < 1 / alpha:
        return math.nan
    if (ranks == ranks[:, :1]).all():
        return 1.0
    if n_methods == 2:  # Friedman's test is then the sign test
        wins, losses = (ranks == 1).sum(axis=0)
        return float(binomtest(wins, wins + losses).pvalue)
    if n_orders <= _MOST_ORDERS:
        return _exact_p(ranks)
    return float(friedmanchisquare(*ranks.T).pvalue)


def _exact_p(ranks: np.ndarray) -> float:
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
