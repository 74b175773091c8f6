"""The prior when two sites label 70% and 10% of their positives, and the site is a column.

1,500 rows, 40% of them positive, so that about 0.29 of the unlabelled ones are.
Usage: two_sites.py [REPEATS].
"""

import sys
import warnings

import numpy as np
import pandas as pd
from common import show, source
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier

from posonly import AutoPUClassifier, SAREMClassifier

N_ROWS = 1500
POSITIVE_SHARE = 0.4
LABELLED_SHARES = np.array([0.7, 0.1])
GAUSSIAN_COLUMNS = 5
TOLERANCE = 0.05
FIRST_SEED = 4000

DEVELOPED_ON = ("wine", "penbased", "optdigits", "magic-unbinned", "adult", "texture")
CONFIRMED_ON = ("marketing", "theorems-unproved")


def gaussian_rows(distance, y, rng):
    return (
        rng.normal(size=(len(y), GAUSSIAN_COLUMNS)) + distance * y[:, None] / GAUSSIAN_COLUMNS**0.5
    )


def real_rows(name, y, rng):
    positive = source(name).positive
    rows = np.empty(len(y), dtype=int)
    for side in (False, True):
        rows[y == side] = rng.choice(np.flatnonzero(positive == side), np.sum(y == side), False)
    return source(name).X[rows]


def draw_labels(rng, positive_shares=(POSITIVE_SHARE, POSITIVE_SHARE)):
    site = rng.integers(2, size=N_ROWS)
    y = rng.random(N_ROWS) < np.take(positive_shares, site)
    return site, y, y & (rng.random(N_ROWS) < LABELLED_SHARES[site])


def errors(fits, s, y):
    """Yield each method's error. `fits` maps its title to a model and the columns that it gets."""
    for method, (model, X) in fits.items():
        yield {"method": method, "error": model.fit(X, s).prior_ - y[~s].mean()}


def gaussian_trials(repeats):
    cases = {f"{distance} apart": (distance, (0.4, 0.4)) for distance in (1, 2, 3, 4)}
    cases["3 apart, 25% and 55% positive"] = (3, (0.25, 0.55))
    for title, (distance, positive_shares) in cases.items():
        for seed in range(FIRST_SEED, FIRST_SEED + repeats):
            rng = np.random.default_rng(seed)
            site, y, s = draw_labels(rng, positive_shares)
            X = np.column_stack([gaussian_rows(distance, y, rng), site])
            indicators = np.column_stack([X, 1 - site])
            fits = {
                "sar-em": (SAREMClassifier(labelling_columns=-1), X),
                "labelling_only": (SAREMClassifier(labelling_columns=-1, labelling_only=True), X),
                "two indicators": (SAREMClassifier(labelling_columns=[-2, -1]), indicators),
                "site not named": (SAREMClassifier(), X),
                "auto-bayes": (AutoPUClassifier(learners="bayes", random_state=seed), X),
            }
            yield from ({"data": title} | row for row in errors(fits, s, y))


def real_trials(repeats):
    forest = ExtraTreesClassifier(30, min_samples_leaf=5)
    for name in DEVELOPED_ON + CONFIRMED_ON:
        for seed in range(FIRST_SEED, FIRST_SEED + repeats):
            rng = np.random.default_rng(seed)
            site, y, s = draw_labels(rng)
            X = np.column_stack([real_rows(name, y, rng), site])
            stacked = SAREMClassifier(labelling_columns=-1, estimator=forest, random_state=seed)
            both = clone(stacked).set_params(labelling_only=True)
            fits = {
                "sar-em": (SAREMClassifier(labelling_columns=-1), X),
                "labelling_only": (SAREMClassifier(labelling_columns=-1, labelling_only=True), X),
                "with extra trees": (stacked, X),
                "both": (both, X),
                "auto-bayes": (AutoPUClassifier(learners="bayes", random_state=seed), X),
            }
            yield from ({"data": name} | row for row in errors(fits, s, y))


def summary(misses):
    """The mean error, the mean absolute error, and how many draws are within the tolerance."""
    within = (misses.abs() <= TOLERANCE).sum()
    return f"{misses.mean():+.3f}, {misses.abs().mean():.3f}, {within}/{len(misses)}"


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    repeats = int(sys.argv[1]) if len(sys.argv) > 1 else 20
    print(f"Mean error, mean absolute error, draws within {TOLERANCE}\n")
    for trials in (gaussian_trials(repeats), real_trials(max(repeats // 3, 1))):
        frame = pd.DataFrame(trials)
        show(frame.pivot_table("error", "data", "method", aggfunc=summary, sort=False))
