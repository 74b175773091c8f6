"""Carry out an analysis on a file of scores."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq

from posonly.study.config import Coordinates
from posonly.study.statistics._analysis import SELECTION_FILE, Analysis, Family, Selection
from posonly.study.statistics._selection import HALF_COLUMNS, select
from posonly.study.statistics._significance import compare
from posonly.study.statistics._summary import summarise


def analyse(scores: Path, analysis: Analysis) -> dict[str, pd.DataFrame]:
    """Return a frame for each name in `analysis_files`.

    `scores` is a parquet file with a row per cell, replicate, fold and method. Its row groups may
    come in any order, but one method's folds of a replicate must lie in one group.
    """
    means = _replicate_means(scores, analysis.axes)
    frames = {}
    for family in analysis.families:
        shown = _rows_of(family, means, analysis)
        tests = _tests(family, shown, analysis)
        frames[family.summary_file] = summarise(shown, analysis.axes, tests, family)
        frames[family.tests_file] = tests
    if analysis.selection:
        frames[SELECTION_FILE] = _choices(scores, analysis.selection, analysis)
    return frames


def _row_groups(scores: Path, columns: list[str] | None = None) -> Iterator[pd.DataFrame]:
    """One at a time, so that the scores of all folds are never in memory together."""
    with pq.ParquetFile(scores, page_checksum_verification=True) as file:
        for number in range(file.num_row_groups):
            yield file.read_row_group(number, columns).to_pandas()


def _replicate_means(scores: Path, axes: list[str]) -> pd.DataFrame:
    """Average over folds, leaving a row per cell, method and replicate."""
    parts = []
    for group in _row_groups(scores):
        whole_folds = group.drop(columns=["fold", *HALF_COLUMNS], errors="ignore")
        replicates = whole_folds.groupby([*axes, "method", "replicate"], sort=False, as_index=False)
        parts.append(replicates.mean())
    return pd.concat(parts, ignore_index=True)


def _cell_places(rows: pd.DataFrame, cells: list[Coordinates], axes: list[str]) -> np.ndarray:
    """Return where each row's cell is in `cells`, or -1."""
    listed = pd.MultiIndex.from_frame(pd.DataFrame(cells, columns=axes))
    return listed.get_indexer(pd.MultiIndex.from_frame(rows[axes]))


def _rows_of(family: Family, means: pd.DataFrame, analysis: Analysis) -> pd.DataFrame:
    """Return the family's rows, ordered by cell, then method, then replicate."""
    methods = [method for method in analysis.methods if method in family.shown]
    method_places = pd.Index(methods).get_indexer(means["method"])
    cell_places = _cell_places(means, analysis.cells_of(family), analysis.axes)
    order = np.lexsort((means["replicate"], method_places, cell_places))
    included = (cell_places >= 0) & (method_places >= 0)
    return means.iloc[order[included[order]]]


def _tests(family: Family, shown: pd.DataFrame, analysis: Analysis) -> pd.DataFrame:
    tested = shown[shown["method"].isin(family.tested)]
    by_metric = [compare(tested, analysis.axes, name, analysis.alpha) for name in family.metrics]
    return pd.concat(by_metric, ignore_index=True)


def _choices(scores: Path, selection: Selection, analysis: Analysis) -> pd.DataFrame:
    """Return a row per metric, cell, replicate and fold, in that order."""
    columns = [*analysis.axes, "replicate", "fold", "method", *HALF_COLUMNS]
    methods = selection.candidates + selection.baselines
    halves = pd.concat(
        group[group["method"].isin(methods)] for group in _row_groups(scores, columns)
    )
    halves = halves[_cell_places(halves, analysis.cells, analysis.axes) >= 0]
    choices = select(halves, analysis.axes, selection)
    metric_places = pd.factorize(choices["metric"])[0]
    cell_places = _cell_places(choices, analysis.cells, analysis.axes)
    order = np.lexsort((choices["fold"], choices["replicate"], cell_places, metric_places))
    return choices.iloc[order].reset_index(drop=True)
