import numpy as np
import pytest
from problems import gaussians

import posonly as po


@pytest.mark.parametrize("method", ["sigmoid", "best-bin"])
def test_the_prior_from_scores(method):
    X, s, _ = gaussians(8000, 0.4, 0.5, distance=4, columns=1)
    estimate = po.estimate_prior(s, X[:, 0], method=method)
    assert (estimate.prior, estimate.overall_prior) == pytest.approx((0.25, 0.4), abs=0.025)
    assert po.estimate_prior(s, np.exp(X[:, 0]), method=method) == estimate
