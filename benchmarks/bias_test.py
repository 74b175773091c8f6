"""How often the labelling-bias test fires, under the labelling rules of the study `youngs`.

Also what the mode for biased labels gains: AUC and accuracy, out of fold, on the unlabelled rows.
"""

import warnings

import numpy as np
import pandas as pd
from common import CONFIG, labelled, show
from sklearn.metrics import roc_auc_score

from posonly import AutoPUClassifier

GAUSSIANS = {"rule": "distance", "share": 0.2, "draw": {"positives": 500, "negatives": 500}}


def cases():
    for bias in (0, 0.2, 0.4, 0.6, 0.8, 1):
        yield "gaussians", f"distance {bias:.0%}", GAUSSIANS | {"bias": bias}, 10 if bias else 50
    for name in ("ads", "theorems", "theorems-unproved", "tcdb"):
        share, repeats = (0.1, 3) if name == "tcdb" else (0.2, 8)
        for rule in ("random", "correlation"):
            yield name, rule, {"rule": rule, "share": share}, repeats
    for rule in map(dict, CONFIG["studies"]["youngs"]["cells"][1]["labelling"]):
        if rule["rule"] != "correlation":  # these label the same rows every time
            yield "tcdb", rule.pop("name", rule["rule"]), rule, 1


def trial(name, rule, seed):
    X, s, y = labelled(name, np.random.default_rng(9000 + seed), **rule)
    row = {}
    for mode in ("random", "biased"):
        model = AutoPUClassifier(labelling=mode, random_state=seed).fit(X, s)
        row.setdefault("fired", model.bias_test_.biased)
        row[f"AUC, {mode}"] = roc_auc_score(y[~s], model.oof_decision_[~s])
        row[f"accuracy, {mode}"] = np.mean((model.oof_decision_ > 0)[~s] == y[~s])
    return row


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    groups = pd.DataFrame(
        {"source": name, "labelling": title} | trial(name, rule, seed)
        for name, title, rule, repeats in cases()
        for seed in range(repeats)
    ).groupby(["source", "labelling"], sort=False)
    show(groups.mean().assign(trials=groups.size()), 2)
