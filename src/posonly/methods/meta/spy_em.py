"""Spy-EM."""

from typing import Any

import numpy as np
from scipy.special import expit

from posonly._utils import Seed, check_between, check_count, generator
from posonly.methods.meta._weighted import OverBaseClassifier


class SpyEMClassifier(OverBaseClassifier):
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
        estimator: Any = None,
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

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_between("spy_share", self.spy_share, 0, 1)
        check_between("noise", self.noise, 0, 1)
        check_count("n_spy_iterations", self.n_spy_iterations, 0)
        check_count("n_iterations", self.n_iterations, 0)
        if self.estimator is not None and not hasattr(self.estimator, "predict_proba"):
            raise ValueError("Spy-EM needs an estimator with predict_proba.")

    def _fit(self, X: Any, labelled: np.ndarray) -> None:
        learner = self._learner(X)
        self.reliable_negatives_ = self._reliable_negatives(learner, X, labelled)
        model = learner.fit(labelled, self.reliable_negatives_)
        scores = model.log_odds(X)
        for _ in range(self.n_iterations):
            following = learner.fit(np.where(labelled, 1.0, expit(scores)))
            following_scores = following.log_odds(X)
            if self.stop_early and error_change(scores > 0, following_scores > 0, labelled) > 0:
                break
            model, scores = following, following_scores
        self._model = model
        self._record_prior(expit(scores[~labelled]).mean(), labelled)

    def _reliable_negatives(self, learner: Any, X: Any, labelled: np.ndarray) -> np.ndarray:
        known = np.flatnonzero(labelled)
        n_spies = min(max(round(self.spy_share * len(known)), 1), len(known) - 1)
        spies = generator(self.random_state).choice(known, n_spies, replace=False)
        fixed = labelled.copy()
        fixed[spies] = False
        scores = learner.fit(fixed).log_odds(X)
        for _ in range(self.n_spy_iterations):
            scores = learner.fit(np.where(fixed, 1.0, expit(scores))).log_odds(X)
        # The spy's own score: a quantile that is the same for posteriors and for log odds.
        threshold = np.sort(scores[spies])[int(self.noise * n_spies)]
        reliable = ~labelled & (scores < threshold)
        if not reliable.any():
            reliable[np.argmin(np.where(labelled, np.inf, scores))] = True
        return reliable


def error_change(before: np.ndarray, after: np.ndarray, labelled: np.ndarray) -> float:
    """Estimate how the error changes between two models' calls."""
    share_before, share_after = before[~labelled].mean(), after[~labelled].mean()
    more_missed = before[labelled].mean() - after[labelled].mean()
    return float(share_after - share_before + 2 * more_missed * share_before)
