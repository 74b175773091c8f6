import hashlib
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from report_pages import Page
from reviewer import claims as claims_in_a_file
from reviewer import papers
from scipy import sparse
from small_reviews import begun, claims

from posonly import Review, __version__
from posonly.review import advice, status
from posonly.review.chart import finds_chart
from posonly.review.report import report_page
from posonly.review.status import Targets

X, S, TRUTH = claims()  # 120 rows: 10 are known, and 20 hidden
MARKUP = '<marquee onstart="x">'


def page(review, recall=0.95, by=None):
    session = review._session
    found = status.summary(session, Targets(recall), by=by)
    return Page(report_page(session, session.state(), found, "posonly review status"))


def started(**options):
    return Review(X, S, random_state=0, **options)


def look(review, n, goal="find", **options):
    rows = review.next(n, goal, **options)
    review.answer(rows, TRUTH[rows])
    return rows


def test_before_any_answer_nothing_is_estimated():
    report = page(started(), by="region")
    assert report.opening == [
        "Of 120 rows, 10 are known to be positive, and none of the other 110 has been read yet.",
        "There is no count of the positives, since that takes planned checks of a random sample.",
        "It is too early to stop the search, since nothing shows yet that 95% of all positives are "
        "found.",
    ]
    assert "interval" not in report.text
    assert "Horvitz" not in report.text
    assert "no figures for the parts" in report.text
    assert len(report.tables["rows"]) == 10
    report.assert_stands_alone()


def test_the_figures_are_those_of_the_command(run):
    run.start("--id id --amount paid")
    run.hand_in(run.sheet("--goal total -n 20"))
    run.hand_in(run.sheet("--goal precision -n 10"))
    printed = run("status rev --by region --report r.html")
    report = Page.at("r.html")
    figures = re.findall(r"(?m)^(\w.*): (\S+) \(interval (\S+ to [\d,]*\d%?)", printed)
    assert len(figures) == len(report.opening) == 4
    assert [tuple(row[:3]) for row in report.tables["figures"]] == figures
    for _, value, interval in figures[:3]:
        narrow = rf"about {value} [^(]*\(95% interval {interval}\)"
        wide = rf"between {interval.replace('to', 'and')} [^)]*best guess {value}\)"
        assert re.search(f"{narrow}|{wide}", str(report.opening))
    assert f"between {figures[3][2].replace('to', 'and')} of all positives" in report.opening[3]
    assert report.opening[1].startswith("Going by 20 planned checks of rows drawn at random")

    parts = [
        re.findall(rf"(?m)^  (\w+) .*{key} (\S+) \(interval (.*?)\)", printed)
        for key in ("count", "total")
    ]
    assert list(map(tuple, report.tables["parts"])) == parts[0] + parts[1]
    assert report.paragraphs["warning"] == [
        "Warning. With fewer than 30 planned checks, the figures are rough."
    ]
    for words in ("Horvitz and Thompson", "size of the amount", "shortlist"):
        assert words in report.method
    for unused in ("support vector", "Reading from the top", "rate of finds", "unsure"):
        assert unused not in report.method
    assert "flow" not in report.tables


def test_a_stop_by_the_trend_names_its_assumption():
    features, s, truth = claims(600)
    review = Review(features, s, random_state=0)
    rows = []
    for _ in range(7):
        rows += review.next(50)
        review.answer(rows[-50:], truth[rows[-50:]])
    n_in_vain = truth[rows][::-1].argmax()
    verdict = review.can_stop(0.6)
    assert (verdict.can_stop, verdict.basis) == (True, "assumed")
    report = page(review, recall=0.6)
    assert f"the last {n_in_vain} brought no find; there is no count" in report.opening[1]
    assert report.opening[2].startswith("The search can stop at a target of 60% recall: between")
    assert report.opening[2].endswith("and assumes that it goes on falling.")
    assert "rate of finds" in report.method
    assert "Horvitz" not in report.text
    assert page(review, recall=0.999).opening[2].startswith("It is too early to stop at a target")
    assert page(review, recall=0.3).opening[2] == (
        "The search can stop: with only 200 rows unread or unsure, at least 30% of all positives "
        "are found in any case."
    )


def test_a_stop_that_checks_show_assumes_no_trend():
    review = started()
    look(review, 50)
    look(review, 25, "count")
    verdict = review.can_stop(0.6)
    assert (verdict.can_stop, verdict.basis) == (True, "checks")
    sentence = page(review, recall=0.6).opening[2]
    assert sentence.startswith("The search can stop")
    assert "planned checks" in sentence
    assert "falling" not in sentence


def test_with_every_row_read_only_the_unsure_leave_doubt():
    review = started(amount="amount")
    look(review, 110)
    report = page(review)
    hidden = X["amount"][TRUTH & ~S].sort_values(ascending=False)
    assert report.opening == [
        "Of 120 rows, 10 are known to be positive; all of the other 110 have been read, with 20 "
        "confirmed as positive.",
        "With every row read, the number of positives outside the known ones is 20, and their "
        f"total of 'amount' is {hidden.sum():,.0f}.",
        "The search is complete, since no row is left unread or unsure.",
    ]
    assert [float(amount) for _, amount in report.tables["confirmed"]] == hidden.tolist()
    assert "rest on no sample" in report.method

    review.answer(["c1", "c2", "c3"], [None] * 3)
    first, count, stop = page(review).opening
    assert first.endswith("with 20 confirmed as positive, and 3 left unsure.")
    assert "(95% interval 20 to 23)" in count
    assert "between 90% and 100%, so settle them" in stop  # 30 of 33


def test_new_rows_and_groups_qualify_the_count():
    review = started(groups=np.arange(120) // 2)
    look(review, 15, "count")
    more_X, more_s, _ = claims(12, first=120)
    review.update(pd.concat([X, more_X]), pd.concat([S, more_s]), groups=np.arange(132) // 2)
    report = page(review)
    assert report.opening[1].startswith("Going by 15 planned checks of whole groups")
    assert "that leaves out 11 new rows" in report.opening[1]
    assert "nothing shows yet" in report.opening[2]
    assert "No planned check covers 11 rows" in report.paragraphs["warning"][0]
    assert "in 15 groups, from 110" in report.tables["rounds"][0][3]
    assert "in Python. Rows: 12 added." in report.text


def test_rows_that_wait_for_a_check_show_no_score():
    review = started()
    best = review.ranking().query("status == 'candidate'").index
    waiting = review.next(40, "count")
    report = page(review)
    assert set(waiting) & set(best[:10])
    assert [row[0] for row in report.tables["rows"]] == [*best.drop(waiting)[:10]]
    assert "wait in a planned round (40) are left out" in report.text


def test_the_rounds_add_up_and_rounds_for_finding_are_merged():
    review = started()
    found = [*look(review, 1), *look(review, 1), *look(review, 1), *look(review, 4)]
    drawn = review.next(20, "count")
    review.answer(drawn[:12], TRUTH[drawn[:12]])
    tips = TRUTH.index.difference([*found, *drawn, *S.index[S]])[:2]
    review.answer(tips, [True, None], who="a colleague")
    review.update(X, S | (S.index == tips[0]))

    n_found, n_drawn = TRUTH[found].sum(), TRUTH[drawn[:12]].sum()
    report = page(review)
    lines = report.tables["rounds"]
    assert [[line[0], *map(int, line[-3:])] for line in lines] == [
        ["Rounds 1 to 4", n_found, 7 - n_found, 0],
        ["Round 5", n_drawn, 12 - n_drawn, 0],
        ["Tips and other answers outside the rounds", 1, 0, 1],
        ["Less the rows that are labelled positive, or have gone", -1, 0, 0],
        ["In all", *(review.summary()["rows"][key] for key in ("confirmed", "refuted", "unsure"))],
    ]
    assert lines[0][3] == "3 rounds of 1 row, 1 round of 4 rows"
    assert lines[1][3] == "20 rows, from 103; 12 in the sample"
    assert [row[:2] for row in report.tables["people"]] == [["no name", "19"], ["a colleague", "2"]]


def test_a_report_is_of_one_moment():
    review = begun()
    session = review._session
    state = session.state()
    found = status.summary(session, Targets(), state)
    before = report_page(session, state, found, "")
    confirmed = review.ranking().query("status == 'confirmed'").index
    review.answer(confirmed, [False] * len(confirmed), notes=["later"] * len(confirmed))
    look(review, 5)
    assert report_page(session, state, found, "") == before
    assert advice.figures(found)["count"].value in Page(before).opening[1]


def test_a_review_from_python_gives_the_checksum_of_its_stored_table(tmp_path):
    matrix = sparse.csr_array(X[["a", "b"]].abs().to_numpy())
    review = Review(matrix, S.to_numpy(), folder=tmp_path / "rev", random_state=7)
    report = page(review)
    for file in (tmp_path / "rev").glob("table-1-*"):
        assert hashlib.sha256(file.read_bytes()).hexdigest() in report.text
    assert f"posonly {__version__} (seed 7)" in report.method
    assert "logistic" not in report.method


def test_what_people_typed_stays_text_and_no_folder_is_named(run, tmp_path):
    frame = claims_in_a_file(80)
    frame = frame.assign(id=MARKUP + frame["id"], region=MARKUP + frame["region"])
    frame["title"] = [f"{MARKUP} title {number}" for number in range(80)]
    names = {"id": f"{MARKUP}id", "region": f"{MARKUP}by", "paid": f"{MARKUP}\u202eمبلغ"}
    file, folder = tmp_path / f"{MARKUP}.csv", tmp_path / f"{MARKUP}rev"
    frame.rename(columns=names).to_csv(file, index=False)
    columns = f"--id '{names['id']}' --amount '{names['paid']}' --ignore truth --ignore title"
    run(f"start '{file}' '{folder}' --label known {columns}")
    review = Review.open(folder)
    review.answer(review.next(6, "total"), [True] * 6, notes=[f"{MARKUP}note"] * 6, who=MARKUP)
    run(f"status '{folder}' --by '{names['region']}' --report={tmp_path}/r.html")

    report = Page.at("r.html")
    report.assert_stands_alone()
    for table in ("confirmed", "rows", "parts", "people"):
        assert report.tables[table][0][0].startswith(MARKUP)
    assert report.tables["confirmed"][0][1].startswith(f"{MARKUP} title")
    assert report.tables["confirmed"][0][3] == f"{MARKUP}note"
    assert f"Review: {MARKUP}rev" in report.text
    assert "<bdi>مبلغ</bdi>" in report.html
    assert tmp_path.name not in report.text
    assert "--report=r.html" in report.text
    assert hashlib.sha256(file.read_bytes()).hexdigest() in report.text


def test_a_report_replaces_only_a_report(run):
    run.start(frame=claims_in_a_file(80))
    assert "Wrote r.html." in run("status rev --report r.html")
    run("status rev --report r.html --recall 0.9")
    assert "90% of all positives" in Page.at("r.html").opening[2]
    Path("mine.html").write_text("<!doctype html>")
    assert "is no report" in run.refused("status rev --report mine.html --summary s.json")
    for name in ("in.csv", "r.pdf", "rev/review.sqlite"):
        assert "in .html" in run.refused(f"status rev --report {name}")
    assert Path("mine.html").read_text() == "<!doctype html>"
    assert "another output" in run.refused("status rev --report s.json --summary ./s.json")
    assert "keeps files" in run.refused("status rev --report rev/table-1.html")
    assert not Path("s.json").exists()


def test_prisma_counts_copies_and_sets_nothing_aside_before_the_stop(run):
    records = papers(60)
    copy = records[0].replace("Paper", "PAPER").replace("ER  -", "PY  - 2020\nER  -")
    Path("known.ris").write_text("".join(records[:15:5]))
    Path("search.ris").write_text("".join([*records[15:], copy]))
    run("start --positives known.ris --unlabelled search.ris rev")
    review = Review.open("rev")
    review.answer(review.next(9), [True] * 5 + [False] * 3 + [None])
    report = page(review)
    assert report.flow == [46, 1, 36, 9, 3, 1, 5, 3]
    assert report.opening[0].startswith("Of 49 records, 4 are known to be relevant (among them 1")
    assert "Records not yet screened" in report.text
    assert "automation tools" not in report.text
    assert "automation tools" in page(review, recall=0.1).text
    assert "sees no full text" in report.text


def test_prisma_counts_a_known_paper_that_the_search_has_too(run):
    records = papers(60)
    Path("known.ris").write_text("".join(records[:15:5]))
    Path("search.ris").write_text("".join(records))
    run("start --positives known.ris --unlabelled search.ris rev")
    assert page(Review.open("rev")).flow == [60, 3, 57, 0, 0, 0, 0, 3]


def test_prisma_adds_up_for_a_labelled_table_that_is_updated(run):
    texts = [re.findall(r"(?:TI|AB)  - (.*)", record) for record in papers(60)]
    frame = pd.DataFrame(texts, columns=["Title", "Abstract"]).assign(id=range(60), truth="")
    frame["known"] = ["yes", "out", "out", "out", "", "yes"] + [""] * 54
    run.start("--id id --positive yes --negative out", frame[:50])
    review = Review.open("rev")
    rows = review.next(4)
    review.answer(rows, [True, True, False, False])
    assert page(review).flow == [48, 0, 41, 7, 5, 0, 2, 2]

    frame.loc[int(rows[0]), "known"] = "yes"
    run.update(frame.drop(int(rows[2])))
    report = page(review)
    assert report.flow == [57, 0, 51, 6, 4, 0, 2, 2]
    assert ["Answers that came with the table", "0", "3", "0"] in report.tables["rounds"]
    assert "posonly review update rev later.csv" in report.text


def test_the_chart_keeps_checks_apart_from_the_likeliest():
    review = started()
    review.answer(["c1"], [False])
    assert finds_chart(review._session.state()) is None
    checks, read = look(review, 20, "count"), look(review, 30)
    chart = finds_chart(review._session.state())
    curves = [each["points"].split() for tag, each in Page(chart).elements if tag == "polyline"]
    assert curves == [
        ["0,0", *(f"{n},{found}" for n, found in enumerate(TRUTH[rows].cumsum(), start=1))]
        for rows in (read, checks)
    ]
    assert f"Planned checks: {TRUTH[checks].sum()} found in 20 rows." in chart
    assert "Not shown: 1 " in chart


@pytest.mark.parametrize(("n_read", "ticks"), [(1, "0 1"), (1001, "0 500 1,000 1,500")])
def test_the_chart_has_round_ticks_and_few_points(n_read, ticks):
    features, s, _ = claims(1200)
    review = Review(features[["a"]], s, random_state=0)
    review.answer(review.next(n_read), [False] * n_read)
    chart = Page(finds_chart(review._session.state()))
    assert f"found 0 1 {ticks} Rows read" in " ".join(chart.text.split())
    (points,) = (each["points"].split() for tag, each in chart.elements if tag == "polyline")
    assert len(points) <= 400
    assert points[-1] == f"{n_read},0"
