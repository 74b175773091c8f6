"""Fill in the planned tables, and write them as LaTeX."""

from pathlib import Path

from posonly._utils import write_text
from posonly.study.report._datasets_table import datasets_table
from posonly.study.report._latex import document, input_command, latex_template
from posonly.study.report._method_tables import costs_table
from posonly.study.report._results import Results
from posonly.study.report._score_tables import scores_table
from posonly.study.report._selection_tables import parts_table, selection_table
from posonly.study.report._table import Table
from posonly.study.report._table_plans import (
    TABLES_DOCUMENT,
    CostsPlan,
    DatasetsPlan,
    PartsPlan,
    ScoresPlan,
    SelectionPlan,
    TablePlan,
    plan_tables,
)
from posonly.study.report._view import TableStyle

_TEMPLATE = Path(__file__).parent / "templates" / "table.tex"


def write_tables(results: Results, style: TableStyle, folder: Path) -> None:
    """Write the files that `table_files` names: one per table, and a document of them all."""
    template = latex_template(_TEMPLATE)
    pages = []
    for plan in plan_tables(results.view, results.analysis):
        table = make_table(results, plan, style.decimals)
        text = template.render(table=table, font_size=style.font_size)
        write_text(folder / plan.path, f"{text}\n")
        pages.append(input_command(plan.path))
    write_text(folder / TABLES_DOCUMENT.path, document(pages))


def make_table(results: Results, plan: TablePlan, decimals: int) -> Table:
    match plan:
        case DatasetsPlan():
            return datasets_table(results, plan)
        case PartsPlan():
            return parts_table(results, plan, decimals)
        case SelectionPlan():
            return selection_table(results, plan, decimals)
        case ScoresPlan():
            return scores_table(results, plan, decimals)
        case CostsPlan():
            return costs_table(results, plan)
    raise TypeError(f"No table is made from a {type(plan).__name__}.")
