"""Warn when a score is asked of a predictor that tells no rows apart."""

import sys
import warnings

import numpy as np
from sklearn.exceptions import UndefinedMetricWarning


def warn_if_alike(values: np.ndarray) -> None:
    """Warn a scorer's caller if its calls (booleans) or its scores are all the same.

    The scorer must call this itself. Callers within posonly are not warned: a search expects
    some useless candidates, and a scorer that builds on another should warn only once.
    """
    if (values != values[0]).any():
        return
    caller = sys._getframe(2).f_globals.get("__name__", "")
    if caller.partition(".")[0] == "posonly":
        return
    if values.dtype != bool:
        finding = "Every row has the same score"
    elif values[0]:
        finding = "Every row is predicted positive"
    else:
        finding = "Every row is predicted negative"
    warnings.warn(
        f"{finding}, so this result reflects no skill, however good it looks.",
        UndefinedMetricWarning,
        stacklevel=3,
    )
