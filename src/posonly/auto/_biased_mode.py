"""The automatic classifier's mode for biased labels.

In the study `youngs`, soft labels from PCA rank best when whole groups of positives go unlabelled,
and those from SNOB and a mixture when the known positives are one tight cluster. It uses both.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from posonly.auto._ensemble import folds_for, splits_of
from posonly.methods.svm import SoftLabelClassifier, by_mixture
from posonly.preprocessing import NumericEncoder
from posonly.prior import Calibration, with_mean

_LEARNERS: dict[str, dict[str, Any]] = {
    "SVM on PCA soft labels": {"projection": "pca", "probability": "mc", "copies": "double"},
    "SVM on SNOB soft labels": {"projection": "snob", "probability": "gmm", "copies": "single"},
}
_SLOPE = 3.0  # log odds per standard deviation of the score; biased labels cannot estimate it


class SoftLabelScorer:
    def __init__(self, text: Sequence[int]) -> None:
        self._encoder = NumericEncoder(text_positions=text)
        self.weights = dict.fromkeys(_LEARNERS, 1 / len(_LEARNERS))

    def _numbers(self, X: Any) -> Any:
        return X if sparse.issparse(X) else self._encoder.transform(X)

    def fit(self, X: Any, labelled: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        if not sparse.issparse(X):
            self._encoder.fit(X)
        numbers, splits = self._numbers(X), splits_of(folds_for(labelled, rng))
        total, self._line = np.zeros(len(labelled)), np.zeros(numbers.shape[1] + 1)
        self._priors = []
        for name, options in _LEARNERS.items():
            models = [
                SoftLabelClassifier(**options).fit(numbers[t], labelled[t]) for t, _ in splits
            ]
            margins = np.empty(len(labelled))
            for model, (_, test) in zip(models, splits, strict=True):
                margins[test] = model.decision_function(numbers[test])
            factor = self.weights[name] / max(margins.std(), 1e-9)
            total += factor * margins
            self._line += factor * np.mean(
                [np.append(m.coef_, m.intercept_) for m in models], axis=0
            )
            self._priors.append(np.mean([model.prior_ for model in models]))
        return total

    def score(self, X: Any) -> np.ndarray:
        return self._numbers(X) @ self._line[:-1] + self._line[-1]

    def calibration(
        self, scores: np.ndarray, labelled: np.ndarray, prior: float | None
    ) -> Calibration:
        """The prior is the mass of the scores' upper cluster. The interval spans the learners'."""
        knots = scores.mean() + np.array([-100.0, 100.0])
        line = knots, _SLOPE * (knots - scores.mean())
        if prior is not None:
            return with_mean(*line, scores[~labelled], prior)
        mass = float(np.clip(by_mixture(scores[:, None], labelled)[~labelled].mean(), 1e-3, 0.999))
        shifted = with_mean(*line, scores[~labelled], mass)
        spread = [mass, *map(float, self._priors)]
        return Calibration(shifted.knots, shifted.knot_log_odds, mass, (min(spread), max(spread)))
