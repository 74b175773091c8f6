"""The opening sentences of a ranking's report, and its paragraph on the method."""

from collections.abc import Iterator

from posonly import __version__
from posonly._utils.errors import plural
from posonly.assessment.bands import N_BANDS, QUANTILES
from posonly.assessment.findings import (
    Findings,
    assumed_count_in_words,
    assumption,
    blend_in_words,
    count_in_words,
)
from posonly.assessment.result import Assessment
from posonly.assessment.thresholds import Estimate
from posonly.ranking.request import Request

INTERVALS_OF_CHECKS = (
    f"Intervals come from a Bayesian model of {N_BANDS} bands of the ranking, and hold "
    f"{QUANTILES[-1] - QUANTILES[0]:.0%} of its posterior, so as to cover the truth at least "
    "95% of the time."
)

_TOP_SHARE = 0.1  # of the unlabelled rows


def opening(result: Assessment) -> list[str]:
    """Return four sentences, which name no option of the command."""
    findings = result.findings
    return [_rows(result), _quality(findings), _count(findings), _shortlist(findings)]


def _rows(result: Assessment) -> str:
    rows = result.summary()["rows"]
    n_checked = rows["confirmed"] + rows["refuted"]
    n_others = n_checked + rows["candidate"]
    copies = f" (with {plural(result.n_copies, 'duplicate')})" if result.n_copies else ""
    start = (
        f"Of {len(result.status):,} rows, {rows['known']:,} are known positives{copies}, and the "
        f"other {n_others:,} were ranked by how likely they are to be positive too"
    )
    if not n_checked:
        return f"{start}."
    return f"{start}; checks have confirmed {rows['confirmed']:,} and refuted {rows['refuted']:,}."


def _quality(findings: Findings) -> str:
    if not findings.ranking.calibration.has_signal:
        return (
            "The columns do not set the known positives apart beyond doubt, so the ranking may be "
            "no better than chance."
        )
    share = findings.known_in_top([_TOP_SHARE])[_TOP_SHARE]
    return (
        f"The top {_TOP_SHARE:.0%} of the ranking would have caught {share:.0%} of the known "
        "positives, though positives of another kind may rank lower."
    )


def _count(findings: Findings) -> str:
    count, scoring = findings.figures.count, findings.scoring
    hidden = "the number of positives outside the known ones"
    if findings.basis == "none":
        return (
            "The table alone cannot say how many positives are hidden: that takes checks of rows "
            "drawn at random, or an assumption on how the known ones were chosen."
        )
    confirmed = ", the confirmed included" if findings.counted.labels.confirmed.any() else ""
    if findings.basis == "checks":
        checks = plural(findings.ledger.n_planned, "planned check")
        left_out = ""
        if findings.n_uncounted:
            left_out = f"; that leaves out {plural(findings.n_uncounted, 'row')} added since"
        return f"Going by {checks}, {hidden} is {count_in_words(count)}{confirmed}{left_out}."
    if scoring.calibration.is_given:
        return f"If the prior that was given is right, {hidden} is {count.value:,.0f}{confirmed}."
    number = assumed_count_in_words(findings)
    return f"If {assumption(findings)}, {hidden} is {number}{confirmed}."


def _shortlist(findings: Findings) -> str:
    if not findings.ranking.labels.candidates.any():
        return "No row is left unchecked."
    n_predicted = int(findings.ranking.predicted.sum())
    if n_predicted == 0:
        return "No unchecked row scores high enough to be predicted positive."
    start = f"Look first at the best {plural(n_predicted, 'unchecked row')}"
    if findings.basis == "none" or not findings.counted.predicted.any():
        return f"{start}, above the threshold; how many of them are positive is not known."

    if findings.basis == "checks":
        basis = "by the same checks"
        if findings.n_uncounted:
            basis += " and without the added rows"
    elif findings.scoring.calibration.is_given:
        basis = f"if {assumption(findings)}"
    else:
        basis = "on the same assumption"
    precision = _share(findings.figures.precision, findings)
    recall = _share(findings.figures.recall, findings)
    return (
        f"{start}: {basis}, {precision} of them are positive, and they hold {recall} of the "
        "positives that are still hidden."
    )


def _share(share: Estimate, findings: Findings) -> str:
    interval = f" (interval {share.low:.0%} to {share.high:.0%})" if findings.has_interval else ""
    return f"about {share.value:.0%}{interval}"


def method(result: Assessment, request: Request, group: str | None) -> str:
    return " ".join([*_on_scores(result, request, group), *_on_figures(result.findings, request)])


def _on_scores(result: Assessment, request: Request, group: str | None) -> Iterator[str]:
    labels = result.findings.ranking.labels
    yield (
        f"The {(~labels.labelled).sum():,} unlabelled rows were ranked with posonly {__version__} "
        f"(seed {request.seed}), which learnt from them and from {labels.labelled.sum():,} known "
        "positives."
    )
    if result.n_copies:
        yield f"It set aside {plural(result.n_copies, 'further row')} as copies of known positives."
    if blend := blend_in_words(result.learner_weights):
        yield f"The model was a blend of learners: {blend}."
    else:
        yield f"The model was that of the method {request.method}."
    together = f", and rows with the same {group!r} stayed in one fold" if group else ""
    yield f"Each row was scored out of fold, by a fit that did not learn from it{together}."
    if n_checked := int((~labels.labelled & ~labels.candidates).sum()):
        yield f"A yes or a no was known for {n_checked:,} of the unlabelled rows."
    if request.labelling_columns:
        columns = ", ".join(map(repr, request.labelling_columns))
        yield f"A positive's chance of being known was allowed to depend on {columns} alone."


def _on_figures(findings: Findings, request: Request) -> Iterator[str]:
    if findings.basis == "none":
        yield "No assumption was made on how the known positives were chosen, so there is no count."
        return
    scoring = findings.scoring
    if findings.basis == "checks":
        ledger = findings.ledger
        yield (
            f"The count rests on {plural(ledger.n_planned, 'planned check')} in "
            f"{plural(len(ledger.rounds), 'round')}, drawn by systematic sampling down the "
            "ranking. Each answer was weighted by the inverse of its recorded chance of being "
            "drawn (Horvitz and Thompson 1952)."
        )
        yield INTERVALS_OF_CHECKS
        return
    if scoring.calibration.is_given:
        yield f"The share of positives among the unlabelled rows was given as {request.prior}."
    elif scoring.counted_by:
        yield f"The count is that of {scoring.counted_by}."
    elif findings.labelling == "biased":
        yield f"The count is that of {request.method}, with an allowance for biased labels."
    else:
        yield "The count is the sum of the unlabelled rows' calibrated scores."
    yield f"The count, the precision and the recall hold only if {assumption(findings)}."
