"""A hash of code, with all the local code that it imports."""

import ast
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from posonly._utils import InputError, split_path
from posonly.study._hashing import digest

_PACKAGE_PARENT = Path(__file__).parents[2]


def code_fingerprint(paths: Iterable[str]) -> str:
    """Hash the modules behind these import paths. Comments, docstrings and layout don't count."""
    hashes: dict[str, str] = {}
    pending = [name for path in paths for name in _modules(*split_path(path))]
    while pending:
        module = pending.pop()
        if module not in hashes and (file := _local_file(module)):
            hashes[module], imports = _read(module, file)
            pending += imports
    return digest(hashes)


def outside_versions(paths: Iterable[str]) -> dict[str, str]:
    """Installed packages that supply a method stand in its key by their version."""
    tops = {split_path(path)[0].split(".")[0] for path in paths} - {"posonly"}
    return {
        name: metadata.version(name)
        for top in sorted(tops)
        if not _local_file(top)
        for name in _distributions().get(top, [])
    }


@cache
def _distributions() -> dict[str, list[str]]:
    return dict(metadata.packages_distributions())


def _modules(module: str, name: str | None = None) -> Iterator[str]:
    """Yield each module that `from module import name` may run."""
    parts = module.split(".")
    yield from (".".join(parts[:n]) for n in range(1, len(parts) + 1))
    stub = _PACKAGE_PARENT.joinpath(*parts, "__init__.pyi")
    if parts[0] == "posonly" and stub.is_file():
        for node in ast.parse(stub.read_text()).body:
            if isinstance(node, ast.ImportFrom) and node.names[0].name == name:
                yield from _modules(f"{module}.{node.module}", name)
    elif name:
        yield f"{module}.{name}"


def _folders(top: str) -> Iterator[Path]:
    yield from map(Path, sys.path)
    spec = find_spec(top)  # an editable install is served by a finder of its own
    if spec and spec.origin:
        yield Path(spec.origin).parents[bool(spec.submodule_search_locations)]


def _local_file(module: str) -> Path | None:
    top = module.split(".")[0]
    if module == "posonly" or top in sys.stdlib_module_names or top == "__main__":
        return None  # the former is only the list of exports
    for folder in [_PACKAGE_PARENT] if top == "posonly" else _folders(top):
        stem = folder.joinpath(*module.split("."))
        for file in (stem / "__init__.py", stem.with_name(f"{stem.name}.py")):
            if file.is_file():
                installed = {"site-packages", "dist-packages"} & set(file.parts)
                return None if installed and top != "posonly" else file
    return None


@cache
def _read(module: str, file: Path) -> tuple[str, list[str]]:
    try:
        tree = ast.parse(file.read_bytes(), str(file))
    except SyntaxError as error:
        raise InputError(f"{file}, line {error.lineno}: {error.msg}.") from None
    package = module.split(".")[: None if file.name == "__init__.py" else -1]
    imports: list[str] = []

    def plain(node: Any) -> Any:
        """Leave out bare strings, and the empty fields that vary with Python's version."""
        if isinstance(node, list):
            return [plain(item) for item in node if not _is_bare_string(item)]
        if isinstance(node, ast.Constant) or not isinstance(node, ast.AST):
            return repr(getattr(node, "value", node))
        if isinstance(node, ast.Import):
            imports.extend(name for alias in node.names for name in _modules(alias.name))
        elif isinstance(node, ast.ImportFrom):
            parts = package[: len(package) + 1 - node.level] if node.level else []
            origin = ".".join(filter(None, [*parts, node.module]))
            imports.extend(name for alias in node.names for name in _modules(origin, alias.name))
        fields = ((key, plain(value)) for key, value in ast.iter_fields(node) if value is not None)
        return [type(node).__name__, {key: value for key, value in fields if value != []}]

    return digest(plain(tree)), imports


def _is_bare_string(node: Any) -> bool:
    value = node.value if isinstance(node, ast.Expr) else None
    return isinstance(value, ast.Constant) and isinstance(value.value, str)
