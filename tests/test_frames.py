"""Frames of pandas and polars that hold dates, durations and times of day."""

import datetime

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from problems import gaussians

import posonly as po

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

X, S, _ = gaussians(120, columns=2)
MINUTES = np.argsort(np.argsort(X[:, 0])).tolist()
START = datetime.datetime(2024, 1, 1)
TIMES = {
    "date": [START.date() + datetime.timedelta(days=n) for n in MINUTES],
    "date and time": [START + datetime.timedelta(minutes=n) for n in MINUTES],
    "duration": [datetime.timedelta(minutes=n) for n in MINUTES],
    "time of day": [datetime.time(*divmod(n, 60)) for n in MINUTES],
}


def frame_with(values):
    return pl.DataFrame({"when": [None, *values[1:]], "size": X[:, 1], "town": ["a", "b"] * 60})


@pytest.mark.parametrize("convert", [pl.DataFrame.clone, pl.DataFrame.to_pandas])
@pytest.mark.parametrize("kind", TIMES)
def test_a_time_is_encoded_like_the_number_it_stands_for(kind, convert):
    expected = po.NumericEncoder().fit_transform(frame_with(MINUTES).to_pandas())
    found = po.NumericEncoder().fit_transform(convert(frame_with(TIMES[kind])))
    assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize(
    "model",
    [po.PositiveBayesClassifier(), po.AutoPUClassifier(random_state=0)],
    ids=["bayes", "auto"],
)
def test_polars_scores_as_pandas_does(model):
    frame = frame_with(TIMES["date"])
    expected = model.fit(frame.to_pandas(), S).decision_function(frame.to_pandas())
    assert_allclose(model.fit(frame, S).decision_function(frame), expected)
    assert model.feature_names_in_.tolist() == frame.columns


@pytest.mark.parametrize("model", [po.BiasedSVC(), po.PUBaggingClassifier()], ids=["svm", "meta"])
@pytest.mark.parametrize("kind", TIMES)
def test_a_method_for_numbers_says_how_to_pass_times(kind, model):
    with pytest.raises(TypeError, match="put a NumericEncoder before it"):
        model.fit(frame_with(TIMES[kind]).drop("town").to_pandas(), S)
