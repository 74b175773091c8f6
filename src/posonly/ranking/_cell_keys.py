"""Cells in a form that stays the same when a spreadsheet saves them again."""

import re

import pandas as pd

from posonly.files import plain

_WHOLE_NUMBER = re.compile(r"0*(\d+)(?:[.,]0*)?")
_DECIMAL_NUMBER = re.compile(r"-?\d*[.,]\d+(?:e[+-]?\d+)?|-\d+")
_DIGITS = 7  # a spreadsheet keeps more than this


def cell_key(cell: object) -> str:
    """007, 7.0 and 7 are one. The codes of stored sheets rest on this, so it must not change."""
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return ""
    text = plain(cell).removeprefix("'")  # our own CSV puts this before a formula
    if whole := _WHOLE_NUMBER.fullmatch(text):
        return whole[1]
    if _DECIMAL_NUMBER.fullmatch(text):
        return f"{float(text.replace(',', '.')):.{_DIGITS}g}"
    return text


def row_keys(cells: pd.DataFrame) -> pd.Series:
    return pd.Series(["\n".join(map(cell_key, row)) for row in cells.astype(object).to_numpy()])
