from ._base import ProbabilisticPUClassifier as ProbabilisticPUClassifier
from ._base import PUClassifier as PUClassifier
