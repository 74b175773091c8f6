import io
from pathlib import Path

import pandas as pd
import pytest
from reviewer import claims

from posonly import Review


def test_the_status_has_the_figures_of_the_command(claims_page, run):
    run.hand_in(run.sheet("--goal total -n 60"))
    claims_page.post("/target", recall="99.9")
    text = claims_page.get("/status?by=region").text
    found = run.summary("--recall 0.999 --by region")
    assert found["reason"] in text
    for figure in (found["count"], found["total"]):
        assert "{low:,.0f} to {high:,.0f}".format(**figure) in text
        assert "{value:,.0f} ".format(**figure) in text
    assert (
        "{value:,.0f}{low:,.0f} to {high:,.0f}".format(**found["by"]["parts"][0]["total"]) in text
    )
    assert "posonly review status rev --recall 0.999 --by region" in text


def test_a_search_needs_every_word_and_puts_an_exact_id_first(run, visit):
    frame = claims().assign(id=[f"C{600 - number}" for number in range(600)], name="Smith")
    frame.loc[[3, 4], "name"] = ["Anna MÜLLER, Straße", "\uff2d\uff55ller 糖尿病 100%"]
    run.start("--id id --ignore name", frame)
    page = visit()
    assert page.get("/search?q=muller").listed == [3, 4]
    assert page.get('/search?q="müller anna" STRASSE').listed == [3]
    assert page.get("/search?q=尿病 %25").listed == [4]
    assert page.get("/search?q=c59").listed == [541, *range(1, 11)]
    assert page.get("/search?q=mull*").listed == [3, 4]
    assert page.get("/search?q=.+%2B%3F").listed == []
    assert page.get("/search?q=smith&page=2").listed == list(range(52, 102))
    assert page.get("/search?q=" + "a+" * 41).status == 400


def test_a_tip_is_no_part_of_the_reading(claims_page):
    row = int(Review.open("rev").ranking().index[-1][1:])
    assert "Saved. The row is now yes" in claims_page.get(f"/row/{row}").answer("yes").text
    found = Review.open("rev").summary()
    assert (found["rows"]["confirmed"], found["read_as_likeliest"]) == (1, 0)


def test_the_history_is_searched_by_cells_notes_and_people(claims_page):
    assert "No row has an answer yet" in claims_page.get("/history").text
    review = Review.open("rev")
    names = review.next(4)
    a, b, c, d = (int(name[1:]) for name in names)
    review.answer(names, ["yes", "no", "unsure", "no"], notes=["Café bill", "", "", ""])
    review.answer(names[1], "yes", who="second")
    review.withdraw(names[3])

    def listed(query):
        return claims_page.get(f"/history?{query}").listed

    assert listed("") == [d, b, c, a]
    assert [listed(f"kind={kind}") for kind in ("yes", "no", "unsure")] == [[a], [], [b, c]]
    assert listed("kind=noted") == listed("q=cafe") == listed(f"q={names[0]}+bill") == [a]
    assert listed("q=second") == [b]
    assert listed("q=cafe&kind=no") == []


@pytest.mark.parametrize("what", ["table", "ranking", "history", "rounds"])
def test_an_export_is_the_file_that_the_command_writes(claims_page, run, what):
    claims_page.get("/").answer("yes", note="=1+1")
    response = claims_page.client.get(f"/export/file?what={what}")
    run(f"export rev --what {what}")
    assert response.data == Path(f"rev-{what}.csv").read_bytes()
    assert response.headers["Content-Disposition"] == f"attachment; filename=rev-{what}.csv"


def test_an_export_takes_another_format_or_says_why_not(claims_page):
    workbook = claims_page.client.get("/export/file?format=.xlsx").data
    assert len(pd.read_excel(io.BytesIO(workbook), engine="calamine")) == 600
    assert "no shortlist yet" in claims_page.get("/export/file?what=shortlist").text
    assert "RIS has no place" in claims_page.get("/export/file?what=history&format=.ris").text
    for query in ("format=/../a.csv", "what=../a"):
        assert claims_page.get(f"/export/file?{query}").status == 404
