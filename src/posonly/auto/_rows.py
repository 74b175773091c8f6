"""Which rows the automatic classifier's learners see, and in which folds."""

import numpy as np
import pandas as pd
from scipy import sparse

from posonly._utils import Rows
from posonly.methods.bayes import Folds
from posonly.preprocessing import unless_all_one

_N_FOLDS = 5  # each model sees 80% of the rows; more folds cost time in proportion

# For each of P and U. These bound the time and memory of a fit, at some cost in accuracy.
_MAX_ROWS = 100_000
_MAX_CELLS = 10_000_000  # rows times columns, of a dense table


def take(X: Rows, positions: np.ndarray | slice) -> Rows:
    if isinstance(X, pd.DataFrame):
        return X.iloc[positions]
    return X[positions]


def draw_rows(weights: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """Return the positions of a sample that stands for the weighted rows."""
    count = min(len(weights), most)
    if unless_all_one(weights) is None:
        return rng.choice(len(weights), count, replace=False)
    return rng.choice(len(weights), count, p=weights / weights.sum())


def draw_folds(labelled: np.ndarray, rng: np.random.Generator) -> Folds:
    """Use fewer folds if some would otherwise lack a row of P or of U."""
    n_folds = min(_N_FOLDS, labelled.sum(), (~labelled).sum())
    return Folds(labelled, n_folds, rng)


def spare_rows(X: Rows, labelled: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Mark, at random, the rows of P and of U beyond what the learners may see."""
    most = _MAX_ROWS
    if not sparse.issparse(X):
        most = min(most, _MAX_CELLS // X.shape[1])
    spare = np.zeros(len(labelled), dtype=bool)
    for side in (labelled, ~labelled):
        if side.sum() > most:
            shuffled = rng.permutation(np.flatnonzero(side))
            spare[shuffled[most:]] = True
    return spare
