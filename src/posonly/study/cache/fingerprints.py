"""Fingerprints of the files that jobs read, under names that survive a move of the workspace."""

import ast
import hashlib
import os
import warnings
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from posonly._utils.io import digest, file_digest
from posonly.study.cache.watcher.sitecustomize import MANIFEST, PACKAGE, compiled, names_in

ABSENT = "absent"
_IN_PACKAGE = "posonly:"
_DOCUMENTED = (ast.Module, ast.ClassDef, ast.FunctionDef, ast.AsyncFunctionDef)


class Fingerprint(NamedTuple):
    """A file is unchanged if either hash is. The first is far quicker to take."""

    content: str  # of its bytes, or of the names in a folder
    meaning: str  # of what it computes, if it is code or lists a library's files; else the same
    left_out: Collection[str] = ()  # of a folder: the names that the job itself wrote there


UNSETTLED = Fingerprint("changed while the job ran", "")  # matches no file, so it runs again


def fingerprint(path: Path) -> Fingerprint:
    has_meaning = path.suffix == ".py" or is_manifest(str(path))
    if not has_meaning or not path.is_file():
        return byte_fingerprint(path)
    text = path.read_bytes()  # once, so that both hashes are of one version
    return Fingerprint(hashlib.sha256(text).hexdigest(), _meaning(text, path.suffix == ".py"))


def byte_fingerprint(path: Path) -> Fingerprint:
    if path.is_dir():
        return folder_fingerprint(names_in(str(path)), left_out=())
    content = ABSENT
    with suppress(OSError):
        if path.is_file():
            content = file_digest(path)
    return Fingerprint(content, content)


def folder_fingerprint(names: Iterable[str], left_out: Collection[str]) -> Fingerprint:
    content = digest(sorted(set(names).difference(left_out)))
    return Fingerprint(content, content, sorted(left_out))


@cache
def _meaning(text: bytes, is_code: bool) -> str:
    if not is_code:
        # Scripts, bytecode and the installer's notes differ from one installation to the next.
        lines = text.decode(errors="replace").splitlines()
        hashed = [line for line in lines if "=" in line and not line.startswith("..")]
        return digest(sorted(line for line in hashed if ".dist-info/" not in line))
    tree = parse_code(text)
    if tree is None:
        return hashlib.sha256(text).hexdigest()
    _remove_docstrings(tree)
    return hashlib.sha256(ast.unparse(tree).encode()).hexdigest()


def _remove_docstrings(node: ast.AST) -> None:
    """Every other string counts: one that is printed may be computed with too."""
    if isinstance(node, _DOCUMENTED) and ast.get_docstring(node, clean=False) is not None:
        del node.body[0]
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):  # most nodes are within those, and none has any
            _remove_docstrings(child)


def parse_code(text: bytes) -> ast.Module | None:
    """Return None for text that is not valid Python."""
    try:
        with warnings.catch_warnings(action="ignore"):  # its import shows them
            return ast.parse(text)
    except (SyntaxError, ValueError):
        return None


def prepare_code(path: Path) -> None:
    """Compile and fingerprint a module without running it, for this process's forks to reuse."""
    with suppress(OSError, SyntaxError):  # a job that needs it will say so
        compiled(path.read_bytes(), str(path))
        fingerprint(path)


def portable_name(path: Path) -> str:
    """A file is taken to move with the workspace, unless they share no folder but the root."""
    if path.is_relative_to(PACKAGE):
        return f"{_IN_PACKAGE}{path.relative_to(PACKAGE)}"
    if os.path.commonpath([path.absolute(), Path.cwd()]) == path.anchor:
        return str(path)
    return os.path.relpath(path)


def path_of(name: str) -> Path:
    """Undo `portable_name`."""
    return PACKAGE / name.removeprefix(_IN_PACKAGE) if is_posonlys(name) else Path(name)


def is_posonlys(name: str) -> bool:
    """Is this the `portable_name` of a file within the package?"""
    return name.startswith(_IN_PACKAGE)


def is_manifest(name: str) -> bool:
    """Is this an installed library's list of its files?"""
    return name.endswith(MANIFEST)


class PresentFiles:
    """Compares records with the files as they are now. Each is read once."""

    def __init__(self) -> None:
        self._bytes = cache(byte_fingerprint)
        self._fingerprint = cache(fingerprint)

    def match(self, recorded: Mapping[str, Fingerprint]) -> bool:
        return all(self._is_unchanged(name, then) for name, then in recorded.items())

    def changed(self, recorded: Mapping[str, Fingerprint]) -> list[str]:
        return [name for name, then in recorded.items() if not self._is_unchanged(name, then)]

    def _is_unchanged(self, name: str, then: Fingerprint) -> bool:
        path = path_of(name)
        if then.left_out:
            return folder_fingerprint(names_in(str(path)), then.left_out).content == then.content
        content = self._bytes(path).content
        if is_manifest(name) and content == ABSENT:  # another version, or another machine
            return then != UNSETTLED
        return content == then.content or self._fingerprint(path).meaning == then.meaning
