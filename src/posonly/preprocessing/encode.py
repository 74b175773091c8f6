"""From a mixed table to numbers: standard scores, indicators of categories and weights of words."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils._set_output import _get_output_config
from sklearn.utils.validation import _check_feature_names_in, check_is_fitted, validate_data

from posonly._utils.bases import BaseEstimator, TransformerMixin
from posonly._utils.types import Features, Matrix, Sparse
from posonly.preprocessing.columns import (
    Categories,
    DenseRows,
    TableColumns,
    as_texts,
    validated_table,
    without_gaps,
)
from posonly.preprocessing.words import words_of

# In standard deviations. Few normal values lie beyond, and one that does would rule any distance.
_OUTLIER_LIMIT = 4
_MIN_CATEGORY_ROWS = 2  # a value seen once cannot help a held-out row
# Trees see each dense indicator, but every one takes memory in every row.
_MAX_DENSE_CATEGORIES = 50
# These two give up the rarest values and words to bound the size of a model.
_MAX_SPARSE_CATEGORIES = 50_000
MAX_WORDS = 50_000

# Outliers set no scale: these quantiles stand in for what lies beyond them.
_BULK_QUANTILES = (0.002, 0.998)
_FLOAT32_LIMIT = 1e30  # leaves room for sums before a 32-bit float overflows
_N_SUMMARIES = 5  # of a column of numbers: its lowest, highest, median, centre and spread


@dataclass(kw_only=True, eq=False, repr=False)
class NumericEncoder(TransformerMixin, BaseEstimator):
    """Prepare a mixed table for an SVM or any method that takes only numbers.

    Numbers are standardised and clipped at 4, missing ones filled and marked, and categories
    become indicators. The result is sparse if there are words or many categories, unless
    `set_output` asks for a data frame. A sparse matrix is numbers already, and passes as it is.

    Parameters
    ----------
    text_positions : sequence of int, default=()
        Columns of free text. Their words are weighted by TF-IDF [1]_.

    See Also
    --------
    AutoPUClassifier : Takes a mixed table as it is.

    References
    ----------
    .. [1] Salton and Buckley (1988). Term-weighting approaches in automatic text retrieval.
       Information Processing & Management 24(5). doi:10.1016/0306-4573(88)90021-0.

    Examples
    --------
    >>> NumericEncoder().fit_transform([[1, "a"], [1, "a"], [3, "b"], [3, "b"]])[0]
    array([-1.,  1.,  0.])
    """

    text_positions: Sequence[int] = ()

    def fit(self, X: Features, y: object = None) -> Self:
        """Learn each column's scale, categories or words. `y` is ignored."""
        self._expansion: Expansion | None = None
        if sparse.issparse(X):
            validate_data(self, X, skip_check_array=True)
            return self
        table = validated_table(self, X, reset=True)
        self._expansion = Expansion(table, self.text_positions)
        return self

    def transform(self, X: Features) -> Matrix:
        """Return the numbers and few categories in their order, then words and many categories."""
        check_is_fitted(self)
        if self._expansion is None:
            return _dense_if_frame_wanted(self, self._passed(X))
        table = validated_table(self, X, reset=False)
        dense, wide = self._expansion.expand(table)
        numbers = without_outliers(dense).astype(float)
        if wide is None:
            return numbers
        blocks = [sparse.csr_array(numbers), wide] if numbers.size else [wide]
        result = sparse.hstack(blocks, format="csr")
        return _dense_if_frame_wanted(self, result)

    def _passed(self, X: Features) -> Sparse:
        checked = validate_data(self, X, reset=False, accept_sparse="csr", ensure_all_finite=False)
        rows = sparse.csr_matrix(checked)
        # This constructor narrows 64-bit indices, which scikit-learn's trees refuse.
        return sparse.csr_matrix((rows.data, rows.indices, rows.indptr), shape=rows.shape)

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> np.ndarray:
        """Return names such as `age`, `age is missing`, `town = Leeds` and `notes has fever`."""
        check_is_fitted(self)
        column_names = _check_feature_names_in(self, input_features)
        if self._expansion is None:
            return column_names
        return np.array(self._expansion.names(column_names), dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        return tags


class TrainingVocabulary(SelectorMixin, BaseEstimator):
    """Drop the columns that are 0 throughout training, as if only those rows had been read.

    Words that only the test rows have then cannot affect a model, which would be leakage [1]_. A
    sparse matrix stays sparse, unless `set_output` asks for a data frame.

    Attributes
    ----------
    columns_ : array
        Positions of the kept columns.

    See Also
    --------
    NumericEncoder : Learns a vocabulary from free text.

    References
    ----------
    .. [1] Kaufman, Rosset, Perlich and Stitelman (2012). Leakage in data mining: formulation,
       detection, and avoidance. ACM TKDD 6(4). doi:10.1145/2382577.2382579.

    Examples
    --------
    >>> TrainingVocabulary().fit([[2, 0, 0], [0, 0, 1]]).transform([[3, 4, 5]])
    array([[3, 5]])
    """

    def fit(self, X: Features, y: object = None) -> Self:
        """Find the columns in use. `y` is ignored."""
        counts = self._read(X, reset=True)
        self.columns_ = np.flatnonzero(abs(counts).sum(axis=0))
        return self

    def transform(self, X: Features) -> Matrix:
        """Return the columns that were in use."""
        check_is_fitted(self)
        kept = self._read(X, reset=False)[:, self.columns_]
        if sparse.issparse(kept):
            return _dense_if_frame_wanted(self, kept)
        return kept

    def _read(self, X: Features, *, reset: bool) -> Matrix:
        return validate_data(
            self, X, reset=reset, accept_sparse=("csr", "csc"), ensure_all_finite=False
        )

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return np.isin(np.arange(self.n_features_in_), self.columns_)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class _Expanded(NamedTuple):
    dense: np.ndarray  # from the columns of numbers or of few categories, in their order
    wide: Sparse | None  # the other columns' blocks, side by side


class Expansion:
    """What was learnt of each column. `text` holds the positions of free text."""

    def __init__(self, table: DenseRows, text: Sequence[int]) -> None:
        columns = TableColumns(table)
        self._numbers = _StandardScores(columns, columns.of_numbers(apart_from=text))
        widths = np.zeros(table.shape[1], dtype=np.intp)
        widths[self._numbers.positions] = 1 + self._numbers.marks_missing

        self._others: dict[int, _Words | _Indicators] = {}
        for position in np.flatnonzero(widths == 0).tolist():
            column = columns.column(position)
            expander = _Words(column) if position in text else _Indicators(column)
            self._others[position] = expander
            widths[position] = expander.dense_width
        self._starts = np.append(0, np.cumsum(widths))  # of each column in the dense block
        self.n_wide_columns = int((widths == 0).sum())

    def expand(self, table: DenseRows) -> _Expanded:
        columns = TableColumns(table)
        starts = self._starts
        dense = np.empty((len(table), starts[-1]), dtype=np.float32)
        self._numbers.write(columns, dense, starts[self._numbers.positions])
        wide = []
        for position, expander in self._others.items():
            block = expander.expand(columns.column(position))
            if expander.dense_width:
                dense[:, starts[position] : starts[position + 1]] = block
            else:
                wide.append(sparse.csr_array(block))
        return _Expanded(dense, sparse.hstack(wide, format="csr") if wide else None)

    def exclusive_pairs(self) -> list[int]:
        """Pair off each column's dense indicators, and return the position of each pair's first."""
        spans = (self._starts[position : position + 2] for position in self._others)
        return [place for start, stop in spans for place in range(start, stop - 1, 2)]

    def names(self, column_names: Sequence[str]) -> list[str]:
        """Name the columns of the dense block, and then those of the wide one."""
        dense: list[str] = []
        wide: list[str] = []
        marked = set(self._numbers.positions[self._numbers.marks_missing])
        for position, name in enumerate(column_names):
            if position in self._others:
                expander = self._others[position]
                names = dense if expander.dense_width else wide
                names.extend(expander.names(name))
            elif position in marked:
                dense.extend([name, f"{name} is missing"])
            else:
                dense.append(name)
        return dense + wide


class _Indicators:
    """A column of categories. `dense_width` is 0 if their block is sparse."""

    def __init__(self, column: pd.Series) -> None:
        self._categories = Categories(column, _MAX_SPARSE_CATEGORIES)
        counts = np.bincount(self._categories.encode(column), minlength=self._categories.size)
        self._kept = np.flatnonzero(counts >= _MIN_CATEGORY_ROWS)
        if len(self._kept) == 0:
            self._kept = np.array([0])  # a table of such columns must still give a column
        self.dense_width = len(self._kept) if len(self._kept) <= _MAX_DENSE_CATEGORIES else 0

    def expand(self, column: pd.Series) -> Matrix:
        codes = self._categories.encode(column)
        if self.dense_width:
            return codes[:, None] == self._kept
        size = self._categories.size
        seen = np.flatnonzero(codes < size)
        ones = np.ones(len(seen), np.float32)
        indicators = sparse.csr_array((ones, (seen, codes[seen])), shape=(len(codes), size))
        return indicators[:, self._kept]

    def names(self, name: str) -> list[str]:
        descriptions = self._categories.descriptions()
        return [f"{name} {descriptions[code]}" for code in self._kept]


class _Words:
    dense_width = 0

    def __init__(self, column: pd.Series) -> None:
        self._vectoriser = TfidfVectorizer(
            analyzer=words_of, sublinear_tf=True, max_features=MAX_WORDS
        )
        try:
            self._vectoriser.fit(as_texts(column))
        except ValueError:
            raise ValueError(f"The text column {column.name!r} has no words.") from None

    def expand(self, column: pd.Series) -> Sparse:
        return self._vectoriser.transform(as_texts(column))

    def names(self, name: str) -> list[str]:
        return [f"{name} has {word}" for word in self._vectoriser.get_feature_names_out()]


class _StandardScores:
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


def without_outliers(standardised: np.ndarray) -> np.ndarray:
    return np.clip(standardised, -_OUTLIER_LIMIT, _OUTLIER_LIMIT)


def _dense_if_frame_wanted(transformer: TransformerMixin, result: Sparse) -> Matrix:
    """scikit-learn refuses to make a data frame of a sparse matrix."""
    container = _get_output_config("transform", transformer)["dense"]
    if container == "default":
        return result
    return result.toarray()
