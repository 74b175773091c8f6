"""Apply a metric to stored counts."""

import numpy as np

from posonly._utils import InputError
from posonly.study.scoring._contracts import CallsMetric, Counts

_CLASSES = np.array([1, 1, 0, 0])
_CALLS = np.array([1, 0, 1, 0])


def score_calls(metric: CallsMetric, counts: Counts, params: dict[str, object]) -> np.ndarray:
    """Up to their order, a fold's classes and calls follow from its counts: so nothing retrains."""
    sizes = np.column_stack([counts.found, counts.missed, counts.fp_u, counts.tn_u])
    if (sizes % 1).any():
        raise InputError("on a sampled network a metric gets no rows, so it `needs: counts`.")
    folds = sizes.astype(int)
    return np.array([metric(_CLASSES.repeat(n), _CALLS.repeat(n), **params) for n in folds], float)
