"""Fitted naive Bayes and TAN models, many at a time."""

from typing import NamedTuple

import numpy as np

from posonly._utils import kernel
from posonly.methods.bayes.kernels._layout import Layout
from posonly.methods.bayes.kernels._scoring import score, score_together
from posonly.methods.bayes.kernels._tables import log_ratios, mutual_information
from posonly.preprocessing import Coded

_TIE = 1e-12  # weights this close are equal, so that rounding never picks an edge


class Networks(NamedTuple):
    parents: np.ndarray  # (n_models, n_columns), -1 for none
    ratios: np.ndarray
    offsets: np.ndarray
    prior_log_odds: np.ndarray

    def log_odds(self, rows: Coded) -> np.ndarray:
        """Score rows with the only model."""
        return self.log_odds_by_sample(rows, np.array([0, rows.shape[0]]))[0]

    def log_odds_by_sample(self, rows: Coded, bounds: np.ndarray) -> np.ndarray:
        """Return (n_priors, n_rows); the rows between two bounds get that sample's models."""
        # Arrays unpickled from a memory map are read-only, which would compile anew.
        arrays = [array if array.flags.writeable else array.copy() for array in self]
        several = len(self.parents) > 2 * (len(bounds) - 1)
        return (score_together if several else score)(rows.codes, rows.sizes, bounds, *arrays)


def build_networks(
    positive: np.ndarray,
    negative: np.ndarray,
    priors: np.ndarray,
    layout: Layout,
    positive_information: np.ndarray | None = None,
) -> Networks:
    """Build a model per prior and sample, from the tables of both classes."""
    n_samples = positive.shape[1]
    model_priors = np.repeat(priors, n_samples)
    if len(layout.pairs):
        if positive_information is None:
            positive_information = mutual_information(positive, layout)
        negative_information = mutual_information(negative, layout)
        parents = spanning_trees(positive_information, negative_information, model_priors, layout)
    else:
        parents = np.full((len(model_priors), len(layout.sizes)), -1, dtype=np.int64)
    ratios, offsets = log_ratios(positive, negative, parents, layout)
    return Networks(parents, ratios, offsets, np.log(model_priors / (1 - model_priors)))


@kernel
def spanning_trees(
    positive: np.ndarray, negative: np.ndarray, priors: np.ndarray, layout: Layout
) -> np.ndarray:
    """Prim's maximum spanning tree from column 0, over p MI(t) + (1 - p) MI(q).

    Ties go to the lower column. A column that no edge reaches starts another tree.
    """
    n_columns = len(layout.sizes)
    parents = np.full((len(priors), n_columns), -1, np.int64)
    best, outside = np.empty(n_columns), np.empty(n_columns, np.int64)
    for model in range(len(priors)):
        prior, sample = priors[model], model % positive.shape[1]
        for i in range(n_columns):
            best[i], outside[i] = -1.0, i
        added = 0
        for remaining in range(n_columns - 1, 0, -1):
            newest, heaviest = outside[added], -2.0
            for place in range(added, remaining):
                outside[place] = outside[place + 1]
            for place in range(remaining):
                i = outside[place]
                pair = layout.pair_index[newest, i]
                if pair >= 0:
                    weight = prior * positive[pair, sample] + (1 - prior) * negative[pair, model]
                    lead = weight - best[i]
                    if lead > _TIE or (lead >= -_TIE and newest < parents[model, i]):
                        best[i], parents[model, i] = weight, newest
                if best[i] > heaviest + _TIE:
                    heaviest, added = best[i], place
    return parents
