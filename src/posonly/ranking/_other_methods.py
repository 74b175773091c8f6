"""Rank by any method but the automatic classifier.

Its probabilities are seldom those of being positive: a classifier of P against U gives the chance
of being labelled. So only the order of its out-of-fold scores is kept, and they are calibrated as
the automatic classifier's are. A method that allows for bias keeps its own probabilities.
"""

import logging
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags

from posonly._utils import Rows
from posonly.auto import Assessment, Goal, diagnose, draw_folds
from posonly.methods import AllowsForBias, CountsPositives, NeedsPrior, Outputs, PUClassifier
from posonly.methods.mixture import within_half_a_row
from posonly.model_selection import PUKFold, Split, splits_between
from posonly.preprocessing import FeatureMaker, NumericEncoder
from posonly.prior import Calibration, Labels, NormalScale, calibrate
from posonly.ranking._input import N_FOLDS, RankingInput
from posonly.ranking._labelling_columns import labelling_positions
from posonly.ranking._model import sets_its_own_cut
from posonly.ranking._ranking import Ranking
from posonly.ranking._request import Request

_log = logging.getLogger(__name__)

_NEAR_CERTAIN = 1e-12  # probabilities are kept this far from 0 and 1, so log odds stay finite

_Encode = Callable[[pd.DataFrame], Rows]


class _Scored(NamedTuple):
    scores: np.ndarray  # as `_scores_of` gives them
    called: np.ndarray


def takes_raw_tables(model: BaseEstimator) -> bool:
    """Does it take categories and missing values as they are, without an encoder?"""
    return isinstance(model, PUClassifier) and get_tags(model).input_tags.categorical


def fit_other(
    model: BaseEstimator, data: RankingInput, labels: Labels, request: Request
) -> Ranking:
    X = data.X
    encode = _prepare(model, data, request)
    prior = request.prior
    if isinstance(model, CountsPositives):
        prior = own_prior(model, encode, X, labels)
    is_fitted_to_all = isinstance(model, CountsPositives) and labels.entities is None
    if not is_fitted_to_all and (request.score or request.report):
        model.fit(encode(X), labels.labelled.astype(int))

    if is_fitted_to_all and hasattr(model, "oof_proba_"):
        raw, called = _own_out_of_fold(model)
    else:
        raw, called = _score_in_folds(_with_prior(model, prior), encode, X, labels, request.seed)

    if isinstance(model, AllowsForBias):
        to_scale: Callable[[np.ndarray], np.ndarray] = np.asarray
        calibration = _taken_at_its_word(raw, labels)
    else:
        to_scale = NormalScale(raw).of
        calibration = _calibration(to_scale(raw), labels, prior, is_given=bool(request.prior))
    scores = to_scale(raw)

    def numbers(rows: np.ndarray) -> np.ndarray:
        sample = X.iloc[rows]
        return FeatureMaker(sample, data.text_positions, request.seed).transform(sample).scaled

    goal = Goal(precision=request.precision, recall=request.recall)
    if sets_its_own_cut(model):
        goal = Goal(threshold=_threshold_for(scores, int(called.sum())))
    diagnosis = diagnose(numbers, scores, labels, calibration)
    return Ranking(
        Assessment(scores, labels, calibration, diagnosis, goal),
        model,
        score=lambda rows: to_scale(_scores_of(model, encode(rows)).scores),
        counted_by=_counter(model, request),
    )


def _prepare(model: BaseEstimator, data: RankingInput, request: Request) -> _Encode:
    """Return what turns the table into the model's input, and tell the model of its columns."""
    if takes_raw_tables(model):
        return lambda X: X
    encoder = NumericEncoder(text_positions=data.text_positions).fit(data.X)
    if request.labelling_columns:
        model.set_params(labelling_columns=labelling_positions(encoder, data, request))
    return encoder.transform


def own_prior(model: BaseEstimator, encode: _Encode, X: pd.DataFrame, labels: Labels) -> float:
    """Fit the model. It knows nothing of entities, so it gets one row of each."""
    rows = labels.single_rows(np.random.default_rng(0))
    model.fit(encode(X.iloc[rows]), labels.labelled[rows].astype(int))
    return within_half_a_row(model.prior_, int((~labels.labelled).sum()))


def _with_prior(model: BaseEstimator, prior: float | None) -> BaseEstimator:
    """Return an unfitted copy, so set that all folds go with one count."""
    template = clone(model)
    if isinstance(model, CountsPositives) and "prior" in template.get_params():
        template.set_params(prior=prior)
    return template


def _counter(model: BaseEstimator, request: Request) -> str | None:
    if request.prior is not None or not isinstance(model, CountsPositives):
        return None
    return "bbe" if isinstance(model, NeedsPrior) else request.method


def _scores_of(model: BaseEstimator, X: Rows) -> _Scored:
    outputs = Outputs(model, X, cut_at_zero=True)
    scores = _log_odds(outputs.probability) if isinstance(model, AllowsForBias) else outputs.score
    return _Scored(scores, outputs.called)


def _own_out_of_fold(model: BaseEstimator) -> _Scored:
    decision = model.oof_decision_
    probability = model.oof_proba_[:, 1]
    scores = _log_odds(probability) if isinstance(model, AllowsForBias) else decision
    return _Scored(scores, decision > 0)


def _log_odds(probability: np.ndarray) -> np.ndarray:
    return logit(np.clip(probability, _NEAR_CERTAIN, 1 - _NEAR_CERTAIN))


def _score_in_folds(
    template: BaseEstimator, encode: _Encode, X: pd.DataFrame, labels: Labels, seed: int
) -> _Scored:
    s = labels.labelled.astype(int)
    scores = np.empty(len(s))
    called = np.empty(len(s), dtype=bool)
    splits = _splits(labels, seed)
    for number, (train, test) in enumerate(splits, 1):
        _log.info("fitting fold %d of %d", number, len(splits))
        model = clone(template)
        model.fit(encode(X.iloc[train]), s[train])
        scores[test], called[test] = _scores_of(model, encode(X.iloc[test]))
    return _Scored(scores, called)


def _splits(labels: Labels, seed: int) -> list[Split]:
    if labels.entities is None:
        s = labels.labelled.astype(int)
        return [Split(*pair) for pair in PUKFold(N_FOLDS, random_state=seed).split(s[:, None], s)]
    folds = draw_folds(labels, np.random.default_rng(seed))
    return splits_between(folds.order, folds.bounds)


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


def _threshold_for(scores: np.ndarray, n_called: int) -> float:
    descending = np.sort(scores)[::-1]
    padded = np.concatenate([[descending[0] + 1], descending, [descending[-1] - 1]])
    return float(padded[n_called : n_called + 2].mean())
