"""Known positives that are given as a list of IDs, beside a table that has their values."""

import re
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from posonly._utils.errors import InputError, first_few, plural
from posonly.files.read import open_bytes, read_cells
from posonly.files.table import ROW_INDEX, RawTable, plain, text_of
from posonly.ranking import ids
from posonly.ranking.decisions import check_all_relevant
from posonly.ranking.request import TableRequest

_LONGEST_LIST = 100_000_000  # bytes
_MOST_LISTED = 20
_FEWEST_FOUND = 5  # rows; with fewer, the IDs that match none are the thing to mend
_COMMENT = "# "  # without the space, it may be an ID such as #104


class IdList(NamedTuple):
    table: RawTable  # its columns are the IDs
    is_bare: bool  # read without a header, so its first entry may be one


def read_positives(request: TableRequest, unlabelled: RawTable) -> RawTable | IdList:
    """Return the file of --positives."""
    path = request.tables[0]
    names = [unlabelled.find(name) for name in request.id if unlabelled.has(name)]
    try:
        table = read_cells(path, None, request.reading)
    except InputError:
        lines = _as_lines(path, request, unlabelled, names)
        if lines is None:
            raise
        return lines
    check_all_relevant(table, unlabelled)

    unused = set(map(plain, [*request.unused_columns(), *unlabelled.not_features, ROW_INDEX]))
    features = set(map(plain, unlabelled.cells.columns)) - unused
    if not names or features & set(map(plain, table.cells.columns)):
        return table
    if all(table.has(name) for name in names):
        if table.cells.shape[1] > len(names):
            table.notes.append("only its IDs are used")
        table.cells = table.cells[[table.find(name) for name in names]].set_axis(names, axis=1)
        return IdList(table, is_bare=False)
    if lines := _as_lines(path, request, unlabelled, names):
        return lines
    if table.cells.shape[1] == len(names) == 1:  # as in a workbook, or from a pipe
        column = table.cells.iloc[:, 0]
        return _bare_list(path, [str(column.name), *map(text_of, column)], names[0])
    return table


def known_rows(id_list: IdList, table: RawTable) -> np.ndarray:
    """Return which rows of the table the list names. What it fails to name goes in its warnings."""
    listed = id_list.table
    typed = listed.cells[listed.cells.map(text_of).ne("").any(axis=1)]
    in_table = table.cells[list(typed.columns)]
    matches = ids.rows_with_cells(in_table, typed, are_ids=True)
    traces = {}
    if typed.shape[1] == 1:
        found = ids.trace_damaged(typed.iloc[:, 0], in_table.iloc[:, 0])
        traces = {place: trace for place, trace in found.items() if not matches[place]}
    listed.warnings += ids.warnings_on(traces.values(), listed.path, table.path)

    is_known = np.zeros(len(in_table), dtype=bool)
    for rows in [*matches, *(trace.rows for trace in traces.values() if trace.is_sure)]:
        is_known[rows] = True
    lost = [place for place, rows in enumerate(matches) if not rows and place not in traces]
    if lost and lost[0] == 0 and id_list.is_bare and _may_be_header(listed):
        listed.notes.append(f"{typed.iloc[0, 0]!r} matches no row, and is taken for its header")
        listed.cells = listed.cells.iloc[1:]
        lost = lost[1:]
    if lost:
        message = _unmatched(typed.iloc[lost], listed.path, table.path)
        if len(lost) > is_known.sum() and is_known.sum() < _FEWEST_FOUND:
            raise InputError(message)
        listed.warnings.append(message)
    listed.notes.append(f"they name {plural(int(is_known.sum()), 'row')} of {table.path}")
    return is_known


def _unmatched(typed: pd.DataFrame, listed: Path, table: Path) -> str:
    names = list(dict.fromkeys(" ".join(map(text_of, row)) for row in typed.to_numpy(object)))
    cause = next(filter(None, map(ids.cause_of_damage, names)), "")
    shown = first_few(map(repr, names), _MOST_LISTED)
    return f"No row of {table} has {plural(len(names), 'ID')} of {listed}: {shown}. {cause}".strip()


def _may_be_header(listed: RawTable) -> bool:
    """A column's name seldom has a digit or is in capitals, as most IDs do or are."""
    first = text_of(listed.cells.iloc[0, 0])
    return not re.search(r"\d", first) and not first.isupper()


def _as_lines(
    path: Path, request: TableRequest, table: RawTable, names: list[str]
) -> IdList | None:
    """Read it as one ID a line, or all on one line. Return None unless most then match a row.

    As a table, it would be cut at the spaces in Bradypus variegatus, and lose a last line SUM.
    """
    if len(names) != 1 or not path.is_file():
        return None
    text = ""
    with suppress(UnicodeError, LookupError, OSError, EOFError), open_bytes(path) as file:
        text = file.read(_LONGEST_LIST).decode(request.reading.encoding or "utf-8-sig")
    entries = text.splitlines()
    if len(text.strip().splitlines()) == 1:
        entries = re.split(r"[,;\t]" if re.search(r"[,;\t]", text) else r"\s+", text)
    listed = _bare_list(path, [entry.strip().strip('"') for entry in entries], names[0])
    matches = ids.rows_with_cells(table.cells[names], listed.table.cells, are_ids=True)
    return listed if sum(map(bool, matches)) > len(matches) / 2 else None


def _bare_list(path: Path, entries: list[str], name: str) -> IdList:
    cells = pd.Series(entries, index=range(1, len(entries) + 1), dtype=object)
    is_id = [
        plain(entry) not in ("", plain(name)) and not entry.startswith(_COMMENT)
        for entry in entries
    ]
    return IdList(
        RawTable(path, cells[is_id].to_frame(name), notes=["a list of IDs"]), is_bare=True
    )
