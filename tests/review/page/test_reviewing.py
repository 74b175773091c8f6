import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reviewer import ON_TOPIC, claims, papers
from scipy import sparse

from posonly import Review
from posonly._utils.errors import InputError
from posonly.review.page import learner
from posonly.review.page.preferences import Preferences
from posonly.review.rounds import Picks

HINTS = ("score 0.", "score 1.", "What raises", 'class="telling"', 'class="unusual"')


def history():
    return Review.open("rev").history()[["answer", "note", "who"]].to_numpy().tolist()


def has_hints(screen):
    return any(hint in screen.html for hint in HINTS)


@pytest.fixture
def papers_page(run, visit):
    records = papers()
    Path("known.ris").write_text("".join(records[:25:5]))
    Path("search.ris").write_text("".join(records[25:]))
    run("start --positives known.ris --unlabelled search.ris rev")
    return visit()


def test_the_rounds_hold_just_the_rows_that_were_shown_in_their_order(claims_page):
    screen = claims_page.get("/")
    assert screen.row == int(
        Review.open("rev").ranking().query("status == 'candidate'").index[0][1:]
    )
    shown = []
    for _ in range(5):
        shown.append(f"C{screen.row:04d}")
        assert claims_page.get("/").row == screen.row
        screen = screen.answer("no")
    review = Review.open("rev")
    assert review.rounds()["row"].tolist() == [*shown, f"C{screen.row:04d}"]
    assert review.history()["row"].tolist() == shown
    assert review.summary()["read_as_likeliest"] == 5


def test_a_probe_that_is_offered_alone_has_the_chance_of_one_draw():
    picks = Picks(
        np.array([0, 1, 1, 2, 3]), np.arange(5), np.array([np.nan, 0.2, 0.2, np.nan, 0.2])
    )
    first = picks.first_among(np.array([False, True, True, True, True]))
    assert [part.tolist() for part in first] == [[0, 0], [1, 2], [0.1, 0.1]]
    assert len(picks.first_among(np.zeros(5, dtype=bool)).rows) == 0


def test_the_telling_words_are_those_of_the_topic(papers_page):
    marked = re.findall('<mark class="telling">(\\w+)</mark>', papers_page.get("/").html)
    assert np.isin(marked, ON_TOPIC).mean() > 0.8


def test_a_row_shows_neither_the_label_nor_in_a_planned_round_any_hint(claims_page):
    found = claims_page.get("/review/find")
    assert "What raises the score" in found.text
    assert "<bdi>known</bdi>" not in found.html
    assert "Draw them" in claims_page.get("/review/total").text

    screen = claims_page.post("/review/total/draw", n=12)
    for number in range(1, 13):
        assert f"Check {number} of 12" in screen.text
        assert not has_hints(screen)
        assert not has_hints(claims_page.get(f"/review/find?row={screen.row}"))
        assert not has_hints(claims_page.get(f"/row/{screen.row}"))
        screen = screen.answer("yes" if number % 3 else "no")
    total = Review.open("rev").total()
    assert f"{total.low:,.0f} to {total.high:,.0f}" in screen.text
    assert "Undo" in claims_page.get("/review/total").text
    assert "Undo" not in claims_page.get("/review/find").text


def test_a_figure_from_few_checks_is_shown_as_its_interval(claims_page):
    screen = claims_page.post("/review/total/draw", n=3).answer("no").answer("no").answer("no")
    assert screen.text.count("too wide to act on; best guess 0 ") == 2
    assert "to 100% too wide to act on; best guess 100%" in claims_page.get("/status").text
    assert "is between 0 and " in claims_page.get("/report").text


def test_a_paper_names_another_with_its_title(run, visit):
    records = papers(60)
    Path("known.ris").write_text("".join(records[:15:5]))
    Path("search.ris").write_text("".join([*records[15:], records[16].replace("Paper", "PAPER,")]))
    run("start --positives known.ris --unlabelled search.ris rev")
    page = visit()
    assert "duplicate" not in page.get("/row/3").text
    assert "The same title is on row 49 (unread)." in page.get("/row/4").answer("no").text
    assert "The same title is on row 5 (no)." in page.get("/row/48").text
    assert page.get("/search?q=Row 5").listed[0] == 4


def test_own_keywords_stay_in_a_planned_round_and_survive_a_restart(papers_page, visit):
    papers_page.post("/display", keywords_for="paper", keywords_against="", field=[])
    screen = visit().post("/review/count/draw", n=5)
    assert '<mark class="for">Paper</mark>' in screen.html
    assert not has_hints(screen)
    assert '<p class="text"' not in screen.html  # no field is ticked


def test_drawing_twice_gives_the_same_sample(claims_page):
    first = claims_page.post("/review/count/draw", n=10)
    assert claims_page.post("/review/count/draw", n=10).row == first.row
    assert len(Review.open("rev").rounds()) == 10
    assert claims_page.get("/").row == first.row


def test_a_shortlist_is_checked_and_can_be_changed(claims_page):
    screen = claims_page.post("/review/precision/draw", n=3, shortlist=40)
    assert "Rows on the shortlist" in claims_page.get("/review/precision?anew=1").text
    for _ in range(3):
        screen = screen.answer("yes")
    assert "Precision of the shortlist of 40 rows" in screen.text


def test_undo_goes_back_row_by_row_and_keeps_the_note(claims_page):
    first = claims_page.get("/")
    second = first.answer("yes", note=" one\r\ntwo ")
    third = second.answer("no")
    again = third.undo()
    assert again.row == second.row
    again = again.undo()
    assert again.row == first.row
    assert ">one\ntwo</textarea>" in again.html
    assert "Saved:" not in again.text
    again = again.answer("yes")
    assert again.row == second.row
    assert again.answer("yes").row == third.row
    assert [line[0] for line in history()] == ["yes", "no", "withdrawn", "withdrawn", "yes", "yes"]
    assert Review.open("rev").summary()["read_as_likeliest"] == 2


def test_undo_is_not_offered_where_it_would_lose_another_answer(run, visit):
    frame = claims()
    refuted, changed, tipped = frame.index[frame["known"] == ""][:3]
    frame.loc[refuted, "known"] = "out"
    run.start("--id id --positive yes --negative out", frame)
    run(f"answer rev --row C{changed:04d} yes --row C{tipped:04d} yes")
    page = visit(who="second")
    assert "Withdraw" not in page.get(f"/row/{changed}").text
    assert page.get(f"/row/{changed}").answer("withdrawn").status == 400
    assert "The row is now yes" in page.get(f"/row/{refuted}").answer("yes").text
    assert "Undo" not in page.get("/").text

    page = visit()
    assert "The row is now no" in page.get(f"/row/{changed}").answer("no").text
    assert "Undo" not in page.get("/").text


def test_only_what_the_folder_has_is_called_saved(claims_page):
    screen = claims_page.get("/")
    assert "Saved" not in claims_page.get(f"/row/{screen.row}?saved=1").text
    assert "Saved" not in claims_page.get(f"/review/find?saved={screen.row}").text
    screen.answer("yes", note="private")
    assert "Saved" in claims_page.get(f"/row/{screen.row}").answer("yes", note="").text
    assert set(Review.open("rev").ranking()["note"]) == {""}


def test_probes_are_half_of_the_rows_and_show_no_hints(run, visit):
    X = np.random.default_rng(0).normal(size=(1000, 2))
    X[:60] += 8
    review = Review(X, np.arange(1000) < 30, folder="rev", random_state=0)
    while not review._state().search.wants_probes:
        rows = review.next(30)
        review.answer(rows, np.array(rows) < 60)
    screen = visit().get("/")
    n_probes = 0
    for _ in range(20):
        is_probe = "picked at random" in screen.text
        assert has_hints(screen) != is_probe
        n_probes += is_probe
        screen = screen.answer("no")
    assert 8 <= n_probes <= 12


def test_the_export_follows_an_update_that_changes_how_rows_are_named(claims_page, run):
    run.update(run.frame[::-1].assign(id=run.frame["id"].to_numpy()), "--match values")
    run("export rev")
    assert claims_page.client.get("/export/file").data == Path("rev-table.csv").read_bytes()
    assert claims_page.desk.session.settings == Review.open("rev")._session.settings


def test_an_answer_that_is_sent_twice_counts_once(claims_page):
    screen = claims_page.get("/")
    assert screen.answer("yes", note="n").row == screen.answer("yes", note="n").row
    assert history() == [["yes", "n", ""]]


def test_an_answer_from_meanwhile_is_not_replaced_unseen(claims_page, run):
    screen = claims_page.get("/")
    run(f"answer rev --row C{screen.row:04d} yes --who first --note seen")
    again = screen.answer("no")
    assert again.row == screen.row
    assert "both a yes and a no" in again.text
    assert history() == [["yes", "seen", "first"], ["no", "", "the page"]]
    assert Review.open("rev").summary()["rows"]["unsure"] == 1
    assert again.answer("no").row != screen.row
    assert Review.open("rev").summary()["rows"]["refuted"] == 1


def test_undo_takes_back_no_answer_but_the_one_that_it_names(claims_page, run):
    first = claims_page.get("/")
    second = first.answer("yes")
    run(f"answer rev --row C{first.row:04d} no")
    assert "another answer since" in second.undo().text
    assert [line[0] for line in history()] == ["yes", "no"]


def test_a_named_reader_replaces_only_their_own_answer(claims_page, visit):
    row = claims_page.get("/").row
    claims_page.get("/").answer("yes")
    screen = visit(who="second").get(f"/row/{row}").answer("no")
    assert "Saved. The row is now unsure" in screen.text
    assert "The row is now yes" in screen.answer("withdrawn").text


def test_an_answer_never_lands_on_a_row_that_an_update_changed(claims_page, run):
    screen = claims_page.get("/")
    run.update(run.frame.assign(paid=run.frame["paid"].mask(run.frame.index == screen.row, 5000)))
    assert "An update has changed this row" in screen.answer("yes").text
    assert history() == []


def test_it_does_land_after_an_update_that_sorts_and_adds_rows(claims_page, run):
    screen = claims_page.get("/")
    run.update(pd.concat([claims(650)[600:], run.frame[::-1]]))
    assert screen.answer("yes").status == 200
    assert Review.open("rev").history()["row"].tolist() == [f"C{screen.row:04d}"]


def test_a_tab_of_another_review_cannot_answer_even_a_copy(claims_page, visit):
    screen = claims_page.get("/")
    shutil.copytree("rev", "other")
    screen._visitor = visit("other")
    assert screen.answer("yes").status == 400
    assert Review.open("other").history().empty


def test_a_folder_that_has_gone_is_never_said_to_have_the_answer(claims_page):
    screen = claims_page.get("/")
    shutil.rmtree("rev")
    refused = screen.answer("yes")
    assert refused.status == 400
    assert "it was moved or deleted" in refused.text


def test_a_group_is_shown_to_its_end(run, visit):
    frame = claims().sort_values("known", ascending=False, ignore_index=True)
    run.start("--id id --group person", frame.assign(person=frame.index[::-1] // 3))
    screen = visit().get("/")
    first = screen.row // 3
    for number in (1, 2, 3):
        assert screen.row // 3 == first
        assert f"{number} of 3 in its group" in screen.text
        screen = screen.answer("no")
    assert screen.row // 3 != first


def test_an_old_stop_is_not_shown_after_a_find(papers_page):
    papers_page.post("/target", recall=1)
    screen = papers_page.get("/")
    assert "You can stop" in screen.text
    papers_page.desk.learner.close()
    review = Review.open("rev")
    review.answer(review.next(1), "no")
    assert "You can stop. updating" in papers_page.get("/stop", patiently=False).text
    review.answer(review.next(1), "yes")
    assert "You can stop" not in papers_page.get("/stop", patiently=False).text


def test_a_fit_that_fails_is_shown_and_not_waited_for(run, visit, monkeypatch):
    def fail(*_):
        raise InputError("No fit.")

    monkeypatch.setattr(learner, "_fit_to", fail)
    run.start()
    assert "No fit." in visit().get("/").text


def test_the_last_row_leads_to_a_clear_end(run, visit):
    Review(sparse.csr_array(np.eye(4)), [1, 1, 0, 0], folder="rev")
    page = visit()
    assert "Every row has an answer" in page.get("/").answer("yes").answer("no").text
    assert "nothing left to check" in page.get("/review/count").text
    assert "has no amounts" in page.get("/review/total").text
    assert page.get("/search?q=2").listed == [2]


def test_a_field_stands_beside_what_is_typical(run, visit):
    X = pd.DataFrame({"paid": np.arange(100.0), 7: ["a"] * 70 + ["b"] * 28 + ["c", None]})
    Review(X, X["paid"].between(80, 97), folder="rev", random_state=0)
    page = visit()
    page.get("/")
    text = page.get("/review/find?row=98").text
    assert "paid 98 only 2 of 100 are this high 10 to 89" in text
    assert "7 c only 1 of 100 has this value a (70%), b (28%)" in text


@pytest.mark.parametrize(
    ("address", "fields"),
    [
        ("/review/count/draw", {"n": "0"}),
        ("/review/count/draw", {"n": "many"}),
        ("/review/total/draw", {}),
        ("/review/precision/draw", {"n": "5", "shortlist": "-1"}),
        ("/review/find/answer", {"answer": "yes"}),
        (
            "/row/answer",
            {"review": "", "row": "-1", "cells": "", "latest_answer": "0", "answer": "yes"},
        ),
        ("/target", {"recall": "nan"}),
        ("/target", {"recall": "101"}),
        ("/target", {"recall": "0.00001"}),
    ],
)
def test_a_bad_form_is_refused_and_stores_nothing(claims_page, address, fields):
    assert claims_page.post(address, **fields).status == 400
    assert Review.open("rev").rounds().empty
    assert history() == []
    assert Preferences.of(claims_page.desk.session.folder) == Preferences()
