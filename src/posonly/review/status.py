"""Where a review stands, and what to do next: as plain values, and in words."""

from collections.abc import Hashable
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from posonly import __version__
from posonly._utils.errors import InputError, first_few, plural
from posonly._utils.validation import check_between
from posonly.assessment.stopping import FEWEST_READ
from posonly.assessment.thresholds import Estimate
from posonly.review.history import (
    COUNT,
    FIND,
    GOALS,
    PRECISION,
    STATUSES,
    TOTAL,
    State,
    is_disputed,
)
from posonly.review.session import Session

MOST_PARTS = 200  # a few hundred checks say nothing of more
_SUMMARY_FORMAT = 1
_FIRST_ROUND = 100  # checks; fewer seldom give an interval to act on
_FEWEST_CHECKS = 30  # below this, the interval says more of the model than of the answers


class Wishes(NamedTuple):
    recall: float = 0.95
    width: float = 0.5  # of the interval of a count or a total, as a share of its value

    def check(self) -> None:
        check_recall(self.recall)
        check_between("width", self.width, 0)


class Terms(NamedTuple):
    """How to ask for rows, for whoever is told to. `{n}` and `{goal}` are filled in."""

    next: str = 'next({n}, goal="{goal}")'


def check_recall(recall: float) -> None:
    if (
        isinstance(recall, bool)
        or not isinstance(recall, float | int | np.number)
        or not 0 < recall <= 1
    ):
        raise InputError(
            f"The recall is {recall!r}; give a share above 0 and up to 1, such as 0.95."
        )


def in_parts(state: State, labels: pd.Series, amounts: np.ndarray) -> pd.DataFrame | None:
    """Estimate the sum for each of the labels' values, of which there is one for every row."""
    present = state.table.present
    codes, values = pd.factorize(labels[present], use_na_sentinel=False)
    if len(values) > MOST_PARTS:
        raise InputError(
            f"That would give {len(values):,} parts, and the most is {MOST_PARTS}. Put the values "
            "into fewer classes."
        )
    if state.tally is None:
        return None
    parts = np.zeros(len(present), dtype=int)
    parts[present] = codes
    estimates = state.tally.by(parts, amounts)
    frame = pd.DataFrame(map(asdict, estimates), index=pd.Index(values, name=labels.name))
    return frame.sort_index()


def uncounted_warning(state: State) -> str | None:
    n_rows = 0 if state.tally is None else int((state.tally.uncounted & state.unread).sum())
    if n_rows == 0:
        return None
    return (
        f"No planned check covers {plural(n_rows, 'row')} that came with an update. The value "
        "leaves them out, and the interval allows that all are positive. Another round counts them."
    )


def gaps_warning(state: State) -> str | None:
    amounts = state.table.amounts
    if amounts is None:
        return None
    is_gap = np.isnan(amounts) & state.unlabelled & ~state.refuted
    if not is_gap.any():
        return None
    return (
        f"The total leaves out {plural(int(is_gap.sum()), 'row')} without an amount, "
        f"{(is_gap & state.confirmed).sum():,} of them confirmed."
    )


def summary(session: Session, wishes: Wishes) -> dict[str, Any]:
    wishes.check()
    state = session.state()
    table = state.table
    search = state.search
    total = None
    if state.tally is not None and table.amounts is not None:
        total = state.tally.of(session.amounts(state))
    precision = state.tally_of_shortlist and state.tally_of_shortlist.share()
    verdict = search.verdict(wishes.recall)
    estimates = {COUNT: state.count, TOTAL: total, PRECISION: precision, "recall": search.recall()}
    n_planned = _n_planned(state)
    sizes = np.bincount(state.status[table.present], minlength=len(STATUSES))
    return {
        "format": _SUMMARY_FORMAT,
        "rows": {
            **dict(zip(STATUSES, sizes.tolist(), strict=True)),
            "gone": int((~table.present).sum()),
        },
        "uncounted": 0
        if state.tally is None
        else int((state.tally.uncounted & state.unread).sum()),
        "read_as_likeliest": len(state.read_in_turn),
        "planned_checks": n_planned,
        "waiting": {goal: _n_waiting(state, goal) for goal in GOALS if goal != FIND},
        "amount": None if table.amounts is None else str(session.settings["amount"]),
        "shortlist": int((state.shortlist & table.present).sum()),
        **{name: estimate and asdict(estimate) for name, estimate in estimates.items()},
        "wanted": wishes._asdict(),
        **asdict(verdict),
        "needed": {
            "reading_for_recall": 0 if verdict else search.reading_needed(wishes.recall),
            "checks_for_recall": search.checks_needed(wishes.recall),
            "checks_for_count": _checks_for_width(state, state.count, wishes.width),
            "checks_for_total": _checks_for_width(state, total, wishes.width),
        },
        "warnings": _warnings(session, state, has_total=total is not None),
        "version": __version__,
        "seed": session.settings["seed"],
    }


def _n_planned(state: State) -> int:
    """Count the groups in the samples that have an answer."""
    if state.tally is None:
        return 0
    return state.n_groups(state.tally.ledger.planned & (state.is_answered | state.table.known))


def _n_waiting(state: State, goal: str) -> int:
    rows = [drawn.rows[state.waiting(drawn)] for drawn in state.rounds_for(goal)]
    return state.n_groups(np.concatenate([np.empty(0, dtype=int), *rows]))


def _checks_for_width(state: State, estimate: Estimate | None, wanted: float) -> int | None:
    """A width goes with the root of 1 / checks - 1 / rows, unless some rows are uncounted."""
    if estimate is None or uncounted_warning(state):
        return None
    width, wanted_width = estimate.high - estimate.low, wanted * abs(estimate.value)
    if width <= wanted_width:
        return 0
    n_checks, n_unread = _n_planned(state), state.n_groups(state.unread)
    n_rows = n_checks + n_unread
    n_needed = 1 / ((wanted_width / width) ** 2 * (1 / n_checks - 1 / n_rows) + 1 / n_rows)
    return min(_rounded_up(n_needed - n_checks), n_unread)


def _rounded_up(number: float) -> int:
    """To two digits, since it is a rough guess."""
    step = 10 ** max(len(str(int(number))) - 2, 0)
    return int(np.ceil(number / step) * step)


def _warnings(session: Session, state: State, *, has_total: bool) -> list[str]:
    names = state.table.names

    def listed(rows: list[int]) -> str:
        some: list[Hashable] = names[rows].tolist()
        return f"{plural(len(rows), 'row')} ({first_few(map(str, some))})"

    lines = [uncounted_warning(state), gaps_warning(state) if has_total else None]
    if 0 < _n_planned(state) < _FEWEST_CHECKS and state.unread.any():
        lines.append(f"With fewer than {_FEWEST_CHECKS} planned checks, the figures are rough.")
    tallies = filter(None, (state.tally, state.tally_of_shortlist))
    if n_skipped := sum(int((tally.ledger.planned & state.unread).sum()) for tally in tallies):
        lines.append(
            f"Skipped planned checks, which widen the intervals until answered: {n_skipped:,}."
        )
    unsure = np.flatnonzero(state.unsure).tolist()
    if disputed := [row for row in unsure if is_disputed(session.records.answers_of_row[row])]:
        lines.append(f"People disagree on {listed(disputed)}, which count as unsure.")
    table = state.table
    if refuted := np.flatnonzero(table.present & table.known & (state.classes == 0)).tolist():
        lines.append(
            f"The answer is no, but the label says positive, for {listed(refuted)}. The label "
            "stands until an update takes it away."
        )
    return [line for line in lines if line]


def in_words(found: dict[str, Any], terms: Terms) -> list[str]:
    """Say what a summary holds."""
    lines = [_rows_in_words(found["rows"])]
    source = f"from {plural(found['planned_checks'], 'planned check')}"
    if count := found[COUNT]:
        lines.append(
            f"Positives outside the known ones: {figure(count, source)}, the confirmed included."
        )
    if total := found[TOTAL]:
        lines.append(f"Their total of {found['amount']!r}: {figure(total, source)}.")
    if precision := found[PRECISION]:
        lines.append(
            f"Precision of the shortlist of {plural(found['shortlist'], 'row')}: "
            f"{_share(precision)}, from planned checks."
        )
    if recall := found["recall"]:
        lines.append(f"Recall: {_share(recall)}.")
    lines.append(f"{'You can stop' if found['can_stop'] else 'Do not stop yet'}. {found['reason']}")
    lines += [f"Next: {step}" for step in _steps(found, terms)]
    return lines + [f"Warning: {warning}" for warning in found["warnings"]]


def _rows_in_words(rows: dict[str, int]) -> str:
    line = (
        f"{plural(rows['known'], 'known positive')}; {rows['confirmed']:,} confirmed, "
        f"{rows['refuted']:,} refuted, {rows['unsure']:,} unsure and {rows['candidate']:,} unread"
    )
    return f"{line}; {plural(rows['gone'], 'row')} gone." if rows["gone"] else f"{line}."


def figure(estimate: dict[str, float], source: str = "") -> str:
    """Large figures are whole; small amounts keep their cents."""
    ends = [estimate[end] for end in ("value", "low", "high")]
    is_small = max(map(abs, ends)) < 10 and any(end % 1 for end in ends[1:])
    value, low, high = (f"{end:,.{2 if is_small else 0}f}" for end in ends)
    return f"{value} (interval {low} to {high}{source and ', '}{source})"


def _share(estimate: dict[str, float]) -> str:
    """The ends are rounded outwards, so that 99.6% is not called 100%."""
    low = np.floor(round(100 * estimate["low"], 6))
    high = np.ceil(round(100 * estimate["high"], 6))
    return f"{estimate['value']:.0%} (interval {low:.0f}% to {high:.0f}%)"


def _steps(found: dict[str, Any], terms: Terms) -> list[str]:
    def call(n: int, goal: str) -> str:
        return terms.next.format(n=n, goal=goal)

    rows, needed, wanted = found["rows"], found["needed"], found["wanted"]
    steps = [
        f"answer {plural(n, 'planned check')} already drawn; {call(n, goal)} gives them again."
        for goal, n in found["waiting"].items()
        if n
    ]
    if rows["unsure"]:
        steps.append(f"settle {plural(rows['unsure'], 'unsure row')}, which widen the intervals.")
    if rows["candidate"] == 0:
        return steps

    recall = f"{100 * wanted['recall']:g}% recall"
    n_to_read, n_to_check = needed["reading_for_recall"], needed["checks_for_recall"]
    n_to_check = n_to_check and min(_rounded_up(n_to_check), rows["candidate"])
    if found["can_stop"]:
        if found["basis"] == "assumed" and n_to_check:
            test = call(min(_FIRST_ROUND, n_to_check), COUNT)
            steps.append(
                f"to test that assumption, check some unread rows: {test}. To show {recall} "
                f"without it takes about {n_to_check:,} checks, all negative."
            )
    elif n_to_read:
        n_to_read = min(_rounded_up(n_to_read), rows["candidate"])
        steps.append(
            f"for {recall}, read about {n_to_read:,} more of the likeliest, some at a time: "
            f"{call(min(FEWEST_READ, n_to_read), FIND)}."
        )
    else:
        steps.append(f"for {recall}, read the likeliest rows: {call(FEWEST_READ, FIND)}.")
        if found["recall"] and found["read_as_likeliest"] >= FEWEST_READ and n_to_check:
            steps.append(
                f"once those find no more, show it by about {n_to_check:,} checks, all negative: "
                f"{call(n_to_check, COUNT)}."
            )

    if any(found["waiting"][goal] for goal in (COUNT, TOTAL)):
        return steps
    goal = TOTAL if found["amount"] else COUNT
    if found["uncounted"]:
        steps.append(f"to count the new rows, check some: {call(_FIRST_ROUND, goal)}.")
    elif found[COUNT] is None and not found["can_stop"]:
        steps.append(f"for a {goal}, check some rows drawn at random: {call(_FIRST_ROUND, goal)}.")
    elif not found["can_stop"]:
        steps += [
            f"for a {each} whose interval spans {wanted['width']:.0%} of it, check about "
            f"{n:,} more: {call(n, each)}."
            for each in (COUNT, TOTAL)
            if (n := needed[f"checks_for_{each}"])
        ]
    return steps
