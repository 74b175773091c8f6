import warnings
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn import config_context
from sklearn.base import TransformerMixin

from posonly.datasets.sampling import CaseControl, SingleSample
from posonly.datasets.source import Source
from posonly.datasets.sources import network
from posonly.study.config.cells import Block, Cell
from posonly.study.config.shipped import labelling_rules
from posonly.study.stages.fit import Stopwatch
from posonly.study.stages.preparing import prepare_unlabelled
from posonly.study.stages.protocols import FoldRunner
from posonly.study.stages.simulate import simulate
from posonly.study.stages.tasks import TrainTask

LOGISTIC = {"class": "sklearn.linear_model:LogisticRegression"}


class Spy:
    seen: ClassVar = []

    def fit(self, X, s):
        self.seen.append((X, s))

    def predict(self, X):
        return np.zeros(X.shape[0])


@pytest.fixture
def seen(monkeypatch):
    """What the method was fitted to."""
    monkeypatch.setattr("posonly.study.stages.fit.build", lambda recipe: Spy())
    Spy.seen.clear()
    return Spy.seen


def run_folds(source, design, estimator=LOGISTIC, prepare=(), supervised=False):
    cell = Cell({"source": "any", "scheme": "single-sample", "labelling": "any", "bias": 0}, design)
    dataset = simulate(source, cell, replicate=0, study_seed=0, folds=5)
    task = TrainTask(Block([cell], 0, 1), 5, list(prepare), estimator, supervised)
    folds = [FoldRunner(task, source).run_fold(dataset, fold, Stopwatch()) for fold in range(5)]
    return dataset, pd.DataFrame(folds)


def noise(n_positive=200, n_rows=1500):
    X = np.random.default_rng(0).normal(size=(n_rows, 10))
    return Source(X, np.arange(n_rows) < n_positive)


def test_copies_of_a_row_share_a_fold_so_memorising_gains_nothing():
    nearest = {"class": "sklearn.neighbors:KNeighborsClassifier", "params": {"n_neighbors": 1}}
    dataset, folds = run_folds(noise(), CaseControl(50, 1600, 0.5), nearest, supervised=True)
    rows = pd.DataFrame({"row": dataset.rows, "fold": dataset.fold, "half": dataset.half})
    assert rows.row.duplicated().sum() == 650
    assert (rows.groupby("row").nunique() == 1).all(axis=None)
    assert np.bincount(dataset.fold[dataset.labelled]).tolist() == [10] * 5
    assert folds.auc.mean() == pytest.approx(0.5, abs=0.05)


def test_a_method_sees_only_training_rows_their_words_and_s(seen):
    source = Source(sparse.csr_array(np.eye(20)), np.arange(20) < 10, given=np.arange(20) < 5)
    design = SingleSample(labelling_rules()["given"])
    run_folds(source, design, prepare=[{"class": "posonly:TrainingVocabulary"}])
    X, s = seen[0]
    assert X.shape == (16, 16)
    assert X.sum(axis=0).tolist() == [1] * 16
    assert sorted(s) == [0] * 12 + [1] * 4


@pytest.mark.parametrize("nested", [False, True])
def test_a_random_step_is_seeded_per_fold_and_alike_for_all_methods(seen, nested):
    step = {
        "class": "sklearn.random_projection:GaussianRandomProjection",
        "params": {"n_components": 2},
    }
    if nested:
        step = {"class": "sklearn.pipeline:Pipeline", "params": {"steps": [["only", step]]}}
    constant = Source(np.ones((400, 10)), np.arange(400) < 200)
    for supervised in (False, True):
        np.random.seed(supervised)  # noqa: NPY002
        run_folds(constant, CaseControl(20, 100, 0.3), prepare=[step], supervised=supervised)
    features = [tuple(X[0]) for X, _ in seen]
    assert features[:5] == features[5:]
    assert len(set(features)) == 5


def test_a_step_gets_s_and_never_the_true_classes(seen, monkeypatch):
    given = []
    monkeypatch.setattr(
        "sklearn.preprocessing.StandardScaler.fit_transform",
        lambda self, X, y: given.append(y) or self.fit(X).transform(X),
    )
    step = {"class": "sklearn.preprocessing:StandardScaler"}
    run_folds(noise(), CaseControl(20, 100, 0.3), prepare=[step], supervised=True)
    assert [s.sum() for s in given] == [16] * 5
    assert [y.sum() for _, y in seen] == [40] * 5


def test_a_selector_works_as_a_step_and_is_left_out_before_labelling(seen):
    source = noise(n_positive=600)
    source.X[:, 3] += 4 * source.positive
    steps = [{"class": "posonly:SelectivePUSelector", "params": {"max_features": 1}}]
    dataset, _ = run_folds(source, CaseControl(100, 400, 0.3), prepare=steps)
    assert seen[0][0].ravel().tolist() == source.X[dataset.rows[dataset.fold > 0], 3].tolist()
    assert prepare_unlabelled(steps, source.X, seed=0) is source.X


def test_a_vectoriser_gets_the_one_column_of_text():
    texts = [f"{'cheap pills' if row < 100 else 'dear sir'} number{row}" for row in range(300)]
    table = pd.DataFrame({"text": pd.Categorical([*texts[:-1], None])})
    steps = [{"class": "sklearn.feature_extraction.text:TfidfVectorizer"}]
    design = CaseControl(30, 100, 0.3)
    _, folds = run_folds(Source(table, np.arange(300) < 100), design, prepare=steps)
    assert folds.auc.tolist() == [1] * 5
    with pytest.raises(ValueError, match="reads one column of text, and the source has 2"):
        run_folds(Source(table.assign(more=1), np.arange(300) < 100), design, prepare=steps)


class FitsRowsAlone(TransformerMixin):
    def fit(self, X):
        return self

    def transform(self, X):
        return X[:, :2]


class TakesOnlyKeywords(FitsRowsAlone):
    def fit_transform(self, X, **options):
        return self.transform(X)


@pytest.mark.parametrize("step", [FitsRowsAlone, TakesOnlyKeywords])
def test_a_step_that_takes_no_labels_gets_none(seen, monkeypatch, step):
    monkeypatch.setattr("posonly.study.stages.preparing.build", lambda recipe: step())
    run_folds(noise(), CaseControl(20, 100, 0.3), prepare=[{}])
    assert seen[0][0].shape == (96, 2)


@pytest.mark.parametrize("as_frame", [False, True])
def test_a_networks_states_may_be_prepared_as_a_sparse_matrix_or_a_frame(as_frame):
    encoder = {"class": "sklearn.preprocessing:OneHotEncoder"}
    encoder["params"] = {"sparse_output": not as_frame, "handle_unknown": "ignore"}
    with config_context(transform_output="pandas" if as_frame else "default"):
        source = network.load(max_parents=2, n_variables=6)
        cell = Cell(
            {"scheme": "case-control", "source": "", "n_labelled": 50, "prior": 0.3},
            CaseControl(50, 200, 0.3),
        )
        dataset = simulate(source, cell, replicate=0, study_seed=0, folds=5)
        task = TrainTask(Block([cell], 0, 1), 5, [encoder], LOGISTIC, keep="predictions")
        with warnings.catch_warnings(action="error"):  # as for columns that lost their names
            fold = FoldRunner(task, source).run_fold(dataset, 0, Stopwatch())
    assert fold["is_exact"]
    assert len(fold["score"]) == 50
    assert fold["probability"] == pytest.approx(expit(fold["score"]))
