"""Probabilities, the class prior and its interval from out-of-fold scores, without a negative.

The scores are binned. Suppose that an unlabelled row in a bin is positive with probability f. The
prior p is then the mean of f over U, and a row is a known positive with odds k f, where
k = |P| / (p |U|). That gives the labels a likelihood.

The curve and the prior are averages over the sigmoids f = sigmoid(slope * (z - middle)) that
explain the labels. The score z is standardised, so slopes and distances are in standard deviations.

Halving every f halves the prior and leaves the likelihood as it was. All that speaks against it is
the curve's shape: where the rate of labelling levels off, the rows are presumably all positive.
If it still climbs at the top, curves far lower fit as well, and the prior could be far smaller than
its estimate. So the interval spans every sigmoid that fits nearly as well as the best, with no
belief about which is likelier.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, log_expit, logit, logsumexp, ndtri

from posonly._utils.validation import unless_all_one, weighted_deviation
from posonly.prior.labels import Labels, best_bin, interval_around

# --- For all parts.
_N_BINS = 32  # for each of P and U; more are finer and slower
_LEAST_ROWS = 0.5  # of each class in U, so that the prior is never 0 or 1
_GREATEST_SLOPE = 40.0  # in effect a step
_MAX_LOG_ODDS = 60  # in a likelihood, so that its logarithms stay finite
_FLOAT_LOG_ODDS = 600  # on a curve: the odds must fit a float, which ends near exp(709)

# --- The test for signal, `_has_signal`.
# In standard errors of an AUC for scores that were fixed beforehand. Out-of-fold scores stray
# further by chance, since each row helps to score the others, and a blend picks the luckiest.
_LEAST_ERRORS = 3.4
_NEGLIGIBLE_AUC = 0.015  # added to that margin: however many rows show it, so little tells nothing

# --- The posterior over sigmoids, `_fit_sigmoids`.
_N_SLOPES = 6  # points on an axis of the grid; more are finer and slower
_N_MIDDLES = 24
_LEAST_SLOPE = 1.5  # a flat sigmoid would explain labels without signal at any prior
# The middles reach past the scores, so that nearly all of U, or nearly none, can be positive.
_REACH_BELOW = 2
_REACH_ABOVE = 1
# Checks can show what labels cannot: that the curve is flatter than that, and stays low at the top.
_LEAST_SLOPE_WITH_CHECKS = 0.4
_REACH_ABOVE_WITH_CHECKS = 6
# Checked rows may have been picked by their scores, which leaves the odds of a yes as they are. Or
# mostly one answer was reported, which shifts the log odds. These are the shifts, and how likely
# each is taken to be.
_REPORTING_SHIFTS = {0: 0.9, -8: 0.02, -3: 0.005, 1.5: 0.005, 3: 0.02, 5: 0.02, 10: 0.03}
# The grid closes in on the lines that hold weight, until no one middle holds much of it.
_MAX_NARROWINGS = 6
_NEGLIGIBLE_LINE = 1e-3
_RESOLVED_WEIGHT = 0.3
# The labels barely fix the scale of f. We lean to a typical known positive being surely one: the
# weight says how strongly, and the power how surely (at f = 0.9, 4% of the lean is left). The lean
# raises the prior.
_CERTAINTY_WEIGHT = 3.0
_CERTAINTY_POWER = 30
_LEAST_BELIEF = 1e-300  # so that its logarithm is finite

# --- The curve that is their mean, `_place_knots` and `_mean_curve`.
# It has a knot at each bin, even ones for the gaps between bins, and one far out on each side, so
# that it goes on rising for new rows with extreme scores.
_N_EVEN_KNOTS = 16
_OUTER_KNOT_DISTANCE = 20
_NEGLIGIBLE_SIGMOID = 1e-4  # those with less weight are left out of the curve, for speed

# --- The sigmoids that cannot be ruled out, `_plausible_curves`.
# Each is given by its slope and its height: the log odds at the typical known positive. Heights are
# spaced by their inverse hyperbolic sine, which is finest near 0.
_LEAST_PLAUSIBLE_SLOPE = 0.2
_LEAST_HEIGHT = -10.0
_GREATEST_HEIGHT = 60.0
_N_PLAUSIBLE_SLOPES = 12
_N_HEIGHTS = 24
_N_PLAUSIBLE_NARROWINGS = 2
# How far below the best a log likelihood may lie. A 95% interval would allow 1.9 if the truth were
# a sigmoid. The upper end needs little more. The lower end rests on the shape alone, and gets a
# part for each known positive as well, so that more rows cannot make a wrong shape certain. That
# part goes with the doubt about a typical known positive.
_SLACK_ABOVE = 3.0
_SLACK_BELOW = 5.5
_SLACK_PER_DOUBTFUL_ROW = 0.08

# --- The interval that they span, `_interval`, and what `calibrate` concludes from it.
_ERRORS_OF_WEIGHTS = 2.0  # standard errors on each side, for rows of unequal weight
_EXTRA_HEAVY_ROWS = 3  # those that matter most may be few, and by chance fewer than usual
# No sigmoid is quite 0, so a lower end of fewer hidden positives for each known one means none.
_NEGLIGIBLE_PER_KNOWN = 0.03
# The top of the ranking counts as pure if the typical known positive is this surely positive, and
# the interval does not reach below this share of the estimate.
_PURE_PROBABILITY = 0.85
_PURE_LOWER_END = 0.6
_SURE_LOWER_END = 0.4  # an interval that reaches below this share of the estimate lowers the purity

# --- The ceiling on probabilities, `Calibration.tempered`, and moving the curve under it.
_LEAST_CEILING = 0.5  # the evidence raises it from here towards 1
_LEAST_HEADROOM = 0.35  # the share of the way from the prior to 1, so that a high prior fits below
# So many known positives make it half sure, at each AUC of P against U. With weak columns, the
# curve of a few can level off by chance.
_AUCS = (0.7, 0.8)
_KNOWN_FOR_HALF_SURE = (30, 6)
_UNSEEN_NEGATIVES = 3  # among rows that were all confirmed: the rule of three
_MOST_UNPROVEN = 0.89  # so that no score reaches 0.9 without a pure top
_LIKELY_PROBABILITIES = (0.6, 0.85)  # of the typical known positive
_LIKELY_SIZES = (10, 50)  # of P
_BEND = 1.0  # in log odds: this far below the ceiling, the curve starts to level off
_MAX_SHIFT = 1500  # enough to carry any log odds of a curve to either extreme

_Curve = Callable[[np.ndarray], np.ndarray]  # from scores to log odds

NO_SIGNAL = (
    "The columns do not tell the known positives from the unlabelled rows beyond doubt. Either "
    "they say too little for so few known positives, or nearly all rows are positive."
)


class NoSignalWarning(UserWarning):
    """The columns do not tell P from U, so the prior and the precision could be anything.

    The test is of the AUC of P against U, with a margin for the luck of out-of-fold scores.

    See Also
    --------
    estimate_prior : Gives this warning for useless scores.

    References
    ----------
    .. [1] Mann and Whitney (1947). On a test of whether one of two random variables is
       stochastically larger than the other. Annals of Mathematical Statistics 18(1).

    Examples
    --------
    >>> import warnings, posonly
    >>> with warnings.catch_warnings(action="ignore", category=NoSignalWarning):
    ...     posonly.estimate_prior([1, 0] * 50, [0.5] * 100).interval
    (0.0, 1.0)
    """


class PlausibleCurves(NamedTuple):
    """Each curve has a probability for each bin of the scores."""

    edges: np.ndarray
    for_lower_end: np.ndarray  # (n_curves, n_bins)
    for_upper_end: np.ndarray

    def positives_among(self, scores: np.ndarray, weights: np.ndarray) -> tuple[float, float]:
        """Return the least and the most weight of positives among such unlabelled rows."""
        bin_of_row = np.searchsorted(self.edges[1:], scores, side="right")
        return self.positives_in_bins(np.bincount(bin_of_row, weights, minlength=len(self.edges)))

    def positives_in_bins(self, in_bins: np.ndarray) -> tuple[float, float]:
        least = (self.for_lower_end @ in_bins).min()
        most = (self.for_upper_end @ in_bins).max()
        return float(least), float(most)


class Bins(NamedTuple):
    """Rows are counted as evidence. The checked ones are among the unlabelled."""

    edges: np.ndarray  # each bin's lowest score, rising
    scores: np.ndarray  # its mean score
    known: np.ndarray
    unlabelled: np.ndarray
    confirmed: np.ndarray
    refuted: np.ndarray

    @property
    def typical_known(self) -> int:
        """The bin of the median known positive."""
        return int(np.searchsorted(np.cumsum(self.known), self.known.sum() / 2))

    @property
    def auc(self) -> float:
        """The chance that a known positive outranks an unlabelled row."""
        unlabelled_below = np.cumsum(self.unlabelled) - self.unlabelled / 2
        return float(self.known @ unlabelled_below / (self.known.sum() * self.unlabelled.sum()))

    def priors(self, f: np.ndarray) -> np.ndarray:
        """The last axis of `f` runs over the bins, here and below."""
        return f @ self.unlabelled / self.unlabelled.sum()

    def log_likelihood(self, f: np.ndarray) -> np.ndarray:
        by_curve = f.reshape(-1, f.shape[-1])
        scale = self.known.sum() / (by_curve @ self.unlabelled)
        odds = by_curve * scale[:, None].astype(f.dtype)
        has_known = self.known > 0
        of_known = np.log(odds.compress(has_known, axis=1)) @ self.known[has_known]
        of_all = np.log(1 + odds) @ (self.known + self.unlabelled)  # `log1p` is slower
        return (of_known - of_all).reshape(f.shape[:-1])


@dataclass(frozen=True)
class Calibration:
    """A piecewise linear curve from scores to log odds, and the prior that goes with it."""

    knots: np.ndarray
    knot_log_odds: np.ndarray
    prior: float
    interval: tuple[float, float]
    curves: PlausibleCurves
    has_signal: bool
    auc: float  # of P against U
    purity: float = 1.0  # how far the labels show, from 0 to 1, that the top rows are all positive
    is_upper_bound: bool = False  # no pure region shows, so the prior may be far less
    is_given: bool = False
    ceiling: float = np.inf  # in log odds
    offset: float = 0.0  # added to the log odds, to make up for what the ceiling takes

    @classmethod
    def of_log_odds(cls, scores: np.ndarray, labels: Labels, *, has_signal: bool) -> "Calibration":
        """For scores that are log odds already. The interval is the prior alone."""
        knots = np.array([-_FLOAT_LOG_ODDS, _FLOAT_LOG_ODDS], dtype=float)
        prior = _prior_under(np.asarray, scores, labels)
        bins = bin_scores(scores, labels)
        curves = PlausibleCurves(bins.edges, expit(bins.edges)[None], expit(bins.edges)[None])
        return cls(knots, knots, prior, (prior, prior), curves, has_signal, bins.auc)

    def log_odds(self, scores: np.ndarray) -> np.ndarray:
        """For a row drawn like the unlabelled ones."""
        return self._under_ceiling(self._line(scores))

    def _line(self, scores: np.ndarray) -> np.ndarray:
        return np.interp(scores, self.knots, self.knot_log_odds) + self.offset

    def _under_ceiling(self, log_odds: np.ndarray) -> np.ndarray:
        """Bend log odds towards the ceiling, along a hyperbola so as to keep their order."""
        if self.ceiling == np.inf:
            return log_odds
        knee = self.ceiling - _BEND
        excess = np.maximum(log_odds - knee, 0)
        return np.minimum(log_odds, knee) + _BEND * excess / (_BEND + excess)

    def tempered(self, scores: np.ndarray, labels: Labels, *, keep_prior: bool) -> "Calibration":
        """Put a ceiling on the probabilities, as high as the evidence for a pure top allows.

        A sigmoid reaches 1 whatever the labels say. With few known positives or weak columns,
        that is a guess, and mostly a wrong one. The prior falls with them, unless it is kept.
        """
        height = _LEAST_CEILING
        if self.has_signal or keep_prior:
            least_prior = self.prior if keep_prior else self.interval[0]
            height = max(height, least_prior + _LEAST_HEADROOM * (1 - least_prior))
        height += (1 - height) * self._sureness(scores, labels)
        height = max(height, self._likely_height(scores, labels))
        capped = replace(self, ceiling=float(logit(height)))
        if keep_prior:
            return replace(capped, offset=capped._shift_to(self.prior, scores, labels))
        prior = _prior_under(capped.log_odds, scores, labels)
        return replace(
            capped, prior=prior, interval=(min(self.interval[0], prior), self.interval[1])
        )

    def _sureness(self, scores: np.ndarray, labels: Labels) -> float:
        """From 0 to 1. Rows that checks have confirmed can show a pure top too."""
        n_known = labels.evidence[labels.known_rows].sum()
        n_needed = np.interp(self.auc, _AUCS, _KNOWN_FOR_HALF_SURE)
        by_labels = self.has_signal * self.purity * n_known / (n_known + n_needed)
        if not labels.confirmed.any():
            return float(by_labels)
        unlabelled = ~labels.labelled
        from_the_top = labels.confirmed[unlabelled][np.argsort(-scores[unlabelled])]
        n_rows = np.arange(1, len(from_the_top) + 1)
        by_checks = (np.cumsum(from_the_top) / (n_rows + _UNSEEN_NEGATIVES)).max()
        return float(max(by_labels, by_checks))

    def _likely_height(self, scores: np.ndarray, labels: Labels) -> float:
        """Many known positives high on the curve make a pure top likely, though unproven."""
        known = labels.known_rows
        ordered = np.sort(scores[known])
        middle = ordered[[(len(known) - 1) // 2, len(known) // 2]]
        typical = expit(self._line(middle).mean())
        support = np.interp(typical, _LIKELY_PROBABILITIES, (0, 1))
        support *= np.interp(labels.evidence[known].sum(), _LIKELY_SIZES, (0, 1))
        return float(np.interp(self.has_signal * support, (0, 1), (_LEAST_CEILING, _MOST_UNPROVEN)))

    def untempered(self) -> "Calibration":
        return replace(self, ceiling=np.inf, offset=0.0)

    def moved_to(self, prior: float, scores: np.ndarray, labels: Labels) -> "Calibration":
        """Raise or lower the curve until it gives that prior, or comes as near as checks allow."""
        prior = _short_of_certain(prior, labels)
        shift = self._shift_to(prior, scores, labels)
        return replace(self, knot_log_odds=self.knot_log_odds + shift, prior=prior)

    def _shift_to(self, prior: float, scores: np.ndarray, labels: Labels) -> float:
        log_odds = self._line(scores)

        def excess(shift: float) -> float:
            probability = expit(self._under_ceiling(log_odds + shift))
            return labels.share_of_unlabelled(labels.with_answers(probability)) - prior

        if excess(-_MAX_SHIFT) >= 0:
            return -_MAX_SHIFT
        if excess(_MAX_SHIFT) <= 0:
            return _MAX_SHIFT
        return float(brentq(excess, -_MAX_SHIFT, _MAX_SHIFT))

    def spanning(
        self, interval: tuple[float, float], scores: np.ndarray, labels: Labels
    ) -> "Calibration":
        """Take an interval from elsewhere, and as plausible the curves that give its ends."""
        ends = _within_checks(min(interval[0], self.prior), max(interval[1], self.prior), labels)
        bins = bin_scores(scores, labels)
        lower, upper = (self.moved_to(end, scores, labels).log_odds(bins.scores) for end in ends)
        curves = PlausibleCurves(bins.edges, expit(lower)[None], expit(upper)[None])
        return replace(self, interval=ends, curves=curves, is_upper_bound=False)

    def with_count_of(
        self, other: "Calibration", scores: np.ndarray, labels: Labels
    ) -> "Calibration":
        """Take the prior and its interval from the curve of other scores, if those say anything."""
        if not other.has_signal:
            return self
        moved = self.moved_to(other.prior, scores, labels)
        return replace(moved, interval=other.interval, is_upper_bound=other.is_upper_bound)

    def given(self, prior: float, scores: np.ndarray, labels: Labels) -> "Calibration":
        """Take a prior that is known from elsewhere."""
        if not labels.allows(prior):
            raise ValueError(f"The checked rows rule out a prior of {prior:g}.")
        moved = self.moved_to(prior, scores, labels).spanning((prior, prior), scores, labels)
        return replace(moved, interval=(prior, prior), purity=1.0, is_given=True)


def calibrate(scores: np.ndarray, labels: Labels) -> Calibration:
    centre = (scores * labels.evidence).sum() / labels.evidence.sum()
    spread = weighted_deviation(scores, labels.evidence) or 1.0
    bins = bin_scores(scores, labels)
    bins = bins._replace(scores=(bins.scores - centre) / spread)
    standard_knots = _place_knots(bins)
    knots = centre + spread * standard_knots
    knot_log_odds = _mean_curve(_fit_sigmoids(bins), standard_knots)

    def log_odds(scores: np.ndarray) -> np.ndarray:
        return np.interp(scores, knots, knot_log_odds)

    prior = _prior_under(log_odds, scores, labels)

    typical = expit(np.interp(bins.scores[bins.typical_known], standard_knots, knot_log_odds))
    curves = _plausible_curves(bins, doubt=1 - typical)
    is_informed = _has_signal(bins)
    low, high = _interval(curves, bins, log_odds, scores, labels) if is_informed else (0.0, 1.0)
    low, high = _within_checks(min(low, prior), max(high, prior), labels)
    is_pure = typical >= _PURE_PROBABILITY and low >= _PURE_LOWER_END * prior
    least_at_top = float(curves.for_lower_end[:, -1].min())
    return Calibration(
        knots,
        knot_log_odds,
        prior,
        (low, high),
        curves,
        has_signal=is_informed,
        auc=bins.auc,
        purity=least_at_top * min(low / prior / _SURE_LOWER_END, 1),
        is_upper_bound=not is_pure,
    )


def bin_scores(scores: np.ndarray, labels: Labels) -> Bins:
    """Split at the quantiles of P and at those of U, so that both get fine bins where they lie."""

    def in_order(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return _in_order(scores[rows], labels.evidence[rows])

    known = in_order(labels.known_rows)
    unlabelled = in_order(labels.unlabelled_rows)
    edges = np.unique([_quantiles(*known), _quantiles(*unlabelled)])
    n_known, known_sums = _counts_and_sums(*known, edges)
    n_unlabelled, unlabelled_sums = _counts_and_sums(*unlabelled, edges)
    n_confirmed, n_refuted = np.zeros((2, len(edges)))
    if labels.has_checks:
        n_confirmed, _ = _counts_and_sums(*in_order(labels.confirmed), edges)
        n_refuted, _ = _counts_and_sums(*in_order(labels.refuted), edges)
    means = (known_sums + unlabelled_sums) / (n_known + n_unlabelled)
    return Bins(edges, means, n_known, n_unlabelled, n_confirmed, n_refuted)


def _in_order(scores: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if unless_all_one(weights) is None:  # sorting is several times quicker than finding the order
        return np.sort(scores), weights
    order = np.argsort(scores)
    return scores[order], weights[order]


def _quantiles(ordered: np.ndarray, weights: np.ndarray) -> np.ndarray:
    running_weight = np.cumsum(weights)
    weight_below = np.arange(_N_BINS) * running_weight[-1] / _N_BINS
    return ordered[np.searchsorted(running_weight, weight_below, side="right")]


def _counts_and_sums(
    ordered: np.ndarray, weights: np.ndarray, edges: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    starts = ordered.searchsorted(edges)
    has_rows = starts < np.append(starts[1:], len(ordered))
    counts, sums = np.zeros((2, len(edges)))
    counts[has_rows] = np.add.reduceat(weights, starts[has_rows])
    sums[has_rows] = np.add.reduceat(weights * ordered, starts[has_rows])
    return counts, sums


def _has_signal(bins: Bins) -> bool:
    """Mann and Whitney's test, with the rows of a bin as ties."""
    n_known = bins.known.sum()
    n_unlabelled = bins.unlabelled.sum()
    shares = (bins.known + bins.unlabelled) / (n_known + n_unlabelled)
    variance_of_ranks = max(1 - (shares**3).sum(), 0) / 12
    error = np.sqrt(variance_of_ranks * (1 / n_known + 1 / n_unlabelled))
    return bool(bins.auc - 0.5 - _NEGLIGIBLE_AUC > _LEAST_ERRORS * error > 0)


class _Posterior(NamedTuple):
    log_slopes: np.ndarray
    middles: np.ndarray
    weights: np.ndarray  # (n_slopes, n_middles), summing to 1


def _fit_sigmoids(bins: Bins) -> _Posterior:
    has_checks = _has_checks(bins)
    least_slope = _LEAST_SLOPE_WITH_CHECKS if has_checks else _LEAST_SLOPE
    reach_above = _REACH_ABOVE_WITH_CHECKS if has_checks else _REACH_ABOVE
    log_slopes = np.linspace(np.log(least_slope), np.log(_GREATEST_SLOPE), _N_SLOPES)
    middles = np.linspace(bins.scores[0] - _REACH_BELOW, bins.scores[-1] + reach_above, _N_MIDDLES)
    posterior = _weigh(log_slopes, middles, bins)
    for _ in range(_MAX_NARROWINGS):
        log_slopes = _narrowed(log_slopes, posterior.weights.sum(axis=1) > _NEGLIGIBLE_LINE)
        middles = _narrowed(middles, posterior.weights.sum(axis=0) > _NEGLIGIBLE_LINE)
        posterior = _weigh(log_slopes, middles, bins)
        if posterior.weights.sum(axis=0).max() < _RESOLVED_WEIGHT:
            break
    return posterior


def _weigh(log_slopes: np.ndarray, middles: np.ndarray, bins: Bins) -> _Posterior:
    slopes = np.exp(log_slopes)
    log_odds = slopes[:, None, None] * (bins.scores - middles[:, None])
    log_odds = np.clip(log_odds, -_MAX_LOG_ODDS, _MAX_LOG_ODDS)  # (n_slopes, n_middles, n_bins)
    f = 1 / (1 + np.exp(-log_odds))  # quicker than `expit`
    log_likelihood = bins.log_likelihood(f)
    if _has_checks(bins):
        log_likelihood += _log_likelihood_of_checks(log_odds, bins)

    # Weighting each middle by how fast it moves the prior makes every prior equally likely.
    belief = slopes[:, None] * bins.priors(f - f * f)
    belief += _CERTAINTY_WEIGHT * f[..., bins.typical_known] ** _CERTAINTY_POWER + _LEAST_BELIEF

    log_weights = log_likelihood + np.log(belief)
    weights = np.exp(log_weights - log_weights.max())
    return _Posterior(log_slopes, middles, weights / weights.sum())


def _has_checks(bins: Bins) -> bool:
    return bool(bins.confirmed.any() or bins.refuted.any())


def _log_likelihood_of_checks(log_odds: np.ndarray, bins: Bins) -> np.ndarray:
    by_shift = []
    for shift, belief in _REPORTING_SHIFTS.items():
        of_yeses = log_expit(log_odds + shift) @ bins.confirmed
        of_noes = log_expit(-log_odds - shift) @ bins.refuted
        by_shift.append(np.log(belief) + of_yeses + of_noes)
    return logsumexp(by_shift, axis=0)


def _narrowed(axis: np.ndarray, held: np.ndarray) -> np.ndarray:
    """Spread as many points over the part that is held, and one more step on each side."""
    positions = np.flatnonzero(held)
    first = max(positions[0] - 1, 0)
    last = min(positions[-1] + 1, len(axis) - 1)
    return axis[first] + (axis[last] - axis[first]) / (len(axis) - 1) * np.arange(len(axis))


def _place_knots(bins: Bins) -> np.ndarray:
    lowest = bins.scores[0]
    highest = bins.scores[-1]
    even = np.linspace(lowest, highest, _N_EVEN_KNOTS)
    outer = [lowest - _OUTER_KNOT_DISTANCE, highest + _OUTER_KNOT_DISTANCE]
    return np.unique(np.concatenate([bins.scores, even, outer]))


def _mean_curve(posterior: _Posterior, knots: np.ndarray) -> np.ndarray:
    """Return the log odds of the posterior's mean probability at each knot."""
    rows, columns = np.nonzero(posterior.weights > _NEGLIGIBLE_SIGMOID)
    weights = posterior.weights[rows, columns]
    slopes = np.exp(posterior.log_slopes[rows, None])
    middles = posterior.middles[columns, None]
    log_odds = np.clip(slopes * (knots - middles), -_FLOAT_LOG_ODDS, _FLOAT_LOG_ODDS)
    # Each class is averaged for itself, since 1 - p rounds to 0 at the top.
    positive = weights @ expit(log_odds)
    negative = weights @ expit(-log_odds)
    return np.log(positive / negative)


def _plausible_curves(bins: Bins, doubt: float) -> PlausibleCurves:
    """`doubt` is the chance that an unlabelled row like the typical known positive is negative."""
    slack_below = _SLACK_BELOW + _SLACK_PER_DOUBTFUL_ROW * doubt * bins.known.sum()
    distances = _normal_scores(bins)
    distances -= distances[bins.typical_known]
    least, greatest = np.log([_LEAST_PLAUSIBLE_SLOPE, _GREATEST_SLOPE])
    log_slopes = np.linspace(least, greatest, _N_PLAUSIBLE_SLOPES)
    heights = np.linspace(np.arcsinh(_LEAST_HEIGHT), np.arcsinh(_GREATEST_HEIGHT), _N_HEIGHTS)
    for _ in range(_N_PLAUSIBLE_NARROWINGS + 1):
        # Logarithms in single precision are several times as fast. Even over a million rows they
        # move a log likelihood by far less than the slack.
        by_slope = np.exp(log_slopes)[:, None, None] * distances
        log_odds = by_slope.astype(np.float32) + np.sinh(heights)[:, None].astype(np.float32)
        f = 1 / (1 + np.exp(-np.maximum(log_odds, -_MAX_LOG_ODDS)))
        log_likelihood = bins.log_likelihood(f)
        shortfall = log_likelihood.max() - log_likelihood
        plausible = shortfall <= slack_below
        log_slopes = _narrowed(log_slopes, plausible.any(axis=1))
        heights = _narrowed(heights, plausible.any(axis=0))
    for_upper_end = f[shortfall <= _SLACK_ABOVE]
    return PlausibleCurves(bins.edges, f[plausible].astype(float), for_upper_end.astype(float))


def _normal_scores(bins: Bins) -> np.ndarray:
    """By rank, the rows of a pure region are spread out, however closely their scores lie."""
    rows = bins.known + bins.unlabelled
    return ndtri((np.cumsum(rows) - rows / 2) / rows.sum())


def _interval(
    curves: PlausibleCurves, bins: Bins, log_odds: _Curve, scores: np.ndarray, labels: Labels
) -> tuple[float, float]:
    """The upper end also allows for the best-bin estimate, which assumes no sigmoid."""
    n_unlabelled = bins.unlabelled.sum()
    least, most = curves.positives_in_bins(bins.unlabelled)
    sizes = (bins.known.sum(), n_unlabelled)
    _, bound = interval_around(*best_bin(scores, labels.labelled, labels.evidence, sizes))
    luck = _luck_of_weights(log_odds, scores, labels)
    low = least / n_unlabelled - luck
    if low < _NEGLIGIBLE_PER_KNOWN * labels.known_per_unlabelled:
        low = 0.0
    return low, min(max(most / n_unlabelled, bound) + luck, 1.0)


def _luck_of_weights(log_odds: _Curve, scores: np.ndarray, labels: Labels) -> float:
    """Return a margin for rows of unequal weight, which stand for others that were not drawn."""
    if unless_all_one(labels.weights) is None:
        return 0.0
    weights = labels.weights[labels.unlabelled_rows]
    probability = labels.with_answers(expit(log_odds(scores)))[labels.unlabelled_rows]
    deviations = probability - np.average(probability, weights=weights)
    undrawn = weights * (weights - weights.min())
    variances = undrawn * deviations**2
    error = np.sqrt(variances.sum() + _EXTRA_HEAVY_ROWS * variances.max()) / weights.sum()
    return _ERRORS_OF_WEIGHTS * float(error)


def _within_checks(low: float, high: float, labels: Labels) -> tuple[float, float]:
    least, most = labels.possible_priors
    return float(min(max(low, least), most)), float(min(max(high, least), most))


def _short_of_certain(prior: float, labels: Labels) -> float:
    """Where a prior would leave the unchecked rows no doubt, give them a little."""
    least, most = labels.possible_priors
    if least < prior < most:
        return prior
    margin = min(_LEAST_ROWS / labels.evidence[~labels.labelled].sum(), (most - least) / 2)
    return least + margin if prior <= least else most - margin


def _prior_under(log_odds: _Curve, scores: np.ndarray, labels: Labels) -> float:
    """Return the mean probability in U."""
    if labels.has_checks or unless_all_one(labels.weights) is not None:
        share = labels.share_of_unlabelled(labels.with_answers(expit(log_odds(scores))))
    else:  # a curve's knots are found several times as fast for scores in order
        share = expit(log_odds(np.sort(scores[labels.unlabelled_rows]))).mean()
    floor = min(_LEAST_ROWS / labels.evidence[labels.unlabelled_rows].sum(), 0.5)
    return float(min(max(share, floor), 1 - floor))
