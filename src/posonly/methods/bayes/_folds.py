"""Cross-validation by subtracting counts."""

import numpy as np

from posonly.methods.bayes.kernels import Counter
from posonly.methods.bayes.positive import positive_networks
from posonly.preprocessing import Coded


def deal(rows: np.ndarray, n_folds: int, rng: np.random.Generator) -> list[np.ndarray]:
    shuffled = rng.permutation(rows)
    return [shuffled[fold::n_folds] for fold in range(n_folds)]


class Folds:
    """Folds of P and U, and the counts of what remains without each."""

    def __init__(self, labelled: np.ndarray, n_folds: int, rng: np.random.Generator) -> None:
        self.known = deal(np.flatnonzero(labelled), n_folds, rng)
        self.unlabelled = deal(np.flatnonzero(~labelled), n_folds, rng)
        held_out = [np.concatenate(fold) for fold in zip(self.known, self.unlabelled, strict=True)]
        self.order = np.concatenate(held_out)
        self.bounds = np.cumsum([0, *map(len, held_out)])

    def training_counts(self, counter: Counter) -> tuple[np.ndarray, np.ndarray]:
        known, unlabelled = counter.count(self.known), counter.count(self.unlabelled)
        return known.sum(axis=1)[:, None] - known, unlabelled.sum(axis=1)[:, None] - unlabelled

    def log_odds(self, rows: Coded, counter: Counter, prior: float) -> np.ndarray:
        """Return out-of-fold scores of PNB or PTAN, in the rows' own order."""
        counts = self.training_counts(counter)
        networks = positive_networks(*counts, np.array([prior]), counter.layout)
        scores = np.empty(len(self.order))
        scores[self.order] = networks.log_odds_by_sample(rows.rows(self.order), self.bounds)[0]
        return scores
