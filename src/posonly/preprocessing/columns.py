"""A table's columns, read as numbers, as categories, or as the small codes that counting takes."""

import datetime
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from pandas.api import types
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, gen_batches
from sklearn.utils.validation import validate_data

from posonly._utils.jit import kernel, with_twin
from posonly._utils.types import Features, Rows
from posonly._utils.validation import unless_all_one
from posonly.preprocessing.words import count_gaps

DenseRows: TypeAlias = np.ndarray | pd.DataFrame

# What pandas infers of a column of Python objects.
_NUMBER_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal", "boolean"}
DATE_OBJECTS = {"date", "datetime"}

# Free text is told from categories by a rule of thumb.
_FEWEST_TEXTS = 20  # below this, being distinct may be chance
_DISTINCT_TEXTS = 0.5  # the least share; values that repeat more serve as categories
_SPACES_IN_TEXT = 3  # on average; names and places have fewer
_TEXTS_SAMPLED = 1000

_CELLS_AT_ONCE = 250_000  # a block is copied several times over, so it is kept small

MAX_CATEGORIES = 1000  # more keep rarer values apart, but make every table of counts larger

# Whole numbers with up to this many distinct values are taken as categories, which they often
# stand for. More would keep true counts and ages from being binned.
_MAX_WHOLE_VALUES = 32

_N_VALUES = 64  # of small integers, so that those in a column are the bits of one word


def validated_table(estimator: BaseEstimator, X: Features, *, reset: bool) -> DenseRows:
    """As `as_table`, and record (with `reset`) or compare the number and names of the columns."""
    table = as_table(X)
    has_no_names = type(X) is np.ndarray and not hasattr(estimator, "feature_names_in_")
    if has_no_names and (reset or getattr(estimator, "n_features_in_", None) == table.shape[1]):
        estimator.n_features_in_ = table.shape[1]  # all that scikit-learn's slower check would do
    else:
        validate_data(estimator, X, reset=reset, skip_check_array=True)
    return table


def as_table(X: Features) -> DenseRows:
    """Check the shape of `X`, keeping each column's type."""
    if sparse.issparse(X):
        raise TypeError("This estimator takes dense data, not a sparse matrix.")
    if hasattr(X, "to_pandas"):  # as an array, a polars frame would have one type for all columns
        X = X.to_pandas()
    if isinstance(X, pd.DataFrame):
        return _checked_frame(X)
    if type(X) is np.ndarray and X.ndim == 2 and X.size > 0 and _is_plain(X.dtype):
        return X  # spares scikit-learn's check, which is slow beside a small fit
    if isinstance(X, list | tuple):
        X = np.array(X, dtype=object)  # else numbers beside text would become text
    return check_array(X, dtype=None, ensure_all_finite=False)


def _checked_frame(frame: pd.DataFrame) -> DenseRows:
    n_rows, n_columns = frame.shape
    if n_rows == 0 or n_columns == 0:
        raise ValueError(f"X has {n_rows} rows and {n_columns} columns.")
    dtypes = set(frame.dtypes)
    if all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in dtypes):
        return frame.to_numpy()
    return frame


def _is_plain(dtype: object) -> bool:
    """Whether it is NumPy's own, and signed, unsigned, float or boolean."""
    return isinstance(dtype, np.dtype) and dtype.kind in "iufb"


def as_numbers(column: pd.Series) -> np.ndarray | None:
    """Return a column of numbers or times as floats with NaN for missing; else None."""
    if types.is_complex_dtype(column):
        raise ValueError(f"Complex data not supported (column {column.name!r}).")
    objects = types.infer_dtype(column.dropna()) if column.dtype == object else None
    if column.dtype.kind == "M" or objects in DATE_OBJECTS:  # dates become durations
        column = pd.to_datetime(column, utc=True) - pd.Timestamp(0, tz="UTC")
    if objects == "time":  # so do times of day, since midnight
        column = pd.to_timedelta(column.map(_clock_time, na_action="ignore"))
    if column.dtype.kind == "m":  # and durations seconds
        column = column.dt.total_seconds()
    if types.is_numeric_dtype(column) or objects in _NUMBER_OBJECTS:
        return column.to_numpy(dtype=float, na_value=np.nan)
    return None


def _clock_time(time: datetime.time) -> str:
    return time.replace(tzinfo=None).isoformat()


def _numbers_as_in_fit(column: pd.Series) -> np.ndarray:
    """As `as_numbers`, for a column that held numbers in training and so must now."""
    if column.dtype == "category":
        column = column.astype(object)
    numbers = as_numbers(column)
    if numbers is not None:
        return numbers
    if column.isna().all():
        return np.full(len(column), np.nan)
    raise ValueError(f"Column {column.name!r} held numbers in fit, but now holds text.")


def is_free_text(column: pd.Series) -> bool:
    if column.dtype.kind not in "OU":
        return False
    values = column.dropna()
    sample = values.iloc[:: max(len(values) // _TEXTS_SAMPLED, 1)].astype(object)
    if types.infer_dtype(sample) != "string" or sample.map(count_gaps).mean() < _SPACES_IN_TEXT:
        return False
    if types.infer_dtype(values.astype(object)) != "string":
        return False
    return bool(values.nunique() >= max(_FEWEST_TEXTS, _DISTINCT_TEXTS * len(values)))


def free_text_positions(X: Rows) -> list[int]:
    if sparse.issparse(X):
        return []
    frame = pd.DataFrame(X)
    may_be_text = [place for place, dtype in enumerate(frame.dtypes) if dtype.kind in "OU"]
    return [place for place in may_be_text if is_free_text(frame.iloc[:, place])]


class TableColumns:
    """A table's columns, by position."""

    def __init__(self, table: DenseRows) -> None:
        self._table = table
        if isinstance(table, np.ndarray):
            self._is_plain = np.full(table.shape[1], _is_plain(table.dtype))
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
            block[place] = _numbers_as_in_fit(self.column(positions[place]))
        return block


def without_gaps(block: np.ndarray, present: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield the places of columns with equally many `present` values, and just those values."""
    counts = present.sum(axis=1)
    for count in np.unique(counts):
        places = np.flatnonzero(counts == count)
        yield places, block[places][present[places]].reshape(len(places), count)


class Categories:
    """Codes go to the values in the order met. Past `limit`, the rarest share the next code.

    Missing values have the last code, if training had any. An unseen value gets `size`.
    """

    def __init__(
        self, column: pd.Series, limit: int = MAX_CATEGORIES, weights: np.ndarray | None = None
    ) -> None:
        try:
            positions, self._values = _factorise(column)
        except TypeError as error:
            raise TypeError(
                f"In column {column.name!r}, each argument must be a string or a number: {error}."
            ) from None
        present = positions >= 0
        present_weights = None if weights is None else weights[present]
        counts = np.bincount(positions[present], present_weights, minlength=len(self._values))
        # Values tied at the limit are all pooled, so a column of IDs becomes one value.
        highest_pooled_count = np.sort(counts)[-limit] if len(counts) > limit else 0
        self._kept = counts > highest_pooled_count
        n_kept = int(self._kept.sum())
        self._codes = np.where(self._kept, np.cumsum(self._kept) - 1, n_kept)
        self._missing = n_kept if self._kept.all() else n_kept + 1
        self.size = self._missing if present.all() else self._missing + 1

    def encode(self, column: pd.Series) -> np.ndarray:
        positions, values = _factorise(column)
        # Both look-ups give -1 for what they lack, which picks the code appended at the end.
        in_training = self._values.get_indexer(values)
        codes = np.append(self._codes, self.size)[in_training]
        return np.append(codes, self._missing)[positions]

    def descriptions(self) -> list[str]:
        """Return, for each code, the words that follow the column's name to say what it means."""
        descriptions = [f"= {value}" for value in self._values[self._kept]]
        if not self._kept.all():
            descriptions.append("is rare")
        if self.size > self._missing:
            descriptions.append("is missing")
        return descriptions


def _factorise(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Return each row's position among the distinct values, or -1 if missing, and those values."""
    is_coded = isinstance(column.dtype, pd.StringDtype | pd.CategoricalDtype)  # so needs no objects
    positions, values = pd.factorize(column if is_coded else column.to_numpy(dtype=object))
    return positions, pd.Index(values, dtype=object)


@dataclass(frozen=True)
class Coded:
    """Column `i` takes the codes below `sizes[i]`; `sizes[i]` itself is an unseen value."""

    codes: np.ndarray  # (n_columns, n_rows), uint16
    sizes: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        """That of the table, which has a row per example."""
        n_columns, n_rows = self.codes.shape
        return n_rows, n_columns

    def rows(self, index: np.ndarray) -> "Coded":
        return Coded(self.codes.take(index, axis=1), self.sizes)


class Discretiser:
    """Learns each column's values or bins. Missing is a value if training had it.

    With `nearest`, a number that training lacked counts as the nearest that it had.
    """

    def __init__(self, n_bins: int, nearest: bool = False) -> None:
        self._n_bins = n_bins
        self._nearest = nearest
        # Fitting sets one of these two.
        self._coders: _Coders | None = None
        self._seen_integers: np.ndarray | None = None

    def fit_transform(self, table: DenseRows, weights: np.ndarray | None = None) -> Coded:
        """With `weights`, a row counts so many times towards the bins and the rare values."""
        integers = _as_small_integers(table)
        if integers is not None:
            self.sizes = integers.present.sum(axis=1)
            if self.sizes.max() <= _MAX_WHOLE_VALUES:
                self._seen_integers = integers.present
                return Coded(integers.into_codes(integers.present), self.sizes)
        self._coders = _Coders(table, unless_all_one(weights), self._n_bins, self._nearest)
        self.sizes = self._coders.sizes
        return self._coded(self._coders.encode(table))

    def transform(self, table: DenseRows) -> Coded:
        seen = self._seen_integers
        if seen is None:
            assert self._coders is not None
            return self._coded(self._coders.encode(table))
        if isinstance(table, np.ndarray) and table.dtype == np.uint8:
            columns = table.T.astype(np.uint16, order="C")
            if (columns.max(axis=1, initial=0) < seen.argmin(axis=1)).all():
                return self._coded(columns)  # below the first unseen value, each is its own code
        integers = _as_small_integers(table)
        if integers is not None:
            needs_nearest = self._nearest and (integers.present & ~seen).any()
            if not needs_nearest:
                return self._coded(integers.into_codes(seen))
        coders = _Coders(_table_of(seen), None, self._n_bins, self._nearest)
        return self._coded(coders.encode(table))

    def _coded(self, codes: np.ndarray) -> Coded:
        # A copy, as a kernel would compile anew for an array unpickled from a read-only memory map.
        return Coded(codes, self.sizes.copy())


def _table_of(seen: np.ndarray) -> np.ndarray:
    """Return rows that have just the whole numbers that each column has seen."""
    lowest = seen.argmax(axis=1)
    return np.where(seen.T, np.arange(seen.shape[1])[:, None], lowest)


class _Coders:
    """Bins for the columns of numbers, and categories for each of the others."""

    def __init__(
        self, table: DenseRows, weights: np.ndarray | None, n_bins: int, nearest: bool
    ) -> None:
        columns = TableColumns(table)
        self.sizes = np.empty(table.shape[1], dtype=np.int64)
        self._numbers = columns.of_numbers()
        parts = [
            _learn_bins(block, weights, n_bins, nearest)
            for _, block in columns.blocks(self._numbers)
        ]
        self._bins = [np.concatenate(field) for field in zip(*parts, strict=True)]
        if parts:
            self.sizes[self._numbers] = Bins(*self._bins).sizes

        self._categories: dict[int, Categories] = {}
        for position in np.delete(np.arange(table.shape[1]), self._numbers).tolist():
            self._categories[position] = Categories(columns.column(position), weights=weights)
            self.sizes[position] = self._categories[position].size

    def encode(self, table: DenseRows) -> np.ndarray:
        n_rows, n_columns = table.shape
        if n_columns != len(self.sizes):
            raise ValueError(f"X has {n_columns} columns, but had {len(self.sizes)} in fit.")
        columns = TableColumns(table)
        codes = np.empty((n_columns, n_rows), dtype=np.uint16)
        for part, block in columns.blocks(self._numbers):
            # Copies, as a kernel would compile anew for arrays from a read-only memory map.
            bins = Bins(*(np.array(field[part]) for field in self._bins))
            codes[self._numbers[part]] = _encode(block, bins)
        for position, categories in self._categories.items():
            codes[position] = categories.encode(columns.column(position))
        return codes


class Bins(NamedTuple):
    """Each field has an entry for each column."""

    points: np.ndarray  # (n_columns, room); the first `n_points` of each count, and they rise
    n_points: np.ndarray
    are_edges: np.ndarray  # numbers fall between its points; otherwise they must equal one
    has_missing: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        """The number of codes, which is also the code of an unseen value."""
        return self.n_points + self.are_edges + self.has_missing


def _learn_bins(block: np.ndarray, weights: np.ndarray | None, n_bins: int, nearest: bool) -> Bins:
    """`block` is (n_columns, n_rows). With `nearest`, few values are parted at their midpoints."""
    n_columns, n_rows = block.shape
    present = ~np.isnan(block)
    points = np.zeros((n_columns, min(max(_MAX_WHOLE_VALUES, n_bins), n_rows)))
    n_points = np.zeros(n_columns, dtype=np.int64)
    are_edges = np.zeros(n_columns, dtype=bool)
    for places, numbers in without_gaps(block, present):
        if numbers.size == 0:
            continue
        ordered, running_weight = _in_order(numbers, weights, present[places])
        found = _find_points(ordered, running_weight, n_bins, nearest, points.shape[1])
        points[places], n_points[places], are_edges[places] = found
    return Bins(points, n_points, are_edges, ~present.all(axis=1))


def _in_order(
    numbers: np.ndarray, weights: np.ndarray | None, present: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's numbers, rising, and the weight up to and with each."""
    if weights is None:  # sorting is several times quicker than finding the order
        return np.sort(numbers, axis=1), np.ones(numbers.shape).cumsum(axis=1)
    order = np.argsort(numbers, axis=1)
    own_weights = np.broadcast_to(weights, present.shape)[present].reshape(numbers.shape)
    running_weight = np.take_along_axis(own_weights, order, axis=1).cumsum(axis=1, dtype=float)
    return np.take_along_axis(numbers, order, axis=1), running_weight


def _find_points_in_numpy(
    ordered: np.ndarray, running_weight: np.ndarray, n_bins: int, nearest: bool, room: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    points = np.zeros((len(ordered), room))
    n_points = np.zeros(len(ordered), np.int64)
    are_edges = np.ones(len(ordered), bool)
    for column, (numbers, weight) in enumerate(zip(ordered, running_weight, strict=True)):
        own = np.unique(numbers)
        are_whole = (own == np.floor(own)).all()
        if len(own) > (max(_MAX_WHOLE_VALUES, n_bins) if are_whole else n_bins):
            rows = np.searchsorted(weight, weight[-1] * np.arange(1, n_bins) / n_bins)
            own = np.unique(np.minimum(numbers[rows], own[-2]))
        elif nearest:
            own = (own[1:] + own[:-1]) / 2
        else:
            are_edges[column] = False
        points[column, : len(own)] = own
        n_points[column] = len(own)
    return points, n_points, are_edges


@with_twin(_find_points_in_numpy)
@kernel
def _find_points(
    ordered: np.ndarray, running_weight: np.ndarray, n_bins: int, nearest: bool, room: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    n_columns, n_rows = ordered.shape
    points = np.zeros((n_columns, room))
    n_points = np.zeros(n_columns, np.int64)
    are_edges = np.ones(n_columns, np.bool_)
    values = np.empty(n_rows)
    for column in range(n_columns):
        n_values = 0
        most_values = max(_MAX_WHOLE_VALUES, n_bins)
        for number in ordered[column]:
            if n_values == 0 or number != values[n_values - 1]:
                values[n_values] = number
                n_values += 1
                if number != np.floor(number):
                    most_values = n_bins

        if n_values > most_values:
            highest = values[n_values - 2]
            n_points[column] = _equal_frequency_edges(
                ordered[column], running_weight[column], highest, n_bins, points[column]
            )
        elif nearest:
            n_points[column] = n_values - 1
            for place in range(n_values - 1):
                points[column, place] = (values[place + 1] + values[place]) / 2
        else:
            n_points[column] = n_values
            are_edges[column] = False
            for place in range(n_values):
                points[column, place] = values[place]
    return points, n_points, are_edges


@kernel
def _equal_frequency_edges(
    ordered: np.ndarray, running_weight: np.ndarray, highest: float, n_bins: int, edges: np.ndarray
) -> int:
    """Fill `edges` and count them. Each is the last value of its bin, and no bin is empty."""
    n_edges = 0
    for number in range(1, n_bins):
        row = _count_below(running_weight, running_weight[-1] * number / n_bins)
        edge = min(ordered[row], highest)
        if n_edges == 0 or edge != edges[n_edges - 1]:
            edges[n_edges] = edge
            n_edges += 1
    return n_edges


@kernel
def _count_below(rising: np.ndarray, number: float) -> int:
    low = 0
    high = len(rising)
    while low < high:
        middle = (low + high) // 2
        if rising[middle] < number:
            low = middle + 1
        else:
            high = middle
    return low


def _encode_in_numpy(block: np.ndarray, bins: Bins) -> np.ndarray:
    codes = np.empty(block.shape, np.uint16)
    for column, (numbers, unseen_code) in enumerate(zip(block, bins.sizes, strict=True)):
        own = bins.points[column, : bins.n_points[column]]
        codes[column] = np.searchsorted(own, numbers)
        if not bins.are_edges[column]:
            codes[column, ~np.isin(numbers, own)] = unseen_code
        codes[column, np.isnan(numbers)] = unseen_code - bins.has_missing[column]
    return codes


@with_twin(_encode_in_numpy)
@kernel
def _encode(block: np.ndarray, bins: Bins) -> np.ndarray:
    points, n_points, are_edges, has_missing = bins
    n_columns, n_rows = block.shape
    codes = np.empty((n_columns, n_rows), np.uint16)
    for column in range(n_columns):
        own = points[column, : n_points[column]]
        missing_code = len(own) + are_edges[column]
        unseen_code = missing_code + has_missing[column]
        for row in range(n_rows):
            number = block[column, row]
            code = _count_below(own, number)
            if np.isnan(number):
                code = missing_code
            elif not are_edges[column] and (code == len(own) or own[code] != number):
                code = unseen_code
            codes[column, row] = code
    return codes


class _SmallIntegers(NamedTuple):
    columns: np.ndarray  # (n_columns, n_rows), uint16
    present: np.ndarray  # (n_columns, _N_VALUES): whether the column has that value

    def into_codes(self, seen: np.ndarray) -> np.ndarray:
        """Overwrite each value with its rank among those `seen`, or their number if it is not."""
        # A copy, as a kernel would compile anew for an array unpickled from a read-only memory map.
        _renumber(self.columns, self.present, seen.copy())
        return self.columns


def _as_small_integers(table: DenseRows) -> _SmallIntegers | None:
    """Return None unless `table` is an array of whole numbers from 0 to 63."""
    if not isinstance(table, np.ndarray) or not _is_plain(table.dtype):
        return None
    as_bytes = table
    if table.dtype != np.uint8:
        with np.errstate(invalid="ignore"):
            as_bytes = table.astype(np.uint8)
        if not np.array_equal(as_bytes, table):
            return None
    if as_bytes.max() >= _N_VALUES:
        return None
    columns = as_bytes.T.astype(np.uint16, order="C")
    return _SmallIntegers(columns, _present_values(columns))


def _present_values_in_numpy(columns: np.ndarray) -> np.ndarray:
    return np.array([np.bincount(values, minlength=_N_VALUES) > 0 for values in columns])


@with_twin(_present_values_in_numpy)
@kernel
def _present_values(columns: np.ndarray) -> np.ndarray:
    n_columns, n_rows = columns.shape
    one = np.uint64(1)
    present = np.empty((n_columns, _N_VALUES), np.bool_)
    for column in range(n_columns):
        bits = np.uint64(0)
        for row in range(n_rows):
            bits |= one << np.uint64(columns[column, row])
        for value in range(_N_VALUES):
            present[column, value] = (bits >> np.uint64(value)) & one
    return present


def _renumber_in_numpy(columns: np.ndarray, present: np.ndarray, seen: np.ndarray) -> None:
    codes = np.where(seen, seen.cumsum(axis=1) - 1, seen.sum(axis=1, keepdims=True))
    columns[:] = np.take_along_axis(codes, columns, axis=1)


@with_twin(_renumber_in_numpy)
@kernel
def _renumber(columns: np.ndarray, present: np.ndarray, seen: np.ndarray) -> None:
    n_columns, n_rows = columns.shape
    codes = np.empty(_N_VALUES, np.uint16)
    for column in range(n_columns):
        unseen_code = 0
        for value in range(_N_VALUES):  # `sum` takes numba far longer to compile
            unseen_code += seen[column, value]
        rank = 0
        changed = False
        for value in range(_N_VALUES):
            if seen[column, value]:
                codes[value] = rank
                rank += 1
            else:
                codes[value] = unseen_code
            if present[column, value] and codes[value] != value:
                changed = True
        if changed:
            for row in range(n_rows):
                columns[column, row] = codes[columns[column, row]]


def as_texts(column: pd.Series) -> list[str]:
    return list(map(str, column.to_numpy(dtype=object, na_value="")))


def joined_texts(table: DenseRows, positions: Sequence[int]) -> list[str]:
    frame = pd.DataFrame(table)
    columns = [as_texts(frame.iloc[:, position]) for position in positions]
    return ["\n".join(texts) for texts in zip(*columns, strict=True)]


def without_columns(X: Rows, positions: Sequence[int]) -> Rows:
    if not positions:
        return X
    return pd.DataFrame(X).iloc[:, np.delete(np.arange(X.shape[1]), positions)]
