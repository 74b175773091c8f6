"""A review's counts and totals: by hand, against plain references, and over every possible draw."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import hypergeom

from posonly.assessment import designs
from posonly.assessment.bands import Banding, BandSums
from posonly.assessment.ledger import Design, Ledger, Round
from posonly.assessment.tally import Tally

NO = np.nan
ALL = np.ones(8, dtype=bool)
NONE = ~ALL
ONES = np.ones(8)
CHANCES = np.array([0.5, 0.25, 0, 0, 0, 0, 0, 0])


def with_forecast(forecast, weight=ONES, chances=CHANCES, is_open=ALL):
    design = Design(np.array(forecast), np.full(8, 0.25), weight, np.zeros(8, dtype=int))
    return Round(ALL, is_open, chances, design=design)


def test_the_forecast_corrects_the_sum_by_hand():
    """The answers stand for 1 positive and a forecast of 0.5 + 3 * 0.5. The unseen have 1.5."""
    ledger = Ledger(np.array([1, 0, *[NO] * 6]), (with_forecast([0.5, 0.5, *[0.25] * 6]),))
    assert ledger.count(NONE, ONES) == pytest.approx(1 + 1 * 1.5 / 2)


def test_low_forecasts_of_the_drawn_rows_multiply_their_finds_by_at_most_four():
    ledger = Ledger(np.array([1, 0, *[NO] * 6]), (with_forecast([1e-9, 1e-9, *[0.9] * 6]),))
    assert ledger.count(NONE, ONES) == pytest.approx(1 + 4, abs=1e-6)


def test_amounts_and_an_unsure_row_by_hand():
    ledger = Ledger(np.array([1, NO, *[NO] * 6]), (Round(ALL, ALL, CHANCES),))
    amounts = np.array([10.0, 20, 30, 30, 30, 30, 30, 30])
    assert ledger.count(NONE, amounts, if_unsure=0.25) == 10 / 0.5 + 0.25 * 20 / 0.25


def test_rounds_share_a_row_by_their_recorded_weights():
    second = np.array([0, 0, 0.25, 0, 0, 0, 0, 0])
    even = [0.5] * 8
    rounds = (with_forecast(even), with_forecast(even, 3 * ONES, second, np.arange(8) > 1))
    first_alone, second_alone = Ledger(np.array([1, 0, 1, *[NO] * 5]), rounds).weighings
    assert_allclose(first_alone.stands_for[:3], [0.25, 0.75, 0])
    assert_allclose(second_alone.stands_for[:3], [0, 0, 0.75 * 3])
    assert_allclose(second_alone.seen, [0.75] * 3 + [0] * 5)


def test_a_row_that_left_for_being_checked_still_stands_for_the_others():
    ledger = Ledger(np.array([0, 1, *[NO] * 6]), (Round(ALL, ALL, CHANCES),))
    assert replace(ledger, gone=np.arange(8) == 1).count(NONE, ONES) == 3
    assert replace(ledger, gone=np.isin(np.arange(8), [1, 2, 3, 4])).count(NONE, ONES) == 0


def test_over_every_draw_two_rounds_with_tips_between_are_unbiased():
    """Before the floor, which only brings an estimate nearer."""
    y = np.array([1, 1, 1, 0, 0, 0, 1, 0.0])
    amounts = np.array([3.0, 1, 2, 2, 1, 3, 2, 1])
    even = Design(0, 0, ONES, 0)
    sums = []
    for first in map(list, combinations(range(8), 2)):
        is_open = ~np.isin(np.arange(8), [*first, 0, 1])
        earlier = Round(ALL, ALL, np.isin(np.arange(8), first) / 4, design=even)
        of_first = []
        for second in map(list, combinations(np.flatnonzero(is_open), 2)):
            chances = np.isin(np.arange(8), second) * 2 / is_open.sum()
            weighing = Ledger(y, (earlier, Round(ALL, is_open, chances, design=even))).weighing()
            of_first.append(amounts @ (y * (weighing.seen + weighing.stands_for)))
        sums.append(np.mean(of_first))
    assert np.mean(sums) == pytest.approx(amounts @ y)


def test_stretches_of_a_round_by_hand():
    def sample(*answered):
        return designs.turns_in_sample(np.array(answered, dtype=int)).tolist()

    assert sample() == sample(7) == []
    assert sample(0, 2, 40) == [0, 1, 2]
    assert sample(0, 30, 31, 33, 34, 35) == [0, *range(30, 36)]


def test_credits_and_debits_add_their_doubts():
    rng = np.random.default_rng(0)
    amounts = np.where(np.arange(2000) % 2, 1.0, -1)
    tally = planned(rng.random(2000) < 0.2, amounts, 100, rng)
    net, credits = (tally.estimate(each) for each in (amounts, np.maximum(amounts, 0)))
    assert (net.high - net.low) / (credits.high - credits.low) == pytest.approx(np.sqrt(2), abs=0.2)


def test_a_bands_sums_by_hand():
    chances = np.array([0.5, 0.25, 0.5, 0, 0, 0, 0, 0])
    ledger = Ledger(np.array([1, 0, NO, *[NO] * 5]), (Round(ALL, ALL, chances),))
    sums = BandSums.of(ledger, [Banding(np.zeros(8), np.full(8, 0.2))], 1, NONE, ONES)
    assert_allclose(sums.n_checked, 5**2 / 11 * 4 / 5)  # they stand for 1, 3 and 1
    assert_allclose([sums.share_confirmed, sums.share_unsure], [[1 / 4], [1 / 5]])
    assert_allclose([sums.seen, sums.seen_unsure, sums.unseen.sum(axis=1)], [[1], [1], [5]])
    assert_allclose(sums.with_unsure_as(1).share_confirmed, 2 / 5)
    assert_allclose(sums.with_unsure_as(0).share_confirmed, 1 / 5)


def test_rows_that_were_drawn_as_a_group_are_one_check():
    chances = np.array([0.25] * 4 + [0] * 4)
    ledger = Ledger(np.array([1, 1, 0, 0, *[NO] * 4]), (Round(ALL, ALL, chances),))
    bandings = [Banding(np.zeros(8), np.full(8, 0.2))]
    assert_allclose(BandSums.of(ledger, bandings, 1, NONE, ONES).n_checked, 4)
    assert_allclose(BandSums.of(ledger, bandings, 1, NONE, ONES, np.arange(8) // 2).n_checked, 2)


def planned(y, amounts, n, rng, *, is_even=False, scores=None):
    """Return the tally of one round, on scores that know something of the classes."""
    every = np.ones(len(y), dtype=bool)
    scores = rng.normal(1.5 * y) if scores is None else scores
    forecast = designs.forecast(scores, every, share=None)
    groups = np.arange(len(y))
    sizes = designs.sizes_of(amounts, every)
    plan = designs.plan_round(every, every, forecast, sizes, groups, n, rng, is_even=is_even)
    is_drawn = np.isin(groups, plan.rows)
    round = Round(every, every, plan.design.chance * is_drawn, design=plan.design)
    ledger = Ledger(np.where(is_drawn, y, NO), (round,))
    return Tally(ledger, [Banding(plan.design.band, forecast)], ~every, every, groups)


def test_the_precisions_interval_is_the_exact_one():
    y = np.arange(200) % 5 > 0
    tally = planned(y, np.ones(200), 40, np.random.default_rng(0), is_even=True)
    n_yes = np.nansum(tally.ledger.answers)
    counts = np.arange(201)
    are_likely = (hypergeom.sf(n_yes - 1, 200, counts, 40) > 0.025) & (
        hypergeom.cdf(n_yes, 200, counts, 40) > 0.025
    )
    share = tally.share()
    assert share.value == pytest.approx(n_yes / 40)
    assert_allclose([share.low, share.high], counts[are_likely][[0, -1]] / 200)


def test_a_census_is_exact():
    rng = np.random.default_rng(0)
    y, amounts = rng.random(50) < 0.3, rng.normal(10, 30, 50)
    total = planned(y, amounts, 50, rng).estimate(amounts)
    assert_allclose([total.value, total.low, total.high], amounts @ y)


def test_totals_of_awkward_amounts_are_centred_and_covered():
    rng = np.random.default_rng(0)
    y = rng.random(1500) < 0.2
    amounts = rng.lognormal(5, 1.5, 1500) * rng.choice([1, 0, -1], 1500, p=[0.8, 0.1, 0.1])
    amounts[:3] = 1e5
    totals = [planned(y, amounts, 80, rng).estimate(amounts) for _ in range(40)]
    assert np.mean([total.value for total in totals]) == pytest.approx(amounts @ y, rel=0.06)
    assert sum(total.low <= amounts @ y <= total.high for total in totals) >= 37


def test_a_huge_amount_that_a_count_did_not_draw_is_within_the_interval():
    y = np.arange(1000) % 4 == 0
    tally = planned(y, np.ones(1000), 50, np.random.default_rng(0))
    amounts = np.ones(1000)
    amounts[np.flatnonzero(y & np.isnan(tally.ledger.answers))[0]] = 1e6
    total = tally.estimate(amounts)
    assert total.low < 1000
    assert total.high >= 1e6


def test_parts_add_up_and_one_that_the_model_misses_is_covered():
    rng = np.random.default_rng(0)
    parts = np.arange(2000) % 4
    y = rng.random(2000) < np.array([0.02, 0.1, 0.1, 0.6])[parts]
    amounts = rng.normal(50, 40, 2000)
    tally = planned(y, amounts, 150, rng, scores=rng.normal(size=2000))
    by_part = tally.by(parts, amounts)
    assert sum(part.value for part in by_part) == pytest.approx(tally.estimate(amounts).value)
    for part, truth in zip(by_part, np.bincount(parts, amounts * y), strict=True):
        assert part.low <= truth <= part.high
    assert by_part[3].low > by_part[0].high


def test_unsure_checks_widen_the_interval_both_ways():
    rng = np.random.default_rng(0)
    sure = planned(rng.random(1000) < 0.3, np.ones(1000), 100, rng)
    answers = sure.ledger.answers.copy()
    answers[np.flatnonzero(sure.ledger.planned)[:20]] = NO
    before = sure.estimate(np.ones(1000))
    after = replace(sure, ledger=replace(sure.ledger, answers=answers)).estimate(np.ones(1000))
    assert after.low < before.low - 20
    assert after.high > before.high + 50


def test_finding_more_than_was_counted_leaves_the_interval_open():
    rng = np.random.default_rng(0)
    tally = planned(np.zeros(1000, dtype=bool), np.ones(1000), 100, rng)
    answers = tally.ledger.answers.copy()
    answers[np.flatnonzero(~tally.ledger.planned)[:200]] = 1
    count = replace(tally, ledger=replace(tally.ledger, answers=answers)).estimate(np.ones(1000))
    assert (count.value, count.low) == (200, 200)
    assert count.high > 210


def test_the_forecast_has_the_given_mean_and_keeps_the_order():
    scores = np.random.default_rng(0).normal(0, 3, 500)
    unread = np.arange(500) > 100
    forecast = designs.forecast(scores, unread, share=0.2)
    assert forecast[unread].mean() == pytest.approx(0.2, abs=1e-3)
    assert (np.diff(forecast[np.argsort(scores)]) >= 0).all()


def test_new_rows_catch_up_by_hand():
    """The old rows have had a rate of 0.1. Of 20 checks, 16 bring the 100 new ones to 0.14."""
    is_old = np.arange(150) < 50
    chances = np.where(np.arange(150) < 5, 0.1, 0)
    ledger = Ledger(np.full(150, NO), (Round(is_old, is_old, chances),))
    needs = designs.allocation(ledger, np.ones(150, dtype=bool), 20)
    assert_allclose(needs[[0, -1]], np.array([0.04, 0.14]) + 4 / 150)
    assert needs.sum() == pytest.approx(20)


def test_a_round_gains_weight_by_what_was_found_before_it():
    assert designs.gain_in_weight(0, n_expected=50, n_unread=1000, n=100) == 1
    assert designs.gain_in_weight(150, n_expected=50, n_unread=1000, n=100) == 4
    assert designs.gain_in_weight(150, n_expected=0, n_unread=1000, n=100) == 16


def test_groups_are_drawn_whole_and_by_their_recorded_chances():
    rng = np.random.default_rng(0)
    groups = rng.integers(12, size=40)
    unread = np.arange(40) > 3
    forecast, sizes = rng.random(40), rng.lognormal(size=40)
    totals = np.zeros(40)
    for _ in range(1500):
        plan = designs.plan_round(unread, unread, forecast, sizes, groups, 4, rng)
        assert set(plan.rows) == set(np.flatnonzero(unread & np.isin(groups, groups[plan.rows])))
        assert len(set(groups[plan.rows])) == len(set(plan.turns)) == 4
        totals[plan.rows] += 1 / plan.design.chance[plan.rows]
    assert_allclose(totals[unread] / 1500, 1, rtol=0.3)
