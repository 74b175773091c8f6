"""Find a table's header below any titles, and name its columns."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

import pandas as pd

from posonly._utils.errors import InputError
from posonly.files.table import ROW_INDEX, TableFile, check_limit, plain, text_of

HEAD_ROWS = 200  # searched for the header: more would allow a longer preamble, and take longer
HEAD_CELLS = 200_000  # a wide table's head has fewer rows
NUMBER = r"[-+($€£]*\d[\d.,' -]*(e[+-]?\d+)?[)%]?"


class Row(NamedTuple):
    line: int  # on which it starts
    cells: list


def take_head(rows: Iterable[Row]) -> list[Row]:
    head = []
    for row in islice(rows, HEAD_ROWS):
        head.append(row)
        if len(head) * len(row.cells) > HEAD_CELLS:
            break
    return head


def mentions(rows: Iterable[Row], label: str | None) -> bool:
    """Is the name of the label column in any cell?"""
    return bool(label) and any(plain(label) in map(plain, row.cells) for row in rows)


def header_position(file: TableFile, rows: list[Row]) -> int:
    """The header is the first row that fills the columns in use; titles and notes do not."""
    if not rows:
        raise InputError(f"{file.path} is empty; it needs a header and rows.")
    filled = [{place for place, cell in enumerate(row.cells) if text_of(cell)} for row in rows]
    in_use = set().union(*filled[len(rows) // 2 :])  # the later rows are surely data
    wide = (place for place, columns in enumerate(filled) if len(columns) > len(in_use) / 2)
    position = next((place for place in wide if mentions([rows[place]], file.label)), None)
    if position is None:
        needed = in_use - {0} if len(in_use) > 2 else in_use  # an index often has no name
        position = _first_complete(rows, filled, needed)
        _warn_of_skipped_rows(file, rows[:position], rows[position])
    if position > 0:
        file.notes.append(f"the header is on line {rows[position].line}")
    return position


def _first_complete(rows: list[Row], filled: list[set[int]], needed: set[int]) -> int:
    """Return the first row that fills `needed`, or the one above if that only lacks a name."""
    complete = [place for place, columns in enumerate(filled) if columns >= needed]
    position = complete[0] if complete else filled.index(max(filled, key=len))
    above = max(position - 1, 0)
    lacks_one_name = len(needed - filled[above]) == 1 and len(filled[above]) > 1
    starts_numbers = n_numbers(rows[position].cells) and not n_numbers(rows[above].cells)
    return above if lacks_one_name and starts_numbers else position


def _warn_of_skipped_rows(file: TableFile, above: list[Row], header: Row) -> None:
    """If the true header lacks names, the first full row of data is taken for it."""
    if above and n_numbers(header.cells):
        file.warnings.append(
            f"Line {header.line} of {file.path} was taken for the header, and the lines above it "
            "are left out. If they hold rows, give every column a name."
        )


def n_numbers(cells: Iterable[object]) -> int:
    return sum(re.fullmatch(NUMBER, plain(cell)) is not None for cell in cells)


def column_names(file: TableFile, header: Sequence[object]) -> list[str]:
    check_limit(file.path, len(header), "columns")
    names = [text_of(name) or f"column {number}" for number, name in enumerate(header, 1)]
    names = [ROW_INDEX if name == "__index_level_0__" else name for name in names]  # from pandas
    if repeated := list(pd.Index(names)[pd.Index(names).duplicated()]):
        raise InputError(
            f"{file.path} has two columns named {repeated[0]!r}; its first row must name each once."
        )
    if n_numbers(names) >= len(names) / 2 and not mentions([Row(1, names)], file.label):
        file.warnings.append(f"{file.path} starts with numbers, which were taken for its header.")
    return names
