"""Many columns of numbers as one array, since pandas is slow to hand over one column at a time."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from sklearn.utils import gen_batches

from posonly.preprocessing._columns import DenseRows, as_numbers, holds_numbers, numbers_as_in_fit

_CELLS_AT_ONCE = 250_000  # a block is copied several times over, so it is kept small


class TableColumns:
    """A table's columns, by position."""

    def __init__(self, table: DenseRows) -> None:
        self._table = table
        if isinstance(table, np.ndarray):
            self._is_plain = np.full(table.shape[1], holds_numbers(table))
        else:
            self._is_plain = np.array([_is_plain(dtype) for dtype in table.dtypes], dtype=bool)

    def column(self, position: int) -> pd.Series:
        if isinstance(self._table, np.ndarray):
            return pd.Series(self._table[:, position], name=int(position))
        return self._table.iloc[:, position]

    def of_numbers(self, apart_from: Sequence[int] = ()) -> np.ndarray:
        """Return the positions of those that hold numbers or times."""
        asked = np.ones(len(self._is_plain), dtype=bool)
        asked[[position for position in apart_from if position in range(len(asked))]] = False
        found = asked & self._is_plain
        for position in np.flatnonzero(asked & ~self._is_plain).tolist():
            found[position] = as_numbers(self.column(position)) is not None
        return np.flatnonzero(found)

    def blocks(self, positions: np.ndarray) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield a part of `positions`, and its floats as (n_columns, n_rows); NaN is missing."""
        if len(positions) == 0:
            return
        n_rows = len(self._table)
        for part in gen_batches(len(positions), max(_CELLS_AT_ONCE // max(n_rows, 1), 1)):
            yield part, self._block(positions[part])

    def _block(self, positions: np.ndarray) -> np.ndarray:
        block = np.empty((len(positions), len(self._table)))
        is_plain = self._is_plain[positions]
        if isinstance(self._table, pd.DataFrame):
            block[is_plain] = self._table.iloc[:, positions[is_plain]].to_numpy(float).T
        elif is_plain.any():
            block[:] = self._table.T[positions]
        for place in np.flatnonzero(~is_plain):
            block[place] = numbers_as_in_fit(self.column(positions[place]))
        return block


def _is_plain(dtype: object) -> bool:
    return isinstance(dtype, np.dtype) and dtype.kind in "iufb"


def without_gaps(block: np.ndarray, present: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the places of columns with equally many `present` values, and just those values."""
    counts = present.sum(axis=1)
    for count in np.unique(counts):
        places = np.flatnonzero(counts == count)
        yield places, block[places][present[places]].reshape(len(places), count)
