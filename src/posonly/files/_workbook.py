"""Excel workbooks."""

import io
import re
import warnings
import zipfile
from datetime import datetime, time
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import pandas as pd
from openpyxl import load_workbook

from posonly._utils import InputError, suggest
from posonly.files._table import (
    HEAD,
    MAX_BYTES,
    MAX_COLUMNS,
    ReadOptions,
    Table,
    check_limit,
    column_names,
    header_position,
    plain,
)


def _value(cell: Any) -> Any:
    value = cell.value
    if type(value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))  # leading zeros, as shown
    return value


def _dates_without_midnight(column: pd.Series) -> pd.Series:
    if any(isinstance(value, datetime) and value.time() != time() for value in column):
        return column
    days = [value.date() if isinstance(value, datetime) else value for value in column]
    return pd.Series(days, column.index, dtype=object)


def _text(value: Any) -> str:
    return "" if value is None else str(value)


def _rows(path: Path, sheet: Any, most: int | None = None) -> dict[int, list[Any]]:
    sheet.reset_dimensions()  # the stated ones are often wrong
    rows = {}
    for number, cells in islice(enumerate(sheet.iter_rows(), 1), most):
        values = [_value(cell) for cell in cells]
        while values and not _text(values[-1]).strip():
            values.pop()
        check_limit(path, len(values), MAX_COLUMNS, "columns")
        if values:
            rows[number] = values
    return rows


def _sheet(path: Path, book: Any, label: str | None, wanted: str | None) -> Any:
    if wanted:
        for sheet in book.worksheets:
            if plain(sheet.title) == plain(wanted):
                return sheet
        raise InputError(f"{path} has no sheet {wanted!r}. {suggest(wanted, book.sheetnames)}")
    heads = {sheet: list(_rows(path, sheet, HEAD).values()) for sheet in book.worksheets}
    tables = [sheet for sheet, rows in heads.items() if sum(len(row) > 1 for row in rows) > 1]
    named = [s for s in tables if label and any(plain(label) in map(plain, r) for r in heads[s])]
    if len(found := named or tables) > 1:
        titles = ", ".join(repr(sheet.title) for sheet in found)
        raise InputError(f"{path} has tables on the sheets {titles}; choose one with --sheet.")
    if not found:
        raise InputError(f"{path} is empty; it needs a header and rows.")
    return found[0]


def _has_unsaved_formulas(content: bytes) -> bool:
    """Programs other than spreadsheets write formulas without working them out."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    sheets = (archive.read(name) for name in archive.namelist() if "worksheets/" in name)
    unsaved = rb'<c (?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
    return any(b"</f>" in xml and re.search(unsaved, xml) for xml in sheets)


def read_workbook(path: Path, content: bytes, label: str | None, options: ReadOptions) -> Table:
    unpacked = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
    check_limit(path, unpacked, MAX_BYTES, "bytes unpacked")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and extensions, which are not read
        book = load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheet = _sheet(path, book, label, options.sheet)
        rows, notes = _rows(path, sheet), [f"sheet {sheet.title!r}"]
        if _has_unsaved_formulas(content):
            formulas = _rows(path, load_workbook(io.BytesIO(content), read_only=True)[sheet.title])
            for number, written in formulas.items():
                pairs = zip_longest(rows.get(number, []), written)
                rows[number] = [formula if value is None else value for value, formula in pairs]
            rows = dict(sorted(rows.items()))
            notes.append("formulas with no saved value are read as text")
    if not rows:
        raise InputError(f"The sheet {sheet.title!r} of {path} is empty; choose another.")
    width = max(map(len, rows.values()))
    padded = [row + [None] * (width - len(row)) for row in rows.values()]
    values = pd.DataFrame(padded, list(rows), dtype=object)
    values = pd.concat([_dates_without_midnight(column) for _, column in values.items()], axis=1)
    text = values.map(_text)
    position = header_position(text.iloc[:HEAD].to_numpy().tolist(), label)
    values.columns = text.columns = column_names(path, text.iloc[position])
    cells, native = text.iloc[position + 1 :].astype("string[pyarrow]"), values.iloc[position + 1 :]
    return Table(path, cells, native=native, notes=notes)
