"""A model of scores that can be taken apart: a sum of tables over one condition or two.

A condition reads one column or word of a row as a level, such as "age is high" or "has fever". Of
however many there could be, those that may bear on the scores are picked.
"""

from collections.abc import Collection, Sequence
from itertools import combinations
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from pandas.api import types
from scipy import sparse
from scipy.special import chdtri, ndtr
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS, CountVectorizer
from sklearn.utils import gen_batches

from posonly._utils.types import Matrix, Rows, Sparse
from posonly.preprocessing.columns import DATE_OBJECTS, as_texts
from posonly.preprocessing.words import have_words, readable, words_of

_FALSE_ALARMS = 0.01  # the chance that any condition with no bearing on the scores gets a table
_SWEEPS = 8  # over all tables; later ones move credit to the better of two like conditions
_PAIRED_CONDITIONS = 16  # the strongest, of which every pair is tried; the cost is quadratic
_PAIRED_LEVELS = 6  # at most, of each condition in a pair, so that the cells stay well filled
_SHRINKAGE = 2  # a cell's mean counts this many further rows of no effect
_LEAST_GAIN = 0.0005  # of the variance; smaller tables slow every row and are never a main reason
_LEAST_PAIR_GAIN = 0.002  # higher, since pairs also pick up what bins leave of single conditions

_LEAST_ROWS = 5  # with a category or word; fewer say nothing of its effect
_MOST_CATEGORIES = 1000  # the commonest; this bounds the size of a saved model
_MOST_BINS = 32  # enough to follow a smooth effect
_BIN_SPAN = 2.5  # bins are even over this many normal deviations each way, so finer in the tails
_USUAL_RANGE = (1 / 3, 2 / 3)  # quantiles, between which a value is neither low nor high
_DIGITS = 4  # significant ones, in a number that is shown
_LONGEST_VALUE = 40  # characters
_WHOLE_NUMBERS = (10**_DIGITS, 1e15)  # the sizes that are shown in full, with no exponent
_LONG_FRACTION = r"[.,]\d{4}"  # a number that was typed so is shown rounded
_EPOCH = pd.Timestamp(0, tz="UTC").as_unit("s")

_MOST_CONDITIONS = 300  # of each kind; the time of fitting grows with them
_CELLS_AT_ONCE = 1_000_000  # bounds the memory of screening

# Words such as "of" may go with the scores, but tell a reader nothing. scikit-learn's list of
# them has a few that do.
_MEANINGFUL = {"amount", "bill", "call", "cry", "empty", "fire", "interest", "serious", "system"}
_FUNCTION_WORDS = ENGLISH_STOP_WORDS - _MEANINGFUL

# What pandas infers of a column of Python objects. Booleans read better as categories.
_NUMBER_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal"}


class Levels(NamedTuple):
    """One condition's reading of some rows."""

    codes: np.ndarray  # from 0
    n_codes: int  # that are possible
    ordered: bool  # then the last code means missing, and the others rise with the value


class Term(NamedTuple):
    conditions: tuple[int, ...]
    offsets: tuple[np.ndarray, ...]  # for each condition, what each code adds to the cell's number
    effects: np.ndarray  # of each cell, against the average row


def fit_terms(
    levels: Sequence[Levels], target: np.ndarray, n_screened: int, last: Collection[int] = ()
) -> tuple[list[Term], float]:
    """Return the terms, and the share of the variance that they explain.

    `target` has mean 0 and variance 1. The conditions were picked from `n_screened` by their
    likeness to it, so that is the number of chances that luck had. The conditions in `last` get
    only the credit that no other can take.
    """
    chance = _FALSE_ALARMS / max(n_screened, 1)
    singles = [
        _Table((condition,), (np.arange(own.n_codes),), levels)
        for condition, own in enumerate(levels)
    ]
    for table in singles:
        table.refit(target.copy(), chance)
    strongest_first = sorted(_by_gain(singles), key=lambda condition: condition in last)
    for table in singles:
        table.gain = 0.0

    residual = target.copy()
    tables = _backfit([singles[condition] for condition in strongest_first], residual, chance)
    pairs = _pairs(_by_gain(singles)[:_PAIRED_CONDITIONS], levels)
    tables = _backfit(tables + pairs, residual, min(chance, _FALSE_ALARMS / max(len(pairs), 1)))
    return [table.term() for table in tables], float(1 - residual.var())


def contributions(terms: Sequence[Term], codes: dict[int, np.ndarray]) -> np.ndarray:
    """Return what each condition adds to each row's score, in a column for each of `codes`.

    The two conditions of a pair share its effect equally.
    """
    totals = {condition: np.zeros(len(own), dtype=np.float32) for condition, own in codes.items()}
    for term in terms:
        cells = _cells(term.offsets, [codes[condition] for condition in term.conditions])
        share = (term.effects / len(term.conditions)).astype(np.float32)[cells]
        for condition in term.conditions:
            totals[condition] += share
    return np.column_stack(list(totals.values()))


class _Table:
    """A term while it is fitted."""

    def __init__(
        self, conditions: tuple[int, ...], offsets: tuple[np.ndarray, ...], levels: Sequence[Levels]
    ) -> None:
        self._conditions = conditions
        self._offsets = offsets
        self._cells = _cells(offsets, [levels[condition].codes for condition in conditions])
        n_cells = sum(offset.max() for offset in offsets) + 1
        self._sizes = np.bincount(self._cells, minlength=n_cells)
        self._effects = np.zeros(n_cells)
        self.gain = 0.0  # the mean square that it explains; 0 while it is left out

    def refit(self, residual: np.ndarray, chance: float) -> None:
        """Take from `residual` what the cells explain, if luck has less than that `chance`."""
        if self.gain:
            residual += self._effects[self._cells]
        sums = np.bincount(self._cells, residual, len(self._sizes))
        effects = sums / (self._sizes + _SHRINKAGE)
        effects -= np.average(effects, weights=self._sizes)
        gain = float(effects @ sums) / len(residual)
        least = _LEAST_GAIN if len(self._conditions) == 1 else _LEAST_PAIR_GAIN
        if gain < least or not self._is_beyond_luck(residual, sums, chance):
            self.gain = 0.0
            return
        self.gain = gain
        self._effects = np.where(self._sizes > 0, effects, 0)
        residual -= self._effects[self._cells]

    def _is_beyond_luck(self, residual: np.ndarray, sums: np.ndarray, chance: float) -> bool:
        filled = self._sizes > 0
        sizes = self._sizes[filled]
        squares = np.bincount(self._cells, residual**2, len(filled))[filled]
        squared_sums = sums[filled] ** 2
        # A cell's own scatter counts where it is greater, so that a few odd rows prove nothing.
        variances = np.maximum(
            sizes * squares.sum() / len(residual), squares - squared_sums / sizes
        )
        return (squared_sums / variances).sum() > chdtri(len(sizes) - 1, chance)

    def term(self) -> Term:
        return Term(self._conditions, self._offsets, self._effects)


def _cells(offsets: Sequence[np.ndarray], codes: Sequence[np.ndarray]) -> np.ndarray:
    if len(offsets) == 1:
        return codes[0]
    return offsets[0][codes[0]] + offsets[1][codes[1]]


def _by_gain(tables: Sequence[_Table]) -> list[int]:
    return sorted(range(len(tables)), key=lambda number: -tables[number].gain)


def _backfit(tables: list[_Table], residual: np.ndarray, chance: float) -> list[_Table]:
    """Fit each table in turn to what the others leave, and return those that stay."""
    for _ in range(_SWEEPS):
        for table in tables:
            table.refit(residual, chance)
    return [table for table in tables if table.gain]


def _pairs(conditions: Sequence[int], levels: Sequence[Levels]) -> list[_Table]:
    coarse = {condition: _coarse_levels(levels[condition]) for condition in conditions}
    tables = []
    for first, second in combinations(conditions, 2):
        stride = coarse[second].max() + 1
        tables.append(_Table((first, second), (coarse[first] * stride, coarse[second]), levels))
    return tables


def _coarse_levels(levels: Levels) -> np.ndarray:
    """Return a new code for each: runs of about equal size, or the commonest and the rest."""
    if levels.n_codes <= _PAIRED_LEVELS:
        return np.arange(levels.n_codes)
    sizes = np.bincount(levels.codes, minlength=levels.n_codes)
    if not levels.ordered:
        places = np.argsort(np.argsort(-sizes, kind="stable"))
        return np.minimum(places, _PAIRED_LEVELS - 1)
    present = sizes[:-1]
    middles = (np.cumsum(present) - present / 2) / (present.sum() + 1)
    return np.append((middles * _PAIRED_LEVELS).astype(np.intp), _PAIRED_LEVELS)


class NumberCondition:
    _low_and_high = ("low", "high")

    def __init__(self, position: int, name: str, column: pd.Series) -> None:
        self.position = position
        self._name = name
        numbers = self._numbers(column)
        finite = numbers[np.isfinite(numbers)]
        distinct = np.unique(finite)
        n_bins = int(np.clip(np.cbrt(len(finite)), 2, _MOST_BINS))
        if len(distinct) <= n_bins:
            self._edges = distinct[:-1]
        else:
            shares = ndtr(np.linspace(-_BIN_SPAN, _BIN_SPAN, n_bins + 1)[1:-1])
            edges = np.quantile(finite, shares, method="lower")
            # The greatest value may be common, and must then be parted from those below it.
            self._edges = np.unique(np.minimum(edges, distinct[-2]))
        is_graded = len(distinct) > 2
        self._usual = np.quantile(finite, _USUAL_RANGE) if is_graded else (-np.inf, np.inf)

    def levels(self, column: pd.Series) -> Levels:
        numbers = self._numbers(column)
        missing = len(self._edges) + 1
        codes = np.where(np.isnan(numbers), missing, np.searchsorted(self._edges, numbers))
        return Levels(codes, missing + 1, ordered=True)

    def phrases(self, column: pd.Series, shown: pd.Series | None) -> list[str]:
        numbers = self._numbers(column)
        texts = self._texts(numbers) if shown is None else self._quoted(shown, numbers)
        return list(map(self._phrase, numbers.tolist(), texts))

    def _quoted(self, shown: pd.Series, numbers: np.ndarray) -> list[str]:
        is_long = shown.astype("string").str.contains(_LONG_FRACTION, na=False).to_numpy(bool)
        texts = np.empty(len(shown), dtype=object)
        texts[is_long] = self._texts(numbers[is_long])
        texts[~is_long] = _short_texts(shown[~is_long])
        return texts.tolist()

    def _phrase(self, number: float, text: str) -> str:
        low, high = self._usual
        if low <= number <= high:
            return f"{self._name} = {text}"
        if number < low:
            return f"{self._name} is {self._low_and_high[0]} ({text})"
        if number > high:
            return f"{self._name} is {self._low_and_high[1]} ({text})"
        return f"{self._name} is missing"

    def _numbers(self, column: pd.Series) -> np.ndarray:
        return _as_floats(column)

    def _texts(self, numbers: np.ndarray) -> list[str]:
        return list(map(_number_text, numbers.tolist()))


class _DateCondition(NumberCondition):
    _low_and_high = ("early", "late")

    def _quoted(self, shown: pd.Series, numbers: np.ndarray) -> list[str]:
        return _short_texts(shown)

    def _numbers(self, column: pd.Series) -> np.ndarray:
        return _as_floats(pd.to_datetime(column, utc=True) - _EPOCH)

    def _texts(self, numbers: np.ndarray) -> list[str]:
        return np.datetime_as_string(numbers.astype("datetime64[s]"), unit="D").tolist()


class _DurationCondition(NumberCondition):
    _low_and_high = ("short", "long")

    def _texts(self, numbers: np.ndarray) -> list[str]:
        durations = pd.to_timedelta(numbers, unit="s")
        return [str(duration).removesuffix(" 00:00:00") for duration in durations]


class CategoryCondition:
    def __init__(self, position: int, name: str, column: pd.Series) -> None:
        self.position = position
        self._name = name
        sizes = column.value_counts().head(_MOST_CATEGORIES)
        self._categories = pd.Index(sizes.index[sizes >= _LEAST_ROWS], dtype=object)

    def levels(self, column: pd.Series) -> Levels:
        """Code 0 is for the rare and the unseen, and the last for the missing."""
        own_codes, values = pd.factorize(column)
        known = self._categories.get_indexer(pd.Index(values, dtype=object)) + 1
        missing = len(self._categories) + 1
        return Levels(np.append(known, missing)[own_codes], missing + 1, ordered=False)

    def phrases(self, column: pd.Series, shown: pd.Series | None) -> list[str]:
        texts = _short_texts(column if shown is None else shown)
        return [
            f"{self._name} is missing" if is_missing else f"{self._name} = {text}"
            for is_missing, text in zip(column.isna().tolist(), texts, strict=True)
        ]


class WordCondition:
    """Its column is whether each row has the word."""

    def __init__(self, position: int, name: str, word: str) -> None:
        self.position = position
        self.word = word
        self.opening = f"{name} has "

    def levels(self, column: pd.Series) -> Levels:
        return Levels(column.to_numpy(np.intp), 2, ordered=False)

    def phrases(self, column: pd.Series, shown: pd.Series | None) -> list[str]:
        return [f'{self.opening}"{self.word}"'] * len(column)


Condition: TypeAlias = NumberCondition | CategoryCondition | WordCondition


def columns_for(conditions: Sequence[Condition], X: Rows) -> list[pd.Series]:
    """Return what each condition looks at."""
    positions = sorted({condition.position for condition in conditions})
    columns = dict(zip(positions, columns_at(X, positions), strict=True))
    vocabularies: dict[int, list[str]] = {}
    for condition in conditions:
        if isinstance(condition, WordCondition):
            vocabularies.setdefault(condition.position, []).append(condition.word)
    has_word = {}
    for position, words in vocabularies.items():
        found = have_words(as_texts(columns[position]), words)
        has_word[position] = pd.DataFrame(found, columns=words, copy=False)
    return [
        has_word[condition.position][condition.word]
        if isinstance(condition, WordCondition)
        else columns[condition.position]
        for condition in conditions
    ]


def columns_at(X: Rows, positions: Sequence[int]) -> list[pd.Series]:
    if isinstance(X, pd.DataFrame):
        return [X.iloc[:, position] for position in positions]
    block = X[:, positions]
    if sparse.issparse(block):
        block = sparse.csc_array(block).toarray()
    return [pd.Series(values) for values in block.T]


def _as_floats(column: pd.Series) -> np.ndarray:
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    return column.to_numpy(dtype=float, na_value=np.nan)


def _number_text(number: float) -> str:
    least, most = _WHOLE_NUMBERS
    if least - 1 <= abs(number) < most:
        return f"{number:.0f}"
    return f"{number:.{_DIGITS}g}"


def _short_texts(column: pd.Series) -> list[str]:
    codes, values = pd.factorize(column, use_na_sentinel=False)
    texts = np.array([_short_text(value) for value in values.tolist()], dtype=object)
    return texts[codes].tolist()


def _short_text(value: object) -> str:
    if isinstance(value, float):
        return _number_text(value)
    text = " ".join(str(value).split())
    if not isinstance(value, str):
        text = text.removesuffix(" 00:00:00")  # of a date
    if len(text) > _LONGEST_VALUE:
        return text[:_LONGEST_VALUE] + "..."
    return text


def screen_conditions(
    X: Rows, target: np.ndarray, text_positions: Collection[int]
) -> tuple[list[Condition], int]:
    """Return the conditions, and how many were looked at. `target` has mean 0."""
    if sparse.issparse(X):
        kept = _strongest(_sparse_strengths(sparse.csr_array(X), target))
        return _conditions(NumberCondition, X, kept), X.shape[1]

    frame = pd.DataFrame(X, copy=False)
    kinds = _kinds(frame)
    kinds[list(text_positions)] = "text"
    numbers = np.flatnonzero(kinds == "number")
    if len(numbers) > _MOST_CONDITIONS:
        numbers = numbers[_strongest(_number_strengths(frame.iloc[:, numbers], target))]
    categories = np.flatnonzero(kinds == "category")
    if len(categories) > _MOST_CONDITIONS:
        strengths = [
            _category_strength(own, target) for _, own in frame.iloc[:, categories].items()
        ]
        categories = categories[_strongest(np.array(strengths))]

    conditions = _conditions(NumberCondition, frame, numbers)
    conditions += _conditions(CategoryCondition, frame, categories)
    conditions += _conditions(_DateCondition, frame, np.flatnonzero(kinds == "date"))
    conditions += _conditions(_DurationCondition, frame, np.flatnonzero(kinds == "duration"))
    n_screened = X.shape[1]
    for position in text_positions:
        words, n_words = _strongest_words(frame.iloc[:, position], target)
        conditions += [WordCondition(position, _name(frame, position), word) for word in words]
        n_screened += n_words
    return conditions, n_screened


def _kinds(frame: pd.DataFrame) -> np.ndarray:
    by_type = {"i": "number", "u": "number", "f": "number", "M": "date", "m": "duration"}
    kinds = np.array([by_type.get(dtype.kind, "category") for dtype in frame.dtypes], dtype=object)
    for position in np.flatnonzero(frame.dtypes == np.dtype(object)):
        objects = types.infer_dtype(frame.iloc[:, position].dropna())
        if objects in _NUMBER_OBJECTS:
            kinds[position] = "number"
        elif objects in DATE_OBJECTS:
            kinds[position] = "date"
    return kinds


def _name(X: Rows, position: int) -> str:
    label = X.columns[position] if isinstance(X, pd.DataFrame) else position
    return label if isinstance(label, str) else f"column {label}"


def _conditions(
    kind: type[NumberCondition | CategoryCondition], X: Rows, chosen: np.ndarray
) -> list[Condition]:
    positions = chosen.tolist()
    return [
        kind(position, _name(X, position), column)
        for position, column in zip(positions, columns_at(X, positions), strict=True)
    ]


def _strongest(strengths: np.ndarray) -> np.ndarray:
    return np.argsort(-strengths, kind="stable")[:_MOST_CONDITIONS]


def correlation_strengths(columns: Matrix, target: np.ndarray) -> np.ndarray:
    """Return values in proportion to the squared correlations. `target` has mean 0."""
    variance = (columns * columns).mean(axis=0) - columns.mean(axis=0) ** 2
    covariance = columns.T @ target
    return np.divide(covariance**2, variance, out=np.zeros(len(variance)), where=variance > 0)


def _sparse_strengths(X: Sparse, target: np.ndarray) -> np.ndarray:
    of_values = correlation_strengths(X.astype(float), target)
    of_presence = correlation_strengths((X != 0).astype(float), target)
    return np.fmax(of_values, of_presence)


def _number_strengths(frame: pd.DataFrame, target: np.ndarray) -> np.ndarray:
    """A column counts if the scores follow its value, its distance from the mean, or its gaps."""
    n_rows, n_columns = frame.shape
    strengths = np.empty(n_columns)
    for batch in gen_batches(n_columns, max(_CELLS_AT_ONCE // n_rows, 1)):
        values = frame.iloc[:, batch].to_numpy(dtype=float, na_value=np.nan)
        present = np.isfinite(values)
        means = values.sum(axis=0, where=present) / np.maximum(present.sum(axis=0), 1)
        deviations = np.where(present, values - means, 0)
        views = (deviations, np.sign(deviations), abs(deviations), present.astype(float))
        strengths[batch] = np.max([correlation_strengths(view, target) for view in views], axis=0)
    return strengths


def _category_strength(column: pd.Series, target: np.ndarray) -> float:
    """Return by how many standard deviations the chi-squared statistic exceeds that of luck."""
    codes, values = pd.factorize(column, use_na_sentinel=False)
    statistic = (np.bincount(codes, target) ** 2 / np.bincount(codes)).sum()
    return (statistic - len(values)) / np.sqrt(2 * len(values))


def _strongest_words(column: pd.Series, target: np.ndarray) -> tuple[Sequence[str], int]:
    """Also return the size of the vocabulary."""
    texts = as_texts(column)
    reader = CountVectorizer(
        analyzer=_telling_words, binary=True, min_df=_LEAST_ROWS, dtype=np.float64
    )
    try:
        has_word = sparse.csr_array(reader.fit_transform(texts))
    except ValueError:  # no word is common enough
        return [], 0
    words = reader.get_feature_names_out()
    strongest = words[_strongest(correlation_strengths(has_word, target))]
    return readable(strongest.tolist(), texts), len(words)


def _telling_words(text: str) -> list[str]:
    return [word for word in words_of(text) if word not in _FUNCTION_WORDS]
