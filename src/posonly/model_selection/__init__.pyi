from ._holdout import hold_out as hold_out
from .k_fold import PUKFold as PUKFold
