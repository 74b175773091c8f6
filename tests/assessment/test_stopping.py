"""The trend of the finds, and what may be said of recall."""

from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.special import expit, ndtri
from scipy.stats import binom, hypergeom

from posonly.assessment import trend
from posonly.assessment.stopping import Checks, Search
from posonly.assessment.thresholds import Estimate
from posonly.assessment.trend import Reading, Trend

# Of 400 rows read, the 40 positives were among the first hundred.
DRIED_UP = np.isin(np.arange(400), (np.linspace(0, 1, 40) ** 1.5 * 60).round() + np.arange(40))
DRY = Reading(DRIED_UP, n_unread=1000, n_positives=45, n_probes=360)
SEARCH = Search(45, 1000, 0, DRY, positives_per_group=1, checks=None, takes_probes=False)


def plain_chance_of_at_most(counts, reading):
    """One curve at a time, with each answer and each unread row at its own depth."""
    n_read = len(reading.found)
    n_rows = n_read + reading.n_unread
    depths = (np.arange(n_rows) + 0.5) / n_rows
    reached = n_read / n_rows
    unknowns = [trend._LEVELS, trend._SLOPES, trend._BENDS, trend._FLOORS, trend._IS_LINEAR]
    beyond = {True: 4 * (depths - reached), False: ndtri(depths) - ndtri(reached)}
    weights, shares = [], []
    for choice in product(*(unknown.items() for unknown in unknowns)):
        (level, slope, bend, floor, is_linear), priors = zip(*choice, strict=True)
        rates = expit(level - slope * np.where(depths > reached, bend, 1) * beyond[is_linear])
        rates += (1 - rates) * floor * rates.mean()
        chances = np.where(reading.found, rates[:n_read], 1 - rates[:n_read])
        weight = np.prod(priors) * np.prod(chances)
        for size, prior in trend._MISSED.items():
            missed = size * reading.n_positives / reading.n_unread
            weights.append(weight * prior * np.exp(-missed * reading.n_probes))
            shares.append(min(rates[n_read:].mean() + missed, 1))
    return [np.average(binom.cdf(n, reading.n_unread, shares), weights=weights) for n in counts]


def test_the_trend_agrees_with_a_plain_reference():
    found = np.random.default_rng(0).random(80) < np.linspace(0.6, 0.35, 80)
    reading = Reading(found, n_unread=320, n_positives=int(found.sum()), n_probes=20)
    left = Trend(reading).left
    low, middle, high = plain_chance_of_at_most([left.low - 1, left.value, left.high], reading)
    assert low < 0.025
    assert middle == pytest.approx(0.5, abs=0.03)
    assert high == pytest.approx(0.975, abs=0.005)


def test_a_steady_rate_is_followed_to_the_end():
    left = Trend(Reading(np.arange(500) % 10 == 5, 2000, 55, 450)).left
    assert left.low < 200 < left.high
    assert left.value > 120


def test_finds_that_have_dried_up_leave_few():
    assert Trend(DRY).left_near_the_top == Trend(DRY).left.low == 0
    assert 3 < Trend(DRY).left.high < 8  # a tenth of the positives may be anywhere


def test_without_probes_a_missed_kind_is_allowed_for():
    assert Trend(DRY._replace(n_probes=0)).left.high >= 40


@pytest.mark.parametrize("separation", [0, 2, 3])
def test_the_interval_holds_for_rankings_of_any_strength(separation):
    rng = np.random.default_rng(separation)
    n_held = 0
    for _ in range(12):
        y = np.arange(1000) < 60
        in_order = y[np.argsort(-rng.normal(separation * y))]
        found, n_left = in_order[:300], in_order[300:].sum()
        left = Trend(Reading(found, 700, found.sum() + 5, (~found).sum())).left
        n_held += left.low <= n_left <= left.high
    assert n_held >= 10


def test_a_stop_by_the_trend_says_that_it_assumes():
    verdict = SEARCH.verdict(0.85)
    assert verdict
    assert verdict.basis == SEARCH.recall().basis == "assumed"
    assert "falling rate" in str(verdict)
    assert SEARCH.recall().low == 45 / (45 + Trend(DRY).left.high)


def test_a_table_without_text_gets_a_wider_interval():
    flowing = replace(SEARCH, reading=Reading(np.arange(200) % 4 == 0, 1000, 45, 150))
    of_text, of_table = flowing.recall(), replace(flowing, takes_probes=True).recall()
    assert of_table.value == of_text.value
    assert of_table.low < of_text.low < of_text.high < of_table.high


def test_without_a_basis_there_is_no_recall_and_no_stop():
    search = replace(SEARCH, reading=None)
    assert search.recall() is None
    assert not search.verdict(0.1)
    assert search.verdict(0.1).basis == "none"
    assert replace(search, n_unread=5).verdict(0.9)  # 45 of at most 50
    assert not replace(search, n_unread=6).verdict(0.9)


def test_unsure_rows_may_all_be_missed_positives():
    search = replace(SEARCH, n_unread=0, n_unsure=15, reading=None)
    assert (search.recall().low, search.recall().high) == (45 / 60, 1)
    assert not search.verdict(0.8)
    assert search.checks_needed(0.8) is None


def test_checks_that_find_positives_far_down_overrule_the_trend():
    reading = DRY._replace(checked=np.arange(100) % 50 == 49, depths=np.linspace(0, 1, 100))
    search = replace(SEARCH, reading=reading, checks=Checks(Estimate(18, 1, 60), 0.1, 0))
    recall = search.recall()
    assert (recall.basis, recall.low) == ("checks", 45 / 105)
    assert "more among the unread rows" in recall.rests_on
    assert not search.verdict(0.8)
    assert search.reading_needed(0.8) is None


def test_a_few_checks_that_find_nothing_leave_the_trend_standing():
    reading = DRY._replace(checked=np.zeros(50, dtype=bool), depths=np.linspace(0, 1, 50))
    search = replace(SEARCH, reading=reading, checks=Checks(Estimate(0, 0, 30), 0.05, 0.05))
    assert search.verdict(0.85)
    assert search.verdict(0.85).basis == "assumed"


def test_a_count_that_was_too_low_gives_no_stop_while_the_finds_flow():
    flowing = Reading(np.arange(200) % 2 == 0, 1000, 105, 100)
    search = replace(SEARCH, n_found=105, reading=flowing, checks=Checks(Estimate(0, 0, 3), 0.7, 0))
    assert replace(search, reading=None).verdict(0.9)
    assert not search.verdict(0.9)


def test_the_checks_that_are_asked_for_just_show_the_recall():
    search = replace(SEARCH, reading=None)
    n_checks = search.checks_needed(0.9)
    # 5 more positives would leave it at 90%, and 6 are too many.
    assert hypergeom.pmf(0, 1000, 6, n_checks) == pytest.approx(0.025, abs=0.001)

    def after(n):
        checks = Checks(Estimate(0, 0, 0), n / 1000, n / 1000)
        return replace(search, n_unread=1000 - n, checks=checks)

    assert after(n_checks).verdict(0.9)
    assert not after(n_checks - 2).verdict(0.9)
    assert after(100).checks_needed(0.9) == pytest.approx(n_checks - 100, abs=1)


def test_the_reading_that_is_asked_for_is_enough_if_nothing_more_is_found():
    early = Reading(DRIED_UP[:130], 1270, 45, 90)
    search = replace(SEARCH, n_unread=1270, reading=early)
    assert not search.verdict(0.85)
    n_more = search.reading_needed(0.85)
    later = Reading(np.append(early.found, [False] * n_more), 1270 - n_more, 45, 90 + n_more)
    assert n_more < 600
    assert replace(search, n_unread=1270 - n_more, reading=later).verdict(0.85)


def test_a_table_is_probed_once_its_likeliest_rows_are_spent_and_not_for_ever():
    def wants_probes(reading):
        return replace(SEARCH, reading=reading, takes_probes=True).wants_probes

    assert wants_probes(DRY._replace(n_probes=0))
    assert not wants_probes(DRY._replace(n_probes=600))
    assert not wants_probes(Reading(DRIED_UP[:50], 1000, 30, 0))
