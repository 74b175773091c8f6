"""Write a study's tables, and fill in those of data sets, means, ranks, selections and costs."""

from dataclasses import replace
from itertools import pairwise
from math import isfinite, isnan
from pathlib import Path

import pandas as pd

from posonly._utils.errors import plural
from posonly._utils.io import write_text
from posonly.study.config.cells import AxisValue, Coordinates
from posonly.study.report import design, table, wording
from posonly.study.report.best_means import (
    BEST_RANK,
    NO_RIVALS,
    BestMeans,
    Mean,
    bolds_best,
    contenders,
    never_bold,
)
from posonly.study.report.bibliography import bibliography
from posonly.study.report.latex import document, latex_environment, render
from posonly.study.report.protocol import protocol_paragraphs
from posonly.study.report.results import Results
from posonly.study.report.score_tables import scores_table, wins_table
from posonly.study.report.table import Table, TableEntry, capitalised, fixed, format_of
from posonly.study.report.table_captions import caption_of, fitted_caption
from posonly.study.report.table_layout import (
    PROTOCOL,
    REFERENCES,
    TABLES_DOCUMENT,
    ScoresPlan,
    TablePlan,
    plan_tables,
)
from posonly.study.report.view import CellGroup, View, joined
from posonly.study.statistics.plan import Family, cell_places

_MOST_LISTED = 4  # values of an axis; of more at equal steps, the middle ones are left out
_STEP_DECIMALS = 9  # steps that differ only by rounding error are equal

_RANK_PLACES = 2
_NONE_HIDDEN_LEFT_OUT = "Cells without hidden positives have no such score, and are left out."
_UNRANKED = TableEntry(table.NOT_APPLICABLE)
_COSTS = (
    "Milliseconds per fit by the clock, including any tuning, as the mean over each source's cells."
)
_MILLISECONDS = table.NumberFormat(scale=1000, places=1)


def write_tables(results: Results, folder: Path) -> None:
    """Write the files that `table_files` names: the tables, the protocol and its references.

    The parts of a table that is too large for a page share its file.
    """
    environment = latex_environment(results.templates)
    font_size = results.style.font_size
    pages = []
    for plan in plan_tables(results.view, results.analysis):
        parts = table.parts_of(make_table(results, plan), font_size)
        texts = [render(environment, "table.tex", table=one, font_size=font_size) for one in parts]
        write_text(folder / plan.path, "\n\n".join(texts) + "\n")
        pages.append(rf"\input{{{plan.path}}}")
    write_text(folder / TABLES_DOCUMENT.path, document(pages))
    protocol = render(environment, "protocol.tex", paragraphs=protocol_paragraphs(results))
    write_text(folder / PROTOCOL.path, protocol)
    write_text(folder / REFERENCES.path, bibliography(results.view))


def make_table(results: Results, plan: TablePlan) -> Table:
    """Return the whole table, however large."""
    if isinstance(plan, ScoresPlan):
        return scores_table(results, plan)
    makers = {
        "datasets": _datasets_table,
        "parts": _parts_table,
        "selection": _selection_table,
        "by-case": _means_table,
        "by-source": _means_table,
        "ranks": _ranks_table,
        "wins": wins_table,
        "costs": _costs_table,
    }
    return makers[plan.kind](results, plan)


def _datasets_table(results: Results, plan: TablePlan) -> Table:
    view = results.view
    cells = plan.cells
    axes = design.present_axes(cells)
    scheme = ""
    if not design.varying_axes(cells, ["scheme"]):
        axes.remove("scheme")
        scheme = f", by {cells[0]['scheme']} sampling"
    if all(design.bias_goes_without_saying(cell) for cell in cells if "bias" in cell):
        axes = [axis for axis in axes if axis != "bias"]
    own_columns = ["case", "source"] if design.have_cases(cells) else axes
    settings = [axis for axis in axes if axis not in own_columns]
    text_header = [*map(design.axis_label, own_columns), *(["Settings"] if settings else [])]
    rows = []
    for group in view.cell_groups:
        counts = [f"{n:,}" for n in (len(group.cells), group.replicates, group.n_datasets)]
        texts = [_axis_values(view, group, axis) for axis in own_columns]
        if settings:
            texts.append(_axis_settings(view, group, settings))
        rows.append(table.unmarked(*texts, *counts))

    total = sum(group.n_datasets for group in view.cell_groups)
    subject = f"The {plural(total, 'data set')} drawn from the sources{scheme}."
    caption = fitted_caption(
        subject,
        key="A cell is one combination of settings, and has a data set for each replicate.",
        notes=[wording.key_to_axes(axes), wording.notes(results, list(view.source_labels))],
    )
    header = [*text_header, "Cells", "Replicates", "Data sets"]
    label = plan.label(view)
    return Table(plan.name, label, caption.short, header, rows, len(text_header), note=caption.note)


def _axis_settings(view: View, group: CellGroup, axes: list[str]) -> str:
    """Cases differ in which axes they have, so a column for each would be mostly empty."""
    its_axes = [axis for axis in design.present_axes(group.cells) if axis in axes]
    return ", ".join(
        f"{design.axis_label(axis)} = {_axis_values(view, group, axis)}" for axis in its_axes
    )


def _axis_values(view: View, group: CellGroup, axis: str) -> str:
    values = list(dict.fromkeys(cell[axis] for cell in group.cells if axis in cell))
    labels = [view.value_label(axis, value) for value in values]
    if len(values) > _MOST_LISTED and _has_equal_steps(values):
        labels = [*labels[:2], "...", labels[-1]]
    return "; ".join(labels) or table.NOT_APPLICABLE


def _has_equal_steps(values: list[AxisValue]) -> bool:
    numbers = [value for value in values if not isinstance(value, str)]
    steps = {round(later - earlier, _STEP_DECIMALS) for earlier, later in pairwise(numbers)}
    return numbers == values and len(steps) == 1


def _means_table(results: Results, plan: TablePlan) -> Table:
    """Cases or sources by methods. No test is made of a mean over cells, but only of the ranks."""
    view = results.view
    family = plan.family
    (metric,) = plan.metrics
    axis = plan.kind.removeprefix("by-")
    counted = summary = results.summary(family).dropna(subset=axis)
    if axis == "source":
        counted = _without_undefined(summary, metric)
    else:
        plan = replace(plan, methods=results.giving(family, plan.metrics, plan.methods))
    groups = counted.groupby([axis, "method"])
    show = format_of(results, plan, metric)
    best_means = BestMeans(view, family) if bolds_best(view, family) else None
    rows = []
    for value in dict.fromkeys(cell[axis] for cell in plan.cells):
        by_method = {method: groups.get_group((value, method)) for method in plan.methods}
        means = {method: _mean_over(cells, metric) for method, cells in by_method.items()}
        best = best_means.among(means, metric, show) if best_means else set()
        row = [TableEntry(view.value_label(axis, value))]
        for method, cells in by_method.items():
            row.append(table.mean_entry(cells, metric, show)._replace(bold=method in best))
        rows.append(row)
    marks = table.key_to_marks(row[1:] for row in rows)

    entries = _rank_entries(results, family, metric) if axis == "source" else {}
    key = ""
    on_bold = []
    rules_after = set()
    if entries:
        rules_after.add(len(rows) - 1)
        rows.append([TableEntry("Mean rank"), *(entries.get(m, _UNRANKED) for m in plan.methods)])
        key, on_test = _bold_rank_meaning(results, family, [metric])
        verdict = capitalised(_friedman(results.ranks(family, metric)))
        on_bold = [_how_ranked(results, plan), verdict, on_test]
    if best_means and best_means.has_bold:
        key = best_means.key(" in each row")
        on_bold.append(never_bold(view, family, plan.methods, plan.metrics))
    caption = caption_of(
        results,
        plan,
        f"{capitalised(wording.quantities(view, plan.metrics))}, as the mean over each {axis}'s "
        f"cells, each of {wording.replicates(view, plan.cells)}.",
        f"Mean scores over each {axis}'s cells.",
        key=key,
        notes=[
            wording.scored_rows(results, plan.cells, plan.metrics),
            _NONE_HIDDEN_LEFT_OUT if len(counted) < len(summary) else "",
            *on_bold,
            wording.failed_fits(summary),
            marks,
        ],
    )
    headings = [table.method_headings(view, method) for method in plan.methods]
    span_rows, header = table.nest([[design.axis_label(axis)], *headings])
    label = plan.label(view)
    return Table(
        plan.name, label, caption.short, header, rows, 1, span_rows, rules_after, caption.note
    )


def _mean_over(cells: pd.DataFrame, metric: str) -> Mean:
    return Mean(cells[f"{metric}_mean"].mean(skipna=False), cells["n_replicates"].sum())


def _without_undefined(summary: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Where U has no positives, a metric may have no value. That leaves a source its mean."""
    if "prior" not in summary:  # as in a single sample
        return summary
    none_hidden = summary["prior"] == 0
    if summary.loc[none_hidden, f"{metric}_mean"].notna().any():
        return summary
    has_other_cells = summary["source"].isin(summary.loc[~none_hidden, "source"])
    return summary[~(none_hidden & has_other_cells)]


def _ranks_table(results: Results, plan: TablePlan) -> Table:
    """Methods keep their order unless the first metric's test finds that they differ."""
    view = results.view
    family = plan.family
    ranks = {metric: results.ranks(family, metric) for metric in family.metrics}
    entries = [_rank_entries(results, family, metric) for metric in family.metrics]
    first = ranks[family.metrics[0]]
    if _methods_differ(first):
        ordered = first.sort_values("mean_rank", kind="stable")["method"]
        plan = replace(plan, methods=list(dict.fromkeys([*ordered, *plan.methods])))
    rows = []
    for method in plan.methods:
        of_method = [of_metric.get(method, _UNRANKED) for of_metric in entries]
        rows.append([TableEntry(view.method_label(method)), *of_method])

    by_verdict: dict[str, list[str]] = {}
    for metric, of_metric in ranks.items():
        by_verdict.setdefault(_friedman(of_metric), []).append(view.metric_label(metric))
    verdicts = [f"By {', '.join(labels)}: {verdict}" for verdict, labels in by_verdict.items()]
    key, on_test = _bold_rank_meaning(results, family, family.metrics)
    if bolds_best(view, family):
        on_test = never_bold(view, family, plan.methods, family.metrics)
    caption = caption_of(
        results,
        plan,
        "Mean ranks over the sources, by the mean over each source's cells, "
        f"each of {wording.replicates(view, plan.cells)}.",
        "Mean ranks over the sources.",
        key=key,
        notes=[
            wording.scored_rows(results, plan.cells, family.metrics),
            _how_ranked(results, plan),
            *verdicts,
            on_test,
            wording.failed_fits(results.summary(family)),
        ],
    )
    header = ["Method", *(capitalised(view.metric_label(metric)) for metric in family.metrics)]
    return Table(plan.name, plan.label(view), caption.short, header, rows, note=caption.note)


def _methods_differ(ranks: pd.DataFrame) -> bool:
    return bool(ranks["critical_difference"].notna().any())


def _rank_entries(results: Results, family: Family, metric: str) -> dict[str, TableEntry]:
    """A method that is alone has no rank to speak of."""
    ranks = results.ranks(family, metric).set_index("method")
    if len(ranks) < 2:
        return {}
    means = ranks["mean_rank"]
    texts = means.map(lambda rank: fixed(rank, _RANK_PLACES))
    if bolds_best(results.view, family):
        rivals = means[means.index.isin(contenders(results.view, family, metric))]
        best = texts[rivals.idxmin()] if len(rivals) > 1 else None
        bold = [method for method in rivals.index if texts[method] == best]
    else:
        bold = list(means.index[means - means.min() < ranks["critical_difference"]])
    return {method: TableEntry(text, method in bold) for method, text in texts.items()}


def _how_ranked(results: Results, plan: TablePlan) -> str:
    summary = results.summary(plan.family)
    summary = summary[summary["method"].isin(plan.family.tested)]
    if summary[[f"{metric}_mean" for metric in plan.metrics]].notna().all(axis=None):
        return "Rank 1 is the best of the tested methods."
    return (
        "Rank 1 is the best of the tested methods that have scores, "
        "on the cells in which all of these have one."
    )


def _friedman(ranks: pd.DataFrame) -> str:
    """Return a sentence that begins as if it went on from another."""
    if len(ranks) < 2:
        return "no two methods can be ranked."
    first = ranks.iloc[0]
    sources = plural(first["n_sources"], "source")
    if isnan(first["friedman_p"]):
        return f"Friedman's test cannot decide with {sources}, so the ranks only describe."
    p_value = wording.p_value(first["friedman_p"])
    if not _methods_differ(ranks):
        return f"Friedman's test over {sources} finds no difference ({p_value})."
    return (
        f"Friedman's test over {sources} finds a difference ({p_value}; "
        f"critical difference {first['critical_difference']:.2f})."
    )


def _bold_rank_meaning(results: Results, family: Family, metrics: list[str]) -> tuple[str, str]:
    """Return a sentence for the caption, and one for the note."""
    if bolds_best(results.view, family):
        entries = [_rank_entries(results, family, metric) for metric in metrics]
        has_bold = any(entry.bold for of_metric in entries for entry in of_metric.values())
        return (BEST_RANK if has_bold else NO_RIVALS), ""
    if not any(_methods_differ(results.ranks(family, metric)) for metric in metrics):
        return "No test sets the ranks apart, so nothing is bold.", ""
    return (
        "Bold: the best rank and those not significantly worse.",
        "Bold ranks lie within the critical difference of the best "
        f"(Nemenyi, level {results.analysis.alpha:g}).",
    )


def _parts_table(results: Results, plan: TablePlan) -> Table:
    """Each candidate's parameters, beside its mean scores."""
    view = results.view
    family = plan.family
    cells = plan.cells
    params = {name: view.methods[name].params for name in plan.methods}
    param_names = list(dict.fromkeys(param for of_one in params.values() for param in of_one))
    summary = results.summary(family)
    summary = summary[summary["method"].isin(plan.methods)]
    formats = {metric: format_of(results, plan, metric) for metric in plan.metrics}
    rows = []
    for name in plan.methods:
        values = [str(params[name].get(param, table.NOT_APPLICABLE)) for param in param_names]
        its_rows = summary[summary["method"] == name]
        scores = [table.mean_entry(its_rows, metric, show) for metric, show in formats.items()]
        rows.append(table.unmarked(view.method_label(name), *values) + scores)

    n_text_columns = 1 + len(param_names)
    caption = caption_of(
        results,
        plan,
        "The candidates for selection by the true classes, with their parameters: "
        f"{wording.quantities(view, family.metrics)}, as the mean over "
        f"{plural(len(cells), 'cell')}, each of {wording.replicates(view, cells)}.",
        "The candidates for selection by the true classes, with their parameters and mean scores.",
        notes=[
            wording.scored_rows(results, cells, family.metrics),
            wording.failed_fits(summary),
            table.key_to_marks(row[n_text_columns:] for row in rows),
        ],
    )
    metrics = [capitalised(view.metric_label(metric)) for metric in family.metrics]
    header = ["Method", *param_names, *metrics]
    label = plan.label(view)
    return Table(plan.name, label, caption.short, header, rows, n_text_columns, note=caption.note)


def _selection_table(results: Results, plan: TablePlan) -> Table:
    """A row for each cell in which something could be chosen."""
    view = results.view
    axes = results.analysis.axes
    cells = plan.cells
    (metric,) = plan.metrics
    selection = results.analysis.selection
    assert selection is not None
    choices = results.choices[results.choices["metric"] == metric]
    show = table.number_format(view.metrics[metric], results.style.decimals, choices["on_report"])
    columns = ["on_choice", "on_report", *(f"baseline:{name}" for name in selection.baselines)]
    summary = results.summary(plan.family)
    failures = summary[summary["method"].isin(plan.methods) & (summary["n_failed"] > 0)]
    with_failures = set(cell_places(failures, cells, axes)) - {-1}
    rows = []
    for place, of_cell in choices.groupby(cell_places(choices, cells, axes)):
        cell = cells[place]
        source = str(cell["source"])
        label = _labelling(view, cell, design.cells_from([source], cells))
        shares = of_cell["chosen"].value_counts(normalize=True)
        most_often = joined([view.method_label(shares.idxmax()), f"({shares.max():.0%})"], " ")
        marks = table.SOME_FAILED if place in with_failures else ""
        scores = [TableEntry(show(mean), marks=marks) for mean in of_cell[columns].mean()]
        rows.append(table.unmarked(view.source_labels[source], label, most_often) + scores)

    failed = ""
    if with_failures:
        failed = "A failed fit is never chosen, and a mean leaves out the folds that have no score."
    caption = caption_of(
        results,
        plan,
        f"The best of {len(selection.candidates)} methods by "
        f"{wording.quantities(view, plan.metrics)}, as the mean over "
        f"{wording.replicates(view, cells or results.analysis.cells)}.",
        "The best of the candidates.",
        key="The choice is by the true classes, which real problems lack.",
        notes=[
            "One half of the scored rows chooses; the other, which did not choose, reports.",
            "The baselines are on the reporting half." if selection.baselines else "",
            table.key_to_marks(row[3:] for row in rows),
            failed,
        ],
    )
    texts = ["Source", "Labelling", "Most often chosen"]
    header = [*texts, "Choosing", "Reporting", *map(view.method_label, selection.baselines)]
    label = plan.label(view)
    return Table(plan.name, label, caption.short, header, rows, len(texts), note=caption.note)


def _labelling(view: View, cell: Coordinates, among: list[Coordinates]) -> str:
    axes = dict.fromkeys(["labelling", *design.telling_axes(cell, among)])
    return ", ".join(view.setting_label(axis, cell[axis]) for axis in axes)


def _costs_table(results: Results, plan: TablePlan) -> Table:
    """What a fit costs, by method and source."""
    view = results.view
    family = plan.family
    yardstick = _yardstick(results, plan)
    summary = results.summary(family)
    summary = summary[summary["source"].isin(plan.sources)]
    groups = summary.groupby(["method", "source"])
    seconds = groups["fit_seconds_mean"].agg(lambda means: means.mean(skipna=False))
    rows = []
    for method in plan.methods:
        row = [TableEntry(view.method_label(method))]
        for source in plan.sources:
            its_rows = groups.get_group((method, source))
            entry = table.mean_entry(its_rows, "fit_seconds", _MILLISECONDS)
            if yardstick is not None and seconds[method, source] > 0:
                speed_up = seconds[yardstick, source] / seconds[method, source]
                if isfinite(speed_up):
                    entry = entry._replace(spread=f"({fixed(speed_up, 1)})")
            row.append(entry)
        rows.append(row)

    brackets = ""
    if yardstick is not None:
        brackets = joined(["In brackets: the speed-up over ", view.method_label(yardstick), "."])
    caption = fitted_caption(
        _COSTS,
        title=wording.title(view, family),
        setting=brackets,
        notes=[
            wording.failed_fits(summary),
            table.key_to_marks(row[1:] for row in rows),
            wording.notes(results, plan.sources),
        ],
    )
    header = ["Method", *(view.source_labels[source] for source in plan.sources)]
    return Table(plan.name, plan.label(view), caption.short, header, rows, note=caption.note)


def _yardstick(results: Results, plan: TablePlan) -> str | None:
    """A single-sample comparison also shows the speed-up over its named or its first method."""
    family = plan.family
    if family.comparison is None or not family.tested:
        return None
    if not design.all_under("single-sample", results.analysis.cells_of(family)):
        return None
    return family.against or family.tested[0]
