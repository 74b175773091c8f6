from ._base import NetworkClassifier as NetworkClassifier
from ._folds import Folds as Folds
from .positive import positive_networks as positive_networks
from .wrapper import PriorEvaluator as PriorEvaluator
from .wrapper import repeated_folds as repeated_folds
