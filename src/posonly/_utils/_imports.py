"""Objects named in a config or on the command line: `module:Name`, or `file.py:Name`."""

import sys
from collections.abc import Iterator
from importlib import import_module
from inspect import Parameter, signature
from pathlib import Path
from typing import Any

from posonly._utils._errors import InputError, suggest


def split_path(path: str) -> tuple[str, str]:
    """Return the module and the name, and make the module importable if it is a local one."""
    module, _, name = path.rpartition(":" if ":" in path else ".")
    if not module or not name.isidentifier():
        raise InputError(f"{path!r} is not of the form module:Name or file.py:Name.")
    folder = Path.cwd()
    if module.endswith(".py"):
        file = Path(module).resolve()
        if not file.is_file():
            raise InputError(f"The file {module} of {path!r} does not exist.")
        folder, module = file.parent, file.stem
    if str(folder) not in sys.path:
        sys.path.append(str(folder))
    return module, name


def load(path: str) -> Any:
    module_name, name = split_path(path)
    try:
        module = import_module(module_name)
    except Exception as error:
        raise InputError(f"Cannot import {path!r}: {type(error).__name__}: {error}") from error
    file = path.rpartition(":")[0]
    if file.endswith(".py") and Path(getattr(module, "__file__", "")) != Path(file).resolve():
        raise InputError(f"Another module is also called {module_name!r}; rename {file}.")
    if not hasattr(module, name):
        raise InputError(f"{module_name} has no {name!r}. {suggest(name, dir(module))}")
    return getattr(module, name)


def is_recipe(value: Any) -> bool:
    return isinstance(value, dict) and "class" in value


def build(value: Any) -> Any:
    """Turn each `{class: path, params: {...}}` within `value` into an object."""
    if isinstance(value, list):
        return [build(item) for item in value]
    if not is_recipe(value):
        return value
    if unknown := set(value) - {"class", "params"}:
        key = unknown.pop()
        raise InputError(f"{key!r} is not a key of an estimator. {suggest(key, ['params'])}")
    factory, params = load(value["class"]), value.get("params") or {}
    accepted = signature(factory).parameters
    if all(parameter.kind != Parameter.VAR_KEYWORD for parameter in accepted.values()):
        for name in params.keys() - accepted.keys():
            raise InputError(f"{value['class']} has no {name!r}. {suggest(name, accepted)}")
    return factory(**{name: build(item) for name, item in params.items()})


def paths_in(value: Any) -> Iterator[str]:
    """Yield every import path that `build` would load."""
    if isinstance(value, list):
        for item in value:
            yield from paths_in(item)
    elif is_recipe(value):
        yield value["class"]
        yield from paths_in(list((value.get("params") or {}).values()))
