"""What is typical of a column, and whether one row's value is unusual. No model has a say.

A typical value is given by a row that has it, so that it can be shown as it was typed.
"""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

_TAIL = 0.1  # of the values, on either side of the typical range
_UNUSUAL = 0.05  # the share of the rows that are as far out, or as rare
_MOST_COMMON = 4  # categories that are named
_LEAST_COMMON = 0.05  # as a share of the rows


class Unusual(NamedTuple):
    how: Literal["high", "low", "rare", "empty"]
    n_rows: int  # that are as high, as low, the same, or empty too; this one included


class Range:
    """Of numbers, dates or durations. `low` and `high` are the rows at its ends."""

    def __init__(self, column: pd.Series) -> None:
        self._column = column
        self._sorted = column.dropna().sort_values()
        n_outside = int(_TAIL * len(self._sorted))
        self.low, self.high = self._sorted.index[[n_outside, -1 - n_outside]]

    def unusual(self, row: int) -> Unusual | None:
        value, n_values = self._column[row], len(self._sorted)
        if pd.isna(value):
            n_empty = len(self._column) - n_values
            return Unusual("empty", n_empty) if n_empty <= _UNUSUAL * len(self._column) else None
        as_high = Unusual("high", n_values - int(self._sorted.searchsorted(value, "left")))
        as_low = Unusual("low", int(self._sorted.searchsorted(value, "right")))
        return next((end for end in (as_high, as_low) if end.n_rows <= _UNUSUAL * n_values), None)


class Categories:
    """`common` has a row for each of the commonest, with their shares. A gap is one of them."""

    def __init__(self, column: pd.Series) -> None:
        self._column = column
        codes, _ = pd.factorize(column, use_na_sentinel=False)
        counts = np.bincount(codes)
        self._counts = pd.Series(counts[codes], column.index)
        self.n_distinct = len(counts)
        self.common = {
            column.index[np.argmax(codes == code)]: counts[code] / len(column)
            for code in np.argsort(-counts, kind="stable")[:_MOST_COMMON]
            if counts[code] >= _LEAST_COMMON * len(column)
        }

    def unusual(self, row: int) -> Unusual | None:
        """Where most values are rare, none is unusual."""
        n_same = int(self._counts[row])
        if (self._counts <= n_same).mean() > _UNUSUAL:
            return None
        return Unusual("empty" if pd.isna(self._column[row]) else "rare", n_same)


def typical_of(column: pd.Series) -> Range | Categories:
    """Rows are named by its index."""
    is_ordered = column.dtype.kind in "iufmM" and column.notna().any()
    return Range(column) if is_ordered else Categories(column)
