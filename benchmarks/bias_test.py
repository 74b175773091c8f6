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
FIRST_SEED = 9000


def cases():
    """Yield a source, a title, a labelling rule and the number of trials."""
    for bias in (0, 0.2, 0.4, 0.6, 0.8, 1):
        repeats = 10 if bias else 50  # false alarms are rare, and take more trials to count
        yield "gaussians", f"distance {bias:.0%}", GAUSSIANS | {"bias": bias}, repeats
    for name in ("ads", "theorems", "theorems-unproved", "tcdb"):
        share = 0.1 if name == "tcdb" else 0.2
        repeats = 3 if name == "tcdb" else 8
        for rule in ("random", "correlation"):
            yield name, rule, {"rule": rule, "share": share}, repeats
    for labelling in CONFIG.studies["youngs"].cells[1].labelling:
        rule = labelling.model_dump(exclude_defaults=True)
        if rule["rule"] != "correlation":  # these label the same rows every time
            title = rule.pop("name", rule["rule"])
            yield "tcdb", title, rule, 1


def trial(name, rule, seed):
    X, s, y = labelled(name, np.random.default_rng(FIRST_SEED + seed), **rule)
    row = {}
    for mode in ("random", "biased"):
        model = AutoPUClassifier(labelling=mode, random_state=seed).fit(X, s)
        if mode == "random":
            row["fired"] = model.bias_test_.biased
        scores = model.oof_decision_[~s]
        row[f"AUC, {mode}"] = roc_auc_score(y[~s], scores)
        row[f"accuracy, {mode}"] = np.mean((scores > 0) == y[~s])
    return row


def trials():
    for name, title, rule, repeats in cases():
        for seed in range(repeats):
            yield {"source": name, "labelling": title} | trial(name, rule, seed)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    groups = pd.DataFrame(trials()).groupby(["source", "labelling"], sort=False)
    show(groups.mean().assign(trials=groups.size()), 2)
