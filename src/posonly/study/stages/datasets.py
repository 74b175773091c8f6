"""Simulated data sets: their folds, how a block of them is stored, and what a method is shown."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from posonly._utils.errors import InputError
from posonly._utils.validation import take
from posonly.datasets.sampling import with_noise
from posonly.datasets.source import Source
from posonly.folds import deal
from posonly.study.cache.jobs import Stored
from posonly.study.cache.storage import read_arrays
from posonly.study.config.cells import Block, Cell

if TYPE_CHECKING:
    from posonly._utils.types import Rows

# A row's mark is one byte. Its two low bits say whether it is labelled and positive, and the rest
# is its part: the fold, plus the number of folds if it is in the fold's second half.
_LABELLED = 1
_POSITIVE = 2
_PART_SHIFT = 2

# These join a data set's seed, so that what is drawn later owes nothing to how its rows were.
_STREAM_OF_DATASET = 1
_STREAM_OF_TEST_SET = 2
STREAM_OF_SEARCH = 3


class Dataset(NamedTuple):
    cell: Cell
    replicate: int
    seed: int
    rows: np.ndarray  # positions in the source
    labelled: np.ndarray
    positive: np.ndarray
    fold: np.ndarray
    half: np.ndarray  # of the fold: 0 or 1


def pack_datasets(block: Block, datasets: Iterator[Dataset], folds: int) -> dict[str, np.ndarray]:
    seeds = []
    rows = []
    marks = []
    for dataset in datasets:
        part = dataset.fold + folds * dataset.half
        mark = part << _PART_SHIFT
        mark[dataset.labelled] |= _LABELLED
        mark[dataset.positive] |= _POSITIVE
        seeds.append(dataset.seed)
        rows.append(dataset.rows.astype(np.min_scalar_type(dataset.rows.max())))
        marks.append(mark.astype(np.uint8))
    return {
        "cells": np.array([cell.id for cell in block.cells]),
        "replicates": np.arange(block.start, block.stop),
        "folds": np.array(folds),
        "seeds": np.array(seeds, np.uint64),
        "bounds": np.cumsum([0, *map(len, rows)]),
        "rows": np.concatenate(rows),
        "marks": np.concatenate(marks),
    }


class Simulation:
    """A stored block of data sets."""

    def __init__(self, stored: Stored) -> None:
        self._arrays = read_arrays(stored)
        self._cells = self._arrays["cells"].tolist()
        self._replicates = self._arrays["replicates"].tolist()
        self._latest: Dataset | None = None  # its folds ask for it one after another

    def dataset(self, cell: Cell, replicate: int) -> Dataset:
        latest = self._latest
        if latest is None or (latest.cell.id, latest.replicate) != (cell.id, replicate):
            latest = self._latest = self._unpack(cell, replicate)
        return latest

    def _unpack(self, cell: Cell, replicate: int) -> Dataset:
        stored = self._arrays
        first_of_cell = self._cells.index(cell.id) * len(self._replicates)
        number = first_of_cell + self._replicates.index(replicate)
        span = slice(stored["bounds"][number], stored["bounds"][number + 1])
        marks = stored["marks"][span]
        half, fold = np.divmod(marks >> _PART_SHIFT, int(stored["folds"]))
        return Dataset(
            cell,
            replicate,
            seed=int(stored["seeds"][number]),
            rows=stored["rows"][span].astype(np.intp),
            labelled=(marks & _LABELLED) > 0,
            positive=(marks & _POSITIVE) > 0,
            fold=fold,
            half=half,
        )


def units_of(source: Source, rows: np.ndarray, by_group: bool) -> np.ndarray:
    """Number the rows alike that must share a fold: the copies of one row, or a group's rows."""
    if source.likelihoods is not None:  # equal states of a distribution are independent draws
        return np.arange(len(rows))
    if source.groups is None or not by_group:
        return rows
    groups = source.groups[rows]
    numbers = np.unique(groups, return_inverse=True)[1]
    has_no_group = groups.astype(str) == ""
    return np.where(has_no_group, len(rows) + rows, numbers)


def deal_units(kinds: np.ndarray, units: np.ndarray, n_parts: int) -> np.ndarray:
    """Return each row's part. The units of each kind are dealt evenly, in the order of their rows.

    A unit's kind is the greatest among its rows.
    """
    _, first_rows, unit_of_row = np.unique(units, return_index=True, return_inverse=True)
    kind_of_unit = np.zeros(len(first_rows), dtype=int)
    np.maximum.at(kind_of_unit, unit_of_row, kinds.astype(int))
    return deal(kind_of_unit, first_rows, n_parts)[unit_of_row]


def hold_out_units(labelled: np.ndarray, units: np.ndarray, share: float) -> np.ndarray:
    """Mark the first `share` of the units that have a known positive, and of the others."""
    _, first_rows, unit_of_row = np.unique(units, return_index=True, return_inverse=True)
    has_known = np.bincount(unit_of_row, labelled) > 0
    in_order = np.argsort(first_rows)
    is_held = np.zeros(len(first_rows), dtype=bool)
    for of_kind in (in_order[has_known[in_order]], in_order[~has_known[in_order]]):
        count = min(max(round(share * len(of_kind)), 1), len(of_kind) - 1)
        is_held[of_kind[:count]] = True
    held = is_held[unit_of_row]
    for side in (held, ~held):
        check_sizes(labelled[side], 1, ", both in the `validation` share and outside it")
    return held


def check_sizes(labelled: np.ndarray, least: int, reason: str = "") -> None:
    n_labelled = np.count_nonzero(labelled)
    n_unlabelled = len(labelled) - n_labelled
    if min(n_labelled, n_unlabelled) < least:
        raise InputError(
            f"there would be {n_labelled} labelled and {n_unlabelled} unlabelled rows. "
            f"The least is {least} of each{reason}."
        )


def check_folds(fold: np.ndarray, labelled: np.ndarray, n_folds: int, key: str) -> None:
    """`key` is that of the config which sets `n_folds`."""
    check_sizes(labelled, n_folds, f", one for each of the `{key}`")
    folds_with_labelled = np.count_nonzero(np.bincount(fold[labelled]))
    folds_with_unlabelled = np.count_nonzero(np.bincount(fold[~labelled]))
    if folds_with_labelled < n_folds or folds_with_unlabelled < 2:
        raise InputError(
            f"the rows lie in too few groups to fill {n_folds} folds. Lower `{key}`, or give the "
            "source `group_folds: false` if its groups may be split."
        )


def features_of(source: Source, dataset: Dataset, places: np.ndarray) -> "Rows":
    """Return those at some places in the data set. A row always gets the same noise."""
    if not _noise_columns(dataset.cell):
        return take(source.X, dataset.rows[places])
    X = _noisy(take(source.X, dataset.rows), dataset, _STREAM_OF_DATASET)
    return take(X, places)


def held_out_rows(source: Source, dataset: Dataset) -> np.ndarray:
    """Return the positions in the source of the data set's test set."""
    assert source.test is not None
    return np.flatnonzero(source.test & source.in_replicate(dataset.replicate))


def held_out_features(source: Source, dataset: Dataset) -> "Rows":
    """Return those of the source's test set, with as many noise columns as the data set has."""
    X = take(source.X, held_out_rows(source, dataset))
    if not _noise_columns(dataset.cell):
        return X
    return _noisy(X, dataset, _STREAM_OF_TEST_SET)


def has_groups(source: Source, cell: Cell, group_folds: bool) -> bool:
    """Groups that may be split over folds are broad kinds, which a method is not told."""
    has_copies = cell.alterations is not None and cell.alterations.copies > 1
    return has_copies or (group_folds and source.groups is not None)


def _noise_columns(cell: Cell) -> int:
    return cell.alterations.noise_columns if cell.alterations else 0


def _noisy(X: "Rows", dataset: Dataset, stream: int) -> "Rows":
    rng = np.random.default_rng([dataset.seed, stream])
    return with_noise(X, _noise_columns(dataset.cell), rng)
