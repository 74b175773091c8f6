from .classifier import AutoPUClassifier as AutoPUClassifier
