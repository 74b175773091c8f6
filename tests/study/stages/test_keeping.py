from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from posonly._utils.errors import InputError
from posonly.study.stages.keeping import Kept, kept_of

LOSS = Kept("loss", False, [1, 2], [0.9, 0.4])


def kept(value):
    return kept_of(SimpleNamespace(loss_=value), ["loss_"])


def curves(study):
    return pd.read_parquet(study.jobs[-1].output / "curves.parquet")


@pytest.mark.parametrize("value", [1, 1.0, True, np.float32(1), np.array(1), np.array([1])])
def test_a_number(value):
    assert kept(value) == [Kept("loss", True, [1], [1.0])]


@pytest.mark.parametrize(
    "history",
    [
        [0.9, 0.4],
        (np.array(0.9), np.float64(0.4)),
        np.array([0.9, 0.4]),
        pd.Series([0.9, 0.4]),
        {"loss": [0.9, 0.4], "optimiser": "adam"},
        {"epoch": [1, 2], "loss": np.array([0.9, 0.4])},
        pd.DataFrame({"loss": [0.9, 0.4], "phase": ["warm", "main"]}),
        [{"loss": 0.9, "batches": [{"loss": 1}]}, {"loss": 0.4, "batches": []}],
    ],
)
def test_the_forms_of_a_history(history):
    assert kept(history) == [LOSS]


def test_a_history_may_number_its_steps_and_skip_values():
    history = [{"epoch": 0, "loss": 0.9}, {"epoch": 5, "loss": 0.4, "risk": 0.2}]
    loss, risk = kept(history)
    assert loss == LOSS._replace(steps=[0, 5])
    np.testing.assert_equal(risk.values, [np.nan, 0.2])


def test_a_short_history_is_still_one():
    assert kept([0.9]) == [Kept("loss", False, [1], [0.9])]
    assert kept(None) == kept([]) == kept({}) == kept(np.array([])) == kept(pd.DataFrame()) == []


@pytest.mark.parametrize("value", ["adam", "12", np.ones((2, 2)), [[1], [1, 2]], {"a": 1}, len])
def test_what_is_neither_is_refused(value):
    with pytest.raises(InputError, match=r"`keep` names loss_, which is .* must be a number"):
        kept(value)


def test_steps_that_repeat_are_refused():
    with pytest.raises(InputError, match="'epoch' must rise"):
        kept({"epoch": [1, 1], "loss": [0.9, 0.4]})


def test_two_histories_cannot_share_a_name():
    with pytest.raises(InputError, match="two attributes of `keep` hold 'loss'"):
        kept_of(SimpleNamespace(a_={"loss": [1, 2]}, loss_=[1, 2]), ["a_", "loss_"])


def test_an_attribute_within_another_and_within_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), LogisticRegression()).fit([[0], [1]], [0, 1])
    (found,) = kept_of(SimpleNamespace(model_=pipeline), ["model_.n_iter_"])
    assert (found.name, found.values) == ("n_iter", pipeline[-1].n_iter_.tolist())
    with pytest.raises(
        InputError, match=r"LogisticRegression has no niter_\. Did you mean 'n_iter_'"
    ):
        kept_of(pipeline, ["niter_"])


def test_numbers_become_columns_and_histories_curves(study):
    history = {"epoch": [0, 10], "loss": [0.9, 0.4], "risk": [3, 2]}
    entry = {"class": "Keeping", "params": {"kept": history}, "keep": ["n_rows_", "kept_"]}
    scores = study({"plain": {}, "it": entry})
    assert scores.n_rows.fillna(0).tolist() == [0] * 4 + [300] * 4
    frame = curves(study)
    assert frame.fold.tolist() == np.repeat(range(4), 4).tolist()
    assert set(frame.method) == set(frame.family) == {"it"}
    expected = [["loss", 0, 0.9], ["loss", 10, 0.4], ["risk", 0, 3], ["risk", 10, 2]]
    assert frame[["curve", "step", "value"]].to_numpy().tolist() == expected * 4


def test_an_array_of_one_is_a_curve_if_another_fit_has_more(study):
    entry = {"class": "Keeping", "params": {"as_array": True}, "keep": "kept_"}
    scores = study({"it": entry | {"grid": {"kept": [[5], [7, 6]]}}})
    assert "kept" not in scores
    assert curves(study).query("fold == 0").value.tolist() == [5, 7, 6]


def test_a_failed_fit_keeps_nothing(study, tmp_path):
    (tmp_path / "unlucky").touch()
    entry = {"class": "Unlucky", "params": {"how": "raise"}, "keep": ["sign", "rows"]}
    scores = study({"it": entry}, on_failure="mark")
    assert scores.sign.isna().tolist() == (scores.status == "failed").tolist()
    assert set(curves(study).fold) == set(scores.query("status == 'ok'").fold)
