"""Turn columns of any type into small integer codes, for methods that count."""

from typing import Protocol

import numpy as np
import pandas as pd

from posonly.preprocessing._categories import Categories
from posonly.preprocessing._coded import Coded
from posonly.preprocessing._columns import DenseRows, as_numbers, columns_of, numbers_as_in_fit
from posonly.preprocessing._small_integers import as_small_integers
from posonly.preprocessing._weights import unless_all_one

# Whole numbers with up to this many distinct values are taken as categories, which they often
# stand for. More would keep true counts and ages from being binned.
_MAX_WHOLE_VALUES = 32


class _Coder(Protocol):
    size: int  # the number of codes, and the code of an unseen value

    def encode(self, column: pd.Series) -> np.ndarray: ...


class Discretiser:
    """Learns each column's values or bins. Missing is a value if training had it.

    With `nearest`, a number that training lacked counts as the nearest that it had.
    """

    def __init__(self, n_bins: int, nearest: bool = False) -> None:
        self._n_bins = n_bins
        self._nearest = nearest
        # Fitting sets one of these two.
        self._coders: list[_Coder] = []
        self._seen_integers: np.ndarray | None = None

    def fit_transform(self, table: DenseRows, weights: np.ndarray | None = None) -> Coded:
        """With `weights`, a row counts so many times towards the bins and the rare values."""
        integers = as_small_integers(table)
        if integers is not None:
            self.sizes = integers.present.sum(axis=1)
            if self.sizes.max() <= _MAX_WHOLE_VALUES:
                self._seen_integers = integers.present
                return Coded(integers.into_codes(integers.present), self.sizes)
        weights = unless_all_one(weights)
        self._coders = [self._coder_for(column, weights) for column in columns_of(table)]
        self.sizes = np.array([coder.size for coder in self._coders], dtype=np.int64)
        return self._encode(table, self._coders)

    def transform(self, table: DenseRows) -> Coded:
        seen = self._seen_integers
        if seen is None:
            return self._encode(table, self._coders)
        integers = as_small_integers(table)
        if integers is not None:
            needs_nearest = self._nearest and (integers.present & ~seen).any()
            if not needs_nearest:
                return self._coded(integers.into_codes(seen))
        coders = [self._number_coder(np.flatnonzero(values).astype(float)) for values in seen]
        return self._encode(table, coders)

    def _coder_for(self, column: pd.Series, weights: np.ndarray | None) -> _Coder:
        numbers = as_numbers(column)
        if numbers is None:
            return Categories(column, weights=weights)
        return self._number_coder(numbers, weights)

    def _number_coder(self, numbers: np.ndarray, weights: np.ndarray | None = None) -> _Coder:
        return _Numbers(numbers, weights, self._n_bins, self._nearest)

    def _encode(self, table: DenseRows, coders: list[_Coder]) -> Coded:
        n_rows, n_columns = table.shape
        codes = np.empty((n_columns, n_rows), dtype=np.uint16)
        for out, coder, column in zip(codes, coders, columns_of(table), strict=True):
            out[:] = coder.encode(column)
        return self._coded(codes)

    def _coded(self, codes: np.ndarray) -> Coded:
        # A copy, as a kernel would compile anew for an array unpickled from a read-only memory map.
        return Coded(codes, self.sizes.copy())


class _Numbers:
    """A value is its own category where there are few; otherwise equal-frequency bins."""

    def __init__(
        self, numbers: np.ndarray, weights: np.ndarray | None, n_bins: int, nearest: bool
    ) -> None:
        present, running_weight = _in_order(numbers, weights)
        values = np.unique(present)
        whole = (values == np.floor(values)).all()
        most_values = max(_MAX_WHOLE_VALUES, n_bins) if whole else n_bins

        # Either numbers fall between cuts, or they must equal one of the values.
        self._values = values
        self._cuts: np.ndarray | None = None
        if len(values) > most_values:
            self._cuts = _equal_frequency_cuts(present, running_weight, values, n_bins)
            self._values = np.empty(0)  # they may be as many as the rows
        elif nearest and len(values) > 0:
            self._cuts = (values[1:] + values[:-1]) / 2

        self._missing = len(values) if self._cuts is None else len(self._cuts) + 1
        self.size = self._missing if len(present) == len(numbers) else self._missing + 1

    def encode(self, column: pd.Series) -> np.ndarray:
        numbers = numbers_as_in_fit(column)
        if self._cuts is None:
            codes = np.searchsorted(self._values, numbers)
            found = np.append(self._values, np.nan)[codes]
            codes[found != numbers] = self.size
        else:
            codes = np.searchsorted(self._cuts, numbers)
        codes[np.isnan(numbers)] = self._missing
        return codes


def _in_order(numbers: np.ndarray, weights: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
    """Return the numbers that are not missing, rising, and the weight up to and with each."""
    present = ~np.isnan(numbers)
    if weights is None:  # sorting is several times quicker than finding the order
        return np.sort(numbers[present]), np.arange(1, present.sum() + 1)
    order = np.argsort(numbers[present])
    return numbers[present][order], np.cumsum(weights[present][order])


def _equal_frequency_cuts(
    ordered: np.ndarray, running_weight: np.ndarray, values: np.ndarray, n_bins: int
) -> np.ndarray:
    """A cut is the last value of its bin, and never the highest of `values`, so no bin is empty."""
    weight_up_to_cut = running_weight[-1] * np.arange(1, n_bins) / n_bins
    cuts = ordered[np.searchsorted(running_weight, weight_up_to_cut)]
    return np.unique(np.minimum(cuts, values[-2]))
