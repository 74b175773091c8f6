"""Small seeded PU problems."""

import numpy as np
import pandas as pd


def gaussians(n=400, positive_share=0.5, labelled_share=0.4, distance=3.0, columns=2, seed=0):
    """Return X, s and y for two round clouds whose centres are `distance` apart."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) < n * positive_share
    s = np.arange(n) < n * positive_share * labelled_share
    X = rng.normal(size=(n, columns)) + distance * y[:, None] / np.sqrt(columns) + 3
    order = rng.permutation(n)
    return X[order], s[order].astype(int), y[order].astype(int)


def categories(seed, n=300):
    """Return X, s and the sizes of dependent columns, in which every value occurs."""
    rng = np.random.default_rng(seed)
    sizes = rng.choice([2, 2, 3, 4, 5, 18], size=rng.integers(2, 8))
    y = rng.random(n) < 0.5
    X = np.empty((n, len(sizes)), dtype=int)
    for i, size in enumerate(sizes):
        parent = X[:, rng.integers(i)] if i else np.zeros(n, int)
        chances = rng.dirichlet(np.ones(size), size=(2, 18))  # by class and parent's value
        thresholds = chances.cumsum(axis=-1)[y.astype(int), parent, :-1]
        X[:, i] = (rng.random((n, 1)) > thresholds).sum(axis=1)
        X[:size, i] = np.arange(size)
    s = y & (rng.random(n) < 0.4)
    return X, s.astype(int), sizes


def papers(n=240, n_positive=60, n_known=30, seed=0):
    """Return titles and abstracts of made-up words, with s and y. Positives favour some words."""
    rng = np.random.default_rng(seed)
    words = np.array([f"{a}{b}{c}o" for a in "bdfgklmnpr" for b in "aeiou" for c in "bdgklmnpstvz"])
    y = np.arange(n) < n_positive

    def text(is_positive, length):
        on_topic = rng.random(length) < 0.3 * is_positive
        return " ".join(
            np.where(on_topic, rng.choice(words[:20], length), rng.choice(words, length))
        )

    frame = pd.DataFrame({"title": [text(p, 8) for p in y], "abstract": [text(p, 60) for p in y]})
    return frame, (np.arange(n) < n_known).astype(int), y.astype(int)


def thinned(rows, factor=5):
    """Keep one in `factor` of these rows. Return a mask of all that stay, and their weights."""
    kept = ~rows | (np.cumsum(rows) % factor == 0)
    return kept, np.where(rows, factor, 1)[kept]
