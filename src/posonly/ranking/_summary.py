"""What was read and what a ranking found, in sentences."""

from posonly.ranking._count import Count
from posonly.ranking._fitting import Ranking
from posonly.ranking._input import RankingInput
from posonly.ranking._request import Request

_WIDEST_NAME = 30  # one long name must not push every line's text off the screen
_NEARLY_ALL = 0.99  # a prior whose interval reaches this allows every row to be positive
_LEAST_WEIGHT_SHOWN = 0.02
_FAR_FEWER = 2 / 3  # one count over another


def reading_lines(data: RankingInput) -> list[str]:
    lines = []
    for table in data.tables:
        notes = "; ".join(table.notes)
        lines.append(f"Read {table.path}: {len(table.cells):,} rows; {notes}.")
    width = min(max(map(len, data.readings)), _WIDEST_NAME)
    for name, reading in data.readings.items():
        lines.append(f"  {name:{width}}  {reading}")
    return lines


def method_line(ranking: Ranking, request: Request) -> str:
    weights = sorted(ranking.learner_weights.items(), key=lambda item: item[1], reverse=True)
    blend = [f"{name} {weight:.0%}" for name, weight in weights if weight >= _LEAST_WEIGHT_SHOWN]
    method = request.method
    if blend and ranking.count.method:
        method += " for the count, and auto for the ranking"
    if blend:
        method += f" ({', '.join(blend)})"
    if request.labelling_columns:
        method += f", with labelling by {', '.join(request.labelling_columns)}"
    return f"Method: {method}; seed {request.seed}."


def assumption(ranking: Ranking) -> str:
    if not ranking.count.allows_for_bias:
        return "The estimates assume that the known positives are a random sample of all positives."
    return (
        "The estimates assume that the method's model of who gets labelled is right. A score is "
        "the chance that such a row is positive although it is unlabelled. It is low where most "
        "positives are already known, so a column that drives the labelling counts as important."
    )


def findings(data: RankingInput, ranking: Ranking, request: Request) -> list[str]:
    n_known = int(data.labelled.sum())
    n_unlabelled = len(data.labelled) - n_known
    n_called = int(ranking.called[~data.labelled].sum())
    prior = ranking.count.prior
    basis = _basis_of_count(ranking.count, n_unlabelled, request)
    return [
        f"{n_known:,} known positives and {n_unlabelled:,} unlabelled rows.",
        f"Estimated hidden positives: {prior * n_unlabelled:,.0f} ({basis}), "
        f"{prior:.1%} of the unlabelled rows.",
        f"{n_called:,} unlabelled rows are predicted positive: estimated "
        f"precision {ranking.precision:.0%}, estimated recall {ranking.recall:.0%}.",
    ]


def _basis_of_count(count: Count, n_unlabelled: int, request: Request) -> str:
    if request.prior is not None:
        return "from the prior given"
    if count.allows_for_bias:
        return f"by {count.method}, which gives no interval"
    low, high = count.interval
    span = f"{low * n_unlabelled:,.0f} to {high * n_unlabelled:,.0f}"
    if count.method:
        return f"by {count.method}; the scores allow {span}"
    return f"interval {span}"


def cautions(ranking: Ranking, request: Request) -> list[str]:
    lines = []
    count = ranking.count
    if ranking.bias.biased and not count.allows_for_bias:
        line = (
            "The labelling looks biased: the known positives are unlike a random sample of all "
            "positives, unless nearly all are known. The estimates are unreliable."
        )
        if request.method != "auto-biased":
            line += " --method auto-biased may rank better."
        lines.append(line)
    if not request.labelling_columns and hasattr(ranking.model, "labelling_columns"):
        lines.append(
            "With no --labelling-column, the data can hardly tell being positive from being "
            "labelled, so the count may be far off."
        )
    lowest_prior, highest_prior = count.interval
    if not count.allows_for_bias and not lowest_prior <= count.prior <= highest_prior:
        lines.append(
            f"The count by {count.method} is outside what the scores allow, so doubt it, and the "
            "estimated precision with it."
        )
    is_autos_count = ranking.learner_weights and not count.method
    if not is_autos_count and not count.allows_for_bias and lowest_prior < _FAR_FEWER * count.prior:
        lines.append(
            "The scores allow far fewer hidden positives, so take the count and the precision as "
            "upper bounds."
        )
    if count.allows_for_bias:
        lines.append(
            "These figures rest on the method's own model alone. Where the classes overlap, the "
            "count and the precision can be far too high."
        )
    if highest_prior > _NEARLY_ALL:
        lines.append(
            "The columns hardly tell known positives from the rest, so the count says little, and "
            "so does the precision."
        )
    return lines
