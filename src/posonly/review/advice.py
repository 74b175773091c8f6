"""A review's summary in words: where it stands, and what to do next."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from posonly._utils.errors import plural
from posonly.assessment.stopping import FEWEST_READ
from posonly.review.goals import COUNT, FIND, PRECISION, TOTAL
from posonly.review.status import rounded_up

Summary = dict[str, Any]  # as it is written to JSON
Call = Callable[[int, str], str]  # how the reader asks for so many rows, for a goal

_FIRST_ROUND = 100  # checks; fewer seldom give an interval to act on
_LEAST_READING = 10  # rows; a forecast of fewer would claim too much
_SMALL_FIGURE = 10  # below this, an amount keeps its cents
_DIGITS = 6  # to which a percentage is rounded before it is cut, so that 0.29 is 29%
_BASES = {"assumed": "by the trend of the finds", "checks": "by checks"}


def in_words(found: Summary, call: Call) -> list[str]:
    steps = [f"Next: {step}" for step in _steps(found, call)]
    warnings = [f"Warning: {warning}" for warning in found["warnings"]]
    verdict = f"{'You can stop' if found['can_stop'] else 'Do not stop yet'}. {found['reason']}"
    return [_rows_in_words(found["rows"]), *_figures(found), verdict, *steps, *warnings]


def _figures(found: Summary) -> Iterator[str]:
    source = f"from {plural(found['planned_checks'], 'planned check')}"
    if found["rows"]["candidate"] == 0:
        source = "with every row read"
    caveat = ""
    if found["uncounted"]:
        caveat = f" That value leaves out {plural(found['uncounted'], 'new row')}."
    if count := found[COUNT]:
        line = f"Positives outside the known ones: {figure(count, source)}, the confirmed included."
        yield line + caveat
    if total := found[TOTAL]:
        yield f"Their total of {found['amount']!r}: {figure(total, source)}.{caveat}"
    if precision := found[PRECISION]:
        shortlist = f"the shortlist of {plural(found['shortlist'], 'row')}"
        yield f"Precision of {shortlist}: {_share(precision)}, from planned checks."
    if recall := found["recall"]:
        yield f"Recall: {_share(recall)}, {_BASES[recall['basis']]}."


def _rows_in_words(rows: dict[str, int]) -> str:
    line = (
        f"{plural(rows['known'], 'known positive')}; {rows['confirmed']:,} confirmed, "
        f"{rows['refuted']:,} refuted, {rows['unsure']:,} unsure and {rows['candidate']:,} unread"
    )
    return f"{line}; {plural(rows['gone'], 'row')} gone." if rows["gone"] else f"{line}."


def figure(estimate: dict[str, float], source: str = "") -> str:
    ends = [estimate[end] for end in ("value", "low", "high")]
    is_small = max(map(abs, ends)) < _SMALL_FIGURE and any(end % 1 for end in ends[1:])
    value, low, high = (f"{end:,.{2 if is_small else 0}f}" for end in ends)
    details = filter(None, (f"interval {low} to {high}", source))
    return f"{value} ({', '.join(details)})"


def _share(estimate: dict[str, float]) -> str:
    """The ends are rounded outwards, so that 99.6% is not called 100%."""
    low = np.floor(round(100 * estimate["low"], _DIGITS))
    high = np.ceil(round(100 * estimate["high"], _DIGITS))
    return f"{estimate['value']:.0%} (interval {low:.0f}% to {high:.0f}%)"


def _steps(found: Summary, call: Call) -> Iterator[str]:
    for goal, n in found["waiting"].items():
        if n:
            checks = plural(n, "planned check")
            yield f"answer {checks} already drawn; {call(n, goal)} gives them again."
    if n_unsure := found["rows"]["unsure"]:
        yield f"settle {plural(n_unsure, 'unsure row')}, for narrower intervals."
    if found["rows"]["candidate"]:
        yield from _steps_for_recall(found, call)
        if not any(found["waiting"][goal] for goal in (COUNT, TOTAL)):
            yield from _steps_for_a_count(found, call)


def _steps_for_recall(found: Summary, call: Call) -> Iterator[str]:
    def about(n: int) -> int:
        return min(rounded_up(n), found["rows"]["candidate"])

    needed = found["needed"]
    recall = f"{100 * found['wanted']['recall']:g}% recall"
    n_to_check = about(needed["checks_for_recall"] or 0)
    if found["can_stop"]:
        if found["basis"] == "assumed" and n_to_check:
            test = call(min(_FIRST_ROUND, n_to_check), COUNT)
            yield (
                f"to test that assumption, check some unread rows: {test}. To show {recall} "
                f"without it takes about {n_to_check:,} checks, all negative."
            )
    elif n_to_read := needed["reading_for_new_rows"]:
        yield f"since rows were added, read {n_to_read:,} more: {call(n_to_read, FIND)}."
    elif needed["reading_for_recall"]:
        n_to_read = about(max(needed["reading_for_recall"], _LEAST_READING))
        yield (
            f"for {recall}, read about {n_to_read:,} more if the finds keep to their trend, some "
            f"at a time: {call(min(FEWEST_READ, n_to_read), FIND)}."
        )
    else:
        yield f"for {recall}, read the likeliest rows: {call(FEWEST_READ, FIND)}."
        if found["recall"] and found["read_as_likeliest"] >= FEWEST_READ and n_to_check:
            yield (
                f"once those find no more, show it by about {n_to_check:,} checks, all negative: "
                f"{call(n_to_check, COUNT)}."
            )


def _steps_for_a_count(found: Summary, call: Call) -> Iterator[str]:
    goal = TOTAL if found["amount"] else COUNT
    if found["uncounted"]:
        yield f"to count the new rows, check some: {call(_FIRST_ROUND, goal)}."
    if found["can_stop"] or found["needed"]["reading_for_new_rows"]:
        return
    if found[COUNT] is None:
        yield f"for a {goal}, check some rows drawn at random: {call(_FIRST_ROUND, goal)}."
    for each in (COUNT, TOTAL):
        if n := found["needed"][f"checks_for_{each}"]:
            yield (
                f"for a {each} whose interval spans {found['wanted']['width']:.0%} of it, check "
                f"about {n:,} more: {call(n, each)}."
            )
