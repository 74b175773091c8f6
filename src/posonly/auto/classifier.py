"""One classifier that needs no prior."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import expit
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from posonly._utils import Features, Rows, Seed, check_between, check_choice, generator, suggest
from posonly.auto._cut import choose_cut
from posonly.auto._ensemble import Ensemble
from posonly.auto._explanation import bias_message, explanation
from posonly.auto._importance import importances
from posonly.auto._rows import draw_rows, spare_rows, take
from posonly.auto._scorer import Scorer
from posonly.methods import ProbabilisticPUClassifier
from posonly.preprocessing import as_table, effective_weights, relative_weights
from posonly.prior import LabellingBiasWarning, bias_test

_IMPORTANCE_ROWS = 400  # kept with the model, and scored once for each column
_BIAS_ALPHA = 0.01  # the test runs unasked on every fit, so false alarms must be rare


class AutoPUClassifier(ProbabilisticPUClassifier):
    """Blend several learners, estimate the prior, calibrate, and cut, from P and U alone.

    It takes arrays, DataFrames of any column types and, with `learners="all"`, sparse matrices.
    For the training rows use `fit_predict` and `oof_proba_`: in `predict`, trees remember a
    hidden positive as unlabelled. The cut is seldom at a probability of 0.5.

    It assumes random labelling, unless `labelling` says otherwise. Probabilities are for a row
    drawn like the unlabelled ones, and hold under either scheme of sampling. With `target="all"`
    they are for a row drawn like all rows, which assumes single-sample data, as do the bias test
    and `labelling="biased"`.

    Only the ratios of `sample_weight` matter. The interval and the bias test rest on the rows
    that are there, however many they stand for.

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

    def _read(self, X: Features, *, reset: bool) -> Rows:
        if reset:
            self._sparse = sparse.issparse(X) and self.learners == "all"
        if self._sparse:
            matrix = validate_data(self, X, reset=reset, accept_sparse="csr", dtype=np.float64)
            return sparse.csr_array(matrix)
        table = as_table(X)
        validate_data(self, X, reset=reset, skip_check_array=True)
        if reset:
            self._names = list(getattr(X, "columns", range(table.shape[1])))
        return table

    def _text_positions(self) -> list[int]:
        if self._sparse and self.text_columns:
            raise ValueError("A sparse matrix has no text_columns.")
        if isinstance(self.text_columns, str):
            return [self._position_of(self.text_columns)]
        return sorted({self._position_of(column) for column in self.text_columns or []})

    def _position_of(self, column: str | int) -> int:
        if column in self._names:
            return self._names.index(column)
        if column in range(len(self._names)):
            return int(column)
        raise ValueError(f"There is no text column {column!r}. {suggest(column, self._names)}")

    def _fit(self, X: Rows, labelled: np.ndarray, weights: np.ndarray) -> None:
        rng = generator(self.random_state)
        weights = relative_weights(weights)
        sampled = draw_rows(effective_weights(weights, labelled), _IMPORTANCE_ROWS, rng)
        self._sample = take(X, sampled)
        self._importances: np.ndarray | None = None

        self._scorer = self._make_scorer()
        scores = self._fit_scorer(X, labelled, weights, rng)
        self.weights_ = self._scorer.weights

        self.bias_test_ = bias_test(labelled, scores, _BIAS_ALPHA, weights)
        if self.labelling == "random" and self.bias_test_.biased:
            warnings.warn(bias_message(self.bias_test_), LabellingBiasWarning, stacklevel=3)

        self._calibration = self._scorer.calibrate(scores, labelled, weights, self.prior)
        self._record_prior(self._calibration.prior, labelled, weights)
        self.prior_interval_ = self._calibration.interval
        self._target_shift = self._shift_to_target(labelled, weights)

        self._choose_cut(scores, labelled, weights)
        self._record_out_of_fold(scores - self._threshold)

    def _make_scorer(self) -> Scorer:
        if self.labelling == "biased":
            # Here, so that the usual mode does not load the SVMs.
            from posonly.auto._biased_mode import SoftLabelScorer

            return SoftLabelScorer(self._text_positions())
        return Ensemble(self._text_positions(), only_bayes=self.learners == "bayes")

    def _fit_scorer(
        self, X: Rows, labelled: np.ndarray, weights: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        """Return out-of-fold scores. Rows too many to learn from are scored as new ones."""
        spare = spare_rows(X, labelled, rng)
        if not spare.any():
            return self._scorer.fit(X, labelled, weights, rng)
        scores = np.empty(len(labelled))
        used = np.flatnonzero(~spare)
        scores[used] = self._scorer.fit(take(X, used), labelled[used], weights[used], rng)
        scores[spare] = self._scorer.score(take(X, np.flatnonzero(spare)))
        return scores

    def _shift_to_target(self, labelled: np.ndarray, weights: np.ndarray) -> float:
        """Return what the known positives add to the log odds, if the target includes them."""
        if self.target == "unlabelled":
            return 0.0
        n_hidden = self.prior_ * weights[~labelled].sum()
        return np.log1p(weights[labelled].sum() / n_hidden)

    def _choose_cut(self, scores: np.ndarray, labelled: np.ndarray, weights: np.ndarray) -> None:
        probability = np.where(labelled, 1.0, expit(self._calibration.log_odds(scores)))
        if self.target == "unlabelled":
            scores = scores[~labelled]
            probability = probability[~labelled]
            weights = weights[~labelled]
        cut = choose_cut(scores, probability, weights, self.precision, self.recall)
        self._threshold = cut.threshold
        self.estimated_precision_ = cut.precision
        self.estimated_recall_ = cut.recall
        if not cut.reached:
            warnings.warn(
                f"Precision {self.precision} is out of reach; the best is {cut.precision:.3f}.",
                stacklevel=4,
            )

    def _decide(self, X: Rows) -> np.ndarray:
        return self._scorer.score(X) - self._threshold

    def _probability(self, decision: np.ndarray) -> np.ndarray:
        log_odds = self._calibration.log_odds(decision + self._threshold)
        return expit(log_odds + self._target_shift)

    def _probability_of_rows(self, X: Rows) -> np.ndarray:
        return self._probability(self._decide(X))

    def fit_predict(
        self,
        X: Features,
        y: ArrayLike | None = None,
        *,
        s: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> np.ndarray:
        """Fit, and return out-of-fold calls for the training rows."""
        self.fit(X, y, s=s, sample_weight=sample_weight)
        called = self.oof_decision_ > 0
        return self.classes_[called.astype(np.intp)]

    @property
    def feature_importances_(self) -> np.ndarray:
        check_is_fitted(self)
        if self._importances is None:
            self._importances = importances(self._probability_of_rows, self._sample)
        return self._importances

    @property
    def importances_(self) -> pd.Series:
        shares = pd.Series(self.feature_importances_, self._column_order, name="importance")
        return shares.sort_values(ascending=False, kind="stable")

    def explain(self) -> str:
        """Say what was chosen, and why."""
        check_is_fitted(self)
        return explanation(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.categorical = True
        tags.input_tags.sparse = self.learners == "all"
        return tags
