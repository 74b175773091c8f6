"""What the figures of scores show."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from posonly._utils.errors import InputError
from posonly.study.report.figure_captions import caption_and_note
from posonly.study.report.figure_layout import figure_files, plan_figures
from posonly.study.report.figure_parts import journal_style, method_styles
from posonly.study.report.figures import _draw_figure
from posonly.study.report.score_figures import _wants_log_scale
from posonly.study.report.view import FigureLayout, Layout, MethodView
from posonly.study.statistics.plan import Analysis, Family

METHODS = {
    "optimal": MethodView(supervised=True),
    "a": MethodView(label=r"_costs $\oops$ 5%"),
    "b": MethodView(),
    "stuck": MethodView(),
}
T_QUANTILE = 4.303  # 97.5%, with two degrees of freedom


@pytest.fixture(scope="module")
def results(results_of):
    """F is 0.4, 0.5 and 0.6 in the replicates. `b` fails: always at p = 0.2, and once at 0.4."""
    design = {"source": "x", "scheme": "case-control", "n_labelled": 50, "n_unlabelled": 100}
    cells = [design | {"prior": prior} for prior in (0.3, 0.1, 0.2, 0.4)]
    rows = pd.DataFrame(
        cell | {"method": method, "replicate": replicate, "fold": 0, "f1": 0.4 + replicate / 10}
        for cell in cells
        for method in METHODS
        for replicate in range(3)
    )
    failed = rows.eval(
        "method == 'stuck' or method == 'b' and (prior == 0.2 or prior == 0.4 and replicate == 0)"
    )
    rows["status"] = np.where(failed, "failed", "ok")
    rows["brier"] = rows["f1"].where(rows["method"] == "a")
    family = Family(None, ["a", "b", "stuck"], ["f1", "brier"], ["optimal"])
    analysis = Analysis(list(cells[0]), cells, list(METHODS), 0.05, [family], None, ["brier"])
    return results_of(rows.assign(fit_seconds=1.0), analysis, positives=999, methods=METHODS)


def drawn(results, **layout):
    view = replace(results.view, layout=Layout(figures=FigureLayout(**layout)))
    results = replace(results, view=view)
    plan = plan_figures(view, results.analysis, results.analysis.families[0])[0]
    with journal_style(view.layout.figures.width):
        return _draw_figure(results, plan), " ".join(caption_and_note(results, plan))


def test_lines_have_the_tables_units_and_gaps_where_fits_failed(results):
    figure, caption = drawn(results)
    f1, brier = figure.axes
    _, a, b, ring = f1.lines
    assert f1.get_ylabel() == "F (%), higher is better"
    assert brier.get_ylabel() == "Brier score, lower is better"
    np.testing.assert_allclose(a.get_xydata(), [[0.1, 50], [0.2, 50], [0.3, 50], [0.4, 50]])
    np.testing.assert_allclose(b.get_ydata(), [50, np.nan, 50, 55])
    np.testing.assert_allclose(ring.get_xydata(), [[0.4, 55]])
    np.testing.assert_allclose(brier.lines[1].get_ydata(), 0.5)
    assert np.isnan(brier.lines[0].get_ydata()).all()
    names = [text.get_text() for text in figure.legends[0].get_texts()]
    assert names == ["optimal (supervised)", METHODS["a"].label, "b", "some fits failed"]
    for words in ("A ring marks", "as fits failed: stuck.", "Gaps where fits failed: b."):
        assert words in caption


@pytest.mark.parametrize(
    ("spread", "half_width", "words"),
    [("interval", T_QUANTILE * 10 / 3**0.5, "95% t interval"), ("deviation", 10, "deviation")],
)
def test_bands_and_bars_are_what_the_caption_says(results, spread, half_width, words):
    figure, caption = drawn(results, spread=spread)
    band, *_, bar = figure.axes[0].collections
    heights = band.get_paths()[0].vertices[:, 1]
    low, high = 50 - half_width, 50 + half_width
    assert [heights.min(), heights.max()] == pytest.approx([low, high], abs=0.01)
    # The gap leaves the first point of `b` with no neighbour for a band.
    np.testing.assert_allclose(bar.get_segments(), [[[0.1, low], [0.1, high]]], atol=0.01)
    assert words in caption


def test_no_spread(results):
    figure, caption = drawn(results, spread="none")
    assert not figure.axes[0].collections
    assert "Only means" in caption


def test_a_single_cell_has_a_row_per_method(results):
    plot = drawn(results, x="method", spread="deviation")[0].axes[0]
    assert plot.get_title() == "p\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}0.1"
    assert plot.get_yticklabels()[2].get_text() == "b"
    np.testing.assert_allclose(plot.collections[2].get_segments(), [[[40, 2], [60, 2]]])


def test_a_text_axis_has_points_or_else_a_heat_map_with_a_colour_bar(make_results):
    rules = [f"rule{number}" for number in range(10)]
    cells = [{"source": "x", "scheme": "single-sample", "labelling": rule} for rule in rules]
    methods = list("abcdefghij")

    def fails(cell, method, replicate):
        return cell["labelling"] == "rule1" and (method == "a" or (method, replicate) == ("b", 0))

    results = make_results(cells, methods, replicates=2, fails=fails)
    family = results.analysis.families[0]
    means = 100 * results.by_cell_and_method(family, "f1_mean", cells, methods).to_numpy()
    plot, bar = drawn(results)[0].axes
    np.testing.assert_allclose(plot.collections[0].get_array().filled(np.nan), means.T)
    assert bar.get_ylabel() == "F (%), higher is better"
    assert len(plot.texts) == 99
    assert [text.get_position() for text in plot.texts if "*" in text.get_text()] == [(1, 1)]

    few = replace(results.analysis, families=[replace(family, tested=["a", "c"])])
    (plot,) = drawn(replace(results, analysis=few))[0].axes
    assert [label.get_text() for label in plot.get_xticklabels()] == rules
    np.testing.assert_allclose([line.get_ydata() for line in plot.lines], means.T[[0, 2]])


@pytest.mark.parametrize(
    ("values", "is_log"),
    [
        ([100, 500, 1000, 5000], True),
        ([100, 200, 300], False),
        ([0.05, 0.35, 0.65, 0.95], False),
        ([0, 1, 10, 100], False),
    ],
)
def test_log_scale(values, is_log):
    assert _wants_log_scale(values) == is_log


@pytest.mark.parametrize("n_headings", [32, 6])
def test_methods_differ_without_colour(results, n_headings):
    n_methods = min(32, 3 * n_headings)
    methods = {f"m{n}": MethodView(label=str(n % n_headings)) for n in range(n_methods)}
    methods |= {"optimal": MethodView(supervised=True), "oracle": MethodView(is_oracle=True)}
    styles = method_styles(replace(results.view, methods=methods)).values()
    in_grey = {(style.marker, style.fill == "white", style.dashes) for style in styles}
    assert len(in_grey) == len(methods)


def test_only_a_narrowed_run_is_noted_in_the_picture(results):
    narrowed = replace(results, view=replace(results.view, narrowing_note="A trial run."))
    assert drawn(results)[0].get_suptitle() == ""
    assert drawn(narrowed)[0].get_suptitle() == "A trial run."


def variant(family, **values):
    parameters = {f"param_{key}": value for key, value in values.items()}
    return MethodView(family=family, parameters=parameters, varied=list(parameters))


@pytest.fixture(scope="module")
def varied(make_results):
    """The families have different values of C. One fit of `a` fails at 1, and all of `b` at 4."""
    methods = {f"a{c}": variant("a", C=c) for c in (1, 3, 5)}
    methods |= {f"b{c}": variant("b", C=c) for c in (2, 4, 6)}
    methods |= {"fixed": MethodView(parameters={"param_C": 3}), "plain": MethodView()}
    cells = [{"source": "x", "scheme": "single-sample", "labelling": "random"}]

    def fails(cell, method, replicate):
        return method == "b4" or (method, replicate) == ("a1", 0)

    return make_results(cells, methods, replicates=3, fails=fails)


def test_a_parameter_has_a_line_for_each_family(varied):
    f1 = 100 * varied.summary(varied.analysis.families[0]).set_index("method")["f1_mean"]
    figure, caption = drawn(varied, x="param_C")
    (plot,) = figure.axes
    a, ring, b, fixed, plain = plot.lines
    np.testing.assert_allclose(a.get_xydata(), [[c, f1[f"a{c}"]] for c in (1, 3, 5)])
    np.testing.assert_allclose(b.get_xydata(), [[2, f1["b2"]], [4, np.nan], [6, f1["b6"]]])
    np.testing.assert_allclose(ring.get_xydata(), [[1, f1["a1"]]])
    np.testing.assert_allclose(fixed.get_xydata(), [[3, f1["fixed"]]])
    np.testing.assert_allclose(plain.get_xydata(), [[c, f1["plain"]] for c in range(1, 7)])
    assert (bool(fixed.get_marker()), bool(plain.get_marker())) == (True, False)
    assert plot.get_xlabel() == "C"
    assert "do not vary this parameter: plain." in caption
    assert "Gaps where fits failed: b." in caption
    assert "Missing" not in caption


def test_a_comparison_has_the_values_of_its_own_methods(varied):
    few = Family("few", ["a3", "a5"], ["f1"], ["plain"])
    summary = varied.summary(varied.analysis.families[0])
    results = replace(
        varied,
        analysis=replace(varied.analysis, families=[few]),
        frames={few.file("summary"): summary[summary["method"].isin(few.shown)]},
    )
    (plot,) = drawn(results, x="param_C")[0].axes
    assert [list(line.get_xdata()) for line in plot.lines] == [[3, 5], [3, 5]]


def test_a_parameter_may_give_the_panels(varied):
    figure, caption = drawn(varied, columns=["param_C"], width=9)
    assert [plot.get_title()[-1] for plot in figure.axes] == list("123456")
    assert "Repeated in each panel" in caption


def test_a_misspelt_parameter_is_answered_with_its_bare_name(varied):
    with pytest.raises(InputError, match=r"Did you mean 'C'\?"):
        layout = Layout(figures=FigureLayout(x="CC"))
        figure_files(replace(varied.view, layout=layout), varied.analysis)


def test_long_names_move_from_the_caption_to_the_note(results):
    name = "very " * 40 + "long"
    view = replace(results.view, source_labels={"x": name}, narrowing_note="A trial run.")
    results = replace(results, view=view)
    plan = plan_figures(view, results.analysis, results.analysis.families[0])[0]
    caption, note = caption_and_note(results, plan)
    assert caption == "Each method's mean scores. Bands show the 95% t interval of the mean."
    assert note.startswith(f"{name}: mean F")
    assert note.endswith("A trial run.")
