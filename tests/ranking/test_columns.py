"""What is read by the rules, but gets a warning."""

import numpy as np
import pandas as pd
import pytest
from analyst import table

from posonly.files.parse import Column
from posonly.files.table import ReadOptions
from posonly.ranking.columns import is_id, shown_readings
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


def test_a_possible_marker_is_named_beside_its_column(tmp_path):
    TABLE.assign(age=[*COUNTS[1:], "999"]).to_csv(tmp_path / "t.csv", index=False)
    data = read_input(Request([tmp_path / "t.csv"], tmp_path / "o.csv", label="known"))
    assert "give --missing=999" in data.features.readings["age"]
    assert data.features.X.age.max() == 999


@pytest.mark.parametrize(
    "text", ["the clerk paid bill {} twice", "担当者が請求書{}を二重に支払った"]
)
def test_free_text_is_no_id_under_any_name(text):
    column = Column("category", pd.Series([text.format(n) for n in range(120)]))
    assert not is_id("key", column, np.zeros(120, dtype=int))


def write_references(path, numbers, tags):
    """Each record has a title, and those tags."""
    words = np.array(["eel", "weir", "tide", "silt", "reed", "pike"])
    with path.open("w", encoding="utf-8") as file:
        for number in numbers:
            rng = np.random.default_rng(number)
            lines = [f"{tag}  - {' '.join(rng.choice(words, 12))}\n" for tag in ["TI", *tags]]
            file.writelines(["TY  - JOUR\n", *lines, "ER  - \n"])
    return path


def test_files_of_references_may_have_different_tags(tmp_path):
    seeds = write_references(tmp_path / "p.ris", range(20), ["AB", "DB", "N1"])
    search = write_references(tmp_path / "u.ris", range(20, 90), ["AB", "KW", "DB", "ZZ"])
    update = write_references(tmp_path / "new.ris", range(90, 99), [])
    data = read_input(Request([seeds, search], tmp_path / "o.csv", score=update))
    assert list(data.features.X) == list(data.further.X) == ["abstract", "title"]
    assert data.features.readings["ZZ"] == "left out: only one of the files has it"
    assert "DB" in data.rows.as_typed
    kept = read_input(Request([seeds, search], tmp_path / "o.csv", keep=["DB"]))
    assert "DB" in kept.features.X
