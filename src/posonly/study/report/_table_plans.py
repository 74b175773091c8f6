"""Which tables a study has, and their names. No score is needed, and planning loads this."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import product
from math import ceil
from typing import TypeVar

from posonly.study.config import Coordinates
from posonly.study.report._outputs import OutputFile, check_distinct
from posonly.study.report._view import View, cells_from, sources_of
from posonly.study.statistics import SELECTION_METRICS, Analysis, Family

Item = TypeVar("Item")

TABLES_DOCUMENT = OutputFile("tables.tex", "A LaTeX document of all the tables.")

# A larger table is split, so that each piece fits a page. A column's width depends on its heading.
_MAX_ROWS = 48
_MAX_METHOD_COLUMNS = 13
_MAX_CELL_COLUMNS = 8
_MAX_SOURCE_COLUMNS = 5


@dataclass(frozen=True)
class TablePlan(ABC):
    family: Family
    name: str

    @property
    def path(self) -> str:
        return str(self.family.folder / "tables" / f"{self.name}.tex")

    @abstractmethod
    def describe(self, view: View) -> str:
        """Say in plain text what the table holds."""


@dataclass(frozen=True)
class DatasetsPlan(TablePlan):
    def describe(self, view: View) -> str:
        return "The data sets that were drawn from each source."


@dataclass(frozen=True)
class PartsPlan(TablePlan):
    candidates: list[str]

    def describe(self, view: View) -> str:
        return "The parameters and mean scores of the candidates for selection."


@dataclass(frozen=True)
class SelectionPlan(TablePlan):
    metric: str
    candidates: list[str]
    baselines: list[str]

    def describe(self, view: View) -> str:
        return f"The best of the candidates by {view.metric_label(self.metric)}, in each cell."


@dataclass(frozen=True)
class ScoresPlan(TablePlan):
    metric: str
    sources: list[str]  # of the whole table
    cells: list[Coordinates]  # of this piece
    methods: list[str]  # of this piece

    def describe(self, view: View) -> str:
        metric = view.metric_label(self.metric)
        return f"{view.sources_label(self.sources)}: mean {metric} by cell and method."


@dataclass(frozen=True)
class CostsPlan(TablePlan):
    sources: list[str]

    def describe(self, view: View) -> str:
        return f"Milliseconds per fit on {', '.join(self.sources)}."


def table_files(view: View, analysis: Analysis) -> list[OutputFile]:
    """Return exactly the files that `write_tables` writes, whatever the scores."""
    files = [TABLES_DOCUMENT]
    for plan in plan_tables(view, analysis):
        files.append(OutputFile(plan.path, plan.describe(view), plan.family.comparison))
    check_distinct(files)
    return files


def plan_tables(view: View, analysis: Analysis) -> list[TablePlan]:
    """In the order of the document."""
    plans: list[TablePlan] = [plan_datasets(analysis), *plan_selection(analysis)]
    for family in analysis.families:
        plans += plan_scores(view, analysis, family)
        plans += plan_costs(analysis, family)
    return plans


def plan_datasets(analysis: Analysis) -> DatasetsPlan:
    return DatasetsPlan(analysis.families[0], "datasets")


def plan_selection(analysis: Analysis) -> list[TablePlan]:
    if analysis.selection is None:
        return []
    study = analysis.families[0]
    candidates = analysis.selection.candidates
    baselines = analysis.selection.baselines
    plans: list[TablePlan] = [PartsPlan(study, "parts", candidates)]
    for metric in SELECTION_METRICS:
        plans.append(SelectionPlan(study, f"selection-{metric}", metric, candidates, baselines))
    return plans


def plan_scores(view: View, analysis: Analysis, family: Family) -> list[ScoresPlan]:
    """For each metric, a table per source and, under single-sample, one of them all."""
    cells = analysis.cells_of(family)
    sources = sources_of(cells)
    subjects = [(source, [source]) for source in sources]
    if len(sources) > 1 and not view.case_control:
        subjects.append(("all-sources", sources))

    plans = []
    for metric in family.metrics:
        for subject, shown_sources in subjects:
            pieces = _score_pieces(view, cells_from(shown_sources, cells), family.shown)
            names = _numbered(f"{subject}-{metric}", len(pieces))
            for name, (some_cells, methods) in zip(names, pieces, strict=True):
                plans.append(ScoresPlan(family, name, metric, shown_sources, some_cells, methods))
    return plans


def plan_costs(analysis: Analysis, family: Family) -> list[CostsPlan]:
    pieces = _split(sources_of(analysis.cells_of(family)), _MAX_SOURCE_COLUMNS)
    names = _numbered("costs", len(pieces))
    return [CostsPlan(family, name, sources) for name, sources in zip(names, pieces, strict=True)]


def _score_pieces(
    view: View, cells: list[Coordinates], methods: list[str]
) -> list[tuple[list[Coordinates], list[str]]]:
    """Cells are rows under case-control, and columns under single-sample."""
    if view.case_control:
        return list(product(_split(cells, _MAX_ROWS), _split(methods, _MAX_METHOD_COLUMNS)))
    return list(product(_split(cells, _MAX_CELL_COLUMNS), _split(methods, _MAX_ROWS)))


def _split(items: list[Item], most: int) -> list[list[Item]]:
    """Split into as few pieces as `most` allows, of about equal size."""
    n_pieces = ceil(len(items) / most)
    size = ceil(len(items) / n_pieces)
    return [items[start : start + size] for start in range(0, len(items), size)]


def _numbered(name: str, n_pieces: int) -> list[str]:
    if n_pieces == 1:
        return [name]
    return [f"{name}-{number}" for number in range(1, n_pieces + 1)]
