"""Which rows a review offers next, and the record of how it chose them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from posonly._utils.errors import InputError
from posonly.assessment import designs
from posonly.assessment.designs import Plan
from posonly.assessment.ledger import Design, Ledger, Round
from posonly.review.folder import Folder
from posonly.review.goals import COUNT, FIND, PRECISION, TOTAL
from posonly.review.state import State

_LIKELY = 0.5  # the forecast from which a row is on the default shortlist
_SHORTLIST_PER_CHECK = (
    2  # that shortlist has at least so many, or there would be nothing to certify
)

# A round's record has a line for every row. So on a large table it draws more than a few checks
# that were asked for, and the rest wait.
_TABLE_ROWS_PER_DRAW = 5000


class Offer(NamedTuple):
    rows: np.ndarray
    rounds: np.ndarray  # the number of each row's


class Picks(NamedTuple):
    """Rows to read in search of positives, before they are offered."""

    turns: np.ndarray  # the rows of a group share one
    rows: np.ndarray
    chances: np.ndarray  # NaN for a row that is picked as likeliest

    def first_among(self, unread: np.ndarray) -> "Picks":
        """Return the first group that is still unread, as a round of its own."""
        is_left = unread[self.rows]
        is_first = is_left & np.isin(self.turns, self.turns[is_left][:1])
        n_probes = max(len(np.unique(self.turns[self.chances > 0])), 1)
        rows = self.rows[is_first]
        return Picks(np.zeros_like(rows), rows, self.chances[is_first] / n_probes)


def likeliest(state: State, scores: np.ndarray, n: int, seed: int) -> Picks:
    """A group ranks by its best unread row."""
    unread = np.flatnonzero(state.unread)
    unread = unread[np.argsort(-scores[unread], kind="stable")]
    group, groups = pd.factorize(state.table.groups[unread])  # numbered from the best down
    n = min(n, len(groups))
    chosen, chances = np.arange(n), np.full(n, np.nan)
    if n < len(groups) and state.search.wants_probes:
        rng = np.random.default_rng([seed, state.last_answer, len(groups)])
        chosen, chances = designs.with_probes(n, len(groups), len(state.read_in_turn), rng)
    turns, positions = designs.members_in_order(chosen, group)
    return Picks(turns, unread[positions], chances[turns])


def for_finding(folder: Folder, state: State, picks: Picks) -> Offer:
    """The same rows again are no new round."""
    latest = state.rounds[-1] if state.rounds else None
    if latest and latest.record.goal == FIND and np.array_equal(latest.rows, picks.rows):
        number = latest.record.number
    elif len(picks.rows):
        draws = zip(*(column.tolist() for column in picks), strict=True)
        number = folder.add_round(FIND, draws)  # SQLite stores NaN as NULL
    else:
        number = 0
    return Offer(picks.rows, np.full(len(picks.rows), number))


def waiting(state: State, goal: str, n: int) -> tuple[Offer, int]:
    """Return up to n groups that were drawn and still lack an answer, and how many they are.

    They come before any new draw, so that nobody can draw again until a sample pleases them.
    """
    rows, rounds = [np.empty(0, dtype=int)], [np.empty(0, dtype=int)]
    n_groups = 0
    for drawn in state.rounds_for(goal):
        is_waiting = state.waiting(drawn) & ~np.isin(drawn.rows, np.concatenate(rows))
        turns = np.unique(drawn.turns[is_waiting])[: n - n_groups]
        rows.append(drawn.rows[is_waiting & np.isin(drawn.turns, turns)])
        rounds.append(np.full(len(rows[-1]), drawn.record.number))
        n_groups += len(turns)
    return Offer(np.concatenate(rows), np.concatenate(rounds)), n_groups


def forecast_of(state: State, scores: np.ndarray) -> np.ndarray:
    """Its level is that of the counted rows that are still unread, once checks have shown it."""
    if state.search.is_spent:
        return designs.forecast_when_spent(scores, state.unread)
    share = state.tally.share_of_unread(state.unread) if state.tally else None
    return designs.forecast(scores, state.unread, share)


def for_a_count(
    folder: Folder,
    state: State,
    scores: np.ndarray,
    goal: str,
    n: int,
    offered: Offer,
    rng: np.random.Generator,
) -> Offer:
    """Draw n more groups, for a count or a total."""
    table = state.table
    is_open = _without(state.unread, offered)
    if not is_open.any():
        return offered
    forecast = forecast_of(state, scores)
    ledger = Ledger(state.classes) if state.tally is None else state.tally.ledger
    n_drawn = _n_to_draw(state, n)
    n_rows = n_drawn * is_open.sum() / state.n_groups(is_open)
    importance = designs.allocation(ledger, is_open, n_rows)
    if goal == TOTAL and table.amounts is not None:
        importance = importance * designs.sizes_of(np.nan_to_num(table.amounts), is_open)
    plan = designs.plan_round(
        state.to_cover, is_open, forecast, importance, table.groups, n_drawn, rng
    )

    weight = 1.0
    if state.counting_rounds:
        last = state.counting_rounds[-1]
        # The earlier checks' own estimate must have no say in their weight.
        n_hidden = state.search.left_by_the_finds
        if n_hidden is None:
            n_hidden = designs.forecast(scores, is_open, share=None) @ is_open
        n_found = state.n_found_since(last)
        gain = designs.gain_in_weight(n_found, n_hidden, int(is_open.sum()), n_rows)
        weight = gain * (last.record.weight or 1.0)
    return _stored(folder, goal, plan, weight, offered, n)


def default_shortlist_length(state: State, scores: np.ndarray, n: int) -> int:
    n_likely = int((forecast_of(state, scores)[state.unread] >= _LIKELY).sum())
    return max(n_likely, _SHORTLIST_PER_CHECK * n)


def best_rows(state: State, scores: np.ndarray, n: int) -> np.ndarray:
    unread = np.flatnonzero(state.unread)
    is_best = np.zeros(len(scores), dtype=bool)
    is_best[unread[np.argsort(-scores[unread], kind="stable")[:n]]] = True
    return is_best


def for_precision(
    folder: Folder,
    state: State,
    scores: np.ndarray,
    shortlist: np.ndarray,
    n: int,
    offered: Offer,
    rng: np.random.Generator,
) -> Offer:
    """Draw n more groups of the shortlist, by even chances."""
    is_open = _without(state.unread & shortlist, offered)
    if not is_open.any():
        if not np.array_equal(shortlist, state.shortlist):
            raise InputError("The shortlist has no unread row, so there is nothing to check.")
        return offered
    forecast = designs.forecast(scores, state.unread, share=None)
    even = np.ones(len(scores))
    groups = state.table.groups
    plan = designs.plan_round(shortlist, is_open, forecast, even, groups, n, rng, is_even=True)
    return _stored(folder, PRECISION, plan, 1.0, offered, n)


def _without(rows: np.ndarray, offered: Offer) -> np.ndarray:
    left = rows.copy()
    left[offered.rows] = False
    return left


def _n_to_draw(state: State, n: int) -> int:
    return max(n, state.n_groups(state.unread) // _TABLE_ROWS_PER_DRAW)


def _stored(folder: Folder, goal: str, plan: Plan, weight: float, offered: Offer, n: int) -> Offer:
    """Add its first n groups to the offer."""
    number = folder.add_round(goal, _draws(plan), weight, _design_frame(plan))
    rows = plan.rows[plan.turns < n]
    return Offer(np.append(offered.rows, rows), np.append(offered.rounds, [number] * len(rows)))


def _design_frame(plan: Plan) -> pd.DataFrame:
    """Return what is stored of a round for every row."""
    columns = {"covered": plan.covered, "open": plan.open, **plan.design._asdict()}
    small = {"forecast": "float32", "chance": "float32", "weight": "float32", "band": "uint8"}
    return pd.DataFrame(columns).astype(small)


def _draws(plan: Plan) -> Iterator[tuple[int, int, float]]:
    chances = plan.design.chance[plan.rows]
    return zip(plan.turns.tolist(), plan.rows.tolist(), chances.tolist(), strict=True)


def import_round(folder: Folder, round: Round, scores: np.ndarray) -> None:
    """Store one that `rank` or `assess` drew. The scores must not have learnt from its answers."""
    forecast = designs.forecast(scores, round.open, share=None)
    band = designs.bands_of(forecast, round.open)
    design = Design(forecast, round.chances, round.rate * round.covered, band)
    rows = np.flatnonzero(round.answered)
    plan = Plan(round.covered, round.open, design, np.arange(len(rows)), rows)
    folder.add_round(COUNT, _draws(plan), weight=None, design=_design_frame(plan))
