"""Excel workbooks."""

import io
import re
import warnings
import zipfile
from datetime import datetime, time
from itertools import islice, zip_longest
from pathlib import Path

import pandas as pd
from openpyxl import Workbook, load_workbook
from openpyxl.cell import ReadOnlyCell
from openpyxl.worksheet.worksheet import Worksheet

from posonly._utils import InputError, suggest
from posonly.files._header import HEAD_ROWS, column_names, header_position, mentions
from posonly.files._table import MAX_BYTES, MAX_COLUMNS, RawTable, ReadOptions, check_limit, plain

_ValuesByLine = dict[int, list[object]]


def read_workbook(path: Path, content: bytes, label: str | None, options: ReadOptions) -> RawTable:
    archive = zipfile.ZipFile(io.BytesIO(content))
    unpacked = sum(member.file_size for member in archive.infolist())
    check_limit(path, unpacked, MAX_BYTES, "bytes unpacked")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which are not read
        book = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        if options.sheet:
            sheet = _named_sheet(path, book, options.sheet)
        else:
            sheet = _sheet_with_table(path, book, label)
        rows = _rows(path, sheet)
        notes = [f"sheet {sheet.title!r}"]
        if _has_unsaved_formulas(archive):
            as_written = load_workbook(io.BytesIO(content), read_only=True)
            rows = _filled_in(rows, _rows(path, as_written[sheet.title]))
            notes.append("formulas with no saved value are read as text")
    if not rows:
        raise InputError(f"The sheet {sheet.title!r} of {path} is empty; choose another.")

    values = _frame(rows)
    texts = values.map(_text)
    position = header_position(texts.iloc[:HEAD_ROWS].to_numpy().tolist(), label)
    names = column_names(path, texts.iloc[position])
    values.columns = names
    texts.columns = names
    cells = texts.iloc[position + 1 :].astype("string[pyarrow]")
    return RawTable(path, cells, native=values.iloc[position + 1 :], notes=notes)


def _named_sheet(path: Path, book: Workbook, name: str) -> Worksheet:
    for sheet in book.worksheets:
        if plain(sheet.title) == plain(name):
            return sheet
    raise InputError(f"{path} has no sheet {name!r}. {suggest(name, book.sheetnames)}")


def _sheet_with_table(path: Path, book: Workbook, label: str | None) -> Worksheet:
    with_table = []
    with_label = []
    for sheet in book.worksheets:
        head = _rows(path, sheet, HEAD_ROWS).values()
        wide_rows = [row for row in head if len(row) > 1]
        if len(wide_rows) > 1:
            with_table.append(sheet)
            if mentions(head, label):
                with_label.append(sheet)
    found = with_label or with_table
    if len(found) > 1:
        titles = ", ".join(repr(sheet.title) for sheet in found)
        raise InputError(f"{path} has tables on the sheets {titles}; choose one with --sheet.")
    if not found:
        raise InputError(f"{path} is empty; it needs a header and rows.")
    return found[0]


def _rows(path: Path, sheet: Worksheet, most: int | None = None) -> _ValuesByLine:
    """Blank rows, and the blank cells at the end of a row, are left out."""
    sheet.reset_dimensions()  # the stated ones are often wrong
    rows = {}
    for line, cells in enumerate(islice(sheet.iter_rows(), most), 1):
        values = [_value(cell) for cell in cells]
        while values and not _text(values[-1]).strip():
            values.pop()
        check_limit(path, len(values), MAX_COLUMNS, "columns")
        if values:
            rows[line] = values
    return rows


def _value(cell: ReadOnlyCell) -> object:
    value = cell.value
    if type(value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))  # leading zeros, as shown
    return value


def _text(value: object) -> str:
    return "" if value is None else str(value)


def _has_unsaved_formulas(archive: zipfile.ZipFile) -> bool:
    """Programs other than spreadsheets write formulas without working them out."""
    unsaved = rb'<c (?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
    sheets = (archive.read(name) for name in archive.namelist() if "worksheets/" in name)
    return any(b"</f>" in xml and re.search(unsaved, xml) for xml in sheets)


def _filled_in(saved: _ValuesByLine, written: _ValuesByLine) -> _ValuesByLine:
    """Take a cell's formula where it has no saved value."""
    rows = {}
    for line in sorted(saved.keys() | written.keys()):
        pairs = zip_longest(saved.get(line, []), written.get(line, []))
        rows[line] = [formula if value is None else value for value, formula in pairs]
    return rows


def _frame(rows: _ValuesByLine) -> pd.DataFrame:
    width = max(map(len, rows.values()))
    padded = [row + [None] * (width - len(row)) for row in rows.values()]
    values = pd.DataFrame(padded, index=list(rows), dtype=object)
    return pd.concat([_dates_without_midnight(column) for _, column in values.items()], axis=1)


def _dates_without_midnight(column: pd.Series) -> pd.Series:
    """A workbook stores a day as its midnight."""
    if any(isinstance(value, datetime) and value.time() != time() for value in column):
        return column
    days = [value.date() if isinstance(value, datetime) else value for value in column]
    return pd.Series(days, column.index, dtype=object)
