"""The answers of `--checked`, from columns, sheets and lists of rows, placed on the table."""

import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from posonly._utils.errors import InputError, first_few, plural
from posonly.assessment.ledger import NOT_FOUND
from posonly.files.labels import UnclearAnswerError, yes_or_no
from posonly.files.read import read_cells
from posonly.files.references import DECISION
from posonly.files.table import RawTable, ReadOptions, plain, text_of
from posonly.ranking.cell_keys import hash_cells, seem_other_rows
from posonly.ranking.ids import (
    cause_of_damage,
    is_rounded,
    rows_with_cells,
    trace_damaged,
    warnings_on,
)
from posonly.ranking.rows import ADDED_NAMES
from posonly.ranking.sheets import ANSWER, CODE, Code


class CheckedTable(NamedTuple):
    """The table that the answers are for."""

    rows: pd.DataFrame  # as typed, without the label and any column of answers
    labelled: np.ndarray
    ids: Sequence[str]
    group: str | None
    withheld: Sequence[str]  # the label, and the columns of answers

    def shared_columns(self, file: RawTable) -> list[str]:
        theirs = set(map(plain, file.cells.columns)) - {ANSWER, CODE}
        if file.holds_references:  # a screening tool changes the notes and the decision
            theirs -= set(map(plain, file.not_features)) - set(map(plain, self.ids))
        return [name for name in self.rows.columns if plain(name) in theirs]


class Source(NamedTuple):
    """Answers that came together: a column, a list, or the lines of one round."""

    number: int  # in the order of reading
    first_line: int = 0


class Answers:
    """Those for one table. A sheet's wait in `sheets`, since a round may span several files."""

    def __init__(self, table: CheckedTable) -> None:
        self.table = table
        self.values = np.full(len(table.rows), np.nan)  # 1, 0 or NaN for each row
        self.rows_by_source: dict[Source, set[int]] = {}
        self.sheets: dict[Source, tuple[RawTable, pd.Series]] = {}  # each with its lines' answers
        self.notes: list[str] = []  # on what was read
        self.warnings: list[str] = []
        self.n_overruled = 0  # presumed negatives that a check found positive
        self._sources = map(Source, count())
        self._is_presumed = np.zeros(len(table.rows), dtype=bool)  # to be negative, by its label

    def record(self, rows: Sequence[int], answer: float, source: Source, where: str) -> None:
        if answer == 0 and self.table.labelled[rows].any():
            raise InputError(f"{where} says no for a known positive; correct one or the other.")
        if ((self.values[rows] == 1 - answer) & ~self._is_presumed[rows]).any():
            raise InputError(f"{where} contradicts another answer for the same row; correct one.")
        self.n_overruled += int(answer) * int(self._is_presumed[rows].sum())
        self._is_presumed[rows] = False
        self.values[rows] = answer
        self.rows_by_source.setdefault(source, set()).update(rows)

    def read_negatives(self, is_negative: np.ndarray, *, are_presumed: bool) -> None:
        """A check overrules those that are only presumed."""
        rows = np.flatnonzero(is_negative).tolist()
        if rows:
            self.record(rows, 0, next(self._sources), "--negative")
            self._is_presumed[rows] = are_presumed

    def all_warnings(self) -> list[str]:
        if not self.n_overruled:
            return self.warnings
        overruled = (
            f"Checks say yes for {plural(self.n_overruled, 'row')} whose label says no, and the "
            "checks stand. If that label only means unlabelled, name it with --unlabelled-value."
        )
        return [*self.warnings, overruled]

    def read_column(self, file: RawTable, name: str, first_row: int) -> None:
        """`first_row` is the position of the file's first among all rows."""
        source = next(self._sources)
        for place, (line, answer) in enumerate(answers_in(file, name).items()):
            if not np.isnan(answer):
                self.record([first_row + place], answer, source, where(file, line))

    def read_file(self, path: Path) -> None:
        file = _read_plainly(path)
        respell(file, CODE)
        if CODE in map(plain, file.cells.columns):
            answers = answers_in(file, ANSWER)
            if answers.isna().all():
                raise InputError(f"{path} has no answers yet; write yes or no under {ANSWER!r}.")
            self.sheets[next(self._sources)] = (file, answers)
            what = plural(len(answers), "planned check")
        else:
            answers = answers_in(file, answer_column(self.table, file, ADDED_NAMES))
            self._read_list(file, answers.dropna())
            what = f"{plural(len(answers), 'row')} without a {CODE}, so of your own choice"
            if file.holds_references:
                what = plural(int(answers.count()), "screened record")
        self.notes.append(
            f"Read {path}: {what}; {(answers == 1).sum():,} yes, "
            f"{(answers == 0).sum():,} no, {answers.isna().sum():,} without an answer."
        )

    def _read_list(self, file: RawTable, answers: pd.Series) -> None:
        matches, warnings = rows_of_lines(self.table, file, answers.index)
        self.warnings += warnings
        source = next(self._sources)
        for rows, (line, answer) in zip(matches, answers.items(), strict=True):
            self.record(rows, answer, source, where(file, line))


class Line(NamedTuple):
    """One of a sheet of planned checks."""

    file: RawTable
    file_number: int  # as that of a source
    number: int  # in that file
    code: Code
    answer: float  # NaN if there is none
    is_empty: bool  # and not marked as undecided

    @property
    def where(self) -> str:
        return where(self.file, self.number)


class Sheet(NamedTuple):
    """The lines of one round, from however many files, each with its row."""

    lines: list[Line]
    rows: np.ndarray  # NOT_FOUND for one that has gone
    status_then: np.ndarray | None  # of each row of the table, if the plan's file says
    n_gone: int = 0  # of all the rows that were open to it
    n_on_twins: int = 0  # lines whose row has moved, and cannot be told from another

    @property
    def name(self) -> str:
        return " and ".join(dict.fromkeys(str(line.file.path) for line in self.lines))

    @property
    def source(self) -> Source:
        first = self.lines[0]
        return Source(first.file_number, first.number)

    @property
    def codes(self) -> list[Code]:
        return [line.code for line in self.lines]

    @property
    def answered(self) -> list[tuple[Line, int]]:
        """The lines that have an answer, each with its row."""
        pairs = zip(self.lines, self.rows.tolist(), strict=True)
        return [(line, row) for line, row in pairs if not np.isnan(line.answer)]

    @property
    def looked_at(self) -> list[tuple[Line, int]]:
        """Those, and the lines that are marked as unsure."""
        pairs = zip(self.lines, self.rows.tolist(), strict=True)
        return [(line, row) for line, row in pairs if not line.is_empty]

    @property
    def lost(self) -> list[Line]:
        """The lines that have an answer, but no longer a row."""
        return [line for line, row in self.answered if row == NOT_FOUND]

    def other_sources(self, answers: Answers) -> dict[Source, set[int]]:
        """Return their rows, in the order in which they were given, less those that it drew."""
        drawn = set(self.rows.tolist())
        by_source = answers.rows_by_source
        return {key: by_source[key] - drawn for key in sorted(by_source) if key != self.source}


def answer_column(table: CheckedTable, file: RawTable, written: Sequence[str]) -> str:
    """It is named so, or else is the only one that the person added to those `written` by us."""
    if file.holds_references:
        return DECISION
    ours = {*map(plain, [*table.rows.columns, *table.withheld]), *written}
    added = [name for name in file.cells.columns if plain(name) not in ours]
    if ANSWER in map(plain, added):
        return ANSWER
    if len(added) != 1:
        raise InputError(
            f"Cannot tell which column of {file.path} holds the answers; add one named {ANSWER!r}."
        )
    return added[0]


def rows_of_lines(
    table: CheckedTable, file: RawTable, lines: pd.Index, *, may_be_copies: bool = False
) -> tuple[list[list[int]], list[str]]:
    """Find them by their IDs, or else by all the columns that are shared. Also return warnings."""
    shared = table.shared_columns(file)
    if not shared:
        raise InputError(
            f"{file.path} shares no column with the table; add one that identifies its rows."
        )
    ids = [name for name in shared if name in table.ids]
    names = ids or shared
    # An ID may be that of a group, and whole rows may be copies.
    may_match_several = may_be_copies or ids or names in ([table.group], list(table.rows.columns))
    typed = typed_cells(file, lines, names)
    matches = rows_with_cells(table.rows[names], typed, are_ids=bool(ids))
    others = [name for name in shared if name not in names]
    warnings = _find_damaged(table, file, lines, matches, ids[0], others) if len(ids) == 1 else []
    for rows, (line, cells) in zip(matches, typed.iterrows(), strict=True):
        if len(rows) == 0:
            shown = f" ({first_few(map(repr, map(text_of, cells)))})" if ids else ""
            cause = next(filter(None, map(cause_of_damage, cells)), "")
            raise InputError(
                f"{where(file, line)} matches no row of the table in {_some(names)}{shown}. "
                f"{cause}".strip()
            )
        if len(rows) > 1 and not may_match_several:
            raise InputError(
                f"{where(file, line)} matches {len(rows):,} rows of the table in "
                f"{_some(names)}; name the column that identifies rows with --id."
            )
    _check_ids(table, file, lines, matches, others)
    return matches, warnings


def _find_damaged(
    table: CheckedTable,
    file: RawTable,
    lines: pd.Index,
    matches: list[list[int]],
    id_column: str,
    others: list[str],
) -> list[str]:
    """Correct `matches` where a spreadsheet has changed the IDs, or else stop. Return warnings."""
    typed = typed_cells(file, lines, [id_column]).iloc[:, 0]
    is_shared = is_rounded(typed) & (np.array(list(map(len, matches))) > 1)
    if all(matches) and not is_shared.any():
        return []
    typed_values = hash_cells(typed_cells(file, lines, others))
    table_values = hash_cells(table.rows[others])
    for place in np.flatnonzero(is_shared).tolist():  # the table's IDs were rounded too
        rows = np.array(matches[place])
        matches[place] = rows[(table_values[rows] == typed_values[place]).all(axis=1)].tolist()
        if len(matches[place]) != 1:
            raise _ambiguity(file, lines[place], typed.iloc[place])

    found = trace_damaged(typed, table.rows[id_column], typed_values, table_values)
    traces = {place: trace for place, trace in found.items() if not matches[place]}
    for place, trace in traces.items():
        if not trace.is_sure:
            raise _ambiguity(file, lines[place], trace.damaged)
        matches[place] = trace.rows
    return warnings_on(traces.values(), file.path, "the table")


def _check_ids(
    table: CheckedTable,
    file: RawTable,
    lines: pd.Index,
    matches: list[list[int]],
    others: list[str],
) -> None:
    is_single = np.array([len(rows) == 1 for rows in matches], dtype=bool)
    rows = np.array([rows[0] for rows in matches if len(rows) == 1], dtype=np.intp)
    shown = typed_cells(file, lines[is_single], others)
    if seem_other_rows(shown, table.rows[others], rows):
        raise InputError(
            f"The rows of the table with the IDs in {file.path} have other values. If the "
            "table was sorted and numbered afresh, delete that file's column of IDs."
        )


def _ambiguity(file: RawTable, line: int, damaged: object) -> InputError:
    cause = cause_of_damage(damaged) or f"A spreadsheet seems to have made {damaged!r} of an ID."
    return InputError(f"{where(file, line)} cannot be placed on one row of the table. {cause}")


def respell(file: RawTable, column: str) -> None:
    """R and spreadsheets change the name of the codes' column, as to check.code or Check Code."""
    names = {name: column for name in file.cells if re.sub(r"\W", "_", plain(name)) == column}
    file.cells = file.cells.rename(columns=names)


def _read_plainly(path: Path) -> RawTable:
    try:
        return read_cells(path, ANSWER, ReadOptions())
    except InputError as error:
        raise InputError(
            f"{error} The options for reading are for the table alone, so save answers as UTF-8 "
            "CSV, or as a workbook of one sheet."
        ) from error


def typed_cells(file: RawTable, lines: Sequence[int], names: Sequence[str]) -> pd.DataFrame:
    return file.cells.loc[lines, [file.find(name) for name in names]]


def answers_in(file: RawTable, name: str, choices: str = "yes or no") -> pd.Series:
    """Return 1, 0 or NaN by line number."""
    cells = file.cells[file.find(name)]
    try:
        return pd.Series(yes_or_no(cells), cells.index)
    except UnclearAnswerError as error:
        raise InputError(
            f"{where(file, cells.index[error.position])}, column {name!r}: {error}; write "
            f"{choices}, or leave it empty."
        ) from None


def where(file: RawTable, line: object) -> str:
    return f"Line {line} of {file.path}"


def _some(names: Sequence[str]) -> str:
    return repr(names[0]) if len(names) == 1 else f"{names[0]!r} and {len(names) - 1} more columns"
