"""Standard scores for all of a table's columns of numbers."""

import numpy as np

from posonly.preprocessing._number_blocks import TableColumns, without_gaps

# Outliers set no scale: these quantiles stand in for what lies beyond them.
_BULK_QUANTILES = (0.002, 0.998)
_FLOAT32_LIMIT = 1e30  # leaves room for sums before a 32-bit float overflows
_N_SUMMARIES = 5


class StandardScores:
    """A missing number becomes the median, and is marked if training had any."""

    def __init__(self, columns: TableColumns, positions: np.ndarray) -> None:
        self.positions = positions
        self.marks_missing = np.empty(len(positions), dtype=bool)
        self._summaries = np.empty((len(positions), _N_SUMMARIES))
        for part, block in columns.blocks(positions):
            self.marks_missing[part] = np.isnan(block).any(axis=1)
            for places, finite in without_gaps(block, np.isfinite(block)):
                self._summaries[part.start + places] = _summaries(finite)

    def write(self, columns: TableColumns, out: np.ndarray, starts: np.ndarray) -> None:
        """Put each column's scores at its start in `out`, and its marks next to them."""
        for part, block in columns.blocks(self.positions):
            lowest, highest, median, centre, spread = self._summaries[part].T[:, :, None]
            missing = np.isnan(block)
            filled = np.where(missing, median, block)
            standard = (np.clip(filled, lowest, highest) - centre) / spread
            out[:, starts[part]] = np.clip(standard, -_FLOAT32_LIMIT, _FLOAT32_LIMIT).T
            marked = self.marks_missing[part]
            out[:, starts[part][marked] + 1] = missing[marked].T


def _summaries(finite: np.ndarray) -> np.ndarray:
    """Return the lowest, highest, median, centre and spread for each row of `finite`."""
    if finite.size == 0:
        finite = np.zeros((len(finite), 1))
    ordered = np.sort(finite, axis=1)  # quantiles are then quicker to find
    bulk = np.clip(finite, *np.quantile(ordered, _BULK_QUANTILES, axis=1, keepdims=True))
    spread = bulk.std(axis=1)
    is_flat = spread == 0
    spread[is_flat] = finite[is_flat].std(axis=1)
    spread[spread == 0] = 1
    median = np.median(ordered, axis=1)
    return np.column_stack([ordered[:, 0], ordered[:, -1], median, bulk.mean(axis=1), spread])
