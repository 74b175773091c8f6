"""A figure of the curves that methods kept: a panel for each curve and cell."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from posonly.study.report import figure_parts as parts
from posonly.study.report.figure_captions import curve_label
from posonly.study.report.figure_layout import CurvePlan, scale_of
from posonly.study.report.view import View

_N_MARKERS = 4  # on a line, by which it is known in grey
_LEAST_LOG_RATIO = 100  # of the largest mean to the smallest
_LEAST_LOG_LENGTHS = 20  # the ratio of the longest method's last step to the shortest's
_LARGEST = 1e100  # a diverging curve ends here, before the scale overflows
_MARGIN = 0.05  # of a scale
_TICK_HEIGHT = 0.2  # inches, with the gap to the next
_TICK_GAP = 0.15


def curve_figure(
    view: View, plan: CurvePlan, curves: list[dict[str, pd.DataFrame]], width: float
) -> Figure:
    """`curves` has each panel's, by method."""
    styles = parts.method_styles(view)
    drawn = [name for name in plan.family.shown if any(name in panel for panel in curves)]
    nowhere = np.array([])
    keys: list[Artist] = [parts.method_line(styles[name], nowhere, nowhere, True) for name in drawn]
    names = [view.method_label(method) for method in drawn]
    if any(len(_first_stop(curve)) for panel in curves for curve in panel.values()):
        keys.append(_stroke(nowhere, nowhere, "black"))
        names.append("first fit stops")
    figure = Figure(figsize=(width, 1))
    legend_height = parts.add_legend(figure, keys, names)
    panel_width, height = parts.upright_size(plan, width, legend_height)

    by_scale: dict[tuple[str, int], list[pd.DataFrame]] = {}
    for panel, of_panel in zip(plan.panels, curves, strict=True):
        by_scale.setdefault(scale_of(panel, plan.plots), []).extend(of_panel.values())
    slots = parts.add_plots(figure, plan)
    for slot, of_panel in zip(slots, curves, strict=True):
        plot = slot.plot
        title = parts.settings_label(view, slot.panel.cells[0], plan.plots.across)
        plot.set_title(parts.wrapped(title, panel_width), y=1)
        if not any(curve["mean"].notna().any() for curve in of_panel.values()):
            plot.text(0.5, 0.5, "no curves", ha="center", color="0.3", transform=plot.transAxes)
        alike = by_scale[scale_of(slot.panel, plan.plots)]
        _set_steps(plot, alike, panel_width)
        _set_values(plot, alike, curve_label(slot.panel.metric), height)
        for number, (method, curve) in enumerate(of_panel.items()):
            _draw_curve(plot, curve, styles[method], number, len(of_panel))
        slot.drop_repeated_scale(plan)
        if slot.below and scale_of(slot.below, plan.plots) == scale_of(slot.panel, plan.plots):
            plot.set_xlabel("")
    parts.set_height(figure, [slot.plot for slot in slots], height, legend_height)
    return figure


def _draw_curve(
    plot: Axes, curve: pd.DataFrame, style: parts.MethodStyle, number: int, n_curves: int
) -> None:
    steps = curve["step"].to_numpy()
    mean, low, high = (_column([curve], name) for name in ("mean", "low", "high"))
    line = parts.method_line(style, steps, mean, joined=True)
    # Each line's markers are set off from the others', so that they do not hide one another.
    shares = (np.arange(_N_MARKERS) + (number + 0.5) / n_curves) / _N_MARKERS
    finite = np.flatnonzero(np.isfinite(mean))
    if len(finite):
        along = np.log(steps[finite]) if plot.get_xscale() == "log" else steps[finite]
        marked = np.searchsorted(along, along[0] + shares * (along[-1] - along[0]))
        line.set_markevery(np.unique(finite[marked]).tolist())
    plot.add_line(line)
    opacity = parts.band_opacity(n_curves)
    plot.fill_between(steps, low, high, color=style.colour, alpha=opacity, linewidth=0)
    stop = _first_stop(curve)
    plot.add_line(_stroke(steps[stop], mean[stop], style.colour))


def _first_stop(curve: pd.DataFrame) -> np.ndarray:
    """Return the place of the last step that all fits reach, if some go further."""
    all_run = (curve["n_running"] == curve["n_fits"]).to_numpy()
    return np.flatnonzero(all_run[:-1] & ~all_run[1:])


def _stroke(x: np.ndarray, y: np.ndarray, colour: str) -> Line2D:
    return Line2D(x, y, color=colour, ls="none", marker="|", ms=9, markeredgewidth=1.2, zorder=4)


def _column(curves: Iterable[pd.DataFrame], name: str) -> np.ndarray:
    values = np.concatenate([np.array([]), *(curve[name].to_numpy() for curve in curves)])
    return np.where(np.abs(values) <= _LARGEST, values, np.nan)


def _set_steps(plot: Axes, curves: list[pd.DataFrame], width: float) -> None:
    steps = _column(curves, "step")
    lasts = [curve["step"].iloc[-1] for curve in curves]
    is_log = bool(curves) and steps.min() > 0 and max(lasts) >= _LEAST_LOG_LENGTHS * min(lasts)
    plot.set_xscale("log" if is_log else "linear")
    plot.set_xlim(*_limits(steps, is_log))
    label_width = parts.text_width(_number(round(max(lasts, default=0)))) + _TICK_GAP
    _set_ticks(plot.xaxis, is_log, int(width / label_width), whole=not (steps % 1).any())
    plot.set_xlabel(parts.wrapped("step (log scale)" if is_log else "step", width))


def _set_values(plot: Axes, curves: list[pd.DataFrame], name: str, height: float) -> None:
    """The scale follows no band below zero where the means stay above it."""
    means = _column(curves, "mean")
    means = means[~np.isnan(means)]
    least = means.min(initial=np.inf)
    is_log = least > 0 and means.max(initial=0) >= _LEAST_LOG_RATIO * least
    ends = np.concatenate([means, _column(curves, "high")])
    if not is_log:
        ends = np.append(ends, _column(curves, "low").clip(min=0 if least >= 0 else -_LARGEST))
    plot.set_yscale("log" if is_log else "linear")
    plot.set_ylim(*_limits(ends[~np.isnan(ends)], is_log))
    _set_ticks(plot.yaxis, is_log, int(height / _TICK_HEIGHT), whole=False)
    plot.set_ylabel(parts.wrapped(f"{name} (log scale)" if is_log else name, height))
    plot.grid(axis="y")


def _limits(values: np.ndarray, is_log: bool) -> np.ndarray:
    if not len(values):
        return np.array([0, 1])
    places = np.log(values) if is_log else values
    margin = _MARGIN * (np.ptp(places) or abs(places[0]) or 1)
    ends = np.array([places.min() - margin, places.max() + margin])
    return np.asarray(np.exp(ends) if is_log else ends)


def _set_ticks(axis: Axis, is_log: bool, most: int, whole: bool) -> None:
    """Numbers are written out, since an exponent would be set below 7 points."""
    most = min(max(most, 2), 6)
    even = MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1 if whole else 2)
    axis.set_major_locator(LogLocator(numticks=most + 1) if is_log else even)
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: _number(value)))


def _number(value: float) -> str:
    return f"{value + 0:,.6g}".replace("-", "\N{MINUS SIGN}")
