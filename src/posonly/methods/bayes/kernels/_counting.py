"""Weighted counts of every value and pair of values.

Neighbouring columns are packed into groups of few joint values, so that one pass over the rows
counts many pairs: 15 binary columns take 10 passes instead of 120. Indices in inner loops are
unsigned, which spares numba's test for negative ones.
"""

from typing import NamedTuple

import numpy as np

from posonly._utils import kernel
from posonly.methods.bayes.kernels._layout import Layout, layout_for
from posonly.preprocessing import Coded, unless_all_one

# Larger groups take fewer passes over the rows, but their joint tables take longer to unpack.
_MAX_GROUP_VALUES = 16


class _Groups(NamedTuple):
    codes: np.ndarray  # (n_groups, n_rows): the joint value of each group's columns
    firsts: np.ndarray  # each group's first column, then the number of columns
    sizes: np.ndarray  # joint values per group
    digits: np.ndarray  # [column, joint value of its group]: the column's own value


def bounds_of(samples: list[np.ndarray]) -> np.ndarray:
    """Return where each sample starts when they are laid end to end, and where the last ends."""
    return np.cumsum([0, *map(len, samples)])


class Counter:
    """Counts any samples of one set of rows, each row as often as its weight says."""

    def __init__(self, rows: Coded, structure: str, weights: np.ndarray | None = None) -> None:
        self.weights = unless_all_one(weights)
        self.layout = layout_for(rows.sizes, structure)
        self._groups = _Groups(*_pack(rows.codes, self.layout.sizes))

    def count(self, samples: list[np.ndarray], factors: np.ndarray | None = None) -> np.ndarray:
        """Return (n_cells, n_samples) counts.

        `factors` multiply the rows' weights, and follow the samples' rows in order.
        """
        members = np.concatenate(samples).astype(np.uintp)
        weights = np.ones(len(members)) if factors is None else factors
        if self.weights is not None:
            weights = weights * self.weights[members]
        return _count(self._groups, self.layout, members, weights, bounds_of(samples))

    def count_labels(self, labelled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the counts in P and in U, each of shape (n_cells, 1)."""
        counts = self.count([np.flatnonzero(labelled), np.flatnonzero(~labelled)])
        return counts[:, :1].copy(), counts[:, 1:].copy()


@kernel
def _pack(codes: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the fields of `_Groups`."""
    n_columns, n_rows = codes.shape
    firsts = np.zeros(n_columns + 1, np.int64)
    group_sizes = np.ones(n_columns, np.int64)
    strides = np.empty(n_columns, np.int64)
    group = 0
    for column in range(n_columns):
        if column > 0 and group_sizes[group] * sizes[column] > _MAX_GROUP_VALUES:
            group += 1
        strides[column] = group_sizes[group]
        group_sizes[group] *= sizes[column]
        firsts[group + 1] = column + 1
    n_groups = group + 1

    packed = np.zeros((n_groups, n_rows), np.uint16)
    digits = np.empty((n_columns, group_sizes.max()), np.uint16)
    for group in range(n_groups):
        target = packed[group]
        for column in range(firsts[group], firsts[group + 1]):
            source = codes[column]
            stride = np.uint16(strides[column])
            for row in range(n_rows):
                target[row] += source[row] * stride
            for value in range(group_sizes[group]):
                digits[column, value] = value // strides[column] % sizes[column]
    return packed, firsts, group_sizes, digits


@kernel
def _count(
    groups: _Groups, layout: Layout, members: np.ndarray, weights: np.ndarray, bounds: np.ndarray
) -> np.ndarray:
    n_samples = len(bounds) - 1
    n_groups = len(groups.codes)
    counts = np.zeros((n_samples, layout.starts[-1]))
    joint = np.empty(max(groups.sizes.max() * _MAX_GROUP_VALUES, int(layout.block_size.max())))
    partial = np.empty(len(joint))
    for sample in range(n_samples):
        rows = members[bounds[sample] : bounds[sample + 1]]
        weight = weights[bounds[sample] : bounds[sample + 1]]
        out = counts[sample]
        taken = np.empty((n_groups, len(rows)), np.uint16)
        for group in range(n_groups):
            joint[: groups.sizes[group]] = 0
            for row in range(len(rows)):
                taken[group, row] = groups.codes[group, rows[row]]
                joint[taken[group, row]] += weight[row]
            _add_within_group(out, joint, groups, group, layout)
        if len(layout.pairs) > 0:
            _add_between_groups(out, taken, weight, groups, layout, joint, partial)
    return np.ascontiguousarray(counts.T)


@kernel
def _add_within_group(
    out: np.ndarray, joint: np.ndarray, groups: _Groups, group: int, layout: Layout
) -> None:
    """From one group's joint counts, add those of its columns and of the pairs among them."""
    digits = groups.digits
    n_columns = len(layout.sizes)
    n_values = groups.sizes[group]
    stop = groups.firsts[group + 1]
    for column in range(groups.firsts[group], stop):
        for value in range(n_values):
            out[layout.starts[column] + digits[column, value]] += joint[value]
        if len(layout.pairs) == 0:
            continue
        for other in range(column + 1, stop):
            start = layout.starts[n_columns + layout.pair_index[column, other]]
            for value in range(n_values):
                cell = start + digits[column, value] * layout.sizes[other] + digits[other, value]
                out[cell] += joint[value]


@kernel
def _add_between_groups(
    out: np.ndarray,
    taken: np.ndarray,
    weight: np.ndarray,
    groups: _Groups,
    layout: Layout,
    joint: np.ndarray,
    partial: np.ndarray,
) -> None:
    """Add the counts of the pairs that span two groups. `joint` and `partial` are scratch."""
    digits = groups.digits
    n_columns = len(layout.sizes)
    n_groups, n_rows = taken.shape
    for left in range(n_groups):
        for right in range(left + 1, n_groups):
            n_cells = groups.sizes[left] * groups.sizes[right]
            if n_cells > len(joint):
                continue  # two wide columns, whose pair the layout leaves out
            width = np.uint64(groups.sizes[left])
            joint[:n_cells] = 0
            for row in range(n_rows):
                joint[taken[right, row] * width + taken[left, row]] += weight[row]

            for other in range(groups.firsts[right], groups.firsts[right + 1]):
                # Sum out the rest of the right group.
                size = np.uint64(layout.sizes[other])
                partial[: size * width] = 0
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
                    start = np.uint64(layout.starts[n_columns + pair])
                    for left_value in range(width):
                        first = start + digits[column, left_value] * size
                        for value in range(size):
                            out[first + value] += partial[value * width + left_value]
