"""What can be concluded from a study's tests, and how surely, in sentences."""

import re
from collections import Counter
from dataclasses import dataclass
from math import isnan

import pandas as pd

from posonly._utils.errors import plural
from posonly.study.config.cells import TRUE_PRIOR, Coordinates
from posonly.study.report import wording
from posonly.study.report.best_means import bolds_best
from posonly.study.report.design import cells_from, sources_of, telling_axes
from posonly.study.report.results import Results
from posonly.study.report.view import View
from posonly.study.report.wording import listed, test_used
from posonly.study.statistics.plan import Family, cell_places
from posonly.study.statistics.tests import replicates_needed

_MOST_NAMED = 3  # cells, sources or methods in one list; the tables have the rest
_PRIOR_SYMBOL = re.compile(r"\bp = ")


@dataclass(frozen=True)
class Findings:
    by_metric: dict[str, list[str]]  # by the labels of the metrics by which some test could decide
    general: list[str]


def findings(results: Results, family: Family) -> Findings:
    """No method is named by a metric unless some test within a cell could decide."""
    view = results.view
    tests = {metric: results.tests(family, metric) for metric in family.metrics}
    tested = [metric for metric in tests if not tests[metric].empty]
    decided = [metric for metric in tested if tests[metric]["decidable"].any()]
    undecided = [metric for metric in tested if metric not in decided]
    untested = [metric for metric in tests if metric not in tested]

    by_metric = {metric: _who_wins(results, family, metric) for metric in decided}
    general = []
    if decided and family.comparison is None:  # a comparison's notes name its test
        general.append(
            "Within a cell, methods are compared over its replicates "
            f"({test_used(results, family)}). A tie is no significant difference, "
            "and no proof of equality."
        )
    if decided:
        general += _advantages(view, family)
    if undecided:
        general.append(_too_few_replicates(results, family, undecided))
    if undecided and not bolds_best(view, family):
        general.append(wording.BEST_HINT)
    if untested:
        general.append(f"By {_labels(view, untested)}, no two methods could be compared.")

    # What names no method is often the same for every metric, and is then said once.
    unnamed: dict[str, list[str]] = {}
    n_sources = results.summary(family)["source"].nunique()
    for metric in tested:
        ranks = results.ranks(family, metric)
        verdict = _friedman(ranks, n_sources, results.analysis.alpha)
        if metric in decided and ranks["friedman_p"].notna().any():
            by_metric[metric].append(f"{verdict} {_nemenyi(view, ranks)}".strip())
        else:
            unnamed.setdefault(verdict, []).append(metric)
    for verdict, metrics in unnamed.items():
        general.append(verdict if metrics == tested else f"By {_labels(view, metrics)}: {verdict}")
    return Findings(_merged(view, by_metric), general)


def _labels(view: View, metrics: list[str]) -> str:
    return listed(map(view.metric_label, metrics))


def _merged(view: View, by_metric: dict[str, list[str]]) -> dict[str, list[str]]:
    """Metrics of which the same is to be said share a heading."""
    metrics_of: dict[tuple[str, ...], list[str]] = {}
    for metric, sentences in by_metric.items():
        metrics_of.setdefault(tuple(sentences), []).append(metric)
    return {_labels(view, metrics): list(sentences) for sentences, metrics in metrics_of.items()}


def _advantages(view: View, family: Family) -> list[str]:
    """Say what makes the contest uneven."""
    sentences = []
    bounds = [method for method in family.tested if method not in view.pu_methods(family)]
    if bounds:
        labels = listed(map(view.method_label, bounds))
        sentences.append(f"These tests include what only the true classes make possible: {labels}.")
    told = [method for method in family.tested if view.methods[method].prior_from == TRUE_PRIOR]
    if told and told != family.tested:
        labels = listed(map(view.method_label, told))
        sentences.append(
            f"Unlike the others, {labels} had a prior that came from the true classes."
        )
    if family.reference:
        sentences.append(f"The tests leave out {listed(map(view.method_label, family.reference))}.")
    return sentences


def _too_few_replicates(results: Results, family: Family, metrics: list[str]) -> str:
    tests = results.tests(family)
    tests = tests[tests["metric"].isin(metrics)]
    n_tests = int(tests["metric"].value_counts().max())
    needed = replicates_needed(n_tests, results.analysis.alpha, family.correction)
    n_pairs = tests["n_pairs"]
    replicates = plural(n_pairs.max(), "replicate")
    if n_pairs.min() < n_pairs.max():
        replicates = f"at most {replicates}"
    opening = "Within the cells, no test could decide"
    if metrics != family.metrics:
        opening += f" by {_labels(results.view, metrics)}"
    return (
        f"{opening}, so no winner is named. With {replicates} to pair in a cell, not even a method "
        f"that is always ahead would be significantly so ({test_used(results, family)}). "
        f"That takes {needed} replicates, and a less steady lead takes more."
    )


def _friedman(ranks: pd.DataFrame, n_sources: int, alpha: float) -> str:
    if len(ranks) < 2:
        return "Nothing is claimed across sources: in no cell do all methods have a score."
    first = ranks.iloc[0]
    sources = plural(first["n_sources"], "source")
    if first["n_sources"] < n_sources:
        sources = f"the {sources} where no ranked method lacks a score"
    if isnan(first["friedman_p"]):
        return f"Nothing is claimed across sources: Friedman's test cannot decide with {sources}."
    verdict = "no significant difference" if isnan(first["critical_difference"]) else "a difference"
    return (
        f"Across {sources}, Friedman's test finds {verdict} between the methods "
        f"({wording.p_value(first['friedman_p'])}, level {alpha:g})."
    )


def _nemenyi(view: View, ranks: pd.DataFrame) -> str:
    least_difference = ranks["critical_difference"].iloc[0]
    if isnan(least_difference):
        return ""
    mean_ranks = ranks.set_index("method")["mean_rank"].sort_values(kind="stable")
    best = mean_ranks.iloc[0]
    leaders = listed(map(view.method_label, mean_ranks.index[mean_ranks == best]))
    behind = mean_ranks.index[mean_ranks - best >= least_difference]
    others = listed(map(view.method_label, behind)) or "no other method"
    return (
        f"The best mean rank, {best:.2f}, goes to {leaders}; "
        f"Nemenyi's test sets that apart from {others}."
    )


def _who_wins(results: Results, family: Family, metric: str) -> list[str]:
    """Who wins where by one metric, in sentences. Only cells in which a test could decide count."""
    tests = results.tests(family, metric)
    tests = tests.assign(cell=cell_places(tests, results.analysis.cells, results.analysis.axes))
    if family.against is not None:
        sentences = _of_named(results, family.against, tests)
    else:
        won = _cells_won(results, tests)
        sentences = _sole_winners(results, tests, won, len(family.tested))
        most_won = max(map(len, won.values()), default=0)
        if most_won < tests["cell"].nunique():
            sentences += _leaders(results, family, metric, tests)
    n_undecided = (~tests["decidable"]).sum()
    if n_undecided:
        sentences.append(f"Too few pairs of replicates leave {plural(n_undecided, 'test')} open.")
    return sentences


def _cells_won(results: Results, tests: pd.DataFrame) -> dict[str, list[Coordinates]]:
    """Return, by method, the cells in which it beats every other that is tested."""
    won: dict[str, list[Coordinates]] = {}
    for place, of_cell in tests.groupby("cell"):
        n_others = len({*of_cell["against"], *of_cell["method"]}) - 1
        wins = Counter(of_cell.loc[of_cell["outcome"] == "win", "against"])
        wins.update(of_cell.loc[of_cell["outcome"] == "loss", "method"])
        for method, n_wins in wins.items():
            if n_wins == n_others:
                won.setdefault(method, []).append(results.analysis.cells[place])
    return won


def _sole_winners(
    results: Results, tests: pd.DataFrame, won: dict[str, list[Coordinates]], n_methods: int
) -> list[str]:
    n_cells = tests["cell"].nunique()
    if not won:
        return ["In no cell is one method shown to be ahead of all the others."]
    rivals = "all the others"
    n_met = [len({*cell["against"], *cell["method"]}) for _, cell in tests.groupby("cell")]
    if min(n_met) < n_methods:
        rivals += " that it could be tested against"
    sentences: list[str] = []
    for method in sorted(won, key=lambda name: -len(won[name])):
        what = "in" if sentences else f"is significantly ahead of {rivals} in"
        share = f"{len(won[method]):,} of {plural(n_cells, 'cell')}"
        where = _where(results, won[method])
        sentences.append(f"{results.view.method_label(method)} {what} {share} ({where})")
    return [f"{'; '.join(sentences)}."]


def _where(results: Results, cells: list[Coordinates]) -> str:
    view = results.view
    sources = sources_of(cells)
    if len(sources) > 2 * _MOST_NAMED:
        return f"on {len(sources)} sources"
    places = []
    for source in sources:
        label = view.source_labels[source]
        here = cells_from([source], cells)
        of_source = cells_from([source], results.analysis.cells)
        if len(cells) <= _MOST_NAMED and here != of_source:
            places += [f"on {label} with {_cell_label(view, cell, of_source)}" for cell in here]
        elif here == cells or len(of_source) == 1:
            places.append(f"on {label}")
        else:
            places.append(f"{len(here)} on {label}")
    return "; ".join(places)


def _cell_label(view: View, cell: Coordinates, among: list[Coordinates]) -> str:
    """Name a cell by what tells it from the others; if nothing need, by its rule or scheme."""
    settings = [view.setting_label(axis, cell[axis]) for axis in telling_axes(cell, among)]
    label = ", ".join(settings) or str(cell.get("labelling", cell["scheme"]))
    # Beside a claim of significance, "p = 0.1" would be read as a p-value.
    return _PRIOR_SYMBOL.sub("prior ", label)


def _leaders(results: Results, family: Family, metric: str, tests: pd.DataFrame) -> list[str]:
    """Name those that are most often the best or tied with it, with the record of the first."""
    view = results.view
    summary = results.summary(family)
    places = pd.Series(cell_places(summary, results.analysis.cells, results.analysis.axes))
    decided = summary[places.isin(tests.loc[tests["decidable"], "cell"]).to_numpy()]
    counts = decided.groupby("method", sort=False)[f"{metric}_best"].sum()
    counts = counts[counts > 0].nlargest(_MOST_NAMED, keep="all")
    if counts.empty:
        return []
    by_count = counts.groupby(counts, sort=False).groups
    phrases = [
        f"{listed(map(view.method_label, by_count[n]))} in {plural(n, 'cell')}"
        for n in counts.unique()
    ]
    rivals = "any other" if family.pairs == "all" else "the best"
    sentences = [
        f"Most often the best, or not significantly behind {rivals}: {'; '.join(phrases)}."
    ]

    totals = results.wins(family, metric).groupby("against")[["wins", "ties", "losses"]].sum()
    balance = totals["wins"] - totals["losses"]
    leader = balance[by_count[counts.max()]].idxmax()
    record = _record(*totals.loc[leader])
    sentences.append(f"In its tests, {view.method_label(leader)} has {record}.")
    return sentences


def _of_named(results: Results, named: str, tests: pd.DataFrame) -> list[str]:
    view = results.view
    outcomes = Counter(tests["outcome"])
    record = _record(outcomes["win"], outcomes["tie"], outcomes["loss"])
    rivals = plural(tests["method"].nunique(), "other method")
    cells = plural(tests["cell"].nunique(), "cell")
    sentences = [f"Against {rivals} in {cells}, {view.method_label(named)} has {record}."]
    swept = tests["outcome"].eq("win").groupby(tests["cell"]).all()
    if swept.any() and tests["method"].nunique() > 1:
        won = [results.analysis.cells[place] for place in swept.index[swept]]
        where = f"{plural(len(won), 'cell')} ({_where(results, won)})"
        sentences.append(f"It is significantly ahead of them all in {where}.")
    if outcomes["loss"]:
        sentences.append(f"It loses to {_victors(view, tests)}.")
    return sentences


def _victors(view: View, tests: pd.DataFrame) -> str:
    losses = Counter(tests.loc[tests["outcome"] == "loss", "method"]).most_common()
    return listed(f"{view.method_label(method)} in {plural(n, 'cell')}" for method, n in losses)


def _record(wins: int, ties: int, losses: int) -> str:
    lost = "1 loss" if losses == 1 else f"{losses:,} losses"
    return f"{plural(wins, 'win')}, {plural(ties, 'tie')} and {lost}"
