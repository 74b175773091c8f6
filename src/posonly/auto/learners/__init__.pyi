from ._bayes import BayesLearners as BayesLearners
from ._learner import Learner as Learner
from ._learner import Training as Training
from ._lineup import RESERVED_SHARES as RESERVED_SHARES
from ._lineup import learners_for as learners_for
from ._own import OwnLearner as OwnLearner
