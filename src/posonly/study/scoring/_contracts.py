"""The two contracts of a metric. Either way, higher is better and tables show it in percent."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np


@dataclass(frozen=True)
class Counts:
    """What training stored, with an entry for each of many folds.

    `tp_p` and `fn_p` count the known positives that were and were not called positive. The next
    four count the unlabelled rows. On a sampled network, those on P are 0 and those on U are exact
    probabilities.
    """

    tp_p: np.ndarray
    fn_p: np.ndarray
    tp_u: np.ndarray
    fp_u: np.ndarray
    fn_u: np.ndarray
    tn_u: np.ndarray
    auc: np.ndarray

    @property
    def found(self) -> np.ndarray:
        return self.tp_p + self.tp_u

    @property
    def missed(self) -> np.ndarray:
        return self.fn_p + self.fn_u


class CallsMetric(Protocol):
    """`needs: calls`."""

    def __call__(self, y_true: np.ndarray, calls: np.ndarray, /, **params: object) -> float:
        """Score one fold from its held-out rows' classes and calls, 1 or 0, in any order."""


class CountsMetric(Protocol):
    """`needs: counts`. It is far quicker, and works on a sampled network too."""

    def __call__(self, counts: Counts, /, **params: object) -> np.ndarray:
        """Return a score for each fold."""


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """0 where `bottom` is 0."""
    return np.divide(top, bottom, out=np.zeros(len(top)), where=bottom > 0)
