"""Any table or sparse matrix as the numbers that trees and linear models take."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from posonly.preprocessing._encoding import Categories, as_numbers, columns_of, numbers_as_in_fit

_DENSE_CATEGORIES = 50  # a column with more goes to the sparse block
_MAX_SPARSE_CATEGORIES = 50_000
_MAX_WORDS = 50_000
_COMPONENTS = 40


class Features(NamedTuple):
    plain: np.ndarray  # for trees
    scaled: np.ndarray  # the same columns, for distances
    words: Any  # sparse, or None


class _Number:
    def __init__(self, numbers: np.ndarray) -> None:
        finite = numbers[np.isfinite(numbers)]
        finite = finite if len(finite) else np.zeros(1)
        self._limits = finite.min(), finite.max()
        self._median = np.median(finite)
        bulk = np.clip(finite, *np.quantile(finite, [0.002, 0.998]))  # outliers set no scale
        self._centre, self._spread = bulk.mean(), bulk.std() or finite.std() or 1.0
        self._marks_missing = bool(np.isnan(numbers).any())

    def transform(self, column: pd.Series) -> np.ndarray:
        numbers = numbers_as_in_fit(column)
        missing = np.isnan(numbers)
        filled = np.clip(np.where(missing, self._median, numbers), *self._limits)
        standard = np.clip((filled - self._centre) / self._spread, -1e30, 1e30)
        return np.column_stack([standard, missing][: 1 + self._marks_missing]).astype(np.float32)


class _Indicators:
    def __init__(self, column: pd.Series) -> None:
        self._categories = Categories(column, _MAX_SPARSE_CATEGORIES)
        counts = np.bincount(self._categories.encode(column), minlength=self._categories.size)
        # A value seen once cannot help a held-out row.
        self._kept = np.flatnonzero(counts >= 2)

    def transform(self, column: pd.Series) -> Any:
        codes, size = self._categories.encode(column), self._categories.size
        rows = np.flatnonzero(codes < size)
        ones = np.ones(len(rows), np.float32)
        matrix = sparse.csr_array((ones, (rows, codes[rows])), shape=(len(codes), size))
        kept = matrix[:, self._kept if len(self._kept) else [0]]
        return kept.toarray() if len(self._kept) <= _DENSE_CATEGORIES else kept


class _Words:
    def __init__(self, column: pd.Series) -> None:
        self._vectoriser = TfidfVectorizer(sublinear_tf=True, max_features=_MAX_WORDS)
        try:
            self._vectoriser.fit(self._texts(column))
        except ValueError:
            raise ValueError(f"The text column {column.name!r} has no words.") from None

    def _texts(self, column: pd.Series) -> pd.Series:
        return column.astype(object).where(column.notna(), "").astype(str)

    def transform(self, column: pd.Series) -> Any:
        return self._vectoriser.transform(self._texts(column))


class FeatureMaker:
    """It never sees a label, so fitting it on all rows leaks none between folds."""

    def __init__(self, X: Any, text: Sequence[int], seed: int) -> None:
        self._makers: list[_Number | _Indicators | _Words] = []
        if sparse.issparse(X):
            peak = abs(X).max(axis=0).toarray().ravel()
            # Counts and weights of words share a scale; other sparse columns may not.
            self._column_scale = 1 / np.maximum(
                peak, np.median(peak[peak > 0]) if peak.any() else 1
            )
        else:
            for i, column in enumerate(columns_of(X)):
                numbers = None if i in text else as_numbers(column)
                categorical = _Words if i in text else _Indicators
                self._makers.append(categorical(column) if numbers is None else _Number(numbers))
        self._basis = None
        dense, words = self.blocks(X)
        if words is not None and words.shape[1] > _COMPONENTS:
            unit = normalize(words).astype(np.float32)
            count = min(_COMPONENTS, X.shape[0])
            self._basis = randomized_svd(unit, count, n_iter=2, random_state=seed)[2].T
            # In distances, a text or a column of many categories weighs as two numbers.
            variance = 2 * (len(self._makers) - len(dense)) if dense else count
            self._basis *= np.sqrt(variance / ((unit @ self._basis).var(axis=0).sum() or 1))

    def blocks(self, X: Any) -> tuple[list[np.ndarray], Any]:
        if sparse.issparse(X):
            return [], sparse.csr_array(X @ sparse.diags_array(self._column_scale))
        blocks = [m.transform(c) for m, c in zip(self._makers, columns_of(X), strict=True)]
        wide = [sparse.csr_array(block) for block in blocks if sparse.issparse(block)]
        dense = [block for block in blocks if not sparse.issparse(block)]
        return dense, sparse.hstack(wide, format="csr") if wide else None

    def transform(self, X: Any) -> Features:
        dense, words = self.blocks(X)
        if words is not None:
            few = self._basis is None
            dense.append(words @ np.eye(words.shape[1]) if few else normalize(words) @ self._basis)
        plain = np.hstack(dense, dtype=np.float32)
        return Features(plain, np.clip(plain, -4, 4), words)
