"""The numbers that each figure shows, and its caption and note, as plain text.

The caption says what is shown. The note has all else that a reader needs not to misread it.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from posonly._utils.errors import plural
from posonly.study.config.cells import Coordinates
from posonly.study.report import wording
from posonly.study.report.design import PRIOR_SCALE, present_axes, varying_axes
from posonly.study.report.figure_layout import CurvePlan, FigurePlan, GridPlan, Panel, SourcePlan
from posonly.study.report.results import Results
from posonly.study.report.table_captions import Caption, fitted_caption
from posonly.study.report.view import View
from posonly.study.report.wording import join_sentences, listed
from posonly.study.statistics.plan import cell_places

_MOST_NAMED = 6  # methods in one sentence; the tables mark them all
_SPREADS = {
    "interval": "the 95% t interval of the mean",
    "deviation": "one standard deviation either side of the mean",
}


@dataclass(frozen=True)
class PanelScores:
    """Each array has a row per cell and a column per shown method. NaN is no score."""

    panel: Panel
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    n_failed: np.ndarray
    was_run: np.ndarray  # false at a parameter's value that only other families have

    @property
    def scored(self) -> np.ndarray:
        return np.asarray(np.isfinite(self.mean))

    @property
    def partly_failed(self) -> np.ndarray:
        return np.asarray(self.scored & (self.n_failed > 0))


class _Sentences(NamedTuple):
    """As `fitted_caption` takes them."""

    subject: str
    brief: str
    key: str
    notes: list[str]


def panel_scores(results: Results, plan: SourcePlan) -> list[PanelScores]:
    """Return those of each of the plan's panels."""
    results = plan.unfolded.results(results)
    family = plan.unfolded.family
    spread = results.view.layout_of(family).figures.spread
    cells = plan.plots.cells
    columns: dict[str, np.ndarray] = {}

    def read(column: str, panel: Panel) -> np.ndarray:
        if column not in columns:
            frame = results.by_cell_and_method(family, column, cells, family.shown)
            columns[column] = frame.to_numpy(dtype=float, na_value=np.nan)
        values = columns[column][[cells.index(cell) for cell in panel.cells]]
        return np.where(np.isfinite(values), values, np.nan)

    scores = []
    for panel in plan.panels:
        mean = read(f"{panel.metric}_mean", panel)
        if spread == "interval":
            low = read(f"{panel.metric}_low", panel)
            high = read(f"{panel.metric}_high", panel)
        elif spread == "deviation":
            low = mean - read(f"{panel.metric}_std", panel)
            high = mean + read(f"{panel.metric}_std", panel)
        else:
            low = high = np.full_like(mean, np.nan)
        unit = 100 if results.view.metrics[panel.metric].percent else 1
        n_failed = read("n_failed", panel)
        was_run = ~np.isnan(n_failed)
        scores.append(PanelScores(panel, unit * mean, unit * low, unit * high, n_failed, was_run))
    return scores


def panel_curves(results: Results, plan: CurvePlan) -> list[dict[str, pd.DataFrame]]:
    """Return, for each panel and by method, its steps, with `low` and `high` as the layout asks."""
    spread = results.view.layout_of(plan.family).figures.spread
    cells = plan.plots.cells
    rows = results.mean_curves
    if spread != "interval":
        margin = rows["std"] if spread == "deviation" else np.nan
        rows = rows.assign(low=rows["mean"] - margin, high=rows["mean"] + margin)
    places = cell_places(rows, cells, results.analysis.axes)
    found = rows.groupby([places, "curve", "method"]).indices
    curves = []
    for panel in plan.panels:
        place = cells.index(panel.cells[0])
        keys = [(place, panel.metric, plan.family.shown[number]) for number in panel.methods]
        curves.append({key[-1]: rows.iloc[found[key]] for key in keys if key in found})
    return curves


def caption_and_note(results: Results, plan: FigurePlan) -> Caption:
    if isinstance(plan, SourcePlan):
        said = _on_scores(results, plan)
    elif isinstance(plan, CurvePlan):
        said = _on_curves(results, plan)
    else:
        said = _on_ranks(results, plan)
    title = wording.title(results.view, plan.family)
    notes = [*said.notes, wording.notes(results, plan.sources)]
    return fitted_caption(said.subject, said.brief, title=title, key=said.key, notes=notes)


def _subject(results: Results, plan: GridPlan, what: str, cells: list[Coordinates]) -> str:
    sources = listed([results.view.source_labels[source] for source in plan.sources])
    return f"{sources}: mean {what}, over {wording.replicates(results.view, cells)}."


def _on_scores(results: Results, plan: SourcePlan) -> _Sentences:
    view = plan.unfolded.view
    scores = panel_scores(results, plan)
    gaps = _on_gaps(view, plan, scores)
    what = listed([view.metric_label(metric) for metric in plan.metrics])
    if not any(panel.scored.any() for panel in scores):
        sources = listed([view.source_labels[source] for source in plan.sources])
        subject = f"{sources}: no method has a score for {what}."
        return _Sentences(subject, "No method has a score.", "", gaps)
    along = listed([view.axis_meaning(axis) for axis in plan.plots.named_along])
    if along:
        what += f" by {along}"
    cells = plan.unfolded.original_cells(plan.cells)
    has_spread = np.concatenate([np.isfinite(panel.low[panel.scored]) for panel in scores])
    is_drawn = np.vstack([panel.scored for panel in scores]).any(axis=0)
    drawn = np.array(plan.unfolded.family.shown)[is_drawn].tolist()
    methods = plan.unfolded.methods_in(plan.cells, drawn)
    summary = results.summary(plan.family)
    in_cells = cell_places(summary, cells, results.analysis.axes) >= 0
    further = [
        wording.scored_rows(results, cells, plan.metrics),
        _on_settings(view, plan),
        _on_lacking(plan, drawn),
        _on_true_classes(results.view, methods),
        wording.capped_priors(results.view, summary[in_cells & summary["method"].isin(methods)]),
    ]
    if len(plan.plots.method_sets) > 1:
        further.append("Each panel shows some of the methods, with the rest in grey behind.")
    subject = _subject(results, plan, what, cells)
    key = _on_spread(view, plan, has_spread)
    return _Sentences(subject, "Each method's mean scores.", key, further + gaps)


def _on_settings(view: View, plan: GridPlan) -> str:
    """Explain the symbols in the picture, and say what is the same throughout."""
    cells = plan.cells
    axes = [axis for axis in present_axes(cells) if axis != "source"]
    varying = varying_axes(cells, axes)
    named = plan.plots.across if plan.plots.kind == "lines" else varying
    fixed = [
        f"{view.axis_meaning(axis)} ({view.value_label(axis, cells[0][axis])})"
        for axis in axes
        if axis not in varying
    ]
    sentences = [wording.key_to_axes([axis for axis in named if axis in axes])]
    if PRIOR_SCALE in plan.plots.across:
        sentences.append(f"Panels differ in the {view.axis_meaning(PRIOR_SCALE)}.")
    if fixed:
        sentences.append(f"Fixed: {listed(fixed)}.")
    return join_sentences(*sentences)


def _on_lacking(plan: SourcePlan, drawn: list[str]) -> str:
    """Name the methods whose one score is repeated along a parameter."""
    view = plan.unfolded.view
    sentences = []
    for axis in plan.unfolded.axes:
        names = [view.method_label(name) for name in drawn if axis in plan.unfolded.lacks(name)]
        if not names:
            continue
        how = "Repeated in each panel"
        if axis in plan.plots.along:
            how = "Repeated along the row" if plan.plots.kind == "heat map" else "Horizontal lines"
        who = listed(names) if len(names) <= _MOST_NAMED else plural(len(names), "method")
        sentences.append(f"{how}, for methods that do not vary this parameter: {who}.")
    return join_sentences(*sentences)


def _on_true_classes(view: View, methods: list[str]) -> str:
    sentences = []
    if any(view.methods[method].supervised for method in methods):
        sentences.append("Supervised: trained on the true classes.")
    if any(view.methods[method].is_oracle for method in methods):
        sentences.append("Oracle: tuned by the true classes.")
    return join_sentences(*sentences)


def _on_spread(view: View, plan: GridPlan, has_spread: np.ndarray) -> str:
    """`has_spread` has an entry for each mean."""
    spread = view.layout_of(plan.family).figures.spread
    if spread == "none" or plan.plots.kind == "heat map":
        return "Only means are shown, without their uncertainty."
    if not has_spread.any():
        return "One replicate gives no measure of uncertainty."
    marks = "Bands" if plan.plots.kind == "lines" else "Bars"
    if has_spread.all():
        return f"{marks} show {_SPREADS[spread]}."
    return f"{marks} show {_SPREADS[spread]}, where there is more than one replicate."


def _on_curves(results: Results, plan: CurvePlan) -> _Sentences:
    view = results.view
    rows = pd.concat(curve for panel in panel_curves(results, plan) for curve in panel.values())
    drawn = rows["method"].unique().tolist()
    further = [_on_settings(view, plan), _on_true_classes(view, drawn)]
    if (rows["n_running"] < rows["n_fits"]).any():
        further.append(
            "A fit that has stopped counts with its last value; a vertical stroke marks where the "
            "first one stops."
        )
    keeping = [
        method for method in plan.family.shown if view.methods[method].keep or method in drawn
    ]
    n_failed = results.by_cell_and_method(plan.family, "n_failed", plan.plots.cells, keeping)
    n_failed = n_failed.iloc[[plan.plots.cells.index(cell) for cell in plan.cells]]
    remarks = {
        "No mean where some fit has no finite value": rows.loc[rows["mean"].isna(), "method"],
        "Replicates in which a fit failed are left out": n_failed.columns[(n_failed > 0).any()],
    }
    further += [wording.listing(view, text, names.unique()) for text, names in remarks.items()]
    what = f"{listed(map(curve_label, plan.metrics))} by step of training"
    has_spread = (rows["n_replicates"] > 1).to_numpy()
    subject = _subject(results, plan, what, plan.cells)
    key = _on_spread(view, plan, has_spread)
    return _Sentences(subject, "Each method's mean curves over its training.", key, further)


def curve_label(name: str) -> str:
    return name.replace("_", " ")


def _on_gaps(view: View, plan: SourcePlan, scores: list[PanelScores]) -> list[str]:
    names = np.array([view.method_label(method) for method in plan.unfolded.family.shown])
    was_run = np.vstack([panel.was_run for panel in scores])
    scored = np.vstack([panel.scored for panel in scores])
    failed = np.vstack([panel.n_failed > 0 for panel in scores])
    sentences = []
    if (scored & failed).any():
        mark = "An asterisk" if plan.plots.kind == "heat map" else "A ring"
        sentences.append(f"{mark} marks a mean that leaves out replicates in which a fit failed.")
    absent = ~scored.any(axis=0)
    lost = (~scored & failed).any(axis=0)
    lacking = (was_run & ~scored & ~failed).any(axis=0)
    reasons = {
        "Not shown, as fits failed": absent & lost,
        "Not shown, having no such score": absent & ~lost & lacking,
        "Gaps where fits failed": ~absent & lost,
        "Missing from panels of a metric that they cannot give": ~absent & lacking,
    }
    for reason, applies in reasons.items():
        if applies.sum() > _MOST_NAMED:
            sentences.append(f"{reason}: {applies.sum()} of the {len(names)} methods.")
        elif applies.any():
            sentences.append(f"{reason}: {listed(names[applies].tolist())}.")
    return sentences


def _on_ranks(results: Results, plan: FigurePlan) -> _Sentences:
    view = results.view
    family = plan.family
    metric = family.metrics[0]
    ranks = results.ranks(family, metric)
    if ranks.empty:
        return _Sentences(why_no_ranks(view.metric_label(metric)), "No ranks.", "", [])
    first = ranks.iloc[0]
    alpha = results.analysis.alpha
    subject = (
        f"Mean ranks by {view.metric_label(metric)} over "
        f"{plural(first['n_sources'], 'source')}; 1 is best."
    )
    sentences = ["On each source, methods are ranked by their mean over its cells."]
    if math.isnan(first["critical_difference"]):
        key = why_no_bars(ranks, alpha)
    else:
        key = (
            "A bar joins methods that Nemenyi's test cannot tell apart: their ranks lie within the "
            f"critical difference (CD) of {first['critical_difference']:.2f}, at level {alpha:g}."
        )
        sentences.append(f"Friedman's test finds a difference (p = {first['friedman_p']:.3g}).")
    ranked = list(ranks["method"])
    cells = results.analysis.cells_of(family)
    means = results.by_cell_and_method(family, f"{metric}_mean", cells, ranked)
    n_incomplete = len(means) - len(means.dropna())
    if n_incomplete:
        left_out = plural(n_incomplete, "cell")
        sentences.append(f"Left out, as some method has no score there: {left_out}.")
    unranked = [view.method_label(method) for method in family.shown if method not in ranked]
    if unranked:
        sentences.append(f"Not ranked: {listed(unranked)}.")
    sentences.append(_on_true_classes(view, ranked))
    return _Sentences(subject, "Mean ranks; 1 is best.", key, sentences)


def why_no_bars(ranks: pd.DataFrame, alpha: float) -> str:
    """`ranks` are by one metric, and have no critical difference."""
    n_sources = ranks["n_sources"].iloc[0]
    p_value = ranks["friedman_p"].iloc[0]
    if len(ranks) == 1:
        return "No bars: only one method has scores."
    if n_sources == 1:
        return "No bars: there is only one source, and Friedman's test needs several."
    if math.isnan(p_value):
        return f"No bars: {n_sources} sources are too few for Friedman's test."
    return f"No bars: Friedman's test is not significant (p = {p_value:.3g}, level {alpha:g})."


def why_no_ranks(metric_label: str) -> str:
    return f"No ranks by {metric_label}: in no cell does every method have a score."
