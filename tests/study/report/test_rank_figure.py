import numpy as np
import pytest

from posonly.study.report._rank_figure import _bars, critical_difference


def test_critical_difference_matches_demsars_example():
    assert critical_difference(4, 14, 0.05) == pytest.approx(1.25, abs=0.005)


def test_no_bar_lies_within_another():
    assert _bars(np.array([1, 1.5, 2, 2.75, 5]), gap=1) == [(1, 2), (2, 2.75)]
