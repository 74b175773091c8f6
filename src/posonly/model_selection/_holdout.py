"""A validation set with both labels in it."""

import numpy as np


def hold_out(labelled: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Mark `share` of P and of U, leaving at least one row of each on both sides."""
    held = np.zeros(len(labelled), dtype=bool)
    for rows in (np.flatnonzero(labelled), np.flatnonzero(~labelled)):
        count = min(max(round(share * len(rows)), 1), len(rows) - 1)
        held[rng.choice(rows, count, replace=False)] = True
    return held
