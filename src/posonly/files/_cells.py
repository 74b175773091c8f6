"""The cells of one column, and whether they hold numbers, dates, times or categories."""

import unicodedata
from collections.abc import Callable
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from posonly.files._quantities import matches, read_dates, read_numbers, read_times

ColumnKind = Literal["number", "date", "time", "category", "text", "empty"]
QUANTITIES: dict[ColumnKind, Callable[[pa.Array], dict[str, np.ndarray]]] = {
    "number": read_numbers,
    "date": read_dates,
    "time": read_times,
}

USUALLY_MISSING = {
    *("", "na", "n/a", "n.a.", "nan", "nat", "<na>", "null", "none", "nil", "missing", "\\n"),
    *("?", ".", "-", "--", "\N{EN DASH}", "\N{EM DASH}"),
    *("#n/a", "#na", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
}
CENSORED = r"[<>≤≥].*"  # as in <LOD or >1000
_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")  # typographic

_NEARLY_ALL = 0.95  # with this share of numbers, a column is one of numbers, whatever the rest is
MOST_NUMBERED_CATEGORIES = 25  # as chromosomes are; more distinct numbers are a measure
_MOST_MARKERS = 10  # distinct words, such as ND or refused, that stand in for a value
_EXAMPLE_LENGTH = 40


class ColumnCells:
    """Each distinct text is read once.

    `texts` holds those that are not missing. `codes` has each row's position in it, or -1.
    """

    def __init__(self, cells: pd.Series, missing: set[str]) -> None:
        self._name = cells.name
        self._lines = cells.index
        encoded = _as_texts(cells).fill_null("").dictionary_encode()
        texts = _normalised(encoded.dictionary)
        present = ~np.asarray(pc.is_in(pc.utf8_lower(texts), pa.array(list(missing))))
        self.texts = texts.filter(present)
        self.codes = np.where(present, np.cumsum(present) - 1, -1)[np.asarray(encoded.indices)]
        self._counts = np.bincount(self.codes + 1, minlength=len(self.texts) + 1)[1:]
        self._readings: dict[str, dict[str, np.ndarray]] = {}

    def share(self, chosen: np.ndarray) -> float:
        """Of the cells that are not missing, those whose text the mask chooses."""
        return float(self._counts @ chosen / max(self._counts.sum(), 1))

    def readings(self, kind: ColumnKind) -> dict[str, np.ndarray]:
        """Return the values of `texts` under each convention that accounts for most cells."""
        if kind not in self._readings:
            readings = QUANTITIES[kind](self.texts)
            shares = {name: self.share(~np.isnan(values)) for name, values in readings.items()}
            best = [name for name in shares if shares[name] == max(shares.values())]
            self._readings[kind] = {name: readings[name] for name in best}
        return self._readings[kind]

    def unread(self, kind: ColumnKind) -> np.ndarray:
        """Return which of `texts` are not of that kind."""
        return np.isnan(next(iter(self.readings(kind).values())))

    def slips(self, kind: ColumnKind) -> np.ndarray:
        """Return which unread texts are typing errors, and not markers such as <LOD."""
        words = self.unread(kind) & ~matches(self.texts, CENSORED)
        return words if words.sum() > _MOST_MARKERS else words & matches(self.texts, r".*\d.*")

    @cached_property
    def quantity(self) -> ColumnKind | None:
        """What most of the cells are, or most of the distinct ones."""
        if not matches(self.texts, r".*(?:\d|(?i:inf)).*").any():
            return None
        if matches(self.texts, r"0\d+").any() and matches(self.texts, r"\d+|.*[A-Za-z].*").all():
            return None  # codes, such as postal ones
        for kind in QUANTITIES:
            if self.share(self.unread(kind)) <= 1 / 2 or self.unread(kind).mean() < 1 / 2:
                return kind
        return None

    @cached_property
    def kind(self) -> ColumnKind:
        if not self.quantity:
            return "category" if len(self.texts) else "empty"
        unread = self.unread(self.quantity)
        if self.share(~unread) >= _NEARLY_ALL:
            return self.quantity
        if (~unread).sum() <= MOST_NUMBERED_CATEGORIES:
            return self.quantity if matches(self.texts, CENSORED)[unread].all() else "category"
        # Whole numbers beside the likes of A512 are codes. Beside a measure, those are errors.
        are_codes = matches(self.texts, r"\d+")[~unread].mean() > 1 / 2
        return "category" if are_codes and self.slips(self.quantity).any() else self.quantity

    def example(self, chosen: np.ndarray) -> str:
        """Quote the first text that the mask chooses, and say where it is."""
        first = int(np.argmax(chosen))
        line = self._lines[np.argmax(self.codes == first)]
        text = self.texts[first].as_py()[:_EXAMPLE_LENGTH]
        return f"{text!r} (line {line}, column {self._name!r})"


def _as_texts(cells: pd.Series) -> pa.Array:
    try:
        texts = cells.astype("string[pyarrow]")
    except (TypeError, ValueError, NotImplementedError):  # lists or records
        texts = cells.astype(object).map(str).astype("string[pyarrow]")
    return texts.array.__arrow_array__().combine_chunks()


def _normalised(texts: pa.Array) -> pa.Array:
    if matches(texts, r"(?:[!-~]+(?: [!-~]+)*)?").all():  # ASCII words, so nothing would change
        return texts
    normal = (unicodedata.normalize("NFKC", text) for text in texts.tolist())
    return pa.array([" ".join(text.translate(_PUNCTUATION).split()) for text in normal], texts.type)
