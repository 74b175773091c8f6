"""Where to cut a ranking, given each row's probability."""

from typing import NamedTuple

import numpy as np

from posonly.metrics import ends_of_ties

_GAP_BELOW_LAST = 2  # a cut that calls every row lies half of this below the lowest score


class Cut(NamedTuple):
    threshold: float
    precision: float
    recall: float
    reached: bool  # whether the requested precision could be had


def choose_cut(
    scores: np.ndarray,
    probability: np.ndarray,
    weights: np.ndarray,
    precision: float | None,
    recall: float | None,
) -> Cut:
    """Maximise the expected F, or give the most that a requested precision or recall allows."""
    order = np.argsort(-scores)
    ordered = scores[order]
    ends = ends_of_ties(ordered)
    n_called = np.cumsum(weights[order])[ends]
    n_found = np.cumsum((weights * probability)[order])[ends]
    n_positives = n_found[-1]
    precisions = n_found / n_called
    recalls = n_found / n_positives

    if recall is not None:
        best = np.argmax(recalls >= recall)
    elif precision is not None:
        enough = np.flatnonzero(precisions >= precision)
        best = enough[-1] if len(enough) else np.argmax(precisions)
    else:
        best = np.argmax(n_found / (n_called + n_positives))  # half of F

    return Cut(
        threshold=_threshold_after(ordered, ends[best]),
        precision=float(precisions[best]),
        recall=float(recalls[best]),
        reached=precision is None or bool(precisions[best] >= precision),
    )


def _threshold_after(ordered: np.ndarray, position: int) -> float:
    """Return the score halfway to the next row down."""
    score = ordered[position]
    is_last = position + 1 == len(ordered)
    below = score - _GAP_BELOW_LAST if is_last else ordered[position + 1]
    return float((score + below) / 2)
