"""What all of a study's figures share: the type, the methods' looks, panels, and the legend.

Text is measured and wrapped here, since matplotlib wraps only at the figure's edge, and takes a
label with two dollar signs for mathematics when it does. Widths and heights are in inches.
"""

import textwrap
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import ceil

import matplotlib
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path

from posonly.files.plots import plot_style
from posonly.study.config.cells import Coordinates
from posonly.study.report.design import bias_goes_without_saying
from posonly.study.report.figure_layout import (
    FULL_WIDTH,
    LEGEND_KEY_WIDTH,
    MOST_HEIGHT,
    SCALE_WIDTH,
    GridPlan,
    Panel,
    is_number,
    n_scales,
    scale_of,
)
from posonly.study.report.view import View

# In points. The smaller is still above 7 where LaTeX shrinks 3.25 inches to a column of 3.18.
_FONT_SIZE = 8
SMALL_FONT_SIZE = 7.5
LINE_HEIGHT = 0.145
_DPI = 150  # of the PNG, which is for screens
_POINTS_PER_INCH = 72
NO_BREAK = "\N{NO-BREAK SPACE}"
MARGIN = 0.1  # beside text that spans the figure
_LEGEND_NAME_WIDTH = 2.55  # so that the full width has room for two columns

PANEL_GAP = 0.15
_PANEL_HEIGHTS = (2.2, 1.85, 1.45, 1.05)  # by the number of rows
_LEAST_HEIGHT = 0.9  # of a panel; "higher is better" fits beside it
_MOST_ASPECT = 0.55  # of a panel's height to the figure's width
_TEXT_HEIGHT = 0.5  # of a panel's title and scale, roughly
_ROW_GAP = 0.12

MARKER_SIZE = 3.5
_STAR_SIZE = 5  # a star looks smaller than other markers of its size
_BAND_OPACITY = 0.18  # of one alone


_Dashes = tuple[float, tuple[float, ...]]

# Okabe and Ito's and Paul Tol's colours for colour-blind readers, in an order in which each is
# clearly lighter or darker than the one before.
COLOURS = ("#332288", "#D55E00", "#56B4E9", "#882255", "#E69F00", "#0072B2", "#44AA99")
# There is one more marker than there are colours, so a marker comes back in another colour.
_MARKERS = "os^Dv<>*"
_DASHES: tuple[_Dashes, ...] = ((0, ()), (0, (4, 1.5)), (0, (5, 1.2, 1, 1.2)), (0, (2, 1.2)))
_REFERENCE_MARKERS = "x+1234"
_REFERENCE_COLOURS = ("black", "0.45")
_REFERENCE_DASHES: _Dashes = (0, (1, 1.5))
_LEVEL_DASHES: tuple[_Dashes, ...] = (
    _REFERENCE_DASHES,
    (0, (7, 2)),
    (0, (4, 1.2, 1, 1.2, 1, 1.2)),
    (0, (3, 3)),
    (0, (1, 1, 1, 4)),
    (0, (8, 1.2, 2, 1.2)),
)


@contextmanager
def journal_style(width: float) -> Iterator[None]:
    """Whatever a matplotlibrc says, the page is as wide as the figure and all text has one size."""
    with plot_style(SMALL_FONT_SIZE if width < FULL_WIDTH else _FONT_SIZE, _DPI):
        for group in ("axes", "xtick", "ytick", "figure"):
            matplotlib.rc(group, labelsize="medium")
        matplotlib.rc("legend", fontsize="medium")
        matplotlib.rc("axes.formatter", useoffset=False)
        matplotlib.rc("savefig", bbox="standard")
        yield


@dataclass(frozen=True)
class MethodStyle:
    colour: str
    marker: str
    fill: str
    dashes: _Dashes


def method_styles(view: View, level: Collection[str] = ()) -> dict[str, MethodStyle]:
    """Marker, fill and dashes tell up to 32 methods apart with no colour at all.

    Methods that share a heading, such as one wrapper over two classifiers, share colour and marker.
    Those that are `level` have no marker, which would stand for a measurement at each value.
    """
    references = [method for method in view.methods if view.methods[method].sees_true_classes]
    others = [method for method in view.methods if method not in references]
    styles = {}
    for number, method in enumerate(references):
        colour = _REFERENCE_COLOURS[number % len(_REFERENCE_COLOURS)]
        marker = _REFERENCE_MARKERS[number % len(_REFERENCE_MARKERS)]
        styles[method] = MethodStyle(colour, marker, colour, _REFERENCE_DASHES)

    headings = list(dict.fromkeys(map(view.method_heading, others)))
    # Where headings are shared, dashes are kept for telling the sharers apart.
    dashes_step = 1 if len(headings) == len(others) else 0
    uses: Counter[str] = Counter()
    for method in others:
        number = headings.index(view.method_heading(method))
        colour = COLOURS[number % len(COLOURS)]
        marker = _MARKERS[number % len(_MARKERS)]
        fill = "white" if uses[marker] % 2 else colour
        dashes = _DASHES[(uses[marker] + dashes_step * number) % len(_DASHES)]
        styles[method] = MethodStyle(colour, marker, fill, dashes)
        uses[marker] += 1

    first = 0 if set(references) & set(level) else 1  # dots are for those that see true classes
    for number, method in enumerate([name for name in styles if name in level], first):
        dashes = _LEVEL_DASHES[number % len(_LEVEL_DASHES)]
        styles[method] = replace(styles[method], marker="", dashes=dashes)
    return styles


def method_line(style: MethodStyle, x: np.ndarray, y: np.ndarray, joined: bool) -> Line2D:
    """NaN breaks the line."""
    return Line2D(
        x,
        y,
        color=style.colour,
        linestyle=style.dashes if joined else "none",
        linewidth=1,
        marker=style.marker,
        markersize=_STAR_SIZE if style.marker == "*" else MARKER_SIZE,
        markerfacecolor=style.fill,
        markeredgewidth=0.8,
        zorder=3 if style.marker else 2,
    )


def band_opacity(n_bands: int) -> float:
    """Where many overlap, a light line must still show in grey."""
    return _BAND_OPACITY / n_bands**0.5


def settings_label(view: View, cell: Coordinates, axes: list[str]) -> str:
    """No line breaks between a number and its name."""
    settings = []
    for axis in axes:
        is_implied = axis == "bias" and "labelling" in axes and bias_goes_without_saying(cell)
        if axis in cell and not is_implied:
            setting = view.setting_label(axis, cell[axis])
            if is_number(cell[axis]):
                setting = NO_BREAK.join(setting.rsplit(" ", 2))
            settings.append(setting)
    return ", ".join(settings)


def text_width(text: str) -> float:
    widths = [
        text_to_path.get_text_width_height_descent(line, FontProperties(), ismath=False)[0]
        for line in text.splitlines()
    ]
    return max(widths, default=0) / _POINTS_PER_INCH


def wrapped(text: str, width: float) -> str:
    """Break it into lines no wider than `width`."""
    lines = text
    n_characters = len(text)
    while n_characters > 1 and (actual := text_width(lines)) > width:
        n_characters = max(1, min(n_characters - 1, int(n_characters * width / actual) + 1))
        lines = textwrap.fill(text, n_characters)
    return lines


def n_lines(texts: list[str]) -> int:
    """Return how many lines the tallest has."""
    return max((len(text.splitlines()) for text in texts), default=0)


def add_legend(figure: Figure, keys: list[Artist], names: list[str]) -> float:
    """Put it below the plots, in as few rows as fit, and return its height."""
    if not keys:
        return 0
    room = figure.get_figwidth() - MARGIN
    most = _LEGEND_NAME_WIDTH if figure.get_figwidth() >= FULL_WIDTH else room - LEGEND_KEY_WIDTH
    names = [wrapped(name, most) for name in names]
    widths = np.array([text_width(name) + LEGEND_KEY_WIDTH for name in names])
    n_columns = 1
    for n_rows in range(len(names), 0, -1):
        columns = np.array_split(widths, ceil(len(names) / n_rows))
        if sum(column.max() for column in columns) <= room:
            n_columns = len(columns)
    legend = figure.legend(
        keys,
        ["name"] * len(keys),
        loc="outside lower center",
        ncols=n_columns,
        handlelength=2.8,
        handletextpad=0.4,
        columnspacing=1,
        labelspacing=0.3,
        borderpad=0.1,
        borderaxespad=0.3,
    )
    # Set afterwards, since some releases of matplotlib drop a name that starts with "_".
    for text, name in zip(legend.get_texts(), names, strict=True):
        text.set_text(name)
    return legend.get_window_extent().height / figure.dpi + MARGIN


def add_heading(figure: Figure, heading: str, colour: str = "black") -> None:
    """Put it above the plots, and make the figure taller by as much."""
    text = wrapped(heading, figure.get_figwidth() - 2 * MARGIN)
    figure.suptitle(text, size="medium", color=colour)
    figure.set_figheight(figure.get_figheight() + n_lines([text]) * LINE_HEIGHT + MARGIN)


def upright_size(plan: GridPlan, width: float, legend_height: float) -> tuple[float, float]:
    """Return the rough width and the height of a panel that has a scale on its left."""
    n_rows = len(plan.grid)
    room = width - n_scales(plan.grid, plan.plots) * SCALE_WIDTH
    panel_width = (room + PANEL_GAP) / len(plan.grid[0]) - PANEL_GAP
    heights = [
        _PANEL_HEIGHTS[n_rows - 1],
        _MOST_ASPECT * width,
        panel_width,
        (MOST_HEIGHT - legend_height) / n_rows - _TEXT_HEIGHT,
    ]
    return panel_width, max(min(heights), _LEAST_HEIGHT)


@dataclass(frozen=True)
class Slot:
    """A panel's plot, and what its neighbours show already."""

    panel: Panel
    plot: Axes
    left: Panel | None
    below: Panel | None
    is_in_last_row: bool

    def drop_repeated_scale(self, plan: GridPlan) -> None:
        if self.left and scale_of(self.left, plan.plots) == scale_of(self.panel, plan.plots):
            self.plot.tick_params(labelleft=False)
            self.plot.set_ylabel("")


def add_plots(figure: Figure, plan: GridPlan) -> list[Slot]:
    """Return one for each of the plan's panels."""
    grid = plan.grid
    places = figure.add_gridspec(len(grid), len(grid[0]))
    slots = []
    for row, panels in enumerate(grid):
        for column, panel in enumerate(panels):
            if panel is not None:
                left = panels[column - 1] if column else None
                is_last = row == len(grid) - 1
                below = None if is_last else grid[row + 1][column]
                plot = figure.add_subplot(places[row, column])
                slots.append(Slot(panel, plot, left, below, is_last))
    return slots


def share_x_title(slots: list[Slot], title: str, panel_width: float) -> None:
    """A title that takes several lines under each plot of the last row is given once for all."""
    first, *further = [slot for slot in slots if slot.is_in_last_row]
    if not further or not all(slot.left for slot in further) or text_width(title) <= panel_width:
        return
    plots = [slot.plot for slot in (first, *further)]
    for plot in plots:
        plot.set_xlabel("")
    middle = 0.5 if len(plots) % 2 else 1 + PANEL_GAP / panel_width / 2  # in widths of its plot
    title = wrapped(title, len(plots) * panel_width)
    plots[(len(plots) - 1) // 2].set_xlabel(title, x=middle)


def set_height(figure: Figure, plots: list[Axes], plot_height: float, further: float) -> None:
    """Make room for each row of plots with its text above and below, and for `further` inches."""
    above: dict[int, float] = {}
    below: dict[int, float] = {}
    for plot in plots:
        place = plot.get_subplotspec()
        assert place is not None
        row = place.rowspan.start
        scale = plot.xaxis.get_tightbbox()
        title = n_lines([plot.get_title()]) * LINE_HEIGHT
        above[row] = max(above.get(row, 0), title)
        below[row] = max(below.get(row, 0), (scale.height / figure.dpi + MARGIN) if scale else 0)
    rows = len(above) * (plot_height + _ROW_GAP) + sum(above.values()) + sum(below.values())
    figure.set_figheight(rows + further)
