"""The wrapper's PNB and PTAN models. Only their calls are counted, so none is kept."""

import numpy as np

from posonly.methods.bayes.kernels._candidate_calls import weight_called
from posonly.methods.bayes.kernels._candidate_tables import Evidence, edge_weights
from posonly.methods.bayes.kernels._information import mutual_information
from posonly.methods.bayes.kernels._lanes import LANES
from posonly.methods.bayes.kernels._layout import Layout
from posonly.methods.bayes.kernels._tables import laplace_tables, totals
from posonly.methods.bayes.kernels._trees import spanning_trees
from posonly.preprocessing import Coded


class Candidates:
    """The models of several samples of P against one U, at any priors.

    `known` has the counts of each sample, (n_cells, n_samples), and `unlabelled` those of U.
    """

    def __init__(self, known: np.ndarray, unlabelled: np.ndarray, layout: Layout) -> None:
        positive = laplace_tables(known, layout)
        self._layout = layout
        self._n_samples = known.shape[1]
        self._evidence = Evidence(positive, unlabelled.ravel(), totals(unlabelled, layout).item())
        self._has_trees = len(layout.pairs) > 0
        if self._has_trees:
            self._positive_information = mutual_information(positive, layout)

    def weight_called(
        self, priors: np.ndarray, rows: Coded, weights: np.ndarray, bounds: np.ndarray
    ) -> np.ndarray:
        """Return (n_priors, n_samples): the weight of the rows that each model calls positive.

        The rows between two bounds get that sample's models. None may have an unseen value.
        """
        called = np.empty((len(priors), self._n_samples))
        for first in range(0, len(priors), LANES):
            wanted = priors[first : first + LANES]
            lanes = np.full((1, LANES), wanted[-1])
            lanes[0, : len(wanted)] = wanted
            parents = self._parents(lanes)
            by_sample = weight_called(
                self._evidence, lanes, parents, self._layout, rows.codes, weights, bounds
            )
            called[first : first + LANES] = by_sample.T[: len(wanted)]
        return called

    def _parents(self, priors: np.ndarray) -> np.ndarray:
        layout = self._layout
        n_models = self._n_samples * LANES
        if not self._has_trees:
            return np.full((n_models, len(layout.sizes)), -1, dtype=np.int64)
        weights = edge_weights(self._evidence, self._positive_information, priors, layout)
        return spanning_trees(weights.reshape(-1, n_models), layout)
