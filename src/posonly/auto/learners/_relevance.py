"""Which of many columns tell P from U, judged anew from each fold's training rows.

A column is tested, by its ranks, for a shift and for a change of spread. How many columns pass
tells how much evidence each needs: the two-groups model of Efron (2008).
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit
from scipy.stats import rankdata
from sklearn.utils import gen_batches

from posonly.auto.learners._learner import Training

_CELLS_AT_ONCE = 500_000  # ranking takes several copies
_LEAST_SPREAD = 1e-6  # less is rounding noise

# What a telling column adds to the variance of a z score. Weaker ones cannot be found among many.
_EFFECT_VARIANCE = 9.0
# How a telling column shows. Most are shifted.
_SHARE_SHIFTED = 0.6
_SHARE_SPREAD = 0.1
_SHARE_BOTH = 0.3

# The share of telling columns is found by EM, which needs no more steps to be near enough.
_FIRST_SHARE = 0.02
_MOST_SHARE = 0.5
_EM_STEPS = 10

# A column that is correlated with a telling one often helps beside it, though it shows nothing
# alone. Only the best columns are asked for such companions, so time is linear in the columns.
_N_LEADERS = 32
_CORRELATION_VARIANCE = 30.0  # as `_EFFECT_VARIANCE`; all rows show a correlation, not only P
_COMPANION_CHANCE = 0.3  # that a sure column's sure companion is of use


class Relevance(NamedTuple):
    """Each field has an entry for each column."""

    chance: np.ndarray  # that it is of use
    strength: np.ndarray  # about the z score to expect of it


def relevance_by_fold(values: np.ndarray, training: Training) -> Iterator[Relevance]:
    """Ranks and correlations use no label, so they are taken over all rows."""
    position, extremity = _shapes(values)
    entities = np.arange(len(values)) if training.entities is None else training.entities
    for train, _ in training.splits:
        contrast = _contrast(training, train, entities)
        shift = (contrast @ position).astype(float)
        spread = (contrast @ extremity).astype(float)
        log_odds = _log_odds_of_telling(shift, spread)
        chance = expit(log_odds)
        company = _chance_of_company(position, log_odds, n_entities=entities.max() + 1)
        yield Relevance(
            chance=np.maximum(chance, _COMPANION_CHANCE * company),
            strength=chance * np.hypot(shift, spread) + company,
        )


def best_columns(merit: np.ndarray, count: int) -> np.ndarray:
    """Return their positions, the best first."""
    return np.argsort(-merit, kind="stable")[:count]


def _shapes(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each cell's rank and its distance from the middle, standardised and uncorrelated."""
    n_rows, n_columns = values.shape
    position = np.empty(values.shape, dtype=np.float32)
    extremity = np.empty(values.shape, dtype=np.float32)
    for part in gen_batches(n_columns, max(_CELLS_AT_ONCE // n_rows, 1)):
        ranks = _standardised(rankdata(values[:, part], axis=0).astype(float))
        squares = ranks**2
        position[:, part] = ranks
        extremity[:, part] = _standardised(squares - ranks * (ranks * squares).mean(axis=0))
    return position, extremity


def _standardised(values: np.ndarray) -> np.ndarray:
    spread = values.std(axis=0)
    return (values - values.mean(axis=0)) / np.where(spread > _LEAST_SPREAD, spread, np.inf)


def _contrast(training: Training, train: np.ndarray, entities: np.ndarray) -> np.ndarray:
    """Its product with a standardised column is a z score. It is 0 in the held-out rows."""
    labelled = training.labelled[train]
    weights = training.weights[train]
    contrast = np.zeros(len(entities))
    contrast[train] = weights * (labelled - np.average(labelled, weights=weights))
    length = np.linalg.norm(np.bincount(entities, contrast))  # an entity's rows may be all alike
    return (contrast / (length or 1)).astype(np.float32)


def _evidence(z: np.ndarray, added_variance: float) -> np.ndarray:
    """Return the log Bayes factor for a normal effect against none."""
    return (z**2 * added_variance / (1 + added_variance) - np.log1p(added_variance)) / 2


def _log_odds_of_telling(shift: np.ndarray, spread: np.ndarray) -> np.ndarray:
    of_shift = _evidence(shift, _EFFECT_VARIANCE)
    of_spread = _evidence(spread, _EFFECT_VARIANCE)
    of_one = np.logaddexp(of_shift + np.log(_SHARE_SHIFTED), of_spread + np.log(_SHARE_SPREAD))
    evidence = np.logaddexp(of_one, of_shift + of_spread + np.log(_SHARE_BOTH))
    share = _FIRST_SHARE
    for _ in range(_EM_STEPS):
        share = np.clip(expit(evidence + logit(share)).mean(), 1 / len(evidence), _MOST_SHARE)
    return evidence + logit(share)


def _chance_of_company(position: np.ndarray, log_odds: np.ndarray, n_entities: int) -> np.ndarray:
    """Return the chance that each column is correlated with another that is telling."""
    n_rows, n_columns = position.shape
    leaders = best_columns(log_odds, _N_LEADERS)
    z = position[:, leaders].T @ position * (np.sqrt(n_entities) / n_rows)
    linked = expit(_evidence(z, _CORRELATION_VARIANCE) - np.log(n_columns))  # one link is expected
    linked[np.arange(len(leaders)), leaders] = 0
    return 1 - np.prod(1 - linked * expit(log_odds[leaders, None]), axis=0)
