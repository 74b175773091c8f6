"""The sheet of rows to check, which a person fills in and hands back.

Each line carries a code with all that the count needs, so the sheet may be split among people, or
saved by any spreadsheet.
"""

import hashlib
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from posonly._utils import InputError
from posonly.files import plain
from posonly.ranking._cell_keys import cell_key

ANSWER = "answer"
CODE = "check_code"

_VERSION = "v1"
_CODE_FORM = re.compile(
    rf"{_VERSION}_p(?P<place>\d+)_r(?P<row>\d+)_u(?P<unlabelled>\d+)_w(?P<weight>\d+)"
    r"_(?P<digest>[0-9a-f]+)"
)
_WEIGHT_UNITS = 100_000  # the weight is kept as a whole number, which no locale respells
_DIGEST_LENGTH = 10
_MOST_COLUMNS = 200  # more than a person reads, and far fewer than a spreadsheet holds


class SheetLine(NamedTuple):
    place: int  # in the order of drawing
    row: int  # its position in the table
    weight: float


class Sheets:
    """Writes and reads those of one table. `rows` lacks the label, and any column of answers."""

    def __init__(self, rows: pd.DataFrame, labelled: np.ndarray) -> None:
        self._rows = rows
        self._labelled = labelled
        self._n_unlabelled = int((~labelled).sum())
        self._found: dict[tuple[int, str], int] = {}  # by the position and digest in a code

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
        numbers = f"p{line.place + 1}_r{line.row + 1}_u{self._n_unlabelled}_w{weight}"
        return f"{_VERSION}_{numbers}_{self._digest_of(line.row)}"

    def line_of(self, code: object, where: str, row_by_id: int | None = None) -> SheetLine:
        """`row_by_id` is the row that the line's ID names. It serves if the table was edited."""
        parts = _CODE_FORM.fullmatch(plain(code))
        if not parts:
            raise InputError(
                f"{where} has no valid {CODE}. Leave the codes as they were written, and put rows "
                "that you chose yourself in a file without that column."
            )
        if int(parts["unlabelled"]) != self._n_unlabelled:
            raise InputError(
                f"{where} was drawn from {int(parts['unlabelled']):,} unlabelled rows, but there "
                f"are now {self._n_unlabelled:,}; use the table and the labels as they were."
            )
        row = self._find(int(parts["row"]) - 1, parts["digest"])
        if row is None:
            row = row_by_id
        if row is None or self._labelled[row]:
            raise InputError(
                f"{where} matches no unlabelled row of the table; use the table as it was, with "
                "the same columns, values and labels."
            )
        return SheetLine(int(parts["place"]) - 1, row, int(parts["weight"]) / _WEIGHT_UNITS)

    def _find(self, written_row: int, digest: str) -> int | None:
        """The table may have been sorted since. Of identical rows, each is found only once."""
        key = (written_row, digest)
        if key not in self._found:
            taken = set(self._found.values())
            free = (row for row in self._rows_with(digest, written_row) if row not in taken)
            row = next(free, None)
            if row is None:
                return None
            self._found[key] = row
        return self._found[key]

    def _rows_with(self, digest: str, likeliest: int) -> Iterable[int]:
        is_unlabelled = 0 <= likeliest < len(self._rows) and not self._labelled[likeliest]
        if is_unlabelled and self._digest_of(likeliest) == digest:
            yield likeliest
        yield from self._unlabelled_by_digest.get(digest, [])

    def _digest_of(self, row: int) -> str:
        return _digest(self._in_name_order.iloc[[row]].astype(object).iloc[0])

    @cached_property
    def _in_name_order(self) -> pd.DataFrame:
        return self._rows[sorted(self._rows.columns, key=plain)]

    @cached_property
    def _unlabelled_by_digest(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        cells = self._in_name_order.astype(object).to_numpy()
        for row in np.flatnonzero(~self._labelled).tolist():
            places.setdefault(_digest(cells[row]), []).append(row)
        return places


def _digest(cells: Iterable[object]) -> str:
    """Empty cells are left out, so an empty column may be added."""
    text = "\n".join(filter(None, map(cell_key, cells)))
    return hashlib.sha256(text.encode()).hexdigest()[:_DIGEST_LENGTH]
