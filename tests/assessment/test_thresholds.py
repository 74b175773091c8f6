import numpy as np
from numpy.testing import assert_allclose

from posonly.auto import Goal, choose_threshold, expected_curve

SCORES = np.array([4.0, 3, 2, 1])
PROBABILITY = np.array([1, 0.8, 0.2, 0])


def test_the_curve_by_hand():
    curve = expected_curve(SCORES, PROBABILITY, np.ones(4))
    assert_allclose(curve, [[3.5, 2.5, 1.5, 0], [1, 0.9, 2 / 3, 0.5], [0.5, 0.9, 1, 1]])


def test_tied_rows_are_not_parted():
    curve = expected_curve(np.array([2.0, 2, 1]), np.array([0.6, 0.6, 0.3]), np.ones(3))
    assert_allclose(curve, [[1.5, 0], [0.6, 0.5], [0.8, 1]])


def test_cuts_by_hand():
    curve = expected_curve(SCORES, PROBABILITY, np.ones(4))
    assert choose_threshold(curve, Goal()) == 2.5
    assert choose_threshold(curve, Goal(precision=0.95)) == 3.5
    assert choose_threshold(curve, Goal(recall=0.95)) == 1.5
    heavy_top = expected_curve(SCORES, PROBABILITY, np.array([8.0, 1, 1, 1]))
    assert choose_threshold(heavy_top, Goal(precision=0.95)) == 2.5
