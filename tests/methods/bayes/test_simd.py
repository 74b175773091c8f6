import numpy as np
import pytest
from numba import njit
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import mutual_info_score

from posonly.methods.bayes.counts import _layout
from posonly.methods.bayes.networks import mutual_information
from posonly.methods.bayes.simd import LANES, add_complex, load, log, spread, store, where_positive


def test_lanes_compute_as_arrays_do():
    @njit
    def compute(given, out):
        a = load(given, 0)
        b = load(given, 1)
        store(out, 0, a + b)
        store(out, 1, 2.0 - a)
        store(out, 2, a * 3.0)
        store(out, 3, a / b)
        store(out, 4, where_positive(a, b))
        a += spread(0.5)
        store(out, 5, a)

    a, b = given = np.random.default_rng(0).normal(size=(2, LANES))
    a[0] = 0
    out = np.empty((6, LANES))
    compute(given, out)
    assert_array_equal(out, [a + b, 2 - a, a * 3, a / b, np.where(a > 0, b, 0), a + 0.5])


def test_complex_numbers_are_added_as_numpy_adds_them():
    @njit
    def add_at(target, places, source):
        for row in range(len(source)):
            add_complex(target, places[row], source, row)

    rng = np.random.default_rng(0)
    places, source = rng.integers(5, size=40), rng.normal(size=80).view(complex)
    found, expected = np.zeros((2, 5), complex)
    add_at(found, places, source)
    np.add.at(expected, places, source)
    assert_array_equal(found, expected)


def test_log_agrees_with_numpys_for_lanes_and_for_one_float():
    @njit
    def logarithms(given):
        of_lanes = np.empty_like(given)
        of_floats = np.empty_like(given)
        for row in range(len(given)):
            store(of_lanes, row, log(load(given, row)))
            for lane in range(LANES):
                of_floats[row, lane] = log(given[row, lane])
        return of_lanes, of_floats

    values = np.exp(np.random.default_rng(0).uniform(-700, 700, 498))
    values = np.array([*values, *np.linspace(0.5, 2, 501), 1 + 1e-12]).reshape(-1, LANES)
    for found in logarithms(values):
        assert_allclose(found, np.log(values), rtol=3e-15)


@pytest.mark.parametrize("n_models", [1, LANES, LANES + 3])
def test_mutual_information_agrees_with_scikit_learns(n_models):
    layout = _layout((2, 5, 1, 3), with_pairs=True)
    counts = np.random.default_rng(0).integers(1, 50, (layout.starts[-1], n_models))
    found = mutual_information(layout.normalised(counts), layout)
    blocks = np.split(counts, layout.starts[1:-1])[len(layout.sizes) :]
    for pair, block, information in zip(layout.pairs, blocks, found, strict=True):
        tables = block.T.reshape(n_models, *layout.sizes[pair])
        expected = [mutual_info_score(None, None, contingency=table) for table in tables]
        assert_allclose(information, expected, atol=1e-14)
