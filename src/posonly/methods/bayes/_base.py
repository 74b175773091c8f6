"""The part that Bayesian network classifiers share: reading columns and scoring rows."""

from typing import Any

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from posonly._utils import check_choice, check_count
from posonly.methods import ProbabilisticPUClassifier
from posonly.methods.bayes.kernels import Networks
from posonly.preprocessing import MAX_CATEGORIES, Coded, Encoder, as_table


class NetworkClassifier(ProbabilisticPUClassifier):
    structure: str
    n_bins: int
    _encoder: Encoder

    def _check_parameters(self) -> None:
        check_choice("structure", self.structure, ("naive", "tan"))
        check_count("n_bins", self.n_bins, 2)
        if self.n_bins > MAX_CATEGORIES:
            raise ValueError(f"n_bins can be at most {MAX_CATEGORIES}; got {self.n_bins}.")

    def _read(self, X: Any, *, reset: bool) -> Any:
        table = as_table(X)
        validate_data(self, X, reset=reset, skip_check_array=True)
        if not reset:
            return self._encoder.transform(table)
        self._encoder = Encoder(self.n_bins)
        return self._encoder.fit_transform(table)

    def _keep(self, network: Networks) -> None:
        self._model = network
        self.parents_ = network.parents[0]

    def _decide(self, X: Coded) -> np.ndarray:
        return self._model.log_odds(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.categorical = True
        return tags
