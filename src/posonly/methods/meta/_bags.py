"""The samples that PU bagging learns from."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np


class Bag(NamedTuple):
    positions: np.ndarray  # among all rows
    weights: np.ndarray  # with the same total in P as in U


def draw_bags(
    labelled: np.ndarray,
    weights: np.ndarray,
    *,
    n_bags: int,
    n_draws: int,
    as_repeats: bool,
    rng: np.random.Generator,
) -> Iterator[Bag]:
    """Yield all of P with `n_draws` rows of U, drawn by weight and with replacement.

    Each row of U is barred from one bag, so that none is in all of them. With `as_repeats`, rows
    are repeated in place of being weighted.
    """
    known = np.flatnonzero(labelled)
    unlabelled = np.flatnonzero(~labelled)
    barred_from = rng.permutation(len(unlabelled)) % n_bags
    positives = Bag(known, weights[known])
    weight_per_draw = positives.weights.sum() / n_draws
    for number in range(n_bags):
        allowed = unlabelled[barred_from != number]
        chances = weights[allowed] / weights[allowed].sum()
        drawn, counts = np.unique(rng.choice(allowed, n_draws, p=chances), return_counts=True)
        halves = [positives, Bag(drawn, counts * weight_per_draw)]
        if as_repeats:
            halves = [_repeated(half, max(len(known), n_draws), rng) for half in halves]
        yield Bag(*map(np.concatenate, zip(*halves, strict=True)))


def _repeated(bag: Bag, size: int, rng: np.random.Generator) -> Bag:
    """Return `size` rows of weight 1, each within one copy of its share (systematic sampling)."""
    ends = np.cumsum(bag.weights)
    marks = (np.arange(size) + rng.random()) / size * ends[-1]
    return Bag(bag.positions[np.searchsorted(ends[:-1], marks)], np.ones(size))
