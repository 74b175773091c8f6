"""What the study `wild` cannot show: CPU time beside a peer, and tables with no clean public file.

It needs the folders reviews/ and natural/ under POSONLY_DATA.

    python benchmarks/wild.py [time] [natural]
"""

import sys
import time
import warnings

import numpy as np
import pandas as pd
from common import mirror_table, show
from hard_cases import RIVALS
from hard_draws import draw, tables
from real_labels import natural
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import average_precision_score
from sklearn.model_selection import cross_val_predict
from threadpoolctl import threadpool_limits

from posonly import AutoPUClassifier
from posonly.methods.peers import OutOfFold

N_DRAWS = 10
N_SEEDS = 3


def auto(X, s, seed, groups=None):
    return AutoPUClassifier(random_state=seed).fit(X, s, groups=groups).oof_decision_


def tfidf_logistic(X, s, seed):
    """It is all scikit-learn's, so that none of our code is in its time."""
    texts = X["title"].fillna("") + " " + X["abstract"].fillna("")
    words = TfidfVectorizer(sublinear_tf=True, stop_words="english", min_df=2).fit_transform(texts)
    model = LogisticRegression(class_weight="balanced", random_state=seed)
    return cross_val_predict(model, words, s, cv=5, method="decision_function")


def lightgbm(X, s, seed, groups=None):
    return OutOfFold(RIVALS["lightgbm"], random_state=seed).fit(X, s, groups).oof_decision_


def cpu_time():
    rows = []
    for review in tables("reviews", "confirmed"):
        for seed in range(N_DRAWS):
            data = draw("reviews", review, seed)
            row = {"review": review}
            for method in (auto, tfidf_logistic):
                start = time.process_time()
                method(data.X, data.s, seed)
                row[method.__name__] = time.process_time() - start
            rows.append(row)
    seconds = pd.DataFrame(rows).groupby("review").mean()
    seconds.loc["all"] = seconds.mean()
    show(seconds.assign(ratio=seconds["auto"] / seconds["tfidf_logistic"]), digits=2)


def natural_labels():
    comments = mirror_table("natural/technical_debt.csv.gz")
    sets = {
        "disease genes": (*natural("disease_genes"), None),
        "technical debt, by keyword": (
            comments[["comment"]],
            comments["keyword"].to_numpy() == 1,
            comments["corrected_label"].to_numpy() == 1,
            comments["project"].to_numpy(),
        ),
    }
    rows = []
    for name, (X, s, y, groups) in sets.items():
        row = {"table": name}
        for method in (auto, lightgbm):
            scores = (method(X, s, seed, groups) for seed in range(N_SEEDS))
            precisions = [average_precision_score(y[~s], each[~s]) for each in scores]
            row[method.__name__] = np.mean(precisions)
        rows.append(row)
    show(pd.DataFrame(rows))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = {"time": cpu_time, "natural": natural_labels}
    with threadpool_limits(1):
        for part in sys.argv[1:] or parts:
            parts[part]()
