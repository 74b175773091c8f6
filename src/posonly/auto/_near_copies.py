"""Do known positives have near-copies that nobody named as a group?

Out of fold, a known positive is then recognised by its copy. It scores far above the hidden
positives, whose copies are unlabelled, and so hardly any seem to be hidden.
"""

import numpy as np

from posonly.prior import Labels

# These bound the time. Thinning U loses no copy of a known positive.
_N_QUERIES = 150
_MOST_KNOWN = 20_000
_MOST_UNLABELLED = 5_000
_MOST_COLUMNS = 64

# A row's nearest neighbour is compared with these, which are still as likely to be positive.
_FURTHER_NEIGHBOURS = slice(5, 20)
_LEAST_GAP = 0.3  # by how much more often the nearest is known
_LEAST_ERRORS = 4.0  # that gap, in its standard errors


def has_near_copies(numbers: np.ndarray, labels: Labels, rng: np.random.Generator) -> bool:
    """`numbers` has the rows' standardised columns."""
    known = rng.permutation(np.flatnonzero(labels.labelled))[:_MOST_KNOWN]
    unlabelled = rng.permutation(np.flatnonzero(~labels.labelled))[:_MOST_UNLABELLED]
    pool = rng.permutation(np.append(known, unlabelled))  # its order breaks ties
    columns = rng.permutation(numbers.shape[1])[:_MOST_COLUMNS]
    values = numbers[np.ix_(pool, columns)].astype(np.float32)
    entities = pool if labels.entities is None else labels.entities[pool]
    is_known = labels.labelled[pool]

    gaps = []
    for query in np.flatnonzero(is_known)[:_N_QUERIES]:
        others = np.flatnonzero(entities != entities[query])
        if len(others) < _FURTHER_NEIGHBOURS.stop:
            return False
        # By roots, a copy that differs much in one column is nearer than a row that differs a
        # little in all.
        distances = np.sqrt(np.abs(values - values[query])).sum(axis=1)
        neighbours = is_known[others[_nearest(distances[others], _FURTHER_NEIGHBOURS.stop)]]
        gaps.append(neighbours[0] - neighbours[_FURTHER_NEIGHBOURS].mean())
    # With few queries the gaps may all be alike by chance, so their variance has a floor.
    error = np.sqrt((np.var(gaps) + 1 / len(gaps)) / len(gaps))
    return bool(np.mean(gaps) > max(_LEAST_GAP, _LEAST_ERRORS * error))


def _nearest(distances: np.ndarray, count: int) -> np.ndarray:
    """Return the start of a stable `argsort`, without sorting the rest."""
    limit = np.partition(distances, count - 1)[count - 1]
    close = np.flatnonzero(~(distances > limit))  # written so, it keeps NaN if the limit is one
    return close[np.argsort(distances[close], kind="stable")][:count]
