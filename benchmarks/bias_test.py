"""How often the labelling-bias test fires, under the labelling rules of the study `youngs`."""

import warnings

import numpy as np
import pandas as pd
from common import CONFIG, labelled, show

from posonly import AutoPUClassifier

GAUSSIANS = {"rule": "distance", "share": 0.2, "draw": {"positives": 500, "negatives": 500}}


def cases():
    for bias in (0, 0.2, 0.4, 0.6, 0.8, 1):
        yield "gaussians", f"distance {bias:.0%}", GAUSSIANS | {"bias": bias}, 20 if bias else 60
    for name in ("ads", "theorems", "theorems-unproved", "tcdb"):
        share, repeats = (0.1, 5) if name == "tcdb" else (0.2, 10)
        for rule in ("random", "correlation"):
            yield name, rule, {"rule": rule, "share": share}, repeats
    for rule in map(dict, CONFIG["studies"]["youngs"]["cells"][1]["labelling"]):
        if rule["rule"] != "correlation":  # these label the same rows every time
            yield "tcdb", rule.pop("name", rule["rule"]), rule, 1


def fires(name, rule, seed):
    X, s, _ = labelled(name, np.random.default_rng(9000 + seed), **rule)
    return AutoPUClassifier(random_state=seed).fit(X, s).bias_test_.biased


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    rows = [
        (name, title, sum(fires(name, rule, seed) for seed in range(repeats)), repeats)
        for name, title, rule, repeats in cases()
    ]
    show(pd.DataFrame(rows, columns=["source", "labelling", "fired", "of"]))
