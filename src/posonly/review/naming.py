"""What the command calls a row, and which row of a later table is the same.

A row's name is its ID in the latest table. Without IDs it is a number, which the row keeps for
good. Where it is unclear which row is which, the user is asked.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.util import hash_pandas_object

from posonly._utils.errors import InputError, first_few, plural
from posonly.assessment.ledger import NOT_FOUND, Fingerprints, have_twins, match_rows
from posonly.assessment.rows import row_hashes
from posonly.ranking.cell_keys import hash_rows
from posonly.ranking.ids import cause_of_damage, rows_with_cells, trace_damaged, warnings_on
from posonly.ranking.overlap import hash_numbers
from posonly.ranking.rows import group_names
from posonly.review.merging import end_to_end
from posonly.review.renumbering import are_found_once, are_many, differing_cells
from posonly.review.table import Table

BY_IDS = "ids"
BY_VALUES = "values"

_FEWEST_MOVED = 2  # rows that are found under other IDs, before those are called renumbered
_LEAST_MOVED = 0.5  # the same, as a share of the rows that have changed
_LEAST_DISTINCT = 0.9  # of the rows, for their features alone to tell who they are


class Following(NamedTuple):
    places: np.ndarray  # of each row of the later table; NOT_FOUND for a new one
    warnings: list[str]


def naming_columns(
    cells: pd.DataFrame, given: Sequence[str], ids: Sequence[str], group: str | None
) -> list[str]:
    """Return the IDs that tell all rows apart, if any do. `ids` also has those that were found."""
    found = sorted(ids, key=lambda name: counts_rows(cells[name]))
    choices = [list(given), *([name] for name in found), list(ids)]
    if group and ids:  # as a visit's number within a patient
        choices.append([group, *ids])
    return next((names for names in choices if ids_as_names(cells, names) is not None), [])


def ids_as_names(cells: pd.DataFrame, columns: Sequence[str]) -> pd.Index | None:
    """Return None unless each row has its own."""
    if not columns:
        return None
    names = _joined_ids(cells, columns)
    return pd.Index(names.tolist()) if names.is_unique and names.notna().all() else None


def _joined_ids(cells: pd.DataFrame, columns: Sequence[str]) -> pd.Series:
    parts = (group_names(cells[name]).astype("string") for name in columns)
    return reduce(lambda first, second: first + ", " + second, parts)


def numbers_as_names(n_rows: int, has_keys: bool) -> pd.Index:
    """Beside a column such as a patient's number, a bare 17 could mean either."""
    word = "row " if has_keys else ""
    return pd.Index([f"{word}{place + 1}" for place in range(n_rows)])


def counts_rows(ids: pd.Series | pd.Index) -> bool:
    numbers = pd.to_numeric(pd.Series(ids).astype(str), errors="coerce").to_numpy(dtype=float)
    return bool(np.isin(numbers[0], (0, 1)) and (np.diff(numbers) == 1).all())


def renamed(table: Table, columns: Sequence[str], has_keys: bool) -> tuple[Table, Sequence[str]]:
    """Name the rows as they are now, and also return the columns that could do so.

    A row that has gone keeps its name, unless another has taken it.
    """
    assert table.cells is not None
    rows = table.in_order
    now = ids_as_names(table.cells.iloc[rows], columns)
    if now is None:
        return replace(table, names=numbers_as_names(len(table), has_keys)), []
    names = table.names.to_numpy(dtype=object, copy=True)
    for place in np.flatnonzero(~table.present & table.names.isin(now)):
        names[place] = f"{names[place]} (gone, {place})"
    names[rows] = now
    return replace(table, names=pd.Index(names.tolist())), columns


def have_ids_passed_on(old: Table, merged: Table, columns: Sequence[str]) -> bool:
    """Has a row got the ID that another had?"""
    if not columns:
        return False
    assert merged.cells is not None
    ids = _joined_ids(merged.cells, columns)[merged.present]
    owners = old.names.get_indexer(ids)
    return bool(((owners != NOT_FOUND) & (owners != ids.index)).any())


def recognise(old: Table, X: pd.DataFrame, our_ids: pd.Index, ids: pd.Index | None) -> np.ndarray:
    """Return the places of another table's rows, and NOT_FOUND wherever there is doubt."""
    both = end_to_end(old.X, old.like_ours(X))
    places = np.full(len(X), NOT_FOUND)
    if ids is not None:
        matches = rows_with_cells(our_ids.to_frame(), ids.to_frame(), are_ids=True)
        places[:] = [found[0] if len(found) == 1 else NOT_FOUND for found in matches]
        rows = np.flatnonzero(places != NOT_FOUND)
        differing = differing_cells(both, places[rows], len(old) + rows)
        if not counts_rows(ids):
            places[rows[differing.most_cells]] = NOT_FOUND
            return places
        places[rows[differing.any_cell]] = NOT_FOUND  # any table may count its rows from 1
    return _with_same_features(places, *np.split(row_hashes(both), [len(old)]))


def _with_same_features(
    places: np.ndarray, old_rows: np.ndarray, new_rows: np.ndarray
) -> np.ndarray:
    """Also place the rows whose features alone, given as hashes, leave no doubt."""
    if len(pd.unique(old_rows)) < _LEAST_DISTINCT * len(old_rows):
        return places
    rows = np.flatnonzero((places == NOT_FOUND) & are_found_once(old_rows, new_rows))
    by_features = pd.Series(np.arange(len(old_rows)), old_rows)
    places = places.copy()
    places[rows] = by_features[~by_features.index.duplicated()].loc[new_rows[rows]]
    return places


def follow(
    old: Table,
    new: Table,
    named_by: Sequence[str],
    compared: Sequence[str],
    at_stake: np.ndarray,
    match: str | None,
) -> Following:
    """Find the rows of `new` among ours.

    `compared` are the columns beside the features that tell rows apart, and `at_stake` marks our
    rows that have an answer or were offered for one. `match` is the user's word on the IDs.
    """
    assert new.cells is not None
    values = _Values(old, new, compared)
    if not named_by or match == BY_VALUES:
        return values.follow(at_stake)

    names = ids_as_names(new.cells, named_by)
    if names is None:
        raise _unfit_ids(new.cells, named_by)
    places, warnings = _by_ids(old.names, names, values)
    if match == BY_IDS:
        return Following(places, warnings)

    rows = np.flatnonzero(places != NOT_FOUND)
    is_changed = values.old_rows[places[rows]] != values.new_rows[rows]
    changed = rows[is_changed]
    has_moved = are_found_once(values.old_rows, values.new_rows)[changed]
    shown = first_few(map(repr, named_by))
    if has_moved.sum() >= max(_FEWEST_MOVED, _LEAST_MOVED * len(changed)):
        places, warnings = values.follow(at_stake)
        renumbered = f"The rows have been given other {shown}, so they were followed by values."
        return Following(places, [renumbered, *warnings])

    doubtful = changed[has_moved | values.mostly_differ(places[changed], changed)]
    are_risky = counts_rows(names) and at_stake[places[changed]].any()
    if len(doubtful) and (are_many(len(doubtful), len(rows)) or are_risky):
        raise InputError(
            f"For {plural(len(doubtful), 'row')} ({first_few(names[doubtful])}), the review has "
            f"the same {shown} with other values, so answers might land on the wrong rows. If they "
            f"are the same rows, give --match {BY_IDS}. If the IDs were dealt out anew, give "
            f"--match {BY_VALUES}."
        )
    return Following(places, warnings)


def _unfit_ids(cells: pd.DataFrame, columns: Sequence[str]) -> InputError:
    names = _joined_ids(cells, columns)
    if names.isna().any():
        fault = f"Row {names.isna().argmax() + 1:,} of the table has no {first_few(columns)}."
    else:
        twice = names[names.duplicated()].iloc[0]
        fault = cause_of_damage(twice) or f"Two rows of the table have the ID {twice!r}."
    return InputError(
        f"{fault} The review follows its rows by their IDs, so correct that, or give "
        f"--match {BY_VALUES}."
    )


def _by_ids(ours: pd.Index, theirs: pd.Index, values: "_Values") -> Following:
    """An ID that a spreadsheet has respelt is accepted where the row's values bear it out."""
    places = ours.get_indexer(theirs)
    rows = np.flatnonzero(places == NOT_FOUND)
    free = np.setdiff1d(np.arange(len(ours)), places)
    if len(rows) == 0 or len(free) == 0:
        return Following(places, [])

    typed, unclaimed = pd.Series(theirs[rows]), pd.Series(ours[free])
    matches = rows_with_cells(unclaimed.to_frame(), typed.to_frame(), are_ids=True)
    traces = trace_damaged(typed, unclaimed, values.new_cells[rows], values.old_cells[free])
    traces = {line: trace for line, trace in traces.items() if trace.is_sure and not matches[line]}
    for line, trace in traces.items():
        matches[line] = trace.rows
    pairs = [(row, free[found[0]]) for row, found in zip(rows, matches, strict=True) if found]
    if pairs:
        rows, free = pd.DataFrame(pairs).drop_duplicates(1, keep=False).to_numpy().T
        agree = ~values.mostly_differ(free, rows)
        places[rows[agree]] = free[agree]
    return Following(places, warnings_on(traces.values(), "this table", "the review"))


class _Values:
    """Hashes of two tables' features. They are as read, so a date may be spelt in any way."""

    def __init__(self, old: Table, new: Table, compared: Sequence[str]) -> None:
        self._old, self._new, self._compared = old, new, list(compared)
        self.old_cells, self.new_cells = (_hashes(pd.DataFrame(each.X)) for each in (old, new))
        self.old_rows, self.new_rows = _of_rows(self.old_cells), _of_rows(self.new_cells)

    def mostly_differ(self, places: np.ndarray, rows: np.ndarray) -> np.ndarray:
        both = pd.DataFrame(np.vstack([self.old_cells, self.new_cells]))
        return differing_cells(both, places, len(self._old) + rows).most_cells

    def follow(self, at_stake: np.ndarray) -> Following:
        """Rows are the same if all their cells are, or if their features alone leave no doubt."""
        old, new = self._old, self._new
        order = np.append(old.in_order, np.flatnonzero(~old.present))
        ours = self._prints(old, self.old_rows, side=0)
        theirs = self._prints(new, self.new_rows, side=1)
        positions = match_rows(Fingerprints(*(part[order] for part in ours)), theirs)
        places = np.full(len(new), NOT_FOUND)
        places[positions[positions != NOT_FOUND]] = order[positions != NOT_FOUND]
        places = _with_same_features(places, self.old_rows, self.new_rows)

        # Twins are paired in turn, which is right as long as the table has only grown at its end.
        rows = np.flatnonzero(places != NOT_FOUND)
        n_on_twins = (have_twins(ours, by_id=False) & at_stake)[places[rows]].sum()
        if not n_on_twins or (old.positions[places[rows]] == rows).all():
            return Following(places, [])
        warning = (
            f"The table's order has changed, and {plural(int(n_on_twins), 'row')} with an answer "
            "or on a sheet cannot be told from others with just the same cells. An answer may be "
            "shown on such a twin. An ID that stays would prevent that."
        )
        return Following(places, [warning])

    def _prints(self, table: Table, features: np.ndarray, side: int) -> Fingerprints:
        """The two sides have no ID in common, so the values decide."""
        assert table.cells is not None
        values = _of_rows(np.column_stack([features, hash_rows(table.cells[self._compared])]))
        return Fingerprints(np.full(len(table), side), values, np.zeros(len(table), dtype=bool))


def _hashes(X: pd.DataFrame) -> np.ndarray:
    """A gap has the same one, whatever the type of its column."""
    hashes = np.zeros(X.shape, dtype=np.uint64)
    for place, (_, column) in enumerate(X.items()):
        is_filled = column.notna().to_numpy()
        values = column[is_filled]
        is_number = column.dtype.kind == "f"
        hashed = hash_numbers(values) if is_number else hash_pandas_object(values, index=False)
        hashes[is_filled, place] = hashed
    return hashes


def _of_rows(hashes: np.ndarray) -> np.ndarray:
    return hash_pandas_object(pd.DataFrame(hashes), index=False).to_numpy()
