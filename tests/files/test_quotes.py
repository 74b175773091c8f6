"""Whatever its quotes, a table is read whole or refused with the line."""

import csv
import io

import numpy as np
import pytest

from posonly._utils.errors import InputError
from posonly.files.read import read_cells
from posonly.files.table import ReadOptions

SEPARATORS = ["\t", ",", ";", "|"]
HEADER = ["id", "place", "depth", "remark", "y"]


@pytest.fixture
def read(tmp_path):
    def write_and_read(text, label="y"):
        (tmp_path / "t").write_bytes(text.encode())
        return read_cells(tmp_path / "t", label, ReadOptions())

    return write_and_read


def rows_with(cells, n_rows=12):
    rows = [[str(n), "old road", f"{n}.5", "dry", "yes" * (n % 2)] for n in range(n_rows)]
    for (row, column), text in cells.items():
        rows[row][column] = text
    return rows


def unquoted(rows, separator, end="\n"):
    return "".join(separator.join(row) + end for row in [HEADER, *rows])


STRAYS = {
    "closed by seconds of arc": {(2, 1): '"Mill Creek', (8, 1): "at 12' 30\""},
    "closed on the next line": {(2, 1): '"Mill Creek', (3, 1): "at 12' 30\""},
    "closed in a later column": {(2, 1): '"Mill Creek', (8, 3): 'pipe 6"'},
    "closed in an earlier column": {(2, 3): '"wet', (8, 1): 'pipe 6"'},
    "never closed": {(2, 1): '"Mill Creek'},
    "in the first row": {(0, 1): '"Mill Creek', (11, 1): 'pipe 6"'},
    "in the last row": {(11, 3): '"wet'},
    "in the last column": {(2, 4): '"yes', (8, 4): 'no"'},
    "ditto marks": {(3, 1): '"', (4, 1): '"', (5, 1): '"', (9, 1): '"'},
    "around a word": {(2, 1): '"Big" pipe'},
    "beside a padded quote": {(1, 1): 'pipe 6" ', (4, 3): '"wet'},
}


@pytest.mark.parametrize("label", ["y", None])
@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize("separator", SEPARATORS)
@pytest.mark.parametrize("case", STRAYS)
def test_stray_quotes_are_text(read, case, separator, end, label):
    rows = rows_with(STRAYS[case])
    table = read(unquoted(rows, separator, end), label)
    assert table.cells.to_numpy().tolist() == rows
    assert table.cells.index.tolist() == list(range(2, 14))
    first_line = min(row for (row, _), text in STRAYS[case].items() if text[0] == '"') + 2
    assert f" {first_line}" in table.notes[-1]
    assert table.warnings == []


def test_two_stray_quotes_in_one_line_of_tabs(read):
    rows = rows_with({(2, 1): '"Mill Creek', (2, 3): 'pipe 6"'})
    assert read(unquoted(rows, "\t")).cells.to_numpy().tolist() == rows


def test_a_stray_quote_among_true_ones(read):
    cells = {(1, 1): '"two\nlines"', (3, 1): '"Mill Creek', (3, 3): '"wet, ""very"""'}
    table = read(unquoted(rows_with(cells | {(6, 3): '"dry, windy"'}), ","))
    assert table.cells["place"].tolist()[1:4] == ["two\nlines", "old road", '"Mill Creek']
    assert table.cells["remark"].tolist()[3:7] == ['wet, "very"', "dry", "dry", "dry, windy"]


def test_a_broken_row_within_stray_quotes_is_named(read):
    rows = rows_with({(1, 1): '"Mill Creek', (5, 1): "east, west", (9, 1): 'pipe 6"'})
    with pytest.raises(InputError, match=r"Line 7 .* has 6 fields"):
        read(unquoted(rows, ","))


def test_lines_that_may_be_one_cell_stay_so_with_a_warning(read):
    table = read('x,z,y\n1,a,no\n2,"b,no\n3,c",no\n4,d,yes\n')
    assert table.cells["z"].tolist() == ["a", "b,no\n3,c", "d"]
    (warning,) = table.warnings
    assert warning.startswith("Line 3")
    assert "ends on line 4" in warning


def test_prose_whose_commas_fall_like_those_of_rows_is_one_cell(read):
    text = "Dear all, hello\nfirst, second, third\nyours, truly"
    table = read(f'x,z,y\n1,a,no\n2,"{text}",no\n3,d,yes\n')
    assert table.cells["z"].tolist() == ["a", text, "d"]
    assert table.warnings == []


@pytest.mark.parametrize("separator", SEPARATORS)
def test_random_quotes_lose_no_row(read, separator):
    rng = np.random.default_rng(0)
    texts = ['"', '"open', 'shut"', 'in"side', '"Big" pipe', 'the "Big"', '""']
    for _ in range(60):
        places = zip(rng.choice(12, 4, replace=False), rng.integers(1, 4, 4), strict=True)
        rows = rows_with({place: rng.choice(texts) for place in places})
        cells = read(unquoted(rows, separator)).cells
        assert cells["id"].tolist() == [row[0] for row in rows]


@pytest.mark.parametrize("separator", SEPARATORS)
def test_what_is_quoted_by_the_rules_comes_back(read, separator):
    rng = np.random.default_rng(0)
    pieces = ["word", "1,200", ", ", "; ", '"', "\n", "\n\n", "\r\n", " "]
    texts = ["text " + "".join(rng.choice(pieces, 8)) + " end" for _ in range(500)]
    rows = rows_with({(row, 1 + row % 3): text for row, text in enumerate(texts)}, len(texts))
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=separator).writerows([HEADER, *rows])
    table = read(buffer.getvalue())
    assert table.cells.to_numpy().tolist() == rows
    assert table.warnings == []
