"""How a review draws a planned round: each row's chance, and the round's weight among the others.

The chances may follow the model, and so the earlier answers. The weights may not, or a round that
happened to find much would be given more say, and the count would be biased.
"""

from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq

from posonly.assessment.bands import band_edges, ratio
from posonly.assessment.ledger import Design, Draw, Ledger, chances_for, draw_checks, effort_of
from posonly.assessment.stopping import PROBED_SHARE

_LEAST_FORECAST = 1e-4
_MOST_FORECAST = 0.95
_REACHABLE_SHARES = (2e-4, 0.94)  # means that forecasts within those limits can have
_TEMPER = 0.8  # of the scores, since hidden positives are seldom just like the known ones
_LOG_REACH = 40.0  # of the scores around their highest, and of the search for their level

# Before any check, the rows in this top share are taken for nearly all positive.
_TOP_SHARE = 0.1
_MOST_GUESSED_SHARE = 0.3

_LEAST_SIZE = 0.1  # of the mean amount, so that a row without an amount is still counted
_SHARE_FOR_ALL_ROWS = 0.2  # of a round; the rest goes to the rows that have had the fewest checks

# Once the likeliest rows are spent, what is left is what the model cannot see. The scores then only
# give the order, with all but even chances.
_SCALE_OF_SPENT_SCORES = 0.01

_LONGEST_GAP = 10  # turns without an answer, within one person's stretch of a round
_FEWEST_IN_A_STRETCH = 5  # answers; fewer, away from the start, are taken for tips


class Plan(NamedTuple):
    """One round, as it is drawn."""

    covered: np.ndarray
    open: np.ndarray
    design: Design
    turns: np.ndarray  # of each drawn row in the order of drawing; a group's rows share one
    rows: np.ndarray


def forecast(scores: np.ndarray, unread: np.ndarray, share: float | None) -> np.ndarray:
    """Turn scores into probabilities, whose mean over the unread rows is `share`, or a guess.

    The scores are log ratios of the positives' density to that of all rows. A poor forecast makes a
    count less exact, but the answers still set its level.
    """
    tempered = _TEMPER * (scores - scores[unread].max())
    likelihood = np.exp(np.clip(tempered, -_LOG_REACH, _LOG_REACH))
    of_unread = likelihood[unread]
    if share is None:
        share = min(of_unread.mean() / np.quantile(of_unread, 1 - _TOP_SHARE), _MOST_GUESSED_SHARE)
    share = float(np.clip(share, *_REACHABLE_SHARES))

    def at(level: float, likelihood: np.ndarray) -> np.ndarray:
        return np.clip(np.exp(level) * likelihood, _LEAST_FORECAST, _MOST_FORECAST)

    level = brentq(
        lambda level: at(level, of_unread).mean() - share, -_LOG_REACH, _LOG_REACH, xtol=1e-3
    )
    return at(level, likelihood)


def forecast_when_spent(scores: np.ndarray, unread: np.ndarray) -> np.ndarray:
    return forecast(_SCALE_OF_SPENT_SCORES * scores, unread, share=1 / unread.sum())


def sizes_of(amounts: np.ndarray, unread: np.ndarray) -> np.ndarray:
    """Return how much each row matters to a total, relative to the mean."""
    sizes = np.abs(amounts)
    mean = sizes[unread].mean()
    return np.maximum(sizes / mean, _LEAST_SIZE) if mean > 0 else np.ones(len(amounts))


def allocation(ledger: Ledger, unread: np.ndarray, n: int) -> np.ndarray:
    """Return each row's share of n more checks, so that rows added later catch up."""
    n_rounds = len(ledger.rounds)
    cohort = ledger.cohorts

    def sums(values: np.ndarray) -> np.ndarray:
        return np.bincount(cohort, values, minlength=n_rounds + 1)

    rates = np.zeros(n_rounds + 1)
    for round in ledger.rounds:
        chance = round.rate if round.design is None else round.design.chance
        rates += ratio(sums(chance * round.open), sums(round.open))
    n_unread = sums(unread)
    n_to_catch_up = (1 - _SHARE_FOR_ALL_ROWS) * n
    highest = rates.max() + n
    level = brentq(
        lambda level: n_unread @ np.maximum(level - rates, 0) - n_to_catch_up, 0, highest
    )
    rates_due = np.maximum(level - rates, 0) + _SHARE_FOR_ALL_ROWS * n / n_unread.sum()
    return rates_due[cohort]


def gain_in_weight(n_found_between: int, n_expected: float, n_unread: int, n: int) -> float:
    """Return how many times a check is worth one of the last round.

    A round's variance goes with the positives that are still hidden, so one that follows much
    finding is the more exact. They are taken to be at least as many as one check stands for.
    """
    n_hidden = max(n_expected, n_unread / n)
    return 1 + n_found_between / n_hidden


def plan_round(
    covered: np.ndarray,
    unread: np.ndarray,
    probability: np.ndarray,
    importance: np.ndarray,
    groups: np.ndarray,
    n: int,
    rng: np.random.Generator,
    *,
    is_even: bool = False,
) -> Plan:
    """Draw n groups from the unread rows, or all that there are.

    A row's chance goes with its `importance`, and with the doubt about its class. With `is_even`,
    every group has the same.
    """
    rows = np.flatnonzero(unread)
    _, group = np.unique(groups[rows], return_inverse=True)
    n_groups = group.max() + 1
    n = min(n, n_groups)
    importance_of_group = np.ones(n_groups) if is_even else np.bincount(group, importance[rows])
    effort = importance_of_group
    if not is_even:
        effort = np.bincount(group, importance[rows] * effort_of(probability[rows]))
    scores = np.bincount(group, probability[rows]) / np.bincount(group)
    drawn = draw_checks(scores, effort, n, rng).rows

    chance = np.zeros(len(covered))
    chance[rows] = chances_for(effort, n)[group]
    # A settled row is shared among the rounds as it would be if it were open.
    weight = importance * n / importance[rows].sum()
    edges = band_edges(scores, effort)
    band = np.searchsorted(edges, probability)
    band[rows] = np.searchsorted(edges, scores)[group]
    design = Design(*(part * covered for part in (probability, chance, weight, band)))

    turns, positions = members_in_order(drawn, group)
    return Plan(covered, unread, design, turns, rows[positions])


def members_in_order(chosen: np.ndarray, group: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows of the chosen groups: the turn of each one's group, and its position."""
    turn_of_group = np.full(group.max(initial=0) + 1, len(chosen))
    turn_of_group[chosen] = np.arange(len(chosen))
    turns = turn_of_group[group]
    positions = np.flatnonzero(turns < len(chosen))
    positions = positions[np.argsort(turns[positions], kind="stable")]
    return turns[positions], positions


def bands_of(probability: np.ndarray, unread: np.ndarray) -> np.ndarray:
    """Return each row's band, for a round that `rank` or `assess` drew."""
    edges = band_edges(probability[unread], effort_of(probability[unread]))
    return np.searchsorted(edges, probability)


def with_probes(n: int, n_groups: int, n_read: int, rng: np.random.Generator) -> Draw:
    """Return n ranks, of which some are drawn at random. The others have NaN for a chance.

    Probes are counted from the first row that was read, so they come even in rounds of one row.
    """
    is_probe = np.diff(np.floor(PROBED_SHARE * (n_read + np.arange(n + 1)))) > 0
    n_probes = int(is_probe.sum())
    n_best = n - n_probes
    ranks = np.empty(n, dtype=int)
    ranks[~is_probe] = np.arange(n_best)
    ranks[is_probe] = n_best + rng.choice(n_groups - n_best, n_probes, replace=False)
    return Draw(ranks, np.where(is_probe, n_probes / (n_groups - n_best), np.nan))


def turns_in_sample(answered: np.ndarray) -> np.ndarray:
    """Return the turns of a round that people have reached, given those that have an answer.

    Any unbroken stretch of a round is a sample, and several people may each have one. A turn that
    was passed over within a stretch stays in it, since hard rows are not skipped at random.
    """
    turns = np.unique(answered)
    stretches = np.split(turns, np.flatnonzero(np.diff(turns) > _LONGEST_GAP + 1) + 1)
    reached = [
        np.arange(stretch[0], stretch[-1] + 1)
        for stretch in stretches
        if len(stretch) >= _FEWEST_IN_A_STRETCH or 0 in stretch
    ]
    return np.concatenate([np.empty(0, dtype=int), *reached])
