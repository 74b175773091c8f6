"""Cells and rows in a form that stays the same when a spreadsheet saves them again."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
import pandas as pd

from posonly.assessment.ledger import Fingerprints
from posonly.files.table import plain

_WHOLE_NUMBER = re.compile(r"0*(\d+)(?:[.,]0*)?")
_DECIMAL_NUMBER = re.compile(r"-?\d*[.,]\d+(?:e[+-]?\d+)?|-\d+")
_DIGITS = 7  # a spreadsheet keeps more than this
_KEYS_REMEMBERED = 10_000  # a table's cells repeat, and so do its rows in the sheets

_HASH_FACTOR = np.uint64(0x9E3779B97F4A7C15)  # any large odd number, but stored plans rest on it
_FEWEST_TELLING_COLUMNS = 3  # so that a new row is not taken for an old one by one value

# To tell whether a file's lines are the rows that they are said to be.
_COLUMNS_COMPARED = 10
_LEAST_AGREEING = 0.5  # of the cells of rows that are said to be the same
_MOST_LINES_TRACED = 200
_FEWEST_STRAYS = 2


def cell_key(cell: object) -> str:
    """007, 7.0 and 7 are one. Stored sheets and plans rest on this, so it must not change."""
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return ""
    return _key_of_text(str(cell))


@lru_cache(_KEYS_REMEMBERED)
def _key_of_text(typed: str) -> str:
    text = plain(typed).removeprefix("'")  # our own CSV puts this before a formula
    if whole := _WHOLE_NUMBER.fullmatch(text):
        return whole[1]
    if _DECIMAL_NUMBER.fullmatch(text):
        return f"{float(text.replace(',', '.')):.{_DIGITS}g}"
    return text


def exact_key(cell: object) -> str:
    """An ID as it was typed: aB is not Ab, nor is 007 the same as 7."""
    if cell_key(cell) == "":
        return ""
    return unicodedata.normalize("NFKC", str(cell)).strip().removeprefix("'")


def id_key(cell: object) -> str:
    """An ID keeps its letter case, but a spreadsheet may respell a number."""
    exact = exact_key(cell)
    whole = _WHOLE_NUMBER.fullmatch(exact)
    return whole[1] if whole else exact


def hash_rows(cells: pd.DataFrame, key: Callable[[object], str] = cell_key) -> np.ndarray:
    hashes = np.zeros(len(cells), dtype=np.uint64)
    for _, column in cells.items():
        hashes = _with_column(hashes, column, key)
    return hashes


def hash_cells(cells: pd.DataFrame) -> np.ndarray:
    """Return a hash for each cell of its first columns, as (n_rows, n_columns)."""
    hashes = np.empty((len(cells), min(cells.shape[1], _COLUMNS_COMPARED)), dtype=np.uint64)
    for place in range(hashes.shape[1]):
        hashes[:, place] = hash_rows(cells.iloc[:, [place]])
    return hashes


def _with_column(hashes: np.ndarray, column: pd.Series, key: Callable[[object], str]) -> np.ndarray:
    texts = column.astype(object).map(str, na_action="ignore")  # a cell may be a list
    codes, distinct = pd.factorize(texts, use_na_sentinel=False)
    keys = np.array([key(cell) for cell in distinct.tolist()], dtype=object)
    return hashes * _HASH_FACTOR + pd.util.hash_array(keys)[codes]


def telling_columns(rows: pd.DataFrame, names: Sequence[str]) -> list[str]:
    """Return the first few of them that tell all rows apart, or else all. The rest may change."""
    hashes = np.zeros(len(rows), dtype=np.uint64)
    for count, name in enumerate(names, 1):
        hashes = _with_column(hashes, rows[name], cell_key)
        if count >= _FEWEST_TELLING_COLUMNS and pd.Index(hashes).is_unique:
            return list(names[:count])
    return list(names)


def fingerprints_of(ids: pd.DataFrame, values: pd.DataFrame, known: np.ndarray) -> Fingerprints:
    return Fingerprints(hash_rows(ids, id_key), hash_rows(values), known)


def keys_of(cells: pd.DataFrame) -> np.ndarray:
    """Return the cell keys of its first columns, as (n_rows, n_columns)."""
    return cells.iloc[:, :_COLUMNS_COMPARED].astype(object).map(cell_key).to_numpy(dtype=object)


def seem_other_rows(shown: pd.DataFrame, table: pd.DataFrame, rows: np.ndarray) -> bool:
    """A file's lines are said to be those rows of the table. Do their cells say otherwise?"""
    shown_keys, row_keys = keys_of(shown), keys_of(table.iloc[rows])
    filled = (shown_keys != "") & (row_keys != "")
    agreeing = (shown_keys == row_keys) & filled
    differing = np.flatnonzero((filled & ~agreeing).any(axis=1))[:_MOST_LINES_TRACED]
    if len(differing) == 0:
        return False
    if _n_strays(shown.iloc[differing], table, rows[differing]) >= _FEWEST_STRAYS:
        return True
    # Other columns may have been respelt, as dates are, if one that tells rows apart agrees.
    tells_rows_apart = [len(set(keys)) > len(keys) / 2 for keys in row_keys.T]
    if (tells_rows_apart & (agreeing.sum(axis=0) > _LEAST_AGREEING * filled.sum(axis=0))).any():
        return False
    return bool(agreeing.sum() < _LEAST_AGREEING * filled.sum())


def _n_strays(shown: pd.DataFrame, table: pd.DataFrame, rows: np.ndarray) -> int:
    """Count the lines that fit another row better than their own, by more than chance would.

    The rarer a value is, the more it says that a row has it.
    """
    in_table, in_lines = hash_cells(table), hash_cells(shown)
    n_strays = 0
    for line, row in zip(in_lines, rows, strict=True):
        agreeing = in_table == line
        evidence = agreeing @ np.log(len(table) / np.maximum(agreeing.sum(axis=0), 1))
        n_strays += evidence.max() - evidence[row] > np.log(len(table))
    return int(n_strays)
