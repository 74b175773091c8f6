"""wPNB and wPTAN: a search for the training prior, guided by the pseudo F."""

import numpy as np

from posonly._utils import Seed, check_between, check_choice, check_count, generator
from posonly.methods.bayes._base import NetworkClassifier
from posonly.methods.bayes._folds import Folds, deal
from posonly.methods.bayes.kernels import (
    Counter,
    Networks,
    build_networks,
    laplace_tables,
    mutual_information,
    negative_tables,
)
from posonly.methods.bayes.positive import positive_networks
from posonly.preprocessing import Coded
from posonly.prior import best_bin

_MAX_UNIFORM_ROWS = 2**16
_MAX_BATCH_CELLS = 10_000_000
_MAX_SEARCH_CELLS = 25_000_000


class PriorEvaluator:
    """Recall and the share called positive at any training prior, from counts taken once.

    Each fold of P is a sample whose model scores that fold. One more sample holds all of P,
    and its model scores the reference rows.
    """

    def __init__(
        self,
        rows: Coded,
        labelled: np.ndarray,
        counter: Counter,
        folds: list[np.ndarray],
        reference: Coded,
    ) -> None:
        self._layout = layout = counter.layout
        if layout.starts[-1] * (len(folds) + 1) > _MAX_SEARCH_CELLS:
            raise ValueError(
                f"The search would hold more than {_MAX_SEARCH_CELLS:,} counts. "
                "Use structure='naive', fewer columns or a smaller n_repeats."
            )
        self._known, self._unlabelled = counter.count_labels(labelled)
        remaining = self._known - counter.count([*folds, folds[0][:0]])
        self._positive = laplace_tables(remaining, layout)
        self._information = mutual_information(self._positive, layout)
        self._repeated = np.repeat(self._unlabelled, len(folds) + 1, axis=1)
        held_out = rows.rows(np.concatenate(folds))
        self._rows = Coded(np.hstack([held_out.codes, reference.codes]), rows.sizes)
        self._bounds = np.cumsum([0, *map(len, folds), reference.shape[0]])

    def evaluate(self, priors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        step = max(1, _MAX_BATCH_CELLS // max(self._positive.size, self._rows.shape[0]))
        shares = np.vstack(
            [self._shares(priors[i : i + step]) for i in range(0, len(priors), step)]
        )
        return shares[:, :-1].mean(axis=1), shares[:, -1]

    def network(self, prior: float) -> Networks:
        return positive_networks(self._known, self._unlabelled, np.array([prior]), self._layout)

    def _shares(self, priors: np.ndarray) -> np.ndarray:
        negative = negative_tables(self._positive, self._repeated, priors, self._layout.starts)
        networks = build_networks(self._positive, negative, priors, self._layout, self._information)
        called = networks.log_odds_by_sample(self._rows, self._bounds) > 0
        counts = np.add.reduceat(called, self._bounds[:-1], axis=1, dtype=np.int32)
        return counts / np.diff(self._bounds)


def repeated_folds(
    labelled: np.ndarray, n_folds: int, n_repeats: int, rng: np.random.Generator
) -> list[np.ndarray]:
    known = np.flatnonzero(labelled)
    return [fold for _ in range(n_repeats) for fold in deal(known, min(n_folds, len(known)), rng)]


def uniform_rows(sizes: np.ndarray, rng: np.random.Generator) -> Coded:
    """Return every possible row, or a uniform sample where they are too many."""
    if np.log2(sizes).sum() <= np.log2(_MAX_UNIFORM_ROWS):
        strides = np.cumprod(sizes) // sizes
        codes = np.arange(sizes.prod()) // strides[:, None] % sizes[:, None]
        return Coded(codes.astype(np.uint16), sizes)
    shape = (len(sizes), _MAX_UNIFORM_ROWS)
    return Coded(rng.integers(sizes[:, None], size=shape, dtype=np.uint16), sizes)


class WrapperPositiveBayesClassifier(NetworkClassifier):
    """PNB or PTAN at the training prior with the highest pseudo F (wPNB, wPTAN).

    The search of Calvo et al. 2012, section 2.2: each round tries evenly spaced priors, and the
    next narrows to the best one's neighbours. Probabilities are for a row drawn like the
    unlabelled ones.

    Parameters
    ----------
    structure, n_bins
        As in `PositiveBayesClassifier`.
    n_models, n_rounds : int
        Candidates in a round, and rounds.
    n_folds, n_repeats : int
        The repeated cross-validation of P that estimates recall. All candidates share it.
    prior_range : (float, float)
        The first round's interval.
    share : {"unlabelled", "uniform"}
        Where the share called positive is taken: in U, or over all possible rows.
    criterion_prior : {"training", "estimated"}
        The prior in the pseudo F's denominator: each candidate's own (eq. 7), or one best-bin
        estimate for all (eq. 6).
    random_state : int, generator or None

    Attributes
    ----------
    training_prior_ : float
        The prior chosen. It tunes the cut and is no estimate of the share of positives.
    search_trace_ : dict of arrays of shape (n_rounds * n_models,)
        `round`, `training_prior`, `recall`, `share_positive` and `pseudo_f` of each candidate.
    parents_ : array of shape (n_columns,)

    Examples
    --------
    >>> X, s = [["a"]] * 30 + [["b"]] * 20, [1] * 10 + [0] * 40
    >>> WrapperPositiveBayesClassifier(random_state=0).fit(X, s).predict([["a"], ["b"]])
    array([1, 0])
    """

    _least_rows = 2

    def __init__(
        self,
        *,
        structure: str = "naive",
        n_models: int = 10,
        n_rounds: int = 5,
        n_folds: int = 5,
        n_repeats: int = 5,
        prior_range: tuple[float, float] = (0.05, 0.95),
        share: str = "unlabelled",
        criterion_prior: str = "training",
        n_bins: int = 5,
        random_state: Seed = None,
    ) -> None:
        self.structure = structure
        self.n_models = n_models
        self.n_rounds = n_rounds
        self.n_folds = n_folds
        self.n_repeats = n_repeats
        self.prior_range = prior_range
        self.share = share
        self.criterion_prior = criterion_prior
        self.n_bins = n_bins
        self.random_state = random_state

    def _check_parameters(self) -> None:
        super()._check_parameters()
        for name, least in (("n_models", 2), ("n_rounds", 1), ("n_folds", 2), ("n_repeats", 1)):
            check_count(name, getattr(self, name), least)
        if np.shape(self.prior_range) != (2,):
            raise ValueError(f"prior_range must be two numbers; got {self.prior_range!r}.")
        check_between("prior_range[0]", self.prior_range[0], 0, 1)
        check_between("prior_range[1]", self.prior_range[1], self.prior_range[0], 1)
        check_choice("share", self.share, ("unlabelled", "uniform"))
        check_choice("criterion_prior", self.criterion_prior, ("training", "estimated"))

    def _fit(self, X: Coded, labelled: np.ndarray) -> None:
        rng = generator(self.random_state)
        counter = Counter(X, self.structure)
        folds = repeated_folds(labelled, self.n_folds, self.n_repeats, rng)
        uniform = self.share == "uniform"
        reference = uniform_rows(X.sizes, rng) if uniform else X.rows(np.flatnonzero(~labelled))
        evaluator = PriorEvaluator(X, labelled, counter, folds, reference)
        estimate = None
        if self.criterion_prior == "estimated":
            scores = Folds(labelled, self.n_folds, rng).log_odds(X, counter, 0.5)
            estimate = max(best_bin(scores, labelled)[0], 1 / len(labelled))
        self._search(evaluator, estimate)
        self._keep(evaluator.network(self.training_prior_))

    def _search(self, evaluator: PriorEvaluator, estimate: float | None) -> None:
        low, high = self.prior_range
        rounds = []
        for number in range(self.n_rounds):
            priors = np.linspace(low, high, self.n_models)
            recall, share = evaluator.evaluate(priors)
            pseudo_f = recall / (share + (priors if estimate is None else estimate))
            best = int(np.argmax(pseudo_f))
            low, high = priors[max(best - 1, 0)], priors[min(best + 1, self.n_models - 1)]
            rounds.append((np.full(self.n_models, number), priors, recall, share, pseudo_f))
        names = ("round", "training_prior", "recall", "share_positive", "pseudo_f")
        columns = map(np.concatenate, zip(*rounds, strict=True))
        self.search_trace_ = dict(zip(names, columns, strict=True))
        self.training_prior_ = float(priors[best])
