"""The mean, over the positives, of the precision among the rows that score at least as high."""

import numpy as np


def metric(y_true: np.ndarray, scores: np.ndarray) -> float:
    of_positives = np.sort(scores[y_true == 1])
    if len(of_positives) == 0 or np.isnan(scores).any():
        return np.nan
    found = len(of_positives) - np.searchsorted(of_positives, of_positives)
    called = len(scores) - np.searchsorted(np.sort(scores), of_positives)
    return float(np.mean(found / called))
