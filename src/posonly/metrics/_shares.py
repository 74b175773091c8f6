"""How much of P and of U lies above each threshold."""

import numpy as np


def shares_above(scores: np.ndarray, labelled: np.ndarray) -> tuple[np.ndarray, ...]:
    """Return the distinct scores, falling, and the shares of P and of U at or above each."""
    order = np.argsort(-scores)
    ordered = scores[order]
    last = np.append(np.flatnonzero(ordered[1:] != ordered[:-1]), len(ordered) - 1)
    known = np.cumsum(labelled[order])[last]
    unlabelled = last + 1 - known
    return ordered[last], known / known[-1], unlabelled / unlabelled[-1]
