"""Fit the model that was asked for, and settle its count by checks if there are any."""

import warnings
from dataclasses import replace

import numpy as np
from sklearn.base import BaseEstimator

from posonly._utils import InputError
from posonly.auto import AutoPUClassifier, Goal, assessment_of, entities_of
from posonly.auto.checks import settle
from posonly.methods.mixture import PriorOnlyEstimator
from posonly.preprocessing import NumericEncoder
from posonly.prior import Labels
from posonly.ranking._input import RankingInput
from posonly.ranking._labelling_columns import labelling_names
from posonly.ranking._model import make_model
from posonly.ranking._other_methods import fit_other, own_prior, takes_raw_tables
from posonly.ranking._ranking import Ranking
from posonly.ranking._request import Request


def fit_ranking(model: BaseEstimator, data: RankingInput, request: Request) -> Ranking:
    if data.text_positions and not _can_learn_from_text(model):
        name = data.X.columns[data.text_positions[0]]
        raise InputError(
            f"{request.method} cannot read the free text in {name!r}; --ignore it, or use auto."
        )
    if isinstance(model, AutoPUClassifier):
        ranking = _fit_auto(model, data, request)
    elif isinstance(model, PriorOnlyEstimator):
        ranking = _fit_auto_with_prior_from(model, data, request)
    else:
        ranking = fit_other(model, data, _labels(data), request)

    assessment = ranking.assessment
    if data.checks.sample is not None:
        settled, estimate = settle(assessment, data.checks.sample)
        return replace(ranking, assessment=settled, checks=estimate, asked=assessment.goal)
    if not ranking.has_count:
        flat = assessment.calibration.flattened()
        unsure = replace(assessment, calibration=flat, goal=Goal(threshold=np.inf))
        return replace(ranking, assessment=unsure)
    return ranking


def _can_learn_from_text(model: BaseEstimator) -> bool:
    if isinstance(model, AutoPUClassifier):
        return model.learners != "bayes"
    return not takes_raw_tables(model)  # it is the encoder that turns words into numbers


def _labels(data: RankingInput) -> Labels:
    entities = entities_of(data.X, data.labelled, data.groups)
    return Labels.of(data.labelled, checked=data.checks.answers, entities=entities)


def _fit_auto(model: AutoPUClassifier, data: RankingInput, request: Request) -> Ranking:
    """It makes its own folds and estimates."""
    model.set_params(
        text_columns=data.text_positions, labelling_columns=labelling_names(data, request) or None
    )
    with warnings.catch_warnings():
        # The summary gives the classifier's own warnings, in the terms of the command.
        warnings.filterwarnings("ignore", module=__name__)
        model.fit(data.X, data.labelled, groups=data.groups, checked=data.checks.answers)
    assessment = assessment_of(model)
    return Ranking(
        assessment,
        model,
        score=lambda X: model.decision_function(X) + assessment.threshold,
        learner_weights=model.weights_,
    )


def _fit_auto_with_prior_from(
    estimator: PriorOnlyEstimator, data: RankingInput, request: Request
) -> Ranking:
    """An estimator of the prior gives no scores, so the automatic classifier ranks for it."""
    encoder = NumericEncoder(text_positions=data.text_positions).fit(data.X)
    prior = own_prior(estimator, encoder.transform, data.X, _labels(data))
    ranking = _fit_auto(make_model(replace(request, method="auto")), data, request)
    assessment = ranking.assessment
    moved = assessment.calibration.moved_to(prior, assessment.scores, assessment.labels)
    assessment = replace(assessment, calibration=moved)
    return replace(ranking, assessment=assessment, counted_by=request.method)
