"""A weighted sum of networks as one table per distinct edge."""

import numpy as np

from posonly._utils import kernel
from posonly.methods.bayes.kernels._networks import Networks
from posonly.preprocessing import Coded


class Pooled:
    """Each `Networks` counts as the mean of its models, times its weight."""

    def __init__(self, members: list[tuple[Networks, float]], sizes: np.ndarray) -> None:
        n = len(sizes)
        keys = [np.arange(n) * (n + 1) + networks.parents + 1 for networks, _ in members]
        distinct = np.unique(np.concatenate(keys))
        columns, parents = np.divmod(distinct, n + 1)
        lengths = (sizes[columns] + 1) * np.append(1, sizes + 1)[parents]
        starts = np.cumsum(lengths) - lengths
        self._tables, self._constant = np.zeros(lengths.sum()), 0.0
        for (networks, weight), key in zip(members, keys, strict=True):
            edges = np.searchsorted(distinct, key.ravel())
            spans = starts[edges], networks.offsets.ravel(), lengths[edges]
            _add_tables(self._tables, networks.ratios * (weight / len(key)), *spans)
            self._constant += weight * networks.prior_log_odds.mean()
        widths = (sizes[columns] + 1) * (parents > 0)
        self._edges = np.column_stack([columns, np.maximum(parents - 1, 0), widths, starts])

    def score(self, rows: Coded) -> np.ndarray:
        return self._constant + _sum(rows.codes, self._edges.astype(np.uint64), self._tables.copy())


@kernel
def _add_tables(
    target: np.ndarray, source: np.ndarray, to: np.ndarray, at: np.ndarray, lengths: np.ndarray
) -> None:
    for table in range(len(to)):
        for cell in range(lengths[table]):
            target[to[table] + cell] += source[at[table] + cell]


@kernel
def _sum(codes: np.ndarray, edges: np.ndarray, tables: np.ndarray) -> np.ndarray:
    scores = np.zeros(codes.shape[1])
    for start in range(0, len(scores), 2048):
        first, stop = np.uint64(start), np.uint64(min(start + 2048, len(scores)))
        for edge in range(len(edges)):
            i, above, width, at = edges[edge, 0], edges[edge, 1], edges[edge, 2], edges[edge, 3]
            for row in range(first, stop):
                scores[row] += tables[at + codes[above, row] * width + codes[i, row]]
    return scores
