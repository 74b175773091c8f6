import numpy as np
import pandas as pd
from scipy import sparse

from posonly.study.encoding import EncodedUnlessSparse


def test_a_mixed_table_becomes_numbers():
    table = pd.DataFrame({"size": [1, 1, 3, 3], "kind": list("aabb")})
    assert EncodedUnlessSparse().fit_transform(table)[0].tolist() == [-1, 1, 0]


def test_a_sparse_matrix_keeps_its_values_and_gets_indices_that_trees_take():
    X = sparse.csr_array(np.eye(3) * 7)
    X.indices = X.indices.astype(np.int64)
    X.indptr = X.indptr.astype(np.int64)
    passed = EncodedUnlessSparse().fit_transform(X)
    assert (passed.toarray() == X.toarray()).all()
    assert passed.indices.dtype == passed.indptr.dtype == np.int32
