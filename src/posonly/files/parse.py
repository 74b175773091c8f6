"""What a column's cells hold: numbers, dates, times or categories, as people write them."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import infer_dtype

from posonly._utils.errors import InputError
from posonly.files import lookalikes
from posonly.files.quantities import (
    BARE_NUMBER,
    IN_BRACKETS,
    MONEY,
    arrow_texts,
    matches,
    read_dates,
    read_numbers,
    read_times,
    replaced,
    side_letters,
    unopposed_debits,
)
from posonly.files.table import RawTable, ReadOptions, plain

_STORED_NUMBERS = ("integer", "floating", "mixed-integer-float")  # as pandas names them
_SAME_CATEGORY = {r"^(-?\d+)\.0$": r"\1", r"([^\d .])\.$": r"\1"}  # 2.0 is 2, and West. is West
_SHORTEST_WORD = 4  # case is a slip in a word, but may carry meaning in a short code such as Aa

ColumnKind = Literal["number", "date", "time", "category", "text", "empty"]

USUALLY_MISSING = {
    *("", "na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "none", "nil", "missing", "\\n"),
    *("?", ".", "-", "--", "\N{EN DASH}", "\N{EM DASH}"),
    *("#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
}
CENSORED = r"[<>≤≥].*"  # as in <LOD or >1000
_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")  # typographic

_NEARLY_ALL = 0.95  # with this share of numbers, a column is one of numbers, whatever the rest is
MOST_NUMBERED_CATEGORIES = 25  # as chromosomes are; more distinct numbers are a measure
_MOST_MARKERS = 10  # distinct words, such as ND or refused, that stand in for a value
_EXAMPLE_LENGTH = 40
_TWO_LETTER_CODE = "[A-Z]{2}"  # NA is Namibia's, and North America's
_DASH = " *[-\N{EN DASH}\N{EM DASH}] *"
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
        self._cells_by_name: dict[str, _Cells] = {}
        self._no_data: dict[str, list[float]] = {}  # the markers found, by a column's plain name
        self._side_letters: dict[str, set[str]] = {}  # those of all files, likewise
        self._stored_numbers = {
            name for name, cells in table.cells.items() if infer_dtype(cells) in _STORED_NUMBERS
        }

    def kind(self, name: str) -> ColumnKind:
        if plain(name) in self._given_categories:
            return "category"
        if name in self._stored_numbers:
            return "number"
        return "category" if self._holds_choices(name) else self._cells(name).kind

    def read(self, name: str, kind: ColumnKind | None = None) -> Column:
        """Read the column as `kind`, or else as what it seems to be."""
        return read_from_all([self], name, kind or self.kind(name))

    def remark(self, name: str, kind: ColumnKind) -> str | None:
        """Say so if the column, once read as `kind`, may have been meant otherwise."""
        if plain(name) in self._given_categories:
            return None
        remarks = [self._remark_on_no_data(name)]
        if kind == "number":
            remarks += [self._remark_on_infinity(name)]
        if name not in self._stored_numbers:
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
        if name in self._stored_numbers:
            return False
        return bool(matches(self._cells(name).texts, MONEY).any())

    def _remark_on_words(self, name: str, kind: ColumnKind) -> str | None:
        cells = self._cells(name)
        if kind in QUANTITIES and cells.unread(kind).any():
            return (
                f"{cells.example(cells.unread(kind))} is no {kind}, so it and such cells count as "
                "missing; --missing confirms that, or give --category."
            )
        if kind == cells.kind == "category" and cells.quantity:
            return (
                f"{cells.example(cells.unread(cells.quantity))} keeps the column from being "
                f"{cells.quantity}s; --category confirms that, or give --missing."
            )
        return None

    def _remark_on_codes(self, name: str, kind: ColumnKind) -> str | None:
        cells = self._cells(name)
        if kind not in ("number", "category"):
            return None
        if cells.may_be_choices and self._options.decimal != "comma":
            example = cells.example(matches(cells.texts, ".*,.*"))
            if kind == "number":
                return (
                    f"{example} is read as a number; --decimal comma confirms that. If it lists "
                    "several choices, give --category."
                )
            return (
                f"{example} seems to list several choices, so the column is read as categories; "
                "--category confirms that, or give --decimal comma."
            )
        if kind == "number" and cells.padded_decimals.any():
            example = cells.example(cells.padded_decimals)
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
        if name not in self._stored_numbers and not self._cells(name).has_letters:
            return None
        values = self._numbers(name)
        rows = np.flatnonzero(np.isinf(values))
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
        if not cells.has_letters or not (debits := unopposed_debits(cells.texts)).any():
            return None
        return (
            f"{cells.example(debits)} is positive, and so are the unmarked amounts. If those are "
            "credits, mark them CR."
        )

    def _remark_on_na(self, name: str) -> str | None:
        texts = self._cells(name).texts
        if "na" in self._given_missing or not len(texts):
            return None
        if not matches(texts, _TWO_LETTER_CODE).all():
            return None
        cells = self.table.cells[name]
        lines = cells.index[matches(arrow_texts(cells).fill_null(""), "NA")]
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
        if matches(cells.texts, ".*,.*,.*|.*, .*").any():
            return True
        return (self._options.decimal or self._conventions["number"]) == "point"

    def _cells(self, name: str) -> "_Cells":
        if name not in self._cells_by_name:
            usual = set() if plain(name) in self._given_categories else USUALLY_MISSING
            letters = self._side_letters.get(plain(name))
            cells = _Cells(self.table.cells[name], self._given_missing | usual, letters)
            self._cells_by_name[name] = cells
        return self._cells_by_name[name]

    def _values(self, name: str, kind: ColumnKind) -> pd.Series:
        if kind not in QUANTITIES:
            return self._strings(name)
        return pd.Series(self._numbers(name) if kind == "number" else self._parsed(name, kind))

    def _strings(self, name: str) -> pd.Series:
        cells = self._cells(name)
        texts = replaced(cells.texts, _SAME_CATEGORY)
        is_word = np.asarray(pc.utf8_length(texts)) >= _SHORTEST_WORD
        distinct = pd.arrays.ArrowStringArray(pc.if_else(is_word, pc.utf8_lower(texts), texts))
        return pd.Series(distinct.take(cells.codes, allow_fill=True))

    def _numbers(self, name: str) -> np.ndarray:
        cells = self.table.cells[name]
        stored = name in self._stored_numbers
        values = cells.to_numpy(float, na_value=np.nan) if stored else self._parsed(name, "number")
        if cells.dtype == object:  # a workbook's own numbers have no decimal mark to mistake
            values = np.where([type(cell) is float for cell in cells], cells, values).astype(float)
        if not stored and "-" not in self._given_missing:
            values = self._with_dashes_as_zeros(name, values)
        # Compared as numbers, so that `--missing -99,9` also covers -99,90.
        mark = "." if stored or "point" in self._cells(name).readings("number") else ","
        given = (text.replace(mark, ".") for text in self._given_missing)
        missing = [float(text) for text in given if re.fullmatch(BARE_NUMBER, text)]
        return np.where(np.isin(values, missing), np.nan, values)

    def _with_dashes_as_zeros(self, name: str, values: np.ndarray) -> np.ndarray:
        """A dash is a missing value, except in accounts that write no zero otherwise."""
        gaps = np.flatnonzero(np.isnan(values))
        if len(gaps) == 0 or (values == 0).any():
            return values
        typed = arrow_texts(self.table.cells[name].iloc[gaps]).fill_null("")
        is_zero = matches(typed, _DASH)
        if is_zero.any() and not matches(self._cells(name).texts, IN_BRACKETS).any():
            is_zero = matches(typed, _PADDED_DASH)
        values[gaps[is_zero]] = 0
        return values

    def _parsed(self, name: str, kind: ColumnKind) -> np.ndarray:
        """Return each row's number, date or time."""
        cells = self._cells(name)
        if cells.unread(kind).any() and cells.slips(kind).any():
            raise InputError(
                f"In {self.table.path}, {cells.example(cells.slips(kind))} is not a {kind} like "
                "the rest; correct it, or give --missing with it or --category with the column."
            )
        return np.append(self._chosen_reading(cells, kind), np.nan)[cells.codes]  # -1 takes the NaN

    def _chosen_reading(self, cells: "_Cells", kind: ColumnKind) -> np.ndarray:
        readings = cells.readings(kind)
        values = list(readings.values())
        differing = (values[0] != values[-1]) & ~cells.unread(kind)
        if not differing.any():
            return values[0]
        convention = self._options.decimal if kind == "number" else self._options.dates
        if kind == "date" and matches(cells.texts, r"\d\d?\..*")[differing].all():
            convention = convention or "day-first"  # as everywhere that dates have dots
        convention = convention or self._conventions[kind]
        if convention is None:
            option = "--decimal" if kind == "number" else "--dates"
            raise InputError(
                f"In {self.table.path}, {cells.example(differing)} can be read in two ways; "
                f"give {option} {' or '.join(readings)}."
            )
        return readings[convention]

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
        names = set(self.table.cells.columns) - self._stored_numbers
        typed = (self._cells(name) for name in names if plain(name) not in self._given_categories)
        columns = [
            cells.readings(kind)
            for cells in typed
            if cells.kind == kind and not cells.may_be_choices
        ]
        shown = set().union(*(readings for readings in columns if len(readings) == 1))
        return set(self._like.conventions[kind]) if self._like and not shown else shown

    def _format_suggests_decimal_point(self) -> bool:
        if self.table.separator in (",", ";", None):
            return self.table.separator != ";"  # which goes with the decimal comma
        columns = self._cells_by_name.values()
        return not any(matches(cells.texts, r"[+-]?[\d,]*,\d+").any() for cells in columns)


def read_from_all(
    readers: Sequence[ColumnReader], name: str, kind: ColumnKind | None = None
) -> Column:
    """Return the rows of every file, read alike."""
    if kind in (None, "number"):
        _share_side_letters(readers, name)
    kind = kind or _common_kind(readers, name)
    parts = [reader._values(reader.table.find(name), kind) for reader in readers]
    values = parts[0] if len(parts) == 1 else pd.concat(parts, ignore_index=True)
    if kind == "number" and (markers := _find_no_data(readers, name, values.to_numpy())):
        values = values.mask(values.isin(markers))
    return Column(kind, values)


def _share_side_letters(readers: Sequence[ColumnReader], name: str) -> None:
    """A file of credits alone does not show that its C is no unit, but the other files may."""
    earlier = readers[0]._like
    columns = [(reader, reader.table.find(name)) for reader in readers]
    typed = (reader._cells(own) for reader, own in columns if own not in reader._stored_numbers)
    letters = set(earlier.side_letters.get(plain(name), [])) if earlier else None
    letters = letters or set().union(
        *(side_letters(each.texts) for each in typed if each.has_letters)
    )
    if not letters:
        return
    for reader, own in columns:
        if reader._side_letters.get(plain(name)) != letters:
            reader._side_letters[plain(name)] = letters
            reader._cells_by_name.pop(own, None)  # to be read again


def _find_no_data(readers: Sequence[ColumnReader], name: str, values: np.ndarray) -> list[float]:
    """The markers are the same in all files, or they would tell the files apart."""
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


class _Cells:
    """Each distinct text is read once.

    `texts` holds those that are not missing. `codes` has each row's position in it, or -1.
    """

    def __init__(self, cells: pd.Series, missing: set[str], letters: set[str] | None) -> None:
        self._side_letters = letters
        self._name = cells.name
        self._lines = cells.index
        encoded = arrow_texts(cells).fill_null("").dictionary_encode()
        texts = _normalised(encoded.dictionary)
        present = ~np.asarray(pc.is_in(pc.utf8_lower(texts), pa.array(list(missing))))
        self.texts = texts.filter(present)
        self.codes = np.where(present, np.cumsum(present) - 1, -1)[np.asarray(encoded.indices)]
        self._counts = np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]
        self._readings: dict[str, dict[str, np.ndarray]] = {}

    def share(self, chosen: np.ndarray) -> float:
        """Of the cells that are not missing, those whose text the mask chooses."""
        return float(self._counts @ chosen / max(self._counts.sum(), 1))

    def readings(self, kind: ColumnKind) -> dict[str, np.ndarray]:
        """Return the values of `texts` under each convention that accounts for most cells."""
        if kind not in self._readings:
            if kind == "number":
                readings = read_numbers(self.texts, self._side_letters)
            else:
                readings = QUANTITIES[kind](self.texts)
            shares = {name: self.share(~np.isnan(values)) for name, values in readings.items()}
            best = [name for name in shares if shares[name] == max(shares.values())]
            self._readings[kind] = {name: readings[name] for name in best}
        return self._readings[kind]

    def unread(self, kind: ColumnKind) -> np.ndarray:
        """Return which of `texts` are not of that kind."""
        return np.isnan(next(iter(self.readings(kind).values())))

    def slips(self, kind: ColumnKind) -> np.ndarray:
        """Return which unread texts are typing errors, and not markers such as <LOD."""
        words = self.unread(kind) & ~matches(self.texts, CENSORED)
        return words if words.sum() > _MOST_MARKERS else words & matches(self.texts, r".*\d.*")

    @cached_property
    def has_letters(self) -> bool:
        """Most columns of numbers have none, and are spared the slower searches."""
        return bool(matches(self.texts, ".*[A-Za-z].*").any())

    @cached_property
    def padded_decimals(self) -> np.ndarray:
        """Which of `texts` are like 038.9."""
        return matches(self.texts, lookalikes.PADDED_DECIMAL)

    @cached_property
    def may_be_choices(self) -> bool:
        return lookalikes.may_be_choices(self.texts)

    @cached_property
    def quantity(self) -> ColumnKind | None:
        """What most of the cells are, or most of the distinct ones."""
        if not matches(self.texts, r".*(?:\d|(?i:inf)).*").any():
            return None
        if matches(self.texts, r"0\d+").any() and matches(self.texts, r"\d+|.*[A-Za-z].*").all():
            return None  # codes, such as postal ones
        if self.padded_decimals.any() and lookalikes.are_dotted_codes(self.texts, self._counts):
            return None
        for kind in QUANTITIES:
            if self.share(self.unread(kind)) <= 1 / 2 or self.unread(kind).mean() < 1 / 2:
                return kind
        return None

    @cached_property
    def kind(self) -> ColumnKind:
        if not self.quantity:
            return "category" if len(self.texts) else "empty"
        unread = self.unread(self.quantity)
        if self.share(~unread) >= _NEARLY_ALL:
            return self.quantity
        if (~unread).sum() <= MOST_NUMBERED_CATEGORIES:
            return self.quantity if matches(self.texts, CENSORED)[unread].all() else "category"
        # Whole numbers beside the likes of A512 are codes. Beside a measure, those are errors.
        are_codes = matches(self.texts, r"\d+")[~unread].mean() > 1 / 2
        return "category" if are_codes and self.slips(self.quantity).any() else self.quantity

    def example(self, chosen: np.ndarray) -> str:
        """Quote the first text that the mask chooses, and say where it is."""
        first = int(np.argmax(chosen))
        line = self._lines[np.argmax(self.codes == first)]
        text = self.texts[first].as_py()[:_EXAMPLE_LENGTH]
        return f"{text!r} (line {line}, column {self._name!r})"


QUANTITIES: dict[ColumnKind, Callable[[pa.Array], dict[str, np.ndarray]]] = {
    "number": read_numbers,
    "date": read_dates,
    "time": read_times,
}


def _normalised(texts: pa.Array) -> pa.Array:
    if matches(texts, r"(?:[!-~]+(?: [!-~]+)*)?").all():  # ASCII words, so nothing would change
        return texts
    normal = (unicodedata.normalize("NFKC", text) for text in texts.tolist())
    return pa.array([" ".join(text.translate(_PUNCTUATION).split()) for text in normal], texts.type)
