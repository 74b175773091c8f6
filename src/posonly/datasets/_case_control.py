"""The case-control scheme: P and U are drawn apart, in given sizes (Calvo et al. 2012)."""

from dataclasses import dataclass

import numpy as np

from posonly._utils import InputError
from posonly.datasets._sample import Sample
from posonly.datasets.sources import Source


@dataclass(frozen=True)
class CaseControl:
    n_labelled: int
    n_unlabelled: int
    prior: float

    def sample(self, source: Source, rng: np.random.Generator) -> Sample:
        if source.likelihoods is None:
            positives, negatives = self._from_rows(source.classes(), rng)
        else:
            positives, negatives = self._from_distribution(source.likelihoods, rng)
        rows = np.concatenate([positives, negatives])
        place = np.arange(len(rows))
        return Sample(rows, place < self.n_labelled, place < len(positives))

    def _from_distribution(
        self, likelihoods: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        n_hidden = int(rng.binomial(self.n_unlabelled, self.prior))
        negatives = _draw_states(likelihoods[0], self.n_unlabelled - n_hidden, rng)
        positives = _draw_states(likelihoods[1], self.n_labelled + n_hidden, rng)
        return positives, negatives

    def _from_rows(
        self, positive: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """U has exactly its share of positives, and none of P's."""
        n_hidden = round(self.prior * self.n_unlabelled)
        n_negatives = self.n_unlabelled - n_hidden
        self._check_supply(positive, n_negatives)
        shuffled = rng.permutation(np.flatnonzero(positive))
        known = shuffled[: self.n_labelled]
        hidden = _take(shuffled[self.n_labelled :], n_hidden, rng)
        negatives = _take(np.flatnonzero(~positive), n_negatives, rng)
        return np.concatenate([known, hidden]), negatives

    def _check_supply(self, positive: np.ndarray, n_negatives: int) -> None:
        has_positives = np.count_nonzero(positive)
        has_negatives = len(positive) - has_positives
        if self.n_labelled >= has_positives:
            raise InputError(
                f"n_labelled: {self.n_labelled} is too many, since the source has {has_positives} "
                f"positives and U needs some. The most is {has_positives - 1}."
            )
        if n_negatives > has_negatives:
            raise InputError(
                f"n_unlabelled: U needs {n_negatives} negatives, and the source has "
                f"{has_negatives}. The most is {int(has_negatives / (1 - self.prior))}."
            )


def _draw_states(likelihoods: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    cumulative = np.cumsum(likelihoods)
    return np.searchsorted(cumulative, rng.random(count) * cumulative[-1])


def _take(pool: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Rows repeat only once all have been used."""
    if count <= len(pool):
        return rng.choice(pool, count, replace=False)
    return np.concatenate([pool, rng.choice(pool, count - len(pool))])
