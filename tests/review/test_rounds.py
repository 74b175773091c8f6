"""How a review's rounds are drawn, and which of their answers a figure rests on."""

import numpy as np
import pandas as pd
import pytest

from posonly import Estimate, Review
from posonly.review import rounds


def problem(n_rows=1000, seed=0, separation=2.5):
    """A fifth of the rows are positive, and a tenth of those known."""
    rng = np.random.default_rng(seed)
    y = np.arange(n_rows) % 5 == 0
    X = pd.DataFrame({"sign": rng.normal(separation * y), "amount": rng.lognormal(5, 1, n_rows)})
    return X, np.arange(n_rows) % 50 == 0, y


def check(review, n, goal, y, **options):
    rows = review.next(n, goal, **options)
    review.answer(rows, y[rows])
    return rows


def width(estimate):
    return estimate.high - estimate.low


def test_a_planned_round_comes_again_until_it_is_answered():
    X, s, y = problem()
    review = Review(X, s, random_state=0)
    rows = review.next(20, "count")
    assert review.next(20, "count") == rows
    review.answer(rows[:5], y[rows[:5]])
    more = review.next(20, "count")
    assert more[:15] == rows[5:]
    assert not set(more[15:]) & set(rows)


def test_an_unbroken_stretch_is_a_smaller_sample_and_a_skipped_row_is_unsure():
    X, s, y = problem()

    def after(answered, unsure=()):
        review = Review(X, s, random_state=0)
        rows = np.array(review.next(100, "count"))
        review.answer(rows[answered], y[rows[answered]])
        review.answer(rows[list(unsure)], "unsure")
        return review

    whole, half = after(np.arange(100)), after(np.arange(50, 100))
    assert width(whole.count()) < width(half.count()) < 2 * width(whole.count())
    assert half.summary()["warnings"] == []

    every_fifth = np.arange(2, 100, 5)
    others = np.setdiff1d(np.arange(100), every_fifth)
    skipped = after(others)
    assert skipped.count() == after(others, unsure=every_fifth).count()
    assert width(skipped.count()) > 1.5 * width(whole.count())
    assert "Skipped planned checks" in skipped.explain()

    two_of_three_parts = after(np.r_[:33, 66:100])
    assert two_of_three_parts.summary()["planned_checks"] == 67
    assert two_of_three_parts.summary()["warnings"] == []


def test_a_tip_on_a_drawn_row_that_nobody_has_reached_is_no_check():
    X, s, y = problem()
    review = Review(X, s, random_state=0)
    rows = np.array(review.next(200, "count"))
    tips = rows[100:][y[rows[100:]]]
    review.answer(tips[0], "yes")
    assert review.count() is None
    review.answer(rows[:50], y[rows[:50]])
    before = review.count()
    review.answer(tips[-1], "yes")
    assert review.count() == before


def test_marking_only_the_yeses_gives_no_count():
    X, s, y = problem()
    review = Review(X, s, random_state=0)
    rows = np.array(review.next(100, "count"))
    review.answer(rows[y[rows]], "yes")
    assert review.count() is None
    assert "If the gaps mean no" in review.explain()
    review.answer(rows[~y[rows]], "no")
    assert review.count().low < 180 < review.count().high


def test_labelling_the_confirmed_rows_between_rounds_only_takes_them_off_the_count():
    X, s, y = problem()
    review = Review(X, s, random_state=0)
    drawn = np.array(check(review, 100, "count", y))
    review.update(X, s | np.isin(np.arange(1000), drawn[y[drawn]]))
    check(review, 100, "count", y)
    first, second = review._state().tally.ledger.weighings
    assert first.seen[drawn] == pytest.approx(np.full(100, 0.47), abs=0.02)
    assert first.seen[drawn] + second.seen[drawn] == pytest.approx(np.ones(100))


def test_taking_the_finds_out_of_the_table_takes_them_off_the_count():
    X, s, y = problem()
    review = Review(X, s, random_state=0)
    check(review, 100, "count", y)
    before = review.count().value
    found = [row for row in check(review, 80, "find", y) if y[row]]
    review.update(X.drop(index=found), np.delete(s, found))
    assert review.count().value == pytest.approx(before - len(found))
    assert review.summary()["warnings"] == []


def test_confirmed_rows_that_leave_with_others_still_stand_for_the_rest():
    X, s, y = problem()
    review = Review(X, s, random_state=0)
    drawn = np.array(check(review, 200, "count", y))
    stays = ~np.isin(np.arange(1000), drawn[y[drawn]]) & (np.arange(1000) >= 200)
    review.update(X[stays], s[stays])
    assert review.count().value == pytest.approx((y & ~s & stays).sum(), rel=0.25)
    assert "left the table for their answers" in review.explain()


def test_with_every_row_read_the_count_is_exact_without_a_planned_round():
    X, s, y = problem(100)
    review = Review(X, s, amount="amount", random_state=0)
    check(review, 100, "find", y)
    assert review.count() == Estimate(18, 18, 18)
    assert review.total().high == pytest.approx(X["amount"][y & ~s].sum())
    review.answer(1, "unsure")
    assert (review.count().low, review.count().high) == (18, 19)
    assert "with every row read" in review.explain()


def test_checks_of_rows_that_have_all_gone_give_no_count():
    X, s, y = problem()
    review = Review(X[:500], s[:500], random_state=0)
    check(review, 50, "count", y)
    review.update(X[500:], s[500:])
    assert (review.count(), review.recall()) == (None, None)
    check(review, 100, "count", y)
    assert review.count().low < 90 < review.count().high


def test_finds_and_tips_after_a_round_leave_its_count_and_late_labels_come_off():
    X, s, y = problem()
    review = Review(X, s, random_state=0)
    drawn = check(review, 100, "count", y)
    before = review.count().value
    found = check(review, 20, "find", y)
    others = np.setdiff1d(np.flatnonzero(y & ~s), [*drawn, *found])
    review.answer(others[:5], "yes")
    assert review.count().value == pytest.approx(before)
    review.update(X, s | np.isin(np.arange(1000), others[3:10]))
    assert review.count().value == pytest.approx(before - 7)


def test_rows_that_were_drawn_but_reached_by_finding_are_no_part_of_the_sample():
    X, s, y = problem()
    review = Review(X, s, random_state=0)
    drawn = review.next(200, "count")
    assert set(check(review, 100, "find", y)) & set(drawn)
    assert review.count() is None


def test_new_rows_are_uncounted_until_a_round_gives_them_most_of_its_checks():
    X, s, y = problem()
    review = Review(X[:600], s[:600], random_state=0)
    check(review, 100, "count", y)
    before = review.count()
    review.update(X, s)
    with pytest.warns(UserWarning, match="No planned check covers 392 rows"):
        after = review.count()
    assert (after.value, after.low) == pytest.approx((before.value, before.low))
    assert after.high == pytest.approx(before.high + 392)
    assert review.recall() is None
    assert "That value leaves out 392 new rows" in review.explain()
    assert np.mean(np.array(check(review, 60, "count", y)) >= 600) > 0.8
    assert review.count().low < 180 < review.count().high < 300


def test_taking_the_checked_rows_out_of_the_table_takes_only_them_off_the_count():
    X, s, y = problem()
    review = Review(X, s, random_state=0)
    drawn = check(review, 100, "count", y)
    before = review.count().value
    review.update(X.drop(index=drawn), np.delete(s, drawn))
    assert review.count().value == pytest.approx(before - y[drawn].sum())


def test_a_total_draws_the_huge_amounts_for_certain():
    X, s, _ = problem()
    X.loc[[1, 2], "amount"] = [1e6, -1e6]
    review = Review(X, s, amount="amount", random_state=0)
    assert {1, 2} <= set(review.next(30, "total"))
    assert review.rounds().set_index("row")["chance"][[1, 2]].tolist() == [1, 1]


def test_groups_come_whole():
    X, s, y = problem()
    groups = np.arange(1000) % 200
    review = Review(X, s, groups=groups, amount="amount", random_state=0)
    unread = ~s
    for goal in ("find", "count", "total"):
        rows = check(review, 10, goal, y)
        assert len(set(groups[rows])) == 10
        assert set(rows) == set(np.flatnonzero(unread & np.isin(groups, groups[rows])))
        unread[rows] = False
    assert review.summary()["planned_checks"] == 20


def test_a_shortlist_stays_until_another_is_given():
    X, s, y = problem()
    review = Review(X, s, random_state=0)
    best = review.ranking().query("status == 'candidate'").index[:150]
    first = check(review, 30, "precision", y, shortlist=150)
    assert set(first) < set(review.shortlist()) == set(best)
    wide = width(review.precision())
    check(review, 50, "precision", y)
    assert set(review.shortlist()) == set(best)
    assert review.precision().low < y[best].mean() < review.precision().high
    assert width(review.precision()) < wide
    assert review.count() is None

    own = np.setdiff1d(np.flatnonzero(~y), best)[:40]
    review.next(40, "precision", shortlist=own)
    assert review.precision() is None
    review.answer(own, "no")
    assert review.precision().high == 0

    review.update(X, s)
    review.next(5, "precision", shortlist=40)
    assert not set(review.shortlist()) & set(own)


def test_a_large_table_draws_ahead_so_that_single_checks_make_few_rounds(monkeypatch):
    monkeypatch.setattr(rounds, "_TABLE_ROWS_PER_DRAW", 90)
    X, s, y = problem()
    review = Review(X, s, random_state=0)
    assert [len(check(review, 1, "count", y)) for _ in range(11)] == [1] * 11
    assert review.rounds()["round"].nunique() == 2


def read_until_stop(review, y):
    n_read = 0
    while not review.can_stop(0.9):
        n_read += len(check(review, 40, "find", y))
    return n_read


def found_share(review, y):
    return review.ranking()["status"].isin(["known", "confirmed"]).sum() / y.sum()


def test_probes_find_a_kind_at_the_bottom_of_the_ranking_before_the_stop():
    kind = np.repeat([1, -1, 0], [40, 30, 930])
    X = np.random.default_rng(0).normal(size=(1000, 3))
    X[:, 0] += 6 * kind
    review = Review(X, np.arange(1000) < 10, random_state=0)
    assert read_until_stop(review, kind != 0) < 700
    assert found_share(review, kind != 0) >= 0.9
    assert review.rounds()["chance"].notna().sum() > 50


def test_labels_without_signal_give_no_early_stop():
    X, s, y = problem(400, separation=0)
    review = Review(X, s, random_state=0)
    assert read_until_stop(review, y) > 320
    assert found_share(review, y) >= 0.9


def papers(n_on_topic, n_rows=600):
    rng = np.random.default_rng(0)
    y = np.arange(n_rows) % (n_rows // n_on_topic) == 0
    common = [f"w{number}" for number in range(300)]
    texts = [" ".join([*rng.choice(common, 12), *["topic", "trial"] * int(is_on)]) for is_on in y]
    return pd.DataFrame({"abstract": texts}), y & (np.cumsum(y) <= 5), y


def test_a_planned_check_overrules_a_stop():
    X, s, y = papers(30)
    review = Review(X, s, random_state=0)
    assert read_until_stop(review, y) < 350
    assert review.recall().basis == "assumed"

    unread = review.ranking().query("status == 'candidate'").index
    y[unread[-40:]] = True  # a kind that the ranking puts last
    check(review, 80, "count", y)
    assert not review.can_stop(0.9)
    assert review.recall().basis == "checks"
    assert review.recall().low < found_share(review, y) < review.recall().high


def test_the_checks_that_status_asks_for_replace_the_assumption():
    X, s, y = papers(30)
    review = Review(X, s, random_state=0)
    read_until_stop(review, y)
    check(review, review.summary(recall=0.9)["needed"]["checks_for_recall"], "count", y)
    assert review.can_stop(0.9).basis == "checks"
    assert review.can_stop(0.9)


@pytest.mark.parametrize("n_at_first", [600, 800])
def test_rows_that_come_or_come_back_suspend_a_stop_until_their_likeliest_are_read(n_at_first):
    X, s, y = papers(40, 800)
    review = Review(X[:n_at_first], s[:n_at_first], random_state=0)
    review.update(X[:600], s[:600])
    read_until_stop(review, y)
    review.update(X, s)
    assert not review.can_stop(0.8)
    assert "since rows were added, read" in review.explain()
    assert read_until_stop(review, y) < 300
    assert found_share(review, y) == 1


def test_the_checks_that_status_asks_for_give_about_the_wanted_width():
    X, s, y = problem(3000)
    review = Review(X, s, random_state=0)
    check(review, 80, "count", y)
    n_more = review.summary(width=0.3)["needed"]["checks_for_count"]
    assert f"check about {n_more} more" in review.explain(width=0.3)
    check(review, n_more, "count", y)
    assert width(review.count()) / review.count().value == pytest.approx(0.3, abs=0.08)


@pytest.mark.parametrize("n_checked", [5, 40])
def test_checks_that_finding_has_answered_meanwhile_stay_in_their_sample(n_checked):
    is_positive = np.arange(600) < 150
    X = np.random.default_rng(0).normal(size=(600, 2)) + 2 * is_positive[:, None]
    review = Review(X, np.arange(600) < 50, random_state=0)
    drawn = review.next(40, "precision", shortlist=80)
    read = review.next(55)
    review.answer(read, is_positive[read])
    assert review.precision() is None

    left = [row for row in drawn if row not in read]
    assert 5 < len(left) < 20
    checked = left[:n_checked]
    review.answer(checked, is_positive[checked])
    state = review._state()
    n_reached = 40 if checked == left else drawn.index(checked[-1]) + 1
    assert state.in_sample(state.rounds[0]).tolist() == [turn < n_reached for turn in range(40)]
    assert review.precision().low <= is_positive[review.shortlist()].mean()
