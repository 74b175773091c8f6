"""A person's table as typed, and how to find its columns."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from posonly._utils import InputError, suggest

MAX_BYTES = 2 * 1024**3  # after unpacking
MAX_ROWS = 5_000_000
MAX_COLUMNS = 2_000
MAX_CATEGORIES = 100_000
HEAD = 200  # rows that are looked at to find the header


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
class Table:
    path: Path
    cells: pd.DataFrame  # text, or a parquet file's own types; the index holds line numbers
    separator: str | None = None
    native: pd.DataFrame | None = None  # a workbook's values, where their text would lose the type
    notes: list[str] = field(default_factory=list)

    def find(self, name: str) -> str:
        """Return the column of that name, in any letter case."""
        if name in self.cells.columns:
            return name
        found = [column for column in self.cells.columns if plain(column) == plain(name)]
        if len(found) > 1:
            raise InputError(
                f"{self.path} has both {found[0]!r} and {found[1]!r}; name one exactly."
            )
        if not found:
            raise InputError(
                f"{self.path} has no column {name!r}. {suggest(name, self.cells.columns)}"
            )
        return found[0]


def check_limit(path: Path, count: int, most: int, what: str) -> None:
    if count > most:
        raise InputError(f"{path} has more than {most:,} {what}, the limit; use a part of it.")


def header_position(rows: list[list[str]], label: str | None) -> int:
    """The header is the first row that fills the columns in use; titles and notes do not."""
    filled = [{i for i, cell in enumerate(row) if cell.strip()} for row in rows]
    used = set().union(*filled[len(rows) // 2 :])
    for number, row in enumerate(rows):
        if label and 2 * len(filled[number]) > len(used) and plain(label) in map(plain, row):
            return number
    named = used - {0} if len(used) > 2 else used  # an index column often has no name
    complete = (number for number, columns in enumerate(filled) if columns >= named)
    number = next(complete, max(range(len(rows)), key=lambda number: len(filled[number])))
    # A first complete row with numbers is data if the row above lacks only one name.
    numeric = [any(re.fullmatch(r"[\d.,-]+", cell) for cell in row) for row in rows[: number + 1]]
    nearly = number > 0 and len(named - filled[number - 1]) == 1 and len(filled[number - 1]) > 1
    return number - 1 if nearly and numeric[-2:] == [False, True] else number


def column_names(path: Path, header: Iterable[str]) -> list[str]:
    names = [name.strip() or f"column {number}" for number, name in enumerate(header, 1)]
    check_limit(path, len(names), MAX_COLUMNS, "columns")
    if 2 * sum(bool(re.fullmatch(r"-?\d+[.,]\d+", name)) for name in names) >= len(names):
        raise InputError(f"{path} starts with numbers; add a first row that names the columns.")
    repeated = pd.Index(names)[pd.Index(names).duplicated()]
    if len(repeated):
        raise InputError(f"{path} has two columns named {repeated[0]!r}; rename one.")
    return names
