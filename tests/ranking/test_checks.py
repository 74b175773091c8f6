import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from analyst import count_and_interval, rank, table, unlabelled_output

from posonly.migration import CODE_OF_VERSION_1
from posonly.ranking.input import read_input
from posonly.ranking.request import Request
from posonly.ranking.sheets import Code, DigestFinder, Origin

TABLE = table()
# Only positives that are high in one column are known.
TABLE["known"] = TABLE.known.where(TABLE.a > TABLE.a[TABLE.truth == 1].median(), "")
N_HIDDEN = TABLE.query("known == ''").truth.sum()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("in.csv", index=False)


def answered(path="out-checks.csv"):
    sheet = pd.read_csv(path)  # as a spreadsheet would, this drops the zeros of the IDs
    return sheet.assign(answer=np.where(sheet.truth, "yes", "no"))


@pytest.fixture
def sheet(capsys):
    rank(capsys, "--check=100")
    return answered()


def hand_back(capsys, sheet, *options, status=0):
    sheet.to_csv("done.csv", index=False)
    return rank(capsys, "--checked=done.csv", *options, status=status)


def test_a_round_of_checks_mends_a_biased_count(capsys, sheet):
    assert list(sheet) == ["answer", "id", "a", "b", "c", "truth", "check_code"]
    assert count_and_interval(rank(capsys, "--labelling=random"))[0] < 0.7 * N_HIDDEN
    printed = hand_back(capsys, sheet, "--report=report.html")
    count, low, high = count_and_interval(printed)
    assert low < N_HIDDEN < high < 1.4 * N_HIDDEN
    assert "The checks contradict random labelling" in printed

    ranked = unlabelled_output()
    assert ranked.score.sum() == pytest.approx(count, abs=1)
    assert ranked.score.is_monotonic_decreasing
    called = ranked[~ranked.id.isin(sheet.id) & (ranked.predicted == 1)]
    precision = int(re.search(r"precision (\d+)%", printed)[1])
    assert 100 * called.score.mean() == pytest.approx(precision, abs=1)
    checked = ranked[ranked.id.isin(sheet.id)]
    assert (checked.score == checked.truth).all()
    assert (checked.predicted == checked.truth).all()
    assert checked.reasons.str.startswith("checked").all()
    assert "checked: " not in Path("report.html").read_text("utf-8")


def test_unsure_lines_widen_the_interval(capsys, sheet):
    _, low, high = count_and_interval(hand_back(capsys, sheet))
    sheet.loc[sheet.index[10:30], "answer"] = "unsure"
    _, wider_low, wider_high = count_and_interval(hand_back(capsys, sheet))
    without = count_and_interval(hand_back(capsys, sheet[sheet["answer"] != "unsure"]))
    assert wider_low < low
    assert wider_high > max(high, without[2]) + 20


def test_labelling_the_confirmed_between_rounds_only_takes_them_off_the_count(capsys, sheet):
    hand_back(capsys, sheet)
    frame = pd.read_csv("in.csv", dtype=str)
    frame.loc[frame["id"].astype(int).isin(sheet.query("answer == 'yes'")["id"]), "known"] = "yes"
    frame.to_csv("in.csv", index=False)
    hand_back(capsys, sheet, "--check=100", "--check-output=second.csv")
    answered("second.csv").to_csv("second.csv", index=False)

    checked = ["second.csv", "done.csv"]
    request = Request(
        [Path("in.csv")], Path("out.csv"), label="known", ignore=["truth"], checked=checked
    )
    of_first = read_input(request).ledger.weighings[1]
    assert np.ptp(of_first.seen[of_first.stands_for > 0]) < 1e-9


def test_checking_every_row_still_shows_the_bias(capsys):
    rank(capsys, f"--check={(TABLE.known == '').sum()}")
    printed = hand_back(capsys, answered())
    assert count_and_interval(printed) == [N_HIDDEN] * 3
    assert "The checks contradict random labelling" in printed


def test_saved_forms_and_sorted_rows_give_the_same_count(capsys, sheet):
    expected = count_and_interval(hand_back(capsys, sheet))
    shuffled = sheet.sample(frac=1, random_state=0).drop(columns="b").assign(note="seen")
    shuffled = shuffled.rename(columns={"check_code": "Check Code"})
    shuffled.assign(answer=shuffled.truth == 1).to_excel("done.xlsx", index=False)
    assert count_and_interval(rank(capsys, "--checked=done.xlsx")) == expected
    sheet[:40].replace({"yes": "Y ", "no": "n"}).to_csv("her.csv", sep=";", decimal=",")
    sheet[30:].to_csv("his.csv", index=False, encoding="utf-16")
    assert count_and_interval(rank(capsys, "--checked=her.csv", "--checked=his.csv")) == expected


def test_a_sorted_table_still_finds_its_rows(capsys, sheet):
    TABLE.sort_values("b").to_csv("in.csv", index=False)
    hand_back(capsys, sheet)
    checked = unlabelled_output().query("reasons.str.startswith('checked', na=False)")
    assert set(checked.id) == set(sheet.id)


def test_a_table_that_was_saved_again_or_edited_still_finds_its_rows(capsys, sheet):
    TABLE.assign(id=TABLE.id.astype(int), note="").to_csv(
        "in.csv", index=False, float_format="%.6f"
    )
    assert "from 100 planned" in hand_back(capsys, sheet.drop(columns="id"))
    TABLE.assign(note=TABLE.a > 3).to_csv("in.csv", index=False)
    assert "from 100 planned" in hand_back(capsys, sheet)


def test_identical_rows_of_a_sorted_table_are_each_found_once(capsys):
    coarse = TABLE.drop(columns="id").round(0)
    coarse.to_csv("in.csv", index=False)
    rank(capsys, "--check=100")
    coarse.sort_values("a").to_csv("in.csv", index=False)
    assert "from 100 planned" in hand_back(capsys, answered())


def test_a_sheet_that_was_sorted_and_left_unfinished_gets_no_all_clear(capsys, sheet):
    printed = hand_back(capsys, sheet.nsmallest(40, "c"))
    assert "scattered" in printed
    assert "hold however" not in printed


def test_the_answer_for_one_row_is_not_that_of_its_group(capsys):
    grouped = TABLE.assign(id=TABLE.index // 3)
    grouped.to_csv("in.csv", index=False)
    seen = grouped.query("known == ''")[:10]
    assert "of 10 positive" in hand_back(capsys, seen.assign(seen=seen.truth), "--group=id")


def test_part_of_a_sheet_and_a_second_round(capsys, sheet):
    first_sheet = Path("out-checks.csv").read_bytes()
    part = sheet.assign(answer=sheet.answer.where(sheet.index < 40, ""))
    printed = hand_back(capsys, part, "--check=150")
    assert "from 40 planned checks" in printed
    assert Path("out-checks.csv").read_bytes() == first_sheet
    second = answered("out-checks-2.csv")
    assert not set(second.id) & set(sheet.id[:40])
    second.to_csv("more.csv", index=False)
    both = hand_back(capsys, part, "--checked=more.csv")
    assert "from 190 planned checks" in both
    assert np.ptp(count_and_interval(both)[1:]) < np.ptp(count_and_interval(printed)[1:])


def test_a_column_or_a_list_gives_the_same_answers(capsys):
    seen = TABLE.query("known == ''").nlargest(30, "b")
    TABLE.assign(review=seen.truth.map({1: "yes", 0: "no"})).to_csv("in.csv", index=False)
    assert "planned" not in rank(capsys, "--checked=Review")
    by_column = unlabelled_output().score
    TABLE.to_csv("in.csv", index=False)
    for listed in (seen[["id"]].astype(int), seen[["a", "b"]]):
        hand_back(capsys, listed.assign(verdict=seen.truth))
        assert unlabelled_output().score.tolist() == by_column.tolist()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda s: s.assign(answer=""), "no answers yet"),
        (lambda s: s.replace("no", ""), "Does an empty answer mean no"),
        (
            lambda s: s[(s.truth == 1) | (s.index == s.truth.argmin())],
            "Does an empty answer mean no",
        ),
        (lambda s: s.assign(answer=np.where(s.index < 12, "yes", "")), "empty answer mean no"),
        (lambda s: s.sort_values("b").assign(check_code=s.check_code.values), "only some columns"),
        (lambda s: TABLE[["id", "known"]], "Cannot tell which column"),
        (lambda s: s.assign(answer=["yse", *s.answer[1:]]), "Line 2 of done.csv"),
        (lambda s: pd.concat([s, s.replace({"yes": "no", "no": "yes"})]), "contradicts"),
        (lambda s: s.assign(check_code=""), "no valid check_code"),
        (lambda s: s.assign(id=s.id + 5000).drop(columns="check_code"), "matches no row"),
        (lambda s: s[["answer", "truth"]], "name the column that identifies rows"),
        (lambda s: TABLE[["id"]].assign(answer="no"), "no for a known positive"),
    ],
)
def test_a_faulty_file_is_refused(capsys, sheet, spoil, message):
    assert message in hand_back(capsys, spoil(sheet), status=1)


def test_a_sheet_of_another_table_is_refused(capsys, sheet):
    TABLE.assign(a=-TABLE.a, id=TABLE.id + "b").to_csv("in.csv", index=False)
    assert "matches no row" in hand_back(capsys, sheet, status=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--checked=known"], "is the label"),
        (["--checked=truth", "--prior=0.01"], "rule out --prior"),
        (["--check=0"], "such as 100"),
        (["--check=5000"], "rows are unchecked"),
        (["--check=5", "--check-output=in.csv"], "may hold answers"),
        (["--checked=gone.csv"], "neither a file nor a column"),
    ],
)
def test_faulty_options_are_refused(capsys, options, message):
    assert message in rank(capsys, *options, status=1)


def test_a_code_of_version_1_opens():
    """The digest is the start of the SHA-256 of "7\\nzürich"."""
    code = Code.read("v1_p5_r2_u2_w125000_bda7a7b9bf", CODE_OF_VERSION_1)
    assert code == Code(4, 1, 1.25, "bda7a7b9bf", Origin(2))
    rows = pd.DataFrame({"town": ["Zürich", "Oslo"], "n": ["7", "3"]})
    assert DigestFinder(rows, np.zeros(2, bool)).row_of(code) == 0


def test_a_code_of_version_2_opens():
    text = "v2_p5_r2_u90_k10_o80_w125000_0a1b2c3d_bda7a7b9bf"
    code = Code.read(text)
    assert code == Code(4, 1, 1.25, "bda7a7b9bf", Origin(90, 10, 80, "0a1b2c3d"))
    assert str(code) == text
