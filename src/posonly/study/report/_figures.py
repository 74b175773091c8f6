"""Draw the planned figures, and write them."""

import textwrap
from pathlib import Path

from matplotlib.figure import Figure

from posonly._utils import write_text
from posonly.files import plot_style, save_figure
from posonly.study.report._figure_plans import FIGURES_DOCUMENT, FigurePlan, RanksPlan, plan_figures
from posonly.study.report._latex import document, figure_environment
from posonly.study.report._notes import notes
from posonly.study.report._rank_figure import rank_figure
from posonly.study.report._results import Results
from posonly.study.report._source_figures import source_figure

_NOTE_LINE_LENGTH = 120


def write_figures(results: Results, folder: Path) -> None:
    """Write the files that `figure_files` names: two per figure, and a document of them all."""
    view = results.view
    pages = []
    with plot_style():
        for family in results.analysis.families:
            for plan in plan_figures(view, results.analysis, family):
                save_figure(_draw(results, plan), folder / plan.stem)
                caption = f"{view.title_of(family)}: {plan.name}."
                pages.append(figure_environment(f"{plan.stem}.pdf", caption))
    write_text(folder / FIGURES_DOCUMENT.path, document(pages))


def _draw(results: Results, plan: FigurePlan) -> Figure:
    family = plan.family
    if isinstance(plan, RanksPlan):
        metric_label = results.view.metric_label(family.metrics[0])
        figure = rank_figure(results.ranks(family), metric_label, results.analysis.alpha)
    else:
        figure = source_figure(results, family, plan.sources[0])
    footnote = notes(results, plan.sources)
    if footnote:
        figure.supxlabel(textwrap.fill(footnote, _NOTE_LINE_LENGTH), size=8, color="0.35")
    return figure
