"""The quick ways for wide tables give what the general ways do."""

import numpy as np
import pandas as pd
import pytest

from posonly._utils import InputError
from posonly.files import (
    ColumnReader,
    ReadOptions,
    _delimited,
    _plain_numbers,
    _writing,
    check_fits,
    read_table,
)

CELLS = [
    *("1", "-20", "+3", "007", "0", "1e3", "-999", "NA", "", "inf", " 4", "x"),
    *("0.5", "1.250", "12.345e2", "0.125", "1234.567", "0.1234567890123456789"),
    *("0,5", "1,250", "12,345", "0,125", "1,234.5"),
]


def readings(path, options):
    reader = ColumnReader(read_table(path, None, options), options)
    found = []
    for name in reader.table.cells:
        try:
            kind, values = reader.read(name)
            found.append((kind, list(map(str, values))))
        except InputError as error:
            found.append(str(error))
    return found


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("given", [{}, {"decimal": "comma"}, {"missing": ["-999"]}])
def test_plain_numbers_are_read_as_any_others(tmp_path, monkeypatch, separator, given):
    rng = np.random.default_rng(0)
    path = tmp_path / "t.csv"
    options = ReadOptions(separator=separator, **given)
    for _ in range(4):
        frame = pd.DataFrame(rng.choice(CELLS, (2, 3)), columns=["a", "b", "c"])
        frame.assign(d=["1,250", "2"], e=["1.250", "2"]).to_csv(path, sep=separator, index=False)
        quick = readings(path, options)
        with monkeypatch.context() as patch:
            patch.setattr(_plain_numbers, "_MOST_ROWS", 0)
            assert quick == readings(path, options)


@pytest.mark.parametrize("most_columns_in_pieces", [1, 1000])
def test_a_file_read_in_parts_keeps_its_cells(tmp_path, monkeypatch, most_columns_in_pieces):
    monkeypatch.setattr(_delimited, "_CELLS_AT_ONCE", 12)
    monkeypatch.setattr(_delimited, "_BYTES_FOR_SEPARATOR", 3)
    monkeypatch.setattr(_delimited, "_MOST_COLUMNS_IN_PIECES", most_columns_in_pieces)
    frame = pd.DataFrame(np.arange(50).reshape(10, 5).astype(str)).add_prefix("gene ")
    frame.to_csv(tmp_path / "t.csv", sep=";", index=False)
    cells = read_table(tmp_path / "t.csv", None, ReadOptions()).cells
    assert cells.to_dict("list") == frame.to_dict("list")
    assert cells.index.tolist() == list(range(2, 12))


@pytest.mark.parametrize("cell", [*CELLS, None, "=1+1", "-1+2", "@a", " =1", "\t1", "a\n=1", "-"])
def test_a_short_column_is_defused_as_a_long_one(monkeypatch, cell):
    column = pd.Series(["1", cell], dtype="string[pyarrow]")
    quick = _writing._defused(column).to_csv()
    monkeypatch.setattr(_writing, "_SHORT_COLUMN", 0)
    assert quick == _writing._defused(column).to_csv()


def test_a_workbook_refuses_more_columns_than_excel_holds(tmp_path):
    with pytest.raises(InputError, match="16,384 columns"):
        check_fits(tmp_path / "out.xlsx", pd.DataFrame(np.zeros((1, 16_383))))


def test_of_columns_without_digits_only_infinities_are_numbers(tmp_path):
    (tmp_path / "t.csv").write_text("a,b,c\nAA,Inf,info\nAB,-INF,inf\n")
    found = readings(tmp_path / "t.csv", ReadOptions())
    assert [kind for kind, _ in found] == ["category", "number", "category"]
