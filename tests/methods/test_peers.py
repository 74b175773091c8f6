import sys

import numpy as np
import pandas as pd
import pytest
from problems import gaussians
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier

from posonly._utils.errors import InputError
from posonly.methods.peers import MaxEnt, OutOfFold


def test_no_row_is_scored_by_a_model_that_saw_it_or_its_group():
    rng = np.random.default_rng(0)
    X = np.repeat(rng.normal(size=(200, 3)), 2, axis=0)
    s = np.repeat(np.arange(200) % 2, 2)
    model = OutOfFold(KNeighborsClassifier(1), random_state=0)
    assert roc_auc_score(s, model.fit(X, s).oof_decision_) > 0.8  # by its twin
    groups = np.repeat(np.arange(200), 2) * 7
    assert roc_auc_score(s, model.fit(X, s, groups).oof_decision_) < 0.6


def test_it_reads_free_text_and_scores_new_rows():
    texts = [f"paper {n} is about {'zinc' if n < 20 else 'soil'}" for n in range(60)]
    model = OutOfFold(LogisticRegression(class_weight="balanced"), random_state=0)
    model.fit(pd.DataFrame({"title": texts}), np.arange(60) < 10)
    assert model.oof_decision_[10:20].min() > model.oof_decision_[20:].max()
    assert model.predict(pd.DataFrame({"title": ["more zinc", "more soil"]})).tolist() == [1, 0]


def test_maxent_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "elapid", None)
    with pytest.raises(InputError, match="pip install elapid"):
        MaxEnt()


@pytest.mark.slow
def test_maxent_ranks_a_table_with_categories():
    pytest.importorskip("elapid", reason="MaxEnt's optional peer, elapid, is not installed")
    X, s, y = gaussians()
    table = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "soil": pd.Categorical(["x", "y"] * 200)})
    model = MaxEnt().fit(table, s)
    assert roc_auc_score(y, model.decision_function(table)) > 0.9
    assert set(model.predict(table)) == {0, 1}
