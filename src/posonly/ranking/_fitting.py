"""Fit the model, and score the training rows out of fold."""

import logging
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags

from posonly._utils import InputError, Rows
from posonly.auto import AutoPUClassifier, importances
from posonly.methods import (
    AllowsForBias,
    CountsPositives,
    Method,
    NeedsPrior,
    Outputs,
    PUClassifier,
)
from posonly.methods.mixture import PriorOnlyEstimator, within_half_a_row
from posonly.model_selection import PUKFold
from posonly.preprocessing import NumericEncoder
from posonly.prior import BiasTest, LabellingBiasWarning, labelling_bias_test
from posonly.ranking._count import Count, count_from_scores, precision_and_recall
from posonly.ranking._input import N_FOLDS, RankingInput
from posonly.ranking._labelling_columns import labelling_positions
from posonly.ranking._model import make_model
from posonly.ranking._request import Request

_log = logging.getLogger(__name__)

_IMPORTANCE_ROWS = 400  # scored again for each column: more would be steadier, and take longer

_Encode = Callable[[pd.DataFrame], Rows]


@dataclass(frozen=True)
class Ranking:
    """What a method found, and the means to score other rows."""

    probability: np.ndarray  # of the training rows, out of fold
    called: np.ndarray  # likewise
    count: Count
    precision: float  # estimated, at the cut
    recall: float  # likewise
    bias: BiasTest
    learner_weights: dict[str, float]  # empty unless the model is a blend
    model: Method  # fitted to all rows, if the request has a use for that
    encode: _Encode

    def outputs(self, X: pd.DataFrame) -> Outputs:
        return Outputs(self.model, self.encode(X), cut_at_zero=True)

    def importances(self, X: pd.DataFrame) -> pd.Series:
        sample = X.sample(min(len(X), _IMPORTANCE_ROWS), random_state=0)
        shares = importances(lambda rows: self.outputs(rows).probability, sample)
        return pd.Series(shares, index=X.columns)


def fit_ranking(model: BaseEstimator, data: RankingInput, request: Request) -> Ranking:
    if data.text_positions and not _can_learn_from_text(model):
        name = data.X.columns[data.text_positions[0]]
        raise InputError(
            f"{request.method} cannot read the free text in {name!r}; --ignore it, or use auto."
        )
    if isinstance(model, AutoPUClassifier):
        return _fit_auto(model, data)
    if _takes_raw_tables(model):
        return _fit_any(model, _unchanged, data, request)
    encoder = NumericEncoder(text_positions=data.text_positions).fit(data.X)
    if isinstance(model, PriorOnlyEstimator):
        return _fit_auto_with_prior_from(model, encoder.transform, data, request)
    if request.labelling_columns:
        model.set_params(labelling_columns=labelling_positions(encoder, data, request))
    return _fit_any(model, encoder.transform, data, request)


def _takes_raw_tables(model: BaseEstimator) -> bool:
    """Does it take categories and missing values as they are, without an encoder?"""
    return isinstance(model, PUClassifier) and get_tags(model).input_tags.categorical


def _can_learn_from_text(model: BaseEstimator) -> bool:
    if isinstance(model, AutoPUClassifier):
        return model.learners != "bayes"
    return not _takes_raw_tables(model)  # it is the encoder that turns words into numbers


def _unchanged(X: pd.DataFrame) -> pd.DataFrame:
    return X


def _fit_auto(model: AutoPUClassifier, data: RankingInput) -> Ranking:
    """It makes its own folds and estimates."""
    model.set_params(text_columns=data.text_positions)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", LabellingBiasWarning)  # the summary says it
        called = model.fit_predict(data.X, data.labelled)
    return Ranking(
        probability=model.oof_proba_[:, 1],
        called=called,
        count=Count(model.prior_, model.prior_interval_),
        precision=model.estimated_precision_,
        recall=model.estimated_recall_,
        bias=model.bias_test_,
        learner_weights=model.weights_,
        model=model,
        encode=_unchanged,
    )


def _fit_auto_with_prior_from(
    estimator: PriorOnlyEstimator, encode: _Encode, data: RankingInput, request: Request
) -> Ranking:
    """An estimator of the prior gives no scores, so the automatic classifier ranks for it."""
    estimate = estimator.fit(encode(data.X), data.labelled).prior_
    prior = _usable(estimate, data)
    ranking = _fit_auto(make_model(replace(request, method="auto", prior=prior)), data)
    count = count_from_scores(data.labelled, ranking.probability, given=None)
    return replace(ranking, count=replace(count, prior=prior, method=request.method))


def _usable(prior: float, data: RankingInput) -> float:
    return within_half_a_row(prior, int((~data.labelled).sum()))


def _fit_any(
    model: BaseEstimator, encode: _Encode, data: RankingInput, request: Request
) -> Ranking:
    s = data.labelled.astype(int)
    counts_itself = isinstance(model, CountsPositives)
    if counts_itself or request.score or request.report:
        model.fit(encode(data.X), s)
    if counts_itself and hasattr(model, "oof_proba_"):
        probability = model.oof_proba_[:, 1]
        called = model.oof_decision_ > 0
    else:
        probability, called = _score_in_folds(model, encode, data, request)

    count = count_from_scores(s, probability, request.prior)
    if counts_itself and request.prior is None:
        count = _own_count(model, count, probability, data, request)
    precision, recall = precision_and_recall(count, data.labelled, probability, called)
    return Ranking(
        probability=probability,
        called=called,
        count=count,
        precision=precision,
        recall=recall,
        bias=labelling_bias_test(s, probability),
        learner_weights={},
        model=model,
        encode=encode,
    )


def _own_count(
    model: BaseEstimator,
    from_scores: Count,
    probability: np.ndarray,
    data: RankingInput,
    request: Request,
) -> Count:
    method = "bbe" if isinstance(model, NeedsPrior) else request.method
    count = replace(from_scores, prior=_usable(model.prior_, data), method=method)
    if not isinstance(model, AllowsForBias):
        return count
    # Its precision and recall come from the probabilities, so the count must be their sum.
    out_of_fold = _usable(probability[~data.labelled].mean(), data)
    return replace(count, prior=out_of_fold, allows_for_bias=True)


def _score_in_folds(
    model: BaseEstimator, encode: _Encode, data: RankingInput, request: Request
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's probability and call."""
    X = data.X
    s = data.labelled.astype(int)
    template = clone(model)
    if "prior" in template.get_params() and isinstance(model, CountsPositives):
        template.set_params(prior=_usable(model.prior_, data))  # so all folds go with one count
    probability = np.empty(len(s))
    called = np.empty(len(s), dtype=bool)
    folds = PUKFold(N_FOLDS, random_state=request.seed)
    for number, (train, test) in enumerate(folds.split(X, s), 1):
        _log.info("fitting fold %d of %d", number, N_FOLDS)
        fold_model = clone(template)
        fold_model.fit(encode(X.iloc[train]), s[train])
        outputs = Outputs(fold_model, encode(X.iloc[test]), cut_at_zero=True)
        called[test] = outputs.called
        probability[test] = outputs.probability
    return probability, called
