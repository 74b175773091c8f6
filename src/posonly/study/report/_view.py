"""What presenting a study takes, beside its numbers. Planning loads this, so it stays light."""

from dataclasses import dataclass, field
from typing import Literal

from posonly.study.config import Coordinates
from posonly.study.statistics import Family

_METRIC_LABELS = {"f1": "F", "f1_unlabelled": "F on the unlabelled rows", "auc": "AUC"}


@dataclass(frozen=True)
class TableStyle:
    decimals: int = 2
    font_size: str = "scriptsize"  # a LaTeX size, without its backslash


@dataclass(frozen=True)
class MethodView:
    label: str | None = None
    group: str | None = None  # a heading over its column
    params: dict[str, object] = field(default_factory=dict)
    supervised: bool = False
    population_param: str | None = None


@dataclass(frozen=True)
class CellGroup:
    """Cells of one source that were asked for together: a row of the table of data sets."""

    cells: list[Coordinates]
    replicates: int
    n_unlabelled: int | None = None  # under case-control
    # How each cell is simulated. This is only recorded, in provenance.json.
    designs: list[dict[str, object]] = field(default_factory=list)

    @property
    def source(self) -> str:
        return str(self.cells[0]["source"])

    @property
    def n_datasets(self) -> int:
        return len(self.cells) * self.replicates


@dataclass(frozen=True)
class View:
    """All that comes from the config alone.

    Every cell has the axis `source`. Under case-control it also has `n_labelled` and `prior`, and
    under single-sample `labelling` and `bias`.
    """

    title: str
    seed: int
    folds: int
    scheme: Literal["case-control", "single-sample"]
    source_labels: dict[str, str]
    methods: dict[str, MethodView]
    cell_groups: list[CellGroup]
    narrowing_note: str = ""
    comparison_titles: dict[str, str] = field(default_factory=dict)  # by default, the name
    metric_labels: dict[str, str] = field(default_factory=dict)  # by default, ours or the id

    @property
    def case_control(self) -> bool:
        return self.scheme == "case-control"

    def title_of(self, family: Family) -> str:
        if family.comparison is None:
            return self.title
        return self.comparison_titles.get(family.comparison, family.comparison)

    def method_label(self, method: str) -> str:
        return self.methods[method].label or method

    def metric_label(self, metric: str) -> str:
        return (_METRIC_LABELS | self.metric_labels).get(metric, metric)

    def sources_label(self, sources: list[str]) -> str:
        if len(sources) == 1:
            return self.source_labels[sources[0]]
        return "All sources"

    def cell_label(self, cell: Coordinates) -> str:
        """Name a single-sample cell within its source. A lone bias of 0 or 1 is left out."""
        n_biases = 0
        for group in self.cell_groups:
            if group.source == cell["source"]:
                n_biases += sum(other["labelling"] == cell["labelling"] for other in group.cells)
        if n_biases == 1 and cell["bias"] in (0, 1):
            return str(cell["labelling"])
        return f"{cell['labelling']} {cell['bias']:.0%}"

    def pu_methods(self, family: Family) -> list[str]:
        """Return the tested methods that never see a true class."""
        return [method for method in family.tested if not self.methods[method].supervised]


def sources_of(cells: list[Coordinates]) -> list[str]:
    return list(dict.fromkeys(str(cell["source"]) for cell in cells))


def cells_from(sources: list[str], cells: list[Coordinates]) -> list[Coordinates]:
    return [cell for cell in cells if cell["source"] in sources]
