"""Means and deviations over replicates, with the verdict of the tests."""

import pandas as pd

from posonly.study.statistics._analysis import Family


def summarise(
    means: pd.DataFrame, axes: list[str], tests: pd.DataFrame, family: Family
) -> pd.DataFrame:
    """Return a row per cell and method. `means` has one per cell, method and replicate.

    `<metric>_best` is true for the best and its ties, and empty where no test can tell.
    """
    keys = [*axes, "method"]
    measures = list(means.columns.drop([*keys, "replicate"]))
    groups = means.groupby(keys, sort=False)
    summary = groups[measures].agg(["mean", "std"])
    summary.columns = [f"{measure}_{statistic}" for measure, statistic in summary.columns]
    summary.insert(0, "n_replicates", groups.size())
    summary = summary.reset_index()
    for metric in family.metrics:
        outcomes = tests.loc[tests["metric"] == metric, [*keys, "tied"]]
        matched = summary[keys].merge(outcomes, how="left", on=keys, indicator="found_in")
        competes = summary["method"].isin(family.tested) & summary[f"{metric}_mean"].notna()
        # Every competitor has a test against the best, except the best itself.
        is_best = competes & (matched["found_in"] == "left_only")
        summary[f"{metric}_best"] = matched["tied"].astype("boolean").mask(is_best, True)
    return summary
