"""The report's tables of single fits: why some failed, and what tuning chose in the others."""

import json
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from posonly.study.report.table import Table, unmarked
from posonly.study.report.view import View

_MOST_ROWS = 8  # of one method's causes or choices. A cause may quote a number from each fit.
_MOST_VALUES = 4  # of a searched parameter; more are summed up

_Lines = list[tuple[str, int]]  # each has a text, and the number of fits that it is true of


def failures_table(view: View, fits: pd.DataFrame) -> Table | None:
    """`fits` has the `count` of each combination of `method`, `status`, `failure` and `chosen`."""
    causes: dict[str, Counter[str]] = {}
    for fit in fits[fits["status"] != "ok"].to_dict("records"):
        cause = fit["status"] if pd.isna(fit["failure"]) else f"{fit['status']}: {fit['failure']}"
        causes.setdefault(fit["method"], Counter())[cause] += fit["count"]
    lines = {method: _commonest(counts) for method, counts in causes.items()}
    caption = "Why fits failed. The share is of all the method's fits."
    return _counts_table(view, lines, fits, "Cause", caption)


def tuning_table(view: View, fits: pd.DataFrame) -> Table | None:
    """A random search hardly chooses the same twice, so its parameters are taken one by one."""
    tuned = fits[(fits["status"] == "ok") & fits["chosen"].notna()]
    lines = {}
    for method, of_method in tuned.groupby("method"):
        counts = of_method.groupby("chosen")["count"].sum()
        choices = [(json.loads(chosen), count) for chosen, count in counts.items()]
        budget = view.methods[method].budget
        if budget and budget.is_random:
            lines[method] = list(_by_parameter(choices))
        else:
            lines[method] = _commonest(Counter({_settings(choice): n for choice, n in choices}))
    caption = "What each tuned method chose. The share is of its fits that did not fail."
    return _counts_table(view, lines, tuned, "Choice", caption)


def _settings(choice: dict[str, object]) -> str:
    return ", ".join(f"{name} = {value}" for name, value in choice.items())


def _by_parameter(choices: list[tuple[dict[str, object], int]]) -> Iterator[tuple[str, int]]:
    counts = [count for _, count in choices]
    for name in choices[0][0]:
        values = [choice[name] for choice, _ in choices]
        are_numbers = all(type(value) in (int, float) for value in values)
        by_text: Counter[str] = Counter()
        for value, count in zip(values, counts, strict=True):
            text = f"{value:.4g}" if isinstance(value, float) else value
            by_text[f"{name} = {text}"] += count
        if are_numbers and len(by_text) > _MOST_VALUES:
            every = np.repeat(np.array(values), counts)
            low, median, high = np.quantile(every, [0, 0.5, 1])
            yield f"{name}: median {median:.4g}, from {low:.4g} to {high:.4g}", len(every)
        else:
            yield from _commonest(by_text)


def _commonest(counts: Counter[str]) -> _Lines:
    lines = sorted(counts.items(), key=lambda line: (-line[1], line[0]))
    if len(lines) > _MOST_ROWS:
        rest = lines[_MOST_ROWS - 1 :]
        lines[_MOST_ROWS - 1 :] = [(f"{len(rest):,} others", sum(count for _, count in rest))]
    return lines


def _counts_table(
    view: View, lines: dict[str, _Lines], out_of: pd.DataFrame, heading: str, caption: str
) -> Table | None:
    if not lines:
        return None
    totals = out_of.groupby("method")["count"].sum()
    rows = []
    rules_after = set()
    for method in view.methods:
        for place, (text, count) in enumerate(lines.get(method, [])):
            label = view.method_label(method) if place == 0 else ""
            rows.append(unmarked(label, text, f"{count:,}", f"{count / totals[method]:.1%}"))
        rules_after.add(len(rows) - 1)
    header = ["Method", heading, "Fits", "Share"]
    return Table(heading, heading, caption, header, rows, 2, rules_after=rules_after)
