"""What each table holds, whether it ends up in LaTeX or in HTML."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

import pandas as pd

from posonly.study._results import Family, Results, metric_name

_MAX_ROWS = 48  # of a table, so that it fits a page
_MAX_METHOD_COLUMNS = 13
_MAX_CELL_COLUMNS = 8


class Value(NamedTuple):
    text: str
    bold: bool = False
    undecided: bool = False


@dataclass
class Table:
    name: str
    caption: str
    header: list[str]
    rows: list[list[Value]]
    n_text: int = 1  # leading columns that are text
    groups: list[tuple[str, int]] = field(default_factory=list)  # headings, and their widths
    breaks: set[int] = field(default_factory=set)  # rows that end a block


def _runs(names: list[str]) -> list[tuple[str, int]]:
    return [(name, len(list(run))) for name, run in groupby(names)] if any(names) else []


def _chunks(items: list[Any], most: int) -> list[list[Any]]:
    size = -(-len(items) // -(-len(items) // most))
    return [items[start : start + size] for start in range(0, len(items), size)]


def _plain(*texts: object) -> list[Value]:
    return [Value(str(text)) for text in texts]


class Tables:
    def __init__(self, results: Results, decimals: int = 2) -> None:
        self._results, self._decimals = results, decimals

    def _percent(self, value: float) -> str:
        return "--" if pd.isna(value) else f"{100 * value:.{self._decimals}f}"

    def of(self, family: Family) -> Iterator[Table]:
        for metric in family.metrics:
            for source in family.sources:
                yield from self._scores(family, metric, [source], f"{source}-{metric}")
            if not self._results.sampled and len(family.sources) > 1:
                yield from self._scores(family, metric, family.sources, f"all-sources-{metric}")

    def _scores(
        self, family: Family, metric: str, sources: list[str], name: str
    ) -> Iterator[Table]:
        results = self._results
        part = family.summary[family.summary["source"].isin(sources)]
        values = {}
        for row in part.to_dict("records"):
            best, mean = row[f"{metric}_best"], row[f"{metric}_mean"]
            undecided = pd.isna(best) and row["method"] in family.tested and not pd.isna(mean)
            key = tuple(row[column] for column in results.cell), row["method"]
            values[key] = Value(self._percent(mean), not pd.isna(best) and bool(best), undecided)
        cells = list(dict.fromkeys(cell for cell, _ in values))
        caption = self._caption(family, metric, sources, any(v.undecided for v in values.values()))
        most = (
            (_MAX_ROWS, _MAX_METHOD_COLUMNS) if results.sampled else (_MAX_CELL_COLUMNS, _MAX_ROWS)
        )
        pieces = [(c, m) for c in _chunks(cells, most[0]) for m in _chunks(family.methods, most[1])]
        for number, (some_cells, methods) in enumerate(pieces, 1):
            lay_out = self._cells_down if results.sampled else self._methods_down
            suffix = f"-{number}" if len(pieces) > 1 else ""
            yield Table(name + suffix, caption, **lay_out(values, some_cells, methods))

    def _caption(self, family: Family, metric: str, sources: list[str], undecided: bool) -> str:
        results = self._results
        counts = family.summary.loc[family.summary["source"].isin(sources), "n_replicates"]
        repeats = " to ".join(map(str, sorted({counts.min(), counts.max()})))
        where = results.source_label(sources[0]) if len(sources) == 1 else "All sources"
        untested = [method for method in family.methods if method not in family.tested]
        sentences = [
            f"{family.title}." if family.folder.name else "",
            f"{where}: mean {metric_name(metric)} in percent over {repeats} replicates.",
            "Bold: the best, and those not significantly below it (Wilcoxon signed-rank, "
            f"Benjamini-Yekutieli, level {results.alpha:g}).",
            "A dagger means too few replicates to reach that level: no tie is claimed." * undecided,
            f"Not tested: {', '.join(untested)}." * bool(untested),
            results.notes(sources),
        ]
        return " ".join(filter(None, sentences))

    def _cells_down(self, values: Any, cells: list[Any], methods: list[str]) -> dict[str, Any]:
        shown = [self._results.view["methods"][method] for method in methods]
        starts = [n == 0 or cell[1] != cells[n - 1][1] for n, cell in enumerate(cells)]
        return {
            "header": ["|P|", "p", *(s["label"] or m for s, m in zip(shown, methods, strict=True))],
            "groups": _runs(["", "", *(method["group"] or "" for method in shown)]),
            "rows": [
                _plain(f"{cell[1]:,}" * start, f"{cell[2]:g}") + [values[cell, m] for m in methods]
                for cell, start in zip(cells, starts, strict=True)
            ],
            "breaks": {n - 1 for n, start in enumerate(starts) if start},
            "n_text": 2,
        }

    def _methods_down(self, values: Any, cells: list[Any], methods: list[str]) -> dict[str, Any]:
        results = self._results
        return {
            "header": ["Method", *map(results.cell_label, cells)],
            "groups": _runs(["", *(results.source_label(cell[0]) for cell in cells)]),
            "rows": [
                _plain(method) + [values[cell, method] for cell in cells] for method in methods
            ],
        }

    def datasets(self) -> Table:
        results, rows, total = self._results, [], 0
        for unit in results.view["units"]:
            ids = pd.DataFrame([cell["id"] for cell in unit["cells"]])
            count = len(ids) * unit["replicates"]
            total += count
            if results.sampled:
                priors = list(ids["prior"].unique())
                steps = pd.Series(priors).diff().dropna().round(9)
                even = len(priors) > 4 and steps.nunique() == 1
                listed = [*priors[:2], "...", priors[-1]] if even else priors
                sizes = "; ".join(f"{size:,}" for size in ids["n_labelled"].unique())
                unlabelled = unit["cells"][0]["design"]["n_unlabelled"]
                details = ["; ".join(map(str, listed)), sizes, f"{unlabelled:,}"]
            else:
                details = [
                    ", ".join(ids["labelling"].unique()[:3]),
                    str(len(ids)),
                    unit["replicates"],
                ]
                details[0] += ", ..." * (ids["labelling"].nunique() > 3)
            rows.append(_plain(results.source_label(ids["source"][0]), *details, f"{count:,}"))
        header = (
            ["Priors", "|P|", "|U|"] if results.sampled else ["Labelling", "Cells", "Replicates"]
        )
        caption = f"The {total:,} data sets. {results.notes(list(results.view['sources']))}"
        return Table("datasets", caption, ["Source", *header, "Data sets"], rows, 2)

    def costs(self, family: Family) -> Iterator[Table]:
        seconds = family.summary.pivot_table("fit_seconds_mean", "method", "source")
        relative = bool(family.folder.name) and not self._results.sampled
        caption = "Milliseconds per fit, on one core. "
        caption += f"In brackets: the speed-up over {family.tested[0]}. " * relative
        for number, sources in enumerate(_chunks(family.sources, 5), 1):
            rows = []
            for method in family.methods:
                own, first = seconds.loc[method, sources], seconds.loc[family.tested[0], sources]
                texts = (
                    f"{1000 * mine:,.1f}" + f" ({other / mine:.1f})" * relative
                    for mine, other in zip(own, first, strict=True)
                )
                rows.append(_plain(method, *texts))
            name = "costs" + f"-{number}" * (len(family.sources) > 5)
            yield Table(name, caption + self._results.notes(sources), ["Method", *sources], rows)

    def selection(self) -> Iterator[Table]:
        results = self._results
        if results.selection is None:
            return
        yield self._parts()
        baselines = results.choice["baselines"]
        for metric, chosen in results.selection.groupby("metric"):
            rows = []
            for cell, part in chosen.groupby(results.cell):
                shares = part["chosen"].value_counts(normalize=True)
                means = part[
                    ["on_choice", "on_report", *(f"baseline:{b}" for b in baselines)]
                ].mean()
                where = results.source_label(cell[0]), results.cell_label(cell)
                usual = f"{shares.index[0]} ({shares.iloc[0]:.0%})"
                rows.append(_plain(*where, usual, *map(self._percent, means)))
            caption = (
                f"Best of {len(results.choice['candidates'])} methods by {metric_name(metric)}, "
                "in percent. One half of each held-out fold chooses; the other, which neither "
                "trained nor chose, reports. The baselines are on the reporting half. "
            )
            header = [
                "Source",
                "Labelling",
                "Most often chosen",
                "Choosing",
                "Reporting",
                *baselines,
            ]
            yield Table(f"selection-{metric}", caption + results.view["narrowed"], header, rows, 3)

    def _parts(self) -> Table:
        results, family = self._results, self._results.families[0]
        names = results.choice["candidates"]
        params = pd.DataFrame([results.view["methods"][name]["params"] for name in names], names)
        means = family.summary.groupby("method")[[f"{m}_mean" for m in family.metrics]].mean()
        rows = [_plain(n, *params.loc[n], *map(self._percent, means.loc[n])) for n in names]
        caption = "How the parts combine, with means over all cells in percent. "
        header = ["Method", *params.columns, *map(metric_name, family.metrics)]
        return Table("parts", caption + results.view["narrowed"], header, rows, 1 + params.shape[1])
