import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import metrics

from posonly import PositiveBayesClassifier
from posonly.datasets.sources import Source
from posonly.study._datasets import Dataset
from posonly.study._evaluation import auc, exact_counts, on_rows
from posonly.study._metrics import METRICS
from posonly.study._stage_train import Trainer


@pytest.mark.parametrize("seed", range(3))
def test_scores_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    y = rng.random(200) < 0.4
    s, scores = y & (rng.random(200) < 0.3), np.round(y + rng.normal(size=200))
    called = scores > 0
    counts = pd.DataFrame([on_rows(called, scores, s, y)])
    assert {name: metric(counts)[0] for name, metric in METRICS.items()} == pytest.approx(
        {
            "f1": metrics.f1_score(y, called),
            "f1_unlabelled": metrics.f1_score(y[~s], called[~s]),
            "precision": metrics.precision_score(y, called),
            "recall": metrics.recall_score(y, called),
            "accuracy": metrics.accuracy_score(y, called),
            "auc": metrics.roc_auc_score(y, scores),
        }
    )


def test_exact_scores_by_hand():
    likelihoods = np.array([[0.9, 0.1], [0.2, 0.8]])
    counts = pd.DataFrame([exact_counts(np.array([False, True]), likelihoods, 0.25)])
    assert METRICS["f1"](counts)[0] == pytest.approx(2 * 0.2 / (0.2 + 0.075 + 0.25))
    assert auc(np.array([0.0, 1]), likelihoods[1], likelihoods[0]) == pytest.approx(0.72 + 0.13)


def test_a_method_sees_only_training_rows_their_words_and_s(monkeypatch):
    seen, fit = [], PositiveBayesClassifier.fit
    monkeypatch.setattr(
        PositiveBayesClassifier, "fit", lambda self, X, s: seen.append((X, s)) or fit(self, X, s)
    )
    rows = np.arange(20)
    dense = {
        "class": "sklearn.preprocessing:FunctionTransformer",
        "params": {"func": sparse.csr_array.toarray},
    }
    cell = {"id": {"labelling": "given"}}
    settings = {
        "cells": [cell],
        "estimator": {"class": "posonly:PositiveBayesClassifier", "params": {}},
        "prepare": [{"class": "posonly:TrainingVocabulary"}, dense],
    } | dict.fromkeys(("population_param", "supervised", "predictions"))
    dataset = Dataset(cell, 0, 0, rows, rows < 5, rows < 10, rows % 5, rows // 5 % 2)
    Trainer(settings, Source(sparse.csr_array(np.eye(20)), rows < 10)).run_fold(dataset, 0)
    X, s = seen[0]
    assert X.tolist() == np.eye(16).tolist()
    assert s.tolist() == [1] * 4 + [0] * 12
