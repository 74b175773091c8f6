"""The report: one self-contained page, and the record of how it was made."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from posonly._utils import write_text
from posonly.files import render_page
from posonly.study.report._datasets_table import datasets_table
from posonly.study.report._figure_plans import SourcePlan, plan_figures
from posonly.study.report._findings import findings
from posonly.study.report._method_tables import ranks_table
from posonly.study.report._notes import source_notes
from posonly.study.report._provenance import config_record
from posonly.study.report._results import Results
from posonly.study.report._table import Table
from posonly.study.report._table_plans import (
    TablePlan,
    plan_costs,
    plan_datasets,
    plan_scores,
    plan_selection,
)
from posonly.study.report._tables import make_table
from posonly.study.report._view import TableStyle
from posonly.study.statistics import Family

_TEMPLATE = Path(__file__).parent / "templates" / "report.html"


@dataclass(frozen=True)
class _Section:
    """What the page shows of one family. Figures are PNG."""

    title: str
    findings: list[str]
    source_figures: dict[str, bytes]
    scores: list[Table]
    ranks: Table
    rank_figure: bytes | None
    costs: list[Table]


def write_report(
    results: Results, figures_folder: Path, provenance: Mapping[str, object], folder: Path
) -> None:
    """Write report.html and provenance.json, with the figures from `write_figures`.

    `provenance` is recorded as it is, with `config` set here. The page shows its `format_version`
    and `key`, and for each of its `methods` the `class`, `params`, `code_fingerprints` and
    `packages`.
    """
    record = {**provenance, "config": config_record(results)}
    write_text(folder / "provenance.json", json.dumps(record, indent=1))

    view = results.view
    analysis = results.analysis
    page = render_page(
        _TEMPLATE,
        title=view.title,
        view=view,
        facts=results.facts,
        notes=source_notes(results, list(view.source_labels)),
        told_the_population=[
            name for name, method in view.methods.items() if method.population_param
        ],
        sections=[_section(results, family, figures_folder) for family in analysis.families],
        datasets=datasets_table(results, plan_datasets(analysis)),
        selection=_tables(results, plan_selection(analysis)),
        provenance=record,
    )
    write_text(folder / "report.html", page)


def _section(results: Results, family: Family, figures_folder: Path) -> _Section:
    view = results.view
    analysis = results.analysis
    source_figures = {}
    rank_figure = None
    for figure in plan_figures(view, analysis, family):
        picture = (figures_folder / f"{figure.stem}.png").read_bytes()
        if isinstance(figure, SourcePlan):
            source_figures[figure.name] = picture
        else:
            rank_figure = picture
    # The table of all sources would only repeat those of each.
    scores = [plan for plan in plan_scores(view, analysis, family) if len(plan.sources) == 1]
    return _Section(
        title=view.title_of(family),
        findings=findings(results, family),
        source_figures=source_figures,
        scores=_tables(results, scores),
        ranks=ranks_table(results, family),
        rank_figure=rank_figure,
        costs=_tables(results, plan_costs(analysis, family)),
    )


def _tables(results: Results, plans: Iterable[TablePlan]) -> list[Table]:
    """The config's style is for LaTeX, so the page keeps to the default."""
    return [make_table(results, plan, TableStyle().decimals) for plan in plans]
