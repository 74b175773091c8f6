"""A slice of the data sets and scores that release 01c76e1 wrote, from the shipped config."""

import hashlib
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from workspaces import ROOT

from posonly._utils.imports import load
from posonly.datasets.download import fetch_files
from posonly.datasets.loading import Loader, loader_path
from posonly.study.config.cells import Block
from posonly.study.config.expand import grids_of
from posonly.study.config.load import read_config
from posonly.study.metrics import Counts
from posonly.study.stages.fit import Stopwatch
from posonly.study.stages.preparing import prepare_unlabelled
from posonly.study.stages.protocols import FoldRunner
from posonly.study.stages.simulate import simulate
from posonly.study.stages.tasks import TrainTask

CONFIG = read_config(ROOT / "config.yaml", {}, [])
RELEASED = pd.read_csv(Path(__file__).with_name("released_scores.csv"))
METRICS = ["f1", "accuracy", "auc"]
# Another processor's BLAS can move a borderline call of these; the others only count.
ROUNDED = ("auto", "en-", "snob", "tuneless")


@cache
def source_named(name):
    definition = CONFIG.source_definitions[name]
    loader = Loader(loader_path(definition.kind))
    params = definition.model_extra
    return loader.load(params, fetch_files(loader.files(params), Path("data")))


def fingerprint(dataset):
    columns = [dataset.rows, dataset.labelled, dataset.positive, dataset.fold, dataset.half]
    return hashlib.sha256(np.array(columns, dtype="<i8").tobytes()).hexdigest()[:12]


@pytest.mark.parametrize(("study", "name"), RELEASED.groupby(["study", "source"]).groups)
def test_the_same_seed_gives_the_released_data_sets_and_scores(study, name, request):
    if not study.startswith("demo"):
        request.getfixturevalue("mirror")
    released = RELEASED[(RELEASED.study == study) & (RELEASED.source == name)]
    cells = [cell for grid in grids_of(study, CONFIG) for cell in grid.cells]
    axes = released.iloc[0][["source", "n_labelled", "prior", "labelling", "bias"]].dropna()
    (cell,) = [cell for cell in cells if axes.to_dict().items() <= cell.axes.items()]
    source = source_named(name)
    prepare = [step.recipe() for step in CONFIG.source_definitions[name].prepare]
    prepared = replace(source, X=prepare_unlabelled(prepare, source.X, seed=0))
    for row in released.itertuples():
        dataset = simulate(prepared, cell, row.replicate, CONFIG.seed, folds=5)
        assert fingerprint(dataset) == row.dataset
        method = CONFIG.method_definitions[row.method]
        task = TrainTask(Block([cell], 0, 1), 5, prepare, method.recipe())
        task = replace(task, population_param=method.population_param)
        stored = FoldRunner(task, source).run_fold(dataset, row.fold, Stopwatch())
        counts = Counts(*(np.array([stored[column]]) for column in Counts.__annotations__))
        scores = [load(CONFIG.metric_definitions[metric].call)(counts)[0] for metric in METRICS]
        tolerance = 0.005 if row.method.startswith(ROUNDED) else 1e-9
        expected = [getattr(row, metric) for metric in METRICS]
        if row.method.startswith("auto"):  # it may get better
            assert np.mean(scores) > np.mean(expected) - tolerance, row
            continue
        assert scores == pytest.approx(expected, abs=tolerance), row
