"""What takes logarithms of probability tables: mutual information and log ratios.

Tables have shape (n_cells, n_models). With S samples, model m belongs to sample m % S.
"""

import numpy as np

from posonly._utils import kernel
from posonly.methods.bayes.kernels._layout import Layout

# The layout of a 64-bit float, and the bits of three of them.
_FRACTION_WIDTH = 52
_EXPONENT_BIAS = 1023
_BITS_OF_ROOT_HALF = 0x3FE6A09E667F3BCD
_BITS_OF_ONE = 0x3FF0000000000000
_BITS_OF_TWO_TO_52 = 0x4330000000000000

_LOG_OF_TWO = 0.6931471805599453


# With np.log, mutual information takes 2.9 times as long, and a wPTAN fit 1.3 times:
# benchmarks/fast_paths.py.
@kernel
def _log(x: float) -> float:
    """Natural logarithm of a positive, normal float. Unlike libm's, it can be vectorised."""
    # Write x as mantissa * 2**exponent, with the mantissa between the roots of 1/2 and 2.
    bits = np.float64(x).view(np.uint64) + np.uint64(_BITS_OF_ONE - _BITS_OF_ROOT_HALF)
    fraction = bits & np.uint64(2**_FRACTION_WIDTH - 1)
    mantissa = np.uint64(fraction + np.uint64(_BITS_OF_ROOT_HALF)).view(np.float64)
    # Not every processor turns a vector of 64-bit integers into floats. The low bits of the float
    # 2**52 count in ones, so the exponent is written there instead.
    biased = bits >> np.uint64(_FRACTION_WIDTH)
    shifted = np.uint64(biased | np.uint64(_BITS_OF_TWO_TO_52)).view(np.float64)
    exponent = shifted - (2.0**_FRACTION_WIDTH + _EXPONENT_BIAS)

    # log(mantissa) = 2 (z + z**3 / 3 + z**5 / 5 + ...). As |z| < 0.172, nine terms are enough.
    # They are summed in two halves, which the processor works on at once.
    z = (mantissa - 1) / (mantissa + 1)
    z2 = z * z
    z4 = z2 * z2
    low = (2 + z2 * (2 / 3)) + z4 * (2 / 5 + z2 * (2 / 7))
    high = (2 / 9 + z2 * (2 / 11)) + z4 * ((2 / 13 + z2 * (2 / 15)) + z4 * (2 / 17))
    return exponent * _LOG_OF_TWO + z * (low + z4 * z4 * high)


@kernel
def mutual_information(tables: np.ndarray, layout: Layout) -> np.ndarray:
    """Return (n_pairs, n_models), with the marginals taken from each pair's own table."""
    sizes = layout.sizes
    n_models = tables.shape[1]
    information = np.zeros((len(layout.pairs), n_models))
    row_sums = np.empty((sizes.max(), n_models))
    column_sums = np.empty((sizes.max(), n_models))
    for pair in range(len(layout.pairs)):
        height = sizes[layout.pairs[pair, 0]]
        width = sizes[layout.pairs[pair, 1]]
        start = layout.starts[len(sizes) + pair]
        # A sum starts afresh at its first cell, which spares a pass to clear it.
        for row in range(height):
            for column in range(width):
                cell = start + row * width + column
                for model in range(n_models):
                    so_far = row_sums[row, model] if column > 0 else 0.0
                    row_sums[row, model] = tables[cell, model] + so_far
                for model in range(n_models):
                    so_far = column_sums[column, model] if row > 0 else 0.0
                    column_sums[column, model] = tables[cell, model] + so_far
        for row in range(height):
            for column in range(width):
                cell = start + row * width + column
                for model in range(n_models):
                    joint = tables[cell, model]
                    independent = row_sums[row, model] * column_sums[column, model]
                    information[pair, model] += joint * _log(joint / independent)
    return information


@kernel
def log_ratios(
    positive: np.ndarray, negative: np.ndarray, parents: np.ndarray, layout: Layout
) -> tuple[np.ndarray, np.ndarray]:
    """Return log P(value | parent) of positives over negatives, and where each table starts.

    A table has a row per parent value and a column per own value. Its last column, for an
    unseen value, is 0. Its last row, for an unseen parent or none, holds the marginal ratio.
    """
    n_models, n_columns = parents.shape
    offsets, n_cells = _table_starts(parents, layout.sizes)
    ratios = np.ones(n_cells)
    # Unsigned indices spare numba's test for negative ones, and 32 bits divide faster than 64.
    one = np.uint64(1)
    n_samples = np.uint32(positive.shape[1])
    for column in range(n_columns):
        size = np.uint64(layout.sizes[column])
        own_block = np.uint64(layout.starts[column])
        for model in range(np.uint64(n_models)):
            sample = np.uint64(np.uint32(model) % n_samples)
            parent = parents[model, column]
            row_start = np.uint64(offsets[model, column])
            if parent >= 0:
                pair_block = np.uint64(layout.starts[n_columns + layout.pair_index[column, parent]])
                parent_size = np.uint64(layout.sizes[parent])
                # A pair's block has a row for each value of its lower column.
                step = parent_size if column < parent else one
                parent_step = one if column < parent else size
                for parent_value in range(parent_size):
                    first = pair_block + parent_value * parent_step
                    positive_sum = 0.0
                    negative_sum = 0.0
                    for value in range(size):
                        positive_sum += positive[first + value * step, sample]
                        negative_sum += negative[first + value * step, model]
                    for value in range(size):
                        cell = first + value * step
                        above = positive[cell, sample] * negative_sum
                        below = negative[cell, model] * positive_sum
                        ratios[row_start + value] = above / below
                    row_start += size + one
            for value in range(size):
                cell = own_block + value
                ratios[row_start + value] = positive[cell, sample] / negative[cell, model]
    for place in range(n_cells):
        ratios[place] = _log(ratios[place])
    return ratios, offsets


@kernel
def _table_starts(parents: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, int]:
    """Return where the table of each model and column starts, and the length of them all."""
    n_models, n_columns = parents.shape
    offsets = np.empty((n_models, n_columns), np.int64)
    n_cells = 0
    for column in range(n_columns):
        for model in range(n_models):
            offsets[model, column] = n_cells
            parent = parents[model, column]
            height = sizes[parent] + 1 if parent >= 0 else 1
            n_cells += height * (sizes[column] + 1)
    return offsets, n_cells
