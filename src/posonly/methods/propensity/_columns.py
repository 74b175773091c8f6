"""From the columns that a user names to a mask."""

from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import TypeAlias

import numpy as np

from posonly._utils import suggest

Columns: TypeAlias = str | int | Sequence[str | int] | None


def labelling_mask(columns: Columns, names: list[str], n_columns: int) -> np.ndarray:
    """`names` is empty if the table's columns have none."""
    if columns is None:
        return np.ones(n_columns, dtype=bool)
    if isinstance(columns, str) or not isinstance(columns, Iterable):
        columns = [columns]
    positions = [_position(column, names, n_columns) for column in columns]
    return np.isin(np.arange(n_columns), positions)


def _position(column: object, names: list[str], n_columns: int) -> int:
    if isinstance(column, str):
        if column in names:
            return names.index(column)
        advice = suggest(column, names) if names else "Its columns have no names; give positions."
        raise ValueError(f"labelling_columns names {str(column)!r}, which X lacks. {advice}")
    if isinstance(column, Integral) and not isinstance(column, bool):
        position = int(column)
        if -n_columns <= position < n_columns:
            return position % n_columns
        raise ValueError(f"labelling_columns has position {position}; X has {n_columns} columns.")
    raise ValueError(f"labelling_columns must hold names or positions; got {column!r}.")
