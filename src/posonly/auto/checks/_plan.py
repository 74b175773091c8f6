"""The library's form of a round of checks."""

import warnings
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from posonly._utils import SEED_LIMIT, Seed, check_count, generator
from posonly.auto import Assessment, read_answers
from posonly.auto.checks._drawing import draw_checks
from posonly.auto.checks._estimate import CheckedEstimate, Sample, estimate_from_checks
from posonly.auto.checks._gaps import SCATTERED, are_scattered


class CheckPlan:
    """Unlabelled training rows for a person to check. `AutoPUClassifier.plan_checks` makes it.

    Attributes
    ----------
    rows : array of shape (n,)
        Their positions among the training rows. The order is random, so work from the first on,
        and stop anywhere.
    """

    def __init__(
        self, assessment: Assessment, positions: np.ndarray, index: pd.Index | None
    ) -> None:
        """`positions` has each assessed row's place among the training rows; `index` names them."""
        self._index = index
        self._seed: int | None = None
        self._assessment = assessment
        self._positions = positions
        self._drawn = np.empty(0, dtype=np.intp)
        self._weights = np.empty(0)

    @property
    def rows(self) -> np.ndarray:
        return self._positions[self._drawn]

    def extend(self, n: int, random_state: Seed = None) -> Self:
        """Return a plan for a further round: these rows, and then n more.

        Without a `random_state`, the draw follows from that of the first round.
        """
        check_count("n", n, 1)
        assessment = self._assessment
        left = np.setdiff1d(np.flatnonzero(assessment.labels.candidates), self._drawn)
        if n > len(left):
            raise ValueError(f"Only {len(left):,} unlabelled rows are left to check, not {n}.")
        rng = generator(self._seed if random_state is None else random_state)
        drawn, weights = draw_checks(
            assessment.scores[left],
            assessment.expected[left],
            assessment.labels.weights[left],
            n,
            rng,
        )
        plan = type(self)(assessment, self._positions, self._index)
        plan._seed = int(rng.integers(SEED_LIMIT))
        plan._drawn = np.append(self._drawn, left[drawn])
        plan._weights = np.append(self._weights, weights)
        return plan

    def estimate(self, answers: ArrayLike) -> CheckedEstimate:
        """Count the hidden positives, and judge the cut.

        Parameters
        ----------
        answers : array of shape (n,)
            The true classes of `rows`, in that order: 1 or 0, True or False, "yes" or "no". NaN
            or None is a row that nobody looked at. To skip rows for how they look skews the count.
        """
        values = read_answers(self._in_order(answers), len(self._drawn), "answers")
        answered = ~np.isnan(values)
        if not answered.any():
            raise ValueError("None of the rows has an answer yet.")
        if are_scattered(np.flatnonzero(answered)):
            warnings.warn(SCATTERED, stacklevel=2)
        sample = Sample(self._drawn[answered], values[answered], self._weights[answered])
        return estimate_from_checks(self._assessment, sample)

    def _in_order(self, answers: ArrayLike) -> ArrayLike:
        """A Series with just the index labels of the planned rows may have them in any order."""
        if not isinstance(answers, pd.Series) or self._index is None:
            return answers
        labels = self._index[self.rows]
        names_the_rows = answers.index.is_unique and set(answers.index) == set(labels)
        return answers.loc[labels] if names_the_rows else answers

    def __repr__(self) -> str:
        return f"<CheckPlan of {len(self._drawn)} rows>"
