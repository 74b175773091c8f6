"""Which rows to check: a random sample that favours those of which least is sure.

Every row has a chance, and the chance is recorded. So the answers count the positives whatever
the ranking has missed, and however the known positives were chosen.
"""

import numpy as np

# The count is steadiest when a row's chance goes with the spread of its class, about the root of
# its probability. Rows that seem surely positive may not be, so the chance does not fall there.
_MOST_DOUBT = 0.5
_EVEN_SHARE = 0.3  # of the checks is spread evenly, for positives that the ranking misses


def effort_of(probability: np.ndarray) -> np.ndarray:
    """Return each row's chance of being checked, relative to the mean."""
    doubt = np.sqrt(np.minimum(probability, _MOST_DOUBT))
    if not doubt.any():
        return np.ones(len(doubt))
    return _EVEN_SHARE + (1 - _EVEN_SHARE) * doubt / doubt.mean()


def draw_checks(
    scores: np.ndarray,
    probability: np.ndarray,
    weights: np.ndarray,
    n: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the positions of n of these rows, and the weight of each in an estimate.

    They come in random order, so the first few are a sample too. The weights are on a scale that
    does not depend on n, so several rounds can be pooled.
    """
    chances = _chances(effort_of(probability) * weights, n)
    # Even steps down the ranking, from a random start, leave no stretch of it unchecked.
    order = np.lexsort((rng.random(len(scores)), scores))
    steps = rng.random() + np.arange(n)
    places = np.searchsorted(np.cumsum(chances[order])[:-1], steps, side="right")
    rows = rng.permutation(order[places])
    return rows, n * weights[rows] / (chances[rows] * weights.sum())


def _chances(effort: np.ndarray, n: int) -> np.ndarray:
    """Return chances that sum to n, in proportion to the effort but none above 1."""
    certain = np.zeros(len(effort), dtype=bool)
    while not certain.all():
        chances = np.where(certain, 1, effort * (n - certain.sum()) / effort[~certain].sum())
        if (chances <= 1).all():
            return chances
        certain = chances >= 1
    return np.ones(len(effort))
