from ._base import check_network_parameters as check_network_parameters
from ._folds import Folds as Folds
from ._folds import repeated_known_folds as repeated_known_folds
from ._positive_networks import positive_networks as positive_networks
from ._prior_evaluator import PriorEvaluator as PriorEvaluator
