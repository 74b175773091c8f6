"""Each learner's share of the blend, from P and U alone: a fixed recipe, moved by the evidence."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit, ndtri
from sklearn.metrics import roc_auc_score

from posonly.prior.labels import best_bin

# Weights that are fitted to few known positives are mostly noise. They also favour the learners
# that best follow how P was gathered, so even with many the recipe keeps a share.
_EVIDENCE_FOR_HALF = 50.0  # in nats; with so much, fitted weights get half of the rest
_LEAST_RECIPE_SHARE = 0.25
_MOST_AUC = 0.999  # a few rows cannot show more, and 1 would be infinite evidence

# Quadratic penalties on the blend, beside a log likelihood that is summed over the rows. So they
# matter when P is small, and give way as it grows.
_TOWARDS_EQUAL = 0.3  # learners agree closely, so chance would otherwise choose among them
_TOWARDS_ZERO = 0.02  # keeps the weights finite when the classes separate
_INTERCEPT_TOWARDS_ZERO = 1e-3  # only keeps the equations solvable
_TOWARDS_BEST_BIN = 4.0  # the labels barely tell the prior from the intercept

_PILOT_PRIOR_LIMITS = (0.02, 0.95)  # keep its logit where the sigmoid still has a slope
_STARTING_SLOPE = 3  # log odds per standard deviation, shared equally among the learners
_LEAST_WEIGHT = 0.02  # added to each, so that they are never all 0, even without signal

# The scarcer of P and U limits what can be learnt, so much more of the other only costs time.
_MAX_SURPLUS_ROWS = 1000
_MAX_ROWS = 20_000  # of each; plenty for a dozen numbers

# The search for the blend ends after so many steps, when no length of step helps, or at a gain in
# log likelihood far below what could tell two blends apart.
_MAX_STEPS = 20
_STEP_LENGTHS = 0.4 ** np.arange(6)
FINE_GAIN = 0.01
ROUGH_GAIN = 0.2  # for the Bayesian learners alone, beside which each step's time shows

# These keep the odds of being labelled above 0 and finite.
_LEAST_PRIOR_LOGIT = -30
_LEAST_LOG_ODDS = -200


def with_recipes(
    fitted: np.ndarray,
    recipes: Sequence[np.ndarray],
    scores: np.ndarray,
    labelled: np.ndarray,
    row_weights: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Draw the `fitted` shares towards the recipes, each of which has a share for every learner.

    Which recipe suits the table is not known beforehand. But that is only one or two numbers,
    which even a few known positives can give.
    """
    by_recipe = np.array(recipes)
    fixed = fitted_shares(scores @ by_recipe.T, labelled, row_weights, rng) @ by_recipe
    share = recipe_share(evidence(scores @ fitted, labelled, row_weights))
    return share * fixed + (1 - share) * fitted


def recipe_share(nats: float) -> float:
    doubt = 1 / (1 + (nats / _EVIDENCE_FOR_HALF) ** 2)
    return _LEAST_RECIPE_SHARE + (1 - _LEAST_RECIPE_SHARE) * doubt


def evidence(scores: np.ndarray, labelled: np.ndarray, row_weights: np.ndarray) -> float:
    """Return what the labels tell, in nats: the scarcer side's rows times its divergence.

    That is the Kullback-Leibler divergence between two normal distributions with the scores' AUC.
    """
    auc = np.clip(roc_auc_score(labelled, scores, sample_weight=row_weights), 0.5, _MOST_AUC)
    return float(np.bincount(labelled, row_weights).min() * ndtri(auc) ** 2)


def fitted_shares(
    scores: np.ndarray,
    labelled: np.ndarray,
    row_weights: np.ndarray,
    rng: np.random.Generator,
    least_gain: float = FINE_GAIN,
) -> np.ndarray:
    """Return shares of at least 0 that sum to 1, for standardised (n_rows, n_learners) scores."""
    n_learners = scores.shape[1]
    pilot = best_bin(scores.mean(axis=1), labelled, row_weights)
    prior = float(np.clip(pilot.prior, *_PILOT_PRIOR_LIMITS))
    known = rng.permutation(np.flatnonzero(labelled))
    unlabelled = rng.permutation(np.flatnonzero(~labelled))
    most = min(_MAX_SURPLUS_ROWS + min(len(known), len(unlabelled)), _MAX_ROWS)
    taken = np.append(known[:most], unlabelled[:most])
    n_known = len(known[:most])
    loss = _BlendLoss(scores.T.take(taken, axis=1), n_known, row_weights[taken], prior)

    equal_weights = np.full(n_learners, _STARTING_SLOPE / n_learners)
    start = np.append(equal_weights, [logit(prior), logit(prior)])
    lowest = np.append(np.zeros(n_learners), [-np.inf, -np.inf])
    weights = _minimise(loss, start, lowest, least_gain)[:n_learners] + _LEAST_WEIGHT
    return weights / weights.sum()


class _Evaluation(NamedTuple):
    point: np.ndarray
    loss: float
    prior: float
    f: np.ndarray
    odds: np.ndarray  # of being labelled


class _BlendLoss:
    """The penalised negative log likelihood of the labels.

    An unlabelled row is positive with probability f, a sigmoid of the weighted scores. A row is
    then a known positive with odds f |P| / (prior |U|).

    A point holds a weight for each learner, then an intercept, then the prior's logit.
    """

    def __init__(
        self, scores: np.ndarray, n_known: int, row_weights: np.ndarray, prior: float
    ) -> None:
        """`scores` has shape (n_learners, n_rows). The known positives come first."""
        n_learners, n_rows = scores.shape
        self._n_known = n_known
        self._row_weights = row_weights
        self._known_per_unlabelled = row_weights[:n_known].sum() / row_weights[n_known:].sum()
        self._design = np.ones((n_learners + 2, n_rows))
        self._design[:n_learners] = scores

        self._centre = np.append(np.zeros(n_learners + 1), logit(prior))
        on_weights = np.full(n_learners, _TOWARDS_EQUAL)
        self._penalty = np.diag(np.append(on_weights, [_INTERCEPT_TOWARDS_ZERO, _TOWARDS_BEST_BIN]))
        # This moves the first penalty to the weights' distances from their mean, and puts the
        # second on their sum.
        self._penalty[:n_learners, :n_learners] += _TOWARDS_ZERO - _TOWARDS_EQUAL / n_learners

    def evaluate(self, point: np.ndarray) -> _Evaluation:
        prior = expit(max(point[-1], _LEAST_PRIOR_LOGIT))
        log_odds = np.maximum(point[:-1] @ self._design[:-1], _LEAST_LOG_ODDS)
        f = 1 / (1 + np.exp(-log_odds))  # quicker than `expit`, as `log` is than `log1p`
        odds = f * (self._known_per_unlabelled / prior)
        known = slice(self._n_known)
        misfit = self._row_weights @ np.log(1 + odds)
        misfit -= self._row_weights[known] @ np.log(odds[known])
        distance = point - self._centre
        return _Evaluation(point, misfit + distance @ self._penalty @ distance / 2, prior, f, odds)

    def derivatives(self, at: _Evaluation) -> tuple[np.ndarray, np.ndarray]:
        """Return the gradient, and Fisher's information in the place of the Hessian."""
        unlabelled_chance = 1 / (1 + at.odds)
        labelled_chance = at.odds * unlabelled_chance
        residuals = labelled_chance.copy()
        residuals[: self._n_known] -= 1

        slopes = self._design * (1 - at.f)  # of the log odds of being labelled
        slopes[-1] = at.prior - 1
        pull = self._penalty @ (at.point - self._centre)
        gradient = slopes @ (self._row_weights * residuals) + pull
        variances = self._row_weights * labelled_chance * unlabelled_chance
        return gradient, (slopes * variances) @ slopes.T + self._penalty


def _minimise(
    loss: _BlendLoss, start: np.ndarray, lowest: np.ndarray, least_gain: float
) -> np.ndarray:
    """Projected Fisher scoring: a third of the time of L-BFGS-B, which a whole grid notices."""
    current = loss.evaluate(start)
    for _ in range(_MAX_STEPS):
        following = _step(loss, current, lowest)
        gain = current.loss - following.loss
        current = following
        if gain < least_gain:
            break
    return current.point


def _step(loss: _BlendLoss, current: _Evaluation, lowest: np.ndarray) -> _Evaluation:
    """Take the longest step that lowers the loss, or stay."""
    gradient, information = loss.derivatives(current)
    free = (current.point > lowest) | (gradient < 0)  # not pressed against its bound
    direction = np.zeros(len(free))
    direction[free] = np.linalg.solve(information[free][:, free], -gradient[free])
    for length in _STEP_LENGTHS:
        trial = loss.evaluate(np.maximum(current.point + length * direction, lowest))
        if trial.loss < current.loss:
            return trial
    return current
