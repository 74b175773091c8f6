"""The methods that `--method` knows by name; they are those of the studies."""

from itertools import product
from typing import Any


def _methods() -> dict[str, dict[str, Any]]:
    methods: dict[str, dict[str, Any]] = {}

    def add(name: str, estimator: str, /, **params: Any) -> None:
        methods[name] = {"class": f"posonly:{estimator}", "params": params}

    add("auto", "AutoPUClassifier")
    add("auto-bayes", "AutoPUClassifier", learners="bayes")
    add("auto-biased", "AutoPUClassifier", labelling="biased")
    for short, structure in (("nb", "naive"), ("tan", "tan")):
        add(f"p{short}", "PositiveBayesClassifier", structure=structure)
        add(f"ap{short}", "AveragedPositiveBayesClassifier", structure=structure)
        add(f"wp{short}", "WrapperPositiveBayesClassifier", structure=structure)
        add(f"sem-{short}", "SpyEMClassifier", structure=structure)
        add(f"wen-{short}", "ElkanNotoClassifier", structure=structure)
    add("bsvm", "BiasedSVC")
    for copies in ("single", "double"):
        svm = {"class": "posonly:WeightedLinearSVC"}
        add(f"en-{copies}", "ElkanNotoClassifier", copies=copies, estimator=svm)
    for how in ("scale", "mc", "gmm"):
        add(f"tuneless-{how}", "TunelessBiasedSVC", probability=how)
        add(f"tuneless-{how}-repaired", "TunelessBiasedSVC", probability=how, costs="repaired")
        for projection, copies in product(("snob", "pca"), ("single", "double")):
            parts = {"projection": projection, "probability": how, "copies": copies}
            add("-".join(parts.values()), "SoftLabelClassifier", **parts)
    return methods


METHODS = _methods()
