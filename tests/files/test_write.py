"""A written table opens with its values, or is refused before any work."""

import csv
import gc
import gzip
import io
import shutil
import subprocess
import tempfile
import zipfile
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from itertools import product
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from python_calamine import CalamineWorkbook

from posonly._utils.errors import InputError
from posonly.files import write
from posonly.files.write import check_fits, write_table

WORKBOOK = Path("out.xlsx")
LONGEST = 32_767
TEXTS = [
    *("a\ufffeb", "a\uffffb", "a\x00b", "a\x01b", "a\x1bb", "a\rb", "a\nb", "a\tb", " a ", " "),
    *("_x0041_", "_x000D_", "Cost_x0020__x0028_", "<r>a</r>", "<r><t>&</r>", "&amp;", "😀"),
    *("=1+1", "{=1+1}", "#N/A", "https://example.invalid/", "TRUE"),
    *("007", "1e3", "1.50", "1234567890123456", "1\N{ARABIC-INDIC DIGIT THREE}"),
]
WRITTEN_AS_TEXT = [
    *(np.inf, -np.inf, 10**15 + 1, 10**400, Decimal("0.1234567890123456"), b"\xff\x00"),
    *(date.min, date(1850, 5, 6), date(1899, 12, 31), date(1900, 2, 28), datetime(1900, 1, 1, 12)),
    *(datetime.max, time.max, datetime(2024, 1, 2, tzinfo=UTC), time(1, tzinfo=UTC)),
    *(pd.Timestamp(np.datetime64(day, "s")) for day in ("12000-01-01", "-0100-01-01")),
    *(pd.Timedelta(hours=-1), pd.Timedelta(days=50_000), timedelta.max),
]
# Each value, what a program reads, and what a spreadsheet shows.
TYPED = [
    (True, True, "TRUE"),
    (-3, -3.0, "-3"),
    ("0.25", 0.25, "0.25"),
    (Decimal("1.500000000000000000"), 1.5, "1.5"),
    (date(1900, 3, 1), date(1900, 3, 1), "1900-03-01"),
    (date.max, date.max, "9999-12-31"),
    (pd.Timestamp("2024-01-02 13:04:05"), datetime(2024, 1, 2, 13, 4, 5), "2024-01-02 13:04:05"),
    (time(13, 2, 3), time(13, 2, 3), "13:02:03"),
    (timedelta(hours=30), timedelta(hours=30), "30:00:00"),
    (pd.Timedelta(days=49_000), timedelta(days=49_000), "1176000:00:00"),
    *((empty, "", "") for empty in (None, "", np.nan, pd.NA, pd.NaT)),
]
CASES = [*TYPED, *((value, str(value), str(value)) for value in TEXTS + WRITTEN_AS_TEXT)]


def column_of(values, name="a"):
    """A second column keeps a row from being empty."""
    frame = pd.DataFrame({0: pd.Series(values, dtype=object), 1: "end"})
    return frame.set_axis(pd.Index([name, "z"], dtype=object), axis=1)


def written(frame, folder):
    path = folder / WORKBOOK
    check_fits(path, frame)
    write_table(frame, path, path)
    return path


def read_back(path):
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            ElementTree.fromstring(archive.read(name))  # calamine forgives what Excel does not
    return CalamineWorkbook.from_path(path).get_sheet_by_name("ranking").to_python()


@pytest.mark.parametrize(("value", "read", "_"), CASES, ids=[ascii(c[0])[:40] for c in CASES])
def test_a_cell_is_read_back(tmp_path, value, read, _):
    found = read_back(written(column_of([value]), tmp_path))[1][0]
    assert (type(found), found) == (type(read), read)


def test_a_header_is_read_back(tmp_path):
    frame = pd.DataFrame([range(len(TEXTS))], columns=TEXTS)
    assert read_back(written(frame, tmp_path))[0] == TEXTS


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_a_spreadsheet_shows_every_value(tmp_path):
    values, _, shown = zip(*CASES, strict=True)
    path = written(column_of(values, name="a\x01"), tmp_path)
    own_profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    as_utf8 = "csv:Text - txt - csv (StarCalc):44,34,76"
    command = ["soffice", own_profile, "--headless", "--convert-to", as_utf8, path.name]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    with path.with_suffix(".csv").open(encoding="utf-8", newline="") as file:
        assert [row[0] for row in csv.reader(file)] == ["a\x01", *shown]


def test_text_is_no_formula_or_link(tmp_path):
    with zipfile.ZipFile(written(column_of(TEXTS), tmp_path)) as archive:
        sheet = ElementTree.fromstring(archive.read("xl/worksheets/sheet1.xml"))
    assert {cell.get("t") for cell in sheet.findall(".//{*}c")} == {"inlineStr"}
    assert sheet.findall(".//{*}f") + sheet.findall(".//{*}hyperlink") == []


def test_text_like_a_workbooks_codes_is_kept_or_refused(tmp_path):
    pieces = ["_", "x0041", "_x005F", "\r", "\n", "\uffff"]
    texts = ["".join(chosen) for chosen in product(pieces, repeat=5)]
    kept = list(filter(write._is_writable, texts))
    assert len(kept) > len(texts) / 2
    assert [row[0] for row in read_back(written(column_of(kept), tmp_path))[1:]] == kept


@pytest.mark.parametrize(
    "text",
    ["a\ud800", "_x0041_x0042_", "_x0041\r", "a" * (LONGEST + 1), "😀" * (LONGEST // 2 + 1)],
    ids=["surrogate", "two codes", "code and control", "long", "long in UTF-16"],
)
def test_text_that_would_change_is_refused_early(text):
    for frame in (column_of([text]), column_of([1], name=text)):
        with pytest.raises(InputError, match="has text that no workbook can hold") as refusal:
            check_fits(WORKBOOK, frame)
        assert len(str(refusal.value)) < 200
        check_fits(Path("out.parquet"), frame)


def test_a_date_beyond_pythons_is_refused_early():
    days = pd.Series(pa.array([4_000_000], pa.date32()), dtype=pd.ArrowDtype(pa.date32()))
    with pytest.raises(InputError, match="'day' has a date or duration"):
        check_fits(WORKBOOK, days.to_frame("day"))


def test_the_longest_text_is_kept_and_a_longer_reason_cut(tmp_path):
    text = "\x01" * LONGEST
    frame = column_of([text], name=text)
    check_fits(WORKBOOK, frame)
    write_table(frame.assign(reasons=f"{text} is high"), WORKBOOK, tmp_path / WORKBOOK)
    assert read_back(tmp_path / WORKBOOK) == [[text, "z", "reasons"], [text, "end", text]]


def test_a_workbook_refuses_more_columns_than_excel_holds(tmp_path):
    widest = pd.DataFrame(np.zeros((1, 16_380)))
    with pytest.raises(InputError, match="16,384 columns"):
        check_fits(WORKBOOK, widest.assign(more=0))
    check_fits(WORKBOOK, widest)
    ranked = widest.assign(status="known", score=1, predicted=1, reasons="a")
    write_table(ranked, WORKBOOK, tmp_path / WORKBOOK)
    assert read_back(tmp_path / WORKBOOK)[1][-1] == "a"


def test_rows_are_never_left_out(tmp_path):
    frame = pd.DataFrame({"a": np.zeros(1_048_576)})
    check_fits(WORKBOOK, frame[1:])
    with pytest.raises(InputError, match="1,048,575 rows"):
        check_fits(WORKBOOK, frame)
    with pytest.raises(InputError, match="1,048,575 rows"):
        write_table(frame, WORKBOOK, tmp_path / WORKBOOK)


def test_a_workbook_may_be_gzipped(tmp_path):
    write_table(column_of(["b"]), Path("out.xlsx.gz"), tmp_path / "packed")
    content = io.BytesIO(gzip.decompress((tmp_path / "packed").read_bytes()))
    sheet = CalamineWorkbook.from_filelike(content).get_sheet_by_index(0)
    assert sheet.to_python() == [["a", "z"], ["b", "end"]]


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_an_interrupted_workbook_leaves_no_rows_behind(tmp_path, monkeypatch):
    class Interrupting:
        def __str__(self):
            raise KeyboardInterrupt

    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with pytest.raises(KeyboardInterrupt):
        write_table(column_of(["b", Interrupting()]), WORKBOOK, tmp_path / WORKBOOK)
    assert list(tmp_path.iterdir()) == [tmp_path / WORKBOOK]
    gc.collect()  # XlsxWriter left a file open, whose warning must not fall into another test


CELLS = [
    *("1", "-20", "+3", "007", "0", "1e3", "-999", "NA", "", "inf", " 4", "x"),
    *("0.5", "1.250", "12.345e2", "0.125", "1234.567", "0.1234567890123456789"),
    *("0,5", "1,250", "12,345", "0,125", "1,234.5"),
]
FORMULAS = ["=1+1", "-1+2", "@a", " =1", "\t1"]


@pytest.mark.parametrize("cell", [*CELLS, *FORMULAS, None, "a\n=1", "-"])
def test_a_cell_is_defused_if_a_spreadsheet_would_run_it(tmp_path, cell):
    path = tmp_path / "out.csv"
    write_table(pd.DataFrame({"x": ["1", cell], "y": "a"}, dtype="string[pyarrow]"), path, path)
    expected = f"'{cell}" if cell in FORMULAS else cell or ""
    assert pd.read_csv(path, dtype=str, na_filter=False).x.tolist() == ["1", expected]


@pytest.mark.parametrize("separator", ",\t")
@pytest.mark.parametrize("names", [["text"], ["float"], slice(None)])
def test_delimited_text_is_as_pandas_writes_it(tmp_path, monkeypatch, separator, names):
    monkeypatch.setattr("posonly.files.csv_output.CELLS_AT_ONCE", 1000)
    rng = np.random.default_rng(0)
    floats = rng.normal(size=900) * 10.0 ** rng.integers(-9, 22, 900)
    floats = np.r_[floats, floats.round(), 0.0, -0.0, np.inf, -np.inf, np.nan, 1e-4, 1e16, 1e15]
    texts = ["a,b", "a\tb", 'a "b"', "a\nb", "a\rb", " é ", "", None]
    frame = pd.DataFrame({"float": floats, "text": np.resize(texts, len(floats))}).assign(
        narrow=floats.astype(np.float32),
        stored=pd.array(floats, "double[pyarrow]"),
        whole=pd.array(np.resize([-5, 2**62, None], len(floats)), "int64[pyarrow]"),
        truth=floats > 0,
        **{"a, b": 1},
    )
    frame = frame.loc[:, names]
    path = tmp_path / ("out.csv" if separator == "," else "out.tsv")
    write_table(frame, path, path)
    expected = frame.to_csv(sep=separator, index=False, lineterminator="\r\n")
    assert path.read_bytes() == expected.encode()


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (
            [date(2024, 1, 2), datetime(2024, 1, 2, 13, 45)],
            ["2024-01-02 00:00:00", "2024-01-02 13:45:00"],
        ),
        ([date(2024, 1, 2), 5], ["2024-01-02", "5"]),
        ([2.5, True], ["2.5", "True"]),
        ([2.5, 1], ["2.5", "1.0"]),
    ],
)
def test_parquet_keeps_the_values_of_a_column_of_mixed_types(tmp_path, values, expected):
    path = tmp_path / "out.parquet"
    write_table(pd.DataFrame({"x": values}, dtype=object), path, path)
    assert list(map(str, pd.read_parquet(path).x)) == expected
