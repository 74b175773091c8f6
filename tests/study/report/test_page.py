import html
import json
import re
from dataclasses import replace

import pandas as pd
import pytest

from posonly._utils.errors import InputError
from posonly.study.report.figure_captions import caption_and_note
from posonly.study.report.figure_layout import figure_files, plan_figures
from posonly.study.report.findings import findings
from posonly.study.report.fit_tables import tuning_table
from posonly.study.report.page import write_report
from posonly.study.report.table_layout import plan_tables
from posonly.study.report.tables import make_table
from posonly.study.report.view import Budget, Layout, MethodView, TableLayout
from posonly.study.report.wording import BEST_HINT
from posonly.study.statistics.plan import Analysis, Family

CASE_CONTROL = {"scheme": "case-control", "n_labelled": 50, "n_unlabelled": 200}
CELLS = [{"source": source, "prior": p} | CASE_CONTROL for source in "xyz" for p in (0.2, 0.4)]
CELLS.append({"source": "x", "scheme": "single-sample", "labelling": "easy", "bias": 1})
METHODS = {
    "id_tuned": MethodView("<Ours>", select_by="proxy_auc", budget=Budget(2, False, None, 3)),
    "id_told": MethodView("Informed", prior_from="true"),
    "id_flaky": MethodView("Flaky", prior_from="id_told"),
    "id_oracle": MethodView(
        "Peeking", select_by="oracle", is_oracle=True, budget=Budget(2, False, None, 3)
    ),
}
TESTED = list(METHODS)[:3]
STUDY = Family(None, TESTED, ["f1", "brier"], ["id_oracle"])
FITS = pd.DataFrame(
    [
        ("id_tuned", "ok", None, '{"power": 0.5}', 42),
        ("id_tuned", "ok", None, '{"power": 1}', 126),
        ("id_flaky", "ok", None, None, 20),
        ("id_flaky", "timeout", None, None, 10),
        *[("id_flaky", "failed", f"Error: <{n}>", None, 1) for n in range(10)],
    ],
    columns=["method", "status", "failure", "chosen", "count"],
)


def trained(*environments):
    packages = [{"numpy": "2.1"} | environment for environment in environments]
    return {"class": "a:B", "params": {"c": 1}, "code_fingerprints": ["f0"], "packages": packages}


PROVENANCE = {
    "format_version": 1,
    "key": "abc",
    "methods": {"id_tuned": trained({"torch": "1"}, {"torch": "2"}), "id_told": trained({})},
}


def write(results, folder):
    for file in figure_files(results.view, results.analysis):
        (folder / file.path).parent.mkdir(parents=True, exist_ok=True)
        (folder / file.path).write_bytes(b"a picture")
    write_report(results, folder, PROVENANCE, folder, FITS)
    return (folder / "report.html").read_text()


def section(page, name):
    return re.search(rf'<section id="{name}".*?</section>', page, re.S).group()


def text_of(markup):
    return " ".join(html.unescape(re.sub("<.*?>", " ", markup)).split())


@pytest.fixture(scope="module")
def results(make_results):
    families = [
        STUDY,
        replace(STUDY, comparison="same"),
        Family("other", TESTED[1:], ["f1"], where={"source": ["y"]}, correction="holm"),
    ]
    return make_results(
        CELLS,
        METHODS,
        families=families,
        fails=lambda cell, method, _: method == "id_flaky" and cell is CELLS[0],
        positives=60,
        narrowing_note="Narrowed to three sources.",
        scored_rows="unlabelled",
    )


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("page")


@pytest.fixture(scope="module")
def page(results, folder):
    return write(results, folder)


def test_the_page_opens_with_who_wins_and_what_failed(page):
    assert re.findall('<section id="(.*?)"', page)[0] == "findings"
    opening = text_of(section(page, "findings"))
    lead = "<Ours> is significantly ahead of all the others that it could be tested against"
    assert f"By F and Brier score {lead} in 7 of 7 cells (3 on X; 2 on Y; 2 on Z)." in opening
    assert opening.count("significantly ahead") == 1
    assert "Friedman's test finds a difference between the methods (p-value 0.028" in opening
    assert "Nemenyi's test sets that apart from Flaky." in opening
    assert "Wilcoxon signed-rank, Benjamini-Yekutieli correction, level 0.05" in opening
    assert "20 of 208 fits failed: Flaky (20)." in opening
    assert "only complete pairs" in opening
    assert "not compared: Flaky in 1 cell." in opening


def test_the_contents_link_to_every_later_section(page):
    assert re.findall('href="#(.*?)"', page) == re.findall('<section id="(.*?)"', page)[1:]


@pytest.mark.parametrize(
    "passage",
    [
        "Bold: the best mean and those not significantly worse (Wilcoxon signed-rank, Benjamini",
        "Y repeats positives",
        "scored on the unlabelled rows of that one",
        "The true class prior of the training rows is given to Informed.",
        "that Informed estimates from the training rows is given to Flaky.",
        "Not tested: Peeking (oracle).",
        "numpy 2.1",
    ],
)
@pytest.mark.slow
def test_a_note_stands_once_outside_the_captions(page, passage):
    page = page.replace(section(page, "comparison-1"), "")
    assert text_of(re.sub("<figcaption>.*?</figcaption>", "", page)).count(passage) == 1


def test_every_caption_is_whole(page, results):
    view, analysis = results.view, results.analysis
    captions = [make_table(results, plan).caption for plan in plan_tables(view, analysis)]
    for family in analysis.families:
        for plan in plan_figures(view, analysis, family):
            captions += caption_and_note(results, plan)
    text = text_of(page)
    assert [caption for caption in captions if caption not in text] == []


def test_a_comparison_folds_its_figures_and_tables(page):
    shown, folded = section(page, "comparison-2").split("<details>", 1)
    assert "Holm correction" in shown
    assert "<figure>" not in shown
    assert "Y: mean F" in folded


def test_methods_go_by_their_labels_as_text(page):
    assert "id_" not in page.replace(section(page, "provenance"), "")
    assert "<Ours>" not in page


def test_causes_and_choices_are_counted(page):
    failures = text_of(section(page, "failures"))
    assert "Flaky timeout 10 25.0% failed: Error: <0> 1 2.5%" in failures
    assert "4 others 4 10.0%" in failures
    assert "<Ours> power = 1 126 75.0% power = 0.5 42 25.0%" in text_of(section(page, "tuning"))


def test_a_random_search_s_choices_are_summed_up_by_parameter(results):
    counts = {1e-3: 1, 0.01: 1, 0.1: 1, 2.5: 5, 100.0: 1}
    rows = [("id_tuned", "ok", json.dumps({"C": C, "deep": C > 1}), n) for C, n in counts.items()]
    fits = pd.DataFrame(rows, columns=["method", "status", "chosen", "count"])
    view = replace(results.view, methods={"id_tuned": MethodView(budget=Budget(9, True, 0.2, 3))})
    assert [[entry.text for entry in row[1:3]] for row in tuning_table(view, fits).rows] == [
        ["C: median 2.5, from 0.001 to 100", "9"],
        ["deep = True", "6"],
        ["deep = False", "3"],
    ]


def test_the_page_links_to_the_files_that_the_study_has(page):
    links = re.findall('href="([^#].*?)"', page)
    assert links == ["protocol.tex", "references.bib", "candidates.parquet"]


def test_provenance(page, folder):
    assert "All methods numpy 2.1 <Ours> torch 1, torch 2" in text_of(section(page, "provenance"))
    record = json.loads((folder / "provenance.json").read_text())
    assert record["methods"] == PROVENANCE["methods"]
    assert record["config"]["scored_rows"] == "unlabelled"
    assert record["config"]["statistics"]["families"]["comparisons/other"]["correction"] == "holm"


def test_three_replicates_name_no_winner(make_results, tmp_path):
    results = make_results(CELLS, METHODS, replicates=3)
    page = write(results, tmp_path)
    verdict = text_of(re.search('<div class="finding">.*?</div>', page, re.S).group())
    assert "no test could decide" in verdict
    assert "That takes 8 replicates" in verdict  # 14 tests: 2 / 2**8 * (1 + ... + 1/14) = 0.025
    assert not any(view.label in verdict for view in METHODS.values())
    assert text_of(page).count("could decide, so nothing is bold") == 3  # for each source
    assert "bold: best" in verdict

    view = replace(results.view, layout=Layout(TableLayout(bold="best")))
    bolded = write(replace(results, view=view), tmp_path)
    assert text_of(section(bolded, "findings")) == text_of(
        section(page, "findings").replace(BEST_HINT, "")
    )
    assert "<b>" in section(bolded, "tables")


def test_a_workspace_extends_the_template(make_results, tmp_path):
    results = make_results(CELLS[:1], METHODS, replicates=2)
    start = '{% extends "posonly/report.html" %}\n'
    own = start + "{% block figures %}{{ pictures(study.rank_figures) }}{{ '<i>' }}{% endblock %}"
    page = write(replace(results, templates={"report.html": own}), tmp_path)
    assert (page.count("<img"), page.count("&lt;i&gt;")) == (1, 1)
    assert "What can be concluded" in page

    wrong = start + "{% block figures %}{{ unknown }}{% endblock %}"
    with pytest.raises(InputError, match=r"report\.html, line 2: 'unknown'"):
        write(replace(results, templates={"report.html": wrong}), tmp_path)


def findings_of(results_of, scores, **settings):
    """`scores` has each method's score in each replicate of one cell."""
    rows = pd.DataFrame(scores).rename_axis(index="replicate", columns="method").stack()
    rows = rows.rename("f1").reset_index().assign(fold=0, **CELLS[0])
    family = Family(None, list(scores), ["f1"], **settings)
    analysis = Analysis(list(CELLS[0]), CELLS[:1], list(scores), 0.05, [family])
    found = findings(results_of(rows, analysis), family)
    return " ".join(found.by_metric.get("F", []) + found.general)


def test_the_winner_is_the_one_that_the_test_favours(results_of):
    text = findings_of(results_of, {"steady": [0.8] * 50, "collapsing": [0, 0] + [0.81] * 48})
    assert text.startswith("collapsing is significantly ahead of all the others in 1 of 1 cell")
    assert "steady" not in text
    assert "Friedman's test cannot decide with 1 source" in text


def test_a_source_that_friedman_cannot_use_is_accounted_for(results_of):
    cells = [CELLS[0], CELLS[2]]
    rows = pd.DataFrame(
        {"method": method, "replicate": replicate, "fold": 0, "f1": f1} | cell
        for cell, scores in zip(cells, [(0.8, 0.7), (0.8, float("nan"))], strict=True)
        for method, f1 in zip("ab", scores, strict=True)
        for replicate in range(9)
    )
    family = Family(None, ["a", "b"], ["f1"])
    analysis = Analysis(list(CELLS[0]), cells, ["a", "b"], 0.05, [family])
    text = " ".join(findings(results_of(rows, analysis), family).general)
    assert "cannot decide with the 1 source where no ranked method lacks a score" in text


def test_a_named_method_has_its_losses_named(results_of):
    scores = {"a": [0.5] * 9, "twin": [0.5] * 9, "worse": [0.4] * 9, "optimal": [0.9] * 9}
    text = findings_of(results_of, scores, against="a")
    assert "a has 1 win, 1 tie and 1 loss. It loses to optimal (supervised) in 1 cell." in text
    assert "only the true classes make possible: optimal (supervised)." in text


def test_ties_name_no_sole_winner(results_of):
    text = findings_of(results_of, {"a": [0.5] * 9, "b": [0.5] * 9, "c": [0.4] * 9}, pairs="all")
    assert text.startswith("In no cell is one method shown to be ahead of all the others.")
    assert "behind any other: a and b in 1 cell." in text


def test_one_method_is_compared_with_none(results_of):
    assert findings_of(results_of, {"a": [0.5] * 9}) == "By F, no two methods could be compared."
