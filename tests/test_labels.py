"""Which pairs of labels are warned of, and by what. test_estimators.py tries every estimator."""

import inspect
import warnings

import numpy as np
import pandas as pd
import pytest
from problems import gaussians

import posonly as po

X, S, _ = gaussians(80)


def takes_labels(function):
    return inspect.isfunction(function) and "s" in inspect.signature(function).parameters


FUNCTIONS = [name for name in po.__all__ if takes_labels(getattr(po, name))]


def label_warnings(function, *args, **kwargs):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        function(*args, **kwargs)
    return [found for found in caught if "positive label" in str(found.message)]


@pytest.mark.parametrize(
    ("known", "unlabelled", "taken"),
    [(1, 2, "2"), (2, 1, "2"), (0, -1, "0"), (0.5, 0.0, "0.5"), ("ill", "untested", "'untested'")],
)
def test_the_label_taken_as_positive_is_named(known, unlabelled, taken):
    labels = np.where(S, known, unlabelled)
    (warning,) = label_warnings(po.PositiveBayesClassifier().fit, X, labels)
    assert str(warning.message).startswith(f"{taken} is taken as the positive label")


@pytest.mark.parametrize(
    "labels",
    [S, 2 * S - 1, S == 1, 2.0 * S - 1, S.astype(object), pd.Series(S == 1, dtype="boolean")],
)
def test_a_usual_pair_gets_no_warning(labels):
    assert label_warnings(po.PositiveBayesClassifier().fit, X, labels) == []


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_of_labels_warns_once(name):
    function = getattr(po, name)
    scores = X.sum(axis=1)
    offered = {"X": X, "s": S + 1, "scores": scores, "predicted": scores > 8, "prior": 0.3}
    offered["estimator"] = "pnb"
    wanted = inspect.signature(function).parameters
    arguments = {key: value for key, value in offered.items() if key in wanted}
    (warning,) = label_warnings(function, **arguments)
    assert warning.filename == __file__


def test_what_treats_both_labels_alike_does_not_warn():
    assert label_warnings(po.WeightedLinearSVC().fit, X, S + 1) == []
    assert label_warnings(po.PUKFold().split, X, S + 1) == []
