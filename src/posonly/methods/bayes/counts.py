"""Weighted counts of every value and pair of values, from which a fold's are subtracted.

Neighbouring columns with few values are packed into one, as a group. One pass over the rows of two
groups then counts many pairs of columns: 15 binary columns take 6 passes instead of 105.

Indices in inner loops are unsigned, which spares numba's test for negative ones.
"""

from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from posonly._utils.jit import inlined, kernel, with_twin
from posonly._utils.validation import unless_all_one
from posonly.folds import Folds, bounds_of
from posonly.preprocessing.columns import Coded

# Two columns with a larger joint table are never joined by an edge. Most of its cells would be
# empty, and every model of a search would hold a copy.
_MAX_CELLS_OF_A_PAIR = 2**15
_MAX_CELLS_OF_ALL_PAIRS = 5_000_000  # 40 MB for one class of one model

# Larger groups take fewer passes over the rows, but their joint tables take longer to unpack.
_MAX_GROUP_VALUES = 16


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


class Counter:
    """Counts any samples of one set of rows, each row as often as its weight says."""

    def __init__(self, rows: Coded, structure: str, weights: np.ndarray | None = None) -> None:
        self.weights = unless_all_one(weights)
        sizes = tuple(rows.sizes.tolist())
        self.layout = _layout(sizes, with_pairs=structure == "tan")
        self._groups = groups_of(sizes, _MAX_GROUP_VALUES)
        self._packed = pack(rows.codes, self._groups)
        n_most_values = self._groups.digits.shape[1]
        n_joint_cells = max(n_most_values * _MAX_GROUP_VALUES, self.layout.largest_block)
        self._joint, self._partial = np.empty((2, n_joint_cells))  # scratch

    def count(self, samples: list[np.ndarray], factors: np.ndarray | None = None) -> np.ndarray:
        """Return (n_cells, n_samples) counts.

        `factors` multiply the rows' weights, and follow the samples' rows in order.
        """
        members = np.concatenate(samples)
        weights = np.ones(len(members)) if factors is None else factors
        if self.weights is not None:
            weights = weights * self.weights[members]
        return self._counted(self._packed.take(members, axis=1), weights, bounds_of(samples))

    def count_all(self, factors: np.ndarray) -> np.ndarray:
        """Return (n_cells, 1) counts, with a factor for every row."""
        return self.count_between(np.array([0, len(factors)]), factors)

    def count_between(self, bounds: np.ndarray, factors: np.ndarray) -> np.ndarray:
        """As `count_all`, with a column for the rows between each two bounds."""
        weights = factors if self.weights is None else factors * self.weights
        return self._counted(self._packed, weights, bounds)

    def count_labels(self, labelled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the counts in P and in U, each of shape (n_cells, 1)."""
        if self.weights is None:  # whole numbers subtract exactly, and U need not be gathered
            known = self.count([np.flatnonzero(labelled)])
            return known, self.count_all(np.ones(len(labelled))) - known
        counts = self.count([np.flatnonzero(labelled), np.flatnonzero(~labelled)])
        return counts[:, :1].copy(), counts[:, 1:].copy()

    def count_without_each(self, folds: Folds) -> tuple[np.ndarray, np.ndarray]:
        """Return the counts in P and in U without each fold, both (n_cells, n_folds)."""
        known, unlabelled = self.count(folds.known), self.count(folds.unlabelled)
        return _without_each(known), _without_each(unlabelled)

    def _counted(self, packed: np.ndarray, weights: np.ndarray, bounds: np.ndarray) -> np.ndarray:
        counts = np.zeros((len(bounds) - 1, self.layout.starts[-1]))
        shared = counts, packed, weights, bounds, self._groups, self.layout, self._joint
        _count_within_groups(*shared)
        if len(self.layout.pairs) > 0:
            _count_between_groups(*shared, self._partial)
        return np.ascontiguousarray(counts.T)


def _without_each(counts: np.ndarray) -> np.ndarray:
    return counts.sum(axis=1, keepdims=True) - counts


class Groups(NamedTuple):
    firsts: np.ndarray  # each group's first column, then the number of columns
    sizes: np.ndarray  # joint values per group
    strides: np.ndarray  # what a column's value is multiplied by, in its group's joint value
    digits: np.ndarray  # [column, joint value of its group]: the column's own value


@lru_cache(maxsize=8)  # a study fits one table thousands of times
def groups_of(column_sizes: tuple[int, ...], max_values: int) -> Groups:
    firsts = []
    group_sizes: list[int] = []
    strides = []
    for column, size in enumerate(column_sizes):
        if not group_sizes or group_sizes[-1] * size > max_values:
            firsts.append(column)
            group_sizes.append(1)
        strides.append(group_sizes[-1])
        group_sizes[-1] *= size
    column_strides = np.array(strides, dtype=np.uint16)
    joint_values = np.arange(max(group_sizes), dtype=np.uint16)
    digits = joint_values // column_strides[:, None] % np.array(column_sizes, np.uint16)[:, None]
    bounds = np.array([*firsts, len(column_sizes)])
    return Groups(bounds, np.array(group_sizes), column_strides, digits)


def _pack_in_numpy(codes: np.ndarray, groups: Groups) -> np.ndarray:
    return np.add.reduceat(codes * groups.strides[:, None], groups.firsts[:-1], dtype=np.uint16)


@with_twin(_pack_in_numpy)
@kernel
def pack(codes: np.ndarray, groups: Groups) -> np.ndarray:
    """Return (n_groups, n_rows) joint values."""
    n_rows = codes.shape[1]
    packed = np.zeros((len(groups.sizes), n_rows), np.uint16)
    for group in range(len(groups.sizes)):
        for column in range(groups.firsts[group], groups.firsts[group + 1]):
            stride = groups.strides[column]
            for row in range(n_rows):
                packed[group, row] += codes[column, row] * stride
    return packed


def _count_in_numpy(
    counts: np.ndarray,
    packed: np.ndarray,
    weights: np.ndarray,
    bounds: np.ndarray,
    groups: Groups,
    layout: Layout,
    *scratch: np.ndarray,
    between_groups: bool = False,
) -> None:
    sizes = layout.sizes
    group_of = np.arange(len(packed)).repeat(np.diff(groups.firsts))
    codes = [digits[packed[group]] for digits, group in zip(groups.digits, group_of, strict=True)]
    samples = np.arange(len(counts)).repeat(np.diff(bounds))

    def add(block: int, cells: np.ndarray) -> None:
        out = counts[:, layout.starts[block] : layout.starts[block + 1]]
        out += np.bincount(samples * out.shape[1] + cells, weights, out.size).reshape(out.shape)

    if not between_groups:
        for column, values in enumerate(codes):
            add(column, values)
    for pair, (lower, higher) in enumerate(layout.pairs):
        if (group_of[lower] != group_of[higher]) == between_groups:
            add(len(sizes) + pair, codes[lower] * sizes[higher] + codes[higher])


@with_twin(_count_in_numpy)
@kernel
def _count_within_groups(
    counts: np.ndarray,
    packed: np.ndarray,
    weights: np.ndarray,
    bounds: np.ndarray,
    groups: Groups,
    layout: Layout,
    joint: np.ndarray,
) -> None:
    """Add the counts of single columns, and of the pairs within a group. `joint` is scratch."""
    digits = groups.digits
    n_columns = len(layout.sizes)
    for sample in range(len(counts)):
        out = counts[sample]
        for group in range(len(packed)):
            n_values = groups.sizes[group]
            _clear(joint, n_values)
            for row in range(np.uint64(bounds[sample]), np.uint64(bounds[sample + 1])):
                joint[packed[group, row]] += weights[row]

            stop = groups.firsts[group + 1]
            for column in range(groups.firsts[group], stop):
                for value in range(n_values):
                    out[layout.starts[column] + digits[column, value]] += joint[value]
                if len(layout.pairs) == 0:
                    continue
                for other in range(column + 1, stop):
                    start = layout.starts[n_columns + layout.pair_index[column, other]]
                    for value in range(n_values):
                        first = start + digits[column, value] * layout.sizes[other]
                        out[first + digits[other, value]] += joint[value]


@with_twin(partial(_count_in_numpy, between_groups=True))
@kernel
def _count_between_groups(
    counts: np.ndarray,
    packed: np.ndarray,
    weights: np.ndarray,
    bounds: np.ndarray,
    groups: Groups,
    layout: Layout,
    joint: np.ndarray,
    partial: np.ndarray,
) -> None:
    """Add the counts of the pairs that span two groups. `joint` and `partial` are scratch."""
    cells = np.empty(len(weights), np.uint16)  # enough, as a test of the limits on columns shows
    for sample in range(len(counts)):
        rows = range(np.uint64(bounds[sample]), np.uint64(bounds[sample + 1]))
        for left in range(len(packed)):
            width = np.uint16(groups.sizes[left])
            for right in range(left + 1, len(packed)):
                n_cells = groups.sizes[left] * groups.sizes[right]
                if n_cells > len(joint):
                    continue  # two wide columns, whose pair the layout leaves out
                _clear(joint, n_cells)
                for row in rows:  # apart from the next loop, so that it is vectorised
                    cells[row] = packed[right, row] * width + packed[left, row]
                for row in rows:
                    joint[cells[row]] += weights[row]
                _unpack(counts[sample], joint, left, right, groups, layout, partial)


@inlined
def _unpack(
    out: np.ndarray,
    joint: np.ndarray,
    left: int,
    right: int,
    groups: Groups,
    layout: Layout,
    partial: np.ndarray,
) -> None:
    """From the joint counts of two groups, add those of each pair of their columns."""
    digits = groups.digits
    width = np.uint64(groups.sizes[left])
    for other in range(groups.firsts[right], groups.firsts[right + 1]):
        # Sum out the rest of the right group.
        size = np.uint64(layout.sizes[other])
        _clear(partial, layout.sizes[other] * groups.sizes[left])
        for right_value in range(np.uint64(groups.sizes[right])):
            target = digits[other, right_value] * width
            source = right_value * width
            for left_value in range(width):
                partial[target + left_value] += joint[source + left_value]

        # Then the rest of the left group.
        for column in range(groups.firsts[left], groups.firsts[left + 1]):
            pair = layout.pair_index[column, other]
            if pair < 0:
                continue
            start = np.uint64(layout.starts[len(layout.sizes) + pair])
            for left_value in range(width):
                first = start + digits[column, left_value] * size
                for value in range(size):
                    out[first + value] += partial[value * width + left_value]


@inlined
def _clear(values: np.ndarray, n: int) -> None:
    """`values[:n] = 0`, which takes numba far longer to compile."""
    for place in range(n):
        values[place] = 0.0
