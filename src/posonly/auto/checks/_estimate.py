"""The count, precision and recall, from the answers for a sample of the unlabelled rows.

The ranking is cut into bands. Each band's checked rows count as they are, and the sample says
what share of its other rows is positive.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from posonly.auto import Assessment
from posonly.auto.checks._drawing import effort_of
from posonly.auto.checks._rates import draw_rates
from posonly.prior import Labels

_N_BANDS = 10  # of equal effort, so each has about as many checks; the cut adds an edge
_N_DRAWS = 4000
_SEED = 0  # fixed, so that the same answers give the same figures
# A 97% interval of the posterior, since one of 95% covered the truth less often than that.
_QUANTILES = (0.015, 0.5, 0.985)
_BIAS_ALPHA = 0.01


class Sample(NamedTuple):
    """Rows that `draw_checks` chose, and that have been answered."""

    rows: np.ndarray
    answers: np.ndarray  # 1 or 0
    weights: np.ndarray


@dataclass(frozen=True)
class CheckedEstimate:
    """What checks show. The 95% intervals hold however the known positives were chosen.

    Attributes
    ----------
    prior : float
    interval : (float, float)
        The share of positives among the unlabelled rows, those that were checked included.
    precision, recall : float
    precision_interval, recall_interval : (float, float)
        At the model's cut, among the unlabelled rows whose class the model was not told.
    contradicts_random_labelling : bool
    p_value : float
        Under random labelling, hidden positives rank as high as known ones. This tests that.
    n_answers : int
    """

    prior: float
    interval: tuple[float, float]
    precision: float
    precision_interval: tuple[float, float]
    recall: float
    recall_interval: tuple[float, float]
    contradicts_random_labelling: bool
    p_value: float
    n_answers: int


def estimate_from_checks(assessment: Assessment, sample: Sample) -> CheckedEstimate:
    """The assessment may have been told the sample's answers, or not."""
    rng = np.random.default_rng(_SEED)
    told = assessment.labels
    checked = told.checked.copy()
    checked[sample.rows] = sample.answers
    labels = Labels.of(told.labelled, told.weights, checked, told.entities)
    bands = _Bands(assessment, sample)

    unchecked = _draw_unchecked_positives(assessment, labels, sample, bands, rng)
    hidden = unchecked + bands.totals(labels.confirmed)
    low, prior, high = np.quantile(hidden.sum(axis=1), _QUANTILES)
    n_unlabelled = labels.weights[~labels.labelled].sum()

    among_candidates = unchecked + bands.totals(labels.confirmed & told.candidates)
    found = among_candidates[:, bands.above_cut].sum(axis=1)
    n_called = labels.weights[told.candidates & assessment.above_cut].sum()
    precision = _shares(found, np.full(_N_DRAWS, n_called))
    recall = _shares(found, among_candidates.sum(axis=1))

    hidden_entities = hidden * labels.evidence[~labels.labelled].sum() / n_unlabelled
    p_value = _p_value_of_equal_ranks(hidden_entities, bands.evidence(labels.labelled), rng)
    return CheckedEstimate(
        prior=float(prior / n_unlabelled),
        interval=(float(low / n_unlabelled), float(high / n_unlabelled)),
        precision=precision.median,
        precision_interval=(precision.low, precision.high),
        recall=recall.median,
        recall_interval=(recall.low, recall.high),
        contradicts_random_labelling=p_value <= _BIAS_ALPHA,
        p_value=p_value,
        n_answers=len(sample.rows),
    )


class _Bands:
    """Stretches of the ranking, from the lowest scores up."""

    def __init__(self, assessment: Assessment, sample: Sample) -> None:
        self._labels = assessment.labels
        in_play = self._labels.candidates.copy()
        in_play[sample.rows] = True
        scores = assessment.scores[in_play]
        effort = effort_of(assessment.expected[in_play]) * self._labels.weights[in_play]
        shares = np.arange(1, _N_BANDS) / _N_BANDS
        edges = np.quantile(scores, shares, weights=effort, method="inverted_cdf")
        edges = np.unique([*edges, assessment.threshold])
        self.of_row = np.searchsorted(edges, assessment.scores)
        self.above_cut = np.append(-np.inf, edges) >= assessment.threshold

    def sums(self, rows: np.ndarray, values: np.ndarray | None = None) -> np.ndarray:
        """`values` has one for each row that `rows` picks."""
        return np.bincount(self.of_row[rows], values, minlength=len(self.above_cut))

    def totals(self, rows: np.ndarray) -> np.ndarray:
        return self.sums(rows, self._labels.weights[rows])

    def evidence(self, rows: np.ndarray) -> np.ndarray:
        return self.sums(rows, self._labels.evidence[rows])


def _draw_unchecked_positives(
    assessment: Assessment, labels: Labels, sample: Sample, bands: _Bands, rng: np.random.Generator
) -> np.ndarray:
    """Return draws of their weight in each band, of shape (n_draws, n_bands)."""
    total = bands.sums(sample.rows, sample.weights)
    n_checked = _ratio(total**2, bands.sums(sample.rows, sample.weights**2))  # Kish's size
    share_confirmed = _ratio(bands.sums(sample.rows, sample.weights * sample.answers), total)

    unlabelled = ~labels.labelled
    expected_positives = (labels.weights * assessment.expected)[unlabelled]
    expected = _ratio(bands.sums(unlabelled, expected_positives), bands.totals(unlabelled))
    rates = draw_rates(n_checked, n_checked * share_confirmed, expected, _N_DRAWS, rng)

    n_rows = bands.sums(labels.candidates)
    return rng.binomial(n_rows, rates) * _ratio(bands.totals(labels.candidates), n_rows)


def _p_value_of_equal_ranks(
    hidden: np.ndarray, known: np.ndarray, rng: np.random.Generator
) -> float:
    """In each draw, does a known positive outrank a hidden one more than half the time?"""
    known_shares = rng.dirichlet(known + 1 / len(known), _N_DRAWS)
    resampled = rng.gamma(hidden)  # like the known ones, they are a sample of all positives
    hidden_shares = _ratio(resampled, resampled.sum(axis=1, keepdims=True))
    hidden_below = np.cumsum(hidden_shares, axis=1) - hidden_shares / 2
    chance_to_outrank = (known_shares * hidden_below).sum(axis=1)
    none_hidden = ~resampled.any(axis=1)  # such a draw speaks against neither side
    n_at_most_half = (none_hidden | (chance_to_outrank <= 0.5)).sum()
    n_at_least_half = (none_hidden | (chance_to_outrank >= 0.5)).sum()
    return float(min(2 * (1 + min(n_at_most_half, n_at_least_half)) / (1 + _N_DRAWS), 1))


class _Share(NamedTuple):
    low: float
    median: float
    high: float


def _shares(parts: np.ndarray, wholes: np.ndarray) -> _Share:
    """Sum up the draws. A share of nothing could be any."""
    if not wholes.any():
        return _Share(0.0, 0.0, 1.0)
    shares = np.minimum(parts[wholes > 0] / wholes[wholes > 0], 1)
    return _Share(*np.quantile(shares, _QUANTILES).tolist())


def _ratio(numerators: np.ndarray, denominators: np.ndarray) -> np.ndarray:
    """0 where the denominator is."""
    return numerators / np.where(denominators > 0, denominators, np.inf)
