"""Learners that the automatic classifier blends: boosting, ridge regression, words, and your own.

Hidden positives make the labels noisy, so ours are all held back from fitting single rows.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse
from scipy.special import logit
from sklearn.base import BaseEstimator, clone
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from sklearn.utils import gen_batches, get_tags

from posonly._utils.threads import map_with_help
from posonly._utils.types import Matrix, Sparse
from posonly._utils.validation import seed_estimator, unless_all_one
from posonly.assessment.surrogate import correlation_strengths
from posonly.folds import Split, cross_fit
from posonly.methods.outputs import Outputs, fit_with_weights, takes_sample_weight
from posonly.preprocessing.blocks import FeatureBlocks

# Boosting is fitted once per fold. A small table gets a few shallow trees, which are quick and
# cannot follow noise far; a large one can support more and deeper ones.
_LARGE_TABLE_ROWS = 20_000
_SMALL_BOOSTING = {"max_iter": 25, "learning_rate": 0.16, "max_depth": 3, "max_bins": 32}
_LARGE_BOOSTING = {"max_iter": 150, "min_samples_leaf": 50, "n_iter_no_change": 5}
# Biased labels have sharp edges, which deeper trees follow even in a small table.
_DEEP_BOOSTING = {"max_iter": 60, "learning_rate": 0.13, "max_leaf_nodes": 12, "max_bins": 32}
_FEWEST_KNOWN_FOR_DEPTH = 150  # with fewer they follow only noise
_LEAF_PENALTY = 10  # shrinks the leaves that rest on few known positives

# The penalty with the least leave-one-out error is taken. A row of the kernels' design has a
# length of at most 1, far less than one of standardised columns, so their penalties are smaller.
_LINEAR_PENALTIES = (10.0, 100.0, 1000.0)
KERNEL_PENALTIES = (0.3, 1.0, 3.0, 10.0)

# More kernels follow finer shapes, in time that grows with the square of their number.
_KERNELS_PER_COLUMN = 50
_MAX_KERNELS = 400

_BATCH_ROWS = 20_000  # of a ridge regression's design, in memory at once
_KERNEL_BATCH_ROWS = 500  # so few that their values of the kernels stay in the cache
_LARGEST_GROUP = 100  # leaving one out in closed form takes time in the cube of its rows

Design = Callable[[np.ndarray], np.ndarray]  # from positions to those rows of the design

_WORDS_C = 3  # rows of unit length have small values, so the penalty is lighter than the default
_N_BOOSTED_WORDS = 60  # signal that is spread wider is left to the linear model

# An own learner's probabilities may reach 0 and 1, whose log odds would swamp all others. They are
# drawn in by this share of each side's overall rate, which keeps their order.
_PROBABILITY_FLOOR = 0.05


class Training(NamedTuple):
    """All that a learner is told of its rows, but for their columns."""

    labelled: np.ndarray
    weights: np.ndarray  # they sum to the evidence, which may be less than the rows
    splits: list[Split]  # each row is in the `test` of one, with the other rows of its group
    seed: int
    groups: np.ndarray | None = None  # a number from 0 for each row; None if no two share one
    rows_per_group: float = 1.0  # so many rows are worth one, in a leaf of a tree
    advance: Callable[[float], None] = lambda share: None  # to call with each share of a fit done

    @property
    def group_of_row(self) -> np.ndarray:
        return np.arange(len(self.labelled)) if self.groups is None else self.groups

    @property
    def n_known(self) -> float:
        return float(self.weights[self.labelled].sum())

    @property
    def supports_deep_trees(self) -> bool:
        return self.n_known >= _FEWEST_KNOWN_FOR_DEPTH

    @property
    def is_large(self) -> bool:
        return len(self.labelled) >= _LARGE_TABLE_ROWS

    @property
    def centred_labels(self) -> np.ndarray:
        return self.labelled - np.average(self.labelled, weights=self.weights)


class Learner(Protocol):
    """A model of P against U.

    Its scores are higher for P, and may be on any scale: the blend standardises them, and adds
    them up as it would log odds. The Bayesian learners share their counts, so they come all
    together instead (`BayesLearners`).
    """

    name: str  # as shown in `weights_` and `explain()`

    def fit(self, X: FeatureBlocks, training: Training) -> np.ndarray:
        """Learn, and return a score for each row from a model that saw no row of its group.

        A learner with a cheaper way to leave groups out may ignore the splits.
        """

    def score(self, X: FeatureBlocks) -> np.ndarray:
        """Score new rows, on the same scale."""


class CrossFitted(ABC):
    """A learner with a model for each fold. New rows get the mean of their scores."""

    def _matrix(self, X: FeatureBlocks) -> Matrix:
        return X.plain

    @abstractmethod
    def _fit_fold(self, rows: Matrix, train: np.ndarray, training: Training) -> BaseEstimator:
        """`rows` are those at the positions `train`."""

    def _score_fold(self, model: BaseEstimator, rows: Matrix) -> np.ndarray:
        return model.decision_function(rows)

    def fit(self, X: FeatureBlocks, training: Training) -> np.ndarray:
        matrix = self._matrix(X)

        def fit_fold(train: np.ndarray) -> BaseEstimator:
            model = self._fit_fold(matrix[train], train, training)
            training.advance(1 / len(training.splits))
            return model

        def score_fold(model: BaseEstimator, test: np.ndarray) -> np.ndarray:
            return self._score_fold(model, matrix[test])

        self._models, scores = cross_fit(training.splits, fit_fold, score_fold, map_with_help)
        return scores

    def score(self, X: FeatureBlocks) -> np.ndarray:
        matrix = self._matrix(X)
        by_fold = map_with_help(lambda model: self._score_fold(model, matrix), self._models)
        return np.mean(by_fold, axis=0)


class Boosting(CrossFitted):
    name = "gradient boosting"

    def _matrix(self, X: FeatureBlocks) -> Matrix:
        return X.folded()

    def _settings(self, n_rows: int) -> dict[str, float]:
        size = _LARGE_BOOSTING if n_rows >= _LARGE_TABLE_ROWS else _SMALL_BOOSTING
        return {"l2_regularization": _LEAF_PENALTY, **size}

    def _fit_fold(self, rows: Matrix, train: np.ndarray, training: Training) -> BaseEstimator:
        settings = self._settings(len(train))
        model = HistGradientBoostingClassifier(random_state=training.seed, **settings)
        weights = unless_all_one(training.weights[train])
        return model.fit(rows, training.labelled[train], sample_weight=weights)


class DeepBoosting(Boosting):
    name = "deeper boosting"

    def _settings(self, n_rows: int) -> dict[str, float]:
        return {"early_stopping": False, **_DEEP_BOOSTING}


class LinearRidge:
    name = "linear model"
    _penalties: tuple[float, ...] = _LINEAR_PENALTIES

    def _expand(self, scaled: np.ndarray) -> np.ndarray:
        return scaled.astype(float)

    def _design(self, scaled: np.ndarray) -> np.ndarray:
        """It ends in a column of ones."""
        return np.column_stack([self._expand(scaled), np.ones(len(scaled))])

    def fit(self, X: FeatureBlocks, training: Training) -> np.ndarray:
        # There are two passes over the design. One that fits in a batch is made only once.
        whole = self._design(X.scaled) if len(X.scaled) <= _BATCH_ROWS else None

        def design_of(rows: np.ndarray) -> np.ndarray:
            return self._design(X.scaled[rows]) if whole is None else whole[rows]

        scores, self._coefficients = fit_ridge(design_of, self._penalties, training)
        return scores

    def score(self, X: FeatureBlocks) -> np.ndarray:
        batches = gen_batches(len(X.scaled), _BATCH_ROWS)
        return np.concatenate(
            [self._design(X.scaled[rows]) @ self._coefficients for rows in batches]
        )


class KernelRidge(LinearRidge):
    name = "linear model on Gaussian kernels"
    _penalties = KERNEL_PENALTIES

    def _expand(self, scaled: np.ndarray) -> np.ndarray:
        return self._kernels.transform(scaled.astype(float))

    def fit(self, X: FeatureBlocks, training: Training) -> np.ndarray:
        self._fit_kernels(X.scaled, training.seed)
        return super().fit(X, training)

    def score(self, X: FeatureBlocks) -> np.ndarray:
        linear = KernelSum.of(self._kernels, self._coefficients[:-1], self._coefficients[-1])
        return linear.decision_function(X.scaled)

    def _fit_kernels(self, scaled: np.ndarray, seed: int) -> None:
        count = min(_KERNELS_PER_COLUMN * scaled.shape[1], _MAX_KERNELS)
        self._kernels = gaussian_kernels(scaled, count, seed).fit(scaled.astype(float))


def gaussian_kernels(rows: np.ndarray, count: int, seed: int) -> Nystroem:
    """Return them unfitted. A kernel is about as wide as the data."""
    total_variance = float(rows.var(axis=0).sum()) or 1
    count = min(len(rows), count)
    kernels = Nystroem(gamma=1 / total_variance, n_components=count, random_state=seed)
    return kernels.set_output(transform="default")


class KernelSum(NamedTuple):
    """A linear model on Nystroem's features, as a weighted sum of the Gaussian kernels.

    Nystroem's normalisation is folded into the weights, which saves a matrix product for each row.
    """

    centres: np.ndarray
    gamma: float
    weights: np.ndarray
    intercept: float

    @classmethod
    def of(cls, kernels: Nystroem, coefficients: np.ndarray, intercept: float) -> "KernelSum":
        weights = coefficients @ kernels.normalization_
        return cls(kernels.components_, kernels.gamma, weights, intercept)

    def decision_function(self, rows: np.ndarray) -> np.ndarray:
        # One product gives 2 x.c - |x|^2 - |c|^2, which is minus the squared distance.
        ones = np.ones(len(self.centres))
        of_centres = np.column_stack([2 * self.centres, -ones, -(self.centres**2).sum(axis=1)])
        factors = self.gamma * of_centres.T
        scores = np.empty(len(rows))
        for batch in gen_batches(len(rows), _KERNEL_BATCH_ROWS):
            x = rows[batch].astype(float)
            exponents = np.column_stack([x, (x**2).sum(axis=1), np.ones(len(x))]) @ factors
            scores[batch] = np.exp(exponents, out=exponents) @ self.weights
        return scores + self.intercept


def fit_ridge(
    design_of: Design, penalties: Sequence[float], training: Training
) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's score from a fit to the other groups, and the coefficients of a fit to all.

    RidgeCV leaves out only single rows, and holds the whole design in memory several times.
    """
    target = training.centred_labels
    weights = training.weights
    gram, moment = _normal_equations(design_of, target, weights, np.arange(len(target)))
    solution = _solve(gram, moment, penalties)

    left_out = np.empty((len(target), len(penalties)))
    if _has_closed_form(training):
        for members in _groups_of_one_size(training.group_of_row):
            left_out[members] = _without_own(design_of, target, weights, members, solution)
    else:
        for _, test in training.splits:
            own_gram, own_moment = _normal_equations(design_of, target, weights, test)
            coefficients = _solve(gram - own_gram, moment - own_moment, penalties).coefficients
            for batch in _batches(test):
                left_out[batch] = design_of(batch) @ coefficients
    best = np.argmin(weights @ (left_out - target[:, None]) ** 2)
    return left_out[:, best], solution.coefficients[:, best]


class _Solution(NamedTuple):
    """In the Gram matrix's eigenvectors, each penalty is only another scaling."""

    eigenvectors: np.ndarray
    shrinkage: np.ndarray  # (n_eigenvectors, n_penalties)
    coefficients: np.ndarray  # (n_columns, n_penalties)


def _normal_equations(
    design_of: Design, target: np.ndarray, weights: np.ndarray, rows: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the Gram matrix and the right-hand side, for weighted least squares on these rows."""
    gram = np.zeros(())
    moment = np.zeros(())
    for batch in _batches(rows):
        design = design_of(batch)
        rooted = design * np.sqrt(weights[batch, None])
        gram = gram + rooted.T @ rooted
        moment = moment + (weights[batch] * target[batch]) @ design
    return gram, moment


def _solve(gram: np.ndarray, moment: np.ndarray, penalties: Sequence[float]) -> _Solution:
    eigenvalues, eigenvectors = np.linalg.eigh(gram)
    shrinkage = 1 / (np.maximum(eigenvalues, 0)[:, None] + penalties)
    coefficients = eigenvectors @ ((moment @ eigenvectors)[:, None] * shrinkage)
    return _Solution(eigenvectors, shrinkage, coefficients)


def left_out_together(training: Training) -> np.ndarray:
    """Number the sets of rows that `fit_ridge` leaves out at once."""
    if _has_closed_form(training):
        return training.group_of_row
    folds = np.empty(len(training.labelled), dtype=np.intp)
    for number, (_, test) in enumerate(training.splits):
        folds[test] = number
    return folds


def _has_closed_form(training: Training) -> bool:
    return bool(np.bincount(training.group_of_row).max() <= _LARGEST_GROUP)


def _batches(rows: np.ndarray, size: int = _BATCH_ROWS) -> Iterator[np.ndarray]:
    for part in gen_batches(len(rows), size):
        yield rows[part]


def _groups_of_one_size(groups: np.ndarray) -> Iterator[np.ndarray]:
    """Yield batches of positions, of shape (n_groups, size)."""
    by_group = np.argsort(groups, kind="stable")
    sizes = np.bincount(groups)[groups[by_group]]
    for size in np.unique(sizes):
        yield from _batches(by_group[sizes == size].reshape(-1, size), _BATCH_ROWS // size)


def _without_own(
    design_of: Design,
    target: np.ndarray,
    weights: np.ndarray,
    members: np.ndarray,
    solution: _Solution,
) -> np.ndarray:
    """If H is a group's block of the hat matrix, leaving it out divides its errors by 1 - H."""
    n_groups, size = members.shape
    design = design_of(members.ravel())
    rotated = (design @ solution.eigenvectors).reshape(n_groups, size, -1)
    fitted = (design @ solution.coefficients).reshape(n_groups, size, -1)
    errors = fitted - target[members, None]
    if size == 1:  # then H is a number, and one product gives it for every penalty
        hat = rotated[:, 0] ** 2 @ solution.shrinkage * weights[members]
        return target[members, None] + errors / (1 - hat[:, None])
    for penalty, shrinkage in enumerate(solution.shrinkage.T):
        hat = (rotated * shrinkage) @ rotated.mT * weights[members][:, None]
        errors[..., [penalty]] = np.linalg.solve(np.eye(size) - hat, errors[..., [penalty]])
    return target[members, None] + errors


class WordModel(CrossFitted):
    """Logistic regression on the sparse columns."""

    name = "linear model on words and rare categories"

    def _matrix(self, X: FeatureBlocks) -> Sparse:
        """The last column is for the intercept, so that it shares the penalty."""
        rows = normalize(X.words)
        return sparse.hstack([rows, np.ones((rows.shape[0], 1))], format="csr")

    def _fit_fold(self, rows: Matrix, train: np.ndarray, training: Training) -> BaseEstimator:
        model = LogisticRegression(class_weight="balanced", fit_intercept=False, solver="newton-cg")
        # scikit-learn 1.10 deprecates `C`, and 1.9 lacks its successor. Weights do the same.
        weights = _WORDS_C * training.weights[train]
        return model.fit(rows, training.labelled[train], sample_weight=weights)


class WordBoosting(CrossFitted):
    """Trees on the words that each fold finds most telling.

    One word may settle the class however long the text is, which no linear model can express.
    """

    name = "boosting on telling words"

    def _matrix(self, X: FeatureBlocks) -> Sparse:
        assert X.documents is not None
        return X.documents.words

    def _fit_fold(self, rows: Matrix, train: np.ndarray, training: Training) -> BaseEstimator:
        weights = unless_all_one(training.weights[train])
        return _TreesOnWords(rows, training.labelled[train], weights, training.seed)


class _TreesOnWords:
    """Boosting, fitted to the words whose presence goes most with the label."""

    def __init__(
        self, words: Sparse, labelled: np.ndarray, weights: np.ndarray | None, seed: int
    ) -> None:
        strengths = correlation_strengths((words != 0).astype(float), labelled - labelled.mean())
        self._kept = np.argsort(-strengths, kind="stable")[:_N_BOOSTED_WORDS]
        self._trees = HistGradientBoostingClassifier(
            l2_regularization=_LEAF_PENALTY, random_state=seed, **_DEEP_BOOSTING
        )
        self._trees.fit(words[:, self._kept].toarray(), labelled, sample_weight=weights)

    def decision_function(self, words: Sparse) -> np.ndarray:
        return self._trees.decision_function(words[:, self._kept].toarray())


class OwnLearner(CrossFitted):
    """A copy of `estimator` is fitted for each fold, to the columns as numbers.

    A row's score is its margin, or else the log odds of its probability.
    """

    def __init__(self, estimator: BaseEstimator, name: str) -> None:
        _check_classifier(estimator, name)
        self.name = name
        self._estimator = estimator

    def fit(self, X: FeatureBlocks, training: Training) -> np.ndarray:
        self._rate = np.average(training.labelled, weights=training.weights)
        self._rng = np.random.default_rng(training.seed)
        try:
            return super().fit(X, training)
        except MemoryError:
            raise
        except Exception as error:  # each library has its own errors, which name no learner
            raise ValueError(
                f"The learner {self.name!r} failed ({error}). It is given an array of "
                "standardised numbers, with no column names."
            ) from error

    def _fit_fold(self, rows: Matrix, train: np.ndarray, training: Training) -> BaseEstimator:
        model = seed_estimator(clone(self._estimator), self._rng)
        is_weighted = unless_all_one(training.weights) is not None
        weights = training.weights[train] if is_weighted and takes_sample_weight(model) else None
        return fit_with_weights(model, rows, training.labelled[train].astype(int), weights)

    def _score_fold(self, model: BaseEstimator, rows: Matrix) -> np.ndarray:
        outputs = Outputs(model, rows)
        if hasattr(model, "decision_function"):
            margins = outputs.score
            # A discriminant's margin may be infinite.
            return np.where(np.isfinite(margins), margins, self._log_odds(margins > 0))
        return self._log_odds(outputs.probability)

    def _log_odds(self, probability: np.ndarray) -> np.ndarray:
        return logit((probability + _PROBABILITY_FLOOR * self._rate) / (1 + _PROBABILITY_FLOOR))


def _check_classifier(estimator: object, name: str) -> None:
    if isinstance(estimator, type):
        raise ValueError(f"The learner {name!r} is a class; give {estimator.__name__}() instead.")
    has_methods = all(hasattr(estimator, method) for method in ("fit", "predict", "get_params"))
    if not has_methods or not _is_for_classes(estimator):
        raise ValueError(
            f"The learner {name!r} ({type(estimator).__name__}) is no classifier; it needs fit, "
            "predict and get_params, and should have predict_proba or decision_function."
        )


def _is_for_classes(estimator: object) -> bool:
    """Its tags say so, or it has none and gives scores."""
    kind = get_tags(estimator).estimator_type if hasattr(estimator, "__sklearn_tags__") else None
    if kind is not None:
        return bool(kind == "classifier")
    return hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")
