"""Tables of mean scores by cell and method, with the best and its ties in bold."""

import pandas as pd

from posonly.study.report._captions import scores_caption
from posonly.study.report._results import Results
from posonly.study.report._table import Table, TableEntry, percent, spans_of, unmarked
from posonly.study.report._table_plans import ScoresPlan
from posonly.study.report._view import View


def scores_table(results: Results, plan: ScoresPlan, decimals: int) -> Table:
    entries = _entries(results, plan, decimals)
    caption = scores_caption(results, plan, _has_daggers(results, plan))
    if results.view.case_control:
        return _cells_down(results.view, plan, entries, caption)
    return _methods_down(results.view, plan, entries, caption)


def _entries(results: Results, plan: ScoresPlan, decimals: int) -> dict[str, list[TableEntry]]:
    """Return for each method its entry in each cell."""
    family = plan.family
    means = results.by_cell_and_method(family, f"{plan.metric}_mean", plan.cells, plan.methods)
    verdicts = results.by_cell_and_method(family, f"{plan.metric}_best", plan.cells, plan.methods)
    entries = {}
    for method in plan.methods:
        texts = [percent(mean, decimals) for mean in means[method]]
        bold = verdicts[method].fillna(False).tolist()
        daggers = _undecided(means[method], verdicts[method]) & (method in family.tested)
        entries[method] = list(map(TableEntry, texts, bold, daggers))
    return entries


def _undecided(means: pd.Series, verdicts: pd.Series) -> pd.Series:
    """A tested method that has a score but no verdict had too few replicates."""
    return means.notna() & verdicts.isna()


def _has_daggers(results: Results, plan: ScoresPlan) -> bool:
    """In any piece of the table."""
    summary = results.summary(plan.family, plan.sources)
    tested = summary[summary["method"].isin(plan.family.tested)]
    return bool(_undecided(tested[f"{plan.metric}_mean"], tested[f"{plan.metric}_best"]).any())


def _cells_down(
    view: View, plan: ScoresPlan, entries: dict[str, list[TableEntry]], caption: str
) -> Table:
    """A row per cell, in blocks by the number of known positives."""
    rows = []
    rules_after = set()
    previous_size = None
    for place, cell in enumerate(plan.cells):
        size = cell["n_labelled"]
        starts_block = size != previous_size
        if starts_block and place > 0:
            rules_after.add(place - 1)
        size_text = f"{size:,}" if starts_block else ""
        scores = [entries[method][place] for method in plan.methods]
        rows.append(unmarked(size_text, f"{cell['prior']:g}") + scores)
        previous_size = size
    header = ["|P|", "p", *map(view.method_label, plan.methods)]
    groups = [view.methods[method].group or "" for method in plan.methods]
    return Table(
        plan.name,
        caption,
        header,
        rows,
        n_text_columns=2,
        spans=spans_of(["", "", *groups]),
        rules_after=rules_after,
    )


def _methods_down(
    view: View, plan: ScoresPlan, entries: dict[str, list[TableEntry]], caption: str
) -> Table:
    """A row per method, with the cells under their sources."""
    header = ["Method", *map(view.cell_label, plan.cells)]
    sources = [view.source_labels[str(cell["source"])] for cell in plan.cells]
    rows = [unmarked(method) + entries[method] for method in plan.methods]
    return Table(plan.name, caption, header, rows, spans=spans_of(["", *sources]))
