"""Fit the model, and score the training rows out of fold."""

import logging
import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags

from posonly._utils import InputError, Rows
from posonly.auto import AutoPUClassifier, importances
from posonly.methods import Method, Outputs, PUClassifier
from posonly.metrics import estimated_precision, estimated_recall
from posonly.model_selection import PUKFold
from posonly.preprocessing import NumericEncoder
from posonly.prior import BiasTest, LabellingBiasWarning, estimate_prior, labelling_bias_test
from posonly.ranking._input import N_FOLDS, RankingInput
from posonly.ranking._request import Request

_log = logging.getLogger(__name__)

_IMPORTANCE_ROWS = 400  # scored again for each column: more would be steadier, and take longer

_Encode = Callable[[pd.DataFrame], Rows]


@dataclass(frozen=True)
class Ranking:
    """What a method found, and the means to score other rows."""

    probability: np.ndarray  # of the training rows, out of fold
    called: np.ndarray  # likewise
    prior: float
    prior_interval: tuple[float, float]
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
        return _fit_in_folds(model, _unchanged, data, request)
    encoder = NumericEncoder(text_positions=data.text_positions).fit(data.X)
    return _fit_in_folds(model, encoder.transform, data, request)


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
        prior=model.prior_,
        prior_interval=model.prior_interval_,
        precision=model.estimated_precision_,
        recall=model.estimated_recall_,
        bias=model.bias_test_,
        learner_weights=model.weights_,
        model=model,
        encode=_unchanged,
    )


def _fit_in_folds(
    model: BaseEstimator, encode: _Encode, data: RankingInput, request: Request
) -> Ranking:
    X = data.X
    s = data.labelled.astype(int)
    probability = np.empty(len(s))
    called = np.empty(len(s), dtype=bool)
    folds = PUKFold(N_FOLDS, random_state=request.seed)
    for number, (train, test) in enumerate(folds.split(X, s), 1):
        _log.info("fitting fold %d of %d", number, N_FOLDS)
        fold_model = clone(model)
        fold_model.fit(encode(X.iloc[train]), s[train])
        outputs = Outputs(fold_model, encode(X.iloc[test]), cut_at_zero=True)
        called[test] = outputs.called
        probability[test] = outputs.probability
    if request.score or request.report:
        model.fit(encode(X), s)

    if request.prior is None:
        prior, interval, _ = estimate_prior(s, probability)
    else:
        prior = request.prior
        interval = (prior, prior)
    return Ranking(
        probability=probability,
        called=called,
        prior=prior,
        prior_interval=interval,
        precision=estimated_precision(s, called, prior=prior),
        recall=estimated_recall(s, called),
        bias=labelling_bias_test(s, probability),
        learner_weights={},
        model=model,
        encode=encode,
    )
