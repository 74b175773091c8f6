import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold

from posonly.auto import learners, wide
from posonly.auto.ensemble import learners_for
from posonly.auto.learners import Training
from posonly.auto.wide import (
    ScreenedBoosting,
    ScreenedForest,
    ScreenedKernels,
    WideKernelRidge,
    WideLinearRidge,
    _best_columns,
    _relevance_by_fold,
)
from posonly.folds import Split
from posonly.preprocessing.blocks import FeatureBlocks

SCREENED = [ScreenedForest, ScreenedBoosting, ScreenedKernels]


def noise(n_groups, n_columns, rows_each=1):
    """Return X and labels that have nothing to do with it. A group's rows are copies."""
    groups = np.repeat(np.arange(n_groups), rows_each)
    X = np.random.default_rng(0).normal(size=(n_groups, n_columns))[groups]
    splits = [Split(*parts) for parts in GroupKFold(3).split(X, groups=groups)]
    labelled = groups < n_groups // 3
    weights = np.full(len(X), 1 / rows_each)
    shared = groups if rows_each > 1 else None
    return X - X.mean(axis=0), Training(labelled, weights, splits, 0, shared, rows_each)


def blocks(X):
    return FeatureBlocks(X, X, None)


@pytest.mark.parametrize(
    ("shape", "is_wide"), [((50, 199), False), ((2000, 200), True), ((2001, 200), False)]
)
def test_only_a_wide_table_is_screened(shape, is_wide):
    training = Training(np.arange(shape[0]) < 10, np.ones(shape[0]), [], 0)
    kinds = set(map(type, learners_for(blocks(np.zeros(shape)), training)[0]))
    assert (ScreenedForest in kinds) == is_wide


def test_a_shift_a_spread_and_a_companion_are_found():
    X, training = noise(300, 400)
    X[:, 2] = X[:, 0] + 0.5 * X[:, 2]  # it shares the first column's noise, but not its shift
    X[training.labelled, 0] += 2
    X[training.labelled, 1] *= 4
    for relevance in _relevance_by_fold(X, training):
        assert set(_best_columns(relevance.strength, 2)) == {0, 1}
        assert 2 in _best_columns(relevance.strength, 5)


@pytest.mark.parametrize("learner", SCREENED)
def test_a_folds_scores_ignore_its_own_labels(learner):
    X, training = noise(90, 200)
    test = training.splits[0].test
    flipped = training.labelled.copy()
    flipped[test] = ~flipped[test]
    before = learner().fit(blocks(X), training)
    after = learner().fit(blocks(X), training._replace(labelled=flipped))
    assert_array_equal(before[test], after[test])


@pytest.mark.parametrize("rows_each", [1, 2])
@pytest.mark.parametrize("learner", [*SCREENED, WideLinearRidge, WideKernelRidge])
def test_noise_scores_as_chance(learner, rows_each):
    X, training = noise(150, 600, rows_each)
    scores = learner().fit(blocks(X), training)
    assert roc_auc_score(training.labelled, scores) == pytest.approx(0.5, abs=0.15)


@pytest.mark.parametrize("learner", [*SCREENED, WideLinearRidge, WideKernelRidge])
def test_new_rows_are_ranked(learner):
    X, training = noise(120, 200)
    new = np.random.default_rng(1).normal(size=X.shape)
    for rows in (X, new):
        rows[training.labelled, :5] += 2
    model = learner()
    model.fit(blocks(X), training)
    assert roc_auc_score(training.labelled, model.score(blocks(new))) > 0.9


@pytest.mark.parametrize(("n_columns", "largest"), [(10, 100), (80, 100), (80, 1)])
def test_the_wide_ridge_equals_refitting(n_columns, largest, monkeypatch):
    monkeypatch.setattr(learners, "_LARGEST_GROUP", largest)
    monkeypatch.setattr(wide, "_PENALTIES_PER_COLUMN", (1.0,))
    X, training = noise(15, n_columns, rows_each=2)
    weights = np.linspace(0.2, 3, len(X))
    target = training.labelled - np.average(training.labelled, weights=weights)
    each_group = GroupKFold(15).split(X, groups=training.groups)
    expected = np.empty(len(X))
    for train, test in training.splits if largest == 1 else each_group:
        ridge = Ridge(n_columns).fit(X[train], target[train], weights[train])
        expected[test] = ridge.predict(X[test]) - np.average(target[train], weights=weights[train])

    learner = WideLinearRidge()
    assert_allclose(learner.fit(blocks(X), training._replace(weights=weights)), expected, atol=1e-4)
    on_all = Ridge(n_columns).fit(X, target, weights)
    assert_allclose(learner.score(blocks(X + 1)), on_all.predict(X + 1), atol=1e-4)
