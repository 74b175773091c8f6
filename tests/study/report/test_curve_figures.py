"""Which figures kept curves get, and what they show."""

import numpy as np
import pandas as pd
import pytest

from posonly.study.report.figure_captions import caption_and_note
from posonly.study.report.figure_layout import plan_curves
from posonly.study.report.figure_parts import journal_style
from posonly.study.report.figures import _draw_figure
from posonly.study.report.view import MethodView

CELLS = [{"source": "x", "scheme": "single-sample", "share": n / 10} for n in range(1, 5)]
METHODS = dict.fromkeys("abc", MethodView(keep=["history_"]))
COLUMNS = [*CELLS[0], "method", "curve", "replicate", "fold", "step", "value"]


@pytest.fixture
def planned(make_results):
    def of(histories, cells=CELLS[:1]):
        """`histories` has one for each replicate, by method and curve."""
        points = [
            (*cell.values(), method, curve, replicate, 0, step, float(value))
            for cell in cells
            for (method, curve), replicates in histories.items()
            for replicate, history in enumerate(replicates)
            for step, value in enumerate(history, 1)
        ]
        curves = pd.DataFrame(points, columns=COLUMNS)
        results = make_results(cells, METHODS, replicates=2, curves=curves)
        return results, plan_curves(results, results.analysis.families[0])

    return of


def test_kept_numbers_alone_get_no_figure(planned):
    assert planned({})[1] == []


def test_stops_and_gaps_are_drawn_and_explained(planned):
    histories = {("a", "loss"): [[4, 2], [6, 4, 2]], ("b", "loss"): [[1, 1, 1], [3, 3, np.inf]]}
    results, (plan,) = planned(histories)
    with journal_style(6.5):
        (plot,) = _draw_figure(results, plan).axes
    a, stop, b, no_stop = plot.lines
    assert plan.stem == "figures/curves-x"
    assert a.get_xydata().tolist() == [[1, 5], [2, 3], [3, 2]]
    assert (stop.get_xydata().tolist(), len(no_stop.get_xdata())) == ([[2, 3]], 0)
    np.testing.assert_array_equal(b.get_ydata(), [2, 2, np.nan])
    note = caption_and_note(results, plan).note
    assert "counts with its last value" in note
    assert "no finite value: b." in note


def test_a_far_larger_curve_has_a_panel_of_its_own(planned):
    sizes = {"a": 0.5, "b": -4000, "c": 2}
    _, (plan,) = planned({(name, "loss"): [[size] * 2] * 2 for name, size in sizes.items()})
    assert [panel.methods for panel in plan.panels] == [[0, 2], [1]]


def test_with_many_cells_each_further_curve_has_a_file(planned):
    _, plans = planned({("a", "loss"): [[1, 2]] * 2, ("b", "Val/AUC"): [[1, 2]] * 2}, CELLS)
    assert [(plan.name, plan.metrics) for plan in plans] == [
        ("curves-x", ["loss"]),
        ("curves-x-val-auc", ["Val/AUC"]),
    ]
