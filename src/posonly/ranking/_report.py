"""The page that `--report` writes."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from posonly.files import picture, plot_style, render_page
from posonly.ranking._input import RankingInput
from posonly.ranking._outputs import RowReasons
from posonly.ranking._ranking import Ranking
from posonly.ranking._readings import shown_readings
from posonly.ranking._request import Request
from posonly.ranking._summary import method_line

_ROWS_SHOWN = 20
_FEATURES_SHOWN = 20
_SCORE_BINS = 25
_CURVE_POINTS = 2000  # more than the picture has pixels across


class _TopRow(NamedTuple):
    name: str
    score: float
    reasons: str


def report_page(
    data: RankingInput,
    ranking: Ranking,
    request: Request,
    findings: list[str],
    cautions: list[str],
    reasons: RowReasons,
) -> str:
    """Without a count it has no scores either, since they would be noise."""
    shown = {}
    if ranking.has_count:
        importances = ranking.importances(data.X).sort_values(ascending=False)
        shown = {
            "image": _picture(ranking),
            "row_name": ", ".join(data.id_columns) or "row",
            "top_rows": _top_rows(data, ranking, reasons),
            "importances": importances.head(_FEATURES_SHOWN).to_dict(),
        }
    return render_page(
        Path(__file__).with_name("report.html"),
        title=f"Ranking of {request.tables[-1].name}",
        findings=findings,
        cautions=cautions,
        method=method_line(ranking, request),
        readings=shown_readings(data.readings),
        has_count=ranking.has_count,
        **shown,
    )


def _top_rows(data: RankingInput, ranking: Ranking, reasons: RowReasons) -> list[_TopRow]:
    assessment = ranking.assessment
    candidates = np.flatnonzero(assessment.labels.candidates)
    best = candidates[np.argsort(-assessment.scores[candidates], kind="stable")[:_ROWS_SHOWN]]
    rows = []
    for row in best:
        ids = ", ".join(str(data.rows[name].iloc[row]) for name in data.id_columns)
        name = ids or str(row - data.n_of_first_file + 1)
        rows.append(_TopRow(name, assessment.probability[row], reasons.of_training[row]))
    return rows


def _picture(ranking: Ranking) -> bytes:
    with plot_style():
        figure = Figure(figsize=(10, 3.6))
        left, right = figure.subplots(1, 2)
        _draw_scores(left, ranking)
        _draw_precision_and_recall(right, ranking)
        return picture(figure)


def _draw_scores(axes: Axes, ranking: Ranking) -> None:
    edges = np.linspace(0, 1, _SCORE_BINS + 1).tolist()
    labelled = ranking.assessment.labels.labelled
    for name, rows in (("unlabelled rows", ~labelled), ("known positives", labelled)):
        scores = ranking.assessment.expected[rows]
        weights = np.full(len(scores), 1 / len(scores))
        axes.hist(scores, edges, weights=weights, alpha=0.55, label=name)
    axes.set(title="Out-of-fold scores", xlabel="score", ylabel="share of the rows")
    axes.legend()


def _draw_precision_and_recall(axes: Axes, ranking: Ranking) -> None:
    curve = ranking.assessment.curve
    step = max(len(curve.recalls) // _CURVE_POINTS, 1)
    axes.plot(curve.recalls[::step], curve.precisions[::step], label="from the scores")
    if ranking.assessment.above_cut.any():
        _draw_cut(axes, ranking)
    bound = ", at most" if ranking.assessment.calibration.is_upper_bound else ""
    axes.set(
        title="Estimated precision and recall",
        xlabel="recall",
        ylabel=f"precision{bound}",
        xlim=(0, 1.02),
        ylim=(0, 1.02),
    )
    axes.legend(loc="lower left" if ranking.precision > 1 / 2 else "upper right")


def _draw_cut(axes: Axes, ranking: Ranking) -> None:
    label = "at the cut, by the checks" if ranking.checks else "at the cut"
    axes.plot(ranking.recall, ranking.precision, "o", color="C3", label=label)
    if ranking.has_interval:
        axes.vlines(ranking.recall, *ranking.precision_interval, color="C3", label="its interval")
    if ranking.checks:
        axes.hlines(ranking.precision, *ranking.checks.recall_interval, color="C3")
