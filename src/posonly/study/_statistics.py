"""Summaries, and each cell's best method against the others."""

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon
from statsmodels.stats.multitest import multipletests

_TEST_COLUMNS = {"metric": str, "best": str, "method": str, "p_value": float, "n_pairs": int}


def signed_rank_p(differences: np.ndarray) -> float:
    """Two-sided, by SciPy's default method. No difference at all is a tie."""
    if np.count_nonzero(differences) < 2:
        return 1.0
    return float(wilcoxon(differences).pvalue)


def adjust(p_values: np.ndarray) -> np.ndarray:
    return multipletests(p_values, method="fdr_by")[1] if len(p_values) else p_values


def compare(means: pd.DataFrame, cell: list[str], metric: str, alpha: float) -> pd.DataFrame:
    """Test one metric as one family. `means` has a row per cell, method and replicate."""
    rows = []
    for identity, part in means.groupby(cell, sort=False):
        wide = part.pivot(index="replicate", columns="method", values=metric)
        wide = wide[part["method"].unique()].dropna(axis=1, how="all").dropna()
        if wide.empty:
            continue
        best = wide.mean().idxmax()
        for method in wide.columns.drop(best):
            p_value = signed_rank_p((wide[best] - wide[method]).to_numpy())
            rows.append((*identity, metric, best, method, p_value, len(wide)))
    types = dict(means.dtypes[cell]) | _TEST_COLUMNS
    tests = pd.DataFrame(rows, columns=list(types)).astype(types)
    tests["p_adjusted"] = adjust(tests["p_value"].to_numpy())
    # Decidable: the least p that so many pairs can give would pass, were it every such test's.
    least = np.minimum(2.0 ** (1 - tests["n_pairs"]), tests["p_value"]).to_numpy()
    tests["decidable"] = adjust(least) <= alpha
    tests["tied"] = (tests["p_adjusted"] > alpha).astype("boolean").where(tests["decidable"])
    return tests


def summarise(
    means: pd.DataFrame, cell: list[str], tests: pd.DataFrame, tested: list[str], metrics: list[str]
) -> pd.DataFrame:
    """`<metric>_best` is true for the best and its ties, and empty where no test can tell."""
    keys = [*cell, "method"]
    groups = means.groupby(keys, sort=False)
    summary = groups[list(means.columns.drop([*keys, "replicate"]))].agg(["mean", "std"])
    summary.columns = [f"{name}_{statistic}" for name, statistic in summary.columns]
    summary.insert(0, "n_replicates", groups.size())
    summary = summary.reset_index()
    for metric in metrics:
        own = tests[tests["metric"] == metric]
        tied = summary[keys].merge(own, how="left", on=keys, indicator=True)
        untested_by_choice = ~summary["method"].isin(tested) | summary[f"{metric}_mean"].isna()
        is_best = (tied["_merge"] == "left_only") & ~untested_by_choice
        summary[f"{metric}_best"] = tied["tied"].astype("boolean").mask(is_best, True)
    return summary
