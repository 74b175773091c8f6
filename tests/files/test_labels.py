import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from posonly.files.labels import UnclearAnswerError, yes_or_no


@pytest.mark.parametrize(
    ("cells", "meaning"),
    [
        (["yes", " Y ", "TRUE", "Yes.", "1", "1,0", "+1", "Ja", "✔️", 1.0, True], 1),
        (["no", "N", "False", "0", "0.0", "-1", "NEIN", 0, False], 0),
        (["Include", "included", "relevant"], 1),
        (["exclude", "Excluded", "not relevant"], 0),
        (["pending", "undecided"], np.nan),
        (["", " ", "?", "N/A", "not sure", None, np.nan, pd.NA], np.nan),
    ],
)
def test_spellings(cells, meaning):
    assert_array_equal(yes_or_no(pd.Series(cells, dtype=object)), [meaning] * len(cells))


@pytest.mark.parametrize("cell", ["x", "-", "yse", "2", 0.5, "10"])
def test_anything_else_is_refused_with_its_place(cell):
    with pytest.raises(UnclearAnswerError) as refusal:
        yes_or_no(pd.Series(["yes", "no", cell], dtype=object))
    assert refusal.value.position == 2
