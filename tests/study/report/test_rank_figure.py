from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from posonly.study.report.figure_captions import caption_and_note
from posonly.study.report.figure_layout import plan_figures
from posonly.study.report.figures import _groups_within, _rank_figure


@pytest.mark.parametrize(
    ("ranks", "gap", "groups"),
    [
        ([1, 1.5, 1.9, 2.75, 5], 1, [(0, 2), (2, 3)]),  # (1, 2) lies within the first
        ([1, 2, 3], 1, []),  # a gap of exactly the critical difference is significant
        ([1, 2, 3], 1.1, [(0, 1), (1, 2)]),
        ([1, 2, 3], 2.1, [(0, 2)]),
        ([1.5, 1.5, 3.5, 3.5], 1, [(0, 1), (2, 3)]),
    ],
)
def test_groups(ranks, gap, groups):
    assert _groups_within(np.array(ranks), gap) == groups


@pytest.fixture(scope="module")
def results(make_results):
    cells = [{"source": source, "scheme": "single-sample", "labelling": "easy"} for source in "xy"]

    def fails(cell, method, replicate):
        return (cell["source"], method) == ("y", "b")

    return make_results(cells, ["optimal", "a", "b", "c"], replicates=2, fails=fails)


def drawn(results, n_sources, friedman_p, critical_difference):
    """Return the ends of the bars, the line below the diagram, and the caption."""
    family = results.analysis.families[0]
    ranks = pd.DataFrame({"metric": "f1", "method": list("abc"), "mean_rank": [2.8, 1.2, 2]})
    ranks = ranks.assign(
        n_sources=n_sources, friedman_p=friedman_p, critical_difference=critical_difference
    )
    results = replace(results, frames=results.frames | {family.file("ranks"): ranks})
    figure = _rank_figure(results, family, 6.5)
    (plot,) = figure.axes
    bars = [list(line.get_xdata()) for line in plot.lines if line.get_linewidth() > 2]
    plan = plan_figures(results.view, results.analysis, family)[-1]
    return (
        bars,
        plot.get_xlabel() or figure.get_supxlabel(),
        " ".join(caption_and_note(results, plan)),
    )


def test_bars_follow_friedmans_test(results):
    bars, line, caption = drawn(results, 10, 0.002, 1.05)
    assert bars == [[1.2, 2], [2, 2.8]]
    assert line == "CD = 1.05 (Nemenyi, level 0.05)"
    assert "p = 0.002" in caption


@pytest.mark.parametrize(
    ("n_sources", "friedman_p", "reason"),
    [(1, np.nan, "one source"), (2, np.nan, "too few"), (5, 0.093, "significant (p = 0.093")],
)
def test_without_a_rejection_there_are_no_bars_but_a_reason(results, n_sources, friedman_p, reason):
    bars, line, caption = drawn(results, n_sources, friedman_p, np.nan)
    assert bars == []
    assert reason in line
    assert line in caption


def test_the_caption_says_what_the_ranks_leave_out(results):
    plan = plan_figures(results.view, results.analysis, results.analysis.families[0])[-1]
    caption = " ".join(caption_and_note(results, plan))
    assert "over 1 source;" in caption
    assert "no score there: 1 cell." in caption
    assert "Not ranked: optimal (supervised)." in caption
