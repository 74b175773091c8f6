"""What presenting a study takes beside its numbers: its labels, its layouts and its files."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from math import ceil
from typing import NamedTuple, Self, TypeVar

from posonly._utils.errors import InputError
from posonly.catalogue import CRITERION_NAMES
from posonly.study.config.cells import (
    ORACLES,
    TRUE_PRIOR,
    AxisValue,
    Bold,
    Coordinates,
    Population,
    Spread,
    StudyProtocol,
)
from posonly.study.report.design import PRIOR_FROM, PRIOR_SCALE, SELECT_BY, axis_label, axis_meaning
from posonly.study.statistics.plan import Analysis, Family

_Item = TypeVar("_Item")

# How an axis's value is shown: alone, in percent, or before a noun.
_SELF_EXPLAINING = ("source", "case", "scheme", "labelling", SELECT_BY, PRIOR_FROM)
_IN_PERCENT = ("share", "bias")
_COUNTS = ("n_positives", "n_negatives")


class Latex(NamedTuple):
    """A piece that goes into LaTeX unescaped."""

    code: str


class Text(str):
    """Plain text, with the pieces that LaTeX shows in its place. A `str` among them is escaped."""

    pieces: tuple[str | Latex, ...]

    def __new__(cls, plain: str, *pieces: str | Latex) -> Self:
        text = super().__new__(cls, plain)
        text.pieces = pieces or (plain,)
        return text


def joined(parts: Iterable[str], separator: str = "") -> Text:
    """Join as `str.join` does, but keep the LaTeX. Empty parts are left out."""
    kept = [part for part in parts if part]
    pieces: list[str | Latex] = []
    for part in kept:
        pieces += [separator, *pieces_of(part)]
    return Text(separator.join(kept), *pieces[1:])


def pieces_of(text: str) -> tuple[str | Latex, ...]:
    return text.pieces if isinstance(text, Text) else (text,)


@dataclass(frozen=True)
class TableStyle:
    decimals: int = 2
    font_size: str = "scriptsize"  # a LaTeX size, without its backslash


@dataclass(frozen=True)
class TableLayout:
    """Where each axis of the cells, `method` and `metric` go. None leaves the choice to us."""

    rows: list[str] | None = None
    columns: list[str] | None = None
    panels: list[str] | None = None  # a table for each of their values
    spread: Spread = "none"
    bold: Bold = "test"


@dataclass(frozen=True)
class FigureLayout:
    """The axis along each plot, and what the grid of panels varies. None leaves it to us."""

    x: str | None = None
    rows: list[str] | None = None
    columns: list[str] | None = None
    spread: Spread = "interval"
    width: float = 6.5  # in inches


@dataclass(frozen=True)
class Layout:
    tables: TableLayout = TableLayout()
    figures: FigureLayout = FigureLayout()


@dataclass(frozen=True)
class MetricView:
    label: str
    percent: bool = False  # shown times 100
    greater_is_better: bool = True
    of_prior: bool = False  # it scores the estimate of the prior, and no rows
    of_counts: bool = True  # then it is exact on a sampled network


@dataclass(frozen=True)
class Budget:
    """What a method's tuning may try in each training fold."""

    n_candidates: int
    is_random: bool  # they are drawn, and not a whole grid
    validation: float | None  # the share that judges them; None under cross-validation
    folds: int


@dataclass(frozen=True)
class MethodView:
    label: str | None = None  # plain text
    group: str | None = None  # a heading over its column
    params: dict[str, object] = field(default_factory=dict)
    supervised: bool = False
    population_param: str | None = None
    latex_label: str | None = None  # goes into LaTeX unescaped, in place of the label
    select_by: str | None = None  # the criterion by which it is tuned
    is_oracle: bool = False  # that criterion uses the true classes
    prior_from: str | None = None  # "true" or a method's id, if it or its tuning gets a prior
    prior_scale: float = 1.0
    whole_sample: bool | None = None  # as the config sets it
    budget: Budget | None = None
    keep: list[str] = field(default_factory=list)
    family: str | None = None  # its entry's name, if that has variants
    family_label: str | None = None  # that entry's label, with its placeholders
    # Its values of the keys that the study's families vary, by axis, such as "param_C".
    parameters: Coordinates = field(default_factory=dict)
    varied: list[str] = field(default_factory=list)  # those axes that its own family varies

    @property
    def sees_true_classes(self) -> bool:
        return self.supervised or self.is_oracle

    def text(self, method: str) -> str:
        """Return its label, which always says if it sees true classes."""
        label = self.label or method
        # The braces end any change of font.
        text = Text(label, Latex(f"{{{self.latex_label}}}")) if self.latex_label else Text(label)
        if not self.sees_true_classes:
            return text
        kind = "supervised" if self.supervised else "oracle"
        said = re.compile(rf"(?<![\w-]){kind}", re.IGNORECASE)  # not "unsupervised"
        if said.search(label) and said.search(self.latex_label or label):
            return text
        return joined([text, f"({kind})"], " ")


@dataclass(frozen=True)
class CellGroup:
    """Cells of one source that were asked for together: a row of the table of data sets."""

    cells: list[Coordinates]
    replicates: int
    # How each cell is simulated, for provenance.json and the protocol's labelling rules.
    designs: list[dict[str, object]] = field(default_factory=list)

    @property
    def n_datasets(self) -> int:
        return len(self.cells) * self.replicates


@dataclass(frozen=True)
class View:
    """All that comes from the config alone.

    Every cell has the axes `source` and `scheme`, and those of the others that apply to it.
    """

    title: str
    seed: int
    folds: int
    source_labels: dict[str, str]
    methods: dict[str, MethodView]
    metrics: dict[str, MetricView]
    cell_groups: list[CellGroup]
    protocol: StudyProtocol = "folds"
    scored_rows: Population = "all"
    narrowing_note: str = ""
    comparison_titles: dict[str, str] = field(default_factory=dict)  # by default, the name
    layout: Layout = Layout()
    comparison_layouts: dict[str, Layout] = field(default_factory=dict)  # by default, the study's
    name: str = "study"  # its id, for LaTeX's labels
    # Axes of the config's other studies. A layout that they share with this one may name them.
    other_axes: list[str] = field(default_factory=list)
    # The keys in the .bib file, by what is cited, such as "method:nnpu" or "source:magic".
    citations: dict[str, list[str]] = field(default_factory=dict)

    def layout_of(self, family: Family) -> Layout:
        return self.comparison_layouts.get(family.comparison or "", self.layout)

    def title_of(self, family: Family) -> str:
        if family.comparison is None:
            return self.title
        return self.comparison_titles.get(family.comparison, family.comparison)

    def method_label(self, method: str) -> str:
        """Return text that tells the method from the others, wherever it stands alone."""
        heading = self._headings[method]
        if list(self._headings.values()).count(heading) == 1:
            return heading
        return joined([heading, f"({self.methods[method].group or method})"], " ")

    def method_heading(self, method: str) -> str:
        """Return its label for a place under or beside its group's heading."""
        return self._headings[method]

    @cached_property
    def _headings(self) -> dict[str, str]:
        """Methods of one group that share a label are told apart by their ids."""
        labels = {name: view.text(name) for name, view in self.methods.items()}
        counts = Counter((view.group, labels[name]) for name, view in self.methods.items())
        for name, view in self.methods.items():
            if counts[view.group, labels[name]] > 1:
                labels[name] = joined([labels[name], f"({name})"], " ")
        return labels

    def metric_label(self, metric: str) -> str:
        return self.metrics[metric].label

    def sources_label(self, sources: list[str]) -> str:
        if len(sources) == 1:
            return self.source_labels[sources[0]]
        return "All sources"

    def value_label(self, axis: str, value: AxisValue | None) -> str:
        """Return the value alone, such as "5,000", or "" if the axis does not apply."""
        if value is None:
            return ""
        if axis == "source":
            return self.source_labels[str(value)]
        if axis == SELECT_BY:
            name = CRITERION_NAMES[str(value)]
            return f"{name} (true classes)" if value in ORACLES else name
        if axis == PRIOR_FROM:
            return "true prior" if value == TRUE_PRIOR else f"prior from {self._name(str(value))}"
        if isinstance(value, str | bool):
            return str(value)
        if axis in _IN_PERCENT:
            return f"{100 * value:.10g}%"
        return f"{value:,.10g}"

    def _name(self, method: str) -> str:
        """The method that estimates a prior need not be in the study."""
        return self.method_label(method) if method in self.methods else method

    def axis_meaning(self, axis: str) -> str:
        """Return the axis in words, as exactly as this study allows."""
        origins = {
            method.prior_from for method in self.methods.values() if axis in method.parameters
        }
        if axis == PRIOR_SCALE and origins == {TRUE_PRIOR}:
            return "prior given, as a multiple of the true one"
        return axis_meaning(axis)

    def setting_label(self, axis: str, value: AxisValue | None) -> str:
        """Return the value with its axis's name where it needs one, such as "|U| = 5,000"."""
        text = self.value_label(axis, value)
        if value is None or axis in _SELF_EXPLAINING:
            return text
        if axis in _COUNTS:
            return f"{text} {axis_label(axis).lower()}"
        if axis in _IN_PERCENT:
            return f"{axis_label(axis).lower()} {text}"
        if axis == PRIOR_SCALE:
            return f"prior \N{MULTIPLICATION SIGN} {text}"
        return f"{axis_label(axis)} = {text}"

    def pu_methods(self, family: Family) -> list[str]:
        """Return the tested methods that never see a true class."""
        return [name for name in family.tested if not self.methods[name].sees_true_classes]


def even_pieces(items: list[_Item], most: int) -> list[list[_Item]]:
    """Split into as few pieces as `most` allows, of about equal size."""
    n_pieces = ceil(len(items) / most)
    size = ceil(len(items) / n_pieces)
    return [items[start : start + size] for start in range(0, len(items), size)]


@dataclass(frozen=True)
class OutputFile:
    path: str  # relative to the study's folder
    description: str  # plain text
    comparison: str | None = None


def check_distinct(files: list[OutputFile]) -> None:
    """Names are built from those of sources and metrics, so an unlucky one can clash."""
    for path, count in Counter(file.path for file in files).items():
        if count > 1:
            raise InputError(
                f"Two tables or figures would be written to {path}. "
                "Rename the source or metric that it is named after."
            )


@dataclass(frozen=True)
class PresentTask:
    """For the tables, the figures and the report."""

    view: View
    analysis: Analysis
    style: TableStyle = TableStyle()  # the config's is for LaTeX, so only the tables get it
    templates: dict[str, str] = field(default_factory=dict)  # the workspace's own, by file name


@dataclass(frozen=True)
class OverviewTask:
    """For the page of a collection. Its job has each study's summaries and sources, in order."""

    title: str
    studies: list[PresentTask]
