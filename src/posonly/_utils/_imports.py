"""Objects named in a config or on the command line: `module:Name`, or `file.py:Name`."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from importlib import import_module
from inspect import Parameter, signature
from pathlib import Path
from typing import Any, NamedTuple

from posonly._utils._errors import InputError, suggest
from posonly._utils._local_modules import prefer_folder

_class_signature = lru_cache(signature)  # a study builds one class thousands of times


class ImportPath(NamedTuple):
    module: str
    name: str
    file: Path | None  # if it was named by its file

    @property
    def folder(self) -> Path:
        """Where the module is, should it be a local one."""
        return self.file.parent if self.file else Path.cwd()


def split_path(path: str) -> ImportPath:
    module, _, name = path.rpartition(":" if ":" in path else ".")
    if not module or not name.isidentifier():
        raise InputError(f"{path!r} is not of the form module:Name or file.py:Name.")
    if not module.endswith(".py"):
        return ImportPath(module, name, None)
    file = Path(module).absolute()
    if not file.is_file():
        raise InputError(f"The file {module} of {path!r} does not exist in {Path.cwd()}.")
    return ImportPath(file.stem, name, file)


def load(path: str) -> Any:
    target = split_path(path)
    if target.file or target.module.partition(".")[0] != "posonly":
        prefer_folder(target.folder, target.module.partition(".")[0])
    try:
        module = import_module(target.module)
    except Exception as error:
        raise InputError(f"Cannot import {path!r}: {type(error).__name__}: {error}") from error
    origin = getattr(module, "__file__", None) or ""
    if target.file and Path(origin).resolve() != target.file.resolve():
        raise InputError(f"Another module is also called {target.module!r}; rename {target.file}.")
    if not hasattr(module, target.name):
        hint = suggest(target.name, dir(module))
        raise InputError(f"{target.module} has no {target.name!r}. {hint}")
    return getattr(module, target.name)


def unknown_parameters(path: str, names: Iterable[str]) -> list[str]:
    """Return those of `names` that the class or function at `path` does not take."""
    return _not_taken(load(path), names)


def _not_taken(maker: Callable[..., object], names: Iterable[str]) -> list[str]:
    accepted = (_class_signature(maker) if isinstance(maker, type) else signature(maker)).parameters
    if any(parameter.kind == Parameter.VAR_KEYWORD for parameter in accepted.values()):
        return []
    return [name for name in names if name not in accepted]


def build(value: object) -> Any:
    """Turn each `{class: path, params: {...}}` within `value` into an object.

    As in scikit-learn, a parameter such as `estimator__C` reaches a nested estimator.
    """
    if isinstance(value, list):
        return [build(item) for item in value]
    if not isinstance(value, dict) or "class" not in value:
        return value
    other_keys = [key for key in value if key not in ("class", "params")]
    if other_keys:
        hint = suggest(other_keys[0], ["params"])
        raise InputError(f"{other_keys[0]!r} is not a key of an estimator. {hint}")
    path = value["class"]
    params = value.get("params") or {}
    arguments = {name: build(item) for name, item in params.items()}
    maker = load(path)
    unknown = _not_taken(maker, params)
    is_estimator = hasattr(maker, "set_params")
    nested = {name: arguments.pop(name) for name in unknown if is_estimator and "__" in name}
    for name in unknown:
        if name not in nested:
            hint = suggest(name, signature(maker).parameters)
            raise InputError(f"{path} has no {name!r}. {hint}")
    built = maker(**arguments)
    return built.set_params(**nested) if nested else built


def paths_in(value: object) -> Iterator[str]:
    """Yield every import path that `build` would load."""
    if isinstance(value, list):
        for item in value:
            yield from paths_in(item)
    elif isinstance(value, dict) and "class" in value:
        yield value["class"]
        yield from paths_in(list((value.get("params") or {}).values()))
