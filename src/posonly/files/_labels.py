"""Which rows of a label column are positive."""

import re

import numpy as np
import pandas as pd

from posonly._utils import InputError, suggest
from posonly.files._columns import ColumnReader
from posonly.files._table import plain

_NOT_POSITIVE = {
    *("0", "-1", "false", "f", "no", "n", "neg", "negative"),
    *("u", "unlabelled", "unlabeled", "unknown"),
}


def _spelling(value: object) -> str:
    return re.sub(r"^\+?(-?\d+)(?:[.,]0*)?$", r"\1", plain(value))


def read_label(
    reader: ColumnReader, name: str, positive: str | None
) -> tuple[np.ndarray, np.ndarray, str]:
    """Return masks of the positive rows and of the empty cells, and the positive value."""
    codes, texts = pd.factorize(reader.read(name, "category").values)
    spellings = [_spelling(text) for text in texts]
    values, where = list(dict.fromkeys(spellings)), f"Column {name!r} of {reader.table.path}"
    if positive is None:
        candidates = [value for value in values if value not in _NOT_POSITIVE]
        if not candidates:
            raise InputError(f"{where} marks no positives; mark some, or give --positive.")
        if len(candidates) > 1:
            listed = ", ".join(map(repr, values[:8])) + ", ..." * (len(values) > 8)
            raise InputError(
                f"{where} has the values {listed}; say which is positive with --positive."
            )
        positive = candidates[0]
    elif _spelling(positive) not in values:
        hint = suggest(_spelling(positive), values) if values else "It is empty; mark some."
        raise InputError(f"{where} has no positives: no value is {positive!r}. {hint}")
    chosen = [spelling == _spelling(positive) for spelling in spellings]
    return np.array([*chosen, False])[codes], codes < 0, positive
