"""Weighted counts of every value and pair of values.

Neighbouring columns are packed into groups of at most 16 joint values, so that one pass over
the rows counts many pairs: 15 binary columns take 10 passes instead of 120.
"""

import numpy as np

from posonly._utils import kernel
from posonly.methods.bayes.kernels._layout import Layout, layout_for
from posonly.preprocessing import Coded

_GROUP_VALUES = 16


class Counter:
    """Counts any samples of one set of rows."""

    def __init__(self, rows: Coded, structure: str) -> None:
        self.layout = layout_for(rows.sizes, structure)
        self._groups = _pack(rows.codes, self.layout.sizes)

    def count(self, samples: list[np.ndarray], weights: np.ndarray | None = None) -> np.ndarray:
        """Return (n_cells, n_samples) counts. `weights` follows the samples' rows in order."""
        members = np.concatenate(samples).astype(np.uintp)
        bounds = np.cumsum([0, *map(len, samples)])
        weights = np.ones(len(members)) if weights is None else weights
        return _count(*self._groups, self.layout, members, weights, bounds)

    def count_labels(self, labelled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the counts in P and in U, each of shape (n_cells, 1)."""
        counts = self.count([np.flatnonzero(labelled), np.flatnonzero(~labelled)])
        return counts[:, :1].copy(), counts[:, 1:].copy()


@kernel
def _pack(codes: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the packed rows, each group's first column and size, and how to unpack."""
    n_columns, n_rows = codes.shape
    firsts = np.zeros(n_columns + 1, np.int64)
    values = np.ones(n_columns, np.int64)
    strides = np.empty(n_columns, np.int64)
    group = 0
    for i in range(n_columns):
        if i > 0 and values[group] * sizes[i] > _GROUP_VALUES:
            group += 1
        strides[i] = values[group]
        values[group] *= sizes[i]
        firsts[group + 1] = i + 1
    packed = np.zeros((group + 1, n_rows), np.uint16)
    digits = np.empty((n_columns, values.max()), np.uint16)
    for g in range(group + 1):
        for i in range(firsts[g], firsts[g + 1]):
            stride, target, source = np.uint16(strides[i]), packed[g], codes[i]
            for row in range(n_rows):
                target[row] += source[row] * stride
            for value in range(values[g]):
                digits[i, value] = value // strides[i] % sizes[i]
    return packed, firsts, values, digits


@kernel
def _count(
    packed: np.ndarray,
    firsts: np.ndarray,
    values: np.ndarray,
    digits: np.ndarray,
    layout: Layout,
    members: np.ndarray,
    weights: np.ndarray,
    bounds: np.ndarray,
) -> np.ndarray:
    with_pairs = len(layout.pairs) > 0
    n_groups = len(packed)
    counts = np.zeros((len(bounds) - 1, layout.starts[-1]))
    joint = np.empty(max(values.max() * _GROUP_VALUES, int(layout.block_size.max())))
    partial = np.empty(len(joint))
    for sample in range(len(counts)):
        rows = members[bounds[sample] : bounds[sample + 1]]
        weight, out = weights[bounds[sample] : bounds[sample + 1]], counts[sample]
        taken = np.empty((n_groups, len(rows)), np.uint16)
        for g in range(n_groups):
            joint[: values[g]] = 0
            for row in range(len(rows)):
                taken[g, row] = packed[g, rows[row]]
                joint[taken[g, row]] += weight[row]
            _unpack_group(out, joint, firsts[g], firsts[g + 1], values[g], digits, layout)
        for g in range(n_groups if with_pairs else 0):
            for h in range(g + 1, n_groups):
                if values[g] * values[h] > len(joint):
                    continue  # two wide columns, whose pair the layout leaves out
                width = np.uint64(values[g])
                joint[: values[g] * values[h]] = 0
                for row in range(len(rows)):
                    joint[taken[h, row] * width + taken[g, row]] += weight[row]
                # Sum out the rest of group h, and then the rest of group g.
                for k in range(firsts[h], firsts[h + 1]):
                    size = np.uint64(layout.sizes[k])
                    partial[: size * width] = 0
                    for v in range(np.uint64(values[h])):
                        target, source = digits[k, v] * width, v * width
                        for u in range(width):
                            partial[target + u] += joint[source + u]
                    for i in range(firsts[g], firsts[g + 1]):
                        if layout.pair_index[i, k] < 0:
                            continue
                        at = np.uint64(layout.starts[len(digits) + layout.pair_index[i, k]])
                        for u in range(width):
                            for b in range(size):
                                out[at + digits[i, u] * size + b] += partial[b * width + u]
    return np.ascontiguousarray(counts.T)


@kernel
def _unpack_group(
    out: np.ndarray,
    joint: np.ndarray,
    first: int,
    stop: int,
    n_values: int,
    digits: np.ndarray,
    layout: Layout,
) -> None:
    """Add the counts of one group's columns, and of the pairs within it."""
    for i in range(first, stop):
        for u in range(n_values):
            out[layout.starts[i] + digits[i, u]] += joint[u]
        for k in range(i + 1, stop if len(layout.pairs) else 0):
            at = layout.starts[len(digits) + layout.pair_index[i, k]]
            for u in range(n_values):
                out[at + digits[i, u] * layout.sizes[k] + digits[k, u]] += joint[u]
