"""Pick, from however many columns and words, the cues that may bear on the scores."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd
from pandas.api import types
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.utils import gen_batches

from posonly._utils import Matrix, Rows, Sparse
from posonly.auto._cues import (
    LEAST_ROWS,
    CategoryCue,
    Cue,
    DateCue,
    DurationCue,
    NumberCue,
    WordCue,
    as_texts,
    columns_at,
)

_MOST_CUES = 300  # of each kind; the time of fitting grows with them
_CELLS_AT_ONCE = 1_000_000  # bounds the memory of screening

# What pandas infers of a column of Python objects.
_NUMBER_OBJECTS = {"integer", "floating", "mixed-integer-float", "decimal"}
_DATE_OBJECTS = {"date", "datetime"}


def screen_cues(
    X: Rows, target: np.ndarray, text_positions: Collection[int], date_positions: Collection[int]
) -> tuple[list[Cue], int]:
    """Return the cues, and how many were looked at. `target` has mean 0."""
    if sparse.issparse(X):
        kept = _strongest(_sparse_strengths(sparse.csr_array(X), target))
        return _column_cues(NumberCue, X, kept), X.shape[1]

    frame = pd.DataFrame(X, copy=False)
    kinds = _kinds(frame)
    kinds[list(date_positions)] = "date"
    kinds[list(text_positions)] = "text"
    numbers = np.flatnonzero(kinds == "number")
    if len(numbers) > _MOST_CUES:
        numbers = numbers[_strongest(_number_strengths(frame.iloc[:, numbers], target))]
    categories = np.flatnonzero(kinds == "category")
    if len(categories) > _MOST_CUES:
        strengths = [
            _category_strength(own, target) for _, own in frame.iloc[:, categories].items()
        ]
        categories = categories[_strongest(np.array(strengths))]

    cues = _column_cues(NumberCue, frame, numbers)
    cues += _column_cues(CategoryCue, frame, categories)
    cues += _column_cues(DateCue, frame, np.flatnonzero(kinds == "date"))
    cues += _column_cues(DurationCue, frame, np.flatnonzero(kinds == "duration"))
    n_screened = X.shape[1]
    for position in text_positions:
        words, n_words = _strongest_words(frame.iloc[:, position], target)
        cues += [WordCue(position, _name(frame, position), word) for word in words]
        n_screened += n_words
    return cues, n_screened


def _kinds(frame: pd.DataFrame) -> np.ndarray:
    by_type = {"i": "number", "u": "number", "f": "number", "M": "date", "m": "duration"}
    kinds = np.array([by_type.get(dtype.kind, "category") for dtype in frame.dtypes], dtype=object)
    for position in np.flatnonzero(frame.dtypes == np.dtype(object)):
        objects = types.infer_dtype(frame.iloc[:, position].dropna())
        if objects in _NUMBER_OBJECTS:
            kinds[position] = "number"
        elif objects in _DATE_OBJECTS:
            kinds[position] = "date"
    return kinds


def _name(X: Rows, position: int) -> str:
    label = X.columns[position] if isinstance(X, pd.DataFrame) else position
    return label if isinstance(label, str) else f"column {label}"


def _column_cues(kind: type[NumberCue | CategoryCue], X: Rows, chosen: np.ndarray) -> list[Cue]:
    positions = chosen.tolist()
    return [
        kind(position, _name(X, position), column)
        for position, column in zip(positions, columns_at(X, positions), strict=True)
    ]


def _strongest(strengths: np.ndarray) -> np.ndarray:
    return np.argsort(-strengths, kind="stable")[:_MOST_CUES]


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
    reader = CountVectorizer(binary=True, min_df=LEAST_ROWS, dtype=np.float64)
    try:
        has_word = sparse.csr_array(reader.fit_transform(as_texts(column)))
    except ValueError:  # no word is common enough
        return [], 0
    words = reader.get_feature_names_out()
    return words[_strongest(correlation_strengths(has_word, target))].tolist(), len(words)
