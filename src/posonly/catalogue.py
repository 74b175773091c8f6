"""The named methods of catalogue.yaml, and the variants that an entry with a grid stands for."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict, cast

import yaml

from posonly._utils.errors import InputError, suggest
from posonly._utils.imports import build

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator


@dataclass(frozen=True)
class Variant:
    """Where a method comes from, if one entry stands for several."""

    family: str  # the entry's name
    varied: tuple[str, ...]  # the keys in which its variants differ
    label: str | None = None  # the entry's, with its placeholders


class EntryError(InputError):
    """An entry's variants cannot be told apart by what it has under this key."""

    def __init__(self, key: str, message: str) -> None:
        super().__init__(message)
        self.key = key


MethodEntry = TypedDict(
    "MethodEntry",
    {
        "class": str,
        "params": NotRequired[dict[str, object]],
        "label": NotRequired[str],
        "group": NotRequired[str],
        "supervised": NotRequired[bool],
        "population_param": NotRequired[str],
        "prior_param": NotRequired[str],
        "out_of_fold": NotRequired[bool],
        "takes_groups": NotRequired[bool],
        "seconds_per_fit": NotRequired[float],
        "threads": NotRequired[int],
        "mem_mb": NotRequired[int],
        "variant": NotRequired[Variant],
    },
)

Entry = dict[str, Any]  # as YAML gives it
# A list under these gives variants, as `grid` does.
SWEPT_KEYS = ("prior_from", "prior_scale", "select_by")
CRITERION_NAMES = {
    "proxy_auc": "proxy AUC",
    "proxy_accuracy": "proxy accuracy",
    "lee_liu": "Lee-Liu score",
    "oracle": "oracle accuracy",
    "oracle_auc": "oracle AUC",
    "oracle_f1": "oracle F",
}


def read_families() -> dict[str, dict[str, MethodEntry]]:
    """Return the variants of each entry of the file, by their ids."""
    entries = yaml.load(Path(__file__).with_suffix(".yaml").read_bytes(), yaml.CSafeLoader)
    families = {name: variants_of(name, entry) for name, entry in entries.items()}
    return cast(dict[str, dict[str, MethodEntry]], families)


def read_catalogue() -> dict[str, MethodEntry]:
    return {id: entry for family in read_families().values() for id, entry in family.items()}


def make_method(id: str, **params: object) -> "BaseEstimator":
    """Return the unfitted estimator that studies and `posonly rank` know by this id.

    Parameters
    ----------
    id : str
        Such as "ptan", "bsvm" or "auto".
    **params
        These replace the catalogue's. As in `set_params`, `estimator__C` reaches a nested one.

    Examples
    --------
    >>> make_method("ptan", prior=0.2)
    PositiveBayesClassifier(prior=0.2, structure='tan')
    """
    catalogue = read_catalogue()
    if id not in catalogue:
        raise InputError(f"There is no method {id!r}. {suggest(id, catalogue)}")
    entry = catalogue[id]
    estimator = build({"class": entry["class"], "params": entry.get("params")})
    return estimator.set_params(**params)


def combinations(grid: Mapping[str, Sequence[object]]) -> list[dict[str, object]]:
    """The last key varies fastest. An empty grid has one, empty, combination."""
    return [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]


def value_text(value: object) -> str:
    """Write a value of a config for a name or a label."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict) and "class" in value:
        name = str(value["class"]).replace(":", ".").rpartition(".")[2]
        params = value.get("params")
        return f"{name}({_assignments(params, ',')})" if params else name
    return json.dumps(value, separators=(",", ":"), default=str)


def number_or_text(value: object) -> int | float | str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    return value_text(value)


def as_one_column(values: Sequence[object]) -> list[int | float | str]:
    """They stay numbers only if all of them are."""
    column = [number_or_text(value) for value in values]
    if any(isinstance(value, str) for value in column):
        return [value_text(value) for value in column]
    return column


def variants_of(name: str, entry: Entry) -> dict[str, Entry]:
    """Return the entries by id. One with nothing to sweep is its own only variant.

    A grid that `select_by` chooses from stays in the entry, since that is done within each fit.
    """
    shared = {key: value for key, value in entry.items() if key != "variant_id"}
    tunes_grid = entry.get("select_by") and not entry.get("search")
    grid = {} if tunes_grid else shared.pop("grid", {})
    swept = {key: entry[key] for key in SWEPT_KEYS if isinstance(entry.get(key), list)}
    if not grid and not swept:
        return {name: shared}
    variants = {}
    for params, keys in product(combinations(grid), combinations(swept)):
        values = params | keys
        variant = shared | keys | {"params": entry.get("params", {}) | params}
        variant["variant"] = Variant(name, tuple(values), entry.get("label"))
        template = entry.get("variant_id")
        if entry.get("label") or ("select_by" in keys and not template):
            variant["label"] = _label(entry.get("label") or name, _in_words(params, keys))
        if entry.get("latex_label"):
            variant["latex_label"] = _latex_label(entry["latex_label"], _in_words(params, keys))
        id = _filled(template, values) if template else f"{name}[{_assignments(values, ',')}]"
        if id in variants:
            raise EntryError("variant_id", f"two variants would have the id {id!r}.")
        variants[id] = variant
    return variants


def _assignments(values: Mapping[str, object], separator: str) -> str:
    return separator.join(f"{key}={value_text(value)}" for key, value in values.items())


def _filled(template: str, values: dict[str, object]) -> str:
    """Only `{key}` is replaced. Other braces are the user's text."""
    for key, value in values.items():
        template = template.replace(f"{{{key}}}", value_text(value))
    return template


def _in_words(params: dict[str, object], keys: dict[str, object]) -> dict[str, object]:
    """A criterion's own name would break LaTeX, with its underscore."""
    if "select_by" in keys:
        keys = keys | {"select_by": CRITERION_NAMES[str(keys["select_by"])]}
    return params | keys


def _label(template: str, values: dict[str, object]) -> str:
    unnamed = {key: value for key, value in values.items() if f"{{{key}}}" not in template}
    label = _filled(template, values)
    settings = _assignments(unnamed, ", ").replace("select_by=", "by ")
    return f"{label} ({settings})" if unnamed else label


def _latex_label(template: str, values: dict[str, object]) -> str:
    """Each value keeps its braces, so that all of it is a subscript, say. Nothing is appended."""
    for key, value in values.items():
        if f"{{{key}}}" not in template:
            raise EntryError("latex_label", f"it must hold {{{key}}}, to tell the variants apart.")
        template = template.replace(f"{{{key}}}", f"{{{value_text(value)}}}")
    return template
