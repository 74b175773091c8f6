"""Where to cut a ranking, given each row's probability."""

from typing import NamedTuple

import numpy as np

from posonly.metrics import ends_of_ties

_BELOW_LAST = 1  # a cut that calls every row lies this far below the lowest score


class Goal(NamedTuple):
    """Without a precision, a recall or a threshold, it is the highest expected F."""

    target: str = "unlabelled"  # or "all": the rows that precision and recall refer to
    precision: float | None = None
    recall: float | None = None
    threshold: float | None = None  # a method's own cut


class Curve(NamedTuple):
    """What the probabilities imply for each cut, from the top row down."""

    thresholds: np.ndarray
    precisions: np.ndarray
    recalls: np.ndarray


def expected_curve(scores: np.ndarray, probability: np.ndarray, weights: np.ndarray) -> Curve:
    order = np.argsort(-scores)
    ordered = scores[order]
    ends = ends_of_ties(ordered)
    n_called = np.cumsum(weights[order])[ends]
    n_found = np.cumsum((weights * probability)[order])[ends]
    cuts = np.append((ordered[:-1] + ordered[1:]) / 2, ordered[-1] - _BELOW_LAST)
    return Curve(cuts[ends], n_found / n_called, n_found / (n_found[-1] or 1))


def choose_threshold(curve: Curve, goal: Goal) -> float:
    """Maximise the expected F, or give the most that a requested precision or recall allows."""
    thresholds, precisions, recalls = curve
    if goal.threshold is not None:
        return goal.threshold
    if goal.recall is not None:
        best = np.argmax(recalls >= goal.recall)
    elif goal.precision is not None:
        enough = np.flatnonzero(precisions >= goal.precision)
        best = enough[-1] if len(enough) else np.argmax(precisions)
    else:
        sums = precisions + recalls
        best = np.argmax(precisions * recalls / np.where(sums > 0, sums, 1))  # half of F
    return float(thresholds[best])
