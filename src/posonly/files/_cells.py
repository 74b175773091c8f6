"""The cells of one column, and whether they hold numbers, dates or categories."""

from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from posonly.files._dates import DATE_ORDERS, look_like_dates, read_dates
from posonly.files._numbers import numbers_by_decimal_mark

ColumnKind = Literal["number", "date", "category", "text", "empty"]

# A column with this share of numbers or dates is one, and its other cells are errors. A lower
# share would catch more slips, but refuse more columns of categories that are partly numbers.
_MOSTLY = 0.95
_EXAMPLE_LENGTH = 40


def _as_texts(cells: pd.Series) -> pd.Series:
    try:
        return cells.astype("string[pyarrow]")
    except (TypeError, ValueError, NotImplementedError):  # lists or records in parquet
        return cells.astype(object).map(str).astype("string[pyarrow]")


def _normalised(texts: pd.Series) -> pd.Series:
    if not texts.str.contains(r"[^!-~]").any():  # only visible ASCII, so nothing would change
        return texts
    return texts.str.normalize("NFKC").str.replace(r"\s+", " ", regex=True).str.strip()


class ColumnCells:
    """Each distinct text is read once.

    `texts` holds those that are not missing. `codes` has each row's position in it, or -1.
    """

    def __init__(self, cells: pd.Series, missing: set[str]) -> None:
        self._name = cells.name
        self._lines = cells.index
        codes, distinct = pd.factorize(_as_texts(cells).fillna(""))
        texts = _normalised(pd.Series(distinct, dtype="string[pyarrow]"))
        present = ~texts.str.lower().isin(missing).to_numpy()
        positions = np.where(present, np.cumsum(present) - 1, -1)
        self.texts = texts[present].reset_index(drop=True)
        self.codes = positions[codes]
        self._counts = np.bincount(self.codes[self.codes >= 0], minlength=len(self.texts))

    def _share(self, chosen: np.ndarray) -> float:
        """Of the cells that are not missing, those whose text the mask chooses."""
        return float(self._counts @ chosen / self._counts.sum())

    @cached_property
    def _numbers(self) -> dict[str, np.ndarray]:
        return numbers_by_decimal_mark(self.texts)

    @cached_property
    def _dates(self) -> dict[str, np.ndarray]:
        return {order: read_dates(self.texts, order) for order in DATE_ORDERS}

    def best_readings(self, kind: ColumnKind) -> dict[str, np.ndarray]:
        """Return the values of `texts` under each convention that accounts for most cells."""
        readings = self._numbers if kind == "number" else self._dates
        shares = {name: self._share(~np.isnan(values)) for name, values in readings.items()}
        best = max(shares.values())
        return {name: values for name, values in readings.items() if shares[name] == best}

    @cached_property
    def kind(self) -> ColumnKind:
        if self.texts.empty:
            return "empty"
        if not self.texts.str.contains(r"\d|(?i:inf)").any():
            return "category"  # far quicker than trying to read numbers and dates
        if self.texts.str.fullmatch(r"\d+").all() and self.texts.str.fullmatch(r"0\d+").any():
            return "category"  # codes, such as postal ones
        is_number = ~np.isnan(self._numbers["point"]) | ~np.isnan(self._numbers["comma"])
        if self._share(is_number) >= _MOSTLY:
            return "number"
        if self._share(look_like_dates(self.texts).to_numpy(bool)) >= _MOSTLY:
            return "date"
        return "category"

    def example(self, chosen: np.ndarray) -> str:
        """Quote the first text that the mask chooses, and say where it is."""
        first = int(np.argmax(chosen))
        line = self._lines[np.argmax(self.codes == first)]
        return f"{self.texts[first][:_EXAMPLE_LENGTH]!r} (line {line}, column {self._name!r})"
