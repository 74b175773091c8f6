"""Test pairs of methods in each cell."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from posonly.study.statistics._analysis import Family
from posonly.study.statistics._cells import CELL
from posonly.study.statistics._correction import adjust
from posonly.study.statistics._signed_ranks import least_p, signed_rank_test

# By method, in the analysis's order: a score for each replicate, or NaN. Greater is better.
CellScores = dict[str, np.ndarray]

_TEST_COLUMNS = {
    CELL: int,
    "best": str,
    "against": str,
    "method": str,
    "p_value": float,
    "direction": int,
    "n_pairs": int,
}


@dataclass(frozen=True)
class Compared:
    """One metric's tests in one family."""

    tests: pd.DataFrame  # a row per cell and pair
    best: dict[int, str]  # for each cell in which a tested method has a score


def compare(cells: dict[int, CellScores], family: Family, alpha: float) -> Compared:
    """The tests of all cells are corrected together."""
    best = {cell: best_method(scores, alpha) for cell, scores in cells.items()}
    rows = []
    for cell, scores in cells.items():
        for against, method in _pairs(list(scores), best[cell], family):
            test = signed_rank_test(scores[against], scores[method])
            rows.append((cell, best[cell], against, method, *test))
    tests = pd.DataFrame(rows, columns=list(_TEST_COLUMNS)).astype(_TEST_COLUMNS)

    p_values = tests["p_value"].to_numpy()
    tests["p_adjusted"] = adjust(p_values, family.correction)
    # Decidable: the test would pass if every test had the least p that its pairs can give.
    least = np.minimum([least_p(n_pairs) for n_pairs in tests["n_pairs"]], p_values)
    tests["decidable"] = adjust(least, family.correction) <= alpha
    tied = tests["p_adjusted"] > alpha
    tests["tied"] = tied.astype("boolean").where(tests["decidable"])
    cases = [~tests["decidable"], tied, tests.pop("direction") > 0]
    tests["outcome"] = pd.Series(np.select(cases, ["undecided", "tie", "win"], "loss"), dtype=str)
    return Compared(tests, best)


def best_method(scores: CellScores, alpha: float) -> str:
    """Return the method with the best mean, of those with the most replicates.

    A mean over fewer replicates may lack the hard ones. Such a method takes over only if it is
    ahead on the replicates that both have, in the mean and by the uncorrected test.
    """
    counts = {method: np.count_nonzero(~np.isnan(values)) for method, values in scores.items()}
    most = max(counts.values())
    fullest = [method for method in scores if counts[method] == most]
    best = max(fullest, key=lambda method: np.nanmean(scores[method]))
    for method in scores:
        if counts[method] == most:
            continue
        test = signed_rank_test(scores[method], scores[best])
        is_ahead = test.p_value <= alpha and test.direction > 0
        if is_ahead and np.nanmean(scores[method] - scores[best]) > 0:
            best = method
    return best


def _pairs(methods: list[str], best: str, family: Family) -> list[tuple[str, str]]:
    if family.against is None and family.pairs == "all":
        return list(combinations(methods, 2))
    against = family.against or best
    if against not in methods:
        return []
    return [(against, method) for method in methods if method != against]
