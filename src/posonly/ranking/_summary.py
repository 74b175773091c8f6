"""What was read and what a ranking found, in sentences."""

from posonly.auto import NOTHING_HIDDEN, blend_in_words, measured_line
from posonly.auto.checks import CheckedEstimate
from posonly.ranking._further import FurtherResult
from posonly.ranking._input import RankingInput
from posonly.ranking._ranking import Ranking
from posonly.ranking._readings import shown_readings
from posonly.ranking._request import Request

_WIDEST_NAME = 30  # one long name must not push every line's text off the screen
_HINT_OF_BIAS = 0.05  # a p-value
_NO_COUNT = (
    "There is no count, since the ranking may be no better than chance. The scores give only an "
    "order, and no row is predicted positive."
)


def reading_lines(data: RankingInput) -> list[str]:
    lines = []
    for table in data.tables:
        notes = "; ".join(table.notes)
        lines.append(f"Read {table.path}: {len(table.cells):,} rows; {notes}.")
    readings = shown_readings(data.readings)
    width = min(max(map(len, readings)), _WIDEST_NAME)
    for name, reading in readings.items():
        lines.append(f"  {name:{width}}  {reading}")
    return lines + data.checks.notes


def method_line(ranking: Ranking, request: Request) -> str:
    blend = blend_in_words(ranking.learner_weights)
    method = request.method
    if blend and ranking.counted_by:
        method += " for the count, and auto for the ranking"
    if blend:
        method += f" ({blend})"
    if request.labelling_columns:
        method += f", with labelling by {', '.join(request.labelling_columns)}"
    return f"Method: {method}; seed {request.seed}."


def findings(data: RankingInput, ranking: Ranking) -> list[str]:
    lines = [_rows_line(ranking)]
    if not ranking.has_count:
        return [*lines, _NO_COUNT]
    if ranking.assessment.diagnosis.nothing_hidden and not ranking.checks:
        lines.append(NOTHING_HIDDEN)
    return [
        *lines,
        _count_line(ranking),
        _cut_line(ranking),
        measured_line(ranking.assessment),
        _verdict_of_checks(ranking.checks, data) if ranking.checks else _assumption(ranking),
    ]


def _rows_line(ranking: Ranking) -> str:
    labels = ranking.assessment.labels
    unlabelled = ~labels.labelled
    line = f"{labels.labelled.sum():,} known positives and {unlabelled.sum():,} unlabelled rows"
    if labels.entities is not None:
        line += (
            f", which count as {labels.n_entities(labels.labelled):,} and "
            f"{labels.n_entities(unlabelled):,} once groups and copies are joined"
        )
    n_checked = (unlabelled & ~labels.candidates).sum()
    if n_checked:
        line += f". Checks found {labels.confirmed.sum():,} of {n_checked:,} positive"
    return f"{line}."


def _at_most(ranking: Ranking) -> str:
    return " at most" if ranking.assessment.calibration.is_upper_bound else ""


def _count_line(ranking: Ranking) -> str:
    labels = ranking.assessment.labels
    prior = ranking.assessment.calibration.prior
    n_unlabelled = int((~labels.labelled).sum())
    line = (
        f"Estimated hidden positives: {prior * n_unlabelled:,.0f}{_at_most(ranking)} "
        f"({_basis_of_count(ranking, n_unlabelled)}), {prior:.1%} of the unlabelled rows"
    )
    if labels.confirmed.any():
        line += f", the {labels.confirmed.sum():,} confirmed among them"
    if ranking.assessment.calibration.is_upper_bound:  # under bias it is no bound at all
        line += ", if labelling is random"
    return f"{line}."


def _basis_of_count(ranking: Ranking, n_unlabelled: int) -> str:
    calibration = ranking.assessment.calibration
    span = _span_of_count(calibration.interval, n_unlabelled)
    if ranking.checks:
        return f"interval {span}, from {_counted(ranking.checks.n_answers, 'planned check')}"
    if calibration.is_given:
        return "from the prior given"
    if not ranking.has_interval:
        return f"by {ranking.counted_by}, which gives no interval"
    if ranking.counted_by:
        return f"by {ranking.counted_by}; the scores allow {span}"
    return f"interval {span}"


def _cut_line(ranking: Ranking) -> str:
    labels = ranking.assessment.labels
    n_called = int((labels.candidates & ranking.assessment.above_cut).sum())
    kind = "unlabelled" if (labels.candidates == ~labels.labelled).all() else "unchecked"
    if n_called == 0:
        return f"No {kind} row is predicted positive."
    precision = f"{ranking.precision:.0%}{_at_most(ranking)}"
    if ranking.has_interval:
        precision += _span_of_share(ranking.precision_interval)
    recall = f"{ranking.recall:.0%}"
    if ranking.checks:
        recall += _span_of_share(ranking.checks.recall_interval)
    return (
        f"{_counted(n_called, f'{kind} row')} {'is' if n_called == 1 else 'are'} predicted "
        f"positive: estimated precision {precision}, estimated recall {recall}."
    )


def _verdict_of_checks(estimate: CheckedEstimate, data: RankingInput) -> str:
    verdict = "do not contradict"
    if estimate.contradicts_random_labelling:
        verdict = "contradict"
    elif estimate.p_value <= _HINT_OF_BIAS:
        verdict = "cast some doubt on"
    line = f"The checks {verdict} random labelling (p = {estimate.p_value:.1g})."
    if data.checks.are_scattered:
        return line
    return f"{line} The estimates hold however the known positives were chosen."


def _assumption(ranking: Ranking) -> str:
    if ranking.assumes_random_labelling:
        assumed = "the known positives are a random sample of all positives"
    else:
        assumed = "the method's model of who gets labelled is right"
    return f"The estimates assume that {assumed}. Planned checks (--check) do without that."


def further_line(result: FurtherResult, ranking: Ranking, request: Request) -> str:
    n_rows = len(result.scores)
    line = f"{request.score} has {_counted(n_rows, 'row')}"
    if not ranking.has_count:
        return f"{line}."
    line += f", with an estimated {result.probability.sum():,.0f} positive{_at_most(ranking)}"
    if ranking.has_interval:
        line += f" (interval {_span_of_count(result.interval, n_rows)})"
    line += f" and {result.called.sum():,} predicted positive"
    line += ", if its positives and negatives look like these."
    if result.is_moved:
        line += " Its scores allow for a share of positives unlike that of the unlabelled rows."
    return line


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


def _span_of_count(interval: tuple[float, float], n_rows: int) -> str:
    low, high = interval
    return f"{low * n_rows:,.0f} to {high * n_rows:,.0f}"


def _span_of_share(interval: tuple[float, float]) -> str:
    low, high = interval
    return f" (interval {low:.0%} to {high:.0%})"
