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
    "AutoPUClassifier": "posonly.learners._auto",
    "SelectivePUSelector": "posonly.bayes._selective",
    "SemiNaivePositiveBayesClassifier": "posonly.bayes._semi_naive",
    "WeightedLinearSVC": "posonly.learners._linear_svm",
    "TrainingVocabulary": "posonly.datasets._vocabulary",
    "NumericEncoder": "posonly.learners._numeric",
    "lee_liu_score": "posonly.metrics._criteria",
    "pseudo_f_score": "posonly.metrics._criteria",
    "estimated_precision": "posonly.metrics._estimated",
    "estimated_recall": "posonly.metrics._estimated",
    "estimated_f1": "posonly.metrics._estimated",
    "estimated_auc": "posonly.metrics._estimated",
    "estimated_average_precision": "posonly.metrics._estimated",
    "estimated_precision_recall_curve": "posonly.metrics._estimated",
    "estimate_prior": "posonly.metrics._prior",
    "labelling_bias_test": "posonly.metrics._bias",
    "LabellingBiasWarning": "posonly.metrics._bias",
    "PUKFold": "posonly.metrics._splitting",
    "convert_proba": "posonly.metrics._populations",
}
__all__ = list(_EXPORTS)


def __getattr__(name: str) -> Any:
    if name not in _EXPORTS:
        raise AttributeError(f"module 'posonly' has no attribute {name!r}")
    return getattr(import_module(_EXPORTS[name]), name)


def __dir__() -> list[str]:
    return __all__
