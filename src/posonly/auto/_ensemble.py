"""The automatic classifier's mode for random labels: many learners, blended into one score."""

import logging
from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import gen_batches

from posonly._utils import SEED_LIMIT, Rows
from posonly.auto._blending import blend_weights
from posonly.auto._rows import draw_folds, take
from posonly.auto.learners import BayesLearners, Learner, Training
from posonly.methods.bayes import Folds
from posonly.model_selection import splits_between
from posonly.preprocessing import Discretiser, effective_weights, weighted_deviation
from posonly.prior import Calibration, calibrate

_log = logging.getLogger(__name__)

_N_BINS = 5  # as for the other Bayesian methods; finer ones leave few of P in a pair's cell
_LEAST_SPREAD = 1e-9  # scores that vary less are rounding noise, and no signal

# New rows are scored in batches, to bound memory.
_MAX_CELLS_AT_ONCE = 2_000_000
_CELLS_PER_SPARSE_ROW = 50  # about as many dense columns are made from it


class Ensemble:
    """A `Scorer`. `text` holds the positions of the columns of free text.

    The learners and the blend see weights that sum to the effective sizes of P and of U, so they
    smooth as much as the evidence needs. Bins and scales of columns count each row once.
    """

    def __init__(self, text: Sequence[int], *, only_bayes: bool) -> None:
        self._text = text
        self._only_bayes = only_bayes
        self._bayes: BayesLearners | None = None
        self._learners: list[Learner] = []
        self.weights: dict[str, float] = {}

    def fit(
        self, X: Rows, labelled: np.ndarray, weights: np.ndarray, rng: np.random.Generator
    ) -> np.ndarray:
        weights = effective_weights(weights, labelled)
        folds = draw_folds(labelled, rng)
        scores: dict[str, np.ndarray] = {}
        has_columns_to_count = not sparse.issparse(X) and X.shape[1] > len(self._text)
        if has_columns_to_count:
            scores |= self._fit_bayes(X, labelled, weights, folds)
        if not self._only_bayes:
            seed = int(rng.integers(SEED_LIMIT))
            scores |= self._fit_learners(X, labelled, weights, folds, seed)
        blended = self._blend(scores, labelled, weights, rng)
        if self._bayes is not None:
            self._bayes.pool(self._factors)
        return blended

    def _fit_bayes(
        self, X: Rows, labelled: np.ndarray, weights: np.ndarray, folds: Folds
    ) -> dict[str, np.ndarray]:
        self._encoder = Discretiser(n_bins=_N_BINS, nearest=True)
        self._bayes = BayesLearners()
        rows = self._encoder.fit_transform(self._without_text(X))
        return self._bayes.fit(rows, labelled, weights, folds)

    def _fit_learners(
        self, X: Rows, labelled: np.ndarray, weights: np.ndarray, folds: Folds, seed: int
    ) -> dict[str, np.ndarray]:
        # Here, so that the Bayesian learners alone do not pay for these imports.
        from posonly.auto.learners import learners_for
        from posonly.preprocessing import FeatureMaker

        self._feature_maker = FeatureMaker(X, self._text, seed)
        blocks = self._feature_maker.transform(X)
        training = Training(labelled, weights, splits_between(folds.order, folds.bounds), seed)
        self._learners = learners_for(blocks)
        scores = {}
        for learner in self._learners:
            _log.info("fitting %s", learner.name)
            scores[learner.name] = learner.fit(blocks, training)
        return scores

    def _blend(
        self,
        scores: dict[str, np.ndarray],
        labelled: np.ndarray,
        weights: np.ndarray,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """Weight the learners' standardised scores, and return their sum."""
        matrix = np.array(list(scores.values()))
        centres = np.average(matrix, axis=1, weights=weights)
        spreads = np.array([weighted_deviation(values, weights) for values in matrix])
        spreads[spreads < _LEAST_SPREAD] = np.inf
        standardised = ((matrix - centres[:, None]) / spreads[:, None]).T
        shares = blend_weights(standardised, labelled, weights, rng)
        self.weights = dict(zip(scores, shares.tolist(), strict=True))

        # For new rows, the same sum in terms of the learners' own scores.
        factors = shares / spreads
        self._factors = dict(zip(scores, factors, strict=True))
        self._offset = factors @ centres
        return standardised @ shares

    def _without_text(self, X: Rows) -> Rows:
        if not self._text:
            return X
        others = np.delete(np.arange(X.shape[1]), self._text)
        return pd.DataFrame(X).iloc[:, others]

    def score(self, X: Rows) -> np.ndarray:
        n_rows = X.shape[0]
        cells_per_row = _CELLS_PER_SPARSE_ROW if sparse.issparse(X) else X.shape[1]
        batch_size = max(_MAX_CELLS_AT_ONCE // cells_per_row, 1)
        parts = []
        for rows in gen_batches(n_rows, batch_size):
            _log.info("scoring from row %d of %d", rows.start + 1, n_rows)
            parts.append(self._score_batch(take(X, rows)))
        return np.concatenate(parts)

    def _score_batch(self, X: Rows) -> np.ndarray:
        total = np.full(X.shape[0], -self._offset)
        if self._bayes is not None:
            total += self._bayes.score(self._encoder.transform(self._without_text(X)))
        if self._learners:
            blocks = self._feature_maker.transform(X)
            total += sum(
                self._factors[learner.name] * learner.score(blocks) for learner in self._learners
            )
        return total

    def calibrate(
        self, scores: np.ndarray, labelled: np.ndarray, weights: np.ndarray, prior: float | None
    ) -> Calibration:
        return calibrate(scores, labelled, prior, weights)
