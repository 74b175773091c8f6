"""Tables of mean scores with the best in bold, and of wins, ties and losses."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise, product
from math import isnan
from typing import Any, NamedTuple

import pandas as pd

from posonly._utils.errors import plural
from posonly.study.config.cells import AxisValue, Coordinates, Spread
from posonly.study.report import design, table, wording
from posonly.study.report.best_means import BestMeans, Mean, bolds_best, never_bold
from posonly.study.report.results import Results
from posonly.study.report.table import NumberFormat, Table, TableEntry, capitalised
from posonly.study.report.table_captions import caption_of
from posonly.study.report.table_layout import METHOD, METRIC, ScoresPlan, TablePlan
from posonly.study.report.view import View, joined
from posonly.study.report.wording import join_sentences, listing, untested_notes
from posonly.study.statistics.plan import cell_places

_SPREADS = {"deviation": " \N{PLUS-MINUS SIGN} standard deviation", "interval": " [95% t interval]"}

_Place = tuple[int, str, str]  # of one of the plan's places, a series and a metric
_Key = tuple[AxisValue | None, ...]  # of a row or column; None where an axis does not apply

_OUTCOMES = ["wins", "ties", "losses", "undecided"]
_FOR_THE_OTHER = {"win": "losses", "tie": "ties", "loss": "wins", "undecided": "undecided"}
_BEST = "best mean"
_CELL = "(cell)"  # a working column, which no axis can be called: a place among the plan's cells


class _Bolding(NamedTuple):
    """What bold means in one table."""

    key: str  # for the caption
    note: str = ""
    hint: str = ""


def scores_table(results: Results, plan: ScoresPlan) -> Table:
    """Mean scores over any axes and parameters, with the best in bold."""
    view = plan.unfolded.view
    giving = results.giving(plan.family, plan.metrics, plan.methods)
    left_out = [method for method in plan.methods if method not in giving]
    series = [s for s in plan.series if not plan.unfolded.members[s].keys().isdisjoint(giving)]
    plan = replace(plan, methods=giving, series=series)
    summary = _of_cells(results, results.summary(plan.family), plan)
    scores = _scores(plan, summary)
    judge = _by_best_mean if bolds_best(view, plan.family) else _by_tests
    entries, bolding = judge(results, plan, scores, _score_entries(results, plan, scores))

    points = {
        (place, name, metric): plan.places[place] | {METHOD: name, METRIC: metric}
        for place, name, metric in product(range(len(plan.places)), series, plan.metrics)
    }
    filled = [points[place] for place in entries]
    rows = _side_of(plan.placement.rows, points.values(), filled)
    columns = _side_of(plan.placement.columns, points.values(), filled)
    grid = {}
    for place, entry in entries.items():
        grid[_key(rows.names, points[place]), _key(columns.names, points[place])] = entry
    assert len(grid) == len(entries), "a placement tells all entries apart"
    absent = TableEntry(table.NOT_APPLICABLE)
    numbers = [[grid.get((row, column), absent) for column in columns.keys] for row in rows.keys]

    headings = [[_name_heading(name)] for name in rows.names]
    if columns.names:
        headings += _column_headings(view, columns, plan.placement.chosen_by_user)
    else:
        headings.append([capitalised(view.metric_label(plan.metrics[0]))])
    span_rows, header = table.nest(headings)
    everywhere, somewhere = _constant_settings(view, plan)
    shown = summary[summary["method"].isin(plan.methods)]
    caption = caption_of(
        results,
        plan,
        *_openings(view, plan, has_spread=any(entry.spread for entry in entries.values())),
        setting=everywhere,
        key=bolding.key,
        notes=[
            wording.scored_rows(results, plan.cells, plan.metrics),
            somewhere,
            wording.key_to_axes([*rows.names, *columns.names, *plan.placement.in_caption]),
            bolding.note,
            wording.failed_fits(shown),
            wording.capped_priors(results.view, shown),
            table.key_to_marks(numbers),
            listing(results.view, "Without such a value", left_out),
        ],
    )
    texts = _row_headings(view, rows)
    return Table(
        plan.name,
        plan.label(view),
        caption.short,
        header,
        [left + right for left, right in zip(texts, numbers, strict=True)],
        len(rows.names),
        span_rows,
        _block_ends(rows),
        note=caption.note,
        hint=bolding.hint,
    )


def _openings(view: View, plan: ScoresPlan, has_spread: bool) -> list[str]:
    """Return ways to say what the table shows, the fullest first."""
    spread = _SPREADS[view.layout_of(plan.family).tables.spread] if has_spread else ""
    what = (
        f"{wording.quantities(view, plan.metrics)}, as the mean{spread} "
        f"over {wording.replicates(view, plan.places)}."
    )
    subject = _subject(view, plan)
    briefly = f"mean {wording.listed(map(view.metric_label, plan.metrics))}."
    openings = [
        joined([subject, text], ": ") if subject else capitalised(text) for text in (what, briefly)
    ]
    return [*openings, "Mean scores over the replicates."]


def _subject(view: View, plan: ScoresPlan) -> str:
    """Name the method if no heading does, and the source if there is one."""
    names = []
    if METHOD not in plan.placement.rows + plan.placement.columns:
        names.append(view.method_label(plan.series[0]))
    if len(plan.sources) == 1:
        names.append(view.source_labels[plan.sources[0]])
    return joined(names, " on ")


def _constant_settings(view: View, plan: ScoresPlan) -> tuple[str, str]:
    """Return a sentence on those that all its cells have, and one on those that only some have."""
    axes = design.present_axes(plan.places)
    everywhere, somewhere = [], []
    for axis, value in plan.placement.in_caption.items():
        if axis == "source" or axis not in axes:
            continue
        setting = view.setting_label(axis, value)
        if axis in ("scheme", "labelling"):
            setting += " sampling" if axis == "scheme" else " labelling"
        if all(axis in cell for cell in plan.places):
            everywhere.append(setting)
        else:
            somewhere.append(setting)
    return (
        f"With {', '.join(everywhere)}." if everywhere else "",
        f"In the cells that have them: {'; '.join(somewhere)}." if somewhere else "",
    )


_Row = dict[str, Any]  # of the summary, with `_CELL`
_Scores = list[dict[str, _Row]]  # for each of the plan's places, by series
_Entries = dict[_Place, TableEntry]


def _scores(plan: ScoresPlan, summary: pd.DataFrame) -> _Scores:
    """These include the series that other tables show, which may be the best."""
    unfolded = plan.unfolded
    records = summary.assign(**{_CELL: summary.index}).to_dict("records")
    rows = {(row[_CELL], row["method"]): row for row in records}
    scores = []
    for place in plan.places:
        cell = plan.cells.index(unfolded.original_cell(place))
        methods = {series: unfolded.method_at(place, series) for series in unfolded.members}
        scores.append({series: rows[cell, method] for series, method in methods.items() if method})
    return scores


def _score_entries(results: Results, plan: ScoresPlan, scores: _Scores) -> _Entries:
    spread = results.view.layout_of(plan.family).tables.spread
    entries = {}
    for metric in plan.metrics:
        show = table.format_of(results, plan, metric)
        for (place, rows), series in product(enumerate(scores), plan.series):
            if series in rows:
                entry = _entry(rows[series], metric, show, spread)
                repeated = table.REPEATED if plan.unfolded.lacks(series) else ""
                entries[place, series, metric] = entry._replace(marks=entry.marks + repeated)
    return entries


def _by_best_mean(
    results: Results, plan: ScoresPlan, scores: _Scores, entries: _Entries
) -> tuple[_Entries, _Bolding]:
    """Methods meet at the same value of a placed parameter."""
    view, family, unfolded = results.view, plan.family, plan.unfolded
    best_means = BestMeans(view, family)
    bold = set()
    for metric in plan.metrics:
        show = table.format_of(results, plan, metric)
        for place, rows in enumerate(scores):
            if unfolded.axes and _only_oracles_and_repeats(view, plan, rows):
                continue
            means = {
                row["method"]: Mean(row[f"{metric}_mean"], row["n_replicates"])
                for row in rows.values()
            }
            best = best_means.among(means, metric, show)
            bold |= {(place, name, metric) for name, row in rows.items() if row["method"] in best}
    judged = {place: entry._replace(bold=place in bold) for place, entry in entries.items()}

    notes = [never_bold(view, family, plan.methods, plan.metrics)] if best_means.has_bold else []
    if any(place not in entries for place in bold):
        notes.append("The best mean may be that of a method in another table.")
    scope = " among methods at the same parameter values" if unfolded.axes else ""
    return judged, _Bolding(best_means.key(scope), join_sentences(*notes))


def _only_oracles_and_repeats(view: View, plan: ScoresPlan, rows: dict[str, _Row]) -> bool:
    """Under an oracle's heading, bold on a repeated score would seem to beat the oracles."""
    own = [row["method"] for series, row in rows.items() if not plan.unfolded.lacks(series)]
    return bool(own) and all(view.methods[method].is_oracle for method in own)


def _by_tests(
    results: Results, plan: ScoresPlan, scores: _Scores, entries: _Entries
) -> tuple[_Entries, _Bolding]:
    """The tests are among all variants in a cell, whatever the values of their parameters."""
    family = plan.family
    tests = _of_cells(results, results.tests(family), plan)
    tests = tests[tests["metric"].isin(plan.metrics)]
    test_used = f"Test: {wording.test_used(results, family)}."
    if tests.empty:
        return entries, _Bolding("No two methods were tested here, so nothing is bold.")
    if not tests["decidable"].any():
        key = "With so few replicates no test could decide, so nothing is bold."
        return entries, _Bolding(key, test_used, wording.BEST_HINT)

    is_decided = tests.groupby([tests.index, "metric"])["decidable"].any().to_dict()
    judged = dict(entries)
    for place, series, metric in entries:
        row = scores[place][series]
        is_tested = (row[_CELL], metric) in is_decided and row["method"] in family.tested_on(metric)
        if is_tested and not isnan(row[f"{metric}_mean"]):
            # A best mean that no test could set apart from any other is not bold.
            verdict = row[f"{metric}_best"] if is_decided[row[_CELL], metric] else None
            judged[place, series, metric] = _judged(entries[place, series, metric], verdict)

    scope = " of all variants" if plan.unfolded.axes else ""
    key = f"Bold: the best mean{scope} and those not significantly worse."
    notes = [test_used]
    if family.against is not None or family.pairs == "all":
        key = f"Bold: the leaders{scope} by significance tests."
        notes = [wording.bold_meaning(results, family)]
    if not set(results.giving(family, plan.metrics, family.tested)) <= set(plan.methods):
        notes.append("The tests include methods that other tables show.")
    notes.append(untested_notes(results.view, family, plan.methods, plan.metrics))
    return judged, _Bolding(key, join_sentences(*notes))


def _of_cells(results: Results, rows: pd.DataFrame, plan: ScoresPlan) -> pd.DataFrame:
    """Keep the rows of the plan's cells, labelled by their place among them."""
    places = cell_places(rows, plan.cells, results.analysis.axes)
    return rows.set_axis(places)[places >= 0]


def _entry(row: _Row, metric: str, show: NumberFormat, spread: Spread) -> TableEntry:
    if row["n_replicates"] == 0:
        return TableEntry(table.FAILED)
    marks = table.SOME_FAILED if row["n_failed"] else ""
    entry = TableEntry(show(row[f"{metric}_mean"]), marks=marks)
    if spread == "none" or isnan(row[f"{metric}_std"]):
        return entry
    if spread == "deviation":
        return entry._replace(spread=f"\N{PLUS-MINUS SIGN} {show(row[f'{metric}_std'])}")
    return entry._replace(spread=f"[{show(row[f'{metric}_low'])}, {show(row[f'{metric}_high'])}]")


def _judged(entry: TableEntry, verdict: bool | None) -> TableEntry:
    if pd.isna(verdict):
        return entry._replace(marks=table.UNDECIDED + entry.marks)
    return entry._replace(bold=bool(verdict))


@dataclass(frozen=True)
class _Side:
    """The rows or the columns of a table."""

    names: list[str]  # the outermost first
    keys: list[_Key]


def _key(names: list[str], point: Coordinates) -> _Key:
    return tuple(point.get(name) for name in names)


def _side_of(names: list[str], points: Iterable[Coordinates], filled: list[Coordinates]) -> _Side:
    """Keys that begin alike become neighbours. Otherwise they keep the order of `points`."""
    needed = {_key(names, point) for point in filled}
    keys = [key for key in dict.fromkeys(_key(names, point) for point in points) if key in needed]
    depths = range(1, len(names) + 1)
    first_seen: dict[_Key, int] = {}
    for place, key in enumerate(keys):
        for depth in depths:
            first_seen.setdefault(key[:depth], place)
    return _Side(names, sorted(keys, key=lambda key: [first_seen[key[:depth]] for depth in depths]))


def _name_heading(name: str) -> str:
    return name.capitalize() if name in (METHOD, METRIC) else design.axis_label(name)


def _row_headings(view: View, rows: _Side) -> list[list[TableEntry]]:
    """A value is given once, at the start of its block."""
    headings = []
    previous: _Key = ()
    for key in rows.keys:
        entries = []
        for depth, (name, value) in enumerate(zip(rows.names, key, strict=True), 1):
            text = _row_text(view, name, value)
            repeats = key[:depth] == previous[:depth]
            entries.append(TableEntry("", ditto=text) if repeats else TableEntry(text))
        headings.append(entries)
        previous = key
    return headings


def _row_text(view: View, name: str, value: AxisValue | None) -> str:
    if value is None:
        return table.NOT_APPLICABLE
    if name == METHOD:
        return view.method_label(str(value))
    if name == METRIC:
        return capitalised(view.metric_label(str(value)))
    return view.value_label(name, value)


def _block_ends(rows: _Side) -> set[int]:
    """Return the rows after which the outermost value changes, unless every row would be one."""
    outermost = [key[:1] for key in rows.keys]
    if len(set(outermost)) == len(outermost):
        return set()
    return {place for place, (one, next_one) in enumerate(pairwise(outermost)) if one != next_one}


def _column_headings(view: View, columns: _Side, chosen_by_user: list[str]) -> list[list[str]]:
    """Return each column's headings from the top down."""
    points = []
    for key in columns.keys:
        pairs = zip(columns.names, key, strict=True)
        points.append({name: value for name, value in pairs if value is not None})
    return [
        _headings_of_column(view, columns.names, point, points, chosen_by_user) for point in points
    ]


def _headings_of_column(
    view: View, names: list[str], point: Coordinates, alike: list[Coordinates], chosen: list[str]
) -> list[str]:
    headings: list[str] = []
    can_be_joined = False
    for name in names:
        is_implied = name not in chosen and not design.varying_axes(alike, [name])
        alike = [other for other in alike if other.get(name) == point.get(name)]
        is_usual_bias = name == "bias" and design.bias_goes_without_saying(point)
        if name not in point or (is_implied and is_usual_bias):
            continue
        if name == METHOD:
            headings += table.method_headings(view, str(point[name]))
        elif name == METRIC:
            headings.append(capitalised(view.metric_label(str(point[name]))))
        elif name == design.SELECT_BY:
            headings += ["Tuned by", view.value_label(name, point[name])]
        elif is_implied and can_be_joined:  # a level of its own would divide nothing
            headings[-1] += f", {view.setting_label(name, point[name])}"
        else:
            headings.append(view.setting_label(name, point[name]))
        can_be_joined = name not in (METHOD, METRIC, "source")
    return headings or [table.NOT_APPLICABLE]


class _Counts(NamedTuple):
    meaning: str
    headings: list[list[str]]
    by_method: dict[str, list[str]]


def wins_table(results: Results, plan: TablePlan) -> Table:
    """In how many cells a method wins, ties or loses."""
    view = results.view
    family = plan.family
    (metric,) = plan.metrics
    plan = replace(plan, methods=results.giving(family, plan.metrics, plan.methods))
    if family.against is not None:
        counts = _of_named(results, plan, family.against)
    elif family.pairs == "all":
        counts = _of_all_pairs(results, plan)
    else:
        counts = _against_the_best(results, plan)
    summary = results.summary(family)
    summary = summary[summary["method"].isin(plan.methods)]
    has_gaps = summary[f"{metric}_mean"].isna().any()
    caption = caption_of(
        results,
        plan,
        f"Wins, ties and losses by {view.metric_label(metric)} in "
        f"{plural(len(plan.cells), 'cell')}, "
        f"each of {wording.replicates(view, plan.cells)}.",
        "Wins, ties and losses over the cells.",
        setting=counts.meaning,
        notes=[
            wording.scored_rows(results, plan.cells, plan.metrics),
            f"A tie is no significant difference ({wording.test_used(results, family)}); "
            "undecided means too few replicates to reach that level.",
            "A cell counts only for methods that have a score in it." if has_gaps else "",
            wording.failed_fits(summary),
        ],
    )
    span_rows, header = table.nest([["Method"], *counts.headings])
    rows = [
        table.unmarked(view.method_label(name), *texts) for name, texts in counts.by_method.items()
    ]
    label = plan.label(view)
    return Table(plan.name, label, caption.short, header, rows, 1, span_rows, note=caption.note)


def _by_pair(results: Results, plan: TablePlan) -> dict[tuple[str, str], list[int]]:
    wins = results.wins(plan.family, plan.metrics[0])
    pairs = zip(wins["against"], wins["method"], strict=True)
    return dict(zip(pairs, wins[_OUTCOMES].to_numpy().tolist(), strict=True))


def _of_named(results: Results, plan: TablePlan, named: str) -> _Counts:
    by_pair = _by_pair(results, plan)
    label = results.view.method_label(named)
    by_method = {}
    for method in plan.methods:
        if method != named:
            counts = by_pair.get((named, method), [0] * len(_OUTCOMES))
            by_method[method] = [str(count) for count in counts]
    meaning = joined(["Counts are for", label, "against the method of the row."], " ")
    return _Counts(meaning, [[label, name.capitalize()] for name in _OUTCOMES], by_method)


def _of_all_pairs(results: Results, plan: TablePlan) -> _Counts:
    by_pair = _by_pair(results, plan)
    methods = plan.methods
    any_undecided = results.wins(plan.family, plan.metrics[0])["undecided"].any()
    shown = _OUTCOMES if any_undecided else _OUTCOMES[:-1]
    texts = {pair: "/".join(map(str, counts[: len(shown)])) for pair, counts in by_pair.items()}
    by_method = {
        row: [texts.get((row, column), table.MISSING) for column in methods] for row in methods
    }
    meaning = f"Each entry is the {'/'.join(shown)} of the row's method against the column's."
    return _Counts(
        meaning, [table.method_headings(results.view, name) for name in methods], by_method
    )


def _against_the_best(results: Results, plan: TablePlan) -> _Counts:
    """Methods meet only the best, so counts by pair would be of different cells."""
    analysis = results.analysis
    tests = results.tests(plan.family, plan.metrics[0])
    counts: Counter[tuple[str, str]] = Counter()
    for _, of_cell in tests.groupby(cell_places(tests, analysis.cells, analysis.axes)):
        outcome_of_best = _BEST if of_cell["decidable"].any() else "undecided"
        counts[of_cell["best"].iloc[0], outcome_of_best] += 1
        counts.update(zip(of_cell["method"], of_cell["outcome"].map(_FOR_THE_OTHER), strict=True))
    names = [_BEST, *_OUTCOMES]
    by_method = {method: [str(counts[method, name]) for name in names] for method in plan.methods}
    headings = [[_BEST.capitalize()]]
    headings += [["Against the best mean", name.capitalize()] for name in _OUTCOMES]
    meaning = "In each cell, every method is tested against the one with the best mean."
    return _Counts(meaning, headings, by_method)
