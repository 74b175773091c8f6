"""Lists of IDs, and IDs that a spreadsheet has changed."""

from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from analyst import summary, table
from numpy.testing import assert_array_equal

from posonly._utils.errors import InputError
from posonly.cli import main
from posonly.ranking.input import read_input
from posonly.ranking.request import Request

TABLE = table(n_rows=200)
IS_KNOWN = (TABLE.known == "yes").to_numpy()
KNOWN = np.flatnonzero(IS_KNOWN)
OPEN = np.flatnonzero(~IS_KNOWN)
ROWS = TABLE[["id", "a", "b", "c"]]
GENES = ROWS.assign(id="G" + ROWS.id)
LONG_IDS = np.random.default_rng(0).integers(10**17, 10**18, len(TABLE)).astype(str)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def with_ids(frame, ids):
    """`ids` are by position."""
    return frame.assign(id=[ids.get(row, old) for row, old in enumerate(frame.id)])


def rounded(ids):
    return [f"{int(each):.5E}" for each in ids]


def read_two(positives, unlabelled, name="p.txt"):
    if isinstance(positives, str):
        Path(name).write_text(positives, "utf-8", newline="")
    elif positives is not None:
        positives.to_csv(name, index=False)
    unlabelled.to_csv("u.csv", index=False)
    return read_input(Request([Path(name), Path("u.csv")], Path("o.csv"), id=["id"]))


def read_answers(frame, answers):
    frame.to_csv("in.csv", index=False)
    answers.assign(answer="yes").to_csv("answers.csv", index=False)
    options = {"label": "known", "id": ["id"], "ignore": ["truth"], "checked": ["answers.csv"]}
    return read_input(Request([Path("in.csv")], Path("o.csv"), **options))


@pytest.mark.parametrize("rows", [GENES, ROWS, ROWS.assign(id="Carex sp" + ROWS.id)])
@pytest.mark.parametrize(
    ("start", "between"),
    [
        ("", "\n"),
        ("ID\n", "\n"),
        ("symbol\n", "\n"),
        ("\ufeff", " \r\n\r\n"),
        ("# from the atlas, 2021\n", "\n"),
        ("", ", "),
    ],
)
def test_a_list_names_the_known_rows(rows, start, between):
    data = read_two(start + between.join(rows.id[IS_KNOWN]) + "\n", rows)
    assert_array_equal(data.rows.labelled, IS_KNOWN)
    assert data.features.X.columns.tolist() == ["a", "b", "c"]
    assert data.doubts == []


@pytest.mark.parametrize("header", [True, False])
def test_a_workbooks_list_has_lost_its_leading_zeros(header):
    ROWS.id[IS_KNOWN].astype(int).to_excel("p.xlsx", index=False, header=header)
    data = read_two(None, ROWS, "p.xlsx")
    assert_array_equal(data.rows.labelled, IS_KNOWN)
    assert data.doubts == []


def test_a_list_may_have_columns_of_its_own():
    data = read_two(GENES[IS_KNOWN][["id"]].assign(source="atlas"), GENES)
    assert_array_equal(data.rows.labelled, IS_KNOWN)
    assert "only its IDs are used" in data.tables[0].notes


def test_the_command_lists_the_ids_that_match_no_row(capsys):
    Path("p.txt").write_text("\n".join(["ZNF9", *GENES.id[IS_KNOWN].str.lower(), "TP99"]))
    GENES.to_csv("u.csv", index=False)
    files = ["--positives=p.txt", "--unlabelled=u.csv", "-o", "out.csv", "--report=r.html"]
    assert main(["rank", *files, "--method=auto-bayes"]) == 1
    assert "with --id" in capsys.readouterr().err
    assert main(["rank", *files, "--method=auto-bayes", "--id=id"]) == 0
    assert "has 2 IDs of p.txt: 'ZNF9', 'TP99'." in capsys.readouterr().out
    ranked = pd.read_csv("out.csv")
    assert set(ranked.id[ranked.status == "known"]) == set(GENES.id[IS_KNOWN])
    assert len(ranked) == len(GENES)


def test_a_list_of_other_ids_is_refused_with_some_of_them():
    with pytest.raises(InputError, match=r"has 30 IDs of p\.txt: 'ENSG0', 'ENSG1'"):
        read_two("\n".join(f"ENSG{n}" for n in range(30)), GENES)


@pytest.mark.parametrize("columns", [["id"], ["id", "a", "b", "c"]])
@pytest.mark.parametrize(
    ("intact", "damaged"),
    [
        ("SEPT4", "4-Sep"),
        ("OCT4", "Oct-04"),
        ("MARCH5", "05. Mrz"),
        ("DEC2", "12/2/2023"),
        ("SEPT4", "45173"),
        ("2310009E13", "2.31E+19"),
        ("123456789012345678", "1,23457E+17"),
        ("123456789012345678", "123456789012345000"),
    ],
)
@pytest.mark.parametrize("is_table_damaged", [False, True])
def test_a_damaged_id_is_no_find(columns, intact, damaged, is_table_damaged):
    files = [with_ids(GENES, {KNOWN[3]: name}) for name in (damaged, intact)]
    positives, unlabelled = reversed(files) if is_table_damaged else files
    data = read_two(positives[IS_KNOWN][columns], unlabelled)
    assert set(data.rows.as_typed.id[~data.rows.labelled]) == set(GENES.id[~IS_KNOWN])
    (doubt,) = data.doubts
    assert f"{damaged!r} for {intact!r}" in doubt


def test_a_workbook_holds_a_real_date():
    with_ids(GENES, {KNOWN[3]: datetime(2023, 9, 4)})[IS_KNOWN].to_excel("p.xlsx", index=False)
    data = read_two(None, with_ids(GENES, {KNOWN[3]: "SEPT4"}), "p.xlsx")
    assert "SEPT4" in set(data.rows.as_typed.id[data.rows.labelled])
    assert len(data.rows.as_typed) == len(GENES)


def test_of_two_names_for_one_date_the_values_choose_and_a_list_warns():
    unlabelled = with_ids(GENES, {KNOWN[3]: "MARCH2", OPEN[0]: "MARC2"})
    positives = with_ids(GENES, {KNOWN[3]: "2-Mar"})[IS_KNOWN]
    data = read_two(positives, unlabelled)
    assert set(data.rows.as_typed.id[~data.rows.labelled]) == set(unlabelled.id[~IS_KNOWN])

    data = read_two(positives[["id"]], unlabelled)
    assert data.rows.labelled.sum() == len(KNOWN) - 1
    assert "'2-Mar' for 'MARC2' or 'MARCH2'. It is unclear" in data.doubts[0]


def test_a_long_id_may_end_in_zero_by_itself():
    rows = ROWS.assign(id=np.arange(len(ROWS)) + 4 * 10**15)
    data = read_two(rows[IS_KNOWN], rows[~IS_KNOWN])
    assert len(data.rows.as_typed) == len(rows)
    assert data.doubts == []


@pytest.mark.parametrize("columns", [["id"], ["id", "a", "b"]])
def test_answers_find_their_rows_by_rounded_ids(columns):
    frame = TABLE.assign(id=LONG_IDS)
    answers = frame.iloc[OPEN[:9]].assign(id=lambda rows: rounded(rows.id))
    data = read_answers(frame, answers[columns])
    assert_array_equal(np.flatnonzero(data.ledger.answers == 1), OPEN[:9])
    assert f"{answers.id.iloc[0]!r} for " in data.doubts[0]


@pytest.mark.parametrize("is_table_rounded", [False, True])
def test_ids_that_were_rounded_to_one_need_the_other_columns(is_table_rounded):
    ids = np.arange(len(TABLE)) + 7 * 10**15 + 1
    frame = TABLE.assign(id=rounded(ids) if is_table_rounded else ids)
    answers = frame.iloc[OPEN[:9]].assign(id="7.00000E+15")
    data = read_answers(frame, answers[["id", "a", "b"]])
    assert_array_equal(np.flatnonzero(data.ledger.answers == 1), OPEN[:9])
    assert any("Excel" in doubt for doubt in data.doubts)
    with pytest.raises(InputError, match=r"Line 2 .* '7.00000E\+15' looks like a long number"):
        read_answers(frame, answers[["id"]])


@pytest.mark.parametrize(
    ("cell", "expected"), [("Q17", r"'id' \('Q17'\)\.$"), ("3-Oct", "Excel has made a date")]
)
def test_an_answer_for_no_row_shows_its_id(cell, expected):
    with pytest.raises(InputError, match=expected):
        read_answers(TABLE, pd.DataFrame({"id": [cell]}))


@pytest.mark.parametrize("keeps_plan", [True, False])
def test_a_planned_sheet_survives_rounded_ids(folder, capsys, keeps_plan):
    TABLE.assign(id=LONG_IDS).to_csv("in.csv", index=False)
    summary(capsys, "--id=id", "--check=40")
    sheet = pd.read_csv("out-checks.csv", dtype=str)
    sheet.assign(answer=sheet.truth, id=rounded(sheet.id)).to_csv("done.csv", index=False)
    if not keeps_plan:
        next(folder.glob("*.plan")).unlink()
    assert summary(capsys, "--id=id", "--checked=done.csv")["planned_checks"] == 40
    ranked = pd.read_csv("out.csv", dtype=str)
    assert set(ranked.id[ranked.status == "confirmed"]) == set(sheet.id[sheet.truth == "1"])
