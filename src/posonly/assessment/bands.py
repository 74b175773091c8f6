"""How far the sum over a ledger's answers may be off.

The ranking is divided into bands, and the answers in each say what share of its unseen rows is
positive. Draws from the posterior of those shares give the intervals, for `rank` and for a review.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, log_expit, logit, softmax

from posonly.assessment.ledger import Ledger, Round, Weighing

N_BANDS = 10  # of equal effort, so each has about as many checks
N_DRAWS = 4000
# A 97% interval of the posterior, since one of 95% covered the truth less often than that.
QUANTILES = (0.015, 0.5, 0.985)

# The model's odds may well be off sixfold, as under biased labels, and its slope by nearly half.
_SPREAD_OF_SHIFT = 1.8
_SPREAD_OF_SLOPE = 0.45

# Each unknown of the bands' model is a grid of values, with the log prior of each.
_SHIFTS = np.linspace(-4.2, 4.2, 15)
_SHIFT_LOG_PRIORS = -((_SHIFTS / _SPREAD_OF_SHIFT) ** 2) / 2
_SLOPES = np.linspace(0, 2, 9)
_SLOPE_LOG_PRIORS = -(((_SLOPES - 1) / _SPREAD_OF_SLOPE) ** 2) / 2
_SPREADS = np.array([0.35, 0.8, 2.0])  # of the bands' own parts
_SPREAD_LOG_PRIORS = np.log([0.6, 0.3, 0.1])
_LOG_ODDS, _STEP = np.linspace(-12, 8, 101, retstep=True)

_LEAST_EXPECTED = 0.002  # a model is not believed where it is surer than this, of either class
_MOST_EXPECTED = 0.95

# Unseen rows are drawn in classes of about one size, so that one huge amount is a risk by itself.
_SIZE_STEP = 4  # from one class to the next
_N_SIZES = 8  # the last holds all smaller ones too
_DIGITS = 6  # a sum of shares that should be whole is so to this many


class Banding(NamedTuple):
    """What each row is to one round."""

    band: np.ndarray
    expected: np.ndarray  # its probability of being positive, by a model


def band_edges(scores: np.ndarray, effort: np.ndarray) -> np.ndarray:
    shares = np.arange(1, N_BANDS) / N_BANDS
    return np.quantile(scores, shares, weights=effort, method="inverted_cdf")


class BandSums(NamedTuple):
    """All that the intervals need of a ledger. Each array has an entry for each band.

    Sums are of the rows' weights, which are 1 for a count and the amounts for a total.
    """

    n_checked: np.ndarray  # the effective number of checks that have a yes or a no
    share_confirmed: np.ndarray  # of those
    share_unsure: np.ndarray  # of all its checks
    expected: np.ndarray
    seen: np.ndarray  # the positives that count for themselves, less those left out since
    seen_unsure: np.ndarray  # the rows that count for themselves, but have no yes or no
    n_unseen: np.ndarray  # (n_bands, n_sizes): the groups for which the checks stand
    unseen: np.ndarray  # (n_bands, n_sizes)

    @classmethod
    def of(
        cls,
        ledger: Ledger,
        bandings: Sequence[Banding],
        n_bands: int,
        labelled: np.ndarray,
        weights: np.ndarray,
        groups: np.ndarray | None = None,
    ) -> "BandSums":
        """Rows of no weight are passed over. `groups` numbers the rows that were drawn as one."""
        rows = _Rows.of(ledger, labelled, weights, groups)
        rounds = zip(ledger.rounds, ledger.weighings, bandings, strict=True)
        by_round = [_sums_of_round(rows, *each, n_bands) for each in rounds]
        sums = _Sums(*(np.sum(parts, axis=0) for parts in zip(*by_round, strict=True)))
        share_unsure = np.minimum(ratio(sums.unsure, sums.checked), 1)
        return cls(
            n_checked=sums.effective_size * (1 - share_unsure),
            share_confirmed=np.minimum(ratio(sums.confirmed, sums.checked - sums.unsure), 1),
            share_unsure=share_unsure,
            expected=ratio(sums.expected, sums.covered),
            seen=sums.seen,
            seen_unsure=sums.seen_unsure,
            n_unseen=np.ceil(sums.n_unseen.round(_DIGITS)).astype(int),
            unseen=sums.unseen,
        )

    def with_unsure_as(self, answer: int) -> "BandSums":
        """Hard rows are not left unsure at random, so they may all be of one class."""
        share = self.share_unsure
        n_checked = np.where(share < 1, ratio(self.n_checked, 1 - share), 1)
        return self._replace(
            n_checked=n_checked,
            share_confirmed=(1 - share) * self.share_confirmed + share * answer,
            share_unsure=0 * share,
            seen=self.seen + answer * self.seen_unsure,
            seen_unsure=0 * share,
        )

    @property
    def has_unsure(self) -> bool:
        return bool(self.seen_unsure.any() or self.share_unsure.any())

    def draw_rates(self, n_draws: int, rng: np.random.Generator) -> np.ndarray:
        n_confirmed = self.n_checked * self.share_confirmed
        return _draw_rates(self.n_checked, n_confirmed, self.expected, n_draws, rng)

    def draw_hidden(self, rates: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return draws of the weight of each band's hidden positives, as (n_draws, n_bands)."""
        hidden = self.seen + rates * self.seen_unsure
        for band, size in zip(*np.nonzero(self.n_unseen), strict=True):
            n_unseen = self.n_unseen[band, size]
            n_positive = rng.binomial(n_unseen, rates[:, band])
            hidden[:, band] += n_positive * self.unseen[band, size] / n_unseen
        return hidden


class _Rows(NamedTuple):
    """Those that have a weight."""

    positions: np.ndarray
    weight: np.ndarray
    weight_of_group: np.ndarray
    positive: np.ndarray
    unsure: np.ndarray
    left_out: np.ndarray  # of the count, for having been labelled or having gone

    @classmethod
    def of(
        cls, ledger: Ledger, labelled: np.ndarray, weights: np.ndarray, groups: np.ndarray | None
    ) -> "_Rows":
        positions = np.flatnonzero(weights > 0)
        of_group = weights if groups is None else np.bincount(groups, weights)[groups]
        positive = labelled | (ledger.answers == 1)
        unsure = ~positive & np.isnan(ledger.answers)
        fields = (weights, of_group, positive, unsure, ledger.left_out(labelled))
        return cls(positions, *(field[positions] for field in fields))


class _Sums(NamedTuple):
    """Weighted sums by band, which add up over the rounds. See also `BandSums`."""

    checked: np.ndarray  # what the drawn rows stand for
    unsure: np.ndarray  # of that
    confirmed: np.ndarray  # likewise
    squares: np.ndarray  # of what each drawn group stands for
    planned_squares: np.ndarray  # what the design expects of that sum; 0 if it is not known
    covered: np.ndarray
    expected: np.ndarray
    seen: np.ndarray
    seen_unsure: np.ndarray
    n_unseen: np.ndarray
    unseen: np.ndarray

    @property
    def effective_size(self) -> np.ndarray:
        """Kish's. If the draw has missed a band's large rows, that of the design is less."""
        as_drawn = ratio(self.checked**2, self.squares)
        as_planned = ratio(self.unseen.sum(axis=1) ** 2, self.planned_squares)
        return np.where(as_planned > 0, np.minimum(as_drawn, as_planned), as_drawn)


def _sums_of_round(
    rows: _Rows, round: Round, weighing: Weighing, banding: Banding, n_bands: int
) -> _Sums:
    seen, unseen, stands_for = (part[rows.positions] for part in weighing)
    band = banding.band[rows.positions].astype(np.intp)
    cell = band * _N_SIZES + _size_classes(rows.weight_of_group)
    chance = np.zeros(len(band)) if round.design is None else round.design.chance[rows.positions]

    def by_band(values: np.ndarray) -> np.ndarray:
        return np.bincount(band, rows.weight * values, n_bands)

    def by_size(values: np.ndarray) -> np.ndarray:
        return np.bincount(cell, rows.weight * values, n_bands * _N_SIZES).reshape(n_bands, -1)

    covered = seen + unseen
    return _Sums(
        checked=by_band(stands_for),
        unsure=by_band(stands_for * rows.unsure),
        confirmed=by_band(stands_for * rows.positive),
        squares=by_band(stands_for**2 * rows.weight_of_group),
        planned_squares=by_band(unseen**2 * rows.weight_of_group * ratio(1 - chance, chance)),
        covered=by_band(covered),
        expected=by_band(covered * banding.expected[rows.positions]),
        seen=by_band((seen - covered * rows.left_out) * rows.positive),
        seen_unsure=by_band(seen * rows.unsure),
        n_unseen=by_size(unseen / rows.weight_of_group),
        unseen=by_size(unseen),
    )


def _size_classes(weights: np.ndarray) -> np.ndarray:
    steps_down = np.log(weights.max(initial=0) / weights) / np.log(_SIZE_STEP)
    return np.minimum(steps_down.astype(np.intp), _N_SIZES - 1)


def _draw_rates(
    n_checked: np.ndarray,
    n_confirmed: np.ndarray,
    expected: np.ndarray,
    n_draws: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """Return (n_draws, n_bands) shares of positives, from the posterior. Counts need not be whole.

    A band's log odds are those that the model expects, times a slope, plus a shift, plus a part of
    its own. All three are learnt from the checks. So neighbouring bands lend each other evidence,
    which narrows the interval, and yet the model's own figures may be wrong by any amount.
    """
    shifts, slopes, spreads = _all_combinations(_SHIFTS, _SLOPES, _SPREADS)
    log_priors = sum(_all_combinations(_SHIFT_LOG_PRIORS, _SLOPE_LOG_PRIORS, _SPREAD_LOG_PRIORS))
    expected_log_odds = logit(np.clip(expected, _LEAST_EXPECTED, _MOST_EXPECTED))
    centres = shifts[:, None] + slopes[:, None] * expected_log_odds

    # The axes are the combination, the band and the band's log odds.
    prior = np.exp(-(((_LOG_ODDS - centres[..., None]) / spreads[:, None, None]) ** 2) / 2)
    log_likelihood = np.outer(n_confirmed, log_expit(_LOG_ODDS))
    log_likelihood += np.outer(n_checked - n_confirmed, log_expit(-_LOG_ODDS))
    joint_below = np.cumsum(prior * softmax(log_likelihood, axis=1), axis=2)

    # Only a combination that is far less likely than the widest one underflows to 0.
    with np.errstate(divide="ignore"):
        log_evidence = np.log(ratio(joint_below[..., -1], prior.sum(axis=2))).sum(axis=1)
    posterior = softmax(log_priors + log_evidence)
    drawn = rng.choice(len(posterior), n_draws, p=posterior)
    shares = rng.random((n_draws, len(expected)))
    places = np.empty(shares.shape, dtype=np.intp)
    for combination in np.unique(drawn):
        draws = np.flatnonzero(drawn == combination)
        below = joint_below[combination]
        limits = shares[draws] * below[:, -1]
        places[draws] = np.count_nonzero(below[:, :-1] < limits[..., None], axis=2)
    return expit(_LOG_ODDS[places] + _STEP * rng.uniform(-0.5, 0.5, places.shape))


def _all_combinations(*axes: np.ndarray) -> list[np.ndarray]:
    return [grid.ravel() for grid in np.meshgrid(*axes, indexing="ij")]


def ratio(numerators: np.ndarray, denominators: np.ndarray) -> np.ndarray:
    """Divide, giving 0 where the denominator is 0."""
    return numerators / np.where(denominators > 0, denominators, np.inf)
