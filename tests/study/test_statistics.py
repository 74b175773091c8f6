import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control, wilcoxon

from posonly.study._figures import critical_difference
from posonly.study._selection import select
from posonly.study._statistics import compare, summarise


def fold_means(n):
    rng = np.random.default_rng(0)
    frames = []
    for source in ("x", "y"):
        base = rng.random(n)
        scores = {
            "a": base,
            "twin": base,
            "near": base - rng.normal(0, 0.01, n) ** 3 - 1e-7,
            "far": base - 0.1 - base / 9,
        }
        scores["near"] += (base - scores["near"]).mean() - 1e-9
        frames += [
            pd.DataFrame({"source": source, "method": m, "replicate": range(n), "f1": v})
            for m, v in scores.items()
        ]
    return pd.concat(frames)


def test_tests_agree_with_scipy():
    means = fold_means(30)
    tests = compare(means, ["source"], "f1", 0.01)
    assert tests.best.tolist() == ["a"] * 6
    wide = means[means.source == "y"].pivot(index="replicate", columns="method", values="f1")
    assert tests.p_value[3:].tolist() == [1, wilcoxon(wide.a, wide.near).pvalue, 2 / 2**30]
    assert tests.p_adjusted.tolist() == pytest.approx(
        false_discovery_control(tests.p_value, method="by")
    )
    summary = summarise(means, ["source"], tests, ["a", "twin", "near", "far"], ["f1"])
    assert summary.f1_best.tolist() == [True, True, True, False] * 2


def test_too_few_replicates_claim_no_tie():
    means = fold_means(5)
    tests = compare(means, ["source"], "f1", 0.01)
    assert not tests.decidable.any()
    summary = summarise(means, ["source"], tests, ["a", "twin", "near", "far"], ["f1"])
    assert summary.f1_best.isna().tolist() == [False, True, True, True] * 2


def test_critical_difference_matches_demsars_example():
    assert critical_difference(4, 14, 0.05) == pytest.approx(1.25, abs=0.005)


def test_the_reporting_half_does_not_choose():
    scores = pd.DataFrame({"source": "x", "replicate": 0, "fold": 0, "method": ["a", "b", "base"]})
    for metric in ("accuracy", "auc"):
        scores[f"{metric}_choice"], scores[f"{metric}_report"] = [0.9, 0.8, 1], [0.5, 0.99, 0.7]
    row = select(scores, ["source"], ["a", "b"], ["base"]).iloc[0]
    assert row[["chosen", "on_choice", "on_report", "baseline:base"]].tolist() == [
        "a",
        0.9,
        0.5,
        0.7,
    ]
