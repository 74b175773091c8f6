"""Which rows belong together: those of one group, and exact copies."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from posonly._utils import Rows, Sparse

LEAST_ENTITIES = 2  # with a row of P, and with one of U; otherwise some fold learns from none

# Rows of a few coarse columns are often alike without being copies. They are told by how many
# repeats remain when each column is shuffled, as a share of those that there were.
_MOST_BY_CHANCE = 0.5
# Where most rows repeat, they may be many things of one kind, such as the people of a district.
# Copies differ from those in that they share their label.
_MOST_REPEATS_OF_MIXED_LABELS = 0.25  # a share of all rows
_LEAST_AGREEMENT = 0.9  # the mean share of known positives among the copies of one

_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)  # any large odd number
_SEED = 0  # fixed, so that a table always has the same entities


def entities_of(X: Rows, labelled: np.ndarray, groups: np.ndarray | None) -> np.ndarray | None:
    """Return a number for each row's entity, or None if each row is its own.

    `groups` holds numbers from 0.
    """
    if groups is not None and not _can_fold(groups, labelled):
        raise ValueError(
            f"The known positives must be in at least {LEAST_ENTITIES} groups, and so must the "
            "unlabelled rows."
        )
    copies = _copies(X, labelled)
    if copies is None:
        return groups
    joined = copies if groups is None else _joined(groups, copies)
    return joined if _can_fold(joined, labelled) else groups


def _can_fold(entities: np.ndarray, labelled: np.ndarray) -> bool:
    sides = (entities[labelled], entities[~labelled])
    return all(len(np.unique(side)) >= LEAST_ENTITIES for side in sides)


def _copies(X: Rows, labelled: np.ndarray) -> np.ndarray | None:
    """Return a number that identical rows share, if there are any and they are copies."""
    n_rows = len(labelled)
    patterns, distinct = pd.factorize(_row_hashes(X, shuffled=False))
    n_repeats = n_rows - len(distinct)
    if n_repeats == 0:
        return None
    if n_repeats > _MOST_REPEATS_OF_MIXED_LABELS * n_rows and not _agree(patterns, labelled):
        return None
    n_by_chance = n_rows - len(pd.unique(_row_hashes(X, shuffled=True)))
    return patterns if n_by_chance < _MOST_BY_CHANCE * n_repeats else None


def _agree(patterns: np.ndarray, labelled: np.ndarray) -> bool:
    """Are the rows that repeat a known positive known as well?"""
    others = np.bincount(patterns)[patterns[labelled]] - 1
    known_others = np.bincount(patterns, labelled)[patterns[labelled]] - 1
    repeated = others > 0
    if not repeated.any():
        return True
    return bool(np.mean(known_others[repeated] / others[repeated]) >= _LEAST_AGREEMENT)


def _row_hashes(X: Rows, *, shuffled: bool) -> np.ndarray:
    """With `shuffled`, they are those of a table that has each column in another order."""
    rng = np.random.default_rng(_SEED)
    if sparse.issparse(X):
        return _sparse_row_hashes(X, rng, shuffled=shuffled)
    hashes = np.zeros(X.shape[0], dtype=np.uint64)
    for of_column in _column_hashes(X):
        hashes *= _HASH_FACTOR
        hashes += rng.permutation(of_column) if shuffled else of_column
    return hashes


def _column_hashes(X: Rows) -> Iterator[np.ndarray]:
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
    """Groups that hold copies of one row become one entity."""
    first_copy = groups.max() + 1
    n_nodes = first_copy + copies.max() + 1
    links = (np.ones(len(groups)), (groups, first_copy + copies))
    _, component = connected_components(sparse.coo_array(links, (n_nodes, n_nodes)), directed=False)
    return component[groups]
