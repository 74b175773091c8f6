import json
from dataclasses import replace

import numpy as np
import pytest

from posonly._utils.imports import separate_imports
from posonly.study.config.cells import Block
from posonly.study.stages.fit import Fitter, Stopwatch, TrainingRows
from posonly.study.stages.tasks import GivenPrior, TrainTask, Tuning
from posonly.study.stages.tuning import Search

PROXIES = ["proxy_auc", "proxy_accuracy", "lee_liu"]


def tuned(criterion, **grid):
    return {"tuned": {"grid": grid, "select_by": criterion}}


@pytest.mark.parametrize("criterion", [*PROXIES, "oracle", "oracle_auc", "oracle_f1"])
def test_the_better_candidate_is_chosen_and_recorded(study, criterion):
    scores = study(tuned(criterion, sign=[-1, 1]))
    assert [json.loads(chosen) for chosen in scores.chosen] == [{"sign": 1}] * 4
    assert set(scores.selected_by) == {criterion}
    assert scores.auc.min() > 0.8


@pytest.mark.parametrize("criterion", ["proxy_accuracy", "lee_liu", "oracle", "oracle_f1"])
def test_a_criterion_of_calls_can_choose_a_cut(study, criterion):
    scores = study(tuned(criterion, threshold=[-9, 0.5, 9]))
    assert set(scores.chosen) == {'{"threshold": 0.5}'}


def test_tuning_never_meets_a_held_out_row(study, notes):
    study(tuned("proxy_auc", sign=[-1, 1]))
    predictions = notes("predict")
    assert len(predictions) == 4 * (3 * 2 + 1)
    for start in range(0, len(predictions), 7):
        *inner, outer = predictions[start : start + 7]
        assert len(outer["rows"]) == 100
        for trial in inner:
            assert set(trial["rows"]).isdisjoint(trial["fitted_to"])
            assert {*trial["rows"], *trial["fitted_to"]} == set(outer["fitted_to"])
        assert set(outer["fitted_to"]).isdisjoint(outer["rows"])


def choice_given(classes, criterion):
    """Column 1 goes with `s`. The prior comes from an estimator, so no class is needed."""
    labelled = np.arange(120) % 4 == 0
    X = np.column_stack([np.arange(120), labelled])
    prior = GivenPrior(None, estimator={"class": "probes.py:PriorAlone"})
    tuning = Tuning([criterion], folds=3, grid=[{"sign": -1}, {"sign": 1}])
    task = TrainTask(Block([], 0, 0), 2, [], {"class": "probes.py:Probe"}, prior=prior)
    rows = TrainingRows(X, labelled, classes(labelled), np.arange(120), np.arange(120))
    fitter = Fitter(replace(task, tuning=tuning), 0, "all", False, Search(tuning.grid, criterion))
    with separate_imports():
        _, notes = fitter.fit(rows, X, Stopwatch())
    return json.loads(notes["chosen"])


@pytest.mark.parametrize("criterion", PROXIES)
def test_a_proxy_chooses_alike_whatever_the_true_classes(study, criterion):
    assert choice_given(lambda labelled: labelled, criterion) == {"sign": 1}
    assert choice_given(lambda labelled: ~labelled, criterion) == {"sign": 1}


@pytest.mark.parametrize("criterion", ["oracle", "oracle_auc", "oracle_f1"])
def test_an_oracle_follows_the_true_classes(study, criterion):
    assert choice_given(lambda labelled: ~labelled, criterion) == {"sign": -1}


def test_tuning_keeps_groups_together(study, notes):
    source = {"call": "probes.py:grouped", "params": {"size": 4}}
    study(tuned("proxy_auc", sign=[-1, 1]), source=source)
    for trial in notes("predict"):
        assert {row // 4 for row in trial["rows"]}.isdisjoint(r // 4 for r in trial["fitted_to"])
