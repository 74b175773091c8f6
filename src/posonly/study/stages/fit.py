"""One fit: split a data set, give the method what its entry says and nothing else, and score it."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np
from numba.core import event

from posonly._utils.imports import build
from posonly._utils.io import to_json
from posonly._utils.types import Rows
from posonly._utils.validation import SEED_LIMIT, seed_estimator, seed_global_generators, take
from posonly.datasets.sampling import CaseControl
from posonly.datasets.source import Source
from posonly.methods.outputs import Method, Outputs
from posonly.metrics import lee_liu_score, proxy_accuracy_score, proxy_auc_score
from posonly.study import counts
from posonly.study.config.cells import ORACLES, Criterion, Population
from posonly.study.counts import Columns
from posonly.study.stages import datasets
from posonly.study.stages.datasets import Dataset
from posonly.study.stages.tasks import Recipe, TrainTask, Tuning, with_params

_EVEN_ODDS = 0.5

_COMPILING = "numba:compiler_lock"

# A scaled or estimated prior is kept within these, since methods refuse 0 and 1.
_LEAST_PRIOR = 1e-6
_GREATEST_PRIOR = 0.999


@dataclass(frozen=True)
class Predictions:
    """A value for each scored row."""

    predicted: np.ndarray
    scores: np.ndarray
    probabilities: np.ndarray | None
    has_scores: bool  # otherwise `scores` are just the predictions

    def take(self, rows: np.ndarray) -> "Predictions":
        probabilities = None if self.probabilities is None else self.probabilities[rows]
        return Predictions(self.predicted[rows], self.scores[rows], probabilities, self.has_scores)


def _joined(parts: list[Predictions]) -> Predictions:
    probabilities = [part.probabilities for part in parts if part.probabilities is not None]
    return Predictions(
        np.concatenate([part.predicted for part in parts]),
        np.concatenate([part.scores for part in parts]),
        np.concatenate(probabilities) if len(probabilities) == len(parts) else None,
        all(part.has_scores for part in parts),
    )


def _predictions_of(outputs: Outputs, with_probabilities: bool) -> Predictions:
    model = outputs.model
    predicted = outputs.predicted
    scores = outputs.score
    has_probabilities = hasattr(model, "predict_proba")
    probabilities = None
    if with_probabilities and has_probabilities:
        with suppress(NotImplementedError, AttributeError):  # as from a wrapper over an SVM
            probabilities = outputs.probability
    has_scores = has_probabilities or hasattr(model, "decision_function")
    return Predictions(predicted, scores, probabilities, has_scores)


def _out_of_fold_predictions(model: object, n_rows: int) -> Predictions | None:
    """Return those for the `n_rows` that the model was fitted to, if it has any."""
    margins = _per_row(model, "oof_decision_", n_rows)
    probabilities = _per_row(model, "oof_proba_", n_rows)
    if probabilities is not None:
        probabilities = np.clip(probabilities, 0, 1)
    if margins is not None:
        return Predictions(margins > 0, margins, probabilities, has_scores=True)
    if probabilities is not None:
        return Predictions(
            probabilities > _EVEN_ODDS, probabilities, probabilities, has_scores=True
        )
    return None


def _fitted_prior(model: object) -> float | None:
    """Return its `prior_`, if that is a number. Outside estimators may use the name otherwise."""
    prior = _fitted(model, "prior_")
    if isinstance(prior, np.ndarray) and prior.size == 1:
        prior = prior.item()
    return float(prior) if isinstance(prior, Real) else None


def _required_prior(model: object, role: str) -> float:
    prior = _fitted_prior(model)
    if prior is None or not np.isfinite(prior):
        name = type(model).__name__
        raise ValueError(f"{name}.fit must set `prior_` to a number, as it {role}; it is {prior}")
    return prior


def _fitted(model: object, name: str) -> object:
    """Return an attribute or None, from the last step if it is a pipeline."""
    steps = getattr(model, "named_steps", None)
    if steps:
        return _fitted(list(steps.values())[-1], name)
    return getattr(model, name, None)


def _per_row(model: object, name: str, n_rows: int) -> np.ndarray | None:
    found = _fitted(model, name)
    if found is None:
        return None
    values = np.asarray(found, dtype=float)
    if values.shape[:1] != (n_rows,) or np.isnan(values).any():
        raise ValueError(f"`{name}` must have a number for each of the {n_rows} training rows")
    return np.ascontiguousarray(values.reshape(n_rows, -1)[:, -1])


class Stopwatch(event.Listener):
    """It runs within `with`, but not while numba compiles or loads a kernel for a first fit.

    `announce` is told the seconds so far whenever it starts to run, and None when it stops.
    """

    def __init__(self, announce: Callable[[float | None], None] = lambda seconds: None) -> None:
        self.seconds = 0.0
        self._announce = announce
        self._started = 0.0
        self._compiling = 0  # how deeply, since one kernel may need another

    def __enter__(self) -> None:
        self._start()
        event.register(_COMPILING, self)

    def __exit__(self, *error: object) -> None:
        event.unregister(_COMPILING, self)
        self._stop()

    def on_start(self, compilation: event.Event) -> None:
        if self._compiling == 0:
            self._stop()
        self._compiling += 1

    def on_end(self, compilation: event.Event) -> None:
        self._compiling -= 1
        if self._compiling == 0:
            self._start()

    def _start(self) -> None:
        self._announce(self.seconds)
        self._started = time.monotonic()

    def _stop(self) -> None:
        self.seconds += time.monotonic() - self._started
        self._announce(None)


@dataclass(frozen=True)
class TrainingRows:
    X: Rows  # as the source has them
    labelled: np.ndarray
    positive: np.ndarray
    units: np.ndarray  # alike for rows that must share a fold
    has_groups: bool = False  # the units are groups, and not just rows

    @property
    def s(self) -> np.ndarray:
        return self.labelled.astype(np.int64)

    @property
    def true_prior(self) -> float:
        return float(self.positive[~self.labelled].mean())

    def among_all(self, prior: float) -> float:
        known_share = float(self.labelled.mean())
        return known_share + (1 - known_share) * prior

    def among_unlabelled(self, overall_prior: float) -> float:
        known_share = float(self.labelled.mean())
        return max((overall_prior - known_share) / (1 - known_share), 0.0)

    def take(self, mask: np.ndarray) -> "TrainingRows":
        X = take(self.X, np.flatnonzero(mask))
        columns = self.labelled[mask], self.positive[mask], self.units[mask]
        return TrainingRows(X, *columns, self.has_groups)


@dataclass(frozen=True)
class Fit:
    model: Method
    test: Rows  # prepared as the training rows were
    notes: Columns  # its seconds, with estimating its prior and tuning; its priors; its choice


@dataclass(frozen=True)
class Fitter:
    """Prepare the rows, find the prior, tune, and fit."""

    task: TrainTask
    seed: int
    population: Population  # the rows that will be scored
    whole_sample: bool  # P is fitted against the whole sample, and not against the rest of it

    def fit(self, rows: TrainingRows, test: Rows, stopwatch: Stopwatch) -> Fit:
        train, test = self._prepared(rows, test)
        with stopwatch:
            start = time.perf_counter()
            prior = self._prior(rows, train)
            chosen = self._tuned(self.task.tuning, rows, prior) if self.task.tuning else None
            seconds = time.perf_counter() - start
            handed = self._as_handed(prior, rows)
            model = self._built(chosen or {}, handed)
            start = time.perf_counter()
            self._fit_model(model, train, rows)
            seconds += time.perf_counter() - start
        notes: Columns = {"fit_seconds": seconds, "given_prior": handed}
        if chosen is not None:
            notes["chosen"] = to_json(chosen)
        return Fit(model, test, notes | self._estimates(model, rows))

    def _prepared(self, rows: TrainingRows, test: Rows) -> tuple[Rows, Rows]:
        if not self.task.prepare:
            return rows.X, test
        from posonly.study.stages.preparing import prepare_fold  # so only then depended on

        return prepare_fold(self.task.prepare, rows.X, rows.s, test, self.seed)

    def _prior(self, rows: TrainingRows, train: Rows) -> float | None:
        """Return the share of positives among the unlabelled rows, as the method is told it."""
        given = self.task.prior
        if given is None:
            return None
        if given.estimator is None:
            prior = rows.true_prior
        else:
            estimator = self._seeded(given.estimator)
            options = _fit_options(given.takes_groups and rows.has_groups, rows.units)
            estimator.fit(train.copy(), rows.s, **options)  # it may work in place
            prior = _required_prior(estimator, "serves as `prior_from`")
        return float(np.clip(given.scale * prior, _LEAST_PRIOR, _GREATEST_PRIOR))

    def _as_handed(self, prior: float | None, rows: TrainingRows) -> float | None:
        """Once P is among the unlabelled rows, their share of positives is the overall one."""
        if prior is None or not self.whole_sample:
            return prior
        return rows.among_all(prior)

    def _estimates(self, model: Method, rows: TrainingRows) -> Columns:
        """Return the model's prior and its interval, as shares of the unlabelled rows."""
        found = {"estimated_prior": _fitted_prior(model)}
        interval = _fitted(model, "prior_interval_")
        if interval is not None:
            found["prior_low"], found["prior_high"] = np.asarray(interval, dtype=float).tolist()
        as_share = rows.among_unlabelled if self.whole_sample else float
        return {name: as_share(value) for name, value in found.items() if value is not None}

    def _built(self, params: dict[str, object], prior: float | None) -> Method:
        task = self.task
        if task.population_param:
            params = params | {task.population_param: self.population}
        if task.prior and task.prior.param:
            params = params | {task.prior.param: prior}
        return self._seeded(with_params(task.estimator, params))

    def _seeded(self, recipe: Recipe) -> Method:
        seed_global_generators(self.seed)
        return seed_estimator(build(recipe), self.seed)

    def _fit_model(self, model: Method, train: Rows, rows: TrainingRows) -> None:
        labels = rows.positive.astype(np.int64) if self.task.supervised else rows.s
        units = rows.units
        if self.whole_sample:
            known = np.flatnonzero(rows.labelled)
            train = take(train, np.concatenate([np.arange(len(labels)), known]))
            labels = np.concatenate([labels, np.zeros_like(known)])
            units = np.concatenate([units, units[known]])
        model.fit(train, labels, **_fit_options(self.task.takes_groups and rows.has_groups, units))

    def _tuned(self, tuning: Tuning, rows: TrainingRows, prior: float | None) -> dict[str, object]:
        """The rows come shuffled, so the folds are random. Only `labelled` stratifies them."""
        fold = datasets.deal_units(rows.labelled, rows.units, tuning.folds)
        datasets.check_folds(fold, rows.labelled, tuning.folds, "tuning_folds")
        merits = np.zeros(len(tuning.candidates))
        for number in range(tuning.folds):
            inner = rows.take(fold != number)
            held = rows.take(fold == number)
            train, test = self._prepared(inner, held.X)
            for place, params in enumerate(tuning.candidates):
                model = self._built(params, self._as_handed(prior, inner))
                self._fit_model(model, train.copy(), inner)  # it may work in place
                predictions = _predictions_of(Outputs(model, test.copy()), with_probabilities=False)
                merits[place] += self._merit(tuning.criterion, predictions, held, prior)
        return tuning.candidates[int(np.argmax(merits))]

    def _merit(
        self,
        criterion: Criterion,
        predictions: Predictions,
        held: TrainingRows,
        prior: float | None,
    ) -> float:
        """Higher is better. All but the oracles judge by known positives and unlabelled rows."""
        s = held.labelled
        if criterion in ORACLES:
            scored = np.ones_like(s) if self.population == "all" else ~s
            return _oracle_merit(criterion, predictions.take(scored), held.positive[scored])
        if criterion == "proxy_auc":
            return proxy_auc_score(s, _finite(predictions.scores))
        if criterion == "lee_liu":
            return lee_liu_score(s, predictions.predicted)
        assert prior is not None
        return proxy_accuracy_score(s, predictions.predicted, prior=prior, target=self.population)


def _fit_options(with_groups: bool, units: np.ndarray) -> dict[str, np.ndarray]:
    return {"groups": units.copy()} if with_groups else {}


def _oracle_merit(criterion: Criterion, predictions: Predictions, classes: np.ndarray) -> float:
    """Judge by the true classes, which no real PU problem has."""
    if criterion == "oracle":
        return float(np.mean(predictions.predicted == classes))
    if len(np.unique(classes)) < 2:  # this fold cannot tell the candidates apart
        return 0.0
    if criterion == "oracle_f1":
        found = np.sum(predictions.predicted & classes)
        return float(2 * found / (predictions.predicted.sum() + classes.sum()))
    return proxy_auc_score(classes, _finite(predictions.scores))  # of the classes, the true AUC


def _finite(scores: np.ndarray) -> np.ndarray:
    """A method may be certain of a row. The greatest numbers keep its place in the ranking."""
    return np.nan_to_num(scores)


class _Scored(NamedTuple):
    """The rows that a fit is judged on."""

    X: Rows  # all the states, where those are scored instead
    rows: np.ndarray  # positions in the source
    labelled: np.ndarray
    positive: np.ndarray
    half: np.ndarray | None = None


class FoldRunner:
    """Split a data set as the protocol says, have the method fitted, and score it."""

    def __init__(self, task: TrainTask, source: Source) -> None:
        self._task = task
        self._source = source
        is_case_control = isinstance(task.block.cells[0].design, CaseControl)
        is_sampled = is_case_control and source.likelihoods is not None
        # A sampled distribution is scored exactly, on all its states, and not on held-out rows.
        self._is_exact = is_sampled and task.protocol == "folds"
        # Column by column, as the Bayesian methods read them.
        self._states = np.asfortranarray(source.X) if self._is_exact else None
        self._has_halves = not is_case_control and task.protocol == "folds"
        # Under case-control, U is drawn like the population, and so like states or a test set.
        is_like_unlabelled = self._is_exact or (is_case_control and task.protocol == "test-set")
        self._population: Population = "unlabelled" if is_like_unlabelled else task.population
        self._keeps_rows = task.keep != "counts"
        self._whole_sample = task.whole_sample and not is_case_control
        build(task.recipes())  # now, so that importing counts towards no fit's time

    def true_prior(self, dataset: Dataset, fold: int) -> float:
        unlabelled = self._trained_on(dataset, fold) & ~dataset.labelled
        return np.count_nonzero(unlabelled & dataset.positive) / np.count_nonzero(unlabelled)

    def run_fold(self, dataset: Dataset, fold: int, stopwatch: Stopwatch | None = None) -> Columns:
        stopwatch = stopwatch or Stopwatch()
        seed = (dataset.seed + fold) % SEED_LIMIT
        fitter = Fitter(self._task, seed, self._population, self._whole_sample)
        rows = self._training_rows(dataset, self._trained_on(dataset, fold))
        scored = self._scored(dataset, fold)
        fit = fitter.fit(rows, scored.X, stopwatch)
        if not hasattr(fit.model, "predict"):  # a prior estimator alone
            _required_prior(fit.model, "has no `predict`")
            return fit.notes
        if self._is_exact:
            return fit.notes | self._evaluate_on_states(fit, scored, dataset, stopwatch)
        if self._task.protocol != "transductive":
            predictions = self._predicted(fit, stopwatch)
        elif self._task.supervised or self._task.out_of_fold:
            predictions = self._cross_fitted(fitter, dataset, stopwatch)
        else:
            predictions = self._out_of_fold(fit, rows, stopwatch)
        return fit.notes | self._evaluate(predictions, scored)

    def _trained_on(self, dataset: Dataset, fold: int) -> np.ndarray:
        if self._task.protocol == "folds":
            return dataset.fold != fold
        return np.ones(len(dataset.rows), dtype=bool)

    def _training_rows(self, dataset: Dataset, mask: np.ndarray) -> TrainingRows:
        places = np.flatnonzero(mask)  # they index several times as fast as a mask
        units = datasets.units_of(self._source, dataset.rows[places], self._task.group_folds)
        X = datasets.features_of(self._source, dataset, places)
        grouped = datasets.has_groups(self._source, dataset.cell, self._task.group_folds)
        return TrainingRows(X, dataset.labelled[places], dataset.positive[places], units, grouped)

    def _scored(self, dataset: Dataset, fold: int) -> _Scored:
        source = self._source
        if self._task.protocol == "test-set":
            rows = datasets.held_out_rows(source, dataset)
            X = datasets.held_out_features(source, dataset)
            return _Scored(X, rows, np.zeros(len(rows), dtype=bool), source.classes()[rows])
        is_scored = dataset.fold == fold if self._task.protocol == "folds" else ~dataset.labelled
        places = np.flatnonzero(is_scored)
        X = datasets.features_of(source, dataset, places) if self._states is None else self._states
        half = dataset.half[places] if self._has_halves else None
        rows = dataset.rows[places]
        return _Scored(X, rows, dataset.labelled[places], dataset.positive[places], half)

    def _predicted(self, fit: Fit, stopwatch: Stopwatch) -> Predictions:
        with stopwatch:
            return _predictions_of(Outputs(fit.model, fit.test), self._keeps_rows)

    def _out_of_fold(self, fit: Fit, rows: TrainingRows, stopwatch: Stopwatch) -> Predictions:
        """A method that has no such predictions predicts the rows that it was fitted to."""
        n_copies = int(rows.labelled.sum()) if self._whole_sample else 0
        predictions = _out_of_fold_predictions(fit.model, len(rows.labelled) + n_copies)
        if predictions is None:
            return self._predicted(fit, stopwatch)
        return predictions.take(np.flatnonzero(~rows.labelled))

    def _cross_fitted(self, fitter: Fitter, dataset: Dataset, stopwatch: Stopwatch) -> Predictions:
        """For a method that would remember a row's label, or have been shown its very class."""
        datasets.check_folds(dataset.fold, dataset.labelled, self._task.folds, "folds")
        parts = []
        places = []
        for fold in np.unique(dataset.fold[~dataset.labelled]):
            held = dataset.fold == fold
            asked = np.flatnonzero(held & ~dataset.labelled)
            test = datasets.features_of(self._source, dataset, asked)
            fit = fitter.fit(self._training_rows(dataset, ~held), test, stopwatch)
            parts.append(self._predicted(fit, stopwatch))
            places.append(asked)
        return _joined(parts).take(np.argsort(np.concatenate(places)))

    def _evaluate(self, predictions: Predictions, scored: _Scored) -> Columns:
        classes = scored.labelled, scored.positive
        found = counts.count_rows(predictions.predicted, predictions.scores, *classes)
        result: Columns = {"is_exact": False, **found._asdict()} | _halves(predictions, scored)
        return result | self._kept(predictions, scored) if self._keeps_rows else result

    def _evaluate_on_states(
        self, fit: Fit, scored: _Scored, dataset: Dataset, stopwatch: Stopwatch
    ) -> Columns:
        """The counts are of all states. Only the held-out rows' predictions are kept, if any."""
        design = dataset.cell.design
        likelihoods = self._source.likelihoods
        assert isinstance(design, CaseControl) and likelihoods is not None
        kept = None
        with stopwatch:
            outputs = Outputs(fit.model, fit.test)
            predicted = outputs.predicted
            scores = outputs.score
            if self._keeps_rows:
                kept = _predictions_of(outputs.of_rows(scored.rows), with_probabilities=True)
        found = counts.count_states(predicted, scores, likelihoods, design.prior)
        result: Columns = {"is_exact": True, **found._asdict()}
        return result if kept is None else result | self._kept(kept, scored)

    def _kept(self, predictions: Predictions, scored: _Scored) -> Columns:
        kept: Columns = {"labelled": scored.labelled, "positive": scored.positive}
        kept |= {"predicted": predictions.predicted, "has_scores": predictions.has_scores}
        if self._task.keep == "predictions":
            kept |= {"row": scored.rows, "score": predictions.scores}
            return kept | {"probability": predictions.probabilities}
        if predictions.probabilities is not None:
            kept["probability"] = counts.shortened(predictions.probabilities)
        return kept | {"score": counts.shortened(predictions.scores)}


def _halves(predictions: Predictions, scored: _Scored) -> Columns:
    if scored.half is None:
        return {}
    result: Columns = {}
    for prefix, rows in (("", slice(None)), (counts.ON_UNLABELLED, ~scored.labelled)):
        columns = predictions.predicted, predictions.scores, scored.positive, scored.half
        scores = counts.score_halves(*(column[rows] for column in columns))
        result |= {prefix + name: value for name, value in scores.items()}
    return result
