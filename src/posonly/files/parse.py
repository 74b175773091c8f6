"""What a column's cells hold: numbers, dates, times or categories, as people write them."""

import re
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.extensions import ExtensionArray
from pandas.api.types import infer_dtype

from posonly._utils.errors import InputError
from posonly.files import lookalikes
from posonly.files.cells import QUANTITIES, Block, Cells, Choice, ColumnKind, cells_of
from posonly.files.quantities import BARE_NUMBER, DASH, IN_BRACKETS, MONEY, seconds_of
from posonly.files.table import RawTable, ReadOptions, plain
from posonly.files.texts import CELLS_AT_ONCE, arrow_texts, matches

_STORED_NUMBERS = ("integer", "floating", "mixed-integer-float")  # as pandas names them
_YEAR_10000 = 253_402_300_800  # in seconds since 1970; a database may store infinity as later
_START_OF_A_DATE = r"\d{4}-"

USUALLY_MISSING = {
    *("", "na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "none", "nil", "missing", "\\n"),
    *("?", ".", "-", "--", "\N{EN DASH}", "\N{EM DASH}"),
    *("#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
}
_TWO_LETTER_CODE = "[A-Z]{2}"  # NA is Namibia's, and North America's
_PADDED_DASH = " ?-   "  # a zero in Excel's accounting format without a currency


class Column(NamedTuple):
    kind: ColumnKind
    values: pd.Series  # floats for numbers, dates and times, otherwise strings


class Precedent(NamedTuple):
    """What an earlier file showed of how to read its like. It is fit for JSON."""

    conventions: dict[ColumnKind, list[str]]
    no_data: dict[str, list[float]]  # by a column's plain name
    side_letters: dict[str, list[str]]


class ColumnReader:
    """Reads a table's columns. `like` read an earlier file, and settles what this leaves open."""

    def __init__(
        self, table: RawTable, options: ReadOptions, like: "ColumnReader | Precedent | None" = None
    ) -> None:
        self.table = table
        self._options = options
        self._earlier = like
        self._given_missing = {"", *map(plain, options.missing)}
        self._given_categories = set(map(plain, options.category))
        self._cells_by_name: dict[str, Cells] = {}
        self._no_data: dict[str, list[float]] = {}  # the markers found, by a column's plain name
        self._side_letters: dict[str, set[str]] = {}  # those of all files, likewise
        self.arrays = {name: cells.array for name, cells in table.cells.items()}
        stored = ((name, self._stored_kind(cells)) for name, cells in self.arrays.items())
        self._stored = {name: kind for name, kind in stored if kind}  # these need no parsing

    def kind(self, name: str) -> ColumnKind:
        if self._is_given_category(name):
            return "category"
        if name in self._stored:
            return self._stored[name]
        return "category" if self._holds_choices(name) else self._cells(name).kind

    def read(self, name: str, kind: ColumnKind | None = None) -> Column:
        """Read the column as `kind`, or else as what it seems to be."""
        return read_from_all([self], name, kind or self.kind(name))

    def quantities(self, name: str, kind: ColumnKind) -> np.ndarray:
        """Return the values that `read` gives for numbers, dates or times."""
        if kind == "number":
            _share_side_letters([self], name)
        return _quantities([self], name, kind)

    def spelt_out(self, name: str) -> ExtensionArray:
        """Return the cells as typed. A category with several spellings gets the commonest."""
        cells = self._cells(name, "category")
        return cells.among(cells.block.spelt_out)

    def remark(self, name: str, kind: ColumnKind) -> str | None:
        """Say so if the column, once read as `kind`, may have been meant otherwise."""
        if self._is_given_category(name):
            return None
        remarks = [self._remark_on_no_data(name)]
        if kind == "number":
            remarks += [self._remark_on_infinity(name)]
        if self._stored.get(name) not in ("number", kind):
            remarks += [
                self._remark_on_codes(name, kind) or self._remark_on_words(name, kind),
                self._remark_on_debits(name) if kind == "number" else None,
                self._remark_on_na(name) if kind == "category" else None,
            ]
        return " ".join(f"In {self.table.path}, {remark}" for remark in remarks if remark) or None

    def precedent(self) -> Precedent:
        """It covers the columns that have been read so far."""
        return Precedent(
            {kind: sorted(self._conventions_shown(kind)) for kind in QUANTITIES},
            {name: list(map(float, found)) for name, found in self._no_data.items() if found},
            {name: sorted(letters) for name, letters in self._side_letters.items()},
        )

    @cached_property
    def _like(self) -> Precedent | None:
        earlier = self._earlier
        return earlier.precedent() if isinstance(earlier, ColumnReader) else earlier

    def is_money(self, name: str) -> bool:
        """Is it written so? An amount of -9,999 is then no marker."""
        return name not in self._stored and self._cells(name).any_fit(MONEY)

    def has_typed(self, name: str, pattern: str) -> bool:
        """Whether a part of any cell's shape matches. This is quick, even for every column."""
        cells = self._cells(name)
        return bool(cells.block.typed_with(pattern)[cells.place])

    def _remark_on_words(self, name: str, kind: ColumnKind) -> str | None:
        cells = self._cells(name, kind) if kind in QUANTITIES else self._cells(name)
        if kind in QUANTITIES and cells.have(unread := cells.block.readings(kind).unread):
            return (
                f"{self._example(name, cells, unread)} is no {kind}, so it and such cells count "
                "as missing; --missing confirms that, or give --category."
            )
        if kind == cells.kind == "category" and cells.quantity:
            unread = cells.block.readings(cells.quantity).unread
            return (
                f"{self._example(name, cells, unread)} keeps the column from being "
                f"{cells.quantity}s; --category confirms that, or give --missing."
            )
        return None

    def _remark_on_codes(self, name: str, kind: ColumnKind) -> str | None:
        cells = self._cells(name)
        if kind not in ("number", "category"):
            return None
        if cells.may_be_choices and self._options.decimal != "comma":
            example = self._example(name, cells, cells.block.fitting(".*,.*"))
            if kind == "number":
                return (
                    f"{example} is read as a number; --decimal comma confirms that. If it lists "
                    "several choices, give --category."
                )
            return (
                f"{example} seems to list several choices, so the column is read as categories; "
                "--category confirms that, or give --decimal comma."
            )
        if kind == "number" and cells.any_fit(lookalikes.PADDED_DECIMAL):
            example = self._example(name, cells, cells.block.fitting(lookalikes.PADDED_DECIMAL))
            return f"{example} is read as a number. If it is a code, give --category."
        return None

    def _remark_on_no_data(self, name: str) -> str | None:
        markers = self._no_data.get(plain(name))
        if not markers:
            return None
        values = self._numbers(name)
        rows = np.flatnonzero(np.isin(values, markers))
        if len(rows) == 0:  # they are in another file
            return None
        marker = lookalikes.marker_text(values[rows[0]])
        return (
            f"{marker} (line {self.table.cells.index[rows[0]]}, column {name!r}) is a marker for "
            f"no data, so such cells count as missing; --missing={marker} confirms that."
        )

    def _remark_on_infinity(self, name: str) -> str | None:
        if self._stored.get(name) != "number" and not self._cells(name).any_fit(".*[A-Za-z].*"):
            return None
        values = self._numbers(name)
        (rows,) = np.isinf(values).nonzero()
        if len(rows) == 0:
            return None
        value, line = values[rows[0]], self.table.cells.index[rows[0]]
        return (
            f"{value} (line {line}, column {name!r}) is infinite, so such cells count as the "
            f"{'lowest' if value < 0 else 'highest'} values. If they stand for no data, give "
            f"--missing={value}."
        )

    def _remark_on_debits(self, name: str) -> str | None:
        cells = self._cells(name)
        debits = cells.block.unopposed_debits
        if not cells.have(debits):
            return None
        return (
            f"{self._example(name, cells, debits)} is positive, and so are the unmarked amounts. "
            "If those are credits, mark them CR."
        )

    def _remark_on_na(self, name: str) -> str | None:
        cells = self._cells(name)
        if "na" in self._given_missing:
            return None
        if not (cells.any_fit(_TWO_LETTER_CODE) and cells.all_fit(_TWO_LETTER_CODE)):
            return None
        typed = arrow_texts(self.arrays[name]).fill_null("")
        lines = self.table.cells.index[matches(typed, "NA")]
        if lines.empty:
            return None
        return (
            f"'NA' (line {lines[0]}, column {name!r}) counts as missing; --missing NA confirms "
            "that. If it is a code like the others, give --category."
        )

    def _holds_choices(self, name: str) -> bool:
        """Is 1,2 the choices 1 and 2? It is beside 1,2,3, or where decimals have a point."""
        cells = self._cells(name)
        if not cells.may_be_choices:
            return False
        if cells.any_fit(".*,.*,.*|.*, .*"):
            return True
        return (self._options.decimal or self._conventions["number"]) == "point"

    def _example(self, name: str, cells: Cells, choice: Choice) -> str:
        """Quote the first of those texts, and say where it is."""
        text, row = cells.first(choice)
        return f"{text!r} (line {self.table.cells.index[row]}, column {name!r})"

    def _is_given_category(self, name: str) -> bool:
        return bool(self._given_categories) and plain(name) in self._given_categories

    def _stored_kind(self, cells: ExtensionArray) -> ColumnKind | None:
        if isinstance(cells, pd.arrays.ArrowStringArray):
            return None
        if isinstance(cells.dtype, pd.ArrowDtype) and cells.dtype.kind == "M":
            may_be_missing = any(re.match(_START_OF_A_DATE, text) for text in self._given_missing)
            farthest = np.fmax.reduce(np.abs(seconds_of(pa.array(cells))), initial=np.nan)
            return "date" if farthest < _YEAR_10000 and not may_be_missing else None
        values = np.asarray(cells) if isinstance(cells, pd.arrays.NumpyExtensionArray) else cells
        return "number" if infer_dtype(values) in _STORED_NUMBERS else None

    @cached_property
    def _batches(self) -> dict[str, list[str]]:
        """For each column that is parsed in the usual way, those that are parsed with it."""
        unstored = (name for name in self.arrays if name not in self._stored)
        names = [name for name in unstored if not self._is_given_category(name)]
        size = max(CELLS_AT_ONCE // max(len(self.table.cells), 1), 1)
        batches = (names[start : start + size] for start in range(0, len(names), size))
        return {name: batch for batch in batches for name in batch}

    def _cells(self, name: str, kind: ColumnKind = "number") -> Cells:
        """Return the column, grouped to be read as `kind`. Groups by shape suit only numbers."""
        if name not in self._cells_by_name and name in self._batches:
            batch = self._batches[name]
            columns = [arrow_texts(self.arrays[each]) for each in batch]
            for position, cells in cells_of(columns, self._given_missing | USUALLY_MISSING):
                self._cells_by_name.setdefault(batch[position], cells)
        known = self._cells_by_name.get(name)
        if known is None or (kind != "number" and known.block.by_shape):
            self._group_alone(name)
        return self._cells_by_name[name]

    def _group_alone(self, name: str) -> None:
        usual = set() if self._is_given_category(name) else USUALLY_MISSING
        letters = self._side_letters.get(plain(name))
        block = Block([arrow_texts(self.arrays[name])], self._given_missing | usual, letters)
        self._cells_by_name[name] = Cells(block, 0)

    def _categories(self, name: str) -> pd.Series:
        cells = self._cells(name, "category")
        return pd.Series(cells.among(cells.block.categories), copy=False)

    def _values(self, name: str, kind: ColumnKind) -> np.ndarray:
        if kind == "number":
            return self._numbers(name)
        if self._stored.get(name) == kind:
            return seconds_of(pa.array(self.arrays[name]))
        return self._parsed(name, kind)

    def _numbers(self, name: str) -> np.ndarray:
        cells = self.arrays[name]
        stored = self._stored.get(name) == "number"
        values = _stored_floats(cells) if stored else self._parsed(name, "number")
        if isinstance(cells, pd.arrays.NumpyExtensionArray) and cells.dtype.kind == "O":
            # A workbook's own numbers have no decimal mark to mistake.
            values = np.where([type(cell) is float for cell in cells], cells, values).astype(float)
        if not stored and "-" not in self._given_missing:
            values = self._with_dashes_as_zeros(name, values)
        if not self._options.missing:
            return values
        # Compared as numbers, so that `--missing -99,9` also covers -99,90.
        mark = "." if stored or "point" in self._cells(name).conventions("number") else ","
        given = (text.replace(mark, ".") for text in self._given_missing)
        missing = [float(text) for text in given if re.fullmatch(BARE_NUMBER, text)]
        return np.where(np.isin(values, missing), np.nan, values)

    def _with_dashes_as_zeros(self, name: str, values: np.ndarray) -> np.ndarray:
        """A dash is a missing value, except in accounts that write no zero otherwise."""
        if not self.has_typed(name, f"^{DASH}$") or (values == 0).any():
            return values
        cells = self._cells(name)
        gaps = np.flatnonzero(np.isnan(values))
        typed = arrow_texts(self.arrays[name][gaps]).fill_null("")
        values = values.copy()
        values[gaps[matches(typed, DASH if cells.any_fit(IN_BRACKETS) else _PADDED_DASH)]] = 0
        return values

    def _parsed(self, name: str, kind: ColumnKind) -> np.ndarray:
        """Return each row's number, date or time."""
        cells = self._cells(name, kind)
        block = cells.block
        if cells.have(block.readings(kind).unread) and cells.have(block.slips(kind)):
            raise InputError(
                f"In {self.table.path}, {self._example(name, cells, block.slips(kind))} is not a "
                f"{kind} like the rest; correct it, or give --missing with it or --category with "
                "the column."
            )
        return block.values(kind, self._convention(name, cells, kind))[cells.place]

    def _convention(self, name: str, cells: Cells, kind: ColumnKind) -> str:
        conventions = cells.conventions(kind)
        differing = cells.block.readings(kind).differing
        if not cells.have(differing):
            return conventions[0]
        convention = self._options.decimal if kind == "number" else self._options.dates
        if kind == "date" and cells.all_of_those_fit(differing, r"\d\d?\..*"):
            convention = convention or "day-first"  # as everywhere that dates have dots
        convention = convention or self._conventions[kind]
        if convention is None:
            option = "--decimal" if kind == "number" else "--dates"
            raise InputError(
                f"In {self.table.path}, {self._example(name, cells, differing)} can be read in "
                f"two ways; give {option} {' or '.join(conventions)}."
            )
        return convention

    @cached_property
    def _rows_with_markers(self) -> dict[float, np.ndarray]:
        """For each marker, which rows have it in a column that shows it to be one."""
        rows: dict[float, np.ndarray] = {}
        for name in self.table.cells.columns:
            if self.kind(name) != "number" or self.is_money(name):
                continue
            with suppress(InputError):  # the column may not be in use
                values = self._numbers(name)
                for marker in lookalikes.sure_markers(values):
                    rows[marker] = rows.get(marker, False) | (values == marker)
        return rows

    @cached_property
    def _conventions(self) -> dict[ColumnKind, str | None]:
        """What the file's other columns, or else its format, show."""
        shown = {kind: self._conventions_shown(kind) for kind in QUANTITIES}
        if not shown["number"] and self._format_suggests_decimal_point():
            shown["number"] = {"point"}
        return {kind: names.pop() if len(names) == 1 else None for kind, names in shown.items()}

    def _conventions_shown(self, kind: ColumnKind) -> set[str]:
        """Those of the columns that can be read in only one way."""
        typed = map(self._cells, self._batches)
        columns = (cells for cells in typed if cells.kind == kind and not cells.may_be_choices)
        best = (cells.conventions(kind) for cells in columns)
        shown = {conventions[0] for conventions in best if len(conventions) == 1}
        return set(self._like.conventions[kind]) if self._like and not shown else shown

    def _format_suggests_decimal_point(self) -> bool:
        if self.table.separator in (",", ";", None):
            return self.table.separator != ";"  # which goes with the decimal comma
        columns = self._cells_by_name.values()
        return not any(cells.any_fit(r"[+-]?[\d,]*,\d+") for cells in columns)


def _stored_floats(cells: ExtensionArray) -> np.ndarray:
    if isinstance(cells, pd.arrays.ArrowExtensionArray):  # this is far quicker than pandas' way
        return np.asarray(cells.__arrow_array__().to_numpy(), float)
    return cells.to_numpy(float, na_value=np.nan)


def read_from_all(
    readers: Sequence[ColumnReader], name: str, kind: ColumnKind | None = None
) -> Column:
    """Return the rows of every file, read alike."""
    if kind in (None, "number"):
        _share_side_letters(readers, name)
    kind = kind or _common_kind(readers, name)
    if kind in QUANTITIES:
        return Column(kind, pd.Series(_quantities(readers, name, kind), copy=False))
    parts = [reader._categories(reader.table.find(name)) for reader in readers]
    return Column(kind, parts[0] if len(parts) == 1 else pd.concat(parts, ignore_index=True))


def _quantities(readers: Sequence[ColumnReader], name: str, kind: ColumnKind) -> np.ndarray:
    parts = [reader._values(reader.table.find(name), kind) for reader in readers]
    values = parts[0] if len(parts) == 1 else np.concatenate(parts)
    if kind == "number" and (markers := _find_no_data(readers, name, values)):
        return np.where(np.isin(values, markers), np.nan, values)
    return values


def _share_side_letters(readers: Sequence[ColumnReader], name: str) -> None:
    """A file of credits alone does not show that its C is no unit, but the other files may."""
    earlier = readers[0]._like
    columns = [(reader, reader.table.find(name)) for reader in readers]
    typed = (reader._cells(own) for reader, own in columns if own not in reader._stored)
    letters = set(earlier.side_letters.get(plain(name), [])) if earlier else None
    letters = letters or set().union(*(cells.side_letters for cells in typed))
    if not letters:
        return
    for reader, own in columns:
        if reader._side_letters.get(plain(name)) != letters:
            reader._side_letters[plain(name)] = letters
            reader._group_alone(own)


def _find_no_data(readers: Sequence[ColumnReader], name: str, values: np.ndarray) -> list[float]:
    """The markers are the same in all files, or they would tell the files apart."""
    markers = []
    if lookalikes.may_have_markers(values):
        markers = lookalikes.sure_markers(values)
        unsure = [value for value in lookalikes.usual_extremes(values) if value not in markers]
        markers += [value for value in unsure if _is_marker_in_its_rows(readers, value, values)]
    if markers and any(reader.is_money(reader.table.find(name)) for reader in readers):
        markers = []
    if earlier := readers[0]._like:
        markers += earlier.no_data.get(plain(name), [])
    for reader in readers:
        reader._no_data[plain(name)] = markers
    return markers


def _is_marker_in_its_rows(
    readers: Sequence[ColumnReader], value: float, values: np.ndarray
) -> bool:
    """A site without data lacks them in several columns, though only one may show it."""
    marked = [
        reader._rows_with_markers.get(value, np.zeros(len(reader.table.cells), dtype=bool))
        for reader in readers
    ]
    return bool(np.concatenate(marked)[values == value].mean() >= 1 / 2)


def _common_kind(readers: Sequence[ColumnReader], name: str) -> ColumnKind:
    """Where the files disagree, it is what one file with all their rows would have."""
    kinds = {reader.kind(reader.table.find(name)) for reader in readers}
    kinds.discard("empty")
    if len(kinds) <= 1:
        return kinds.pop() if kinds else "category"
    cells = read_from_all(readers, name, "category").values.to_frame(name)
    return ColumnReader(RawTable(readers[0].table.path, cells), ReadOptions()).kind(name)
