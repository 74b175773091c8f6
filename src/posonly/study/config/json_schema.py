"""The JSON Schema of a config as it is written, for editors.

It is read off the annotations in schema.py and those of the sources' functions. pydantic's own
would describe a config after its layers are merged, and would change with pydantic's version.

To renew it: python -m posonly.study.config.json_schema > config.schema.json
"""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, BeforeValidator
from pydantic.fields import FieldInfo

from posonly.datasets.loading import Loader, OneOrMore, kinds, loader_path
from posonly.study.config import schema
from posonly.study.config.load import SECTIONS, make_config
from posonly.study.config.parsing import keys_of
from posonly.study.config.shipped import built_in_families, labelling_rules
from posonly.workspace import SCHEMA_TITLE

Node = dict[str, Any]

_ENTRIES: dict[str, type[BaseModel]] = {
    "method_definitions": schema.WrittenMethod,
    "metric_definitions": schema.MetricDefinition,
    "studies": schema.Study,
    "collections": schema.Collection,
}
_SCALARS: dict[object, Node] = {
    bool: {"type": "boolean"},
    int: {"type": "integer"},
    # Some readers of YAML take 1e-3 for text.
    float: {"type": ["number", "string"], "pattern": r"^[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?$"},
    str: {"type": ["string", "number"]},
    Path: {"type": "string"},
    NoneType: {"type": "null"},
    object: {},
}
_BOUNDS = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}


def json_schema() -> Node:
    built_in = make_config({})
    ids = {section: list(getattr(built_in, section)) for section in SECTIONS}
    ids["method_definitions"] += built_in_families()
    root = _model(schema.Config, is_whole=False, without=SECTIONS)
    for section in SECTIONS:
        root["properties"][section] = {
            "description": schema.Config.model_fields[section].description,
            "type": ["object", "null"],
            "properties": dict.fromkeys(ids[section], _reference(section)),
            "additionalProperties": _reference(section),
        }
    root["properties"]["source_definitions"]["properties"] = {
        name: _built_in_source(source.kind) for name, source in built_in.source_definitions.items()
    }
    definitions = {section: _model(model, is_whole=False) for section, model in _ENTRIES.items()}
    definitions |= _sources()
    ids["labelling_rules"] = list(labelling_rules())
    ids["studies"] += ids.pop("collections")
    definitions |= {
        f"built_in_{section}": {"enum": sorted(set(own))} for section, own in ids.items()
    }
    head = {"$schema": "http://json-schema.org/draft-07/schema#", "title": SCHEMA_TITLE}
    return head | root | {"type": ["object", "null"], "definitions": definitions}


def _reference(name: str) -> Node:
    return {"$ref": f"#/definitions/{name}"}


def _sources() -> dict[str, Node]:
    """An entry without a `kind` may amend any source, so its further keys are left open."""
    parameters = {kind: Loader(loader_path(kind)).parameters for kind in kinds()}
    parameters[schema.FUNCTION] = schema.FunctionKind
    source = _model(schema.SourceDefinition, is_whole=False)
    source["properties"]["kind"]["enum"] = list(parameters)
    definitions = {"source_definitions": source}
    source["allOf"] = []
    for kind, model in parameters.items():
        own = _model(model, is_whole=False)
        for node in own["properties"].values():
            node.setdefault("description", f"Of the kind `{kind}`: see Sources in the manual.")
        own["properties"] |= dict.fromkeys(source["properties"], True)
        definitions[f"kind_{kind}"] = own
        is_of_kind = {"required": ["kind"], "properties": {"kind": {"const": kind}}}
        source["allOf"].append({"if": is_of_kind, "then": _reference(f"kind_{kind}")})
    return definitions


def _built_in_source(kind: str) -> Node:
    amendment = {"if": {"required": ["kind"]}, "else": _reference(f"kind_{kind}")}
    return {"allOf": [_reference("source_definitions"), amendment]}


def _model(model: type[BaseModel], is_whole: bool, without: Iterable[str] = ()) -> Node:
    """Layers are merged key by key, so only within a list must an entry be whole."""
    fields = {name: field for name, field in keys_of(model).items() if name not in without}
    node: Node = {"type": "object"}
    node["properties"] = {name: _key(field, is_whole) for name, field in fields.items()}
    required = [name for name, field in fields.items() if field.is_required()]
    if is_whole and required:
        node["required"] = required
    if model.model_config.get("extra") == "forbid":
        node["additionalProperties"] = False
    return node


def _key(field: FieldInfo, is_whole: bool) -> Node:
    node: Node = {"description": field.description} if field.description else {}
    if isinstance(field.default, tuple):
        node["default"] = list(field.default)
    elif isinstance(field.default, str | int | float | list):
        node["default"] = field.default
    return node | _annotated(field.annotation, field.metadata, is_whole)


def _annotated(kind: Any, metadata: Iterable[object], is_whole: bool) -> Node:
    node = dict(_node(kind, is_whole))
    others = []
    for note in _flattened(metadata):
        node |= _limits(note, kind)
        if isinstance(note, schema.Suggests):
            others.append(_reference(f"built_in_{note.section}"))
        elif isinstance(note, schema.AlsoWritten):
            node |= note.within or {}
            others += [note.either] if note.either else []
        elif note in (BeforeValidator(schema.as_list), OneOrMore):
            others.append(node["items"])
    return _any_of([node, *others])


def _flattened(metadata: Iterable[object]) -> Iterator[object]:
    for note in metadata:
        yield from note.metadata if isinstance(note, FieldInfo) else [note]


def _limits(note: object, kind: Any) -> Node:
    keywords = _BOUNDS | {"min_length": "minLength" if kind is str else "minItems"}
    keywords["pattern"] = "pattern"
    values = {keyword: getattr(note, name, None) for name, keyword in keywords.items()}
    return {keyword: value for keyword, value in values.items() if value is not None}


def _node(kind: Any, is_whole: bool) -> Node:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return _annotated(arguments[0], arguments[1:], is_whole)
    if origin in (Union, UnionType):
        return _any_of([_node(option, is_whole) for option in arguments])
    if origin is Literal:
        return {"enum": list(arguments)}
    if origin is dict:
        return {"type": "object", "additionalProperties": _node(arguments[1], is_whole)}
    if origin in (list, tuple, frozenset):
        node: Node = {"type": "array", "items": _node(arguments[0], is_whole=True)}
        if origin is tuple and ... not in arguments:
            node |= {"minItems": len(arguments), "maxItems": len(arguments)}
        return node
    if kind in _SCALARS:
        return _SCALARS[kind]
    return _model(kind, is_whole)


def _any_of(nodes: list[Node]) -> Node:
    options: list[Node] = []
    for node in nodes:
        options += [option for option in node.get("anyOf", [node]) if option not in options]
    if {} in options:
        return {}
    return options[0] if len(options) == 1 else {"anyOf": options}


if __name__ == "__main__":
    print(json.dumps(json_schema(), indent=1))
