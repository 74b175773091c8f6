from ._drawn_splits import draw_splits as draw_splits
from ._holdout import draw_share as draw_share
from ._holdout import hold_out as hold_out
from ._splits import Split as Split
from ._splits import splits_between as splits_between
from .k_fold import PUKFold as PUKFold
