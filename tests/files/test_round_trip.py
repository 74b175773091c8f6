"""A generated table, written in any form, is read back with the same values."""

import unicodedata
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, note, seed, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from table_forms import FORMS

from posonly.files.parse import ColumnReader
from posonly.files.read import read_cells
from posonly.files.table import ReadOptions

PLAIN = "abcxyz019 ,;éßøü"
WESTERN = "abcxyz019 ,;|\"'\t\n#%()/=\\éßøü€µ"
ANY_SCRIPT = WESTERN + "łжλ東😀"
# These have no place for other scripts; without a byte-order mark, UTF-16 cannot be told by them.
ALPHABETS = {"Windows": WESTERN, "Stata 10": PLAIN}
ALPHABETS |= dict.fromkeys(["utf-16-le", "utf-16-be"], WESTERN)

NUMBERS = st.builds(
    lambda n, digits: n / 10**digits, st.integers(-(10**9), 10**9), st.integers(0, 6)
)
MOMENTS = st.datetimes(datetime(1901, 1, 1), datetime(2100, 1, 1))
MINUTES = MOMENTS.map(lambda moment: moment.replace(second=0, microsecond=0))


@st.composite
def tables(draw, alphabet):
    """Return a frame, and what each of its columns holds."""
    n_rows = draw(st.integers(3, 8))
    texts = st.text(alphabet, max_size=12).map("text{}x".format)
    values = {"number": NUMBERS, "date": MINUTES, "category": texts}
    kinds = draw(st.lists(st.sampled_from(list(values)), min_size=1, max_size=4))
    kinds = {f"c{place}": kind for place, kind in enumerate(kinds)}
    columns = {}
    for name, kind in kinds.items():
        cells = st.lists(values[kind] | st.none(), min_size=n_rows - 1, max_size=n_rows - 1)
        columns[name] = [draw(values[kind]), *draw(cells)]
    # A file whose numbers all look like 1,234 is ambiguous, and would be refused.
    frame = pd.DataFrame(columns).assign(half=0.5, known=(["yes", "no"] * n_rows)[:n_rows])
    return frame, kinds


def expected_values(column, kind):
    if kind == "number":
        return column.to_numpy(float)
    if kind == "date":
        return (column - pd.Timestamp(0)).dt.total_seconds().to_numpy()
    words = (unicodedata.normalize("NFKC", text).split() for text in column.fillna(""))
    return np.array(list(map(" ".join, words)))


def assert_comes_back(path, frame, kinds):
    reader = ColumnReader(read_cells(path, "known", ReadOptions()), ReadOptions())
    assert [name for name in reader.table.cells if name != "row index"] == list(frame)
    for name, kind in kinds.items():
        column = reader.read(name)
        assert column.kind == kind
        values = column.values.fillna("") if kind == "category" else column.values
        assert_array_equal(values.tolist(), expected_values(frame[name], kind))
        assert reader.remark(name, kind) is None


@pytest.mark.slow
@pytest.mark.parametrize(
    "alphabet", [ANY_SCRIPT, WESTERN, PLAIN], ids=["any script", "western", "plain"]
)
@seed(0)
@settings(max_examples=25, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_a_table_comes_back_with_its_values(tmp_path, alphabet, data):
    """The forms share each table, since making one takes longer than reading it."""
    frame, kinds = data.draw(tables(alphabet))
    for form, write in FORMS.items():
        if ALPHABETS.get(form, ANY_SCRIPT) == alphabet:
            note(form)
            (tmp_path / "table").write_bytes(write(frame))
            assert_comes_back(tmp_path / "table", frame, kinds)
