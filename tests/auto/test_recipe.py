import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from problems import gaussians
from scipy import sparse
from scipy.stats import ks_2samp
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import normalize

from posonly import AutoPUClassifier
from posonly.auto.ensemble import _reserved_shares
from posonly.auto.forests import BalancedForest, RateForest
from posonly.auto.learners import Training, WordBoosting
from posonly.auto.recipe import KernelLogistic, Rocchio, TopicDensity
from posonly.folds import Folds
from posonly.preprocessing.blocks import Documents, FeatureBlocks


def documents(rows):
    rows = np.asarray(rows, dtype=float)
    return FeatureBlocks(rows, rows, None, Documents(sparse.csr_array(rows), normalize(rows)))


def training(labelled, groups=None, weights=None):
    splits = Folds(labelled, 2, np.random.default_rng(0), groups).splits()
    weights = np.ones(len(labelled)) if weights is None else weights
    return Training(labelled, weights, splits, 0, groups)


def test_rocchio_by_hand():
    learner = Rocchio()
    scores = learner.fit(documents([[1, 0], [1, 1], [0, 1], [0, 2]]), training(np.arange(4) < 2))
    assert_allclose(scores, [1, 1 - 0.75 * 1.5, 0.5 - 0.75 * 2, 1 - 0.75 * 2])
    assert_allclose(learner.score(documents([[2, 1]])), [2 + 0.5 - 0.75 * 1.5])


def test_topic_density_by_hand():
    scores = TopicDensity().fit(
        documents([[1, 0], [0, 1], [1, 0], [-1, 0]]), training(np.arange(4) < 2)
    )
    expected = [0, 0, np.log((np.exp(4) + 1) / 2), np.log((np.exp(-4) + 1) / 2)]
    assert_allclose(scores, expected, atol=1e-9)


@pytest.mark.parametrize("kind", [Rocchio, TopicDensity])
def test_a_score_is_that_of_a_fit_without_the_rows_group(kind):
    rng = np.random.default_rng(0)
    rows = rng.poisson(0.7, size=(40, 12))
    labelled = rng.random(40) < 0.3
    groups = rng.permutation(40) % 15
    weights = rng.uniform(0.2, 3, 40)
    scores = kind().fit(documents(rows), training(labelled, groups, weights))
    for group in range(15):
        own = groups == group
        refitted = kind()
        refitted.fit(documents(rows[~own]), training(labelled[~own], weights=weights[~own]))
        assert_allclose(scores[own], refitted.score(documents(rows[own])), atol=1e-9)


@pytest.mark.parametrize("kind", [BalancedForest, RateForest, KernelLogistic])
def test_copies_do_not_give_each_other_away(kind):
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(400), 3)
    X = rng.normal(size=(400, 6))[groups]
    labelled = groups < 100
    scores = kind().fit(FeatureBlocks(X, X, None), training(labelled, groups))
    assert abs(roc_auc_score(labelled, scores) - 0.5) < 0.1


@pytest.mark.parametrize("kind", [BalancedForest, KernelLogistic])
def test_ten_known_rows_among_thousands_are_enough(kind):
    rng = np.random.default_rng(0)
    positive = np.arange(3000) < 300
    X = rng.normal(size=(3000, 4)) + positive[:, None]
    labelled = np.arange(3000) < 10
    scores = kind().fit(FeatureBlocks(X, X, None), training(labelled))
    assert roc_auc_score(positive[10:], scores[10:]) > 0.85  # the best possible is 0.92


def test_the_forest_scores_known_and_hidden_positives_alike():
    X, s, y = gaussians(3000)
    scores = BalancedForest().fit(FeatureBlocks(X, X, None), training(s == 1))
    assert ks_2samp(scores[s == 1], scores[(s == 0) & (y == 1)]).pvalue > 0.01


def papers(n_known):
    """The first 100 of 500 have some words of one subject."""
    rng = np.random.default_rng(0)
    positive = np.arange(500) < 100

    def texts(length):
        words = rng.integers(400, size=(500, length))
        on_subject = positive[:, None] & (rng.random(words.shape) < 0.25)
        words = np.where(on_subject, words % 20, words)
        return [" ".join(f"w{word}" for word in row) for row in words]

    frame = pd.DataFrame({"title": texts(6), "abstract": texts(40)})
    return frame, np.arange(500) < n_known, positive


def test_text_with_few_known_rows_gets_only_its_recipe():
    frame, labelled, positive = papers(10)
    model = AutoPUClassifier(random_state=0).fit(frame, labelled)
    assert set(model.weights_) == {Rocchio.name, TopicDensity.name}
    assert roc_auc_score(positive[10:], model.oof_decision_[10:]) > 0.95
    assert len(AutoPUClassifier(random_state=0).fit(*papers(50)[:2]).weights_) > 2


@pytest.mark.parametrize("telling", ["text", "number"])
def test_few_known_rows_find_whether_the_text_or_a_column_tells(telling):
    frame, labelled, positive = papers(12)
    rng = np.random.default_rng(1)
    if telling == "number":
        frame = frame.sample(frac=1, random_state=0, ignore_index=True)
    frame["year"] = rng.normal(size=500) + 3 * positive * (telling == "number")
    model = AutoPUClassifier(random_state=0).fit(frame, labelled)
    assert roc_auc_score(positive[12:], model.oof_decision_[12:]) > 0.9


def test_one_word_that_settles_the_class_counts_in_a_long_text_too():
    rng = np.random.default_rng(0)
    positive = np.arange(1500) < 300
    lengths = rng.choice([4, 150], size=1500)
    texts = [" ".join(f"w{word}" for word in rng.integers(500, size=n)) for n in lengths]
    frame = pd.DataFrame({"text": np.char.add(texts, np.where(positive, " urgent", ""))})
    model = AutoPUClassifier(random_state=0).fit(frame, np.arange(1500) < 200)
    assert WordBoosting.name in model.weights_
    assert roc_auc_score(positive[200:], model.oof_decision_[200:]) > 0.999


@pytest.mark.parametrize(("linear", "share"), [([3, 1, 2, 0], 0.5), ([3, 2, 1, 0], 0)])
def test_trees_on_words_get_half_only_where_they_rank_best(linear, share):
    scores = {"linear": np.array(linear), WordBoosting.name: np.array([1, 1, 0, 0])}
    assert _reserved_shares(scores, np.arange(4) < 2, np.ones(4)).tolist() == [0, share]
