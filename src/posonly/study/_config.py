"""The config's schema."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from posonly._utils import InputError, suggest

Item = TypeVar("Item")
Model = TypeVar("Model", bound=BaseModel)


def _distinct(items: list[Any]) -> list[Any]:
    for item in items:
        if items.count(item) > 1:
            raise ValueError(f"{item!r} is listed twice")
    return items


def _proper_share(value: float) -> float:
    if not 0 < value < 1:
        near = value / 100 if 1 < value < 100 else 0.99 if value >= 1 else 0.01
        raise ValueError(f"{value:g} is not strictly between 0 and 1. Did you mean {near:g}?")
    return value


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


class Recipe(Entry):
    path: str = Field(alias="class")
    params: dict[str, Any] = {}

    def recipe(self) -> dict[str, Any]:
        return {"class": self.path, "params": self.params}


class Method(Recipe):
    label: str | None = None
    group: str | None = None
    supervised: bool = False
    population_param: str | None = None
    seconds_per_fit: float = Field(0.1, gt=0)


class SourceEntry(Entry):
    """The other keys belong to the kind, which checks them."""

    model_config = ConfigDict(extra="allow")
    kind: str
    label: str | None = None
    prepare: list[Recipe] = []


class Sampling(Entry):
    n_labelled: Several[Count]
    prior: Several[Share]
    n_unlabelled: Count = 5000


class Labelling(Entry):
    rule: Literal["random", "distance", "correlation", "group", "given", "exchanged"]
    name: Name | None = None
    share: Share | None = None
    bias: Several[Annotated[float, Field(ge=0, le=1)]] | None = None
    groups: Several[str] | None = None

    @model_validator(mode="after")
    def _fits_its_rule(self) -> Self:
        ranked = self.rule in ("distance", "correlation")
        needed = {"share": ranked or self.rule == "random", "groups": self.rule == "group"}
        for key, wanted in needed.items():
            if wanted != (getattr(self, key) is not None):
                raise ValueError(
                    f"the rule {self.rule!r} {'needs' if wanted else 'has no'} `{key}`"
                )
        if self.bias and not ranked:
            raise ValueError(f"the rule {self.rule!r} has no `bias`")
        return self


class Draw(Entry):
    positives: Count
    negatives: Count


class Cells(Entry):
    sources: Several[Name]
    sampling: Sampling | None = None
    labelling: Several[Labelling] | None = None
    draw: Draw | None = None
    replicates: Count | None = None
    block: Count | None = None

    @model_validator(mode="after")
    def _one_protocol(self) -> Self:
        if (self.sampling is None) == (self.labelling is None):
            raise ValueError("give either `sampling` or `labelling`")
        if self.sampling and self.draw:
            raise ValueError("`draw` goes with `labelling`")
        return self


class Comparison(Entry):
    title: str | None = None
    methods: Several[Name] | None = None
    reference: list[Name] = []
    cells: dict[str, Several[Any]] = {}
    metrics: Several[str] | None = None


class Selection(Entry):
    candidates: Several[Name]
    baselines: list[Name] = []


class Study(Entry):
    title: str | None = None
    cells: list[Cells] = Field(min_length=1)
    methods: Several[Name]
    metrics: Several[str] = ["f1"]
    replicates: Count = 20
    block: Count = 50
    folds: int = Field(5, ge=2, le=30)
    alpha: Share = 0.01
    predictions: bool = False
    comparisons: dict[Name, Comparison] = {}
    selection: Selection | None = None

    @model_validator(mode="after")
    def _one_protocol(self) -> Self:
        sampled = {cells.sampling is not None for cells in self.cells}
        if len(sampled) > 1:
            raise ValueError("a study's cells must all use `sampling`, or all `labelling`")
        if self.selection and True in sampled:
            raise ValueError("`selection` needs cells that use `labelling`")
        return self


class TableStyle(Entry):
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
    tables: TableStyle = TableStyle()
    pseudo_f: PseudoF | None = None
    source_definitions: dict[Name, SourceEntry]
    method_definitions: dict[Name, Method]
    studies: dict[Name, Study]


def parse(model: type[Model], values: Mapping[str, Any], at: str = "") -> Model:
    """Validate, with errors that name the key and the nearest valid value."""
    try:
        return model.model_validate(values)
    except ValidationError as failure:
        lines = []
        for error in failure.errors():
            key = ".".join(map(str, (at, *error["loc"]))).strip(".")
            if error["type"] == "extra_forbidden":
                problem = f"unknown key. {suggest(error['loc'][-1], _keys(model, error['loc']))}"
            elif error["type"] == "literal_error":
                valid = error["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
                problem = f"{error['input']!r} is not valid. {suggest(error['input'], valid)}"
            else:
                problem = error["msg"].removeprefix("Value error, ")
            lines.append(f"Config key {key}: {problem}")
        raise InputError("\n".join(lines)) from None


def _keys(model: type[BaseModel], location: tuple[Any, ...]) -> list[str]:
    """Return the keys that are valid beside the last part of `location`."""
    schema = model.model_json_schema()
    node: Any = schema
    for part in (*location[:-1], None):
        node = next((n for n in node.get("anyOf", []) if n.get("type") != "null"), node)
        node = schema["$defs"][node["$ref"].split("/")[-1]] if "$ref" in node else node
        if part is not None:
            properties = node.get("properties") or {}
            patterns = [*node.get("patternProperties", {}).values(), node.get("items")]
            node = properties.get(part) or patterns[0]
    return list(node["properties"])


def require(key: str, names: list[str] | None, valid: Any) -> None:
    for name in names or []:
        if name not in valid:
            raise InputError(f"Config key {key}: {name!r} is not valid. {suggest(name, valid)}")
