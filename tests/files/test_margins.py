"""Footers and subtotals go, and every real row stays."""

import numpy as np
import pandas as pd
import pytest
from table_forms import FORMS

from posonly.files.read import read_cells
from posonly.files.table import ReadOptions

CSV = "g,x,y\nred,1.5,no\nblue,2.5,yes\nred,3.5,no\nblue,4.5,no\n"
ACCOUNTS = ["fees"] * 6 + ["post"] + ["rent"] * 8 + ["wages"] * 5
LEDGER = pd.DataFrame(
    {
        "entry": [f"J{n}" for n in range(20)],
        "amount": np.random.default_rng(0).lognormal(6, 1, 20).round(2),
        "days": np.arange(20) % 4 + 1,
        "account": ACCOUNTS,
        "y": ["yes", ""] * 10,
    }
)


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, label="y"):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        (tmp_path / "t").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_cells(tmp_path / "t", label, ReadOptions())

    return write_and_read


def with_subtotals(ledger, title="Total for {}", column="entry"):
    parts = []
    for account, entries in ledger.groupby("account"):
        total = {column: title.format(account), "amount": entries.amount.sum().round(2)}
        parts += [entries, pd.DataFrame([total])]
    return pd.concat(parts, ignore_index=True)


@pytest.mark.parametrize(
    "footer",
    [
        "(4 rows affected)",
        "(4 row(s) affected),,",
        "(4 rows)",
        "4 rows selected.",
        "4 rows in set (0.01 sec)",
        "(4 rows affected)\n\nCompletion time: 2024-01-02T10:11:12.1+01:00",
    ],
)
@pytest.mark.parametrize("label", ["y", None])
def test_a_databases_footer(read, footer, label):
    table = read(f"{CSV}\n{footer}\n", label)
    assert table.cells.equals(read(CSV).cells)
    assert table.notes[-1].startswith(("line 7 holds a database's", "lines 7, 9 hold a database's"))
    assert table.warnings == []


def test_a_footer_shows_that_rows_are_missing(read):
    (warning,) = read(f"{CSV}(1,200 rows affected)\n").warnings
    assert "says that it has 1,200 rows, but 4 were read" in warning


@pytest.mark.parametrize("rule", ["-----,---,---", "----+---+---"])
def test_a_rule_below_the_header(read, rule):
    assert len(read(CSV.replace("y\n", f"y\n{rule}\n", 1)).cells) == 4


def test_the_mark_of_a_files_end(read):
    assert len(read(CSV + "\x1a").cells) == 4


@pytest.mark.parametrize("start", ["", "\ufeff"])
def test_the_header_of_a_joined_file(read, start):
    table = read(CSV + start + CSV)
    assert len(table.cells) == 8
    assert table.notes[-1] == "line 6 holds the header again, and is left out"


@pytest.mark.parametrize(
    "text",
    [
        "title,abstract,y\nOn eels,They swim,1\nOn owls,They fly,\nOn bats,,\nOn old cats,,\n",
        "firm,x,town,y\nAcme,1,York,1\nBolt,2,Hull,\nCogs,3,York,\nTotal,4,York,\n",
        "g,x,y\nred,1,1\n3 rows selected,2,\nred,3,\nblue,4,\n",
    ],
)
def test_last_rows_that_only_resemble_a_foot_stay(read, text):
    assert len(read(text).cells) == 4


def test_a_note_below_titles_goes_if_it_says_so(read):
    assert len(read("title,x,y\nOn eels,1,1\nOn owls,2,\nSource: a survey,,\n").cells) == 2


@pytest.mark.parametrize("form", ["commas", "semicolons", "xlsx"])
@pytest.mark.parametrize(
    ("title", "column"),
    [
        ("Total for {}", "entry"),
        ("{} Total", "account"),
        ("Total {}", "entry"),
        ("Subtotal", "account"),
        ("TOTAL:", "days"),
        ("Summe {}", "entry"),
    ],
)
def test_subtotals(read, title, column, form):
    table = read(FORMS[form](with_subtotals(LEDGER, title, column)))
    assert table.cells["entry"].tolist() == LEDGER.entry.tolist()
    assert table.notes[-1].startswith("line")
    assert "8, 10, 19" in " ".join(table.notes)
    assert table.warnings == []


def test_totals_of_subtotals_in_an_accountants_format(read):
    halves = [LEDGER[:7], LEDGER[7:]]
    totals = [{"entry": "Total expenses", "amount": half.amount.sum()} for half in halves]
    grand = {"entry": "Grand total of 2024", "amount": LEDGER.amount.sum()}
    frame = pd.concat(
        [
            *(with_subtotals(halves[0]), pd.DataFrame(totals[:1])),
            *(with_subtotals(halves[1]), pd.DataFrame([totals[1], grand])),
        ]
    )
    table = read(frame.assign(amount=frame.amount.map("${:,.2f}".format)))
    assert table.cells["entry"].tolist() == LEDGER.entry.tolist()


def test_a_vendor_named_total_stays_among_subtotals(read):
    ledger = LEDGER.copy()
    ledger.loc[[1, 8, 9], ["entry", "amount"]] = ["Total Fuels", 50.0]
    ledger.loc[[0, 7], "amount"] = 50.0  # so that some are the sum of the entry above
    assert read(with_subtotals(ledger)).cells["entry"].tolist() == ledger.entry.tolist()


def test_a_subtotal_that_is_no_sum_stays_with_a_warning(read):
    frame = with_subtotals(LEDGER)
    frame.loc[8, "amount"] += 100
    table = read(frame)
    assert set(table.cells["entry"]) == {*LEDGER.entry, "Total for post"}
    (warning,) = table.warnings
    assert "on line 10 is not the sum" in warning


@pytest.mark.parametrize("seed", range(10))
def test_total_as_an_ordinary_value_loses_no_row(read, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(0, 3, (200, 4)), columns=["a", "b", "c", "y"])
    frame.insert(0, "surgery", rng.choice(["total", "partial", "Total knee"], 200))
    table = read(frame)
    assert len(table.cells) == 200
    assert table.warnings == []


def test_a_paper_of_the_year_above_is_no_total(read):
    rows = [("On eels", "Long", 2019), ("Total hip repair", "", 2019), ("On owls", "Wise", 2020)]
    frame = pd.DataFrame(rows + rows[:1] * 20, columns=["title", "abstract", "y"])
    assert len(read(frame).cells) == 23


@pytest.mark.parametrize("title", ["", "*", "{} yhteensä"])
def test_subtotals_under_any_word(read, title):
    table = read(with_subtotals(LEDGER, title, "account"))
    assert table.cells["entry"].tolist() == LEDGER.entry.tolist()
    assert table.warnings == []


@pytest.mark.parametrize("title", ["{} Total", ""])
def test_subtotals_that_are_off_by_rounding(read, title):
    frame = with_subtotals(LEDGER, title, "account")
    frame["amount"] = frame.amount.round() + (frame.index == 17)
    assert read(frame).cells["entry"].tolist() == LEDGER.entry.tolist()


def test_an_entry_with_a_gap_stays_among_subtotals_without_a_word(read):
    ledger = LEDGER.assign(days=2.0)
    ledger.loc[8, "entry"] = ""
    table = read(with_subtotals(ledger, "", "account"))
    assert table.cells["entry"].tolist() == ledger.entry.tolist()


def journal(ids, memo):
    net, tax = np.random.default_rng(0).lognormal(5, 1, (2, 10)).round(2)
    amounts = np.column_stack([net, tax, net + tax]).ravel().round(2)
    accounts, memos = ["goods", "tax", "payable"] * 10, ["Net", "Tax", memo] * 10
    return pd.DataFrame({"id": ids, "account": accounts, "memo": memos, "amount": amounts, "y": ""})


@pytest.mark.parametrize("memo", ["Invoice total", "Total", ""])
def test_entries_that_sum_those_above_stay(read, memo):
    table = read(journal([f"L{n}" for n in range(30)], memo))
    assert (len(table.cells), table.warnings) == (30, [])

    table = read(journal(range(30), memo))
    assert len(table.cells) == 30
    (warning,) = table.warnings
    assert "the sum of the rows above is on lines 4, 7," in warning


def test_a_known_positive_is_no_subtotal(read):
    frame = with_subtotals(LEDGER)
    frame.loc[6, "y"] = "yes"
    table = read(frame)
    assert set(table.cells["entry"]) == {*LEDGER.entry, "Total for fees"}
    assert "on line 8." in table.warnings[0]


@pytest.mark.parametrize("seed", range(10))
def test_rows_with_gaps_are_no_totals(read, seed):
    rng = np.random.default_rng(seed)
    values = rng.normal(0, 10.0 ** rng.integers(0, 4, 20), (60, 20)).round(seed % 3)
    frame = pd.DataFrame(values).add_prefix("x").mask(rng.random(values.shape) < 0.05)
    table = read(frame.assign(y=1))
    assert (len(table.cells), table.warnings) == (60, [])


@pytest.mark.parametrize("page", ["Page 1 of 2", "Seite 1 von 2,,", "page 1/2"])
def test_page_numbers(read, page):
    table = read(f"{CSV}{page}\n{CSV}{page}\n")
    assert len(table.cells) == 8
    assert table.notes[-1] == "lines 6, 12 hold only the page's number, and are left out"
