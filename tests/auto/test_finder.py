"""The model of a review."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.metrics import roc_auc_score

from posonly.auto import finder
from posonly.auto.finder import Evidence, Finder
from posonly.auto.learners import gaussian_kernels

Y = np.arange(600) < 120
NONE = np.zeros(600, dtype=bool)


def evidence(n_known, read=NONE):
    known = np.arange(600) < n_known
    return Evidence(known, read & Y, read & ~Y, ~known & ~read)


def texts(rng):
    common = [f"w{number}" for number in range(200)]
    telling = [f"t{number}" for number in range(10)]
    return [" ".join([*rng.choice(common, 15), *rng.choice(telling, 3 * y)]) for y in Y]


def tables():
    rng = np.random.default_rng(0)
    numbers = pd.DataFrame({"size": rng.normal(3 * Y), "noise": rng.normal(size=600)})
    ring = rng.normal(size=(600, 2)) * np.where(Y, 0.2, 2)[:, None]
    towns = np.where(Y, rng.integers(10, size=600), rng.integers(8, 90, 600)).astype(str)
    counts = rng.poisson(0.3 + 2 * Y[:, None] * (np.arange(60) < 5))
    return {
        "numbers": (numbers, []),
        "long tails": (
            np.exp(rng.normal(0, 3, (600, 1)) + rng.normal(Y[:, None] * [-1, 1], 0.3)),
            [],
        ),
        "a ring": (ring, []),
        "many categories": (pd.DataFrame({"town": towns}), []),
        "text": (pd.DataFrame({"text": texts(rng)}), [0]),
        "text beside noise": (numbers[["noise"]].assign(text=texts(rng)), [1]),
        "numbers beside noise": (numbers.assign(text=rng.permutation(texts(rng))), [2]),
        "sparse": (sparse.csr_array(counts), []),
    }


@pytest.mark.parametrize("kind", tables())
def test_it_ranks_hidden_positives_first_and_scores_another_table_alike(kind):
    X, text = tables()[kind]
    prepared = Finder(X, text, seed=0)
    model = prepared.fit(evidence(60))
    assert roc_auc_score(Y[60:], model.scores[60:]) > 0.9
    assert_allclose(
        model.score(prepared.prepare(X[100:200]), 100), model.scores[100:200], atol=1e-4
    )


def test_answers_teach_it_a_kind_that_the_known_positives_lack():
    X = np.random.default_rng(0).normal(size=(600, 2))
    X[:60, 0] += 4
    X[60:120, 1] += 4
    prepared = Finder(X, [], seed=0)
    read = np.isin(np.arange(600), [60, 61, 62])

    def auc(taught):
        return roc_auc_score(Y[63:], prepared.fit(taught).scores[63:])

    assert auc(evidence(60)) < 0.75
    assert auc(evidence(60, read)) > 0.95


def test_without_a_positive_the_order_is_random():
    scores = Finder(np.zeros((600, 1)), [], seed=0).fit(evidence(0)).scores
    assert len(set(scores)) == 600
    assert roc_auc_score(Y, scores) == pytest.approx(0.5, abs=0.1)


def test_kernel_sums_agree_with_the_plain_product():
    rng = np.random.default_rng(0)
    rows, coefficients = rng.normal(size=(50, 3)), rng.normal(size=10)
    kernels = gaussian_kernels(rows, 10, seed=0).fit(rows)
    plain = kernels.transform(rows) @ coefficients
    assert_allclose(finder._kernel_sums(kernels, rows, coefficients), plain)


def test_binning_keeps_the_order_the_ends_and_a_rare_value():
    rows = np.column_stack([np.arange(1000.0), np.arange(1000) == 500])
    binned = finder._binned(rows)
    assert len(set(binned[:, 0])) == finder._N_BINS
    assert (np.diff(binned[:, 0]) >= 0).all()
    assert binned[[0, -1], 0].tolist() == [0, 999]
    assert_array_equal(binned[:, 1], rows[:, 1])


def test_balancing_by_hand():
    weights = finder._balanced(np.array([1.0, 3, 1, 1]), np.array([True, True, False, False]), 3)
    assert_allclose(weights, [0.75, 2.25, 0.5, 0.5])
