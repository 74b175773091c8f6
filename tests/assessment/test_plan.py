import pickle

import numpy as np
import pandas as pd
import pytest
from problems import gaussians
from sklearn.metrics import average_precision_score

from posonly import AutoPUClassifier, assess

X, S, Y = gaussians(1500, 0.4, 0.4, distance=3, columns=3)


def quick(X, s, **facts):
    return AutoPUClassifier(learners="bayes", random_state=0).fit(X, s, **facts)


@pytest.fixture(scope="module")
def model():
    return quick(X, S)


def test_a_plan_is_distinct_unlabelled_rows_and_is_seeded(model):
    rows = model.plan_checks(100, random_state=0).rows
    assert len(set(rows)) == 100
    assert not S[rows].any()
    assert (model.plan_checks(100, random_state=0).rows == rows).all()
    with pytest.raises(ValueError, match="rows are left to check"):
        model.plan_checks(1500)


def test_checking_every_row_leaves_no_doubt(model):
    plan = model.plan_checks(int((S == 0).sum()), random_state=0)
    estimate = plan.estimate(Y[plan.rows])
    hidden = Y[S == 0] == 1
    predicted = model.oof_decision_[S == 0] > 0
    assert [estimate.prior, *estimate.interval] == pytest.approx([hidden.mean()] * 3)
    assert estimate.precision_interval == pytest.approx([hidden[predicted].mean()] * 2)
    assert estimate.recall_interval == pytest.approx([predicted[hidden].mean()] * 2)
    assert not estimate.contradicts_random_labelling


def test_intervals_hold_for_positives_that_the_ranking_puts_last(model):
    """The model is wrong about the lowest fifth, of which half are positive after all."""
    scores = model.oof_decision_
    y = (Y == 1) | ((scores < np.quantile(scores, 0.2)) & (np.arange(1500) % 2 == 0))
    truth = y[S == 0].mean()
    plans = [model.plan_checks(100, random_state=seed) for seed in range(60)]
    estimates = [plan.estimate(y[plan.rows]) for plan in plans]
    assert sum(e.interval[0] <= truth <= e.interval[1] for e in estimates) >= 54
    assert np.mean([e.prior for e in estimates]) == pytest.approx(truth, abs=0.03)
    assert sum(e.contradicts_random_labelling for e in estimates) >= 10


def test_part_of_a_plan_and_a_second_round(model):
    first = model.plan_checks(100, random_state=0)
    both = first.extend(200, random_state=1)
    assert (both.rows[:100] == first.rows).all()
    assert len(set(both.rows)) == 300
    part = [["no", "Yes"][y] for y in Y[first.rows[:25]]] + [None] * 75
    estimates = [first.estimate(part), first.estimate(Y[first.rows]), both.estimate(Y[both.rows])]
    assert [estimate.n_answers for estimate in estimates] == [25, 100, 300]
    widths = [np.ptp(estimate.interval) for estimate in estimates]
    assert widths == sorted(widths, reverse=True)
    assert pickle.loads(pickle.dumps(first)).estimate(part) == estimates[0]


@pytest.mark.parametrize("n_answered", [0, 40, 300])
def test_a_second_draw_counts_rightly_however_much_of_the_first_is_answered(model, n_answered):
    counts = []
    for seed in range(100):
        plan = model.plan_checks(300, random_state=seed).extend(100)
        answers = Y[plan.rows].astype(float)
        answers[n_answered:300] = np.nan
        counts.append(plan.with_answers(answers).count(S == 1, np.ones(1500)))
    assert np.mean(counts) == pytest.approx((Y - S).sum(), rel=0.03)


@pytest.mark.parametrize(
    ("answers", "message"),
    [([1, 0], "each of 3 rows"), ([1, 0, 0.5], "0.5 is neither"), ([None] * 3, "None of the rows")],
)
def test_unusable_answers_are_refused(model, answers, message):
    with pytest.raises(ValueError, match=message):
        model.plan_checks(3).estimate(answers)


def test_weighted_rows_keep_their_positions_and_their_weight():
    weights = np.where(X[:, 0] > np.median(X[:, 0]), 4.0, 1.0) * (np.arange(1500) % 5 > 0)
    plan = quick(X, S, sample_weight=weights).plan_checks(400, random_state=0)
    assert weights[plan.rows].all()
    assert not S[plan.rows].any()
    truth = np.average(Y[S == 0], weights=weights[S == 0])
    assert plan.estimate(Y[plan.rows]).prior == pytest.approx(truth, abs=0.04)


def checked_rows(rows, y=Y):
    checked = np.full(len(y), np.nan)
    checked[rows] = y[rows]
    return checked


@pytest.mark.parametrize("only_yeses", [False, True])
def test_the_top_rows_fed_back_keep_the_count_and_leave_the_candidates(model, only_yeses):
    top = np.argsort(-np.where(S, -np.inf, model.oof_decision_))[:100]
    if only_yeses:
        top = top[Y[top] == 1]
    refitted = quick(X, S, checked=checked_rows(top))
    assert refitted.prior_ == pytest.approx(Y[S == 0].mean(), abs=0.06)
    assert (refitted.oof_proba_[top, 1] == Y[top]).all()
    assert ((refitted.oof_decision_[top] > 0) == Y[top]).all()
    assert refitted.oof_proba_[S == 0, 1].mean() == pytest.approx(refitted.prior_)
    assert not set(top) & set(refitted.plan_checks(500).rows)


def test_checks_improve_a_ranking_from_few_known_and_its_calibration():
    X, s, y = gaussians(3000, 0.1, 0.1, distance=1.5, columns=8)
    rows = np.flatnonzero(s == 0)[::3]
    rest = np.setdiff1d(np.flatnonzero(s == 0), rows)
    before = quick(X, s)
    after = quick(X, s, checked=checked_rows(rows, y))
    precisions = [average_precision_score(y[rest], m.oof_decision_[rest]) for m in (before, after)]
    assert precisions[1] > precisions[0] + 0.02
    errors = [abs(m.oof_proba_[rest, 1].mean() - y[rest].mean()) for m in (before, after)]
    assert errors[1] < min(errors[0] / 2, 0.03)


def test_a_known_positive_cannot_be_refuted():
    with pytest.raises(ValueError, match="known positive, but is 0 in checked"):
        quick(X, S, checked=np.zeros(1500))


def test_a_prior_that_the_checks_rule_out_is_refused():
    model = AutoPUClassifier(learners="bayes", prior=0.01)
    with pytest.raises(ValueError, match="rule out a prior"):
        model.fit(X, S, checked=checked_rows(np.flatnonzero(S == 0)[:500]))


def test_only_yeses_get_a_question_and_picked_answers_a_warning(model):
    plan = model.plan_checks(100, random_state=0)
    with pytest.raises(ValueError, match="Does a missing answer mean no"):
        plan.estimate(np.where(Y[plan.rows], 1, np.nan))
    with pytest.warns(UserWarning, match="scattered"):
        plan.estimate(np.where(X[plan.rows, 0] > 3.5, Y[plan.rows], np.nan))


def test_a_series_of_answers_is_read_by_its_index():
    index = [f"row {n}" for n in range(1500)]
    plan = quick(pd.DataFrame(X, index), S).plan_checks(50, random_state=0)
    answers = pd.Series(Y, index).iloc[plan.rows]
    assert plan.estimate(answers.sort_index()) == plan.estimate(Y[plan.rows])
    assert (plan.extend(5).rows == plan.extend(5).rows).all()


def test_confirmed_rows_that_are_labelled_between_rounds_only_come_off_the_count():
    def second_round(first, s):
        plan = assess("auto-bayes", X, s, checked=first, random_state=0).plan_checks(80, 1)
        return plan.with_answers(Y[plan.rows])

    plan = assess("auto-bayes", X, S, random_state=0).plan_checks(80, 0)
    is_confirmed = np.isin(np.arange(len(Y)), plan.rows[Y[plan.rows] == 1])
    ledger = second_round(plan.with_answers(Y[plan.rows]), (S == 1) | is_confirmed)
    of_first = ledger.weighings[0].seen[plan.rows]
    assert np.ptp(of_first) < 1e-9  # the yeses have no more of it than the noes
