"""A PU data set, as rows of a source."""

from typing import NamedTuple

import numpy as np


class Sample(NamedTuple):
    rows: np.ndarray  # positions in the source
    labelled: np.ndarray  # true for a known positive
    positive: np.ndarray  # the true class
