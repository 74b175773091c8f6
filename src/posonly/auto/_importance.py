"""How much each column moves a classifier's probabilities."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import gen_batches

from posonly._utils import Rows, Sparse

Probability = Callable[[Rows], np.ndarray]

_COLUMNS_AT_ONCE = 50  # one call for many columns is far quicker; each adds a copy of the sample
_SHUFFLE_SEED = 0  # fixed, so that one model always gives the same importances


def importances(probability: Probability, sample: Rows) -> np.ndarray:
    """Return a share per column, summing to 1 unless nothing matters.

    It is the mean squared change in probability when the column is shuffled. Sparse columns are
    too many for that, and get their squared correlation with the probability.
    """
    before = probability(sample)
    if sparse.issparse(sample):
        effects = _correlation_effects(sparse.csr_array(sample), before)
    else:
        effects = _shuffling_effects(probability, pd.DataFrame(sample), before)
    return effects / (effects.sum() or 1)


def _correlation_effects(sample: Sparse, probabilities: np.ndarray) -> np.ndarray:
    """Return values in proportion to the squared correlations."""
    variance = (sample * sample).mean(axis=0) - sample.mean(axis=0) ** 2
    covariance = sample.T @ (probabilities - probabilities.mean())
    return np.divide(covariance**2, variance, out=np.zeros(len(variance)), where=variance > 0)


def _shuffling_effects(
    probability: Probability, sample: pd.DataFrame, before: np.ndarray
) -> np.ndarray:
    rng = np.random.default_rng(_SHUFFLE_SEED)
    effects = np.empty(sample.shape[1])
    for batch in gen_batches(len(effects), _COLUMNS_AT_ONCE):
        copies = [_shuffled(sample, column, rng) for column in range(batch.start, batch.stop)]
        after = probability(pd.concat(copies, ignore_index=True)).reshape(len(copies), -1)
        effects[batch] = ((after - before) ** 2).mean(axis=1)
    return effects


def _shuffled(sample: pd.DataFrame, column: int, rng: np.random.Generator) -> pd.DataFrame:
    copy = sample.copy()
    copy.isetitem(column, sample.iloc[rng.permutation(len(sample)), column].array)
    return copy
