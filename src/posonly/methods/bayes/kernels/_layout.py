"""Where each count lives: one flat vector with a block per column, then one per pair."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

MAX_PAIR_CELLS = 2**15  # two columns with a larger joint table are never joined by an edge
MAX_CELLS = 5_000_000


class Layout(NamedTuple):
    sizes: np.ndarray  # values per column
    starts: np.ndarray  # first cell of each block, then the number of cells
    pairs: np.ndarray  # (n_pairs, 2), lower column first; its block is row-major
    pair_index: np.ndarray  # (n_columns, n_columns): row of `pairs`, or -1
    block_size: np.ndarray  # for each cell

    def normalised(self, tables: np.ndarray) -> np.ndarray:
        sums = np.add.reduceat(tables, self.starts[:-1])
        return tables / np.repeat(sums, np.diff(self.starts), axis=0)


def layout_for(sizes: np.ndarray, structure: str) -> Layout:
    return _layout(tuple(sizes.tolist()), structure == "tan")


@lru_cache(maxsize=4)
def _layout(values: tuple[int, ...], with_pairs: bool) -> Layout:
    sizes = np.array(values, dtype=np.int64)
    n = len(sizes) if with_pairs else 0
    _check_size(n * (n - 1) // 2, n)
    first, second = np.triu_indices(n, k=1)
    small = sizes[first] * sizes[second] <= MAX_PAIR_CELLS
    first, second = first[small], second[small]
    blocks = np.concatenate([sizes, sizes[first] * sizes[second]])
    _check_size(blocks[len(sizes) :].sum(), n)
    pair_index = np.full((n, n), -1, dtype=np.int64)
    pair_index[first, second] = pair_index[second, first] = np.arange(len(first))
    return Layout(
        sizes,
        np.concatenate([[0], np.cumsum(blocks)]),
        np.column_stack([first, second]),
        pair_index,
        np.repeat(blocks, blocks).astype(float),
    )


def _check_size(cells: int, n_columns: int) -> None:
    if cells > MAX_CELLS:
        raise ValueError(
            f"A tree over these {n_columns:,} columns needs more than {MAX_CELLS:,} pair counts. "
            "Use structure='naive', fewer columns or fewer categories."
        )
