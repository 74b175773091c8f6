from ._importance import importances as importances
from ._reasons import Reasons as Reasons
from .classifier import AutoPUClassifier as AutoPUClassifier
