"""What the tests say of each method: whether it is bold, and its wins, ties and losses."""

from collections import Counter, defaultdict
from itertools import permutations

import pandas as pd

from posonly.study.statistics._analysis import Family
from posonly.study.statistics._cells import CELL
from posonly.study.statistics._significance import Compared

Outcomes = dict[tuple[str, str], str]  # in one cell, for the first of two methods, in both orders

_REVERSED = {"win": "loss", "tie": "tie", "loss": "win", "undecided": "undecided"}
_COUNTS = {"win": "wins", "tie": "ties", "loss": "losses", "undecided": "undecided"}


def bold(compared: Compared, family: Family) -> dict[tuple[int, str], bool]:
    """Return, by cell and method, true for bold and false for significantly behind.

    A method of which no test can tell is left out.
    """
    by_cell = _outcomes(compared.tests)
    verdicts: dict[tuple[int, str], bool] = {}
    for cell, best in compared.best.items():
        if family.against is not None:
            of_cell = _bold_against(family.against, best, by_cell[cell])
        elif family.pairs == "all":
            of_cell = _not_behind(best, by_cell[cell]) | _losers(by_cell[cell])
        else:
            of_cell = _not_behind(best, by_cell[cell])
        verdicts |= {(cell, method): verdict for method, verdict in of_cell.items()}
    return verdicts


def count_wins(compared: Compared, family: Family, methods: list[str]) -> pd.DataFrame:
    """Count the cells in which two methods met.

    Each pair has a row from either side, unless the family names a method to test against.
    """
    counts: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for outcomes in _outcomes(compared.tests).values():
        for pair, outcome in outcomes.items():
            counts[pair][outcome] += 1
    rows = []
    for pair in permutations(methods, 2):
        if pair in counts and family.against in (None, pair[0]):
            rows.append((*pair, *(counts[pair][outcome] for outcome in _COUNTS)))
    types = {"against": str, "method": str} | dict.fromkeys(_COUNTS.values(), int)
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def _outcomes(tests: pd.DataFrame) -> dict[int, Outcomes]:
    by_cell: dict[int, Outcomes] = defaultdict(dict)
    for cell, against, method, outcome in tests[[CELL, "against", "method", "outcome"]].to_numpy():
        by_cell[cell][against, method] = outcome
        by_cell[cell][method, against] = _REVERSED[outcome]
    return by_cell


def _not_behind(anchor: str, outcomes: Outcomes) -> dict[str, bool]:
    """The anchor is bold, with every method that it was able to beat and did not."""
    verdicts = {anchor: True}
    for (first, second), outcome in outcomes.items():
        if first == anchor and outcome != "undecided":
            verdicts[second] = outcome != "win"
    return verdicts


def _losers(outcomes: Outcomes) -> dict[str, bool]:
    return {first: False for (first, _), outcome in outcomes.items() if outcome == "loss"}


def _bold_against(named: str, best: str, outcomes: Outcomes) -> dict[str, bool]:
    losers = _losers(outcomes)
    # A tie with a beaten method does not tell whether one is behind the winner too.
    enough = ("win",) if named in losers else ("win", "tie")
    leaders = {first: True for (first, _), outcome in outcomes.items() if outcome in enough}
    return {best: True} | leaders | losers
