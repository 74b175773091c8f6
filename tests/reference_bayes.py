"""The Bayesian classifiers in plain NumPy, written from the formulas in docs/methods.md."""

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


def fit(X, sizes, first, second, prior, negative, structure):
    """`first` and `second` weight the rows. Returns the parents, and a function for log odds."""

    def tables(*columns):
        t = laplace(count(X, sizes, columns, first))
        return t, negative(count(X, sizes, columns, second), t)

    parents = [-1] * len(sizes)
    if structure == "tan":
        weight = {}
        for i, k in combinations(range(len(sizes)), 2):
            t, q = tables(i, k)
            weight[i, k] = weight[k, i] = prior * information(t) + (1 - prior) * information(q)
        inside = {0}
        while len(inside) < len(sizes):
            crossing = [(i, k) for i, k in sorted(weight) if i in inside and k not in inside]
            parent, child = max(crossing, key=weight.get)
            parents[child] = parent
            inside.add(child)

    def log_odds(rows):
        total = np.full(len(rows), np.log(prior / (1 - prior)))
        for i, parent in enumerate(parents):
            columns = (i,) if parent < 0 else (i, parent)
            t, q = (table / table.sum(axis=0) for table in tables(*columns))
            total += np.log(t / q)[tuple(rows[:, c] for c in columns)]
        return total

    return parents, log_odds
