"""The sentences that open a section of the report."""

import pandas as pd

from posonly.study.report._results import Results
from posonly.study.report._table import percent
from posonly.study.statistics import Family


def findings(results: Results, family: Family) -> list[str]:
    """Say which PU method leads, by each metric that has scores."""
    pu_methods = results.view.pu_methods(family)
    summary = results.summary(family)
    summary = summary[summary["method"].isin(pu_methods)]
    lines = []
    for metric in family.metrics:
        top_two = summary.groupby("method")[f"{metric}_mean"].mean().dropna().nlargest(2)
        if top_two.empty:
            continue
        leader = top_two.index[0]
        overall = _overall_lead(top_two, results.view.metric_label(metric))
        in_detail = _sources_led(summary, metric, leader)
        # A supervised upper bound is no finding, and ties that were tested against it say nothing.
        if pu_methods == family.tested:
            in_detail += f", and {_cells_led(summary, metric, leader)}"
        lines.append(f"{overall}. It {in_detail}.")
    return lines


def _overall_lead(top_two: pd.Series, metric_label: str) -> str:
    text = f"{top_two.index[0]} has the highest mean {metric_label}, {percent(top_two.iloc[0], 1)}%"
    if len(top_two) > 1:
        text += f", ahead of {top_two.index[1]} at {percent(top_two.iloc[1], 1)}%"
    return text


def _sources_led(summary: pd.DataFrame, metric: str, leader: str) -> str:
    means = summary.pivot_table(values=f"{metric}_mean", index="source", columns="method")
    n_led = (means.idxmax(axis="columns") == leader).sum()
    return f"leads on {n_led} of {len(means)} sources"


def _cells_led(summary: pd.DataFrame, metric: str, leader: str) -> str:
    verdicts = summary.loc[summary["method"] == leader, f"{metric}_best"]
    text = f"is best or tied with the best in {verdicts.sum()} of {len(verdicts)} cells"
    n_undecided = verdicts.isna().sum()
    if n_undecided:
        text += f" ({n_undecided} have too few replicates to tell)"
    return text
