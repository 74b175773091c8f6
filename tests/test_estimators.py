"""What every estimator and transformer must do. A new one is found without an edit here."""

import pickle
import re

import numpy as np
import pandas as pd
import pytest
from discovery import (
    all_estimators,
    deep_classifiers,
    repeats_another,
    short_repr,
    usable_estimators,
)
from numpy.testing import assert_allclose
from problems import gaussians
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import estimator_checks, get_tags
from sklearn.utils.estimator_checks import parametrize_with_checks

import posonly as po
from posonly.auto import forests, learners
from posonly.methods.base import PUClassifier, PUEstimator

pytestmark = pytest.mark.filterwarnings("ignore::posonly.LabellingBiasWarning")

# Tiny tables, and those of noise, rightly draw these warnings.
ON_POOR_TABLES = pytest.mark.filterwarnings(
    "ignore::posonly.NoSignalWarning",
    "ignore::posonly.LabelLeakWarning",
    "ignore:.* is taken as the positive label",
    "ignore:KM2 gave the least",
    "ignore:The rows that estimate c hardly",
    "ignore:There are more columns than known positives",
    "ignore:Every row is predicted",
)

PRIOR = 0.375  # that of `gaussians()`
SMALL_NETWORK = {"hidden_units": 10, "max_epochs": 15, "learning_rate": 0.05}
TWO_STEPS = {"max_epochs": 2, "steps_per_epoch": 1, "batch_size": 64}
FEW_STEPS = TWO_STEPS | {"steps_per_epoch": 3, "learning_rate": 0.03}  # enough to learn
QUICK_SCORER = {"estimator": LogisticRegression()}

# Settings in place of defaults that are too slow, or too inexact, for the checks.
SETTINGS = {
    po.BiasedSVC: {"unlabelled_costs": (0.01, 0.3), "cost_ratios": (2, 10)},
    po.WeightedLinearSVC: {"tol": 1e-12},
    po.PUBaggingClassifier: {"n_estimators": 10},
    po.BalancedForestClassifier: {"n_estimators": 20},
    po.PUExtraTreesClassifier: {"prior": PRIOR, "n_estimators": 20},
    po.UPUClassifier: {"prior": PRIOR},
    po.NNPUClassifier: {"prior": PRIOR, **SMALL_NETWORK},
    po.TEDnClassifier: SMALL_NETWORK,
    po.PUSBClassifier: {"prior": PRIOR, "n_bumps": 10, "widths": (0.5,), "penalties": (0.01, 1)},
    po.BestBinEstimator: QUICK_SCORER,
    po.ElkanNotoEstimator: QUICK_SCORER,
    po.DEDPULClassifier: QUICK_SCORER,
    po.PULSCARClassifier: QUICK_SCORER,
    po.PULSNARClassifier: {"max_clusters": 2, **QUICK_SCORER},
    **{deep: {"prior": PRIOR, **TWO_STEPS} for deep in deep_classifiers()},
    po.DeepNNPUClassifier: {"prior": PRIOR, **FEW_STEPS},
    po.VPUClassifier: FEW_STEPS,
}
# Checked as well as the defaults, since they run other code.
VARIANTS = [
    po.SpyEMClassifier(estimator=LogisticRegression()),
    po.ElkanNotoClassifier(estimator=po.WeightedLinearSVC()),
    po.ElkanNotoClassifier(estimator=po.WeightedLinearSVC(), copies="single"),
    po.SoftLabelClassifier(projection="pca", probability="gmm", copies="single"),
    po.SoftLabelClassifier(probability="scale"),
    po.TunelessBiasedSVC(costs="repaired"),
    po.AutoPUClassifier(learners="bayes"),
    po.AutoPUClassifier(labelling="biased"),
    po.UPUClassifier(prior=PRIOR, **SMALL_NETWORK),
    po.PULogisticRegression(prior=PRIOR, penalty="lasso", target="unlabelled"),
    po.SAREMClassifier(labelling_columns=0, start="lbe"),
]


@pytest.fixture(autouse=True)
def few_trees(monkeypatch):
    """The automatic classifier has no setting for its hundreds of trees."""
    monkeypatch.setattr(forests, "_N_TREES", 20)
    monkeypatch.setattr(forests, "_MOST_BALANCED_TREES", 20)
    for boosting in (learners._SMALL_BOOSTING, learners._DEEP_BOOSTING):
        monkeypatch.setitem(boosting, "max_iter", 5)


def instances():
    for estimator_class in usable_estimators():
        estimator = estimator_class(**SETTINGS.get(estimator_class, {}))
        yield estimator
        if "structure" in estimator.get_params():
            yield clone(estimator).set_params(structure="tan")
    yield from VARIANTS


ESTIMATORS = list(instances())
DISTINCT = [estimator for estimator in ESTIMATORS if not repeats_another(type(estimator))]
CLASSIFIERS = [estimator for estimator in DISTINCT if isinstance(estimator, PUClassifier)]
PU_ESTIMATORS = [estimator for estimator in DISTINCT if isinstance(estimator, PUEstimator)]
TRANSFORMERS = [estimator for estimator in ESTIMATORS if hasattr(estimator, "transform")]


def seeded(estimator, seed=0):
    estimator = clone(estimator)
    if "random_state" in estimator.get_params():
        estimator.set_params(random_state=seed)
    return estimator


def test_estimators_in_public_modules_are_those_exported():
    in_public_modules = set()
    for estimator_class in all_estimators():
        module_name = estimator_class.__module__.rpartition(".")[2]
        if not module_name.startswith("_"):
            in_public_modules.add(estimator_class)
    exported = set()
    for name in po.__all__:
        value = getattr(po, name)
        if isinstance(value, type) and issubclass(value, BaseEstimator):
            exported.add(value)
    assert in_public_modules == exported


def expected_failures(estimator):
    failures = {}
    if isinstance(estimator, po.AutoPUClassifier) and estimator.learners == "bayes":
        failures["check_classifiers_train"] = "the threshold is at the best F, not at a half"
    for form in ("dense", "sparse"):
        check = f"check_sample_weight_equivalence_on_{form}_data"
        if isinstance(estimator, po.KM2Estimator):
            failures[check] = "copies add to the effective number of rows, and weights do not"
        elif isinstance(estimator, po.UPUClassifier) and not estimator.hidden_units:
            failures[check] = "the check's table has too few unlabelled rows; its own tests do this"
        elif isinstance(estimator, po.RocchioClassifier) and form == "dense":
            failures[check] = "weights enter the two means, and not the scale of a column"
        elif splits_rows(estimator):
            failures[check] = "a weighted row stays whole in a fold, bag or batch; copies do not"
    return failures


def splits_rows(estimator):
    """Those that do need two rows of each label, one for either side."""
    return getattr(estimator, "_least_rows", 1) > 1 or isinstance(estimator, po.SelectivePUSelector)


@pytest.mark.slow
@ON_POOR_TABLES
@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
def test_scikit_learn_checks(estimator, check):
    check(seeded(estimator))  # some checks set no seed


# These checks fit on a frame and transform an array, and the reverse, on purpose.
@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize("transformer", TRANSFORMERS, ids=short_repr)
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_dataframe_column_names_consistency,
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_set_output_transform,
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_global_output_transform_pandas,
    ],
)
def test_scikit_learn_checks_of_names_and_frames(transformer, check):
    """scikit-learn runs these on its own transformers, but leaves them out of the common set."""
    check(type(transformer).__name__, clone(transformer))


@pytest.mark.parametrize("transformer", TRANSFORMERS, ids=short_repr)
def test_a_transformer_takes_s_and_says_whether_it_needs_it(transformer):
    X, s, _ = gaussians(120)
    transformer = seeded(transformer)
    transformed = transformer.fit_transform(X, s)
    assert len(transformed) == 120
    if get_tags(transformer).target_tags.required:
        with pytest.raises(ValueError, match="requires y"):
            transformer.fit_transform(X)
    else:
        assert_allclose(transformer.fit_transform(X), transformed)


@pytest.fixture(params=CLASSIFIERS, ids=short_repr)
def model(request):
    return seeded(request.param)


def test_probabilities_and_calls(model):
    X, s, y = gaussians()
    proba = model.fit(X, s=s).predict_proba(X)
    assert proba.shape == (400, 2)
    assert ((proba >= 0) & (proba <= 1)).all()
    assert_allclose(proba.sum(axis=1), 1)
    assert set(model.predict(X)) == set(model.classes_)
    assert roc_auc_score(y, model.decision_function(X)) > 0.9
    alone = [model.predict_proba(X[[row]])[0] for row in range(3)]
    assert_allclose(alone, proba[:3], atol=1e-6)
    assert_allclose(pickle.loads(pickle.dumps(model)).predict_proba(X), proba)


@pytest.mark.slow
def test_ten_known_positives_are_enough(model):
    slow = isinstance(model, po.AutoPUClassifier) and model.learners == "all"
    for seed in range(2 if slow else 20):
        X, s, _ = gaussians(2000, 0.1, 0.05, seed=seed)
        order = np.argsort(s) if seed % 2 else slice(None)
        fitted = seeded(model, seed).fit(X[order], s[order])
        assert np.isfinite(fitted.predict_proba(X[:50])).all()


@pytest.mark.filterwarnings("ignore:.*holdout is too small")
@pytest.mark.parametrize(
    "estimator",
    [estimator for estimator in CLASSIFIERS if "holdout" in estimator.get_params()],
    ids=short_repr,
)
def test_a_holdout_of_two_rows_keeps_the_order(estimator):
    for seed in range(10):
        X, s, y = gaussians(150, distance=2, seed=seed)
        fitted = seeded(estimator, seed).set_params(holdout=0.01).fit(X, s)
        assert roc_auc_score(y, fitted.decision_function(X)) > 0.5, seed


def test_too_few_positives_name_the_minimum(model):
    X, _, _ = gaussians(50)
    with pytest.raises(ValueError, match=r"(?i)at least \d known positive"):
        model.fit(X, np.arange(50) < model._least_rows - 1)
    with pytest.raises(NotFittedError):
        model.predict(X)


@pytest.mark.filterwarnings("ignore:'yes' is taken as the positive label")
def test_any_two_labels_give_the_same_scores(model):
    X, s, _ = gaussians(120)
    expected = model.fit(X, s).decision_function(X)
    for labels in (
        2 * s - 1,
        s == 1,
        s.astype(float),
        np.where(s, "yes", "no"),
        pd.Series(s, dtype="Int64"),
    ):
        assert_allclose(model.fit(X, labels).decision_function(X), expected)
    with pytest.raises(ValueError, match="3 values: 0, 1, 7"):
        model.fit(X, np.append(s[:-1], 7))


@pytest.mark.parametrize("names", [["a", "b"], [0, 1]])
def test_reordered_columns_are_refused(model, names):
    X, s, _ = gaussians(120)
    frame = pd.DataFrame(X, columns=names)
    with pytest.raises(ValueError, match="order"):
        model.fit(frame, s).predict(frame[names[::-1]])


@pytest.mark.slow
@ON_POOR_TABLES
def test_model_selection(model):
    X, s, _ = gaussians(200)
    pipeline = make_pipeline(FunctionTransformer(), model)
    assert cross_val_score(pipeline, X, s, scoring="roc_auc", cv=2).mean() > 0.65
    search = GridSearchCV(pipeline, {"functiontransformer__func": [np.zeros_like, None]}, cv=2)
    assert search.set_params(refit=False, error_score="raise").fit(X, s).best_index_ == 1


def test_unseen_and_missing_values(model):
    X, s, _ = gaussians(200)
    frame = pd.DataFrame({"x": X[:, 0], "kind": np.where(X[:, 1] > 4, "high", "low")})
    new = pd.DataFrame({"x": [np.nan, 1e9, 3], "kind": ["new", "low", None]})
    if not get_tags(model).input_tags.allow_nan:
        model = make_pipeline(po.NumericEncoder(), model)
    assert np.isfinite(model.fit(frame, s).predict_proba(new)).all()


@pytest.mark.parametrize("value", ["Leeds", np.nan])
def test_a_table_that_is_not_all_numbers_points_to_the_encoder(value):
    frame = pd.DataFrame({"age": [1, 2, 3, 4], "town": [value, 1, 1, 1]})
    with pytest.raises(ValueError, match="NumericEncoder"):
        po.NNPUClassifier().fit(frame, [0, 0, 1, 1])


def test_sparse_input_is_read_like_dense_or_refused(model):
    X, s, y = gaussians(200)
    if not get_tags(model).input_tags.sparse:
        with pytest.raises(TypeError, match="sparse"):
            model.fit(sparse.csr_array(X), s)
    else:
        scores = model.fit(sparse.csr_matrix(X), s).decision_function(sparse.csc_array(X))
        assert roc_auc_score(y, scores) > 0.9


@pytest.mark.parametrize("estimator", PU_ESTIMATORS, ids=short_repr)
def test_a_row_of_weight_zero_is_left_out(estimator):
    X, s, _ = gaussians(150)
    kept = np.arange(150) % 5 > 0
    X[~kept] *= -20
    weighted = seeded(estimator).fit(X, s, sample_weight=kept)
    without = seeded(estimator).fit(X[kept], s[kept])
    assert getattr(weighted, "prior_", None) == getattr(without, "prior_", None)
    if hasattr(without, "predict"):
        assert_allclose(weighted.decision_function(X), without.decision_function(X))
    if hasattr(without, "oof_proba_"):
        assert_allclose(weighted.oof_proba_[kept], without.oof_proba_)
        assert_allclose(weighted.oof_proba_[~kept], without.predict_proba(X[~kept]))


@pytest.mark.parametrize(
    "estimator", [found for found in all_estimators() if issubclass(found, PUEstimator)]
)
def test_the_docstring_names_the_scheme_and_the_population(estimator):
    text = " ".join(estimator.__doc__.lower().split())
    assert re.search("case-control|single-sample|either scheme", text)
    if hasattr(estimator, "predict_proba"):
        assert re.search("drawn like (all rows|the unlabelled ones)|population that", text)


@ON_POOR_TABLES
def test_default_score_prefers_the_perfect_predictor():
    _, s, y = gaussians()

    class Fixed(po.PositiveBayesClassifier):
        def decision_function(self, X):
            return X - 0.5

    model = Fixed().fit(y[:, None], s)
    others = [np.ones(400), np.zeros(400), np.random.default_rng(0).random(400)]
    assert model.score(y, s) == 2 > max(model.score(calls, s) for calls in others)


@pytest.mark.parametrize(
    "estimator", [po.ElkanNotoClassifier, po.SpyEMClassifier, po.AutoPUClassifier]
)
def test_both_priors_are_told_apart(estimator):
    _, s, y = gaussians(1000, 0.4, 0.5)
    model = estimator(random_state=0).fit(y[:, None], s)
    assert (model.prior_, model.overall_prior_) == pytest.approx((0.25, 0.4), abs=0.04)


LABEL_READERS = [
    *PU_ESTIMATORS,
    po.SelectivePUSelector(),
    po.UPUClassifier(),  # which fits an estimator of the prior
    po.PUBaggingClassifier(estimator=po.PositiveBayesClassifier(), n_estimators=2),
]


@pytest.mark.parametrize("estimator", LABEL_READERS, ids=short_repr)
def test_unusual_labels_get_one_warning_at_the_callers_line(estimator):
    X, s, _ = gaussians(80)
    with pytest.warns(UserWarning) as caught:
        seeded(estimator).fit(X, np.where(s, "churned", "not asked"))
    (warning,) = [found for found in caught if "positive label" in str(found.message)]
    assert str(warning.message).startswith("'not asked' is taken as the positive label")
    assert warning.filename == __file__


@pytest.mark.parametrize(
    ("estimator", "name"),
    [
        (po.PositiveBayesClassifier(prior=1), "prior"),
        (po.PositiveBayesClassifier(structure="tree"), "structure"),
        (po.AveragedPositiveBayesClassifier(beta=1), "beta"),
        (po.WrapperPositiveBayesClassifier(prior_range=(0.9, 0.1)), "prior_range"),
        (po.SpyEMClassifier(estimator=po.WeightedLinearSVC()), "predict_proba"),
        (po.ElkanNotoClassifier(holdout=2), "holdout"),
        (po.SoftLabelClassifier(copies=2), "copies"),
        (po.BiasedSVC(cost_ratios=[]), "cost_ratios"),
        (po.NNPUClassifier(loss="hinge"), "loss"),
        (po.TEDnClassifier(holdout=0), "holdout"),
        (po.PUSBClassifier(widths=1), "widths"),
        (po.DEDPULClassifier(estimator=po.WeightedLinearSVC()), "predict_proba"),
        (po.KM2Estimator(max_rows=10_001), "at most 10,000"),
        (po.AutoPUClassifier(precision=0.9, recall=0.9), "not both"),
        (po.AutoPUClassifier(text_columns=["notes"]), "notes"),
    ],
)
def test_a_wrong_parameter_is_named(estimator, name):
    with pytest.raises(ValueError, match=name):
        estimator.fit(*gaussians(50)[:2])
