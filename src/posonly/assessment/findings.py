"""All that may be said of a model's scores, each with its basis, and the sentences that say it."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from sklearn.metrics import roc_curve

from posonly._utils.errors import InputError, plural
from posonly._utils.validation import check_between, check_choice, check_count
from posonly.assessment import thresholds
from posonly.assessment.checks import CheckResult, agreeing_with, estimate_from_checks
from posonly.assessment.diagnostics import Diagnosis, LabellingBiasWarning
from posonly.assessment.leaks import LabelLeakWarning, Leak
from posonly.assessment.ledger import Ledger
from posonly.assessment.thresholds import Estimate, Figures, Goal, Outcome, Ranking
from posonly.prior.calibration import Calibration, NoSignalWarning, bin_scores, calibrate
from posonly.prior.labels import Labels

_LABELLINGS = ("unknown", "random", "biased")
_TOP_SHARES = (0.01, 0.05, 0.1)  # of the unlabelled rows, for which the known positives are counted

_REFINEMENTS = 2  # of a threshold under checks: the estimate at each gives a better curve

Basis = Literal["none", "assumed", "checks"]

# An interval that is too wide to act on comes before its estimate.
_WIDEST_RATIO = 2.5  # of a count's upper end to its lower
_FEW_ROWS = 10  # a range of no more is narrow, whatever that ratio
_WIDEST_SHARES = 0.4

_HINT_OF_BIAS = 0.05  # a p-value
_FEWEST_CHECKS = 20  # with fewer, the interval leans on the model more than on them
_LEAST_WEIGHT_SHOWN = 0.02

SCATTERED = (
    "The answered rows are scattered over the plan. If they were picked by sorting, by their look "
    "or by their answer, the estimates are wrong; answer the others too."
)
_NOTHING_HIDDEN = (
    "Few or no positives seem to be hidden, unless they are of another kind than the known ones."
)


class Scoring(NamedTuple):
    """What a fit found, whichever model it was."""

    scores: np.ndarray  # out of fold, on any scale
    labels: Labels
    calibration: Calibration
    diagnosis: Diagnosis
    leaks: list[Leak]
    scores_before_checks: np.ndarray | None = None  # if the scores have learnt from any
    counted_by: str | None = None  # the method whose count this is, unless the scores gave it
    has_interval: bool = True  # a method with its own model of labelling gives none


@dataclass(frozen=True)
class Findings:
    """`figures` are worked out on any basis. With the basis "none" they must not be shown."""

    scoring: Scoring
    labelling: str
    ledger: Ledger
    goal: Goal
    ranking: Ranking
    counted: Ranking  # the same, less the rows that were added after the last planned round
    checked_figures: Figures | None = None
    check_result: CheckResult | None = None

    @cached_property
    def figures(self) -> Figures:
        return self.checked_figures or _unchecked_figures(self.scoring)(self.ranking)

    @property
    def basis(self) -> Basis:
        if self.check_result:
            return "checks"
        is_assumed = self.labelling != "unknown" or self.scoring.calibration.is_given
        return "assumed" if is_assumed else "none"

    @property
    def has_interval(self) -> bool:
        return self.check_result is not None or self.scoring.has_interval

    @property
    def outcome(self) -> Outcome | None:
        if self.goal.request is None:
            return None
        measure, requested = self.goal.request
        return Outcome(measure, requested, getattr(self.figures, measure).low)

    @property
    def n_uncounted(self) -> int:
        return len(self.ranking.scores) - len(self.counted.scores)

    @property
    def unlabelled_above(self) -> float:
        return self.ranking.labels.share_of_unlabelled(self.ranking.above)

    @property
    def lift(self) -> float | None:
        """How many times likelier a known positive is to pass the threshold than another row."""
        return self.ranking.known_above / self.unlabelled_above if self.unlabelled_above else None

    @property
    def auc(self) -> float:
        return bin_scores(self.ranking.scores, self.ranking.labels).auc

    def known_in_top(self, tops: Sequence[float] = _TOP_SHARES) -> dict[float, float]:
        """By a top share of the unlabelled rows: the share of the known positives among them.

        Rows that tie are taken in equal parts.
        """
        labels = self.ranking.labels
        of_unlabelled, of_known, _ = roc_curve(
            labels.labelled, self.ranking.scores, sample_weight=labels.weights
        )
        return dict(zip(tops, np.interp(tops, of_unlabelled, of_known).tolist(), strict=True))


def check_request(labelling: str, prior: float | None, goal: Goal) -> None:
    check_choice("labelling", labelling, _LABELLINGS)
    for name, share in (("prior", prior), ("precision", goal.precision), ("recall", goal.recall)):
        if share is not None:
            check_between(name, share, 0, 1)
    if goal.top is not None:
        check_count("top", goal.top, 1)
    if goal.precision is not None and goal.recall is not None:
        raise InputError("Request a precision or a recall, not both.")


def conclude(
    scoring: Scoring, labelling: str, ledger: Ledger, goal: Goal, target: str = "unlabelled"
) -> Findings:
    """The scoring's labels hold the ledger's answers."""
    calibration = _tempered(scoring, labelling)
    ranking = Ranking(scoring.scores, scoring.labels, calibration, target=target)
    if ledger.rounds:
        return _conclude_from_checks(scoring, labelling, ledger, goal, ranking)

    ranking = ranking.at(_threshold(ranking, goal, _unchecked_figures(scoring)))
    return Findings(scoring, labelling, ledger, goal, ranking, ranking)


def _unchecked_figures(scoring: Scoring) -> Callable[[Ranking], Figures]:
    if scoring.has_interval:
        return thresholds.assumed_figures
    return thresholds.figures_without_intervals


def _tempered(scoring: Scoring, labelling: str) -> Calibration:
    """Cap the probabilities. Keep the prior if it was given, or came from another method."""
    calibration = scoring.calibration
    has_own_count = scoring.counted_by is not None or labelling == "biased"
    keep_prior = calibration.is_given or (has_own_count and calibration.has_signal)
    return calibration.tempered(scoring.scores, scoring.labels, keep_prior=keep_prior)


def _threshold(ranking: Ranking, goal: Goal, figures_of: Callable[[Ranking], Figures]) -> float:
    if goal.request:
        measure, _ = goal.request
        possible = ranking.curve.thresholds
        if measure == "recall" and len(possible) > 1:
            possible = possible[:-1]  # to pass every row would meet any recall, to no use
        best = thresholds.threshold_for_request(
            possible, *goal.request, lambda tried: figures_of(ranking.at(tried))
        )
        if getattr(figures_of(ranking.at(best)), measure).low > 0:
            return best
    if goal.top is not None:
        return thresholds.threshold_of_top(ranking.scores[ranking.labels.candidates], goal.top)
    if goal.threshold is not None:
        return goal.threshold
    # The ceiling is a doubt about all the top rows alike, and no reason to pass fewer of them.
    untempered = replace(ranking, calibration=ranking.calibration.untempered())
    return thresholds.threshold_of_highest_f(untempered.curve)


def _conclude_from_checks(
    scoring: Scoring, labelling: str, ledger: Ledger, goal: Goal, ranking: Ranking
) -> Findings:
    """Bring the probabilities and the threshold into line with what the checks have shown."""
    rows = np.flatnonzero(ledger.covered | ranking.labels.labelled)
    counted = ranking.take(rows)
    counted_ledger = ledger.take(rows)

    def figures_of(tried: Ranking) -> Figures:
        return estimate_from_checks(tried, counted_ledger).figures

    if goal.top is not None:
        threshold = _threshold(ranking, goal, figures_of)  # the top of all rows, counted or not
    else:
        threshold = _threshold(counted, goal, figures_of)
    if goal.is_highest_f:
        for _ in range(_REFINEMENTS):
            tried = counted.at(threshold)
            threshold = thresholds.threshold_of_highest_f(
                agreeing_with(tried, figures_of(tried)).curve
            )

    checked = estimate_from_checks(counted.at(threshold), counted_ledger)
    precision, recall = checked.figures.precision, checked.figures.recall
    counted = agreeing_with(counted.at(threshold), checked.figures)
    # Scores that have learnt from the answers rank the hidden positives as high as the known ones,
    # and move with every tip. So the test of labelling does without them, and the count's interval
    # spans what both rankings give.
    unaided = estimate_from_checks(_before_checks(scoring).take(rows), counted_ledger)
    figures = Figures(
        Estimate.spanning(*astuple(unaided.figures.count), *astuple(checked.figures.count)),
        Estimate.spanning(counted.precision, precision.low, precision.high),
        Estimate.spanning(counted.recall, recall.low, recall.high),
    )
    n_unlabelled = counted.labels.n_unlabelled
    interval = (figures.count.low / n_unlabelled, figures.count.high / n_unlabelled)
    calibration = replace(counted.calibration, interval=interval)
    ranking = replace(ranking, calibration=calibration, threshold=threshold)
    return Findings(scoring, labelling, ledger, goal, ranking, counted, figures, unaided)


def _before_checks(scoring: Scoring) -> Ranking:
    scores = scoring.scores_before_checks
    if scores is None:
        scores = scoring.scores
    labels = replace(scoring.labels, checked=np.full(len(scores), np.nan))
    calibration = calibrate(scores, labels).tempered(scores, labels, keep_prior=False)
    return Ranking(scores, labels, calibration)


class Terms(NamedTuple):
    """How the reader asks for each thing: in the library, or on the command line."""

    checks: str
    labelling: str
    biased: str
    groups: str


LIBRARY_TERMS = Terms(
    checks="plan_checks",
    labelling='labelling="random" or "biased"',
    biased='labelling="biased"',
    groups="groups=",
)


def statements(findings: Findings, terms: Terms = LIBRARY_TERMS) -> list[str]:
    lines = [_rows_line(findings)]
    if findings.basis == "none":
        return [*lines, f"{_predicted(findings)}.", *_measured(findings), _ways_to_count(terms)]
    if findings.scoring.diagnosis.nothing_hidden and not findings.check_result:
        lines.append(_NOTHING_HIDDEN)
    lines += [_count_line(findings), *_uncounted(findings, terms), _threshold_line(findings)]
    lines += [*_granted(findings), *_measured(findings)]
    if findings.check_result:
        return [*lines, _verdict_of_checks(findings.check_result, findings)]
    return [*lines, f"Planned checks ({terms.checks}) give a count that needs no assumption."]


def assumption(findings: Findings) -> str | None:
    """What the estimates rest on, as a clause that can follow "if"."""
    if findings.basis != "assumed":
        return None
    if not findings.scoring.has_interval:
        assumed = "the method's model of who gets labelled is right"
    elif findings.labelling == "biased":
        assumed = "the known positives of each kind are a random sample of that kind"
    else:
        assumed = "the known positives are a random sample of all positives"
    is_given = findings.scoring.calibration.is_given
    return f"the prior is right and {assumed}" if is_given else assumed


def _rows_line(findings: Findings) -> str:
    labels = findings.ranking.labels
    unlabelled = ~labels.labelled
    line = f"{labels.labelled.sum():,} known positives and {unlabelled.sum():,} unlabelled rows"
    if labels.groups is not None:
        line += (
            f", which count as {labels.n_groups(labels.labelled):,} and "
            f"{labels.n_groups(unlabelled):,} once groups and copies are joined"
        )
    n_checked = (unlabelled & ~labels.candidates).sum()
    if n_checked:
        line += f". Checks found {labels.confirmed.sum():,} of {n_checked:,} positive"
    n_labelled_since = int((findings.ledger.planned & labels.labelled).sum())
    if n_labelled_since:
        line += f", apart from {plural(n_labelled_since, 'checked row')} now labelled as known"
    return f"{line}."


def ways_to_a_basis(terms: Terms) -> str:
    return (
        f"have some rows checked ({terms.checks}), or say how the known positives were chosen "
        f"({terms.labelling})"
    )


def _ways_to_count(terms: Terms) -> str:
    unknown = "The table alone cannot say how many positives are hidden."
    return f"{unknown} For a count, {ways_to_a_basis(terms)}."


def _measured(findings: Findings) -> Iterator[str]:
    """What holds on no assumption."""
    if findings.lift is not None:
        yield (
            f"Measured: {findings.ranking.known_above:.0%} of the known positives are above the "
            f"threshold, and {findings.unlabelled_above:.1%} of the unlabelled rows, a lift of "
            f"{findings.lift:.1f}."
        )
    (first_top, first_share), *others = findings.known_in_top().items()
    further = " and ".join(f"{share:.0%} with the top {top:.0%}" for top, share in others)
    yield (
        f"Measured: {first_share:.0%} of the known positives rank with the top {first_top:.0%} of "
        f"the unlabelled rows, {further}."
    )


def _count_line(findings: Findings) -> str:
    count = findings.figures.count
    labels = findings.counted.labels
    scoring = findings.scoring
    if findings.check_result:
        source = f", from {plural(findings.ledger.n_planned, 'planned check')}"
        line = count_in_words(count, source)
    elif scoring.calibration.is_given:
        line = f"{count.value:,.0f} (from the prior given)"
    else:
        line = assumed_count_in_words(findings)

    if scoring.calibration.is_given or not is_wide_count(count):
        line += f", {count.value / labels.n_unlabelled:.1%} of the unlabelled rows"
    if labels.confirmed.any():
        line += f", the {labels.confirmed.sum():,} confirmed among them"
    if findings.basis == "assumed" and not scoring.calibration.is_given:
        line += f", if {assumption(findings)}"
    return f"Estimated hidden positives: {line}."


def assumed_count_in_words(findings: Findings) -> str:
    """For a count that rests neither on checks nor on a prior that was given."""
    count, scoring = findings.figures.count, findings.scoring
    if not scoring.calibration.has_signal:
        return f"anywhere from {count.low:,.0f} to {count.high:,.0f}"
    if not scoring.has_interval:
        return f"{count.value:,.0f} (by {scoring.counted_by}, which gives no interval)"
    return count_in_words(count, f", by {scoring.counted_by}" if scoring.counted_by else "")


def is_wide_count(count: Estimate) -> bool:
    return count.high > max(_WIDEST_RATIO * count.low, count.low + _FEW_ROWS)


def is_wide_total(total: Estimate) -> bool:
    """As for a count, but it may be negative."""
    return total.high - total.low > (_WIDEST_RATIO - 1) * min(abs(total.low), abs(total.high))


def is_wide_share(share: Estimate) -> bool:
    return share.high - share.low > _WIDEST_SHARES


def count_in_words(count: Estimate, source: str = "") -> str:
    span = f"{count.low:,.0f} to {count.high:,.0f}"
    if is_wide_count(count):
        return f"{span} (too wide to act on; best guess {count.value:,.0f}{source})"
    return f"{count.value:,.0f} (interval {span}{source})"


def _share_in_words(share: Estimate, *, has_interval: bool) -> str:
    if not has_interval:
        return f"{share.value:.0%}"
    span = f"{share.low:.0%} to {share.high:.0%}"
    if is_wide_share(share):
        return f"{span} (best guess {share.value:.0%})"
    return f"{share.value:.0%} (interval {span})"


def _uncounted(findings: Findings, terms: Terms) -> Iterator[str]:
    if findings.n_uncounted:
        yield (
            f"The estimates leave out {plural(findings.n_uncounted, 'unlabelled row')} that "
            f"the checks were not drawn from. A further round ({terms.checks}) would cover all."
        )


def _predicted(findings: Findings) -> str:
    ranking = findings.ranking
    labels = ranking.labels
    n_predicted = int(ranking.predicted.sum())
    noun = "unlabelled row" if (labels.candidates == ~labels.labelled).all() else "unchecked row"
    if ranking.target == "all":
        noun = "row"
    elif not labels.candidates.any():
        return "No row is left unchecked"
    if n_predicted == 0:
        return f"No {noun} is predicted positive"
    return f"{plural(n_predicted, noun)} {'is' if n_predicted == 1 else 'are'} predicted positive"


def _threshold_line(findings: Findings) -> str:
    line = _predicted(findings)
    if not (findings.counted.predicted.any() and findings.counted.labels.candidates.any()):
        return f"{line}."
    precision = _share_in_words(findings.figures.precision, has_interval=findings.has_interval)
    recall = _share_in_words(findings.figures.recall, has_interval=findings.has_interval)
    line += f": estimated precision {precision}, estimated recall {recall}"
    if findings.basis == "checks":
        return f"{line}."
    if findings.scoring.calibration.is_given:
        return f"{line}, if {assumption(findings)}."
    return f"{line}, on the same assumption."


def _granted(findings: Findings) -> Iterator[str]:
    outcome = findings.outcome
    if outcome and outcome.granted:
        yield f"That interval supports the requested {outcome.measure} of {outcome.requested:.4g}."


def _verdict_of_checks(checked: CheckResult, findings: Findings) -> str:
    verdict = "do not contradict"
    if checked.contradicts_random_labelling:
        verdict = "contradict"
    elif checked.p_value <= _HINT_OF_BIAS:
        verdict = "cast some doubt on"
    line = f"The checks {verdict} random labelling (p = {checked.p_value:.1g})."
    if findings.ledger.is_scattered:
        return line
    return f"{line} The estimates hold however the known positives were chosen."


def cautions(findings: Findings, terms: Terms = LIBRARY_TERMS) -> list[Warning]:
    """Return what a person should know before acting on a ranking."""
    found: list[Warning] = [LabelLeakWarning(leak.message) for leak in findings.scoring.leaks]
    found += _of_ranking(findings, terms)
    if findings.check_result:
        found += _of_checks(findings)
    elif findings.basis == "assumed":
        found += _of_assumed_count(findings)
    return [*found, *_of_request(findings, terms)]


def _of_ranking(findings: Findings, terms: Terms) -> Iterator[Warning]:
    scoring = findings.scoring
    diagnosis = scoring.diagnosis
    if not scoring.calibration.has_signal:
        yield NoSignalWarning(
            "The columns do not tell the known positives from the unlabelled rows beyond doubt. A "
            f"known positive outranks an unlabelled row {findings.auc:.0%} of the time, against "
            f"50% by chance, and with {scoring.labels.labelled.sum():,} known that may be luck. "
            "The scores keep their order, and stay low."
        )
    if diagnosis.near_copies:
        yield UserWarning(
            "Known positives have near-copies among the rows, which gives them away, so that far "
            "too few others seem positive. If several rows belong to one person or thing, say "
            f"which with {terms.groups}."
        )
    allows_for_bias = findings.labelling == "biased" or not scoring.has_interval
    if diagnosis.bias.biased and not allows_for_bias and not findings.check_result:
        harm = "the count may be far too low"
        if findings.basis == "none" or scoring.calibration.is_given:
            harm = "positives of other kinds may rank low"
        line = (
            "The labelling looks biased: the known positives are unlike a random sample of all "
            f"positives (p = {diagnosis.bias.p_value:.1g}), so {harm}."
        )
        if diagnosis.is_slice:
            line += f" They look like one part of a larger cluster, where {terms.biased} helps."
        yield LabellingBiasWarning(line)


def _of_checks(findings: Findings) -> Iterator[Warning]:
    if findings.ledger.is_scattered:
        yield UserWarning(SCATTERED)
    if findings.ledger.n_planned < _FEWEST_CHECKS:
        yield UserWarning(
            f"With under {_FEWEST_CHECKS} planned checks, the intervals still lean on the model."
        )


def _of_assumed_count(findings: Findings) -> Iterator[Warning]:
    scoring = findings.scoring
    calibration = scoring.calibration
    if not scoring.has_interval:
        yield UserWarning(
            "These figures rest on the method's own model alone. Where the classes overlap, the "
            "count and the precision can be far too high. A score is the chance that such a row is "
            "positive although it is unlabelled, so it is low where most positives are already "
            "known."
        )
    elif not calibration.interval[0] <= calibration.prior <= calibration.interval[1]:
        yield UserWarning(
            f"The count by {scoring.counted_by} is outside what the scores allow, so doubt it, and "
            "the estimated precision with it."
        )


def _of_request(findings: Findings, terms: Terms) -> Iterator[Warning]:
    outcome = findings.outcome
    if outcome is None:
        return
    if findings.basis == "none":
        yield UserWarning(
            f"A {outcome.measure} can be met only on an assumption, and this threshold takes the "
            f"labelling to be random. Say how the known positives were chosen ({terms.labelling})."
        )
    if not outcome.granted:
        more = "More checks" if findings.check_result else f"Planned checks ({terms.checks})"
        tried = "threshold"
        if outcome.measure == "recall":
            tried += " short of passing every row"
        rounded_down = math.floor(100 * outcome.supported) / 100
        yield UserWarning(
            f"The evidence cannot support {outcome.measure} {outcome.requested:.6g} at any "
            f"{tried}. The most that it supports is {rounded_down:.2f}, at the threshold that was "
            f"used. {more} may support more."
        )


def blend_in_words(weights: dict[str, float]) -> str:
    ranked = sorted(weights.items(), key=lambda item: -item[1])
    shown = [f"{name} {weight:.0%}" for name, weight in ranked if weight >= _LEAST_WEIGHT_SHOWN]
    return ", ".join(shown)
