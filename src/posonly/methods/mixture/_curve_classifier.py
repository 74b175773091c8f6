"""What DEDPUL and PULSCAR share: out-of-fold scores, and a curve from them to probabilities."""

from abc import abstractmethod

import numpy as np
from sklearn.base import BaseEstimator

from posonly._utils import Matrix, Seed, generator
from posonly.methods import CountsPositives, NumericPUClassifier
from posonly.methods.mixture._base import untied_log_odds
from posonly.methods.mixture._scorer import check_scorer, cross_fit
from posonly.prior import Mixture


class CurveClassifier(CountsPositives, NumericPUClassifier):
    """A variant supplies `_unmix`."""

    _least_rows = 2

    def __init__(
        self, *, estimator: BaseEstimator | None = None, random_state: Seed = None
    ) -> None:
        self.estimator = estimator
        self.random_state = random_state

    @abstractmethod
    def _unmix(self, log_odds: np.ndarray, labelled: np.ndarray, weights: np.ndarray) -> Mixture:
        """Find the prior and the curve from out-of-fold scores."""

    def _check_parameters(self) -> None:
        check_scorer(self.estimator)

    def _fit(self, X: Matrix, labelled: np.ndarray, weights: np.ndarray) -> None:
        self._scorer = cross_fit(self.estimator, X, labelled, weights, generator(self.random_state))
        self._mixture = self._unmix(self._scorer.out_of_fold, labelled, weights)
        self._record_prior(self._mixture.prior, labelled, weights)
        self._record_out_of_fold(self._decision(self._scorer.out_of_fold))

    def _decide(self, X: Matrix) -> np.ndarray:
        return self._decision(self._scorer.log_odds(X))

    def _decision(self, scores: np.ndarray) -> np.ndarray:
        return untied_log_odds(self._mixture.probability(scores), scores)
