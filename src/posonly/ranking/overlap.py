"""The known positives that are in the file of unlabelled rows too, and must count once."""

from collections.abc import Sequence
from functools import reduce

import numpy as np
import pandas as pd
from pandas.util import hash_pandas_object

from posonly.files.parse import Column, ColumnReader, read_from_all
from posonly.files.table import RawTable, plain, text_of
from posonly.ranking.columns import is_id
from posonly.ranking.ids import trace_damaged, warnings_on
from posonly.ranking.request import TableRequest
from posonly.ranking.rows import group_names

# Without an ID, rows with the same values are one only if that is far beyond chance.
_FEWEST_COPIES = 5
_TIMES_CHANCE = 10
_TIMES_CHANCE_FOR_A_WARNING = 3
_TIMES_AS_ALIKE = 2  # rows with one ID must be that much more alike than other pairs


def drop_known_rows(readers: Sequence[ColumnReader], request: TableRequest) -> bool:
    """Take them out of the second table, with a note. Return whether there were any."""
    positives, unlabelled = (reader.table for reader in readers)
    in_both = set(map(plain, positives.cells.columns)) & set(map(plain, unlabelled.cells.columns))
    ids = [name for name in request.id if plain(name) in in_both]
    unused = [*request.unused_columns(), *positives.not_features, *unlabelled.not_features]
    compared = in_both - set(map(plain, unused))
    if not compared:
        return False
    columns = _read_columns(readers, compared, request.text)
    values = pd.DataFrame({name: _hashes(column) for name, column in columns.items()})
    if len(ids) == 1:
        _restore_damaged_ids(positives, unlabelled, ids[0], values.to_numpy())
    if ids:
        is_known = _known_by_id(positives, unlabelled, ids, values)
    else:
        is_known = _known_by_values(hash_pandas_object(values, index=False), len(positives.cells))
    if not is_known.any():
        _warn_of_copies(positives, unlabelled, columns, values)
        return False
    unlabelled.cells = unlabelled.cells[~is_known]
    n_known = int(is_known.sum())
    unlabelled.notes.append(
        f"1 further row is in {positives.path} too, and counts once, as known"
        if n_known == 1
        else f"{n_known:,} further rows are in {positives.path} too, and count once, as known"
    )
    return True


def _read_columns(
    readers: Sequence[ColumnReader], compared: set[str], texts: Sequence[str]
) -> dict[str, Column]:
    """Those of both files, as they are read: each may spell a number or a date its own way."""
    plain_texts = set(map(plain, texts))
    return {
        name: read_from_all(readers, name, "text" if plain(name) in plain_texts else None)
        for name in readers[0].table.cells.columns
        if plain(name) in compared
    }


def _hashes(column: Column) -> pd.Series:
    if column.kind == "number":
        return hash_numbers(column.values)
    return hash_pandas_object(column.values, index=False)


def hash_numbers(values: pd.Series) -> pd.Series:
    """Formats keep different numbers of a fraction's digits, so only the first seven count."""
    with np.errstate(over="ignore"):
        rounded = values.astype(np.float32).astype(float)
    return hash_pandas_object(values.where(values == np.floor(values), rounded), index=False)


def _warn_of_copies(
    positives: RawTable, unlabelled: RawTable, columns: dict[str, Column], values: pd.DataFrame
) -> None:
    """Where the evidence is too weak to drop rows, or all agrees but for the IDs."""
    n_known = len(positives.cells)
    file_of_row = (np.arange(len(values)) >= n_known).astype(int)
    names = [name for name, column in columns.items() if not is_id(name, column, file_of_row)]
    if not names:
        return
    rows = hash_pandas_object(values[names], index=False)
    others = rows[n_known:]
    is_found = rows[:n_known].drop_duplicates().isin(others)
    chance = others.duplicated(keep=False).mean()
    if is_found.sum() >= _FEWEST_COPIES and is_found.mean() > _TIMES_CHANCE_FOR_A_WARNING * chance:
        unlabelled.warnings.append(
            f"{is_found.sum():,} rows of {positives.path} have their like in {unlabelled.path}, "
            "and count as other rows. If they are the same, the count is too high; give an --id "
            "that both files spell alike, or delete them from the second."
        )


def _known_by_values(rows: pd.Series, n_known: int) -> np.ndarray:
    """How often rows repeat within a file shows how often they would by chance between the two."""
    known = rows[:n_known]
    others = rows[n_known:]
    is_found = known.isin(others)
    chance = max(known.duplicated().mean(), others.duplicated().mean())
    if is_found.sum() < _FEWEST_COPIES or is_found.mean() < _TIMES_CHANCE * chance:
        return np.zeros(len(others), dtype=bool)
    return others.isin(known).to_numpy()


def _restore_damaged_ids(
    positives: RawTable, unlabelled: RawTable, name: str, values: np.ndarray
) -> None:
    """Where a spreadsheet has changed a row's ID in one file, take it from the other."""
    n_known = len(positives.cells)
    known_ids, other_ids = (table.cells[table.find(name)] for table in (positives, unlabelled))
    traces = trace_damaged(known_ids, other_ids, values[:n_known], values[n_known:])
    positives.warnings += warnings_on(traces.values(), positives.path, unlabelled.path)
    sure = {place: trace for place, trace in traces.items() if trace.is_sure}
    if not sure:
        return
    known_ids, other_ids = (ids.astype(object).map(text_of) for ids in (known_ids, other_ids))
    for place, trace in sure.items():
        known_ids.iloc[place] = other_ids.iloc[trace.rows] = trace.intact[0]
    for table, ids in ((positives, known_ids), (unlabelled, other_ids)):
        table.cells = table.cells.assign(**{table.find(name): ids})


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
    parts = [group_names(table.cells[table.find(name)]).str.lstrip("0") for name in names]
    return reduce(lambda first, second: first + "\n" + second, parts).reset_index(drop=True)


def _are_alike(values: np.ndarray, partners: pd.Series, n_known: int) -> bool:
    """Each file may number its own rows from 1. Partners then differ as much as any two rows do."""
    known = values[partners.to_numpy()]
    others = values[n_known:]
    own = partners.index.to_numpy()
    strangers = (own + len(others) // 2) % len(others)
    between_partners = (known != others[own]).mean()
    between_strangers = (known != others[strangers]).mean()
    return bool(_TIMES_AS_ALIKE * between_partners <= between_strangers)
