"""Where the method named by `against` is behind, on scores whose gaps are set by hand."""

import pandas as pd
import pytest

from posonly.study.report.losses import losses
from posonly.study.report.overview import write_overview
from posonly.study.statistics.plan import Analysis, Family

AXES = ["source", "scheme", "labelling", "case"]
STEADY = [0.1] * 12
UNSTEADY = [0.05, -0.03] * 6  # a mean of 0.01
BEHIND = [-0.2] * 12


@pytest.fixture
def contest(results_of):
    """From the rival's score less ours, by source and replicate, to the results."""

    def run(gaps, metric="f1", against="ours", protocol="folds", **axes):
        shared = {"scheme": "single-sample", "labelling": "random"} | axes
        cells = [{"source": source} | shared for source in gaps]
        rows = [
            cell | {"replicate": replicate, "fold": 0, "method": method, metric: score}
            for cell in cells
            for replicate, gap in enumerate(gaps[cell["source"]])
            for method, score in (("ours", 0.5), ("rival", 0.5 + gap))
        ]
        family = Family(None, ["ours", "rival"], [metric], against=against, correction="holm")
        lower = [metric] if metric == "brier" else []
        analysis = Analysis(AXES, cells, ["ours", "rival"], 0.01, [family], None, lower)
        return results_of(pd.DataFrame(rows), analysis, protocol=protocol), family

    return run


def texts(table):
    return [[entry.text for entry in row] for row in table.rows]


def test_it_says_who_is_ahead_where_by_how_much_and_how_surely(contest):
    (lost,) = losses(*contest({"a": UNSTEADY, "b": STEADY, "c": BEHIND, "d": [0.05, 0.05]}))
    assert lost.sentences == [
        "ours is behind rival in 3 of 4 cells, beyond chance in 1, with too few replicates to "
        "tell in 1. The widest gap is on B: 50.00 against 60.00."
    ]
    assert texts(lost.by_cell) == [
        ["B", "rival", "50.00", "60.00", "10.00", "yes"],
        ["D", "rival", "50.00", "55.00", "5.00", "cannot tell"],
        ["A", "rival", "50.00", "51.00", "1.00", "no"],
    ]
    assert lost.over_sources is None  # four sources are too few


def test_a_lower_score_can_be_the_better(contest):
    (lost,) = losses(*contest({"a": STEADY, "b": BEHIND}, metric="brier"))
    assert texts(lost.by_cell) == [["B", "rival", "0.500", "0.300", "0.200", "yes"]]


def test_a_method_that_is_never_behind(contest):
    (lost,) = losses(*contest({"a": BEHIND}))
    assert lost.sentences == ["In the 1 cell compared, no method has a better mean than ours."]
    assert lost.by_cell is None


def test_without_a_named_method_there_is_no_such_section(contest):
    assert losses(*contest({"a": STEADY}, against=None)) == []


@pytest.mark.parametrize(
    ("gaps", "row"),
    [
        ([0.1] * 10, ["60.00", "10.00 behind", "10 of 10", "yes"]),
        ([0.1, -0.2] * 5, ["45.00", "5.00 ahead", "5 of 10", "no"]),
        ([0.1] * 3, ["60.00", "10.00 behind", "3 of 3", "cannot tell"]),
    ],
)
def test_over_the_sources_each_counts_once(contest, gaps, row):
    by_source = {f"s{number}": [gap] for number, gap in enumerate(gaps)}
    (lost,) = losses(*contest(by_source, case="few"))
    assert texts(lost.over_sources) == [["few", "rival", "50.00", *row]]


def test_replicates_of_one_data_set_are_said_to_be_that(contest):
    (lost,) = losses(*contest({"a": STEADY}, protocol="transductive", labelling="given"))
    assert "differ only in folds and seeds" in lost.sentences[-1]


@pytest.mark.parametrize("gaps", [{"a": STEADY}, {"a": STEADY, "b": BEHIND}])
def test_an_overview_has_the_losses_the_means_and_a_link(contest, tmp_path, gaps):
    results, _ = contest(gaps)
    write_overview("All <of> them", [results], tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert "All &lt;of&gt; them" in page
    assert "Where ours loses, by F" in page
    assert "The widest gap is on A: 50.00 against 60.00." in page
    assert 'href="../study/report.html"' in page
