import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import gaussians
from scipy import sparse
from scipy.optimize import minimize
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, normalize

from posonly.auto import learners
from posonly.auto.learners import LinearRidge, OwnLearner, Training, WordModel
from posonly.folds import Split
from posonly.preprocessing.blocks import FeatureBlocks

UNEVEN = np.unique(np.random.default_rng(0).integers(15, size=40), return_inverse=True)[1]

X, S, Y = gaussians(120)
BLOCKS = FeatureBlocks(X - 3, X - 3, None)
SPLITS = [Split(*parts) for parts in KFold(3).split(X)]
TRAINING = Training(S == 1, np.linspace(0.2, 3, len(S)), SPLITS, 0)


@pytest.mark.parametrize(("groups", "largest"), [(None, 100), (UNEVEN, 100), (UNEVEN, 1)])
def test_leaving_a_group_out_equals_refitting(groups, largest, monkeypatch):
    monkeypatch.setattr(learners, "_LARGEST_GROUP", largest)
    X, s, _ = gaussians(40)
    weights = np.linspace(0.2, 3, 40)
    learner = LinearRidge()
    learner._penalties = (10.0,)
    design = np.column_stack([X, np.ones(40)])
    target = s - np.average(s, weights=weights)
    numbers = np.arange(40) if groups is None else groups
    splits = [Split(np.flatnonzero(numbers != n), np.flatnonzero(numbers == n)) for n in {*numbers}]
    refitted = np.empty(40)
    for train, test in splits:
        ridge = Ridge(10, fit_intercept=False).fit(design[train], target[train], weights[train])
        refitted[test] = ridge.predict(design[test])
    training = Training(s == 1, weights, splits, 0, groups)
    assert_allclose(learner.fit(FeatureBlocks(X, X, None), training), refitted)


@pytest.mark.filterwarnings("error")
def test_the_word_model_minimises_the_balanced_loss_and_uses_nothing_deprecated():
    words = np.random.default_rng(0).poisson(1 + Y[:, None] * (np.arange(20) < 5))
    learner = WordModel()
    scores = learner.fit(BLOCKS._replace(words=sparse.csr_array(words, dtype=float)), TRAINING)

    design = np.column_stack([normalize(words), np.ones(len(words))])
    train, test = SPLITS[1]
    weights = TRAINING.weights[train]
    balanced = weights * weights.sum() / (2 * np.bincount(S[train], weights))[S[train]]

    def loss(coefficients):
        margins = (2 * S[train] - 1) * (design[train] @ coefficients)
        return 3 * balanced @ np.logaddexp(0, -margins) + coefficients @ coefficients / 2

    assert_allclose(scores[test], design[test] @ minimize(loss, np.zeros(21)).x, atol=0.02)
    # These are deprecated from scikit-learn 1.10 on, so an older one would not warn of them.
    model = learner._models[0]
    assert LogisticRegression().C == model.C
    assert model.solver != "liblinear"


def test_a_pipeline_is_cross_fitted_with_the_weights():
    pipeline = make_pipeline(StandardScaler(), LogisticRegression())
    params = {"logisticregression__sample_weight": TRAINING.weights}
    expected = cross_val_predict(
        pipeline, BLOCKS.plain, S, cv=SPLITS, params=params, method="decision_function"
    )
    assert_allclose(OwnLearner(pipeline, "mine").fit(BLOCKS, TRAINING), expected)


def test_probabilities_of_0_and_1_give_finite_scores():
    learner = OwnLearner(KNeighborsClassifier(3), "mine")  # which also takes no weights
    assert np.isfinite(learner.fit(BLOCKS, TRAINING)).all()
    assert roc_auc_score(Y, learner.score(BLOCKS)) > 0.8


def test_copies_are_seeded_and_the_estimator_is_left_alone():
    forest = RandomForestClassifier(3)
    first, second = (OwnLearner(forest, "mine").fit(BLOCKS, TRAINING) for _ in range(2))
    assert_array_equal(first, second)
    assert forest.random_state is None
    assert not hasattr(forest, "classes_")


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (LogisticRegression, r"is a class; give LogisticRegression\(\)"),
        (LinearRegression(), "is no classifier"),
        (make_pipeline(StandardScaler()), "is no classifier"),
        ("forest", "is no classifier"),
        (MultinomialNB(), "failed .*Negative values.* standardised numbers"),
    ],
)
def test_an_error_names_the_learner(estimator, message):
    with pytest.raises(ValueError, match=f"'mine'.* {message}"):
        OwnLearner(estimator, "mine").fit(BLOCKS, TRAINING)
