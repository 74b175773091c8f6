"""The learners that are sound with a handful of known positives, and their fixed shares.

The blend starts from these recipes, and moves to fitted weights as the evidence grows.
"""

from collections.abc import Collection

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.utils import gen_batches

from posonly._utils.types import Matrix, Sparse
from posonly.auto import bayes
from posonly.auto.forests import BalancedForest, balanced
from posonly.auto.learners import CrossFitted, KernelRidge, KernelSum, Training, gaussian_kernels
from posonly.preprocessing.blocks import Documents, FeatureBlocks

_N_KERNELS = 200
_KERNEL_C = 1.5  # the inverse of the penalty
_MOST_KNOWN_FITTED = 2000  # more add little to so smooth a model
_SURPLUS_UNLABELLED = 1000  # beyond the size of P

# The mean of U is taken off only in part, as is usual with Rocchio's method. It holds the hidden
# positives, and the words of the subject that all rows were gathered for.
_SHARE_OF_UNLABELLED_MEAN = 0.75

_CONCENTRATION = 4.0  # of a kernel on cosines; it halves at about 35 degrees
_MOST_KNOWN_COMPARED = 1000
_BATCH_ROWS = 5000  # compared with them at once
_TINY = 1e-12


class KernelLogistic(CrossFitted):
    """It is smooth where the forest is sharp, so it carries further from the known positives."""

    name = "logistic regression on Gaussian kernels"

    def _matrix(self, X: FeatureBlocks) -> Matrix:
        return X.scaled

    def _fit_fold(self, rows: Matrix, train: np.ndarray, training: Training) -> BaseEstimator:
        rng = np.random.default_rng(training.seed)
        labelled = training.labelled[train]
        known = rng.permutation(np.flatnonzero(labelled))[:_MOST_KNOWN_FITTED]
        unlabelled = rng.permutation(np.flatnonzero(~labelled))[: len(known) + _SURPLUS_UNLABELLED]
        used = np.append(known, unlabelled)
        kernels = gaussian_kernels(rows, _N_KERNELS, training.seed)
        features = kernels.fit_transform(rows[used].astype(float))
        # scikit-learn 1.10 deprecates `C`, and 1.9 lacks its successor. Weights do the same.
        weights = _KERNEL_C * balanced(training.weights[train[used]], labelled[used])
        model = LogisticRegression().fit(features, labelled[used], sample_weight=weights)
        return KernelSum.of(kernels, model.coef_[0], model.intercept_[0])


class Rocchio:
    """A row's likeness to the mean of P, less that to the mean of U, each without its own group."""

    name = "likeness of words (Rocchio)"

    def fit(self, X: FeatureBlocks, training: Training) -> np.ndarray:
        words = _documents(X).words
        groups = training.group_of_row
        scores = np.zeros(words.shape[0])
        self._direction = np.zeros(words.shape[1])
        sides = ((training.labelled, 1), (~training.labelled, -_SHARE_OF_UNLABELLED_MEAN))
        for side, factor in sides:
            weights = training.weights * side
            total = weights @ words
            by_group = sparse.csr_array((weights, (groups, np.arange(len(groups))))) @ words
            to_own_group = _row_products(words, by_group, groups)
            weight_of_others = weights.sum() - np.bincount(groups, weights)[groups]
            scores += factor * (words @ total - to_own_group) / weight_of_others
            self._direction += factor * total / weights.sum()
        return scores

    def score(self, X: FeatureBlocks) -> np.ndarray:
        return _documents(X).words @ self._direction


def _row_products(words: Sparse, by_group: Sparse, groups: np.ndarray) -> np.ndarray:
    """Return each row's product with its group's row, which is read only at the row's own words."""
    cells = sparse.coo_array(words)
    if cells.nnz == 0:
        return np.zeros(len(groups))
    by_group.sort_indices()  # so that each look-up is a binary search
    return np.bincount(cells.row, cells.data * by_group[groups[cells.row], cells.col], len(groups))


class TopicDensity:
    """The log density of P around a row's topics. It finds rows on the subject in other words."""

    name = "likeness of topics"

    def fit(self, X: FeatureBlocks, training: Training) -> np.ndarray:
        rng = np.random.default_rng(training.seed)
        known = rng.permutation(np.flatnonzero(training.labelled))[:_MOST_KNOWN_COMPARED]
        topics = _documents(X).topics
        self._known_topics = topics[known]
        self._known_weights = training.weights[known]
        groups = training.group_of_row
        densities = []
        for batch in gen_batches(len(topics), _BATCH_ROWS):
            of_other_groups = self._known_weights * (groups[batch, None] != groups[known])
            densities.append(self._density(topics[batch], of_other_groups))
        return np.concatenate(densities)

    def score(self, X: FeatureBlocks) -> np.ndarray:
        topics = _documents(X).topics
        batches = gen_batches(len(topics), _BATCH_ROWS)
        densities = [self._density(topics[batch], self._known_weights) for batch in batches]
        return np.concatenate(densities)

    def _density(self, topics: np.ndarray, weights: np.ndarray) -> np.ndarray:
        kernels = np.exp(_CONCENTRATION * topics @ self._known_topics.T)
        return np.log(((kernels * weights).sum(axis=1) + _TINY) / (weights.sum(axis=-1) + _TINY))


def _documents(X: FeatureBlocks) -> Documents:
    assert X.documents is not None
    return X.documents


# Each learner's share, by its name.
FOR_COLUMNS = {BalancedForest.name: 0.5, KernelLogistic.name: 0.3, KernelRidge.name: 0.2}
FOR_COUNTS = {bayes.NAIVE_AFTER_EM: 1.0}  # where many columns each tell a little
FOR_TEXT = {Rocchio.name: 2 / 3, TopicDensity.name: 1 / 3}


def without(recipe: dict[str, float], dropped: Collection[str]) -> dict[str, float]:
    """Return the recipe less the `dropped` learners, rescaled to sum to 1. It may be empty."""
    kept = {name: share for name, share in recipe.items() if name not in dropped}
    return {name: share / sum(kept.values()) for name, share in kept.items()}
