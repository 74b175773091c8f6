"""Objects named in a config or on the command line: `module:Name`, or `file.py:Name`.

Each of a user's files imports its own neighbours, though another folder has the same names. Python
keeps one module for each name, so while one folder is preferred, those of the others are put aside.
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib import import_module, invalidate_caches
from importlib.machinery import PathFinder
from inspect import Parameter, signature
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from posonly._utils.errors import InputError, suggest
from posonly._utils.io import file_digest

_class_signature = lru_cache(signature)  # a study builds one class thousands of times

_folders: list[str] = []  # those put on the path, the preferred one first
_put_aside: dict[str, dict[str, ModuleType]] = defaultdict(dict)  # by folder
_imported_as: dict[tuple[str, str], str | None] = {}  # as `_own_files` last found them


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
        _prefer_folder(target.folder, target.module.partition(".")[0])
    try:
        module = import_module(target.module)
    except Exception as error:
        raise InputError(f"Cannot import {path!r}: {type(error).__name__}: {error}") from error
    origin = getattr(module, "__file__", None) or ""
    # The text is compared first, since a search builds one class thousands of times.
    file = target.file
    if file and origin != str(file) and Path(origin).resolve() != file.resolve():
        raise InputError(f"Another module is also called {target.module!r}; rename {file}.")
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


def _prefer_folder(path: Path, wanted: str) -> None:
    """Search `path` after the installed packages, and before a user's other folders.

    The working directory is always among those.

    `wanted` is the top-level module that is about to be imported. If that is an installed one,
    the folder that was preferred stays so.
    """
    folder = str(path)
    if _folders[:1] == [folder] and folder in sys.path:
        return
    if folder in _folders and not _holds(folder, wanted):
        return
    others = [other for other in dict.fromkeys([*_folders, str(Path.cwd())]) if other != folder]
    _folders[:] = [folder, *others]
    sys.path[:] = [entry for entry in sys.path if entry not in _folders] + _folders
    if others:
        _put_aside_rivals(folder, others)
    sys.modules.update(_put_aside.pop(folder, {}))


def _put_aside_rivals(folder: str, others: list[str]) -> None:
    for name, module in list(sys.modules.items()):
        home = _home(name, module)
        if home in others and _holds(folder, name.partition(".")[0]):
            _put_aside[home][name] = sys.modules.pop(name)


def _holds(folder: str, name: str) -> bool:
    return PathFinder.find_spec(name, [folder]) is not None


def _home(name: str, module: ModuleType) -> str | None:
    """Return the entry of the path under which a module was found."""
    attributes = getattr(module, "__dict__", {})  # getattr would wake a lazy module
    location = next(iter(attributes.get("__path__") or []), None) or attributes.get("__file__")
    parents = Path(location).parents if isinstance(location, str) else ()
    depth = name.count(".")
    return str(parents[depth]) if depth < len(parents) else None


@contextmanager
def separate_imports() -> Iterator[None]:
    """Afterwards, forget the user's modules that the block imported, and its edits to the path."""
    path = list(sys.path)
    loaded = set(sys.modules)
    # Snakemake puts the workspace first, where it would hide a method's own neighbours.
    libraries = [entry for entry in path if Path(entry).absolute() != Path.cwd()]
    sys.path[:] = libraries
    try:
        yield
    finally:
        added = [Path(entry).absolute() for entry in sys.path if entry not in libraries]
        for name in sys.modules.keys() - loaded:
            home = _home(name, sys.modules[name])
            if home and Path(home).absolute() in added:
                del sys.modules[name]
        sys.path[:] = path
        _folders.clear()
        _put_aside.clear()


@contextmanager
def fresh_imports() -> Iterator[None]:
    """Within this, `load` gives a user's code as it is now, even if it was imported earlier."""
    if not _own_files().items() <= _imported_as.items():
        for name, _ in _own_files():
            del sys.modules[name]
        _put_aside.clear()
        invalidate_caches()
    yield
    _imported_as.update(_own_files())


def _own_files() -> dict[tuple[str, str], str | None]:
    """Return a hash of the present text of each imported module of the user's, by name and file."""
    folders = {*_folders, str(Path.cwd())}
    hashes = {}
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        is_ours = name == "__main__" or name.partition(".")[0] == "posonly"
        if file and not is_ours and _home(name, module) in folders:
            hashes[name, file] = file_digest(file) if Path(file).is_file() else None
    return hashes
