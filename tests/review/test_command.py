"""Starting a review from files, and what the command says and writes of it."""

import hashlib
import json
import re
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import analyst
import numpy as np
import pandas as pd
import pytest
from reviewer import claims, filled, papers, read
from scipy import sparse

from posonly import Review, read_table
from posonly.cli import _parser, main
from posonly.review.session import Session


def test_a_start_says_how_the_columns_were_read(run):
    frame = claims()
    printed = run.start("--amount paid", frame.assign(case=frame["known"].replace("yes", "open")))
    assert re.search(r"id +left out: looks like an ID", printed)
    assert re.search(r"case +left out: a leak", printed)
    assert re.search(r"paid +numbers; the amounts", printed)
    assert "Rows are named by 'id'." in printed
    assert run.summary()["rows"]["known"] == (frame["known"] == "yes").sum()


def test_the_folder_holds_no_path_and_can_be_moved(run, tmp_path):
    claims().to_csv("in.csv", index=False)
    run(f"start {tmp_path}/in.csv --label=known {tmp_path}/first --ignore truth")
    with closing(sqlite3.connect("first/review.sqlite")) as ledger:
        about = json.loads(ledger.execute("SELECT json FROM tables").fetchone()[0])
    digest = hashlib.sha256(Path("in.csv").read_bytes()).hexdigest()
    assert about["files"] == [{"name": "in.csv", "sha256": digest}]
    assert about["command"] == "posonly review start in.csv --label=known first --ignore truth"
    assert str(tmp_path).encode() not in Path("first/review.sqlite").read_bytes()
    run("next first -n 5 -o sheet.csv")
    shutil.move("first", "rev")
    Path("in.csv").unlink()
    assert "Stored 5 answers" in run.hand_in(filled(read("sheet.csv")))


def test_nor_does_it_hold_relative_folders(run):
    Path("clients/acme").mkdir(parents=True)
    claims().to_csv("clients/acme/x.csv", index=False)
    pd.DataFrame({"id": ["C0001"], "answer": ["yes"]}).to_csv("clients/acme/seen.csv", index=False)
    options = "--label known --ignore truth --missing n/a --checked=clients/acme/seen.csv"
    run(f"start clients/acme/x.csv clients/acme/rev {options}")
    run("update clients/acme/rev ./clients/../clients/acme/x.csv")
    ledger = Path("clients/acme/rev/review.sqlite").read_bytes()
    assert b"acme" not in ledger
    assert b"--missing n/a --checked=seen.csv" in ledger


@pytest.mark.parametrize("grouping", ["", "--group person"])
def test_one_known_positive_is_enough(run, grouping):
    frame = claims().assign(person=np.arange(600) // 3)
    first = frame.index[frame["known"] == "yes"][0]
    run.start(grouping, frame.assign(known=np.where(frame.index == first, "yes", "")))
    assert len(run.sheet("-n 10")) >= 10


def test_copies_of_known_positives_are_known(run):
    frame = claims()
    copies = frame.query("known == 'yes'").head(3).assign(known="", id=["X1", "X2", "X3"])
    assert "3 duplicate rows will count as known" in run.start(frame=pd.concat([frame, copies]))
    assert run.statuses()[["X1", "X2", "X3"]].tolist() == ["known"] * 3

    def n_found():
        return Session.open(Path("rev")).state().search.n_found

    assert n_found() == (frame["known"] == "yes").sum()
    frame.query("known == ''").head(3).assign(id=["Y1", "Y2", "Y3"]).to_csv("more.csv", index=False)
    run("update rev more.csv --add")
    assert n_found() == (frame["known"] == "yes").sum()


def test_amounts_are_read_as_money_even_if_not_learnt_from(run):
    frame = claims(200)
    typed = frame["paid"].map("${:,}000.50".format).str.replace("000.", ",000.")
    run.start("--amount paid --ignore paid", frame.assign(paid=typed.mask(frame.index < 20)))
    run.hand_in(run.sheet("-n 200 --goal total"))
    hidden = frame.iloc[20:].query("truth == 1 and known == ''")
    assert run.summary()["total"]["value"] == pytest.approx((1000 * hidden["paid"] + 0.5).sum())


def test_wrong_starts_leave_no_folder(run):
    claims().to_csv("in.csv", index=False)
    assert "not read as numbers" in run.refused("start in.csv rev --label known --amount region")
    assert "is the label" in run.refused("start in.csv rev --label known --amount known")
    assert "a folder for the review" in run.refused("start in.csv --label known")
    assert "no review" in run.refused("status rev")
    assert not Path("rev").exists()
    run.start()
    assert "holds a review already" in run.refused("start in.csv rev --label known")
    assert "without --amount" in run.refused("next rev --goal total")


@pytest.mark.slow
@pytest.mark.parametrize("is_changed", [False, True])
def test_a_review_from_ranks_sheets_has_ranks_count(run, capsys, is_changed):
    frame = analyst.table().assign(seen="")
    frame.loc[frame.query("known == ''").index[:20], "seen"] = frame["truth"].astype(int).map(str)
    frame.to_csv("in.csv", index=False)
    checked = ["--checked=seen"]
    for name in ("first.csv", "second.csv"):
        analyst.rank(capsys, *checked, "--check=60", f"--check-output={name}")
        filled(read(name)).to_csv(name, index=False)
        checked.append(f"--checked={name}")
    if is_changed:
        frame.loc[frame.query("truth == 1 and known == ''").index[-10:], "known"] = "yes"
        frame = frame.sample(frac=1, random_state=0)
        frame.to_csv("in.csv", index=False)
    of_rank = analyst.summary(capsys, *checked)

    run.start(" ".join(checked), frame)
    found = run.summary()
    assert found["count"]["value"] == pytest.approx(of_rank["count"]["value"])
    assert {name: found["rows"][name] for name in of_rank["rows"]} == of_rank["rows"]
    assert "sheet of `posonly rank`" in run.refused("answer rev first.csv")


def test_unsure_lines_of_ranks_sheet_stay_unsure(run, capsys):
    frame = analyst.table()
    frame.to_csv("in.csv", index=False)
    analyst.rank(capsys, "--check=60", "--check-output=first.csv")
    sheet = filled(read("first.csv"))
    sheet.loc[sheet.index[:7], "answer"] = "?"
    sheet.to_csv("first.csv", index=False)
    run.start("--checked=first.csv", frame)
    assert (run.summary()["rows"]["unsure"], run.summary()["planned_checks"]) == (7, 60)


def test_parts_add_up_and_keep_their_spelling(run):
    frame = claims()
    frame.loc[::7, "region"] = "NORTH "
    frame.loc[1::50, "region"] = ""
    run.start("--amount paid", frame.assign(region=["North", *frame["region"][1:]]))
    assert "no figures by 'region'" in run("status rev --by Region")
    run.hand_in(run.sheet("-n 80 --goal total"))
    found = run.summary("--by Region")
    parts = found["by"]["parts"]
    assert [part["part"] for part in parts] == ["North", "south", "(empty)"]
    for figure in ("count", "total"):
        assert sum(part[figure]["value"] for part in parts) == pytest.approx(found[figure]["value"])
    assert found["command"].startswith("posonly review status rev")
    assert re.search(r"\n  south    count \d+ .*; total ", run("status rev --by region"))
    assert "Did you mean 'region'" in run.refused("status rev --by regoin")


def test_control_characters_do_not_reach_the_terminal(run):
    frame = claims().replace({"region": {"south": "\x1b[2Jsouth"}})
    run.start(frame=frame.rename(columns={"a": "a\x1b[31m"}))
    printed = run.hand_in(run.sheet("-n 40 --goal count")) + run("status rev --by region")
    printed += run("answer rev --row C0001 unsure")
    assert "\x1b" not in printed
    assert r"\x1b[2Jsouth" in printed


def test_an_export_is_the_table_with_decisions(run):
    run.start(frame=claims().assign(note="mine"))
    first, second, third = run.frame.query("known == ''")["id"][:3]
    run(f"answer rev --row {first} yes --note '=1+1'")
    run(f"answer rev --row {second} no --row {third} maybe")
    assert "Wrote rev-table.csv: 600 rows" in run("export rev")
    rows = read("rev-table.csv")
    pd.testing.assert_frame_equal(rows.iloc[:, :-4], read("in.csv"))
    added = rows.set_index("id").loc[[first, second, third], ["decision", "status", "posonly note"]]
    expected = [["yes", "confirmed", "'=1+1"], ["no", "refuted", ""], ["unsure", "unsure", ""]]
    assert added.to_numpy().tolist() == expected

    before = run.statuses().to_dict()
    run("answer rev rev-table.csv")
    assert run.statuses().to_dict() == before
    assert Review.open("rev").ranking().loc[first, "note"] == "=1+1"
    assert "none changed" in run("update rev rev-table.csv")
    assert run.exported().columns.tolist() == rows.columns.tolist()
    assert run.exported("--what history")["row"].tolist()[:3] == [first, second, third]
    ranked = run.exported("--what ranking").query("status == 'candidate'")
    assert ranked["score"].astype(float).is_monotonic_decreasing


def test_an_export_overwrites_no_work(run):
    run.start()
    run("next rev -n 5 -o sheet.xlsx")
    assert "may hold answers" in run.refused("export rev -o in.csv")
    assert "may hold answers" in run.refused("export rev -o sheet.xlsx")
    assert "keeps files" in run.refused("export rev -o rev/table-1-cells.parquet")
    assert "keeps files" in run.refused("status rev --summary rev/review.sqlite")
    assert "no shortlist yet" in run.refused("export rev --what shortlist")


@pytest.mark.parametrize("name", ["in.xlsx", "in.parquet", "in.tsv"])
def test_an_export_has_the_tables_format(run, name):
    frame = claims(200).assign(day=pd.date_range("2024-01-01", periods=200))
    if name == "in.tsv":
        frame.to_csv(name, sep="\t", index=False)
    else:
        (frame.to_excel if name == "in.xlsx" else frame.to_parquet)(name, index=False)
    run(f"start {name} rev --label known --ignore truth")
    run.hand_in(run.sheet("-n 10"))
    run("export rev")
    rows = read_table(f"rev-table{Path(name).suffix}")
    assert rows["day"].tolist() == frame["day"].tolist()
    assert "none changed" in run(f"update rev {name}")


def test_another_table_is_scored_as_the_first(run):
    run.start()
    run.hand_in(run.sheet("-n 30"))
    own = run.exported().query("status == 'candidate'").set_index("id")["score"].astype(float)
    other = run.frame.drop(columns="known").rename(columns=str.upper)
    other.to_csv("other.csv", sep=";", decimal=",", index=False)
    run("score rev other.csv -o scored.csv")
    scores = read("scored.csv").set_index("ID")["score"].astype(float)
    assert scores.is_monotonic_decreasing
    assert scores[own.index].tolist() == pytest.approx(own.tolist(), abs=2e-6)
    run("score rev in.csv -o top.csv --top 7")
    assert read("top.csv")["known"].tolist() == [""] * 7
    other.drop(columns="B").to_csv("other.csv", index=False)
    assert "no column 'b'" in run.refused("score rev other.csv -o none.csv")


@pytest.mark.parametrize("ids", ["own", "counter", "none"])
def test_a_score_knows_the_reviews_rows(run, ids):
    def form(frame):
        if ids == "counter":
            return frame.assign(id=np.arange(len(frame)) + 1)
        return frame if ids == "own" else frame.drop(columns="id")

    run.start(frame=form(claims()))
    sheet = run.sheet("-n 30")
    run.hand_in(sheet.assign(answer=["unsure", "no", *sheet["answer"][2:]]))
    statuses = run.exported()["status"].tolist()
    new = claims(100, seed=1).assign(id=[f"N{n}" for n in range(100)])
    later = form(pd.concat([new, claims()])).drop(columns="known").assign(place=range(700))
    later.to_csv("later.csv", index=False)
    assert "600 of these rows, and an answer for 30" in run("score rev later.csv -o all.csv")
    scored = read("all.csv").astype({"place": int}).sort_values("place")
    assert scored["status"].tolist() == ["candidate"] * 100 + statuses
    run("score rev later.csv -o top.csv --top 50")
    assert set(scored["status"].iloc[read("top.csv")["place"].astype(int)]) == {"candidate"}

    form(claims(seed=2)).to_csv("same-ids.csv", index=False)
    run("score rev same-ids.csv -o others.csv")
    assert (read("others.csv")["status"] == "candidate").sum() > 500
    assert not {"confirmed", "refuted"} & set(read("others.csv")["status"])


def test_a_review_from_python_takes_every_command(run):
    frame = claims().set_index("id")
    X = frame[["a", "b", "c", "paid", "region"]]
    review = Review(X, frame["known"] == "yes", amount="paid", folder="rev", random_state=0)
    run("next rev -n 50 --goal total -o sheet.csv")
    sheet = read("sheet.csv")
    assert sheet.columns.tolist() == ["answer", "note", "id", *X.columns, "review_code"]
    run.hand_in(sheet.assign(answer=frame["truth"][sheet["id"]].to_numpy()))
    assert run.summary("--by region")["total"]["value"] == review.total().value
    assert run.exported().set_index("id")["status"].to_dict() == run.statuses().to_dict()
    frame.to_csv("other.csv")
    run("score rev other.csv -o scored.csv")
    scores = read("scored.csv").set_index("id")["score"].astype(float)
    assert scores[X.index].tolist() == pytest.approx(
        review.ranking()["score"][X.index].tolist(), abs=1e-6
    )
    assert "started in Python" in run.refused("update rev other.csv")


def test_a_sparse_review_shows_names_alone(run):
    X = sparse.random(200, 40, density=0.3, format="csr", random_state=0)
    Review(X, np.arange(200) < 10, folder="rev", random_state=0)
    run("next rev -n 5 -o sheet.csv")
    sheet = read("sheet.csv")
    assert sheet.columns.tolist() == ["answer", "note", "row", "score", "review_code"]
    run.hand_in(sheet.assign(answer="no"))
    refuted = run.exported().query("status == 'refuted'")
    assert sorted(refuted["row"]) == sorted(sheet["row"])
    assert "sparse matrix" in run.refused("score rev sheet.csv -o scored.csv")


def start_from_references(run):
    records = papers()
    Path("known.ris").write_text("".join(records[:25:5]))
    Path("search.ris").write_text("".join([*records[1:], records[31]]))
    return run("start --positives known.ris --unlabelled search.ris rev")


def screened(path):
    def decide(record):
        is_relevant = int(re.search(r"Paper (\d+)", record[0])[1]) % 5 == 0
        return record[0].replace("not_seen", "relevant" if is_relevant else "irrelevant")

    return re.sub(r"(?s)TY  -.*?ER  -", decide, Path(path).read_text())


@pytest.mark.parametrize("keeps_notes", [True, False])
def test_a_sheet_goes_through_a_screening_tool(run, keeps_notes):
    start_from_references(run)
    run("next rev -n 40 --goal count -o sheet.ris")
    text = screened("sheet.ris").replace("ER  -", "N1  - full text is in Dutch\nER  -", 1)
    Path("back.ris").write_text(text if keeps_notes else re.sub("N1  - review_code.*\n", "", text))
    assert "Stored 40 answers" in run("answer rev back.ris")
    assert run.summary()["planned_checks"] == 40
    rows = run.exported().query("status in ['confirmed', 'refuted']")
    numbers = rows["title"].str.extract(r"(\d+)")[0].astype(int)
    assert ((numbers % 5 == 0) == (rows["decision"] == "yes")).all()
    assert [note for note in rows["note"] if note] == ["full text is in Dutch"]


def test_decisions_survive_a_trip_through_ris(run):
    start_from_references(run)
    run("next rev -n 40 -o sheet.ris")
    Path("back.ris").write_text(screened("sheet.ris"))
    run("answer rev back.ris")
    twin = run.exported().query("title.str.startswith('Paper 31:')")["row"].iloc[1]
    run(f"answer rev --row {twin} no --note 'a duplicate\nER  - '")
    before = run.summary()["rows"]
    run("export rev")
    decisions = read_table("rev-table.ris")["included"]
    assert (decisions == 1).sum() == before["known"] + before["confirmed"]
    assert (decisions == 0).sum() == before["refuted"]
    assert decisions.isna().sum() == before["candidate"]

    statuses = run.statuses().to_dict()
    run("answer rev rev-table.ris")
    assert "none changed" in run("update rev rev-table.ris")
    assert run.statuses().to_dict() == statuses
    shutil.rmtree("rev")
    run("start rev-table.ris rev --label included")
    assert run.summary()["rows"] == before | {"known": (decisions == 1).sum(), "confirmed": 0}


def test_only_what_changed_in_a_ris_export_counts(run):
    start_from_references(run)
    run("next rev -n 40 --goal count -o sheet.ris")
    Path("back.ris").write_text(screened("sheet.ris"))
    run("answer rev back.ris")
    run("export rev")
    assert "Stored 0 answers" in run("answer rev rev-table.ris")
    text = Path("rev-table.ris").read_text().replace("_irrelevant", "_relevant", 1)
    Path("edited.ris").write_text(text)
    assert "The answer has changed for 1 row" in run("answer rev edited.ris")
    assert run.summary()["rows"]["unsure"] == 0
    run("update rev rev-table.ris --add")
    assert "Wrote rev-table-2.ris" in run("export rev")


def test_decisions_that_records_came_with_do_not_return_as_answers(run):
    records = papers()
    Path("known.ris").write_text("".join(records[:25:5]))
    search = "".join(records[26:]).replace("ER  -", "N1  - ASReview_irrelevant\nER  -", 3)
    Path("search.ris").write_text(search)
    run("start --positives known.ris --unlabelled search.ris rev")
    run("export rev")
    assert "Stored 0 answers" in run("answer rev rev-table.ris")


def test_a_table_of_papers_goes_out_as_ris(run):
    Path("all.ris").write_text("".join(papers()))
    numbers = np.arange(150)
    frame = read_table("all.ris")[["title", "abstract"]].assign(
        key=[f"K{number}" for number in numbers],
        truth=numbers % 5 == 0,
        known=np.where((numbers % 5 == 0) & (numbers < 25), "yes", ""),
    )
    run.start("--id key --text title", frame)
    run("next rev -n 40 -o sheet.ris")
    Path("back.ris").write_text(screened("sheet.ris"))
    run("answer rev back.ris")
    run.assert_answers_are_true(40)
    assert set(run.exported()["note"]) == {""}
    run("export rev -o out.ris")
    assert read_table("out.ris")["included"].count() == 45
    Path("more.ris").write_text("".join(papers(first=500)))
    run("score rev more.ris -o scored.ris --top 30")
    assert read_table("scored.ris")["abstract"].str.contains("bee|hive|honey|pollen|queen").all()


def test_a_further_search_is_added(run):
    start_from_references(run)
    Path("more.ris").write_text("".join([*papers()[:10], *papers(20, first=500)]))
    assert "Rows: 20 added." in run("update rev more.ris --add")
    assert run.summary()["rows"]["known"] >= 5


def test_the_reference_names_every_option():
    page = (Path(__file__).parents[2] / "docs/reference/review-command.md").read_text()
    review = _parser()._subparsers._group_actions[0].choices["review"]
    steps = review._subparsers._group_actions[0].choices.values()
    named = {option for step in steps for option in re.findall(r"--[a-z-]+", step.format_usage())}
    assert [option for option in named if option not in page] == []


def test_a_missing_step_is_one_line(capsys):
    with pytest.raises(SystemExit):
        main(["review", "next"])
    assert capsys.readouterr().err.count("\n") == 1
