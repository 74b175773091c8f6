"""Read a table's columns, settling what one leaves open from the options or from the others."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from posonly._utils import InputError
from posonly.files._cells import ColumnCells, ColumnKind
from posonly.files._numbers import BARE_NUMBER
from posonly.files._plain_numbers import PlainNumbers, read_plain_numbers
from posonly.files._table import RawTable, ReadOptions, plain

_USUALLY_MISSING = {
    *("", "na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "none", "nil", "missing", "\\n"),
    *("?", ".", "-", "--", "\N{EN DASH}", "\N{EM DASH}"),
    *("#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
}
_SHORTEST_WORD = 4  # case is a slip in a word, but may carry meaning in a short code such as Aa


class Column(NamedTuple):
    kind: ColumnKind
    values: pd.Series  # floats for numbers and dates, otherwise strings


class ColumnReader:
    """`like` read an earlier file, whose conventions settle what this one leaves open."""

    def __init__(
        self, table: RawTable, options: ReadOptions, like: "ColumnReader | None" = None
    ) -> None:
        self.table = table
        self._options = options
        self._like = like
        self._given_missing = {"", *map(plain, options.missing)}
        self._given_categories = set(map(plain, options.category))
        self._cells_by_name: dict[str, ColumnCells] = {}
        self._plain_by_name: dict[str, PlainNumbers | None] = {}
        self._conventions: dict[ColumnKind, str | None] = {}
        dtypes = table.cells.dtypes.items()
        self._stored_numbers = {name for name, dtype in dtypes if dtype.kind in "iuf"}

    def kind(self, name: str) -> ColumnKind:
        if plain(name) in self._given_categories:
            return "category"
        if name in self._stored_numbers or self._plain(name):
            return "number"
        return self._cells(name).kind

    def read(self, name: str, kind: ColumnKind | None = None) -> Column:
        """Read the column as `kind`, or else as what it seems to be."""
        kind = kind or self.kind(name)
        if kind == "number":
            return Column(kind, self._numbers(name))
        if kind == "date":
            return Column(kind, pd.Series(self._parsed(name, kind)))
        return Column(kind, self._strings(name))

    def _cells(self, name: str) -> ColumnCells:
        if name not in self._cells_by_name:
            self._cells_by_name[name] = ColumnCells(self.table.cells[name], self._missing(name))
        return self._cells_by_name[name]

    def _plain(self, name: str) -> PlainNumbers | None:
        if name not in self._plain_by_name:
            cells = self.table.cells[name]
            self._plain_by_name[name] = read_plain_numbers(cells, self._missing(name))
        return self._plain_by_name[name]

    def _missing(self, name: str) -> set[str]:
        if plain(name) in self._given_categories:
            return self._given_missing
        return self._given_missing | _USUALLY_MISSING

    def _strings(self, name: str) -> pd.Series:
        cells = self._cells(name)
        texts = cells.texts.str.replace(r"^(-?\d+)\.0$", r"\1", regex=True)  # 2.0 is the code 2
        texts = texts.where(texts.str.len() < _SHORTEST_WORD, texts.str.lower())
        return pd.Series(texts.array.take(cells.codes, allow_fill=True))

    def _numbers(self, name: str) -> pd.Series:
        if name in self._stored_numbers:
            values = self.table.cells[name].to_numpy(float, na_value=np.nan)
        elif (numbers := self._plain(name)) and self._is_settled(numbers):
            values = numbers.values
        else:
            values = self._parsed(name, "number")
        # Compared as numbers, so that `--missing -999` also covers -999.0.
        missing = [float(text) for text in self._given_missing if re.fullmatch(BARE_NUMBER, text)]
        return pd.Series(np.where(np.isin(values, missing), np.nan, values))

    def _is_settled(self, numbers: PlainNumbers) -> bool:
        if not numbers.is_ambiguous:
            return True
        return numbers.mark == (self._options.decimal or self._convention("number"))

    def _parsed(self, name: str, kind: ColumnKind) -> np.ndarray:
        """Return each row's number or date."""
        cells = self._cells(name)
        if cells.texts.empty:
            return np.full(len(cells.codes), np.nan)
        values = self._chosen_reading(cells, kind)
        unread = np.isnan(values)
        if unread.any():
            raise InputError(
                f"In {self.table.path}, {cells.example(unread)} is not a {kind} like the "
                "rest; correct it, or give --missing with that value or --category with the column."
            )
        return np.append(values, np.nan)[cells.codes]  # the code -1 takes the NaN

    def _chosen_reading(self, cells: ColumnCells, kind: ColumnKind) -> np.ndarray:
        readings = cells.best_readings(kind)
        if len(readings) == 1:
            (only,) = readings.values()
            return only
        first, second = readings.values()
        given = self._options.decimal if kind == "number" else self._options.dates
        if given:
            return readings.get(given, first)
        if kind == "date" and cells.texts.str.match(r"\d\d?\.").all():
            return readings["day-first"]  # as everywhere that dates have dots
        differing = (first != second) & ~np.isnan(first)
        if not differing.any():
            return first
        convention = self._convention(kind)
        if convention is None:
            option = "--decimal" if kind == "number" else "--dates"
            raise InputError(
                f"In {self.table.path}, {cells.example(differing)} can be read in two ways; "
                f"give {option} {' or '.join(readings)}."
            )
        return readings[convention]

    def _convention(self, kind: ColumnKind) -> str | None:
        if kind not in self._conventions:
            self._conventions[kind] = self._find_convention(kind)
        return self._conventions[kind]

    def _find_convention(self, kind: ColumnKind) -> str | None:
        """What the file's other columns, or else its format, show."""
        shown = self._conventions_shown(kind)
        if len(shown) == 1:
            return shown.pop()
        if kind == "number" and not shown and self._format_suggests_decimal_point():
            return "point"
        return None

    def _conventions_shown(self, kind: ColumnKind) -> set[str]:
        """Those of the columns that can be read in only one way."""
        shown: set[str] = set()
        for name in self.table.cells.columns:
            if name in self._stored_numbers or self.kind(name) != kind:
                continue
            if numbers := self._plain(name):
                if numbers.mark and not numbers.is_ambiguous:
                    shown.add(numbers.mark)
                continue
            readings = self._cells(name).best_readings(kind)
            if len(readings) == 1:
                shown.update(readings)
        if not shown and self._like:
            return self._like._conventions_shown(kind)
        return shown

    def _format_suggests_decimal_point(self) -> bool:
        if self.table.separator in (",", None):
            return True
        if self.table.separator == ";":  # what spreadsheets write where the comma is decimal
            return False
        if any(numbers and numbers.mark == "comma" for numbers in self._plain_by_name.values()):
            return False
        number_with_comma = r"[+-]?[\d,]*,\d+"
        columns = self._cells_by_name.values()
        return not any(cells.texts.str.fullmatch(number_with_comma).any() for cells in columns)
