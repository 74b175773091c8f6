import numpy as np
import pytest

from posonly.ranking._screening import _errors_of_best_cut


@pytest.mark.parametrize("seed", range(10))
def test_the_best_cut_is_the_best_of_all_cuts(seed):
    rng = np.random.default_rng(seed)
    labelled = np.arange(30) < 12
    scores = rng.choice([0, 1, 2, 3, np.nan, np.inf], 30) + labelled * (seed % 5)
    filled = np.where(np.isnan(scores), -np.inf, scores)
    expected = min(((filled >= cut) != labelled).sum() for cut in filled[labelled])
    assert _errors_of_best_cut(scores, labelled) == expected
