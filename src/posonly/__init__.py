"""Learning from positive and unlabelled data.

What can be imported from this module is public. Everything below it is private.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Lazy, so that a program loads, and a study fingerprints, only the methods that it uses.
_EXPORTS = {
    "PositiveBayesClassifier": "posonly.bayes._positive",
    "AveragedPositiveBayesClassifier": "posonly.bayes._averaged",
    "WrapperPositiveBayesClassifier": "posonly.bayes._wrapper",
    "SpyEMClassifier": "posonly.learners._spy_em",
    "ElkanNotoClassifier": "posonly.learners._elkan_noto",
    "SoftLabelClassifier": "posonly.learners._soft_label",
    "BiasedSVC": "posonly.learners._biased_svm",
    "TunelessBiasedSVC": "posonly.learners._tuneless_svm",
    "WeightedLinearSVC": "posonly.learners._linear_svm",
    "TrainingVocabulary": "posonly.datasets._vocabulary",
    "lee_liu_score": "posonly.metrics._criteria",
    "pseudo_f_score": "posonly.metrics._criteria",
    "convert_proba": "posonly.metrics._populations",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'posonly' has no attribute {name!r}")
    return getattr(import_module(_EXPORTS[name]), name)


def __dir__() -> list[str]:
    return __all__
