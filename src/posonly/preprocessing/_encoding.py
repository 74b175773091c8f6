"""Turn columns of any type into small integer codes."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types
from scipy import sparse
from sklearn.utils import check_array

from posonly._utils import kernel

MAX_WHOLE_VALUES = 32  # a column of whole numbers with more distinct values is binned
MAX_CATEGORIES = 1000  # past this many, a column's rarest values are pooled
_NUMERIC_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean"}


@dataclass(frozen=True)
class Coded:
    """Column `i` takes the codes below `sizes[i]`; `sizes[i]` itself is an unseen value."""

    codes: np.ndarray  # (n_columns, n_rows), uint16
    sizes: np.ndarray

    @property
    def shape(self) -> tuple[int, ...]:
        return self.codes.shape[::-1]

    def rows(self, index: np.ndarray) -> "Coded":
        return Coded(self.codes.take(index, axis=1), self.sizes)


def as_table(X: Any) -> np.ndarray | pd.DataFrame:
    """Check the shape of `X`, keeping each column's type."""
    if sparse.issparse(X):
        raise TypeError("Bayesian network classifiers take dense data, not a sparse matrix.")
    if isinstance(X, pd.DataFrame):
        if 0 in X.shape:
            raise ValueError(f"X has {X.shape[0]} rows and {X.shape[1]} columns.")
        kinds = set(X.dtypes)
        plain = all(isinstance(kind, np.dtype) and kind.kind in "iuf" for kind in kinds)
        return X.to_numpy() if plain else X
    if type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "iufb":
        return X
    if isinstance(X, list | tuple):
        X = np.array(X, dtype=object)  # else numbers beside text would become text
    return check_array(X, dtype=None, ensure_all_finite=False)


def columns_of(table: np.ndarray | pd.DataFrame) -> list[pd.Series]:
    frame = table if isinstance(table, pd.DataFrame) else pd.DataFrame(table)
    return [column for _, column in frame.items()]


def as_numbers(column: pd.Series) -> np.ndarray | None:
    """Return a column of numbers or times as floats with NaN for missing; else None."""
    if types.is_complex_dtype(column):
        raise ValueError(f"Complex data not supported (column {column.name!r}).")
    held = types.infer_dtype(column.dropna()) if column.dtype == object else None
    if column.dtype.kind == "M" or held in ("date", "datetime"):
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    if types.is_numeric_dtype(column) or held in _NUMERIC_OBJECTS:
        return column.to_numpy(dtype=float, na_value=np.nan)
    return None


def numbers_as_in_fit(column: pd.Series) -> np.ndarray:
    numbers = as_numbers(column.astype(object) if column.dtype == "category" else column)
    if numbers is None and not column.isna().all():
        raise ValueError(f"Column {column.name!r} held numbers in fit, but now holds text.")
    return np.full(len(column), np.nan) if numbers is None else numbers


class _Numbers:
    """A value is its own category where there are few; otherwise equal-frequency bins."""

    def __init__(self, numbers: np.ndarray, n_bins: int, nearest: bool) -> None:
        present = np.sort(numbers[~np.isnan(numbers)])
        values = np.unique(present)
        few = MAX_WHOLE_VALUES if (values == np.floor(values)).all() else n_bins
        self.binned = len(values) > max(few, n_bins)
        if self.binned:
            # A cut is the last value of its bin, so no bin is empty.
            cuts = present[-(-len(present) * np.arange(1, n_bins) // n_bins) - 1]
            values = np.unique(np.minimum(cuts, values[-2]))
        self.values, self.nearest = values, nearest and len(values) > 0
        self.missing = len(values) + self.binned
        self.size = self.missing + (len(present) < len(numbers))

    def encode(self, column: pd.Series) -> np.ndarray:
        numbers = numbers_as_in_fit(column)
        codes = np.searchsorted(self.values, numbers)
        if self.nearest and not self.binned:
            codes = np.searchsorted((self.values[1:] + self.values[:-1]) / 2, numbers)
        elif not self.binned:
            codes[np.append(self.values, np.nan)[codes] != numbers] = self.size
        codes[np.isnan(numbers)] = self.missing
        return codes


class Categories:
    """A code for each value. Past `limit`, the rarest share one."""

    def __init__(self, column: pd.Series, limit: int = MAX_CATEGORIES) -> None:
        try:
            codes, values = pd.factorize(column.to_numpy(dtype=object))
        except TypeError as error:
            raise TypeError(
                f"In column {column.name!r}, each argument must be a string or a number: {error}."
            ) from None
        self.values = pd.Index(values, dtype=object)
        counts = np.bincount(codes[codes >= 0], minlength=len(values))
        # Values tied at the limit are all pooled, so a column of IDs becomes one value.
        kept = counts > (np.sort(counts)[-limit] if len(values) > limit else 0)
        self.codes = np.where(kept, np.cumsum(kept) - 1, kept.sum())
        self.missing = int(kept.sum()) + (not kept.all())
        self.size = self.missing + bool((codes < 0).any())

    def encode(self, column: pd.Series) -> np.ndarray:
        found, values = pd.factorize(column.to_numpy(dtype=object))
        known = np.append(self.codes, self.size)[self.values.get_indexer(pd.Index(values, object))]
        return np.append(known, self.missing)[found]


class Encoder:
    """Learns each column's values or bins. Missing is a value if training had it.

    With `nearest`, a number that training lacked counts as the nearest that it had.
    """

    def __init__(self, n_bins: int, nearest: bool = False) -> None:
        self._numbers = partial(_Numbers, n_bins=n_bins, nearest=nearest)
        self._nearest = nearest
        self._coders: list[_Numbers | Categories] = []
        self._seen: np.ndarray | None = None

    def fit_transform(self, table: np.ndarray | pd.DataFrame) -> Coded:
        if (read := _as_bytes(table)) is not None:
            raw, seen = read
            self.sizes = seen.sum(axis=1)
            if self.sizes.max() <= MAX_WHOLE_VALUES:
                self._seen = seen
                return Coded(_renumber(raw, seen, seen), self.sizes)
        for column in columns_of(table):
            numbers = as_numbers(column)
            coder = Categories(column) if numbers is None else self._numbers(numbers)
            self._coders.append(coder)
        self.sizes = np.array([coder.size for coder in self._coders], dtype=np.int64)
        return self.transform(table)

    def transform(self, table: np.ndarray | pd.DataFrame) -> Coded:
        coders = self._coders
        if self._seen is not None:
            read = _as_bytes(table)
            if read and not (self._nearest and (read[1] > self._seen).any()):
                return Coded(_renumber(*read, self._seen.copy()), self.sizes.copy())
            coders = [self._numbers(np.flatnonzero(seen) * 1.0) for seen in self._seen]
        codes = np.empty(table.shape[::-1], dtype=np.uint16)
        for row, coder, column in zip(codes, coders, columns_of(table), strict=True):
            row[:] = coder.encode(column)
        return Coded(codes, self.sizes.copy())


def _as_bytes(table: np.ndarray | pd.DataFrame) -> tuple[np.ndarray, np.ndarray] | None:
    """The quick way for arrays of whole numbers below 64: the columns, and what each has."""
    if not isinstance(table, np.ndarray) or table.dtype.kind not in "iufb":
        return None
    small = table
    if table.dtype != np.uint8:
        with np.errstate(invalid="ignore"):
            small = table.astype(np.uint8)
        if not np.array_equal(small, table):
            return None
    if small.max() >= 64:
        return None
    raw = small.T.astype(np.uint16, order="C")
    return raw, _presence(raw)


@kernel
def _presence(raw: np.ndarray) -> np.ndarray:
    present = np.empty((len(raw), 64), np.bool_)
    for i in range(len(raw)):
        bits = np.uint64(0)
        for row in range(raw.shape[1]):
            bits |= np.uint64(1) << np.uint64(raw[i, row])
        for value in range(64):
            present[i, value] = bits >> np.uint64(value) & np.uint64(1)
    return present


@kernel
def _renumber(raw: np.ndarray, present: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Replace each byte, in place, by its rank among those seen in training."""
    codes = np.empty(64, np.uint16)
    for i in range(raw.shape[0]):
        size, rank, changed = seen[i].sum(), 0, False
        for value in range(64):
            codes[value] = rank if seen[i, value] else size
            rank += seen[i, value]
            changed |= present[i, value] and codes[value] != value
        if changed:
            for row in range(raw.shape[1]):
                raw[i, row] = codes[raw[i, row]]
    return raw
