"""Where to cut a ranking, given each row's probability."""

from typing import NamedTuple

import numpy as np


class Cut(NamedTuple):
    threshold: float
    precision: float
    recall: float
    reached: bool  # whether the requested precision could be had


def choose_cut(
    scores: np.ndarray, probability: np.ndarray, precision: float | None, recall: float | None
) -> Cut:
    """Maximise the expected F, or give the most that a requested precision or recall allows."""
    order = np.argsort(-scores)
    scores = scores[order]
    last = np.append(np.flatnonzero(np.diff(scores)), len(scores) - 1)
    found, called = np.cumsum(probability[order])[last], last + 1
    precisions, recalls = found / called, found / found[-1]
    best = int(np.argmax(found / (called + found[-1])))
    if recall is not None:
        best = int(np.argmax(recalls >= recall))
    elif precision is not None:
        enough = np.flatnonzero(precisions >= precision)
        best = int(enough[-1] if len(enough) else np.argmax(precisions))
    end = last[best]
    below = scores[end + 1] if end + 1 < len(scores) else scores[end] - 2
    reached = precision is None or bool(precisions[best] >= precision)
    threshold = float((scores[end] + below) / 2)
    return Cut(threshold, float(precisions[best]), float(recalls[best]), reached)
