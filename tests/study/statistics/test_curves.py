"""A mean curve is over the same fits at every step."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from posonly.study.statistics.analysis import analyse
from posonly.study.statistics.plan import MEAN_CURVES_FILE, Analysis, Family

ANALYSIS = Analysis(
    ["source"], [{"source": "x"}], ["a"], 0.05, [Family(None, ["a"], ["f1"])], has_curves=True
)
NAN = np.nan


@pytest.fixture
def mean_curve(tmp_path):
    def of(*replicates, steps=None):
        """Each replicate is a list of its folds' histories, with None for a fit that failed."""
        fits = []
        points = []
        for replicate, folds in enumerate(replicates):
            for fold, history in enumerate(folds):
                fit = {"source": "x", "method": "a", "replicate": replicate, "fold": fold}
                fits.append(fit | {"f1": 0.5, "status": "failed" if history is None else "ok"})
                numbers = steps[replicate] if steps else range(1, 10_000)
                for step, value in zip(numbers, history or [], strict=False):
                    points.append(fit | {"curve": "loss", "step": step, "value": value})
        pd.DataFrame(fits).to_parquet(tmp_path / "scores.parquet")
        columns = ["source", "method", "replicate", "fold", "curve", "step", "value"]
        rows = pd.DataFrame(points, columns=columns)
        schema = pa.Schema.from_pandas(rows, preserve_index=False)
        with pq.ParquetWriter(tmp_path / "curves.parquet", schema) as writer:
            for _, group in rows.groupby("replicate"):
                writer.write_table(pa.Table.from_pandas(group, preserve_index=False))
        return analyse(tmp_path / "scores.parquet", ANALYSIS)[MEAN_CURVES_FILE]

    return of


def test_a_fit_that_stopped_keeps_its_last_value(mean_curve):
    curve = mean_curve([[8, 2], [8, 4]], [[6, 6, 5, 5], [6, 4, 3]])
    assert curve["mean"].tolist() == [7, 4, 3.5, 3.5]
    assert curve["n_running"].tolist() == [4, 4, 2, 1]
    # The replicates' means are 8 and 6 at first. The t quantile has one degree of freedom.
    assert curve.loc[0, ["std", "high"]].tolist() == pytest.approx([2**0.5, 7 + 12.706], abs=1e-3)


@pytest.mark.parametrize("value", [NAN, np.inf])
def test_no_mean_leaves_out_a_fit_that_diverged(mean_curve, value):
    curve = mean_curve([[4, value]], [[2, 2, 1]])
    np.testing.assert_array_equal(curve["mean"], [3, NAN, NAN])
    assert curve["n_not_finite"].tolist() == [0, 1, 1]


def test_a_value_that_is_logged_now_and_then_leaves_no_gaps(mean_curve):
    curve = mean_curve([[NAN, 4, NAN]], [[NAN, 2, NAN, 1]])
    assert curve[["step", "mean"]].to_numpy().tolist() == [[2, 3], [4, 2.5]]


def test_fits_may_log_at_different_steps(mean_curve):
    curve = mean_curve([[4, 2]], [[8, 6]], steps=[[0, 20], [10, 30]])
    np.testing.assert_array_equal(curve["mean"], [NAN, 6, 5, 4])


def test_a_replicate_with_a_failed_fit_is_left_out(mean_curve):
    curve = mean_curve([[9.0], None], [[1.0], [2.0]])
    assert curve[["mean", "n_replicates", "n_fits"]].to_numpy().tolist() == [[1.5, 1, 2]]


def test_a_long_history_is_thinned_but_keeps_its_ends_and_first_stop(mean_curve):
    curve = mean_curve([list(range(1, 1235))], [list(range(1, 3001))]).set_index("step")
    assert len(curve) <= 501
    assert curve.loc[[1, 1234, 3000], "mean"].tolist() == [1, 1234, 2117]


def test_kept_numbers_alone_give_no_rows(mean_curve):
    assert mean_curve([[]]).empty
