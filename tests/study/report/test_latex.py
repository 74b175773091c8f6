"""Numbers and marks in the LaTeX, against values worked out by hand."""

import re

import pandas as pd
import pytest

from posonly.study.report.tables import write_tables
from posonly.study.report.view import Layout, TableLayout
from posonly.study.statistics.plan import Analysis, Family

# Percent in each of eight replicates.
BEST = [80, 81, 82, 83, 84, 85, 86, 87]
NEAR = [79, 79, 85, 79, 79, 79, 79, 79]  # behind by 1, 2, -3, 4, 5, 6, 7, 8
FAR = [69, 69, 69, 69, 69, 69, 69, 69]  # behind by 11, 12, ..., 18
# In the second cell the methods change places, and every score is 10 lower.
SCORES = [{"a": BEST, "b": NEAR, "c": FAR}, {"a": FAR, "b": BEST, "c": NEAR}]
METHODS = ["a", "b", "c"]
CELLS = {
    "case-control": [{"n_labelled": 100, "prior": p, "n_unlabelled": 1000} for p in (0.2, 0.7)],
    "single-sample": [{"labelling": "distance", "share": 0.3, "bias": b} for b in (0.2, 0.7)],
}


@pytest.fixture
def table(results_of, tmp_path):
    def write(scheme, n_replicates, positives=9999, spread="none", in_second_cell=None):
        cells = [{"source": "x", "scheme": scheme} | cell for cell in CELLS[scheme]]
        rows = []
        counts = (n_replicates, in_second_cell or n_replicates)
        for cell, by_method, drop, count in zip(cells, SCORES, (0, 10), counts, strict=True):
            for method, percents in by_method.items():
                for replicate in range(count):
                    for fold, offset in enumerate((-2, 2)):  # these cancel
                        f1 = (percents[replicate] - drop + offset) / 100
                        keys = {"replicate": replicate, "fold": fold, "method": method}
                        rows.append(cell | keys | {"f1": f1, "fit_seconds": 1.0})
        analysis = Analysis(list(cells[0]), cells, METHODS, 0.05, [Family(None, METHODS, ["f1"])])
        layout = Layout(TableLayout(spread=spread))
        results = results_of(pd.DataFrame(rows), analysis, positives, layout=layout)
        write_tables(results, tmp_path)
        return (tmp_path / "tables/x-f1.tex").read_text()

    return write


def read_back(latex, scheme):
    """Return a row per cell of (number, mark), with an entry per method."""
    body = latex.split("\\midrule\n")[1].split("\\bottomrule")[0]
    rows = [line.removesuffix(r" \\").split(" & ") for line in body.splitlines()]
    if scheme == "case-control":
        assert "{a} & {b} & {c}" in latex
        assert [row[0] for row in rows] == ["0.2", "0.7"]
        assert "$|$P$|$ = 100, $|$U$|$ = 1,000" in latex
        by_cell = [row[1:] for row in rows]
    else:
        assert r"{bias 20\%} & {bias 70\%}" in latex
        assert r"distance labelling, share 30\%" in latex
        names, *by_cell = zip(*rows, strict=True)
        assert list(names) == METHODS
    return [list(map(read_entry, row)) for row in by_cell]


def read_entry(text):
    number = re.search(r"\d+\.\d\d", text)[0]
    marks = {"N": "plain", r"\textbf{N}": "bold", r"N\rlap{\textsuperscript{$\dagger$}}": "dagger"}
    return float(number), marks[text.replace(number, "N")]


@pytest.mark.parametrize("scheme", CELLS)
def test_one_method_is_best_one_tied_and_one_not(table, scheme):
    # Means: BEST 668 / 8 = 83.5, NEAR 638 / 8 = 79.75, FAR 69.
    # Wilcoxon, over 2^8 = 256 patterns of signs:
    #   FAR has no negative rank, so p = 2 * 1 / 256 = 0.0078.
    #   NEAR's negative ranks sum to 3. Five sets sum to at most that, {}, {1}, {2}, {3} and
    #   {1, 2}, so p = 2 * 5 / 256 = 0.039.
    # Benjamini-Yekutieli, for four tests: the k-th smallest p is held against
    #   k * 0.05 / (4 * (1 + 1/2 + 1/3 + 1/4)) = k * 0.006.
    #   At k = 2, 0.0078 <= 0.012, so FAR is worse in both cells.
    #   At k = 3 and 4, 0.039 > 0.024, so NEAR is tied. Uncorrected, it would be worse.
    latex = table(scheme, n_replicates=8)
    assert read_back(latex, scheme) == [
        [(83.5, "bold"), (79.75, "bold"), (69, "plain")],
        [(59, "plain"), (73.5, "bold"), (69.75, "bold")],
    ]
    assert "over 8 replicates" in latex
    assert "dagger" not in latex


@pytest.mark.parametrize("scheme", CELLS)
def test_too_few_replicates_leave_nothing_bold(table, scheme):
    # Means of the first four: BEST 326 / 4 = 81.5, NEAR 322 / 4 = 80.5, FAR 69.
    # The least p of four pairs is 2 / 2^4 = 0.125, above even the highest threshold, 0.024.
    latex = table(scheme, n_replicates=4)
    assert read_back(latex, scheme) == [
        [(81.5, "plain"), (80.5, "plain"), (69, "plain")],
        [(59, "plain"), (71.5, "plain"), (70.5, "plain")],
    ]
    assert "no test could decide" in latex
    assert re.findall("^(.).*bold: best", latex, re.M) == ["%"]  # for the author, not for print


def test_a_cell_with_too_few_replicates_has_daggers(table):
    # The first cell's two tests could each reach 0.0078, within the threshold of 0.012 at k = 2.
    # Only one does, and misses 0.006, so both are ties.
    latex = table("case-control", n_replicates=8, in_second_cell=4)
    assert read_back(latex, "case-control") == [
        [(83.5, "bold"), (79.75, "bold"), (69, "bold")],
        [(59, "dagger"), (71.5, "dagger"), (70.5, "dagger")],
    ]
    assert r"$\dagger$: no test could tell" in latex


@pytest.mark.parametrize(
    ("spread", "entry", "caption"),
    [
        ("deviation", r"\textbf{83.50} $\pm$ 2.45", r"mean $\pm$ standard deviation"),
        ("interval", r"\textbf{83.50} {[}81.45, 85.55]", r"95\% t interval"),
    ],
)
def test_spreads(table, spread, entry, caption):
    # BEST has a variance of 42 / 7 = 6. With t(7) = 2.3646, the margin is 2.3646 * sqrt(6 / 8).
    latex = table("case-control", n_replicates=8, spread=spread)
    assert entry in latex
    assert caption in latex


@pytest.mark.parametrize(("positives", "repeats"), [(799, True), (800, False), (None, False)])
def test_the_caption_says_when_positives_repeat(table, positives, repeats):
    # The second cell needs 100 + 0.7 * 1000 = 800 positives.
    note = "X repeats positives within U; copies of a row share a fold."
    assert (note in table("case-control", 4, positives)) == repeats
