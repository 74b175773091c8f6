"""From counts to probability tables.

Arrays have shape (n_cells, n_models): the innermost loops run over models, so that the
processor fits several at once. With S samples, model m belongs to sample m % S.
"""

import numpy as np

from posonly._utils import kernel
from posonly.methods.bayes.kernels._layout import Layout


def totals(counts: np.ndarray, layout: Layout) -> np.ndarray:
    """Return each sample's number of rows, or total weight."""
    first_column = counts[: layout.starts[1]]
    return first_column.sum(axis=0)


def laplace_tables(counts: np.ndarray, layout: Layout) -> np.ndarray:
    """Return the probabilities after adding one row to every cell."""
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
    n_hidden = np.empty(n_models)
    n_negative = np.empty(n_models)
    for model in range(n_models):
        n_unlabelled = unlabelled[: starts[1], model % n_samples].sum()
        n_hidden[model] = priors[model // n_samples] * n_unlabelled
        n_negative[model] = n_unlabelled - n_hidden[model]

    tables = np.empty((starts[-1], n_models))
    remaining = np.empty(n_models)  # a block's counts after the subtraction
    floor = np.empty(n_models)  # the probability of an empty cell
    scale = np.empty(n_models)  # the probability that each remaining count adds
    for block in range(len(starts) - 1):
        remaining[:] = 0
        for cell in range(starts[block], starts[block + 1]):
            out = tables[cell]
            probability = positive[cell]
            count = unlabelled[cell]
            for first in range(0, n_models, n_samples):
                for sample in range(n_samples):
                    at = np.uint64(first + sample)  # spares numba's test for a negative index
                    out[at] = max(count[sample] - n_hidden[at] * probability[sample], 0.0)
            for model in range(n_models):
                remaining[model] += out[model]
        block_size = starts[block + 1] - starts[block]
        for model in range(n_models):
            floor[model] = 1 / (block_size + n_negative[model])
            scale[model] = n_negative[model] / remaining[model] * floor[model]
        for cell in range(starts[block], starts[block + 1]):
            out = tables[cell]
            for model in range(n_models):
                out[model] = floor[model] + out[model] * scale[model]
    return tables
