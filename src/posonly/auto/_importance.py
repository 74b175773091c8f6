"""How much each column moves a classifier's probabilities."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse


def importances(probability: Callable[[Any], np.ndarray], sample: Any) -> np.ndarray:
    """Return a share per column, summing to 1 unless nothing matters.

    It is the mean squared change in probability when the column is shuffled. Sparse columns are
    too many for that, and get their squared correlation with the probability.
    """
    before = probability(sample)
    if sparse.issparse(sample):
        sample = sparse.csr_array(sample)
        variance = (sample * sample).mean(axis=0) - sample.mean(axis=0) ** 2
        covariance = sample.T @ (before - before.mean())
        effects = np.divide(
            covariance**2, variance, out=np.zeros(len(variance)), where=variance > 0
        )
    else:
        frame, rng = pd.DataFrame(sample), np.random.default_rng(0)
        effects = np.empty(frame.shape[1])
        for first in range(0, len(effects), 50):  # one call for many columns is far quicker
            copies = [frame.copy() for _ in effects[first : first + 50]]
            for i, copy in enumerate(copies, first):
                copy.isetitem(i, frame.iloc[rng.permutation(len(frame)), i].array)
            after = probability(pd.concat(copies, ignore_index=True)).reshape(len(copies), -1)
            effects[first : first + 50] = ((after - before) ** 2).mean(axis=1)
    return effects / (effects.sum() or 1)
