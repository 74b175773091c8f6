"""Decide whether each column holds numbers, dates or categories, and read it as such."""

import re
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from posonly._utils import InputError
from posonly.files._dates import look_like_dates, read_dates
from posonly.files._numbers import PLAIN, read_numbers, to_floats, undecorated
from posonly.files._table import ReadOptions, Table, plain

MISSING = {
    *("", "na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "none", "nil", "missing", "\\n"),
    *("?", ".", "-", "--", "\N{EN DASH}", "\N{EM DASH}"),
    *("#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
}
_MOSTLY = 0.95  # a column with this share of numbers or dates is one, and the rest are errors
_CHOICES = {"number": ("decimal", "point", "comma"), "date": ("dates", "day-first", "month-first")}


class Column(NamedTuple):
    kind: str  # "number", "date", "category", "text" or "empty"
    values: pd.Series  # floats, or strings


class _Cells:
    """One column, with each distinct text read once."""

    def __init__(self, cells: pd.Series, missing: set[str]) -> None:
        self.name, self.lines = cells.name, cells.index
        try:
            texts = cells.astype("string[pyarrow]")
        except (TypeError, ValueError, NotImplementedError):  # lists or records in parquet
            texts = cells.astype(object).map(str).astype("string[pyarrow]")
        codes, distinct = pd.factorize(texts.fillna(""))
        cleaned = pd.Series(distinct, dtype="string[pyarrow]")
        if cleaned.str.contains(r"[^!-~]").any():
            cleaned = cleaned.str.normalize("NFKC").str.replace(r"\s+", " ", regex=True).str.strip()
        present = ~cleaned.str.lower().isin(missing).to_numpy()
        self.texts = cleaned[present].reset_index(drop=True)
        self.codes = np.where(present, np.cumsum(present) - 1, -1)[codes]
        self._counts = np.bincount(self.codes[self.codes >= 0], minlength=len(self.texts))

    def share(self, valid: np.ndarray) -> float:
        return float(self._counts @ valid / self._counts.sum())

    @cached_property
    def numbers(self) -> dict[str, np.ndarray]:
        """The values under each decimal mark."""
        simple = self.texts.str.fullmatch(PLAIN)
        if simple.all() and self.texts.str.contains(r"\.(?:\d{0,2}|\d{4,})$").any():
            return {"point": to_floats(self.texts, simple), "comma": np.full(len(simple), np.nan)}
        texts = undecorated(self.texts)
        return {decimal: read_numbers(texts, decimal) for decimal in ("point", "comma")}

    @cached_property
    def dates(self) -> dict[str, np.ndarray]:
        return {order: read_dates(self.texts, order) for order in ("day-first", "month-first")}

    def readings(self, kind: str) -> dict[str, np.ndarray]:
        """Return those that account for most cells."""
        options = self.numbers if kind == "number" else self.dates
        shares = {name: self.share(~np.isnan(values)) for name, values in options.items()}
        return {name: options[name] for name in options if shares[name] == max(shares.values())}

    @cached_property
    def kind(self) -> str:
        if self.texts.empty:
            return "empty"
        if self.texts.str.fullmatch(r"\d+").all() and self.texts.str.fullmatch(r"0\d+").any():
            return "category"  # codes, such as postal ones
        if self.share(~np.isnan(np.fmax(*self.numbers.values()))) >= _MOSTLY:
            return "number"
        return (
            "date"
            if self.share(look_like_dates(self.texts).to_numpy(bool)) >= _MOSTLY
            else "category"
        )

    def example(self, distinct: np.ndarray) -> str:
        first = int(np.argmax(distinct))
        line = self.lines[np.argmax(self.codes == first)]
        return f"{self.texts[first][:40]!r} (line {line}, column {self.name!r})"


class ColumnReader:
    """`like` read an earlier file, whose conventions settle what this one leaves open."""

    def __init__(self, table: Table, options: ReadOptions, like: "ColumnReader | None" = None):
        self.table, self._options, self._like = table, options, like
        self._missing = set(map(plain, ("", *options.missing)))
        self._literal = set(map(plain, options.category))
        self._read: dict[str, _Cells] = {}

    def _cells(self, name: str) -> _Cells:
        if name not in self._read:
            usual = set() if plain(name) in self._literal else MISSING
            self._read[name] = _Cells(self.table.cells[name], self._missing | usual)
        return self._read[name]

    def _stored_as_numbers(self, name: str) -> bool:
        return self.table.cells[name].dtype.kind in "iuf"

    def kind(self, name: str) -> str:
        if plain(name) in self._literal:
            return "category"
        return "number" if self._stored_as_numbers(name) else self._cells(name).kind

    def read(self, name: str, kind: str | None = None) -> Column:
        kind = kind or self.kind(name)
        if kind not in _CHOICES:
            cells = self._cells(name)
            texts = cells.texts.str.replace(r"^(-?\d+)\.0$", r"\1", regex=True)
            # Case is a slip in a word, but may carry meaning in a short code such as Aa.
            texts = texts.where(texts.str.len() < 4, texts.str.lower())
            return Column(kind, pd.Series(texts.array.take(cells.codes, allow_fill=True)))
        if kind == "number" and self._stored_as_numbers(name):
            values = self.table.cells[name].to_numpy(float, na_value=np.nan)
        else:
            cells = self._cells(name)
            distinct = np.empty(0) if cells.texts.empty else self._values(cells, kind)
            values = np.append(distinct, np.nan)[cells.codes]
        sentinels = [float(text) for text in self._missing if re.fullmatch(PLAIN, text)]
        return Column(kind, pd.Series(values).mask(np.isin(values, sentinels) & (kind == "number")))

    def _values(self, cells: _Cells, kind: str) -> np.ndarray:
        option = _CHOICES[kind][0]
        readings, choice = cells.readings(kind), getattr(self._options, option)
        first, last = (list(readings.values())[n] for n in (0, -1))
        differing = (first != last) & ~np.isnan(first)
        if kind == "date" and cells.texts.str.match(r"\d\d?\.").all():
            choice = choice or "day-first"  # as everywhere that dates have dots
        if differing.any() and not (choice := choice or self._convention(kind)):
            raise InputError(
                f"In {self.table.path}, {cells.example(differing)} can be read in two ways; "
                f"give --{option} {' or '.join(readings)}."
            )
        values = readings.get(choice, first)
        if np.isnan(values).any():
            raise InputError(
                f"In {self.table.path}, {cells.example(np.isnan(values))} is not a {kind} like the "
                "rest; correct it, or give --missing with that value or --category with the column."
            )
        return values

    def _shown(self, kind: str) -> set[str]:
        shown = set()
        for name in self.table.cells.columns:
            if not self._stored_as_numbers(name) and self.kind(name) == kind:
                readings = self._cells(name).readings(kind)
                shown |= set(readings) if len(readings) == 1 else set()
        return shown or (self._like._shown(kind) if self._like else shown)

    def _convention(self, kind: str) -> str | None:
        """What the file's other columns, or else its format, show."""
        shown = self._shown(kind)
        if len(shown) == 1:
            return shown.pop()
        pointed = self.table.separator in (",", None) or (
            self.table.separator != ";"
            and not any(
                cells.texts.str.fullmatch(r"[+-]?[\d,]*,\d+").any() for cells in self._read.values()
            )
        )
        return "point" if kind == "number" and not shown and pointed else None
