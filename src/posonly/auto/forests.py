"""The automatic classifier's two forests, whose out-of-bag scores need no folds."""

from abc import ABC, abstractmethod

import numpy as np
from scipy.special import logit
from sklearn import config_context
from sklearn.tree import DecisionTreeRegressor, ExtraTreeRegressor

from posonly.auto.learners import Training
from posonly.preprocessing.blocks import FeatureBlocks

_N_TREES = 100  # about 37 of them leave out any one row, and so give its score
_MOST_ROWS_A_SIDE = 20_000  # bounds each tree's time and size

_LEAST_LEAF_ROWS = 4  # so that a leaf holds a rate of labelling, not one row's label
# The columns tried at a split. More find the telling ones among noise; fewer are quicker, and
# make the trees differ.
_SPLIT_COLUMN_SHARE = 0.4
_MAX_SPLIT_COLUMNS = 16

# Balanced trees on few known positives are cheap and noisy, so there are more of them.
_KNOWN_IN_ALL_TREES = 100_000
_MOST_BALANCED_TREES = 300
_KNOWN_FOR_ONE_ROW_A_LEAF = 64  # from there, their leaves grow with the root of the size of P
_SLACK = 0.01  # of a row, for rounding
_VOTE_FLOOR = 0.05  # unanimous votes would have infinite log odds


class _Forest(ABC):
    """Whole groups are drawn for a tree, from P and U alike, and only those left out are scored.

    So a known positive and a hidden one get equally many votes, which the count relies on.
    scikit-learn's forests draw rows one by one, so a row's twin is seldom left out with it.
    """

    @abstractmethod
    def _n_trees(self, training: Training) -> int: ...

    @abstractmethod
    def _fit_tree(
        self,
        rows: np.ndarray,
        sides: list[np.ndarray],
        training: Training,
        random_state: np.random.RandomState,
    ) -> DecisionTreeRegressor:
        """`sides` holds the positions drawn from P and from U, each shuffled."""

    def _as_score(self, mean_vote: np.ndarray) -> np.ndarray:
        return mean_vote

    def fit(self, X: FeatureBlocks, training: Training) -> np.ndarray:
        rng = np.random.default_rng(training.seed)
        random_state = np.random.RandomState(training.seed)
        rows = np.asarray(X.plain, dtype=np.float32)
        groups = training.group_of_row
        n_groups = groups.max() + 1
        n_trees = self._n_trees(training)
        totals = np.zeros(len(rows))
        n_votes = np.zeros(len(rows))
        self._trees: list[DecisionTreeRegressor] = []
        while len(self._trees) < n_trees:
            draws = np.bincount(rng.integers(n_groups, size=n_groups), minlength=n_groups)[groups]
            bag = rng.permutation(np.repeat(np.arange(len(rows)), draws))
            is_known = training.labelled[bag]
            if is_known.all() or not is_known.any():
                continue
            sides = [bag[is_known][:_MOST_ROWS_A_SIDE], bag[~is_known][:_MOST_ROWS_A_SIDE]]
            with config_context(skip_parameter_validation=True):  # much of a small tree's time
                self._trees.append(self._fit_tree(rows, sides, training, random_state))
            left_out = np.flatnonzero(draws == 0)
            totals[left_out] += self._trees[-1].predict(rows[left_out], check_input=False)
            n_votes[left_out] += 1
            training.advance(1 / n_trees)
        return self._as_score(totals / np.maximum(n_votes, 1))

    def score(self, X: FeatureBlocks) -> np.ndarray:
        rows = np.asarray(X.plain, dtype=np.float32)
        votes = (tree.predict(rows, check_input=False) for tree in self._trees)
        return self._as_score(sum(votes, np.zeros(len(rows))) / len(self._trees))


class BalancedForest(_Forest):
    """Each tree has as many rows of U as of P, so a few known positives claim wide regions."""

    name = "balanced forest"

    def _n_trees(self, training: Training) -> int:
        return int(np.clip(_KNOWN_IN_ALL_TREES / training.n_known, _N_TREES, _MOST_BALANCED_TREES))

    def _fit_tree(
        self,
        rows: np.ndarray,
        sides: list[np.ndarray],
        training: Training,
        random_state: np.random.RandomState,
    ) -> DecisionTreeRegressor:
        size = min(map(len, sides))
        used = np.concatenate([side[:size] for side in sides])
        labelled = training.labelled[used]
        weights = balanced(training.weights[used], labelled)
        # By weight, so that neither light rows nor a group's copies fill a leaf of their own.
        leaf_rows = max(round(np.sqrt(training.n_known / _KNOWN_FOR_ONE_ROW_A_LEAF)), 1)
        leaf_share = min((leaf_rows - _SLACK) / weights.sum(), 1 / 2)
        tree = DecisionTreeRegressor(
            min_weight_fraction_leaf=leaf_share, max_features="sqrt", random_state=random_state
        )
        return tree.fit(rows[used], labelled, weights, check_input=False)

    def _as_score(self, mean_vote: np.ndarray) -> np.ndarray:
        return logit(_VOTE_FLOOR + (1 - 2 * _VOTE_FLOOR) * mean_vote)


class RateForest(_Forest):
    """U is not cut down to the size of P, so it is sharp at the top, and flat below."""

    name = "extra trees"

    def _n_trees(self, training: Training) -> int:
        return _N_TREES

    def _fit_tree(
        self,
        rows: np.ndarray,
        sides: list[np.ndarray],
        training: Training,
        random_state: np.random.RandomState,
    ) -> DecisionTreeRegressor:
        used, draws = np.unique(np.concatenate(sides), return_counts=True)
        settings = tree_settings(rows.shape[1], training)
        tree = ExtraTreeRegressor(**settings, random_state=random_state)
        weights = draws * training.weights[used]
        return tree.fit(rows[used], training.labelled[used], weights, check_input=False)


def tree_settings(n_columns: int, training: Training) -> dict[str, int]:
    return {
        "min_samples_leaf": round(_LEAST_LEAF_ROWS * training.rows_per_group),
        "max_features": min(int(np.ceil(_SPLIT_COLUMN_SHARE * n_columns)), _MAX_SPLIT_COLUMNS),
    }


def balanced(weights: np.ndarray, labelled: np.ndarray) -> np.ndarray:
    """Scale the weights of the heavier side down to the total of the other."""
    totals = np.bincount(labelled, weights)
    return weights * (totals.min() / totals)[labelled.astype(np.intp)]
