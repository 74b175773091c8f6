"""The two methods of Elkan and Noto 2008."""

from typing import Any

import numpy as np
from scipy.special import expit, log_expit

from posonly._utils import Seed, check_between, check_choice, generator
from posonly.methods.meta._platt import margin_slope, platt_scale
from posonly.methods.meta._weighted import OverBaseClassifier
from posonly.model_selection import hold_out


def label_frequency(g: np.ndarray, labelled: np.ndarray, estimator: str) -> float:
    """Estimate c = P(labelled | positive) from g = P(labelled | x) on validation rows."""
    if estimator == "e1":
        return float(g[labelled].mean())
    return float(g[labelled].sum() / g.sum() if estimator == "e2" else g.max())


class ElkanNotoClassifier(OverBaseClassifier):
    """Learn g(x) = P(labelled | x), and correct it by c = P(labelled | positive).

    The methods of Elkan and Noto 2008. They assume that the known positives are a random sample
    of all positives. Probabilities are for a row drawn like all rows.

    Parameters
    ----------
    estimator : classifier or None
        None uses naive Bayes or TAN. One without `predict_proba`, such as `WeightedLinearSVC`,
        is first fitted with balanced classes and Platt-scaled on the hold-out.
    structure, n_bins
        As in `PositiveBayesClassifier`; used when `estimator` is None.
    copies : {"double", "single"}
        "single" scores g / c. "double" refits with each unlabelled row as both a positive and
        a negative, weighted by (1 - c) / c * g / (1 - g) and its complement.
    corrected : bool
        False weights by g itself. That is wrong, and serves to reproduce Calvo et al. 2012.
    c_estimator : {"e1", "e2", "e3"}
        The mean of g over P; its sum over P over its sum over all rows; or its maximum.
    holdout : float or "auto"
        The share of rows that estimate c; with 0 the training rows do. "auto" is 0 for naive
        Bayes and TAN, and otherwise 0.3.
    random_state : int, generator or None

    Attributes
    ----------
    c_ : float
    prior_, overall_prior_ : float
        The share of positives that `c_` implies among the unlabelled rows, and among all rows.

    Examples
    --------
    >>> X, s = [["a"]] * 400 + [["b"]] * 600, [1] * 200 + [0] * 800
    >>> model = ElkanNotoClassifier().fit(X, s)
    >>> round(model.prior_, 2), round(model.overall_prior_, 2)
    (0.25, 0.4)
    """

    def __init__(
        self,
        *,
        estimator: Any = None,
        structure: str = "naive",
        copies: str = "double",
        corrected: bool = True,
        c_estimator: str = "e1",
        holdout: float | str = "auto",
        n_bins: int = 5,
        random_state: Seed = None,
    ) -> None:
        self.estimator = estimator
        self.structure = structure
        self.copies = copies
        self.corrected = corrected
        self.c_estimator = c_estimator
        self.holdout = holdout
        self.n_bins = n_bins
        self.random_state = random_state

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("copies", self.copies, ("single", "double"))
        check_choice("c_estimator", self.c_estimator, ("e1", "e2", "e3"))
        if self.holdout not in ("auto", 0):
            check_between("holdout", self.holdout, 0, 1)
        if self.copies == "single" and not self.corrected:
            raise ValueError("corrected=False concerns the weights of copies='double'.")

    def _fit(self, X: Any, labelled: np.ndarray) -> None:
        learner = self._learner(X)
        log_odds, validation = self._fit_g(learner, X, labelled)
        g = expit(log_odds)
        self.c_ = max(label_frequency(g[validation], labelled[validation], self.c_estimator), 1e-12)
        hidden_per_known = (1 - self.c_) / self.c_
        self._record_prior(min(hidden_per_known * labelled.sum() / (~labelled).sum(), 1), labelled)
        if self.copies == "single":
            return
        weight = hidden_per_known * np.exp(np.minimum(log_odds, 500)) if self.corrected else g
        # Short of 1, so that an estimator always meets both classes.
        soft_labels = np.where(labelled, 1.0, np.minimum(weight, 1 - 1e-12))
        self._model = learner.fit(soft_labels)
        self._scaling = (1.0, 0.0)
        if not learner.gives_log_odds:
            self._scaling = (margin_slope(self._model.log_odds(X), soft_labels), 0.0)

    def _fit_g(self, learner: Any, X: Any, labelled: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the log odds of being labelled, and which rows may estimate c."""
        automatic = 0.0 if self.estimator is None else 0.3
        share = automatic if self.holdout == "auto" else float(self.holdout)
        training = validation = np.ones(len(labelled), dtype=bool)
        if share:
            validation = hold_out(labelled, share, generator(self.random_state))
            training = ~validation
        positive, negative = labelled & training, ~labelled & training
        if learner.gives_log_odds:
            self._model = learner.fit(positive, negative if share else None)
        else:  # unbalanced, an SVM calls every row unlabelled and learns no direction
            half = training.sum() / 2
            self._model = learner.fit(*(side * half / side.sum() for side in (positive, negative)))
        scores = self._model.log_odds(X)
        self._scaling = (1.0, 0.0)
        if not learner.gives_log_odds:
            self._scaling = platt_scale(scores[validation], labelled[validation])
        return self._scaling[0] * scores + self._scaling[1], validation

    def _decide(self, X: Any) -> np.ndarray:
        log_odds = self._scaling[0] * self._model.log_odds(X) + self._scaling[1]
        return log_expit(log_odds) - np.log(self.c_ / 2) if self.copies == "single" else log_odds

    def _probability(self, decision: np.ndarray) -> np.ndarray:
        return np.minimum(np.exp(decision) / 2, 1) if self.copies == "single" else expit(decision)
