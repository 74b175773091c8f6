"""The page that `--report` writes."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jinja2 import FileSystemLoader
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from posonly import __version__
from posonly._utils.errors import plural
from posonly.assessment.findings import Findings
from posonly.assessment.result import Assessment
from posonly.files.html import page_environment
from posonly.files.plots import picture, plot_style
from posonly.files.titles import cut_to, on_one_line, titles_of
from posonly.ranking import prose
from posonly.ranking.columns import shown_readings
from posonly.ranking.input import RankingInput
from posonly.ranking.prisma import Flow, are_papers
from posonly.ranking.provenance import (
    HORVITZ_AND_THOMPSON,
    SOFTWARE,
    Source,
    with_names_for_paths,
    without_folders,
)
from posonly.ranking.request import Request

_ROWS_SHOWN = 20
_WIDEST_TITLE = 200  # about three lines of its cell
_FEATURES_SHOWN = 20
_SCORE_BINS = 25
_CURVE_POINTS = 2000  # more than the picture has pixels across
_GAIN_POINTS = 200
_DOTS_PER_INCH = 170  # enough for print
_MARK = "C3"


class _TopRow(NamedTuple):
    name: str
    title: str
    score: float
    reasons: str


class Printed(NamedTuple):
    """What the command says in the terminal."""

    findings: list[str]
    warnings: list[str]


class _Answers(NamedTuple):
    name: str
    size: str
    yes: int
    no: int
    unsure: int


def report_page(
    data: RankingInput,
    result: Assessment,
    reasons: np.ndarray,
    request: Request,
    printed: Printed,
    sources: list[Source],
) -> str:
    findings = result.findings
    best = result.order[result.status[result.order] == "candidate"][:_ROWS_SHOWN]
    titles = titles_of(data.rows.as_typed)
    if titles is not None and titles.name in data.id_columns:
        titles = None  # they are the rows' names already
    top_rows = []
    for row in best:
        title = "" if titles is None else cut_to(on_one_line(titles.iloc[row]), _WIDEST_TITLE)
        top_rows.append(_TopRow(data.row_name(row), title, result.scores[row], reasons[row]))
    has_signal = findings.ranking.calibration.has_signal  # or importances would be noise
    searched = data.tables[len(request.tables) - 1]
    is_of_papers = searched.holds_references or are_papers(data.rows.as_typed.columns)
    paths = request.paths()
    environment = page_environment(FileSystemLoader(Path(__file__).parent))
    return environment.get_template("report.html").render(
        title=f"Ranking of {request.tables[-1].name}",
        opening=prose.opening(result),
        warnings=[with_names_for_paths(line, paths) for line in printed.warnings],
        has_intervals=findings.basis != "none" and findings.has_interval,
        image=_picture(findings),
        shows_estimates=_shows_estimates(findings),
        row_name=", ".join(data.id_columns) or "row",
        title_name=None if titles is None else titles.name,
        top_rows=top_rows,
        importances=result.importances().head(_FEATURES_SHOWN).to_dict() if has_signal else {},
        flow=_flow(data, result) if is_of_papers else None,
        method=prose.method(result, request, data.rows.group_column),
        references=[SOFTWARE, *([HORVITZ_AND_THOMPSON] if findings.basis == "checks" else [])],
        version=__version__,
        seed=request.seed,
        command=without_folders(request.command or "", paths),
        sources=sources,
        rounds=list(_rounds(data)),
        n_just_drawn=request.check,
        findings=[with_names_for_paths(line, paths) for line in printed.findings],
        readings=shown_readings(data.features.readings),
    )


def _rounds(data: RankingInput) -> Iterator[_Answers]:
    """A row that was drawn, and has been labelled since, counts as a yes."""
    ledger = data.ledger
    classes = np.where(data.rows.labelled, 1, ledger.answers)

    def answers(name: str, size: str, rows: np.ndarray) -> _Answers:
        kinds = (classes == 1, classes == 0, np.isnan(classes))
        return _Answers(name, size, *(int((rows & kind).sum()) for kind in kinds))

    for number, round in enumerate(ledger.rounds, start=1):
        size = f"{round.answered.sum():,} of {plural(int(round.open.sum()), 'open row')}"
        yield answers(f"Round {number}", size, round.answered)
    others = ~np.isnan(ledger.answers) & ~ledger.planned
    if others.any():
        yield answers("Answers outside the rounds", plural(int(others.sum()), "row"), others)


def _flow(data: RankingInput, result: Assessment) -> Flow:
    rows = data.rows
    n_rows = Counter(result.status)
    planned = data.ledger.planned
    n_labelled_since = int((planned & rows.labelled).sum())
    n_unsure = int((planned & (result.status == "candidate")).sum())
    return Flow(
        known=n_rows["known"] - result.n_copies - n_labelled_since,
        duplicates=result.n_copies + rows.n_in_both_files,
        unscreened=n_rows["candidate"] - n_unsure,
        excluded=n_rows["refuted"],
        unsure=n_unsure,
        sought=n_rows["confirmed"] + n_labelled_since,
    )


def _shows_estimates(findings: Findings) -> bool:
    return findings.basis != "none" and bool(findings.counted.predicted.any())


def _picture(findings: Findings) -> bytes:
    with plot_style(dpi=_DOTS_PER_INCH):
        figure = Figure(figsize=(8.6, 3.2))
        left, right = figure.subplots(1, 2)
        _draw_scores(left, findings)
        if _shows_estimates(findings):
            _draw_precision_and_recall(right, findings)
        else:
            _draw_gains(right, findings)
        return picture(figure)


def _draw_scores(axes: Axes, findings: Findings) -> None:
    edges = np.linspace(0, 1, _SCORE_BINS + 1).tolist()
    labelled = findings.ranking.labels.labelled
    for name, rows in (("unlabelled rows", ~labelled), ("known positives", labelled)):
        scores = findings.ranking.expected[rows]
        weights = np.full(len(scores), 1 / len(scores))
        axes.hist(scores, edges, weights=weights, alpha=0.55, label=name)
    axes.set(title="Out-of-fold scores", xlabel="score", ylabel="share of the rows")
    axes.legend()


def _draw_gains(axes: Axes, findings: Findings) -> None:
    tops = np.linspace(0, 1, _GAIN_POINTS + 1) ** 2  # finest at the top, where the curve is steep
    shares = findings.known_in_top(tops.tolist())
    axes.plot(tops, list(shares.values()), label="this ranking")
    axes.plot([0, 1], [0, 1], ":", color="grey", label="by chance")
    if findings.lift is not None:
        point = (findings.unlabelled_above, findings.ranking.known_above)
        axes.plot(*point, "o", color=_MARK, label="at the threshold")
    axes.set(
        title="Known positives in the top rows",
        xlabel="top share of the unlabelled rows",
        ylabel="known positives that rank with them",
    )
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower right")


def _draw_precision_and_recall(axes: Axes, findings: Findings) -> None:
    curve = findings.counted.curve
    step = max(len(curve.recalls) // _CURVE_POINTS, 1)
    axes.plot(curve.recalls[::step], curve.precisions[::step], label="from the scores")
    precision, recall = findings.figures.precision, findings.figures.recall
    label = "at the threshold, by the checks" if findings.check_result else "at the threshold"
    axes.plot(recall.value, precision.value, "o", color=_MARK, label=label)
    if findings.has_interval:
        axes.vlines(recall.value, precision.low, precision.high, color=_MARK, label="its intervals")
        axes.hlines(precision.value, recall.low, recall.high, color=_MARK)
    axes.set(
        title="Estimated precision and recall",
        xlabel="recall",
        ylabel="precision",
        xlim=(0, 1.02),
        ylim=(0, 1.02),
    )
    axes.legend(loc="lower left" if precision.value > 1 / 2 else "upper right")
