"""Write a table as CSV, TSV, parquet, a workbook or RIS, so that its text stays text."""

import gzip
import io
import re
from collections.abc import Iterable
from datetime import MAXYEAR, date, datetime, time, timedelta
from decimal import Decimal
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

import pandas as pd
import pyarrow as pa
from pandas.api.types import infer_dtype

from posonly._utils.errors import InputError
from posonly._utils.progress import Progress
from posonly.files.csv_output import as_text, write_delimited
from posonly.files.ris import write_ris
from posonly.files.titles import title_column

if TYPE_CHECKING:
    from xlsxwriter.format import Format
    from xlsxwriter.worksheet import Worksheet

_FORMATS = (".csv", ".tsv", ".xlsx", ".parquet", ".ris")
_GZIP_LEVEL = 6  # the gzip command's balance of size and time
_ADDED_COLUMNS = 4  # a ranking adds the status, the score, the prediction and the reasons

# What a workbook can hold.
_MOST_ROWS = 1_048_575  # below the header
_MOST_COLUMNS = 16_384
_LONGEST_TEXT = 32_767  # in UTF-16, where an emoji counts twice
_DIGITS = 15  # of a number
_FIRST_MONTH = (1900, 3)  # Excel counts a 29 February 1900, so programs disagree on earlier days
_LAST_TIME = time(23, 59, 59, 999_000)  # a later one is rounded to the next day
_LONGEST_DURATION = timedelta(seconds=2**32 - 1)  # LibreOffice shows a longer one as an error
_NAME_SHOWN = 60  # characters of a column's name in a message

_NUMBER_SHOWN_AS_TYPED = re.compile(r"0|-?[1-9]\d{0,14}|-?(?:0|[1-9]\d{0,6})\.\d{0,7}[1-9]", re.A)

# A workbook spells a control character as _x0001_. XlsxWriter protects text that looks like such
# a code, unless its last underscore begins another code. A lone surrogate has no spelling.
_UNWRITABLE = re.compile(
    r"_x[0-9A-Fa-f]{4}(?:_x[0-9A-Fa-f]{4}_|[\x00-\x08\x0b-\x1f\ufffe\uffff])|[\ud800-\udfff]"
)

_TIME_FORMATS = {  # a datetime is also a date, so it comes first
    datetime: "yyyy-mm-dd h:mm:ss",
    date: "yyyy-mm-dd",
    time: "h:mm:ss",
    timedelta: "[hh]:mm:ss",
}


def format_of(path: Path) -> str:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix not in _FORMATS:
        raise InputError(f"Cannot tell the format of {path}; end it in {', '.join(_FORMATS)}.")
    return suffix


def check_fits(path: Path, frame: pd.DataFrame) -> None:
    """Refuse, before any long work, what the format cannot hold, or would cut off or change."""
    if format_of(path) == ".ris" and title_column(frame.columns) is None:
        raise InputError(
            f"{path} would hold references, which need a column 'title'; name one so, or write "
            ".csv."
        )
    if format_of(path) != ".xlsx":
        return
    _check_size(len(frame), frame.shape[1] + _ADDED_COLUMNS)
    for name, column in frame.items():
        shown = repr(str(name)[:_NAME_SHOWN])
        try:
            values = [] if column.dtype.kind in "iufb" else column.astype(object)
        except OverflowError as error:  # Arrow's dates and durations reach further than Python's
            raise InputError(
                f"Column {shown} has a date or duration that no workbook can hold; write .parquet."
            ) from error
        if not all(_is_writable(str(value)) for value in chain([name], values)):
            raise InputError(
                f"Column {shown} has text that no workbook can hold; write .csv or .parquet."
            )


def write_table(frame: pd.DataFrame, name: Path, scratch: Path) -> None:
    """Write to `scratch`, in the format that `name` asks for."""
    suffix = format_of(name)
    is_packed = name.suffix.lower() == ".gz"
    with scratch.open("wb") as stored, _packed(stored) if is_packed else stored as file:
        if suffix == ".xlsx":
            file.write(_workbook_bytes(frame, scratch))
        elif suffix == ".parquet":
            _write_parquet(frame, file)
        elif suffix == ".ris":
            write_ris(frame, file)
        else:
            write_delimited(frame, file, separator="\t" if suffix == ".tsv" else ",")


def _packed(file: io.BufferedIOBase) -> gzip.GzipFile:
    """Without a name or a time, the same table gives the same bytes."""
    return gzip.GzipFile("", "wb", _GZIP_LEVEL, file, mtime=0)


def _write_parquet(frame: pd.DataFrame, file: io.BufferedIOBase) -> None:
    import pyarrow.parquet as pq  # late, like each format's library

    columns = {}
    for name, column in frame.items():
        try:
            columns[name] = pa.array(_of_one_type(column))
        except (pa.ArrowException, OverflowError):
            columns[name] = pa.array(as_text(column))
    pq.write_table(pa.table(columns), file)


def storable(frame: pd.DataFrame) -> pd.DataFrame:
    """Return it with each column of one type that parquet holds. Mixed types become text."""
    stored = frame.copy(deep=False)
    for position, (_, column) in enumerate(frame.items()):
        if isinstance(column.dtype, pd.SparseDtype):
            stored.isetitem(position, column.sparse.to_dense())
        elif column.dtype in (object, "category") and not _is_storable(column):
            stored.isetitem(position, as_text(column).where(column.notna()))
    return stored


def _is_storable(column: pd.Series) -> bool:
    try:
        stored = pa.array(column)
    except (pa.ArrowException, OverflowError):
        return False
    is_mixed = infer_dtype(column) in ("mixed", "mixed-integer")
    return not is_mixed and not pa.types.is_nested(stored.type)


def _of_one_type(column: pd.Series) -> pd.Series:
    """A workbook's column may mix types, and Arrow would force the first on all the others."""
    types = set(map(type, column.dropna())) if column.dtype == object else set()
    if types == {date, datetime}:
        return column.map(pd.Timestamp)
    return column if len(types) <= 1 or types == {int, float} else as_text(column)


def _check_size(n_rows: int, n_columns: int) -> None:
    if n_rows > _MOST_ROWS:
        raise InputError(f"A workbook holds at most {_MOST_ROWS:,} rows; write .csv or .parquet.")
    if n_columns > _MOST_COLUMNS:
        raise InputError(
            f"A workbook holds at most {_MOST_COLUMNS:,} columns; write .csv or .parquet."
        )


def _is_writable(text: str) -> bool:
    return not _UNWRITABLE.search(text) and len(text.encode("utf-16-le")) <= 2 * _LONGEST_TEXT


def _workbook_bytes(frame: pd.DataFrame, scratch: Path) -> bytes:
    """Text that was added since `check_fits`, such as a reason, is cut to what a cell holds."""
    from xlsxwriter import Workbook

    _check_size(*frame.shape)  # XlsxWriter would leave out the rest in silence
    buffer = io.BytesIO()
    # Named after the scratch file, so that an interrupted run removes the rows in it too.
    with TemporaryDirectory(prefix=scratch.name, dir=scratch.parent) as folder:
        book = Workbook(buffer, {"constant_memory": True, "tmpdir": folder, "use_zip64": True})
        formats = {
            kind: book.add_format({"num_format": code}) for kind, code in _TIME_FORMATS.items()
        }
        sheet = book.add_worksheet("ranking")
        sheet.freeze_panes(1, 0)
        rows = chain([frame.columns], frame.astype(object).itertuples(index=False, name=None))
        progress = Progress("writing", 1 + len(frame))
        for row, values in enumerate(rows):
            _write_row(sheet, row, values, formats)
            progress.advance(1)
        book.close()
    return buffer.getvalue()


def _write_row(
    sheet: "Worksheet", row: int, values: Iterable[object], formats: dict[type, "Format"]
) -> None:
    for column, value in enumerate(values):
        if _is_empty(value):
            continue
        if isinstance(value, bool):
            sheet.write_boolean(row, column, value)
        elif _fits_as_number(value):
            sheet.write_number(row, column, float(str(value)))
        elif _fits_as_time(value):
            kind = next(kind for kind in formats if isinstance(value, kind))
            sheet.write_datetime(row, column, value, formats[kind])
        else:
            sheet.write_string(row, column, str(value))  # never a formula, link or error code


def _is_empty(value: object) -> bool:
    if isinstance(value, str):
        return not value
    return pd.api.types.is_scalar(value) and pd.isna(value)


def _fits_as_number(value: object) -> bool:
    if isinstance(value, str):
        return _NUMBER_SHOWN_AS_TYPED.fullmatch(value) is not None
    if isinstance(value, Decimal) and Decimal(f"{value:.{_DIGITS}g}") != value:
        return False
    return isinstance(value, int | float | Decimal) and -(10**_DIGITS) < value < 10**_DIGITS


def _fits_as_time(value: object) -> bool:
    if isinstance(value, timedelta):
        return timedelta(0) <= value <= _LONGEST_DURATION  # Excel shows a negative one as ####
    if isinstance(value, time):
        return value.tzinfo is None and value <= _LAST_TIME
    if isinstance(value, datetime) and not _fits_as_time(value.timetz()):
        return False
    if isinstance(value, date):
        return (value.year, value.month) >= _FIRST_MONTH and value.year <= MAXYEAR
    return False
