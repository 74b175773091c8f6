"""Where a review stands, as plain values. `advice` puts them in words."""

from collections.abc import Hashable, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from posonly import __version__
from posonly._utils.errors import InputError, first_few, plural
from posonly._utils.validation import check_between
from posonly.assessment.tally import checks_for_width
from posonly.assessment.thresholds import Estimate
from posonly.files.table import plain, text_of
from posonly.review.cells import Cells
from posonly.review.goals import COUNT, DEFAULT_RECALL, DEFAULT_WIDTH, FIND, GOALS, PRECISION, TOTAL
from posonly.review.records import is_disputed
from posonly.review.session import Session
from posonly.review.state import State

MOST_PARTS = 200  # a few hundred checks say nothing of more
_NO_VALUE = "(empty)"
_SUMMARY_FORMAT = 1
_MOST_NAMED = 20  # rows, in one message
_FEWEST_CHECKS = 30  # below this, the interval says more of the model than of the answers


class Targets(NamedTuple):
    recall: float = DEFAULT_RECALL
    width: float = DEFAULT_WIDTH

    def check(self) -> None:
        check_recall(self.recall)
        check_between("width", self.width, 0)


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


def _by_column(session: Session, state: State, typed: str) -> dict[str, Any]:
    """Each part is shown by its first spelling. The parts are None before any planned check."""
    cells = Cells(session, state)
    table = cells.table
    column = cells.find_column(typed)
    spellings = cells.all[column].astype(object).map(text_of)
    is_read = cells.recipe is not None and column in cells.recipe.kinds
    if is_read:
        keys = table.column(column)
    else:
        keys = spellings.map(plain) if cells.recipe else cells.all[column]
        keys = keys.mask(spellings == "")
    numbers = pd.Series(pd.factorize(keys, sort=True, use_na_sentinel=False)[0])
    names = spellings.mask(keys.isna(), _NO_VALUE)[table.present].groupby(numbers).first()

    weights = {COUNT: np.ones(len(table))}
    if table.amounts is not None:
        weights[TOTAL] = session.amounts(state)
    parts: dict[int, dict[str, Any]] = {number: {"part": name} for number, name in names.items()}
    for figure, amounts in weights.items():
        estimates = in_parts(state, numbers, amounts)
        if estimates is None:
            return {"column": column, "parts": None}
        for number, estimate in estimates.to_dict("index").items():
            parts[number][figure] = estimate
    return {"column": column, "parts": list(parts.values())}


def listed(names: Sequence[Hashable]) -> str:
    return f"{plural(len(names), 'row')} ({first_few(map(str, names), _MOST_NAMED)})"


def dispute_warning(rows: str) -> str:
    return f"People disagree on {rows}. A disputed row counts as unsure."


def against_label_warning(rows: str) -> str:
    return (
        f"The answer is no, but the label says positive, for {rows}. The label stands until an "
        "update takes it away."
    )


def uncounted_warning(state: State) -> str | None:
    n_rows = state.n_uncounted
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


def summary(
    session: Session, targets: Targets, state: State | None = None, by: str | None = None
) -> dict[str, Any]:
    """It is of that state, or else of the review as it is now. `by` adds a column's parts."""
    targets.check()
    state = state or session.state()
    table = state.table
    search = state.search
    total = None
    if state.tally is not None and table.amounts is not None:
        total = state.tally.estimate(session.amounts(state))
    precision = state.tally_of_shortlist.share() if state.tally_of_shortlist else None
    verdict = search.verdict(targets.recall)
    estimates = {COUNT: state.count, TOTAL: total, PRECISION: precision, "recall": search.recall()}
    n_planned = _n_planned(state)
    return {
        "format": _SUMMARY_FORMAT,
        "rows": state.sizes,
        "uncounted": state.n_uncounted,
        "read_as_likeliest": len(state.read_in_turn),
        "planned_checks": n_planned,
        "waiting": {goal: _n_waiting(state, goal) for goal in GOALS if goal != FIND},
        "amount": None if table.amounts is None else str(session.settings.amount),
        "shortlist": int((state.shortlist & table.present).sum()),
        **{name: asdict(value) if value else None for name, value in estimates.items()},
        "wanted": targets._asdict(),
        **asdict(verdict),
        "needed": {
            "reading_for_recall": 0 if verdict else search.reading_needed(targets.recall),
            "reading_for_new_rows": min(state.n_to_catch_up, search.n_unread),
            "checks_for_recall": search.checks_needed(targets.recall),
            "checks_for_count": _checks_for_width(state, state.count, targets.width),
            "checks_for_total": _checks_for_width(state, total, targets.width),
        },
        "warnings": [
            *_warnings_on_figures(state, has_total=total is not None),
            *warnings_on_answers(state),
        ],
        "version": __version__,
        "seed": session.settings.seed,
        **({} if by is None else {"by": _by_column(session, state, by)}),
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
    n_checks, n_unread = _n_planned(state), state.n_groups(state.unread)
    if estimate is None or state.n_uncounted or 0 in (n_checks, estimate.value):
        return None
    return min(rounded_up(checks_for_width(estimate, wanted, n_checks, n_unread)), n_unread)


def rounded_up(number: float) -> int:
    """To two digits, since it is a rough guess."""
    step = 10 ** max(len(str(int(number))) - 2, 0)
    return int(np.ceil(number / step) * step)


def _warnings_on_figures(state: State, *, has_total: bool) -> list[str]:
    lines = [uncounted_warning(state), gaps_warning(state) if has_total else None]
    if 0 < _n_planned(state) < _FEWEST_CHECKS and state.unread.any():
        lines.append(f"With fewer than {_FEWEST_CHECKS} planned checks, the figures are rough.")
    if state.tally is not None and state.tally.is_blurred_by_losses:
        lines.append(
            "Rows seem to have left the table for their answers or labels. The value takes it that "
            "any others left at random. Keep such rows in the table, for a narrower interval."
        )
    planned = [*state.counting_rounds, *state.rounds_for(PRECISION)]
    lines += [
        f"Round {drawn.record.number} has nearly only yeses, with gaps between them, and gives no "
        "figure. If the gaps mean no, answer them so."
        for drawn in planned
        if not drawn.is_imported and state.lacks_its_noes(drawn)
    ]
    tallies = filter(None, (state.tally, state.tally_of_shortlist))
    if n_skipped := sum(int((tally.ledger.planned & state.unread).sum()) for tally in tallies):
        lines.append(
            f"Skipped planned checks, which widen the intervals until answered: {n_skipped:,}."
        )
    return [line for line in lines if line]


def warnings_on_answers(state: State) -> list[str]:
    """They name single rows, and were also given when those answers came."""
    table = state.table
    lines = []
    unsure = np.flatnonzero(state.unsure).tolist()
    if disputed := [row for row in unsure if is_disputed(state.answers_of(row))]:
        lines.append(dispute_warning(listed(table.names[disputed].tolist())))
    if refuted := np.flatnonzero(table.present & table.known & (state.classes == 0)).tolist():
        lines.append(against_label_warning(listed(table.names[refuted].tolist())))
    return lines
