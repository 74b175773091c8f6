"""The automatic classifier's choices, in words."""

from typing import TYPE_CHECKING

from posonly.prior import BiasTest

if TYPE_CHECKING:
    from posonly.auto.classifier import AutoPUClassifier

_LEAST_WEIGHT_SHOWN = 0.02


def bias_message(test: BiasTest) -> str:
    return (
        "The known positives do not look like a random sample of the positives, or nearly all "
        f"positives are known (p = {test.p_value:.1g}). The prior may be too low."
    )


def explanation(model: "AutoPUClassifier") -> str:
    lines = [
        _learners_line(model),
        _prior_line(model),
        f"Positives among all rows: {model.overall_prior_:.1%}.",
        _cut_line(model),
    ]
    if model.labelling == "random" and model.bias_test_.biased:
        lines.append(bias_message(model.bias_test_))
    return "\n".join(lines)


def _learners_line(model: "AutoPUClassifier") -> str:
    ranked = sorted(model.weights_.items(), key=lambda item: -item[1])
    shown = [f"{name} {weight:.0%}" for name, weight in ranked if weight >= _LEAST_WEIGHT_SHOWN]
    if model.labelling == "biased":
        reason = "fixed, since biased labels cannot be trusted to choose them"
    else:
        reason = "which best explain, out of fold, which rows are labelled"
    return f"Learners: {', '.join(shown)}; weights {reason}."


def _prior_line(model: "AutoPUClassifier") -> str:
    if model.prior is None:
        low, high = model.prior_interval_
        origin = f"estimated; interval {low:.1%} to {high:.1%}"
    else:
        origin = "as given"
    return f"Positives among the unlabelled rows: {model.prior_:.1%} ({origin})."


def _cut_line(model: "AutoPUClassifier") -> str:
    aim = "requested" if model.precision or model.recall else "highest expected F"
    return (
        f"Cut ({aim}, for {model.target} rows): precision about "
        f"{model.estimated_precision_:.0%}, recall about {model.estimated_recall_:.0%}."
    )
