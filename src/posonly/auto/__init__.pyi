from ._importance import importances as importances
from .classifier import AutoPUClassifier as AutoPUClassifier
