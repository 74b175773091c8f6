"""The optimum that our SVM solver must find."""

import numpy as np
from sklearn.svm import LinearSVC


def liblinear(X, y, weights):
    model = LinearSVC(dual=False, tol=1e-10, max_iter=10_000).fit(X, y, sample_weight=weights)
    return np.append(model.coef_, model.intercept_)
