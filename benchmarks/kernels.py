"""The Bayesian methods' public `fit` beside pulearn's and scikit-learn's, on one thread."""

import numpy as np
import pandas as pd
from common import seconds, show, source
from pulearn import PositiveTANClassifier
from sklearn.naive_bayes import CategoricalNB
from threadpoolctl import threadpool_limits

from posonly import PositiveBayesClassifier, WrapperPositiveBayesClassifier
from posonly.datasets._sampling import Sampler

TAN_PEER = PositiveTANClassifier(n_bins=2)
CASES = [
    ("PTAN", PositiveBayesClassifier(structure="tan"), TAN_PEER, 1),
    ("PTAN", PositiveBayesClassifier(structure="tan"), TAN_PEER, 10),
    ("PNB", PositiveBayesClassifier(), CategoricalNB(), 10),
    ("wPTAN, whole search", WrapperPositiveBayesClassifier(structure="tan"), TAN_PEER, 1),
]


def compare(name, ours, peer, scale):
    network = source("synthetic-3")
    rows, s, _ = Sampler(network).draw(1000 * scale, 5000 * scale, 0.45, np.random.default_rng(0))
    X, s = network.X[rows].astype(np.int64), s * 1
    times = [[seconds(lambda m=m: m.fit(X, s)) for m in (ours, peer)] for _ in range(12)]
    mine, theirs = 1000 * np.median(times[1:], axis=0)  # the first loads the kernels
    return name, len(s), mine, type(peer).__name__, theirs, theirs / mine


if __name__ == "__main__":
    with threadpool_limits(1):
        columns = ["method", "rows", "ms", "peer", "peer's ms", "times as fast"]
        show(pd.DataFrame([compare(*case) for case in CASES], columns=columns), 1)
