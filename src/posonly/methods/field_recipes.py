"""The short recipes that other fields use: Rocchio for papers, the balanced forest for species.

Each takes a table as it is, with its free text, categories and gaps. They are as published, to
serve as rivals. The automatic classifier has its own variants, which leave out whole groups.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn import config_context
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfVectorizer
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import InputTags
from sklearn.utils.sparsefuncs import mean_variance_axis

from posonly._utils.types import Features, Matrix, Rows, Sparse
from posonly._utils.validation import SEED_LIMIT, Seed, generator, positions_of
from posonly.methods.base import ProbabilisticPUClassifier, parameter, read_numbers
from posonly.methods.outputs import log_odds_of_vote
from posonly.preprocessing.columns import (
    DenseRows,
    free_text_positions,
    joined_texts,
    validated_table,
    without_columns,
)
from posonly.preprocessing.encode import Expansion, NumericEncoder
from posonly.preprocessing.words import words_of

_LEAST_ROWS_OF_A_WORD = 2  # a word in one row links it to no other


class TableClassifier(ProbabilisticPUClassifier):
    """A variant supplies `_fit` and `_decide`, which get the table, or a CSR matrix of floats."""

    text_columns: Sequence[str | int] | None

    def _read(self, X: Features, *, reset: bool) -> Rows:
        if reset:
            self._is_sparse = sparse.issparse(X)
        if self._is_sparse:
            return sparse.csr_array(read_numbers(self, X, reset=reset))
        if sparse.issparse(X):
            X = sparse.csr_array(X).toarray()
        return validated_table(self, X, reset=reset)

    def _input_tags(self) -> InputTags:
        return InputTags(sparse=True, allow_nan=True, string=True)

    def _text_positions(self, table: DenseRows) -> list[int]:
        if self.text_columns is None:
            return free_text_positions(table)
        names = list(getattr(self, "feature_names_in_", pd.DataFrame(table).columns))
        return positions_of(self.text_columns, names, "text")


@dataclass(kw_only=True, eq=False, repr=False)
class RocchioClassifier(TableClassifier):
    """Score a row along the mean of P less the mean of U (Rocchio 1971).

    A row's texts are joined, and weighted by sublinear TF-IDF, without English stop words or
    words that only one row has. Other columns are standardised, and beside text each varies as
    much as the word that varies most. A sparse matrix is taken as it is. `sample_weight`
    enters only the two means.

    It runs under either scheme. The score is 0 halfway between the two means. Its probabilities
    only keep that order: they are not calibrated for a row drawn like the unlabelled ones. It has
    no `prior_`.

    Parameters
    ----------
    text_columns : sequence of names or positions, or None, default=None
        Columns of free text. None finds them by their look.

    See Also
    --------
    BalancedForestClassifier : The like recipe for columns of numbers.
    AutoPUClassifier : Blends several learners, and estimates the prior.

    References
    ----------
    .. [1] Rocchio (1971). Relevance feedback in information retrieval. In Salton (ed.), The SMART
       Retrieval System, 313-323. Prentice-Hall.

    Examples
    --------
    >>> titles = [["trial of aspirin"], ["aspirin in stroke"], ["soil maps"], ["maps of rivers"]]
    >>> model = RocchioClassifier(text_columns=[0]).fit(titles, [1, 0, 0, 0])
    >>> model.predict(titles)
    array([1, 1, 0, 0])
    """

    text_columns: Sequence[str | int] | None = None

    def _fit(self, X: Rows, labelled: np.ndarray, weights: np.ndarray) -> None:
        self._space = None if self._is_sparse else VectorSpace(self._text_positions(X))
        vectors = X if self._space is None else self._space.fit_transform(X)
        known, unlabelled = (
            weights[side] @ vectors[side] / weights[side].sum() for side in (labelled, ~labelled)
        )
        self._direction = known - unlabelled
        self._halfway = (known + unlabelled) @ self._direction / 2

    def _decide(self, X: Rows) -> np.ndarray:
        vectors = X if self._space is None else self._space.transform(X)
        return vectors @ self._direction - self._halfway


class VectorSpace:
    """The weights of a row's words, and then its other columns."""

    def __init__(self, text_positions: list[int]) -> None:
        self._text_positions = text_positions
        self._vectoriser: TfidfVectorizer | None = None
        self._encoder: NumericEncoder | None = None
        self._scale_of_others = 1.0

    def fit_transform(self, table: DenseRows) -> Matrix:
        words = self._learn_words(table) if self._text_positions else None
        if len(self._text_positions) < table.shape[1]:
            encoder = NumericEncoder().set_output(transform="default")
            self._encoder = encoder.fit(without_columns(table, self._text_positions))
        return self._beside_others(words, table)

    def transform(self, table: DenseRows) -> Matrix:
        if self._vectoriser is None:
            return self._beside_others(None, table)
        words = self._vectoriser.transform(joined_texts(table, self._text_positions))
        return self._beside_others(words, table)

    def _learn_words(self, table: DenseRows) -> Sparse:
        self._vectoriser = TfidfVectorizer(
            analyzer=_content_words, sublinear_tf=True, min_df=_LEAST_ROWS_OF_A_WORD
        )
        try:
            words = self._vectoriser.fit_transform(joined_texts(table, self._text_positions))
        except ValueError:
            raise ValueError("No two rows of the text share a word, stop words apart.") from None
        # At their own scale, a few numbers would drown thousands of words.
        _, variances = mean_variance_axis(words, axis=0)
        self._scale_of_others = float(np.sqrt(variances.max())) or 1.0
        return words

    def _beside_others(self, words: Sparse | None, table: DenseRows) -> Matrix:
        if self._encoder is None:
            return sparse.csr_array(words)
        others = self._encoder.transform(without_columns(table, self._text_positions))
        others = others * self._scale_of_others
        return others if words is None else _side_by_side(words, others)


def _content_words(text: str) -> list[str]:
    return [word for word in words_of(text) if word not in ENGLISH_STOP_WORDS]


def _side_by_side(*blocks: Matrix) -> Sparse:
    return sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")


@dataclass(kw_only=True, eq=False, repr=False)
class BalancedForestClassifier(TableClassifier):
    """A random forest whose trees each see as many rows of U as of P (Chen et al. 2004).

    Each tree is grown in full on a bootstrap of P and as many rows of U, drawn with replacement.
    A split tries the square root of the number of columns. Ecologists know it as the down-sampled
    random forest [2]_. Categories become indicators, and free text TF-IDF.

    It runs under either scheme. Its probabilities are those of P against U with the two weighted
    equally: they are not calibrated for a row drawn like the unlabelled ones. It has no `prior_`.
    A tree remembers the rows that it drew, so score training rows out of fold, as `assess` does.

    Parameters
    ----------
    n_estimators : int, default=300
        The number of trees.
    text_columns : sequence of names or positions, or None, default=None
        Columns of free text. None finds them by their look.
    random_state : int, generator or None, default=None

    See Also
    --------
    PUBaggingClassifier : Gives all of P to every model, and takes any classifier.
    RocchioClassifier : The like recipe for text.

    References
    ----------
    .. [1] Chen, Liaw and Breiman (2004). Using random forest to learn imbalanced data. Technical
       report 666, Department of Statistics, University of California, Berkeley.
    .. [2] Valavi, Elith, Lahoz-Monfort and Guillera-Arroita (2021). Modelling species
       presence-only data with random forests. Ecography 44(12). doi:10.1111/ecog.05615

    Examples
    --------
    >>> X, s = [[1.0]] * 40 + [[0.0]] * 60, [1] * 20 + [0] * 80
    >>> BalancedForestClassifier(random_state=0).fit(X, s).predict([[1.0], [0.0]])
    array([1, 0])
    """

    n_estimators: int = parameter(300, least=1)
    text_columns: Sequence[str | int] | None = None
    random_state: Seed = None

    _least_rows = 2  # a bootstrap of one row is always the same

    def _fit(self, X: Rows, labelled: np.ndarray, weights: np.ndarray) -> None:
        rng = generator(self.random_state)
        self._expansion = None if self._is_sparse else Expansion(X, self._text_positions(X))
        numbers = self._numbers(X)
        shape = self.n_estimators, int(labelled.sum())
        draws = [
            rng.choice(np.flatnonzero(side), shape, p=weights[side] / weights[side].sum())
            for side in (labelled, ~labelled)
        ]
        # The trees share one stream: making one for each would take as long as a small tree.
        stream = np.random.RandomState(rng.integers(SEED_LIMIT))
        with config_context(skip_parameter_validation=True):
            self._trees = [_grow(numbers, labelled, drawn, stream) for drawn in np.hstack(draws)]

    def _decide(self, X: Rows) -> np.ndarray:
        numbers = self._numbers(X)
        votes = np.zeros(X.shape[0])
        for tree in self._trees:
            votes += tree.predict_proba(numbers, check_input=False)[:, 1]
        return log_odds_of_vote(votes / len(self._trees))

    def _numbers(self, X: Rows) -> Matrix:
        """Return what a tree takes unchecked: 32-bit floats, with 32-bit indices if sparse."""
        if self._expansion is not None:
            dense, wide = self._expansion.expand(X)
            if wide is None:
                return dense
            X = _side_by_side(dense, wide)
        rows = sparse.csr_matrix(X, dtype=np.float32)
        return sparse.csr_matrix((rows.data, rows.indices, rows.indptr), shape=rows.shape)


def _grow(
    numbers: Matrix, labelled: np.ndarray, drawn: np.ndarray, stream: np.random.RandomState
) -> DecisionTreeClassifier:
    rows, repeats = np.unique(drawn, return_counts=True)
    sample = numbers[rows]
    if not isinstance(sample, np.ndarray):
        sample = sample.tocsc()
    tree = DecisionTreeClassifier(max_features="sqrt", random_state=stream)
    return tree.fit(sample, labelled[rows], sample_weight=repeats, check_input=False)
