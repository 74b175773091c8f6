"""From counts to probability tables, mutual information and log ratios.

Arrays have shape (n_cells, n_models): the innermost loops run over models, so that the
processor fits several at once. With S samples, model m belongs to sample m % S.
"""

import numpy as np

from posonly._utils import kernel
from posonly.methods.bayes.kernels._layout import Layout

_ROOT_HALF_BITS = 0x3FE6A09E667F3BCD
_ONE_BITS = 0x3FF0000000000000
_TWO_TO_52_BITS = 0x4330000000000000


def totals(counts: np.ndarray, layout: Layout) -> np.ndarray:
    """Return each sample's number of rows, or total weight."""
    return counts[: layout.starts[1]].sum(axis=0)


def laplace_tables(counts: np.ndarray, layout: Layout) -> np.ndarray:
    return (1 + counts) / (layout.block_size[:, None] + totals(counts, layout))


@kernel
def negative_tables(
    positive: np.ndarray, unlabelled: np.ndarray, priors: np.ndarray, starts: np.ndarray
) -> np.ndarray:
    """Subtract the expected positives from U's counts, clip, rescale and smooth.

    `positive` holds probabilities and `unlabelled` counts, both (n_cells, n_samples).
    """
    n_samples = positive.shape[1]
    n_models = len(priors) * n_samples
    hidden, negatives = np.empty(n_models), np.empty(n_models)
    for model in range(n_models):
        n_rows = unlabelled[: starts[1], model % n_samples].sum()
        hidden[model] = priors[model // n_samples] * n_rows
        negatives[model] = n_rows - hidden[model]
    tables = np.empty((starts[-1], n_models))
    scale, floor = np.empty(n_models), np.empty(n_models)
    for block in range(len(starts) - 1):
        scale[:] = 0
        for cell in range(starts[block], starts[block + 1]):
            q, t, u = tables[cell], positive[cell], unlabelled[cell]
            for first in range(0, n_models, n_samples):
                for sample in range(n_samples):
                    at = np.uint64(first + sample)
                    q[at] = max(u[sample] - hidden[at] * t[sample], 0.0)
            for m in range(n_models):
                scale[m] += q[m]
        for m in range(n_models):
            floor[m] = 1 / (starts[block + 1] - starts[block] + negatives[m])
            scale[m] = negatives[m] / scale[m] * floor[m]
        for cell in range(starts[block], starts[block + 1]):
            q = tables[cell]
            for m in range(n_models):
                q[m] = floor[m] + q[m] * scale[m]
    return tables


@kernel
def _log(x: float) -> float:
    """Natural logarithm of a positive, normal float. Unlike libm's, it can be vectorised."""
    bits = np.float64(x).view(np.uint64) + np.uint64(_ONE_BITS - _ROOT_HALF_BITS)
    exponent = np.uint64(bits >> np.uint64(52) | np.uint64(_TWO_TO_52_BITS)).view(np.float64)
    fraction = bits & np.uint64(2**52 - 1)
    mantissa = np.uint64(fraction + np.uint64(_ROOT_HALF_BITS)).view(np.float64)
    # log m = 2 artanh(z), with |z| < 0.172 for m between the roots of 1/2 and 2
    z = (mantissa - 1) / (mantissa + 1)
    a = z * z
    b = a * a
    low = (2 + a * (2 / 3)) + b * (2 / 5 + a * (2 / 7))
    high = (2 / 9 + a * (2 / 11)) + b * ((2 / 13 + a * (2 / 15)) + b * (2 / 17))
    return (exponent - (2.0**52 + 1023)) * 0.6931471805599453 + z * (low + b * b * high)


@kernel
def mutual_information(tables: np.ndarray, layout: Layout) -> np.ndarray:
    """Return (n_pairs, n_models), with the marginals taken from each pair's own table."""
    sizes, n_models = layout.sizes, tables.shape[1]
    information = np.zeros((len(layout.pairs), n_models))
    rows, columns = np.empty((sizes.max(), n_models)), np.empty((sizes.max(), n_models))
    for pair in range(len(layout.pairs)):
        height, width = sizes[layout.pairs[pair, 0]], sizes[layout.pairs[pair, 1]]
        start = layout.starts[len(sizes) + pair]
        for a in range(height):
            for b in range(width):
                cell = start + a * width + b
                for m in range(n_models):
                    rows[a, m] = tables[cell, m] + (rows[a, m] if b else 0.0)
                for m in range(n_models):
                    columns[b, m] = tables[cell, m] + (columns[b, m] if a else 0.0)
        for a in range(height):
            for b in range(width):
                cell = start + a * width + b
                for m in range(n_models):
                    joint = tables[cell, m]
                    information[pair, m] += joint * _log(joint / (rows[a, m] * columns[b, m]))
    return information


@kernel
def log_ratios(
    positive: np.ndarray, negative: np.ndarray, parents: np.ndarray, layout: Layout
) -> tuple[np.ndarray, np.ndarray]:
    """Return log t(value | parent) / q(value | parent), flat, and where each table starts.

    A table has a row per parent value and a column per own value. Its last column, for an
    unseen value, is 0. Its last row, for an unseen parent or none, holds the marginal ratio.
    """
    sizes, starts = layout.sizes, layout.starts
    n_models, n_columns = parents.shape
    offsets = np.empty((n_models, n_columns), np.int64)
    length = 0
    for i in range(n_columns):
        for model in range(n_models):
            offsets[model, i] = length
            parent = parents[model, i]
            length += (sizes[i] + 1) * (sizes[parent] + 1 if parent >= 0 else 1)
    ratios = np.ones(length)
    one = np.uint64(1)  # unsigned indices spare a test for negative ones
    for i in range(n_columns):
        size, own = np.uint64(sizes[i]), np.uint64(starts[i])
        for model in range(np.uint64(n_models)):
            sample = np.uint64(np.uint32(model) % np.uint32(positive.shape[1]))
            parent, at = parents[model, i], np.uint64(offsets[model, i])
            if parent >= 0:
                block = np.uint64(starts[n_columns + layout.pair_index[i, parent]])
                parent_size = np.uint64(sizes[parent])
                step, parent_step = (parent_size, one) if i < parent else (one, size)
                for b in range(parent_size):
                    first = block + b * parent_step
                    t, q = 0.0, 0.0
                    for a in range(size):
                        t += positive[first + a * step, sample]
                        q += negative[first + a * step, model]
                    for a in range(size):
                        cell = first + a * step
                        ratios[at + a] = positive[cell, sample] * q / (negative[cell, model] * t)
                    at += size + one
            for a in range(size):
                ratios[at + a] = positive[own + a, sample] / negative[own + a, model]
    for place in range(length):
        ratios[place] = _log(ratios[place])
    return ratios, offsets
