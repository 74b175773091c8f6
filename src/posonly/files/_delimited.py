"""CSV and its relatives."""

import codecs
import csv
import io
import logging
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from posonly._utils import InputError
from posonly.files._header import HEAD_ROWS, column_names, header_position, mentions
from posonly.files._table import MAX_ROWS, RawTable, ReadOptions, check_limit, plain

_log = logging.getLogger(__name__)

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # first, since it starts with the mark of UTF-16
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_SEPARATORS = "\t;|,"  # the earlier wins a tie; commas come last, since they may be decimal
# Each guess looks only at the start of a file, so that its cost does not grow with the file.
_BYTES_FOR_ENCODING = 2_000
_BYTES_FOR_SEPARATOR = 1_000_000
_LINES_FOR_SEPARATOR = 5  # even if they take more bytes, as in a wide table
_LONGEST_LINE = 4_000_000  # bytes: a long name for each of the most columns
_CHARACTERS_FOR_QUOTING = 100_000
_LONGEST_FIELD = 10_000_000  # the csv module's own limit would refuse a long document
_CELLS_AT_ONCE = 1_000_000  # held as Python strings, which take far more memory than Arrow's
_MOST_COLUMNS_IN_PIECES = 1000  # with more, a piece is so short that it slows every later step

_Record = tuple[int, list[str]]  # the line on which it starts, and its fields


class _TextFile(NamedTuple):
    path: Path
    content: bytes
    encoding: str

    def open(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(self.content), self.encoding, newline="")


def read_delimited(path: Path, content: bytes, label: str | None, options: ReadOptions) -> RawTable:
    file = _TextFile(path, content, options.encoding or _guess_encoding(path, content))
    separator = options.separator or _guess_separator(file, label)
    records = _records(file, separator)
    head = _head(records)
    if not head:
        raise InputError(f"{path} is empty; it needs a header and rows.")
    position = header_position([fields for _, fields in head], label)
    header_line, header = head[position]
    names = column_names(path, header)
    body = chain(head[position + 1 :], records)
    cells = _cells(path, body, names, _fewest_fields(header, label), separator)
    if b'"' in content:
        _check_quotes(path, cells, separator)
    notes = [f"{file.encoding} text with {separator!r} between fields"]
    if position > 0:
        notes.append(f"the header is on line {header_line}")
    return RawTable(path, cells, separator, notes=notes)


def _head(records: Iterator[_Record]) -> list[_Record]:
    head = []
    n_cells = 0
    for line, fields in islice(records, HEAD_ROWS):
        head.append((line, fields))
        n_cells += len(fields)
        if n_cells > _CELLS_AT_ONCE:
            break
    return head


def _guess_encoding(path: Path, content: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if content.startswith(mark):
            return encoding
    # In UTF-16, every other byte of Western text is zero.
    start = content[:_BYTES_FOR_ENCODING]
    for encoding, high_bytes in (("utf-16-le", start[1::2]), ("utf-16-be", start[::2])):
        if high_bytes.count(0) > len(high_bytes) / 2:
            return encoding
    if content.isascii():
        return "utf-8"
    with suppress(UnicodeDecodeError):
        content.decode("utf-8")
        return "utf-8"
    # Western text has an accent here and there; other scripts come in runs.
    if re.search(rb"[\x80-\xff]{4}", content):
        raise InputError(
            f"{path} is not UTF-8, UTF-16 or Windows-1252; save it as UTF-8 or give --encoding."
        )
    return "cp1252"


def _guess_separator(file: _TextFile, label: str | None) -> str:
    """Take the one that sets the label apart, and then cuts most rows to one width."""
    lines = io.BytesIO(file.content)
    n_bytes = sum(len(lines.readline(_LONGEST_LINE)) for _ in range(_LINES_FOR_SEPARATOR))
    start = file._replace(content=file.content[: max(n_bytes, _BYTES_FOR_SEPARATOR)])
    merits = {}
    for separator in _SEPARATORS:
        rows = []
        with suppress(InputError):  # the cut may split a character; the full read reports the rest
            for _, fields in islice(_records(start, separator), HEAD_ROWS):
                if len(fields) > 1:
                    rows.append(fields)
        if rows:
            rows_by_width = Counter(map(len, rows))
            merits[separator] = (mentions(rows, label), max(rows_by_width.values()))
    return max(merits, key=lambda separator: merits[separator], default=",")


def _guess_dialect(file: _TextFile, separator: str) -> csv.Dialect:
    start = file.open().read(_CHARACTERS_FOR_QUOTING)
    spaces_after_quotes = re.search(rf'" +[{re.escape(separator)}\r\n]', start)
    dialect = csv.excel()
    dialect.delimiter = separator
    dialect.skipinitialspace = f'{separator} "' in start
    dialect.strict = not spaces_after_quotes
    if separator == "\t" and b'"' in file.content and not _is_well_quoted(file, dialect):
        dialect.quoting = csv.QUOTE_NONE  # much TSV treats a quote as any other character
    return dialect


def _is_well_quoted(file: _TextFile, dialect: csv.Dialect) -> bool:
    try:
        for _ in csv.reader(file.open(), dialect):
            pass
    except csv.Error:
        return False
    return True


def _records(file: _TextFile, separator: str) -> Iterator[_Record]:
    """Yield those that are not blank."""
    csv.field_size_limit(_LONGEST_FIELD)
    line = 1
    try:
        reader = csv.reader(file.open(), _guess_dialect(file, separator))
        for fields in reader:
            if any(map(str.strip, fields)):
                yield line, fields
            line = reader.line_num + 1
    except UnicodeError:
        raise InputError(
            f"{file.path} is not {file.encoding} text; save it as UTF-8 or give --encoding."
        ) from None
    except LookupError:
        raise InputError(f"{file.encoding!r} is no known encoding; try utf-8 or cp1252.") from None
    except csv.Error as error:
        raise InputError(
            f"Line {line} of {file.path} cannot be read ({error}); check its quotes."
        ) from None


def _fewest_fields(header: list[str], label: str | None) -> int:
    """A line may end before last columns that are nameless or the label."""
    optional = {"", plain(label or "")}
    needed = [number for number, name in enumerate(header, 1) if plain(name) not in optional]
    return max(needed, default=1)


def _cells(
    path: Path, records: Iterator[_Record], names: list[str], fewest_fields: int, separator: str
) -> pd.DataFrame:
    width = len(names)
    rows_at_once = max(_CELLS_AT_ONCE // width, 1)
    parts = []  # each holds some rows, column after column
    lines = []
    n_rows = 0
    while chunk := list(islice(records, rows_at_once)):
        for line, fields in chunk:
            if len(fields) == width:
                continue
            if len(fields) < fewest_fields or any(map(str.strip, fields[width:])):
                raise InputError(
                    f"Line {line} of {path} has {len(fields)} fields, but the header has {width}; "
                    f"complete the line, or quote values that contain {separator!r}."
                )
            del fields[width:]
            fields.extend([""] * (width - len(fields)))
        lines.append(np.array([line for line, _ in chunk]))
        columns = zip(*(fields for _, fields in chunk), strict=True)
        parts.append(pa.array(list(chain.from_iterable(columns)), pa.large_string()))
        n_rows += len(chunk)
        check_limit(path, n_rows, MAX_ROWS, "rows")
        _log.info("read %s rows", f"{n_rows:,}")
    if not parts:
        return pd.DataFrame(columns=names, dtype="string[pyarrow]")
    cells = {name: _column(parts, position, width) for position, name in enumerate(names)}
    return pd.DataFrame(cells, index=np.concatenate(lines), copy=False)


def _column(parts: list[pa.Array], position: int, width: int) -> pd.arrays.ArrowStringArray:
    pieces = []
    for part in parts:
        n_rows = len(part) // width
        pieces.append(part.slice(position * n_rows, n_rows))
    if width > _MOST_COLUMNS_IN_PIECES:
        pieces = [pa.concat_arrays(pieces)]
    return pd.arrays.ArrowStringArray(pa.chunked_array(pieces))


def _check_quotes(path: Path, cells: pd.DataFrame, separator: str) -> None:
    """A quote that is never closed swallows the rows after it."""
    separators_in_a_row = cells.shape[1] - 1
    if separators_in_a_row < 2:  # a line of prose often has one
        return
    for _, column in cells.items():
        if not pc.any(pc.match_substring_regex(pa.array(column.array), r"[\r\n]")).as_py():
            continue  # far quicker than picking no cells
        for line, text in column[column.str.contains(r"[\r\n]")].items():
            later = [part for part in text.splitlines()[1:] if part]
            if len(later) > 1:
                later.pop()  # the next quote may have ended the cell in the middle of a row
            if later and all(part.count(separator) == separators_in_a_row for part in later):
                raise InputError(
                    f"Line {line} of {path} opens a quote that takes in later rows; close it."
                )
