"""Find the row that names a table's columns."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import pandas as pd

from posonly._utils import InputError
from posonly.files._table import MAX_COLUMNS, check_limit, plain

HEAD_ROWS = 200  # searched for the header: more would allow a longer preamble, and take longer


def mentions(rows: Iterable[Sequence[object]], label: str | None) -> bool:
    """Is the name of the label column in any cell?"""
    if not label:
        return False
    return any(plain(label) in map(plain, row) for row in rows)


def _filled_columns(row: list[str]) -> set[int]:
    return {position for position, cell in enumerate(row) if cell.strip()}


def _has_number(row: list[str]) -> bool:
    return any(re.fullmatch(r"[\d.,-]+", cell) for cell in row)


def header_position(rows: list[list[str]], label: str | None) -> int:
    """The header is the first row that fills the columns in use; titles and notes do not."""
    filled = [_filled_columns(row) for row in rows]
    in_use = set().union(*filled[len(rows) // 2 :])  # the later rows are surely data
    for position, row in enumerate(rows):
        if len(filled[position]) > len(in_use) / 2 and mentions([row], label):
            return position

    if len(in_use) > 2:
        in_use.discard(0)  # an index column often has no name
    complete = [position for position, columns in enumerate(filled) if columns >= in_use]
    fullest = filled.index(max(filled, key=len))
    position = complete[0] if complete else fullest
    if position == 0:
        return position

    # A first complete row with numbers is data if the row above lacks only one name.
    above = position - 1
    lacks_one_name = len(in_use - filled[above]) == 1 and len(filled[above]) > 1
    if lacks_one_name and _has_number(rows[position]) and not _has_number(rows[above]):
        return above
    return position


def stand_in_name(number: int) -> str:
    """For a column that has no name; the first has the number 1."""
    return f"column {number}"


def column_names(path: Path, header: Iterable[str]) -> list[str]:
    names = [name.strip() or stand_in_name(number) for number, name in enumerate(header, 1)]
    check_limit(path, len(names), MAX_COLUMNS, "columns")
    decimals = [name for name in names if re.fullmatch(r"-?\d+[.,]\d+", name)]
    if len(decimals) >= len(names) / 2:
        raise InputError(f"{path} starts with numbers; add a first row that names the columns.")
    index = pd.Index(names)
    if index.has_duplicates:
        repeated = index[index.duplicated()][0]
        raise InputError(f"{path} has two columns named {repeated!r}; rename one.")
    return names
