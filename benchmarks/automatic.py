"""AutoPUClassifier beside a strong recipe, pulearn, and its own learners given all true classes.

300 known positives and 1,500 unlabelled rows; F is out of fold, on the unlabelled rows.
Usage: automatic.py [REPEATS]
POSONLY_DATA must also hold adult/ and more/ (docs/reference/data.md).
"""

import sys
import warnings
from itertools import product

import numpy as np
import pandas as pd
from common import mirror_table, show, source
from pulearn import ElkanotoPuClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import f1_score, precision_recall_curve, precision_score
from sklearn.model_selection import cross_val_predict

from posonly import AutoPUClassifier, PUKFold
from posonly.datasets.sampling import CaseControl
from posonly.datasets.source import Source
from posonly.metrics import shares_above
from posonly.prior.labels import best_bin

DEVELOPED_ON = ("magic", "adult", "penbased", "texture")
CONFIRMED_ON = ("optdigits", "marketing", "nursery", "theorems-unproved")

N_KNOWN = 300
N_UNLABELLED = 1500
PRIORS = (0.1, 0.4, 0.7)
FIRST_SEED = 7000


def table(name):
    """Return the features and the true classes."""
    if name == "magic":
        frame = mirror_table("magic/magic04.data.gz", header=None).rename(columns=str)
        return frame, frame.pop("10") == "g"
    if name == "adult":
        frame = mirror_table("adult/adult.csv.gz")
        return frame, frame.pop("class") == ">50K"
    if name in ("nursery", "theorems-unproved"):
        frame = pd.DataFrame(source(name).X).rename(columns=str)
        if name == "nursery":
            frame = frame.astype(str)
        return frame, source(name).positive
    frame = mirror_table(f"more/{name}.csv.gz")
    classes = frame.pop("class")
    if name == "marketing":  # its classes are income bands; the others' have no order
        return frame, classes > 5
    return frame, classes % 2 == 0


def forest(seed):
    return RandomForestClassifier(100, min_samples_leaf=5, random_state=seed)


def recipe(numbers, s, folds, seed):
    """Return the predicted and the prior of a forest, best-bin estimation and the best pseudo F."""
    scores = cross_val_predict(forest(seed), numbers, s, cv=folds, method="predict_proba")[:, 1]
    prior = best_bin(scores, s).prior
    shares = shares_above(scores, s)
    pseudo_f = shares.known / (shares.unlabelled + prior)
    return scores >= shares.thresholds[np.argmax(pseudo_f)], prior


def pulearn_predicted(numbers, s, folds, seed):
    predicted = np.empty(len(s), dtype=bool)
    for train, test in folds:
        peer = ElkanotoPuClassifier(forest(seed), hold_out_ratio=0.2, random_state=seed)
        peer.fit(numbers[train], s[train].astype(int))
        predicted[test] = peer.predict(numbers[test]) > 0
    return predicted


def supervised_predicted(X, s, y, seed):
    """The same blend learns the true classes, with the threshold where its true F is highest."""
    scores = AutoPUClassifier(random_state=seed).fit(X, y).oof_decision_
    precision, recall, thresholds = precision_recall_curve(y[~s], scores[~s])
    f_scores = precision * recall / np.maximum(precision + recall, np.finfo(float).tiny)
    return scores >= thresholds[np.argmax(f_scores[:-1])]


def trial(X, numbers, s, y, prior, seed):
    folds = list(PUKFold(random_state=seed).split(X, s))
    auto = AutoPUClassifier(random_state=seed)
    recipe_predicted, recipe_prior = recipe(numbers, s, folds, seed)
    predicted = {
        "auto": auto.fit_predict(X, s),
        "recipe": recipe_predicted,
        "pulearn": pulearn_predicted(numbers, s, folds, seed),
        "supervised": supervised_predicted(X, s, y, seed),
    }
    f_scores = {
        f"F {name}": f1_score(y[~s], predicted[~s]) for name, predicted in predicted.items()
    }
    low, high = auto.prior_interval_
    return f_scores | {
        "error auto": abs(auto.prior_ - prior),
        "error recipe": abs(recipe_prior - prior),
        "covered": low <= prior <= high,
        "width": high - low,
        "precision gap": auto.estimated_precision_ - precision_score(y[~s], predicted["auto"][~s]),
    }


def trials(repeats):
    for name in DEVELOPED_ON + CONFIRMED_ON:
        X, y = table(name)
        numbers = pd.get_dummies(X).to_numpy(float)
        whole = Source(X, np.asarray(y))
        role = "developed" if name in DEVELOPED_ON else "confirmed"
        for seed, (prior, _) in enumerate(product(PRIORS, range(repeats)), FIRST_SEED):
            rng = np.random.default_rng(seed)
            drawn = np.array(CaseControl(N_KNOWN, N_UNLABELLED, prior).sample(whole, rng))
            rows, s, positive = drawn[:, rng.permutation(N_KNOWN + N_UNLABELLED)]
            result = trial(X.iloc[rows], numbers[rows], s == 1, positive == 1, prior, seed)
            yield {"data": name, "role": role} | result


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    repeats = int(sys.argv[1]) if len(sys.argv) > 1 else 3
    results = pd.DataFrame(trials(repeats))
    groups = (results.data, results.role, pd.Series("all", results.index))
    means = pd.concat(results.groupby(by, sort=False).mean(numeric_only=True) for by in groups)
    show(means.rename_axis("data"))
