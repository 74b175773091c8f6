"""Other libraries' classifiers, wrapped as a study's rivals to our own."""

from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from posonly._utils.errors import InputError
from posonly._utils.validation import Seed, generator, seed_estimator
from posonly.folds import Folds, cross_fit
from posonly.methods.field_recipes import VectorSpace
from posonly.methods.outputs import Outputs
from posonly.preprocessing.columns import DenseRows, free_text_positions

_EVEN_ODDS = 0.5


class OutOfFold:
    """Any classifier of P against U, as an analyst would run it on a table.

    The table becomes numbers once, as it does for Rocchio, which takes no label. Each row is then
    scored by the model of the other folds. A study's `out_of_fold: true` would instead prepare
    the table again for each fold, and so overstate the recipe's time.
    """

    def __init__(self, estimator: BaseEstimator, folds: int = 5, random_state: Seed = None) -> None:
        self.estimator = estimator
        self.folds = folds
        self.random_state = random_state

    def fit(self, X: DenseRows, s: np.ndarray, groups: np.ndarray | None = None) -> Self:
        rng = generator(self.random_state)
        labels = np.asarray(s)
        self._space = VectorSpace(free_text_positions(X))
        numbers = self._space.fit_transform(X)
        if groups is not None:
            groups = np.unique(groups, return_inverse=True)[1]

        def fit_fold(train: np.ndarray) -> BaseEstimator:
            return seed_estimator(clone(self.estimator), rng).fit(numbers[train], labels[train])

        def score_fold(model: BaseEstimator, test: np.ndarray) -> np.ndarray:
            return Outputs(model, numbers[test]).log_odds

        splits = Folds(labels == 1, self.folds, rng, groups).splits()
        filled = [split for split in splits if len(split.test)]  # groups may be fewer than folds
        self._models, self.oof_decision_ = cross_fit(filled, fit_fold, score_fold)
        return self

    def decision_function(self, X: DenseRows) -> np.ndarray:
        numbers = self._space.transform(X)
        return np.mean([Outputs(model, numbers).log_odds for model in self._models], axis=0)

    def predict(self, X: DenseRows) -> np.ndarray:
        return (self.decision_function(X) > 0).astype(int)


class MaxEnt:
    """elapid's `MaxentModel`, whose own `predict` gives a suitability and no class.

    `settings` are its parameters. Columns of pandas's type `category` are read as categories.
    """

    def __init__(self, settings: dict[str, object] | None = None, random_state: Seed = 0) -> None:
        try:
            from elapid import MaxentModel
        except ImportError as error:
            raise InputError(f"MaxEnt needs elapid: pip install elapid ({error})") from None
        self._model = MaxentModel(**{"n_cpus": 1, "random_state": random_state, **(settings or {})})

    def fit(self, X: DenseRows, s: np.ndarray) -> Self:
        self._model.fit(_numbered_anew(X), np.asarray(s))
        return self

    def decision_function(self, X: DenseRows) -> np.ndarray:
        return np.ravel(self._model.predict(_numbered_anew(X))) - _EVEN_ODDS

    def predict(self, X: DenseRows) -> np.ndarray:
        return (self.decision_function(X) > 0).astype(int)


def _numbered_anew(X: DenseRows) -> DenseRows:
    """A study's rows keep their labels from the source, which may repeat."""
    return X.reset_index(drop=True) if isinstance(X, pd.DataFrame) else X
