"""What is read by the rules, but gets a warning."""

import numpy as np
import pandas as pd
import pytest
from analyst import table

from posonly.files.table import ReadOptions
from posonly.ranking.columns import shown_readings
from posonly.ranking.input import read_input
from posonly.ranking.request import Request

TABLE = table(n_rows=120).drop(columns="truth")
NUMBERS = TABLE[["a", "b", "c"]]
COUNTS = [str(10 + n % 60) for n in range(120)]


@pytest.fixture
def doubts(tmp_path):
    def write_and_read(frame, **options):
        frame.to_csv(tmp_path / "t.csv", index=False)
        reading = ReadOptions(**options)
        request = Request([tmp_path / "t.csv"], tmp_path / "o.csv", label="known", reading=reading)
        return read_input(request).doubts

    return write_and_read


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["0.6", "45%"] * 60, "'0.6' (line 2) and '45%' (line 3) are read without their signs"),
        (["$4", "€3"] * 60, "'$4' (line 2) and '€3' (line 3) are read without their signs"),
        (["mild", "None", ""] * 40, "'None' (line 3) counts as an empty cell"),
        (["05", *COUNTS[1:]], "the leading zero of '05' (line 2) makes codes"),
    ],
)
def test_a_column(doubts, values, expected):
    (doubt,) = doubts(TABLE.assign(x=values))
    assert expected in doubt
    assert doubts(TABLE.assign(x=values), category=["x"]) == []


@pytest.mark.parametrize(
    "values",
    [["0", "45%"] * 60, ["$4", "3"] * 60, ["mild", "None"] * 60, ["01", "02", "11"] * 40, COUNTS],
)
def test_an_ordinary_column(doubts, values):
    assert doubts(TABLE.assign(x=values)) == []


@pytest.mark.parametrize("title", ["", "Yhteensä"])
@pytest.mark.parametrize("statistic", ["sum", "mean"])
def test_totals_under_any_title(doubts, title, statistic):
    foot = NUMBERS.agg([statistic, "std"]).round(3).assign(id=[title, "other"])
    (doubt,) = doubts(pd.concat([TABLE, foot]))
    assert doubt.startswith("Line 122 of")
    assert f"holds the {statistic}s of the rows above" in doubt


def test_ordinary_last_rows_are_no_totals(doubts):
    rng = np.random.default_rng(0)
    for _ in range(30):
        skewed = rng.lognormal(sigma=3, size=len(TABLE))
        rare = rng.random(len(TABLE)) < 0.02
        assert doubts(TABLE[["known"]].assign(skewed=skewed.round(2), rare=rare * 1)) == []


def test_a_narrow_table_is_listed_in_full():
    readings = {f"c{n}": "numbers" for n in range(100)}
    assert shown_readings(readings) == readings


def test_a_wide_tables_columns_are_grouped_and_the_odd_ones_named():
    readings = {"id": "left out: an ID"}
    readings |= {f"gene {n}": "numbers" for n in range(2000)}
    readings |= {"gene 5": "numbers, 1,200 missing", "joined": "dates, 3 missing"}
    readings |= {f"site {n}": f"{n + 2} categories" for n in range(11)}
    assert list(shown_readings(readings).items()) == [
        ("id", "left out: an ID"),
        ("gene 0 and 1,999 more", "numbers, 1 of them with missing values"),
        ("joined", "dates, 3 missing"),
        ("site 0 and 10 more", "categories"),
    ]
