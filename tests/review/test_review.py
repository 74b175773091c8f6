"""`Review` as it is called. The figures here are those that are known exactly."""

import copy
import json
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from small_reviews import begun, claims, facts, said

from posonly import Estimate, LabelLeakWarning, Review, assess

X, S, TRUTH = claims()
HIDDEN = TRUTH & ~S
GOALS = ["find", "count", "total", "precision"]


def read_all(review, goal="count"):
    rows = review.next(1000, goal)
    review.answer(rows, TRUTH[rows])
    return rows


def test_there_is_no_figure_before_a_planned_check():
    review = Review(X, S, amount="amount")
    review.answer(["c4", "c5"], [1, 0])
    figures = [review.count(), review.total(), review.count(by="region"), review.precision()]
    assert figures == [None] * 4
    assert review.recall() is None
    assert not review.can_stop()
    assert repr(review) == "<Review of 120 rows, 2 of them answered>"


@pytest.mark.parametrize("goal", GOALS)
def test_rows_are_offered_until_they_are_answered(goal):
    review = Review(X, S, amount="amount", random_state=0)
    rows = review.next(8, goal)
    assert len(set(rows)) == 8
    assert not S[rows].any()
    assert review.next(8, goal) == rows
    assert review.rounds()["row"].tolist() == rows
    review.answer(rows, TRUTH[rows])
    assert not set(review.next(8, goal)) & set(rows)


def test_when_all_is_read_the_figures_are_exact():
    review = begun()
    assert len(read_all(review)) == 110 - 25
    assert review.count() == Estimate(20, 20, 20)
    assert review.total() == Estimate(*[X["amount"][HIDDEN].sum()] * 3)
    assert review.recall().low == 1
    assert review.can_stop(1)
    assert [review.next(5, goal) for goal in GOALS] == [[]] * 4
    assert json.loads(json.dumps(review.summary(), allow_nan=False))["rows"]["confirmed"] == 20


def test_amounts_with_zeros_negatives_and_gaps():
    amounts = pd.Series(np.resize([10, 0, -3, None, 1e9], len(X)), X.index, dtype="Float64")
    review = Review(X.assign(amount=amounts), S, amount="amount", random_state=0)
    assert len(read_all(review, "total")) == 110
    with pytest.warns(UserWarning, match="leaves out 4 rows without an amount, 4 of them"):
        assert review.total().value == 4 * (10 - 3 + 1e9)


@pytest.mark.parametrize("amount", [0, -5, None])
@pytest.mark.filterwarnings("ignore:The total leaves out")
def test_amounts_that_are_all_alike(amount):
    review = Review(X.assign(amount=amount), S, amount="amount", random_state=0)
    rows = review.next(30, "total")
    review.answer(rows, TRUTH[rows])
    assert review.total().value == pytest.approx((amount or 0) * review.count().value)


@pytest.mark.parametrize(
    "by",
    [
        X["region"],
        X["region"][::-1],
        X["region"].astype("category"),
        X["region"].where(X["region"] != "east"),
        pd.cut(X["amount"], [0, 500, 1000]),
        X["amount"] > 500,
        (X["amount"] % 3).astype(int),
    ],
    ids=["text", "backwards", "categories", "gaps", "intervals", "truths", "integers"],
)
def test_parts_after_an_update(by):
    review = Review(X, S, amount="amount")
    newer = X[:9:-1]
    review.update(newer, S[newer.index])
    read_all(review)
    by = by[by.index.isin(newer.index)]
    expected = (HIDDEN * X["amount"])[by.index].groupby(by, dropna=False, observed=True).sum()
    parts = review.total(by=by)
    assert parts["value"].tolist() == expected.tolist()
    assert list(map(str, parts.index.dropna())) == list(map(str, expected.index.dropna()))
    assert review.total(by=by[newer.index].tolist())["value"].sum() == expected.sum()


def test_parts_add_up_to_the_whole():
    review = begun()
    parts = review.count(by="region")
    assert parts.index.tolist() == ["east", "north", "south"]
    assert parts.columns.tolist() == ["value", "low", "high"]
    assert parts["value"].sum() == pytest.approx(review.count().value)


def test_the_precision_of_a_named_shortlist():
    review = Review(X, S)
    shortlist = ["c1", "c2", "c3", "c4"]
    rows = review.next(9, "precision", shortlist=shortlist)
    assert sorted(rows) == review.shortlist() == shortlist
    review.answer(rows, TRUTH[rows])
    assert review.precision() == Estimate(0.25, 0.25, 0.25)


@pytest.mark.parametrize("goal", GOALS)
@pytest.mark.parametrize(("n_rows", "n_known"), [(1, 0), (2, 1), (3, 0), (40, 0), (40, 1)])
@pytest.mark.parametrize("is_constant", [False, True])
def test_tiny_tables(n_rows, n_known, is_constant, goal):
    table = X[:n_rows].assign(a=1, b=1, region="x", amount=1) if is_constant else X[:n_rows]
    review = Review(table, np.arange(n_rows) < n_known, amount="amount", random_state=0)
    n_read = 0
    while rows := review.next(n_rows // 2 + 1, goal):
        n_read += review.answer(rows, TRUTH[rows]).stored
        review.explain()
    assert n_read == n_rows - n_known
    assert review.summary()["rows"]["confirmed"] == TRUTH[n_known:n_rows].sum()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda review: review.next(0), "n must be a whole number"),
        (lambda review: review.next(2.5), "n must be a whole number"),
        (lambda review: review.next(5, "cuont"), "count"),
        (lambda review: review.next(5, "total"), "needs a column of amounts"),
        (lambda review: review.next(5, shortlist=10), "for the goal 'precision'"),
        (lambda review: review.next(5, "precision", shortlist=True), "whole number"),
        (lambda review: review.next(5, "precision", shortlist=["x"]), "no row named 'x'"),
        (lambda review: review.next(5, "precision", shortlist=["c0"]), "no unread row"),
        (lambda review: review.next(5, "precision", shortlist=[]), "shortlist is empty"),
        (lambda review: review.total(), "needs a column of amounts"),
        (lambda review: review.count(by="regoin"), "Did you mean 'region'"),
        (lambda review: review.count(by=["region"]), "by needs one value"),
        (lambda review: review.can_stop(95), "such as 0.95"),
        (lambda review: review.score(X[["a"]]), "lacks the column 'b'"),
        (lambda review: review.score(X[:0]), "needs rows and columns"),
    ],
)
def test_a_bad_request_stores_nothing(call, message):
    review = Review(X, S)
    with pytest.raises(ValueError, match=message):
        call(review)
    assert review.rounds().empty


def test_another_table_is_scored_in_its_own_order():
    other, _, truth = claims(seed=1)
    other = other.iloc[:, ::-1].assign(extra=1).set_axis([7] * len(other))
    scores = begun().score(other)
    assert scores.index.equals(other.index)
    assert scores[truth.to_numpy()].median() > scores[~truth.to_numpy()].quantile(0.8)


def test_a_review_goes_on_from_the_checks_of_assess(tmp_path):
    plan = assess(LogisticRegression(), X[["a", "b"]], S, random_state=0).plan_checks(
        40, random_state=0
    )
    checked = plan.with_answers(TRUTH.to_numpy()[plan.rows])
    count = assess(LogisticRegression(), X[["a", "b"]], S, checked=checked, random_state=0).count
    Review(X[["a", "b"]], S, checked=checked, folder=tmp_path)
    review = Review.open(tmp_path)
    assert review.count().value == pytest.approx(count.value)
    assert set(review.history()["row"]) == set(X.index[plan.rows])


def test_earlier_answers_without_a_plan_are_tips():
    checked = pd.Series({"c4": 1, "c5": 0}).reindex(X.index[::-1])
    review = Review(X, S, checked=checked)
    assert [line[:2] for line in said(review)] == [("c4", "yes"), ("c5", "no")]
    assert review.count() is None


def test_a_leak_that_is_raised_leaves_no_folder(tmp_path):
    table, s, _ = claims(600)
    with warnings.catch_warnings(), pytest.raises(LabelLeakWarning, match="flag"):
        warnings.simplefilter("error", LabelLeakWarning)
        Review(table.assign(flag=s), s, folder=tmp_path / "review")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("random_state", [None, np.random.default_rng(0), np.int64(3), 2**70])
def test_the_seed_is_kept(random_state):
    review = Review(X, S, random_state=random_state)
    again = Review(X, S, random_state=review.summary()["seed"])
    assert again.next(10, "count") == review.next(10, "count")


COPIES = [copy.deepcopy, lambda review: pickle.loads(pickle.dumps(review))]


@pytest.mark.parametrize("copied", COPIES)
def test_a_copy_of_one_in_memory_goes_its_own_way(copied):
    review = begun()
    review.answer("c0", "yes", notes="a\0b")
    before = facts(review)
    other = copied(review)
    assert facts(other) == before
    other.update(X[10:], S[10:])
    read_all(other)
    assert other.count().value == 18
    assert facts(review) == before


@pytest.mark.parametrize("copied", COPIES)
def test_a_copy_of_one_in_a_folder_shares_it(copied, tmp_path):
    review = Review(X, S, folder=tmp_path)
    copied(review).answer("c4", "yes")
    assert said(review) == [("c4", "yes", "", "")]
