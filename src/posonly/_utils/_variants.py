"""From a method's entry with lists of values to a named variant for each combination."""

import json
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

from posonly._utils._errors import InputError

Entry = dict[str, Any]  # as YAML gives it
_SWEPT_KEYS = ("prior_from", "prior_scale")  # a list under these gives variants, as `grid` does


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


def variants_of(name: str, entry: Entry) -> dict[str, Entry]:
    """Return the entries by id. One with nothing to sweep is its own only variant.

    Under `select_by` the grid stays in the entry, since it is searched within each fit.
    """
    shared = {key: value for key, value in entry.items() if key != "variant_id"}
    grid = {} if entry.get("select_by") else shared.pop("grid", {})
    swept = {key: entry[key] for key in _SWEPT_KEYS if isinstance(entry.get(key), list)}
    if not grid and not swept:
        return {name: shared}
    variants = {}
    for params, keys in product(combinations(grid), combinations(swept)):
        values = params | keys
        variant = shared | keys | {"params": entry.get("params", {}) | params}
        if entry.get("label"):
            variant["label"] = _label(entry["label"], values)
        if entry.get("latex_label"):
            variant["latex_label"] = _latex_label(entry["latex_label"], values)
        template = entry.get("variant_id")
        id = _filled(template, values) if template else f"{name}[{_assignments(values, ',')}]"
        if id in variants:
            raise InputError(f"two variants would have the id {id!r}; see `variant_id`.")
        variants[id] = variant
    return variants


def _assignments(values: Mapping[str, object], separator: str) -> str:
    return separator.join(f"{key}={value_text(value)}" for key, value in values.items())


def _filled(template: str, values: dict[str, object]) -> str:
    """Only `{key}` is replaced. Other braces are the user's text."""
    for key, value in values.items():
        template = template.replace(f"{{{key}}}", value_text(value))
    return template


def _label(template: str, values: dict[str, object]) -> str:
    unnamed = {key: value for key, value in values.items() if f"{{{key}}}" not in template}
    label = _filled(template, values)
    return f"{label} ({_assignments(unnamed, ', ')})" if unnamed else label


def _latex_label(template: str, values: dict[str, object]) -> str:
    """Each value keeps its braces, so that all of it is a subscript, say. Nothing is appended."""
    for key, value in values.items():
        if f"{{{key}}}" not in template:
            raise InputError(f"`latex_label` must hold {{{key}}}, to tell the variants apart.")
        template = template.replace(f"{{{key}}}", f"{{{value_text(value)}}}")
    return template
