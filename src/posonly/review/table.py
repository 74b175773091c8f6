"""The rows of a review: all that it has ever held, each in a place that never changes.

A new row is put at the end. One that leaves the user's table is only marked as gone, so its answer
still teaches the model, and is there if the row comes back.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from posonly._utils.errors import InputError, first_few, plural, suggest
from posonly._utils.types import Features, Sparse
from posonly._utils.validation import read_labels
from posonly.assessment.rows import as_rows
from posonly.files.write import storable
from posonly.preprocessing.columns import as_numbers

GONE = -1
_NEW = -1  # the place of a row that the review has not seen

# Where the index only counts the rows, one that differs in more cells is another row. This is a
# share of the cells in which any two rows would differ.
_MOST_CELLS_CORRECTED = 0.5
_MOST_ROWS_REPLACED = 0.1  # with more, the table was sorted or cut, and numbered afresh
_FEWEST_ROWS_REPLACED = 5


class Changes(NamedTuple):
    """What an update did, in rows."""

    added: int
    gone: int
    back: int  # they had been gone
    corrected: int
    labelled: int
    unlabelled: int  # they had been known positives


@dataclass(frozen=True, eq=False)
class Table:
    """Each field has an entry for each row. Frames are indexed by the rows' places."""

    names: pd.Index
    X: pd.DataFrame | Sparse
    known: np.ndarray
    positions: np.ndarray  # in the user's latest table; GONE for a row that is not in it
    group_names: pd.Series | None = None  # as text; missing for a row that is a group by itself
    amounts: np.ndarray | None = None  # NaN for a gap
    cells: pd.DataFrame | None = None  # all columns as they were typed, if a file was read

    @classmethod
    def of(
        cls,
        X: Features,
        s: ArrayLike,
        groups: ArrayLike | str | None = None,
        amount: Hashable | None = None,
    ) -> "Table":
        """`groups` is a value for each row, or the name of a column, which is then no feature."""
        rows = as_rows(X)
        n_rows = rows.shape[0]
        if n_rows == 0 or rows.shape[1] == 0:
            raise InputError(f"X has {n_rows} rows and {rows.shape[1]} columns.")
        names = rows.index if isinstance(rows, pd.DataFrame) else pd.RangeIndex(n_rows)
        _check_names(names)
        known = _read_known(in_order_of(names, s, "s"))
        features: pd.DataFrame | Sparse
        if sparse.issparse(rows):
            if amount is not None or isinstance(groups, str):
                raise InputError("A sparse matrix has no named columns; give X as a DataFrame.")
            features = rows
        else:
            features = storable(pd.DataFrame(rows).reset_index(drop=True))
            if not features.columns.is_unique:
                twice = features.columns[features.columns.duplicated()][0]
                raise InputError(f"X has two columns named {twice!r}; rename one.")

        amounts = None if amount is None else _read_amounts(column_of(features, amount))
        group_names = None
        if isinstance(groups, str):
            group_names = as_group_names(column_of(features, groups))
            features = pd.DataFrame(features).drop(columns=groups)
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

    def column(self, name: Hashable) -> pd.Series:
        """Return one that is learnt from, or else one of the file's others, as it was typed."""
        features = pd.DataFrame() if sparse.issparse(self.X) else self.X
        if self.cells is not None and name not in features.columns:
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
        places = self.names.get_indexer(names) if len(names) else np.empty(0, dtype=np.intp)
        strange = [name for name, place in zip(names, places, strict=True) if place == _NEW]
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
        if sparse.issparse(X):
            if X.shape[1] != self.X.shape[1]:
                raise InputError(f"X has {X.shape[1]} columns, and the review {self.X.shape[1]}.")
            return X
        for name, ours in self.X.items():
            if name not in X.columns:
                raise InputError(f"X lacks the column {name!r}, which the review learns from.")
            _check_same_kind(ours, X[name])
        return X[self.X.columns]

    def updated(self, newer: "Table") -> tuple["Table", Changes]:
        """Follow the rows into the user's next table, by their names."""
        newer = replace(newer, X=self.like_ours(newer.X))
        _check_same_naming(self.names, newer.names)
        places = self.names.get_indexer(newer.names)
        is_new = places == _NEW
        old = places[~is_new]
        differing = _differing_cells(self.X, old, newer.X, np.flatnonzero(~is_new))
        if _only_counts_rows(newer.names):
            _check_not_renumbered(differing)

        places[is_new] = len(self) + np.arange(is_new.sum())
        n_rows = len(self) + int(is_new.sum())
        # Where each row's values are, in our table and the newer one end to end.
        sources = np.arange(n_rows)
        sources[places] = len(self) + np.arange(len(newer))
        if newer.group_names is None and self.group_names is not None:
            newer = replace(newer, group_names=self.group_names.reindex(places))

        merged = Table(
            names=self.names.append(newer.names[is_new]),
            X=_merged(self.X, newer.X, sources),
            known=_merged(self.known, newer.known, sources),
            positions=np.where(sources >= len(self), sources - len(self), GONE),
            group_names=_merged(self.group_names, newer.group_names, sources),
            amounts=_merged(self.amounts, newer.amounts, sources),
            cells=_merged(self.cells, newer.cells, sources),
        )
        changes = Changes(
            added=int(is_new.sum()),
            gone=int((self.present & ~merged.present[: len(self)]).sum()),
            back=int((~self.present[old]).sum()),
            corrected=int(differing.any_cell.sum()),
            labelled=int((merged.known[old] & ~self.known[old]).sum()),
            unlabelled=int((self.known[old] & ~merged.known[old]).sum()),
        )
        return merged, changes


def column_of(frame: pd.DataFrame, name: Hashable) -> pd.Series:
    if not isinstance(name, Hashable):
        raise InputError(f"Give the name of a column, and not a {type(name).__name__}.")
    if name not in frame.columns:
        raise InputError(f"There is no column {name!r}. {suggest(name, frame.columns)}")
    return frame[name]


def in_order_of(names: pd.Index, values: object, what: str) -> pd.Series:
    """A Series that is indexed by just these names may have them in any order."""
    if isinstance(values, pd.Series) and _is_reordered(values.index, names):
        if _only_counts_rows(values.index) or _only_counts_rows(names):
            raise InputError(
                f"{what} has the rows' numbers in another order, and might be meant by position "
                "or by index. Put it in the order of the rows, or give it as an array."
            )
        return values.reindex(names).reset_index(drop=True)
    array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if array.shape not in ((len(names),), (len(names), 1)):
        raise InputError(
            f"{what} needs one value for each of {plural(len(names), 'row')}, but has the shape "
            f"{array.shape}."
        )
    return pd.Series(array.ravel()).infer_objects()


def _is_reordered(index: pd.Index, names: pd.Index) -> bool:
    if len(index) != len(names) or not index.is_unique or index.equals(names):
        return False
    return set(index) == set(names)


def as_group_names(values: pd.Series) -> pd.Series:
    """7 and 7.0 are one group, since a gap in a later table turns whole numbers into floats."""
    return values.convert_dtypes().astype("string").reset_index(drop=True)


def _read_known(s: pd.Series) -> np.ndarray:
    """A month's table may well have no known positive."""
    if s.isin([0, 1]).all():
        return s.to_numpy(dtype=bool)
    return read_labels(s.to_numpy())[1]


def _read_amounts(column: pd.Series) -> np.ndarray:
    amounts = None if column.dtype.kind in "Mm" else as_numbers(column)
    if amounts is None:
        raise InputError(f"The amounts in {column.name!r} must be numbers.")
    if np.isinf(amounts).any():
        raise InputError(f"An amount in {column.name!r} is infinite; correct it, or leave a gap.")
    return amounts


def _check_names(names: pd.Index) -> None:
    if not names.is_unique:
        twice = names[names.duplicated()].tolist()[0]
        raise InputError(f"Two rows are named {twice!r}; give X an index without repeats.")
    levels = names.to_frame(index=False)
    if levels.isna().any(axis=None):
        raise InputError("A row has no name; give X an index without gaps.")
    if not storable(levels).equals(levels):
        raise InputError("The index of X mixes types; make it all text, or all numbers.")


def _check_same_naming(ours: pd.Index, theirs: pd.Index) -> None:
    """Otherwise every row would seem to have gone, and a new one to have come."""
    examples = [names[:1].tolist()[0] for names in (ours, theirs)]
    are_texts = {isinstance(example, str) for example in examples}
    if ours.nlevels != theirs.nlevels or len(are_texts) > 1:
        raise InputError(
            f"The review's rows are named as {examples[0]!r} is, and those of X as "
            f"{examples[1]!r}. Give X the same kind of index."
        )


def _check_same_kind(ours: pd.Series, theirs: pd.Series) -> None:
    if ours.isna().all() or theirs.isna().all():
        return
    had_numbers = as_numbers(ours) is not None
    has_numbers = as_numbers(theirs) is not None
    if had_numbers != has_numbers:
        before, now = ("numbers", "text") if had_numbers else ("text", "numbers")
        raise InputError(f"The column {ours.name!r} held {before}, but now holds {now}.")


class _Differences(NamedTuple):
    """For each row that is in both tables."""

    any_cell: np.ndarray
    most_cells: np.ndarray


def _differing_cells(
    ours: pd.DataFrame | Sparse,
    our_rows: np.ndarray,
    theirs: pd.DataFrame | Sparse,
    their_rows: np.ndarray,
) -> _Differences:
    if sparse.issparse(ours):
        before, after = ours[our_rows], theirs[their_rows]
        n_differing = (before != after).sum(axis=1)
        n_filled = (abs(before) + abs(after) > 0).sum(axis=1)
        return _Differences(n_differing > 0, n_differing > _MOST_CELLS_CORRECTED * n_filled)

    n_rows = len(our_rows)
    n_differing = np.zeros(n_rows)
    n_by_chance = 0.0  # the cells in which two rows would differ
    for name in ours.columns if n_rows else []:
        both = _end_to_end(ours[[name]].iloc[our_rows], theirs[[name]].iloc[their_rows])
        codes, _ = pd.factorize(both[name], use_na_sentinel=False)
        n_differing += codes[:n_rows] != codes[n_rows:]
        n_by_chance += 1 - ((np.bincount(codes) / len(codes)) ** 2).sum()
    return _Differences(n_differing > 0, n_differing > _MOST_CELLS_CORRECTED * n_by_chance)


def _only_counts_rows(names: pd.Index) -> bool:
    return names.equals(pd.RangeIndex(len(names)))


def _check_not_renumbered(differing: _Differences) -> None:
    n_replaced = int(differing.most_cells.sum())
    if n_replaced >= max(_FEWEST_ROWS_REPLACED, _MOST_ROWS_REPLACED * len(differing.most_cells)):
        raise InputError(
            f"The index of X only counts the rows, and {n_replaced:,} of them now have mostly "
            "other values, so answers would land on the wrong rows. Keep each row's index from "
            "one table to the next."
        )


def _end_to_end(first: pd.DataFrame, second: pd.DataFrame) -> pd.DataFrame:
    """A column that is empty in one takes the other's type."""
    filled = [frame.dropna(axis="columns", how="all") for frame in (first, second)]
    joined = pd.concat(filled, ignore_index=True)
    return storable(joined.reindex(columns=second.columns.union(first.columns, sort=False)))


def _merged(ours: Any, theirs: Any, sources: np.ndarray) -> Any:
    """Take each row from either. What the newer table lacks altogether stays absent."""
    if ours is None or theirs is None:
        return None
    if isinstance(ours, pd.DataFrame):
        return _end_to_end(ours, theirs).iloc[sources].reset_index(drop=True)
    if isinstance(ours, pd.Series):
        return pd.concat([ours, theirs]).iloc[sources].reset_index(drop=True)
    if sparse.issparse(ours):
        return sparse.vstack([ours, theirs], format="csr")[sources]
    return np.concatenate([ours, theirs])[sources]
