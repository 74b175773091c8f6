"""Ridge regression, whose scores for a left-out row or entity have a closed form.

RidgeCV leaves out only single rows, and holds the whole design in memory several times.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from sklearn.utils import gen_batches

from posonly.auto.learners._learner import Training

BATCH_ROWS = 20_000  # of the design, in memory at once
_LARGEST_ENTITY = 100  # the closed form takes time in the cube of an entity's rows

Design = Callable[[np.ndarray], np.ndarray]  # from positions to those rows of the design


class Solution(NamedTuple):
    """In the Gram matrix's eigenvectors, each penalty is only another scaling."""

    penalties: Sequence[float]
    eigenvectors: np.ndarray
    shrinkage: np.ndarray  # (n_eigenvectors, n_penalties)
    coefficients: np.ndarray  # (n_columns, n_penalties)


class Equations(NamedTuple):
    gram: np.ndarray
    moment: np.ndarray

    @classmethod
    def of(
        cls, design_of: Design, target: np.ndarray, weights: np.ndarray, rows: np.ndarray
    ) -> "Equations":
        gram = np.zeros(())
        moment = np.zeros(())
        for batch in _batches(rows):
            design = design_of(batch)
            rooted = design * np.sqrt(weights[batch, None])
            gram = gram + rooted.T @ rooted
            moment = moment + (weights[batch] * target[batch]) @ design
        return cls(gram, moment)

    def without(self, part: "Equations") -> "Equations":
        return Equations(self.gram - part.gram, self.moment - part.moment)

    def solve(self, penalties: Sequence[float]) -> Solution:
        eigenvalues, eigenvectors = np.linalg.eigh(self.gram)
        shrinkage = 1 / (np.maximum(eigenvalues, 0)[:, None] + penalties)
        coefficients = eigenvectors @ ((self.moment @ eigenvectors)[:, None] * shrinkage)
        return Solution(penalties, eigenvectors, shrinkage, coefficients)


def scores_left_out(
    design_of: Design,
    target: np.ndarray,
    training: Training,
    equations: Equations,
    solution: Solution,
) -> np.ndarray:
    """Return (n_rows, n_penalties), each row's from a fit to the other entities."""
    entities = _entities(training)
    scores = np.empty((len(target), len(solution.penalties)))
    if _has_closed_form(entities):
        for members in _entities_of_one_size(entities):
            scores[members] = _without_own(design_of, target, training.weights, members, solution)
        return scores

    for _, test in training.splits:
        others = equations.without(Equations.of(design_of, target, training.weights, test))
        coefficients = others.solve(solution.penalties).coefficients
        for batch in _batches(test):
            scores[batch] = design_of(batch) @ coefficients
    return scores


def left_out_together(training: Training) -> np.ndarray:
    """Number the sets of rows that `scores_left_out` leaves out at once."""
    entities = _entities(training)
    if _has_closed_form(entities):
        return entities
    folds = np.empty(len(entities), dtype=np.intp)
    for number, (_, test) in enumerate(training.splits):
        folds[test] = number
    return folds


def _entities(training: Training) -> np.ndarray:
    return np.arange(len(training.labelled)) if training.entities is None else training.entities


def _has_closed_form(entities: np.ndarray) -> bool:
    return bool(np.bincount(entities).max() <= _LARGEST_ENTITY)


def _batches(rows: np.ndarray, size: int = BATCH_ROWS) -> Iterator[np.ndarray]:
    for part in gen_batches(len(rows), size):
        yield rows[part]


def _entities_of_one_size(entities: np.ndarray) -> Iterator[np.ndarray]:
    """Yield batches of positions, of shape (n_entities, size)."""
    by_entity = np.argsort(entities, kind="stable")
    sizes = np.bincount(entities)[entities[by_entity]]
    for size in np.unique(sizes):
        yield from _batches(by_entity[sizes == size].reshape(-1, size), BATCH_ROWS // size)


def _without_own(
    design_of: Design,
    target: np.ndarray,
    weights: np.ndarray,
    members: np.ndarray,
    solution: Solution,
) -> np.ndarray:
    """If H is an entity's block of the hat matrix, leaving it out divides its errors by 1 - H."""
    n_entities, size = members.shape
    design = design_of(members.ravel())
    rotated = (design @ solution.eigenvectors).reshape(n_entities, size, -1)
    fitted = (design @ solution.coefficients).reshape(n_entities, size, -1)
    errors = fitted - target[members, None]
    for penalty, shrinkage in enumerate(solution.shrinkage.T):
        hat = (rotated * shrinkage) @ rotated.mT * weights[members][:, None]
        errors[..., [penalty]] = np.linalg.solve(np.eye(size) - hat, errors[..., [penalty]])
    return target[members, None] + errors
