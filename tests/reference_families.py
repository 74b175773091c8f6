"""Networks of several parents a column, in plain NumPy. A graph is `arcs[child, parent]`."""

from itertools import permutations

import numpy as np
from reference_bayes import count
from scipy.special import gammaln


def family(arcs, child):
    return [*np.flatnonzero(arcs[child]), child]


def log_factorial(counts):
    """Linear between whole numbers."""
    whole = np.floor(counts)
    return gammaln(whole + 1) + (counts - whole) * np.log(whole + 1)


def family_score(X, sizes, columns, weights):
    """Cooper and Herskovits's, for one class. The child is the last of `columns`."""
    counts = count(X, sizes, columns, weights)
    size = counts.shape[-1]
    runs = gammaln(size) - log_factorial(counts.sum(axis=-1) + size - 1)
    return runs.sum() + log_factorial(counts).sum()


def neighbours(arcs):
    for child, parent in permutations(range(len(arcs)), 2):
        toggled = arcs.copy()
        toggled[child, parent] ^= True
        yield toggled
        if arcs[child, parent]:
            turned = toggled.copy()
            turned[parent, child] = True
            yield turned


def is_allowed(arcs, sizes, max_cells):
    has_cycle = np.linalg.matrix_power(arcs, len(arcs)).any()
    n_cells = [np.prod(sizes[family(arcs, child)]) for child in np.flatnonzero(arcs.any(axis=1))]
    return not has_cycle and max(n_cells, default=0) <= max_cells


def climb(arcs, X, sizes, class_weights, max_cells, arc_cost):
    def score(graph):
        families = [family(graph, child) for child in range(len(graph))]
        fit = sum(family_score(X, sizes, f, w) for f in families for w in class_weights)
        return round(fit - arc_cost * graph.sum(), 6)

    while True:
        allowed = [graph for graph in neighbours(arcs) if is_allowed(graph, sizes, max_cells)]
        best = max([arcs, *allowed], key=score)
        if best is arcs:
            return arcs
        arcs = best


def likelihoods(arcs, X, sizes, weights):
    product = np.ones(len(X))
    for child in range(len(arcs)):
        columns = family(arcs, child)
        table = 1 + count(X, sizes, columns, weights)
        table /= table.sum(axis=-1, keepdims=True)
        product *= table[tuple(X[:, columns].T)]
    return product


def em_log_odds(arcs, X, sizes, known, unlabelled, posteriors, n_steps):
    for _ in range(n_steps):
        hidden = unlabelled * posteriors
        prior = np.clip(hidden.sum() / unlabelled.sum(), 0.01, 0.99)
        positive = prior * likelihoods(arcs, X, sizes, known + hidden)
        negative = (1 - prior) * likelihoods(arcs, X, sizes, unlabelled - hidden)
        posteriors = positive / (positive + negative)
    return np.log(positive / negative)
