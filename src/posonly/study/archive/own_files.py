"""The author's code and data that the jobs read, and where each goes in the archive's workspace."""

import ast
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from posonly._utils.errors import InputError
from posonly.study.archive.privacy import holds_credentials, line_at
from posonly.study.archive.runs import FinishedRun
from posonly.study.cache.fingerprints import ABSENT, is_manifest, is_posonlys, parse_code
from posonly.study.cache.watcher.sitecustomize import is_local
from posonly.study.stages.tasks import SourceTask

_EXTERNAL = "external"  # for what lay outside the workspace, in numbered folders
# Not .sql, which is as often a dump of a database as a query.
_CODE_SUFFIXES = {
    *(".py", ".pyi", ".pyx", ".pxd", ".r", ".jl", ".m", ".sh", ".pl", ".js", ".java"),
    *(".c", ".cc", ".cpp", ".cu", ".h", ".hpp", ".f90", ".rs", ".stan"),
}
_SETTINGS_SUFFIXES = {".yaml", ".yml", ".toml", ".ini", ".cfg", ".mplstyle"}
_IMPORT_PATH = re.compile(r"(?P<file>.+\.py)(?P<name>:\w+)")
_MODULE_PATH = re.compile(r"([A-Za-z_]\w*)[\w.]*(:\w+|\.[A-Z]\w*)")  # unlike a file's name


@dataclass(frozen=True)
class DataFile:
    path: Path
    sha256: str
    place: str | None  # None if the code looks for it outside the workspace
    named_at: tuple[Path, int] | None = None  # a file of code, and its line


class OwnFiles:
    """The working directory must be the workspace. `texts` are the values of the pruned configs."""

    def __init__(self, runs: list[FinishedRun], texts: list[str]) -> None:
        self._workspace = Path.cwd()
        sources = dict(_source_files(runs))
        used = dict(sorted([*_files_read(runs), *sources.items()]))
        self.credentials = list(filter(holds_credentials, used))
        read = {path: sha256 for path, sha256 in used.items() if path not in self.credentials}
        by_sources = {path for path, _ in _files_read(runs, stage="source")}
        conda = {_absolute(job.resources.conda or "") for run in runs for job, _ in run.records}
        self.conda_files = conda & read.keys()
        code = [
            path
            for path in read
            if path in conda or (path not in sources and _is_code(path, path in by_sources))
        ]
        self._texts = {path: path.read_text("utf-8", errors="replace") for path in code}
        self.imported = _imported_names(code, texts)

        named = {text: path for text in texts if (path := _named_path(text, list(used)))}
        homes = [path.parent if path in code else path for path in named.values()]
        self._named = set(named.values())
        searched = [self._workspace, *(path.parent for path in code if path in self._named)]
        import_roots = self._import_roots(code, searched)
        self._roots = _outermost([*homes, *import_roots], self._workspace)

        self.python_path = [self._place(root) for root in import_roots]
        self.code = {self._place(path): path for path in code}
        data = {path: sha256 for path, sha256 in read.items() if path not in code}
        self.data = [self._data_file(path, sha256) for path, sha256 in data.items()]
        # By each text of the config that names a file otherwise than from within the workspace.
        self.moved = {
            text: self._place(path) + _split(text)[1]
            for text, path in named.items()
            if _split(text)[0].startswith(("/", "~")) or ".." in Path(text).parts
        }

    @property
    def folders(self) -> dict[Path, str]:
        """The places of the folders that the author's files are in."""
        return {self._workspace: ".", **{root: self._place(root) for root in self._roots}}

    def _place(self, path: Path) -> str:
        if path.is_relative_to(self._workspace):
            return path.relative_to(self._workspace).as_posix()
        for number, root in enumerate(self._roots, 1):
            if path.is_relative_to(root):
                within = path.name if root.is_file() else path.relative_to(root)
                return Path(_EXTERNAL, str(number), within).as_posix()
        raise InputError(
            f"The study ran {path}, which is outside the workspace, and which neither the config "
            "nor an import names. Move it into the workspace, and run the study again."
        )

    def _import_roots(self, code: list[Path], searched: list[Path]) -> list[Path]:
        """Return the further folders that were on Python's path, as by an editable installation."""
        roots = []
        for path in (path for path in code if path.suffix == ".py"):
            tops = [path.with_suffix(""), *path.parents]
            fitting = [top.parent for top in tops if top.name in self.imported]
            if set(fitting).isdisjoint(searched) and path not in self._named:
                roots += [root for root in fitting if not (root / "__init__.py").is_file()][:1]
        return sorted(set(roots))

    def _data_file(self, path: Path, sha256: str) -> DataFile:
        is_within = path.is_relative_to(self._workspace)
        if is_within or not self._named.isdisjoint([path, *path.parents]):
            return DataFile(path, sha256, self._place(path))
        named_at = self._line_naming(path)
        place = self._place(path) if self._moves_with_code(path, named_at) else None
        return DataFile(path, sha256, place, named_at)

    def _moves_with_code(self, path: Path, named_at: tuple[Path, int] | None) -> bool:
        """Code outside the workspace is taken to find the files beside it from its own place."""
        root = next((root for root in self._roots if path.is_relative_to(root)), None)
        if root is None:
            return False
        if named_at is None:
            return not self._workspace.is_relative_to(root)
        return named_at[0].is_relative_to(root) and not named_at[0].is_relative_to(self._workspace)

    def _line_naming(self, path: Path) -> tuple[Path, int] | None:
        for file, text in self._texts.items():
            if path.name in text:
                return file, line_at(text, text.index(path.name))
        return None


def _absolute(name: str | Path) -> Path:
    return Path(os.path.abspath(name))  # noqa: PTH100  (a link stays a link, as in the records)


def _source_files(runs: list[FinishedRun]) -> Iterator[tuple[Path, str]]:
    for job, record in (pair for run in runs for pair in run.records):
        if isinstance(job.task, SourceTask):
            for role in job.task.own_files:
                yield _absolute(job.data_files[role].path), record.data_files[role]


def _files_read(runs: list[FinishedRun], stage: str | None = None) -> Iterator[tuple[Path, str]]:
    """A record also has folders, installed libraries, and files that were looked for in vain."""
    records = [record for run in runs for job, record in run.records if stage in (None, job.stage)]
    reads = {name: then for record in records for name, then in record.reads.items()}
    for name, then in reads.items():
        is_installed = is_manifest(name) or Path(name).parent.suffix == ".dist-info"
        if not is_posonlys(name) and not is_installed and then.content != ABSENT:
            path = _absolute(name)
            if path.is_file():
                yield path, then.content


def _is_code(path: Path, is_read_by_source: bool) -> bool:
    """In doubt a file is data, which stays out. Settings outside the workspace are a library's."""
    if path.suffix.lower() in _SETTINGS_SUFFIXES or path.name == "matplotlibrc":
        return not is_read_by_source and path.is_relative_to(Path.cwd())
    with path.open("rb") as file:
        return path.suffix.lower() in _CODE_SUFFIXES or file.read(2) == b"#!"


def _split(text: str) -> tuple[str, str]:
    """Return the file of an import path, and the rest."""
    match = _IMPORT_PATH.fullmatch(text)
    return (match["file"], match["name"]) if match else (text, "")


def _named_path(text: str, used: list[Path]) -> Path | None:
    """Return the file that a text names, or the folder if files within it were used."""
    path = _absolute(os.path.expanduser(_split(text)[0]))  # noqa: PTH111  (it never raises)
    if os.path.isfile(path):  # noqa: PTH113  (likewise, however long the text)
        return path if is_local(str(path)) else None
    is_word = not text.strip("/.~")  # such as a separator
    return path if not is_word and any(path in file.parents for file in used) else None


def _outermost(paths: list[Path], workspace: Path) -> list[Path]:
    outside = list(dict.fromkeys(path for path in paths if not path.is_relative_to(workspace)))
    return [path for path in outside if set(path.parents).isdisjoint(outside)]


def _imported_names(code: list[Path], texts: list[str]) -> set[str]:
    """Return the top-level modules that the author's code imports, or that the config names."""
    modules = [text for text in texts if not _IMPORT_PATH.fullmatch(text)]
    names = {match[1] for text in modules if (match := _MODULE_PATH.fullmatch(text))}
    trees = [parse_code(path.read_bytes()) for path in code if path.suffix == ".py"]
    for node in (node for tree in trees if tree for node in ast.walk(tree)):
        if isinstance(node, ast.Import):
            names.update(alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.add(node.module.partition(".")[0])
    return names
