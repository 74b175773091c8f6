"""Which figures a study has, their names, and their panels. Only curves need the results.

Widths and heights are in inches. Text is not measured here, so its size is a generous guess.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from math import ceil, isfinite
from typing import Literal

import pandas as pd

from posonly._utils.errors import InputError, suggest
from posonly.study.config.cells import AxisValue, Coordinates
from posonly.study.report import design
from posonly.study.report.parameters import Unfolded, as_written, parameter_axes, unfold
from posonly.study.report.results import Results
from posonly.study.report.view import FigureLayout, OutputFile, View, check_distinct, even_pieces
from posonly.study.statistics.plan import Analysis, Family, cell_places

# Lines along a numeric axis; the methods' points side by side for each cell; a row for each
# method in a single cell; a row for each method and a column for each cell.
Kind = Literal["lines", "points", "dots", "heat map"]

FULL_WIDTH = 6.5  # the text of a journal's page; in a narrower figure, panels are rearranged
MOST_HEIGHT = 6.4  # leaves room on a page for the caption and the note
SCALE_WIDTH = 0.68  # a scale's numbers and title
LEGEND_KEY_WIDTH = 0.48  # a sample of the line, and the gaps around it
_NAMES_WIDTH = 2.4  # the most that methods' names take beside their rows,
_NAMES_SHARE = 0.6  # and their greatest share of the figure
_CHARACTER_WIDTH = 1 / 15
_LINE_HEIGHT = 0.14
_LEAST_PANEL_WIDTH = 1.2  # with the gap beside it
_LEAST_PANEL_HEIGHT = 1.4  # with its title and scale
_LEAST_NAMED_WIDTH = 0.15  # of a place along a plot, whose name then stands on end

_MOST_POINTS = 90  # more markers than this would touch, across the full width
_MOST_LINES = 15  # more methods than this are spread over several plots,
_LINES_WHEN_SPREAD = 8  # with up to this many in each
_PREFERRED_X = ("prior", "share", "bias")  # of axes that give equally long lines
_MOST_SIZE_RATIO = 30  # of curves that share a scale

# What stays legible on one page.
_MOST_ROWS = 4
_MOST_COLUMNS = 4
_MOST_WRAPPED = 3  # columns, where the number is ours to choose
_MOST_TEXT_LINES = 50  # of methods' names, down a page
_TEXT_LINES_AROUND = 5  # a plot's title and scale
_LEAST_PLACE_WIDTH = 8  # in points side by side, so that a cell's name fits below them
_MOST_SQUARES = 16  # of heat maps, across a page, each with room for its number

FIGURES_DOCUMENT = OutputFile("figures.tex", "A LaTeX document of all the figures.")
PSEUDO_F_METHODS = ("pnb", "ptan")
_PICTURES = ("png", "pdf")  # those of `save_figure`
_UNSAFE = re.compile(r"[^a-z0-9_.]+")  # in the names of files, where a curve's name goes
_MOST_PANELS = 6  # with more, each metric gets a figure of its own


@dataclass(frozen=True)
class Plots:
    """Cells that are all drawn in one way."""

    kind: Kind
    along: list[str]  # the axes that vary within a plot; lines have exactly one
    groups: list[list[Coordinates]]  # the cells of each plot
    n_methods: int

    @property
    def method_sets(self) -> list[list[int]]:
        """The methods that share a plot, by their place among those shown."""
        methods = list(range(self.n_methods))
        return _spread_out(methods) if self.kind == "lines" else [methods]

    @property
    def cells(self) -> list[Coordinates]:
        return [cell for group in self.groups for cell in group]

    @property
    def named_along(self) -> list[str]:
        """The axes by which the places along a plot are named."""
        return design.beside_cases(self.along, self.cells) if "case" in self.along else self.along

    @property
    def across(self) -> list[str]:
        """The axes that vary from plot to plot."""
        firsts = [group[0] for group in self.groups]
        varying = design.varying_axes(firsts, design.present_axes(self.cells))
        return [axis for axis in varying if axis not in self.along]

    @property
    def n_places(self) -> int:
        """How many values there are along the plots."""
        return len(design.grouped(self.cells, self.along))


@dataclass(frozen=True)
class Panel:
    metric: str  # or a curve's name
    cells: list[Coordinates]
    methods: list[int]  # by their place among those shown

    def value(self, name: str) -> AxisValue | None:
        """`name` is "metric", "method", or an axis that is the same throughout the panel."""
        if name == "metric":
            return self.metric
        if name == "method":
            return self.methods[0]
        return self.cells[0].get(name)


Grid = list[list[Panel | None]]  # None where the study has no such cells
_Key = tuple[int, ...]  # of a row or column of the grid


@dataclass(frozen=True)
class FigurePlan:
    """A figure. One that is no `GridPlan` is the critical-difference diagram."""

    family: Family
    name: str
    description: str
    sources: list[str]

    @property
    def stem(self) -> str:
        """The path without its suffix."""
        return str(self.family.folder / "figures" / self.name)


@dataclass(frozen=True)
class GridPlan(FigurePlan):
    """Panels of one source, or of all if the layout places `source`."""

    plots: Plots  # also those of the figures that this one continues, or that continue it
    grid: Grid

    @property
    def panels(self) -> list[Panel]:
        return [panel for row in self.grid for panel in row if panel]

    @property
    def metrics(self) -> list[str]:
        return list(dict.fromkeys(panel.metric for panel in self.panels))

    @property
    def cells(self) -> list[Coordinates]:
        return [cell for panel in self.panels for cell in panel.cells]


@dataclass(frozen=True)
class SourcePlan(GridPlan):
    """The scores. Its cells and methods are those of `unfolded`."""

    unfolded: Unfolded = field(compare=False)

    def is_level(self, series: str) -> bool:
        """Does the series lack the parameter along the plots?"""
        return any(axis in self.plots.along for axis in self.unfolded.lacks(series))


@dataclass(frozen=True)
class CurvePlan(GridPlan):
    """The kept curves, with one cell in each panel."""


def figure_files(view: View, analysis: Analysis) -> list[OutputFile]:
    """Return the files that `write_figures` writes whatever the results: all but the curves."""
    files = [FIGURES_DOCUMENT]
    for family in analysis.families:
        _check_figure_layout(view, analysis, family)
        for plan in plan_figures(view, analysis, family):
            for suffix in (*_PICTURES, "tex"):
                path = f"{plan.stem}.{suffix}"
                files.append(OutputFile(path, plan.description, family.comparison))
    check_distinct(files)
    return files


def plan_figures(view: View, analysis: Analysis, family: Family) -> list[FigurePlan]:
    """Return those that need no results: the scores, and then the ranks."""
    layout = view.layout_of(family).figures
    unfolded = unfold(view, analysis, family, [layout.x, *_placed_in_grid(layout)])
    cells = unfolded.analysis.cells_of(family)
    sources = design.sources_of(cells)
    plans: list[FigurePlan] = []
    for some_cells in _by_source(cells, layout):
        first, *further = _plan_scores(unfolded, family, some_cells)
        plans.append(first)
        for plan in further:
            # A source that happens to have this name keeps it.
            plans.append(replace(plan, name=f"{plan.name}-part1") if plan.name in sources else plan)
    if len(view.pu_methods(family)) > 1:
        metric = view.metric_label(family.metrics[0])
        description = f"The methods' mean ranks by {metric} over the sources."
        plans.append(FigurePlan(family, "critical-difference", description, sources))
    return plans


def _by_source(cells: list[Coordinates], layout: FigureLayout) -> list[list[Coordinates]]:
    together = "source" in [layout.x, *_placed_in_grid(layout)]
    return design.grouped(cells, [] if together else ["source"])


def _base_name(cells: list[Coordinates]) -> str:
    sources = design.sources_of(cells)
    return sources[0] if len(sources) == 1 else "all-sources"


def _numbered(name: str, earlier: list[str]) -> str:
    """Return the name with its part's number, and add it to the `earlier` ones."""
    earlier.append(name)
    part = earlier.count(name)
    return name if part == 1 else f"{name}-part{part}"


def _plan_scores(
    unfolded: Unfolded, family: Family, cells: list[Coordinates]
) -> Iterator[SourcePlan]:
    """The first figure has the bare name. A further one adds its scheme, metric or part."""
    view = unfolded.view
    layout = view.layout_of(family).figures
    labels = [view.method_label(series) for series in unfolded.family.shown]
    # The schemes have different axes, so they share a figure only along one that is asked for.
    together = layout.x is not None and "scheme" in [layout.x, *_placed_in_grid(layout)]
    schemes = design.grouped(cells, [] if together or layout.x == "case" else ["scheme"])
    names: list[str] = []
    for of_scheme in schemes:
        base = _base_name(cells)
        if of_scheme is not schemes[0]:
            base += f"-{of_scheme[0]['scheme']}"
        shares = _share_out(of_scheme, layout, len(labels))
        for plots in (piece for share in shares for piece in _cut(share, layout.width, labels)):
            for metrics in _metrics_by_figure(family.metrics, plots, layout):
                name = base if metrics[0] == family.metrics[0] else f"{base}-{metrics[0]}"
                panels = [Panel(*key) for key in product(metrics, plots.groups, plots.method_sets)]
                for grid in _arrange(plots, panels, layout, labels):
                    sources, shown = _sources_and_metrics(grid)
                    scores = ", ".join(map(view.metric_label, shown))
                    about = f"{view.sources_label(sources)}: each method's mean {scores}."
                    numbered = _numbered(name, names)
                    yield SourcePlan(family, numbered, about, sources, plots, grid, unfolded)


def _metrics_by_figure(metrics: list[str], plots: Plots, layout: FigureLayout) -> list[list[str]]:
    if "metric" in _placed_in_grid(layout):
        return [metrics]
    n_panels = len(metrics) * len(plots.groups) * len(plots.method_sets)
    if plots.kind != "heat map" and (n_panels <= _MOST_PANELS or len(plots.groups) == 1):
        return [metrics]
    return [[metric] for metric in metrics]


def _sources_and_metrics(grid: Grid) -> tuple[list[str], list[str]]:
    panels = [panel for row in grid for panel in row if panel]
    sources = design.sources_of([cell for panel in panels for cell in panel.cells])
    return sources, list(dict.fromkeys(panel.metric for panel in panels))


def plan_curves(results: Results, family: Family) -> list[CurvePlan]:
    """Only training tells whether `keep` gives curves, so these are not among `figure_files`."""
    view = results.view
    if not results.analysis.has_curves:
        return []
    layout = view.layout_of(family).figures
    taken = [plan.name for plan in plan_figures(view, results.analysis, family)]
    kept = results.mean_curves[results.mean_curves["method"].isin(family.shown)]
    plans = []
    for cells in _by_source(results.analysis.cells_of(family), layout):
        places = cell_places(kept, cells, results.analysis.axes)
        rows = kept[places >= 0]
        if rows.empty:
            continue
        groups = [[cells[place]] for place in sorted(set(places) - {-1})]
        sets = {
            str(name): _of_one_size(own, family) for name, own in rows.groupby("curve", sort=False)
        }
        labels = [view.method_label(method) for method in rows["method"].unique()]
        plots = Plots("lines", [], groups, len(labels))
        for number, curves in enumerate(_metrics_by_figure(list(sets), plots, layout)):
            name = f"curves-{_base_name(cells)}"
            if number:
                name += f"-{_UNSAFE.sub('-', curves[0].lower())}"
            panels = [Panel(c, group, own) for c in curves for group in groups for own in sets[c]]
            for grid in _arrange(plots, panels, layout, labels):
                sources, shown = _sources_and_metrics(grid)
                about = f"{view.sources_label(sources)}: each method's mean {', '.join(shown)}."
                plans.append(CurvePlan(family, _numbered(name, taken), about, sources, plots, grid))
    return plans


def _of_one_size(curve: pd.DataFrame, family: Family) -> list[list[int]]:
    """Return the methods that share a panel. A far larger curve would flatten the others."""
    sizes = curve["mean"].abs().groupby(curve["method"]).median().fillna(0).sort_values()
    sets: list[list[int]] = []
    least = 0.0
    for method, size in sizes.items():
        if not sets or size > _MOST_SIZE_RATIO * least > 0:
            sets.append([])
            least = 0
        least = least or size
        sets[-1].append(family.shown.index(str(method)))
    return [piece for methods in sorted(map(sorted, sets)) for piece in _spread_out(methods)]


def _spread_out(methods: list[int]) -> list[list[int]]:
    return even_pieces(methods, _LINES_WHEN_SPREAD) if len(methods) > _MOST_LINES else [methods]


def pseudo_f_figure_files(sizes: Iterable[int]) -> list[OutputFile]:
    """Return the files that `write_pseudo_f_figures` writes for these values of `n_labelled`."""
    files = []
    for size in dict.fromkeys(sizes):
        for method in PSEUDO_F_METHODS:
            description = (
                f"Actual F and pseudo F against the training prior: {method.upper()}, "
                f"{size:,} known positives."
            )
            stem = pseudo_f_stem(method, size)
            files += [OutputFile(f"{stem}.{suffix}", description) for suffix in _PICTURES]
    return files


def pseudo_f_stem(method: str, size: int) -> str:
    return f"figures/{method}-{size}"


def _check_figure_layout(view: View, analysis: Analysis, family: Family) -> None:
    """Refuse a layout of figures that cannot be followed."""
    layout = view.layout_of(family).figures
    axes = [*design.KNOWN_AXES, *analysis.axes, *parameter_axes(view), *view.other_axes]
    taken = design.varying_axes(analysis.cells, analysis.axes)
    block = "figures"
    if family.comparison is not None and view.layout_of(family).figures != view.layout.figures:
        block = f"comparisons.{family.comparison}.figures"
    entries = [
        (f"{block}.x", [] if layout.x is None else [layout.x], [*axes, "method"]),
        (f"{block}.rows", layout.rows or [], [*axes, "metric"]),
        (f"{block}.columns", layout.columns or [], [*axes, "metric"]),
    ]
    placed: dict[str, str] = {}
    for key, names, valid in entries:
        for name in names:
            if name not in valid:
                hint = suggest(name, as_written(valid, taken))
                raise InputError(f"{key} cannot be {name!r}. {hint}")
            if name in placed:
                (written,) = as_written([name], taken)
                raise InputError(f"{written!r} is placed twice: in {placed[name]} and in {key}.")
            placed[name] = key


def _placed_in_grid(layout: FigureLayout) -> list[str]:
    return [*(layout.rows or []), *(layout.columns or [])]


def _share_out(cells: list[Coordinates], layout: FigureLayout, n_methods: int) -> list[Plots]:
    """Cells that lack the layout's `x` are drawn apart, along an axis of their own."""
    varying = design.varying_axes(cells, design.present_axes(cells))
    if layout.x == "method":
        return [_plots(cells, [], layout, n_methods)]
    with_x = [cell for cell in cells if layout.x in cell]
    if layout.x is None or not design.varying_axes(with_x, [layout.x]):
        free = [axis for axis in varying if axis not in _placed_in_grid(layout)]
        return [_plots(cells, _choose_along(cells, free), layout, n_methods)]
    shares = [_plots_along_x(with_x, layout.x, layout, n_methods)]
    others = [cell for cell in cells if layout.x not in cell]
    if others:
        shares += _share_out(others, layout, n_methods)
    return shares


def _plots_along_x(cells: list[Coordinates], x: str, layout: FigureLayout, n_methods: int) -> Plots:
    """If no two cells share a value of x, they make one line, whatever else changes with it."""
    x_tells_all_apart = len(design.grouped(cells, [x])) == len(cells)
    if x_tells_all_apart and _is_numeric(cells, x) and not _placed_in_grid(layout):
        return Plots("lines", [x], [cells], n_methods)
    return _plots(cells, _along_x(cells, x, layout), layout, n_methods)


def _plots(
    cells: list[Coordinates], along: list[str], layout: FigureLayout, n_methods: int
) -> Plots:
    groups = _groups_along(cells, along)
    if not along:
        return Plots("dots", along, groups, n_methods)
    if len(along) == 1 and _is_numeric(cells, along[0]):
        return Plots("lines", along, groups, n_methods)
    if len(design.grouped(cells, along)) * n_methods <= _most_points(layout.width):
        return Plots("points", along, groups, n_methods)
    return Plots("heat map", along, groups, n_methods)


def _most_points(width: float) -> int:
    return round(_MOST_POINTS * (width - SCALE_WIDTH) / (FULL_WIDTH - SCALE_WIDTH))


def names_width(width: float) -> float:
    """Return the most that methods' names take beside their rows, in a figure of this width."""
    return min(_NAMES_WIDTH, _NAMES_SHARE * width)


def _cut(plots: Plots, width: float, labels: list[str]) -> list[Plots]:
    """Places whose names would overlap go into further figures."""
    if plots.kind in ("lines", "dots"):
        return [plots]
    room = width - SCALE_WIDTH
    if plots.kind == "heat map":
        room = width - min(names_width(width), _CHARACTER_WIDTH * max(map(len, labels)))
        room -= SCALE_WIDTH if width >= FULL_WIDTH else _LEAST_NAMED_WIDTH  # the colour bar's place
    pieces = []
    places = design.grouped(plots.cells, plots.along)
    for some in even_pieces(places, int(room / _LEAST_NAMED_WIDTH)):
        groups = [[c for c in group if any(c in place for place in some)] for group in plots.groups]
        pieces.append(replace(plots, groups=[group for group in groups if group]))
    return pieces


def _choose_along(cells: list[Coordinates], free: list[str]) -> list[str]:
    """Take the axis that gives the longest lines; if lines would be mere points, take all."""
    numeric = [axis for axis in free if _is_numeric(cells, axis)]
    numeric.sort(key=lambda axis: (len(_groups_along(cells, [axis])), axis not in _PREFERRED_X))
    if numeric and 2 * len(_groups_along(cells, numeric[:1])) <= len(cells):
        return numeric[:1]
    if len(_groups_along(cells, free)) == len(cells):
        return []
    return free


def _along_x(cells: list[Coordinates], x: str, layout: FigureLayout) -> list[str]:
    """A text axis takes along those that follow from it, such as a share that one rule has."""
    if _is_numeric(cells, x):
        return [x]
    n_values = len(design.grouped(cells, [x]))
    free = [axis for axis in design.present_axes(cells) if axis not in _placed_in_grid(layout)]
    varying = design.varying_axes(cells, free)
    if x == "case":  # a case of several cells takes several places
        return [axis for axis in varying if axis != "source"]
    return [axis for axis in varying if len(design.grouped(cells, [x, axis])) == n_values]


def _groups_along(cells: list[Coordinates], along: list[str]) -> list[list[Coordinates]]:
    return design.grouped(cells, [axis for axis in design.present_axes(cells) if axis not in along])


def _is_numeric(cells: list[Coordinates], axis: str) -> bool:
    return all(is_number(cell.get(axis)) for cell in cells)


def is_number(value: AxisValue | None) -> bool:
    if isinstance(value, bool):
        return False
    return isinstance(value, int | float) and isfinite(value)


def _arrange(
    plots: Plots, panels: list[Panel], layout: FigureLayout, labels: list[str]
) -> list[Grid]:
    """Return a grid for each page. `labels` are the methods'."""
    # Panels that share a scale stay together. For curves, that takes the same methods.
    names = (
        ["metric", *plots.across, "method"] if plots.along else ["metric", "method", *plots.across]
    )
    asked_rows = [name for name in layout.rows or [] if name in names]
    asked_columns = [name for name in layout.columns or [] if name in names]
    grid = _grid(panels, *_place(panels, names, asked_rows, asked_columns))
    most_rows = _most_rows(plots, layout.width, labels)
    most_columns = _most_columns(plots)
    has_holes = len(panels) < len(grid) * len(grid[0])
    if layout.width < FULL_WIDTH:
        grid = _narrowed(grid, plots, layout.width, keeps_rows=bool(asked_rows) or not has_holes)
    elif not asked_rows and (len(grid) == 1 or (has_holes and not asked_columns)):
        grid = _wrap(grid, most_columns if asked_columns else min(most_columns, _MOST_WRAPPED))
    pages = []
    for some_rows in even_pieces(grid, most_rows):
        for numbers in even_pieces(list(range(len(grid[0]))), most_columns):
            page = [[row[number] for number in numbers] for row in some_rows]
            pages.append([row for row in page if any(row)])
    return [page for page in pages if page]


def _narrowed(grid: Grid, plots: Plots, width: float, keeps_rows: bool) -> Grid:
    """Break rows that are too long for the width, as little as will do."""
    candidates = [grid] if keeps_rows else []
    for n_columns in range(min(len(grid[0]), _most_columns(plots)), 0, -1):
        parts = [[row] for row in grid] if keeps_rows else [grid]
        rows = [row for part in parts for row in _wrap(part, n_columns)]
        longest = max(map(len, rows))
        candidates.append([row + [None] * (longest - len(row)) for row in rows])
    fitting = (own for own in candidates if _least_width(own, plots, width) <= width)
    return next(fitting, candidates[-1])


def _least_width(grid: Grid, plots: Plots, width: float) -> float:
    panel = _LEAST_PANEL_WIDTH
    if plots.kind == "points":
        n_points = plots.n_places * max(plots.n_methods, _LEAST_PLACE_WIDTH)
        panel = max(panel, n_points * FULL_WIDTH / _MOST_POINTS)
    if plots.kind == "heat map":
        panel = max(panel, plots.n_places * FULL_WIDTH / _MOST_SQUARES)
    if plots.kind in ("dots", "heat map"):
        return names_width(width) + len(grid[0]) * panel
    return n_scales(grid, plots) * SCALE_WIDTH + len(grid[0]) * panel


def scale_of(panel: Panel, plots: Plots) -> tuple[str, int]:
    """Panels with the same key share a scale. Curves have one for each set of methods."""
    return panel.metric, 0 if plots.along else panel.methods[0]


def n_scales(grid: Grid, plots: Plots) -> int:
    """Return how many columns have an upright scale. A panel shares a like one to its left."""
    columns = set()
    for row in grid:
        keys = [panel and scale_of(panel, plots) for panel in row]
        changes = enumerate(zip([None, *keys], keys, strict=False))
        columns |= {column for column, (before, key) in changes if key and key != before}
    return len(columns)


def _place(
    panels: list[Panel], names: list[str], rows: list[str], columns: list[str]
) -> tuple[list[str], list[str]]:
    """Add to the rows and columns those of the other names that tell panels apart."""
    left: list[str] = []
    for name in names:
        placed = rows + columns + left
        if len(set(_keys(panels, [*placed, name]))) > len(set(_keys(panels, placed))):
            left.append(name)
    if left and not columns:
        columns = [left.pop()]
    return left + rows, columns


def _keys(panels: list[Panel], names: list[str]) -> list[_Key]:
    """Return keys that sort numbers by size, and all else as the config lists it."""
    keys: list[_Key] = [() for _ in panels]
    for name in names:
        values = [panel.value(name) for panel in panels]
        order = list(dict.fromkeys(values))
        if all(map(is_number, order)):
            order.sort(key=lambda value: float(value or 0))
        keys = [(*key, order.index(value)) for key, value in zip(keys, values, strict=True)]
    return keys


def _grid(panels: list[Panel], rows: list[str], columns: list[str]) -> Grid:
    row_keys = _keys(panels, rows)
    column_keys = _keys(panels, columns)
    by_place = dict(zip(zip(row_keys, column_keys, strict=True), panels, strict=True))
    return [
        [by_place.get((row, column)) for column in sorted(set(column_keys))]
        for row in sorted(set(row_keys))
    ]


def _most_columns(plots: Plots) -> int:
    """Return how many such plots stay legible across the full width."""
    if plots.kind == "lines":
        return _MOST_COLUMNS
    if plots.kind == "points":
        n_points = plots.n_places * max(plots.n_methods, _LEAST_PLACE_WIDTH)
        return _within(_MOST_POINTS // n_points, _MOST_WRAPPED)
    if plots.kind == "dots":
        return _MOST_WRAPPED
    return _within(_MOST_SQUARES // plots.n_places, _MOST_WRAPPED)


def _most_rows(plots: Plots, width: float, labels: list[str]) -> int:
    """Return how many such plots stay legible down a page."""
    longest = _CHARACTER_WIDTH * max(map(len, labels))
    if plots.kind in ("dots", "heat map"):
        n_lines = plots.n_methods * ceil(round(longest / names_width(width), 6))
        return _within(_MOST_TEXT_LINES // (n_lines + _TEXT_LINES_AROUND), _MOST_ROWS)
    if width >= FULL_WIDTH:
        return _MOST_ROWS
    names_in_a_row = max(1, width // (longest + LEGEND_KEY_WIDTH))
    legend = _LINE_HEIGHT * ceil(len(labels) / names_in_a_row)
    return _within(int((MOST_HEIGHT - legend) / _LEAST_PANEL_HEIGHT), _MOST_ROWS)


def _within(number: int, most: int) -> int:
    return min(max(number, 1), most)


def _wrap(grid: Grid, most_columns: int) -> Grid:
    """Set the panels one after another, in rows as even as they can be."""
    panels: list[Panel | None] = [panel for row in grid for panel in row if panel]
    rows = even_pieces(panels, most_columns)
    return [row + [None] * (len(rows[0]) - len(row)) for row in rows]
