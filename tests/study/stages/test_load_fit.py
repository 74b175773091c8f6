import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from posonly import load_fit
from posonly._utils.errors import InputError
from posonly._utils.imports import separate_imports

NOISY = {"class": "Noisy", "prior_param": "prior"}
SEARCHED = NOISY | {"search": {"weight": {"log_uniform": [0.001, 1]}}, "draws": 4}
CASE_CONTROL = {"sampling": {"n_labelled": 30, "prior": [0.2, 0.4], "n_unlabelled": 100}}
SCALED = {"prepare": [{"class": "sklearn.preprocessing:StandardScaler"}]}
NETWORK = {"own": {"kind": "network", "max_parents": 2, "n_variables": 6}}
TEST_SET = {"protocol": "test-set", "source": {"call": "probes.py:with_test_set"}}
TRANSDUCTIVE = {"protocol": "transductive"}
METRICS = ["f1", "auc", "average_precision"]

CASES = {
    "folds": (NOISY, {"source": SCALED}),
    "unlabelled rows": (NOISY | {"prior_scale": 0.5}, {"scored_rows": "unlabelled"}),
    "case-control": (NOISY, {"cells": CASE_CONTROL}),
    "all states": (NOISY, {"cells": CASE_CONTROL, "top": {"source_definitions": NETWORK}}),
    "test set": (NOISY, TEST_SET),
    "transductive": (NOISY, TRANSDUCTIVE),
    "supervised": ({"class": "Noisy", "supervised": True}, {}),
    "groups": (
        NOISY | {"takes_groups": True},
        {"source": {"call": "probes.py:grouped", "params": {"size": 3}}},
    ),
    "searched": (SEARCHED | {"select_by": ["proxy_auc", "oracle"]}, {"source": SCALED}),
    "searched, test set": (SEARCHED, TEST_SET),
    "searched, transductive": (SEARCHED, TRANSDUCTIVE),
    "tuned grid": (NOISY | {"grid": {"weight": [0.01, 1]}, "select_by": "lee_liu"}, {}),
}


@pytest.fixture(autouse=True)
def own_imports():
    with separate_imports():
        yield


def fit_of(row, folder="results/it"):
    return load_fit(folder, row.method, row.replicate, row.fold, prior=row.prior)


@pytest.mark.parametrize(("entry", "keys"), CASES.values(), ids=CASES)
def test_fitted_again_it_gives_the_stored_scores_exactly(study, entry, keys):
    scores = study({"it": entry}, metrics=METRICS, predictions=True, replicates=2, block=1, **keys)
    predictions = pd.read_parquet(study.jobs[-1].output / "predictions.parquet")
    for row in scores.iloc[[0, -1]].itertuples():
        fit = fit_of(row)
        groups = {} if fit.groups is None else {"groups": fit.groups}
        fit.estimator.fit(fit.X, fit.s, **groups)
        keys = ["method", "replicate", "fold", "prior"]
        stored = predictions.merge(scores.loc[[row.Index], keys])
        assert fit.estimator.decision_function(fit.X_test).tolist() == stored.score.tolist()
        assert fit.rows_test.tolist() == stored.row.tolist()
        assert fit.y_test.tolist() == stored.positive.tolist()
        assert fit.s_test.tolist() == stored.labelled.tolist()
        assert fit.rerun()[METRICS].tolist() == scores.loc[row.Index, METRICS].tolist()


def test_the_rerun_of_a_cross_fitted_method_makes_its_further_fits(study):
    scores = study({"it": SEARCHED | {"out_of_fold": True}}, metrics=METRICS, **TRANSDUCTIVE)
    assert load_fit("results/it", "it").rerun()[METRICS].tolist() == scores.loc[0, METRICS].tolist()


def test_it_has_what_the_job_gave_the_method(study, notes):
    study({"it": {"prior_param": "prior"}})
    given = notes("fit")[2]
    fit = load_fit("results/it", "it", fold=2)
    assert fit.X[:, 0].tolist() == fit.rows.tolist() == given["rows"]
    assert (fit.s.tolist(), fit.estimator.prior) == (given["s"], given["prior"])
    assert fit.y.tolist() == (fit.rows < 160).tolist()
    assert not hasattr(fit.estimator, "rows")


def test_a_finished_search_is_not_made_again(study, notes):
    study({"it": {"search": {"sign": [-1, 1]}}})
    n_fits = len(notes("fit"))
    assert load_fit("results/it", "it").estimator.sign == 1
    assert len(notes("fit")) == n_fits


def test_a_fit_whose_job_failed_fails_again(study):
    with pytest.raises(RuntimeError):
        study({"it": {"class": "Noisy", "params": {"fails_above": 0}}})
    fit = load_fit("results/it", "it")
    with pytest.raises(RuntimeError, match="too heavy"):
        fit.estimator.fit(fit.X, fit.s)


def test_of_a_failed_search_it_gives_the_candidate_that_fails(study):
    entry = {"class": "Noisy", "params": {"fails_above": 2}, "search": {"weight": [1, 3]}}
    study({"it": entry}, on_failure="mark")
    with pytest.warns(UserWarning, match="This is the fit that fails"):
        fit = load_fit("results/it", "it")
    assert (fit.estimator.weight, len(fit.X), len(fit.X_test)) == (3, 240, 60)


def test_a_moved_workspace_serves_from_any_directory(
    study, tmp_path, tmp_path_factory, monkeypatch
):
    scores = study({"it": NOISY})
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    monkeypatch.chdir(elsewhere)
    shutil.move(tmp_path, elsewhere / "moved")
    assert load_fit("moved/results/it", "it").rerun()["auc"] == scores.auc[0]
    assert Path.cwd() == elsewhere


def test_code_is_imported_anew_only_after_an_edit(study, monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    study({"it": {}})
    first, second = (type(load_fit("results/it", "it").estimator) for _ in range(2))
    assert first is second
    code = Path("probes.py")
    code.write_text(code.read_text().replace("threshold=0.5", "threshold=0.75"))
    assert load_fit("results/it", "it").estimator.threshold == 0.75


def test_what_names_no_fit_is_refused_with_the_choices(study):
    study({"mine": {}}, cells=CASE_CONTROL)
    for arguments, axes, message in [
        (("results/it", "mien"), {}, "Did you mean 'mine'"),
        (("results/it", "mine"), {}, r"2 cells fit. Name one, as with prior=0.2\."),
        (("results/it", "mine"), {"prior": 0.3}, "No cell has prior=0.3. Choose from 0.2, 0.4"),
        (("results/it", "mine"), {"piror": 0.2}, "Did you mean 'prior'"),
        (("results/it", "mine", 1), {"prior": 0.2}, "replicate must be 0; got 1"),
        (("results/it", "mine", 0, -1), {"prior": 0.2}, "fold must be from 0 to 3; got -1"),
        (("results", "mine"), {}, "Name one, such as results/it"),
        (("nowhere", "mine"), {}, "There is no folder nowhere"),
    ]:
        with pytest.raises(InputError, match=message):
            load_fit(*arguments, **axes)
    assert load_fit("results/it", "mine", prior=np.float64(0.4), share=np.nan).cell["prior"] == 0.4
