"""Semi-naive PNB's time against the number of candidates that its search must score."""

import time
from unittest.mock import patch

import numpy as np
import pandas as pd
from common import show

from posonly import SemiNaivePositiveBayesClassifier
from posonly.methods.bayes import selection

N_ROWS = 2000
N_INFORMATIVE = 5
SHARE_POSITIVE = 0.4
SHARE_KNOWN = 0.5


def measure(n_columns):
    rng = np.random.default_rng(0)
    positive = rng.random(N_ROWS) < SHARE_POSITIVE
    labelled = positive & (rng.random(N_ROWS) < SHARE_KNOWN)
    X = rng.normal(size=(N_ROWS, n_columns))
    X[positive, :N_INFORMATIVE] += 0.7
    model = SemiNaivePositiveBayesClassifier(prior=0.25, random_state=0)
    with patch.object(selection, "shares_above", wraps=selection.shares_above) as scoring:
        model.fit(X, labelled)
    start = time.process_time()
    model.fit(X, labelled)
    seconds = time.process_time() - start
    return {
        "columns": n_columns,
        "chosen": sum(map(len, model.groups_)),
        "candidates": scoring.call_count,
        "seconds": seconds,
        "ms a candidate": 1000 * seconds / scoring.call_count,
    }


if __name__ == "__main__":
    show(pd.DataFrame([measure(n_columns) for n_columns in (20, 200, 600)]), digits=2)
