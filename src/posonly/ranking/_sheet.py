"""The sheet of rows to check, which a person fills in and hands back.

Each line carries a code with all that the count needs, so the lines may be sorted, split among
people, or saved by any spreadsheet.
"""

import hashlib
import re
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from posonly._utils import InputError
from posonly.files import plain

ANSWER = "answer"
CODE = "check_code"

_VERSION = 1
_CODE_FORM = re.compile(r"v1_r(\d+)_u(\d+)_w(\d+)_([0-9a-f]+)")
_WEIGHT_UNITS = 100_000  # the weight is kept as a whole number, which no locale respells
_DIGEST_LENGTH = 10
_MOST_COLUMNS = 200  # more than a person reads, and far fewer than a spreadsheet holds


class SheetLine(NamedTuple):
    row: int  # its position in the table
    weight: float


class Sheets:
    """Writes and reads those of one table. `rows` lacks the label, and any column of answers."""

    def __init__(self, rows: pd.DataFrame, labelled: np.ndarray) -> None:
        self._rows = rows
        self._n_unlabelled = int((~labelled).sum())

    def blank(self, lines: Sequence[SheetLine], first_columns: Sequence[str]) -> pd.DataFrame:
        """It has no scores, which could sway the person who checks."""
        names = list(dict.fromkeys([*first_columns, *self._rows.columns]))[:_MOST_COLUMNS]
        sheet = self._rows.iloc[[line.row for line in lines]][names]
        clashing = [name for name in names if plain(name) in (ANSWER, CODE)]
        sheet = sheet.rename(columns={name: f"{name} (in the table)" for name in clashing})
        sheet.insert(0, ANSWER, "")
        return sheet.assign(**{CODE: [self._code(line) for line in lines]})

    def _code(self, line: SheetLine) -> str:
        weight = max(round(line.weight * _WEIGHT_UNITS), 1)
        digest = _digest(self._in_name_order.iloc[line.row])
        return f"v{_VERSION}_r{line.row + 1}_u{self._n_unlabelled}_w{weight}_{digest}"

    def line_of(self, code: object, path: Path, line_number: int) -> SheetLine:
        where = f"Line {line_number} of {path}"
        parts = _CODE_FORM.fullmatch(plain(code))
        if not parts:
            raise InputError(
                f"{where} has the {CODE} {code!r}, which this version of posonly did not write. "
                "Put rows that you chose yourself in a file of their own."
            )
        row, n_unlabelled, weight = map(int, parts.groups()[:3])
        if n_unlabelled != self._n_unlabelled:
            raise InputError(
                f"{path} was drawn from {n_unlabelled:,} unlabelled rows, but there are now "
                f"{self._n_unlabelled:,}; use the table and the labels as they were."
            )
        found = self._find(row - 1, parts[4])
        if found is None:
            raise InputError(
                f"{where} is a row that the table no longer has; use the table as it was, with "
                "the same columns and values."
            )
        return SheetLine(found, weight / _WEIGHT_UNITS)

    def _find(self, row: int, digest: str) -> int | None:
        """The table may have been sorted since."""
        if 0 <= row < len(self._rows) and _digest(self._in_name_order.iloc[row]) == digest:
            return row
        places = self._rows_by_digest.get(digest)
        return places.pop() if places else None

    @cached_property
    def _in_name_order(self) -> pd.DataFrame:
        return self._rows[sorted(self._rows.columns, key=plain)].astype(object)

    @cached_property
    def _rows_by_digest(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for row, cells in enumerate(self._in_name_order.to_numpy()):
            places.setdefault(_digest(cells), []).append(row)
        return places


def _digest(cells: Sequence[object] | pd.Series) -> str:
    texts = ["" if cell is None or cell is pd.NA else plain(cell) for cell in cells]
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:_DIGEST_LENGTH]
