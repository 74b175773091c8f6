"""What the tables claim, in their marks and captions."""

import re
from dataclasses import replace
from math import inf, nan

import pandas as pd
import pytest

from posonly.study.report.latex import count_words
from posonly.study.report.table import number_format
from posonly.study.report.table_layout import plan_tables
from posonly.study.report.tables import make_table
from posonly.study.report.view import Layout, MethodView, MetricView, TableLayout
from posonly.study.statistics.plan import Analysis, Family, Selection

CELLS = [
    {"source": source, "scheme": "single-sample", "labelling": "easy", "share": 0.2, "bias": 1.0}
    for source in "uvwxyz"
]
METHODS = {
    "upper": MethodView(supervised=True),
    "a": MethodView("Ours", select_by="proxy_auc"),
    "b": MethodView(prior_from="true", prior_scale=0.5, whole_sample=False),
    "c": MethodView(),
    "stuck": MethodView(),
    "estimator": MethodView(),
}
TESTED = list(METHODS)[1:]


def fails(cell, method, replicate):
    return method == "stuck" or (method, cell["source"], replicate) == ("b", "u", 0)


@pytest.fixture(scope="module")
def results(make_results):
    families = [
        Family(None, TESTED, ["f1"], ["upper"]),
        Family("named", ["a", "c"], ["f1"], against="c", correction="holm"),
        Family("all", ["a", "c"], ["f1"], pairs="all", where={"source": ["u", "v"]}),
    ]
    return make_results(
        CELLS,
        METHODS,
        families=families,
        fails=fails,
        estimators=["estimator"],
        selection=Selection(["a", "b"], ["c"]),
        name="mine",
    )


def table_of(results, name, comparison=None):
    plans = plan_tables(results.view, results.analysis)
    (plan,) = [plan for plan in plans if (plan.name, plan.family.comparison) == (name, comparison)]
    return make_table(results, plan)


def by_first_column(table):
    return {row[0].text: [entry.text for entry in row[1:]] for row in table.rows}


def test_failures_are_told_from_metrics_that_a_method_lacks(results):
    table = table_of(results, "u-f1")
    entries = {row[0].text: row[1] for row in table.rows}
    assert entries["stuck"].text == "failed"
    assert "estimator" not in entries
    assert "Without such a value: estimator." in table.caption
    assert [name for name, entry in entries.items() if entry.marks] == ["b"]
    assert "13 of 120 fits failed; means and tests use only complete replicates" in table.caption
    assert "failed" not in table_of(results, "v-f1", "named").caption


def test_a_supervised_method_is_marked_and_not_bold(results):
    table = table_of(results, "v-f1")
    entries = {row[0].text: row[1] for row in table.rows}
    assert float(entries["upper (supervised)"].text) > float(entries["Ours"].text)
    assert [name for name, entry in entries.items() if entry.bold] == ["Ours"]
    assert "Not tested: upper (supervised)." in table.caption
    assert "Told 0.5 times the true prior: b." in table.caption
    assert "of the unlabelled rows alone, whichever rows are scored: b." in table.caption


@pytest.mark.parametrize(
    ("fields", "in_caption", "in_note"),
    [
        ({}, "12 replicates of 2-fold cross-validation.", "Scored on all held-out rows."),
        (
            {"scored_rows": "unlabelled"},
            "12 replicates of",
            "Scored on the held-out unlabelled rows.",
        ),
        ({"protocol": "test-set"}, "12 replicates.", "Scored on the fixed test set."),
        ({"protocol": "transductive"}, "12 replicates.", "Transductive"),
    ],
)
def test_the_caption_gives_the_protocol(results, fields, in_caption, in_note):
    results = replace(results, view=replace(results.view, **fields))
    table = table_of(results, "v-f1")
    assert in_caption in table.short_caption
    assert in_note in table.note


def test_ranks_are_bold_only_after_friedman_s_test(results):
    # Six sources agree on a, b, c. Nemenyi's critical difference is 2.343 * sqrt(12 / 36) = 1.35.
    table = table_of(results, "by-source-f1")
    assert [(entry.text, entry.bold) for entry in table.rows[-1][2:5]] == [
        ("1.00", True),
        ("2.00", True),
        ("3.00", False),
    ]
    assert not any(entry.bold for row in table.rows[:-1] for entry in row)
    assert "critical difference 1.35" in table.caption

    of_two = table_of(results, "ranks", "all")
    assert by_first_column(of_two) == {"Ours": ["1.00"], "c": ["2.00"]}
    assert not any(entry.bold for row in of_two.rows for entry in row)
    assert "cannot decide with 2 sources" in of_two.caption


def test_wins_ties_and_losses(results):
    name = "wins-ties-losses-f1"
    against_the_best = by_first_column(table_of(results, name))
    assert against_the_best["Ours"] == ["6", "0", "0", "0", "0"]
    assert against_the_best["c"] == ["0", "0", "0", "6", "0"]
    assert by_first_column(table_of(results, name, "named")) == {"Ours": ["0", "0", "6", "0"]}
    assert by_first_column(table_of(results, name, "all")) == {
        "Ours": ["\N{EN DASH}", "2/0/0"],
        "c": ["0/0/2", "\N{EN DASH}"],
    }
    assert "Holm correction" in table_of(results, name, "named").caption


def test_costs_and_selection_say_what_they_rest_on(results):
    assert "including any tuning" in table_of(results, "costs-1").caption
    assert by_first_column(table_of(results, "costs-1"))["Ours"] == ["35.0"] * 3
    for name in ("parts", "selection-auc"):
        table = table_of(results, name)
        assert "by the true classes" in table.caption
        assert any(entry.text.startswith("Ours") for entry in table.rows[0])


def test_labels_are_unique(results):
    labels = [plan.label(results.view) for plan in plan_tables(results.view, results.analysis)]
    assert len(set(labels)) == len(labels)
    assert {"tab:mine:u-f1", "tab:mine:named:u-f1"} <= set(labels)


@pytest.mark.parametrize(
    ("means", "texts"),
    [
        ([0.043, 0.051], ["0.0430", "0.0510"]),
        ([112, 1340.2, 98], ["112", "1,340", "98"]),
        ([112, 130, 0.4], ["112.00", "130.00", "0.40"]),
        ([0.5, -0.25, 0.5, -1e-9], ["0.50000", "\N{MINUS SIGN}0.25000", "0.50000", "0.00000"]),
        ([0, nan, inf], ["0.00", "\N{EN DASH}", "inf"]),
    ],
)
def test_a_raw_metric_gets_the_digits_that_it_needs(means, texts):
    assert list(map(number_format(MetricView("raw"), 2, means), means)) == texts


def test_methods_that_share_a_label_are_told_apart(results):
    methods = {"a": MethodView("S", "G"), "b": MethodView("S", "G"), "c": MethodView("T", "G")}
    methods |= {"d": MethodView("T", "H"), "e": MethodView("Unsupervised", supervised=True)}
    view = replace(results.view, methods=methods)
    labels = ["S (a)", "S (b)", "T (G)", "T (H)", "Unsupervised (supervised)"]
    assert list(map(view.method_label, methods)) == labels


def with_best(results):
    return replace(results, view=replace(results.view, layout=Layout(TableLayout(bold="best"))))


@pytest.mark.parametrize("n_words", [1, 12, 60])
@pytest.mark.parametrize("bold", ["test", "best"])
def test_no_label_makes_a_caption_too_long_or_loses_its_rule(results, n_words, bold):
    def wordy(name):
        return " ".join([name] * n_words)

    view = replace(
        results.view,
        source_labels={name: wordy(name) for name in results.view.source_labels},
        metrics={name: MetricView(wordy(name)) for name in results.view.metrics},
        methods={name: replace(m, latex_label=wordy(name)) for name, m in METHODS.items()},
        comparison_titles={"named": wordy("title")},
        layout=Layout(TableLayout(spread="deviation", bold=bold)),
    )
    results = replace(results, view=view)
    for plan in plan_tables(view, results.analysis):
        table = make_table(results, plan)
        assert count_words(table.short_caption) + len(["Part", "1/2."]) <= 40
        if plan.kind in ("scores", "by-source", "ranks"):
            rule = "significance is not implied" if bold == "best" else "significan|o test"
            assert re.search(rule, table.short_caption)
        if plan.kind == "scores":
            assert f"{wordy(plan.sources[0])}: {wordy('f1')} (higher" in table.caption
            assert (wordy("title") in table.caption) == (plan.family.comparison == "named")


def test_the_best_mean_and_rank_are_bold_in_the_table_by_source(results):
    table = table_of(with_best(results), "by-source-f1")
    bold = [[table.header[n] for n, entry in enumerate(row) if entry.bold] for row in table.rows]
    assert bold == [["Ours"]] * 7
    assert "Methods that see the true classes are never bold." in table.note


def test_a_rank_without_a_rival_is_not_bold(make_results):
    families = [Family(None, ["a", "upper"], ["f1"])]
    results = make_results(
        CELLS, {name: METHODS[name] for name in ("a", "upper")}, families=families
    )
    for name in ("by-source-f1", "ranks"):
        table = table_of(with_best(results), name)
        assert not any(entry.bold for row in table.rows for entry in row)
        assert table.short_caption.endswith("so nothing is bold.")


def best_of(results_of, scores, metric="f1", methods=None, **family):
    """`scores` has each method's score in each replicate of one cell. None is a failed fit."""
    rows = [
        CELLS[0]
        | {"method": method, "replicate": replicate, "fold": 0, metric: score}
        | {"status": "failed" if score is None else "ok"}
        for method, of_method in scores.items()
        for replicate, score in enumerate(of_method)
    ]
    family = Family(None, **{"tested": list(scores), "metrics": [metric]} | family)
    analysis = Analysis(list(CELLS[0]), CELLS[:1], list(scores), 0.05, [family])
    methods = dict.fromkeys(scores, MethodView()) | (methods or {})
    results = with_best(results_of(pd.DataFrame(rows), analysis, methods=methods))
    table = table_of(results, f"u-{metric}")
    return [row[0].text for row in table.rows if row[1].bold], table


def test_means_that_are_printed_alike_are_all_bold(results_of):
    bold, table = best_of(results_of, {"a": [0.8], "b": [0.80004], "c": [0.79994]})
    assert bold == ["a", "b"]
    assert table.short_caption.endswith("Bold: the best mean; significance is not implied.")
    assert table.hint == ""


def test_the_lowest_error_is_bold_unless_its_method_had_help(results_of):
    scores = {"told": [0], "shown": [0.01], "oracle": [0.02], "a": [0.3], "b": [0.2]}
    bold, table = best_of(
        results_of,
        scores,
        "prior_error",
        {"oracle": MethodView(select_by="oracle", is_oracle=True)},
        tested=["told", "oracle", "a", "b"],
        reference=["shown"],
        told_the_answer={"prior_error": ["told"]},
    )
    assert bold == ["b"]
    assert "Never bold: shown." in table.note
    assert "having been told the answer: told." in table.note


@pytest.mark.parametrize(("flaky", "is_said"), [(0.9, True), (0.1, False)])
def test_a_mean_over_fewer_replicates_is_not_bold(results_of, flaky, is_said):
    bold, table = best_of(results_of, {"a": [0.8, 0.6], "b": [0.5, 0.5], "flaky": [flaky, None]})
    assert bold == ["a"]
    assert ("of those with the most replicates" in table.short_caption) == is_said


def test_a_method_without_a_rival_is_not_bold(results_of):
    bold, table = best_of(results_of, {"a": [0.8]})
    assert bold == []
    assert "nothing is bold" in table.short_caption
