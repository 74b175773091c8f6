"""What a column is read as, and what is said when it is not quite that."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from posonly._utils.errors import InputError
from posonly.files.parse import ColumnReader, read_from_all
from posonly.files.read import read_cells
from posonly.files.table import ReadOptions

DAYS = pd.to_datetime(["2024-01-02", "2024-11-25"], utc=True).map(pd.Timestamp.timestamp)
MEASURES = [f"{n / 4:.2f}" for n in range(40)]


def read(tmp_path, content, **options):
    path = tmp_path / "t.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_cells(path, "y", ReadOptions(**options))


def reader_of(tmp_path, values, separator=";", **options):
    text = f"x{separator}y\n" + "".join(f'"{value}"{separator}1\n' for value in values)
    return ColumnReader(read(tmp_path, text, **options), ReadOptions(**options))


def column(tmp_path, values, separator=";", **options):
    return reader_of(tmp_path, values, separator, **options).read("x")


def remark(tmp_path, values, **options):
    reader = reader_of(tmp_path, values, **options)
    return reader.remark("x", reader.kind("x"))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["1,234.5", "-2", "1e3", "+.5"], [1234.5, -2, 1000, 0.5]),
        (["1.234,5", "0,25", "1.000"], [1234.5, 0.25, 1000]),
        (["1\u202f234,5", "1'000", "(3)", "4-", "\u22125"], [1234.5, 1000, -3, -4, -5]),
        (["$1,234,567", "12,34,567", " 7 "], [1234567, 1234567, 7]),
        (["0.125", "1.250"], [0.125, 1.25]),
        (["3 kg", "4,5 kg"], [3, 4.5]),
        (["1 day", "2 days"], [1, 2]),
        (["70", *[f"{n} kg" for n in range(9)]], [70, *range(9)]),
        (["1", "NA", "n/a", "", "?", "#DIV/0!", "NULL", "-", "inf"], [1, *[np.nan] * 7, np.inf]),
    ],
)
def test_numbers(tmp_path, values, expected):
    kind, found = column(tmp_path, values)
    assert kind == "number"
    assert_allclose(found, expected)


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%d.%m.%Y",
        "%Y/%m/%d",
        "%d %b %Y",
        "%B %d, %Y",
        "%d-%b-%y",
        "%m/%d/%y",
        "%Y-%m-%dT01:00:00+01:00",
        "%d/%m/%Y 12:00 AM",
        "%d%b%Y",
        "%d%b%y",
        "%d%b%Y 00:00:00",
        "%d%b%Y:00:00:00",
        "%d%b%y:00:00",
    ],
)
def test_dates(tmp_path, form):
    kind, found = column(tmp_path, pd.to_datetime(DAYS, unit="s").strftime(form))
    assert kind == "date"
    assert found.tolist() == DAYS.tolist()


@pytest.mark.parametrize(
    "values", [["007", "012"], ["1st", "2nd"], ["may", "march"], ["1.2.3", "4"]]
)
def test_what_only_resembles_numbers_or_dates_is_a_category(tmp_path, values):
    kind, found = column(tmp_path, values)
    assert kind == "category"
    assert found.tolist() == values


def test_ambiguity_is_refused_until_an_option_or_the_file_settles_it(tmp_path):
    with pytest.raises(InputError, match=r"'1.234' \(line 2, column 'x'\).*--decimal"):
        column(tmp_path, ["1.234", "5"])
    assert column(tmp_path, ["1.234", "5"], decimal="comma").values[0] == 1234
    assert column(tmp_path, ["1,234", "5"], separator=",").values[0] == 1234
    table = read(tmp_path, "x;z;y\n1.234;0,5;1\n5;2;0\n")
    assert ColumnReader(table, ReadOptions()).read("x").values[0] == 1234
    with pytest.raises(InputError, match="--dates day-first or month-first"):
        column(tmp_path, ["02/01/2024"])
    assert column(tmp_path, ["02/01/2024"], dates="day-first").values[0] == DAYS[0]


def test_times_of_day_are_seconds_since_midnight(tmp_path):
    kind, found = column(tmp_path, ["00:00", "9:05", "22:59:30.5", "12:30 AM", "1:15pm", ""])
    assert kind == "time"
    assert_allclose(found, [0, 32_700, 82_770.5, 1_800, 47_700, np.nan])


def test_spans_of_time_may_pass_a_day(tmp_path):
    assert column(tmp_path, ["27:00:00", "1 day, 3:00:01"]).values.tolist() == [97_200, 97_201]
    assert column(tmp_path, ["24:00", "0:30"]).values.tolist() == [86_400, 1_800]
    assert "'59:30'" in remark(tmp_path, ["1:02:10", "1:10:00", "59:30"])


@pytest.mark.parametrize("n_markers", [1, 4, 30, 200])
@pytest.mark.parametrize("markers", [["<LOD"], ["ND", "refused"], ["<0.5", "< 0.3", ">1000"]])
def test_markers_among_numbers_are_missing_with_a_remark(tmp_path, markers, n_markers):
    values = [*MEASURES, *markers * n_markers]
    kind, found = column(tmp_path, values)
    assert kind == "number"
    assert_allclose(found, [*map(float, MEASURES), *[np.nan] * len(markers) * n_markers])
    assert f"{markers[0]!r} (line 42, column 'x') is no number" in remark(tmp_path, values)
    assert remark(tmp_path, values, missing=markers) is None


def test_markers_among_other_quantities(tmp_path):
    days = pd.date_range("2024-01-01", periods=30)
    for kind, values in [
        ("number", ["1", "2", "3", "3"]),
        ("number", [f"{number} kg" for number in MEASURES]),
        ("date", days.strftime("%d.%m.%Y")),
        ("time", [f"10:{minute}" for minute in range(10, 40)]),
    ]:
        found = column(tmp_path, [*values, *["<LOD"] * 3])
        assert found.kind == kind
        assert found.values.isna().tolist() == [False] * len(values) + [True] * 3


@pytest.mark.parametrize("n_slips", [1, 10])
@pytest.mark.parametrize("slip", ["about 5", "5.2 mg", "3-4", "1O.5", "2,5"])
def test_a_slip_among_measures_is_an_error(tmp_path, slip, n_slips):
    with pytest.raises(InputError, match=rf"'{slip}' \(line 42.*--missing"):
        column(tmp_path, [*MEASURES, *[slip] * n_slips])
    assert column(tmp_path, [*MEASURES, slip], missing=[slip]).values.isna().sum() == 1


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (["1", "2", "3", "more"], "more"),
        ([*range(1, 23), "X", "Y"], "X"),
        ([*range(1000, 1040), *(f"A{n}" for n in range(10))], "A0"),
    ],
)
def test_codes_that_are_mostly_numbers_stay_categories_with_a_remark(tmp_path, values, cause):
    assert column(tmp_path, values).values.nunique() == len(values)
    assert f"{cause!r} (line " in remark(tmp_path, values)
    assert remark(tmp_path, values, category=["x"]) is None


@pytest.mark.parametrize("values", [MEASURES, ["a", "b", "1"], ["007", "012", "unknown"], [""]])
def test_a_plain_column_gets_no_remark(tmp_path, values):
    assert remark(tmp_path, values) is None


def test_spellings_of_one_category(tmp_path):
    values = ["St John's", "ST JOHN\u2019S", " st  john's.", "\uff33t John's", "Aa", "AA"]
    assert column(tmp_path, values).values.tolist() == [*["st john's"] * 4, "Aa", "AA"]


def test_of_columns_without_digits_only_infinities_are_numbers(tmp_path):
    reader = ColumnReader(read(tmp_path, "a,b,y\nAA,Inf,info\nAB,-INF,in\n"), ReadOptions())
    assert [reader.kind(name) for name in "aby"] == ["category", "number", "category"]


def test_a_workbooks_own_numbers_have_no_decimal_mark_to_mistake(tmp_path):
    frame = pd.DataFrame({"x": [1.234, 5], "typed": ["0,5", "1,25"], "y": [1, 0]})
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    options = ReadOptions(decimal="comma")
    reader = ColumnReader(read_cells(tmp_path / "t.xlsx", "y", options), options)
    assert reader.read("x").values.tolist() == [1.234, 5]
    assert reader.read("typed").values.tolist() == [0.5, 1.25]


def test_nor_have_they_beside_a_marker(tmp_path):
    frame = pd.DataFrame({"x": [1.234, 2.345, "<LOD"], "typed": "0,5", "y": 1})
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    reader = ColumnReader(read_cells(tmp_path / "t.xlsx", "y", ReadOptions()), ReadOptions())
    assert_allclose(reader.read("x").values, [1.234, 2.345, np.nan])


def test_another_unit_is_a_slip(tmp_path):
    with pytest.raises(InputError, match=r"'500 g' \(line 2, column 'x'\) is not a number"):
        column(tmp_path, ["500 g", *[f"{measure} kg" for measure in MEASURES]])


def test_a_missing_number_may_have_a_decimal_comma(tmp_path):
    assert_allclose(column(tmp_path, ["-99,90", "1,5"], missing=["-99,9"]).values, [np.nan, 1.5])


def test_the_files_convention_is_found_once(tmp_path, monkeypatch):
    """To ask every column for each of the others would take quadratic time."""
    text = ",".join(f"x{n}" for n in range(50)) + "\n" + ",".join(["1.250"] * 50)
    reader = ColumnReader(read(tmp_path, text), ReadOptions())
    asked = []
    kind = reader.kind
    monkeypatch.setattr(reader, "kind", lambda name: asked.append(name) or kind(name))
    assert [reader.read(name).values[0] for name in reader.table.cells] == [1.25] * 50
    assert len(asked) <= 4 * 50


def test_missing_values_follow_the_options(tmp_path):
    numbers = column(tmp_path, ["-999.0", "1.5"], missing=["-999"]).values
    assert numbers.isna().tolist() == [True, False]
    assert column(tmp_path, ["None", "2.0"], category=["X"]).values.tolist() == ["none", "2"]


def test_short_years_and_dotted_dates(tmp_path):
    seconds = column(tmp_path, ["15-Jan-72", "Feb 1, 55", "3 May 24"]).values
    assert pd.to_datetime(seconds, unit="s").dt.year.tolist() == [1972, 1955, 2024]
    assert column(tmp_path, ["01.02.2024"], dates="month-first").values[0] == DAYS[0]


def test_a_further_file_follows_the_first(tmp_path):
    first = ColumnReader(read(tmp_path, "x\ty\n1.250,5\t1\n"), ReadOptions())
    further = ColumnReader(read(tmp_path, "x\ty\n1.250\t1\n"), ReadOptions(), like=first)
    assert further.read("x").values[0] == 1250


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["2,310.40 DR", "18.00 CR", "0.00", "7.25Dr", "$3.10 cr."], [2310.4, -18, 0, 7.25, -3.1]),
        (["DR 1.200,50", "CR 4,00"], [1200.5, -4]),
        (["80.00", "12.50", "30.00 CR"], [80, 12.5, -30]),
        (["80.00 CR", "12.50 CR", "30.00"], [-80, -12.5, 30]),
        (["80.00 CR", "12.50 CR"], [-80, -12.5]),
        (["80.00", "12.50", "30.00 DR"], [80, 12.5, 30]),
        (["12,50 S", "3,00 H"], [12.5, -3]),
        (["12.50D", "3.00C"], [12.5, -3]),
        (["12.50 C", "3.00 C"], [12.5, 3]),
        ([" $-   ", " $(1,050.25)", " $ 8.00 ", "($2.50)", "$ -"], [0, -1050.25, 8, -2.5, 0]),
        (["- €", "4,50 €", "12,- €", "- 3,00 €"], [0, 4.5, 12, -3]),
        ([" -   ", " 8.50 ", ""], [0, 8.5, np.nan]),
        (["-", "( 8.50 )", "2.25", ""], [0, -8.5, 2.25, np.nan]),
        (["-", "(8.50)", "0.00"], [np.nan, -8.5, 0]),
        (["USD 1,050.25", "(USD 4.00)", "US$ 2.50", "3.50- USD"], [1050.25, -4, 2.5, -3.5]),
        (["₹1,20,000.50", "R$ 7.25"], [120_000.5, 7.25]),
    ],
)
def test_amounts_as_accountants_write_them(tmp_path, values, expected):
    kind, found = column(tmp_path, values)
    assert kind == "number"
    assert_allclose(found, expected)


def amounts(tmp_path, values, like=None):
    table = read(tmp_path, "x,y\n" + "".join(f"{value},1\n" for value in values))
    return ColumnReader(table, ReadOptions(), like)


@pytest.mark.parametrize(
    ("debit", "credit"), [("", " CR"), (" DR", " CR"), (" D", " C"), ("S", "H")]
)
def test_a_credit_has_one_sign_in_every_file(tmp_path, debit, credit):
    known = amounts(tmp_path, [f"1.50{credit}", f"2.50{credit}"])
    rest = amounts(tmp_path, [f"3.50{debit}", f"4.50{debit}", f"5.50{credit}"])
    assert read_from_all([known, rest], "x").values.tolist() == [-1.5, -2.5, 3.5, 4.5, -5.5]
    further = amounts(tmp_path, [f"6.50{credit}"], like=rest)
    assert further.read("x", "number").values.tolist() == [-6.5]


@pytest.mark.parametrize(
    ("values", "warns"),
    [
        (["8.00", "3.00 Dr"], True),
        (["0.00", "3.00 DR"], False),
        (["8.00", "3.00 DR", "1.00 CR"], False),
    ],
)
def test_debits_beside_unmarked_amounts_alone_get_a_remark(tmp_path, values, warns):
    assert ("mark them CR" in (amounts(tmp_path, values).remark("x", "number") or "")) == warns


@pytest.mark.parametrize("values", [["CR 101", "DR 102"], ["12C", "14D"], ["CAD001", "CAD002"]])
def test_names_that_resemble_amounts_are_categories(tmp_path, values):
    assert column(tmp_path, values).kind == "category"


@pytest.mark.parametrize(
    ("typed", "start"),
    [
        ("2003-05-28/2003-06-02", "2003-05-28"),
        ("2003-05-28/30", "2003-05-28"),
        ("2003-05-28T09:30Z/2003-05-29T10:00Z", "2003-05-28 09:30"),
        ("2003-05-28T09:30/10:00", "2003-05-28 09:30"),
        ("28/05/2003 \N{EN DASH} 02/06/2003", "2003-05-28"),
        ("28 May 03 to 2 Jun 03", "2003-05-28"),
        ("2003-05/2003-07", "2003-05-01"),
        ("2003-05", "2003-05-01"),
        ("2003/2004", "2003-01-01"),
        ("2003", "2003-01-01"),
    ],
)
def test_a_range_of_dates_is_its_start(tmp_path, typed, start):
    kind, found = column(tmp_path, [typed, "2024-01-02", "2024-11-25"])
    assert kind == "date"
    assert found.tolist() == [pd.Timestamp(start, tz="UTC").timestamp(), *DAYS]
