"""The table and figure of docs/evidence/comparison.md, from a finished `field` study.

Usage: field.py [RESULTS [FIGURE]]. Every mean is over the sources, which count alike.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from common import CONFIG, show
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from scipy.stats import wilcoxon

from posonly.files.plots import picture, plot_style

METRICS = {
    "average_precision": "average precision",
    "f1": "F",
    "calibration_error": "calibration error",
    "prior_error": "error of the prior",
}
LOWER_IS_BETTER = ("calibration_error", "prior_error")
RULES = ["random", "easy", "hard", "feature", "subclass"]
ALPHA = 0.05
WHITE_GAP = 10  # points behind the best, at which the shading ends
SHADES = LinearSegmentedColormap.from_list("nearness", ["white", "#56B4E9"])


def knowledge(method):
    """What a method is told. Only those that are told nothing can serve on a real problem."""
    definition = CONFIG.method_definitions[method]
    if definition.supervised:
        return "classes"
    return "prior" if definition.prior_param and definition.prior_from == "true" else "nothing"


def winner(by_source, metric):
    """Name the best method, beside `auto`. `by_source` has a column for each method."""
    means = by_source.mean()
    best = means.idxmin() if metric in LOWER_IS_BETTER else means.idxmax()
    text = f"`{best}` {100 * means[best]:.0f}"
    if best == "auto":
        return text
    is_clear = wilcoxon(by_source[best], by_source["auto"]).pvalue <= ALPHA
    text = f"**{text}**" if is_clear else text
    return f"{text} ({100 * means['auto']:.0f})"


def winners(scores):
    usable = scores[scores.method.map(knowledge) == "nothing"]
    for rule in RULES:
        for scheme, cells in usable[usable.labelling == rule].groupby("scheme"):
            row = {"labelling": rule, "scheme": scheme}
            for metric, title in METRICS.items():
                by_source = cells.pivot_table(metric, "source", "method", sort=False)
                row[title] = winner(by_source, metric)
            yield row


def draw_metric(axes, scores, methods, metric):
    means = 100 * scores.groupby(["method", "labelling"])[metric].mean().unstack()
    means = means.loc[methods, RULES]
    is_usable = means.index.map(knowledge) == "nothing"
    merit = -means if metric in LOWER_IS_BETTER else means
    gap = merit[is_usable].max() - merit
    nearness = (1 - gap / WHITE_GAP).clip(0, 1)
    axes.imshow(nearness, cmap=SHADES, vmin=0, vmax=1, aspect="auto")
    for (row, column), value in np.ndenumerate(means):
        if not np.isnan(value):
            weight = "bold" if gap.iat[row, column] == 0 else "normal"
            axes.text(column, row, f"{value:.0f}", ha="center", va="center", weight=weight)
    axes.set_xticks(range(len(RULES)), RULES, rotation=45, ha="left", rotation_mode="anchor")
    axes.xaxis.tick_top()
    axes.set_title(METRICS[metric])


def draw(scores):
    under_random = scores[scores.labelling == "random"].groupby("method").average_precision.mean()
    ranked = under_random.sort_values(ascending=False).index
    blocks = [
        [method for method in ranked if knowledge(method) == told]
        for told in ("nothing", "prior", "classes")
    ]
    methods = [method for block in blocks for method in block]
    figure = Figure(figsize=(10, 7.5))
    *panels, cost = figure.subplots(1, len(METRICS) + 1, sharey=True)
    for axes, metric in zip(panels, METRICS, strict=True):
        draw_metric(axes, scores, methods, metric)
    cost.plot(scores.groupby("method").fit_seconds.mean()[methods], range(len(methods)), "o")
    cost.set(xscale="log", title="seconds a fit")
    cost.xaxis.tick_top()
    cost.xaxis.set_major_formatter("{x:g}")
    cost.grid()
    names = [m + (", true prior" if knowledge(m) == "prior" else "") for m in methods]
    panels[0].set_yticks(range(len(methods)), names)
    for axes in figure.axes:
        axes.tick_params(length=0, which="both")
        axes.spines[:].set_visible(False)
        for end in np.cumsum([len(block) for block in blocks[:-1]]):
            axes.axhline(end - 0.5, color="black", linewidth=1)
    return figure


if __name__ == "__main__":
    results = Path(sys.argv[1] if len(sys.argv) > 1 else "results")
    target = Path(sys.argv[2]) if len(sys.argv) > 2 else results / "field.png"
    scores = pd.read_parquet(results / "field/scores.parquet")
    scores.loc[scores.given_prior.notna(), "prior_error"] = np.nan  # not their own estimate
    print("The best method that is told nothing, in points, with auto's figure in brackets.")
    print(f"Bold: ahead of auto by Wilcoxon's test over the sources, at level {ALPHA}.\n")
    show(pd.DataFrame(winners(scores)))
    with plot_style():
        target.write_bytes(picture(draw(scores)))
