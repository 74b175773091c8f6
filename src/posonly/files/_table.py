"""A person's table as typed, the options for reading it, and the limits on its size."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import pandas as pd

from posonly._utils import InputError, suggest

# A table is held in memory, so a larger one is refused before it can exhaust that.
MAX_BYTES = 2 * 1024**3  # after unpacking
MAX_ROWS = 5_000_000
MAX_COLUMNS = 50_000
MAX_CATEGORIES = 100_000


@dataclass(frozen=True)
class ReadOptions:
    """What settles a file that could be read in more than one way."""

    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None  # "point" or "comma"
    dates: str | None = None  # "day-first" or "month-first"
    sheet: str | None = None
    missing: Sequence[str] = ()
    category: Sequence[str] = ()  # columns whose values are taken as typed


def plain(text: object) -> str:
    """Fold letter case, spacing and Unicode forms."""
    return " ".join(unicodedata.normalize("NFKC", str(text)).casefold().split())


@dataclass
class RawTable:
    """The cells of a file, before any column is read as numbers, dates or categories."""

    path: Path
    cells: pd.DataFrame  # text, or a parquet file's own types; the index holds line numbers
    separator: str | None = None
    native: pd.DataFrame | None = None  # a workbook's values, where their text would lose the type
    notes: list[str] = field(default_factory=list)  # on how the file was read

    def find(self, name: str) -> str:
        """Return the column of that name, in any letter case."""
        if name in self.cells.columns:
            return name
        found = self._columns_by_plain_name.get(plain(name), [])
        if len(found) > 1:
            raise InputError(
                f"{self.path} has both {found[0]!r} and {found[1]!r}; name one exactly."
            )
        if not found:
            raise InputError(
                f"{self.path} has no column {name!r}. {suggest(name, self.cells.columns)}"
            )
        return found[0]

    @cached_property
    def _columns_by_plain_name(self) -> dict[str, list[str]]:
        columns: dict[str, list[str]] = {}
        for column in self.cells.columns:
            columns.setdefault(plain(column), []).append(column)
        return columns


def check_limit(path: Path, count: int, most: int, what: str) -> None:
    if count > most:
        raise InputError(f"{path} has more than {most:,} {what}, the limit; use a part of it.")
