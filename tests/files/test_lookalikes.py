"""Markers for no data, codes and lists of choices are no numbers, but real numbers stay."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from posonly import read_table
from posonly.datasets.sources import table as source
from posonly.files.lookalikes import possible_marker
from posonly.files.parse import ColumnReader, read_from_all
from posonly.files.read import read_cells
from posonly.files.table import ReadOptions

DEPTHS = [round(5 + n * 0.7, 1) for n in range(40)]
HEIGHTS = [n * 400 for n in range(40)]
BALANCES = [n * 1013 - 20_000 for n in range(40)]


def reader_of(path, values, *, like=None, to_csv=None, **options):
    frame = pd.DataFrame({"x": values, "other": 0.25, "y": 1})
    frame.to_csv(path, index=False, **(to_csv or {}))
    return ColumnReader(read_cells(path, "y", ReadOptions(**options)), ReadOptions(**options), like)


def read(tmp_path, values, **options):
    reader = reader_of(tmp_path / "t.csv", values, **options)
    kind, found = reader.read("x")
    return kind, found, reader.remark("x", kind)


@pytest.mark.parametrize(
    ("real", "markers"),
    [
        (DEPTHS, ["-3.4e+38"]),
        (DEPTHS, ["-3.40282346638529E+38", "-3.4028235e38"]),
        (DEPTHS, ["9.96921e+36"]),
        (DEPTHS, ["-1.7976931348623157e+308"]),
        (DEPTHS, ["-9999"]),
        (DEPTHS, ["-999.9"] * 3 + ["-32768"]),
        (HEIGHTS, ["-9999"] * 3),
        ([-n for n in range(40)], ["-999"] * 3),
    ],
)
def test_a_marker_is_missing_with_a_remark(tmp_path, real, markers):
    kind, found, remark = read(tmp_path, [*real, *markers])
    assert kind == "number"
    assert_allclose(found, [*real, *[np.nan] * len(markers)])
    assert "(line 42, column 'x') is a marker for no data" in remark


def test_the_remark_names_the_option_that_ends_it(tmp_path):
    values = [*DEPTHS, "-3.4028234663852886e+38"]
    marker = read(tmp_path, values)[2].partition("--missing=")[2].split()[0]
    _, found, remark = read(tmp_path, values, missing=[marker])
    assert found.isna().sum() == 1
    assert remark is None


@pytest.mark.parametrize(
    "values",
    [
        [*BALANCES, *[-9999] * 5],
        [*HEIGHTS, -999],
        [*HEIGHTS, *[999, -999] * 3],
        [*DEPTHS, *[9999] * 5],
        [*DEPTHS, *[-99] * 5],
        [*(f"${depth}" for depth in DEPTHS), *["-$9999"] * 5],
        [10.0**power for power in range(15, 31)],
    ],
    ids=["within range", "once", "refunds", "positive", "short", "money", "large"],
)
def test_what_may_be_real_stays(tmp_path, values):
    _, found, remark = read(tmp_path, values)
    assert found.notna().all()
    assert remark is None


def test_a_far_extreme_is_suspected():
    assert possible_marker(np.array([*DEPTHS, 999, np.nan])) == 999
    assert possible_marker(np.array([*range(900), 999.0])) is None


def test_all_files_lose_the_same_markers(tmp_path):
    first = reader_of(tmp_path / "a.csv", [*HEIGHTS, -9999])
    second = reader_of(tmp_path / "b.csv", [*HEIGHTS, -9999, -9999])
    assert read_from_all([first, second], "x").values.isna().sum() == 3
    further = reader_of(tmp_path / "c.csv", [*HEIGHTS, -9999], like=second)
    assert further.read("x").values.isna().sum() == 1


def test_read_table_and_a_study_lose_them_too(tmp_path):
    path = tmp_path / "t.parquet"
    depths = np.array([*DEPTHS, np.finfo(np.float32).min], dtype=np.float32)
    pd.DataFrame({"depth": depths, "seen": np.arange(41) % 2}).to_parquet(path)
    with pytest.warns(UserWarning, match="marker for no data"):
        assert read_table(path).depth.isna().sum() == 1
    loaded = source.load(path, "seen", ["1"])
    assert np.isnan(loaded.X).sum() == 1
    assert "marker for no data" in loaded.note


@pytest.mark.parametrize("codes", [["042", "008.8", "250.00", "250.0"], ["038.9", "486", "V30.1"]])
def test_diagnoses_are_categories(tmp_path, codes):
    kind, found, _ = read(tmp_path, codes * 5)
    assert kind == "category"
    assert found.nunique() == len(codes)


def test_a_padded_measure_is_numbers_with_a_remark(tmp_path):
    kind, found, remark = read(tmp_path, ["045.5", "270.0", "009.1"] * 5)
    assert (kind, found[0]) == ("number", 45.5)
    assert "'045.5' (line 2, column 'x') is read as a number" in remark
    assert "--category" in remark


@pytest.mark.parametrize("last", ["2,10", "1,2,4", "2, 4"])
def test_lists_of_choices_are_categories(tmp_path, last):
    values = ["1", "3", "1,3", "2,3"] * 10 + [last]
    kind, found, remark = read(tmp_path, values)
    assert (kind, found.tolist()) == ("category", values)
    assert "seems to list several choices" in remark
    assert read(tmp_path, values, category=["x"])[2] is None


def test_beside_decimal_commas_they_are_numbers_with_a_remark(tmp_path):
    values = ["1", "1,3", "2,4"]
    kind, found, remark = read(tmp_path, values, to_csv={"sep": ";", "decimal": ","})
    assert (kind, found.tolist()) == ("number", [1, 1.3, 2.4])
    assert "give --category" in remark
    assert read(tmp_path, values, decimal="comma")[::2] == ("number", None)


@pytest.mark.parametrize("values", [["1,5", "2", "3,5"], ["1,2", "3,1"], ["1,2", "0,4"]])
def test_a_measure_with_a_decimal_comma_is_no_list(tmp_path, values):
    assert read(tmp_path, values)[::2] == ("number", None)


def test_choices_do_not_make_thousands_of_other_decimals(tmp_path):
    (tmp_path / "t.csv").write_text('x,picked\n1.250,"1,2"\n3.125,"1,3"\n')
    with pytest.warns(UserWarning, match="several choices"):
        assert read_table(tmp_path / "t.csv").x.tolist() == [1.25, 3.125]


@pytest.mark.parametrize(("rows", "n_missing"), [([3, 9], 2), ([4, 8], 0)])
def test_a_marker_in_one_column_is_one_in_the_others_of_its_rows(tmp_path, rows, n_missing):
    frame = pd.DataFrame({"height": HEIGHTS, "depth": DEPTHS, "y": 1})
    frame.loc[rows, "height"] = -9999
    frame.loc[[3, 9], "depth"] = -9999
    frame.to_csv(tmp_path / "t.csv", index=False)
    with pytest.warns(UserWarning, match="is a marker for no data"):
        assert read_table(tmp_path / "t.csv").height.isna().sum() == n_missing


def test_an_infinite_number_gets_a_remark(tmp_path):
    values = [*DEPTHS, "-Inf"]
    assert "-inf (line 42, column 'x') is infinite" in read(tmp_path, values)[2]
    assert read(tmp_path, values, missing=["-inf"])[2] is None


def test_na_among_codes_of_two_letters_gets_a_remark(tmp_path):
    values = ["ZA", "NA", "BW"] * 5
    assert "'NA' (line 3, column 'x') counts as missing" in read(tmp_path, values)[2]
    assert read(tmp_path, values, missing=["NA"])[2] is None
    assert read(tmp_path, values, category=["x"])[1].nunique() == 3
    assert read(tmp_path, ["red", "NA", "blue"])[2] is None
