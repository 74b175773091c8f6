"""Read the keys of a source's config entry from its function's signature."""

import inspect
from collections.abc import Collection
from pathlib import Path
from types import SimpleNamespace
from typing import Annotated, get_args, get_origin, get_type_hints

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, TypeAdapter, create_model

from posonly.datasets.sources._remote_file import RemoteNames
from posonly.datasets.sources._source import LoadFunction


class Signature:
    def __init__(self, function: LoadFunction) -> None:
        self.annotations: dict[str, object] = {}
        self.defaults: dict[str, object] = {}
        self.told_of_remote: list[str] = []
        self.takes_any_key = False
        for name, parameter in inspect.signature(function).parameters.items():
            annotation = _resolve(parameter.annotation, function)
            if parameter.kind is parameter.VAR_KEYWORD:
                self.takes_any_key = True
            elif annotation is RemoteNames:
                self.told_of_remote.append(name)
            elif parameter.kind is not parameter.VAR_POSITIONAL:
                self.annotations[name] = annotation
                if parameter.default is not parameter.empty:
                    self.defaults[name] = parameter.default
        self.file_names = [name for name, kind in self.annotations.items() if _is_path(kind)]

    def model(self, optional: Collection[str]) -> type[BaseModel]:
        """Return a model with a field a parameter. The `optional` files default to None."""
        fields = {}
        for name, annotation in self.annotations.items():
            default = self.defaults.get(name, ...)
            if name in optional:
                annotation = Path | None
                default = None
            if name.startswith(("_", "model_")) or name in dir(BaseModel):
                # pydantic keeps such names, `copy` and `schema` among them, for itself.
                fields[f"parameter_{name}"] = (annotation, Field(default, alias=name))
            else:
                fields[name] = (annotation, Field(default))
        config = ConfigDict(extra="allow" if self.takes_any_key else "forbid", frozen=True)
        return create_model("Parameters", __config__=config, **fields)  # type: ignore[call-overload]


def _resolve(annotation: object, function: LoadFunction) -> object:
    """Return the type to validate by: `object`, which lets all through, if there is none to use.

    An annotation may name what only a type checker imports, or a class that no config can hold.
    """
    if annotation is inspect.Parameter.empty:
        return object
    module = inspect.getmodule(function)
    alone = SimpleNamespace(__annotations__={"value": annotation})
    try:
        hints = get_type_hints(alone, vars(module) if module else {}, include_extras=True)
        TypeAdapter(hints["value"]).json_schema()
    except (NameError, AttributeError, SyntaxError, TypeError, PydanticUserError):
        return object
    return hints["value"]


def _is_path(annotation: object) -> bool:
    if get_origin(annotation) is Annotated:
        annotation = get_args(annotation)[0]
    return annotation in (Path, Path | None, Path | str, Path | str | None)
