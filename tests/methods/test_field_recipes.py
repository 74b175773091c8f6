"""Rocchio and the balanced forest, against sums done by hand and against their definitions."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import gaussians
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score

from posonly import BalancedForestClassifier, RocchioClassifier, assess

RECIPES = [RocchioClassifier(), BalancedForestClassifier(n_estimators=50, random_state=0)]


def papers(n_rows=200):
    """Return a table, `s` and the classes. A positive has some words of its own."""
    rng = np.random.default_rng(0)
    y = np.arange(n_rows) < n_rows // 5
    common = [f"word{number}" for number in range(80)] + ["the", "of"]
    topic = [f"topic{number}" for number in range(4)]

    def texts(n_words):
        return [
            " ".join([*rng.choice(common, n_words), *rng.choice(topic if positive else common, 2)])
            for positive in y
        ]

    table = pd.DataFrame({"title": texts(4), "abstract": texts(20)})
    return table, np.arange(n_rows) < n_rows // 10, y


def test_rocchio_by_hand():
    # "the" is a stop word and "once" is in one row. The others are in two, so their IDF is alike.
    table = pd.DataFrame(
        {"title": ["the cat", "the cat", "dog once"], "abstract": [None, "cat dog", ""]}
    )
    mixed = np.array([1 + np.log(2), 1]) / np.hypot(1 + np.log(2), 1)
    vectors = np.array([[1, 0], mixed, [0, 1]])
    known, unlabelled = vectors[0], vectors[1:].mean(axis=0)
    expected = (vectors - (known + unlabelled) / 2) @ (known - unlabelled)
    model = RocchioClassifier(text_columns=["title", "abstract"]).fit(table, [1, 0, 0])
    assert_allclose(model.decision_function(table), expected)


def test_rocchio_finds_the_text_and_agrees_with_the_three_line_recipe():
    table, s, _ = papers()
    vectoriser = TfidfVectorizer(sublinear_tf=True, stop_words="english", min_df=2)
    vectors = vectoriser.fit_transform(table["title"] + " " + table["abstract"]).toarray()
    expected = vectors @ (vectors[s].mean(axis=0) - vectors[~s].mean(axis=0))
    scores = RocchioClassifier().fit(table, s).decision_function(table)
    assert_allclose(scores - scores[0], expected - expected[0], atol=1e-12)


def test_rocchio_takes_a_sparse_matrix_as_it_is_and_weights_its_means():
    X = sparse.csr_array([[4.0, 0], [0, 0], [0, 4]])
    model = RocchioClassifier().fit(X, [1, 0, 0], sample_weight=[1, 3, 1])
    # The means are (4, 0) and (0, 1), so the direction is (4, -1), and halfway is at 7.5.
    assert_allclose(model.decision_function(X), [8.5, -7.5, -11.5])


def test_rocchio_does_not_mind_the_units_of_numbers():
    X, s, _ = gaussians(columns=2)
    expected = RocchioClassifier().fit(X, s).decision_function(X)
    rescaled = X * [1000, 1]
    found = RocchioClassifier().fit(rescaled, s).decision_function(rescaled)
    assert_allclose(found, expected, atol=1e-5)


def test_numbers_beside_the_text_do_not_drown_it():
    table, s, y = papers()
    table[["year", "pages"]] = np.random.default_rng(1).normal(2000, 10, (len(s), 2))
    scores = RocchioClassifier().fit(table, s).decision_function(table)
    assert roc_auc_score(y[~s], scores[~s]) > 0.95


def test_rocchio_reads_text_without_spaces():
    titles = [["糖尿病的治疗"], ["糖尿病患者"], ["河流的地图"], ["城市地图"]]
    model = RocchioClassifier(text_columns=[0]).fit(titles, [1, 0, 0, 0])
    assert_array_equal(model.predict(titles), [1, 1, 0, 0])


def test_texts_that_share_no_word_are_refused():
    with pytest.raises(ValueError, match="share a word"):
        RocchioClassifier(text_columns=[0]).fit([["the cat"], ["the dog"]], [1, 0])


def test_each_tree_is_grown_in_full_on_as_many_rows_of_u_as_of_p():
    X, s, _ = gaussians(columns=9)
    trees = BalancedForestClassifier(random_state=0).fit(X, s)._trees
    assert len(trees) == 300
    for tree in trees:
        nodes = tree.tree_
        assert tree.max_features_ == 3
        assert nodes.weighted_n_node_samples[0] == 2 * s.sum()
        assert_allclose(nodes.value[0, 0], [0.5, 0.5])
        assert_allclose(nodes.impurity[nodes.children_left < 0], 0, atol=1e-12)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_the_forest_by_hand(form):
    # All of P is at 1, with a quarter of U. So a leaf there holds 4 known rows to each other one.
    X = form([[1.0]] * 400 + [[0.0]] * 600)
    model = BalancedForestClassifier(random_state=0).fit(X, np.arange(1000) < 200)
    assert_allclose(model.predict_proba(form([[1.0], [0.0]]))[:, 1], [0.8, 0], atol=0.01)


def test_the_forest_draws_rows_by_their_weights():
    X = [[1.0]] * 400 + [[0.0]] * 600
    weights = np.where(np.arange(1000) < 400, 3, 1)  # half of U's weight is now at 1
    model = BalancedForestClassifier(random_state=0)
    model.fit(X, np.arange(1000) < 200, sample_weight=weights)
    assert model.predict_proba([[1.0]])[0, 1] == pytest.approx(2 / 3, abs=0.01)


@pytest.mark.parametrize("recipe", RECIPES, ids=["rocchio", "forest"])
def test_assess_hands_over_the_text_with_the_other_columns(recipe):
    table, s, y = papers()
    table.insert(0, "journal", ["a", "b", None, "c"] * 50)
    scores = assess(recipe, table, s, random_state=0).scores
    assert roc_auc_score(y[~s], np.asarray(scores)[~s]) > 0.9


@pytest.mark.parametrize("recipe", [RocchioClassifier, BalancedForestClassifier])
def test_a_wrong_text_column_is_named(recipe):
    table, s, _ = papers()
    with pytest.raises(ValueError, match="no column 'titel'"):
        recipe(text_columns=["titel"]).fit(table, s)
