"""The area under the ROC curve, for rows that are partly positive and partly negative."""

import numpy as np

from posonly._utils import kernel

_LEAST_SORTED_BY_VALUE = 2000  # for fewer scores it saves nothing
_LARGEST_FLOAT = np.finfo(np.float64).max  # with a position in it, infinity would be NaN


def auc(scores: np.ndarray, positive: np.ndarray, negative: np.ndarray) -> float:
    """Each row counts as so much of a positive and of a negative. NaN if a class is absent."""
    return auc_in_order(sorting_order(scores), scores, positive, negative)


def sorting_order(scores: np.ndarray) -> np.ndarray:
    """As `np.argsort`. NumPy sorts many floats in a third of the time that it takes to order them.

    So each score carries its position in its lowest bits, and those are read back after a sort.
    """
    if len(scores) < _LEAST_SORTED_BY_VALUE:
        return np.argsort(scores)
    position_bits = 2 ** len(scores).bit_length() - 1
    finite = np.clip(scores, -_LARGEST_FLOAT, _LARGEST_FLOAT, dtype=np.float64)
    words = finite.view(np.int64)
    words &= ~position_bits
    words |= np.arange(len(scores))
    finite.sort()
    order = words & position_bits
    nearly_sorted = scores[order]
    if (nearly_sorted[1:] < nearly_sorted[:-1]).any():  # some differed only in those bits
        return order[np.argsort(nearly_sorted, kind="stable")]
    return order


def auc_in_order(
    order: np.ndarray, scores: np.ndarray, positive: np.ndarray, negative: np.ndarray
) -> float:
    """As `auc`, given the `order` that sorts the scores, so that one sort serves several areas."""
    masses = np.asarray(positive, dtype=float), np.asarray(negative, dtype=float)
    return _auc(order, scores, *masses)


@kernel
def _auc(
    order: np.ndarray, scores: np.ndarray, positive: np.ndarray, negative: np.ndarray
) -> float:
    area = 0.0
    positives = 0.0
    negatives = 0.0
    negatives_below = 0.0  # those with a lower score than this row's
    tied_positives = 0.0
    for place in range(len(order)):
        row = np.uint64(order[place])  # spares numba's test for a negative index
        tied_positives += positive[row]
        negatives += negative[row]
        ends_tie = place + 1 == len(order) or scores[order[place + 1]] != scores[row]
        if ends_tie:
            area += tied_positives * (negatives_below + negatives) / 2
            positives += tied_positives
            negatives_below = negatives
            tied_positives = 0.0
    if positives * negatives == 0:
        return np.nan
    return min(area / (positives * negatives), 1.0)
