"""Fit the automatic classifier's learners, and blend them into one score."""

import logging
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import gen_batches

from posonly.auto._bayes_learners import BayesLearners
from posonly.auto._blending import blend_weights
from posonly.methods.bayes import Folds
from posonly.preprocessing import Encoder

_log = logging.getLogger(__name__)

_N_FOLDS = 5
_MAX_CELLS_AT_ONCE = 2_000_000


def take(X: Any, rows: Any) -> Any:
    return X.iloc[rows] if isinstance(X, pd.DataFrame) else X[rows]


def splits_of(folds: Folds) -> list[tuple[np.ndarray, np.ndarray]]:
    spans = map(slice, folds.bounds[:-1], folds.bounds[1:])
    return [(np.delete(folds.order, span), folds.order[span]) for span in spans]


def folds_for(labelled: np.ndarray, rng: np.random.Generator) -> Folds:
    return Folds(labelled, min(_N_FOLDS, labelled.sum(), (~labelled).sum()), rng)


class Ensemble:
    def __init__(self, with_models: bool, text: Sequence[int]) -> None:
        self._with_models, self._text = with_models, text
        self._bayes: BayesLearners | None = None
        self._models: list[Any] = []

    def fit(self, X: Any, labelled: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return the blend's out-of-fold scores."""
        folds = folds_for(labelled, rng)
        scores: dict[str, np.ndarray] = {}
        if not sparse.issparse(X) and X.shape[1] > len(self._text):
            self._encoder = Encoder(n_bins=5, nearest=True)
            self._bayes = BayesLearners(
                self._encoder.fit_transform(self._table(X)), labelled, folds
            )
            scores |= self._bayes.scores
        if self._with_models:
            # Here, so that the Bayesian learners alone do not pay for these imports.
            from posonly.auto._learners import learners_for
            from posonly.preprocessing import FeatureMaker

            seed = int(rng.integers(2**31))
            self._features = FeatureMaker(X, self._text, seed)
            features, splits = self._features.transform(X), splits_of(folds)
            self._models = learners_for(features)
            for model in self._models:
                _log.info("fitting %s", model.name)
                scores[model.name] = model.fit(features, labelled, splits, seed)
        matrix = np.array(list(scores.values()))
        centres, spreads = matrix.mean(axis=1), matrix.std(axis=1)
        spreads[spreads < 1e-9] = np.inf  # rounding noise is no signal
        standard = ((matrix - centres[:, None]) / spreads[:, None]).T
        weights = blend_weights(standard, labelled, rng)
        self.weights = dict(zip(scores, weights.tolist(), strict=True))
        self._factors = dict(zip(scores, weights / spreads, strict=True))
        self._shift = (weights / spreads) @ centres
        if self._bayes:
            self._bayes.keep(self._factors)
        return standard @ weights

    def _table(self, X: Any) -> Any:
        if not self._text:
            return X
        return pd.DataFrame(X).iloc[:, np.delete(np.arange(X.shape[1]), self._text)]

    def score(self, X: Any) -> np.ndarray:
        size = max(_MAX_CELLS_AT_ONCE // (50 if sparse.issparse(X) else X.shape[1]), 1)
        parts = []
        for rows in gen_batches(X.shape[0], size):
            _log.info("scoring from row %d of %d", rows.start + 1, X.shape[0])
            parts.append(self._score(take(X, rows)))
        return np.concatenate(parts)

    def _score(self, X: Any) -> np.ndarray:
        total = np.full(X.shape[0], -self._shift)
        if self._bayes:
            total += self._bayes.weighted_score(self._encoder.transform(self._table(X)))
        if self._models:
            features = self._features.transform(X)
            total += sum(self._factors[m.name] * m.score(features) for m in self._models)
        return total
