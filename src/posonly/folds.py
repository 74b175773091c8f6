"""Folds and hold-outs that keep known positives on both sides, and fitting out of fold."""

from collections.abc import Callable, Iterable
from itertools import accumulate, pairwise
from typing import NamedTuple, TypeVar

import numpy as np

Model = TypeVar("Model")


class Split(NamedTuple):
    train: np.ndarray
    test: np.ndarray


class Folds:
    """One random division of all rows, P and U alike.

    `known` and `unlabelled` hold each fold's rows of P and of U. `order` lists all rows, fold by
    fold, and `bounds` says where in it each fold starts. Rows with the same number in `groups`,
    which count from 0, share a fold.
    """

    def __init__(
        self,
        labelled: np.ndarray,
        n_folds: int,
        rng: np.random.Generator,
        groups: np.ndarray | None = None,
    ) -> None:
        if groups is None:
            self.known = _deal_shuffled(np.flatnonzero(labelled), n_folds, rng)
            self.unlabelled = _deal_shuffled(np.flatnonzero(~labelled), n_folds, rng)
        else:
            # Dealing in the order of the share known spreads both P and U.
            share_known = np.bincount(groups, labelled) / np.bincount(groups)
            fold_of_row = deal(share_known, rng.random(len(share_known)), n_folds)[groups]
            in_folds = [fold_of_row == fold for fold in range(n_folds)]
            self.known = [np.flatnonzero(in_fold & labelled) for in_fold in in_folds]
            self.unlabelled = [np.flatnonzero(in_fold & ~labelled) for in_fold in in_folds]
        held_out = [np.concatenate(fold) for fold in zip(self.known, self.unlabelled, strict=True)]
        self.order = np.concatenate(held_out)
        self.bounds = bounds_of(held_out)

    def held_out(self) -> list[np.ndarray]:
        return [self.order[start:stop] for start, stop in pairwise(self.bounds)]

    def splits(self) -> list[Split]:
        splits = []
        for start, stop in pairwise(self.bounds):
            train = np.concatenate([self.order[:start], self.order[stop:]])
            splits.append(Split(train, self.order[start:stop]))
        return splits


def deal(strata: np.ndarray, turns: np.ndarray, n_folds: int) -> np.ndarray:
    """Return a fold for each item. They are dealt like cards, by stratum and then by turn.

    No two items may have the same turn.
    """
    by_turn = np.argsort(turns)  # these two sorts take less than half of the time of `lexsort`
    order = by_turn[np.argsort(strata[by_turn], kind="stable")]
    folds = np.empty_like(order)
    folds[order] = np.arange(len(order)) % n_folds
    return folds


def _deal_shuffled(rows: np.ndarray, n_folds: int, rng: np.random.Generator) -> list[np.ndarray]:
    shuffled = rng.permutation(rows)
    return [shuffled[fold::n_folds] for fold in range(n_folds)]


def repeated_known_folds(
    labelled: np.ndarray, n_folds: int, n_repeats: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Return the folds of several divisions of P alone, which is all that recall needs."""
    known = np.flatnonzero(labelled)
    n_folds = min(n_folds, len(known))
    return [fold for _ in range(n_repeats) for fold in _deal_shuffled(known, n_folds, rng)]


def bounds_of(samples: list[np.ndarray]) -> np.ndarray:
    """Return where each sample starts when they are laid end to end, and where the last ends."""
    return np.array([0, *accumulate(map(len, samples))])


def cross_fit(
    splits: Iterable[Split],
    fit: Callable[[np.ndarray], Model],
    score: Callable[[Model, np.ndarray], np.ndarray],
    map_folds: Callable[..., Iterable] = map,
) -> tuple[list[Model], np.ndarray]:
    """Return each fold's model, and every row's score from the model that did not see it.

    `fit` gets the positions of the training rows, and `score` a model with those of its test rows.
    `map_folds` may work on several folds at once.
    """

    def fit_and_score(split: Split) -> tuple[Model, np.ndarray, np.ndarray]:
        train, test = split
        model = fit(train)
        return model, test, score(model, test)

    models, positions, scores = zip(*map_folds(fit_and_score, splits), strict=True)
    return list(models), np.concatenate(scores, dtype=float)[np.argsort(np.concatenate(positions))]


def draw_share(positions: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Draw `share` of two or more positions, but at least one, and never all."""
    count = max(round(share * len(positions)), 1)
    count = min(count, len(positions) - 1)
    return rng.choice(positions, count, replace=False)


def hold_out(labelled: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Mark `share` of P and of U. Given two rows of each, both sides get at least one."""
    held = np.zeros(len(labelled), dtype=bool)
    for side in (labelled, ~labelled):
        held[draw_share(np.flatnonzero(side), share, rng)] = True
    return held
