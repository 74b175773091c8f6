"""Greedy search over a naive Bayes model's attributes, guided by a PU criterion.

The criterion is the out-of-fold AUC of P against U. Under random labelling it is a rising linear
function of the true AUC, so it ranks candidates rightly with no prior and no cut.
"""

import numpy as np

from posonly.methods.bayes._folds import Folds
from posonly.methods.bayes.kernels import Counter
from posonly.metrics import shares_above
from posonly.preprocessing import Coded

MAX_JOINT_VALUES = 1000

Group = tuple[int, ...]  # columns that act as one attribute


def join(rows: Coded, groups: list[Group]) -> Coded:
    """Return a column per group. One unseen value makes the joint value unseen."""
    sizes = np.array([rows.sizes[list(group)].prod() for group in groups])
    codes = np.empty((len(groups), rows.shape[0]), np.uint16)
    for joint, group, size in zip(codes, map(list, groups), sizes, strict=True):
        own, limits = rows.codes[group], rows.sizes[group]
        joint[:] = np.ravel_multi_index(tuple(own), tuple(limits), mode="clip")
        joint[(own >= limits[:, None]).any(axis=0)] = size
    return Coded(codes, sizes)


def forward_search(
    rows: Coded,
    labelled: np.ndarray,
    rng: np.random.Generator,
    *,
    prior: float,
    tol: float,
    joins: bool,
    most: int | None = None,
) -> tuple[list[Group], list[float]]:
    """Add a column a step, alone or joined to an attribute. Returns those, and each step's AUC."""
    folds = Folds(labelled, min(5, labelled.sum(), (~labelled).sum()), rng)
    alone: dict[Group, np.ndarray] = {}

    def term(group: Group) -> np.ndarray:
        """Naive Bayes is a sum, so a candidate costs one column and not a whole model."""
        if group in alone:
            return alone[group]
        joint = join(rows, [group])
        scores = folds.log_odds(joint, Counter(joint, "naive"), prior)
        return alone.setdefault(group, scores) if len(group) == 1 else scores

    def auc(scores: np.ndarray) -> float:
        _, known, unlabelled = shares_above(scores, labelled)
        return float(np.trapezoid(np.append(0, known), np.append(0, unlabelled)))

    chosen: dict[Group, np.ndarray] = {}
    unused, trace = list(range(len(rows.sizes))), list[float]()
    while unused and len(trace) != most:
        total = sum(chosen.values(), np.zeros(len(labelled)))
        steps = [
            (column, host)
            for host in [(), *(chosen if joins else [])]
            for column in unused
            if not host or rows.sizes[[*host, column]].prod() <= MAX_JOINT_VALUES
        ]
        gains = [auc(total - chosen.get(host, 0) + term((*host, c))) for c, host in steps]
        if trace and max(gains) <= trace[-1] + tol:
            break
        column, host = steps[int(np.argmax(gains))]
        chosen.pop(host, None)
        chosen[(*host, column)] = term((*host, column))
        unused.remove(column)
        trace.append(max(gains))
    return list(chosen), trace
