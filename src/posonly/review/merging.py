"""Merging the user's next table into the review's, in which every row keeps its place."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from scipy import sparse

from posonly._utils.errors import InputError, plural
from posonly._utils.types import Sparse
from posonly.assessment.rows import row_hashes
from posonly.files.write import storable
from posonly.preprocessing.columns import as_numbers
from posonly.review.renumbering import are_found_once, are_many, differing_cells
from posonly.review.table import (
    DATES,
    GONE,
    NEW,
    NUMBERS,
    Table,
    dense,
    kind_of,
    levels_of,
    only_counts,
    read_names,
    with_column_names,
)


class Changes(NamedTuple):
    """What an update did, in rows."""

    added: int
    gone: int
    back: int  # they had been gone
    corrected: int
    labelled: int
    unlabelled: int  # they had been known positives

    def in_words(self) -> str:
        """It is empty if nothing changed."""
        phrases = {
            "added": self.added,
            "gone": self.gone,
            "back": self.back,
            "with other values": self.corrected,
            "newly labelled": self.labelled,
            "no longer labelled": self.unlabelled,
        }
        return ", ".join(f"{count:,} {phrase}" for phrase, count in phrases.items() if count)


def merge(ours: Table, newer: Table) -> tuple[Table, Changes]:
    """Follow the rows into the user's next table, by their names."""
    newer = replace(newer, X=ours.like_ours(newer.X))
    names = _named_like(ours.names, newer.names)
    places = ours.names.get_indexer(names)
    is_new = places == NEW
    old = places[~is_new]
    both = end_to_end(ours.X, newer.X)
    old_in_newer = len(ours) + np.flatnonzero(~is_new)
    differing = differing_cells(both, old, old_in_newer)
    if only_counts(names):
        _check_not_renumbered(both, len(ours), old_in_newer, differing.most_cells)

    places[is_new] = len(ours) + np.arange(is_new.sum())
    n_rows = len(ours) + int(is_new.sum())
    # Where each row's values are, in our table and the newer one end to end.
    sources = np.arange(n_rows)
    sources[places] = len(ours) + np.arange(len(newer))
    if newer.group_names is None and ours.group_names is not None:
        newer = replace(newer, group_names=ours.group_names.reindex(places))

    merged = Table(
        names=read_names(ours.names.append(names[is_new])) if is_new.any() else ours.names,
        X=_taken(both, sources),
        known=_merged(ours.known, newer.known, sources),
        positions=np.where(sources >= len(ours), sources - len(ours), GONE),
        group_names=_merged(ours.group_names, newer.group_names, sources),
        amounts=_merged(ours.amounts, newer.amounts, sources),
        cells=_merged(ours.cells, newer.cells, sources),
    )
    changes = Changes(
        added=int(is_new.sum()),
        gone=int((ours.present & ~merged.present[: len(ours)]).sum()),
        back=int((~ours.present[old]).sum()),
        corrected=int(differing.any_cell.sum()),
        labelled=int((merged.known[old] & ~ours.known[old]).sum()),
        unlabelled=int((ours.known[old] & ~merged.known[old]).sum()),
    )
    return merged, changes


def _named_like(ours: pd.Index, theirs: pd.Index) -> pd.Index:
    """Refuse another kind: every row would seem to have gone, and a new one to have come."""
    if None not in ours.names and ours.names != theirs.names and {*ours.names} == {*theirs.names}:
        theirs = theirs.reorder_levels(ours.names)
    if _kinds_of_names(ours) != _kinds_of_names(theirs):
        raise InputError(
            f"The review's rows are named as {ours[:1].tolist()[0]!r} is, and those of X as "
            f"{theirs[:1].tolist()[0]!r}. Give X the same kind of index."
        )
    if ours.dtype.kind == "i" and theirs.dtype.kind == "f" and (theirs % 1 == 0).all():
        return theirs.astype(np.int64)
    return theirs.tz_convert(ours.tz) if getattr(ours, "tz", None) else theirs


def _kinds_of_names(index: pd.Index) -> list[object]:
    def kind(level: pd.Series) -> object:
        if level.dtype.kind in "iuf":
            return NUMBERS
        if level.dtype.kind == "M":
            return DATES, level.dt.tz is None
        return level.dtype if isinstance(level.dtype, pd.PeriodDtype) else infer_dtype(level)

    return [kind(level) for _, level in levels_of(index[:1]).items()]


def _check_not_renumbered(
    both: pd.DataFrame | Sparse, n_before: int, after: np.ndarray, is_replaced: np.ndarray
) -> None:
    """A few rows may be corrected throughout, but not into just what another row was."""
    n_replaced = int(is_replaced.sum())
    if n_replaced == 0:
        return
    old_rows, new_rows = np.split(row_hashes(both), [n_before])
    has_moved = are_found_once(old_rows, new_rows)[after[is_replaced] - n_before].any()
    if has_moved or are_many(n_replaced, len(after)):
        raise InputError(
            f"The index of X only counts the rows, and most values have changed in "
            f"{plural(n_replaced, 'row')}, so answers would land on the wrong rows. Keep each "
            "row's index from one table to the next. If you have, say so by giving the index a "
            "name."
        )


def end_to_end(first: Any, second: Any) -> Any:
    """Frames get the columns of both."""
    if sparse.issparse(first):
        return sparse.vstack([first, second], format="csr")
    if isinstance(first, np.ndarray):
        return np.concatenate([first, second])
    if isinstance(first, pd.Series):
        return end_to_end(first.to_frame(0), second.to_frame(0))[0]
    if first.dtypes.equals(second.dtypes):
        return storable(pd.concat([first, second], ignore_index=True))
    names = list(dict.fromkeys([*second.columns, *first.columns]))
    columns = [
        _joined(*(_column_or_gaps(frame, name) for frame in (first, second))) for name in names
    ]
    return storable(with_column_names(pd.DataFrame(dict(enumerate(columns))), names))


def _column_or_gaps(frame: pd.DataFrame, name: Hashable) -> pd.Series:
    return frame[name] if name in frame.columns else pd.Series(np.nan, frame.index)


def _joined(first: pd.Series, second: pd.Series) -> pd.Series:
    """Keep numbers numbers and dates dates, however their types differ."""
    if first.dtype == second.dtype:
        return pd.concat([first, second], ignore_index=True)
    everywhere = pd.RangeIndex(len(first) + len(second))
    first = first.set_axis(everywhere[: len(first)])
    second = second.set_axis(everywhere[len(first) :])
    filled = [column for column in (first, second) if column.notna().any()] or [first]
    parts = list(map(dense, filled))
    joined = pd.concat(parts)
    kinds = set(map(kind_of, parts))
    if joined.dtype == object and kinds == {NUMBERS}:
        joined = pd.Series(np.concatenate(list(map(as_numbers, parts))), joined.index)
    elif joined.dtype == object and kinds == {DATES}:
        joined = pd.concat([pd.to_datetime(part, utc=True) for part in parts])
    if isinstance(filled[0].dtype, pd.CategoricalDtype):
        joined = joined.astype("category")
    return joined.reindex(everywhere)


def _taken(both: Any, sources: np.ndarray) -> Any:
    if isinstance(both, pd.DataFrame | pd.Series):
        return both.iloc[sources].reset_index(drop=True)
    return both[sources]


def _merged(ours: Any, theirs: Any, sources: np.ndarray) -> Any:
    """Take each row from either. What the newer table lacks altogether stays absent."""
    return None if ours is None or theirs is None else _taken(end_to_end(ours, theirs), sources)
