"""From a file to its cells."""

import gzip
import io
import os
import pickle
import re
import tarfile
import threading
import zipfile
from datetime import date, datetime

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook
from table_forms import FORMS

from posonly._utils.errors import InputError
from posonly.files import delimited
from posonly.files.read import read_cells
from posonly.files.table import ReadOptions

BODY = "red,1.5,no\nblue,2.5,yes\nred,3.5,no\nblue,4.5,no\n"
CSV = f"g,x,y\n{BODY}"


@pytest.fixture
def read(tmp_path):
    def write_and_read(content, label="y", name="t.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_cells(path, label, ReadOptions(**options))

    return write_and_read


def columns(table):
    return table.cells.to_dict("list")


def zipped(*names):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name in names:
            archive.writestr(name, CSV)
    return buffer.getvalue()


def tarred():
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("t.csv"))
    return buffer.getvalue()


BROKEN = {
    "empty": ("", "is empty"),
    "header only": ("x,y\n", "no rows"),
    "repeated name": ("x,x,y\n1,2,3\n", "two columns named 'x'"),
    "long line": ("x,z,y\n1,2,3\n1,2,3,4\n1,2,3\n", "Line 3 .* has 4 fields"),
    "short line": ("y,x,z\n1,2,3\n1,2\n1,2,3\n", "Line 3 .* has 2 fields"),
    "bare decimal commas": ("x,y\n1,5,no\n1,7,no\n2,5,yes\n", "Line 2 .* has 3 fields"),
    "cut within quotes": ('x,y,z\n1,2,3\n1,2,"some te', "Line 3 .* check its quotes"),
    "cut load file": ("þxþ\x14þyþ\nþ1þ\x14þ2þ\nþ3þ\x14þso", "Line 3 .* never ends"),
    "short line of a load file": ("þyþ\x14þxþ\nþ1þ\x14þ2þ\nþ3þ\n", "Line 3 .* has 1 fields"),
    "BibTeX": ("% Encoding: UTF-8\n@article{key1,\n title={A}\n}\n", "is BibTeX; .* as RIS"),
    "EndNote": ("%0 Journal Article\n%T A title\n", "EndNote's tagged format"),
    "cut workbook": (b"\xd0\xcf\x11\xe0", "Cannot read"),
    "cut gzip": (gzip.compress(CSV.encode())[:-9], "Cannot read"),
    "two files": (zipped("a.csv", "b.csv"), "holds 2 files"),
    "tar": (tarred(), "in no format that posonly reads"),
    "pickle": (pickle.dumps(np.arange(100.0)), "in no format that posonly reads"),
    "JSON array": ('[{"x": 1, "y": 0}]', "is JSON, but not one object a line"),
    "JSON of two types": ('{"x": 1}\n{"x": "a"}\n', r"Column\(/x\) changed from number to string"),
}


@pytest.mark.parametrize("case", BROKEN)
def test_a_broken_file_is_refused_with_its_cause(read, case):
    content, message = BROKEN[case]
    with pytest.raises(InputError, match=message):
        read(content)


def test_the_name_of_a_file_does_not_matter(read):
    assert columns(read(CSV, name="t.csv.gz")) == columns(read(CSV))
    assert columns(read(gzip.compress(CSV.encode()), name="t.xz")) == columns(read(CSV))


def test_a_zip_file_from_a_mac(read):
    content = zipped("data/", "data/t.csv", "data/.DS_Store", "__MACOSX/data/._t.csv")
    assert columns(read(content)) == columns(read(CSV))


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_a_pipe(tmp_path, read, pack):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_bytes, args=[pack(CSV.encode())], daemon=True).start()
    assert columns(read_cells(pipe, "y", ReadOptions())) == columns(read(CSV))


@pytest.mark.parametrize(
    ("content", "garbled", "encoding"),
    [
        ("x,y\nŁódź,1\n".encode("iso8859-2"), "£ód¼", "iso8859-2"),
        (b"x,y\n" + "Пермь".encode("cp1251") + b",1\n", "Ïåðìü", "cp1251"),
    ],
)
def test_another_code_page_is_shown_as_it_was_read(read, content, garbled, encoding):
    (warning,) = read(content).warnings
    assert repr(garbled) in warning
    assert "--encoding" in warning
    table = read(content, encoding=encoding)
    assert columns(table)["x"] == [content.decode(encoding)[4:-3]]
    assert table.warnings == []


@pytest.mark.parametrize("header", ["x,y", "xx,y"])
@pytest.mark.parametrize(("word", "encoding"), [("Šťáhlavy", "cp1250"), ("München", "cp850")])
def test_a_code_page_is_not_taken_for_utf16(read, header, word, encoding):
    with pytest.raises(InputError, match="give --encoding"):
        read((f"{header}\n" + f"{word},1\n" * 20).encode(encoding))


def test_one_stray_byte_in_utf8(read):
    content = "x,y\nNîmes,1\nNîmes,0\n".encode() + "Nîmes,0\n".encode("cp1252")
    assert "'NÃ®mes'" in read(content).warnings[0]
    with pytest.raises(InputError, match=r"Line 4 .* is not utf-8"):
        read(content, encoding="utf-8")


@pytest.mark.parametrize("symbol", ["€5", "±", "™", "°C", "ÀÉÎ", "👍"])
def test_symbols_do_not_make_utf8_look_like_something_else(read, symbol):
    table = read("x\ty\n" + f"{symbol}\t1\n" * 12)
    assert set(table.cells["x"]) == {symbol}
    assert table.warnings == []


def test_a_missing_label_is_explained_by_what_may_have_been_misread(read):
    with pytest.raises(InputError, match=r"no column 'диагноз'.*--encoding"):
        read("x,диагноз\n1,2\n".encode("cp1251"), label="диагноз").find("диагноз")
    with pytest.raises(InputError, match=r"no column 'y'.*starts with numbers"):
        read("1.5,2.5\n3,4\n").find("y")


def test_numbers_may_name_columns(read):
    table = read("400.5,401.5,402.5,y\n1,2,3,no\n4,5,6,yes\n")
    assert list(table.cells) == ["400.5", "401.5", "402.5", "y"]
    assert table.warnings == []


def test_headers_that_are_hard_to_find(read):
    below_a_title = read("Export, Berlin\nMay, 2024\nx;y\n1,5;0\n2,5;1\n")
    assert list(below_a_title.cells) == ["x", "y"]
    lacking_a_name = read("a,b,,c\nr,1,n,k\ns,2,n,k\n")
    assert list(lacking_a_name.cells) == ["a", "b", "column 3", "c"]


@pytest.mark.parametrize("label", ["y", None])
@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_the_row_names_that_r_writes(read, separator, label):
    text = '"g"_"x"_"y"\n"3"_"dark red"_1.5_"no"\n"17"_NA_2_"yes"\n"20"_"red"_3_"no"\n'
    assert columns(read(text.replace("_", separator), label)) == {
        "row index": ["3", "17", "20"],
        "g": ["dark red", "NA", "red"],
        "x": ["1.5", "2", "3"],
        "y": ["no", "yes", "no"],
    }


def test_spaces_part_aligned_columns_but_not_prose(read):
    assert columns(read("  x   y\n1.5  no\n 12 yes\n")) == {"x": ["1.5", "12"], "y": ["no", "yes"]}
    assert list(read("case note\nall is well\nfever\n", label=None).cells) == ["case note"]
    assert list(read("Our visits\nseen at,x\nday 1,5\nday 2,6\n", None).cells) == ["seen at", "x"]


def test_quotes_in_plain_tsv_are_text(read):
    table = read('y\tx\n1\t"Big" pipe\n0\t"open\n0\tend\n')
    assert table.cells["x"].tolist() == ['"Big" pipe', '"open', "end"]


def test_a_quoted_cell_may_have_lines_with_commas(read):
    address = "4 Mill Lane\nYork, North Yorkshire, YO1"
    table = read(f'x,address,y\n1,"{address}",no\n2,none,yes\n')
    assert table.cells["address"].to_dict() == {2: address, 4: "none"}
    assert table.warnings == []


@pytest.mark.parametrize("separator", ["\x14", "¶"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_concordance_load_file(read, encoding, separator):
    texts = ['"Re: 6, or 7', "one®two", "þetta er þorn", "first\r\nsecond", "see ¶ 4", ""]
    rows = [["DOC", "TEXT", "y"], *([f"D{n}", text, "1"] for n, text in enumerate(texts))]
    lines = [separator.join(f"þ{cell}þ" if cell else "" for cell in row) for row in rows]
    table = read("\r\n".join(lines).encode(encoding))
    assert columns(table) == {"DOC": [f"D{n}" for n in range(6)], "TEXT": texts, "y": ["1"] * 6}
    assert table.cells.index.tolist() == [2, 3, 4, 5, 7, 8]


def test_a_row_that_is_taken_for_the_header_gets_a_warning(read):
    (warning,) = read("a,,,b\nr,,2,3\ns,4,5,6\nt,7,8,9\nu,1,2,3\n", label=None).warnings[:1]
    assert warning.startswith("Line 3 of")
    assert "give every column a name" in warning


@pytest.mark.parametrize(
    "foot",
    [
        "Total,12,\n",
        "Total,12,\nAverage,3,\n",
        "Mean:,3,0.25\nSD:,1.3,0.5\nMin,1.5,0\nMax,4.5,1\n",
        ",Grand total,12\n\nSource: the annual survey,,\n",
    ],
)
def test_totals_and_notes_below_are_left_out(read, foot):
    table = read(CSV + foot)
    assert columns(table) == columns(read(CSV))
    assert "line 6 holds totals or a note, and is left out" in table.notes


@pytest.mark.parametrize("units", [",mg/L,", "text,(kg),yes/no", "-,10^9/L,-", ",-,"])
def test_a_row_of_units_is_left_out(read, units):
    table = read(f"g,x,y\n{units}\n{BODY}")
    assert columns(table) == columns(read(CSV))
    assert "line 2 holds units or no value, and is left out" in table.notes


@pytest.mark.parametrize(
    "body",
    [
        f"{BODY}Max,7,no\n",
        f"{BODY}SD,7,yes\n",
        f"average,7,no\n{BODY}average,8,no\n",
        f"green,<LOD,\n{BODY}",
        f"green,NA,\n{BODY}",
        f"green,pending,no\n{BODY}",
    ],
)
def test_rows_that_only_resemble_margins_stay(read, body):
    assert len(read(f"g,x,y\n{body}").cells) == body.count("\n")


def test_a_file_read_in_parts_keeps_its_cells(read, monkeypatch):
    monkeypatch.setattr(delimited, "_CELLS_AT_ONCE", 12)
    frame = pd.DataFrame(np.arange(50).reshape(10, 5).astype(str)).add_prefix("gene ")
    cells = read(frame.to_csv(sep=";", index=False), label=None).cells
    assert cells.to_dict("list") == frame.to_dict("list")
    assert cells.index.tolist() == list(range(2, 12))


def test_a_workbook_with_notes_totals_and_padded_numbers(tmp_path):
    book = Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("data")
    for row in ([None, "Title"], [], [None, "code", "y"], [None, 7, "#N/A"], [None, "Total", 1]):
        sheet.append(row)
    sheet["B4"].number_format = "000"
    book.save(tmp_path / "t.xlsx")
    table = read_cells(tmp_path / "t.xlsx", "Y", ReadOptions())
    assert columns(table) == {"code": ["007"], "y": ["#N/A"]}
    book.copy_worksheet(sheet)
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(InputError, match="--sheet"):
        read_cells(tmp_path / "t.xlsx", "y", ReadOptions())
    assert len(read_cells(tmp_path / "t.xlsx", "y", ReadOptions(sheet="DATA copy")).cells) == 1


def test_a_workbooks_carriage_returns(tmp_path):
    frame = pd.DataFrame({"x": ["one\r\ntwo", "three"], "y": [1, 0]})
    frame.to_excel(tmp_path / "t.xlsx", index=False, engine="xlsxwriter")
    assert columns(read_cells(tmp_path / "t.xlsx", "y", ReadOptions())) == frame.to_dict("list")


def test_nothing_of_a_workbook_or_parquet_file_is_lost(tmp_path):
    times = [date(2024, 1, 2), datetime(2024, 1, 2, 13, 45)]
    frame = pd.DataFrame({"y": ["=1+1", "a"], "at": times}, index=["g1", "g2"])
    frame.to_excel(tmp_path / "t.xlsx", index=False, engine="openpyxl")
    assert columns(read_cells(tmp_path / "t.xlsx", "y", ReadOptions())) == frame.to_dict("list")
    frame[["y"]].to_parquet(tmp_path / "t.parquet")
    cells = read_cells(tmp_path / "t.parquet", "y", ReadOptions()).cells
    assert cells["row index"].tolist() == ["g1", "g2"]


def with_replaced(workbook, replacements):
    buffer = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(workbook)) as old, zipfile.ZipFile(buffer, "w") as new:
        for name in old.namelist():
            part = old.read(name)
            for pattern, replacement in replacements.items():
                part = re.sub(pattern, replacement, part)
            new.writestr(name, part)
    return buffer.getvalue()


ODD_WORKBOOKS = {
    "strict": {
        rb"schemas.open\w+.org/(spreadsheetml|officeDocument)/2006": rb"purl.oclc.org/ooxml/\1"
    },
    "an empty fill": {rb"<fill>.*?</fill>": b"<fill/>"},
    "a colour by name": {rb'<color theme="1" ?/>': b'<color rgb="black"/>'},
    "a misspelt attribute": {rb"<cellStyle ": b'<cellStyle biltinId="0" '},
    "no such font family": {rb'<family val="2"': b'<family val="34"'},
}


@pytest.mark.parametrize("kind", ODD_WORKBOOKS)
def test_a_workbook_of_another_writer(read, kind):
    days = [datetime(2024, 1, 2, 8), datetime(2024, 3, 4, 9)]
    frame = pd.DataFrame({"code": ["007", "NA"], "x": [1.5, 2], "day": days, "y": [1, 0]})
    table = read(with_replaced(FORMS["xlsx"](frame), ODD_WORKBOOKS[kind]))
    assert columns(table) == frame.to_dict("list")
    assert "its styles cannot be read, so numbers have no leading zeros" in table.notes


def test_a_sheet_that_is_not_read_is_named(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx", engine="openpyxl") as book:
        frame = pd.DataFrame({"x": [1, 2], "y": [1, 0]})
        frame.to_excel(book, sheet_name="first", index=False)
        frame.to_excel(book, sheet_name="more", index=False, header=False)
    table = read_cells(tmp_path / "t.xlsx", "y", ReadOptions())
    assert table.notes == ["sheet 'first'", "what is on 'more' is left out"]


@pytest.mark.parametrize("version", [114, 118])
def test_stata_value_labels_that_repeat_or_cover_some_values(read, version):
    frame = pd.DataFrame(
        {"job": [1, 2, 3], "pay": [12.5, 999, np.nan], "age": [30, 41, 52], "y": [0, 1, 1]}
    )
    labels = {"job": {1: "other", 2: "other", 3: "clerk"}, "pay": {999: "refused"}, "age": {9: "?"}}
    buffer = io.BytesIO()
    frame.to_stata(buffer, write_index=False, version=version, value_labels=labels)
    # Stata names a set of labels apart from the columns that use it.
    names = iter([b"job", b"set", b"set"])
    content = re.sub(b"job", lambda _: next(names), buffer.getvalue())
    assert columns(read(content)) == {
        "job": ["other", "other", "clerk"],
        "pay": ["12.5", "refused", None],
        "age": [30, 41, 52],
        "y": [0, 1, 1],
    }
