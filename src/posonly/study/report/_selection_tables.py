"""Tables of a selection: its candidates, and what choosing among them earns."""

import pandas as pd

from posonly.study.report._captions import parts_caption, selection_caption
from posonly.study.report._results import Results
from posonly.study.report._table import Table, percent, unmarked
from posonly.study.report._table_plans import PartsPlan, SelectionPlan


def parts_table(results: Results, plan: PartsPlan, decimals: int) -> Table:
    """Each candidate's parameters, beside its mean scores."""
    view = results.view
    metrics = plan.family.metrics
    params = pd.DataFrame([view.methods[name].params for name in plan.candidates], plan.candidates)
    columns = [f"{metric}_mean" for metric in metrics]
    means = results.summary(plan.family).groupby("method")[columns].mean()
    rows = []
    for name in plan.candidates:
        scores = [percent(mean, decimals) for mean in means.loc[name]]
        rows.append(unmarked(name, *params.loc[name], *scores))
    header = ["Method", *params.columns, *map(view.metric_label, metrics)]
    n_text_columns = 1 + len(params.columns)
    return Table(plan.name, parts_caption(results), header, rows, n_text_columns)


def selection_table(results: Results, plan: SelectionPlan, decimals: int) -> Table:
    """A row for each cell in which something could be chosen, sorted by its axes."""
    view = results.view
    axes = results.analysis.axes
    choices = results.choices[results.choices["metric"] == plan.metric]
    columns = ["on_choice", "on_report", *(f"baseline:{name}" for name in plan.baselines)]
    rows = []
    for axis_values, of_cell in choices.groupby(axes):
        cell = dict(zip(axes, axis_values, strict=True))
        source = view.source_labels[cell["source"]]
        shares = of_cell["chosen"].value_counts(normalize=True)
        most_often = f"{shares.idxmax()} ({shares.max():.0%})"
        scores = [percent(mean, decimals) for mean in of_cell[columns].mean()]
        rows.append(unmarked(source, view.cell_label(cell), most_often, *scores))
    header = ["Source", "Labelling", "Most often chosen", "Choosing", "Reporting", *plan.baselines]
    return Table(plan.name, selection_caption(results, plan), header, rows, n_text_columns=3)
