"""Learners for wide tables: on the columns that each fold favours, or ridge regression on all.

A column is tested, by its ranks, for a shift and for a change of spread. How many columns pass
tells how much evidence each needs: the two-groups model of Efron (2008).
"""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular
from scipy.special import expit, logit
from scipy.stats import rankdata
from sklearn.base import BaseEstimator
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.utils import gen_batches

from posonly._utils.types import Matrix
from posonly._utils.validation import unless_all_one
from posonly.auto import learners
from posonly.auto.forests import tree_settings
from posonly.auto.learners import Boosting, CrossFitted, KernelRidge, LinearRidge, Training
from posonly.folds import cross_fit
from posonly.methods.outputs import fit_with_weights
from posonly.preprocessing.blocks import FeatureBlocks

_MOST_COLUMNS = 100  # signal that is spread wider is left to the learners that see all columns

# Trees cannot weigh a column, so they get those with this chance of being of use, or the best few.
_LEAST_CHANCE = 0.1
_FEWEST_COLUMNS = 4
_TREES_PER_FOLD = 30  # about as many as score a row in a forest of 100
# The forest's score is the log of a rate, which may be 0. This share of the overall rate is added
# first, so that chance differences among the lowest rows do not swamp those at the top.
_RATE_FLOOR = 0.2

_ROWS_PER_BOOSTED_COLUMN = 10  # boosting screens for itself, the better the more rows it has

_N_KERNELS = 300  # more follow finer shapes, in time that grows with the square of their number
_KERNEL_PENALTY = 2.0  # in the middle of those that suit the kernels over all columns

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

# For ridge regression on all columns.
_PENALTIES_PER_COLUMN = (0.1, 0.3, 1.0, 3.0, 10.0)  # a row's squared length grows with the columns
_FREE_INTERCEPT = 1e3  # its column's square over the largest penalty, which then hardly touches it
_JITTER = 1e-6  # for each column: far below any penalty, it lets a singular matrix be factored


class _Choice(NamedTuple):
    columns: np.ndarray
    scales: np.ndarray | float = 1.0


class _Relevance(NamedTuple):
    """Each field has an entry for each column."""

    chance: np.ndarray  # that it is of use
    strength: np.ndarray  # about the z score to expect of it


class _Screened(CrossFitted):
    """Each fold chooses its columns by its own training rows."""

    @abstractmethod
    def _choose(self, relevance: _Relevance, n_rows: int) -> _Choice: ...

    def _view(self, X: FeatureBlocks, choice: _Choice) -> np.ndarray:
        return X.plain[:, choice.columns]

    def fit(self, X: FeatureBlocks, training: Training) -> np.ndarray:
        relevances = _relevance_by_fold(X.plain, training)

        def fit_fold(train: np.ndarray) -> tuple[_Choice, BaseEstimator]:
            choice = self._choose(next(relevances), len(train))
            model = self._fit_fold(self._view(X, choice)[train], train, training)
            training.advance(1 / len(training.splits))
            return choice, model

        def score_fold(fold: tuple[_Choice, BaseEstimator], test: np.ndarray) -> np.ndarray:
            choice, model = fold
            return self._score_fold(model, self._view(X, choice)[test])

        self._folds, scores = cross_fit(training.splits, fit_fold, score_fold)
        return scores

    def score(self, X: FeatureBlocks) -> np.ndarray:
        scores = [self._score_fold(model, self._view(X, choice)) for choice, model in self._folds]
        return np.mean(scores, axis=0)


class ScreenedForest(_Screened):
    name = "extra trees on chosen columns"

    def _choose(self, relevance: _Relevance, n_rows: int) -> _Choice:
        n_likely = int((relevance.chance > _LEAST_CHANCE).sum())
        count = min(max(n_likely, _FEWEST_COLUMNS), _MOST_COLUMNS)
        return _Choice(_best_columns(relevance.strength, count))

    def _fit_fold(self, rows: Matrix, train: np.ndarray, training: Training) -> BaseEstimator:
        settings = tree_settings(rows.shape[1], training)
        model = ExtraTreesRegressor(_TREES_PER_FOLD, **settings, random_state=training.seed)
        weights = unless_all_one(training.weights[train])
        return model.fit(rows, _relative_rate(train, training), sample_weight=weights)

    def _score_fold(self, model: BaseEstimator, rows: Matrix) -> np.ndarray:
        return np.log(model.predict(rows) + _RATE_FLOOR)


class ScreenedBoosting(_Screened, Boosting):
    name = "gradient boosting on chosen columns"

    def _choose(self, relevance: _Relevance, n_rows: int) -> _Choice:
        count = max(n_rows // _ROWS_PER_BOOSTED_COLUMN, _FEWEST_COLUMNS)
        return _Choice(_best_columns(relevance.strength, count))


class ScreenedKernels(_Screened):
    """In the distance between two rows, each column counts by its strength."""

    name = "Gaussian kernels on chosen columns"

    def _choose(self, relevance: _Relevance, n_rows: int) -> _Choice:
        columns = _best_columns(relevance.strength, _MOST_COLUMNS)
        return _Choice(columns, scales=np.sqrt(relevance.strength[columns]))

    def _view(self, X: FeatureBlocks, choice: _Choice) -> np.ndarray:
        return X.scaled[:, choice.columns] * choice.scales

    def _fit_fold(self, rows: Matrix, train: np.ndarray, training: Training) -> BaseEstimator:
        kernels = learners.gaussian_kernels(rows, _N_KERNELS, training.seed)
        model = make_pipeline(kernels, Ridge(_KERNEL_PENALTY))
        weights = training.weights[train]
        return fit_with_weights(model, rows, _relative_rate(train, training), weights)

    def _score_fold(self, model: BaseEstimator, rows: Matrix) -> np.ndarray:
        return model.predict(rows)


def _relative_rate(train: np.ndarray, training: Training) -> np.ndarray:
    """Return the labels over their mean, so that a fold's own share of P moves no score."""
    labelled = training.labelled[train]
    return labelled / (np.average(labelled, weights=training.weights[train]) or 1)


def _relevance_by_fold(values: np.ndarray, training: Training) -> Iterator[_Relevance]:
    """Ranks and correlations use no label, so they are taken over all rows."""
    position, extremity = _shapes(values)
    groups = training.group_of_row
    for train, _ in training.splits:
        contrast = _contrast(training, train, groups)
        shift = (contrast @ position).astype(float)
        spread = (contrast @ extremity).astype(float)
        log_odds = _log_odds_of_telling(shift, spread)
        chance = expit(log_odds)
        company = _chance_of_company(position, log_odds, n_groups=groups.max() + 1)
        yield _Relevance(
            chance=np.maximum(chance, _COMPANION_CHANCE * company),
            strength=chance * np.hypot(shift, spread) + company,
        )


def _best_columns(merit: np.ndarray, count: int) -> np.ndarray:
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


def _contrast(training: Training, train: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Its product with a standardised column is a z score. It is 0 in the held-out rows."""
    labelled = training.labelled[train]
    weights = training.weights[train]
    contrast = np.zeros(len(groups))
    contrast[train] = weights * (labelled - np.average(labelled, weights=weights))
    length = np.linalg.norm(np.bincount(groups, contrast))  # a group's rows may be all alike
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


def _chance_of_company(position: np.ndarray, log_odds: np.ndarray, n_groups: int) -> np.ndarray:
    """Return the chance that each column is correlated with another that is telling."""
    n_rows, n_columns = position.shape
    leaders = _best_columns(log_odds, _N_LEADERS)
    z = position[:, leaders].T @ position * (np.sqrt(n_groups) / n_rows)
    linked = expit(_evidence(z, _CORRELATION_VARIANCE) - np.log(n_columns))  # one link is expected
    linked[np.arange(len(leaders)), leaders] = 0
    return 1 - np.prod(1 - linked * expit(log_odds[leaders, None]), axis=0)


class WideLinearRidge:
    name = LinearRidge.name

    def fit(self, X: FeatureBlocks, training: Training) -> np.ndarray:
        rows = X.scaled.astype(float)
        n_rows, n_columns = rows.shape
        penalties = [n_columns * penalty for penalty in _PENALTIES_PER_COLUMN]
        if n_columns <= n_rows:
            scores, self._coefficients = _free_ridge(rows, penalties, training)
            return scores

        # Only the rows' products matter, and these fewer columns give the same ones.
        compact = np.linalg.cholesky(rows @ rows.T + _JITTER * n_columns * np.eye(n_rows))
        scores, coefficients = _free_ridge(compact, penalties, training)
        on_rows = solve_triangular(compact.T, coefficients[:-1])
        self._coefficients = np.append(on_rows @ rows, coefficients[-1])
        return scores

    def score(self, X: FeatureBlocks) -> np.ndarray:
        return X.scaled @ self._coefficients[:-1] + self._coefficients[-1]


class WideKernelRidge(KernelRidge):
    def fit(self, X: FeatureBlocks, training: Training) -> np.ndarray:
        self._fit_kernels(X.scaled, training.seed)
        scores, self._coefficients = _free_ridge(
            self._expand(X.scaled), learners.KERNEL_PENALTIES, training
        )
        return scores


def _free_ridge(
    features: np.ndarray, penalties: Sequence[float], training: Training
) -> tuple[np.ndarray, np.ndarray]:
    """Return the left-out scores, and the coefficients with the intercept last.

    Columns are centred on all rows, so a left-out row is minus the sum of the others. With more
    columns than rows a model can read its label from that, unless the intercept has no penalty.
    """
    constant = np.sqrt(_FREE_INTERCEPT * max(penalties))
    design = np.column_stack([features, np.full(len(features), constant)])
    left_out, coefficients = learners.fit_ridge(design.__getitem__, penalties, training)
    intercept = coefficients[-1] * constant
    return left_out - _mean_of_the_others(training), np.append(coefficients[:-1], intercept)


def _mean_of_the_others(training: Training) -> np.ndarray:
    """Leaving out a known positive lowers it, and with it that row's score."""
    groups = learners.left_out_together(training)
    sums = np.bincount(groups, training.weights * training.centred_labels)
    sizes = np.bincount(groups, training.weights)
    return ((sums.sum() - sums) / (sizes.sum() - sizes))[groups]
