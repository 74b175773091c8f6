"""Tables with a row per method, of means over cells: cost and rank."""

from posonly.study.report._captions import RANKS_CAPTION, costs_caption
from posonly.study.report._results import Results
from posonly.study.report._table import Table, fixed, milliseconds, percent, unmarked
from posonly.study.report._table_plans import CostsPlan
from posonly.study.statistics import Family


def costs_table(results: Results, plan: CostsPlan) -> Table:
    """A single-sample comparison also shows the speed-up over its first method."""
    family = plan.family
    yardstick = None
    if family.comparison is not None and not results.view.case_control:
        yardstick = family.tested[0]
    seconds = results.summary(family).groupby(["method", "source"])["fit_seconds_mean"].mean()
    rows = []
    for method in family.shown:
        texts = []
        for source in plan.sources:
            text = milliseconds(seconds[method, source])
            if yardstick is not None:
                speed_up = seconds[yardstick, source] / seconds[method, source]
                text += f" ({fixed(speed_up, 1)})"
            texts.append(text)
        rows.append(unmarked(method, *texts))
    caption = costs_caption(results, plan.sources, yardstick)
    return Table(plan.name, caption, ["Method", *plan.sources], rows)


def ranks_table(results: Results, family: Family) -> Table:
    """The PU methods, best first. Only the report shows this table."""
    means = results.summary(family).groupby("method").mean(numeric_only=True)
    rows = []
    for method, rank in results.ranks(family).mean().sort_values().items():
        scores = [percent(means.loc[method, f"{metric}_mean"], 1) for metric in family.metrics]
        cost = milliseconds(means.loc[method, "fit_seconds_mean"])
        rows.append(unmarked(method, fixed(rank, 2), *scores, cost))
    header = ["Method", "Rank", *map(results.view.metric_label, family.metrics), "ms per fit"]
    return Table("ranks", RANKS_CAPTION, header, rows)
