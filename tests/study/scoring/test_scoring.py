import numpy as np
import pytest
from sklearn import metrics

from posonly._utils import InputError, load
from posonly.study.config import make_config
from posonly.study.scoring import Counts, count_rows, count_states, score_calls

BUILT_IN = make_config({}).metric_definitions


def scores_of(fold):
    counts = Counts(*np.array([fold]).T)
    return {name: load(metric.call)(counts)[0] for name, metric in BUILT_IN.items()}


@pytest.mark.parametrize("seed", range(3))
def test_scores_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    y = rng.random(200) < 0.4
    s = y & (rng.random(200) < 0.3)
    scores = np.round(y + rng.normal(size=200))
    called = scores > 0
    fold = count_rows(called, scores, s, y)
    expected = {
        "f1": metrics.f1_score(y, called),
        "f1_unlabelled": metrics.f1_score(y[~s], called[~s]),
        "precision": metrics.precision_score(y, called),
        "recall": metrics.recall_score(y, called),
        "accuracy": metrics.accuracy_score(y, called),
        "auc": metrics.roc_auc_score(y, scores),
    }
    assert {name: scores_of(fold)[name] for name in expected} == pytest.approx(expected)
    own = score_calls(metrics.fbeta_score, Counts(*np.array([fold]).T), {"beta": 2})
    assert own == pytest.approx([metrics.fbeta_score(y, called, beta=2)])


def test_exact_scores_by_hand():
    likelihoods = np.array([[0.9, 0.1], [0.2, 0.8]])
    fold = count_states(np.array([False, True]), np.array([0.0, 1]), likelihoods, 0.25)
    assert scores_of(fold)["f1"] == pytest.approx(2 * 0.2 / (0.2 + 0.075 + 0.25))
    assert fold.auc == pytest.approx(0.72 + 0.13)
    with pytest.raises(InputError, match="needs: counts"):
        score_calls(metrics.f1_score, Counts(*np.array([fold]).T), {})
