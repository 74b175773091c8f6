"""Many learners, blended into one score by weights that come from P and U alone."""

from collections import ChainMap, Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.metrics import average_precision_score
from sklearn.utils import _safe_indexing, gen_batches, indexable

from posonly._utils import validation
from posonly._utils.jit import using_twins
from posonly._utils.progress import Progress, with_progress
from posonly._utils.threads import map_in_threads
from posonly._utils.types import Rows
from posonly.assessment.rows import LEAST_GROUPS, N_FOLDS, SampleSize, draw_folds, spare_rows
from posonly.auto import bayes, blend, forests, learners, recipe, wide
from posonly.auto.learners import DeepBoosting, Learner, OwnLearner, Training, WordBoosting
from posonly.folds import Folds
from posonly.preprocessing.blocks import FeatureBlocks, FeatureMaker
from posonly.preprocessing.columns import Coded, Discretiser, without_columns
from posonly.prior.labels import Labels

Learners: TypeAlias = str | BaseEstimator | Sequence[str | BaseEstimator]
Scorer = Callable[[Rows], np.ndarray]  # of new rows, on the scale of the training rows' scores
Scores = dict[str, np.ndarray]  # by the learner's name
Recipe = dict[str, float]  # some learners' shares, by their names

# New rows are scored in batches, to bound memory.
_MAX_CELLS_AT_ONCE = 2_000_000
_CELLS_PER_SPARSE_ROW = 50  # about as many dense columns are made from it

_N_BINS = 5  # as for the other Bayesian methods; finer ones leave few of P in a pair's cell
_LEAST_SPREAD = 1e-9  # scores that vary less are rounding noise, and no signal
_MOST_ROWS_AS_ONE = 5  # the rows of a larger group seldom all say the same
_WEIGHT_OF_REFUTED = 3.0  # such a row is surely negative, and the others of U only mostly

# With fewer columns, or more rows for each, the usual learners find the telling ones unaided.
_FEWEST_COLUMNS_IF_WIDE = 200
_MOST_ROWS_A_COLUMN_IF_WIDE = 10

# With fewer known positives, no learner was seen to add to the recipe for text.
_FEWEST_KNOWN_TO_FIT_TEXT = 30

# The blend weighs learners by how well they find the known positives. Where those are a biased
# sample, deep trees find the hidden ones better than that shows, so they get a share outright.
_SHARE_OF_DEEP_BOOSTING = 0.15
# Where trees on a few words rank best of all, those words settle the class. The likelihood still
# prefers the linear model, for its order among the other rows, which few readers reach.
_SHARE_OF_SETTLING_WORDS = 0.5

# On a long table, a trial on a sample tells which of the slow learners would get next to no weight.
# Boosting is not tried, since it gains most from the further rows.
_FEWEST_ROWS_FOR_TRIAL = 200_000  # to be scored; with fewer, it costs about what it can save
_TRIAL_SAMPLE = SampleSize(least_rows=1000, most_rows=3000, most_cells=1_000_000)  # of P, and of U
_MOST_SHARE_TRIED = 0.25  # of the rows; large groups can make a sample too large to be quick
_TRIED = (forests.BalancedForest.name, recipe.KernelLogistic.name, learners.KernelRidge.name)
_LEAST_SHARE_IN_TRIAL = 0.05

# Rough times of fitting; any other learner counts 1. They order the work, and weigh its progress.
_COSTS = {
    learners.Boosting.name: 10,
    DeepBoosting.name: 5,
    WordBoosting.name: 5,
    forests.BalancedForest.name: 4,
    forests.RateForest.name: 4,
    learners.KernelRidge.name: 3,
    wide.ScreenedForest.name: 4,
    wide.ScreenedBoosting.name: 4,
}
_COST_OF_OWN = 10
_COST_OF_BAYES = 2


class _Effort(NamedTuple):
    n_folds_with_plenty: int
    em_steps: bayes.EMSteps
    least_gain_of_blend: float
    may_use_twins: bool


_THOROUGH = _Effort(
    n_folds_with_plenty=N_FOLDS,
    em_steps=bayes.THOROUGH,
    least_gain_of_blend=blend.FINE_GAIN,
    may_use_twins=True,
)
# For the Bayesian learners alone.
_QUICK = _Effort(
    n_folds_with_plenty=3,  # two cost half a point of average precision on real tables
    em_steps=bayes.QUICK,
    least_gain_of_blend=blend.ROUGH_GAIN,
    may_use_twins=False,  # they are chosen for speed over many fits, so compiling pays
)


class LearnerChoice(NamedTuple):
    has_all: bool  # otherwise, of ours, only the Bayesian learners
    own: dict[str, BaseEstimator]  # the user's, by name

    @property
    def only_counts(self) -> bool:
        return not self.has_all and not self.own

    @classmethod
    def of(cls, given: Learners) -> "LearnerChoice":
        listed = list(given) if isinstance(given, list | tuple) else [given]
        words = []
        own = {}
        seen: Counter[str] = Counter()
        for entry in listed:
            if isinstance(entry, str):
                validation.check_choice("learners", entry, ("all", "bayes"))
                words.append(entry)
                continue
            name = getattr(entry, "__name__", type(entry).__name__)
            seen[name] += 1
            own[name if seen[name] == 1 else f"{name} {seen[name]}"] = entry
        return cls(has_all="all" in words or "bayes" not in words, own=own)


class Ensemble:
    """The blend of the chosen learners. `text` holds the positions of the columns of free text.

    The learners and the blend see weights that sum to the effective sizes of P and of U, so they
    smooth as much as the evidence needs. Bins and scales of columns count each row once.
    """

    _task = "fitting"  # as progress names it

    def __init__(self, text: Sequence[int], choice: LearnerChoice, n_rows: int) -> None:
        self._n_rows = n_rows  # of the whole table, which may have more than are learnt from
        self._text = text
        self._choice = choice
        self._effort = _QUICK if choice.only_counts else _THOROUGH
        self._bayes: bayes.BayesLearners | None = None
        self._uses_twins = False  # for the Bayesian learners and their columns
        self._feature_maker: FeatureMaker | None = None
        self._ours: list[Learner] = []
        self._own = [OwnLearner(estimator, name) for name, estimator in choice.own.items()]
        self._recipes: list[Recipe] = []
        self.weights: dict[str, float] = {}

    def fit(self, X: Rows, labels: Labels, rng: np.random.Generator) -> np.ndarray:
        """Learn, and return a score for each row from models that saw no row of its group."""
        labels = _with_checks_as_labels(labels)
        labelled = labels.labelled
        n_groups = labels.n_groups(np.ones(len(labelled), dtype=bool))
        rows_per_group = min(len(labelled) / n_groups, _MOST_ROWS_AS_ONE)
        weights = validation.effective_weights(labels.weights, labelled) / rows_per_group
        rows = self._coded(X)
        folds = draw_folds(labels, rng, self._n_folds(rows, labelled, weights))

        fit_bayes = partial(self._fit_bayes, rows, labelled, weights, folds)
        if self._choice.only_counts:
            scores = fit_bayes()
        else:
            seed = int(rng.integers(validation.SEED_LIMIT))
            splits = folds.splits()
            training = Training(labelled, weights, splits, seed, labels.groups, rows_per_group)
            self._feature_maker = FeatureMaker(self._text, seed)
            blocks = self._feature_maker.fit_transform(X)
            if self._choice.has_all:
                is_all_text = X.shape[1] == len(self._text)
                self._ours, self._recipes = learners_for(blocks, training, is_all_text=is_all_text)
                self._drop(self._not_worth_fitting(X, labels, rng))
            scores = self._fit_learners(fit_bayes, blocks, training)
        blended = self._blend(scores, labelled, weights, rng)
        if self._bayes is not None:
            with using_twins(self._uses_twins):
                self._bayes.pool(self._factors)
        return blended

    def _coded(self, X: Rows) -> Coded | None:
        """Return the columns that the Bayesian learners can count, if there are any."""
        if sparse.issparse(X) or X.shape[1] == len(self._text):
            return None
        self._encoder = Discretiser(n_bins=_N_BINS, nearest=True)
        table = without_columns(X, self._text)
        self._uses_twins = self._effort.may_use_twins and bayes.suits_twins(*table.shape)
        with using_twins(self._uses_twins):
            return self._encoder.fit_transform(table)

    def _n_folds(self, rows: Coded | None, labelled: np.ndarray, weights: np.ndarray) -> int:
        fewer = self._effort.n_folds_with_plenty
        if fewer < N_FOLDS and rows is not None and bayes.has_plenty(rows, labelled, weights):
            return fewer
        return N_FOLDS

    def _fit_bayes(
        self, rows: Coded | None, labelled: np.ndarray, weights: np.ndarray, folds: Folds
    ) -> Scores:
        if rows is None:
            return {}
        self._bayes = bayes.BayesLearners(self._effort.em_steps)
        with using_twins(self._uses_twins):  # here, since this may run in another thread
            return self._bayes.fit(rows, labelled, weights, folds)

    def _not_worth_fitting(self, X: Rows, labels: Labels, rng: np.random.Generator) -> set[str]:
        """Name the slow learners that get next to no weight in a trial on a sample."""
        if self._n_rows < _FEWEST_ROWS_FOR_TRIAL:
            return set()
        sample = np.flatnonzero(~spare_rows(X, labels, rng, _TRIAL_SAMPLE))
        if len(sample) > _MOST_SHARE_TRIED * X.shape[0]:
            return set()
        trial = _Trial(self._text, LearnerChoice.of("all"), len(sample))
        trial.fit(validation.take(X, sample), labels.take(sample), rng)
        shares = {name: share for name, share in trial.weights.items() if name in _TRIED}
        return {name for name, share in shares.items() if share < _LEAST_SHARE_IN_TRIAL}

    def _drop(self, names: set[str]) -> None:
        self._ours = [learner for learner in self._ours if learner.name not in names]
        self._recipes = [recipe.without(each, names) for each in self._recipes]

    def _fit_learners(
        self, fit_bayes: Callable[[], Scores], blocks: FeatureBlocks, training: Training
    ) -> Scores:
        """Fit our learners in threads, and then a user's own, which may not be thread-safe."""
        costs = {learner.name: _COSTS.get(learner.name, 1) for learner in self._ours}
        costs |= {learner.name: _COST_OF_OWN for learner in self._own}
        progress = Progress(self._task, _COST_OF_BAYES + sum(costs.values()))

        def fit(learner: Learner) -> Scores:
            with progress.part(costs[learner.name]) as advance:
                return {learner.name: learner.fit(blocks, training._replace(advance=advance))}

        def fit_bayes_with_progress() -> Scores:
            with progress.part(_COST_OF_BAYES):
                return fit_bayes()

        longest_first = sorted(self._ours, key=lambda learner: -costs[learner.name])
        fits: list[Callable[[], Scores]] = [fit_bayes_with_progress]
        fits += [partial(fit, learner) for learner in longest_first]
        of_bayes, *of_ours = map_in_threads(lambda work: work(), fits)
        of_own = [fit(learner) for learner in self._own]
        fitted = ChainMap(*of_ours, *of_own)
        as_listed = {name: fitted[name] for name in costs}  # so that no cost changes a digit
        return of_bayes | as_listed

    def _blend(
        self,
        scores: Scores,
        labelled: np.ndarray,
        weights: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """Weight the learners' standardised scores, and return their sum."""
        matrix = np.array(list(scores.values()))
        centres = np.average(matrix, axis=1, weights=weights)
        spreads = np.array([validation.weighted_deviation(values, weights) for values in matrix])
        spreads[spreads < _LEAST_SPREAD] = np.inf
        standardised = ((matrix - centres[:, None]) / spreads[:, None]).T
        least_gain = self._effort.least_gain_of_blend
        earned = blend.fitted_shares(standardised, labelled, weights, rng, least_gain)
        usable = [each for each in self._recipes if each and each.keys() <= scores.keys()]
        if usable:
            recipes = [np.array([each.get(name, 0) for name in scores]) for each in usable]
            earned = blend.with_recipes(earned, recipes, standardised, labelled, weights, rng)
        reserved = _reserved_shares(scores, labelled, weights)
        shares = reserved + (1 - reserved.sum()) * earned
        self.weights = dict(zip(scores, shares.tolist(), strict=True))

        # For new rows, the same sum in terms of the learners' own scores.
        factors = shares / spreads
        self._factors = dict(zip(scores, factors, strict=True))
        self._offset = factors @ centres
        return standardised @ shares

    def score(self, X: Rows) -> np.ndarray:
        total = np.full(X.shape[0], -self._offset)
        if self._bayes is not None:
            with using_twins(self._uses_twins):
                total += self._bayes.score(self._encoder.transform(without_columns(X, self._text)))
        if self._feature_maker is not None:
            blocks = self._feature_maker.transform(X)

            def weighted(learner: Learner) -> np.ndarray:
                return self._factors[learner.name] * learner.score(blocks)

            total += sum([*map_in_threads(weighted, self._ours), *map(weighted, self._own)])
        return total

    def numbers(self, X: Rows) -> np.ndarray:
        """Return the rows' standardised columns, between which distances make sense."""
        if self._feature_maker is None:
            return FeatureMaker(self._text, seed=0).fit_transform(X).scaled
        return self._feature_maker.numbers(X)


class _Trial(Ensemble):
    """The blend on a sample. It leaves out deep boosting, which would take half of its time."""

    _task = "a trial fit on a sample"

    def _not_worth_fitting(self, X: Rows, labels: Labels, rng: np.random.Generator) -> set[str]:
        return {DeepBoosting.name}


def _reserved_shares(scores: Scores, labelled: np.ndarray, weights: np.ndarray) -> np.ndarray:
    def precision(name: str) -> float:
        return average_precision_score(labelled, scores[name], sample_weight=weights)

    reserved = {DeepBoosting.name: _SHARE_OF_DEEP_BOOSTING}
    if WordBoosting.name in scores and max(scores, key=precision) == WordBoosting.name:
        reserved[WordBoosting.name] = _SHARE_OF_SETTLING_WORDS
    return np.array([reserved.get(name, 0.0) for name in scores])


def score_in_batches(scorer: Scorer, X: Rows) -> np.ndarray:
    n_rows = X.shape[0]
    cells_per_row = _CELLS_PER_SPARSE_ROW if sparse.issparse(X) else X.shape[1]
    batch_size = max(_MAX_CELLS_AT_ONCE // cells_per_row, 1)
    if n_rows <= batch_size:
        return scorer(X)
    parts = []
    for rows in with_progress("scoring", list(gen_batches(n_rows, batch_size))):
        parts.append(scorer(_safe_indexing(*indexable(X), rows)))  # an array's slice is no copy
    return np.concatenate(parts)


def learners_for(
    X: FeatureBlocks, training: Training, *, is_all_text: bool = False
) -> tuple[list[Learner], list[Recipe]]:
    """Return the learners that `learners="all"` adds to the Bayesian ones, and their recipes."""
    for_text = _learners_for_words(X, training)
    if is_all_text:
        if training.n_known < _FEWEST_KNOWN_TO_FIT_TEXT:
            return [recipe.Rocchio(), recipe.TopicDensity()], [recipe.FOR_TEXT]
        return [*for_text, learners.KernelRidge()], [recipe.FOR_TEXT]

    chosen: list[Learner] = [*for_text, forests.BalancedForest()]
    if _is_wide(X):  # no one recipe suits both a few telling columns and many weak ones
        chosen += [wide.WideLinearRidge(), wide.WideKernelRidge()]
        chosen += [wide.ScreenedForest(), wide.ScreenedBoosting(), wide.ScreenedKernels()]
        return chosen, []

    chosen += [recipe.KernelLogistic(), learners.Boosting()]
    chosen += [learners.LinearRidge(), learners.KernelRidge()]
    if not training.supports_deep_trees:
        chosen.append(forests.RateForest())
    elif not training.is_large:  # then the usual boosting is deep already
        chosen.append(DeepBoosting())
    recipes = [recipe.FOR_COLUMNS, recipe.FOR_COUNTS]
    return chosen, [*recipes, recipe.FOR_TEXT] if X.documents else recipes


def _learners_for_words(X: FeatureBlocks, training: Training) -> list[Learner]:
    chosen: list[Learner] = []
    if X.words is not None:
        chosen.append(learners.WordModel())
    if X.documents:
        chosen += [recipe.Rocchio(), recipe.TopicDensity()]
    if X.documents and training.supports_deep_trees:
        chosen.append(WordBoosting())
    return chosen


def _is_wide(X: FeatureBlocks) -> bool:
    n_rows, n_columns = X.plain.shape
    has_few_rows = n_rows <= _MOST_ROWS_A_COLUMN_IF_WIDE * n_columns
    return n_columns >= _FEWEST_COLUMNS_IF_WIDE and has_few_rows


def _with_checks_as_labels(labels: Labels) -> Labels:
    """For ranking, a confirmed positive is as good as a known one, however it was found."""
    positive = labels.labelled | labels.confirmed
    if labels.n_groups(~positive) < LEAST_GROUPS:
        positive = labels.labelled
    weights = np.where(labels.refuted, _WEIGHT_OF_REFUTED * labels.weights, labels.weights)
    return Labels.of(positive, weights, groups=labels.groups)
