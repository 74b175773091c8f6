import numpy as np

from posonly.auto._cut import choose_cut


def test_cuts_by_hand():
    scores = np.array([4.0, 3, 2, 1])
    proba = np.array([1, 0.8, 0.2, 0])
    ones = np.ones(4)
    assert choose_cut(scores, proba, ones, None, None) == (2.5, 0.9, 0.9, True)
    assert choose_cut(scores, proba, ones, 0.95, None).threshold == 3.5
    assert choose_cut(scores, proba, ones, None, 0.95).threshold == 1.5
    heavy_top = np.array([8.0, 1, 1, 1])
    assert choose_cut(scores, proba, heavy_top, 0.95, None) == (2.5, 8.8 / 9, 8.8 / 9, True)
