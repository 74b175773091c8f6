"""Tables of mean scores by cell and method, with the best and its ties in bold."""

import pandas as pd

from posonly.study.report._captions import scores_caption
from posonly.study.report._results import Results
from posonly.study.report._table import Table, TableEntry, percent, spans_of, unmarked
from posonly.study.report._table_plans import ScoresPlan
from posonly.study.report._view import View


def scores_table(results: Results, plan: ScoresPlan, decimals: int) -> Table:
    whole = _whole_table(results, plan, decimals)
    has_daggers = any(entry.dagger for entry in whole.values())
    caption = scores_caption(results, plan, has_daggers)
    cells = [tuple(cell[axis] for axis in results.analysis.axes) for cell in plan.cells]
    entries = {}
    for method in plan.methods:
        entries[method] = [whole[axis_values, method] for axis_values in cells]
    if results.view.case_control:
        return _cells_down(results.view, plan, entries, caption)
    return _methods_down(results.view, plan, entries, caption)


def _whole_table(
    results: Results, plan: ScoresPlan, decimals: int
) -> dict[tuple[tuple[object, ...], str], TableEntry]:
    """Return the entries of all the table's pieces, by the values of the axes and the method."""
    summary = results.summary(plan.family, plan.sources)
    rows = zip(
        summary[results.analysis.axes].itertuples(index=False, name=None),
        summary["method"],
        summary[f"{plan.metric}_mean"],
        summary[f"{plan.metric}_best"],
        strict=True,
    )
    entries = {}
    for axis_values, method, mean, is_best in rows:
        text = percent(mean, decimals)
        if pd.isna(is_best):
            # A tested method that has a score but no verdict had too few replicates.
            undecided = method in plan.family.tested and pd.notna(mean)
            entries[axis_values, method] = TableEntry(text, dagger=undecided)
        else:
            entries[axis_values, method] = TableEntry(text, bold=bool(is_best))
    return entries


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
