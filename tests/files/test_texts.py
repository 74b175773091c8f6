"""Work on whole arrays and blocks gives what work on each cell or column would."""

import csv
import re
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from numpy.testing import assert_array_equal

from posonly._utils.errors import InputError
from posonly.files import cells, lines, parse, table, texts
from posonly.files.parse import ColumnReader
from posonly.files.read import read_cells, read_table
from posonly.files.table import RawTable, ReadOptions
from posonly.files.texts import STABLE, TEXT, Texts

POOLS = [
    ["1", "20", "-3", "0", "-9"],
    ["1.250", "7.125", "12.500"],
    ["0.5", "1,234.5", "2e-3", " 7", "inf"],
    ["0,5", "1.234,5", "12"],
    ["007", "12", "038.9"],
    ["1", "1,2", "2,3"],
    ["$5", "(3)", "4-", "$-"],
    ["3 kg", "4 kg", "70 kg"],
    ["2 days", "1 day"],
    ["1.50 D", "2.25 C"],
    ["1.50 DR", "2.25"],
    ["2024-01-02", "2023-12-31 10:00", "2020"],
    ["31/01/24", "02/03/99"],
    ["10:30", "59:30", "1:02:10"],
    ["North", "north ", "NORTH.", "Zürich"],
    ["US", "DE", "NA"],
]
STRAYS = ["", "NA", "-", "<LOD", "A512", "-9999", "2024-02-30", "5 g", "-8"]


def drawn(rng, pieces, most, count):
    return ["".join(rng.choice(pieces, rng.integers(most + 1))) for _ in range(count)]


def test_shapes(monkeypatch):
    monkeypatch.setattr(texts, "_SHAPES_AT_ONCE", 70)
    typed = drawn(np.random.default_rng(0), list("00159.é/:"), 6, 500)
    shapes = Texts(pa.array(["5", *typed], TEXT)[1:]).shapes
    assert shapes.tolist() == [re.sub(r"[1-9]|(?<=\d)0", "1", text) for text in typed]


def test_columns_keep_their_own_texts_and_totals():
    some = Texts(pa.array(list("abaabc"), TEXT), [0, 3, 0, 3, 0])
    distinct, positions = some.distinct()
    assert distinct.array.tolist() == list("ababc")
    assert distinct.sizes.tolist() == [0, 2, 0, 3, 0]
    assert positions.tolist() == [0, 1, 0, 2, 3, 4]
    assert some.total(some.fit("a")).tolist() == [0, 2, 0, 1, 0]
    assert some.all(some.fit("a|b")).tolist() == [True, True, True, False, True]


def test_a_null_is_empty_whatever_it_hides():
    column = texts.with_nulls(pa.array(["a", "b"], TEXT), np.array([True, False]))
    assert Texts.of_columns([column]).array.tolist() == ["a", ""]


def test_stable_characters_need_no_normalising():
    stable = re.findall(f"[{STABLE}]", "".join(map(chr, range(0x3000))))
    assert all(unicodedata.is_normalized("NFKC", f"e{each}") for each in stable)
    assert not any(each.isspace() or unicodedata.combining(each) for each in stable)


def outcome(reader, name):
    try:
        kind, values = reader.read(name)
    except InputError as error:
        return str(error)
    return kind, repr(values.tolist()), reader.remark(name, kind)


@pytest.mark.parametrize("missing", [[], ["-9"]])
def test_a_column_is_read_alike_in_a_block_and_by_its_distinct_texts(monkeypatch, missing):
    rng = np.random.default_rng(len(missing))
    columns = {}
    for place, pool in enumerate(POOLS * 2):
        columns[f"c{place}"] = [*rng.choice(pool, 39), rng.choice([*pool, *STRAYS])]
    raw = RawTable(Path("t.csv"), pd.DataFrame(columns, dtype="string[pyarrow]"), ",")
    reader = ColumnReader(raw, ReadOptions(missing=missing))
    together = [outcome(reader, name) for name in columns]

    monkeypatch.setattr(parse, "CELLS_AT_ONCE", 1)
    monkeypatch.setattr(cells, "_may_be_plain", lambda columns, missing: np.array([False]))
    reader = ColumnReader(raw, ReadOptions(missing=missing))
    assert together == [outcome(reader, name) for name in columns]


def test_a_long_column_is_not_judged_by_its_sample(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("x,y\n" + "1.5,2\n" * 10_001 + "1.5 m,007\n" + "2.5,3\n" * 50)
    reader = ColumnReader(read_cells(path, None, ReadOptions()), ReadOptions())
    assert reader.kind("y") == "category"
    with pytest.raises(InputError, match=r"'1.5 m' \(line 10003"):
        reader.read("x")


@pytest.mark.parametrize("separator", ",\t ")
@pytest.mark.parametrize("skips_spaces", [False, True])
def test_pyarrow_splits_regular_lines_as_the_csv_module_does(monkeypatch, separator, skips_spaces):
    monkeypatch.setattr(lines, "_BYTES_SEARCHED_AT_ONCE", 8)
    monkeypatch.setattr(lines, "_BYTES_PARSED_AT_ONCE", 500)
    rng = np.random.default_rng(0)
    pieces = ["a", "é", " ", '"', '"b"', "\ufeff", "\0", separator, separator, separator]
    text = "".join(line + rng.choice(["\n", "\r\n", "\r"]) for line in drawn(rng, pieces, 7, 3000))
    dialect = csv.excel()
    dialect.delimiter, dialect.skipinitialspace, dialect.strict = separator, skips_spaces, True

    found = lines.Lines(text.encode())
    assert list(found) == text.splitlines(keepends=True)
    is_regular = found.are_regular(dialect, 3)
    parsed = pa.concat_tables(found.parsed(is_regular, separator, 3)).to_pylist()
    expected = csv.reader(map(found.__getitem__, np.flatnonzero(is_regular)), dialect)
    assert len(parsed) > 5
    assert [list(row.values()) for row in parsed] == list(expected)


def test_irregular_rows_far_down_keep_their_places(tmp_path):
    rows = [f"{number},plain\n" for number in range(600)]
    rows[300] = '300,"two\nlines"\n'
    rows[400] = '\n400,"a stray\n'
    path = tmp_path / "t.csv"
    path.write_text("n,text\n" + "".join(rows))
    raw = read_cells(path, None, ReadOptions())
    assert raw.cells["n"].tolist() == list(map(str, range(600)))
    assert raw.cells.loc[[302, 304, 404], "text"].tolist() == ["two\nlines", "plain", '"a stray']
    assert raw.notes[-1] == "a stray quote on line 404 is read as text"

    path.write_text("n,text\n" + "".join(rows) + "1,2,3\n")
    with pytest.raises(InputError, match=r"Line 604 .* has 3 fields"):
        read_cells(path, None, ReadOptions())


@pytest.mark.parametrize("kind", [pa.date32(), pa.timestamp("ns"), pa.timestamp("ms", "+02:00")])
def test_stored_dates_are_read_as_typed_ones(tmp_path, kind):
    days = np.array(["1900-01-01", "NaT", "2024-02-29"], "datetime64[s]")
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"day": pa.array(days).cast(kind), "n": [1, 2, 3]}), path)
    assert_array_equal(read_table(path)["day"], days)
    first = str(read_cells(path, None, ReadOptions()).cells["day"].iloc[0])
    assert read_table(path, missing=first)["day"].isna().tolist() == [True, True, False]


@pytest.mark.parametrize("start", ["short", None])
def test_long_texts_far_down_in_parquet_count_towards_the_limit(tmp_path, monkeypatch, start):
    path = tmp_path / "t.parquet"
    pq.write_table(pa.table({"x": [start] * 1000 + ["text " * 200] * 1000}), path)
    monkeypatch.setitem(table.LIMITS, "bytes unpacked", 500_000)
    with pytest.raises(InputError, match="bytes unpacked"):
        read_table(path)


@pytest.mark.parametrize(
    "form", ["{}", "C{:07}", "é{:x}", "{} claim of the north", "from {} to here"]
)
@pytest.mark.parametrize("repeated", [0, 1500, 11_999])
def test_a_single_repeat_shows_in_a_long_column_of_ids(form, repeated):
    ids = ["", *map(form.format, range(11_999))]
    ids.insert(5000, ids[repeated])
    array = pa.array(["cut off", *ids], TEXT)[1:]
    distinct, codes = Texts(array).distinct()
    assert distinct.array.tolist() == list(dict.fromkeys(ids))
    assert distinct.array.take(codes).tolist() == ids


@pytest.mark.parametrize("form", ["{}", "C{:07}", "é{:x}", "{} claim of the north"])
def test_a_long_column_of_ids_needs_no_hashing(form):
    assert not texts._may_repeat(pa.array(map(form.format, range(12_000)), TEXT)).any()


@pytest.mark.parametrize("form", ["{}", "at {} to here"])  # in the second, unequal texts share ends
@pytest.mark.parametrize("n_possible", [9000, 200_000])  # so most repeat, or few
def test_long_columns_with_late_repeats_keep_each_text_once(form, n_possible):
    rng = np.random.default_rng(0)
    numbers = [*range(1000), *rng.integers(0, n_possible, 11_000)]
    cells = list(map(form.format, numbers))
    distinct, codes = Texts(pa.array(cells, TEXT), [7000, 5000]).distinct()
    assert distinct.array.tolist() == [*dict.fromkeys(cells[:7000]), *dict.fromkeys(cells[7000:])]
    assert distinct.array.take(codes).tolist() == cells
