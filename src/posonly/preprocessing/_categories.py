"""A code for each value of a column."""

import numpy as np
import pandas as pd

MAX_CATEGORIES = 1000  # more keep rarer values apart, but make every table of counts larger


class Categories:
    """Codes go to the values in the order met. Past `limit`, the rarest share the next code.

    Missing values have the last code, if training had any. An unseen value gets `size`.
    """

    def __init__(
        self, column: pd.Series, limit: int = MAX_CATEGORIES, weights: np.ndarray | None = None
    ) -> None:
        try:
            positions, self._values = _factorise(column)
        except TypeError as error:
            raise TypeError(
                f"In column {column.name!r}, each argument must be a string or a number: {error}."
            ) from None
        present = positions >= 0
        present_weights = None if weights is None else weights[present]
        counts = np.bincount(positions[present], present_weights, minlength=len(self._values))
        # Values tied at the limit are all pooled, so a column of IDs becomes one value.
        highest_pooled_count = np.sort(counts)[-limit] if len(counts) > limit else 0
        self._kept = counts > highest_pooled_count
        n_kept = int(self._kept.sum())
        self._codes = np.where(self._kept, np.cumsum(self._kept) - 1, n_kept)
        self._missing = n_kept if self._kept.all() else n_kept + 1
        self.size = self._missing if present.all() else self._missing + 1

    def encode(self, column: pd.Series) -> np.ndarray:
        positions, values = _factorise(column)
        # Both look-ups give -1 for what they lack, which picks the code appended at the end.
        in_training = self._values.get_indexer(values)
        codes = np.append(self._codes, self.size)[in_training]
        return np.append(codes, self._missing)[positions]

    def descriptions(self) -> list[str]:
        """Return, for each code, the words that follow the column's name to say what it means."""
        descriptions = [f"= {value}" for value in self._values[self._kept]]
        if not self._kept.all():
            descriptions.append("is rare")
        if self.size > self._missing:
            descriptions.append("is missing")
        return descriptions


def _factorise(column: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Return each row's position among the distinct values, or -1 if missing, and those values."""
    positions, values = pd.factorize(column.to_numpy(dtype=object))
    return positions, pd.Index(values, dtype=object)
