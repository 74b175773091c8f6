"""The rows of a fit: their folds, groups, copies and answers, and the columns named."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pandas.api.types import infer_dtype
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from posonly._utils.types import Features, Rows, Sparse
from posonly._utils.validation import unless_all_one
from posonly.assessment.ledger import Fingerprints
from posonly.files.labels import UnclearAnswerError, yes_or_no
from posonly.folds import Folds
from posonly.preprocessing.columns import as_table
from posonly.prior.labels import Labels

N_FOLDS = 5  # each model sees 80% of the rows; more folds cost time in proportion

LEAST_GROUPS = 2  # that have a row of P, and of U; otherwise some fold learns from none

# Rows of a few coarse columns are often alike without being copies. They are told by how many
# repeats remain when each column is shuffled, as a share of those that there were.
_MOST_BY_CHANCE = 0.5
# Where most rows repeat, they may be many things of one kind, such as the people of a district.
# Copies differ from those in that they share their label.
_MOST_REPEATS_OF_MIXED_LABELS = 0.25  # a share of all rows
_LEAST_AGREEMENT = 0.9  # the mean share of known positives among the copies of one

_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)  # any large odd number
_HASHES_OF_BYTES = pd.util.hash_array(np.arange(256, dtype=np.uint8))
_SEED = 0  # fixed, so that a table always has the same groups and samples

_SHARE_FROM_THE_TOP = 0.1  # those rows are the ones that get read, and a sample could miss them

ColumnNames = Sequence[str | int] | None


class SampleSize(NamedTuple):
    least_rows: int  # however wide the table is
    most_rows: int
    most_cells: int  # of a dense table

    def rows_of(self, X: Rows) -> int:
        if sparse.issparse(X):
            return self.most_rows
        return min(max(self.most_cells // X.shape[1], self.least_rows), self.most_rows)


# For each of P and U. These bound the time and memory of a fit, at some cost in accuracy.
LEARNT_FROM = SampleSize(least_rows=1_000, most_rows=100_000, most_cells=10_000_000)


def as_rows(X: Features) -> Rows:
    """A frame keeps its names and its types. A Series, or a list of texts, is one column."""
    if sparse.issparse(X):
        return sparse.csr_array(X)
    frame = X.to_pandas() if hasattr(X, "to_pandas") else X
    if isinstance(frame, pd.Series):
        return frame.to_frame()
    if isinstance(frame, list) and infer_dtype(frame) == "string":
        return pd.DataFrame({"text": frame})
    return frame if isinstance(frame, pd.DataFrame) else as_table(frame)


def some_columns(X: Rows, positions: Sequence[int] | np.ndarray) -> pd.DataFrame:
    if sparse.issparse(X):
        return pd.DataFrame(sparse.csr_array(X[:, positions]).toarray())
    return pd.DataFrame(X).iloc[:, positions]


def draw_rows(weights: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """Return the positions of a sample that stands for the weighted rows."""
    count = min(len(weights), most)
    if unless_all_one(weights) is None:
        return rng.choice(len(weights), count, replace=False)
    return rng.choice(len(weights), count, p=weights / weights.sum())


def telling_rows(X: Rows, scores: np.ndarray, size: SampleSize) -> np.ndarray:
    """Return the positions of the best rows, and of others at random."""
    most = size.rows_of(X)
    if len(scores) <= most:
        return np.arange(len(scores))
    shuffled = np.random.default_rng(_SEED).permutation(len(scores))
    n_best = int(most * _SHARE_FROM_THE_TOP)
    best = np.argpartition(-scores[shuffled], n_best)[:n_best]
    others = np.delete(shuffled, best)[: most - n_best]
    return np.sort(np.append(shuffled[best], others))


def draw_folds(labels: Labels, rng: np.random.Generator, most: int = N_FOLDS) -> Folds:
    """Use fewer folds if some would otherwise lack a group of P or of U."""
    labelled = labels.labelled
    n_folds = min(most, labels.n_groups(labelled), labels.n_groups(~labelled))
    return Folds(labelled, n_folds, rng, labels.groups)


def spare_rows(X: Rows, labels: Labels, rng: np.random.Generator, size: SampleSize) -> np.ndarray:
    """Mark, at random, the groups of P and of U beyond a sample of that `size` from each."""
    most = size.rows_of(X)
    groups = np.arange(X.shape[0]) if labels.groups is None else labels.groups
    sizes = np.bincount(groups)
    has_known = np.bincount(groups, labels.labelled) > 0
    spare = np.zeros(len(sizes), dtype=bool)
    for side in (has_known, ~has_known):
        if sizes[side].sum() > most:
            shuffled = rng.permutation(np.flatnonzero(side))
            is_beyond = np.cumsum(sizes[shuffled]) > most
            is_beyond[:N_FOLDS] = False  # each fold needs one, however large
            spare[shuffled[is_beyond]] = True
    return spare[groups]


def groups_with_copies(
    X: Rows, labelled: np.ndarray, groups: np.ndarray | None
) -> np.ndarray | None:
    """Return a number for each row's group, or None if each row is its own.

    `groups` holds numbers from 0.
    """
    if groups is not None and not _can_fold(groups, labelled):
        raise ValueError(
            f"The known positives must be in at least {LEAST_GROUPS} groups, and so must the "
            "unlabelled rows."
        )
    copies = _copies(X, labelled)
    if copies is None:
        return groups
    joined = copies if groups is None else _joined(groups, copies)
    if groups is not None and _have_run_together(groups, joined):
        return groups
    return joined if _can_fold(joined, labelled) else groups


def _have_run_together(groups: np.ndarray, joined: np.ndarray) -> bool:
    """Rows that many groups share chain them into one, which would leave next to no evidence."""
    largest = np.bincount(joined).argmax()
    is_member = joined == largest
    n_chained = len(np.unique(groups[is_member]))
    return bool(n_chained > N_FOLDS and is_member.mean() > 1 / N_FOLDS)


def _can_fold(groups: np.ndarray, labelled: np.ndarray) -> bool:
    sides = (groups[labelled], groups[~labelled])
    return all(len(pd.unique(side)) >= LEAST_GROUPS for side in sides)


def _copies(X: Rows, labelled: np.ndarray) -> np.ndarray | None:
    """Return a number that identical rows share, if there are any and they are copies."""
    n_rows = len(labelled)
    patterns, distinct = pd.factorize(row_hashes(X))
    n_repeats = n_rows - len(distinct)
    if n_repeats == 0:
        return None
    if n_repeats > _MOST_REPEATS_OF_MIXED_LABELS * n_rows and not _agree(patterns, labelled):
        return None
    n_by_chance = n_rows - len(pd.unique(row_hashes(X, shuffled=True)))
    return patterns if n_by_chance < _MOST_BY_CHANCE * n_repeats else None


def _agree(patterns: np.ndarray, labelled: np.ndarray) -> bool:
    """Are the rows that repeat a known positive known as well?"""
    others = np.bincount(patterns)[patterns[labelled]] - 1
    known_others = np.bincount(patterns, labelled)[patterns[labelled]] - 1
    repeated = others > 0
    if not repeated.any():
        return True
    return bool(np.mean(known_others[repeated] / others[repeated]) >= _LEAST_AGREEMENT)


def row_hashes(X: Rows, *, shuffled: bool = False) -> np.ndarray:
    """With `shuffled`, they are those of a table that has each column in another order."""
    rng = np.random.default_rng(_SEED)
    if sparse.issparse(X):
        return _sparse_row_hashes(X, rng, shuffled=shuffled)
    hashes = np.zeros(X.shape[0], dtype=np.uint64)
    # One shuffle serves all columns, as each is then turned by a distance of its own.
    order = rng.permutation(len(hashes)) if shuffled else None
    for of_column in _column_hashes(X):
        hashes *= _HASH_FACTOR
        if order is None:
            hashes += of_column
        else:
            turn = rng.integers(len(order))
            hashes += of_column.take(np.concatenate([order[turn:], order[:turn]]))
    return hashes


def fingerprints_of_rows(X: Rows, labelled: np.ndarray) -> Fingerprints:
    """A frame's index serves as the IDs, and otherwise the rows' positions."""
    index = X.index if isinstance(X, pd.DataFrame) else pd.RangeIndex(X.shape[0])
    return Fingerprints(pd.util.hash_pandas_object(index).to_numpy(), row_hashes(X), labelled)


def _column_hashes(X: Rows) -> Iterator[np.ndarray]:
    if isinstance(X, np.ndarray) and X.dtype == np.uint8:  # so few values are hashed only once
        return map(_HASHES_OF_BYTES.take, X.T)
    if isinstance(X, np.ndarray) and X.dtype.kind in "iufb":  # spares a wide table pandas's time
        return map(pd.util.hash_array, X.T)
    columns = (column for _, column in pd.DataFrame(X).items())
    as_text = (column.astype(str) if column.dtype == object else column for column in columns)
    return (pd.util.hash_pandas_object(column, index=False).to_numpy() for column in as_text)


def _sparse_row_hashes(X: Sparse, rng: np.random.Generator, *, shuffled: bool) -> np.ndarray:
    n_rows, n_columns = X.shape
    cells = sparse.coo_array(X)
    rows = cells.row
    if shuffled:
        rows = rng.permutation(n_rows)[rows] + rng.integers(n_rows, size=n_columns)[cells.col]
        rows %= n_rows
    of_columns = pd.util.hash_array(np.arange(n_columns))
    of_cells = pd.util.hash_array(pd.util.hash_array(cells.data) ^ of_columns[cells.col])
    hashes = np.zeros(n_rows, dtype=np.uint64)
    np.add.at(hashes, rows, of_cells * (cells.data != 0))
    return hashes


def _joined(groups: np.ndarray, copies: np.ndarray) -> np.ndarray:
    """Groups that hold copies of one row become one group."""
    first_copy = groups.max() + 1
    n_nodes = first_copy + copies.max() + 1
    links = (np.ones(len(groups)), (groups, first_copy + copies))
    _, component = connected_components(sparse.coo_array(links, (n_nodes, n_nodes)), directed=False)
    return component[groups]


def read_groups(groups: ArrayLike, n_rows: int) -> np.ndarray:
    """Return a number from 0 for each row. One whose group is missing is a group by itself."""
    numbers, distinct = pd.factorize(_column(groups, n_rows, "groups"))
    missing = numbers < 0
    numbers[missing] = len(distinct) + np.arange(missing.sum())
    return numbers


def read_answers(answers: ArrayLike, n_rows: int, name: str) -> np.ndarray:
    """Return 1, 0 or NaN for each row."""
    try:
        return yes_or_no(_column(answers, n_rows, name))
    except UnclearAnswerError as error:
        raise ValueError(f"In {name}, {error}; give 1, 0, or NaN for no answer.") from None


def read_checked(checked: ArrayLike, labelled: np.ndarray) -> np.ndarray:
    answers = read_answers(checked, len(labelled), "checked")
    contradicted = np.flatnonzero(labelled & (answers == 0))
    if len(contradicted):
        raise ValueError(
            f"Row {contradicted[0]} is a known positive, but is 0 in checked. Give NaN for a row "
            "that was not checked, or take its label away."
        )
    return answers


def _column(values: ArrayLike, n_rows: int, name: str) -> pd.Series:
    array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if array.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(
            f"{name} needs one value for each of {n_rows} rows, but has the shape {array.shape}."
        )
    return pd.Series(array.ravel())
