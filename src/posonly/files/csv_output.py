"""Write delimited text as pandas would, but in whole arrays, and with no cell that is a formula."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.api.types import infer_dtype, is_string_dtype

from posonly.files.texts import (
    CELLS_AT_ONCE,
    TEXT,
    Texts,
    arrow_texts,
    between,
    bytes_of,
    float_texts,
    transposed,
)

_FEWEST_ROWS_AT_ONCE = 100  # each batch goes over every column
_LINE_END = "\r\n"

# Which cells a spreadsheet would run.
_FORMULA_START = r"^(?:\s*[=+\-@]|[\t\r])"
_HARMLESS = r" *(?:[+-][$€£¥]?[\d.,' ]*(?:[eE][+-]?\d+)?%?|--) *"  # a signed number, or dashes


def write_delimited(frame: pd.DataFrame, file: io.BufferedIOBase, separator: str) -> None:
    header = arrow_texts(as_text(pd.Series(frame.columns, dtype=object)))
    file.write(_lines(Texts(header, [1] * len(header)), np.ones(len(header), bool), separator))

    columns = [_cells(column) for _, column in frame.items()]
    may_be_formulas = np.array([dtype.kind not in "iufb" for dtype in frame.dtypes])
    n_rows = max(CELLS_AT_ONCE // len(columns), _FEWEST_ROWS_AT_ONCE)
    for start in range(0, len(frame), n_rows):
        cells = Texts.of_columns([column.slice(start, n_rows) for column in columns])
        file.write(_lines(cells, may_be_formulas, separator))


def as_text(column: pd.Series) -> pd.Series:
    is_text = infer_dtype(column) == "string" if column.dtype == object else is_string_dtype(column)
    if is_text:
        return column.astype("string[pyarrow]").fillna("")
    return column.astype(object).where(column.notna(), "").map(str).astype("string[pyarrow]")


def _cells(column: pd.Series) -> pa.Array:
    if isinstance(column.array, pd.arrays.ArrowStringArray):
        return arrow_texts(column)
    if column.dtype.kind not in "iufb":
        return arrow_texts(as_text(column))
    if column.dtype.kind in "iu" and not isinstance(column.dtype, pd.SparseDtype):
        return arrow_texts(column)
    if column.dtype in ("float64", "double[pyarrow]"):
        return float_texts(column.to_numpy(float, na_value=np.nan), column.notna().to_numpy())
    # pandas spells the other numbers and truth values. In a lone column it quotes an empty cell.
    lines = column.to_csv(index=False, header=False, lineterminator="\n").replace('""', "")
    return pa.array(lines.splitlines(), TEXT)


def _lines(cells: Texts, may_be_formulas: np.ndarray, separator: str) -> memoryview:
    width = len(cells.sizes)
    is_risky = cells.have(_FORMULA_START) & ~cells.fit(_HARMLESS) & cells.spread(may_be_formulas)
    needs_quotes = cells.have(f'["{separator}\r\n]')
    if width == 1:  # or an empty cell would be a blank line
        needs_quotes |= cells.fit("")
    if is_risky.any():  # An apostrophe stops a spreadsheet from running it. CSV has no other way.
        cells = cells.put(is_risky, between("'", cells.array.filter(is_risky), ""))
    if needs_quotes.any():
        doubled = pc.replace_substring(cells.array.filter(needs_quotes), '"', '""')
        cells = cells.put(needs_quotes, between('"', doubled, '"'))
    starts = np.arange(0, len(cells) + 1, width)
    rows = pa.LargeListArray.from_arrays(starts, transposed(cells.array, width))
    lines = between("", pc.binary_join(rows, pa.scalar(separator, TEXT)), _LINE_END)
    return bytes_of(lines)[0].data
