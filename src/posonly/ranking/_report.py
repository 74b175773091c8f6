"""The page that `--report` writes."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from posonly.files import picture, plot_style, render_page
from posonly.metrics import estimated_precision_recall_curve
from posonly.ranking._count import expected_curve
from posonly.ranking._fitting import Ranking
from posonly.ranking._input import RankingInput
from posonly.ranking._request import Request
from posonly.ranking._summary import assumption, cautions, findings, method_line

_FEATURES_SHOWN = 20
_SCORE_BINS = 25
_LEAST_RECALL_SHOWN = 0.02  # before that, a handful of rows decide the curve
_CURVE_POINTS = 2000  # more than the picture has pixels across


def report_page(data: RankingInput, ranking: Ranking, request: Request) -> str:
    importances = ranking.importances(data.X).sort_values(ascending=False)
    with plot_style():
        figure = Figure(figsize=(10, 3.6))
        left, right = figure.subplots(1, 2)
        _draw_scores(left, data.labelled, ranking)
        _draw_precision_and_recall(right, data.labelled, ranking)
        image = picture(figure)
    return render_page(
        Path(__file__).with_name("report.html"),
        title=f"Ranking of {request.tables[-1].name}",
        findings=findings(data, ranking, request),
        cautions=cautions(ranking, request),
        method=method_line(ranking, request),
        assumption=assumption(ranking),
        image=image,
        importances=importances.head(_FEATURES_SHOWN).to_dict(),
        readings=data.readings,
    )


def _draw_scores(axes: Axes, labelled: np.ndarray, ranking: Ranking) -> None:
    edges = np.linspace(0, 1, _SCORE_BINS + 1).tolist()
    for name, rows in (("unlabelled rows", ~labelled), ("known positives", labelled)):
        scores = ranking.probability[rows]
        weights = np.full(len(scores), 1 / len(scores))
        axes.hist(scores, edges, weights=weights, alpha=0.55, label=name)
    axes.set(title="Out-of-fold scores", xlabel="score", ylabel="share of the rows")
    axes.legend()


def _draw_precision_and_recall(axes: Axes, labelled: np.ndarray, ranking: Ranking) -> None:
    if ranking.count.allows_for_bias:
        precision, recall = expected_curve(ranking.probability[~labelled])
        origin = "from the probabilities"
    else:
        precision, recall, _ = estimated_precision_recall_curve(
            labelled, ranking.probability, prior=ranking.count.prior
        )
        origin = "from the known positives' ranks"
    shown = np.flatnonzero(recall >= _LEAST_RECALL_SHOWN)
    step = max(len(shown) // _CURVE_POINTS, 1)
    shown = shown[::step]
    axes.plot(recall[shown], precision[shown], label=origin)
    axes.plot(ranking.recall, ranking.precision, "o", color="C3", label="expected at the cut")
    axes.set(
        title="Estimated precision and recall",
        xlabel="recall",
        ylabel="precision",
        xlim=(0, 1.02),
        ylim=(0, 1.02),
    )
    axes.legend(loc="lower left")
