"""What uPU and nnPU share: descending a risk until it stops falling on held-out rows."""

from abc import abstractmethod

import numpy as np

from posonly._utils import Matrix, check_between, check_choice
from posonly.methods.mixture import prior_or_estimate
from posonly.methods.risk._base import NetworkClassifier, against_unlabelled
from posonly.methods.risk._losses import LOSSES, risk
from posonly.methods.risk._samples import Samples
from posonly.model_selection import hold_out

_WARM_UP_EPOCHS = 3
_PATIENCE = 20  # epochs without a lower held-out risk


class RiskMinimiser(NetworkClassifier):
    """A variant has these parameters too, and supplies `_slopes`."""

    loss: str
    holdout: float

    @abstractmethod
    def _slopes(
        self, scores: np.ndarray, positive: np.ndarray, unlabelled: np.ndarray
    ) -> np.ndarray:
        """Return the derivative, by each score, of what is descended in this batch."""

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("loss", self.loss, LOSSES)
        if self.holdout != 0:
            check_between("holdout", self.holdout, 0, 1)

    def _train(self, X: Matrix, samples: Samples, rng: np.random.Generator) -> float:
        prior = prior_or_estimate(self.prior, X, samples.labelled, samples.weights, rng)
        self._minimise(samples, prior, rng)
        return prior

    def _minimise(self, samples: Samples, prior: float, rng: np.random.Generator) -> None:
        def slopes(scores: np.ndarray, batch: Samples) -> np.ndarray:
            return self._slopes(scores, prior * batch.known, batch.unlabelled)

        validation = None
        if self.holdout:
            held = hold_out(samples.labelled, self.holdout, rng)
            validation = samples.where(held)
            samples = samples.where(~held)

        # From a flat start, the sigmoid loss may settle on calling every row the larger class.
        warm_up = self._new_optimiser()
        for _ in range(_WARM_UP_EPOCHS):
            self._run_epoch(samples, against_unlabelled(0.5), warm_up, rng)

        optimiser = self._new_optimiser()
        least_risk = np.inf
        for epoch in range(1, self.max_epochs + 1):
            self._run_epoch(samples, slopes, optimiser, rng)
            held_out_risk = self._held_out_risk(validation, prior) if validation else -np.inf
            if held_out_risk <= least_risk:
                least_risk = held_out_risk
                best_parameters = self._network.parameters.copy()
                self.n_epochs_ = epoch
            elif epoch - self.n_epochs_ >= _PATIENCE:
                break
        self._network.parameters = best_parameters

    def _held_out_risk(self, validation: Samples, prior: float) -> float:
        """By the sigmoid loss: it is bounded, so that a few rows cannot drive the estimate."""
        scores = self._scores(validation.rows)
        return sum(risk(scores, prior * validation.known, validation.unlabelled, "sigmoid"))
