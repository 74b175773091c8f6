from ._base import ProbabilisticPUClassifier as ProbabilisticPUClassifier
from ._base import PUClassifier as PUClassifier
from ._estimator import PUEstimator as PUEstimator
from ._numeric import NumericPUClassifier as NumericPUClassifier
from ._numeric import read_numbers as read_numbers
from ._outputs import Method as Method
from ._outputs import Outputs as Outputs
from ._outputs import check_method_contract as check_method_contract
