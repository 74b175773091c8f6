"""Expand each column of a table into numbers: standard scores, indicators or weights of words."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer

from posonly._utils import Matrix, Sparse
from posonly.preprocessing._categories import Categories
from posonly.preprocessing._columns import DenseRows, as_numbers, columns_of, numbers_as_in_fit

# Outliers set no scale: these quantiles stand in for what lies beyond them.
_BULK_QUANTILES = (0.002, 0.998)
# In standard deviations. Few normal values lie beyond, and one that does would rule any distance.
_OUTLIER_LIMIT = 4
_FLOAT32_LIMIT = 1e30  # leaves room for sums before a 32-bit float overflows
_MIN_CATEGORY_ROWS = 2  # a value seen once cannot help a held-out row
# Trees see each dense indicator, but every one takes memory in every row.
_MAX_DENSE_CATEGORIES = 50
# These two give up the rarest values and words to bound the size of a model.
_MAX_SPARSE_CATEGORIES = 50_000
_MAX_WORDS = 50_000


class Expanded(NamedTuple):
    dense: list[np.ndarray]  # a block for each column of numbers or of few categories
    wide: Sparse | None  # the other columns' blocks, side by side


def without_outliers(standardised: np.ndarray) -> np.ndarray:
    return np.clip(standardised, -_OUTLIER_LIMIT, _OUTLIER_LIMIT)


class Expansion:
    """What was learnt of each column. `text` holds the positions of free text."""

    def __init__(self, table: DenseRows, text: Sequence[int]) -> None:
        self._expanders: list[_Expander] = []
        for position, column in enumerate(columns_of(table)):
            self._expanders.append(_Words(column) if position in text else _expander_for(column))

    def expand(self, table: DenseRows) -> Expanded:
        dense = []
        wide = []
        for expander, column in zip(self._expanders, columns_of(table), strict=True):
            block = expander.expand(column)
            if expander.is_wide:
                wide.append(sparse.csr_array(block))
            else:
                dense.append(block)
        return Expanded(dense, sparse.hstack(wide, format="csr") if wide else None)

    def names(self, column_names: Sequence[str]) -> list[str]:
        """Name the columns of the dense blocks, and then those of the wide one."""
        dense: list[str] = []
        wide: list[str] = []
        for expander, name in zip(self._expanders, column_names, strict=True):
            names = wide if expander.is_wide else dense
            names.extend(expander.names(name))
        return dense + wide


class _Expander(Protocol):
    is_wide: bool  # whether its block is sparse

    def expand(self, column: pd.Series) -> Matrix: ...

    def names(self, name: str) -> list[str]: ...


def _expander_for(column: pd.Series) -> _Expander:
    numbers = as_numbers(column)
    if numbers is None:
        return _Indicators(column)
    return _StandardScore(numbers)


class _StandardScore:
    """A missing number becomes the median, and is marked if training had any."""

    is_wide = False

    def __init__(self, numbers: np.ndarray) -> None:
        finite = numbers[np.isfinite(numbers)]
        if len(finite) == 0:
            finite = np.zeros(1)
        self._lowest = finite.min()
        self._highest = finite.max()
        self._median = np.median(finite)
        bulk = np.clip(finite, *np.quantile(finite, _BULK_QUANTILES))
        self._centre = bulk.mean()
        self._spread = bulk.std() or finite.std() or 1.0
        self._marks_missing = bool(np.isnan(numbers).any())

    def expand(self, column: pd.Series) -> np.ndarray:
        numbers = numbers_as_in_fit(column)
        missing = np.isnan(numbers)
        filled = np.where(missing, self._median, numbers)
        in_range = np.clip(filled, self._lowest, self._highest)
        standard = (in_range - self._centre) / self._spread
        block = [np.clip(standard, -_FLOAT32_LIMIT, _FLOAT32_LIMIT)]
        if self._marks_missing:
            block.append(missing)
        return np.column_stack(block).astype(np.float32)

    def names(self, name: str) -> list[str]:
        if self._marks_missing:
            return [name, f"{name} is missing"]
        return [name]


class _Indicators:
    def __init__(self, column: pd.Series) -> None:
        self._categories = Categories(column, _MAX_SPARSE_CATEGORIES)
        counts = np.bincount(self._categories.encode(column), minlength=self._categories.size)
        self._kept = np.flatnonzero(counts >= _MIN_CATEGORY_ROWS)
        if len(self._kept) == 0:
            self._kept = np.array([0])  # a table of such columns must still give a column
        self.is_wide = len(self._kept) > _MAX_DENSE_CATEGORIES

    def expand(self, column: pd.Series) -> Matrix:
        codes = self._categories.encode(column)
        size = self._categories.size
        seen = np.flatnonzero(codes < size)
        ones = np.ones(len(seen), np.float32)
        indicators = sparse.csr_array((ones, (seen, codes[seen])), shape=(len(codes), size))
        block = indicators[:, self._kept]
        return block if self.is_wide else block.toarray()

    def names(self, name: str) -> list[str]:
        descriptions = self._categories.descriptions()
        return [f"{name} {descriptions[code]}" for code in self._kept]


class _Words:
    is_wide = True

    def __init__(self, column: pd.Series) -> None:
        self._vectoriser = TfidfVectorizer(sublinear_tf=True, max_features=_MAX_WORDS)
        try:
            self._vectoriser.fit(_as_text(column))
        except ValueError:
            raise ValueError(f"The text column {column.name!r} has no words.") from None

    def expand(self, column: pd.Series) -> Sparse:
        return self._vectoriser.transform(_as_text(column))

    def names(self, name: str) -> list[str]:
        return [f"{name} has {word}" for word in self._vectoriser.get_feature_names_out()]


def _as_text(column: pd.Series) -> pd.Series:
    return column.astype(object).where(column.notna(), "").astype(str)
