"""Rows as the small integer codes that counting takes."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Coded:
    """Column `i` takes the codes below `sizes[i]`; `sizes[i]` itself is an unseen value."""

    codes: np.ndarray  # (n_columns, n_rows), uint16
    sizes: np.ndarray

    @property
    def shape(self) -> tuple[int, int]:
        """That of the table, which has a row per example."""
        n_columns, n_rows = self.codes.shape
        return n_rows, n_columns

    def rows(self, index: np.ndarray) -> "Coded":
        return Coded(self.codes.take(index, axis=1), self.sizes)
