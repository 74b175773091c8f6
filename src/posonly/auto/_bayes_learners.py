"""The automatic classifier's Bayesian learners, each fitted once per fold from shared counts."""

from typing import Any

import numpy as np
from scipy.special import expit

from posonly.methods.bayes import Folds
from posonly.methods.bayes.kernels import (
    Counter,
    Layout,
    Networks,
    Pooled,
    build_networks,
    laplace_tables,
    totals,
)
from posonly.preprocessing import Coded
from posonly.prior import best_bin

_MAX_VALUES_FOR_PAIRS = 1200  # over all columns; beyond it, only naive Bayes is tried


def cautious_networks(
    known: np.ndarray, unlabelled: np.ndarray, prior: float, layout: Layout
) -> Networks:
    """PNB or PTAN with smoothing that is fair to a small P.

    P's tables shrink towards U's, not towards uniform ones, and a negative's probability stays
    about a standard error above 0 instead of being clipped there.
    """
    mixture, strength = laplace_tables(unlabelled, layout), layout.block_size[:, None]
    n_known = totals(known, layout) + strength
    positive = (known + strength * mixture) / n_known
    rest = mixture - prior * positive
    variance = mixture / totals(unlabelled, layout) + prior**2 * positive / n_known
    negative = layout.normalised(rest + np.sqrt(rest**2 + 2.5 * variance))
    return build_networks(positive, negative, np.array([prior]), layout)


def _pair_values(layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """For each cell of a pair, the cells of its two values."""
    starts = layout.starts[len(layout.sizes) :]
    pair = np.repeat(np.arange(len(layout.pairs)), np.diff(starts))
    first, second = layout.pairs[pair].T
    a, b = np.divmod(np.arange(starts[0], starts[-1]) - starts[pair], layout.sizes[second])
    return layout.starts[first] + a, layout.starts[second] + b


def discriminants(known: np.ndarray, unlabelled: np.ndarray, layout: Layout) -> Networks:
    """Fisher's direction over the values' indicators, which is the same against U or negatives."""
    n_columns, n_samples = len(layout.sizes), known.shape[1]
    n_values = layout.starts[n_columns]
    n_known, n_unlabelled = totals(known, layout), totals(unlabelled, layout)
    shares = ((known + unlabelled) / (n_known + n_unlabelled)).T
    means, diagonal = shares[:, :n_values], np.arange(n_values)
    first, second = _pair_values(layout)
    moments = np.zeros((n_samples, n_values, n_values))
    moments[:, first, second] = moments[:, second, first] = shares[:, n_values:]
    moments[:, diagonal, diagonal] = means + (3 / n_known + 0.005)[:, None]
    gap = (known[:n_values] / n_known - unlabelled[:n_values] / n_unlabelled).T
    weights = np.linalg.solve(moments - means[:, :, None] * means[:, None], gap[..., None])[..., 0]
    tables = np.insert(weights, layout.starts[1 : n_columns + 1], 0, axis=1)  # unseen values
    starts = layout.starts[:n_columns] + np.arange(n_columns)
    offsets = starts + tables.shape[1] * np.arange(n_samples)[:, None]
    return Networks(
        np.full_like(offsets, -1), tables.ravel(), offsets, -(weights * means).sum(axis=1)
    )


class BayesLearners:
    """`scores[name]` is out of fold; new rows get the mean over the folds' models."""

    def __init__(self, rows: Coded, labelled: np.ndarray, folds: Folds) -> None:
        self.scores: dict[str, np.ndarray] = {}
        self._networks: dict[str, Networks] = {}
        self._sizes = rows.sizes
        ordered, unlabelled = rows.rows(folds.order), rows.rows(np.concatenate(folds.unlabelled))
        naive = Counter(rows, "naive")
        wide = rows.sizes.sum() > _MAX_VALUES_FOR_PAIRS or len(rows.sizes) == 1
        counter = naive if wide else Counter(rows, "tan")
        layout, counts = counter.layout, folds.training_counts(counter)
        singles = counts[0][: naive.layout.starts[-1]], counts[1][: naive.layout.starts[-1]]

        def add(name: str, networks: Networks) -> None:
            self._networks[name] = networks
            self.scores[name] = np.empty(len(labelled))
            self.scores[name][folds.order] = networks.log_odds_by_sample(ordered, folds.bounds)[0]

        add("naive Bayes", cautious_networks(*singles, 0.5, naive.layout))
        pilot = self.scores["naive Bayes"]
        if not wide and np.count_nonzero(layout.pair_index < 0) == len(rows.sizes):
            add("linear discriminant", discriminants(*counts, layout))
            pilot = np.sum([z / (z.std() or 1) for z in self.scores.values()], axis=0)
        prior = float(np.clip(best_bin(pilot, labelled)[0], 0.03, 0.93))
        start = cautious_networks(*singles, prior, naive.layout)
        add("naive Bayes after EM", _em_step(start, naive, singles, unlabelled, folds))
        if not wide:
            networks = cautious_networks(*counts, prior, layout)
            add("TAN", networks)
            for _ in range(2):
                networks = _em_step(networks, counter, counts, unlabelled, folds)
            add("TAN after EM", networks)

    def keep(self, weights: dict[str, float]) -> None:
        """Merge the weighted models into one set of tables."""
        self._pooled = Pooled(
            [(self._networks[n], weights[n]) for n in self._networks], self._sizes
        )
        self.scores, self._networks = {}, {}

    def weighted_score(self, rows: Coded) -> np.ndarray:
        return self._pooled.score(rows)


def _em_step(
    networks: Networks, counter: Counter, counts: Any, unlabelled: Coded, folds: Folds
) -> Networks:
    """Each fold's model labels only its own training rows, so no fold learns of its test rows."""
    posteriors = expit(networks.log_odds_by_sample(unlabelled, np.array([0, unlabelled.shape[0]])))
    rows, ends = np.concatenate(folds.unlabelled), np.cumsum([0, *map(len, folds.unlabelled)])
    held = [slice(*ends[fold : fold + 2]) for fold in range(len(posteriors))]
    weights = np.concatenate([np.delete(p, span) for p, span in zip(posteriors, held, strict=True)])
    hidden = counter.count([np.delete(rows, span) for span in held], weights)
    layout = counter.layout
    positive = laplace_tables(counts[0] + hidden, layout)
    negative = laplace_tables(np.maximum(counts[1] - hidden, 0), layout)
    return build_networks(positive, negative, np.clip([weights.mean()], 0.01, 0.99), layout)
