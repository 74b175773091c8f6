import numpy as np
from numpy.testing import assert_allclose
from problems import gaussians
from sklearn.linear_model import Ridge

from posonly.auto.learners._ridge import LinearRidge
from posonly.preprocessing import FeatureBlocks


def test_leave_one_out_equals_refitting():
    X, s, _ = gaussians(40)
    weights = np.linspace(0.2, 3, 40)
    learner = LinearRidge()
    learner._penalties = (10.0,)
    design = np.column_stack([X, np.ones(40)])
    target = s - np.average(s, weights=weights)
    refitted = [
        Ridge(10, fit_intercept=False)
        .fit(np.delete(design, i, 0), np.delete(target, i), np.delete(weights, i))
        .predict(design[[i]])[0]
        for i in range(40)
    ]
    assert_allclose(learner.fit(FeatureBlocks(X, X, None), s == 1, weights, [], 0), refitted)
