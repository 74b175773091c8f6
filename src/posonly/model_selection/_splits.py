"""From folds to the rows that each fold's model is trained and tested on."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np


class Split(NamedTuple):
    train: np.ndarray
    test: np.ndarray


def splits_between(order: np.ndarray, bounds: np.ndarray) -> list[Split]:
    """Hold out in turn the rows of `order` that lie between two neighbouring bounds."""
    splits = []
    for start, stop in pairwise(bounds):
        train = np.concatenate([order[:start], order[stop:]])
        splits.append(Split(train, order[start:stop]))
    return splits
