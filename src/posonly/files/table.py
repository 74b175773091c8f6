"""A person's table as typed, the options for reading it, and the limits on its size."""

import io
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from posonly._utils.errors import InputError, first_few, suggest

# A table is held in memory, so a larger one is refused before it can exhaust that.
LIMITS = {"bytes unpacked": 2 * 1024**3, "rows": 5_000_000, "columns": 50_000}
ROW_INDEX = "row index"  # the column of names that R or pandas gave the rows
LONGEST_FIELD = 10_000_000  # the libraries' own limits would refuse a long document
_LINES_LISTED = 20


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


def text_of(cell: object) -> str:
    return "" if pd.isna(cell) is True else str(cell).strip()  # a list gives many answers


def lines_in_words(lines: Iterable[int]) -> str:
    """Return a phrase such as "line 7" or "lines 7, 12"."""
    numbers = list(map(str, lines))
    return f"{'line' if len(numbers) == 1 else 'lines'} {first_few(numbers, _LINES_LISTED)}"


@dataclass
class RawTable:
    """The cells of a file, before any column is read as numbers, dates or categories."""

    path: Path
    cells: pd.DataFrame  # text, or the file's own types; the index holds line numbers
    separator: str | None = None
    notes: list[str] = field(default_factory=list)  # on how the file was read
    warnings: list[str] = field(default_factory=list)  # on what may have been misread
    # Columns that are kept in the output, but not learnt from unless the user names them.
    not_features: list[str] = field(default_factory=list)
    holds_references: bool = False  # each row is a record of a reference manager's file

    def has(self, name: str) -> bool:
        """Whether there is a column of that name, in any letter case."""
        return plain(name) in map(plain, self.cells.columns)

    def find(self, name: str) -> str:
        """Return the column of that name, in any letter case."""
        if name in self.cells.columns:
            return name
        found = list(self._columns_by_plain_name.get(plain(name), []))
        if len(found) > 1:
            raise InputError(f"{self.path} has {found[0]!r} and {found[1]!r}; name one exactly.")
        if not found:
            hints = " ".join([suggest(name, self.cells.columns), *self.warnings[:1]])
            raise InputError(f"{self.path} has no column {name!r}. {hints}")
        return found[0]

    @cached_property
    def _columns_by_plain_name(self) -> dict[str, pd.Index]:
        return self.cells.columns.groupby(self.cells.columns.map(plain))


class TableFile(NamedTuple):
    """One that is being read."""

    path: Path
    content: bytes
    label: str | None  # a column whose name helps to find the header
    options: ReadOptions
    notes: list[str]
    warnings: list[str]

    def open(self) -> io.BytesIO:
        return io.BytesIO(self.content)

    def start(self, n_bytes: int) -> str:
        return self.content[:n_bytes].decode("utf-8-sig", errors="ignore")

    def lines(self, encoding: str = "utf-8") -> io.TextIOWrapper:
        return io.TextIOWrapper(self.open(), encoding, newline="")

    def table(self, cells: pd.DataFrame, note: str) -> RawTable:
        return RawTable(self.path, cells, None, [note, *self.notes], self.warnings)


def check_limit(path: Path, count: int, what: str) -> None:
    if count > LIMITS[what]:
        raise InputError(f"{path} has more than {LIMITS[what]:,} {what}, the limit; use a part.")
