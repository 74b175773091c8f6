"""Why rows score as they do: the main reasons for each, and the importance of each column."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils import gen_batches

from posonly._utils.progress import with_progress
from posonly._utils.types import Features, Rows
from posonly._utils.validation import take
from posonly.assessment import surrogate
from posonly.assessment.rows import SampleSize, as_rows, telling_rows
from posonly.assessment.surrogate import CategoryCondition, Condition, WordCondition
from posonly.preprocessing.columns import Discretiser, as_table

_MOST_REASONS = 3
_LEAST_EXPLAINED = 0.25  # of the scores' variance; below it the true reasons lie mostly elsewhere
_LEAST_RISE = 0.1  # in standard deviations of the scores; less hardly moves a row in the ranking
_LEAST_SHARE_OF_FIRST = 0.15  # a further reason must not be trifling beside the first

_SURROGATE_SAMPLE = SampleSize(least_rows=1000, most_rows=20_000, most_cells=50_000_000)

# Scores are clipped at the further of these from their median, lest a few decide the whole fit.
_CLIP_LOG_ODDS = 10
_CLIP_DEVIATIONS = 5  # median ones

_ROWS_AT_ONCE = 20_000  # bounds the memory of giving reasons

Probability = Callable[[Rows], np.ndarray]

# For the importances.
SAMPLE_ROWS = 400  # scored again for each column: more would be steadier, and take longer

# One call for many columns is far quicker, but each adds a copy of the sample.
_COLUMNS_AT_ONCE = 50
_CELLS_AT_ONCE = 10_000_000

# Shuffling every column takes time in the square of their number. So in a wide table only the
# likeliest are shuffled, and in fewer rows.
_MOST_COLUMNS_IN_FULL = 200
_N_CANDIDATES = 60
_MOST_CELLS = 1_000_000
_FEWEST_ROWS = 30
_N_BINS = 4  # enough to show a column whose middle matters

_SHUFFLE_SEED = 0  # fixed, so that one model always gives the same importances


class Reasons:
    """Say which of a row's values raise its score most, for any model.

    The model is never called. Its scores are imitated by a sum of effects of binned columns,
    categories, words and pairs of these, each kept only if luck cannot account for it. So of
    columns that say the same, the one named may not be the one that the model reads.

    Parameters
    ----------
    X : array, DataFrame or sparse matrix
    scores : array of shape (n_rows,)
        Of those rows: log odds or the like, which may be infinite.
    text_positions : sequence of int
        The columns of free text.

    Attributes
    ----------
    explained : float
        The share of the scores' variance that is imitated, on the rows used. Below a quarter, no
        row gets a reason.

    Examples
    --------
    >>> X = pd.DataFrame({"age": range(100), "job": ["cook", "clerk"] * 50})
    >>> reasons = Reasons(X, X["age"] / 10 + 3 * (X["job"] == "cook"))
    >>> reasons.of(X.iloc[[98, 1]]).tolist()
    ['age is high (98); job = cook', '']
    """

    def __init__(self, X: Features, scores: ArrayLike, text_positions: Sequence[int] = ()) -> None:
        rows = as_rows(X)
        values = np.asarray(scores, dtype=float)
        if values.shape != (rows.shape[0],):
            raise ValueError(f"There are {rows.shape[0]} rows but scores of shape {values.shape}.")
        if np.isnan(values).any():
            raise ValueError("The scores contain NaN.")
        self._n_columns = rows.shape[1]
        self._conditions: dict[int, Condition] = {}
        self.explained = 0.0

        sampled = telling_rows(rows, values, _SURROGATE_SAMPLE)
        target = _standardised(values[sampled])
        if not target.any():
            return
        sample = take(rows, sampled)
        conditions, n_screened = surrogate.screen_conditions(sample, target, text_positions)
        columns = surrogate.columns_for(conditions, sample)
        levels = [each.levels(column) for each, column in zip(conditions, columns, strict=True)]
        # An absent word cannot be quoted, so prefer one that says the same by being there.
        lowering_words = {
            number
            for number, condition in enumerate(conditions)
            if isinstance(condition, WordCondition) and target @ levels[number].codes < 0
        }
        self._terms, self.explained = surrogate.fit_terms(
            levels, target, n_screened, last=lowering_words
        )
        if self.explained >= _LEAST_EXPLAINED:
            self._conditions = {
                number: conditions[number] for term in self._terms for number in term.conditions
            }

    def of(self, X: Features, shown: Features | None = None) -> np.ndarray:
        """Return a text for each row: up to three reasons, the strongest first, or none.

        `shown` has the rows and columns of `X`, in the same order, with the values to quote.
        """
        rows = as_rows(X)
        if rows.shape[1] != self._n_columns:
            raise ValueError(f"X has {rows.shape[1]} columns, but had {self._n_columns} before.")
        typed = None if shown is None else as_rows(shown)
        if typed is not None and typed.shape != rows.shape:
            raise ValueError(f"X has the shape {rows.shape}, but shown has {typed.shape}.")
        texts = np.full(rows.shape[0], "", dtype=object)
        if self._conditions and len(texts):
            for batch in with_progress(
                "finding reasons", list(gen_batches(len(texts), _ROWS_AT_ONCE))
            ):
                positions = np.arange(batch.start, batch.stop)
                typed_batch = None if typed is None else take(typed, positions)
                texts[batch] = self._texts(take(rows, positions), typed_batch)
        return texts

    def _texts(self, X: Rows, shown: Rows | None) -> np.ndarray:
        conditions = list(self._conditions.values())
        columns = surrogate.columns_for(conditions, X)
        chosen = _main_conditions(self._rises(columns))
        phrases = np.full(chosen.shape, "", dtype=object)
        for number in np.unique(chosen[chosen >= 0]):
            condition = conditions[number]
            rows, places = np.nonzero(chosen == number)
            typed = None
            if shown is not None:
                typed = surrogate.columns_at(shown, [condition.position])[0].iloc[rows]
            phrases[rows, places] = condition.phrases(columns[number].iloc[rows], typed)
        words_by_opening = defaultdict(list)
        for number, condition in enumerate(conditions):
            if isinstance(condition, WordCondition):
                words_by_opening[condition.opening].append(number)
        for opening, words in words_by_opening.items():
            _gather_words(phrases, np.isin(chosen, words), opening)
        texts, *further = phrases.T
        for phrase in further:
            texts = np.where(phrase == "", texts, texts + "; " + phrase)
        return texts

    def _rises(self, columns: Sequence[pd.Series]) -> np.ndarray:
        """Return how far each condition raises each row's score, as far as that can be a reason."""
        codes = {
            number: condition.levels(column).codes
            for (number, condition), column in zip(self._conditions.items(), columns, strict=True)
        }
        rises = surrogate.contributions(self._terms, codes)
        for place, (number, condition) in enumerate(self._conditions.items()):
            if isinstance(condition, WordCondition | CategoryCondition):
                # Nothing can be quoted for a word that is absent, or is known of a rare category.
                rises[codes[number] == 0, place] = 0
        return rises


def _standardised(scores: np.ndarray) -> np.ndarray:
    """Return them clipped, with mean 0 and variance 1; or zeros if they are all the same."""
    finite = scores[np.isfinite(scores)]
    deviations = scores - (np.median(finite) if len(finite) else 0)
    sizes = abs(deviations[np.isfinite(deviations) & (deviations != 0)])
    limit = max(_CLIP_LOG_ODDS, _CLIP_DEVIATIONS * np.median(sizes) if len(sizes) else 0)
    clipped = np.clip(deviations / limit, -1, 1)
    if (clipped == clipped[:1]).all():
        return np.zeros(len(scores))
    return (clipped - clipped.mean()) / clipped.std()


def _main_conditions(rises: np.ndarray) -> np.ndarray:
    """Return the columns of each row's greatest rises, then -1 for each that is lacking."""
    rows = np.arange(len(rises))
    least = np.maximum(_LEAST_RISE, _LEAST_SHARE_OF_FIRST * rises.max(axis=1))
    left = rises.copy()
    chosen = np.empty((len(rises), _MOST_REASONS), dtype=np.intp)
    for place in range(_MOST_REASONS):
        best = left.argmax(axis=1)
        chosen[:, place] = np.where(left[rows, best] >= least, best, -1)
        left[rows, best] = 0
    return chosen


def _gather_words(phrases: np.ndarray, is_word: np.ndarray, opening: str) -> None:
    """Move the words of one text column into the first of its phrases in each row."""
    first = is_word.argmax(axis=1)
    for place in range(1, _MOST_REASONS):
        rows = np.flatnonzero(is_word[:, place] & (first < place))
        further = [", " + phrase.removeprefix(opening) for phrase in phrases[rows, place]]
        phrases[rows, first[rows]] += np.array(further, dtype=object)
        phrases[rows, place] = ""


def importances(probability: Probability, sample: Rows) -> np.ndarray:
    """Return a share per column, summing to 1 unless nothing matters.

    It is the mean squared change in probability when the column is shuffled. Sparse columns are
    too many for that, and get their squared correlation with the probability. In a wide
    table, the columns that go least with the probability are not shuffled, and get 0.
    """
    before = probability(sample)
    if sparse.issparse(sample):
        effects = surrogate.correlation_strengths(sparse.csr_array(sample), before - before.mean())
    elif sample.shape[1] <= _MOST_COLUMNS_IN_FULL:
        columns = np.arange(sample.shape[1])
        effects = _shuffling_effects(probability, pd.DataFrame(sample), before, columns)
    else:
        effects = _effects_of_candidates(probability, pd.DataFrame(sample), before)
    return effects / (effects.sum() or 1)


def _effects_of_candidates(
    probability: Probability, sample: pd.DataFrame, before: np.ndarray
) -> np.ndarray:
    columns = np.argsort(-_association(sample, before), kind="stable")[:_N_CANDIDATES]
    n_rows = min(max(_MOST_CELLS // sample.shape[1], _FEWEST_ROWS), len(sample))
    evenly = np.linspace(0, len(sample) - 1, n_rows).round().astype(int)
    rows = np.argsort(before, kind="stable")[evenly]  # from the least likely to the most
    return _shuffling_effects(probability, sample.iloc[rows], before[rows], columns)


def _association(sample: pd.DataFrame, probabilities: np.ndarray) -> np.ndarray:
    """Return about a z score for how the probability differs among each column's bins or values."""
    coded = Discretiser(_N_BINS).fit_transform(as_table(sample))
    standardised = (probabilities - probabilities.mean()) / (probabilities.std() or 1)
    starts = np.cumsum(coded.sizes) - coded.sizes
    cells = (coded.codes + starts[:, None]).ravel()
    n_cells = coded.sizes.sum()
    counts = np.bincount(cells, minlength=n_cells)
    sums = np.bincount(cells, np.tile(standardised, len(starts)), minlength=n_cells)
    chi_squared = np.add.reduceat(sums**2 / np.maximum(counts, 1), starts)
    freedom = np.maximum(coded.sizes - 1, 1)
    association = (chi_squared - freedom) / np.sqrt(2 * freedom)
    mostly_distinct = 2 * coded.sizes > len(sample)  # as is free text, which this cannot judge
    is_text = mostly_distinct & np.array([dtype.kind in "OU" for dtype in sample.dtypes])
    return np.where(is_text, np.inf, association)


def _shuffling_effects(
    probability: Probability, sample: pd.DataFrame, before: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    rng = np.random.default_rng(_SHUFFLE_SEED)
    effects = np.zeros(sample.shape[1])
    n_at_once = min(max(_CELLS_AT_ONCE // sample.size, 1), _COLUMNS_AT_ONCE)
    for batch in gen_batches(len(columns), n_at_once):
        copies = [_shuffled(sample, column, rng) for column in columns[batch].tolist()]
        after = probability(pd.concat(copies, ignore_index=True)).reshape(len(copies), -1)
        effects[columns[batch]] = ((after - before) ** 2).mean(axis=1)
    return effects


def _shuffled(sample: pd.DataFrame, column: int, rng: np.random.Generator) -> pd.DataFrame:
    copy = sample.copy()
    copy.isetitem(column, sample.iloc[rng.permutation(len(sample)), column].array)
    return copy
