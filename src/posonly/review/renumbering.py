"""Signs that a name has passed to another row, as when a table is sorted and numbered afresh."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from posonly._utils.types import Sparse

# A row that differs in more cells may be another. This is a share of the cells in which any two
# rows would differ.
_MOST_CELLS_CORRECTED = 2 / 3
_MANY_REPLACED = 0.1  # of the rows; so many are no corrections
_FEWEST_REPLACED = 5


class Differences(NamedTuple):
    """For each pair of rows."""

    any_cell: np.ndarray
    most_cells: np.ndarray


def differing_cells(
    both: pd.DataFrame | Sparse, before: np.ndarray, after: np.ndarray
) -> Differences:
    """Compare the rows at the positions `before` with those at `after`."""
    if sparse.issparse(both):
        old, new = both[before], both[after]
        n_differing = (old != new).sum(axis=1)
        n_filled = ((old != 0) + (new != 0)).sum(axis=1)
        return Differences(n_differing > 0, n_differing > _MOST_CELLS_CORRECTED * n_filled)

    n_differing = np.zeros(len(before))
    n_by_chance = 0.0  # the cells in which two rows would differ
    for _, column in both.items():
        codes, _ = pd.factorize(column)
        n_differing += codes[before] != codes[after]
        n_by_chance += 1 - ((np.bincount(codes + 1) / len(codes)) ** 2).sum()  # a gap is -1
    return Differences(n_differing > 0, n_differing > _MOST_CELLS_CORRECTED * n_by_chance)


def are_found_once(old_rows: np.ndarray, new_rows: np.ndarray) -> np.ndarray:
    """Mark those of the new rows whose hash just one row of each table has."""
    old, new = (pd.Index(hashes).drop_duplicates(keep=False) for hashes in (old_rows, new_rows))
    return pd.Index(new_rows).isin(old.intersection(new))


def are_many(n_replaced: int, n_rows: int) -> bool:
    """Too many to be corrections? In a small table, that takes all of them."""
    return n_replaced >= min(max(_FEWEST_REPLACED, _MANY_REPLACED * n_rows), n_rows)
