from itertools import product

import numpy as np
import pandas as pd
from pandas.testing import assert_frame_equal

from posonly.study.statistics import Analysis, Family, Selection, analyse, analysis_files
from posonly.study.statistics._selection import HALF_COLUMNS, select

METRIC = "my-own_report"
METHODS = ["c", "a", "b"]
CELLS = [{"source": "y", "depth": 2}, {"source": "x", "depth": 9}, {"source": "y", "depth": 1}]
FAMILIES = [Family(None, METHODS, [METRIC]), Family("y", ["b"], [METRIC], ["c"], {"source": ["y"]})]
ANALYSIS = Analysis(["source", "depth"], CELLS, METHODS, 0.05, FAMILIES, Selection(["a", "b"]))


def test_results_follow_the_analysis_whatever_the_order_of_the_file(tmp_path):
    rng = np.random.default_rng(0)
    replicates = []
    for cell, method, replicate in product(CELLS, METHODS, range(3)):
        keys = cell | {"replicate": replicate, "fold": [0, 1], "method": method}
        values = {column: rng.random(2) for column in (METRIC, *HALF_COLUMNS)}
        replicates.append(pd.DataFrame(keys | values))
    pd.concat(replicates).to_parquet(tmp_path / "ordered", index=False)
    shuffled = [replicates[place] for place in rng.permutation(len(replicates))]
    pd.concat(shuffled).to_parquet(tmp_path / "shuffled", index=False, row_group_size=4)

    frames = analyse(tmp_path / "shuffled", ANALYSIS)

    assert list(frames) == analysis_files(ANALYSIS)
    for name, frame in analyse(tmp_path / "ordered", ANALYSIS).items():
        assert_frame_equal(frames[name], frame, check_exact=True)
    rows = frames["comparisons/y/summary.parquet"][["depth", "method"]].to_numpy().tolist()
    assert rows == [[2, "c"], [2, "b"], [1, "c"], [1, "b"]]
    assert frames["selection.parquet"]["depth"].unique().tolist() == [2, 9, 1]


def test_the_reporting_half_does_not_choose():
    scores = pd.DataFrame({"source": "x", "replicate": 0, "fold": 0, "method": ["a", "b", "base"]})
    for metric in ("accuracy", "auc"):
        scores[f"{metric}_choice"] = [0.9, 0.8, 1]
        scores[f"{metric}_report"] = [0.5, 0.99, 0.7]
    row = select(scores, ["source"], Selection(["a", "b"], ["base"])).iloc[0]
    columns = ["chosen", "on_choice", "on_report", "baseline:base"]
    assert row[columns].tolist() == ["a", 0.9, 0.5, 0.7]
