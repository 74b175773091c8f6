"""Answers in every form, and what becomes of them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from small_reviews import claims, said

from posonly import Review
from posonly._utils.errors import InputError
from posonly.review.answers import LONGEST_NOTE, Given, Receipt
from posonly.review.session import Session

ROWS = ["c4", "c1", "c2"]


@pytest.fixture
def review(tmp_path):
    return Review(*claims(40)[:2], folder=tmp_path, random_state=0)


def status(review, row):
    return review.ranking().loc[row, "status"]


@pytest.mark.parametrize(
    "answers",
    [
        [1, 0, None],
        (True, False, np.nan),
        ["Yes", " no ", "unsure"],
        np.array([1, 0, np.nan]),
        np.array([["y"], ["n"], ["unsure"]]),
        pd.array([True, False, None], "boolean"),
        pd.Series([1, 0, None], dtype="Int64"),
        pd.Series(["unsure", "no", "yes"], ROWS[::-1], dtype="category"),
        pl.Series([1, 0, None]),
        {"c2": None, "c1": 0, "c4": "yes", "c5": "yes"},
        {"x": 1, "y": 0, "z": None}.values(),
    ],
    ids=lambda answers: type(answers).__name__,
)
def test_forms_of_answers(review, answers):
    assert review.answer(ROWS, answers) == Receipt(3, 0, [], [], [], [])
    assert [line[:2] for line in said(review)] == [("c4", "yes"), ("c1", "no"), ("c2", "unsure")]
    assert [status(review, row) for row in ROWS] == ["confirmed", "refuted", "unsure"]


@pytest.mark.parametrize("form", [list, tuple, iter, np.array, pd.Index, pd.Series, pl.Series])
def test_forms_of_rows(review, form):
    review.answer(form(ROWS), "no")
    assert review.history()["row"].tolist() == ROWS


def test_one_row_and_none(review):
    assert review.answer([], []).stored == 0
    review.answer("c4", True, notes="seen")
    review.answer(np.array("c1"), np.array(0))
    assert said(review) == [("c4", "yes", "seen", ""), ("c1", "no", "", "")]


def test_a_tuple_is_one_name_where_the_index_has_levels():
    X, s, _ = claims(40)
    review = Review(X.set_axis(pd.MultiIndex.from_product([["x", "y"], range(20)])), s.to_numpy())
    review.answer(("x", 1), "no")
    review.answer((("x", 2), ("y", 2)), {("y", 2): 1, ("x", 2): 0})
    review.answer([["y", 3]], "no")
    assert review.history()["row"].tolist() == [("x", 1), ("x", 2), ("y", 2), ("y", 3)]
    assert review.history()["answer"].tolist() == ["no", "no", "yes", "no"]
    for wrong in ("x", ("x",), ("x", 1, 0), ("z", 1)):
        with pytest.raises(InputError, match="no row named"):
            review.answer(wrong, "no")


def test_a_dict_is_by_name_even_where_names_are_positions():
    X, s, _ = claims(40)
    review = Review(X.reset_index(drop=True), s.to_numpy())
    review.answer([0, 1, 2], {2: "no", 0: "yes", 1: "unsure"})
    assert review.history()["answer"].tolist() == ["yes", "unsure", "no"]
    with pytest.raises(InputError, match="by position or by index"):
        review.answer([2, 0, 1], pd.Series([1, 0, 0]))


@pytest.mark.parametrize(
    ("rows", "answers", "options", "message"),
    [
        (["c1", "nobody"], 1, {}, "no row named 'nobody'. Its rows are named as 'c0' is"),
        (np.array([1, 2]), 1, {}, "no row named 1, 2"),
        ([["c1"]], 1, {}, r"no row named \['c1'\]"),
        (None, 1, {}, "no row named None"),
        (np.arange(40) < 2, 1, {}, "not a mask"),
        (pd.DataFrame(index=ROWS), 1, {}, "the frame's index"),
        (ROWS, [1, 0], {}, "answers needs one value for each of 3 rows"),
        (ROWS, [1, 0, "perhaps so"], {}, "perhaps so"),
        (ROWS, [1, 0, 0.7], {}, "0.7"),
        (ROWS, {"c4": 1, "c1": 0, "c3": 0}, {}, "nothing for the row 'c2'"),
        (ROWS, pd.Series(1, ["c4", "c1", "c3"]), {}, "names, but not 'c2'"),
        (ROWS[:2], {0, 1}, {}, "has no order"),
        (["c1", "c1"], [0, 1], {}, "'c1' has two different answers"),
        (ROWS, 1, {"notes": ["one"]}, "notes needs one value"),
        (ROWS, 1, {"notes": {"c9": "lost"}}, "notes has nothing for the row 'c4'"),
        (ROWS, 1, {"notes": ["", "", "x" * (LONGEST_NOTE + 1)]}, "'c2' has a note of more than"),
        (ROWS, 1, {"who": ["A", "B", "C"]}, "name of one person"),
    ],
)
def test_bad_answers_are_refused_together(review, rows, answers, options, message):
    with pytest.raises(InputError, match=message):
        review.answer(rows, answers, **options)
    assert said(review) == []


@pytest.mark.parametrize(
    ("note", "kept"),
    [
        *((text, text) for text in ("名前 🙂\u202e", "a\0b", "'); --\r\n", "007", "nan")),
        ("half \ud83d", "half \ufffd"),
        (None, ""),
        (np.nan, ""),
        (12, "12"),
    ],
    ids=ascii,
)
def test_notes_come_back(review, tmp_path, note, kept):
    review.answer(["c1", "c2"], "no", notes=[note, None], who="A\udc80")
    assert review.answer("c1", "no", notes=note, who="A\udc80").repeated == 1
    reopened = Review.open(tmp_path)
    assert said(reopened)[0] == ("c1", "no", kept, "A\ufffd")
    assert reopened.ranking().loc["c1", "note"] == kept


def test_notes_for_some_rows(review):
    review.answer(ROWS, "no", notes={"c1": "a copy"})
    assert review.history()["note"].tolist() == ["", "a copy", ""]


def test_a_change_keeps_the_history_and_a_repeat_adds_nothing(review):
    review.answer(ROWS, "yes", notes="first")
    assert review.answer(ROWS, ["yes", "no", "yes"]) == Receipt(1, 2, ["c1"], [], [], [])
    assert review.answer("c4", "yes", notes="second") == Receipt(1, 0, [], [], [], [])
    assert said(review)[3:] == [("c1", "no", "", ""), ("c4", "yes", "second", "")]
    assert review.ranking().loc[ROWS, "note"].tolist() == ["second", "", "first"]


def test_people_who_disagree(review):
    review.answer("c1", "yes", who="A")
    assert review.answer("c1", "unsure", who="B").disputed == []
    assert status(review, "c1") == "confirmed"
    assert review.answer("c1", "no", who="B") == Receipt(1, 0, [], ["c1"], [], [])
    assert status(review, "c1") == "unsure"
    assert review.answer("c1", "no", who=" A ").changed == ["c1"]
    assert status(review, "c1") == "refuted"
    review.answer("c1", "yes")
    assert status(review, "c1") == "confirmed"


def test_a_no_does_not_take_a_label_away(review):
    assert review.answer("c0", "no").against_label == ["c0"]
    assert status(review, "c0") == "known"


def test_a_withdrawn_row_is_offered_again(review):
    rows = review.next(5, "count")
    review.answer(rows, "no", who="A")
    for _ in range(2):
        review.withdraw([rows[2], "c0"])
    assert said(review)[5:] == [(rows[2], "withdrawn", "", "")]
    assert review.next(1, "count") == [rows[2]]


def test_a_sheet_handed_in_twice_counts_once(review, tmp_path):
    session = Session.open(tmp_path)
    sheet = [Given(1, "yes", source="round 1"), Given(2, "no", "a copy", source="round 1")]
    assert session.answer(sheet).stored == 2
    assert session.answer(sheet) == Receipt(0, 2, [], [], [], [])
    assert session.answer([each._replace(who="A") for each in sheet]).stored == 0

    review.answer("c1", "no")
    assert session.answer(sheet) == Receipt(0, 2, [], [], [], ["c1"])
    assert status(review, "c1") == "refuted"


def test_one_who_corrects_a_copy_of_a_sheet_settles_a_dispute(review, tmp_path):
    session = Session.open(tmp_path)
    session.answer([Given(1, "yes", who="A", source="round 1")])
    assert session.answer([Given(1, "no", who="B", source="round 1")]).disputed == ["c1"]
    assert session.answer([Given(1, "yes", who="B", source="round 1")]).changed == ["c1"]
    assert status(review, "c1") == "confirmed"
