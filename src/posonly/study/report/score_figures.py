"""A figure of scores: a grid of panels with their marks and scales. Lengths are in inches."""

from dataclasses import dataclass
from math import radians, sin

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator, NullLocator

from posonly.study.report import figure_parts as parts
from posonly.study.report.design import axis_label, grouped
from posonly.study.report.figure_captions import PanelScores
from posonly.study.report.figure_layout import FULL_WIDTH, SCALE_WIDTH, SourcePlan, names_width
from posonly.study.report.figure_parts import (
    LINE_HEIGHT,
    MethodStyle,
    method_line,
    n_lines,
    settings_label,
    text_width,
    wrapped,
)
from posonly.study.report.view import View

_HEAT_COLOURS = colormaps["viridis"]  # its lightness rises steadily, so it reads in grey
_DARK_BELOW = 0.55  # the part of the heat colours on which white text is the clearer
_COLOUR_BAR_HEIGHT = 0.6  # with its numbers and title, below a narrow heat map
_GROUP_WIDTH = 0.8  # of the points of one cell, as a share of the gap between cells
_LEAST_ROWS_HEIGHT = 1  # of a panel with a row for each method

_LEAST_LOG_RATIO = 10  # of the largest value to the smallest
_TICK_GAP = 0.06  # between neighbouring labels
_TICK_WIDTH = 0.5  # of a score on a level scale, with its gap
_SLANT = 40  # degrees
_SLANTED_WIDTH = 1.3  # of a label that does not fit upright


@dataclass(frozen=True)
class _Sheet:
    """What all panels of a figure share."""

    view: View
    plan: SourcePlan
    scores: list[PanelScores]
    styles: dict[int, MethodStyle]  # of the methods to draw, by their column in the scores
    names: list[str]  # of the methods in `styles`
    width: float  # of one panel, roughly
    height: float

    def of_metric(self, metric: str) -> list[PanelScores]:
        return [scores for scores in self.scores if scores.panel.metric == metric]

    def limits(self, metric: str) -> tuple[float, float]:
        """Return the ends of a scale that holds the metric's scores.

        A t interval can reach below 0 or above 100%, where no mean is. The scale stops there.
        """
        scores = self.of_metric(metric)
        means = np.concatenate([panel.mean[panel.scored] for panel in scores])
        if not means.size:
            return 0, 1
        ends = np.concatenate([means, *(np.ravel([panel.low, panel.high]) for panel in scores)])
        low = float(np.nanmin(ends))
        high = float(np.nanmax(ends))
        if means.min() >= 0:
            low = max(low, 0)
        if self.view.metrics[metric].percent and means.max() <= 100:
            high = min(high, 100)
        margin = 0.05 * (high - low or abs(high) or 1)
        return low - margin, high + margin


def source_figure(plan: SourcePlan, scores: list[PanelScores], width: float) -> Figure:
    view = plan.unfolded.view
    kind = plan.plots.kind
    scored = np.vstack([panel.scored for panel in scores])
    columns = np.flatnonzero(scored.any(axis=0)).tolist()
    methods = {column: plan.unfolded.family.shown[column] for column in columns}
    all_styles = parts.method_styles(view, list(filter(plan.is_level, plan.unfolded.family.shown)))
    styles = {column: all_styles[method] for column, method in methods.items()}
    names = [view.method_label(method) for method in methods.values()]

    figure = Figure(figsize=(width, 1))
    further = _add_key(figure, plan, scores, styles, names)
    if kind in ("lines", "points"):
        size = parts.upright_size(plan, width, further)
    else:
        names = [wrapped(name, names_width(width)) for name in names]
        size = _size_beside_names(plan, width, names)
    if kind == "heat map" and width < FULL_WIDTH:
        further += len(plan.grid) * _COLOUR_BAR_HEIGHT
    sheet = _Sheet(view, plan, scores, styles, names, *size)
    slots = parts.add_plots(figure, plan)
    x_title = _x_title(plan)
    for slot, of_panel in zip(slots, scores, strict=True):
        slot.plot.set_xlabel(wrapped(x_title, sheet.width))
        _draw_panel(slot.plot, sheet, of_panel)
        _drop_repeats(slot, plan)
    if kind in ("lines", "points"):
        parts.share_x_title(slots, x_title, sheet.width)
    parts.set_height(figure, [slot.plot for slot in slots], sheet.height, further)
    return figure


def _size_beside_names(plan: SourcePlan, width: float, names: list[str]) -> tuple[float, float]:
    n_columns = len(plan.grid[0])
    room = width - max(map(text_width, names), default=0) - parts.MARGIN
    if plan.plots.kind == "heat map" and width >= FULL_WIDTH:
        room -= n_columns * SCALE_WIDTH
    height = len(names) * (0.85 * n_lines(names) + 0.15) * LINE_HEIGHT
    return room / n_columns - parts.PANEL_GAP, max(height, _LEAST_ROWS_HEIGHT)


def _drop_repeats(slot: parts.Slot, plan: SourcePlan) -> None:
    """Leave out labels that the panel to the left, or the one below, has as well."""
    kind = plan.plots.kind
    if kind in ("dots", "heat map"):
        slot.plot.tick_params(labelleft=slot.left is None)
    else:
        slot.drop_repeated_scale(plan)
    if kind != "dots" and not slot.is_in_last_row:
        slot.plot.set_xlabel("")
    if kind in ("points", "heat map"):
        slot.plot.tick_params(labelbottom=slot.below is None)


def _add_key(
    figure: Figure,
    plan: SourcePlan,
    scores: list[PanelScores],
    styles: dict[int, MethodStyle],
    names: list[str],
) -> float:
    """Return its height."""
    kind = plan.plots.kind
    nowhere = np.array([])
    keys: list[Artist] = []
    labels = []
    if kind in ("lines", "points"):
        for style, name in zip(styles.values(), names, strict=True):
            keys.append(method_line(style, nowhere, nowhere, kind == "lines" or not style.marker))
            labels.append(name)
    if kind != "heat map" and any(panel.partly_failed.any() for panel in scores):
        keys.append(_failure_rings(nowhere, nowhere))
        labels.append("some fits failed")
    return parts.add_legend(figure, keys, labels)


def _draw_panel(plot: Axes, sheet: _Sheet, scores: PanelScores) -> None:
    """Draw one panel: its title, marks and scales."""
    plots = sheet.plan.plots
    title = settings_label(sheet.view, scores.panel.cells[0], plots.across)
    plot.set_title(wrapped(title, sheet.width), y=1)
    if plots.kind == "lines":
        _draw_lines(plot, sheet, scores)
    elif plots.kind == "points":
        _draw_points(plot, sheet, scores)
    elif plots.kind == "dots":
        _draw_dots(plot, sheet, scores)
    else:
        _draw_heat_map(plot, sheet, scores)
    if not scores.scored.any():
        plot.text(0.5, 0.5, "no scores", ha="center", color="0.3", transform=plot.transAxes)


def _draw_lines(plot: Axes, sheet: _Sheet, scores: PanelScores) -> None:
    """Methods that belong to other panels lie behind in grey."""
    (axis,) = sheet.plan.plots.along
    all_x = np.array([float(cell[axis]) for cell in scores.panel.cells])
    ascending = np.argsort(all_x)
    opacity = parts.band_opacity(len(scores.panel.methods))
    for column, style in sheet.styles.items():
        order = ascending[scores.was_run[ascending, column]]  # another family's value is no gap
        x = all_x[order]
        mean, low, high = (part[order, column] for part in (scores.mean, scores.low, scores.high))
        if column not in scores.panel.methods:
            plot.add_line(Line2D(x, mean, color="0.8", linewidth=0.5, zorder=0.8))
            continue
        plot.add_line(method_line(style, x, mean, joined=True))
        has_spread = np.pad(np.isfinite(low), 1)
        if has_spread.any():
            plot.fill_between(x, low, high, color=style.colour, alpha=opacity, linewidth=0)
        # A band needs two neighbouring points, so a lone one gets a bar.
        alone = has_spread[1:-1] & ~has_spread[:-2] & ~has_spread[2:]
        if alone.any():
            plot.vlines(x[alone], low[alone], high[alone], color=style.colour, linewidth=0.8)
        failed = scores.partly_failed[order, column]
        if not style.marker:
            failed[1:] = False
        _ring(plot, x, mean, failed, style.colour)

    values = [float(cell[axis]) for cell in sheet.plan.plots.cells]
    _set_numeric_scale(plot, sheet.view, axis, values, sheet.width)
    _set_scores_upright(plot, sheet, scores.panel.metric)


def _draw_points(plot: Axes, sheet: _Sheet, scores: PanelScores) -> None:
    """The methods stand side by side around each cell's place."""
    for place in range(1, sheet.plan.plots.n_places, 2):
        plot.axvspan(place - 0.5, place + 0.5, color="0.96", linewidth=0, zorder=0)
    places = _set_cells(plot, sheet, scores)
    marked = [column for column, style in sheet.styles.items() if style.marker]
    for column, style in sheet.styles.items():
        if column not in marked:
            _draw_level(plot, sheet, scores, column)
            continue
        x = places + _GROUP_WIDTH * ((marked.index(column) + 0.5) / len(marked) - 0.5)
        mean = scores.mean[:, column]
        plot.add_line(method_line(style, x, mean, joined=False))
        low = scores.low[:, column]
        plot.vlines(x, low, scores.high[:, column], color=style.colour, linewidth=0.8)
        _ring(plot, x, mean, scores.partly_failed[:, column], style.colour)
    _set_scores_upright(plot, sheet, scores.panel.metric)


def _draw_level(plot: Axes, sheet: _Sheet, scores: PanelScores, column: int) -> None:
    """A method that lacks the parameter has one score, which spans all the places."""
    style = sheet.styles[column]
    x = np.array([-0.4, sheet.plan.plots.n_places - 0.6])
    mean, low, high = (part[[0, 0], column] for part in (scores.mean, scores.low, scores.high))
    plot.add_line(method_line(style, x, mean, joined=True))
    opacity = parts.band_opacity(len(sheet.styles))
    plot.fill_between(x, low, high, color=style.colour, alpha=opacity, linewidth=0)
    _ring(plot, x[:1], mean[:1], scores.partly_failed[:1, column], style.colour)


def _draw_dots(plot: Axes, sheet: _Sheet, scores: PanelScores) -> None:
    """The panel has one cell, and each method has a row."""
    for row, (column, style) in enumerate(sheet.styles.items()):
        y = np.array([row])
        mean = scores.mean[:, column]
        plot.add_line(method_line(style, mean, y, joined=False))
        low = scores.low[:, column]
        plot.hlines(y, low, scores.high[:, column], color=style.colour, linewidth=0.8)
        _ring(plot, mean, y, scores.partly_failed[:, column], style.colour)
    metric = scores.panel.metric
    _set_methods(plot, sheet)
    plot.set_xlim(sheet.limits(metric))
    plot.xaxis.set_major_locator(_level_ticks(sheet.width))
    plot.set_xlabel(_metric_title(sheet.view, metric, sheet.width))
    plot.grid()


def _draw_heat_map(plot: Axes, sheet: _Sheet, scores: PanelScores) -> None:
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
    _add_colour_bar(plot, sheet, metric, scale)
    numbers = np.char.mod(f"%.{_decimals(all_means)}f", means)
    longest = max(numbers[np.isfinite(means)], key=len)
    texts = np.where(failed, "*", "")
    if text_width(f"{longest}*" if failed.any() else longest) <= sheet.width / shape[1]:
        texts = np.char.add(numbers, texts)
    is_level = [not style.marker for style in sheet.styles.values()]
    texts[is_level, 1:] = ""  # it was measured once
    _draw_squares(plot, means, texts, scale)


def _add_colour_bar(plot: Axes, sheet: _Sheet, metric: str, scale: Normalize) -> None:
    """In a narrow figure it goes below."""
    colours = ScalarMappable(scale, _HEAT_COLOURS)
    figure = plot.figure
    assert isinstance(figure, Figure)
    if figure.get_figwidth() >= FULL_WIDTH:
        bar = figure.colorbar(colours, ax=plot, pad=0.02)
        bar.set_label(_metric_title(sheet.view, metric, sheet.height))
    else:
        ticks = _level_ticks(sheet.width)
        bar = figure.colorbar(colours, ax=plot, pad=0.01, location="bottom", ticks=ticks)
        bar.set_label(_metric_title(sheet.view, metric, sheet.width))


def _level_ticks(width: float) -> MaxNLocator:
    return MaxNLocator(max(3, int(width / _TICK_WIDTH)), steps=[1, 2, 5, 10])


def _decimals(means: np.ndarray) -> int:
    """Return as many as give the largest two digits."""
    largest = np.nanmax(np.abs(means)) or 1
    return max(0, 1 - int(np.floor(np.log10(largest))))


def _set_cells(plot: Axes, sheet: _Sheet, scores: PanelScores) -> np.ndarray:
    """Name the places along the panel, and return that of each of its cells."""
    plots = sheet.plan.plots
    groups = grouped(plots.cells, plots.along)
    along = plots.named_along
    labels = [settings_label(sheet.view, group[0], along) or "none" for group in groups]
    if _is_along_parameter(sheet.plan):
        labels = [sheet.view.value_label(along[0], group[0][along[0]]) for group in groups]
    _set_text_scale(plot, labels, sheet.width)
    cells = scores.panel.cells
    return np.array([[cell in group for group in groups].index(True) for cell in cells])


def _set_methods(plot: Axes, sheet: _Sheet) -> None:
    plot.set_yticks(range(len(sheet.names)), sheet.names)
    plot.set_ylim(max(len(sheet.names), 1) - 0.5, -0.5)  # the first method on top


def _set_scores_upright(plot: Axes, sheet: _Sheet, metric: str) -> None:
    plot.set_ylim(sheet.limits(metric))
    plot.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    plot.set_ylabel(_metric_title(sheet.view, metric, sheet.height))
    plot.grid(axis="y")


def _failure_rings(x: np.ndarray, y: np.ndarray, colour: str = "black") -> Line2D:
    rings = Line2D(x, y, color=colour, linestyle="none", marker="o", fillstyle="none", zorder=4)
    rings.set(markersize=2.3 * parts.MARKER_SIZE, markeredgewidth=0.8)
    return rings


def _draw_squares(plot: Axes, means: np.ndarray, texts: np.ndarray, scale: Normalize) -> None:
    """The arrays have a row per method."""
    edges = [np.arange(size + 1) - 0.5 for size in reversed(means.shape)]
    plot.pcolormesh(*edges, np.ma.masked_invalid(means), cmap=_HEAT_COLOURS, norm=scale)
    for (row, column), mean in np.ndenumerate(means):
        text = str(texts[row, column])
        if np.isnan(mean) or not text:
            continue
        colour = "white" if scale(mean) < _DARK_BELOW else "black"
        label = plot.text(column, row, text, ha="center", va="center", in_layout=False)
        label.set(size=parts.SMALL_FONT_SIZE, color=colour)


def _ring(plot: Axes, x: np.ndarray, y: np.ndarray, failed: np.ndarray, colour: str) -> None:
    if failed.any():
        plot.add_line(_failure_rings(x[failed], y[failed], colour))


def _metric_title(view: View, metric: str, width: float) -> str:
    shown = view.metrics[metric]
    name = f"{shown.label} (%)" if shown.percent else shown.label
    direction = "higher is better" if shown.greater_is_better else "lower is better"
    if text_width(f"{name}, {direction}") <= width:
        return f"{name}, {direction}"
    return f"{wrapped(name, width)}\n{direction}"


def _is_along_parameter(plan: SourcePlan) -> bool:
    return len(plan.plots.along) == 1 and plan.plots.along[0] in plan.unfolded.axes


def _x_title(plan: SourcePlan) -> str:
    """Cells side by side need none, since their names hold those of their axes."""
    plots = plan.plots
    if plots.kind != "lines" and not _is_along_parameter(plan):
        return ""
    (axis,) = plots.along
    title = plan.unfolded.view.axis_meaning(axis)
    if plots.kind != "lines":
        return title
    label = axis_label(axis)
    is_symbol = label != title and label.lower() not in title.lower().split()
    if is_symbol and not _is_along_parameter(plan):
        title += f",{parts.NO_BREAK}{label}"
    values = [float(cell[axis]) for cell in plots.cells]
    return f"{title} (log scale)" if _wants_log_scale(values) else title


def _wants_log_scale(values: list[float]) -> bool:
    """It does if the values span a power of ten, and lie more evenly on it."""
    distinct = np.unique(values)
    if len(distinct) < 3 or distinct[0] <= 0 or distinct[-1] < _LEAST_LOG_RATIO * distinct[0]:
        return False
    return _widest_gap(np.log(distinct)) < _widest_gap(distinct)


def _widest_gap(ascending: np.ndarray) -> float:
    return float(np.diff(ascending).max() / np.ptp(ascending))


def _set_numeric_scale(
    plot: Axes, view: View, axis: str, values: list[float], width: float
) -> None:
    """Ticks stand at the study's own values where their labels have room."""
    distinct = np.unique(values)
    is_log = _wants_log_scale(values)
    places = np.log(distinct) if is_log else distinct
    margin = 0.06 * np.ptp(places)
    ends = np.array([places[0] - margin, places[-1] + margin])
    if is_log:
        plot.set_xscale("log")
        plot.xaxis.set_minor_locator(NullLocator())
    plot.set_xlim(*(np.exp(ends) if is_log else ends))

    label_width = max(text_width(view.value_label(axis, float(value))) for value in distinct)
    least_gap = (label_width + _TICK_GAP) / width * np.ptp(ends)
    kept = [0]
    for number, place in enumerate(places):
        if place - places[kept[-1]] >= least_gap:
            kept.append(number)
    if is_log or len(kept) == len(distinct):
        plot.set_xticks(distinct[kept])
    else:
        n_gaps = max(2, int(np.ptp(ends) / least_gap))
        whole = bool((distinct == distinct.round()).all())
        plot.xaxis.set_major_locator(MaxNLocator(n_gaps, steps=[1, 2, 5, 10], integer=whole))
    plot.xaxis.set_major_formatter(
        FuncFormatter(lambda value, _: view.value_label(axis, round(value, 12)))
    )


def _set_text_scale(plot: Axes, labels: list[str], width: float) -> None:
    """The labels stand at 0, 1 and so on: level if each word fits, or else slanted or on end."""
    gap = width / len(labels)
    places = range(len(labels))
    slanted = [wrapped(label, _SLANTED_WIDTH) for label in labels]
    # The first slanted label reaches out to the left, which a narrow plot cannot afford.
    may_slant = width >= 2 * max(map(text_width, slanted))
    if all(text_width(word) <= gap - _TICK_GAP for label in labels for word in label.split(" ")):
        plot.set_xticks(places, [wrapped(label, gap - _TICK_GAP) for label in labels])
    elif may_slant and n_lines(slanted) * LINE_HEIGHT <= gap * sin(radians(_SLANT)):
        plot.set_xticks(places, slanted, rotation=_SLANT, ha="right", rotation_mode="anchor")
    else:
        plot.set_xticks(places, slanted if n_lines(slanted) * LINE_HEIGHT <= gap else labels)
        plot.tick_params(axis="x", labelrotation=90)
    plot.set_xlim(-0.5, len(labels) - 0.5)
