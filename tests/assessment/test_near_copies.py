import numpy as np
import pytest

from posonly.assessment.diagnostics import _nearest


@pytest.mark.parametrize("share_missing", [0, 0.3, 0.95])
def test_the_nearest_rows_are_the_first_of_a_stable_sort(share_missing):
    rng = np.random.default_rng(0)
    distances = np.where(rng.random(200) < share_missing, np.nan, rng.integers(8, size=200))
    assert _nearest(distances, 20).tolist() == np.argsort(distances, kind="stable")[:20].tolist()
