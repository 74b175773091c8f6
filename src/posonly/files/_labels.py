"""Which rows of a label column are positive."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from posonly._utils import InputError, suggest
from posonly.files._columns import ColumnReader
from posonly.files._table import plain

_NOT_POSITIVE = {
    *("0", "-1", "false", "f", "no", "n", "neg", "negative"),
    *("u", "unlabelled", "unlabeled", "unknown"),
}
_VALUES_LISTED = 8


class LabelColumn(NamedTuple):
    is_positive: np.ndarray
    is_empty: np.ndarray
    positive_value: str


def read_label(reader: ColumnReader, name: str, positive: str | None) -> LabelColumn:
    """`positive` is the value that marks a positive; None asks for the only one that could."""
    codes, texts = pd.factorize(reader.read(name, "category").values)
    spellings = [spelling(text) for text in texts]
    values = list(dict.fromkeys(spellings))
    where = f"Column {name!r} of {reader.table.path}"
    if positive is None:
        positive = _only_candidate(values, where)
    elif spelling(positive) not in values:
        hint = suggest(spelling(positive), values) if values else "It is empty; mark some."
        raise InputError(f"{where} has no positives: no value is {positive!r}. {hint}")
    wanted = spelling(positive)
    positive_codes = [code for code, spelling in enumerate(spellings) if spelling == wanted]
    return LabelColumn(np.isin(codes, positive_codes), codes < 0, positive)


def spelling(value: object) -> str:
    """Yes. and YES are one value, and so are 1, +1 and 1.0."""
    word = plain(value).strip("'.!\N{VARIATION SELECTOR-16}")
    return re.sub(r"^\+?(-?\d+)(?:[.,]0*)?$", r"\1", word)


def _only_candidate(values: list[str], where: str) -> str:
    candidates = [value for value in values if value not in _NOT_POSITIVE]
    if not candidates:
        raise InputError(f"{where} marks no positives; mark some, or give --positive.")
    if len(candidates) > 1:
        listed = ", ".join(map(repr, values[:_VALUES_LISTED]))
        raise InputError(f"{where} has values such as {listed}; name the positive with --positive.")
    return candidates[0]
