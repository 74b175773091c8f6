"""Where each count lives: one flat vector with a block per column, then one per pair."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

# Two columns with a larger joint table are never joined by an edge. Most of its cells would be
# empty, and every model of a search would hold a copy.
_MAX_CELLS_OF_A_PAIR = 2**15
_MAX_CELLS_OF_ALL_PAIRS = 5_000_000  # 40 MB for one class of one model


class Layout(NamedTuple):
    sizes: np.ndarray  # values per column
    starts: np.ndarray  # first cell of each block, then the number of cells
    pairs: np.ndarray  # (n_pairs, 2), lower column first; its block is row-major
    pair_index: np.ndarray  # (n_columns, n_columns): row of `pairs`, or -1
    block_size: np.ndarray  # for each cell
    largest_block: int

    def normalised(self, tables: np.ndarray) -> np.ndarray:
        """Scale each block of (n_cells, n_models) tables to sum to 1."""
        sums = np.add.reduceat(tables, self.starts[:-1])
        return tables / np.repeat(sums, np.diff(self.starts), axis=0)


def layout_for(sizes: np.ndarray, structure: str) -> Layout:
    return _layout(tuple(sizes.tolist()), with_pairs=structure == "tan")


@lru_cache(maxsize=4)  # a study fits one table thousands of times
def _layout(column_sizes: tuple[int, ...], with_pairs: bool) -> Layout:
    sizes = np.array(column_sizes, dtype=np.int64)
    n_paired = len(sizes) if with_pairs else 0
    # A pair has at least one cell, so too many can be refused before they are listed.
    _check_size(n_paired * (n_paired - 1) // 2, n_paired)

    pairs = np.column_stack(np.triu_indices(n_paired, k=1))
    pair_sizes = sizes[pairs].prod(axis=1)
    small = pair_sizes <= _MAX_CELLS_OF_A_PAIR
    pairs = pairs[small]
    pair_sizes = pair_sizes[small]
    _check_size(pair_sizes.sum(), n_paired)

    lower, higher = pairs.T
    pair_index = np.full((n_paired, n_paired), -1, dtype=np.int64)
    pair_index[lower, higher] = np.arange(len(pairs))
    pair_index[higher, lower] = np.arange(len(pairs))
    blocks = np.concatenate([sizes, pair_sizes])
    return Layout(
        sizes=sizes,
        starts=np.concatenate([[0], np.cumsum(blocks)]),
        pairs=pairs,
        pair_index=pair_index,
        block_size=np.repeat(blocks, blocks).astype(float),
        largest_block=int(blocks.max()),
    )


def _check_size(n_cells: int, n_columns: int) -> None:
    if n_cells > _MAX_CELLS_OF_ALL_PAIRS:
        raise ValueError(
            f"A tree over these {n_columns:,} columns needs more than "
            f"{_MAX_CELLS_OF_ALL_PAIRS:,} pair counts. "
            "Use structure='naive', fewer columns or fewer categories."
        )
