"""A transformer from mixed tables to numbers."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from posonly.preprocessing._encoding import as_table
from posonly.preprocessing._features import FeatureMaker


class NumericEncoder(TransformerMixin, BaseEstimator):
    """Prepare a mixed table for an SVM or any method that takes only numbers.

    Numbers are standardised and cut off at 4, missing ones filled and marked, and categories
    become indicators. The result is sparse if there are words or many categories.

    Parameters
    ----------
    text_positions : sequence of int
        Columns of free text.

    Examples
    --------
    >>> NumericEncoder().fit_transform([[1, "a"], [1, "a"], [3, "b"], [3, "b"]])[0]
    array([-1.,  1.,  0.])
    """

    def __init__(self, *, text_positions: Sequence[int] = ()) -> None:
        self.text_positions = text_positions

    def fit(self, X: Any, y: object = None) -> Self:
        table = as_table(X)
        validate_data(self, X, skip_check_array=True)
        self._maker = FeatureMaker(table, self.text_positions, seed=0)
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        table = as_table(X)
        validate_data(self, X, reset=False, skip_check_array=True)
        dense, words = self._maker.blocks(table)
        blocks = [np.clip(block, -4, 4).astype(float) for block in dense]
        if words is None:
            return np.hstack(blocks)
        return sparse.hstack([*map(sparse.csr_array, blocks), words], format="csr")
