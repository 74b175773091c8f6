"""The model of a review, which learns again after every answer.

The automatic classifier takes too long for that, since it scores every row out of fold. Here the
columns are prepared once, and a fit is a linear model on a bounded sample, with small trees beside
it where there are columns other than text.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri
from scipy.stats import iqr
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, TfidfTransformer, TfidfVectorizer
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC
from sklearn.utils import gen_batches
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import ThreadpoolController

from posonly._utils.types import Rows, Sparse
from posonly.auto.learners import gaussian_kernels
from posonly.preprocessing.blocks import FeatureBlocks, FeatureMaker
from posonly.preprocessing.columns import as_numbers, joined_texts, without_columns
from posonly.preprocessing.encode import MAX_WORDS
from posonly.preprocessing.words import words_of

_BATCH_ROWS = 20_000  # scored at once, which bounds the memory
_MOST_ROWS_A_KIND = 4000  # of the known, the confirmed and the refuted, in one fit

_STEM_LETTERS = 6  # "randomised" and "randomization" are one word, in any language with endings
_N_TOPICS = 25
_MOST_ROWS_FOR_TOPICS = 20_000
_TOPIC_GAMMA = 1.5  # of a Gaussian kernel between rows of length 1
_SHARE_OF_TOPICS = 0.3  # in the likeness of two texts; their words have the rest
_N_KERNELS = 200

# In a text, the words of a few positives say more than those of many negatives.
_TEXT_C = 0.11
_TEXT_POSITIVES_WEIGH = 20.0  # times the negatives, in all
_FEWEST_NEGATIVES_FOR_TEXT = 30  # unlabelled rows make up this number, or that of the positives
_SPREAD_OF_TEXT_LOG_ODDS = 1.5  # an SVM's margins have no scale of their own
_LEAST_SPREAD = 0.1  # beside other columns, a text has only as much as it is seen to earn

_MOST_TELLING_WORDS = 6  # of one row; more would only clutter it
_LEAST_SHARE_OF_BEST = 0.15  # of the rise that the row's most telling word gives
_LEAST_LIFT_OF_A_WORD = 1.5

# Amounts of money often span several powers of ten. Standardised, most rows then look alike.
_LEAST_SPREAD_OF_BULK = 0.5  # the interquartile range, in standard deviations
_LEVELS = np.linspace(0.001, 0.999, 500)  # of the quantiles that stand for a column

_COLUMNS_C = 2.0
_SCALE_OF_LINEAR_PART = 0.25  # beside the kernels, whose rows have a length of about 1
_SURPLUS_UNLABELLED = 2000  # beyond the number of positives
_N_BINS = 48
_BOOSTING = {"max_iter": 30, "learning_rate": 0.2, "max_leaf_nodes": 8, "max_bins": _N_BINS}
_LEAF_PENALTY = 10
_SHARE_OF_TREES = 0.35
_FEWEST_POSITIVES_FOR_TREES = 30
# Beside text, the other columns are given half their full weight by so many positives.
_POSITIVES_FOR_HALF_WEIGHT = 50

# An answer is about the rows that are left, which P may not resemble, and a no is sure.
_WEIGHT_OF_CONFIRMED = 8.0
_WEIGHT_OF_REFUTED = 4.0

_TIE_BREAK = 1e-9  # at random, since a table's own order may follow the class, or the date

_THREADS = ThreadpoolController()


class Evidence(NamedTuple):
    """What is known of each row. One that is none of these, such as an unsure one, is left out."""

    known: np.ndarray
    confirmed: np.ndarray
    refuted: np.ndarray
    unread: np.ndarray


class _Texts(NamedTuple):
    words: Sparse
    topics: np.ndarray


class _Prepared(NamedTuple):
    texts: _Texts | None
    columns: FeatureBlocks | None


class Finder:
    """A table, prepared for many fits. `text` holds the positions of the columns of free text."""

    def __init__(self, X: Rows, text: Sequence[int], seed: int) -> None:
        self._text = list(text)
        self._seed = seed
        self._reader: _Reader | None = None
        self._maker: _ColumnMaker | None = None
        texts = columns = None
        if self._text or sparse.issparse(X):
            self._reader = _Reader(self._text, seed)
            texts = self._reader.fit_transform(X)
            n_kernels = min(_N_KERNELS, X.shape[0])
            kernels = Nystroem(gamma=_TOPIC_GAMMA, n_components=n_kernels, random_state=seed)
            self._topic_kernels = kernels.fit(texts.topics)
        if not sparse.issparse(X) and X.shape[1] > len(self._text):
            self._maker = _ColumnMaker(seed)
            columns = self._maker.fit_transform(without_columns(X, self._text))
            kernels = gaussian_kernels(columns.scaled, _N_KERNELS, seed)
            self._column_kernels = kernels.fit(columns.scaled)
        self._rows = _Prepared(texts, columns)
        # Samples are the first rows of one shuffle, so one more answer hardly changes them.
        self._shuffled = np.random.default_rng(seed).permutation(X.shape[0])

    def prepare(self, X: Rows) -> _Prepared:
        """Give the rows of another table the form of these."""
        return _Prepared(
            self._reader.transform(X) if self._reader else None,
            self._maker.transform(without_columns(X, self._text)) if self._maker else None,
        )

    def fit(self, evidence: Evidence) -> "Model":
        n_positives = int((evidence.known | evidence.confirmed).sum())
        texts, columns = self._rows
        of_texts = of_columns = None
        if n_positives and (evidence.refuted | evidence.unread).any():
            if texts:
                n_presumed = max(n_positives, _FEWEST_NEGATIVES_FOR_TEXT) - evidence.refuted.sum()
                sample = self._sample(evidence, n_presumed)
                spread = _SPREAD_OF_TEXT_LOG_ODDS
                if columns:
                    spread = np.clip(_separation(texts.words, sample), _LEAST_SPREAD, spread)
                of_texts = _TextModel(texts, self._topic_kernels, sample, spread, self._seed)
            if columns:
                sample = self._sample(evidence, n_positives + _SURPLUS_UNLABELLED)
                of_columns = _ColumnModel(columns, self._column_kernels, sample, self._seed)
        weight = n_positives / (n_positives + _POSITIVES_FOR_HALF_WEIGHT) if texts else 1.0
        model = Model(self._rows, len(self._shuffled), of_texts, of_columns, weight)
        model.scores += _TIE_BREAK * self._shuffled / len(self._shuffled)
        return model

    def telling_words(self, model: "Model", evidence: Evidence) -> "TellingWords | None":
        """Only a table with columns of text has any."""
        texts = self._rows.texts
        if not (self._text and self._reader and texts and model.of_texts):
            return None
        positive = evidence.known | evidence.confirmed
        return TellingWords(texts.words, self._reader.stems, model.of_texts.on_words, positive)

    def _sample(self, evidence: Evidence, n_presumed: int) -> "_Sample":
        """So many unread rows are presumed negative."""
        most_unread = np.clip(n_presumed, 0, _MOST_ROWS_A_KIND + _SURPLUS_UNLABELLED)
        limits = [_MOST_ROWS_A_KIND] * 3 + [most_unread]
        parts = [
            self._shuffled[is_of_kind[self._shuffled]][:limit]
            for is_of_kind, limit in zip(evidence, limits, strict=True)
        ]
        rows = np.concatenate(parts)
        return _Sample(rows, Evidence(*(is_of_kind[rows] for is_of_kind in evidence)))


class _Sample(NamedTuple):
    rows: np.ndarray
    kinds: Evidence

    @property
    def positive(self) -> np.ndarray:
        return self.kinds.known | self.kinds.confirmed


class Model:
    """One fit. Its scores are about log odds, up to a constant. With no positive, they are 0."""

    def __init__(
        self,
        rows: _Prepared,
        n_rows: int,
        of_texts: "_TextModel | None",
        of_columns: "_ColumnModel | None",
        weight_of_columns: float,
    ) -> None:
        self.of_texts = of_texts
        self._of_columns = of_columns
        self._weight_of_columns = weight_of_columns
        self.scores = self.score(rows, n_rows)

    def score(self, rows: _Prepared, n_rows: int) -> np.ndarray:
        scores = np.zeros(n_rows)
        if self.of_texts and rows.texts:
            scores += self.of_texts.score(rows.texts)
        if self._of_columns and rows.columns:
            scores += self._weight_of_columns * self._of_columns.score(rows.columns)
        return scores


class TellingWords:
    """The words that raise a row's score most, of those that set the positives apart.

    The weights alone would not do, since they also favour "the", and words of a single positive.
    """

    def __init__(
        self, words: Sparse, stems: np.ndarray, weights: np.ndarray, positive: np.ndarray
    ) -> None:
        n_rows, n_words = words.shape
        n_positives = int(positive.sum())
        n_having = np.bincount(words[np.flatnonzero(positive)].indices, minlength=n_words)
        share_of_all = np.bincount(words.indices, minlength=n_words) / n_rows
        is_commoner = n_having / n_positives >= _LEAST_LIFT_OF_A_WORD * share_of_all
        self._weights = weights * (is_commoner & (n_having >= min(2, n_positives)))
        self._words = words
        self._stems = stems

    def stems_of(self, row: int) -> set[str]:
        words = self._words[[row]]
        rises = words.data * self._weights[words.indices]
        best = np.argsort(-rises)[:_MOST_TELLING_WORDS]
        best = best[rises[best] > _LEAST_SHARE_OF_BEST * rises.max(initial=0)]
        stems = self._stems[words.indices[best]]
        return {stem for stem in stems if not stem.isdecimal()} - ENGLISH_STOP_WORDS


class _ColumnMaker:
    """The columns other than text. One with a long tail is given by its normal scores."""

    def __init__(self, seed: int) -> None:
        self._maker = FeatureMaker([], seed)

    def fit_transform(self, X: Rows) -> FeatureBlocks:
        self._quantiles: dict[int, np.ndarray] = {}  # of the long-tailed columns, by position
        for position, (_, column) in enumerate(pd.DataFrame(X).items()):
            numbers = as_numbers(column)
            if numbers is not None and np.isfinite(numbers).any():
                quantiles = np.quantile(numbers[np.isfinite(numbers)], _LEVELS)
                if 0 < iqr(quantiles) < _LEAST_SPREAD_OF_BULK * quantiles.std():
                    self._quantiles[position] = quantiles
        return self._maker.fit_transform(self._with_normal_scores(X))

    def transform(self, X: Rows) -> FeatureBlocks:
        return self._maker.transform(self._with_normal_scores(X))

    def _with_normal_scores(self, X: Rows) -> Rows:
        if not self._quantiles:
            return X
        frame = pd.DataFrame(X).copy(deep=False)
        for position, quantiles in self._quantiles.items():
            numbers = as_numbers(frame.iloc[:, position])
            if numbers is not None:  # otherwise it is empty
                frame.isetitem(position, np.interp(numbers, quantiles, ndtri(_LEVELS)))
        return frame


class _Reader:
    """The words and topics of a row's texts. A sparse matrix is taken for counts of words."""

    def __init__(self, positions: Sequence[int], seed: int) -> None:
        self._positions = positions
        self._seed = seed
        self._weigher = TfidfTransformer()
        if positions:
            self._weigher = TfidfVectorizer(
                analyzer=_stems_of, sublinear_tf=True, max_features=MAX_WORDS
            )

    def fit_transform(self, X: Rows) -> _Texts:
        try:
            words = self._weigher.fit_transform(self._documents(X))
        except ValueError:
            raise ValueError("The columns of free text have no words.") from None
        # A word of one row links it to no other.
        self._shared = np.bincount(words.indices, minlength=words.shape[1]) > 1
        self._shared |= ~self._shared.any()
        words = self._without_lone_words(words)

        some = np.random.default_rng(self._seed).permutation(X.shape[0])[:_MOST_ROWS_FOR_TOPICS]
        *_, self._directions = randomized_svd(words[some], _N_TOPICS, random_state=self._seed)
        self._centre = words.mean(axis=0) @ self._directions.T
        return self._with_topics(words)

    def transform(self, X: Rows) -> _Texts:
        words = self._weigher.transform(self._documents(X))
        return self._with_topics(self._without_lone_words(words))

    @cached_property
    def stems(self) -> np.ndarray:
        """One for each column of the words. A sparse matrix has none."""
        return self._weigher.get_feature_names_out()[self._shared]

    def _documents(self, X: Rows) -> list[str] | Sparse:
        return joined_texts(X, self._positions) if self._positions else X

    def _without_lone_words(self, words: Sparse) -> Sparse:
        return sparse.csr_array(normalize(words[:, self._shared]))

    def _with_topics(self, words: Sparse) -> _Texts:
        return _Texts(words, normalize(words @ self._directions.T - self._centre))


def stem_of(word: str) -> str:
    return word[:_STEM_LETTERS]


def _stems_of(text: str) -> list[str]:
    return list(map(stem_of, words_of(text)))


def _separation(words: Sparse, sample: _Sample) -> float:
    """Return by how many deviations a positive is more like the other ones than any row is."""
    positives = words[sample.rows[sample.positive]]
    n_positives = positives.shape[0]
    if n_positives < 2:
        return np.inf
    # Words that all rows have say nothing, so the mean row is taken off.
    mean = words.mean(axis=0)
    total = positives.sum(axis=0)
    of_all = words @ (total / n_positives - mean)
    to_others = (positives @ total - (positives * positives).sum(axis=1)) / (n_positives - 1)
    of_positives = to_others - positives @ mean
    return float((of_positives.mean() - of_all.mean()) / (of_all.std() or 1))


class _TextModel:
    """A linear SVM on the words, and on Gaussian kernels of the topics."""

    def __init__(
        self, texts: _Texts, kernels: Nystroem, sample: _Sample, spread: float, seed: int
    ) -> None:
        of_words, of_topics = np.sqrt([1 - _SHARE_OF_TOPICS, _SHARE_OF_TOPICS])
        likeness = kernels.transform(texts.topics[sample.rows])
        design = _side_by_side([of_words * texts.words[sample.rows], of_topics * likeness])
        weights = _balanced(np.ones(len(sample.rows)), sample.positive, _TEXT_POSITIVES_WEIGH)
        svm = LinearSVC(C=_TEXT_C, dual=False, tol=1e-3, random_state=seed)
        svm.fit(design, sample.positive, sample_weight=weights)

        on_words, on_topics = np.split(svm.coef_[0], [texts.words.shape[1]])
        self._kernels = kernels
        self.on_words = of_words * on_words
        self._on_topics = of_topics * on_topics
        margins = self._margins(texts)
        self._centre = margins.mean()
        self._scale = spread / (margins.std() or 1)

    def score(self, texts: _Texts) -> np.ndarray:
        return self._scale * (self._margins(texts) - self._centre)

    def _margins(self, texts: _Texts) -> np.ndarray:
        by_topics = _kernel_sums(self._kernels, texts.topics, self._on_topics)
        return texts.words @ self.on_words + by_topics


class _ColumnModel:
    """Logistic regression on the columns and on Gaussian kernels of them, and boosted trees."""

    def __init__(self, X: FeatureBlocks, kernels: Nystroem, sample: _Sample, seed: int) -> None:
        kinds = sample.kinds
        weights = np.select(
            [kinds.confirmed, kinds.refuted], [_WEIGHT_OF_CONFIRMED, _WEIGHT_OF_REFUTED], 1
        )
        weights = _balanced(weights, sample.positive, 1)
        numbers = X.scaled[sample.rows].astype(float)
        design = np.hstack([_SCALE_OF_LINEAR_PART * numbers, kernels.transform(numbers)])
        ends = [numbers.shape[1], design.shape[1]]
        if X.words is not None:  # the indicators of many categories
            design = _side_by_side([design, X.words[sample.rows]])
        # scikit-learn 1.10 deprecates `C`, and 1.9 lacks its successor. Weights do the same.
        linear = LogisticRegression(max_iter=1000, tol=1e-3)
        linear.fit(design, sample.positive, sample_weight=_COLUMNS_C * weights)
        self._kernels = kernels
        self._intercept = linear.intercept_[0]
        self._on_numbers, self._on_kernels, self._on_categories = np.split(linear.coef_[0], ends)

        self._trees = None
        if sample.positive.sum() >= _FEWEST_POSITIVES_FOR_TREES:
            self._trees = HistGradientBoostingClassifier(
                **_BOOSTING,
                l2_regularization=_LEAF_PENALTY,
                early_stopping=False,
                random_state=seed,
            )
            with _THREADS.limit(limits=1, user_api="openmp"):  # more only wait for each other
                self._trees.fit(_binned(X.plain[sample.rows]), sample.positive, weights)

    def score(self, X: FeatureBlocks) -> np.ndarray:
        scores = self._intercept + _SCALE_OF_LINEAR_PART * (X.scaled @ self._on_numbers)
        scores += _kernel_sums(self._kernels, X.scaled, self._on_kernels)
        if X.words is not None:
            scores += X.words @ self._on_categories
        if self._trees is None:
            return scores
        with _THREADS.limit(limits=1, user_api="openmp"):
            batches = gen_batches(len(scores), _BATCH_ROWS)
            by_trees = [self._trees.decision_function(X.plain[batch]) for batch in batches]
        return (1 - _SHARE_OF_TREES) * scores + _SHARE_OF_TREES * np.concatenate(by_trees)


def _binned(rows: np.ndarray) -> np.ndarray:
    """Move each value to the nearest quantile. The trees' own, weighted binning is far slower."""
    binned = np.empty_like(rows)
    for position, column in enumerate(rows.T):
        values = np.unique(column)
        if len(values) > _N_BINS:
            values = np.unique(np.quantile(column, np.linspace(0, 1, _N_BINS), method="nearest"))
        binned[:, position] = values[np.searchsorted((values[:-1] + values[1:]) / 2, column)]
    return binned


def _balanced(weights: np.ndarray, positive: np.ndarray, ratio: float) -> np.ndarray:
    """Scale them to a mean of 1, so that the positives weigh `ratio` times the others in all."""
    sides = np.bincount(positive, weights)
    scaled = weights * np.where(positive, ratio / sides[1], 1 / sides[0])
    return scaled / scaled.mean()


def _side_by_side(blocks: list[np.ndarray | Sparse]) -> Sparse:
    """The matrix's constructor narrows 64-bit indices, which liblinear refuses."""
    joined = sparse.hstack([sparse.csr_array(block) for block in blocks], format="csr")
    return sparse.csr_matrix((joined.data, joined.indices, joined.indptr), shape=joined.shape)


def _kernel_sums(kernels: Nystroem, rows: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """Return `kernels.transform(rows) @ coefficients`, without that large matrix."""
    on_landmarks = kernels.normalization_.T @ coefficients
    sums = [
        rbf_kernel(rows[batch].astype(float), kernels.components_, kernels.gamma) @ on_landmarks
        for batch in gen_batches(len(rows), _BATCH_ROWS)
    ]
    return np.concatenate(sums)
