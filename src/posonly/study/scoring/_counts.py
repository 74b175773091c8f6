"""The stored counts of many folds, as a metric gets them."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace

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

    @property
    def positives(self) -> np.ndarray:
        return self.found + self.missed

    @property
    def negatives(self) -> np.ndarray:
        return self.fp_u + self.tn_u

    @property
    def has_both_classes(self) -> np.ndarray:
        return (self.positives > 0) & (self.negatives > 0)


def counts_of(columns: Mapping[str, np.ndarray], unlabelled_only: bool) -> Counts:
    """Copy the columns of `StoredCounts`, for all held-out rows or for the unlabelled ones."""
    counts = Counts(*(np.array(columns[field.name], dtype=float) for field in fields(Counts)))
    if not unlabelled_only:
        return counts
    return replace(
        counts,
        tp_p=np.zeros_like(counts.tp_p),
        fn_p=np.zeros_like(counts.fn_p),
        auc=np.array(columns["auc_u"], dtype=float),
    )


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """0 where `bottom` is 0."""
    return np.divide(top, bottom, out=np.zeros(len(top)), where=bottom > 0)
