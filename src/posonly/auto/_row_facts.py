"""Check what a caller says of each row beside its label: its group, and what a check found."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from posonly.files import UnclearAnswerError, yes_or_no


def read_groups(groups: ArrayLike, n_rows: int) -> np.ndarray:
    """Return a number from 0 for each row. One whose group is missing is a group by itself."""
    numbers, distinct = pd.factorize(_column(groups, n_rows, "groups"))
    missing = numbers < 0
    numbers[missing] = len(distinct) + np.arange(missing.sum())
    return numbers


def read_answers(answers: ArrayLike, n_rows: int, name: str) -> np.ndarray:
    """Return 1, 0 or NaN for each row."""
    try:
        return yes_or_no(_column(answers, n_rows, name))
    except UnclearAnswerError as error:
        raise ValueError(f"In {name}, {error}; give 1, 0, or NaN for no answer.") from None


def read_checked(checked: ArrayLike, labelled: np.ndarray) -> np.ndarray:
    answers = read_answers(checked, len(labelled), "checked")
    contradicted = np.flatnonzero(labelled & (answers == 0))
    if len(contradicted):
        raise ValueError(
            f"Row {contradicted[0]} is a known positive, but is 0 in checked. Give NaN for a row "
            "that was not checked, or take its label away."
        )
    return answers


def _column(values: ArrayLike, n_rows: int, name: str) -> pd.Series:
    array = np.asarray(values, dtype=object if isinstance(values, list | tuple) else None)
    if array.shape not in ((n_rows,), (n_rows, 1)):
        raise ValueError(
            f"{name} needs one value for each of {n_rows} rows, but has the shape {array.shape}."
        )
    return pd.Series(array.ravel())
