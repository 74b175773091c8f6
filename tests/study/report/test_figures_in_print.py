"""Figures are as wide as asked, and can be read at that size."""

import re
import shutil
import subprocess
from dataclasses import replace
from itertools import combinations, product
from unittest.mock import patch

import matplotlib
import pandas as pd
import pytest
from matplotlib.text import Text

from posonly.study.report.figure_layout import plan_curves, plan_figures
from posonly.study.report.figure_parts import journal_style
from posonly.study.report.figures import _draw_figure, _pseudo_f_figure, write_figures
from posonly.study.report.view import FigureLayout, Layout, MethodView

COLUMN = 3.25  # inches
PRIORS = [
    {"source": "x", "scheme": "case-control", "n_labelled": size, "prior": p, "n_unlabelled": 99}
    for size in (100, 1000)
    for p in (0.15, 0.45, 0.85)
]
RULES = [
    {"source": "y", "scheme": "single-sample", "labelling": f"labelling-{n}"} for n in range(7)
]
METHODS = {f"m{n}": MethodView(label=f"Soft labels, $ projection {n} & 5%") for n in range(14)}


def faults(figure):
    """Return the texts that are under 7 points, cut off, or on top of one another."""
    drawn = []

    def note(text, renderer):
        if text.get_visible() and text.get_text().strip():
            drawn.append((text, text.get_window_extent(renderer).frozen()))

    figure.get_layout_engine().execute(figure)
    figure.set_layout_engine("none")
    with patch.object(Text, "draw", note):
        figure.draw_without_rendering()
    page = figure.bbox.padded(0.5)
    found = [f"small: {text}" for text, _ in drawn if text.get_fontsize() < 7]
    found += [
        f"cut: {t}" for t, box in drawn if not (page.contains(*box.min) and page.contains(*box.max))
    ]
    for (first, box), (second, other) in combinations(drawn, 2):
        are_slanted = first.get_rotation() % 90 and second.get_rotation() % 90  # their boxes meet
        if not are_slanted and box.padded(-1).overlaps(other.padded(-1)):
            found.append(f"overlap: {first} and {second}")
    return found


def at_width(results, width, **layout):
    figures = FigureLayout(width=width, **layout)
    return replace(results, view=replace(results.view, layout=Layout(figures=figures)))


@pytest.fixture(scope="module")
def crowded(make_results):
    losses = pd.DataFrame(
        cell | {"method": method, "replicate": 0, "fold": 0, "curve": "loss", "step": step}
        for cell, method, step in product(PRIORS[:2], ["m0", "m1"], [1, 100, 25_000])
    )
    curves = losses.assign(value=1e-3 / losses["step"])
    note = "Narrowed to some of the sources and methods, for a trial."
    return make_results(PRIORS + RULES, METHODS, replicates=2, curves=curves, narrowing_note=note)


@pytest.mark.parametrize(
    ("name", "width", "x"),
    [
        ("x", COLUMN, None),
        ("x", 7, None),
        ("x", COLUMN, "method"),
        ("y", 2.5, None),
        ("critical-difference", 2.5, None),
        ("curves-x", COLUMN, None),
    ],
)
def test_all_text_can_be_read(crowded, name, width, x):
    results = at_width(crowded, width, x=x)
    family = results.analysis.families[0]
    plans = [*plan_figures(results.view, results.analysis, family), *plan_curves(results, family)]
    (plan,) = [plan for plan in plans if plan.name == name]
    with journal_style(width):
        figure = _draw_figure(results, plan)
        assert faults(figure) == []
    assert figure.get_figwidth() == width


def test_so_can_that_of_pseudo_f():
    rows = pd.DataFrame(product([0.1, 0.3, 0.5], [0.2, 0.6]), columns=["prior", "training_prior"])
    curves = rows.assign(replicate=0, f1=0.5, pseudo_f=0.4)
    with matplotlib.rc_context({"xtick.labelsize": 5}), journal_style(COLUMN):
        assert faults(_pseudo_f_figure(curves, "PNB on a network", COLUMN)) == []


def test_the_check_finds_each_kind_of_fault():
    with journal_style(COLUMN):
        figure = matplotlib.figure.Figure()
        figure.add_subplot().set_axis_off()
        for x, size in [(0.5, 6), (0.5, 8), (0.999, 8)]:
            figure.text(x, 0.5, "text", size=size)
        assert [fault.split(":")[0] for fault in faults(figure)] == ["small", "cut", "overlap"]


@pytest.fixture(scope="module")
def paper(make_results, tmp_path_factory):
    """A folder with a study's figures for a column under results/, and wider ones under wide/."""
    methods = {"m0": METHODS["m0"], "optimal": MethodView(supervised=True)}
    results = at_width(make_results(PRIORS, methods, replicates=2), COLUMN)
    folder = tmp_path_factory.mktemp("paper")
    with matplotlib.rc_context({"savefig.bbox": "tight"}):
        write_figures(results, folder / "results")
    write_figures(at_width(results, 6.5), folder / "wide")
    return folder


def test_the_pdf_has_the_width_and_its_fonts(paper):
    pdf = (paper / "results/figures/x.pdf").read_bytes()
    assert float(re.search(rb"/MediaBox \[ 0 0 (\S+)", pdf)[1]) == 72 * COLUMN
    assert b"/FontFile2" in pdf
    assert b"/Type3" not in pdf


def compiled(folder, name):
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", name]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout
    assert not re.search("Overfull|too large", run.stdout)
    return run.stdout


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
@pytest.mark.parametrize(("columns", "n_too_wide"), [("twocolumn", 0), ("onecolumn", 1)])
def test_a_paper_inputs_figures_and_warns_of_small_text(paper, columns, n_too_wide):
    lines = [
        rf"\documentclass[{columns}]{{article}}\usepackage{{graphicx}}\begin{{document}}",
        r"\input{results/figures/x}\input{wide/figures/x}\end{document}",
    ]
    (paper / "paper.tex").write_text("\n".join(lines))
    assert compiled(paper, "paper.tex").count("under 7 points") == n_too_wide


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_the_document_of_all_figures_compiles(paper):
    assert r"\label{fig:study:x}" in (paper / "wide/figures.tex").read_text()
    assert "under 7 points" not in compiled(paper / "wide", "figures.tex")
