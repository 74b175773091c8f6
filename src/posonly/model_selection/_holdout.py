"""A validation set with both labels in it."""

import numpy as np


def draw_share(positions: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Draw `share` of the positions, but at least one, and never all."""
    count = max(round(share * len(positions)), 1)
    count = min(count, len(positions) - 1)
    return rng.choice(positions, count, replace=False)


def hold_out(labelled: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Mark `share` of P and of U, leaving at least one row of each on both sides."""
    held = np.zeros(len(labelled), dtype=bool)
    for side in (labelled, ~labelled):
        held[draw_share(np.flatnonzero(side), share, rng)] = True
    return held
