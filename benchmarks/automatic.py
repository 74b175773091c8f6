"""AutoPUClassifier beside a strong recipe, pulearn, and a forest that sees all true classes.

300 known positives and 1,500 unlabelled rows; F is out of fold, on the unlabelled rows.
Usage: automatic.py [REPEATS]. POSONLY_DATA must also hold adult/ and more/ (docs/data.md).
"""

import sys
import warnings
from itertools import product

import numpy as np
import pandas as pd
from common import mirror_table, show, source
from pulearn import ElkanotoPuClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import f1_score, precision_score
from sklearn.model_selection import cross_val_predict

from posonly import AutoPUClassifier, PUKFold
from posonly.datasets._sampling import Sampler
from posonly.datasets.sources import Source
from posonly.metrics._shares import shares_above
from posonly.prior._best_bin import best_bin

DEVELOPED_ON = ("magic", "adult", "penbased", "texture")
CONFIRMED_ON = ("optdigits", "marketing", "nursery", "theorems-unproved")


def table(name):
    if name == "magic":
        frame = mirror_table("magic/magic04.data.gz", header=None).rename(columns=str)
        return frame, frame.pop("10") == "g"
    if name == "adult":
        frame = mirror_table("adult/adult.csv.gz")
        return frame, frame.pop("class") == ">50K"
    if name in ("nursery", "theorems-unproved"):
        frame = pd.DataFrame(source(name).X).rename(columns=str)
        return frame.astype(str) if name == "nursery" else frame, source(name).positive
    frame = mirror_table(f"more/{name}.csv.gz")
    classes = frame.pop("class")  # marketing's are income bands; the others' have no order
    return frame, classes > 5 if name == "marketing" else classes % 2 == 0


def forest(seed):
    return RandomForestClassifier(100, min_samples_leaf=5, random_state=seed)


def best_cut(scores, s, prior):
    thresholds, known, unlabelled = shares_above(scores, s)
    return scores >= thresholds[np.argmax(known / (unlabelled + prior))]


def trial(X, numbers, s, y, prior, seed):
    folds = list(PUKFold(random_state=seed).split(X, s))
    auto = AutoPUClassifier(random_state=seed)
    calls = {"auto": auto.fit_predict(X, s)}
    scores = cross_val_predict(forest(seed), numbers, s, cv=folds, method="predict_proba")[:, 1]
    recipe_prior = best_bin(scores, s)[0]
    calls["recipe"] = best_cut(scores, s, recipe_prior)
    calls["pulearn"] = np.empty(len(s), dtype=bool)
    for train, test in folds:
        peer = ElkanotoPuClassifier(forest(seed), hold_out_ratio=0.2, random_state=seed)
        calls["pulearn"][test] = peer.fit(numbers[train], s[train] * 1).predict(numbers[test]) > 0
    calls["supervised"] = cross_val_predict(forest(seed), numbers, y, cv=folds)
    low, high = auto.prior_interval_
    return {f"F {name}": f1_score(y[~s], called[~s]) for name, called in calls.items()} | {
        "error auto": abs(auto.prior_ - prior),
        "error recipe": abs(recipe_prior - prior),
        "covered": low <= prior <= high,
        "width": high - low,
        "precision gap": auto.estimated_precision_ - precision_score(y[~s], calls["auto"][~s]),
    }


def trials(repeats):
    for name in DEVELOPED_ON + CONFIRMED_ON:
        X, y = table(name)
        numbers, sampler = pd.get_dummies(X).to_numpy(float), Sampler(Source(X, np.asarray(y)))
        for seed, (prior, _) in enumerate(product((0.1, 0.4, 0.7), range(repeats)), 7000):
            rng = np.random.default_rng(seed)
            rows, s, positive = np.array(sampler.draw(300, 1500, prior, rng))[
                :, rng.permutation(1800)
            ]
            result = trial(X.iloc[rows], numbers[rows], s == 1, positive == 1, prior, seed)
            yield {
                "data": name,
                "role": "developed" if name in DEVELOPED_ON else "confirmed",
            } | result


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    results = pd.DataFrame(trials(int(sys.argv[1]) if sys.argv[1:] else 3))
    groups = (results.data, results.role, pd.Series("all", results.index))
    means = pd.concat(results.groupby(by, sort=False).mean(numeric_only=True) for by in groups)
    show(means.rename_axis("data"))
