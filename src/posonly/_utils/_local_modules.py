"""Let each of a user's files import its own neighbours, though another has some of the same names.

Python keeps one module for each name. So while one folder is preferred, the modules of the same
names that came from the others are put aside.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType

_folders: list[str] = []  # those put on the path, the preferred one first
_put_aside: dict[str, dict[str, ModuleType]] = defaultdict(dict)  # by folder


def prefer_folder(path: Path, wanted: str) -> None:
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
    if not isinstance(location, str) or len(Path(location).parents) <= name.count("."):
        return None
    return str(Path(location).parents[name.count(".")])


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
