"""Random Bayesian networks over binary variables, with every state enumerated."""

from pathlib import Path

import numpy as np
from pydantic import Field

from posonly.datasets import Source
from posonly.datasets.sources._definition import Definition


def _reaches(arcs: np.ndarray, start: int) -> np.ndarray:
    reached = np.arange(len(arcs)) == start
    while ((grown := reached | arcs[reached].any(axis=0)) != reached).any():
        reached = grown
    return reached


def random_dag(n: int, max_parents: int, rng: np.random.Generator) -> np.ndarray:
    """Return `arcs[parent, child]`, uniform over connected DAGs (Ide and Cozman 2002)."""
    arcs = np.eye(n, k=1, dtype=bool)
    for _ in range(6 * n * n):
        i, j = rng.choice(n, 2, replace=False)
        if arcs[i, j]:
            arcs[i, j] = False
            arcs[i, j] = not _reaches(arcs | arcs.T, i)[j]
        elif arcs[:, j].sum() < max_parents and not _reaches(arcs, j)[i]:
            arcs[i, j] = True
    return arcs


class Network(Definition):
    """The class is a further parent of every variable, outside `max_parents`."""

    max_parents: int = Field(ge=1)
    n_variables: int = Field(15, ge=2, le=20)
    seed: int = Field(0, ge=0)

    def load(self, paths: dict[str, Path]) -> Source:
        n = self.n_variables
        rng = np.random.default_rng([self.seed, n, self.max_parents])
        arcs = random_dag(n, self.max_parents, rng)
        states = (np.arange(2**n)[:, None] >> np.arange(n) & 1).astype(np.uint8)
        likelihoods = np.ones((2, 2**n))
        for child in range(n):
            parents = np.flatnonzero(arcs[:, child])
            table = rng.dirichlet([1, 1], size=(2, 2 ** len(parents)))
            likelihoods *= table[
                :, states[:, parents] @ 2 ** np.arange(len(parents)), states[:, child]
            ]
        return Source(states, likelihoods=likelihoods)
