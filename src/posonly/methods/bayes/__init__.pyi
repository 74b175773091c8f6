from ._base import NetworkClassifier as NetworkClassifier
from ._folds import Folds as Folds
from ._folds import repeated_known_folds as repeated_known_folds
from ._positive_networks import positive_networks as positive_networks
from ._prior_evaluator import PriorEvaluator as PriorEvaluator
