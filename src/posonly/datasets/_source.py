"""A source: labelled rows, or a distribution over all possible rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Source:
    X: Any  # array, sparse matrix or DataFrame
    positive: np.ndarray | None = None  # each row's true class
    likelihoods: np.ndarray | None = None  # instead: P(row | class), negatives first
    groups: np.ndarray | None = None
    given: np.ndarray | None = None  # the positives that the publisher labelled
    note: str = ""  # shown wherever results on this source are

    def classes(self) -> np.ndarray:
        if self.positive is None:
            raise ValueError("A distribution has no rows to label; use `sampling` with it.")
        return self.positive


def take_rows(X: Any, rows: np.ndarray) -> Any:
    if isinstance(X, np.ndarray):
        return X.take(rows, axis=0)
    return X.iloc[rows] if hasattr(X, "iloc") else X[rows]
