"""The protocols: which rows of a data set a method is fitted to, and which it is scored on."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from posonly._utils.errors import giving_cautions
from posonly._utils.imports import build
from posonly._utils.types import Rows
from posonly._utils.validation import SEED_LIMIT, take
from posonly.datasets.sampling import CaseControl
from posonly.datasets.source import Source
from posonly.methods.outputs import Outputs
from posonly.study import counts
from posonly.study.config.cells import Population
from posonly.study.counts import MAIN_FIT, Columns
from posonly.study.stages import datasets
from posonly.study.stages.datasets import Dataset
from posonly.study.stages.fit import (
    Fit,
    Fitter,
    Predictions,
    Stopwatch,
    TrainingRows,
    fitted_attribute,
    predictions_of,
    required_prior,
)
from posonly.study.stages.keeping import kept_of
from posonly.study.stages.tasks import TrainTask
from posonly.study.stages.tuning import Search

_EVEN_ODDS = 0.5


class Scored(NamedTuple):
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

    def run_fold(
        self, dataset: Dataset, fold: int, stopwatch: Stopwatch, search: Search | None = None
    ) -> Columns:
        fitter = self._fitter(dataset, fold, search)
        rows = self._training_rows(dataset, self._trained_on(dataset, fold))
        scored = self._scored(dataset, fold)
        with giving_cautions(dataset.replicate == fold == 0):  # once for each cell is enough
            fit, columns = fitter.fit(rows, scored.X, stopwatch)
        if self._task.attributes:
            columns["kept"] = [kept._asdict() for kept in kept_of(fit.model, self._task.attributes)]
        if not hasattr(fit.model, "predict"):  # a prior estimator alone
            required_prior(fit.model, "has no `predict`")
        elif self._is_exact:
            columns |= self._evaluate_on_states(fit, scored, dataset, stopwatch)
        elif self._task.protocol != "transductive":
            columns |= self._evaluate(self._predicted(fit, stopwatch), scored)
        elif self._task.supervised or self._task.out_of_fold:
            columns |= self._evaluate(self._cross_fitted(fitter, dataset, stopwatch), scored)
        else:
            columns |= self._evaluate(self._out_of_fold(fit, rows, stopwatch), scored)
        if search:
            columns["trials"] = [trial.as_stored() for trial in search.trials]
        return columns

    def set_up(self, dataset: Dataset, fold: int, search: Search | None) -> tuple[Fit, Scored]:
        """Return the fit as `run_fold` makes it, but unfitted, with the held-out rows."""
        rows = self._training_rows(dataset, self._trained_on(dataset, fold))
        scored = self._scored(dataset, fold)
        fit, _ = self._fitter(dataset, fold, search).set_up(rows, scored.X, Stopwatch())
        return fit, scored._replace(X=take(fit.test, scored.rows) if self._is_exact else fit.test)

    def _fitter(self, dataset: Dataset, fold: int, search: Search | None) -> Fitter:
        seed = (dataset.seed + fold) % SEED_LIMIT
        return Fitter(self._task, seed, self._population, self._whole_sample, search)

    def _trained_on(self, dataset: Dataset, fold: int) -> np.ndarray:
        if self._task.protocol == "folds":
            return dataset.fold != fold
        return np.ones(len(dataset.rows), dtype=bool)

    def _training_rows(self, dataset: Dataset, mask: np.ndarray) -> TrainingRows:
        places = np.flatnonzero(mask)  # they index several times as fast as a mask
        positions = dataset.rows[places]
        units = datasets.units_of(self._source, positions, self._task.group_folds)
        X = datasets.features_of(self._source, dataset, places)
        grouped = datasets.has_groups(self._source, dataset.cell, self._task.group_folds)
        classes = dataset.labelled[places], dataset.positive[places]
        return TrainingRows(X, *classes, positions, units, grouped)

    def _scored(self, dataset: Dataset, fold: int) -> Scored:
        source = self._source
        if self._task.protocol == "test-set":
            rows = datasets.held_out_rows(source, dataset)
            X = datasets.held_out_features(source, dataset)
            return Scored(X, rows, np.zeros(len(rows), dtype=bool), source.classes()[rows])
        is_scored = dataset.fold == fold if self._task.protocol == "folds" else ~dataset.labelled
        places = np.flatnonzero(is_scored)
        X = datasets.features_of(source, dataset, places) if self._states is None else self._states
        half = dataset.half[places] if self._has_halves else None
        rows = dataset.rows[places]
        return Scored(X, rows, dataset.labelled[places], dataset.positive[places], half)

    def _predicted(self, fit: Fit, stopwatch: Stopwatch) -> Predictions:
        with stopwatch:
            return predictions_of(Outputs(fit.model, fit.test), self._keeps_rows)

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
            of_part = replace(fitter, part=MAIN_FIT + 1 + int(fold))
            fit, _ = of_part.fit(self._training_rows(dataset, ~held), test, stopwatch)
            parts.append(self._predicted(fit, stopwatch))
            places.append(asked)
        return _joined(parts).take(np.argsort(np.concatenate(places)))

    def _evaluate(self, predictions: Predictions, scored: Scored) -> Columns:
        classes = scored.labelled, scored.positive
        found = counts.count_rows(predictions.predicted, predictions.scores, *classes)
        result: Columns = {"is_exact": False, **found._asdict()} | _halves(predictions, scored)
        return result | self._kept(predictions, scored) if self._keeps_rows else result

    def _evaluate_on_states(
        self, fit: Fit, scored: Scored, dataset: Dataset, stopwatch: Stopwatch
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
                kept = predictions_of(outputs.of_rows(scored.rows), with_probabilities=True)
        found = counts.count_states(predicted, scores, likelihoods, design.prior)
        result: Columns = {"is_exact": True, **found._asdict()}
        return result if kept is None else result | self._kept(kept, scored)

    def _kept(self, predictions: Predictions, scored: Scored) -> Columns:
        kept: Columns = {"labelled": scored.labelled, "positive": scored.positive}
        kept |= {"predicted": predictions.predicted, "has_scores": predictions.has_scores}
        if self._task.keep == "predictions":
            kept |= {"row": scored.rows, "score": predictions.scores}
            return kept | {"probability": predictions.probabilities}
        if predictions.probabilities is not None:
            kept["probability"] = counts.shortened(predictions.probabilities)
        return kept | {"score": counts.shortened(predictions.scores)}


def _halves(predictions: Predictions, scored: Scored) -> Columns:
    if scored.half is None:
        return {}
    result: Columns = {}
    for prefix, rows in (("", slice(None)), (counts.ON_UNLABELLED, ~scored.labelled)):
        columns = predictions.predicted, predictions.scores, scored.positive, scored.half
        scores = counts.score_halves(*(column[rows] for column in columns))
        result |= {prefix + name: value for name, value in scores.items()}
    return result


def _joined(parts: list[Predictions]) -> Predictions:
    probabilities = [part.probabilities for part in parts if part.probabilities is not None]
    return Predictions(
        np.concatenate([part.predicted for part in parts]),
        np.concatenate([part.scores for part in parts]),
        np.concatenate(probabilities) if len(probabilities) == len(parts) else None,
        all(part.has_scores for part in parts),
    )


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


def _per_row(model: object, name: str, n_rows: int) -> np.ndarray | None:
    found = fitted_attribute(model, name)
    if found is None:
        return None
    values = np.asarray(found, dtype=float)
    if values.shape[:1] != (n_rows,) or np.isnan(values).any():
        raise ValueError(f"`{name}` must have a number for each of the {n_rows} training rows")
    return np.ascontiguousarray(values.reshape(n_rows, -1)[:, -1])
