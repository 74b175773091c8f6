"""The answers of `--checked`: from a column, a sheet of planned checks, or any list of rows."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from posonly._utils import InputError
from posonly.auto.checks import Sample
from posonly.files import RawTable, ReadOptions, UnclearAnswerError, plain, read_table, yes_or_no
from posonly.ranking._rows import ADDED_NAMES
from posonly.ranking._sheet import ANSWER, CODE, Sheets

_FEWEST_TELLING_YESES = 3  # with no "no" among so many, the gaps between them probably are noes


class Checks(NamedTuple):
    answers: np.ndarray  # 1, 0 or NaN for each row of the table
    sample: Sample | None  # those that were planned
    notes: list[str]  # on what was read


class CheckReader:
    """Gathers answers for the rows of one table, as typed. `ids` name those that identify a row."""

    def __init__(self, rows: pd.DataFrame, labelled: np.ndarray, ids: Sequence[str]) -> None:
        self._rows = rows
        self._labelled = labelled
        self._ids = ids
        self.sheets = Sheets(rows, labelled)
        self._answers = np.full(len(rows), np.nan)
        self._weights: dict[int, float] = {}  # of the planned rows
        self._notes: list[str] = []

    def checks(self) -> Checks:
        answers = np.where(self._labelled, np.nan, self._answers)
        if not self._weights:
            return Checks(answers, None, self._notes)
        rows = np.array(sorted(self._weights))
        weights = np.array([self._weights[row] for row in rows])
        return Checks(answers, Sample(rows, answers[rows], weights), self._notes)

    def read_column(self, table: RawTable, name: str, first_row: int) -> None:
        """`first_row` is the position of the table's first among all rows."""
        answers = _answers_in(table, name)
        for place in np.flatnonzero(~np.isnan(answers)).tolist():
            self._record([first_row + place], answers[place], table, place)

    def read_file(self, path: Path) -> None:
        table = read_table(path, ANSWER, ReadOptions())
        answers = _answers_in(table, self._answer_column(table))
        answered = np.flatnonzero(~np.isnan(answers))
        is_planned = CODE in map(plain, table.cells.columns)
        if is_planned:
            self._read_sheet(table, answers, answered)
        else:
            self._read_list(table, answers, answered)
        kind = "planned checks" if is_planned else "checked rows"
        self._notes.append(
            f"Read {path}: {len(answers):,} {kind}; {int(np.nansum(answers)):,} yes, "
            f"{(answers == 0).sum():,} no, {np.isnan(answers).sum():,} without an answer."
        )

    def _answer_column(self, table: RawTable) -> str:
        """It is named so, or else is the only one that the person added."""
        ours = {*map(plain, self._rows.columns), *ADDED_NAMES, CODE}
        added = [name for name in table.cells.columns if plain(name) not in ours]
        is_named = ANSWER in map(plain, table.cells.columns)
        if is_named and (ANSWER not in ours or CODE in map(plain, table.cells.columns)):
            return table.find(ANSWER)
        if len(added) != 1:
            raise InputError(
                f"Cannot tell which column of {table.path} holds the answers; name it {ANSWER!r}."
            )
        return added[0]

    def _read_sheet(self, table: RawTable, answers: np.ndarray, answered: np.ndarray) -> None:
        if not len(answered):
            raise InputError(f"{table.path} has no answers yet; write yes or no under {ANSWER!r}.")
        has_gaps = answered[-1] >= len(answered)
        if has_gaps and (answers[answered] == 1).all() and len(answered) >= _FEWEST_TELLING_YESES:
            raise InputError(
                f"{table.path} has only yeses, with gaps between them. An empty cell means not "
                "checked, so write no for each row that is not positive."
            )
        codes = table.cells[table.find(CODE)]
        for place in answered:
            line = self.sheets.line_of(codes.iloc[place], table.path, codes.index[place])
            if self._labelled[line.row]:
                raise InputError(
                    f"{_where(table, place)} is now a known positive; use the labels as they were."
                )
            self._record([line.row], answers[place], table, place)
            self._weights[line.row] = line.weight

    def _read_list(self, table: RawTable, answers: np.ndarray, answered: np.ndarray) -> None:
        """Rows are found by their IDs, or else by all the columns that the two tables share."""
        theirs = set(map(plain, table.cells.columns))
        shared = [name for name in self._rows.columns if plain(name) in theirs]
        names = [name for name in shared if name in self._ids] or shared
        if not names:
            raise InputError(
                f"{table.path} shares no column with the table; add one that identifies its rows."
            )
        typed = table.cells if table.native is None else table.native
        wanted = _keys(typed[[table.find(name) for name in names]])
        keys = _keys(self._rows[names])
        rows_by_key = keys.groupby(keys).indices
        # An ID may be that of a group, and whole rows may be copies.
        may_match_several = names[0] in self._ids or len(names) == self._rows.shape[1]
        for place in answered:
            rows = rows_by_key.get(wanted.iloc[place])
            if rows is None:
                raise InputError(
                    f"{_where(table, place)} matches no row of the table in {_some(names)}."
                )
            if len(rows) > 1 and not may_match_several:
                raise InputError(
                    f"{_where(table, place)} matches {len(rows):,} rows of the table in "
                    f"{_some(names)}; name the column that identifies rows with --id."
                )
            self._record(rows, answers[place], table, place)

    def _record(self, rows: Sequence[int], answer: float, table: RawTable, place: int) -> None:
        if answer == 0 and self._labelled[rows].any():
            raise InputError(
                f"{_where(table, place)} says no for a known positive; correct one or the other."
            )
        if (self._answers[rows] == 1 - answer).any():
            raise InputError(
                f"{_where(table, place)} contradicts another answer for the same row; correct one."
            )
        self._answers[rows] = answer


def _answers_in(table: RawTable, name: str) -> np.ndarray:
    try:
        return yes_or_no(table.cells[name])
    except UnclearAnswerError as error:
        raise InputError(
            f"{_where(table, error.position)}, column {name!r}: {error}; write yes or no, or "
            "leave it empty."
        ) from None


def _where(table: RawTable, place: int) -> str:
    return f"Line {table.cells.index[place]} of {table.path}"


def _some(names: Sequence[str]) -> str:
    return repr(names[0]) if len(names) == 1 else f"{names[0]!r} and {len(names) - 1} more columns"


def _keys(cells: pd.DataFrame) -> pd.Series:
    rows = cells.astype(object).where(cells.notna(), "").to_numpy()
    return pd.Series(["\n".join(map(_as_key, row)) for row in rows])


def _as_key(cell: object) -> str:
    """A spreadsheet makes 7 of 007 and of 7.0, and our own CSV puts a mark before a formula."""
    return re.sub(r"^0*(\d+)(?:[.,]0*)?$", r"\1", plain(cell).removeprefix("'"))
