"""What a report says of its origin. It is sent to others, so it names files without folders."""

import hashlib
import re
import shlex
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import NamedTuple

from posonly import __version__
from posonly._utils.io import file_digest
from posonly.files.table import RawTable

SOFTWARE = (
    "The posonly developers. posonly: learning from positive and unlabelled data, version "
    f"{__version__}."
)
HORVITZ_AND_THOMPSON = (
    "Horvitz and Thompson (1952). A generalization of sampling without replacement from a finite "
    "universe. Journal of the American Statistical Association 47(260). "
    "doi:10.1080/01621459.1952.10483446."
)

_OPTION_BEFORE_ITS_VALUE = re.compile(r"--[^=]+=|-o=?|")


class Source(NamedTuple):
    name: str
    sha256: str
    remark: str = ""


def sources_of(tables: Sequence[RawTable], others: Sequence[Path]) -> list[Source]:
    return [*map(_source_of, tables), *(Source(path.name, file_digest(path)) for path in others)]


def _source_of(table: RawTable) -> Source:
    """A pipe cannot be read twice, so its cells stand for it."""
    if table.path.is_file():
        return Source(table.path.name, file_digest(table.path))
    cells = table.cells.to_csv(index=False, lineterminator="\n").encode(errors="replace")
    remark = "read from a pipe, so this is the checksum of its cells as CSV"
    return Source(table.path.name, hashlib.sha256(cells).hexdigest(), remark)


def without_folders(command: str, paths: Collection[Path]) -> str:
    """Only those paths are cut, since any other value may have a slash too, as n/a has."""
    return shlex.join(_by_name(argument, paths) for argument in shlex.split(command))


def _by_name(argument: str, paths: Collection[Path]) -> str:
    value = _OPTION_BEFORE_ITS_VALUE.sub("", argument, count=1)
    path = Path(value)
    if path not in paths or not path.name:
        return argument
    return argument.removesuffix(value) + path.name


def with_names_for_paths(message: str, paths: Collection[Path]) -> str:
    for path in sorted(paths, key=lambda path: -len(str(path))):  # one may end in another
        message = message.replace(str(path), path.name)
    return message
