"""Draw the scores of one panel."""

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D

from posonly.study.report.figures._scores import PanelScores
from posonly.study.report.figures._styles import MethodStyle

Styles = dict[int, MethodStyle]  # of the methods to draw, by their column in the scores

HEAT_COLOURS = colormaps["viridis"]  # its lightness rises steadily, so it reads in grey
_MARKER_SIZE = 3.5
_STAR_SIZE = 5  # a star looks smaller than other markers of its size
_GROUP_WIDTH = 0.8  # of the points of one cell, as a share of the gap between cells
_BAND_OPACITY = 0.16
_ALL_BANDS_OPACITY = 1.2  # shared among many bands, so that where they overlap stays pale
_DARK_BELOW = 0.55  # the part of the heat colours on which white text is the clearer


def method_line(style: MethodStyle, x: np.ndarray, y: np.ndarray, joined: bool) -> Line2D:
    """NaN breaks the line."""
    return Line2D(
        x,
        y,
        color=style.colour,
        linestyle=style.dashes if joined else "none",
        linewidth=1,
        marker=style.marker,
        markersize=_STAR_SIZE if style.marker == "*" else _MARKER_SIZE,
        markerfacecolor=style.fill,
        markeredgewidth=0.8,
        zorder=3,
    )


def failure_rings(x: np.ndarray, y: np.ndarray, colour: str = "black") -> Line2D:
    rings = Line2D(x, y, color=colour, linestyle="none", marker="o", fillstyle="none", zorder=4)
    rings.set(markersize=2.3 * _MARKER_SIZE, markeredgewidth=0.8)
    return rings


def draw_lines(plot: Axes, scores: PanelScores, x: np.ndarray, styles: Styles) -> None:
    """Methods that belong to other panels lie behind in grey."""
    order = np.argsort(x)
    x = x[order]
    opacity = min(_BAND_OPACITY, _ALL_BANDS_OPACITY / len(scores.panel.methods))
    for column, style in styles.items():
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
        _ring(plot, x, mean, scores.partly_failed[order, column], style.colour)


def draw_points(plot: Axes, scores: PanelScores, places: np.ndarray, styles: Styles) -> None:
    """The methods stand side by side around each cell's place."""
    for number, (column, style) in enumerate(styles.items()):
        x = places + _GROUP_WIDTH * ((number + 0.5) / len(styles) - 0.5)
        mean = scores.mean[:, column]
        plot.add_line(method_line(style, x, mean, joined=False))
        low = scores.low[:, column]
        plot.vlines(x, low, scores.high[:, column], color=style.colour, linewidth=0.8)
        _ring(plot, x, mean, scores.partly_failed[:, column], style.colour)


def draw_dots(plot: Axes, scores: PanelScores, styles: Styles) -> None:
    """The panel has one cell, and each method has a row."""
    for row, (column, style) in enumerate(styles.items()):
        y = np.array([row])
        mean = scores.mean[:, column]
        plot.add_line(method_line(style, mean, y, joined=False))
        low = scores.low[:, column]
        plot.hlines(y, low, scores.high[:, column], color=style.colour, linewidth=0.8)
        _ring(plot, mean, y, scores.partly_failed[:, column], style.colour)


def draw_squares(plot: Axes, means: np.ndarray, texts: np.ndarray, scale: Normalize) -> None:
    """The arrays have a row per method."""
    edges = [np.arange(size + 1) - 0.5 for size in reversed(means.shape)]
    plot.pcolormesh(*edges, np.ma.masked_invalid(means), cmap=HEAT_COLOURS, norm=scale)
    for (row, column), mean in np.ndenumerate(means):
        text = str(texts[row, column])
        if np.isnan(mean) or not text:
            continue
        colour = "white" if scale(mean) < _DARK_BELOW else "black"
        plot.text(column, row, text, ha="center", va="center", size=7, c=colour, in_layout=False)


def _ring(plot: Axes, x: np.ndarray, y: np.ndarray, failed: np.ndarray, colour: str) -> None:
    if failed.any():
        plot.add_line(failure_rings(x[failed], y[failed], colour))
