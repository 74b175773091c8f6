"""The critical-difference diagram of mean ranks (Demsar 2006)."""

from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.stats import studentized_range

_WIDTH = 9  # inches
_BAR_SPACING = 0.45  # in lines of text


def critical_difference(n_methods: int, n_cells: int, alpha: float) -> float:
    """Nemenyi's least significant gap between mean ranks."""
    q = studentized_range.ppf(1 - alpha, n_methods, np.inf) / np.sqrt(2)
    return float(q * np.sqrt(n_methods * (n_methods + 1) / (6 * n_cells)))


def rank_figure(ranks: pd.DataFrame, metric_label: str, alpha: float) -> Figure:
    """`ranks` has a row per cell and a column per method."""
    if ranks.empty:
        return _notice(f"No ranks: in no cell does every method have a score for {metric_label}.")
    means = ranks.mean().sort_values()
    n_methods = len(means)
    gap = critical_difference(n_methods, len(ranks), alpha)
    bars = _bars(means.to_numpy(), gap)
    # Depths count lines of text down from the scale: first the bars, then the names.
    names_depth = _BAR_SPACING * len(bars) + 1
    full_depth = names_depth + ceil(n_methods / 2)

    figure = Figure(figsize=(_WIDTH, 1.5 + 0.22 * full_depth))
    plot = figure.add_subplot()
    _draw_names(plot, means, names_depth)
    for number, bar in enumerate(bars):
        depth = 0.5 + _BAR_SPACING * number
        plot.plot(bar, [depth, depth], color="C0", linewidth=3)
    plot.set(xlim=(1, n_methods), ylim=(full_depth, 0), yticks=[], xticks=range(1, n_methods + 1))
    plot.xaxis.tick_top()
    plot.spines[["left", "bottom"]].set_visible(False)
    plot.spines["top"].set_visible(True)
    plot.set_title(
        f"Mean rank by {metric_label} over {len(ranks)} cells. Bars join ranks within "
        f"the critical difference, {gap:.2f} (Nemenyi, level {alpha:g})"
    )
    return figure


def _bars(sorted_ranks: np.ndarray, gap: float) -> list[tuple[float, float]]:
    """Return the ends of each run of ranks within `gap`, unless a longer run contains it."""
    bars = []
    furthest = 0
    for first, rank in enumerate(sorted_ranks):
        last = int(np.searchsorted(sorted_ranks, rank + gap, side="right")) - 1
        if last > max(first, furthest):
            bars.append((rank, sorted_ranks[last]))
            furthest = last
    return bars


def _draw_names(plot: Axes, means: pd.Series, names_depth: float) -> None:
    """The better half is named on the left and the rest on the right, so that no lines cross."""
    n_methods = len(means)
    for place, (method, rank) in enumerate(means.items()):
        if place < n_methods / 2:
            depth = names_depth + place
            edge = 0.8
            alignment = "right"
        else:
            depth = names_depth + (n_methods - 1 - place)
            edge = n_methods + 0.2
            alignment = "left"
        plot.plot([rank, rank, edge], [0, depth, depth], color="0.45", linewidth=0.8, clip_on=False)
        plot.text(edge, depth, f" {method} ({rank:.1f}) ", ha=alignment, va="center")


def _notice(text: str) -> Figure:
    """The file is promised before any score is known, so it says why there is no diagram."""
    figure = Figure(figsize=(_WIDTH, 1.5))
    figure.text(0.5, 0.6, text, ha="center", va="center")
    return figure
