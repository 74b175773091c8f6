"""Draw overview.png, from what the README's first two commands leave in the working folder."""

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

N_CANDIDATES = 5
COLOURS = ["#332288", "#56B4E9", "#D55E00", "#882255"]
STAGES = "sources  →  data sets  →  fits  →  scores  →  tests, tables, figures"

figure = Figure(figsize=(11, 3.3), layout="constrained")
ranking, study = figure.subfigures(1, 2, width_ratios=[1.1, 1], wspace=0.05)

ranking.suptitle("posonly rank: the likeliest hidden positives, with reasons", weight="bold")
axes = ranking.subplots()
best = pd.read_csv("ranked.csv").query("status == 'candidate'").head(N_CANDIDATES)
bars = axes.barh(best["claim"], best["score"], color="#D6EBF7")
axes.bar_label(bars, fmt="%.2f", padding=3)
for place, reasons in enumerate(best["reasons"]):
    axes.text(0.015, place, reasons, va="center", fontsize=7.5)
axes.set(xlim=(0, 1.03), xlabel="score")
axes.invert_yaxis()
axes.spines[["top", "right"]].set_visible(False)

study.suptitle("snakemake: methods compared, in cached stages", weight="bold")
axes = study.subplots()
scores = pd.read_parquet("results/demo-bias/scores.parquet")
means = 100 * scores.pivot_table("accuracy", "bias", "method", observed=True)
for (method, accuracy), colour in zip(means.items(), COLOURS, strict=True):
    axes.plot(100 * means.index, accuracy, "o-", color=colour, label=method)
axes.set(xlabel="bias of the labelling (%)", ylabel="accuracy (%)")
axes.set_title(STAGES, fontsize=10)
axes.legend(frameon=False, fontsize=8, loc="lower left")
axes.spines[["top", "right"]].set_visible(False)

figure.savefig(Path(__file__).parent / "images/overview.png", dpi=110)
