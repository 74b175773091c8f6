"""Which local code and files a job depends on, found by watching it as compilers do."""

import ast
import json
import os
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path

from posonly.study.cache._fingerprints import Fingerprint, fingerprint, parse_code, portable_name
from posonly.study.cache._hashing import digest
from posonly.study.cache.watcher import (
    JOURNAL_VARIABLE,
    LISTED,
    NAMED,
    PACKAGE,
    READ,
    WRITTEN,
    is_local,
    signature,
    watch,
)

# This matches no file, so the job will run again.
_UNSETTLED = Fingerprint("changed while the job ran", "")
# These open files through Python, where the watcher sees it. Others may do so in compiled code.
_WATCHABLE_LIBRARIES = {"joblib", "numba", "numpy", "pandas", "posonly", "scipy", "sklearn"}


class Tracker:
    """Watches this process, and each Python that it starts, from its creation on.

    What was imported before is not seen, so only bookkeeping may be.
    """

    def __init__(self, journal: Path) -> None:
        self._journal = journal.absolute()
        self._journal.write_text("")
        self._started = time.time()
        self._fingerprints: dict[Path, Fingerprint] = {}
        folders = [str(Path(__file__).with_name("watcher")), os.environ.get("PYTHONPATH")]
        os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, folders))
        os.environ[JOURNAL_VARIABLE] = str(self._journal)
        watch(str(self._journal))

    def code_fingerprint(self) -> str:
        """One hash of all the local code that has been loaded so far."""
        code = [path for path in self._noted()[READ] if path.suffix == ".py"]
        return digest({portable_name(path): self._fingerprint(path).meaning for path in code})

    def reads(self, settings: object, ignored: Iterable[Path]) -> dict[str, Fingerprint]:
        """Return the fingerprint of each file used, apart from those in or at `ignored`.

        A file that the job wrote is its own product or state, and no cause of its result.
        """
        noted = self._noted()
        own = {*noted[WRITTEN], *(Path(os.path.abspath(path)) for path in ignored)}  # noqa: PTH100
        found = {}
        for path, first_seen in noted[READ].items():
            if not path.is_dir():
                unchanged = signature(str(path)) == first_seen
                found[path] = self._fingerprint(path) if unchanged else _UNSETTLED
        written_in = {path.parent for path in noted[WRITTEN]}
        for folder in noted[LISTED].keys() - written_in:
            if not folder.is_relative_to(PACKAGE):
                found[folder] = self._fingerprint(folder)
        for path in {*noted[NAMED], *_named_in(settings), *_named_by_code(noted[READ])}:
            if path not in found and self._is_settled_file(path):
                found[path] = self._fingerprint(path)
        return {
            portable_name(path): found[path]
            for path in sorted(found)
            if own.isdisjoint([path, *path.parents])
        }

    def _noted(self) -> dict[str, dict[Path, list[int] | None]]:
        """For each kind of use, the paths with their signatures at the first use."""
        noted: dict[str, dict[Path, list[int] | None]] = {
            kind: {} for kind in (READ, NAMED, LISTED, WRITTEN)
        }
        for line in self._journal.read_text().splitlines():
            kind, path, first_seen = json.loads(line)
            noted[kind].setdefault(Path(path), first_seen)
        return noted

    def _fingerprint(self, path: Path) -> Fingerprint:
        if path not in self._fingerprints:
            self._fingerprints[path] = fingerprint(path)
        return self._fingerprints[path]

    def _is_settled_file(self, path: Path) -> bool:
        """A file that was only named, and changed during the job, is taken for an output."""
        if signature(str(path)) is None or not path.is_file():
            return False
        changed_meanwhile = self._started <= path.stat().st_ctime <= time.time()
        return is_local(str(path)) and not changed_meanwhile


def _named_in(settings: object) -> Iterator[Path]:
    """Yield each text as a path: a parameter may name a file that compiled code opens."""
    if isinstance(settings, str):
        yield Path(settings).absolute()
    elif isinstance(settings, dict):
        yield from _named_in(list(settings.values()))
    elif isinstance(settings, list):
        for item in settings:
            yield from _named_in(item)


def _named_by_code(files: Iterable[Path]) -> Iterator[Path]:
    """Likewise for the texts in a user's module, if it imports a library that cannot be watched."""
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
