"""Weights that claim no more evidence than the rows that are really there."""

import numpy as np

from posonly.preprocessing._weights import unless_all_one

# Dividing leaves noise in the last digits, which could decide a tie. Nine digits are kept.
_KEPT_BITS = 30


def relative_weights(weights: np.ndarray) -> np.ndarray:
    """Return each weight over the greatest, the same whatever their scale."""
    fractions, exponents = np.frexp(weights / weights.max())
    return np.ldexp(np.round(fractions * 2**_KEPT_BITS), exponents - _KEPT_BITS)


def weight_of_a_row(weights: np.ndarray) -> float:
    """Return the total weight over the effective size."""
    return float(np.average(weights, weights=weights))


def effective_weights(weights: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    """Scale P and U each to sum to its effective size. Equal weights become 1.

    The prior is a share of U, so it does not depend on the size of one against the other.
    """
    if unless_all_one(weights) is None:
        return weights
    scaled = np.empty(len(weights))
    for side in (labelled, ~labelled):
        relative = relative_weights(weights[side])
        scaled[side] = relative / weight_of_a_row(relative)
    return scaled
