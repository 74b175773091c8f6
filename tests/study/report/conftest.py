from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
import pytest

from posonly.study.cache.storage import SourceFacts
from posonly.study.report.results import Results
from posonly.study.report.view import CellGroup, MethodView, MetricView, PresentTask, View
from posonly.study.statistics.analysis import analyse
from posonly.study.statistics.plan import Analysis, Family

AXES = ["source", "scheme", "labelling", "share", "bias", "n_labelled", "prior", "n_unlabelled"]
USUAL_METRICS = ["f1", "f1_unlabelled", "precision", "recall", "accuracy", "auc"]
HALVES = ["accuracy_choice", "auc_choice", "accuracy_report", "auc_report"]
METRIC_VIEWS = {
    "f1": MetricView("F", percent=True),
    "accuracy": MetricView("accuracy", percent=True),
    "auc": MetricView("AUC"),
    "brier": MetricView("Brier score", greater_is_better=False),
    "prior_error": MetricView("prior error", greater_is_better=False),
}


def metric_view(metric):
    return METRIC_VIEWS.get(metric, MetricView(metric))


def results_from(
    folder, scores, analysis, positives=None, templates=None, curves=None, **view_fields
):
    """Take a frame of scores through the analysis and its files, as a study does.

    Axes that `scores` lacks are null, and without a `status` every fit is ok.
    """
    absent = dict.fromkeys(analysis.axes, np.nan) | {"status": "ok"}
    scores = scores.assign(**{name: absent[name] for name in absent if name not in scores})
    by_design = {}
    for cell in analysis.cells:
        by_design.setdefault((cell["source"], cell["scheme"]), []).append(cell)
    sources = list(dict.fromkeys(source for source, _ in by_design))
    metrics = USUAL_METRICS + [metric for family in analysis.families for metric in family.metrics]
    n_replicates = scores["replicate"].nunique()
    defaults = {
        "title": "A study",
        "seed": 0,
        "folds": 2,
        "source_labels": {source: source.upper() for source in sources},
        "methods": {name: MethodView(supervised=name == "optimal") for name in analysis.methods},
        "metrics": {metric: metric_view(metric) for metric in metrics},
        "cell_groups": [CellGroup(cells, n_replicates) for cells in by_design.values()],
    }
    scores.to_parquet(folder / "scores.parquet", index=False)
    if curves is not None:
        with_axes = curves.reindex(columns=curves.columns.union(analysis.axes))
        with_axes.to_parquet(folder / "curves.parquet")
        analysis = replace(analysis, has_curves=True)
    for name, frame in analyse(folder / "scores.parquet", analysis).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        frame.to_parquet(folder / name)
    facts = {source: SourceFacts(positives=positives) for source in sources}
    task = PresentTask(View(**defaults | view_fields), analysis, templates=templates or {})
    return Results.read(folder, task, facts)


def synthetic_scores(analysis, replicates=12, fails=None, estimators=()):
    """Return scores.parquet's rows for two folds. Each method is a little worse than the last.

    `fails(cell, method, replicate)` says whose first fold fails. `estimators` only estimate the
    prior, so they have only the metrics that begin with "prior".
    """
    keys = []
    for cell, replicate, fold, method in product(
        analysis.cells, range(replicates), range(2), analysis.methods
    ):
        failed = fold == 0 and fails is not None and fails(cell, method, replicate)
        status = {"status": "failed", "failure": "ValueError: no"} if failed else {"status": "ok"}
        keys.append(cell | {"replicate": replicate, "fold": fold, "method": method} | status)
    columns = [*analysis.axes, "replicate", "fold", "method", "status", "failure"]
    scores = pd.DataFrame(keys, columns=columns)

    rng = np.random.default_rng(0)
    of_cell = np.repeat(
        rng.uniform(0.7, 0.9, len(analysis.cells)), len(keys) // len(analysis.cells)
    )
    behind = scores["method"].map(analysis.methods.index) * 0.15 / len(analysis.methods)
    metrics = USUAL_METRICS + [metric for family in analysis.families for metric in family.metrics]
    for metric in dict.fromkeys(metrics + HALVES):
        values = of_cell - behind + rng.normal(0, 0.02, len(keys))
        if metric in analysis.lower_is_better:
            values = 1 - values
        if not metric.startswith("prior"):
            values = values.mask(scores["method"].isin(estimators))
        if metric in HALVES:
            values = values.where(scores["scheme"] == "single-sample")
        scores[metric] = values.where(scores["status"] == "ok")
    return scores.assign(
        fit_seconds=0.01 + behind, true_prior=0.3, given_prior=np.nan, estimated_prior=0.3 + behind
    )


def synthetic_results(
    folder,
    cells,
    methods,
    metrics=("f1",),
    *,
    replicates=12,
    fails=None,
    estimators=(),
    families=None,
    selection=None,
    alpha=0.05,
    **others,
):
    """`methods` is a list of ids, or their views by id. `others` are as for `results_from`.

    Unless `families` are given, there is one, which tests all but the upper bounds.
    """
    if not isinstance(methods, dict):
        methods = {name: MethodView(supervised=name == "optimal") for name in methods}
    bounds = [name for name, view in methods.items() if view.supervised or view.is_oracle]
    tested = [name for name in methods if name not in bounds]
    families = families or [Family(None, tested, list(metrics), bounds)]
    metrics = dict.fromkeys(metric for family in families for metric in family.metrics)
    lower = [metric for metric in metrics if not metric_view(metric).greater_is_better]
    axes = list(dict.fromkeys(AXES + [axis for cell in cells for axis in cell]))
    analysis = Analysis(axes, cells, list(methods), alpha, families, selection, lower)
    scores = synthetic_scores(analysis, replicates, fails, estimators)
    return results_from(folder, scores, analysis, methods=methods, **others)


@pytest.fixture(scope="session")
def results_of(tmp_path_factory):
    """`results_from`, in a folder of its own."""
    return lambda *args, **named: results_from(tmp_path_factory.mktemp("analysed"), *args, **named)


@pytest.fixture(scope="session")
def make_results(tmp_path_factory):
    """`synthetic_results`, in a folder of its own."""
    return lambda *args, **named: synthetic_results(tmp_path_factory.mktemp("made"), *args, **named)
