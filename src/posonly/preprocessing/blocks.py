"""A table in the forms that the automatic classifier's learners take."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.linalg import norm
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from posonly._utils.types import Rows, Sparse
from posonly.preprocessing.columns import joined_texts, without_columns
from posonly.preprocessing.encode import MAX_WORDS, Expansion, without_outliers
from posonly.preprocessing.words import words_of

# Trees and distances get a wide block as this many principal directions. More keep more of it,
# but slow both and dilute the other columns.
_N_DIRECTIONS = 40
_POWER_ITERATIONS = 2  # more make the directions more exact, at two passes over the block each
# In distances, a text or a column of many categories weighs as much as this many numbers. More
# helps where it holds the signal, and drowns the numbers where it does not.
_WEIGHT_OF_A_WIDE_COLUMN = 2

# Texts are scaled to one length, but this share of the shortest stay short of it. Otherwise one
# word in a title without an abstract would count for more than a whole abstract on the subject.
_SHARE_OF_SHORT_TEXTS = 0.25


class Documents(NamedTuple):
    """Each row's text, or its row of a sparse matrix."""

    words: Sparse  # their weights
    topics: np.ndarray  # their principal directions, centred, and of length 1


class FeatureBlocks(NamedTuple):
    plain: np.ndarray  # for trees: the dense columns, then a summary of `words`
    scaled: np.ndarray  # the same columns without outliers, for distances
    words: Sparse | None  # words and many categories, in full
    documents: Documents | None = None
    # Positions in `plain`. The indicator at each, and the one after it, are never both 1.
    exclusive_pairs: Sequence[int] = ()

    def folded(self) -> np.ndarray:
        """Return `plain` with each exclusive pair as one column of -1, 0 and 1.

        A tree that tries every threshold finds the same splits there, in half the time.
        """
        firsts = np.array(self.exclusive_pairs, dtype=np.intp)
        folded = np.delete(self.plain, firsts + 1, axis=1)
        folded[:, firsts - np.arange(len(firsts))] -= self.plain[:, firsts + 1]
        return folded


class FeatureMaker:
    """Makes `FeatureBlocks`. It sees no label, so fitting it on all rows leaks none to a fold.

    `text` holds the positions of the columns of free text. A row's texts are read as one, since a
    word means the same in a title as in an abstract.
    """

    def __init__(self, text: Sequence[int], seed: int) -> None:
        self._text = list(text)
        self._seed = seed
        self._expansion: Expansion | None = None
        self._reader: _TextReader | _SparseReader | None = None
        self._of_categories: _Summary
        self._of_words: _Summary

    def fit_transform(self, X: Rows) -> FeatureBlocks:
        words = None
        if sparse.issparse(X):
            self._reader = _SparseReader()
            words = self._reader.fit_transform(X)
        elif self._text:
            self._reader = _TextReader(self._text)
            words = self._reader.fit_transform(X)
        if not sparse.issparse(X) and X.shape[1] > len(self._text):
            self._expansion = Expansion(without_columns(X, self._text), text=())
        dense, categories = self._expand(X)

        if self._expansion is not None and categories is not None:
            variance = _variance_of_summary(self._expansion.n_wide_columns, dense)
            self._of_categories = _Summary(categories, variance, self._seed)
        if words is not None:
            variance = _variance_of_summary(len(self._text), dense)
            self._of_words = _Summary(words, variance, self._seed)
        return self._blocks(dense, categories, words)

    def transform(self, X: Rows) -> FeatureBlocks:
        words = None if self._reader is None else self._reader.transform(X)
        return self._blocks(*self._expand(X), words)

    def numbers(self, X: Rows) -> np.ndarray:
        """Return the rows' standardised columns, between which distances make sense."""
        return self.transform(X).scaled

    def _expand(self, X: Rows) -> tuple[np.ndarray, Sparse | None]:
        if self._expansion is None:
            return np.empty((X.shape[0], 0), dtype=np.float32), None
        return self._expansion.expand(without_columns(X, self._text))

    def _blocks(
        self, dense: np.ndarray, categories: Sparse | None, words: Sparse | None
    ) -> FeatureBlocks:
        pairs = [] if self._expansion is None else self._expansion.exclusive_pairs()
        if categories is None and words is None:
            return FeatureBlocks(dense, without_outliers(dense), None, None, pairs)
        narrow = [dense]
        wide = []
        documents = None
        if categories is not None:
            narrow.append(self._of_categories.of(categories))
            wide.append(categories)
        if words is not None:
            summary = self._of_words.of(words)
            narrow.append(summary)
            wide.append(words)
            documents = Documents(words, normalize(summary - self._of_words.centre))
        plain = np.hstack(narrow, dtype=np.float32)
        all_wide = sparse.hstack(wide, format="csr")
        return FeatureBlocks(plain, without_outliers(plain), all_wide, documents, pairs)


def _variance_of_summary(n_columns: int, dense: np.ndarray) -> float:
    """With no dense column to keep in proportion to, each direction gets about 1."""
    return _WEIGHT_OF_A_WIDE_COLUMN * n_columns if dense.size else _N_DIRECTIONS


class _TextReader:
    """The TF-IDF weights of all the words in a row's texts."""

    def __init__(self, positions: Sequence[int]) -> None:
        self._positions = positions
        self._vectoriser = TfidfVectorizer(
            analyzer=words_of, sublinear_tf=True, norm=None, max_features=MAX_WORDS
        )

    def fit_transform(self, X: Rows) -> Sparse:
        try:
            weights = self._vectoriser.fit_transform(joined_texts(X, self._positions))
        except ValueError:
            name = pd.DataFrame(X).columns[self._positions[0]]
            raise ValueError(f"The text column {name!r} has no words.") from None
        lengths = norm(weights, axis=1)
        self._full_length = np.quantile(lengths[lengths > 0], _SHARE_OF_SHORT_TEXTS)
        return self._scaled(weights)

    def transform(self, X: Rows) -> Sparse:
        return self._scaled(self._vectoriser.transform(joined_texts(X, self._positions)))

    def _scaled(self, weights: Sparse) -> Sparse:
        lengths = np.maximum(norm(weights, axis=1), self._full_length)
        return sparse.csr_array(sparse.diags_array(1 / lengths) @ weights)


class _SparseReader:
    """A sparse matrix is one wide block, whose largest columns are scaled down."""

    def fit_transform(self, X: Sparse) -> Sparse:
        peaks = abs(X).max(axis=0).toarray().ravel()
        # Counts and weights of words share a scale, which is kept; other columns may not.
        usual_peak = np.median(peaks[peaks > 0]) if peaks.any() else 1
        self._scales = 1 / np.maximum(peaks, usual_peak)
        return self.transform(X)

    def transform(self, X: Sparse) -> Sparse:
        return sparse.csr_array(X @ sparse.diags_array(self._scales))


class _Summary:
    """A wide block in few columns, so scaled that its rows have that total `variance`.

    A block that has few already stays as it is.
    """

    def __init__(self, wide: Sparse, variance: float, seed: int) -> None:
        self._directions: np.ndarray | None = None
        if wide.shape[1] > _N_DIRECTIONS:
            unit_rows = normalize(wide).astype(np.float32)
            count = min(_N_DIRECTIONS, wide.shape[0])
            *_, components = randomized_svd(
                unit_rows, count, n_iter=_POWER_ITERATIONS, random_state=seed
            )
            found_variance = (unit_rows @ components.T).var(axis=0).sum() or 1
            self._directions = components.T * np.sqrt(variance / found_variance)
        self.centre = self.of(wide).mean(axis=0)

    def of(self, wide: Sparse) -> np.ndarray:
        if self._directions is None:
            return wide.toarray(order="C")
        return normalize(wide) @ self._directions
