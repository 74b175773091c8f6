"""Open a person's file as a table, going by its content and not its name."""

import codecs
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, islice
from os import PathLike
from pathlib import Path
from typing import IO, TypeAlias
from zipfile import ZipFile

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.extensions import ExtensionArray
from xopen import xopen

from posonly._utils.errors import InputError
from posonly._utils.validation import check_choice
from posonly.files import formats
from posonly.files.cells import QUANTITIES, ColumnKind
from posonly.files.delimited import read_delimited
from posonly.files.lines import count_line_ends
from posonly.files.margins import drop_margins
from posonly.files.parse import ColumnReader
from posonly.files.references import references_reader
from posonly.files.table import LIMITS, RawTable, ReadOptions, TableFile, check_limit
from posonly.files.texts import arrow_texts, from_bytes

_Values: TypeAlias = np.ndarray | ExtensionArray

_LARGEST_EXACT = 2**53  # beyond this, a float cannot hold every whole number
_MOST_COLUMNS_APART = 50  # pandas is slow with more, unless it copies them into one block
_ROWS_TRIED = 100  # these mostly show a fraction, if there is any
_MICROSECONDS = 1_000_000  # in a second

# Given more to choose from, charset-normalizer takes Western text for another code page.
_NARROW = ["utf_8", "cp1252"]
_WIDE = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]  # these spell a line's end with a zero byte
# Its tests are made for prose. A table is messier, and its symbols can make UTF-8 come second.
_MAX_MESS = 3.0
_CONTROL = rb"[\x00-\x08\x0e-\x1f]"  # characters that are rare in text
_BYTES_SEARCHED = 100_000  # for those
_LINES_SEARCHED = 200  # for words to show
_WORDS_SHOWN = 5


def read_table(
    path: str | PathLike[str],
    *,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    dates: str | None = None,
    sheet: str | None = None,
    missing: Sequence[str] = (),
    category: Sequence[str] = (),
) -> pd.DataFrame:
    """Read a table from text, a workbook, parquet, RIS and more, as `posonly rank` does.

    The options are those of the command, and are needed only when an error or a warning asks for
    one.

    Parameters
    ----------
    path : str or path
    encoding, separator, sheet : str or None, default=None
    decimal : {"point", "comma"} or None, default=None
    dates : {"day-first", "month-first"} or None, default=None
    missing : sequence of str, default=()
        Further spellings of a missing value.
    category : sequence of str, default=()
        Columns to keep as text, even if they look like numbers.

    Returns
    -------
    DataFrame
        Every column of the file: numbers, dates, times as durations, or text. A category that is
        spelt in several ways, such as "North" and "north ", gets its commonest spelling.
        References have `title`, `abstract` and their other fields as text, and a screening
        tool's decisions as `included`.

    See Also
    --------
    assess : Rank its rows.
    """
    check_choice("decimal", decimal, (None, "point", "comma"))
    check_choice("dates", dates, (None, "day-first", "month-first"))
    options = ReadOptions(
        encoding, separator, decimal, dates, sheet, _listed(missing), _listed(category)
    )
    columns, doubts = _columns(read_cells(Path(path), None, options), options)
    for doubt in doubts:
        warnings.warn(doubt, stacklevel=2)
    return pd.DataFrame(columns, copy=len(columns) > _MOST_COLUMNS_APART)


def _columns(table: RawTable, options: ReadOptions) -> tuple[dict[str, _Values], list[str]]:
    """Also return the doubts about them."""
    for name in options.category:
        table.find(name)  # raises if there is none
    reader = ColumnReader(table, options)

    columns = {}
    doubts: list[str | None] = [*table.warnings]
    for name, cells in reader.arrays.items():
        if table.holds_references and pd.api.types.is_string_dtype(cells.dtype):
            # A reference's pages and volumes only look like numbers.
            columns[name] = _as_typed(cells, cells != "")
            continue
        kind = reader.kind(name)
        columns[name] = _for_a_person(reader, name, kind)
        doubts.append(reader.remark(name, kind))
    return columns, list(filter(None, doubts))


def _listed(values: Sequence[str]) -> list[str]:
    return [values] if isinstance(values, str) else list(values)


def as_dates(seconds: np.ndarray) -> np.ndarray:
    return (seconds * _MICROSECONDS).round().astype("datetime64[us]")


def _for_a_person(reader: ColumnReader, name: str, kind: ColumnKind) -> _Values:
    cells = reader.arrays[name]
    if cells.dtype.kind == "b":
        return cells
    if kind not in QUANTITIES:
        return reader.spelt_out(name)
    values = reader.quantities(name, kind)
    if kind == "date":
        return as_dates(values)
    if kind == "time":
        return pd.to_timedelta(values, unit="s").array
    return _numbers(values, cells)


def _numbers(values: np.ndarray, cells: ExtensionArray) -> _Values:
    """Whole numbers become integers, or stay as typed if they are too long for a float."""
    if cells.dtype.kind in "iu" or not _has_fraction(values):
        is_present = ~np.isnan(values)
        largest = max(np.fmax.reduce(values, initial=0), -np.fmin.reduce(values, initial=0))
        if largest < _LARGEST_EXACT and is_present.all():
            return values.astype(np.int64)
        if _LARGEST_EXACT <= largest < np.inf:
            typed = _as_typed(cells, is_present)
            if pd.Series(typed).dropna().str.fullmatch(r"\d+").all():
                return typed
    return values if values.flags.writeable else values.copy()


def _has_fraction(values: np.ndarray) -> bool:
    return any((np.floor(some) < some).any() for some in (values[:_ROWS_TRIED], values))


def _as_typed(cells: ExtensionArray, is_present: _Values) -> ExtensionArray:
    texts = pc.utf8_trim_whitespace(arrow_texts(cells))
    return pc.if_else(pa.array(is_present), texts, None).to_pandas().array


def read_cells(path: Path, label: str | None, options: ReadOptions) -> RawTable:
    """`label` names a column that helps to find the header."""
    if not path.exists() or path.is_dir():
        raise InputError(f"There is no file {path}; check the path.")
    try:
        table = _read_any(TableFile(path, _read_bytes(path), label, options, notes=[], warnings=[]))
        check_limit(path, len(table.cells), "rows")
        if not table.holds_references:
            drop_margins(table, label)
    except (InputError, MemoryError):
        raise
    except Exception as error:  # each library has its own errors for a damaged file
        raise InputError(
            f"Cannot read {path} ({error}); check that it is whole and a table."
        ) from error
    if table.cells.empty:
        raise InputError(f"{path} has a header but no rows; check that it is the right file.")
    return table


def _read_any(file: TableFile) -> RawTable:
    readers = {  # by how a file starts
        rb"PAR1[\x00-\x1f]": formats.read_parquet,
        rb"ARROW1\0": formats.read_feather,
        rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\0": formats.read_stata,
        rb"\xd0\xcf\x11\xe0": formats.read_other_workbook,
        rb"PK\x03\x04": _read_zip,
    }
    read = next((readers[start] for start in readers if re.match(start, file.content)), _read_text)
    return read(file)


def _read_zip(file: TableFile) -> RawTable:
    """Most workbooks are zip files too."""
    archive = ZipFile(file.open())
    check_limit(file.path, sum(part.file_size for part in archive.infolist()), "bytes unpacked")
    names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)\.[^/]+$", name)]
    if "mimetype" in names or "xl/workbook.bin" in names:
        return formats.read_other_workbook(file)
    if "[Content_Types].xml" in names:
        return formats.read_xlsx(file)
    if len(names) != 1:
        raise InputError(f"{file.path} holds {len(names):,} files; unpack it, and name the table.")
    return _read_any(file._replace(content=archive.read(names[0])))


def _read_text(file: TableFile) -> RawTable:
    # Too many rows are refused before the slow decoding. References are exempt, since their
    # lines are no rows. In UTF-16 they show only once decoded, so they are looked for again.
    if references_reader(file) is None:
        _check_number_of_rows(file)
    file = _as_utf8(file)
    if read_references := references_reader(file):
        return read_references(file)
    is_json = re.match(rb'\s*\[?\s*\{\s*"', file.content)
    return formats.read_json_lines(file) if is_json else read_delimited(file)


def _check_number_of_rows(file: TableFile) -> None:
    """This is far quicker than reading them. A line break within quotes ends no row."""
    if count_line_ends(file.content) <= LIMITS["rows"]:
        return
    lines = (line for line in file.lines("latin-1") if line.strip("\0\r\n"))
    quotes_so_far = accumulate(line.count('"') for line in lines)
    row_ends = (count for count in quotes_so_far if count % 2 == 0)
    n_rows = sum(1 for _ in islice(row_ends, LIMITS["rows"] + 2)) - 1  # less the header
    check_limit(file.path, n_rows, "rows")


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """Unpack it if it is compressed, whatever its name says."""
    with path.open("rb") as file:
        file.raw.name = ""  # type: ignore[attr-defined]  # or xopen would go by the name
        with xopen(file, "rb", threads=0) as unpacked:
            yield unpacked


def _read_bytes(path: Path) -> bytes:
    most = LIMITS["bytes unpacked"]
    with open_bytes(path) as file:
        if path.is_file():  # a pipe cannot be measured first, by unpacking and keeping nothing
            check_limit(path, file.seek(most) + len(file.read(1)), "bytes unpacked")
            file.seek(0)
            return file.read()
        content = file.read(most + 1)
    check_limit(path, len(content), "bytes unpacked")
    return content


def _as_utf8(file: TableFile) -> TableFile:
    """Return the file in UTF-8, which may take a quarter of the memory of a string."""
    is_utf8 = not file.options.encoding and _is_utf8_text(file.content)
    encoding = "utf_8" if is_utf8 else file.options.encoding or _encoding_of(file)
    utf8 = file.content if is_utf8 else _recoded(file, encoding)
    file = file._replace(content=utf8.removeprefix(codecs.BOM_UTF8))
    file.notes.append(f"{encoding.replace('_', '-')} text")
    if encoding == "cp1252" and not file.options.encoding:
        sample = " ".join(islice((t for t in file.lines() if not t.isascii()), _LINES_SEARCHED))
        words = dict.fromkeys(re.findall(r"[A-Za-z\x80-\uffff]{1,30}", sample))
        shown = [repr(word) for word in words if not word.isascii()][:_WORDS_SHOWN]
        file.warnings.append(
            f"{file.path} is not Unicode, and was read as Windows-1252, with words such as "
            f"{', '.join(shown)}. If they look wrong, give --encoding, such as cp1250 or cp1251."
        )
    return file


def _is_utf8_text(content: bytes) -> bool:
    """Such a file needs no decoding, which would take several times its size in memory."""
    whole = from_bytes(np.frombuffer(content, np.uint8), np.array([0, len(content)], np.int64))
    try:
        whole.validate(full=True)
    except pa.ArrowInvalid:
        return False
    return b"\0" not in content and not re.search(_CONTROL, content[:_BYTES_SEARCHED])


def _recoded(file: TableFile, encoding: str) -> bytes:
    try:
        return file.content.decode(encoding).encode()
    except LookupError:
        raise InputError(f"{encoding!r} is no known encoding; try utf-8 or cp1252.") from None
    except UnicodeDecodeError as error:
        line = file.content.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"Line {line} of {file.path} is not {encoding} text; correct it, or the --encoding."
        ) from None


def _encoding_of(file: TableFile) -> str:
    import charset_normalizer  # late, since few files need it

    among = _NARROW + _WIDE if b"\0" in file.content else _NARROW
    found = charset_normalizer.from_bytes(
        file.content, cp_isolation=among, threshold=_MAX_MESS, enable_fallback=False
    )
    if not found:
        raise InputError(
            f"{file.path} is in no format that posonly reads, nor is it text in UTF-8, UTF-16 or "
            "Windows-1252; save it as CSV in UTF-8, or give --encoding."
        )
    best_first = [match.encoding for match in found]
    return next((name for name in _NARROW if name in best_first), best_first[0])
