"""Write a table so that its text stays text."""

import gzip
import io
import re
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell

from posonly._utils import InputError

_FORMATS = (".csv", ".tsv", ".xlsx", ".parquet")
_FORMULA = r"\s*[=+\-@]|[\t\r]"
_HARMLESS = r" *(?:[+-][$€£¥]?[\d.,' ]*(?:[eE][+-]?\d+)?%?|--) *"
_NOT_IN_WORKBOOKS = r"[\x00-\x08\x0b\x0c\x0e-\x1f]"
_WORKBOOK_ROWS, _WORKBOOK_TEXT = 1_048_575, 32_767


def format_of(path: Path) -> str:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix not in _FORMATS:
        raise InputError(f"Cannot tell the format of {path}; end it in {', '.join(_FORMATS)}.")
    return suffix


def _as_text(column: pd.Series) -> pd.Series:
    if pd.api.types.is_string_dtype(column) and column.dtype != object:
        return column.astype("string[pyarrow]").fillna("")
    return column.astype(object).where(column.notna(), "").map(str).astype("string[pyarrow]")


def check_fits(path: Path, frame: pd.DataFrame) -> None:
    """Refuse, before any long work, what a workbook would cut off."""
    if format_of(path) != ".xlsx":
        return
    if len(frame) > _WORKBOOK_ROWS:
        raise InputError(
            f"A workbook holds at most {_WORKBOOK_ROWS:,} rows; write .csv or .parquet."
        )
    for name, column in frame.items():
        text = _as_text(column)
        if (text.str.contains(_NOT_IN_WORKBOOKS) | (text.str.len() > _WORKBOOK_TEXT)).any():
            raise InputError(
                f"Column {name!r} has text that no workbook can hold; write .csv or .parquet."
            )


def _defused(column: pd.Series) -> pd.Series:
    """An apostrophe stops a spreadsheet from running a cell. CSV has no other way."""
    if column.dtype.kind in "iufb":
        return column
    text = _as_text(column)
    risky = text.str.match(f"(?:{_FORMULA})") & ~text.str.fullmatch(_HARMLESS)
    return text.where(~risky, "'" + text) if risky.any() else text


def _cell(sheet: Any, value: Any) -> Any:
    if isinstance(value, str):
        if re.fullmatch(r"0|-?[1-9]\d{0,14}|-?(?:0|[1-9]\d{0,6})\.\d{0,7}[1-9]", value):
            return float(value)  # it shows exactly as it was typed
    elif pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    elif (isinstance(value, int | float) and abs(value) < 1e15) or (
        hasattr(value, "isoformat") and getattr(value, "tzinfo", None) is None
    ):
        return value
    cell = WriteOnlyCell(sheet, str(value) or None)
    cell.data_type = "s" if cell.value else "n"  # never a formula or an error code
    return cell


def _write_workbook(frame: pd.DataFrame, file: Any) -> None:
    book = Workbook(write_only=True)
    sheet = book.create_sheet("ranking")
    sheet.freeze_panes = "A2"
    sheet.append([_cell(sheet, name) for name in frame.columns])
    for row in frame.astype(object).itertuples(index=False):
        sheet.append([_cell(sheet, value) for value in row])
    buffer = io.BytesIO()  # a zip file seeks, which gzip cannot
    book.save(buffer)
    file.write(buffer.getvalue())


def _write_parquet(frame: pd.DataFrame, file: Any) -> None:
    columns = {}
    for name, column in frame.items():
        try:
            columns[name] = pa.array(column)
        except (pa.ArrowException, OverflowError):  # a workbook's column may mix types
            columns[name] = pa.array(_as_text(column))
    pq.write_table(pa.table(columns), file)


def write_table(frame: pd.DataFrame, name: Path, scratch: Path) -> None:
    """`name` chooses the format."""
    kind, packed = format_of(name), name.suffix.lower() == ".gz"
    with scratch.open("wb") as raw:
        file: Any = gzip.GzipFile("", "wb", 6, raw, mtime=0) if packed else raw
        if kind == ".xlsx":
            _write_workbook(frame, file)
        elif kind == ".parquet":
            _write_parquet(frame, file)
        else:
            text = pd.DataFrame(
                {i: _defused(column) for i, (_, column) in enumerate(frame.items())}
            )
            header = list(_defused(pd.Series(frame.columns, dtype=object)))
            separator = "\t" if kind == ".tsv" else ","
            text.to_csv(file, sep=separator, index=False, header=header, lineterminator="\r\n")
        file.close()
