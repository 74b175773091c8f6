"""The library's form of a round of checks."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from posonly._utils import Seed, check_count, generator
from posonly.auto import Assessment, read_answers
from posonly.auto.checks._drawing import draw_checks
from posonly.auto.checks._estimate import CheckedEstimate, Sample, estimate_from_checks


class CheckPlan:
    """Unlabelled training rows for a person to check. `AutoPUClassifier.plan_checks` makes it.

    Attributes
    ----------
    rows : array of shape (n,)
        Their positions among the training rows. The order is random, so work from the first on,
        and stop anywhere.
    """

    def __init__(self, assessment: Assessment, positions: np.ndarray) -> None:
        """`positions` has each assessed row's place among the training rows."""
        self._assessment = assessment
        self._positions = positions
        self._drawn = np.empty(0, dtype=np.intp)
        self._weights = np.empty(0)

    @property
    def rows(self) -> np.ndarray:
        return self._positions[self._drawn]

    def extend(self, n: int, random_state: Seed = None) -> Self:
        """Return a plan for a further round: these rows, and then n more."""
        check_count("n", n, 1)
        assessment = self._assessment
        left = np.setdiff1d(np.flatnonzero(assessment.labels.candidates), self._drawn)
        if n > len(left):
            raise ValueError(f"Only {len(left):,} unlabelled rows are left to check, not {n}.")
        drawn, weights = draw_checks(
            assessment.scores[left],
            assessment.expected[left],
            assessment.labels.weights[left],
            n,
            generator(random_state),
        )
        plan = type(self)(assessment, self._positions)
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
        values = read_answers(answers, len(self._drawn), "answers")
        answered = ~np.isnan(values)
        if not answered.any():
            raise ValueError("None of the rows has an answer yet.")
        sample = Sample(self._drawn[answered], values[answered], self._weights[answered])
        return estimate_from_checks(self._assessment, sample)

    def __repr__(self) -> str:
        return f"<CheckPlan of {len(self._drawn)} rows>"
