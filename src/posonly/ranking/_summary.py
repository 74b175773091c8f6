"""What a ranking found, in sentences and as a page."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from posonly.files import picture, plot_style, render_page
from posonly.metrics import estimated_precision_recall_curve
from posonly.ranking._fitting import Fit
from posonly.ranking._problem import Problem
from posonly.ranking._request import Request


def findings(problem: Problem, fit: Fit, request: Request) -> list[str]:
    unlabelled = ~problem.labelled
    n, (low, high) = int(unlabelled.sum()), fit.interval
    basis = (
        "from the prior given" if request.prior else f"interval {low * n:,.0f} to {high * n:,.0f}"
    )
    return [
        f"{len(unlabelled) - n:,} known positives and {n:,} unlabelled rows.",
        f"Estimated hidden positives: {fit.prior * n:,.0f} ({basis}), "
        f"{fit.prior:.1%} of the unlabelled rows.",
        f"{fit.called[unlabelled].sum():,} unlabelled rows are predicted positive: estimated "
        f"precision {fit.precision:.0%}, estimated recall {fit.recall:.0%}.",
    ]


def cautions(fit: Fit, request: Request) -> list[str]:
    lines = []
    if fit.bias.biased:
        advice = " --method auto-biased may rank better." * (request.method != "auto-biased")
        lines.append(
            "The labelling looks biased: the known positives are unlike a random sample of all "
            f"positives, unless nearly all are known. The estimates are unreliable.{advice}"
        )
    if fit.interval[1] > 0.99:
        lines.append(
            "The columns hardly tell known positives from the rest, so the count says little."
        )
    return lines


def method_line(fit: Fit, request: Request) -> str:
    ranked = sorted(fit.weights.items(), key=lambda item: -item[1])
    blend = ", ".join(f"{name} {weight:.0%}" for name, weight in ranked if weight >= 0.02)
    return f"Method: {request.method}" + f" ({blend})" * bool(blend) + f"; seed {request.seed}."


def _figure(problem: Problem, fit: Fit) -> Figure:
    figure = Figure(figsize=(10, 3.6))
    left, right = figure.subplots(1, 2)
    for rows, name in (
        (~problem.labelled, "unlabelled rows"),
        (problem.labelled, "known positives"),
    ):
        weights = np.full(rows.sum(), 1 / rows.sum())
        left.hist(
            fit.probability[rows],
            np.linspace(0, 1, 26).tolist(),
            weights=weights,
            alpha=0.55,
            label=name,
        )
    left.set(title="Out-of-fold scores", xlabel="score", ylabel="share of the rows")
    left.legend()
    precision, recall, _ = estimated_precision_recall_curve(
        problem.labelled, fit.probability, prior=fit.prior
    )
    shown = np.flatnonzero(recall >= 0.02)  # before that, a handful of rows decide the curve
    shown = shown[:: max(len(shown) // 2000, 1)]
    right.plot(recall[shown], precision[shown], label="from the known positives' ranks")
    right.plot(fit.recall, fit.precision, "o", color="C3", label="expected at the cut")
    right.set(
        title="Estimated precision and recall",
        xlabel="recall",
        ylabel="precision",
        xlim=(0, 1.02),
        ylim=(0, 1.02),
    )
    right.legend(loc="lower left")
    return figure


def page(problem: Problem, fit: Fit, request: Request) -> str:
    shares: pd.Series = fit.importances(problem.X).sort_values(ascending=False)
    with plot_style():
        image = picture(_figure(problem, fit))
    return render_page(
        Path(__file__).parent / "report.html",
        title=f"Ranking of {request.tables[-1].name}",
        findings=findings(problem, fit, request),
        cautions=cautions(fit, request),
        method=method_line(fit, request),
        image=image,
        importances=shares.head(20).to_dict(),
        readings=problem.readings,
    )
