"""The config's schema."""

from dataclasses import replace
from typing import Annotated, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    model_validator,
)

from posonly._utils import suggest
from posonly.datasets.labelling import Rule
from posonly.study.config._cell import AxisValue
from posonly.study.config._shipped import labelling_rules

Item = TypeVar("Item")


def _distinct(items: list[Item]) -> list[Item]:
    for item in items:
        if items.count(item) > 1:
            raise ValueError(f"{item!r} is listed twice")
    return items


def _proper_share(value: float) -> float:
    if 0 < value < 1:
        return value
    is_percent = 1 < value < 100
    near = value / 100 if is_percent else min(max(value, 0.01), 0.99)
    raise ValueError(f"{value:g} is not strictly between 0 and 1. Did you mean {near:g}?")


Several = Annotated[
    list[Item],
    BeforeValidator(lambda value: value if isinstance(value, list) else [value]),
    Field(min_length=1),
    AfterValidator(_distinct),
]
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_.-]*$", max_length=60)]
Share = Annotated[float, AfterValidator(_proper_share)]
Count = Annotated[int, Field(ge=1)]
Folder = Annotated[str, Field(pattern=r"^[^{}]+$")]  # Snakemake reads braces as wildcards


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class EstimatorEntry(Entry):
    path: str = Field(alias="class")
    params: dict[str, object] = {}

    def recipe(self) -> dict[str, object]:
        """Return what `build` makes the estimator from."""
        return {"class": self.path, "params": self.params}


class MethodDefinition(EstimatorEntry):
    label: str | None = None
    group: str | None = None
    supervised: bool = False
    population_param: str | None = None
    seconds_per_fit: float = Field(0.1, gt=0)
    threads: Count = 1
    mem_mb: Count = 1000


class SourceDefinition(Entry):
    """The other keys belong to the kind, which checks them."""

    model_config = ConfigDict(extra="allow")
    kind: str
    label: str | None = None
    prepare: list[EstimatorEntry] = []


class FunctionKind(Entry):
    """The further keys of a source of `kind: function`."""

    call: str
    params: dict[str, object] = {}


class MetricDefinition(Entry):
    call: str
    params: dict[str, object] = {}
    needs: Literal["calls", "counts"] = "calls"


class Sampling(Entry):
    n_labelled: Several[Count]
    prior: Several[Share]
    n_unlabelled: Count = 5000


def _known_rule(rule: str) -> str:
    if ":" not in rule and rule not in labelling_rules():
        raise ValueError(f"{rule!r} is not valid. {suggest(rule, labelling_rules())}")
    return rule


class Labelling(Entry):
    rule: Annotated[str, AfterValidator(_known_rule)]  # a built-in one's id, or an import path
    name: Name | None = None
    share: Share | None = None
    bias: Several[Annotated[float, Field(ge=0, le=1)]] | None = None
    groups: Several[str] | None = None
    params: dict[str, object] = {}

    def as_rule(self) -> Rule:
        params = self.params
        if self.groups:
            params = params | {"groups": self.groups}
        return replace(labelling_rules().get(self.rule, Rule(self.rule)), params=params)

    @model_validator(mode="after")
    def _fits_its_rule(self) -> Self:
        rule = self.as_rule()
        needed = {"share": rule.picks != "all", "groups": rule.reads == "groups"}
        for key, is_needed in needed.items():
            is_given = getattr(self, key) is not None
            if is_needed and not is_given:
                raise ValueError(f"the rule {self.rule!r} needs `{key}`")
            if is_given and not is_needed:
                raise ValueError(f"the rule {self.rule!r} has no `{key}`")
        if self.bias and (rule.picks == "all" or rule.reads == "nothing"):
            raise ValueError(f"the rule {self.rule!r} has no `bias`")
        return self


class DrawEntry(Entry):
    positives: Count
    negatives: Count


class Cells(Entry):
    sources: Several[Name]
    sampling: Sampling | None = None
    labelling: Several[Labelling] | None = None
    draw: DrawEntry | None = None
    replicates: Count | None = None
    block: Count | None = None

    @model_validator(mode="after")
    def _one_scheme(self) -> Self:
        if (self.sampling is None) == (self.labelling is None):
            raise ValueError("give either `sampling` or `labelling`")
        if self.sampling and self.draw:
            raise ValueError("`draw` goes with `labelling`")
        return self


class Comparison(Entry):
    title: str | None = None
    methods: Several[Name] | None = None
    reference: list[Name] = []
    cells: dict[str, Several[AxisValue]] = {}
    metrics: Several[str] | None = None


class SelectionEntry(Entry):
    candidates: Several[Name]
    baselines: list[Name] = []


class Study(Entry):
    title: str | None = None
    cells: list[Cells] = Field(min_length=1)
    methods: Several[Name]
    metrics: Several[str] = ["f1"]
    replicates: Count = 20
    block: Count = 50
    folds: int = Field(5, ge=2, le=30)  # a row's fold is stored in a few bits
    alpha: Share = 0.01
    predictions: bool = False
    comparisons: dict[Name, Comparison] = {}
    selection: SelectionEntry | None = None

    @property
    def is_case_control(self) -> bool:
        return self.cells[0].sampling is not None

    @model_validator(mode="after")
    def _one_scheme(self) -> Self:
        if len({cells.sampling is None for cells in self.cells}) > 1:
            raise ValueError("a study's cells must all use `sampling`, or all `labelling`")
        if self.selection and self.is_case_control:
            raise ValueError("`selection` needs cells that use `labelling`")
        return self


class TablesEntry(Entry):
    decimals: int = Field(default=2, ge=0, le=6)
    font_size: Literal["tiny", "scriptsize", "footnotesize", "small", "normalsize"] = "scriptsize"


class PseudoF(Entry):
    study: Name
    source: Name
    training_priors: Several[Share] = [n / 20 for n in range(1, 20)]


class Config(Entry):
    version: Literal[1] = 1
    results: Folder = "results"
    downloads: Folder = "data"
    cache: Folder | None = None
    seed: int = Field(0, ge=0)
    replicates: Count | None = None
    sources: Several[Name] | None = None
    methods: Several[Name] | None = None
    default_studies: Several[Name] = ["demo"]
    tables: TablesEntry = TablesEntry()
    pseudo_f: PseudoF | None = None
    batch_minutes: float = Field(5, ge=0)
    source_definitions: dict[Name, SourceDefinition]
    method_definitions: dict[Name, MethodDefinition]
    metric_definitions: dict[Name, MetricDefinition]
    studies: dict[Name, Study]
