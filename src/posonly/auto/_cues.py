"""The things that can be a reason: a column's number, date or category, or a word in its text."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtr
from sklearn.feature_extraction.text import CountVectorizer

from posonly._utils import Rows
from posonly.auto._surrogate import Levels

LEAST_ROWS = 5  # with a category or word; fewer say nothing of its effect
_MOST_CATEGORIES = 1000  # the commonest; this bounds the size of a saved model
_MOST_BINS = 32  # enough to follow a smooth effect
_BIN_SPAN = 2.5  # bins are even over this many normal deviations each way, so finer in the tails
_USUAL_RANGE = (1 / 3, 2 / 3)  # quantiles, between which a value is neither low nor high
_DIGITS = 4  # significant ones, in a number that is shown
_LONGEST_VALUE = 40  # characters
_WHOLE_NUMBERS = (10**_DIGITS, 1e15)  # the sizes that are shown in full, with no exponent
_EPOCH = pd.Timestamp(0, tz="UTC").as_unit("s")


class NumberCue:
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
        texts = self._texts(numbers) if shown is None else _short_texts(shown)
        return list(map(self._phrase, numbers.tolist(), texts))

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
        return as_floats(column)

    def _texts(self, numbers: np.ndarray) -> list[str]:
        return list(map(_number_text, numbers.tolist()))


class DateCue(NumberCue):
    """Of dates, or of seconds since 1970."""

    _low_and_high = ("early", "late")

    def _numbers(self, column: pd.Series) -> np.ndarray:
        if column.dtype.kind in "iuf":
            return as_floats(column)
        return as_floats(pd.to_datetime(column, utc=True) - _EPOCH)

    def _texts(self, numbers: np.ndarray) -> list[str]:
        return np.datetime_as_string(numbers.astype("datetime64[s]"), unit="D").tolist()


class DurationCue(NumberCue):
    _low_and_high = ("short", "long")

    def _texts(self, numbers: np.ndarray) -> list[str]:
        durations = pd.to_timedelta(numbers, unit="s")
        return [str(duration).removesuffix(" 00:00:00") for duration in durations]


class CategoryCue:
    def __init__(self, position: int, name: str, column: pd.Series) -> None:
        self.position = position
        self._name = name
        sizes = column.value_counts().head(_MOST_CATEGORIES)
        self._categories = pd.Index(sizes.index[sizes >= LEAST_ROWS], dtype=object)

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


class WordCue:
    """Its column is whether each row has the word."""

    def __init__(self, position: int, name: str, word: str) -> None:
        self.position = position
        self.word = word
        self.opening = f"{name} has "

    def levels(self, column: pd.Series) -> Levels:
        return Levels(column.to_numpy(np.intp), 2, ordered=False)

    def phrases(self, column: pd.Series, shown: pd.Series | None) -> list[str]:
        return [f'{self.opening}"{self.word}"'] * len(column)


Cue: TypeAlias = NumberCue | CategoryCue | WordCue


def columns_for(cues: Sequence[Cue], X: Rows) -> list[pd.Series]:
    """Return what each cue looks at."""
    positions = sorted({cue.position for cue in cues})
    columns = dict(zip(positions, columns_at(X, positions), strict=True))
    vocabularies: dict[int, list[str]] = {}
    for cue in cues:
        if isinstance(cue, WordCue):
            vocabularies.setdefault(cue.position, []).append(cue.word)
    has_word = {}
    for position, words in vocabularies.items():
        reader = CountVectorizer(vocabulary=words, binary=True, dtype=np.int8)
        found = reader.transform(as_texts(columns[position])).toarray(order="F")
        has_word[position] = pd.DataFrame(found, columns=words, copy=False)
    return [
        has_word[cue.position][cue.word] if isinstance(cue, WordCue) else columns[cue.position]
        for cue in cues
    ]


def columns_at(X: Rows, positions: Sequence[int]) -> list[pd.Series]:
    if isinstance(X, pd.DataFrame):
        return [X.iloc[:, position] for position in positions]
    block = X[:, positions]
    if sparse.issparse(block):
        block = sparse.csc_array(block).toarray()
    return [pd.Series(values) for values in block.T]


def as_floats(column: pd.Series) -> np.ndarray:
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    return column.to_numpy(dtype=float, na_value=np.nan)


def as_texts(column: pd.Series) -> list[str]:
    return list(map(str, column.to_numpy(dtype=object, na_value="")))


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
