"""Which rows the automatic classifier's learners see, and in which folds."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse

from posonly._utils import Rows
from posonly.methods.bayes import Folds
from posonly.preprocessing import unless_all_one
from posonly.prior import Labels

_N_FOLDS = 5  # each model sees 80% of the rows; more folds cost time in proportion

# For each of P and U. These bound the time and memory of a fit, at some cost in accuracy.
_MAX_ROWS = 100_000
_MAX_CELLS = 10_000_000  # rows times columns, of a dense table
_ROWS_HOWEVER_WIDE = 1_000


def take(X: Rows, positions: np.ndarray | slice) -> Rows:
    if isinstance(X, pd.DataFrame):
        return X.iloc[positions]
    return X[positions]


def some_columns(X: Rows, positions: Sequence[int] | np.ndarray) -> pd.DataFrame:
    if sparse.issparse(X):
        return pd.DataFrame(sparse.csr_array(X[:, positions]).toarray())
    return pd.DataFrame(X).iloc[:, positions]


def draw_rows(weights: np.ndarray, most: int, rng: np.random.Generator) -> np.ndarray:
    """Return the positions of a sample that stands for the weighted rows."""
    count = min(len(weights), most)
    if unless_all_one(weights) is None:
        return rng.choice(len(weights), count, replace=False)
    return rng.choice(len(weights), count, p=weights / weights.sum())


def draw_folds(labels: Labels, rng: np.random.Generator) -> Folds:
    """Use fewer folds if some would otherwise lack an entity of P or of U."""
    labelled = labels.labelled
    n_folds = min(_N_FOLDS, labels.n_entities(labelled), labels.n_entities(~labelled))
    return Folds(labelled, n_folds, rng, labels.entities)


def spare_rows(X: Rows, labels: Labels, rng: np.random.Generator) -> np.ndarray:
    """Mark, at random, the entities of P and of U beyond what the learners may see."""
    most = _MAX_ROWS
    if not sparse.issparse(X):
        most = min(most, max(_MAX_CELLS // X.shape[1], _ROWS_HOWEVER_WIDE))
    entities = np.arange(X.shape[0]) if labels.entities is None else labels.entities
    sizes = np.bincount(entities)
    has_known = np.bincount(entities, labels.labelled) > 0
    spare = np.zeros(len(sizes), dtype=bool)
    for side in (has_known, ~has_known):
        if sizes[side].sum() > most:
            shuffled = rng.permutation(np.flatnonzero(side))
            is_beyond = np.cumsum(sizes[shuffled]) > most
            is_beyond[:_N_FOLDS] = False  # each fold needs one, however large
            spare[shuffled[is_beyond]] = True
    return spare[entities]
