"""Best-bin estimation of the share of hidden positives (Garg et al. 2021)."""

import numpy as np

from posonly.metrics import shares_above


def best_bin(scores: np.ndarray, labelled: np.ndarray) -> tuple[float, float]:
    """Return the prior and its standard error, from out-of-fold scores.

    Above any threshold, U's share over P's share is at least the prior, and equals it where no
    negative is left. The threshold taken minimises an upper confidence bound on that ratio.
    """
    _, known, unlabelled = shares_above(scores, labelled)
    n_known = np.count_nonzero(labelled)
    n_unlabelled = len(labelled) - n_known
    slack = 1.01 * sum(np.sqrt(np.log(4 / 0.1) / (2 * n)) for n in (n_known, n_unlabelled))
    with np.errstate(divide="ignore"):
        best = np.argmin((unlabelled + slack) / known)
    p, u = known[best], unlabelled[best]
    prior = min(u / p, 1.0)
    # Half a row at each end keeps the error above 0 when a share is 0 or 1.
    variance_u = (u * (1 - u) + 0.5 / n_unlabelled) / n_unlabelled
    variance_p = (p * (1 - p) + 0.5 / n_known) / n_known
    return float(prior), float(np.sqrt(variance_u + prior**2 * variance_p) / p)
