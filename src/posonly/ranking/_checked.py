"""The answers of `--checked`: from a column, a sheet of planned checks, or any list of rows."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from posonly._utils import InputError
from posonly.auto.checks import Sample, are_scattered
from posonly.files import RawTable, ReadOptions, UnclearAnswerError, plain, read_table, yes_or_no
from posonly.ranking._cell_keys import cell_key, row_keys
from posonly.ranking._rows import ADDED_NAMES
from posonly.ranking._sheet import ANSWER, CODE, Sheets

_NEARLY_ALL = 0.9  # of scattered answers being yes, the gaps between them probably are noes
_COLUMNS_COMPARED = 10  # between a sheet and the table


class Checks(NamedTuple):
    answers: np.ndarray  # 1, 0 or NaN for each row of the table
    sample: Sample | None  # those that were planned
    are_scattered: bool  # over some sheet, so they may be no fair sample
    notes: list[str]  # on what was read


class ColumnRoles(NamedTuple):
    ids: Sequence[str]
    group: str | None
    withheld: Sequence[str]  # from a sheet: the label, and columns of answers


class CheckReader:
    """Gathers answers for the rows of one table, as typed."""

    def __init__(self, rows: pd.DataFrame, labelled: np.ndarray, roles: ColumnRoles) -> None:
        self._rows = rows.drop(columns=list(roles.withheld))
        self._labelled = labelled
        self._roles = roles
        self.sheets = Sheets(self._rows, labelled)
        self._answers = np.full(len(rows), np.nan)
        self._weights: dict[int, float] = {}  # of the planned rows
        self._are_scattered = False
        self._notes: list[str] = []

    def checks(self) -> Checks:
        answers = np.where(self._labelled, np.nan, self._answers)
        sample = None
        if self._weights:
            rows = np.array(sorted(self._weights))
            sample = Sample(rows, answers[rows], np.array([self._weights[row] for row in rows]))
        return Checks(answers, sample, self._are_scattered, self._notes)

    def read_column(self, table: RawTable, name: str, first_row: int) -> None:
        """`first_row` is the position of the table's first among all rows."""
        for place, (line, answer) in enumerate(_answers_in(table, name).items()):
            if not np.isnan(answer):
                self._record([first_row + place], answer, _where(table, line))

    def read_file(self, path: Path) -> None:
        table = _read_plainly(path)
        is_sheet = _has(table, CODE)
        answers = _answers_in(table, ANSWER if is_sheet else self._answer_column(table))
        if is_sheet:
            self._read_sheet(table, answers.dropna())
            kind = "planned checks"
        else:
            self._read_list(table, answers.dropna())
            kind = f"rows without a {CODE}, so of your own choice"
        self._notes.append(
            f"Read {path}: {len(answers):,} {kind}; {(answers == 1).sum():,} yes, "
            f"{(answers == 0).sum():,} no, {answers.isna().sum():,} without an answer."
        )

    def _answer_column(self, table: RawTable) -> str:
        """It is named so, or else is the only one that the person added."""
        ours = {*map(plain, [*self._rows.columns, *self._roles.withheld]), *ADDED_NAMES}
        added = [name for name in table.cells.columns if plain(name) not in ours]
        if ANSWER in map(plain, added):
            return ANSWER
        if len(added) != 1:
            raise InputError(
                f"Cannot tell which column of {table.path} holds the answers; add one named "
                f"{ANSWER!r}."
            )
        return added[0]

    def _shared_columns(self, table: RawTable) -> list[str]:
        theirs = set(map(plain, table.cells.columns)) - {ANSWER, CODE}
        return [name for name in self._rows.columns if plain(name) in theirs]

    def _matches(self, table: RawTable, lines: pd.Index, names: list[str]) -> list[Sequence[int]]:
        """Return, for each line, the rows that have its values in those columns."""
        if not names:
            return [[] for _ in lines]
        keys = row_keys(self._rows[names])
        rows_by_key = keys.groupby(keys).indices
        return [rows_by_key.get(key, []) for key in row_keys(_typed(table, lines, names))]

    def _read_sheet(self, table: RawTable, answers: pd.Series) -> None:
        if answers.empty:
            raise InputError(f"{table.path} has no answers yet; write yes or no under {ANSWER!r}.")
        codes = table.cells[table.find(CODE)]
        ids = [name for name in self._shared_columns(table) if name in self._roles.ids]
        lines = []
        for line, by_id in zip(
            answers.index, self._matches(table, answers.index, ids), strict=True
        ):
            row_by_id = by_id[0] if len(by_id) == 1 else None
            lines.append(self.sheets.line_of(codes[line], _where(table, line), row_by_id))
        self._check_in_step(table, answers.index, [line.row for line in lines])

        if are_scattered(np.array([line.place for line in lines])):
            self._are_scattered = True
            if answers.mean() >= _NEARLY_ALL:
                raise InputError(
                    f"{table.path} has nearly only yeses, with gaps between them. An empty or "
                    "deleted line means not checked, so write no for each row that is not positive."
                )
        for line, (number, answer) in zip(lines, answers.items(), strict=True):
            self._record([line.row], answer, _where(table, number))
            self._weights[line.row] = line.weight

    def _check_in_step(self, table: RawTable, lines: pd.Index, rows: list[int]) -> None:
        """Refuse a sheet whose lines have each other's values: only some columns were sorted."""
        for name in self._shared_columns(table)[:_COLUMNS_COMPARED]:
            expected = self._rows[name].iloc[rows].map(cell_key).to_numpy()
            found = _typed(table, lines, [name]).iloc[:, 0].map(cell_key).to_numpy()
            tells_rows_apart = len(set(expected)) > len(rows) / 2
            swapped = (found != expected) & np.isin(found, expected) & (found != "")
            if tells_rows_apart and swapped.sum() > 1:
                raise InputError(
                    f"{_where(table, lines[swapped.argmax()])} has the {name!r} of another line's "
                    f"{CODE}. Were only some columns sorted? Put each code back beside its row."
                )

    def _read_list(self, table: RawTable, answers: pd.Series) -> None:
        """Rows are found by their IDs, or else by all the columns that the two tables share."""
        shared = self._shared_columns(table)
        if not shared:
            raise InputError(
                f"{table.path} shares no column with the table; add one that identifies its rows."
            )
        ids = [name for name in shared if name in self._roles.ids]
        names = ids or shared
        # An ID may be that of a group, and whole rows may be copies.
        may_match_several = ids or names in ([self._roles.group], list(self._rows.columns))
        matches = self._matches(table, answers.index, names)
        for rows, (line, answer) in zip(matches, answers.items(), strict=True):
            where = _where(table, line)
            if len(rows) == 0:
                raise InputError(f"{where} matches no row of the table in {_some(names)}.")
            if len(rows) > 1 and not may_match_several:
                raise InputError(
                    f"{where} matches {len(rows):,} rows of the table in {_some(names)}; name the "
                    "column that identifies rows with --id."
                )
            self._record(rows, answer, where)

    def _record(self, rows: Sequence[int], answer: float, where: str) -> None:
        if answer == 0 and self._labelled[rows].any():
            raise InputError(f"{where} says no for a known positive; correct one or the other.")
        if (self._answers[rows] == 1 - answer).any():
            raise InputError(f"{where} contradicts another answer for the same row; correct one.")
        self._answers[rows] = answer


def _read_plainly(path: Path) -> RawTable:
    try:
        return read_table(path, ANSWER, ReadOptions())
    except InputError as error:
        raise InputError(
            f"{error} The options for reading are for the table alone, so save answers as UTF-8 "
            "CSV, or as a workbook of one sheet."
        ) from error


def _has(table: RawTable, name: str) -> bool:
    return name in map(plain, table.cells.columns)


def _typed(table: RawTable, lines: pd.Index, names: list[str]) -> pd.DataFrame:
    return table.cells.loc[lines, [table.find(name) for name in names]]


def _answers_in(table: RawTable, name: str) -> pd.Series:
    """Return 1, 0 or NaN by line number."""
    cells = table.cells[table.find(name)]
    try:
        return pd.Series(yes_or_no(cells), cells.index)
    except UnclearAnswerError as error:
        raise InputError(
            f"{_where(table, cells.index[error.position])}, column {name!r}: {error}; write yes or "
            "no, or leave it empty."
        ) from None


def _where(table: RawTable, line: object) -> str:
    return f"Line {line} of {table.path}"


def _some(names: Sequence[str]) -> str:
    return repr(names[0]) if len(names) == 1 else f"{names[0]!r} and {len(names) - 1} more columns"
