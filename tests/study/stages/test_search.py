import json
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import kstest
from sklearn.metrics import accuracy_score, f1_score, roc_auc_score

from posonly import lee_liu_score, proxy_accuracy_score, proxy_auc_score
from posonly._utils.errors import InputError
from posonly.study.stages.datasets import hold_out_units
from posonly.study.stages.tasks import Interval, Tuning
from posonly.study.stages.tuning import Search, Trial, candidates_of, oracle_merits, proxy_merits

N_FOLDS = 4
SEARCH = {"threshold": {"uniform": [-1, 2]}, "sign": [-1, 1]}


def drawn(draws, seed=0, **search):
    return candidates_of(Tuning([], 3, search=search, draws=draws), seed)


def searched(**keys):
    return {"it": {"search": SEARCH, "draws": 5} | keys}


def candidates(study):
    return pd.read_parquet(study.jobs[-1].output / "candidates.parquet")


@pytest.fixture
def count_fits(notes):
    """Return the number of fits since the last call."""

    def count():
        n_fits = len(notes("fit"))
        Path("calls.jsonl").write_text("")
        return n_fits

    return count


def test_draws_follow_their_distributions():
    ranges = {
        "u": Interval("uniform", -1, 3),
        "l": Interval("log_uniform", 0.01, 100),
        "i": Interval("integer", 2, 4),
        "c": ["a", None],
    }
    frame = pd.DataFrame(drawn(1200, **ranges))
    assert kstest(frame["u"], "uniform", (-1, 4)).statistic < 0.06
    assert kstest(np.log10(frame["l"]), "uniform", (-2, 4)).statistic < 0.06
    assert frame["i"].value_counts().to_dict() == pytest.approx({2: 400, 3: 400, 4: 400}, abs=50)
    assert frame["c"].isna().sum() == pytest.approx(600, abs=60)
    assert abs(frame["u"].corr(np.log(frame["l"]))) < 0.1


def test_more_draws_or_parameters_leave_the_earlier_values():
    C = Interval("log_uniform", 0.01, 100)
    assert drawn(20, C=C, q=[1, 2])[:5] == drawn(5, C=C, q=[1, 2])
    assert [{"C": one["C"]} for one in drawn(5, q=[1, 2], C=C)] == drawn(5, C=C)
    assert drawn(5, C=C) != drawn(5, seed=1, C=C)


def test_a_small_space_is_tried_whole_and_no_candidate_twice():
    pairs = [tuple(one.values()) for one in drawn(20, a=[1, 2], b=Interval("integer", 0, 2))]
    assert sorted(pairs) == [(1, 0), (1, 1), (1, 2), (2, 0), (2, 1), (2, 2)]


def test_an_interval_with_few_numbers_in_it_ends():
    assert len(drawn(5, a=Interval("uniform", 1, np.nextafter(1, 2)))) == 2


def test_the_hold_out_takes_its_share_of_p_and_of_u():
    labelled = np.arange(110) < 10
    held = hold_out_units(labelled, np.arange(110), 0.2)
    assert np.flatnonzero(held).tolist() == [0, 1, *range(10, 30)]
    assert hold_out_units(labelled, np.arange(110), 0.001)[labelled].sum() == 1
    assert hold_out_units(labelled, np.arange(110), 0.999)[labelled].sum() == 9


def test_one_known_positive_cannot_be_shared_out():
    with pytest.raises(InputError, match="`validation` share"):
        hold_out_units(np.arange(50) < 1, np.arange(50), 0.2)


@pytest.mark.parametrize("population", ["all", "unlabelled"])
def test_the_proxies_agree_with_the_scorers(population):
    rng = np.random.default_rng(0)
    s = rng.random(60) < 0.3
    scores = np.round(s + rng.normal(size=60))
    certain = np.where(scores == scores.max(), np.inf, scores)
    assert proxy_merits(scores > 0, certain, s, 0.2, population) == pytest.approx(
        {
            "proxy_auc": proxy_auc_score(s, scores),
            "proxy_accuracy": proxy_accuracy_score(s, scores > 0, prior=0.2, target=population),
            "lee_liu": lee_liu_score(s, scores > 0),
        }
    )


def test_the_oracles_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    positive = rng.random(60) < 0.4
    scores = np.round(positive + rng.normal(size=60))
    assert oracle_merits(scores > 0, scores, positive) == pytest.approx(
        {
            "oracle": accuracy_score(positive, scores > 0),
            "oracle_auc": roc_auc_score(positive, scores),
            "oracle_f1": f1_score(positive, scores > 0),
        }
    )


def test_the_first_of_equals_is_chosen_and_no_merit_is_the_worst():
    params = [{"a": a} for a in range(4)]
    merits = [np.nan, 0.5, 0.7, 0.7]
    trials = [Trial(0, one, 1, {"lee_liu": m}) for one, m in zip(params, merits, strict=True)]
    assert Search(params, "lee_liu", reversed(trials)).choose(0) == {"a": 2}


def test_each_candidate_is_fitted_once_and_judged_on_rows_of_the_training_fold(study, notes):
    scores = study(searched(validation=0.25))
    assert set(scores.selected_by) == {"proxy_auc"}
    assert scores.given_prior.isna().all()
    predictions = notes("predict")
    assert len(predictions) == N_FOLDS * (5 + 1)
    for start in range(0, len(predictions), 6):
        *trials, last = predictions[start : start + 6]
        assert set(last["fitted_to"]).isdisjoint(last["rows"])
        for trial in trials:
            assert len(trial["rows"]) == pytest.approx(75, abs=1)
            assert sorted(trial["rows"] + trial["fitted_to"]) == sorted(last["fitted_to"])


def test_the_hold_out_keeps_groups_together(study, notes):
    study(searched(), source={"call": "probes.py:grouped", "params": {"size": 4}})
    for trial in notes("predict"):
        assert {row // 4 for row in trial["rows"]}.isdisjoint(r // 4 for r in trial["fitted_to"])


def test_the_candidates_file_has_each_ones_merits_and_the_choice(study, notes):
    scores = study(searched(select_by="oracle") | {"plain": {}}, scored_rows="all")
    frame = candidates(study)
    assert frame.draw.tolist() == list(range(5)) * N_FOLDS
    assert set(frame.method) == {"it"}
    best = frame.loc[frame.groupby("fold").oracle.idxmax()]
    assert best.index.tolist() == frame.index[frame.is_chosen].tolist()
    assert best.params.tolist() == scores.chosen.dropna().tolist()
    first, rows = frame.iloc[0], np.array(notes("predict")[0]["rows"])
    assert json.loads(first.params) == {
        "threshold": first.param_threshold,
        "sign": first.param_sign,
    }
    signal = (np.arange(400) < 160) + np.random.default_rng(0).normal(scale=0.6, size=400)
    margins = first.param_sign * (signal[rows] - first.param_threshold)
    assert first.oracle == pytest.approx(accuracy_score(rows < 160, margins > 0))
    assert first.oracle_auc == pytest.approx(roc_auc_score(rows < 160, margins))


def test_methods_with_one_range_meet_the_same_values(study):
    study(searched() | {"other": {"search": {"threshold": SEARCH["threshold"]}, "draws": 5}})
    values = candidates(study).groupby("method").param_threshold.agg(list)
    assert values["it"] == values["other"]


@pytest.mark.parametrize("keys", [{}, {"protocol": "transductive", "on_failure": "mark"}])
def test_more_draws_try_only_the_new_and_give_what_a_fresh_run_does(study, count_fits, keys):
    n_searches = N_FOLDS + 1 if keys else N_FOLDS  # cross-fitting searches in each of its parts
    study(searched(draws=3, out_of_fold=True), **keys)
    assert count_fits() == n_searches * (3 + 1)
    first = candidates(study)
    more = study(searched(draws=7, out_of_fold=True), **keys)
    assert count_fits() == n_searches * (4 + 1)
    earlier = candidates(study).query("draw < 3").reset_index(drop=True)
    pd.testing.assert_frame_equal(
        earlier.drop(columns="is_chosen"), first.drop(columns="is_chosen")
    )
    spent = candidates(study).groupby("fold").fit_seconds.sum()
    assert (more.fit_seconds > spent).all()

    fresh = study(searched(draws=7, out_of_fold=True), top={"results": "fresh"}, **keys)
    assert count_fits() == n_searches * (7 + 1)
    pd.testing.assert_frame_equal(*(one.drop(columns="fit_seconds") for one in (more, fresh)))


@pytest.mark.parametrize(
    "change", [{"validation": 0.3}, {"params": {"target": "x"}}, {"prior_param": "prior"}]
)
def test_trials_under_other_settings_are_not_reused(study, count_fits, change):
    study(searched(draws=3))
    count_fits()
    study(searched(**change))
    assert count_fits() == N_FOLDS * (5 + 1)


def test_a_value_added_to_a_tuned_grid_is_the_only_one_tried(study, count_fits):
    study({"it": {"grid": {"threshold": [0, 1]}, "select_by": "lee_liu"}})
    count_fits()
    study({"it": {"grid": {"threshold": [0.5, 0, 1]}, "select_by": "lee_liu"}})
    assert count_fits() == N_FOLDS * (3 + 1)


def test_criteria_share_their_candidates_and_choose_as_they_do_alone(study, count_fits):
    criteria = ["proxy_accuracy", "oracle"]
    both = study(searched(select_by=criteria))
    assert count_fits() == N_FOLDS * (5 + 2)
    assert Counter(both.param_select_by) == dict.fromkeys(criteria, N_FOLDS)
    assert set(both.family) == {"it"}
    assert both.given_prior.notna().tolist() == [True] * N_FOLDS + [False] * N_FOLDS
    for criterion in criteria:
        alone = study(searched(select_by=criterion))
        assert count_fits() == N_FOLDS
        own = both[both.method == f"it[select_by={criterion}]"]
        assert (own.chosen.tolist(), own.f1.tolist()) == (alone.chosen.tolist(), alone.f1.tolist())


def test_a_grid_beside_a_search_gives_variants_that_are_each_searched(study):
    entry = {"grid": {"sign": [-1, 1]}, "search": {"threshold": [0, 1]}}
    scores = study({"it": entry, "plain": {}})
    assert scores.groupby("param_sign").auc.mean().round().to_dict() == {-1: 0, 1: 1}
    assert scores.query("method == 'plain'").param_sign.isna().all()


def test_a_candidate_that_fails_is_named(study):
    entry = {"class": "Noisy", "params": {"fails_above": 2}, "search": {"weight": [1, 3]}}
    with pytest.raises(InputError, match=r'candidate {"weight": 3}: RuntimeError: too heavy'):
        study({"it": entry})
