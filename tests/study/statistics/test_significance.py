import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control, wilcoxon

from posonly.study.statistics import Family
from posonly.study.statistics._significance import compare
from posonly.study.statistics._summary import summarise

FAMILY = Family(None, ["a", "twin", "near", "far"], ["f1"])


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
    summary = summarise(means, ["source"], tests, FAMILY)
    assert summary.f1_best.tolist() == [True, True, True, False] * 2


def test_too_few_replicates_claim_no_tie():
    means = fold_means(5)
    tests = compare(means, ["source"], "f1", 0.01)
    assert not tests.decidable.any()
    summary = summarise(means, ["source"], tests, FAMILY)
    assert summary.f1_best.isna().tolist() == [False, True, True, True] * 2
