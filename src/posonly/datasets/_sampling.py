"""Draw P and U of given sizes from a source, as Calvo et al. 2012 do."""

from typing import NamedTuple

import numpy as np

from posonly.datasets.sources import Source


class Problem(NamedTuple):
    rows: np.ndarray  # of the source
    labelled: np.ndarray
    positive: np.ndarray


class Sampler:
    def __init__(self, source: Source) -> None:
        self._exact = source.likelihoods is not None
        if source.likelihoods is not None:
            self._cumulative = np.cumsum(source.likelihoods, axis=1)
        else:
            self._members = np.flatnonzero(~source.classes()), np.flatnonzero(source.classes())

    def draw(
        self, n_labelled: int, n_unlabelled: int, prior: float, rng: np.random.Generator
    ) -> Problem:
        """From rows, U has exactly its share of positives, and none of P's."""
        if self._exact:
            n_hidden = int(rng.binomial(n_unlabelled, prior))
            sizes = n_unlabelled - n_hidden, n_labelled + n_hidden
            negatives, positives = (
                np.searchsorted(cumulative, rng.random(size) * cumulative[-1])
                for cumulative, size in zip(self._cumulative, sizes, strict=True)
            )
        else:
            n_hidden = round(prior * n_unlabelled)
            shuffled = rng.permutation(self._members[1])
            known, others = shuffled[:n_labelled], shuffled[n_labelled:]
            positives = np.concatenate([known, _take(others, n_hidden, rng)])
            negatives = _take(self._members[0], n_unlabelled - n_hidden, rng)
        place = np.arange(n_labelled + n_unlabelled)
        rows = np.concatenate([positives, negatives])
        return Problem(rows, place < n_labelled, place < n_labelled + n_hidden)


def _take(pool: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Rows repeat only once all have been used."""
    if count <= len(pool):
        return rng.choice(pool, count, replace=False)
    return np.concatenate([pool, rng.choice(pool, count - len(pool))])
