"""What makes the automatic classifier quick must not change what it finds."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import average_precision_score

from posonly import AutoPUClassifier
from posonly._utils import threads
from posonly._utils.jit import using_twins
from posonly.auto import ensemble, recipe
from posonly.auto.bayes import BayesLearners
from posonly.auto.forests import BalancedForest
from posonly.auto.learners import Boosting, KernelSum, Training, gaussian_kernels
from posonly.folds import Folds
from posonly.preprocessing.blocks import FeatureMaker
from posonly.preprocessing.columns import Discretiser

pytestmark = pytest.mark.filterwarnings("ignore::posonly.LabellingBiasWarning")

FIRST_RANKING = """
import numpy as np
from numba.core import event
from posonly import assess

X = np.random.default_rng(0).normal(size=(300, 3)) + 2 * (np.arange(300) < 100)[:, None]
with event.install_recorder("numba:compiler_lock") as recorder:
    assess("auto", X, np.arange(300) < 50).score(X[:5])
print(len(recorder.buffer))
"""


def mixed_table(n_rows, rng):
    """Its columns depend on the class and on each other."""
    y = rng.random(n_rows) < 0.4
    shared = rng.normal(size=n_rows) + y
    columns = {
        "number": shared + rng.normal(size=n_rows),
        "with gaps": np.where(rng.random(n_rows) < 0.1, np.nan, shared * y),
        "count": rng.poisson(np.exp(shared / 2)),
        "flag": shared + rng.normal(size=n_rows) > 1,
        "three kinds": np.array(list("abc"))[(shared > 0) + rng.integers(2, size=n_rows)],
        "six kinds": np.array(list("uvwxyz"))[y + rng.integers(5, size=n_rows)],
    }
    return pd.DataFrame(columns), y & (rng.random(n_rows) < 0.5)


@pytest.mark.parametrize("seed", range(8))
def test_the_twins_give_what_the_kernels_give(seed):
    rng = np.random.default_rng(seed)
    X, s = mixed_table(1200, rng)
    if seed % 4 == 3:  # whole numbers are coded by other kernels
        X = X[["count", "flag"]].assign(thrice=3 * (X["count"] % 3)).astype(int)
    new = X[800:].assign(count=X["count"][800:] + 9 * (np.arange(400) < 20))  # some are unseen
    X, s = X[:800], s[:800]
    if seed % 4 == 3:
        X, new = X.to_numpy(), new.to_numpy()
    weights = rng.uniform(0.2, 2, len(s)) if seed % 2 else np.ones(len(s))
    folds = Folds(s, 5, rng)

    def scores():
        coder = Discretiser(5, nearest=seed < 4)
        learners = BayesLearners()
        out_of_fold = learners.fit(coder.fit_transform(X, weights), s, weights, folds)
        learners.pool({name: number + 1 for number, name in enumerate(out_of_fold)})
        assert "Bayesian network" in out_of_fold
        return np.concatenate([*out_of_fold.values(), learners.score(coder.transform(new))])

    with using_twins():
        of_twins = scores()
    assert_allclose(of_twins, scores(), atol=1e-9)


def test_a_small_table_needs_no_kernel():
    assert subprocess.check_output([sys.executable, "-c", FIRST_RANKING], text=True) == "0\n"


@pytest.mark.parametrize("kind", ["mixed", "text", "wide"])
def test_the_number_of_threads_changes_no_digit(kind, monkeypatch):
    rng = np.random.default_rng(0)
    X, s = mixed_table(200, rng)
    if kind == "text":
        words = rng.choice([f"word{number}" for number in range(50)], (len(s), 6))
        X["note"] = list(map(" ".join, words))
    if kind == "wide":
        X = X.join(pd.DataFrame(rng.normal(size=(len(s), 200))).add_prefix("noise"))

    def scores(n_threads):
        monkeypatch.setattr(threads, "_n_threads", lambda: n_threads)
        model = AutoPUClassifier(random_state=0).fit(X, s)
        return model.oof_decision_, model.decision_function(X)

    assert_array_equal(scores(3), scores(1))


def test_boosting_finds_the_same_in_folded_indicators():
    rng = np.random.default_rng(0)
    X, s = mixed_table(1000, rng)
    blocks = FeatureMaker([], seed=0).fit_transform(X)
    assert blocks.folded().shape[1] == blocks.plain.shape[1] - 4
    training = Training(s, np.ones(len(s)), Folds(s, 5, rng).splits(), 0)
    unfolded = blocks._replace(exclusive_pairs=())
    assert_allclose(Boosting().fit(blocks, training), Boosting().fit(unfolded, training), atol=1e-6)


def test_a_sum_of_kernels_equals_the_linear_model_on_their_features():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(1100, 4))
    kernels = gaussian_kernels(rows, 30, seed=0).fit(rows)
    coefficients = rng.normal(size=30)
    scores = KernelSum.of(kernels, coefficients, 0.5).decision_function(rows)
    assert_allclose(scores, kernels.transform(rows) @ coefficients + 0.5, atol=1e-9)


def test_a_recipe_gives_a_dropped_share_to_the_others():
    shares = {"a": 0.5, "b": 0.3, "c": 0.2}
    assert recipe.without(shares, {"a"}) == pytest.approx({"b": 0.6, "c": 0.4})
    assert recipe.without(shares, set(shares)) == {}


@pytest.mark.parametrize("shape", ["shifted", "ring"])
def test_the_trial_drops_only_learners_that_the_table_does_not_need(shape, monkeypatch):
    monkeypatch.setattr(ensemble, "_FEWEST_ROWS_FOR_TRIAL", 5000)
    monkeypatch.setattr(ensemble, "_MOST_SHARE_TRIED", 1)
    monkeypatch.setattr(ensemble, "_LEAST_SHARE_IN_TRIAL", 0.15)  # few rows give more even shares
    rng = np.random.default_rng(0)
    y = rng.random(6000) < 0.4
    X = rng.normal(size=(6000, 17)) + 0.5 * y[:, None]
    if shape == "ring":
        X = rng.normal(size=(6000, 4))
        y = np.abs(np.linalg.norm(X, axis=1) - 1.5) < 0.3
    s = y & (rng.random(6000) < 0.5)
    model = AutoPUClassifier(random_state=0).fit(X, s)
    assert (BalancedForest.name in model.weights_) == (shape == "ring")
    assert Boosting.name in model.weights_
    assert sum(model.weights_.values()) == pytest.approx(1)
    assert average_precision_score(y[~s], model.oof_decision_[~s]) > 0.75
