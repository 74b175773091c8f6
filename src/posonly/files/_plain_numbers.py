"""A quick way to read a short column of bare numbers, of which a wide table has thousands.

It gives what `ColumnCells` would, whose many calls to pandas take milliseconds for each column.
"""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

_MOST_ROWS = 5_000  # in a longer column, those calls cost less than a Python string for each cell

_EXPONENT = r"(?:[eE][+-]?[0-9]{1,2})?"
_SIGNS = {"point": ".", "comma": ","}
_NUMBER = {
    mark: re.compile(rf"[+-]?[0-9]+(?:[{sign}][0-9]+)?{_EXPONENT}") for mark, sign in _SIGNS.items()
}
_WHOLE_OR_THOUSANDS = re.compile(rf"[+-]?(?:[0-9]+|[1-9][0-9]{{0,2}}[.,][0-9]{{3}}){_EXPONENT}")
_CODE = re.compile(r"0[0-9]+")


class PlainNumbers(NamedTuple):
    values: np.ndarray
    mark: str | None  # the decimal one that they were read with; None if no cell has any
    is_ambiguous: bool  # the mark could as well part thousands


def read_plain_numbers(cells: pd.Series, missing: set[str]) -> PlainNumbers | None:
    """Return None for a column that needs more care."""
    if len(cells) > _MOST_ROWS or not isinstance(cells.dtype, pd.StringDtype):
        return None
    every_text = cells.array.to_numpy(dtype=object, na_value="").tolist()
    present = [text.lower() not in missing for text in every_text]
    texts = [text for text, is_present in zip(every_text, present, strict=True) if is_present]
    joined = " ".join(texts)
    mark = "comma" if "," in joined else "point"
    if not texts or not all(map(_NUMBER[mark].fullmatch, texts)):
        return None
    has_mark = _SIGNS[mark] in joined
    if not has_mark and any(map(_CODE.fullmatch, texts)):
        return None

    values = np.full(len(present), np.nan)
    values[np.array(present)] = list(map(float, joined.replace(",", ".").split()))
    if not has_mark:
        return PlainNumbers(values, mark=None, is_ambiguous=False)
    return PlainNumbers(values, mark, is_ambiguous=all(map(_WHOLE_OR_THOUSANDS.fullmatch, texts)))
