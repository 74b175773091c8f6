"""Known positives that the file of unlabelled rows holds too. Each must count once."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import pandas as pd
from pandas.util import hash_pandas_object

from posonly.files import ColumnReader, RawTable, plain
from posonly.ranking._features import read_from_all
from posonly.ranking._groups import entity_names
from posonly.ranking._request import Request

# Without an ID, rows with the same values are one only if that is far beyond chance.
_FEWEST_COPIES = 5
_TIMES_CHANCE = 10


def drop_known_rows(readers: Sequence[ColumnReader], request: Request) -> bool:
    """Take them out of the second table, with a note. Return whether there were any."""
    positives, unlabelled = (reader.table for reader in readers)
    in_both = set(map(plain, positives.cells.columns)) & set(map(plain, unlabelled.cells.columns))
    ids = [name for name in request.id if plain(name) in in_both]
    compared = in_both - set(map(plain, request.unused_columns()))
    if not compared:
        return False
    values = _hashed_values(readers, compared, request.text)
    if ids:
        is_known = _known_by_id(positives, unlabelled, ids, values)
    else:
        is_known = _known_by_values(hash_pandas_object(values, index=False), len(positives.cells))
    if is_known.any():
        unlabelled.cells = unlabelled.cells[~is_known]
        unlabelled.notes.append(
            f"{is_known.sum():,} more rows are in {positives.path} too, and count once, as known"
        )
    return bool(is_known.any())


def _hashed_values(
    readers: Sequence[ColumnReader], compared: set[str], texts: Sequence[str]
) -> pd.DataFrame:
    """Those of both files, as they are read: each may spell a number or a date its own way."""
    plain_texts = set(map(plain, texts))
    hashes = []
    for name in readers[0].table.cells.columns:
        if plain(name) in compared:
            column = read_from_all(readers, name, "text" if plain(name) in plain_texts else None)
            hashes.append(hash_pandas_object(column.values, index=False))
    return pd.DataFrame(np.column_stack(hashes))


def _known_by_values(rows: pd.Series, n_known: int) -> np.ndarray:
    """How often rows repeat within a file shows how often they would by chance between the two."""
    known = rows[:n_known]
    others = rows[n_known:]
    is_found = known.isin(others)
    chance = max(known.duplicated().mean(), others.duplicated().mean())
    if is_found.sum() < _FEWEST_COPIES or is_found.mean() < _TIMES_CHANCE * chance:
        return np.zeros(len(others), dtype=bool)
    return others.isin(known).to_numpy()


def _known_by_id(
    positives: RawTable, unlabelled: RawTable, ids: Sequence[str], values: pd.DataFrame
) -> np.ndarray:
    n_known = len(positives.cells)
    known_ids = _ids(positives, ids)
    other_ids = _ids(unlabelled, ids)
    if known_ids.dropna().duplicated().any() or other_ids.dropna().duplicated().any():
        # The ID is that of a person, whose other rows may well be unlabelled.
        with_ids = values.assign(id=[*known_ids, *other_ids])
        rows = hash_pandas_object(with_ids, index=False)
        return rows[n_known:].isin(rows[:n_known]).to_numpy()

    known_row_by_id = {key: row for row, key in known_ids.dropna().items()}
    partners = other_ids.map(known_row_by_id).dropna().astype(int)
    is_known = other_ids.index.isin(partners.index)
    if partners.empty or _are_alike(values.to_numpy(), partners, n_known):
        return is_known
    unlabelled.warnings.append(
        f"{len(partners):,} IDs are in both {positives.path} and {unlabelled.path}, but with other "
        "values, so they count as different rows. If they are the same, delete them from the "
        "second, or the count will be too high."
    )
    return np.zeros_like(is_known)


def _ids(table: RawTable, names: Sequence[str]) -> pd.Series:
    """Return a text for each row, or NaN. A spreadsheet may have dropped leading zeros."""
    parts = [entity_names(table.cells[table.find(name)]).str.lstrip("0") for name in names]
    return reduce(lambda first, second: first + "\n" + second, parts).reset_index(drop=True)


def _are_alike(values: np.ndarray, partners: pd.Series, n_known: int) -> bool:
    """Each file may number its own rows from 1. Partners then differ as much as any two rows do."""
    known = values[partners.to_numpy()]
    others = values[n_known:]
    own = partners.index.to_numpy()
    strangers = (own + len(others) // 2) % len(others)
    return bool((known != others[own]).mean() <= (known != others[strangers]).mean() / 2)
