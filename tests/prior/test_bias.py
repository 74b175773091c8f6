import numpy as np
from problems import gaussians

import posonly as po


def test_the_bias_test_holds_its_level_and_has_power():
    alarms = np.zeros(2)
    for seed in range(40):
        X, s, y = gaussians(1000, labelled_share=0.2, columns=1, seed=seed)
        biased = y & (X[:, 0] > np.quantile(X[y == 1], 0.8))
        alarms += [po.labelling_bias_test(labels, X[:, 0]).biased for labels in (s, biased)]
    assert alarms.tolist() == [0, 40]
