"""The figure of the scores on one source."""

from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.typing import ColorType

from posonly.study.config import Coordinates
from posonly.study.report._results import Results
from posonly.study.report._table import percent
from posonly.study.report._view import View, cells_from
from posonly.study.statistics import Family

_COLOURS = colormaps["tab10"](range(10))
_DASHES = ("-", ":", "--", "-.")
_MARKERS = "os^vD"
_AXIS_LABELS = {"prior": "p, the share of positives in U", "bias": "bias of the labelling"}


class _Panel(NamedTuple):
    title: str
    summary: pd.DataFrame
    metric: str


class _LineStyle(NamedTuple):
    colour: ColorType
    dashes: str
    marker: str


def source_figure(results: Results, family: Family, source: str) -> Figure:
    """Lines where the cells lie along a scale; else dots for one cell, or a heat map for many."""
    view = results.view
    summary = results.summary(family, [source])
    cells = cells_from([source], results.analysis.cells_of(family))
    if view.case_control:
        panels = [
            _Panel(f"{size:,} known positives", of_size, family.metrics[0])
            for size, of_size in summary.groupby("n_labelled")
        ]
        figure = _lines(view, family.shown, panels, across="prior")
    elif summary["labelling"].nunique() == 1 and summary["bias"].nunique() > 1:
        panels = [_Panel("", summary, metric) for metric in family.metrics]
        figure = _lines(view, family.shown, panels, across="bias")
    else:
        figure = _row_per_method(results, family, cells)
    figure.suptitle(view.source_labels[source], weight="bold")
    return figure


def _lines(view: View, methods: list[str], panels: list[_Panel], across: str) -> Figure:
    n_columns = 2 if len(panels) == 4 else min(len(panels), 3)  # four panels make a square
    n_rows = ceil(len(panels) / n_columns)
    figure = Figure(figsize=_lines_inches(n_rows, n_columns, len(methods)))
    styles = _line_styles(view, methods)
    for number, panel in enumerate(panels, 1):
        plot = figure.add_subplot(n_rows, n_columns, number)
        for method, style in styles.items():
            line = panel.summary[panel.summary["method"] == method].sort_values(across)
            plot.plot(
                line[across],
                line[f"{panel.metric}_mean"],
                color=style.colour,
                linestyle=style.dashes,
                marker=style.marker,
                markersize=3,
                label=method,
            )
        plot.set_title(panel.title)
        plot.set_xlabel(_AXIS_LABELS[across])
        plot.set_ylabel(view.metric_label(panel.metric))
        if view.case_control:
            plot.set_ylim(-0.02, 1.02)
        plot.grid(alpha=0.25)
    figure.legend(*plot.get_legend_handles_labels(), loc="outside right center", handlelength=3)
    return figure


def _lines_inches(n_rows: int, n_columns: int, n_methods: int) -> tuple[float, float]:
    least_panels_width = 4.5 if n_columns == 1 else 6.5
    panels_width = max(3.2 * n_columns, least_panels_width)
    panels_height = 3.3 * n_rows + 0.4
    legend_width = 2.2
    legend_height = 0.2 * n_methods + 0.6
    return panels_width + legend_width, max(panels_height, legend_height)


def _line_styles(view: View, methods: list[str]) -> dict[str, _LineStyle]:
    """Methods that share a label share a colour, and their groups differ by dashes."""
    labels = list(dict.fromkeys(map(view.method_label, methods)))
    all_groups = dict.fromkeys(view.methods[method].group for method in methods)
    groups = [group for group in all_groups if group]
    styles = {}
    for method in methods:
        label_number = labels.index(view.method_label(method))
        times_colours_ran_out, colour_number = divmod(label_number, len(_COLOURS))
        group = view.methods[method].group
        dashes_number = groups.index(group) + 1 if group else times_colours_ran_out
        styles[method] = _LineStyle(
            colour=_COLOURS[colour_number],
            dashes=_DASHES[dashes_number % len(_DASHES)],
            marker=_MARKERS[label_number % len(_MARKERS)],
        )
    return styles


def _row_per_method(results: Results, family: Family, cells: list[Coordinates]) -> Figure:
    """A panel for each metric."""
    view = results.view
    methods = family.shown
    panel_width = max(2.8, 0.42 * len(cells))
    cell_labels_height = 0.7 if len(cells) > 1 else 0.0
    width = 1.6 + panel_width * len(family.metrics)
    height = 1.6 + cell_labels_height + 0.24 * len(methods)
    figure = Figure(figsize=(width, height))
    plots = figure.subplots(1, len(family.metrics), sharey=True, squeeze=False)[0]
    for plot, metric in zip(plots, family.metrics, strict=True):
        means = results.by_cell_and_method(family, f"{metric}_mean", cells, methods)
        if len(cells) == 1:
            deviations = results.by_cell_and_method(family, f"{metric}_std", cells, methods)
            _draw_dots(plot, means.to_numpy()[0], deviations.to_numpy()[0])
        else:
            _draw_heat_map(plot, means.to_numpy().T, list(map(view.cell_label, cells)))
        plot.set_title(view.metric_label(metric))
        plot.set_yticks(range(len(methods)), methods)
    return figure


def _draw_dots(plot: Axes, means: np.ndarray, deviations: np.ndarray) -> None:
    plot.errorbar(means, range(len(means)), xerr=deviations, fmt="o", markersize=4)
    plot.set_xlabel("mean and deviation over replicates")
    plot.set_ylim(len(means) - 0.5, -0.5)  # the first method on top
    plot.grid(alpha=0.25)


def _draw_heat_map(plot: Axes, means: np.ndarray, cell_labels: list[str]) -> None:
    plot.imshow(means, cmap="Blues", aspect="auto", alpha=0.6)
    for (row, column), mean in np.ndenumerate(means):
        plot.text(column, row, percent(mean, 0), ha="center", va="center", size=8)
    plot.set_xticks(range(len(cell_labels)), cell_labels, rotation=45, ha="right")
