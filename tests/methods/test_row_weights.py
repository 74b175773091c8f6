"""A weight is how many rows one stands for, in the Bayesian, SVM, meta and automatic methods."""

import numpy as np
import pandas as pd
import pytest
from discovery import short_repr
from numpy.testing import assert_allclose, assert_array_equal
from problems import gaussians, thinned
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import precision_score, roc_auc_score

import posonly as po
from posonly.assessment.diagnostics import bias_test
from posonly.auto.bayes import BayesLearners
from posonly.auto.ensemble import learners_for
from posonly.auto.learners import DeepBoosting, Training
from posonly.folds import Folds
from posonly.methods.elkan_noto import _platt_scale, _scale_through_zero
from posonly.methods.svm.biased import _follow_grid
from posonly.preprocessing.blocks import FeatureBlocks
from posonly.preprocessing.columns import Discretiser
from posonly.prior.calibration import calibrate
from posonly.prior.labels import Labels


def whole_weights(X):
    """From 0 to 4, and related to the class, so that ignoring them shows."""
    return np.random.default_rng(0).integers(0, np.where(X[:, 0] > 4, 3, 5))


def assert_equals_repeating(model, X, s, weights):
    copies = np.repeat(np.arange(len(s)), weights)
    repeated = clone(model).fit(X[copies], s[copies])
    weighted = clone(model).fit(X, s, sample_weight=weights)
    assert_allclose(weighted.decision_function(X), repeated.decision_function(X), atol=1e-6)
    assert weighted.prior_ == pytest.approx(repeated.prior_)
    assert weighted.overall_prior_ == pytest.approx(repeated.overall_prior_)


@pytest.mark.parametrize(
    "model",
    [
        po.PositiveBayesClassifier(),
        po.PositiveBayesClassifier(structure="tan"),
        po.AveragedPositiveBayesClassifier(structure="tan"),
        po.ElkanNotoClassifier(estimator=LogisticRegression(tol=1e-10), holdout=0),
        po.ElkanNotoClassifier(estimator=po.WeightedLinearSVC(), holdout=0),
    ],
    ids=short_repr,
)
def test_whole_weights_equal_repeated_rows(model):
    X, s, _ = gaussians(200, columns=3)
    assert_equals_repeating(model, X, s, whole_weights(X))


@pytest.mark.parametrize("c_estimator", ["e1", "e2"])
def test_elkan_noto_over_counts_equals_repeating_where_no_column_is_binned(c_estimator):
    X, s, _ = gaussians(200, columns=3)
    model = po.ElkanNotoClassifier(structure="tan", c_estimator=c_estimator)
    assert_equals_repeating(model, X.round(), s, whole_weights(X))


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "model",
    [
        po.SoftLabelClassifier(),
        po.SoftLabelClassifier(projection="snob-mean", probability="scale", copies="single"),
        po.SoftLabelClassifier(projection="pca"),
        po.SoftLabelClassifier(projection="pca", probability="gmm", n_components=3),
        po.SoftLabelClassifier(projection="pca", probability="gmm"),
        po.TunelessBiasedSVC(),
        po.TunelessBiasedSVC(costs="repaired", probability="mc"),
    ],
    ids=short_repr,
)
def test_soft_labels_of_whole_weights_equal_those_of_repeated_rows(model, form):
    X, s, _ = gaussians(200, columns=5)
    assert_equals_repeating(model, form(X), s, whole_weights(X))


def test_the_parts_of_random_methods_equal_repeating():
    X, s, _ = gaussians(100)
    weights = whole_weights(X)
    copies = np.repeat(np.arange(100), weights)
    ones = np.ones(len(copies))
    margins = X[:, 0] - 4
    labelled = s == 1
    assert_allclose(
        _platt_scale(margins, labelled, weights), _platt_scale(margins[copies], labelled[copies])
    )
    assert_allclose(
        _scale_through_zero(margins, s, weights),
        _scale_through_zero(margins[copies], s[copies], ones),
    )
    grid = np.array([0.1, 0.5]), np.array([2.0, 10])
    assert_allclose(
        list(_follow_grid(X, labelled, weights, *grid)),
        list(_follow_grid(X[copies], labelled[copies], ones, *grid)),
    )


def test_bins_and_rare_values_follow_the_weights():
    numbers = np.append(np.linspace(0, 1, 1199), np.nan)
    frame = pd.DataFrame({"number": numbers, "name": np.arange(1200).astype(str)})
    weights = np.where(np.arange(1200) < 100, 9, 1)
    weighted = Discretiser(4).fit_transform(frame, weights)
    repeated = Discretiser(4).fit_transform(frame.loc[frame.index.repeat(weights)])
    assert_array_equal(weighted.codes.repeat(weights, axis=1), repeated.codes)
    assert weighted.sizes.tolist() == [5, 101]


def whole_and_thinned(model, **problem):
    """Return the model of a whole table, and those of a thinned one with weights and without."""
    X, s, y = gaussians(6000, 0.2, 0.5, **problem)
    kept, weights = thinned(y == 0, 10)
    return (
        clone(model).fit(X, s),
        clone(model).fit(X[kept], s[kept], sample_weight=weights),
        clone(model).fit(X[kept], s[kept]),
    )


@pytest.mark.parametrize(
    "model",
    [
        po.SpyEMClassifier(random_state=0),
        po.SpyEMClassifier(estimator=LogisticRegression(), stop_early=True, random_state=0),
        po.ElkanNotoClassifier(estimator=po.WeightedLinearSVC(), random_state=0),
    ],
    ids=short_repr,
)
def test_weights_undo_the_thinning_of_negatives(model):
    whole, weighted, ignored = whole_and_thinned(model, distance=5, columns=4)
    assert weighted.prior_ == pytest.approx(whole.prior_, abs=0.03)
    assert ignored.prior_ > whole.prior_ + 0.2


def test_the_wrapper_searches_as_in_the_whole_table():
    model = po.WrapperPositiveBayesClassifier(
        criterion_prior="estimated", n_rounds=1, n_bins=12, random_state=0
    )
    whole, weighted, _ = whole_and_thinned(model, distance=4)
    for name in ("recall", "share_positive"):
        assert_allclose(weighted.search_trace_[name], whole.search_trace_[name], atol=0.08)
    best = whole.search_trace_["pseudo_f"].max()
    assert weighted.search_trace_["pseudo_f"].max() == pytest.approx(best, rel=0.1)


def test_the_wrappers_recall_is_a_share_of_the_weight():
    X = np.repeat([0, 1, 0, 1], [100, 100, 100, 100])[:, None]
    s = np.arange(400) < 200
    weights = np.repeat([1, 9, 9, 1], 100)
    model = po.WrapperPositiveBayesClassifier(prior_range=(0.1, 0.2), n_rounds=1, random_state=0)
    trace = model.fit(X, s, sample_weight=weights).search_trace_
    assert_allclose(trace["recall"], 0.9, atol=0.01)
    assert_allclose(trace["share_positive"], 0.1)


def test_the_biased_svm_scores_and_refits_as_in_the_whole_table():
    model = po.BiasedSVC(unlabelled_costs=[0.1], cost_ratios=[10], random_state=0)
    whole, weighted, ignored = whole_and_thinned(model, distance=5)
    assert_allclose(weighted.grid_scores_, whole.grid_scores_, rtol=0.15)
    assert_allclose(weighted.coef_, whole.coef_, atol=0.03)
    assert ignored.grid_scores_ < whole.grid_scores_ / 2


def test_forward_selection_follows_the_heavy_rows():
    X, s, y = gaussians(2000, distance=0)
    site = np.arange(2000) % 2
    X[np.arange(2000), site] += 4 * y  # each site has its own telling column
    for heavy in (0, 1):
        weights = np.where(site == heavy, 1, 0.01)
        weights[:10] = 0
        selector = po.SelectivePUSelector(tol=0.02, random_state=0)
        assert selector.fit(X, s, sample_weight=weights).order_.tolist() == [heavy]
        model = po.SemiNaivePositiveBayesClassifier(tol=0.02, random_state=0)
        assert model.fit(X, s, sample_weight=weights).groups_ == [(heavy,)]
        alone = po.PositiveBayesClassifier().fit(X[:, [heavy]], s, sample_weight=weights)
        assert_allclose(model.decision_function(X), alone.decision_function(X[:, [heavy]]))


@pytest.mark.parametrize(
    ("model", "name", "filler"),
    [
        (po.SpyEMClassifier(random_state=0), "reliable_negatives_", False),
        (po.SoftLabelClassifier(), "soft_labels_", np.nan),
    ],
)
def test_rows_of_weight_zero_keep_their_places(model, name, filler):
    X, s, _ = gaussians(100)
    kept = np.arange(100) % 3 > 0
    values = getattr(clone(model).fit(X, s, sample_weight=kept), name)
    assert_array_equal(values[kept], getattr(clone(model).fit(X[kept], s[kept]), name))
    assert_array_equal(values[~kept], filler)


AUTO_MODES = [{"learners": "bayes"}, {"learners": "all"}, {"labelling": "biased"}]


@pytest.mark.parametrize("mode", AUTO_MODES[:2], ids=str)
def test_auto_finds_the_prior_and_threshold_of_the_whole_table(mode):
    X, s, y = gaussians(6000, 0.2, 0.5, distance=4, columns=4)
    kept, weights = thinned(y == 0, 10)
    model = po.AutoPUClassifier(random_state=0, **mode)
    predicted = model.fit_predict(X[kept], s[kept], sample_weight=weights)
    assert (model.prior_, model.overall_prior_) == pytest.approx((1 / 9, 0.2), abs=0.03)
    hidden = s[kept] == 0
    precision = precision_score(y[kept][hidden], predicted[hidden], sample_weight=weights[hidden])
    assert model.estimated_precision_ == pytest.approx(precision, abs=0.1)
    assert model.predict(X[s == 0]).mean() == pytest.approx(1 / 9, abs=0.03)


def test_autos_mode_for_biased_labels_gives_the_figures_of_the_whole_table():
    model = po.AutoPUClassifier(labelling="biased", random_state=0)
    whole, weighted, _ = whole_and_thinned(model, distance=4, columns=4)
    for name in ("prior_", "estimated_precision_", "estimated_recall_"):
        assert getattr(weighted, name) == pytest.approx(getattr(whole, name), abs=0.03)


@pytest.mark.parametrize("mode", AUTO_MODES, ids=str)
def test_auto_ignores_the_scale_of_the_weights(mode):
    X, s, _ = gaussians(200)
    weights = whole_weights(X)
    model = po.AutoPUClassifier(target="all", random_state=0, **mode)
    small, large = (clone(model).fit(X, s, sample_weight=weights * f) for f in (1e-3 / 7, 1e6))
    assert small.oof_proba_.shape == (200, 2)
    assert_array_equal(small.oof_proba_, large.oof_proba_)
    assert small.prior_interval_ == large.prior_interval_
    assert small.bias_test_ == large.bias_test_


def test_auto_meets_a_given_prior_and_a_target_in_weight():
    X, s, _ = gaussians()
    weights = whole_weights(X)
    model = po.AutoPUClassifier(learners="bayes", prior=0.2, random_state=0)
    proba = model.fit(X, s, sample_weight=weights).oof_proba_
    assert np.average(proba[:, 1], weights=weights * (s == 0)) == pytest.approx(0.2)
    expected = po.convert_proba(proba, prior=0.2, overall_prior=model.overall_prior_, to="all")
    model.set_params(target="all").fit(X, s, sample_weight=weights)
    assert_allclose(model.oof_proba_, expected, atol=1e-8)


def test_each_learner_of_auto_follows_the_heavy_rows():
    X, s, y = gaussians(600, distance=0)
    heavy = np.arange(600) % 3 == 0
    X[:, 0] += np.where(heavy, 2, -2) * (2 * y - 1)  # the light rows, twice as many, mislead
    weights = np.where(heavy, 1, 0.01)
    folds = Folds(s == 1, 5, np.random.default_rng(0))
    scores = BayesLearners().fit(Discretiser(5).fit_transform(X), s == 1, weights, folds)
    blocks = FeatureBlocks(X, X, sparse.csr_array(X - 3))
    splits = folds.splits()
    training = Training(s == 1, weights, splits, 0)
    for learner in [*learners_for(blocks, training)[0], DeepBoosting()]:
        scores[learner.name] = learner.fit(blocks, training)
    for name, values in scores.items():
        # Without weights none passes 0.25. The deeper trees overfit so few rows.
        least = 0.6 if name == DeepBoosting.name else 0.9
        assert roc_auc_score(y[heavy], values[heavy]) > least, name


@pytest.mark.parametrize("thinned_class", [0, 1])
def test_the_interval_knows_how_few_rows_there_are(thinned_class):
    n_covered = 0
    for seed in range(30):
        X, s, y = gaussians(3000, 0.25, 0.7, distance=6, columns=1, seed=seed)
        among = (s == 0) & (y == thinned_class)
        kept = ~among | (np.random.default_rng(seed).random(3000) < 1 / 20)
        weights = np.where(among, 20, 1)[kept]
        low, high = calibrate(X[kept, 0], Labels.of(s[kept] == 1, weights)).interval
        n_covered += low < y[s == 0].mean() < high
        assert high - low < 0.3
    assert n_covered >= 28


def test_the_bias_test_takes_rates_from_weights_and_evidence_from_rows():
    scores = -np.arange(1100.0)
    labelled = np.arange(1100) < 100  # no unlabelled row is near the top
    plain = bias_test(labelled, scores, 0.01)
    assert plain.biased
    assert bias_test(labelled, scores, 0.01, np.full(1100, 50.0)) == plain
    # Of the 7.5 hidden positives expected at the top, a tenth of U may well have none.
    tenth = bias_test(labelled, scores, 0.01, np.where(labelled, 1.0, 10))
    assert tenth.expected == pytest.approx(0.75)
    assert tenth.p_value == pytest.approx(2 / 1.015**50)


@pytest.mark.parametrize("weightless", [0, 1])
def test_a_label_without_any_weight_is_refused(weightless):
    X, s, _ = gaussians()
    with pytest.raises(ValueError, match="zero for every row of one class"):
        po.PositiveBayesClassifier(prior=0.3).fit(X, s, sample_weight=s != weightless)
