"""Read delimited text: CSV, its relatives, and Concordance load files."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice

import numpy as np
import pandas as pd
import pyarrow as pa

from posonly._utils.errors import InputError
from posonly._utils.progress import Progress
from posonly.files.header import Row, column_names, header_position, mentions, take_head
from posonly.files.lines import Lines
from posonly.files.margins import is_page_number, is_remark
from posonly.files.quotes import Splitter
from posonly.files.table import LONGEST_FIELD, ROW_INDEX, RawTable, TableFile, plain
from posonly.files.texts import TEXT, bytes_of, from_bytes, in_one_piece, transposed

_log = logging.getLogger(__name__)

_SEPARATORS = "\t;|, "  # the earlier wins a tie; commas come late, since they may be decimal
_BYTES_FOR_QUOTING = 100_000
_CELLS_AT_ONCE = 200_000  # held as Python strings, which take far more memory than Arrow's

# A load file has a thorn for a quote. Its separator is the control character that editors show as
# a pilcrow, or else the pilcrow itself.
_THORN = "þ"
_LOAD_FILE_START = re.compile(r"\s*þ[^þ\r\n]*þ([\x14¶])")
_BYTES_FOR_A_NAME = 1000


def read_delimited(file: TableFile) -> RawTable:
    if start := _LOAD_FILE_START.match(file.start(_BYTES_FOR_A_NAME)):
        file.notes.append("a Concordance load file")
        names, rows = _below_header(file, _load_file_rows(file, start[1]), start[1])
        cells = _frame(names, *_columns_of_rows(rows, len(names)))
        return RawTable(file.path, cells, None, file.notes, file.warnings)

    csv.field_size_limit(LONGEST_FIELD)
    lines = Lines(file.content)
    separator = file.options.separator or max(_SEPARATORS, key=partial(_merit, file, lines))
    file.notes[-1] += f" with {separator!r} between fields"
    cells = _cells(file, lines, _dialect(file, separator))
    return RawTable(file.path, cells, separator, file.notes, file.warnings)


def _cells(file: TableFile, lines: Lines, dialect: csv.Dialect) -> pd.DataFrame:
    """The head and any irregular rows are split one by one. pyarrow parses the rest."""
    splitter = Splitter(file, lines, dialect)
    names, rows = _below_header(file, splitter.rows(), dialect.delimiter)
    width = len(names)
    splitter.pass_over(lines.are_regular(dialect, width), width)
    numbers, columns = _columns_of_rows(rows, width)
    if not splitter.passed_over.any():
        return _frame(names, numbers, columns)

    progress = Progress("reading", splitter.passed_over.sum())
    numbers = np.append(numbers, np.flatnonzero(splitter.passed_over) + 1)
    growing = [_GrowingColumn(column, len(numbers)) for column in columns]
    for part in lines.parsed(splitter.passed_over, dialect.delimiter, width):
        for column, cells in zip(growing, part.columns, strict=True):
            column.extend(in_one_piece(cells))
        progress.advance(len(part))

    order = None if (np.diff(numbers) > 0).all() else numbers.argsort(kind="stable")
    columns = [column.finished(order) for column in growing]
    return _frame(names, np.sort(numbers, kind="stable"), columns)


class _GrowingColumn:
    """Cells that are added part by part. Joining the parts at the end would double the memory."""

    def __init__(self, first: pa.Array, n_rows: int) -> None:
        self._characters = bytearray()
        self._bounds = np.zeros(n_rows + 1, np.int64)
        self._n_filled = 0
        self.extend(first)

    def extend(self, cells: pa.Array) -> None:
        characters, bounds = bytes_of(cells)
        start, self._n_filled = self._n_filled, self._n_filled + len(cells)
        self._bounds[start : self._n_filled + 1] = bounds + len(self._characters)
        self._characters += characters.data

    def finished(self, order: np.ndarray | None) -> pa.Array:
        """Hand over the cells, in that order, and keep nothing."""
        cells = from_bytes(np.frombuffer(self._characters, np.uint8), self._bounds)
        del self._characters, self._bounds
        return cells if order is None else cells.take(order)


def _below_header(
    file: TableFile, rows: Iterator[Row], separator: str
) -> tuple[list[str], Iterator[Row]]:
    """Return the names of the columns, and the rows with a cell for each."""
    head = take_head(rows)
    (_, header), *body = head[header_position(file, head) :]
    if _has_row_names(header, body):
        header = [ROW_INDEX, *header]
        file.notes.append("the header is one field short, so the first field is the row's name")
    return column_names(file, header), _completed(file, chain(body, rows), header, separator)


def _merit(file: TableFile, lines: Lines, separator: str) -> tuple[bool, bool, int]:
    """Return, by weight: it sets the label apart; it is no space; the rows of one width."""
    dialect = csv.excel()
    dialect.delimiter = separator
    dialect.skipinitialspace = True
    rows = []
    if separator.encode() in file.content:
        with suppress(InputError):  # a wrong one can make a field too long
            rows = take_head(Splitter(file._replace(notes=[], warnings=[]), lines, dialect).rows())
    split = [row for row in rows if len(row.cells) > 1]
    n_alike = max(Counter(len(row.cells) for row in split).values(), default=0)
    # Prose has spaces too, so they must cut every row, and all below the header alike.
    if not split or (separator == " " and (split != rows or n_alike < len(rows) - 1)):
        return False, False, int(separator == ",")  # a single column counts as CSV
    return mentions(split, file.label), separator != " ", n_alike


def _dialect(file: TableFile, separator: str) -> csv.Dialect:
    start = file.start(_BYTES_FOR_QUOTING)
    dialect = csv.excel()
    dialect.delimiter = separator
    dialect.skipinitialspace = separator == " " or f'{separator} "' in start
    dialect.strict = not re.search(rf'" +[{re.escape(separator)}\r\n]', start)
    return dialect


def _load_file_rows(file: TableFile, separator: str) -> Iterator[Row]:
    """A thorn within a cell is not doubled, so the csv module would stumble over Icelandic."""
    between_fields = re.compile(f"(?<![^{_THORN}{separator}]){separator}|{separator}(?={_THORN})")
    lines = enumerate(file.lines(), 1)
    for first, text in lines:
        fields = between_fields.split(text)
        while _is_open(fields[-1]):
            _, text = next(lines, (None, ""))
            if not text:
                raise InputError(
                    f"Line {first} of {file.path} opens a {_THORN} that never ends; check that "
                    "the file is whole."
                )
            fields[-1:] = between_fields.split(fields[-1] + text)
        cells = [field.strip().removeprefix(_THORN).removesuffix(_THORN) for field in fields]
        if any(cells):
            yield Row(first, cells)


def _is_open(field: str) -> bool:
    return field.startswith(_THORN) and not field[1:].rstrip().endswith(_THORN)


def _has_row_names(header: list[str], body: list[Row]) -> bool:
    """R writes a name before each row, and nothing for it in the header."""
    is_one_wider = {len(row.cells) for row in body} == {len(header) + 1}
    are_distinct = len({row.cells[0] for row in body}) == len(body)
    return is_one_wider and are_distinct and any(row.cells[-1].strip() for row in body)


def _completed(
    file: TableFile, rows: Iterator[Row], header: list[str], separator: str
) -> Iterator[Row]:
    """A line may end before last columns that are nameless or the label."""
    width = len(header)
    optional = {"", plain(file.label or "")}
    needed = max((n for n, name in enumerate(header, 1) if plain(name) not in optional), default=1)
    for row in rows:
        fields = row.cells
        if len(fields) != width:
            whole_line = separator.join(fields)
            if is_remark(whole_line) or is_page_number(whole_line):
                fields[:] = [whole_line]  # it is left out later, with the other margins
            elif len(fields) < needed or any(map(str.strip, fields[width:])):
                raise InputError(_wrong_width(file, row, width, separator))
            fields[:] = fields[:width] + [""] * (width - len(fields))
        yield row


def _wrong_width(file: TableFile, row: Row, width: int, separator: str) -> str:
    advice = f"complete or delete it, or quote values that contain {separator!r}"
    if any("\n" in cell for cell in row.cells):
        advice = "a quote on it ends on a later line, so check its quotes"
    return (
        f"Line {row.line} of {file.path} has {len(row.cells)} fields, but the header has {width}; "
        f"{advice}."
    )


def _columns_of_rows(rows: Iterator[Row], width: int) -> tuple[np.ndarray, list[pa.Array]]:
    """Return the number of each row's line, and the columns."""
    numbers: list[int] = []
    parts = []
    while chunk := list(islice(rows, max(_CELLS_AT_ONCE // width, 1))):
        numbers += (row.line for row in chunk)
        parts.append(pa.array(list(chain.from_iterable(row.cells for row in chunk)), TEXT))
        _log.info("read %s rows", f"{len(numbers):,}")
    n_rows = len(numbers)
    by_row = in_one_piece(pa.chunked_array(parts, TEXT))
    parts.clear()
    by_column = transposed(by_row, n_rows)
    columns = [by_column.slice(place * n_rows, n_rows) for place in range(width)]
    return np.array(numbers, dtype=np.int64), columns


def _frame(names: list[str], numbers: np.ndarray, columns: Iterable[pa.Array]) -> pd.DataFrame:
    cells = dict(zip(names, map(pd.arrays.ArrowStringArray, columns), strict=True))
    return pd.DataFrame(cells, index=numbers, copy=False)
