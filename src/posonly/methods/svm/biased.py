"""The biased SVM and its search over costs."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from posonly._utils import Seed, check_between, generator
from posonly.methods.svm._squared_hinge import SquaredHinge
from posonly.methods.svm.linear import CostSensitiveSVC
from posonly.metrics import lee_liu
from posonly.model_selection import hold_out

UNLABELLED_COSTS = np.arange(1, 62, 2) / 100
COST_RATIOS = np.arange(10, 201, 10)
_SEARCH_TOLERANCE = 1e-4  # the search needs only the hold-out's calls; the refit is tighter


def follow_grid(
    X: Any, labelled: np.ndarray, costs: np.ndarray, ratios: np.ndarray
) -> Iterator[np.ndarray]:
    """Yield the weights at each grid point, row by row, each started from its neighbours."""
    solver = SquaredHinge(X, _SEARCH_TOLERANCE)
    above: list[np.ndarray] = []
    for cost in costs:
        row: list[np.ndarray] = []
        for j, ratio in enumerate(ratios):
            if above and row:
                start = above[j] + row[-1] - above[j - 1]
            else:
                start = above[0] if above else row[-1] if row else None
            row.append(solver.solve(cost * ratio * labelled, cost * ~labelled, start))
            yield row[-1]
        above = row


class BiasedSVC(CostSensitiveSVC):
    """An SVM of P against U that charges more for errors on P (Liu et al. 2003).

    It tries every pair of costs, keeps the first with the highest Lee-Liu metric on a hold-out,
    and refits: 621 fits by default. Input and `predict_proba` are as in `SoftLabelClassifier`.

    Parameters
    ----------
    unlabelled_costs : sequence of float or None
        None is 0.01, 0.03, ..., 0.61.
    cost_ratios : sequence of float or None
        The cost on P over that on U. None is 10, 20, ..., 200.
    holdout : float
    random_state : int, generator or None

    Attributes
    ----------
    cost_positive_, cost_unlabelled_ : float
    grid_scores_ : array of shape (n_costs, n_ratios)
    coef_, intercept_ : arrays of shape (1, n_columns) and (1,)

    Examples
    --------
    >>> X, s = [[1.0, 0.0]] * 30 + [[0.0, 1.0]] * 20, [1] * 10 + [0] * 40
    >>> BiasedSVC(random_state=0).fit(X, s).grid_scores_.shape
    (31, 20)
    """

    _least_rows = 2

    def __init__(
        self,
        *,
        unlabelled_costs: Sequence[float] | None = None,
        cost_ratios: Sequence[float] | None = None,
        holdout: float = 0.3,
        random_state: Seed = None,
    ) -> None:
        self.unlabelled_costs = unlabelled_costs
        self.cost_ratios = cost_ratios
        self.holdout = holdout
        self.random_state = random_state

    def _check_parameters(self) -> None:
        check_between("holdout", self.holdout, 0, 1)
        for name in ("unlabelled_costs", "cost_ratios"):
            if (values := getattr(self, name)) is None:
                continue
            if np.ndim(values) != 1 or not len(values):
                raise ValueError(f"{name} must be a list of numbers; got {values!r}.")
            for value in values:
                check_between(f"Each of {name}", value, 0)

    def _fit(self, X: Any, labelled: np.ndarray) -> None:
        costs = UNLABELLED_COSTS if self.unlabelled_costs is None else self.unlabelled_costs
        ratios = COST_RATIOS if self.cost_ratios is None else self.cost_ratios
        held = hold_out(labelled, self.holdout, generator(self.random_state))
        validation, known = X[held], labelled[held]
        scores = []
        grid = np.asarray(costs, dtype=float), np.asarray(ratios, dtype=float)
        for w in follow_grid(X[~held], labelled[~held], *grid):
            called = validation @ w[:-1] + w[-1] > 0
            scores.append(lee_liu(called[known].mean(), called.mean()))
        self.grid_scores_ = np.reshape(scores, (len(costs), len(ratios)))
        i, j = divmod(int(np.argmax(scores)), len(ratios))
        self.cost_unlabelled_, self.cost_positive_ = float(costs[i]), float(costs[i] * ratios[j])
        self._solve(X, self.cost_positive_ * labelled, self.cost_unlabelled_ * ~labelled)
