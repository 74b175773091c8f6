import gzip

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from openpyxl import Workbook

from posonly._utils import InputError
from posonly.files import ColumnReader, ReadOptions, _reading, read_table

DAYS = pd.to_datetime(["2024-01-02", "2024-11-25"], utc=True).map(pd.Timestamp.timestamp)


def read(tmp_path, content, **options):
    path = tmp_path / "t.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_table(path, "y", ReadOptions(**options))


def column(tmp_path, values, separator=";", **options):
    text = f"x{separator}y\n" + "".join(f'"{value}"{separator}1\n' for value in values)
    return ColumnReader(read(tmp_path, text, **options), ReadOptions(**options)).read("x")


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["1,234.5", "-2", "1e3", "+.5"], [1234.5, -2, 1000, 0.5]),
        (["1.234,5", "0,25", "1.000"], [1234.5, 0.25, 1000]),
        (["1\u202f234,5", "1'000", "(3)", "4-", "\u22125"], [1234.5, 1000, -3, -4, -5]),
        (["$1,234,567", "12,34,567", " 7 "], [1234567, 1234567, 7]),
        (["0.125", "1.250"], [0.125, 1.25]),
        (["3 kg", "4,5 kg"], [3, 4.5]),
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


def test_a_stray_word_among_numbers_is_named(tmp_path):
    with pytest.raises(InputError, match=r"'oops' \(line 32.*--missing"):
        column(tmp_path, [*range(30), "oops"])
    assert column(tmp_path, [*range(30), "oops"], missing=["Oops"]).values.isna().sum() == 1


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("x,y\n", "no rows"),
        ("x,x,y\n1,2,3\n", "two columns named 'x'"),
        ("x,z,y\n1,2,3\n1,2,3,4\n1,2,3\n", "Line 3 .* has 4 fields"),
        ("y,x,z\n1,2,3\n1,2\n1,2,3\n", "Line 3 .* has 2 fields"),
        ('x,y,z\n1,2,3\n1,2,"3\n4,5,6\n7,8,9\n', "Line 3 .* check its quotes"),
        ('x,y,z\n1,2,3\n1,2,"3\n4,5,6\n7,8,9"\n', "Line 3 .* opens a quote"),
        ('y,x\n1,a\n0,"b\n0,c\n', "Line 3 .* check its quotes"),
        ("1.5,2.5\n3,4\n", "add a first row"),
        (b"x,y\n\xef\xf0\xe8\xe2\xe5\xf2,1\n", "--encoding"),
        (b"\xd0\xcf\x11\xe0", "save it as .xlsx"),
        (gzip.compress(b"x,y\n1,2\n")[:-9], "Cannot read"),
        (",".join(f"c{n}" for n in range(50_001)), "more than 50,000 columns"),
    ],
    ids=range(13),
)
def test_broken_files(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_the_size_limit_counts_unpacked_bytes(tmp_path, monkeypatch):
    monkeypatch.setattr(_reading, "MAX_BYTES", 1000)
    with pytest.raises(InputError, match="bytes unpacked"):
        read(tmp_path, gzip.compress(b"x,y\n" * 1000))


def test_a_workbook_with_notes_totals_and_padded_numbers(tmp_path):
    book = Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("data")
    for row in ([None, "Title"], [], [None, "code", "y"], [None, 7, 1], [None, "Total", 1]):
        sheet.append(row)
    sheet["B4"].number_format = "000"
    book.save(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx", "Y", ReadOptions())
    assert table.cells.to_dict("list") == {"code": ["007"], "y": ["1"]}
    book.copy_worksheet(sheet)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="--sheet"):
        read_table(tmp_path / "t.xlsx", "y", ReadOptions())


def test_quotes_in_plain_tsv_are_text(tmp_path):
    table = read(tmp_path, 'y\tx\n1\t"Big" pipe\n0\t"open\n0\tend\n')
    assert table.cells["x"].tolist() == ['"Big" pipe', '"open', "end"]


def test_headers_that_are_hard_to_find(tmp_path):
    below_a_title = read(tmp_path, "Export, Berlin\nMay, 2024\nx;y\n1,5;0\n2,5;1\n")
    assert list(below_a_title.cells) == ["x", "y"]
    lacking_a_name = read(tmp_path, "a,b,,c\nr,1,n,k\ns,2,n,k\n")
    assert list(lacking_a_name.cells) == ["a", "b", "column 3", "c"]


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


def test_nothing_of_a_workbook_or_parquet_file_is_lost(tmp_path):
    times = pd.to_datetime(["2024-01-02 00:00", "2024-01-02 13:45"])
    frame = pd.DataFrame({"y": ["=1+1", "a"], "at": times}, index=["g1", "g2"])
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    native = read_table(tmp_path / "t.xlsx", "y", ReadOptions()).native
    assert native.to_dict("list") == frame.to_dict("list")
    frame.to_parquet(tmp_path / "t.parquet")
    cells = read_table(tmp_path / "t.parquet", "y", ReadOptions()).cells
    assert cells["row index"].tolist() == ["g1", "g2"]
