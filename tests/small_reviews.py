"""A small table to review, and ways to compare reviews."""

import numpy as np
import pandas as pd

from posonly import Review


def claims(n=120, first=0, seed=0):
    """Return X, s and the truth. Every fourth row is positive, and a third of those are known."""
    rng = np.random.default_rng(seed)
    numbers = np.arange(first, first + n)
    truth = numbers % 4 == 0
    columns = {
        "a": rng.normal(size=n) + 2 * truth,
        "b": rng.normal(size=n) + truth,
        "region": rng.choice(["north", "south", "east"], n),
        "amount": rng.integers(1, 1000, n).astype(float),
    }
    X = pd.DataFrame(columns, index=pd.Index([f"c{number}" for number in numbers], name="id"))
    return X, pd.Series(numbers % 12 == 0, X.index), pd.Series(truth, X.index)


def begun(folder=None):
    """Return a review with a planned round and a round that found, both answered."""
    X, s, truth = claims()
    review = Review(X, s, amount="amount", folder=folder, random_state=0)
    for n, goal in ((20, "count"), (5, "find")):
        rows = review.next(n, goal)
        review.answer(rows, truth[rows])
    return review


def said(review):
    """Return the history as tuples of row, answer, note and who."""
    return list(review.history()[["row", "answer", "note", "who"]].itertuples(index=False))


def facts(review):
    """Return all that a review says, but for its times."""
    ranking = review.ranking()
    rounds = review.rounds().fillna({"chance": 0}).drop(columns="time")
    return review.summary(), said(review), rounds.to_dict(), list(ranking.itertuples())


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}
