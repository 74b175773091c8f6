import pickle
from itertools import pairwise

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import categories

from posonly import AutoPUClassifier
from posonly._utils.errors import giving_cautions
from posonly.auto.bayes import (
    THOROUGH,
    BayesLearners,
    _cautious_networks,
    _discriminants,
    _distinct_rows,
    _FoldCounts,
    _search_networks,
    _TrainingUnlabelled,
)
from posonly.datasets.sampling import CaseControl
from posonly.datasets.sources import network
from posonly.folds import Folds, bounds_of
from posonly.methods.bayes.counts import Counter
from posonly.preprocessing.columns import Coded, Discretiser


def test_the_discriminant_from_counts_equals_that_from_rows():
    X, s, sizes = categories(1)
    rows = Discretiser(5).fit_transform(X)
    counter = Counter(rows, "tan")
    ones = np.hstack([np.eye(size)[X[:, i]] for i, size in enumerate(sizes)])
    covariance = np.cov(ones.T, bias=True) + (3 / s.sum() + 0.005) * np.eye(sizes.sum())
    w = np.linalg.solve(covariance, ones[s == 1].mean(axis=0) - ones[s == 0].mean(axis=0))
    found = _discriminants(*counter.count_labels(s == 1), counter.layout).log_odds(rows)
    assert_allclose(found, (ones - ones.mean(axis=0)) @ w, atol=1e-10)


def test_pooled_tables_equal_the_weighted_models():
    X, s, _ = categories(1)
    encoder = Discretiser(5)
    folds = Folds(s == 1, 5, np.random.default_rng(0))
    learners = BayesLearners()
    scores = learners.fit(encoder.fit_transform(X), s == 1, np.ones(len(s)), folds)
    rows = encoder.transform(X + (X[:, :1] == 1))
    bounds = np.array([0, len(X)])
    weights = {name: n + 0.5 for n, name in enumerate(scores)}
    parts = [
        weights[n] * m.log_odds_by_sample(rows, bounds).mean(axis=0)
        for n, m in learners._networks.items()
    ]
    by_fold = [np.log(network.odds(rows)) for network in learners._searched.by_fold]
    parts.append(weights["Bayesian network"] * np.mean(by_fold, axis=0))
    learners.pool(weights)
    assert_allclose(learners.score(rows), sum(parts), atol=1e-9)


@pytest.mark.parametrize("side", ["known", "unlabelled"])
@pytest.mark.parametrize("weight", [1.0, 0.01])
def test_scores_are_finite_when_one_fold_holds_all_of_a_side(side, weight):
    X, s, _ = categories(1)
    rows = Discretiser(5).fit_transform(X)
    folds = Folds(s == 1, 3, np.random.default_rng(0))
    everyone = np.concatenate(getattr(folds, side))
    setattr(folds, side, [everyone, everyone[:0], everyone[:0]])
    held_out = list(map(np.append, folds.known, folds.unlabelled))
    folds.order = np.concatenate(held_out)
    folds.bounds = bounds_of(held_out)

    learners = BayesLearners()
    scores = learners.fit(rows, s == 1, np.full(len(s), weight), folds)
    learners.pool(dict.fromkeys(scores, 1.0))
    assert np.isfinite(list(scores.values())).all()
    assert np.isfinite(learners.score(rows)).all()


def problem():
    X, s, _ = categories(1, n=600)
    rows = Discretiser(5).fit_transform(X)
    folds = Folds(s == 1, 3, np.random.default_rng(0))
    counter = Counter(rows, "tan")
    counts = _FoldCounts(*counter.count_without_each(folds), counter.layout)
    start = _cautious_networks(counts, 0.4)
    return rows, s == 1, folds, start


def test_a_fold_is_scored_without_its_own_labels_or_weights():
    rows, labelled, folds, start = problem()
    in_first = np.isin(np.arange(len(labelled)), folds.order[: folds.bounds[1]])
    before = _search_networks(rows, labelled, np.ones(len(labelled)), folds, start, THOROUGH)
    after = _search_networks(rows, labelled ^ in_first, 1.0 + in_first, folds, start, THOROUGH)
    moved = before.out_of_fold(rows, folds) != after.out_of_fold(rows, folds)
    assert_array_equal(moved, ~in_first)


@pytest.mark.parametrize(
    ("n_known", "prior", "n_folds"), [(1000, 0.3, 3), (200, 0.3, 5), (1000, 0.95, 5)]
)
def test_only_many_rows_that_plainly_differ_get_few_folds(n_known, prior, n_folds, monkeypatch):
    source = network.load(max_parents=2, n_variables=8, seed=1)
    rows, s, _ = CaseControl(n_known, 2000, prior).sample(source, np.random.default_rng(0))
    fit, seen = BayesLearners.fit, []

    def spy(self, rows, labelled, weights, folds):
        seen.append(len(folds.known))
        return fit(self, rows, labelled, weights, folds)

    monkeypatch.setattr(BayesLearners, "fit", spy)
    with giving_cautions(False):
        AutoPUClassifier(learners="bayes", random_state=0).fit(source.X[rows], s)
    assert seen == [n_folds]


def test_cautions_that_are_put_off_are_the_same_when_asked_for(recwarn):
    X, s, _ = categories(1)
    X = np.column_stack([X, s])
    with giving_cautions(False):
        later = AutoPUClassifier(learners="bayes", random_state=0).fit(X, s)
    assert not recwarn
    with pytest.warns(UserWarning):
        at_once = AutoPUClassifier(learners="bayes", random_state=0).fit(X, s)
    later = pickle.loads(pickle.dumps(later))
    assert later.scoring_.leaks == at_once.scoring_.leaks != []
    assert later.bias_test_ == at_once.bias_test_
    assert later.explain() == at_once.explain()
    assert_array_equal(later.reasons(X[:9]), at_once.reasons(X[:9]))


def test_em_sees_the_unlabelled_rows_of_the_other_folds():
    rows, labelled, folds, _ = problem()
    positions = np.arange(len(labelled), dtype=float)
    training = _TrainingUnlabelled.of(rows, positions, folds)
    for (start, stop), (train, _) in zip(pairwise(training.bounds), folds.splits(), strict=True):
        assert_array_equal(training.weights[start:stop], train[~labelled[train]])
    assert_array_equal(training.rows.codes, rows.rows(training.weights.astype(int)).codes)


def test_a_weight_counts_as_that_many_copies():
    rows, labelled, folds, start = problem()
    weights = np.random.default_rng(0).integers(3, size=len(labelled))
    weighted = _search_networks(rows, labelled, weights.astype(float), folds, start, THOROUGH)

    copies = np.repeat(folds.order, weights[folds.order])
    folds.bounds = np.cumsum([0, *weights[folds.order]])[folds.bounds]
    folds.order = np.arange(len(copies))
    copied = _search_networks(
        rows.rows(copies), labelled[copies], np.ones(len(copies)), folds, start, THOROUGH
    )
    assert weighted.by_fold[0].arcs.any()
    assert_allclose(weighted.log_odds(rows), copied.log_odds(rows), atol=1e-9)


@pytest.mark.parametrize("n_columns", [2, 70])
def test_distinct_rows_rebuild_the_table_even_beyond_64_bits(n_columns):
    codes = np.zeros((n_columns, 5), dtype=np.uint16)
    codes[0] = [0, 1, 0, 1, 0]
    codes[-1] = [0, 0, 1, 0, 0]
    distinct, places = _distinct_rows(Coded(codes, np.full(n_columns, 2)))
    assert distinct.shape[0] == 3
    assert_array_equal(distinct.rows(places).codes, codes)


@pytest.mark.parametrize(
    ("n_columns", "n_values", "searched"), [(16, 2, True), (17, 2, False), (8, 30, False)]
)
def test_only_narrow_tables_are_searched(n_columns, n_values, searched):
    X = np.random.default_rng(0).integers(n_values, size=(300, n_columns))
    model = AutoPUClassifier(learners="bayes", random_state=0).fit(X, np.arange(300) < 60)
    assert ("Bayesian network" in model.weights_) == searched


def test_a_network_of_three_parents_is_classified_nearly_as_well_as_can_be():
    source = network.load(max_parents=3, n_variables=10, seed=1)
    rows, s, _ = CaseControl(2000, 5000, 0.5).sample(source, np.random.default_rng(0))
    model = AutoPUClassifier(learners="bayes", random_state=0).fit(source.X[rows], s)
    wrong, found = source.likelihoods @ model.predict(source.X)
    error = (wrong + 1 - found) / 2
    least_error = source.likelihoods.min(axis=0).sum() / 2
    assert error < least_error + 0.025  # with one parent a column, the excess is about 0.04
    assert max(model.weights_, key=model.weights_.get) == "Bayesian network"
