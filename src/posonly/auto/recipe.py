"""The learners that are sound with a handful of known positives, and their fixed shares.

None tunes anything on the labels, and each gives P as much weight as all of U. The blend starts
from them, and moves to fitted weights as the evidence grows.
"""

import numpy as np
from scipy import sparse
from scipy.special import logit
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.tree import ExtraTreeRegressor
from sklearn.utils import gen_batches

from posonly._utils.types import Matrix, Sparse
from posonly.auto.learners import CrossFitted, Training, gaussian_kernels
from posonly.methods.outputs import fit_with_weights
from posonly.preprocessing.blocks import Documents, FeatureBlocks

# Trees on few rows are cheap and noisy, so there are more of them. A third give any row its score.
_ROWS_IN_ALL_TREES = 100_000  # of P
_FEWEST_TREES = 100
_MOST_TREES = 300
_MOST_ROWS_A_TREE = 20_000  # of each side; this bounds its time and size
_KNOWN_A_LEAF_ROW = 64  # a leaf needs the root of |P| over this, lest it follow single labels
_SLACK = 0.01  # of a row, for rounding
_VOTE_FLOOR = 0.05  # unanimous votes would have infinite log odds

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


class BalancedForest:
    """Extra trees, each on as many rows of U as of P. Its out-of-bag scores need no folds.

    Whole groups are drawn for a tree, from P and U alike, and only those left out are scored. So a
    known positive and a hidden one get equally many votes, which the count relies on.
    """

    name = "balanced extra trees"

    def fit(self, X: FeatureBlocks, training: Training) -> np.ndarray:
        rng = np.random.default_rng(training.seed)
        rows = np.asarray(X.plain, dtype=np.float32)
        groups = training.group_of_row
        n_groups = groups.max() + 1
        n_trees = int(np.clip(_ROWS_IN_ALL_TREES / training.n_known, _FEWEST_TREES, _MOST_TREES))
        leaf_rows = max(round(np.sqrt(training.n_known / _KNOWN_A_LEAF_ROW)), 1)
        random_state = np.random.RandomState(training.seed)
        totals = np.zeros(len(rows))
        n_votes = np.zeros(len(rows))
        self._trees: list[ExtraTreeRegressor] = []
        while len(self._trees) < n_trees:
            draws = np.bincount(rng.integers(n_groups, size=n_groups), minlength=n_groups)[groups]
            bag = _balanced_part(np.repeat(np.arange(len(rows)), draws), training.labelled, rng)
            if len(bag) == 0:
                continue
            labelled = training.labelled[bag]
            weights = _balanced(training.weights[bag], labelled)
            # By weight, so that neither light rows nor a group's copies fill a leaf of their own.
            leaf_share = min((leaf_rows - _SLACK) / weights.sum(), 1 / 2)
            tree = ExtraTreeRegressor(
                min_weight_fraction_leaf=leaf_share, max_features="sqrt", random_state=random_state
            )
            self._trees.append(tree.fit(rows[bag], labelled, weights, check_input=False))
            left_out = np.flatnonzero(draws == 0)
            totals[left_out] += tree.predict(rows[left_out], check_input=False)
            n_votes[left_out] += 1
        return _log_odds_of(totals / np.maximum(n_votes, 1))

    def score(self, X: FeatureBlocks) -> np.ndarray:
        rows = np.asarray(X.plain, dtype=np.float32)
        votes = (tree.predict(rows, check_input=False) for tree in self._trees)
        total = sum(votes, np.zeros(len(rows)))
        return _log_odds_of(total / len(self._trees))


def _balanced_part(rows: np.ndarray, labelled: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return equally many of these rows from P and from U; none, if they lack a side."""
    sides = (rows[labelled[rows]], rows[~labelled[rows]])
    size = min(*map(len, sides), _MOST_ROWS_A_TREE)
    return np.concatenate([rng.choice(side, size, replace=False) for side in sides])


def _balanced(weights: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    """Scale the weights of the heavier side down to the total of the other."""
    totals = np.bincount(labelled, weights)
    return weights * (totals.min() / totals)[labelled.astype(np.intp)]


def _log_odds_of(votes: np.ndarray) -> np.ndarray:
    return logit(_VOTE_FLOOR + (1 - 2 * _VOTE_FLOOR) * votes)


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
        model = make_pipeline(kernels, LogisticRegression())
        # scikit-learn 1.10 deprecates `C`, and 1.9 lacks its successor. Weights do the same.
        weights = _KERNEL_C * _balanced(training.weights[train[used]], labelled[used])
        return fit_with_weights(model, rows[used].astype(float), labelled[used], weights)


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
FOR_COLUMNS = {BalancedForest.name: 1 / 2, KernelLogistic.name: 1 / 2}
FOR_TEXT = {Rocchio.name: 2 / 3, TopicDensity.name: 1 / 3}
