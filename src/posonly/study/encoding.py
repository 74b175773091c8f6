"""A first step for a method that must take every source of a study, whatever its form."""

from typing import Self

from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from posonly._utils import Matrix, Rows
from posonly.preprocessing import NumericEncoder


class EncodedUnlessSparse(TransformerMixin, BaseEstimator):
    """`NumericEncoder`, but a sparse matrix passes as it is."""

    def fit(self, X: Rows, y: object = None) -> Self:
        self.encoder_ = None if sparse.issparse(X) else NumericEncoder().fit(X)
        return self

    def transform(self, X: Rows) -> Matrix:
        if self.encoder_ is not None:
            return self.encoder_.transform(X)
        rows = sparse.csr_matrix(X)
        # This constructor narrows 64-bit indices, which scikit-learn's trees refuse.
        return sparse.csr_matrix((rows.data, rows.indices, rows.indptr), shape=rows.shape)
