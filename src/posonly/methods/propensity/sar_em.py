"""SAR-EM and LBE: a model of the class, and one of which positives get labelled."""

import warnings

import numpy as np
from scipy.special import expit
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning

from posonly._utils import (
    Features,
    Matrix,
    Seed,
    check_between,
    check_choice,
    check_count,
    generator,
)
from posonly.methods import NumericPUClassifier
from posonly.methods.propensity._columns import Columns, labelling_positions
from posonly.methods.propensity._design import Design, with_column
from posonly.methods.propensity._em import EM, Outcome
from posonly.methods.propensity._likelihood import log_odds_if_unlabelled
from posonly.methods.propensity._stacking import StackedScore

_TOLERABLE_DRIFT = 0.001  # in ten rounds; at that pace a hundred more move the prior by 0.01


class SAREMClassifier(NumericPUClassifier):
    """Fit P(labelled | x) = f(x) e(x) by EM, where the propensity e is P(labelled | positive, x).

    SAR-EM (Bekker, Robberechts and Davis 2019), and with `start="lbe"` the linear LBE (Gong et
    al. 2021). It assumes single-sample data, but not random labelling. Both f and e are logistic.
    Probabilities are for a row drawn like all rows, unless `target` says otherwise.

    Parameters
    ----------
    labelling_columns : name, position, sequence of them, or None
        The columns that e depends on. They stay in f, as a site may differ in prevalence too.
        Name them if you can: None is all columns, and then only the start tells f from e.
        An empty list gives a constant e.
    estimator : classifier or None
        For classes that no plane divides. It learns P against U from the columns not named (or
        all, if none is left), and its out-of-fold score becomes one more column of f.
    start : {"sar-em", "lbe"}
        "sar-em" fits f to the labels with balanced classes, and e from that f. "lbe" fits f to
        the labels as they are, and sets e to a half.
    refit : bool
        Whether to fit f once more, with each known positive standing for 1 / e positives. That
        helps when no columns are named. It changes neither e nor `prior_`.
    C : float
        The inverse strength of the ridge on both models, over standardised columns.
    max_iter : int
    target : {"all", "unlabelled"}
        The population that probabilities refer to: f, or f(1 - e) / (1 - fe).
    random_state : int, generator or None
        It seeds `estimator` and its folds.

    Attributes
    ----------
    coef_, intercept_ : arrays of shape (1, n_columns) and (1,)
        The log odds of f, from the columns as they were passed. An `estimator` adds a last
        coefficient, for its score.
    propensity_coef_, propensity_intercept_ : arrays of shape (1, n_columns) and (1,)
        Those of e; 0 for a column that was not named.
    prior_, overall_prior_ : float
        The mean posterior of the unlabelled rows, and of all rows.
    oof_decision_, oof_proba_ : arrays of shape (n_rows,) and (n_rows, 2)
        With an `estimator`: for the training rows, from its out-of-fold scores.
    n_iter_ : int

    Examples
    --------
    >>> X = [[1.0, 1.0]] * 500 + [[1.0, 0.0]] * 500 + [[0.0, 1.0], [0.0, 0.0]] * 500
    >>> s = [1] * 350 + [0] * 150 + [1] * 50 + [0] * 1450
    >>> model = SAREMClassifier(labelling_columns=1).fit(X, s)
    >>> model.propensity([[1.0, 1.0], [1.0, 0.0]]).round(1)
    array([0.7, 0.1])
    """

    def __init__(
        self,
        *,
        labelling_columns: Columns = None,
        estimator: BaseEstimator | None = None,
        start: str = "sar-em",
        refit: bool = False,
        C: float = 1.0,
        max_iter: int = 500,
        target: str = "all",
        random_state: Seed = None,
    ) -> None:
        self.labelling_columns = labelling_columns
        self.estimator = estimator
        self.start = start
        self.refit = refit
        self.C = C
        self.max_iter = max_iter
        self.target = target
        self.random_state = random_state

    def propensity(self, X: Features) -> np.ndarray:
        """Return each row's chance of being labelled, if it is positive; of shape (n_rows,)."""
        return expit(self._propensity_log_odds(self._read_new(X)))

    def _check_parameters(self) -> None:
        check_choice("start", self.start, ("sar-em", "lbe"))
        check_choice("refit", self.refit, (False, True))
        check_choice("target", self.target, ("all", "unlabelled"))
        check_between("C", self.C, 0)
        check_count("max_iter", self.max_iter, 1)

    def _fit(self, X: Matrix, labelled: np.ndarray, weights: np.ndarray) -> None:
        names = list(getattr(self, "feature_names_in_", []))
        named = labelling_positions(self.labelling_columns, names, X.shape[1])
        self._stacked = None
        f_columns = X
        if self.estimator is not None:
            rng = generator(self.random_state)
            self._stacked = StackedScore(self.estimator, X, labelled, weights, named, rng)
            f_columns = with_column(X, self._stacked.out_of_fold)

        f_design = Design(f_columns, weights)
        e_design = Design(X[:, named], weights)
        em = EM(f_design.rows, e_design.rows, labelled, weights, self.C)
        start = em.plain_start() if self.start == "lbe" else em.balanced_start()
        outcome = em.run(start, self.max_iter)
        _warn_if_unsettled(outcome)

        last = outcome.last
        f_params = em.refit(last) if self.refit else last.f_params
        self.coef_, self.intercept_ = f_design.in_user_units(f_params)
        named_coef, self.propensity_intercept_ = e_design.in_user_units(last.e_params)
        self.propensity_coef_ = np.zeros((1, X.shape[1]))
        self.propensity_coef_[:, named] = named_coef
        self.n_iter_ = outcome.n_rounds
        self._record_prior(last.prior, labelled, weights)

        for name in ("oof_decision_", "oof_proba_"):  # left by an earlier fit
            self.__dict__.pop(name, None)
        if self._stacked is not None:
            self._record_out_of_fold(self._log_odds(f_columns, X))

    def _decide(self, X: Matrix) -> np.ndarray:
        f_columns = X if self._stacked is None else with_column(X, self._stacked.score(X))
        return self._log_odds(f_columns, X)

    def _log_odds(self, f_columns: Matrix, X: Matrix) -> np.ndarray:
        positive = f_columns @ self.coef_[0] + self.intercept_[0]
        if self.target == "all":
            return positive
        return log_odds_if_unlabelled(positive, self._propensity_log_odds(X))

    def _propensity_log_odds(self, X: Matrix) -> np.ndarray:
        return X @ self.propensity_coef_[0] + self.propensity_intercept_[0]


def _warn_if_unsettled(outcome: Outcome) -> None:
    if outcome.prior_drift > _TOLERABLE_DRIFT:
        warnings.warn(
            f"The prior was still moving after {outcome.n_rounds} rounds of EM. Raise max_iter, "
            "or name fewer labelling_columns.",
            ConvergenceWarning,
            stacklevel=4,
        )
