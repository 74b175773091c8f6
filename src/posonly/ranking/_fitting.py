"""Fit the method asked for, and score the training rows out of fold."""

import logging
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags

from posonly._utils import InputError, build, suggest
from posonly.auto import AutoPUClassifier, importances
from posonly.metrics import estimated_precision, estimated_recall
from posonly.model_selection import PUKFold
from posonly.preprocessing import NumericEncoder
from posonly.prior import BiasTest, LabellingBiasWarning, estimate_prior, labelling_bias_test
from posonly.ranking._methods import METHODS
from posonly.ranking._problem import Problem
from posonly.ranking._request import Request

Scores = tuple[np.ndarray, np.ndarray]  # probabilities, and calls


@dataclass
class Fit:
    probability: np.ndarray
    called: np.ndarray
    prior: float
    interval: tuple[float, float]
    precision: float
    recall: float
    bias: BiasTest
    weights: dict[str, float]
    score: Callable[[pd.DataFrame], Scores]

    def importances(self, X: pd.DataFrame) -> pd.Series:
        sample = X.sample(min(len(X), 400), random_state=0)
        return pd.Series(importances(lambda rows: self.score(rows)[0], sample), X.columns)


def make_model(request: Request) -> Any:
    name = request.method
    if name not in METHODS and not {":", "."} & set(name):
        raise InputError(f"There is no method {name!r}. {suggest(name, METHODS)}")
    model = build(METHODS.get(name, {"class": name}))
    if not all(hasattr(model, needed) for needed in ("fit", "predict", "get_params")):
        raise InputError(
            f"{name} is no scikit-learn estimator; it needs fit, predict and get_params."
        )
    params = model.get_params()
    if (request.precision or request.recall) and not isinstance(model, AutoPUClassifier):
        raise InputError(f"{name} sets its own cut; drop --precision and --recall, or use auto.")
    given = {
        key: getattr(request, key) for key in ("prior", "precision", "recall") if key in params
    }
    seeds = {key: request.seed for key in params if key.endswith("random_state")}
    return model.set_params(
        **seeds, **{k: value for k, value in given.items() if value is not None}
    )


def _scores(model: Any, X: Any) -> Scores:
    called = np.asarray(model.predict(X)) > 0
    if hasattr(model, "predict_proba"):
        return np.clip(np.reshape(model.predict_proba(X), (len(called), -1))[:, -1], 0, 1), called
    margin = model.decision_function(X) if hasattr(model, "decision_function") else None
    return (called * 1.0 if margin is None else expit(margin)), called


def fit(model: Any, problem: Problem, request: Request) -> Fit:
    text = [n for n, kind in enumerate(problem.kinds.values()) if kind == "text"]
    takes_tables = isinstance(model, BaseEstimator) and get_tags(model).input_tags.categorical
    counting = takes_tables and not isinstance(model, AutoPUClassifier)
    if text and (counting or getattr(model, "learners", None) == "bayes"):
        name = problem.X.columns[text[0]]
        raise InputError(
            f"{request.method} cannot read the free text in {name!r}; --ignore it, or use auto."
        )
    if isinstance(model, AutoPUClassifier):
        return _fit_auto(model.set_params(text_columns=text), problem)
    encode = (
        (lambda X: X) if counting else NumericEncoder(text_positions=text).fit(problem.X).transform
    )
    return _fit_in_folds(model, encode, problem, request)


def _fit_auto(model: AutoPUClassifier, problem: Problem) -> Fit:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", LabellingBiasWarning)  # the summary says it
        called = model.fit_predict(problem.X, problem.labelled)

    def score(X: pd.DataFrame) -> Scores:
        decision = model.decision_function(X)
        return model._probability(decision), decision > 0

    estimates = (
        model.prior_,
        model.prior_interval_,
        model.estimated_precision_,
        model.estimated_recall_,
    )
    return Fit(model.oof_proba_[:, 1], called, *estimates, model.bias_test_, model.weights_, score)


def _fit_in_folds(
    model: Any, encode: Callable[[Any], Any], problem: Problem, request: Request
) -> Fit:
    X, s = problem.X, problem.labelled * 1
    probability, called = np.empty(len(s)), np.empty(len(s), dtype=bool)
    for number, (train, test) in enumerate(PUKFold(random_state=request.seed).split(X, s), 1):
        logging.getLogger(__name__).info("fitting fold %d of 5", number)
        fitted = clone(model)
        fitted.fit(encode(X.iloc[train]), s[train])
        probability[test], called[test] = _scores(fitted, encode(X.iloc[test]))
    if request.score or request.report:
        model.fit(encode(X), s)
    prior, interval, _ = estimate_prior(s, probability)
    if request.prior is not None:
        prior, interval = request.prior, (request.prior, request.prior)
    at_cut = estimated_precision(s, called, prior=prior), estimated_recall(s, called)
    bias = labelling_bias_test(s, probability)
    return Fit(
        probability, called, prior, interval, *at_cut, bias, {}, lambda X: _scores(model, encode(X))
    )
