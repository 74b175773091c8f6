"""A study's figures."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure
from scipy.stats import studentized_range

from posonly.study._results import Family, Results, metric_name

_COLOURS = colormaps["tab10"](range(10))


def _line_styles(results: Results, methods: list[str]) -> dict[str, dict[str, Any]]:
    """Methods that share a label share a colour, and their groups differ by dashes."""
    shown = {method: results.view["methods"][method] for method in methods}
    labels = list(dict.fromkeys(entry["label"] or method for method, entry in shown.items()))
    groups = list(dict.fromkeys(entry["group"] for entry in shown.values() if entry["group"]))
    styles = {}
    for method, entry in shown.items():
        number = labels.index(entry["label"] or method)
        dashes = groups.index(entry["group"]) + 1 if entry["group"] else number // 10
        styles[method] = {
            "color": _COLOURS[number % 10],
            "linestyle": ("-", ":", "--", "-.")[dashes % 4],
            "marker": "os^vD"[number % 5],
            "markersize": 3,
            "label": method,
        }
    return styles


def _lines(
    results: Results, methods: list[str], panels: list[tuple[str, pd.DataFrame, str]], across: str
) -> Figure:
    columns = 2 if len(panels) == 4 else min(len(panels), 3)
    rows = -(-len(panels) // columns)
    height = max(3.3 * rows + 0.4, 0.2 * len(methods) + 0.6)
    figure = Figure(figsize=(max(3.2 * columns, 4.5 + 2 * (columns > 1)) + 2.2, height))
    for number, (title, part, metric) in enumerate(panels, 1):
        axes = figure.add_subplot(rows, columns, number)
        for method, style in _line_styles(results, methods).items():
            line = part[part["method"] == method].sort_values(across)
            axes.plot(line[across], line[f"{metric}_mean"], **style)
        xlabel = "p, the share of positives in U" if results.sampled else "bias of the labelling"
        axes.set(title=title, xlabel=xlabel, ylabel=metric_name(metric))
        if results.sampled:
            axes.set_ylim(-0.02, 1.02)
        axes.grid(alpha=0.25)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", handlelength=3)
    return figure


def _by_method(results: Results, family: Family, part: pd.DataFrame) -> Figure:
    """One cell is drawn as dots with deviations, and several as a heat map."""
    cells = list(dict.fromkeys(map(tuple, part[results.cell].to_numpy())))
    width = 1.6 + max(2.8, 0.42 * len(cells)) * len(family.metrics)
    figure = Figure(figsize=(width, 1.6 + 0.7 * (len(cells) > 1) + 0.24 * len(family.methods)))
    panels = figure.subplots(1, len(family.metrics), sharey=True, squeeze=False)[0]
    indexed = part.set_index([*results.cell, "method"])
    for axes, metric in zip(panels, family.metrics, strict=True):
        means, deviations = (
            np.array([[indexed[column][(*cell, m)] for cell in cells] for m in family.methods])
            for column in (f"{metric}_mean", f"{metric}_std")
        )
        if len(cells) == 1:
            axes.errorbar(means[:, 0], range(len(means)), xerr=deviations[:, 0], fmt="o", ms=4)
            axes.set(xlabel="mean and deviation over replicates", ylim=(len(means) - 0.5, -0.5))
            axes.grid(alpha=0.25)
        else:
            axes.imshow(means, cmap="Blues", aspect="auto", alpha=0.6)
            for (row, column), mean in np.ndenumerate(means):
                axes.text(column, row, f"{100 * mean:.0f}", ha="center", va="center", size=8)
            axes.set_xticks(
                range(len(cells)), map(results.cell_label, cells), rotation=45, ha="right"
            )
        axes.set_title(metric_name(metric))
        axes.set_yticks(range(len(means)), family.methods)
    return figure


def source_figure(results: Results, family: Family, source: str) -> Figure:
    part = family.of(source)
    if results.sampled:
        by_size = part.groupby("n_labelled")
        panels = [(f"{size:,} known positives", rows, family.metrics[0]) for size, rows in by_size]
        figure = _lines(results, family.methods, panels, "prior")
    elif part["labelling"].nunique() == 1 and part["bias"].nunique() > 1:
        figure = _lines(results, family.methods, [("", part, m) for m in family.metrics], "bias")
    else:
        figure = _by_method(results, family, part)
    figure.suptitle(results.source_label(source), weight="bold")
    return figure


def critical_difference(n_methods: int, n_cells: int, alpha: float) -> float:
    """Nemenyi's least significant gap between mean ranks (Demsar 2006)."""
    q = studentized_range.ppf(1 - alpha, n_methods, np.inf) / np.sqrt(2)
    return float(q * np.sqrt(n_methods * (n_methods + 1) / (6 * n_cells)))


def rank_figure(ranks: pd.DataFrame, metric: str, alpha: float) -> Figure:
    means = ranks.mean().sort_values()
    count, gap = len(means), critical_difference(len(means), len(ranks), alpha)
    reach = np.searchsorted(means, means + gap, side="right") - 1
    cliques = [(i, j) for i, j in enumerate(reach) if j > i and (i == 0 or j > reach[i - 1])]
    half, top = (count + 1) // 2, 0.45 * len(cliques) + 1
    figure = Figure(figsize=(9, 1.5 + 0.22 * (half + top)))
    axes = figure.add_subplot()
    for place, (method, rank) in enumerate(means.items()):
        left = place < half
        depth, edge = top + (place if left else count - 1 - place), 0.8 if left else count + 0.2
        axes.plot([rank, rank, edge], [0, depth, depth], color="0.45", lw=0.8, clip_on=False)
        axes.text(
            edge, depth, f" {method} ({rank:.1f}) ", ha="right" if left else "left", va="center"
        )
    for number, (i, j) in enumerate(cliques):
        axes.plot(means.iloc[[i, j]], [0.5 + 0.45 * number] * 2, color="C0", lw=3)
    axes.set(xlim=(1, count), ylim=(top + half, 0), yticks=[], xticks=range(1, count + 1))
    axes.xaxis.tick_top()
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    axes.set_title(
        f"Mean rank by {metric_name(metric)} over {len(ranks)} cells. Bars join ranks within "
        f"the critical difference, {gap:.2f} (Nemenyi, level {alpha:g})"
    )
    return figure
