"""Stage: report.html, and provenance.json."""

import json
from pathlib import Path
from typing import Any

import pandas as pd

from posonly._utils import write_text
from posonly.files import render_page
from posonly.study._job import Job
from posonly.study._results import Family, Results, metric_name
from posonly.study._storage import read_table
from posonly.study._tables import Table, Tables, Value


def _findings(results: Results, family: Family) -> list[str]:
    """The supervised upper bound is no finding, so a family that tests it claims no ties."""
    pu = [method for method in family.tested if not results.view["methods"][method]["supervised"]]
    summary, lines = family.summary[family.summary["method"].isin(pu)], []
    for metric in family.metrics:
        means = summary.groupby("method")[f"{metric}_mean"].mean().dropna().nlargest(2)
        if means.empty:
            continue
        leader = means.index[0]
        line = f"{leader} has the highest mean {metric_name(metric)}, {100 * means.iloc[0]:.1f}%"
        if len(means) > 1:
            line += f", ahead of {means.index[1]} at {100 * means.iloc[1]:.1f}%"
        by_source = summary.pivot_table(f"{metric}_mean", "source", "method").idxmax(axis=1)
        line += f". It leads on {(by_source == leader).sum()} of {len(by_source)} sources"
        marks = summary.loc[summary["method"] == leader, f"{metric}_best"]
        if pu == family.tested:
            line += f", and is best or tied with the best in {marks.sum()} of {len(marks)} cells"
            line += f" ({marks.isna().sum()} have too few replicates to tell)" * bool(
                marks.isna().any()
            )
        lines.append(f"{line}.")
    return lines


def _ranking(results: Results, family: Family) -> Table:
    ranks = results.ranks(family).mean().sort_values()
    means = family.summary.groupby("method").mean(numeric_only=True)
    rows = [
        [Value(method), Value(f"{rank:.2f}")]
        + [Value(f"{100 * means.loc[method, f'{metric}_mean']:.1f}") for metric in family.metrics]
        + [Value(f"{1000 * means.loc[method, 'fit_seconds_mean']:,.1f}")]
        for method, rank in ranks.items()
    ]
    caption = (
        "Means over all cells. Cells of one source share its data, so read ranks as a summary."
    )
    header = ["Method", "Rank", *map(metric_name, family.metrics), "ms per fit"]
    return Table("ranks", caption, header, rows)


def _section(job: Job, results: Results, family: Family) -> dict[str, Any]:
    tables, folder = Tables(results), job.folder / family.folder / "figures"
    ranking = _ranking(results, family)
    ranked = len(ranking.rows) > 1 and pd.notna(results.ranks(family).mean()).all()
    return {
        "title": family.title,
        "findings": _findings(results, family),
        "figures": {source: (folder / f"{source}.png").read_bytes() for source in family.sources},
        "tables": [
            table for table in tables.of(family) if not table.name.startswith("all-sources")
        ],
        "ranking": ranking,
        "rank_figure": (folder / "critical-difference.png").read_bytes() if ranked else None,
        "costs": list(tables.costs(family)),
    }


def run(job: Job) -> list[Path]:
    results, view = Results(job), job.settings["view"]
    scored = read_table(*job.input(1), columns=[])[1]
    provenance = job.provenance() | {"methods": scored["methods"]}
    provenance["config"] = view | {"statistics": results.provenance["config"]}
    record = job.folder / "provenance.json"
    write_text(record, json.dumps(provenance, indent=1))
    tables = Tables(results)
    page = render_page(
        Path(__file__).parent / "templates/report.html",
        title=view["title"],
        view=view,
        notes=results.notes(list(view["sources"])).removesuffix(view["narrowed"]),
        sampled=results.sampled,
        told=[name for name, method in view["methods"].items() if method["population_param"]],
        sections=[_section(job, results, family) for family in results.families],
        datasets=tables.datasets(),
        selection=list(tables.selection()),
        provenance=provenance,
    )
    write_text(job.output, page)
    return [Path(job.output), record]
