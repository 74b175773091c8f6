"""What the wrapper needs to know of each training prior."""

import numpy as np

from posonly.methods.bayes._positive_networks import positive_networks
from posonly.methods.bayes.kernels import (
    Counter,
    Networks,
    bounds_of,
    build_networks,
    laplace_tables,
    mutual_information,
    negative_tables,
)
from posonly.preprocessing import Coded

# Limits on memory, in floats of one array. Neither moves a result.
_MAX_CELLS_OF_A_BATCH = 10_000_000
_MAX_CELLS_OF_ONE_PRIOR = 25_000_000


class PriorEvaluator:
    """Recall and the share called positive at any training prior, from counts taken once.

    Each fold of P is a sample whose model scores that fold. One more sample holds all of P,
    and its model scores the reference rows. If the counter has weights, those rows need theirs.
    """

    def __init__(
        self,
        rows: Coded,
        labelled: np.ndarray,
        counter: Counter,
        folds: list[np.ndarray],
        reference: Coded,
        reference_weights: np.ndarray | None = None,
    ) -> None:
        self._layout = counter.layout
        n_samples = len(folds) + 1
        if self._layout.starts[-1] * n_samples > _MAX_CELLS_OF_ONE_PRIOR:
            raise ValueError(
                f"The search would hold more than {_MAX_CELLS_OF_ONE_PRIOR:,} counts. "
                "Use structure='naive', fewer columns or a smaller n_repeats."
            )
        self._known, self._unlabelled = counter.count_labels(labelled)

        no_rows = np.empty(0, dtype=np.intp)
        left_out = counter.count([*folds, no_rows])
        self._positive = laplace_tables(self._known - left_out, self._layout)
        self._positive_information = mutual_information(self._positive, self._layout)
        self._unlabelled_by_sample = np.repeat(self._unlabelled, n_samples, axis=1)

        positions = np.concatenate(folds)
        held_out = rows.rows(positions)
        self._scored = Coded(np.hstack([held_out.codes, reference.codes]), rows.sizes)
        self._bounds = np.append(bounds_of(folds), self._scored.shape[0])
        self._scored_weights: np.ndarray | None = None
        if counter.weights is not None:
            self._scored_weights = np.concatenate([counter.weights[positions], reference_weights])

    def evaluate(self, priors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return, for each prior, the mean recall and the share of reference rows called."""
        cells_per_prior = max(self._positive.size, self._scored.shape[0])
        batch_size = max(1, _MAX_CELLS_OF_A_BATCH // cells_per_prior)
        batches = []
        for first in range(0, len(priors), batch_size):
            batches.append(self._shares_called(priors[first : first + batch_size]))
        shares = np.vstack(batches)
        recall = shares[:, :-1].mean(axis=1)
        return recall, shares[:, -1]

    def network(self, prior: float) -> Networks:
        """Return the model of all rows."""
        return positive_networks(self._known, self._unlabelled, np.array([prior]), self._layout)

    def _shares_called(self, priors: np.ndarray) -> np.ndarray:
        """Return (n_priors, n_samples): the share of its rows that each model calls positive."""
        layout = self._layout
        positive = self._positive
        negative = negative_tables(positive, self._unlabelled_by_sample, priors, layout.starts)
        networks = build_networks(positive, negative, priors, layout, self._positive_information)
        called = networks.log_odds_by_sample(self._scored, self._bounds) > 0
        starts = self._bounds[:-1]
        weights = self._scored_weights
        if weights is None:  # whole numbers add up more quickly
            return np.add.reduceat(called, starts, axis=1, dtype=np.int32) / np.diff(self._bounds)
        return np.add.reduceat(called * weights, starts, axis=1) / np.add.reduceat(weights, starts)
