"""Do the scores tell the known positives from the unlabelled rows at all?"""

import numpy as np

from posonly.prior._bins import Bins

# In standard errors of an AUC for scores that were fixed beforehand. Out-of-fold scores stray
# further by chance, since each row helps to score the others, and a blend picks the luckiest.
_LEAST_ERRORS = 3.4
_NEGLIGIBLE_AUC = 0.015  # added to that margin: however many rows show it, so little tells nothing

NO_SIGNAL = (
    "The columns do not tell the known positives from the unlabelled rows beyond doubt. Either "
    "they say too little for so few known positives, or nearly all rows are positive."
)


class NoSignalWarning(UserWarning):
    """The columns do not tell P from U, so the prior and the precision could be anything."""


def has_signal(bins: Bins) -> bool:
    """Mann and Whitney's test, with the rows of a bin as ties."""
    n_known = bins.known.sum()
    n_unlabelled = bins.unlabelled.sum()
    shares = (bins.known + bins.unlabelled) / (n_known + n_unlabelled)
    variance_of_ranks = max(1 - (shares**3).sum(), 0) / 12
    error = np.sqrt(variance_of_ranks * (1 / n_known + 1 / n_unlabelled))
    return bool(bins.auc - 0.5 - _NEGLIGIBLE_AUC > _LEAST_ERRORS * error > 0)
