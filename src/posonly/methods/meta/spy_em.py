"""Spy-EM."""

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator

from posonly._utils import Seed, check_between, check_count, generator
from posonly.methods.meta._base import MetaClassifier
from posonly.methods.meta._choice import estimator_or_network
from posonly.methods.meta._learner import BaseLearner, Model, Trainer
from posonly.model_selection import draw_share


class SpyEMClassifier(MetaClassifier):
    """Find reliable negatives with the help of spies, then run EM (Liu et al. 2002).

    Probabilities are for a row drawn like all rows.

    Parameters
    ----------
    estimator : classifier or None
        It needs `predict_proba` and `sample_weight`. None uses naive Bayes or TAN.
    structure, n_bins
        As in `PositiveBayesClassifier`; used when `estimator` is None.
    spy_share : float
        The share of P hidden in U.
    noise : float
        The share of spies allowed below the threshold for reliable negatives.
    n_spy_iterations, n_iterations : int
        EM iterations before and after the reliable negatives are found.
    stop_early : bool
        Keep the last model before the estimated error first rises.
    random_state : int, generator or None

    Attributes
    ----------
    reliable_negatives_ : boolean array of shape (n_rows,)
        If no row is below the threshold, the lowest of U is taken.
    prior_, overall_prior_ : float
        The mean posterior of the unlabelled rows, and the share of all rows that it implies.

    Examples
    --------
    >>> X, s = [["a"]] * 30 + [["b"]] * 20, [1] * 10 + [0] * 40
    >>> SpyEMClassifier(random_state=0).fit(X, s).predict([["a"], ["b"]])
    array([1, 0])
    """

    def __init__(
        self,
        *,
        estimator: BaseEstimator | None = None,
        structure: str = "naive",
        spy_share: float = 0.1,
        noise: float = 0.15,
        n_spy_iterations: int = 2,
        n_iterations: int = 4,
        stop_early: bool = False,
        n_bins: int = 5,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.structure = structure
        self.spy_share = spy_share
        self.noise = noise
        self.n_spy_iterations = n_spy_iterations
        self.n_iterations = n_iterations
        self.stop_early = stop_early
        self.n_bins = n_bins
        self.random_state = random_state

    def _make_learner(self) -> BaseLearner:
        return estimator_or_network(self.estimator, self.structure, self.n_bins, self.random_state)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_between("spy_share", self.spy_share, 0, 1)
        check_between("noise", self.noise, 0, 1)
        check_count("n_spy_iterations", self.n_spy_iterations, 0)
        check_count("n_iterations", self.n_iterations, 0)
        if not self._make_learner().gives_log_odds:
            raise ValueError("Spy-EM needs an estimator with predict_proba.")

    def _fit(self, X: object, labelled: np.ndarray, weights: np.ndarray) -> None:
        trainer = self._learner.trainer(X)
        self.reliable_negatives_ = self._find_reliable_negatives(trainer, X, labelled)
        model = trainer.fit(labelled, self.reliable_negatives_)
        scores = model.log_odds(X)
        for _ in range(self.n_iterations):
            next_model = _em_step(trainer, labelled, scores)
            next_scores = next_model.log_odds(X)
            if self.stop_early and error_change(scores > 0, next_scores > 0, labelled) > 0:
                break
            model = next_model
            scores = next_scores
        self._model = model
        self._record_prior(expit(scores[~labelled]).mean(), labelled, weights)

    def _find_reliable_negatives(
        self, trainer: Trainer, X: object, labelled: np.ndarray
    ) -> np.ndarray:
        spies = draw_share(np.flatnonzero(labelled), self.spy_share, generator(self.random_state))
        still_labelled = labelled.copy()
        still_labelled[spies] = False
        scores = trainer.fit(still_labelled).log_odds(X)
        for _ in range(self.n_spy_iterations):
            scores = _em_step(trainer, still_labelled, scores).log_odds(X)

        # The spy's own score: a quantile that is the same for posteriors and for log odds.
        threshold = np.sort(scores[spies])[int(self.noise * len(spies))]
        reliable = ~labelled & (scores < threshold)
        if not reliable.any():
            lowest_unlabelled = np.argmin(np.where(labelled, np.inf, scores))
            reliable[lowest_unlabelled] = True
        return reliable

    def _decide(self, X: object) -> np.ndarray:
        return self._model.log_odds(X)


def _em_step(trainer: Trainer, labelled: np.ndarray, log_odds: np.ndarray) -> Model:
    """Refit with the labelled rows as positives, and the rest weighted by their posteriors."""
    return trainer.fit(np.where(labelled, 1.0, expit(log_odds)))


def error_change(before: np.ndarray, after: np.ndarray, labelled: np.ndarray) -> float:
    """Estimate how the error changes between two models' calls."""
    share_before = before[~labelled].mean()
    share_after = after[~labelled].mean()
    more_missed = before[labelled].mean() - after[labelled].mean()
    return float(share_after - share_before + 2 * more_missed * share_before)
