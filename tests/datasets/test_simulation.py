import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from posonly.datasets._labelling import correlations, label
from posonly.datasets._sampling import Sampler
from posonly.datasets._source import Source
from posonly.datasets.sources.network import Network, random_dag


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("most", [2, 3, 4])
def test_graphs_are_connected_acyclic_and_bounded(most, rng):
    arcs = random_dag(15, most, rng)
    assert arcs.sum(axis=0).max() == most
    assert connected_components(arcs, connection="weak")[0] == 1
    assert connected_components(arcs, connection="strong")[0] == 15


def test_all_18_connected_graphs_on_three_nodes_are_reached(rng):
    assert len({random_dag(3, 2, rng).tobytes() for _ in range(300)}) == 18


def test_draws_follow_the_enumerated_distribution(rng):
    source = Network(max_parents=2, n_variables=4).load({})
    assert_allclose(source.likelihoods.sum(axis=1), 1)
    rows, s, _ = Sampler(source).draw(50_000, 50_000, 0.3, rng)
    for side, mixture in ((s, [0, 1]), (~s, [0.7, 0.3])):
        assert_allclose(
            np.bincount(rows[side], minlength=16) / 50_000, mixture @ source.likelihoods, atol=0.01
        )


@pytest.mark.parametrize(("prior", "distinct"), [(0.3, 30), (0.9, 60)])
def test_u_has_its_exact_share_and_repeats_rows_only_when_it_must(rng, prior, distinct):
    source = Source(np.zeros((200, 1)), np.arange(200) < 80)
    rows, s, y = Sampler(source).draw(20, 100, prior, rng)
    assert (y == source.positive[rows]).all()
    assert y[~s].sum() == round(100 * prior)
    assert len(set(rows[s])) == 20
    assert len(set(rows[~s & y])) == distinct
    assert not set(rows[s]) & set(rows[~s])


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_labelling_by_distance_mixes_with_random(rng, form):
    source = Source(form(np.arange(1000.0)[:, None]), np.arange(1000) < 500)
    _, s, _ = label(source, rng, rule="distance", share=0.2, bias=0.4)
    assert s.sum() == s[:500].sum() == 100
    assert s[460:500].all()
    assert s[:230].sum() > 15


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_labelling_by_correlation_takes_the_seeds_like(rng, form):
    X = np.tile(np.eye(4), (25, 1)) + rng.normal(0, 0.01, (100, 4))
    assert_allclose(correlations(form(X), 3), np.corrcoef(X)[3])
    _, s, _ = label(Source(form(X), np.arange(100) < 80), rng, rule="correlation", share=0.25)
    assert s.sum() == 20
    assert len(set(np.flatnonzero(s) % 4)) == 1


def test_labelling_by_group_as_given_and_exchanged(rng):
    source = Source(
        np.zeros((4, 1)), np.arange(4) < 3, groups=np.array(list("abab")), given=np.arange(4) < 1
    )
    assert label(source, rng, rule="group", groups=["b"]).labelled.tolist() == [0, 1, 0, 0]
    assert label(source, rng, rule="given").labelled.tolist() == [1, 0, 0, 0]
    assert label(source, rng, rule="exchanged").labelled.tolist() == [0, 1, 1, 0]
