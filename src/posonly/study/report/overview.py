"""The page of a collection: each of its studies in brief, with a link to that one's report."""

from pathlib import Path

from posonly._utils.io import write_text
from posonly.files.html import page_environment
from posonly.study.report.findings import findings
from posonly.study.report.latex import render, template_loader
from posonly.study.report.losses import losses
from posonly.study.report.results import Results
from posonly.study.report.table_layout import plan_tables
from posonly.study.report.tables import make_table
from posonly.study.report.wording import failed_fits


def write_overview(title: str, studies: list[Results], folder: Path) -> None:
    environment = page_environment(template_loader({}))
    page = render(environment, "overview.html", title=title, studies=list(map(_in_brief, studies)))
    write_text(folder / "report.html", page)


def _in_brief(results: Results) -> dict[str, object]:
    """The means are by its first metric. A study of one source has them only by cell."""
    view = results.view
    family = results.analysis.families[0]
    plans = [
        plan
        for kind in ("by-source", "scores")
        for plan in plan_tables(view, results.analysis)
        if plan.kind == kind and plan.family == family
    ]
    return {
        "view": view,
        "findings": findings(results, family),
        "against": family.against and view.method_label(family.against),
        "losses": losses(results, family),
        "failed": failed_fits(results.summary(family)),
        "means": make_table(results, plans[0]),
    }
