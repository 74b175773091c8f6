"""One classifier that needs no prior."""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import expit
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from posonly._utils import Seed, check_between, check_choice, generator, suggest
from posonly.auto._cut import choose_cut
from posonly.auto._ensemble import Ensemble, take
from posonly.auto._importance import importances
from posonly.methods import ProbabilisticPUClassifier
from posonly.preprocessing import as_table
from posonly.prior import LabellingBiasWarning, bias_test, calibrate

_MAX_ROWS = 100_000  # of P, and of U, that the learners see
_MAX_CELLS = 10_000_000  # likewise, rows times columns
_SAMPLE = 400  # rows kept for the importances


class AutoPUClassifier(ProbabilisticPUClassifier):
    """Blend several learners, estimate the prior, calibrate, and cut, from P and U alone.

    It takes arrays, DataFrames of any column types and, with `learners="all"`, sparse matrices.
    For the training rows use `fit_predict` and `oof_proba_`: in `predict`, trees remember a
    hidden positive as unlabelled. The cut is seldom at a probability of 0.5.

    Parameters
    ----------
    learners : {"all", "bayes"}
        "bayes" uses only counts, and is far quicker. "all" adds trees and linear models.
    target : {"unlabelled", "all"}
        The population that probabilities, the cut and its estimates refer to.
    prior : float or None
        The share of positives among the unlabelled rows, if it is known.
    precision, recall : float or None
        Cut where this much is expected, instead of at the highest expected F.
    labelling : {"random", "biased"}
        "biased" ranks by SVMs on soft labels, which assume that hidden positives share features
        with the known ones, and not that they are drawn alike. Its probabilities are rough.
    text_columns : sequence of names or positions, or None
        Columns of free text, to be read as words.
    random_state : int, generator or None

    Attributes
    ----------
    prior_, overall_prior_ : float
        The share of positives among the unlabelled rows, and among all rows.
    prior_interval_ : (float, float)
    oof_proba_ : array of shape (n_rows, 2)
    oof_decision_ : array of shape (n_rows,)
        `predict_proba` and `decision_function` for the training rows, out of fold.
    estimated_precision_, estimated_recall_ : float
        At the cut.
    weights_ : dict
        Each learner's share of the blend.
    bias_test_ : named tuple
        As from `labelling_bias_test`. When it fires, `fit` gives a `LabellingBiasWarning`.
    feature_importances_ : array of shape (n_columns,)
    importances_ : Series
        The same by name, the greatest first. Both are worked out on first use.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(1000, 2)) + 4 * (np.arange(1000) < 400)[:, None]
    >>> model = AutoPUClassifier(random_state=0).fit(X, np.arange(1000) < 200)
    >>> round(model.overall_prior_, 1)
    0.4
    """

    _least_rows = 2

    def __init__(
        self,
        *,
        learners: str = "all",
        target: str = "unlabelled",
        prior: float | None = None,
        precision: float | None = None,
        recall: float | None = None,
        labelling: str = "random",
        text_columns: Sequence[str | int] | None = None,
        random_state: Seed = None,
    ) -> None:
        self.learners = learners
        self.target = target
        self.prior = prior
        self.precision = precision
        self.recall = recall
        self.labelling = labelling
        self.text_columns = text_columns
        self.random_state = random_state

    def _check_parameters(self) -> None:
        check_choice("learners", self.learners, ("all", "bayes"))
        check_choice("target", self.target, ("unlabelled", "all"))
        check_choice("labelling", self.labelling, ("random", "biased"))
        for name in ("prior", "precision", "recall"):
            if getattr(self, name) is not None:
                check_between(name, getattr(self, name), 0, 1)
        if self.precision is not None and self.recall is not None:
            raise ValueError("Request a precision or a recall, not both.")
        if self.learners == "bayes" and (self.text_columns or self.labelling == "biased"):
            raise ValueError("text_columns and labelling='biased' need learners='all'.")

    def _read(self, X: Any, *, reset: bool) -> Any:
        if reset:
            self._sparse = sparse.issparse(X) and self.learners == "all"
        if self._sparse:
            X = validate_data(self, X, reset=reset, accept_sparse="csr", dtype=np.float64)
            return sparse.csr_array(X)
        table = as_table(X)
        validate_data(self, X, reset=reset, skip_check_array=True)
        if reset:
            self._names = list(getattr(X, "columns", range(table.shape[1])))
        return table

    def _text_positions(self) -> list[int]:
        if self._sparse and self.text_columns:
            raise ValueError("A sparse matrix has no text_columns.")
        wanted = [self.text_columns] if isinstance(self.text_columns, str) else self.text_columns
        positions = set()
        for name in wanted or []:
            if name not in self._names and name not in range(len(self._names)):
                raise ValueError(f"There is no text column {name!r}. {suggest(name, self._names)}")
            positions.add(self._names.index(name) if name in self._names else int(name))
        return sorted(positions)

    def _fit(self, X: Any, labelled: np.ndarray) -> None:
        rng = generator(self.random_state)
        self._importances: list[np.ndarray] = []
        self._sample = take(
            X, rng.choice(len(labelled), min(len(labelled), _SAMPLE), replace=False)
        )
        scores = self._fit_scorer(X, labelled, rng)
        self.weights_ = self._scorer.weights
        self.bias_test_ = bias_test(labelled, scores, alpha=0.01)
        if self.labelling == "biased":
            self._calibration = self._scorer.calibration(scores, labelled, self.prior)
        else:
            self._calibration = calibrate(scores, labelled, self.prior)
            if self.bias_test_.biased:
                warnings.warn(self._bias_message(), LabellingBiasWarning, stacklevel=3)
        self._record_prior(self._calibration.prior, labelled)
        self.prior_interval_ = self._calibration.interval
        self._choose_cut(scores, labelled)
        self.oof_decision_ = scores - self._threshold
        positive = self._probability(self.oof_decision_)
        self.oof_proba_ = np.column_stack([1 - positive, positive])

    def _fit_scorer(self, X: Any, labelled: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        self._scorer: Any = Ensemble(self.learners == "all", self._text_positions())
        if self.labelling == "biased":
            from posonly.auto._biased_mode import SoftLabelScorer

            self._scorer = SoftLabelScorer(self._text_positions())
        most = _MAX_ROWS if self._sparse else min(_MAX_ROWS, _MAX_CELLS // X.shape[1])
        spare = np.zeros(len(labelled), dtype=bool)
        for side in (labelled, ~labelled):
            if side.sum() > most:
                spare[rng.permutation(np.flatnonzero(side))[most:]] = True
        if not spare.any():
            return self._scorer.fit(X, labelled, rng)
        scores = np.empty(len(labelled))
        scores[~spare] = self._scorer.fit(take(X, np.flatnonzero(~spare)), labelled[~spare], rng)
        scores[spare] = self._scorer.score(take(X, np.flatnonzero(spare)))
        return scores

    def _choose_cut(self, scores: np.ndarray, labelled: np.ndarray) -> None:
        probability = np.where(labelled, 1.0, expit(self._calibration.log_odds(scores)))
        rows = ~labelled | (self.target == "all")
        self._target_shift = np.log1p(labelled[rows].sum() / (self.prior_ * (~labelled).sum()))
        cut = choose_cut(scores[rows], probability[rows], self.precision, self.recall)
        self._threshold, self.estimated_precision_, self.estimated_recall_, reached = cut
        if not reached:
            message = (
                f"Precision {self.precision} is out of reach; the best is {cut.precision:.3f}."
            )
            warnings.warn(message, stacklevel=4)

    def _decide(self, X: Any) -> np.ndarray:
        return self._scorer.score(X) - self._threshold

    def _probability(self, decision: np.ndarray) -> np.ndarray:
        return expit(self._calibration.log_odds(decision + self._threshold) + self._target_shift)

    def fit_predict(
        self, X: Any, y: ArrayLike | None = None, *, s: ArrayLike | None = None
    ) -> np.ndarray:
        """Fit, and return out-of-fold calls for the training rows."""
        self.fit(X, y, s=s)
        return self.classes_[(self.oof_decision_ > 0).astype(np.intp)]

    @property
    def feature_importances_(self) -> np.ndarray:
        check_is_fitted(self)
        if not self._importances:
            found = importances(lambda X: self._probability(self._decide(X)), self._sample)
            self._importances.append(found)
        return self._importances[0]

    @property
    def importances_(self) -> pd.Series:
        shares = pd.Series(self.feature_importances_, self._column_order, name="importance")
        return shares.sort_values(ascending=False, kind="stable")

    def _bias_message(self) -> str:
        return (
            "The known positives do not look like a random sample of the positives, or nearly all "
            f"positives are known (p = {self.bias_test_.p_value:.1g}). The prior may be too low."
        )

    def explain(self) -> str:
        """Say what was chosen, and why."""
        check_is_fitted(self)
        ranked = sorted(self.weights_.items(), key=lambda item: -item[1])
        blend = ", ".join(f"{name} {weight:.0%}" for name, weight in ranked if weight >= 0.02)
        reason = "which best explain, out of fold, which rows are labelled"
        if self.labelling == "biased":
            reason = "fixed, since biased labels cannot be trusted to choose them"
        low, high = self.prior_interval_
        origin = "as given" if self.prior else f"estimated; interval {low:.1%} to {high:.1%}"
        aim = "requested" if self.precision or self.recall else "highest expected F"
        lines = [
            f"Learners: {blend}; weights {reason}.",
            f"Positives among the unlabelled rows: {self.prior_:.1%} ({origin}).",
            f"Positives among all rows: {self.overall_prior_:.1%}.",
            f"Cut ({aim}, for {self.target} rows): precision about "
            f"{self.estimated_precision_:.0%}, recall about {self.estimated_recall_:.0%}.",
        ]
        fired = self.bias_test_.biased and self.labelling == "random"
        return "\n".join(lines + [self._bias_message()] * fired)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = self.learners == "all"
        return tags
