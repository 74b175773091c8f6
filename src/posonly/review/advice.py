"""A review's summary in words: where it stands, and what to do next."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from posonly._utils.errors import plural
from posonly.assessment.findings import is_wide_count, is_wide_share, is_wide_total
from posonly.assessment.stopping import FEWEST_READ
from posonly.assessment.thresholds import Estimate
from posonly.review.goals import COUNT, FIND, PRECISION, ROWS_TO_CHECK, TOTAL
from posonly.review.status import rounded_up

Summary = dict[str, Any]  # as it is written to JSON
Call = Callable[[int, str], str]  # how the reader asks for so many rows, for a goal

_LEAST_READING = 10  # rows; a forecast of fewer would claim too much
_SMALL_FIGURE = 10  # below this, an amount keeps its cents
_DIGITS = 6  # to which a percentage is rounded before it is cut, so that 0.29 is 29%
_BASES = {"assumed": "by the trend of the finds", "checks": "by checks"}


class Figure(NamedTuple):
    """An estimate, rounded as the command prints it."""

    name: str
    value: str
    low: str
    high: str
    rests_on: str
    is_wide: bool  # too wide to act on, so that a page gives the interval before the value


class Step(NamedTuple):
    """Something to do next, with the rows to ask for if it takes any."""

    words: str
    n: int = 0
    goal: str | None = None


def in_words(found: Summary, call: Call) -> list[str]:
    lines = [_rows_in_words(found["rows"]), *_figures_in_words(found)]
    lines.append(f"{verdict(found)}. {found['reason']}")
    for words, n, goal in steps(found):
        lines.append(f"Next: {words}: {call(n, goal)}." if goal else f"Next: {words}.")
    return lines + [f"Warning: {warning}" for warning in found["warnings"]]


def verdict(found: Summary) -> str:
    return "You can stop" if found["can_stop"] else "Do not stop yet"


def figures(found: Summary) -> dict[str, Figure]:
    """Return those that have a basis, by their keys in the summary."""
    checks = plural(found["planned_checks"], "planned check")
    if found["rows"]["candidate"] == 0:
        checks = "every row having been read"
    shown = {}
    if count := found[COUNT]:
        name = "Positives outside the known ones"
        shown[COUNT] = Figure(name, *amounts(count), checks, is_wide_count(_estimate(count)))
    if total := found[TOTAL]:
        name = f"Their total of {found['amount']!r}"
        shown[TOTAL] = Figure(name, *amounts(total), checks, is_wide_total(_estimate(total)))
    if precision := found[PRECISION]:
        name = f"Precision of the shortlist of {plural(found['shortlist'], 'row')}"
        shown[PRECISION] = _share(name, precision, "planned checks of the shortlist")
    if recall := found["recall"]:
        rests_on = checks if found["rows"]["candidate"] == 0 else recall["rests_on"]
        shown["recall"] = _share("Recall", recall, rests_on)
    return shown


def _share(name: str, share: dict[str, float], rests_on: str) -> Figure:
    return Figure(name, *percentages(share), rests_on, is_wide_share(_estimate(share)))


def _estimate(ends: dict[str, float]) -> Estimate:
    return Estimate(ends["value"], ends["low"], ends["high"])


def _figures_in_words(found: Summary) -> Iterator[str]:
    source = f"from {plural(found['planned_checks'], 'planned check')}"
    if found["rows"]["candidate"] == 0:
        source = "with every row read"
    caveat = ""
    if found["uncounted"]:
        caveat = f" That value leaves out {plural(found['uncounted'], 'new row')}."
    for key, (name, value, low, high, *_) in figures(found).items():
        start = f"{name}: {value} (interval {low} to {high}"
        if key == COUNT:
            yield f"{start}, {source}), the confirmed included.{caveat}"
        elif key == TOTAL:
            yield f"{start}, {source}).{caveat}"
        elif key == PRECISION:
            yield f"{start}), from planned checks."
        else:
            yield f"{start}), {_BASES[found['recall']['basis']]}."


def _rows_in_words(rows: dict[str, int]) -> str:
    line = (
        f"{plural(rows['known'], 'known positive')}; {rows['confirmed']:,} confirmed, "
        f"{rows['refuted']:,} refuted, {rows['unsure']:,} unsure and {rows['candidate']:,} unread"
    )
    return f"{line}; {plural(rows['gone'], 'row')} gone." if rows["gone"] else f"{line}."


def with_interval(estimate: dict[str, float]) -> str:
    value, low, high = amounts(estimate)
    return f"{value} (interval {low} to {high})"


def amounts(estimate: dict[str, float]) -> tuple[str, str, str]:
    """Return the value and the two ends."""
    ends = [estimate[end] for end in ("value", "low", "high")]
    is_small = max(map(abs, ends)) < _SMALL_FIGURE and any(end % 1 for end in ends[1:])
    value, low, high = (f"{end:,.{2 if is_small else 0}f}" for end in ends)
    return value, low, high


def percentages(estimate: dict[str, float]) -> tuple[str, str, str]:
    """The ends are rounded outwards, so that 99.6% is not called 100%."""
    low = np.floor(round(100 * estimate["low"], _DIGITS))
    high = np.ceil(round(100 * estimate["high"], _DIGITS))
    return f"{estimate['value']:.0%}", f"{low:.0f}%", f"{high:.0f}%"


def steps(found: Summary) -> Iterator[Step]:
    for goal, n in found["waiting"].items():
        if n:
            yield Step(f"answer {plural(n, 'planned check')} already drawn", n, goal)
    if n_unsure := found["rows"]["unsure"]:
        yield Step(f"settle {plural(n_unsure, 'unsure row')}, for narrower intervals")
    if found["rows"]["candidate"]:
        yield from steps_for_recall(found)
        if not any(found["waiting"][goal] for goal in (COUNT, TOTAL)):
            yield from _steps_for_a_count(found)


def steps_for_recall(found: Summary) -> Iterator[Step]:
    def about(n: int) -> int:
        return min(rounded_up(n), found["rows"]["candidate"])

    needed = found["needed"]
    recall = f"{100 * found['wanted']['recall']:g}% recall"
    n_to_check = about(needed["checks_for_recall"] or 0)
    if found["can_stop"]:
        if found["basis"] == "assumed" and n_to_check:
            words = (
                f"showing {recall} without assuming the trend would take about {n_to_check:,} "
                "checks, all negative. To test the trend, check some unread rows"
            )
            yield Step(words, min(ROWS_TO_CHECK, n_to_check), COUNT)
    elif n_to_read := needed["reading_for_new_rows"]:
        yield Step(f"since rows were added, read {n_to_read:,} more", n_to_read, FIND)
    elif needed["reading_for_recall"]:
        n_to_read = about(max(needed["reading_for_recall"], _LEAST_READING))
        words = f"for {recall}, read about {n_to_read:,} more if the finds keep to their trend"
        yield Step(words, min(FEWEST_READ, n_to_read), FIND)
    else:
        yield Step(f"for {recall}, read the likeliest rows", FEWEST_READ, FIND)
        if found["recall"] and found["read_as_likeliest"] >= FEWEST_READ and n_to_check:
            words = f"once those find no more, show it by about {n_to_check:,} checks, all negative"
            yield Step(words, n_to_check, COUNT)


def _steps_for_a_count(found: Summary) -> Iterator[Step]:
    goal = TOTAL if found["amount"] else COUNT
    if found["uncounted"]:
        yield Step("to count the new rows, check some", ROWS_TO_CHECK, goal)
    if found["can_stop"] or found["needed"]["reading_for_new_rows"]:
        return
    if found[COUNT] is None:
        yield Step(f"for a {goal}, check some rows drawn at random", ROWS_TO_CHECK, goal)
    for each in (COUNT, TOTAL):
        if n := found["needed"][f"checks_for_{each}"]:
            span = f"whose interval spans {found['wanted']['width']:.0%} of it"
            yield Step(f"for a {each} {span}, check about {n:,} more", n, each)
