"""The automatic classifier, which needs no class prior."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import expit
from sklearn.utils import InputTags
from sklearn.utils.validation import check_is_fitted, validate_data

from posonly._utils import validation
from posonly._utils.errors import wants_cautions
from posonly._utils.types import Features, Rows
from posonly._utils.validation import Seed, positions_of, take
from posonly.assessment import findings, rows
from posonly.assessment.diagnostics import BiasTest, Diagnosis, diagnose
from posonly.assessment.leaks import Leak, find_leaks
from posonly.assessment.ledger import Ledger
from posonly.assessment.plan import CheckPlan, GivenRows
from posonly.assessment.reasons import SAMPLE_ROWS, Reasons, importances
from posonly.assessment.rows import ColumnNames, SampleSize
from posonly.assessment.thresholds import Figures, Goal
from posonly.auto.ensemble import Ensemble, LearnerChoice, Learners, Scorer, score_in_batches
from posonly.methods.base import ProbabilisticPUClassifier, parameter
from posonly.preprocessing.columns import free_text_positions, validated_table
from posonly.prior.calibration import Calibration, calibrate
from posonly.prior.labels import Labels

# A leak fills the top of the ranking with known positives. The quick mode looks only then.
_TOP_ROWS = 10
_KNOWN_AT_TOP_OF_A_LEAK = 0.7

# These rows stay with a fitted model, so they bound its size.
_KEPT_FOR_REASONS = SampleSize(least_rows=400, most_rows=4000, most_cells=1_000_000)

_COLUMNS_IF_WIDE = 1000  # soft labels helped on 1,555 columns and more, and harmed on 51

# It stands in until `_examine`. Only a `Findings` that has been through that may be put into words.
_UNEXAMINED = Diagnosis(BiasTest(biased=False, p_value=np.nan, observed=0, expected=np.nan))


@dataclass
class _Examination:
    """All that the diagnosis of a fit reads, so that it can wait until it is asked for."""

    X: Rows
    ensemble: Ensemble
    scores: np.ndarray
    labels: Labels
    calibration: Calibration
    is_thorough: bool

    @cached_property
    def diagnosis(self) -> Diagnosis:
        return diagnose(
            lambda positions: self.ensemble.numbers(take(self.X, positions)),
            self.scores,
            self.labels,
            self.calibration,
            thorough=self.is_thorough,
        )


@dataclass(kw_only=True, eq=False, repr=False)
class AutoPUClassifier(ProbabilisticPUClassifier):
    """Blend several learners, estimate the prior, calibrate and set a threshold, from P and U.

    It takes arrays, DataFrames of any column types and, with `learners="all"`, sparse matrices.
    For the training rows use `fit_predict` and `oof_proba_`: in `predict`, trees remember a
    hidden positive as unlabelled. The threshold is seldom at a probability of 0.5.

    Probabilities are for a row drawn like the unlabelled ones, under either scheme of sampling.
    With few known positives or weak columns they stay well below 1. With `target="all"` they are
    for a row drawn like all rows, which assumes single-sample data, as do the bias test and
    `labelling="biased"`.

    `prior_` and the other estimates are worked out as if labelling were random, unless it is said
    to be biased. P and U cannot show that it is, and real labels put them far off either way. So
    `explain` gives them only if you state `labelling` or `prior`. `plan_checks` needs neither.

    Only the ratios of `sample_weight` matter. The interval and the bias test rest on the rows
    that are there, however many they stand for.

    A fitted model holds up to 4,400 of its training rows, for its reasons and importances.

    Parameters
    ----------
    learners : {"all", "bayes"}, a classifier, or a list of these, default="all"
        "bayes" uses only counts, and is far quicker. "all" adds trees and linear models. Your own
        scikit-learn classifiers join "all", or "bayes" if that is listed. They get the columns as
        numbers, and learn P against U.
    target : {"unlabelled", "all"}, default="unlabelled"
        The population that probabilities, the threshold and its estimates refer to.
    prior : float or None, default=None
        The class prior, which is the share of positives among the unlabelled rows, if it is known.
    precision, recall : float or None, default=None
        Put the threshold where the interval supports this much, instead of at the highest expected
        F. If none does, `fit` warns, and takes the one that comes nearest. State `labelling` or
        `prior` with them.
    labelling : {"unknown", "random", "biased"}, default="unknown"
        "random" says that the known positives are a random sample of all positives (SCAR). It fits
        as "unknown" does. "biased" (SAR) estimates the prior apart for each cluster of known
        positives, after [2]_, so some kinds may be known more often than others. It counts too
        many under random labels.
    labelling_columns : sequence of names or positions, or None, default=None
        With "biased", the columns on which the propensity, a positive's chance of being known,
        depends. They take the place of the clusters.
    text_columns : sequence of names or positions, or None, default=None
        Columns of free text, to be read as words. None finds them by their look.
    random_state : int, generator or None, default=None

    Attributes
    ----------
    prior_, overall_prior_ : float
        The share of positives among the unlabelled rows, and among all rows.
    prior_interval_ : (float, float)
    prior_is_upper_bound_ : bool
        No region of surely positive rows shows, so the prior and the precision may be far too high.
    oof_proba_ : array of shape (n_rows, 2)
    oof_decision_ : array of shape (n_rows,)
        `predict_proba` and `decision_function` for the training rows, out of fold. A checked row
        has its answer.
    estimated_precision_, estimated_recall_ : float
    precision_interval_, recall_interval_ : (float, float)
        At the threshold. For the target "unlabelled", checked rows are left out.
    scoring_ : named tuple
        The out-of-fold scores and their calibration, from which `assess` goes on.
    weights_ : dict
        Each learner's share of the blend, whose search starts from the best-bin prior of [1]_.
    bias_test_ : named tuple
        Like the result of `labelling_bias_test`, but a resampling test may also make it `biased`,
        and it is not where nothing seems hidden. If it is, `fit` gives a `LabellingBiasWarning`.
    feature_importances_ : array of shape (n_columns,)
    importances_ : Series
        The same by name, the greatest first. Both are worked out on first use.

    See Also
    --------
    assess : The same estimates for any classifier, each with its basis.

    References
    ----------
    .. [1] Garg, Wu, Smola, Balakrishnan and Lipton (2021). Mixture proportion estimation and PU
       learning: a modern approach. NeurIPS. arXiv:2111.00980.
    .. [2] Kumar and Lambert (2024). Positive unlabeled learning selected not at random (PULSNAR):
       class proportion estimation without the selected completely at random assumption. PeerJ
       Computer Science 10, e2451. doi:10.7717/peerj-cs.2451.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(1000, 2)) + 4 * (np.arange(1000) < 400)[:, None]
    >>> model = AutoPUClassifier(random_state=0).fit(X, np.arange(1000) < 200)
    >>> round(model.overall_prior_, 1)
    0.4
    """

    learners: Learners = "all"
    target: str = parameter("unlabelled", one_of=("unlabelled", "all"))
    prior: float | None = None
    precision: float | None = None
    recall: float | None = None
    labelling: str = "unknown"
    labelling_columns: ColumnNames = None
    text_columns: ColumnNames = None
    random_state: Seed = None

    # Under metadata routing, groups that are meant for a splitter must not be an error here.
    __metadata_request__fit: ClassVar = {"groups": False}
    _least_rows = 2

    def _check_parameters(self) -> None:
        super()._check_parameters()
        choice = LearnerChoice.of(self.learners)
        findings.check_request(self.labelling, self.prior, Goal(self.precision, self.recall))
        if choice.only_counts and (self.text_columns or self.labelling == "biased"):
            raise ValueError("text_columns and labelling='biased' need learners='all'.")
        if self.labelling_columns is not None and self.labelling != "biased":
            raise ValueError("labelling_columns needs labelling='biased'.")

    def _read(self, X: Features, *, reset: bool) -> Rows:
        if reset:
            self._sparse = sparse.issparse(X) and not LearnerChoice.of(self.learners).only_counts
        if self._sparse:
            table = sparse.csr_array(
                validate_data(self, X, reset=reset, accept_sparse="csr", dtype=np.float64)
            )
        else:
            table = validated_table(self, X, reset=reset)
        if reset:
            self._names = list(getattr(X, "columns", range(table.shape[1])))
        return table

    def fit(
        self,
        X: Features,
        y: ArrayLike | None = None,
        *,
        s: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        checked: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Learn from known positives and unlabelled rows: `fit(X, s)`.

        Parameters
        ----------
        X : array, DataFrame or sparse matrix of shape (n_rows, n_columns)
        y, s : array of shape (n_rows,)
            1 for a known positive and 0 for an unlabelled row. Either name is taken.
        groups : array of shape (n_rows,) or None
            Rows of one group, such as a person, have the same value. They stay in one fold, and
            count as one piece of evidence. Exact copies are grouped unasked.
        checked : array of shape (n_rows,) or None
            1 or 0 for an unlabelled row that someone has since looked at, and otherwise NaN. Leave
            `s` as it was: these rows were not found as the known positives were.
        sample_weight : array of shape (n_rows,) or None
            How many rows each stands for. A row of weight 0 is left out.
        """
        given = self._start_fit(X, y, s, sample_weight)
        kept = given.kept
        self._fit(
            given.rows,
            given.labelled[kept],
            given.weights[kept],
            groups=None if groups is None else rows.read_groups(groups, len(given.labelled))[kept],
            checked=None if checked is None else rows.read_checked(checked, given.labelled)[kept],
        )
        self._finish_fit(X, given)
        index = X.index if isinstance(X, pd.DataFrame) else None
        self._given_rows = GivenRows(kept, len(given.labelled), index)
        self._record_answers()
        if wants_cautions.get():
            for caution in findings.cautions(self._findings):
                warnings.warn(caution, stacklevel=2)
        return self

    def _fit(
        self,
        X: Rows,
        labelled: np.ndarray,
        weights: np.ndarray,
        groups: np.ndarray | None = None,
        checked: np.ndarray | None = None,
    ) -> None:
        rng = validation.generator(self.random_state)
        weights = validation.relative_weights(weights)
        sampled = rows.draw_rows(validation.effective_weights(weights, labelled), SAMPLE_ROWS, rng)
        self._sample = take(X, sampled)
        self._importances: np.ndarray | None = None

        labels = Labels.of(labelled, weights, checked, rows.groups_with_copies(X, labelled, groups))
        self._text_positions = self._find_text(X)
        scoring = self._train(X, labels, rng)
        scores = scoring.scores
        self._reasons: Reasons | None = None
        in_rows = replace(labels, weights=weights / weights[~labelled].mean())  # the unit of counts
        scoring = scoring._replace(labels=in_rows)
        goal = Goal(self.precision, self.recall)
        ledger = Ledger(labels.checked)
        self._concluded = findings.conclude(scoring, self.labelling, ledger, goal, self.target)
        self._ranking = self._concluded.ranking

        self._record_prior(self._ranking.calibration.prior, labelled, weights)
        self.prior_interval_ = self._ranking.calibration.interval
        self.prior_is_upper_bound_ = scoring.calibration.is_upper_bound
        self._target_shift = self._shift_to_target(labelled, weights)
        self._record_out_of_fold(scores - self._ranking.threshold)

    def _examine(self) -> None:
        """Finish the work on the training rows that no prediction needs, and let go of them."""
        examination = self._examination
        if examination is None:
            return
        X, scoring = examination.X, self._concluded.scoring
        telling = rows.telling_rows(X, scoring.scores, _KEPT_FOR_REASONS)
        self._telling = take(X, telling), scoring.scores[telling]
        leaks = self._leaks(X, scoring.scores, examination.labels)
        examined = scoring._replace(diagnosis=examination.diagnosis, leaks=leaks)
        self._concluded = replace(self._concluded, scoring=examined)
        self._examination: _Examination | None = None

    @property
    def _findings(self) -> findings.Findings:
        check_is_fitted(self)
        self._examine()
        return self._concluded

    @property
    def scoring_(self) -> findings.Scoring:
        return self._findings.scoring

    @property
    def bias_test_(self) -> BiasTest:
        return self.scoring_.diagnosis.bias

    def _find_text(self, X: Rows) -> list[int]:
        if self._sparse and self.text_columns:
            raise ValueError("A sparse matrix has no text_columns.")
        if self.text_columns is None and not LearnerChoice.of(self.learners).only_counts:
            return free_text_positions(X)
        return positions_of(self.text_columns, self._names, "text")

    def _train(self, X: Rows, labels: Labels, rng: np.random.Generator) -> findings.Scoring:
        """Fit the scorer of new rows, and return what it finds in these, but for `_examine`."""
        choice = LearnerChoice.of(self.learners)
        named = positions_of(self.labelling_columns, self._names, "labelling")
        spare = rows.spare_rows(X, labels, rng, rows.LEARNT_FROM)
        used = np.flatnonzero(~spare)
        used_X = take(X, used) if spare.any() else X
        used_labels = labels.take(used) if spare.any() else labels

        def with_spare_rows(scorer: Scorer, out_of_fold: np.ndarray) -> np.ndarray:
            """Rows too many to learn from are scored as new ones."""
            scores = np.empty(len(spare))
            scores[used] = out_of_fold
            if spare.any():
                scores[spare] = score_in_batches(scorer, take(X, np.flatnonzero(spare)))
            return scores

        def with_prior(calibration: Calibration, scores: np.ndarray) -> Calibration:
            if self.prior is None:
                return calibration
            return calibration.given(self.prior, scores, labels)

        def fitted_ensemble(told: Labels) -> tuple[Ensemble, np.ndarray]:
            ensemble = Ensemble(self._text_positions, choice, X.shape[0])
            return ensemble, with_spare_rows(ensemble.score, ensemble.fit(used_X, told, rng))

        # Checked rows are often picked for being like the known positives. Learning from them then
        # raises those above the hidden ones, as bias would. So the count is from a fit without.
        unchecked = replace(used_labels, checked=np.full(len(used), np.nan))
        ensemble, scores = fitted_ensemble(unchecked)
        estimated = calibrate(scores, labels)
        examination = self._examination = _Examination(
            X, ensemble, scores, labels, with_prior(estimated, scores), choice.has_all
        )
        before_checks = None
        if not np.isnan(used_labels.checked).all():
            before_checks = scores
            ensemble, scores = fitted_ensemble(used_labels)
            estimated = calibrate(scores, labels).with_count_of(estimated, scores, labels)
        self._scorer: Scorer = ensemble.score
        self.weights_ = ensemble.weights

        if self.labelling == "biased":
            # Here, so that the usual mode does not pay for these imports.
            from posonly.assessment.regions import RegionalScorer
            from posonly.auto.soft_labels import SoftLabelScorer

            model: SoftLabelScorer | RegionalScorer
            if not named and self._suits_soft_labels(X, examination.diagnosis):
                model = SoftLabelScorer(self._text_positions)
                out_of_fold = model.fit(used_X, used_labels, rng)
                self.weights_ = model.weights
            else:
                model = RegionalScorer(ensemble.score, ensemble.numbers, estimated, named)
                out_of_fold = model.fit(used_X, used_labels, scores[used], rng)
            self._scorer = model.score
            scores = with_spare_rows(model.score, out_of_fold)
            estimated = model.calibrate(scores, labels)
        calibration = with_prior(estimated, scores)
        return findings.Scoring(scores, labels, calibration, _UNEXAMINED, [], before_checks)

    def _suits_soft_labels(self, X: Rows, diagnosis: Diagnosis) -> bool:
        """Where no hidden positive lies among the known ones, no region can count them.

        Soft labels reach further, by a linear model. That was measured to help where the rows form
        two clusters or have very many columns, and to harm on other tables.
        """
        is_wide = bool(self._text_positions) or X.shape[1] >= _COLUMNS_IF_WIDE
        return diagnosis.top_is_bare and (diagnosis.is_slice or is_wide)

    def _leaks(self, X: Rows, scores: np.ndarray, labels: Labels) -> list[Leak]:
        n_top = min(_TOP_ROWS, labels.labelled.sum())
        known_at_top = labels.labelled[np.argpartition(-scores, n_top - 1)[:n_top]].mean()
        if LearnerChoice.of(self.learners).only_counts and known_at_top < _KNOWN_AT_TOP_OF_A_LEAK:
            return []
        return find_leaks(X, labels, self._text_positions, self._names)

    def _shift_to_target(self, labelled: np.ndarray, weights: np.ndarray) -> float:
        """Return what the known positives add to the log odds, if the target includes them."""
        if self.target == "unlabelled":
            return 0.0
        n_hidden = self.prior_ * weights[~labelled].sum()
        return np.log1p(weights[labelled].sum() / n_hidden)

    def _record_answers(self) -> None:
        """Checked rows go to the two ends of the ranking."""
        confirmed, refuted = self._answered_rows()
        beyond_all = np.abs(self.oof_decision_).max() + 1
        self.oof_decision_[confirmed] = beyond_all
        self.oof_decision_[refuted] = -beyond_all

    def _answered_rows(self) -> tuple[np.ndarray, np.ndarray]:
        labels = self._ranking.labels
        return self._given_rows.kept[labels.confirmed], self._given_rows.kept[labels.refuted]

    def _record_out_of_fold(self, decision: np.ndarray) -> None:
        self.oof_decision_ = decision
        vars(self).pop("oof_proba_", None)  # that of an earlier fit

    @cached_property
    def oof_proba_(self) -> np.ndarray:  # type: ignore[override]
        check_is_fitted(self)
        positive = self._probability(self.oof_decision_)
        confirmed, refuted = self._answered_rows()
        positive[confirmed] = 1
        positive[refuted] = 0
        return np.column_stack([1 - positive, positive])

    def _decide(self, X: Rows) -> np.ndarray:
        return score_in_batches(self._scorer, X) - self._ranking.threshold

    def score_samples(self, X: Features) -> np.ndarray:
        """Return the blend's scores, which are `decision_function` plus the threshold."""
        return score_in_batches(self._scorer, self._read_new(X))

    def _probability(self, decision: np.ndarray) -> np.ndarray:
        log_odds = self._ranking.calibration.log_odds(decision + self._ranking.threshold)
        return expit(log_odds + self._target_shift)

    def _probability_of_rows(self, X: Rows) -> np.ndarray:
        return self._probability(self._decide(X))

    def fit_predict(
        self,
        X: Features,
        y: ArrayLike | None = None,
        *,
        s: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        checked: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> np.ndarray:
        """Fit, and return out-of-fold predictions for the training rows."""
        self.fit(X, y, s=s, groups=groups, checked=checked, sample_weight=sample_weight)
        predicted = self.oof_decision_ > 0
        return self.classes_[predicted.astype(np.intp)]

    def reasons(self, X: Features) -> np.ndarray:
        """Return a text for each row: the values or words, up to three, that raise its score most.

        They come from a simple imitation of the model, so of two columns that say the same, either
        may be named. The text is empty where nothing raises the score.
        """
        new = self._read_new(X)
        if not self._ranking.calibration.has_signal:  # they would be reasons for noise
            return np.full(new.shape[0], "", dtype=object)
        if self._reasons is None:
            self._examine()
            sample, scores = self._telling
            self._reasons = Reasons(self._named(sample), scores, self._text_positions)
        return self._reasons.of(self._named(new))

    def _named(self, X: Rows) -> Rows:
        return X if sparse.issparse(X) else pd.DataFrame(X).set_axis(self._names, axis=1)

    def plan_checks(self, n: int, random_state: Seed = None) -> CheckPlan:
        """Choose n unlabelled training rows whose true classes would best settle the count.

        Returns
        -------
        A plan. Look at its `rows`, and give their classes to its `estimate`.
        """
        check_is_fitted(self)
        return CheckPlan(self._findings, self._given_rows).extend(n, random_state)

    @property
    def _figures(self) -> Figures:
        """They are worked out on first use."""
        check_is_fitted(self)
        return self._concluded.figures

    @property
    def estimated_precision_(self) -> float:
        return self._figures.precision.value

    @property
    def estimated_recall_(self) -> float:
        return self._figures.recall.value

    @property
    def precision_interval_(self) -> tuple[float, float]:
        return self._figures.precision.low, self._figures.precision.high

    @property
    def recall_interval_(self) -> tuple[float, float]:
        return self._figures.recall.low, self._figures.recall.high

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
        """Say what was chosen, and what was found. Estimates need `labelling` or `prior`."""
        check_is_fitted(self)
        learners = f"Learners: {findings.blend_in_words(self.weights_)}."
        warned = map(str, findings.cautions(self._findings))
        return "\n".join([learners, *findings.statements(self._findings), *warned])

    def _input_tags(self) -> InputTags:
        takes_sparse = self.learners not in ("bayes", ["bayes"])
        return InputTags(allow_nan=True, categorical=True, sparse=takes_sparse)
