"""Test each cell's best method against the others."""

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon
from statsmodels.stats.multitest import multipletests

_TEST_COLUMNS = {"metric": str, "best": str, "method": str, "p_value": float, "n_pairs": int}


def compare(means: pd.DataFrame, axes: list[str], metric: str, alpha: float) -> pd.DataFrame:
    """Return a row per cell and method other than its best, corrected as one family of tests.

    `means` has a row per cell, method and replicate. `tied` is empty where there are too few
    replicates for the test to be `decidable`.
    """
    tests = _best_against_each(means, axes, metric)
    p_values = tests["p_value"].to_numpy()
    tests["p_adjusted"] = _adjust(p_values)
    # Decidable: the test would pass if every test had the least p that its pairs can give.
    least = np.minimum(_least_p(tests["n_pairs"].to_numpy()), p_values)
    tests["decidable"] = _adjust(least) <= alpha
    tied = tests["p_adjusted"] > alpha
    tests["tied"] = tied.astype("boolean").where(tests["decidable"])
    return tests


def _best_against_each(means: pd.DataFrame, axes: list[str], metric: str) -> pd.DataFrame:
    rows = []
    for axis_values, of_cell in means.groupby(axes, sort=False):
        paired = _paired_scores(of_cell, metric)
        if paired.empty:
            continue
        best = paired.mean().idxmax()
        for method in paired.columns.drop(best):
            differences = (paired[best] - paired[method]).to_numpy()
            p_value = _signed_rank_p(differences)
            rows.append((*axis_values, metric, best, method, p_value, len(paired)))
    types = dict(means.dtypes[axes]) | _TEST_COLUMNS
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def _paired_scores(of_cell: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Return a column per method that has scores, and a row per replicate that all of them have."""
    scores = of_cell.pivot(index="replicate", columns="method", values=metric)
    in_given_order = scores[of_cell["method"].unique()]
    return in_given_order.dropna(axis="columns", how="all").dropna()


def _signed_rank_p(differences: np.ndarray) -> float:
    """Wilcoxon's two-sided test, by SciPy's default method."""
    if np.count_nonzero(differences) < 2:  # either sign of a lone difference is as extreme
        return 1.0
    return float(wilcoxon(differences).pvalue)


def _least_p(n_pairs: np.ndarray) -> np.ndarray:
    """Of the 2^n patterns of signs, two are the most extreme: all plus, and all minus."""
    return 2.0 ** (1 - n_pairs)


def _adjust(p_values: np.ndarray) -> np.ndarray:
    """By Benjamini and Yekutieli, which holds although a cell's tests share its best method."""
    if len(p_values) == 0:
        return p_values
    return multipletests(p_values, method="fdr_by")[1]
