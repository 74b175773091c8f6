"""Fitted naive Bayes and TAN models, many at a time."""

from typing import NamedTuple

import numpy as np

from posonly.methods.bayes.kernels._layout import Layout
from posonly.methods.bayes.kernels._logarithms import log_ratios, mutual_information
from posonly.methods.bayes.kernels._scoring import score_apart, score_together
from posonly.methods.bayes.kernels._trees import spanning_trees
from posonly.preprocessing import Coded

# Merging the tables of a sample's models has a cost, which only more models than this repay.
_MAX_PRIORS_SCORED_APART = 2


class Networks(NamedTuple):
    """A model per prior and sample. With S samples, model m belongs to sample m % S."""

    parents: np.ndarray  # (n_models, n_columns), -1 for none
    ratios: np.ndarray  # every table of log ratios, end to end; see `log_ratios`
    offsets: np.ndarray  # (n_models, n_columns): where each table starts
    prior_log_odds: np.ndarray  # (n_models,)

    def log_odds(self, rows: Coded) -> np.ndarray:
        """Score rows with the only model."""
        return self.log_odds_by_sample(rows, np.array([0, rows.shape[0]]))[0]

    def log_odds_by_sample(self, rows: Coded, bounds: np.ndarray) -> np.ndarray:
        """Return (n_priors, n_rows); the rows between two bounds get that sample's models."""
        n_samples = len(bounds) - 1
        n_priors = len(self.parents) // n_samples
        score = score_together if n_priors > _MAX_PRIORS_SCORED_APART else score_apart
        return score(rows.codes, rows.sizes, bounds, *map(_writeable, self))


def _writeable(array: np.ndarray) -> np.ndarray:
    """An array unpickled from a memory map is read-only, for which a kernel would compile anew."""
    return array if array.flags.writeable else array.copy()


def build_networks(
    positive: np.ndarray,
    negative: np.ndarray,
    priors: np.ndarray,
    layout: Layout,
    positive_information: np.ndarray | None = None,
) -> Networks:
    """Build a model per prior and sample, from the tables of both classes.

    `positive` has a column per sample and `negative` one per model. A caller that reuses
    `positive` may pass its mutual information.
    """
    n_samples = positive.shape[1]
    model_priors = np.repeat(priors, n_samples)
    if len(layout.pairs) > 0:
        if positive_information is None:
            positive_information = mutual_information(positive, layout)
        negative_information = mutual_information(negative, layout)
        parents = spanning_trees(positive_information, negative_information, model_priors, layout)
    else:
        parents = np.full((len(model_priors), len(layout.sizes)), -1, dtype=np.int64)
    ratios, offsets = log_ratios(positive, negative, parents, layout)
    prior_log_odds = np.log(model_priors / (1 - model_priors))
    return Networks(parents, ratios, offsets, prior_log_odds)
