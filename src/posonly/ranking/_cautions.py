"""What a person should know before acting on a ranking."""

from collections.abc import Iterator

import pandas as pd

from posonly.auto.checks import SCATTERED, CheckedEstimate
from posonly.methods import AllowsForBias
from posonly.prior import NO_SIGNAL
from posonly.ranking._drift import drift_warnings
from posonly.ranking._input import RankingInput
from posonly.ranking._ranking import Ranking
from posonly.ranking._request import Request

_NEARLY_ALL = 0.99  # a prior whose interval reaches this allows every row to be positive
_NEAR_ENOUGH = 0.02  # to a requested precision, which checks move a little as they move the cut
_FEWEST_CHECKS = 20  # with fewer, the count leans on the model more than on them
_USELESS_RANKING = "The columns do not tell the known positives from the unlabelled rows."


def cautions(data: RankingInput, ranking: Ranking, request: Request) -> list[str]:
    lines = [*data.doubts, *_of_entities(data, ranking, request)]
    if not ranking.assessment.calibration.has_signal:
        lines.append(_USELESS_RANKING if ranking.has_count else NO_SIGNAL)
    if ranking.checks:
        lines += _of_checks(ranking.checks, data)
    elif ranking.has_count:
        lines += _of_labelling(ranking, request)
        lines += _of_count(ranking)
    if ranking.has_count:
        lines += _of_requested_precision(ranking, request)
    if data.further:
        lines += _of_further_table(data, data.further.X)
    return lines


def _of_entities(data: RankingInput, ranking: Ranking, request: Request) -> Iterator[str]:
    if data.repeating_id and not request.group:
        yield (
            f"The ID {data.repeating_id!r} repeats. If rows with the same value belong to one "
            "person or thing, name it with --group, or the count may be far too low."
        )
    if ranking.assessment.diagnosis.near_copies:
        yield (
            "Known positives have near-copies among the rows, which gives them away and makes the "
            "count far too low. Name the column that says which rows belong together with --group."
        )


def _of_checks(estimate: CheckedEstimate, data: RankingInput) -> Iterator[str]:
    if data.checks.are_scattered:
        yield SCATTERED
    if estimate.n_answers < _FEWEST_CHECKS:
        yield f"With under {_FEWEST_CHECKS} planned checks, the count still leans on the model."


def _of_labelling(ranking: Ranking, request: Request) -> Iterator[str]:
    diagnosis = ranking.assessment.diagnosis
    if diagnosis.bias.biased and ranking.assumes_random_labelling:
        line = (
            "The labelling looks biased: the known positives are unlike a random sample of all "
            "positives. The count may be far too low, and checks would settle it."
        )
        if diagnosis.is_slice:
            line += (
                " They look like one part of a larger cluster, where --method auto-biased helps."
            )
        yield line
    if not isinstance(ranking.model, AllowsForBias):
        return
    if not request.labelling_columns and hasattr(ranking.model, "labelling_columns"):
        yield (
            "With no --labelling-column, the data can hardly tell being positive from being "
            "labelled, so the count may be far off."
        )
    yield (
        "These figures rest on the method's own model alone. Where the classes overlap, the "
        "count and the precision can be far too high. A score is the chance that such a row is "
        "positive although it is unlabelled, so it is low where most positives are already known."
    )


def _of_count(ranking: Ranking) -> Iterator[str]:
    calibration = ranking.assessment.calibration
    lowest_prior, highest_prior = calibration.interval
    if ranking.has_interval and not lowest_prior <= calibration.prior <= highest_prior:
        yield (
            f"The count by {ranking.counted_by} is outside what the scores allow, so doubt it, and "
            "the estimated precision with it."
        )
    if calibration.is_upper_bound and not ranking.assessment.diagnosis.nothing_hidden:
        yield (
            "No rows stand out as surely positive, so take the count and the precision as upper "
            "bounds. The truth may lie at the foot of their intervals."
        )
    if highest_prior > _NEARLY_ALL and not calibration.is_given:
        yield "The scores allow nearly every row to be positive, so the count says little."


def _of_requested_precision(ranking: Ranking, request: Request) -> Iterator[str]:
    assessment = ranking.assessment
    if request.precision is None:
        return
    low, _ = ranking.precision_interval
    if ranking.precision < request.precision - _NEAR_ENOUGH:
        yield (
            f"Precision {request.precision:.0%} is out of reach; this cut has about "
            f"{ranking.precision:.0%}."
        )
    elif assessment.cannot_support(request.precision, lowest=low):
        yield (
            f"The evidence cannot support precision {request.precision:.0%}: at this cut it may be "
            f"as low as {low:.0%}."
        )


def _of_further_table(data: RankingInput, new: pd.DataFrame) -> list[str]:
    """A new table usually comes from a later time, so dates count only if they are all missing."""
    dates = new.columns[data.date_positions]
    skipped = [name for name in dates if new[name].notna().any()]
    compared = new.columns.drop(skipped)
    text_positions = compared.get_indexer(new.columns[data.text_positions]).tolist()
    return drift_warnings(data.X[compared], new[compared], text_positions)
