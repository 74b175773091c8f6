"""The data sets of the study `hard-cases`, for benchmarks that fit their own methods.

The case "reviews" is not the study's. It needs the folder reviews/ under POSONLY_DATA.
"""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from common import CONFIG, ROOT, mirror_table

from posonly._utils.types import Rows
from posonly._utils.validation import SEED_LIMIT, take
from posonly.datasets.download import fetch_files
from posonly.datasets.loading import Loader, loader_path
from posonly.study.config.expand import grids_of, keeps_groups_together
from posonly.study.stages.datasets import features_of, has_groups, units_of
from posonly.study.stages.preparing import prepare_unlabelled
from posonly.study.stages.simulate import simulate

_NAME = "hard-cases"
_STUDY = CONFIG.studies[_NAME]
_CELLS = [cell for grid in grids_of(_NAME, CONFIG) for cell in grid.cells]

CASES = list(dict.fromkeys(cell.axes["case"] for cell in _CELLS))

REVIEWS = {
    "developed": ["adhd", "calcium", "hypoglycemics", "nudging", "wilson"],
    "confirmed": ["antihistamines", "estrogens", "kitchenham", "opioids", "triptans"],
}
_KNOWN_PAPERS = 10


class Drawn(NamedTuple):
    X: Rows  # after the source's `prepare` steps
    s: np.ndarray  # true for a known positive
    y: np.ndarray  # the true class
    groups: np.ndarray | None  # each row's group, where one has several rows

    def one_row_each(self):
        """Return the same groups, with one row of each."""
        if self.groups is None:
            return self
        rows = np.sort(np.unique(self.groups, return_index=True)[1])
        return Drawn(take(self.X, rows), self.s[rows], self.y[rows], None)


def tables(case, role):
    """Return the case's sources that have the role "developed" or "confirmed"."""
    if case == "reviews":
        return REVIEWS[role]
    of_role = _STUDY.comparisons[role].cells["source"]
    return [table for table in of_role if _cells(case, table)]


def draw(case, table, seed):
    """Return the study's replicate `seed`. Where a case has several cells, seeds take turns."""
    if case == "reviews":
        return _review(table, seed)
    cells = _cells(case, table)
    if not cells:
        raise ValueError(f"The study does not draw the case {case!r} from {table!r}.")
    cell = cells[seed % len(cells)]
    source = _source(table)
    shown_to_rule = _prepared_source(table) if cell.design.rule else source
    group_folds = keeps_groups_together(_STUDY, table, CONFIG)
    dataset = simulate(
        shown_to_rule, cell, seed, CONFIG.seed, _STUDY.folds, group_folds, _STUDY.protocol
    )
    X = features_of(source, dataset, np.arange(len(dataset.rows)))
    groups = None
    if has_groups(source, cell, group_folds):
        groups = units_of(source, dataset.rows, group_folds)
    return Drawn(_prepared(table, X, dataset.seed), dataset.labelled, dataset.positive, groups)


def _review(name, seed):
    papers = mirror_table(f"reviews/{name}.csv.gz")
    included = papers["included"].to_numpy() == 1
    known = np.random.default_rng(seed).choice(np.flatnonzero(included), _KNOWN_PAPERS, False)
    return Drawn(papers[["title", "abstract"]], np.isin(papers.index, known), included, None)


def _cells(case, table):
    return [cell for cell in _CELLS if (cell.axes["case"], cell.axes["source"]) == (case, table)]


@cache
def _source(table):
    definition = CONFIG.source_definitions[table]
    loader = Loader(loader_path(definition.kind))
    params = definition.model_extra
    return loader.load(params, fetch_files(loader.files(params), ROOT / CONFIG.downloads))


@cache
def _prepared_source(table):
    source = _source(table)
    return replace(source, X=_prepared(table, source.X, CONFIG.seed))


def _prepared(table, X, seed):
    recipes = [step.recipe() for step in CONFIG.source_definitions[table].prepare]
    return prepare_unlabelled(recipes, X, seed % SEED_LIMIT)
