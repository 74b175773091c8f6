"""Which tables a study has, their names, and where each axis goes. No score is needed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import sha256
from itertools import product
from typing import Literal

from posonly._utils.errors import InputError, suggest
from posonly.study.config.cells import HALF_METRICS, AxisValue, Coordinates
from posonly.study.report import design
from posonly.study.report.latex import latex_label
from posonly.study.report.parameters import Unfolded, as_written, parameter_axes, unfold
from posonly.study.report.view import OutputFile, TableLayout, View, check_distinct, even_pieces
from posonly.study.statistics.plan import Analysis, Family, Selection

METHOD = "method"
METRIC = "metric"
_DEFAULT_PANELS = ["source", METRIC]

TableKind = Literal[
    "datasets",
    "parts",
    "selection",
    "by-case",
    "scores",
    "all-sources",
    "by-source",
    "ranks",
    "wins",
    "costs",
]

TABLES_DOCUMENT = OutputFile("tables.tex", "A LaTeX document of all the tables.")
PROTOCOL = OutputFile("protocol.tex", "The protocol in prose, for a paper.")
REFERENCES = OutputFile("references.bib", "The works that protocol.tex cites.")

# Under the default layout a larger table takes several files. Papers input them by name, so these
# numbers must not change. Fitting the page is a separate step, within each file.
_MAX_ROWS = 48
_MAX_METHOD_COLUMNS = 13
_MAX_CELL_COLUMNS = 8
_MAX_SOURCES_IN_COSTS = 5

# In the names of files. Capitals count as unsafe, since some file systems ignore case.
_UNSAFE = re.compile(r"[^a-z0-9_.]+")
_LONGEST_VALUE = 40
_LONGEST_NAME = 200  # file systems allow 255 bytes
_DIGEST_LENGTH = 6
_NAMED_SAFELY = ("source", "metric")  # the config restricts these


@dataclass(frozen=True)
class Placement:
    """Rows and columns list their outermost name first. Together they tell all entries apart."""

    rows: list[str]
    columns: list[str]
    chosen_by_user: list[str]
    in_caption: Coordinates  # axes with one value, in all the cells that have them


@dataclass(frozen=True)
class TablePlan:
    """One file, and the cells, methods and metrics that its table is about."""

    kind: TableKind
    family: Family
    name: str
    description: str  # a short title, in plain text
    cells: list[Coordinates]
    methods: list[str]
    metrics: list[str]

    @property
    def sources(self) -> list[str]:
        return design.sources_of(self.cells)

    @property
    def path(self) -> str:
        return str(self.family.folder / "tables" / f"{self.name}.tex")

    def label(self, view: View) -> str:
        """Return its key for LaTeX, which no other study's or comparison's table has."""
        return latex_label("tab", view.name, self.family.comparison, self.name)


@dataclass(frozen=True)
class ScoresPlan(TablePlan):
    """Its layout is of the `places` and `series`, in which the placed parameters are unfolded."""

    placement: Placement
    unfolded: Unfolded
    places: list[Coordinates]
    series: list[str]


def table_files(view: View, analysis: Analysis) -> list[OutputFile]:
    """Return exactly the files that `write_tables` writes, whatever the scores."""
    files = [TABLES_DOCUMENT, PROTOCOL, REFERENCES]
    for plan in plan_tables(view, analysis):
        files.append(OutputFile(plan.path, plan.description, plan.family.comparison))
    check_distinct(files)
    return files


def plan_tables(view: View, analysis: Analysis) -> list[TablePlan]:
    """In the order of the document."""
    _check_layouts(view, analysis)
    study = analysis.families[0]
    description = "The data sets that were drawn from each source."
    plans = [TablePlan("datasets", study, "datasets", description, analysis.cells, [], [])]
    if analysis.selection:
        plans += _plan_selection(view, analysis, analysis.selection)
    for family in analysis.families:
        plans += _plan_family(view, analysis, family)
    return plans


def _plan_selection(view: View, analysis: Analysis, selection: Selection) -> Iterator[TablePlan]:
    study = analysis.families[0]
    cells = analysis.cells
    description = "The parameters and mean scores of the candidates for selection."
    yield TablePlan(
        "parts", study, "parts", description, cells, selection.candidates, study.metrics
    )

    cells = [cell for cell in cells if cell["scheme"] == "single-sample"]
    methods = list(dict.fromkeys(selection.candidates + selection.baselines))
    for metric in HALF_METRICS:
        name = f"selection-{metric}"
        description = f"The best of the candidates by {view.metric_label(metric)}, in each cell."
        yield TablePlan("selection", study, name, description, cells, methods, [metric])


def _plan_family(view: View, analysis: Analysis, family: Family) -> Iterator[TablePlan]:
    cells = analysis.cells_of(family)
    sources = design.sources_of(cells)
    labels = {metric: view.metric_label(metric) for metric in family.metrics}

    in_cases = [cell for cell in cells if "case" in cell]
    if in_cases:
        for metric, label in labels.items():
            name = f"by-case-{metric}"
            description = f"Mean {label} by case and method."
            yield TablePlan("by-case", family, name, description, in_cases, family.shown, [metric])

    yield from plan_scores(view, analysis, family)

    if len(sources) > 1:
        for metric, label in labels.items():
            name = f"by-source-{metric}"
            description = f"Mean {label} by source and method, with mean ranks."
            yield TablePlan("by-source", family, name, description, cells, family.shown, [metric])
    if len(sources) > 1 and len(family.tested) > 1:
        description = "Each method's mean rank over the sources."
        yield TablePlan("ranks", family, "ranks", description, cells, family.tested, family.metrics)

    for metric, label in labels.items():
        tested = family.tested_on(metric)
        if len(tested) > 1 and family.against in (None, *tested):
            name = f"wins-ties-losses-{metric}"
            description = f"Wins, ties and losses by {label}."
            yield TablePlan("wins", family, name, description, cells, tested, [metric])

    files = even_pieces(sources, _MAX_SOURCES_IN_COSTS)
    for name, its_sources in zip(_numbered("costs", len(files)), files, strict=True):
        named = ", ".join(view.source_labels[source] for source in its_sources)
        description = f"Milliseconds per fit on {named}."
        its_cells = [cell for source in its_sources for cell in design.cells_from([source], cells)]
        yield TablePlan("costs", family, name, description, its_cells, family.shown, [])


def plan_scores(view: View, analysis: Analysis, family: Family) -> list[ScoresPlan]:
    """A table for each panel. By default, single-sample sources also share one for each metric."""
    layout = view.layout_of(family).tables
    placed = [*(layout.rows or []), *(layout.columns or []), *(layout.panels or [])]
    unfolded = unfold(view, analysis, family, placed)
    cells = unfolded.analysis.cells_of(unfolded.family)
    sources = design.sources_of(cells)
    gathers = _is_default(layout) and design.all_under("single-sample", cells) and len(sources) > 1
    plans: list[ScoresPlan] = []
    for panel, its_cells in _panels(_panel_names(layout), cells, unfolded.family):
        plans += _plan_panel(unfolded, family, panel, its_cells, gathered=False)
        if gathers and panel["source"] == sources[-1]:
            of_metric = {METRIC: panel[METRIC]}
            plans += _plan_panel(unfolded, family, of_metric, cells, gathered=True)
    return plans


def _panels(
    names: list[str], cells: list[Coordinates], family: Family
) -> list[tuple[Coordinates, list[Coordinates]]]:
    """Return each panel's values, in the order of `names`, and its cells."""
    metrics = family.metrics if METRIC in names else family.metrics[:1]
    methods = family.shown if METHOD in names else family.shown[:1]
    cells_by_panel: dict[tuple[object, ...], tuple[Coordinates, list[Coordinates]]] = {}
    for metric, method, cell in product(metrics, methods, cells):
        point = cell | {METRIC: metric, METHOD: method}
        panel = {name: point[name] for name in names if name in point}
        _, its_cells = cells_by_panel.setdefault(tuple(panel.items()), (panel, []))
        its_cells.append(cell)
    return list(cells_by_panel.values())


def _plan_panel(
    unfolded: Unfolded,
    family: Family,
    panel: Coordinates,
    cells: list[Coordinates],
    gathered: bool,
) -> Iterator[ScoresPlan]:
    view = unfolded.view
    layout = view.layout_of(family).tables
    metrics = [str(panel[METRIC])] if METRIC in panel else family.metrics
    shown = [str(panel[METHOD])] if METHOD in panel else unfolded.family.shown
    shown = [series for series in shown if unfolded.methods_in(cells, [series])]
    if not shown:  # a panel of one series, at a value that only others have
        return
    placement = place(layout, cells, len(metrics))
    files = _files(unfolded.analysis, cells, shown) if _is_default(layout) else [(cells, shown)]
    stem = f"all-sources-{_panel_name(panel)}" if gathered else _panel_name(panel)
    for name, (places, series) in zip(_numbered(stem, len(files)), files, strict=True):
        yield ScoresPlan(
            kind="all-sources" if gathered else "scores",
            family=family,
            name=name,
            description=_describe(view, panel, cells, metrics),
            cells=unfolded.original_cells(places),
            methods=unfolded.methods_in(places, series),
            metrics=metrics,
            placement=placement,
            unfolded=unfolded,
            places=places,
            series=series,
        )


def _describe(view: View, panel: Coordinates, cells: list[Coordinates], metrics: list[str]) -> str:
    subject = [view.sources_label(design.sources_of(cells))]
    for name, value in panel.items():
        if name == METHOD:
            subject.append(view.method_label(str(value)))
        elif name not in ("source", METRIC):
            subject.append(view.setting_label(name, value))
    labels = ", ".join(map(view.metric_label, metrics))
    return f"{', '.join(subject)}: mean {labels} by cell and method."


def _files(
    analysis: Analysis, cells: list[Coordinates], methods: list[str]
) -> list[tuple[list[Coordinates], list[str]]]:
    if design.all_under("case-control", analysis.cells):
        most_cells, most_methods = _MAX_ROWS, _MAX_METHOD_COLUMNS
    elif design.all_under("single-sample", analysis.cells):
        most_cells, most_methods = _MAX_CELL_COLUMNS, _MAX_ROWS
    else:
        return [(cells, methods)]
    return list(product(even_pieces(cells, most_cells), even_pieces(methods, most_methods)))


def _panel_name(panel: dict[str, AxisValue]) -> str:
    """Return a name such as "magic-f1" or "magic-n_labelled-100-f1"."""
    parts = []
    for axis, value in panel.items():
        if axis in _NAMED_SAFELY:
            parts.append(str(value))
        else:
            parts += [_safe(axis), _safe(str(value))]
    name = "-".join(parts) or "scores"
    if len(name) > _LONGEST_NAME:
        return f"{name[:_LONGEST_NAME]}-{_digest(name)}"
    return name


def _safe(text: str) -> str:
    """Text that must be changed gets a digest, so that two values never share a name."""
    safe = _UNSAFE.sub("-", text.lower())[:_LONGEST_VALUE].strip("-")
    if safe == text:
        return text
    return f"{safe}-{_digest(text)}".lstrip("-")


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:_DIGEST_LENGTH]


def _numbered(name: str, n_files: int) -> list[str]:
    if n_files == 1:
        return [name]
    return [f"{name}-{number}" for number in range(1, n_files + 1)]


def _check_layouts(view: View, analysis: Analysis) -> None:
    axes = [*design.KNOWN_AXES, *analysis.axes, *view.other_axes]
    known = list(dict.fromkeys([METHOD, METRIC, *axes, *parameter_axes(view)]))
    _check_layout(view.layout.tables, "tables", known)
    for name, layout in view.comparison_layouts.items():
        _check_layout(layout.tables, f"comparisons.{name}.tables", known)


def _check_layout(layout: TableLayout, key: str, known: list[str]) -> None:
    places = {"rows": layout.rows, "columns": layout.columns, "panels": layout.panels}
    placed: dict[str, str] = {}
    for place, names in places.items():
        for name in names or []:
            if name not in known:
                hint = suggest(name, as_written(known))
                raise InputError(f"{key}.{place}: there is no axis {name!r}. {hint}")
            if name in placed:
                raise InputError(
                    f"{key}.{place}: {name!r} is already in {key}.{placed[name]}. Place it once."
                )
            placed[name] = place


def _is_default(layout: TableLayout) -> bool:
    return layout.rows is None and layout.columns is None and layout.panels is None


def _panel_names(layout: TableLayout) -> list[str]:
    if layout.panels is not None:
        return layout.panels
    placed = [*(layout.rows or []), *(layout.columns or [])]
    return [name for name in _DEFAULT_PANELS if name not in placed]


def place(layout: TableLayout, cells: list[Coordinates], n_metrics: int) -> Placement:
    """Complete the layout for one panel. Axes that it leaves out go across from the methods."""
    axes = design.present_axes(cells)
    present = [*axes, METHOD, METRIC]
    rows = [name for name in layout.rows or [] if name in present]
    columns = [name for name in layout.columns or [] if name in present]
    chosen = rows + columns
    unplaced = design.beside_cases([axis for axis in axes if axis not in chosen], cells)
    in_caption = _single_valued(unplaced, cells)
    shown = [axis for axis in unplaced if axis not in in_caption]
    if not _bias_is_worth_saying(cells):
        shown = [axis for axis in shown if axis != "bias"]
        in_caption.pop("bias", None)

    if METHOD not in [*chosen, *_panel_names(layout)]:
        side = rows if _methods_go_in_rows(rows, columns, cells) else columns
        side.append(METHOD)
    for axis in shown:
        _insert(axis, columns if METHOD in rows else rows, present)
    if METRIC not in chosen and n_metrics > 1:
        columns = [METRIC, *columns]
    return Placement(rows, columns, chosen, in_caption)


def _insert(axis: str, side: list[str], usual_order: list[str]) -> None:
    """Put it outside the first name that usually lies within it."""
    within = usual_order[usual_order.index(axis) :]
    places = [place for place, name in enumerate(side) if name in within]
    side.insert(min(places, default=len(side)), axis)


def _methods_go_in_rows(rows: list[str], columns: list[str], cells: list[Coordinates]) -> bool:
    """They take a side that is still free. Case-control cells are many, so they go down."""
    if rows or columns:
        return not rows
    return len(cells) == 1 or design.all_under("single-sample", cells)


def _single_valued(axes: list[str], cells: list[Coordinates]) -> Coordinates:
    """Leave out an axis whose presence is all that tells two cells apart."""
    telling = design.all_telling_axes(cells)
    values = {}
    for axis in axes:
        having = [cell for cell in cells if axis in cell]
        if axis not in telling and not design.varying_axes(having, [axis]):
            values[axis] = having[0][axis]
    return values


def _bias_is_worth_saying(cells: list[Coordinates]) -> bool:
    if "bias" in design.all_telling_axes(cells):
        return True
    return any("bias" in cell and not design.bias_goes_without_saying(cell) for cell in cells)
