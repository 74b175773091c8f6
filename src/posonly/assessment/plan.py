"""Planned checks in the library: rows for a person to look at, and what the answers give."""

import warnings
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from posonly._utils.validation import SEED_LIMIT, Seed, check_count, generator
from posonly.assessment import ledger
from posonly.assessment.checks import estimate_from_checks
from posonly.assessment.findings import SCATTERED, Findings
from posonly.assessment.ledger import Draw, Fingerprints, Ledger, Round
from posonly.assessment.rows import read_answers


@dataclass(frozen=True)
class CheckedEstimate:
    """What checks show. The 95% intervals hold however the known positives were chosen.

    Attributes
    ----------
    prior : float
    interval : (float, float)
        The share of positives among the unlabelled rows, those that were checked included.
    precision, recall : float
    precision_interval, recall_interval : (float, float)
        At the model's threshold, among the unlabelled rows whose class the model was not told.
    contradicts_random_labelling : bool
    p_value : float
        Under random labelling, hidden positives rank as high as known ones. This tests that.
    n_answers : int
    """

    prior: float
    interval: tuple[float, float]
    precision: float
    precision_interval: tuple[float, float]
    recall: float
    recall_interval: tuple[float, float]
    contradicts_random_labelling: bool
    p_value: float
    n_answers: int


class GivenRows(NamedTuple):
    """The caller's table, of which some rows may have been left out of the assessment."""

    kept: np.ndarray  # the position of each assessed row
    n_rows: int
    names: pd.Index | None
    fingerprints: Fingerprints | None = None


@dataclass(frozen=True, repr=False, eq=False)
class CheckPlan:
    """Unlabelled rows for a person to check. `plan_checks` makes it.

    Attributes
    ----------
    rows : array of shape (n,)
        Their positions in the table. Work from the first on, and stop anywhere.
    chances : array of shape (n,)
        The chance that each had of being drawn.
    """

    _findings: Findings
    _given: GivenRows
    _draws: tuple[Draw, ...] = ()
    _seed: int | None = None

    @property
    def rows(self) -> np.ndarray:
        return self._given.kept[self._drawn]

    @property
    def chances(self) -> np.ndarray:
        return np.concatenate([draw.chances for draw in self._draws])

    @property
    def _drawn(self) -> np.ndarray:
        return np.concatenate([np.empty(0, dtype=np.intp), *(draw.rows for draw in self._draws)])

    def extend(self, n: int, random_state: Seed = None) -> "CheckPlan":
        """Return a plan for a further round: these rows, and then n more.

        Without a `random_state`, the draw follows from that of the first round.
        """
        check_count("n", n, 1)
        ranking = self._findings.ranking
        left = np.setdiff1d(np.flatnonzero(ranking.labels.candidates), self._drawn)
        if n > len(left):
            raise ValueError(f"Only {len(left):,} unlabelled rows are left to check, not {n}.")
        rng = generator(self._seed if random_state is None else random_state)
        rows, chances = ledger.draw_checks(ranking.scores[left], self._effort[left], n, rng)
        draws = (*self._draws, Draw(left[rows], chances))
        return replace(self, _draws=draws, _seed=int(rng.integers(SEED_LIMIT)))

    def with_answers(self, answers: ArrayLike) -> Ledger:
        """Return all the checks so far, these included, to give to `assess` as `checked`.

        The table may be sorted, labelled or added to in the meantime.

        Parameters
        ----------
        answers : array of shape (n,)
            As for `estimate`.
        """
        kept, n_rows, _, fingerprints = self._given
        return replace(self._ledger(answers).moved(kept, n_rows), fingerprints=fingerprints)

    def estimate(self, answers: ArrayLike) -> CheckedEstimate:
        """Count the hidden positives, and judge the threshold.

        Parameters
        ----------
        answers : array of shape (n,)
            The true classes of `rows`, in that order: 1 or 0, True or False, "yes" or "no". NaN
            or None is a row that nobody looked at. To skip rows for how they look skews the count.
        """
        record = self._ledger(answers)
        if record.is_scattered:
            warnings.warn(SCATTERED, stacklevel=2)
        ranking = self._findings.ranking
        checked = estimate_from_checks(ranking, record)
        figures = checked.figures
        n_unlabelled = ranking.labels.n_unlabelled
        return CheckedEstimate(
            prior=figures.count.value / n_unlabelled,
            interval=(figures.count.low / n_unlabelled, figures.count.high / n_unlabelled),
            precision=figures.precision.value,
            precision_interval=(figures.precision.low, figures.precision.high),
            recall=figures.recall.value,
            recall_interval=(figures.recall.low, figures.recall.high),
            contradicts_random_labelling=checked.contradicts_random_labelling,
            p_value=checked.p_value,
            n_answers=record.n_planned,
        )

    def _ledger(self, answers: ArrayLike) -> Ledger:
        """Return that of the assessed rows. The draws share a ranking, and make one round."""
        values = read_answers(self._in_order(answers), len(self._drawn), "answers")
        _check_answers(values)
        earlier = self._findings.ledger
        all_answers = earlier.answers.copy()
        all_answers[self._drawn] = values

        effort = self._effort
        chances = np.zeros(len(effort))  # of being drawn and answered
        undrawn = np.ones(len(effort))  # the chance of having been passed over so far
        is_scattered = False
        ends = np.cumsum([len(draw.rows) for draw in self._draws])
        for draw, own in zip(self._draws, np.split(values, ends[:-1]), strict=True):
            places = np.flatnonzero(~np.isnan(own))
            in_draw = np.minimum(effort * np.max(draw.chances / effort[draw.rows]), 1)
            chances += undrawn * in_draw * len(places) / len(own)
            undrawn *= 1 - in_draw
            is_scattered |= ledger.are_scattered(places)

        labels = self._findings.ranking.labels
        is_answered = labels.candidates & ~np.isnan(all_answers)
        covered = ~labels.labelled | earlier.covered  # one that was labelled since is settled
        round = Round(covered, labels.candidates, chances * is_answered, is_scattered)
        return Ledger(all_answers, (*earlier.rounds, round))

    @property
    def _effort(self) -> np.ndarray:
        ranking = self._findings.ranking
        candidates = ranking.labels.candidates
        effort = np.zeros(len(candidates))
        effort[candidates] = ledger.effort_of(ranking.expected[candidates])
        return effort * ranking.labels.weights

    def _in_order(self, answers: ArrayLike) -> ArrayLike:
        """A Series with just the index labels of the planned rows may have them in any order."""
        if not isinstance(answers, pd.Series) or self._given.names is None:
            return answers
        labels = self._given.names[self.rows]
        names_the_rows = answers.index.is_unique and set(answers.index) == set(labels)
        return answers.loc[labels] if names_the_rows else answers

    def __repr__(self) -> str:
        return f"<CheckPlan of {len(self._drawn)} rows>"


def _check_answers(values: np.ndarray) -> None:
    places = np.flatnonzero(~np.isnan(values))
    if len(places) == 0:
        raise ValueError("None of the rows has an answer yet.")
    if ledger.noes_seem_left_out(places, values[places], any_empty=len(places) < len(values)):
        raise ValueError(
            "Nearly all the answers are yes, and the others are missing. Does a missing answer "
            "mean no? Then give 0 for it: NaN is a row that nobody looked at."
        )
