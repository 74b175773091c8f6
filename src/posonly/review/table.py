"""The rows of a review: all that it has ever held, each in a place that never changes.

A new row is put at the end. One that leaves the user's table is only marked as gone, so its answer
still teaches the model, and is there if the row comes back.
"""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike
from pandas.api.types import infer_dtype, is_list_like
from scipy import sparse

from posonly._utils.errors import InputError, first_few, plural, suggest
from posonly._utils.types import Features, Sparse
from posonly._utils.validation import read_labels
from posonly.assessment.rows import as_rows
from posonly.files.write import storable
from posonly.preprocessing.columns import DATE_OBJECTS, as_numbers

GONE = -1
NEW = -1  # the place of a row that the review has not seen

NUMBERS, DATES, _DURATIONS, _TEXT = "numbers", "dates", "durations", "text"
_NAMES_OF_A_LONE_COLUMN = (0, "text")  # what a Series without a name gets, and a list of texts


@dataclass(frozen=True, eq=False)
class Table:
    """Each field has an entry for each row. Frames are indexed by the rows' places."""

    names: pd.Index
    X: pd.DataFrame | Sparse
    known: np.ndarray
    positions: np.ndarray  # in the user's latest table; GONE for a row that is not in it
    group_names: pd.Series | None = None  # missing for a row that is a group by itself
    amounts: np.ndarray | None = None  # NaN for a gap
    cells: pd.DataFrame | None = None  # all columns as they were typed, if a file was read
    is_copy: np.ndarray | None = None  # true for a row that is known only as a copy of another

    @classmethod
    def of(
        cls,
        X: Features,
        s: ArrayLike,
        groups: ArrayLike | Hashable | None = None,
        amount: Hashable | None = None,
    ) -> "Table":
        """`groups` is a value for each row, or the name of a column, which is then no feature."""
        features = as_features(X)
        n_rows = features.shape[0]
        names = read_names(getattr(features, "index", pd.RangeIndex(n_rows)))
        known = _read_known(in_order_of(names, s, "s"))
        has_group_column = is_column_name(groups, features)
        if not sparse.issparse(features):
            features = features.reset_index(drop=True)
        elif amount is not None or has_group_column:
            raise InputError("A sparse matrix has no named columns; give X as a DataFrame.")

        amounts = None if amount is None else _read_amounts(column_of(features, amount))
        group_names = None
        if has_group_column:
            group_names = as_group_names(column_of(features, groups))
            features = features.drop(columns=[plain_name(groups)])
            if features.shape[1] == 0:
                raise InputError(f"X has no column to learn from besides {groups!r}.")
        elif groups is not None:
            group_names = as_group_names(in_order_of(names, groups, "groups"))
        return cls(names, features, known, np.arange(n_rows), group_names, amounts)

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def present(self) -> np.ndarray:
        return self.positions != GONE

    @property
    def in_order(self) -> np.ndarray:
        """The places of the present rows, in the order of the user's latest table."""
        places = np.flatnonzero(self.present)
        return places[np.argsort(self.positions[places])]

    def column(self, name: object) -> pd.Series:
        """Return one that is learnt from, or else one of the file's others, as it was typed."""
        features = pd.DataFrame() if sparse.issparse(self.X) else self.X
        if self.cells is not None and plain_name(name) not in features.columns:
            return column_of(self.cells, name)
        return column_of(features, name)

    @cached_property
    def groups(self) -> np.ndarray:
        """A number from 0 for each row. Without groups, each row is one."""
        if self.group_names is None:
            return np.arange(len(self))
        numbers, distinct = pd.factorize(self.group_names)
        alone = numbers < 0
        numbers[alone] = len(distinct) + np.arange(alone.sum())
        return numbers

    def places_of(self, names: Sequence[Hashable]) -> np.ndarray:
        places = np.full(len(names), NEW)
        n_levels = self.names.nlevels
        # pandas would fail on a name of the wrong form, or cut it to fit.
        fitting = [each for each, name in enumerate(names) if _n_levels(name) == n_levels]
        if fitting:
            places[fitting] = self.names.get_indexer([names[each] for each in fitting])
        strange = [name for name, place in zip(names, places, strict=True) if place == NEW]
        if strange:
            raise InputError(
                f"The review has no row named {first_few(map(repr, strange))}. Its rows are "
                f"named as {self.names[:1].tolist()[0]!r} is."
            )
        return places

    def like_ours(self, X: pd.DataFrame | Sparse) -> pd.DataFrame | Sparse:
        """Columns that have names may come in any order, and beside others."""
        if sparse.issparse(X) != sparse.issparse(self.X):
            kind = "a sparse matrix" if sparse.issparse(self.X) else "dense"
            raise InputError(f"X must be {kind}, as the review's table is.")
        is_by_position = sparse.issparse(X) or all(only_counts(x.columns) for x in (X, self.X))
        if is_by_position and X.shape[1] != self.X.shape[1]:
            raise InputError(f"X has {X.shape[1]} columns, and the review {self.X.shape[1]}.")
        if sparse.issparse(X):
            return X
        if X.shape[1] == self.X.shape[1] == 1 and any(
            frame.columns[0] in _NAMES_OF_A_LONE_COLUMN for frame in (X, self.X)
        ):
            X = X.set_axis(self.X.columns, axis="columns")
        for name, ours in self.X.items():
            if name not in X.columns:
                raise InputError(f"X lacks the column {name!r}, which the review learns from.")
            _check_same_kind(ours, X[name])
        return X[self.X.columns]


def as_features(X: Features) -> pd.DataFrame | Sparse:
    """Return a copy that can be stored, and that comes back from a folder as it is."""
    try:
        rows = as_rows(X)
        if rows.ndim != 2 or 0 in rows.shape:
            raise InputError(f"X needs rows and columns, but has the shape {rows.shape}.")
        return _checked_sparse(rows) if sparse.issparse(rows) else _plain_frame(pd.DataFrame(rows))
    except UnicodeEncodeError as error:
        raise _not_unicode("A text in X", error) from None


def _not_unicode(what: str, error: UnicodeEncodeError) -> InputError:
    return InputError(
        f"{what} has {error.object[error.start]!r}, which is no character. Read the file with "
        "its own encoding."
    )


def _checked_sparse(X: Sparse) -> Sparse:
    if X.dtype.kind == "c" or not np.isfinite(X.data).all():
        raise InputError("A sparse X must hold real numbers, with no gap or infinity.")
    X = X.copy()
    X.sum_duplicates()
    return X


def _plain_frame(frame: pd.DataFrame) -> pd.DataFrame:
    frame = with_column_names(frame, frame.columns).copy()
    if not frame.columns.is_unique:
        twice = frame.columns[frame.columns.duplicated()].tolist()[0]
        raise InputError(f"X has two columns named {twice!r}; rename one.")
    for position, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, pd.ArrowDtype):  # pandas cannot read all of these back
            frame.isetitem(position, pa.array(frame.iloc[:, position]).to_pandas().array)
    return storable(frame.infer_objects())


def plain_name(name: Any) -> Hashable:
    """Return a column's name as JSON can hold it. A date, for one, becomes text."""
    if isinstance(name, tuple | list):
        return tuple(map(plain_name, name))
    if isinstance(name, np.number | np.bool_ | np.str_):
        name = name.item()
    is_plain = name is None or isinstance(name, str | int | float)
    return name if is_plain and name == name else str(name)  # NaN would not find itself


def with_column_names(frame: pd.DataFrame, names: Iterable[Any]) -> pd.DataFrame:
    plain = pd.Index(list(map(plain_name, names)), tupleize_cols=False)
    return frame.set_axis(plain, axis="columns")


def is_column_name(value: object, X: pd.DataFrame | Sparse) -> bool:
    """Otherwise it is None, or a value for each row. A tuple can be either."""
    if isinstance(value, tuple):
        return plain_name(value) in getattr(X, "columns", ())
    return value is not None and not is_list_like(value)


def column_of(frame: pd.DataFrame, name: object) -> pd.Series:
    if not isinstance(name, Hashable):
        raise InputError(f"Give the name of a column, and not a {type(name).__name__}.")
    if frame.shape[1] == 0:
        raise InputError(f"There is no column {name!r}, since a sparse matrix has no names.")
    if plain_name(name) not in frame.columns:
        raise InputError(f"There is no column {name!r}. {suggest(name, frame.columns)}")
    return frame[plain_name(name)]


def dense(column: pd.Series) -> pd.Series:
    """Return the values of a categorical column, and any other as it is."""
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return column
    dtype = column.dtype.categories.dtype
    if column.hasnans and dtype.kind in "iub":
        return column.astype(object).convert_dtypes()
    if column.hasnans and isinstance(dtype, pd.IntervalDtype):
        return column.astype(object).infer_objects()
    return column.astype(dtype)


def in_order_of(names: pd.Index, values: object, what: str) -> pd.Series:
    """A Series that is indexed by just these names may have them in any order."""
    if isinstance(values, pd.Series) and len(values) == len(names):
        return _by_index(names, values, what).reset_index(drop=True)
    array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if array.shape not in ((len(names),), (len(names), 1)):
        given = f"has the shape {array.shape}" if array.ndim else f"is a {type(values).__name__}"
        raise InputError(
            f"{what} needs one value for each of {plural(len(names), 'row')}, but {given}."
        )
    return pd.Series(array.ravel(), dtype=object if array.dtype.kind in "OU" else None)


def _by_index(names: pd.Index, values: pd.Series, what: str) -> pd.Series:
    """An index that has nothing to do with the names, or only counts, leaves it by position."""
    index = values.index
    if index.equals(names) or not index.is_unique or index.nlevels != names.nlevels:
        return values
    places = index.get_indexer(names)
    is_named = places != NEW
    if only_counts(index) or only_counts(names):
        if is_named.all():
            raise InputError(
                f"{what} has the rows' numbers in another order, and might be meant by position "
                "or by index. Put it in the order of the rows, or give it as an array."
            )
    elif is_named.all():
        return values.iloc[places]
    elif is_named.any():
        raise InputError(
            f"The index of {what} has some of the rows' names, but not "
            f"{names[~is_named].tolist()[0]!r}. If it is meant by position, give it as an array."
        )
    return values


def as_group_names(values: pd.Series) -> pd.Series:
    """7 and 7.0 are one group, since a gap in a later table turns whole numbers into floats."""
    names = dense(values).infer_objects().convert_dtypes().reset_index(drop=True)
    return names if names.dtype.kind in "iuf" else names.astype("string")


def _read_known(s: pd.Series) -> np.ndarray:
    """A month's table may well have no known positive."""
    if s.isin([0, 1]).all():
        return np.array(s, dtype=bool)
    return read_labels(s.infer_objects().to_numpy())[1]


def _read_amounts(column: pd.Series) -> np.ndarray:
    if column.isna().all():
        return np.full(len(column), np.nan)
    amounts = as_numbers(dense(column))
    if amounts is None or kind_of(column) != NUMBERS:
        raise InputError(f"The amounts in {column.name!r} must be numbers.")
    if np.isinf(amounts).any():
        raise InputError(f"An amount in {column.name!r} is infinite; correct it, or leave a gap.")
    return amounts


def read_names(index: pd.Index) -> pd.Index:
    if not index.is_unique:
        twice = index[index.duplicated()].tolist()[0]
        raise InputError(f"Two rows are named {twice!r}; give X an index without repeats.")
    levels = levels_of(index)
    if levels.isna().any(axis=None):
        raise InputError("A row has no name; give X an index without gaps.")
    try:
        is_storable = storable(levels).equals(levels)
    except UnicodeEncodeError as error:
        raise _not_unicode("A row's name", error) from None
    if not is_storable:
        raise InputError(
            "The index of X mixes types, or has one that cannot be stored. Make it all text, "
            "all numbers or all dates."
        )
    if index.nlevels == 1:
        return pd.Index(levels[0]).rename(index.names[0])
    return pd.MultiIndex.from_frame(levels, names=index.names)


def levels_of(index: pd.Index) -> pd.DataFrame:
    """Return a column for each, named by its position."""
    index = index.set_names([None] * index.nlevels)  # a name that is a number would be taken for it
    levels = (pd.Series(index.get_level_values(level)) for level in range(index.nlevels))
    return pd.DataFrame(dict(enumerate(map(dense, levels))))


def _n_levels(name: object) -> int:
    """Return those of an index that could hold this name, or 0 if none could."""
    if not isinstance(name, tuple):
        return int(isinstance(name, Hashable))
    return len(name) if all(isinstance(part, Hashable) for part in name) else 0


def kind_of(column: pd.Series) -> str:
    values = dense(column)
    if values.dtype.kind in "iufb":
        return NUMBERS
    objects = infer_dtype(values) if values.dtype == object else None
    if values.dtype.kind == "M" or objects in DATE_OBJECTS:
        return DATES
    if values.dtype.kind == "m" or objects == "time":
        return _DURATIONS
    return _TEXT if as_numbers(values) is None else NUMBERS


def _check_same_kind(ours: pd.Series, theirs: pd.Series) -> None:
    before, now = kind_of(ours), kind_of(theirs)
    if before != now and ours.notna().any() and theirs.notna().any():
        raise InputError(f"The column {ours.name!r} held {before}, but now holds {now}.")


def only_counts(index: pd.Index) -> bool:
    """One that has a name holds real IDs, even if they are 0, 1, 2 and so on."""
    return index.name is None and index.equals(pd.RangeIndex(len(index)))
