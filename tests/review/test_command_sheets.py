"""Sheets on their way out and back."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reviewer import claims, filled, read

from posonly import Review


def flipped(sheet, line):
    changed = sheet.copy()
    changed.loc[line, "answer"] = "no" if sheet.loc[line, "answer"] == "yes" else "yes"
    return changed


def test_only_a_sheet_that_finds_has_scores_and_none_the_label(run):
    run.start()
    shown = ["answer", "note", "id", "a", "b", "c", "truth", "paid", "region"]
    assert run.sheet("-n 5").columns.tolist() == [*shown, "score", "review_code"]
    assert run.sheet("-n 5 --goal count").columns.tolist() == [*shown, "review_code"]


def test_a_sheet_is_never_overwritten_and_its_rows_come_again(run):
    run.start()
    Path("file").write_text("")
    assert "Cannot write" in run.refused("next rev -n 20 --goal count -o file/sheet.csv")
    assert "20 of them were offered before" in run("next rev -n 20 --goal count")
    run("next rev -n 20 --goal count")
    pd.testing.assert_frame_equal(read("rev-round-1.csv"), read("rev-round-1-2.csv"))
    assert "may hold answers" in run.refused("next rev -o rev-round-1.csv")
    assert "Cannot tell the format" in run.refused("next rev --goal count -o sheet.doc")
    assert "'title'" in run.refused("next rev --goal count -o sheet.ris")
    assert len(Review.open("rev").rounds()) == 20


def test_parts_are_unbroken_and_keep_groups_whole(run):
    run.start("--group person", claims().assign(person=[f"P{n // 3}" for n in range(600)]))
    run("next rev -n 30 --goal count --split 3 -o s.csv")
    parts = [filled(read(f"s-part-{number}.csv")) for number in (1, 2, 3)]
    assert [part["person"].nunique() for part in parts] == [10, 10, 10]
    assert pd.concat(parts)["id"].tolist() == Review.open("rev").rounds()["row"].tolist()
    run.hand_in(parts[1])
    assert run.summary()["planned_checks"] == 10


def test_nothing_is_left(run):
    run.start(frame=claims(100))
    run.hand_in(run.sheet("-n 1000"))
    assert "nothing left" in run("next rev --goal count")
    assert len(list(Path().glob("rev-round*"))) == 1


SAVED = {
    "sorted": lambda sheet: sheet.sort_values("a").to_csv("back", index=False),
    "bare": lambda sheet: sheet[["review_code", "answer"]].to_csv("back", index=False),
    "no codes": lambda sheet: sheet.drop(columns="review_code").to_csv("back", index=False),
    "workbook": lambda sheet: sheet.to_excel("back", index=False, engine="xlsxwriter"),
    "German": lambda sheet: (
        sheet.replace({"yes": "Ja", "no": "NEIN "})
        .astype({"a": float, "b": float})
        .to_csv("back", sep=";", decimal=",", encoding="utf-16", index=False)
    ),
    "R": lambda sheet: (
        sheet.rename(columns={"review_code": "Review.Code"}).assign(note="NA").to_csv("back")
    ),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_sheet_may_be_saved_in_any_way(run, how):
    run.start()
    SAVED[how](run.sheet("-n 40 --goal count"))
    assert "Stored 40 answers." in run("answer rev back")
    assert run.summary()["planned_checks"] == 40
    run.assert_answers_are_true(40)
    assert set(run.exported()["note"]) == {""}


def test_empty_unsure_and_notes(run):
    run.start()
    sheet = run.sheet("-n 6").assign(
        answer=["no", "?", "Maybe", "", "NA", "unsure"],
        note=["seen", "", "", "ask", "", "lost file"],
    )
    printed = run.hand_in(sheet)
    assert "0 yes, 1 no, 3 unsure, 2 without an answer" in printed
    assert "a note without an answer on line 5" in printed
    rows = Review.open("rev").ranking().loc[sheet["id"]]
    assert rows["status"].tolist() == [
        "refuted",
        "unsure",
        "unsure",
        "candidate",
        "candidate",
        "unsure",
    ]
    assert rows["note"].tolist() == ["seen", "", "", "", "", "lost file"]


def test_a_sheet_counts_once_and_undoes_no_correction(run):
    run.start()
    sheet = run.sheet("-n 20 --goal count")
    name, corrected = flipped(sheet, 0).loc[0, ["id", "answer"]]
    run.hand_in(sheet)
    assert "Stored 0 answers; the review had 20 already" in run.hand_in(sheet, name="copy.csv")
    run(f"answer rev --row {name} {corrected}")
    for file in ("sheet.csv", "third.csv"):
        assert f"({name}), this answer was handed in before" in run.hand_in(sheet, name=file)
    assert run.exported().set_index("id").loc[name, "decision"] == corrected
    assert run.n_answers() == 21


def test_a_corrected_sheet_changes_the_answer(run):
    run.start()
    sheet = run.sheet("-n 20 --goal count")
    run.hand_in(sheet)
    sheet = flipped(sheet, 3)
    assert f"changed for 1 row ({sheet['id'][3]})" in run.hand_in(sheet)
    assert run.exported().set_index("id").loc[sheet["id"][3], "decision"] == sheet["answer"][3]


@pytest.mark.parametrize("settling", ["final", "giving in"])
def test_a_disagreement_is_unsure_until_settled(run, settling):
    run.start()
    sheet = run.sheet("-n 20 --goal count")
    for folder, each in (("one", sheet), ("two", flipped(sheet, 2))):
        Path(folder).mkdir()
        each.to_csv(f"{folder}/sheet.csv", index=False)
    printed = run("answer rev one/sheet.csv two/sheet.csv")
    assert f"disagree on 1 row ({sheet['id'][2]})" in printed
    assert run.statuses()[sheet["id"][2]] == "unsure"
    if settling == "final":
        run.hand_in(sheet.iloc[[2]], "--final")
    else:
        run.hand_in(sheet, name="two/sheet.csv")
    run.assert_answers_are_true(20)


def test_each_named_person_has_a_say(run):
    run.start()
    sheet = run.sheet("-n 10 --goal count")
    run.hand_in(sheet, "--who first")
    assert "Stored 10 answers" in run.hand_in(sheet, "--who second")
    assert "disagree on 1 row" in run.hand_in(flipped(sheet, 0), "--who first")
    run(f"answer rev --row {sheet['id'][0]} withdraw --who first")
    run.assert_answers_are_true(10)


def test_faulty_sheets_are_refused_with_all_beside_them(run):
    run.start()
    sheet = run.sheet("-n 40 --goal count")
    sheet[:5].to_csv("good.csv", index=False)
    codes = sheet["review_code"]
    faults = {
        "nearly only yeses": sheet.replace({"answer": {"no": ""}}),
        "Were only some columns sorted": sheet.assign(review_code=sorted(codes)),
        "did not write": sheet.assign(review_code=codes.str.replace("_n1_", "_n2_")),
        "no valid review_code": sheet.assign(review_code=codes.mask(sheet.index == 4)),
        "neither a yes nor a no": sheet.replace({"answer": {"no": "fine"}}),
        "no answers yet": sheet.assign(answer=""),
    }
    for words, faulty in faults.items():
        assert words in run.hand_in(faulty, "good.csv", status=1)
    assert "nearly only yeses" in run.hand_in(sheet.query("answer == 'yes'"), status=1)
    run("start in.csv other --label known --ignore truth")
    assert "of another review" in run.refused("answer other good.csv")
    assert run.n_answers() == 0


def test_one_persons_noes_do_not_excuse_anothers_gaps(run):
    run.start()
    sheet = run.sheet("-n 80 --goal count")
    run.hand_in(sheet[:40], name="first.csv")
    assert "nearly only yeses" in run.hand_in(sheet[40:].replace({"no": ""}), status=1)
    sheet[40:].query("answer == 'no'").to_csv("noes.csv", index=False)
    assert "Stored 40" in run.hand_in(sheet[40:].query("answer == 'yes'"), "noes.csv")


def test_the_first_of_the_likeliest_may_all_be_yes(run):
    run.start()
    sheet = run.sheet("-n 10")
    assert "nearly only yeses" in run.hand_in(sheet.assign(answer=["yes", ""] * 5), status=1)
    assert "Stored 3" in run.hand_in(sheet.assign(answer=["yes"] * 3 + [""] * 7))


def test_a_round_of_another_copy_is_not_taken_for_ours(run):
    run.start()
    shutil.copytree("rev", "copy")
    run("next rev -n 20")
    run("next copy -n 20 --goal count -o theirs.csv")
    assert "another copy" in run.hand_in(filled(read("theirs.csv")), status=1)


def test_a_list_may_answer_a_whole_group(run):
    run.start("--group person", claims().assign(person=np.arange(600) // 3))
    person = run.frame.groupby("person")["known"].max().eq("").idxmax()
    assert "Stored 3" in run.hand_in(
        pd.DataFrame({"person": [person], "verdict": ["no"], "Comment": ["rang"]})
    )
    assert Review.open("rev").history()["note"].tolist() == ["rang"] * 3
    assert run.exported().query("status == 'refuted'")["person"].tolist() == [str(person)] * 3
    assert "matches no row" in run.hand_in(pd.DataFrame({"id": ["X"], "answer": ["no"]}), status=1)


def test_a_tip_a_correction_and_a_withdrawal(run):
    run.start()
    name = run.frame.query("known == ''")["id"].iloc[0]
    for answer, status in (("yes", "confirmed"), ("no", "refuted"), ("withdraw", "candidate")):
        run(f"answer rev --row {name.lower()} {answer}")
        assert run.statuses()[name] == status
    assert "no row 'C9999'" in run.refused("answer rev --row C9999 yes")
    assert "is no answer" in run.refused(f"answer rev --row {name} perhaps")
    assert "Give the sheets" in run.refused("answer rev")
    known = run.frame.query("known == 'yes'")["id"].iloc[0]
    assert "The label stands" in run(f"answer rev --row {known} no")


def test_a_number_is_not_taken_for_a_repeating_id(run):
    run.start("--id id", claims().assign(id=599 - np.arange(600) // 2))
    run("answer rev --row 400 unsure --row 'row 400' unsure")
    rows = run.exported().query("decision == 'unsure' or row == 'row 400'")
    assert set(rows["id"]) == {"400"} and len(rows) <= 2


def test_a_row_is_named_once_in_the_echo(run):
    run.start("--id id", claims().assign(id=np.arange(600) // 2))
    assert "Unsure for row 400: a " in run("answer rev --row 'row 400' unsure")


def test_a_figure_comes_with_its_warnings(run):
    run.start()
    sheet = run.sheet("-n 60 --goal count")
    sheet.loc[20, "answer"] = ""
    assert "Warning: Skipped planned checks" in run.hand_in(sheet)
    assert "Warning: Skipped planned checks" in run.update(run.frame)


def test_a_tables_own_answer_and_note_are_kept_apart(run):
    run.start("--ignore answer --ignore note", claims().assign(answer="no", note="theirs"))
    sheet = run.sheet("-n 20 --goal count")
    assert set(sheet["note (in the table)"]) == {"theirs"}
    run.hand_in(sheet[:10].assign(note="ours"))
    run.hand_in(sheet[10:].drop(columns="review_code"))
    run.assert_answers_are_true(20)
    assert run.exported()["posonly note"].value_counts().to_dict() == {"": 590, "ours": 10}


@pytest.mark.parametrize("header", ["", "id\n"])
def test_a_shortlist_from_a_file(run, header):
    run.start()
    names = run.frame.query("known == ''")["id"][:60].tolist()
    Path("list.txt").write_text(header + "\n".join(names))
    sheet = run.sheet("-n 20 --goal precision --shortlist list.txt")
    assert set(sheet["id"]) < set(names)
    assert re.search(r"Precision of the shortlist of 60 rows", run.hand_in(sheet))
    assert sorted(run.exported("--what shortlist")["id"]) == names
