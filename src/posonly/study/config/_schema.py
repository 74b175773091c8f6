"""The schema of studies, and of the config as a whole."""

from typing import Literal, Self

from pydantic import Field, model_validator

from posonly.study.config._cell import AxisValue
from posonly.study.config._cell_entries import Cells
from posonly.study.config._choices import Correction, Pairs, Population, Spread, StudyProtocol
from posonly.study.config._definitions import MethodDefinition, MetricDefinition, SourceDefinition
from posonly.study.config._fields import (
    Count,
    Entry,
    Folder,
    Listed,
    MethodId,
    Name,
    Several,
    Share,
)


class TableAxes(Entry):
    rows: Listed[str] | None = None
    columns: Listed[str] | None = None
    panels: Listed[str] | None = None
    spread: Spread = "none"


class TablesEntry(TableAxes):
    decimals: int = Field(default=2, ge=0, le=6)
    font_size: Literal["tiny", "scriptsize", "footnotesize", "small", "normalsize"] = "scriptsize"


class FiguresEntry(Entry):
    x: str | None = None
    rows: Listed[str] | None = None
    columns: Listed[str] | None = None
    spread: Spread = "interval"


class Testing(Entry):
    """The keys that a study and a comparison share. A comparison inherits those that it lacks."""

    title: str | None = None
    reference: list[MethodId] = []
    pairs: Pairs = "best"
    against: MethodId | None = None
    correction: Correction = "benjamini-yekutieli"
    figures: FiguresEntry = FiguresEntry()

    @model_validator(mode="after")
    def _one_kind_of_pairs(self) -> Self:
        if self.against and self.pairs == "all":
            raise ValueError("give either `against` or `pairs`")
        return self


class Comparison(Testing):
    methods: Several[MethodId] | None = None
    cells: dict[str, Several[AxisValue]] = {}
    metrics: Several[str] | None = None
    tables: TableAxes = TableAxes()


class SelectionEntry(Entry):
    candidates: Several[MethodId]
    baselines: list[MethodId] = []


class Study(Testing):
    cells: list[Cells] = Field(min_length=1)
    methods: Several[MethodId]
    metrics: Several[str] = ["f1"]
    replicates: Count = 20
    block: Count = 50
    jobs_by_rule: bool = True
    jobs_by_entry: bool = True
    protocol: StudyProtocol = "folds"
    folds: int = Field(5, ge=2, le=30)  # a row's fold is stored in a few bits
    scored_rows: Population = "all"
    on_failure: Literal["stop", "mark"] = "stop"
    keep_scores: bool = True
    predictions: bool = False
    alpha: Share = 0.01
    test_upper_bounds: bool = False
    comparisons: dict[Name, Comparison] = {}
    selection: SelectionEntry | None = None
    tables: TablesEntry = TablesEntry()

    @property
    def tested_metrics(self) -> list[str]:
        """Those that the study or one of its comparisons tests."""
        metrics = list(self.metrics)
        for comparison in self.comparisons.values():
            metrics += comparison.metrics or []
        return list(dict.fromkeys(metrics))

    @property
    def stores_rows(self) -> bool:
        return self.keep_scores or self.predictions

    @model_validator(mode="after")
    def _fits_its_protocol(self) -> Self:
        if self.protocol == "transductive":
            if self.scored_rows == "all" and "scored_rows" in self.model_fields_set:
                raise ValueError("a transductive study scores U, so `scored_rows` cannot be `all`")
            self.scored_rows = "unlabelled"
        if self.selection and any(cells.sampling for cells in self.cells):
            raise ValueError("`selection` needs cells without `sampling`")
        if self.selection and self.protocol != "folds":
            raise ValueError("`selection` needs `protocol: folds`")
        return self


class PseudoF(Entry):
    study: Name
    source: Name
    training_priors: Several[Share] = [n / 20 for n in range(1, 20)]


class Config(Entry):
    version: Literal[1, 2] = 2
    results: Folder = "results"
    downloads: Folder = "data"
    templates: Folder = "templates"
    cache: Folder | None = None
    seed: int = Field(0, ge=0)
    replicates: Count | None = None
    sources: Several[Name] | None = None
    methods: Several[MethodId] | None = None
    retry_failed: bool = False
    default_studies: Several[Name] = ["demo"]
    tables: TablesEntry = TablesEntry()
    figures: FiguresEntry = FiguresEntry()
    pseudo_f: PseudoF | None = None
    batch_minutes: float = Field(5, ge=0)
    source_definitions: dict[Name, SourceDefinition]
    method_definitions: dict[MethodId, MethodDefinition]
    metric_definitions: dict[Name, MetricDefinition]
    studies: dict[Name, Study]
