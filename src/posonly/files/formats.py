"""A reader for each format whose cells have types: workbooks, parquet, Feather, JSON and Stata.

Each loads its library when it is called, so that a file waits for no other format's.
"""

import math
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, time
from typing import TYPE_CHECKING
from zipfile import ZipFile

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from posonly._utils.errors import InputError, first_few, suggest
from posonly.files.header import Row, column_names, header_position, mentions, take_head
from posonly.files.table import (
    LIMITS,
    LONGEST_FIELD,
    RawTable,
    TableFile,
    check_limit,
    plain,
    text_of,
)

if TYPE_CHECKING:
    from openpyxl import Workbook
    from openpyxl.cell import ReadOnlyCell
    from pyarrow.parquet import ParquetFile

_BYTES_A_CELL = 8  # of a number, or of the place that a cell takes even when it is empty

# Programs other than spreadsheets write formulas without working them out.
_UNSAVED_FORMULA = rb'<c (?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'

_NARROW_TYPES = {"BOOLEAN": 1, "INT32": 4, "FLOAT": 4}  # of parquet, with their bytes
_PARQUET_TEXT = "BYTE_ARRAY"
_FIRST_ROWS = 100  # of a parquet file's group, among which a column mostly has a text
_JSON_KEY = rb'[{,]\s*"([^"]*)"\s*:'
_STATA_ROWS_AT_ONCE = 100_000


def read_xlsx(file: TableFile) -> RawTable:
    """calamine is quicker, but would lose the leading zeros that a cell shows, and its errors."""
    archive = ZipFile(file.open())
    parts = (archive.read(name) for name in archive.namelist() if "worksheets/" in name)
    is_saved = not any(b"</f>" in xml and re.search(_UNSAVED_FORMULA, xml) for xml in parts)
    with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
        book = _opened_with_styles(file, is_saved)
        if book is None:
            file.notes.append("its styles cannot be read, so numbers have no leading zeros")
            if not is_saved:
                file.notes.append("its formulas have no saved values, and are read as empty")
            return read_other_workbook(file)
        if not is_saved:
            file.notes.append("its formulas have no saved values, and are read as text")
        sheets = {}
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # the stated ones are often wrong
            sheets[sheet.title] = _filled_rows(map(_as_shown, row) for row in sheet.iter_rows())
        return _table_among_sheets(file, sheets)


def _opened_with_styles(file: TableFile, values_only: bool) -> "Workbook | None":
    """openpyxl refuses any style that is not to the letter, and finds no sheet in strict xlsx."""
    import openpyxl

    try:
        book = openpyxl.load_workbook(file.open(), read_only=True, data_only=values_only)
    except (TypeError, ValueError, LookupError, OSError):
        return None
    return book if book.worksheets else None


def _as_shown(cell: "ReadOnlyCell") -> object:
    value = cell.value
    if type(value) is int and re.fullmatch("00+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime) and value.time() == time():  # a day is stored as its midnight
        return value.date()
    return value.replace("_x000D_", "\r") if isinstance(value, str) else value


def read_other_workbook(file: TableFile) -> RawTable:
    as_typed = {"header": None, "dtype": object, "keep_default_na": False, "na_values": [""]}
    book = pd.read_excel(file.open(), sheet_name=None, engine="calamine", **as_typed)
    return _table_among_sheets(
        file, {title: _filled_rows(sheet.to_numpy()) for title, sheet in book.items()}
    )


def _filled_rows(sheet: Iterable[Iterable[object]]) -> Iterator[Row]:
    """Blank rows, and the blank cells at the end of a row, are left out."""
    for line, values in enumerate(map(list, sheet), 1):
        while values and not text_of(values[-1]):
            values.pop()
        if values:
            yield Row(line, values)


def _table_among_sheets(file: TableFile, sheets: Mapping[str, Iterator[Row]]) -> RawTable:
    heads = {title: take_head(rows) for title, rows in sheets.items()}
    title = _chosen_sheet(file, heads)
    rows = [*heads[title], *sheets[title]][header_position(file, heads[title]) :]
    width = max(len(row.cells) for row in rows)
    check_limit(file.path, len(rows) * width * _BYTES_A_CELL, "bytes unpacked")
    cells = pd.DataFrame([row.cells for row in rows], [row.line for row in rows], dtype=object)
    cells.columns = column_names(file, cells.iloc[0].tolist())
    return file.table(cells.iloc[1:], f"sheet {title!r}")


def _chosen_sheet(file: TableFile, heads: dict[str, list[Row]]) -> str:
    wide = {title: [row for row in head if len(row.cells) > 1] for title, head in heads.items()}
    with_table = [title for title, rows in wide.items() if len(rows) > 1]
    found = [title for title in with_table if mentions(wide[title], file.label)] or with_table
    if name := file.options.sheet:
        found = [title for title in heads if plain(title) == plain(name)]
        if not found:
            raise InputError(f"{file.path} has no sheet {name!r}. {suggest(name, heads)}")
    if len(found) > 1:
        titles = ", ".join(map(repr, found))
        raise InputError(f"{file.path} has tables on the sheets {titles}; choose one with --sheet.")
    chosen = found[0] if found else max(heads, key=lambda title: len(heads[title]))
    others = [repr(title) for title in with_table if title != chosen]
    if others and not file.options.sheet:  # a long table may go on there, without a header
        file.notes.append(f"what is on {first_few(others)} is left out")
    return chosen


def read_parquet(file: TableFile) -> RawTable:
    import pyarrow.parquet as pq

    source = pa.BufferReader(file.content)
    stored = pq.ParquetFile(source)
    check_limit(file.path, stored.metadata.num_rows, "rows")
    check_limit(file.path, len(stored.schema_arrow), "columns")
    width = sum(_NARROW_TYPES.get(column.physical_type, _BYTES_A_CELL) for column in stored.schema)
    check_limit(file.path, stored.metadata.num_rows * width, "bytes unpacked")
    texts = [column.path for column in stored.schema if column.physical_type == _PARQUET_TEXT]
    encoded = pq.ParquetFile(source, metadata=stored.metadata, read_dictionary=texts)
    if _most_bytes_of_texts(encoded, texts) > LIMITS["bytes unpacked"]:
        _check_batches(file, encoded.iter_batches(columns=texts))
    return _typed_table(file, stored.read(use_threads=False), "parquet")


def _most_bytes_of_texts(encoded: "ParquetFile", names: list[str]) -> float:
    """Return a bound on the room that those columns take unpacked, or infinity if none shows.

    At worst, every row has the longest text of its dictionary, which comes with the first row.
    """
    places = [n for n, each in enumerate(encoded.schema) if each.physical_type == _PARQUET_TEXT]
    n_bytes = 0
    for number in range(encoded.num_row_groups):
        group = encoded.metadata.row_group(number)
        start = next(encoded.iter_batches(_FIRST_ROWS, [number], names), None)
        if start is None or start.num_columns != len(places):
            return math.inf
        for place, first in zip(places, start.columns, strict=True):
            stored = group.column(place)
            is_told = pa.types.is_dictionary(first.type) and len(first.dictionary) > 0
            if not is_told or "DELTA_BYTE_ARRAY" in stored.encodings:
                return math.inf
            longest = pc.max(pc.binary_length(first.dictionary)).as_py()
            n_bytes += stored.total_uncompressed_size + group.num_rows * (longest + _BYTES_A_CELL)
    return n_bytes


def read_feather(file: TableFile) -> RawTable:
    stored = pa.ipc.open_file(file.content)
    _check_batches(file, map(stored.get_batch, range(stored.num_record_batches)))
    return _typed_table(file, stored.read_all(), "Feather")


def _check_batches(file: TableFile, batches: Iterable[pa.RecordBatch]) -> None:
    """Only one is in memory at a time. A text that is stored once counts for each of its rows."""
    n_rows = n_bytes = 0
    for batch in batches:
        n_rows += batch.num_rows
        n_bytes += batch.get_total_buffer_size()  # `nbytes` fails on views before pyarrow 24
        for column in filter(lambda each: pa.types.is_dictionary(each.type), batch.columns):
            lengths = pc.binary_length(column.dictionary.cast(pa.large_string(), safe=False))
            n_bytes += pc.sum(lengths.take(column.indices), min_count=0).as_py()
        check_limit(file.path, n_rows, "rows")
        check_limit(file.path, n_bytes, "bytes unpacked")


def read_json_lines(file: TableFile) -> RawTable:
    """Each key takes room in every row, even if only one has it."""
    import pyarrow.json

    n_keys = len({key[1] for key in re.finditer(_JSON_KEY, file.content)})
    check_limit(file.path, n_keys, "columns")
    check_limit(file.path, file.content.count(b"\n") * n_keys * _BYTES_A_CELL, "bytes unpacked")
    options = pyarrow.json.ReadOptions(block_size=LONGEST_FIELD)
    try:
        return _typed_table(file, pyarrow.json.read_json(file.open(), options), "JSON Lines")
    except pa.ArrowInvalid as error:
        raise InputError(
            f"{file.path} is JSON, but not one object a line with one type a key ({error})."
        ) from None


def read_stata(file: TableFile) -> RawTable:
    """pandas would refuse value labels that repeat, so they are put in here."""
    with pd.read_stata(
        file.open(), convert_categoricals=False, chunksize=_STATA_ROWS_AT_ONCE
    ) as parts:
        check_limit(file.path, sum(map(len, parts)), "rows")
    with pd.read_stata(file.open(), convert_categoricals=False, iterator=True) as reader:
        cells = reader.read()
        label_sets = reader.value_labels()
        set_names = reader._lbllist  # pandas has no public way to tell which set a column uses
    for name, set_name in zip(cells.columns, set_names, strict=True):
        labels = label_sets.get(set_name, {})
        if cells[name].dtype.kind in "iuf" and cells[name].isin(list(labels)).any():
            cells[name] = _with_value_labels(cells[name], labels)
    return _typed_table(file, cells, "Stata")


def _with_value_labels(numbers: pd.Series, labels: Mapping[float, str]) -> pd.Series:
    """Return the texts that Stata shows: a number that has no label stands for itself."""
    shown = {
        number: labels.get(number) or str(number).removesuffix(".0")
        for number in numbers.dropna().unique()
    }
    return numbers.map(shown).astype("string[pyarrow]")


def _typed_table(file: TableFile, cells: pa.Table | pd.DataFrame, format_name: str) -> RawTable:
    if isinstance(cells, pa.Table):
        cells = cells.to_pandas(ignore_metadata=True, types_mapper=_pandas_type)
    cells.columns = column_names(file, cells.columns)
    cells.index += 1  # lines count from 1
    return file.table(cells, format_name)


def _pandas_type(stored: pa.DataType) -> pd.ArrowDtype | None:
    """polars writes texts in a layout that pandas cannot keep."""
    return None if "_view" in str(stored) else pd.ArrowDtype(stored)
