"""Write a study's figures, and draw the critical-difference diagram and the curves of pseudo F."""

from math import ceil, isnan
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from posonly._utils.io import write_text
from posonly.files.plots import save_figure
from posonly.study.report import figure_captions, figure_latex, figure_layout
from posonly.study.report import figure_parts as parts
from posonly.study.report.curve_figures import curve_figure
from posonly.study.report.figure_layout import SCALE_WIDTH, CurvePlan, FigurePlan, SourcePlan
from posonly.study.report.figure_parts import LINE_HEIGHT, MARGIN, n_lines, text_width, wrapped
from posonly.study.report.latex import latex_label
from posonly.study.report.results import Results
from posonly.study.report.score_figures import source_figure
from posonly.study.statistics.plan import Family

# The critical-difference diagram. Lengths are in inches.
_NAME_WIDTH = 1.75  # on either side of the scale
_LEAST_SCALE_SHARE = 0.27  # of the width; with less between the names, they all go to the left
_NAME_GAP = 0.12
_TITLE_SHARE = 0.75  # of the width
_MARGIN_HEIGHT = 0.5  # for the scale
_BAR_SPACING = 0.5  # in lines of text
_OVERHANG = 0.03  # of the names' lines beyond the scale, as a share of it
_TICK_WIDTH = 0.22

# The curves of pseudo F.
_LEAST_PANEL_WIDTH = 0.85
_MAX_COLUMNS = 5
_PANEL_HEIGHT = 1


def write_figures(results: Results, folder: Path) -> None:
    """Write the files that `figure_files` names, and those of any curves."""
    view = results.view
    floats = []
    for family in results.analysis.families:
        width = view.layout_of(family).figures.width
        plans = figure_layout.plan_figures(view, results.analysis, family)
        for plan in [*plans, *figure_layout.plan_curves(results, family)]:
            with parts.journal_style(width):
                figure = _draw_figure(results, plan)
                save_figure(figure, folder / plan.stem)
            caption = figure_captions.caption_and_note(results, plan)
            label = latex_label("fig", view.name, family.comparison, plan.name)
            floats.append(
                figure_latex.Float(plan.stem, width, figure.get_figheight(), *caption, label)
            )
            write_text(folder / f"{plan.stem}.tex", figure_latex.for_input(floats[-1]))
    write_text(folder / figure_layout.FIGURES_DOCUMENT.path, figure_latex.document(floats))


def _draw_figure(results: Results, plan: FigurePlan) -> Figure:
    view = results.view
    width = view.layout_of(plan.family).figures.width
    if isinstance(plan, SourcePlan):
        figure = source_figure(plan, figure_captions.panel_scores(results, plan), width)
    elif isinstance(plan, CurvePlan):
        figure = curve_figure(view, plan, figure_captions.panel_curves(results, plan), width)
    else:
        figure = _rank_figure(results, plan.family, width)
    # Without its note, the picture of a trial run would pass for that of the whole study.
    if view.narrowing_note:
        parts.add_heading(figure, view.narrowing_note, colour="0.3")
    return figure


def _rank_figure(results: Results, family: Family, width: float) -> Figure:
    """The ranks are by the family's first metric."""
    view = results.view
    metric_label = view.metric_label(family.metrics[0])
    ranks = results.ranks(family, family.metrics[0]).sort_values("mean_rank", kind="stable")
    if ranks.empty:
        return _notice(figure_captions.why_no_ranks(metric_label), width)
    means = ranks["mean_rank"].to_numpy()
    gap = ranks["critical_difference"].iloc[0]
    groups = [] if isnan(gap) else _groups_within(means, gap)
    labels = zip(map(view.method_label, ranks["method"]), means, strict=True)
    names, n_sides = _rank_names([f"{label} ({mean:.2f})" for label, mean in labels], width)
    names_width = max(map(text_width, names)) + _NAME_GAP
    n_left = ceil(len(means) / n_sides)
    # The better ones are named on the left and the rest on the right, so that no lines cross.
    rows = [*range(n_left), *reversed(range(len(means) - n_left))]
    # Depths count lines of text down from the scale: first the bars, then the rows of names.
    heights = np.zeros(n_left)
    np.maximum.at(heights, rows, [0.9 * n_lines([name]) + 0.2 for name in names])
    bottoms = _BAR_SPACING * len(groups) + 0.6 + np.cumsum(heights)
    depths = (bottoms - heights / 2)[rows]
    full_depth = bottoms[-1] + (0 if isnan(gap) else 0.5)

    figure = Figure(figsize=(width, 1))
    plot = figure.add_subplot()
    _set_rank_scale(plot, len(means), full_depth, width - n_sides * names_width - MARGIN)
    title = wrapped(f"Mean rank by {metric_label}, 1 is best", _TITLE_SHARE * width)
    plot.set_title(title, pad=6, loc="center" if n_sides == 2 else "right")
    styles = parts.method_styles(view)
    for place, (method, depth) in enumerate(zip(ranks["method"], depths, strict=True)):
        _draw_name(plot, names[place], means[place], depth, on_left=place < n_left)
        marker = parts.method_line(styles[method], means[[place]], np.array([depth]), joined=False)
        plot.add_line(marker).set_clip_on(False)
    for number, (first, last) in enumerate(groups):
        depth = _BAR_SPACING * (number + 1)
        ends = means[[first, last]]
        plot.plot(ends, [depth, depth], "k", linewidth=2.5, marker="s", ms=1.5, clip_on=False)
    alpha = results.analysis.alpha
    if isnan(gap):
        foot = wrapped(figure_captions.why_no_bars(ranks, alpha), width - 2 * MARGIN)
        figure.supxlabel(foot)
    else:
        plot.plot([1, 1 + gap], [full_depth] * 2, "k", linewidth=0.8, marker="|", clip_on=False)
        room = width - names_width - MARGIN if n_sides == 2 else width - 2 * MARGIN
        foot = wrapped(f"CD = {gap:.2f} (Nemenyi, level {alpha:g})", room)
        plot.set_xlabel(foot, loc="left" if n_sides == 2 else "right", labelpad=6)
    n_text_lines = n_lines([title]) + full_depth + n_lines([foot])
    figure.set_figheight(_MARGIN_HEIGHT + LINE_HEIGHT * n_text_lines)
    return figure


def _rank_names(names: list[str], width: float) -> tuple[list[str], int]:
    """Return them wrapped, and whether they stand on one side of the scale or on two."""
    room = (1 - _LEAST_SCALE_SHARE) * width - _NAME_GAP
    on_two_sides = [wrapped(name, _NAME_WIDTH) for name in names]
    if 2 * max(map(text_width, on_two_sides)) + _NAME_GAP + 2 * MARGIN <= room:
        return on_two_sides, 2
    return [wrapped(name, room) for name in names], 1


def _groups_within(sorted_ranks: np.ndarray, gap: float) -> list[tuple[int, int]]:
    """Return the first and last place of each run of ranks that differ by less than `gap`.

    A run that a longer one contains is left out.
    """
    groups = []
    furthest = 0
    for first, rank in enumerate(sorted_ranks):
        last = int(np.searchsorted(sorted_ranks, rank + gap)) - 1
        if last > max(first, furthest):
            groups.append((first, last))
            furthest = last
    return groups


def _set_rank_scale(plot: Axes, n_methods: int, full_depth: float, width: float) -> None:
    worst = max(n_methods, 2)
    ticks = range(1, worst + 1, ceil(worst * _TICK_WIDTH / width))
    plot.set(xlim=(1, worst), ylim=(full_depth, 0), xticks=ticks, yticks=[])
    plot.xaxis.tick_top()
    plot.spines[["left", "bottom"]].set_visible(False)
    plot.spines["top"].set_visible(True)


def _draw_name(plot: Axes, name: str, rank: float, depth: float, on_left: bool) -> None:
    best, worst = plot.get_xlim()
    overhang = _OVERHANG * (worst - best)
    edge = best - overhang if on_left else worst + overhang
    plot.plot([rank, rank, edge], [0, depth, depth], color="0.45", linewidth=0.6, clip_on=False)
    plot.annotate(
        name,
        (edge, depth),
        xytext=(-3 if on_left else 3, 0),
        textcoords="offset points",
        ha="right" if on_left else "left",
        va="center",
        annotation_clip=False,
    )


def _notice(text: str, width: float) -> Figure:
    """The file is promised before any score is known, so it says why there is no diagram."""
    text = wrapped(text, width - 2 * MARGIN)
    figure = Figure(figsize=(width, n_lines([text]) * LINE_HEIGHT + _MARGIN_HEIGHT))
    figure.supxlabel(text)
    return figure


class _Curve(NamedTuple):
    column: str
    name: str
    colour: str
    dashes: str
    marker: str


_CURVES = (
    _Curve("f1", "actual F", parts.COLOURS[0], "-", "o"),
    _Curve("pseudo_f", "pseudo F", parts.COLOURS[1], "--", "s"),
)


def write_pseudo_f_figures(
    curves: pd.DataFrame, folder: Path, width: float = figure_layout.FULL_WIDTH
) -> None:
    """Write the files that `pseudo_f_figure_files` names for the sizes in `curves`.

    `curves` holds `f1` and `pseudo_f` on one source, with a row per cell, replicate, method and
    training prior.
    """
    source = curves["source"].iloc[0]
    with parts.journal_style(width):
        for size, of_size in curves.groupby("n_labelled"):
            for method in figure_layout.PSEUDO_F_METHODS:
                title = f"{method.upper()} on {source}, {size:,} known positives"
                figure = _pseudo_f_figure(of_size[of_size["method"] == method], title, width)
                save_figure(figure, folder / figure_layout.pseudo_f_stem(method, size))


def _pseudo_f_figure(curves: pd.DataFrame, title: str, width: float) -> Figure:
    """A panel for each true prior."""
    panels = curves.groupby("prior")
    n_columns = min(len(panels), _MAX_COLUMNS, int((width - SCALE_WIDTH) / _LEAST_PANEL_WIDTH))
    n_rows = ceil(len(panels) / n_columns)
    figure = Figure(figsize=(width, 1))
    highest = 100 * curves[[curve.column for curve in _CURVES]].max().max()
    top = 1.05 * highest if highest > 0 else 100
    for number, (prior, of_prior) in enumerate(panels):
        plot = figure.add_subplot(n_rows, n_columns, number + 1)
        for curve in _CURVES:
            _draw_envelopes(plot, of_prior, curve)
        plot.set(title=f"p = {prior:g}", xlim=(0, 1), ylim=(0, top))
        plot.set_xticks([0, 0.5, 1], ["0", "0.5", "1"])
        plot.grid(axis="y")
        if number % n_columns:
            plot.tick_params(labelleft=False)
        else:
            plot.set_ylabel("score (%)\nhigher is better")
        if number + n_columns >= len(panels):
            plot.set_xlabel("training prior")
    n_replicates = curves["replicate"].nunique()
    explanation = f"Lowest to highest of {n_replicates} replicates; markers show the maxima."
    keys: list[Artist] = [
        Line2D([], [], color=curve.colour, ls=curve.dashes, lw=1, marker=curve.marker, ms=3)
        for curve in _CURVES
    ]
    legend_height = parts.add_legend(figure, keys, [curve.name for curve in _CURVES])
    parts.set_height(figure, figure.axes, _PANEL_HEIGHT, legend_height)
    parts.add_heading(figure, f"{title}. {explanation}")
    return figure


def _draw_envelopes(plot: Axes, curves: pd.DataFrame, curve: _Curve) -> None:
    replicates = curves.groupby("training_prior")[curve.column]
    lower = 100 * replicates.min()
    upper = 100 * replicates.max()
    plot.fill_between(lower.index, lower, upper, color=curve.colour, alpha=0.16, linewidth=0)
    for envelope in (lower, upper):
        plot.plot(envelope, color=curve.colour, linestyle=curve.dashes, linewidth=0.8)
        if envelope.notna().any():
            plot.axvline(envelope.idxmax(), color=curve.colour, linestyle=":", linewidth=0.6)
            plot.plot(envelope.idxmax(), envelope.max(), curve.marker, color=curve.colour, ms=3)
