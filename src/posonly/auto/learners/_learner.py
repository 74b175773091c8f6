"""What the blend asks of a learner."""

from typing import TYPE_CHECKING, Protocol

import numpy as np

from posonly.model_selection import Split

if TYPE_CHECKING:
    from posonly.preprocessing import FeatureBlocks


class Learner(Protocol):
    """A model of P against U.

    Its scores are higher for P, and may be on any scale: the blend standardises them, and adds
    them up as it would log odds. The Bayesian learners share their counts, so they come as one
    group instead (`BayesLearners`).
    """

    name: str  # as shown in `weights_` and `explain()`

    def fit(
        self,
        X: "FeatureBlocks",
        labelled: np.ndarray,
        weights: np.ndarray,
        splits: list[Split],
        seed: int,
    ) -> np.ndarray:
        """Learn, and return a score for each row from a model that did not see its label.

        Each row is in the `test` of one of `splits`. A learner with a cheaper way to leave rows
        out may ignore them.
        """

    def score(self, X: "FeatureBlocks") -> np.ndarray:
        """Score new rows, on the same scale."""
