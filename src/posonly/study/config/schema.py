"""The schema of a config: its methods, sources, metrics and studies."""

from dataclasses import replace
from typing import Annotated, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    InstanceOf,
    model_validator,
)
from pydantic.json_schema import SkipJsonSchema

from posonly._utils.errors import suggest
from posonly.catalogue import Variant
from posonly.datasets.sampling import Rule
from posonly.study.config import cells as choices
from posonly.study.config.cells import TRUE_PRIOR, AxisValue, Population, Spread
from posonly.study.config.shipped import labelling_rules

Item = TypeVar("Item")
_NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,59}"
Name = Annotated[str, Field(pattern=rf"^{_NAME}$")]
MethodId = Annotated[str, Field(pattern=rf"^{_NAME}(\[.+\])?$")]  # a variant's has its values
Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Attribute = Annotated[str, Field(pattern=r"^(\w+\.)*_*[^\W_]\w*$")]
Folder = Annotated[str, Field(pattern=r"^[^{}]+$")]  # Snakemake reads braces as wildcards

_USUAL_CRITERION: choices.Criterion = "proxy_auc"  # of a search: it needs no negatives and no prior
_USUAL_VALIDATION = 0.2
_MOST_DRAWS = 10_000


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


def _share_or_zero(value: float) -> float:
    return 0.0 if value == 0 else _proper_share(value)


def as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


Listed = Annotated[list[Item], BeforeValidator(as_list), AfterValidator(_distinct)]
Several = Annotated[
    list[Item], BeforeValidator(as_list), Field(min_length=1), AfterValidator(_distinct)
]
Share = Annotated[float, AfterValidator(_proper_share)]
ShareOrZero = Annotated[float, AfterValidator(_share_or_zero)]


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


def _true_as_text(value: object) -> object:
    return TRUE_PRIOR if value is True else value


PriorOrigin = Annotated[MethodId, BeforeValidator(_true_as_text)]


class EstimatorEntry(Entry):
    path: str = Field(alias="class")
    params: dict[str, object] = {}

    def recipe(self) -> dict[str, object]:
        """Return what `build` makes the estimator from."""
        return {"class": self.path, "params": self.params}


Ends = tuple[FiniteFloat, FiniteFloat]


class Range(Entry):
    """What one parameter of a `search` is drawn from. It has one of these keys."""

    uniform: Ends | None = None
    log_uniform: Ends | None = None
    integer: tuple[int, int] | None = None  # both ends can be drawn
    choice: Several[object] | None = None  # usually written as the list alone

    @model_validator(mode="after")
    def _is_one_range(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError("give a list, or one of `uniform`, `log_uniform` and `integer`")
        ends = self.uniform or self.log_uniform or self.integer
        if ends and ends[0] >= ends[1]:
            raise ValueError(f"the first end, {ends[0]:g}, must be below the second")
        if self.log_uniform and self.log_uniform[0] <= 0:
            raise ValueError("both ends of `log_uniform` must be above 0")
        return self


def _as_range(value: object) -> object:
    is_range = isinstance(value, dict) and "class" not in value
    return value if is_range else {"choice": value}


class _MethodKeys(EstimatorEntry):
    label: str | None = None
    latex_label: str | None = None
    group: str | None = None
    supervised: bool = False
    population_param: str | None = None
    prior_param: str | None = None
    whole_sample: bool | None = None  # by default, if it gets a prior and all rows are scored
    out_of_fold: bool = False
    takes_groups: bool = False
    grid: dict[str, Several[object]] = {}
    search: dict[str, Annotated[Range, BeforeValidator(_as_range)]] = {}
    draws: int = Field(20, ge=1, le=_MOST_DRAWS)
    validation: Share | None = None
    tuning_folds: int = Field(3, ge=2)
    keep: Listed[Attribute] = []
    seconds_per_fit: Positive = 0.1
    timeout: Positive | None = None
    threads: Count = 1
    mem_mb: Count = 1000
    conda: str | None = None
    variant: SkipJsonSchema[InstanceOf[Variant] | None] = None  # `variants_of` sets it

    @model_validator(mode="after")
    def _sets_each_parameter_once(self) -> Self:
        for key, tried in (("grid", self.grid), ("search", self.search)):
            for setter in ("prior_param", "population_param"):
                if (name := getattr(self, setter)) in tried:
                    raise ValueError(f"`{setter}` sets {name!r}, so `{key}` cannot")
        for name in self.grid.keys() & self.search.keys():
            raise ValueError(f"{name!r} is in both `grid` and `search`")
        return self


class WrittenMethod(_MethodKeys):
    """A method's entry as it is written, before its lists become variants."""

    prior_from: Several[PriorOrigin] = [TRUE_PRIOR]
    prior_scale: Several[Positive] = [1]
    select_by: Several[choices.Criterion] | None = None
    variant_id: str | None = None


class MethodDefinition(_MethodKeys):
    """One variant."""

    prior_from: PriorOrigin = TRUE_PRIOR
    prior_scale: Positive = 1
    select_by: choices.Criterion | None = None

    @property
    def uses_prior(self) -> bool:
        return self.prior_param is not None or self.select_by == "proxy_accuracy"

    @property
    def is_told_the_truth(self) -> bool:
        return self.uses_prior and self.prior_from == TRUE_PRIOR

    @property
    def is_oracle(self) -> bool:
        return self.select_by in choices.ORACLES

    @property
    def sees_classes(self) -> bool:
        return self.supervised or self.is_oracle

    @property
    def validation_share(self) -> float | None:
        """Return None if it is not tuned, or is tuned by cross-validation."""
        if self.search and "tuning_folds" not in self.model_fields_set:
            return self.validation or _USUAL_VALIDATION
        return self.validation

    @model_validator(mode="after")
    def _can_be_tuned(self) -> Self:
        given = self.model_fields_set
        if self.search and not self.select_by:
            self.select_by = _USUAL_CRITERION
        if self.select_by and not (self.grid or self.search):
            raise ValueError("`select_by` needs a `grid` or a `search` to choose from")
        if self.grid and (self.search or not self.select_by):
            raise ValueError("a variant cannot have a `grid` of its own; amend the whole entry")
        if "draws" in given and not self.search:
            raise ValueError("`draws` needs a `search`")
        for key in ("tuning_folds", "validation"):
            if key in given and not self.select_by:
                raise ValueError(f"`{key}` needs `select_by` or a `search`")
        if self.validation and "tuning_folds" in given:
            raise ValueError("give either `validation` or `tuning_folds`")
        return self

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        for key in ("prior_from", "prior_scale"):
            if key in self.model_fields_set and not self.uses_prior:
                raise ValueError(f"`{key}` needs `prior_param`, the parameter that gets the prior")
        if self.whole_sample and self.population_param:
            raise ValueError("`whole_sample` makes all rows its U, so drop `population_param`")
        if self.whole_sample and self.supervised:
            raise ValueError("`whole_sample` is for PU methods, not `supervised` ones")
        names = [choices.kept_name(attribute) for attribute in self.keep]
        for name in names:
            if names.count(name) > 1:
                raise ValueError(f"two entries of `keep` would both be called {name!r}")
        return self


class SourceDefinition(Entry):
    """The other keys belong to the kind, which checks them."""

    model_config = ConfigDict(extra="allow")
    kind: str
    label: str | None = None
    prepare: list[EstimatorEntry] = []
    group_folds: bool | None = None  # by default, unless a study labels the source by its groups


class FunctionKind(Entry):
    """The further keys of a source of `kind: function`."""

    call: str
    params: dict[str, object] = {}


class MetricDefinition(Entry):
    call: str
    params: dict[str, object] = {}
    needs: choices.Needs = "calls"
    greater_is_better: bool = True
    label: str | None = None
    percent: bool = False

    @property
    def needs_rows(self) -> bool:
        return self.needs in ("calls", "scores", "probabilities")

    @property
    def scores_prior(self) -> bool:
        return self.needs in ("prior", "interval")


class Sampling(Entry):
    n_labelled: Several[Count]
    prior: Several[ShareOrZero]
    n_unlabelled: Several[Count] = [5000]


def _known_rule(rule: str) -> str:
    if ":" not in rule and rule not in labelling_rules():
        raise ValueError(f"{rule!r} is not valid. {suggest(rule, labelling_rules())}")
    return rule


class Labelling(Entry):
    rule: Annotated[str, AfterValidator(_known_rule)]  # a built-in one's id, or an import path
    name: Name | None = None
    share: Several[Share] | None = None
    n_labelled: Several[Count] | None = None  # in place of `share`
    bias: Several[Annotated[float, Field(ge=0, le=1)]] | None = None
    groups: Several[str] | None = None
    params: dict[str, Several[object]] = {}  # each is an axis

    def as_rule(self, params: dict[str, object] | None = None) -> Rule:
        """`params` has one value for each of the entry's."""
        params = params or {}
        if self.groups:
            params = params | {"groups": self.groups}
        return replace(labelling_rules().get(self.rule, Rule(self.rule)), params=params)

    def check_key(self, key: str, is_needed: bool) -> None:
        is_given = getattr(self, key) is not None
        if is_needed and not is_given:
            raise ValueError(f"the rule {self.rule!r} needs `{key}`")
        if is_given and not is_needed:
            raise ValueError(f"the rule {self.rule!r} has no `{key}`")

    @model_validator(mode="after")
    def _fits_its_rule(self) -> Self:
        rule = self.as_rule()
        self.check_key("groups", rule.reads == "groups")
        if self.bias and (rule.picks == "all" or rule.reads == "nothing"):
            raise ValueError(f"the rule {self.rule!r} has no `bias`")
        return self


class DrawEntry(Entry):
    positives: Several[Count]
    negatives: Several[Count]


class AlterEntry(Entry):
    """Each key that is given is an axis."""

    copies: Several[Count] | None = None
    noise_columns: Several[Annotated[int, Field(ge=0)]] | None = None
    shuffle: Several[bool] | None = None

    def given(self) -> dict[str, list[object]]:
        return self.model_dump(exclude_none=True)


class Cells(Entry):
    case: str | None = Field(None, min_length=1)
    sources: Several[Name]
    sampling: Sampling | None = None
    labelling: Several[Labelling] | None = None
    draw: DrawEntry | None = None
    unit: Literal["row", "group"] = "row"
    alter: AlterEntry = AlterEntry()
    replicates: Count | None = None
    block: Count | None = None

    def own_axes(self) -> dict[str, str]:
        """Return those that all its cells share, beside the source and the scheme."""
        axes = {"case": self.case} if self.case else {}
        if self.unit == "group":
            axes["unit"] = self.unit
        return axes

    @model_validator(mode="after")
    def _names_each_axis_once(self) -> Self:
        for labelling in self.labelling or []:
            for name in labelling.params:
                if name in self.own_axes() or name in self.alter.given():
                    raise ValueError(f"`{name}` is an axis already; rename the rule's parameter")
        return self

    @model_validator(mode="after")
    def _fits_its_scheme(self) -> Self:
        if self.sampling is None and self.labelling is None:
            raise ValueError("give `sampling`, `labelling` or both")
        if self.sampling and self.draw:
            raise ValueError("`draw` does not go with `sampling`, which has its own sizes")
        for labelling in self.labelling or []:
            if labelling.share and labelling.n_labelled:
                raise ValueError("give either `share` or `n_labelled`")
            size = "n_labelled" if labelling.n_labelled else "share"
            if self.sampling is None:
                labelling.check_key(size, labelling.as_rule().picks != "all")
            elif getattr(labelling, size):
                raise ValueError(f"`{size}` does not go with `sampling`, which has `n_labelled`")
        return self


class TableAxes(Entry):
    rows: Listed[str] | None = None
    columns: Listed[str] | None = None
    panels: Listed[str] | None = None
    spread: Spread = "none"
    bold: choices.Bold = "test"


class TablesEntry(TableAxes):
    decimals: int = Field(default=2, ge=0, le=6)
    font_size: Literal["tiny", "scriptsize", "footnotesize", "small", "normalsize"] = "scriptsize"


class FiguresEntry(Entry):
    x: str | None = None
    rows: Listed[str] | None = None
    columns: Listed[str] | None = None
    spread: Spread = "interval"
    width: float = Field(default=6.5, ge=2, le=20)  # in inches


class Testing(Entry):
    """The keys that a study and a comparison share. A comparison inherits those that it lacks."""

    title: str | None = None
    reference: list[MethodId] = []
    pairs: choices.Pairs = "best"
    against: MethodId | None = None
    correction: choices.Correction = "benjamini-yekutieli"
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
    protocol: choices.StudyProtocol = "folds"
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


class Collection(Entry):
    """Studies that run under one name, and share a front page."""

    title: str | None = None
    studies: Several[Name]


class PseudoF(Entry):
    study: Name
    source: Name
    training_priors: Several[Share] = [n / 20 for n in range(1, 20)]


class Config(Entry):
    version: Literal[1, 2, 3] = 3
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
    collections: dict[Name, Collection] = {}
