"""CSV and its relatives."""

import codecs
import csv
import io
import logging
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd

from posonly._utils import InputError
from posonly.files._table import (
    HEAD,
    MAX_ROWS,
    ReadOptions,
    Table,
    check_limit,
    column_names,
    header_position,
    plain,
)

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_CELLS_AT_ONCE = 1_000_000

Record = tuple[int, list[str]]  # the line on which it starts, and its fields


def _encoding(path: Path, content: bytes) -> str:
    for mark, encoding in _MARKS.items():
        if content.startswith(mark):
            return encoding
    start = content[:2000]
    for encoding, high_bytes in (("utf-16-le", start[1::2]), ("utf-16-be", start[::2])):
        if 2 * high_bytes.count(0) > len(high_bytes):
            return encoding
    with suppress(UnicodeDecodeError):
        if not content.isascii():
            content.decode()
        return "utf-8"
    # Western text has an accent here and there; other scripts come in runs.
    if re.search(rb"[\x80-\xff]{4}", content):
        raise InputError(
            f"{path} is not UTF-8, UTF-16 or Windows-1252; save it as UTF-8 or give --encoding."
        )
    return "cp1252"


def _is_well_quoted(lines: Iterable[str], dialect: dict[str, Any]) -> bool:
    try:
        deque(csv.reader(lines, **dialect), maxlen=0)
    except csv.Error:
        return False
    return True


def _records(path: Path, content: bytes, encoding: str, separator: str) -> Iterator[Record]:
    def lines() -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BytesIO(content), encoding, newline="")

    csv.field_size_limit(10_000_000)
    line = 1
    try:
        start = lines().read(100_000)
        dialect: dict[str, Any] = {
            "delimiter": separator,
            "skipinitialspace": f'{separator} "' in start,
            "strict": not re.search(
                rf'" +[{re.escape(separator)}\r\n]', start
            ),  # spaces after a quote
        }
        if separator == "\t" and b'"' in content and not _is_well_quoted(lines(), dialect):
            dialect["quoting"] = csv.QUOTE_NONE  # much TSV treats a quote as any other character
        reader = csv.reader(lines(), **dialect)
        for fields in reader:
            if any(map(str.strip, fields)):
                yield line, fields
            line = reader.line_num + 1
    except UnicodeError:
        raise InputError(
            f"{path} is not {encoding} text; save it as UTF-8 or give --encoding."
        ) from None
    except LookupError:
        raise InputError(f"{encoding!r} is no known encoding; try utf-8 or cp1252.") from None
    except csv.Error as error:
        raise InputError(
            f"Line {line} of {path} cannot be read ({error}); check its quotes."
        ) from None


def _separator(path: Path, content: bytes, encoding: str, label: str | None) -> str:
    """Take the one that sets the label apart and cuts most rows to one width.

    Commas come last, since they may be decimal.
    """

    def merit(separator: str) -> tuple[bool, int]:
        rows: list[list[str]] = []
        with suppress(InputError):  # the cut may split a character; the full read reports the rest
            for _, fields in islice(_records(path, content[:1_000_000], encoding, separator), HEAD):
                rows += [fields] * (len(fields) > 1)
        named = any(plain(label) in map(plain, fields) for fields in rows) if label else False
        return named, max(Counter(map(len, rows)).values(), default=0)

    merits = {separator: merit(separator) for separator in "\t;|,"}
    best = max(merits, key=merits.__getitem__)
    return best if merits[best][1] else ","


def _fitted(path: Path, record: Record, width: int, least: int, separator: str) -> list[str]:
    line, fields = record
    if len(fields) < least or any(map(str.strip, fields[width:])):
        raise InputError(
            f"Line {line} of {path} has {len(fields)} fields, but the header has {width}; "
            f"complete the line, or quote values that contain {separator!r}."
        )
    return (fields + [""] * width)[:width]


def _check_quotes(path: Path, cells: pd.DataFrame, separator: str) -> None:
    """A quote that is never closed swallows the rows after it."""
    between = cells.shape[1] - 1
    for _, column in cells.items():
        for line, text in column[column.str.contains(r"[\r\n]")].items():
            inner = [part.count(separator) == between for part in text.splitlines()[1:] if part]
            if between > 1 and inner and all(inner[:-1] or inner):
                raise InputError(
                    f"Line {line} of {path} opens a quote that takes in later rows; close it."
                )


def read_delimited(path: Path, content: bytes, label: str | None, options: ReadOptions) -> Table:
    encoding = options.encoding or _encoding(path, content)
    separator = options.separator or _separator(path, content, encoding, label)
    records = _records(path, content, encoding, separator)
    head = list(islice(records, HEAD))
    if not head:
        raise InputError(f"{path} is empty; it needs a header and rows.")
    position = header_position([fields for _, fields in head], label)
    header = head[position][1]
    names = column_names(path, header)
    optional = {"", plain(label or "")}  # a line may end before these last columns
    least = max((n for n, name in enumerate(header, 1) if plain(name) not in optional), default=1)
    rest, parts, width = chain(head[position + 1 :], records), [], len(names)
    while chunk := list(islice(rest, max(_CELLS_AT_ONCE // width, 1))):
        rows = [
            r[1] if len(r[1]) == width else _fitted(path, r, width, least, separator) for r in chunk
        ]
        columns = dict(zip(names, zip(*rows, strict=True), strict=True))
        parts.append(pd.DataFrame(columns, [line for line, _ in chunk], dtype="string[pyarrow]"))
        count = sum(map(len, parts))
        check_limit(path, count, MAX_ROWS, "rows")
        logging.getLogger(__name__).info("read %s rows", f"{count:,}")
    cells = pd.concat(parts) if parts else pd.DataFrame(columns=names, dtype="string[pyarrow]")
    _check_quotes(path, cells, separator)
    notes = [f"{encoding} text with {separator!r} between fields"]
    notes += [f"the header is on line {head[position][0]}"] * (position > 0)
    return Table(path, cells, separator, notes=notes)
