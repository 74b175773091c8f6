"""Draw one panel: its title, marks and scales."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.ticker import MaxNLocator

from posonly.study.report.figures import _marks as marks
from posonly.study.report.figures import _scales as scales
from posonly.study.report.figures._panels import grouped
from posonly.study.report.figures._scores import PanelScores
from posonly.study.report.figures._sheet import Sheet
from posonly.study.report.figures._text import text_width, wrapped


def draw_panel(plot: Axes, sheet: Sheet, scores: PanelScores) -> None:
    plots = sheet.plan.plots
    title = scales.settings_label(sheet.view, scores.panel.cells[0], plots.across)
    plot.set_title(wrapped(title, sheet.width), y=1)
    if plots.kind == "lines":
        _lines(plot, sheet, scores)
    elif plots.kind == "points":
        _points(plot, sheet, scores)
    elif plots.kind == "dots":
        _dots(plot, sheet, scores)
    else:
        _heat_map(plot, sheet, scores)
    if not scores.scored.any():
        plot.text(0.5, 0.5, "no scores", ha="center", color="0.3", transform=plot.transAxes)


def _lines(plot: Axes, sheet: Sheet, scores: PanelScores) -> None:
    (axis,) = sheet.plan.plots.along
    x = np.array([float(cell[axis]) for cell in scores.panel.cells])
    marks.draw_lines(plot, scores, x, sheet.styles)
    values = [float(cell[axis]) for cell in sheet.plan.plots.cells]
    scales.set_numeric_scale(plot, sheet.view, axis, values, sheet.width)
    plot.set_xlabel(wrapped(scales.axis_title(axis, values), sheet.width))
    _set_scores_upright(plot, sheet, scores.panel.metric)


def _points(plot: Axes, sheet: Sheet, scores: PanelScores) -> None:
    for place in range(1, sheet.plan.plots.n_places, 2):
        plot.axvspan(place - 0.5, place + 0.5, color="0.96", linewidth=0, zorder=0)
    marks.draw_points(plot, scores, _set_cells(plot, sheet, scores), sheet.styles)
    _set_scores_upright(plot, sheet, scores.panel.metric)


def _dots(plot: Axes, sheet: Sheet, scores: PanelScores) -> None:
    metric = scores.panel.metric
    marks.draw_dots(plot, scores, sheet.styles)
    _set_methods(plot, sheet)
    plot.set_xlim(sheet.limits(metric))
    plot.xaxis.set_major_locator(MaxNLocator(max(4, int(2 * sheet.width)), steps=[1, 2, 5, 10]))
    plot.set_xlabel(scales.metric_title(sheet.view, metric, sheet.width))
    plot.grid()


def _heat_map(plot: Axes, sheet: Sheet, scores: PanelScores) -> None:
    metric = scores.panel.metric
    places = _set_cells(plot, sheet, scores)
    _set_methods(plot, sheet)
    if not scores.scored.any():
        return
    shape = (len(sheet.styles), sheet.plan.plots.n_places)
    means = np.full(shape, np.nan)
    failed = np.zeros(shape, dtype=bool)
    means[:, places] = scores.mean.T[list(sheet.styles)]
    failed[:, places] = scores.partly_failed.T[list(sheet.styles)]
    all_means = np.vstack([other.mean for other in sheet.of_metric(metric)])
    scale = Normalize(np.nanmin(all_means), np.nanmax(all_means))
    bar = plot.figure.colorbar(ScalarMappable(scale, marks.HEAT_COLOURS), ax=plot, pad=0.02)
    bar.set_label(scales.metric_title(sheet.view, metric, sheet.height))
    numbers = np.char.mod(f"%.{_decimals(all_means)}f", means)
    longest = max(numbers[np.isfinite(means)], key=len)
    texts = np.where(failed, "*", "")
    if text_width(f"{longest}*") <= sheet.width / shape[1]:
        texts = np.char.add(numbers, texts)
    marks.draw_squares(plot, means, texts, scale)


def _decimals(means: np.ndarray) -> int:
    """Return as many as give the largest two digits."""
    largest = np.nanmax(np.abs(means)) or 1
    return max(0, 1 - int(np.floor(np.log10(largest))))


def _set_cells(plot: Axes, sheet: Sheet, scores: PanelScores) -> np.ndarray:
    """Name the places along the panel, and return that of each of its cells."""
    plots = sheet.plan.plots
    groups = grouped(plots.cells, plots.along)
    along = plots.named_along
    labels = [scales.settings_label(sheet.view, group[0], along) or "none" for group in groups]
    scales.set_text_scale(plot, labels, sheet.width)
    cells = scores.panel.cells
    return np.array([[cell in group for group in groups].index(True) for cell in cells])


def _set_methods(plot: Axes, sheet: Sheet) -> None:
    plot.set_yticks(range(len(sheet.names)), sheet.names)
    plot.set_ylim(max(len(sheet.names), 1) - 0.5, -0.5)  # the first method on top


def _set_scores_upright(plot: Axes, sheet: Sheet, metric: str) -> None:
    plot.set_ylim(sheet.limits(metric))
    plot.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    plot.set_ylabel(scales.metric_title(sheet.view, metric, sheet.height))
    plot.grid(axis="y")
