"""Out-of-fold scores from any estimator, with a curve that makes probabilities of them."""

import warnings
from collections.abc import Callable, Sized
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple, TypeVar

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.compose import ColumnTransformer
from sklearn.feature_extraction.text import CountVectorizer, HashingVectorizer
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils import get_tags

from posonly._utils.errors import InputError, suggest
from posonly._utils.imports import build
from posonly._utils.progress import with_progress
from posonly._utils.types import Rows
from posonly._utils.validation import SEED_LIMIT, Seed, generator, seed_estimator, take
from posonly.assessment.diagnostics import diagnose
from posonly.assessment.findings import Scoring
from posonly.assessment.leaks import find_leaks
from posonly.assessment.regions import RegionalScorer
from posonly.assessment.result import Fit
from posonly.assessment.rows import as_rows, draw_folds, groups_with_copies, some_columns
from posonly.assessment.thresholds import Goal, threshold_of_top
from posonly.auto.classifier import AutoPUClassifier
from posonly.catalogue import make_method, read_catalogue
from posonly.folds import cross_fit
from posonly.methods.base import AllowsForBias, CountsPositives, NeedsPrior, PUClassifier
from posonly.methods.field_recipes import TableClassifier
from posonly.methods.outputs import Outputs
from posonly.methods.prior_estimators import PriorOnlyEstimator, within_half_a_row
from posonly.preprocessing.blocks import FeatureMaker
from posonly.preprocessing.columns import joined_texts
from posonly.preprocessing.encode import NumericEncoder
from posonly.prior.calibration import Calibration, calibrate
from posonly.prior.labels import Labels, NormalScale, finite_log_odds

_SAMPLE_SEED = 0  # fixed, so that a table always gives the same row of each group
_SUPPLIER_OF_PRIORS = "bbe"  # for a method that needs one and is given none

_Setting = TypeVar("_Setting")


@dataclass(frozen=True)
class Method:
    """An unfitted, seeded copy of the caller's estimator."""

    model: BaseEstimator
    name: str
    seed: int
    given_seed: int | None

    @classmethod
    def of(cls, estimator: BaseEstimator | str, random_state: Seed) -> "Method":
        name = estimator if isinstance(estimator, str) else type(estimator).__name__
        model = _named_estimator(estimator) if isinstance(estimator, str) else estimator
        is_classifier = all(hasattr(model, needed) for needed in ("fit", "predict", "get_params"))
        if not (is_classifier or isinstance(model, PriorOnlyEstimator)):
            raise InputError(
                f"{name} is no scikit-learn estimator; it needs fit, predict and get_params."
            )
        if random_state is None:
            random_state = model.get_params().get("random_state")
        given = int(random_state) if isinstance(random_state, int | np.integer) else None
        seed = int(generator(random_state).integers(SEED_LIMIT)) if given is None else given
        model = seed_estimator(clone(model), seed, overwrite=random_state is not None)
        return cls(model, name, seed, given)

    def setting(self, name: str, given: _Setting) -> _Setting:
        """An argument of `assess` that was left out may be a parameter of one of our estimators."""
        is_ours = isinstance(self.model, AutoPUClassifier | CountsPositives | TableClassifier)
        return self.model.get_params().get(name) if given is None and is_ours else given

    @property
    def sets_its_own_threshold(self) -> bool:
        """A plain classifier's threshold predicts being labelled, so it is not kept."""
        model = self.model
        if isinstance(model, AutoPUClassifier | PriorOnlyEstimator):
            return False
        gives_scores = hasattr(model, "decision_function") or hasattr(model, "predict_proba")
        return isinstance(model, PUClassifier) or not gives_scores

    @property
    def allows_for_bias(self) -> bool:
        if isinstance(self.model, AutoPUClassifier):
            return self.model.labelling == "biased"
        return isinstance(self.model, AllowsForBias)

    def check_suits(
        self, labelling: str, prior: float | None, goal: Goal, labelling_columns: Sized
    ) -> None:
        model, name = self.model, self.name
        accepted = model.get_params()
        if goal.request and self.sets_its_own_threshold:
            raise InputError(
                f"{name} sets its own threshold; request no {goal.request[0]}, or use auto."
            )
        counts = isinstance(model, PriorOnlyEstimator | CountsPositives)
        if prior is not None and counts and "prior" not in accepted:
            raise InputError(f"{name} makes its own estimate of the prior; give none, or use auto.")
        if labelling == "random" and self.allows_for_bias:
            raise InputError(f"{name} is for biased labelling; say so, or use auto.")
        if labelling == "biased" and isinstance(model, PriorOnlyEstimator):
            raise InputError(f"{name} counts only under random labelling; say so, or use auto.")
        if len(labelling_columns) and labelling != "biased" and not self.allows_for_bias:
            raise InputError("Labelling columns are for biased labelling; say that it is biased.")
        if len(labelling_columns) and self.allows_for_bias and "labelling_columns" not in accepted:
            raise InputError(f"{name} cannot use labelling columns; use auto or sar-em.")


@dataclass(frozen=True)
class Task:
    """The rows to learn from, and all that the caller said of them."""

    X: Rows
    labelled: np.ndarray
    groups: np.ndarray | None
    answers: np.ndarray
    names: list[object]
    text_positions: list[int]
    labelling: str
    labelling_positions: list[int]
    prior: float | None

    @cached_property
    def labels(self) -> Labels:
        groups = groups_with_copies(self.X, self.labelled, self.groups)
        return Labels.of(self.labelled, checked=self.answers, groups=groups)


class _Scored(NamedTuple):
    scores: np.ndarray
    predicted: np.ndarray


def fit_method(method: Method, task: Task) -> Fit:
    model = method.model
    if isinstance(model, PriorOnlyEstimator):
        return _fit_auto_for_count_of(method, task)
    if isinstance(model, AutoPUClassifier):
        # Its own mode for biased labels needs all its learners.
        if task.labelling == "biased" and model.learners != "bayes":
            model.set_params(labelling="biased")
        fit_with = partial(_fit_auto, method)
    else:
        fit_with = partial(_fit_other, method)
    if task.labelling != "biased" or method.allows_for_bias:
        return fit_with(task)
    as_if_random = fit_with(replace(task, labelling_positions=[], prior=None))
    return _by_region(as_if_random, task, method.seed)


def _named_estimator(name: str) -> BaseEstimator:
    """Return the unfitted estimator of a method's id, or of `module:Class`."""
    catalogue = read_catalogue()
    usable = [id for id, entry in catalogue.items() if not entry.get("supervised")]
    if name in usable:
        return make_method(name)
    if name in catalogue:
        raise InputError(
            f"{name} learns from every row's true class, which only a study has; "
            "choose a PU method, such as auto."
        )
    is_import_path = ":" in name or "." in name
    if not is_import_path:
        raise InputError(f"There is no method {name!r}. {suggest(name, usable)}")
    return build({"class": name})


def _fit_auto(method: Method, task: Task) -> Fit:
    """It makes its own folds and its own curve."""
    model = method.model
    if model.learners == "bayes":
        _refuse_text(method, task)
    model.set_params(
        prior=task.prior,
        precision=None,
        recall=None,
        text_columns=[task.names[position] for position in task.text_positions],
        labelling_columns=[task.names[position] for position in task.labelling_positions] or None,
    )
    with warnings.catch_warnings():
        # `fit` addresses its findings to its caller, this module. `assess` gives its own.
        warnings.filterwarnings("ignore", module=__name__)
        model.fit(task.X, task.labelled, groups=task.groups, checked=task.answers)
    return Fit(model.scoring_, model.score_samples, model.weights_)


def _fit_auto_for_count_of(method: Method, task: Task) -> Fit:
    """An estimator of the prior gives no scores, so the automatic classifier ranks for it."""
    encoder = NumericEncoder(text_positions=task.text_positions).fit(task.X)
    prior = _own_prior(method.model, encoder.transform, task)
    fit = _fit_auto(Method.of("auto", method.seed), task)
    moved = fit.scoring.calibration.moved_to(prior, fit.scoring.scores, task.labels)
    return fit._replace(scoring=fit.scoring._replace(calibration=moved, counted_by=method.name))


def _refuse_text(method: Method, task: Task) -> None:
    if task.text_positions:
        name = task.names[task.text_positions[0]]
        raise InputError(
            f"{method.name} cannot read the free text in {name!r}; leave it out, or use auto."
        )


def _fit_other(method: Method, task: Task) -> Fit:
    model, labels = method.model, task.labels
    encode = _prepare(method, task)
    prior = _own_prior(model, encode, task) if isinstance(model, CountsPositives) else task.prior
    is_fitted_to_all = isinstance(model, CountsPositives) and labels.groups is None
    if is_fitted_to_all and hasattr(model, "oof_proba_"):
        raw, predicted = _own_out_of_fold(model)
    else:
        raw, predicted = _score_in_folds(_with_prior(model, prior), encode, task, method.seed)

    if isinstance(model, AllowsForBias):
        to_scale: Callable[[np.ndarray], np.ndarray] = np.asarray
        calibration = _taken_at_its_word(raw, labels)
    else:
        to_scale = NormalScale(raw).of
        calibration = _calibration(to_scale(raw), labels, prior, is_given=task.prior is not None)
    scores = to_scale(raw)

    def numbers(rows: np.ndarray) -> np.ndarray:
        maker = FeatureMaker(task.text_positions, method.seed)
        return maker.fit_transform(take(task.X, rows)).scaled

    scoring = Scoring(
        scores,
        labels,
        calibration,
        diagnose(numbers, scores, labels, calibration),
        find_leaks(task.X, labels, task.text_positions, task.names),
        counted_by=_counter(method, task),
        has_interval=not isinstance(model, AllowsForBias),
    )
    threshold = None
    if method.sets_its_own_threshold:
        threshold = threshold_of_top(scores, int(predicted.sum()))
    scorer = _LaterScorer(model, encode, to_scale, task, is_fitted_to_all)
    return Fit(scoring, scorer.score, {}, threshold)


@dataclass
class _LaterScorer:
    """Scores new rows. Only they need a fit to all the rows, so that waits for them."""

    model: BaseEstimator
    encode: Callable[[Rows], Rows]
    to_scale: Callable[[np.ndarray], np.ndarray]
    task: Task
    is_fitted: bool

    def score(self, X: Rows) -> np.ndarray:
        if not self.is_fitted:
            self.model.fit(self.encode(self.task.X), self.task.labelled.astype(int))
            self.is_fitted = True
        return self.to_scale(_scores_of(self.model, self.encode(X)).scores)


def _prepare(method: Method, task: Task) -> Callable[[Rows], Rows]:
    """Tell the model of the task, and return what turns the table into its input."""
    model = method.model
    accepted = model.get_params(deep=False)
    if task.prior is not None and "prior" in accepted:
        model.set_params(prior=task.prior)
    counts_positives = isinstance(model, CountsPositives)
    if "target" in accepted and counts_positives:
        model.set_params(target="unlabelled")  # it is those rows that are ranked

    if isinstance(model, TableClassifier):
        model.set_params(text_columns=[task.names[position] for position in task.text_positions])
        return as_rows
    if isinstance(model, PUClassifier) and get_tags(model).input_tags.categorical:
        _refuse_text(method, task)
        return as_rows
    first_steps = _first_steps(model)
    if any(map(_takes_a_table, first_steps)):
        return as_rows
    if any(isinstance(step, CountVectorizer | HashingVectorizer) for step in first_steps):
        return _as_documents
    encoder = NumericEncoder(text_positions=task.text_positions).fit(task.X)
    if task.labelling_positions:
        model.set_params(labelling_columns=_encoded_positions(encoder, task))
    return encoder.transform


def _first_steps(model: BaseEstimator) -> list[object]:
    """Return the first step of each pipeline in the model."""
    parts = [model, *model.get_params().values()]
    return [part[0] for part in parts if isinstance(part, Pipeline)]


def _takes_a_table(step: object) -> bool:
    if isinstance(step, ColumnTransformer | FunctionTransformer | NumericEncoder):
        return True
    return isinstance(step, BaseEstimator) and get_tags(step).input_tags.categorical


def _as_documents(X: Rows) -> np.ndarray:
    """Return one text for each row, from all its columns."""
    return np.array(joined_texts(X, range(X.shape[1])), dtype=object)


def _encoded_positions(encoder: NumericEncoder, task: Task) -> list[int]:
    """A labelling column of categories has become several, and so may one with missing numbers."""
    if sparse.issparse(task.X):
        return task.labelling_positions
    names = [str(name) for name in task.names]
    encoded_names: list[str] = []
    for position in task.labelling_positions:
        alone = NumericEncoder(text_positions=[0] if position in task.text_positions else [])
        alone.fit(some_columns(task.X, [position]))
        encoded_names.extend(alone.get_feature_names_out([names[position]]))
    return np.flatnonzero(np.isin(encoder.get_feature_names_out(names), encoded_names)).tolist()


def _own_prior(model: BaseEstimator, encode: Callable[[Rows], Rows], task: Task) -> float:
    """Fit the model. It knows nothing of groups, so it gets one row of each."""
    rows = task.labels.single_rows(np.random.default_rng(_SAMPLE_SEED))
    model.fit(encode(take(task.X, rows)), task.labelled[rows].astype(int))
    return within_half_a_row(model.prior_, int((~task.labelled).sum()))


def _with_prior(model: BaseEstimator, prior: float | None) -> BaseEstimator:
    """Return an unfitted copy, so set that all folds go with one count."""
    template = clone(model)
    if isinstance(model, CountsPositives) and "prior" in template.get_params():
        template.set_params(prior=prior)
    return template


def _counter(method: Method, task: Task) -> str | None:
    if task.prior is not None or not isinstance(method.model, CountsPositives):
        return None
    return _SUPPLIER_OF_PRIORS if isinstance(method.model, NeedsPrior) else method.name


def _scores_of(model: BaseEstimator, X: Rows) -> _Scored:
    outputs = Outputs(model, X, threshold_at_zero=True)
    scores = (
        finite_log_odds(outputs.probability) if isinstance(model, AllowsForBias) else outputs.score
    )
    return _Scored(scores, outputs.predicted)


def _own_out_of_fold(model: BaseEstimator) -> _Scored:
    decision = model.oof_decision_
    probability = model.oof_proba_[:, 1]
    scores = finite_log_odds(probability) if isinstance(model, AllowsForBias) else decision
    return _Scored(scores, decision > 0)


def _score_in_folds(
    template: BaseEstimator, encode: Callable[[Rows], Rows], task: Task, seed: int
) -> _Scored:
    splits = draw_folds(task.labels, np.random.default_rng(seed)).splits()

    def fit_fold(train: np.ndarray) -> BaseEstimator:
        model = clone(template)
        model.fit(encode(take(task.X, train)), task.labelled[train].astype(int))
        return model

    def score_fold(model: BaseEstimator, test: np.ndarray) -> np.ndarray:
        return np.column_stack(_scores_of(model, encode(take(task.X, test))))

    _, outputs = cross_fit(with_progress("fitting", splits), fit_fold, score_fold)
    scores, predicted = outputs.T.copy()
    return _Scored(scores, predicted > 0)


def _calibration(
    scores: np.ndarray, labels: Labels, prior: float | None, *, is_given: bool
) -> Calibration:
    """A method's own count keeps the interval that the scores allow, to be held against it."""
    calibration = calibrate(scores, labels)
    if prior is None:
        return calibration
    if is_given:
        return calibration.given(prior, scores, labels)
    return calibration.moved_to(prior, scores, labels)


def _taken_at_its_word(log_odds: np.ndarray, labels: Labels) -> Calibration:
    # Where most positives are known, few are hidden. So known ones may rank low as well as high.
    either_way = (NormalScale(signed).of(signed) for signed in (log_odds, -log_odds))
    has_signal = any(calibrate(scores, labels).has_signal for scores in either_way)
    return Calibration.of_log_odds(log_odds, labels, has_signal=has_signal)


def _by_region(fit: Fit, task: Task, seed: int) -> Fit:
    """Calibrate the scores apart for each kind of positive, as for biased labels."""
    labels = task.labels
    maker = FeatureMaker(task.text_positions, seed)
    maker.fit_transform(task.X)  # only to fit it
    whole = calibrate(fit.scoring.scores, labels)
    scorer = RegionalScorer(fit.score, maker.numbers, whole, task.labelling_positions)
    scores = scorer.fit(task.X, labels, fit.scoring.scores, np.random.default_rng(seed))
    calibration = scorer.calibrate(scores, labels)
    if task.prior is not None:
        calibration = calibration.given(task.prior, scores, labels)
    scoring = fit.scoring._replace(scores=scores, calibration=calibration, counted_by=None)
    return Fit(scoring, scorer.score, fit.learner_weights)
