from dataclasses import replace

import pytest

from posonly.study.report.parameters import as_written, unfold
from posonly.study.report.view import MethodView

CELLS = [
    {"source": "a", "scheme": "case-control", "n_labelled": 9, "prior": p, "n_unlabelled": 90}
    for p in (0.1, 0.3)
]
SCALE = "param_prior_scale"


def variant(family, label, prior_from="true", **values):
    parameters = {f"param_{key}": value for key, value in values.items()}
    return MethodView(
        family=family,
        family_label=label,
        parameters=parameters,
        varied=list(parameters),
        prior_from=prior_from,
        is_oracle=values.get("select_by") == "oracle_auc",
    )


def unfolded(results, *names):
    return unfold(results.view, results.analysis, results.analysis.families[0], names)


@pytest.fixture(scope="module")
def results(make_results):
    label = "Top, told {prior_scale} times the prior"
    methods = {
        f"top{scale}-{c}": variant("top", label, prior_scale=scale, C=c)
        for scale in (2, 0.5)
        for c in (1, 10)
    }
    methods["fixed"] = MethodView(parameters={SCALE: 1.0}, prior_from="true")
    methods["plain"] = MethodView()
    return make_results(CELLS, methods, replicates=2)


def test_each_entry_is_the_score_of_one_variant(results):
    by_scale = unfolded(results, SCALE, "prior")
    cells = by_scale.analysis.cells
    series = by_scale.family.shown
    assert [by_scale.view.method_label(name) for name in series] == [
        *("Top (C=1)", "Top (C=10)", "fixed", "plain")
    ]
    assert [cell[SCALE] for cell in cells] == [0.5, 1, 2] * 2
    means = by_scale.results(results).by_cell_and_method(by_scale.family, "f1_mean", cells, series)
    original = results.summary(results.analysis.families[0]).set_index(["prior", "method"])
    score = original.loc[0.3, "f1_mean"]
    assert means.iloc[3:].fillna(-1).to_numpy().tolist() == [
        [score["top0.5-1"], score["top0.5-10"], -1, score["plain"]],
        [-1, -1, score["fixed"], score["plain"]],
        [score["top2-1"], score["top2-10"], -1, score["plain"]],
    ]
    assert [by_scale.lacks(name) for name in series] == [[], [], [], [SCALE]]
    assert by_scale.methods_in(cells[:1], series) == ["top0.5-1", "top0.5-10", "plain"]
    assert by_scale.original_cells(cells) == CELLS


def test_a_name_that_is_no_varied_parameter_changes_nothing(results):
    assert unfolded(results, "prior", "param_gamma", None).results(results) is results


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("SVM (C = {k})", "SVM"),
        ("SVM (linear, C={k})", "SVM (linear)"),
        ("SVM C={k}", "SVM"),
        ("Net, {k} units, small", "Net, small"),
        ("{k}-NN", "k-NN"),
        ("k={k}", "mine"),
        (None, "mine"),
    ],
)
def test_a_series_is_named_without_the_placed_value(results, label, expected):
    names = results.analysis.methods
    methods = {name: variant("mine", label, k=k) for k, name in enumerate(names)}
    changed = replace(results, view=replace(results.view, methods=methods))
    assert unfolded(changed, "param_k").view.method_label("mine") == expected


def test_oracles_and_estimated_priors_are_named_for_what_they_are(make_results):
    methods = {
        f"{by}{scale}": variant("m", "M", prior_from="km", select_by=by, prior_scale=scale)
        for by in ("proxy_auc", "oracle_auc")
        for scale in (1, 2)
    }
    results = make_results(CELLS, methods, replicates=2)
    by_scale = unfolded(results, SCALE).view
    assert [by_scale.methods[name].is_oracle for name in by_scale.methods] == [False, True]
    labels = [by_scale.method_label(name) for name in by_scale.methods]
    assert labels == ["M (by proxy AUC)", "M (by oracle AUC)"]
    assert "true one" not in by_scale.axis_meaning(SCALE)
    by_criterion = unfolded(results, "param_select_by").view
    assert by_criterion.value_label("param_select_by", "oracle_auc") == "oracle AUC (true classes)"


def test_a_parameter_keeps_its_prefix_only_where_its_name_is_taken():
    assert as_written(["param_C", "param_prior"], ["prior"]) == ["C", "param_prior"]


def test_a_factor_on_the_prior_is_spelt_as_in_a_variants_own_label(make_results):
    methods = {
        f"m{c}": replace(variant("m", "M", C=c, prior_scale=2.0), prior_scale=2.0) for c in (1, 2)
    }
    by_c = unfolded(make_results(CELLS, methods, replicates=2), "param_C")
    assert [by_c.view.method_label(name) for name in by_c.family.shown] == ["M (prior_scale=2)"]
