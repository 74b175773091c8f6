import numpy as np
from numpy.testing import assert_allclose

import posonly as po


def test_conversion_is_bayes_rule_and_reversible():
    ratio = np.array([0.1, 1, 7])
    priors = {"prior": 0.25, "overall_prior": 0.4}
    among_u, among_all = (p * ratio / (p * ratio + 1 - p) for p in priors.values())
    assert_allclose(po.convert_proba(among_u, to="all", **priors), among_all)
    assert_allclose(po.convert_proba(among_all, to="unlabelled", **priors), among_u)
