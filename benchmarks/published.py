"""A finished `calvo` study beside the published Tables 2-5. Usage: published.py [RESULTS]."""

import sys
from pathlib import Path

import pandas as pd
from common import CELL, published, show

if __name__ == "__main__":
    summary = pd.read_parquet(Path(*sys.argv[1:2] or ["results"], "calvo/summary.parquet"))
    ours = summary.assign(
        name=summary.method, method=summary.method.str.removesuffix("-uncorrected")
    )
    both = ours.merge(published(), on=[*CELL, "method"]).rename(columns={"f_percent": "paper"})
    both = both.assign(ours=100 * both.f1_mean, gap=(100 * both.f1_mean - both.paper).abs())
    means = both.groupby(["name", "source"], sort=False)[["ours", "paper", "gap"]].mean()
    cells = means.apply(lambda row: f"{row.ours:.1f} / {row.paper:.1f} ({row.gap:.1f})", axis=1)
    uci = both[both.source.isin(["magic", "nursery"])]
    print("Mean F, ours / published (mean absolute gap); then the gap over Magic and Nursery")
    show(cells.unstack(sort=False).assign(gap=uci.groupby("name").gap.mean()), 2)
    # Of all ten columns, also when the run was narrowed to fewer methods.
    best = published().groupby(CELL).f_percent.max().loc[["magic", "nursery"]]
    lead = (
        100 * summary[summary.method == "auto-bayes"].set_index(CELL).f1_mean.reindex(best.index)
        - best
    )
    print(
        f"auto-bayes is above the best published column in {(lead > 0).sum()} of {len(lead)} cells,"
    )
    print(f"by {lead.mean():.2f} points on average.\n")
    for metric in ("f1", "f1_unlabelled"):
        table = 100 * summary.pivot_table(f"{metric}_mean", "method", "source", sort=False)
        print(f"Mean {metric}, and the cells in which a method is best or tied")
        show(table.assign(best=summary.groupby("method")[f"{metric}_best"].sum()), 1)
    bands = pd.cut(summary.prior, [0, 0.3, 0.69, 1])
    show(100 * summary.pivot_table("f1_mean", "method", bands, sort=False, observed=True), 1)
