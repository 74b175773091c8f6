from ._estimator_learner import EstimatorTrainer as EstimatorTrainer
from ._learner import Model as Model
