"""Are the known positives a slice of a larger cluster?

If no unlabelled row is like the best of them, either nothing is hidden or all the rows of some
region were labelled. The table's shape speaks for the second if it is plainly two clusters, and
the known positives are a small part of one.
"""

import numpy as np

from posonly.preprocessing import weighted_mean
from posonly.prior import Labels

_LEAST_VARIANCE = 0.3  # the share of it that the principal direction holds
_LEAST_SEPARATION = 2.5  # between two clusters on it, in standard deviations within them
_LEAST_KNOWN_INSIDE = 0.93  # a share of P, in one of those
_LEAST_HIDDEN_PER_KNOWN = 1.0  # in the same


def is_slice(columns: np.ndarray, labels: Labels, known_per_unlabelled: float) -> bool:
    """The rows may be a sample. The last argument is that of the whole table."""
    # Here, so that few fits pay for these imports.
    from sklearn.decomposition import PCA
    from sklearn.mixture import GaussianMixture

    direction = PCA(1, random_state=0)
    along = direction.fit_transform(columns.astype(float))
    if direction.explained_variance_ratio_[0] < _LEAST_VARIANCE:
        return False
    mixture = GaussianMixture(2, covariance_type="tied", random_state=0).fit(along)
    if np.ptp(mixture.means_) < _LEAST_SEPARATION * np.sqrt(mixture.covariances_.item()):
        return False

    clusters = mixture.predict(along)
    inside = clusters == np.bincount(clusters[labels.labelled]).argmax()
    known_inside = weighted_mean(inside, labels.weights, among=labels.labelled)
    has_room = labels.share_of_unlabelled(inside) >= _LEAST_HIDDEN_PER_KNOWN * known_per_unlabelled
    return known_inside >= _LEAST_KNOWN_INSIDE and has_room
