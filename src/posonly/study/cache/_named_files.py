"""Files that compiled code may have opened unseen, going by the names that a job was given."""

import ast
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

from posonly.study.cache._fingerprints import parse_code
from posonly.study.cache.watcher import PACKAGE

# These open files through Python, where the watcher sees it.
_WATCHABLE_LIBRARIES = {"joblib", "numba", "numpy", "posonly", "sklearn"}


def named_in_settings(settings: object) -> Iterator[Path]:
    """Yield each text as a path: a parameter may name a file that compiled code opens."""
    if isinstance(settings, str):
        yield Path(settings).absolute()
    elif isinstance(settings, dict):
        yield from named_in_settings(list(settings.values()))
    elif isinstance(settings, list):
        for item in settings:
            yield from named_in_settings(item)


def named_by_code(files: Iterable[Path]) -> Iterator[Path]:
    """Likewise for the texts in a user's module, if it imports a library that may do so."""
    modules = [path for path in files if not path.is_relative_to(PACKAGE)]
    watchable = _WATCHABLE_LIBRARIES | sys.stdlib_module_names | {path.stem for path in modules}
    for module in modules:
        tree = parse_code(module)
        if tree is None or set(_imported_by(tree)) <= watchable:
            continue
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield Path(node.value).absolute()
                yield module.parent / node.value


def _imported_by(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def parquet_parts(folder: Path) -> list[Path]:
    """Return the folder and all within it, if it is a parquet data set; else nothing."""
    has_parts = any(folder.glob("*.parquet")) or any(folder.glob("*=*/*.parquet"))
    return [folder, *folder.rglob("*")] if has_parts else []
