"""Validate values, with faults that name the written key and the nearest valid value."""

import reprlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from difflib import get_close_matches
from types import NoneType, UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from posonly._utils.errors import suggest
from posonly.study.config.faults import ConfigError, Fault, Place, refuse, unknown_names, value_at
from posonly.study.config.schema import KeyMisfit

Model = TypeVar("Model", bound=BaseModel)

MISSING = "this key is missing."
_UNKNOWN_KEY = ("extra_forbidden", "invalid_key")  # pydantic's types of error, as below
_KINDS = {
    "bool_parsing": "true or false",
    "bool_type": "true or false",
    "dict_type": "keys with values",
    "model_type": "keys with values",
    "finite_number": "a finite number",
    "float_parsing": "a number",
    "float_type": "a number",
    "int_from_float": "a whole number",
    "int_parsing": "a whole number",
    "int_type": "a whole number",
    "list_type": "a list in brackets",
    "tuple_type": "a list in brackets",
    "path_type": "a file's path",
    "string_type": "text",
}
_BOUNDS = {
    "greater_than": "above {gt:g}",
    "greater_than_equal": "at least {ge:g}",
    "less_than": "below {lt:g}",
    "less_than_equal": "at most {le:g}",
}


def parse(
    model: type[Model],
    values: Mapping[str, object],
    at: Place = (),
    beside: type[BaseModel] | None = None,
) -> Model:
    """`at` is the place of `values` in the config. The keys of `beside` may stand there too."""
    try:
        return model.model_validate(values)
    except ValidationError as failure:
        further_keys = list(keys_of(beside)) if beside else []
        faults = _faults(model, values, failure.errors(), further_keys)
        raise ConfigError(replace(one, place=(*at, *one.place)) for one in faults) from None


def require(
    key: str,
    names: Iterable[object] | None,
    valid: Collection[object],
    complaint: str = "is not valid",
) -> None:
    refuse(unknown_names(tuple(key.split(".")), names, valid, complaint))


def not_a_name(text: object) -> str:
    if "," in str(text):
        return f"{text!r} is not a name. A list is written in brackets: [a,b]."
    return f"{text!r} is not a name: up to 60 letters, digits and . _ -"


def not_of_kind(value: object, kind: str) -> str:
    if value is None:
        return f"it has no value, and needs {kind}."
    shown = reprlib.repr(value)
    if isinstance(value, dict | list):
        shown = "a list" if isinstance(value, list) else "keys with values"
    hint = " Put it in quotes." if kind == "text" and isinstance(value, bool) else ""
    return f"it needs {kind}, not {shown}.{hint}"


def keys_of(model: type[BaseModel]) -> dict[str, FieldInfo]:
    """Return the fields that a config may write, by their keys. Others have `repr=False`."""
    fields = model.model_fields.items()
    return {field.alias or name: field for name, field in fields if field.repr}


def _faults(
    model: type[BaseModel], values: object, errors: list[ErrorDetails], further_keys: list[str]
) -> Iterator[Fault]:
    unknown = [
        _unknown_key(model, values, error["loc"], further_keys)
        for error in errors
        if error["type"] in _UNKNOWN_KEY
    ]
    yield from unknown
    misspelt = [(*fault.place[:-1], fault.meant) for fault in unknown]
    told = {fault.place for fault in unknown}
    for error in errors:
        location = error["loc"]
        place = _written_place(values, location)
        cause = error.get("ctx", {}).get("error")
        if error["type"] == "missing":
            if (*place, location[-1]) not in misspelt:
                yield Fault((*place, location[-1]), MISSING)
        elif isinstance(cause, KeyMisfit):
            yield Fault((*place, *cause.keys), _sentence(str(cause)))
        elif place not in told:  # as unknown, or by another of a union's types
            told.add(place)
            is_item = isinstance(value_at(values, place[:-1]), list)
            if is_item and not isinstance(error["input"], dict):
                yield Fault(place[:-1], _describe(error), str(error["input"]))
            else:
                yield Fault(place, _describe(error))


def _written_place(values: object, location: Place) -> Place:
    """Leave out what validation adds, such as the position of a scalar that stands for a list."""
    place = []
    for part in location:
        is_key = isinstance(values, dict) and part in values
        is_position = isinstance(values, list) and part in range(len(values))
        if is_key or is_position:
            place.append(part)
            values = values[part]  # type: ignore[index]
    return tuple(place)


def _unknown_key(
    model: type[BaseModel], values: object, location: Place, further_keys: list[str]
) -> Fault:
    place = _written_place(values, location)
    keys = _keys_under(model, location[:-1]) + (further_keys if len(place) == 1 else [])
    absent = [key for key in keys if key not in value_at(values, place[:-1])]
    meant = next(iter(get_close_matches(str(location[-1]), absent)), None)
    hint = suggest(location[-1], keys) if keys else "None is taken here."
    return Fault(place, f"unknown key. {hint}", meant=meant)


def _describe(error: ErrorDetails) -> str:
    kind, value, context = error["type"], error["input"], error.get("ctx", {})
    if kind == "literal_error":
        expected = context["expected"].replace(" or ", ", ").replace("'", "")
        return f"{value!r} is not valid. {suggest(value, expected.split(', '))}"
    if kind == "string_pattern_mismatch":
        return not_a_name(value) if "A-Z" in context["pattern"] else f"{value!r} is not valid."
    if kind in _KINDS:
        return not_of_kind(value, _KINDS[kind])
    if kind in _BOUNDS:
        return f"it must be {_BOUNDS[kind].format(**context)}, not {value}."
    if kind in ("too_short", "string_too_short") and not value:
        return "it is empty."
    return _sentence(error["msg"].removeprefix("Value error, "))


def _sentence(text: str) -> str:
    return text if text.endswith((".", "?")) else f"{text}."


def _keys_under(model: type[BaseModel], location: Place) -> list[str]:
    kind: Any = model
    for part in location:
        is_model = isinstance(kind, type) and issubclass(kind, BaseModel)
        kind = _bare(keys_of(kind)[str(part)].annotation if is_model else get_args(kind)[-1])
    return list(keys_of(kind))


def _bare(kind: Any) -> Any:
    """Look through "or None", and through what is annotated."""
    while get_origin(kind) in (Annotated, Union, UnionType):
        kind = next(option for option in get_args(kind) if option is not NoneType)
    return kind
