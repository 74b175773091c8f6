"""Sum each row's log ratios.

Indices in inner loops are unsigned, which spares numba's test for negative ones.
"""

import numpy as np

from posonly._utils import kernel

_ROWS_AT_ONCE = 2048  # their running sums stay in the fastest cache


@kernel
def score_rows(
    codes: np.ndarray,
    sizes: np.ndarray,
    bounds: np.ndarray,
    parents: np.ndarray,
    ratios: np.ndarray,
    offsets: np.ndarray,
    prior_log_odds: np.ndarray,
) -> np.ndarray:
    """Return (n_priors, n_rows) log odds."""
    n_samples = len(bounds) - 1
    n_columns = len(sizes)
    scores = np.empty((len(parents) // n_samples, codes.shape[1]))
    for model in range(len(parents)):
        sample = model % n_samples
        out = scores[model // n_samples]
        for position in range(bounds[sample], bounds[sample + 1], _ROWS_AT_ONCE):
            first = np.uint64(position)
            stop = np.uint64(min(position + _ROWS_AT_ONCE, bounds[sample + 1]))
            for row in range(first, stop):
                out[row] = prior_log_odds[model]
            # Two columns a pass, a and b, halve the loads and stores of the running sum.
            for a in range(0, n_columns - 1, 2):
                b = a + 1
                parent_a, stride_a = _parent_and_stride(parents[model, a], sizes[a])
                parent_b, stride_b = _parent_and_stride(parents[model, b], sizes[b])
                start_a = np.uint64(offsets[model, a])
                start_b = np.uint64(offsets[model, b])
                for row in range(first, stop):
                    cell_a = start_a + codes[parent_a, row] * stride_a + codes[a, row]
                    cell_b = start_b + codes[parent_b, row] * stride_b + codes[b, row]
                    out[row] += ratios[cell_a] + ratios[cell_b]
            if n_columns % 2 == 1:
                last = n_columns - 1
                parent, stride = _parent_and_stride(parents[model, last], sizes[last])
                start = np.uint64(offsets[model, last])
                for row in range(first, stop):
                    out[row] += ratios[start + codes[parent, row] * stride + codes[last, row]]
    return scores


@kernel
def _parent_and_stride(parent: int, size: int) -> tuple[np.uint64, np.uint64]:
    """Return the column whose value picks a table's row, and the distance between rows."""
    if parent < 0:
        return np.uint64(0), np.uint64(0)  # any column will do, as its value is multiplied by 0
    return np.uint64(parent), np.uint64(size + 1)
