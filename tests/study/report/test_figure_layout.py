"""Where each cell goes, and what the files are called. No score is needed."""

from collections import Counter
from itertools import product

import numpy as np
import pytest

from posonly._utils.errors import InputError
from posonly.study.report.figure_layout import SourcePlan, figure_files, plan_figures
from posonly.study.report.view import FigureLayout, Layout, MethodView, MetricView, View
from posonly.study.statistics.plan import Analysis, Family


def grid(scheme, **axes):
    cells = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    return [cell | {"scheme": scheme} for cell in cells]


CASE_CONTROL = grid("case-control", source="ab", n_labelled=[500, 100], prior=[0.1, 0.2, 0.3])
RULES = [
    *grid("single-sample", source="a", labelling=["given", "group"], bias=[1]),
    *grid("single-sample", source="a", labelling=["easy"], bias=[1], share=[0.2]),
]
SWEEP = grid(
    "single-sample", source="b", labelling=["ink"], share=[0.2, 0.5], power=[1, 2], side="lr"
)


def study(cells, metrics=("f1",), n_methods=2, **layout):
    methods = [f"m{number}" for number in range(n_methods)]
    view = View(
        title="A study",
        seed=0,
        folds=2,
        source_labels={cell["source"]: cell["source"] for cell in cells},
        methods=dict.fromkeys(methods, MethodView()),
        metrics={metric: MetricView(metric) for metric in metrics},
        cell_groups=[],
        layout=Layout(figures=FigureLayout(**layout)),
        other_axes=["depth"],
    )
    axes = list(dict.fromkeys(axis for cell in cells for axis in cell))
    return view, Analysis(axes, cells, methods, 0.05, [Family(None, methods, list(metrics))])


def plans_of(*args, **named):
    view, analysis = study(*args, **named)
    figure_files(view, analysis)
    plans = plan_figures(view, analysis, analysis.families[0])
    return {plan.name: plan for plan in plans if isinstance(plan, SourcePlan)}


def values(plan, name):
    return [[panel and panel.value(name) for panel in row] for row in plan.grid]


def test_each_source_has_a_figure_under_its_own_name():
    assert [file.path for file in figure_files(*study(CASE_CONTROL))] == [
        "figures.tex",
        *(
            f"figures/{n}.{kind}"
            for n in [*"ab", "critical-difference"]
            for kind in ("png", "pdf", "tex")
        ),
    ]


def test_lines_follow_the_longest_axis_and_panels_the_rest():
    plan = plans_of(CASE_CONTROL, ["f1", "auc"])["a"]
    assert (plan.plots.kind, plan.plots.along) == ("lines", ["prior"])
    assert values(plan, "n_labelled") == [[100, 500], [100, 500]]
    assert values(plan, "metric") == [["f1", "f1"], ["auc", "auc"]]


@pytest.mark.parametrize(
    ("cells", "n_methods", "x", "kind"),
    [
        (RULES, 2, None, "points"),
        (RULES, 31, None, "heat map"),
        (RULES, 31, "method", "dots"),
        (RULES[:1], 2, None, "dots"),
        (CASE_CONTROL[:1], 2, "prior", "dots"),
    ],
)
def test_what_is_drawn_without_a_numeric_axis(cells, n_methods, x, kind):
    assert plans_of(cells, n_methods=n_methods, x=x)["a"].plots.kind == kind


def test_further_schemes_and_metrics_get_files_of_their_own():
    names = list(plans_of(CASE_CONTROL[:6] + RULES, ["f1", "auc", "mcc", "brier"]))
    assert names == ["a", "a-auc", "a-mcc", "a-brier", "a-single-sample"]


def test_a_source_keeps_a_name_that_a_further_figure_would_take():
    cells = CASE_CONTROL[:6] + RULES + [RULES[0] | {"source": "a-single-sample"}]
    assert plans_of(cells)["a-single-sample"].sources == ["a-single-sample"]


def test_a_layout_is_followed():
    plans = plans_of(CASE_CONTROL, x="n_labelled", rows=["source"], columns=["prior"])
    assert list(plans) == ["all-sources"]
    assert plans["all-sources"].plots.along == ["n_labelled"]
    assert values(plans["all-sources"], "source") == [["a"] * 3, ["b"] * 3]
    assert values(plans["all-sources"], "prior") == [[0.1, 0.2, 0.3]] * 2


def test_a_narrow_figure_breaks_its_rows():
    plan = plans_of(CASE_CONTROL, x="n_labelled", width=3.25)["a"]
    assert values(plan, "prior") == [[0.1, 0.2], [0.3, None]]


def test_an_axis_that_changes_with_x_gets_no_panels():
    cells = [CASE_CONTROL[0] | {"prior": size / 1000, "n_labelled": size} for size in (100, 500)]
    plots = plans_of(cells, x="prior")["a"].plots
    assert (plots.kind, plots.groups, plots.across) == ("lines", [cells], [])


def test_an_axis_that_the_cells_lack_is_ignored():
    assert plans_of(CASE_CONTROL, x="share", rows=["depth"]) == plans_of(CASE_CONTROL)


@pytest.mark.parametrize(
    ("layout", "message"),
    [
        ({"x": "priro"}, r"figures.x cannot be 'priro'. Did you mean 'prior'\?"),
        ({"x": "metric"}, "figures.x cannot be 'metric'"),
        ({"columns": ["method"]}, "figures.columns cannot be 'method'"),
        ({"x": "prior", "rows": ["prior"]}, "twice: in figures.x and in figures.rows"),
        ({"rows": ["metric", "metric"]}, "'metric' is placed twice"),
    ],
)
def test_a_wrong_layout_is_refused(layout, message):
    with pytest.raises(InputError, match=message):
        figure_files(*study(CASE_CONTROL, **layout))


def test_a_comparisons_wrong_layout_is_named():
    view, analysis = study(CASE_CONTROL)
    view.comparison_layouts["few"] = Layout(figures=FigureLayout(rows=["sauce"]))
    analysis.families.append(Family("few", ["m0"], ["f1"]))
    with pytest.raises(InputError, match=r"comparisons\.few\.figures\.rows"):
        figure_files(view, analysis)


@pytest.mark.parametrize("seed", range(2))
def test_any_layout_gives_each_score_one_place_of_its_own(seed):
    rng = np.random.default_rng(seed)
    names = ["source", "scheme", "labelling", "share", "n_labelled", "prior", "power", "side"]
    for _ in range(30):
        cells = [SWEEP[0]] + [c for c in CASE_CONTROL + RULES + SWEEP[1:] if rng.random() < 0.7]
        x, *rest = rng.permutation(names).tolist()
        rest.insert(rng.integers(6), "metric")
        rows, columns = rest[: rng.integers(3)], rest[2 : rng.integers(2, 5)]
        n_methods = int(rng.choice([1, 3, 23]))
        x = [x, x, "method", None][rng.integers(4)]
        layout = {"x": x, "rows": rows, "columns": columns, "width": rng.choice([2, 3.25, 5, 6.5])}
        plans = plans_of(cells, ["f1", "auc"], n_methods, **layout)

        drawn = Counter()
        for plan in plans.values():
            assert len(plan.grid) <= 4
            assert len(plan.grid[0]) <= 4
            for panel in plan.panels:
                places = {tuple(map(cell.get, plan.plots.along)) for cell in panel.cells}
                assert len(places) == len(panel.cells)
                assert len({tuple(map(cell.get, plan.plots.across)) for cell in panel.cells}) == 1
                drawn.update(product([panel.metric], map(cells.index, panel.cells), panel.methods))
        assert drawn == Counter(product(["f1", "auc"], range(len(cells)), range(n_methods)))
