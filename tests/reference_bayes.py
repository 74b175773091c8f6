"""The Bayesian classifiers in plain NumPy, written from the formulas in the manual."""

from itertools import combinations

import numpy as np


def count(X, sizes, columns, weights):
    table = np.zeros([sizes[i] for i in columns])
    np.add.at(table, tuple(X[:, i] for i in columns), weights)
    return table


def laplace(counts):
    return (1 + counts) / (counts.size + counts.sum())


def subtracted(prior):
    def negative(unlabelled, positive):
        rest = np.maximum(0, unlabelled - prior * unlabelled.sum() * positive)
        return laplace(rest * (1 - prior) * unlabelled.sum() / rest.sum())

    return negative


def averaged(alpha, beta):
    def negative(unlabelled, positive):
        e = ((alpha + beta - 1) * unlabelled / unlabelled.sum() - alpha * positive) / (beta - 1)
        e = np.where(e <= 1e-14, 1 / e.size, e)
        return e / e.sum()

    return negative


def observed(negatives, _):
    return laplace(negatives)


def information(joint):
    return (joint * np.log(joint / np.outer(joint.sum(axis=1), joint.sum(axis=0)))).sum()


def spanning_tree(weights, n_columns):
    """Return each column's parent. `weights` has each pair of columns in both orders."""
    parents = [-1] * n_columns
    inside = {0}
    while len(inside) < n_columns:
        crossing = [(i, k) for i, k in sorted(weights) if i in inside and k not in inside]
        parent, child = max(crossing, key=weights.get)
        parents[child] = parent
        inside.add(child)
    return parents


def fit(X, sizes, first, second, prior, negative, structure):
    """Return the parents, and a function for log odds.

    `first` weights the rows for the positives' tables. `second` weights them for the counts from
    which `negative` makes the negatives' tables.
    """

    def tables(*columns):
        t = laplace(count(X, sizes, columns, first))
        q = negative(count(X, sizes, columns, second), t)
        return t, q

    parents = [-1] * len(sizes)
    if structure == "tan":
        weights = {}
        for i, k in combinations(range(len(sizes)), 2):
            t, q = tables(i, k)
            weights[i, k] = prior * information(t) + (1 - prior) * information(q)
            weights[k, i] = weights[i, k]
        parents = spanning_tree(weights, len(sizes))

    def log_odds(rows):
        total = np.full(len(rows), np.log(prior / (1 - prior)))
        for i, parent in enumerate(parents):
            columns = (i,) if parent < 0 else (i, parent)
            t, q = tables(*columns)
            ratios = (t / t.sum(axis=0)) / (q / q.sum(axis=0))
            cells = tuple(rows[:, column] for column in columns)
            total += np.log(ratios)[cells]
        return total

    return parents, log_odds
