"""The automatic classifier's choices and doubts, in words."""

from typing import TYPE_CHECKING

from posonly.auto._assessment import Assessment
from posonly.prior import NO_SIGNAL, LabellingBiasWarning, NoSignalWarning

if TYPE_CHECKING:
    from posonly.auto.classifier import AutoPUClassifier

_LEAST_WEIGHT_SHOWN = 0.02

_NEAR_COPIES = (
    "Known positives have near-copies among the rows, which gives them away and makes the prior "
    "far too low. If several rows belong to one person or thing, pass groups= to fit."
)
NOTHING_HIDDEN = (
    "Few or no positives seem to be hidden, unless they are of another kind than the known ones."
)
_ASSUMPTION = (
    "These figures assume that the known positives are a random sample of all positives, which P "
    "and U can seldom show. The estimate of a plan from plan_checks does not."
)


def cautions(assessment: Assessment, labelling: str) -> list[tuple[str, type[Warning]]]:
    """Return what `fit` warns of."""
    found: list[tuple[str, type[Warning]]] = []
    diagnosis = assessment.diagnosis
    if not assessment.calibration.has_signal:
        found.append((NO_SIGNAL, NoSignalWarning))
    if diagnosis.near_copies:
        found.append((_NEAR_COPIES, UserWarning))
    if diagnosis.bias.biased and labelling == "random":
        found.append((_bias_message(assessment), LabellingBiasWarning))
    if message := _precision_message(assessment):
        found.append((message, UserWarning))
    return found


def _bias_message(assessment: Assessment) -> str:
    return (
        "The known positives do not look like a random sample of the positives "
        f"(p = {assessment.diagnosis.bias.p_value:.1g}), so the prior may be too low. "
        "plan_checks gives one that holds all the same."
    )


def _precision_message(assessment: Assessment) -> str | None:
    requested = assessment.goal.precision
    lowest = assessment.precision_interval[0]
    if assessment.misses_requested_precision:
        return f"Precision {requested} is out of reach; the best is {assessment.precision:.3f}."
    if requested is None or not assessment.cannot_support(requested, lowest):
        return None
    return (
        f"The evidence cannot support precision {requested}: at this cut it may be as low as "
        f"{lowest:.2f}. Checking some rows would tell."
    )


def explanation(model: "AutoPUClassifier", assessment: Assessment) -> str:
    lines = [f"Learners: {blend_in_words(model.weights_)}."]
    if assessment.calibration.has_signal or model.prior is not None:
        lines += _estimate_lines(model, assessment)
    lines += [message for message, _ in cautions(assessment, model.labelling)]
    return "\n".join(lines)


def blend_in_words(weights: dict[str, float]) -> str:
    ranked = sorted(weights.items(), key=lambda item: -item[1])
    shown = [f"{name} {weight:.0%}" for name, weight in ranked if weight >= _LEAST_WEIGHT_SHOWN]
    return ", ".join(shown)


def _estimate_lines(model: "AutoPUClassifier", assessment: Assessment) -> list[str]:
    bound = "at most " if model.prior_is_upper_bound_ else ""
    origin = f"estimated; interval {_span(model.prior_interval_, digits=1)}"
    if model.prior is not None:
        origin = "as given"
    aim = "requested" if model.precision or model.recall else "highest expected F"
    lines = [
        f"Positives among the unlabelled rows: {bound}{model.prior_:.1%} ({origin}).",
        f"Positives among all rows: {bound}{model.overall_prior_:.1%}.",
        f"Cut ({aim}, for {model.target} rows): precision {bound}about "
        f"{model.estimated_precision_:.0%} (interval {_span(model.precision_interval_)}), "
        f"recall about {model.estimated_recall_:.0%}.",
        measured_line(assessment),
    ]
    if assessment.diagnosis.nothing_hidden:
        lines.append(NOTHING_HIDDEN)
    if model.labelling == "random":
        lines.append(_ASSUMPTION)
    return lines


def measured_line(assessment: Assessment) -> str:
    """What holds without any estimate of the prior."""
    share_called = assessment.labels.share_of_unlabelled(assessment.above_cut)
    line = (
        f"Measured: {assessment.known_recall:.0%} of the known positives are above the cut, and "
        f"{share_called:.1%} of the unlabelled rows"
    )
    if share_called == 0:
        return f"{line}."
    return f"{line}, a lift of {assessment.known_recall / share_called:.1f}."


def _span(interval: tuple[float, float], digits: int = 0) -> str:
    low, high = interval
    return f"{low:.{digits}%} to {high:.{digits}%}"
