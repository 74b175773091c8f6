import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from posonly.assessment.checks import estimate_from_checks
from posonly.assessment.ledger import Ledger, Round, draw_checks
from posonly.assessment.thresholds import Ranking
from posonly.prior import Calibration, Labels
from posonly.ranking.matching import Fingerprints, match_rows
from posonly.ranking.plans import Plan, status_by_plan

NO = np.nan
ALL = np.ones(8, dtype=bool)
NONE = ~ALL
ONES = np.ones(8)
FIRST = Round(ALL, ALL, np.array([0.5, 0.25, 0, 0, 0, 0, 0, 0]))


def test_one_round_by_hand():
    assert Ledger(np.array([1, 0, *[NO] * 6]), (FIRST,)).count(NONE, ONES) == 2
    assert Ledger(np.array([1, 1, *[NO] * 6]), (FIRST,)).count(NONE, ONES) == 2 + 4


def test_a_later_tip_is_only_a_floor_and_a_late_label_is_one_less():
    assert Ledger(np.array([1, 0, 1, *[NO] * 5]), (FIRST,)).count(NONE, ONES) == 2
    assert Ledger(np.array([1, 0, 1, 1, *[NO] * 4]), (FIRST,)).count(NONE, ONES) == 3
    assert Ledger(np.array([1, 1, *[NO] * 6]), (FIRST,)).count(np.arange(8) == 7, ONES) == 5


def test_two_rounds_by_hand():
    """The first says 2, at a rate of 2 in 8. The second says 1 + 3, at a rate of 3 in 6."""
    second = Round(ALL, np.arange(8) > 1, np.array([0, 0, 1 / 3, 0.5, 0.5, 0, 0, 0]))
    ledger = Ledger(np.array([1, 0, 1, 0, 0, NO, NO, NO]), (FIRST, second))
    assert ledger.count(NONE, ONES) == pytest.approx((2 * 0.25 + 4 * 0.5) / 0.75)


def test_rows_are_matched_by_hand():
    def prints(ids, values):
        return Fingerprints(np.array(ids, dtype=np.uint64), np.array(values, dtype=np.uint64))

    old = prints([1, 2, 3, 4], [10, 20, 30, 40])
    assert match_rows(old, prints([4, 1, 2, 5], [40, 10, 21, 30])).tolist() == [1, 2, -1, 0]
    assert match_rows(old, prints([1, 2, 3, 4], [40, 30, 20, 11])).tolist() == [-1, 2, 1, 0]


class History:
    """A table that grows, is sorted and is looked at, with the checks that the command keeps."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.n_made = 0
        self.rows = self.new_rows(1200, 0.15)
        self.rows["known"] = self.rows.y & (self.rows.x > 2) & (self.rng.random(1200) < 0.6)
        self.plans = []

    def new_rows(self, n, prior):
        y = self.rng.random(n) < prior
        names = np.arange(self.n_made, self.n_made + n)
        self.n_made += n
        x = self.rng.normal(1.8 * y)
        return pd.DataFrame({"name": names, "x": x, "y": y, "known": False, "answer": NO})

    @property
    def candidates(self):
        return np.flatnonzero(~self.rows.known & self.rows.answer.isna())

    @property
    def log_odds(self):
        return 1.5 * self.rows.x.to_numpy() - 4  # too low, as under biased labels

    def look_at(self, rows):
        self.rows.loc[rows, "answer"] = self.rows.y[rows].astype(float)

    def plan(self):
        left = self.candidates
        log_odds = self.log_odds[left]
        drawn, chances = draw_checks(log_odds, expit(log_odds), np.ones(len(left)), 80, self.rng)
        n_done = self.rng.integers(40, 81)
        kinds = [self.rows.known, self.rows.answer == 1, self.rows.answer == 0]
        status = np.select(kinds, ["known", "confirmed", "refuted"], "candidate").astype(object)
        plan = Plan.of(self.rows, ["name"], [], status)
        self.plans.append((plan, left[drawn[:n_done]], chances[:n_done] * n_done / 80))
        self.look_at(left[drawn[:n_done]])

    def some_positives(self, rows, most):
        return self.rng.permutation(rows[self.rows.y[rows]])[: self.rng.integers(most)]

    def tips(self):
        self.look_at(self.some_positives(self.candidates, 25))

    def top_rows(self):
        self.look_at(self.rows.x[self.candidates].nlargest(25).index)

    def late_labels(self):
        self.rows.loc[self.some_positives(np.flatnonzero(~self.rows.known), 15), "known"] = True

    def add_rows(self):
        self.rows = pd.concat([self.rows, self.new_rows(200, 0.3)], ignore_index=True)

    def sort(self):
        self.rows = self.rows.sample(frac=1, random_state=self.rng).reset_index(drop=True)

    def ledger(self):
        rounds = []
        for plan, drawn, drawn_chances in self.plans:
            positions = plan.positions_in(self.rows)
            status = status_by_plan(plan, positions, len(self.rows))
            chances = np.zeros(len(self.rows))
            chances[positions[drawn]] = drawn_chances
            covered = np.isin(status, ["candidate", "confirmed", "refuted"])
            rounds.append(Round(covered, status == "candidate", chances))
        return Ledger(self.rows.answer.mask(self.rows.known).to_numpy(), tuple(rounds))


def count_and_truth(seed):
    history = History(seed)
    events = ["plan", "tips", "top_rows", "late_labels", "add_rows", "sort"]
    for event in history.rng.permutation(["plan", *history.rng.choice(events, 6)]):
        getattr(history, event)()
    ledger = history.ledger()
    known = history.rows.known.to_numpy()
    rows = np.flatnonzero(ledger.covered | known)
    labels = Labels.of(known, checked=ledger.answers)
    calibration = Calibration.of_log_odds(history.log_odds, labels, has_signal=True)
    ranking = Ranking(history.log_odds, labels, calibration, threshold=-1).take(rows)
    count = estimate_from_checks(ranking, ledger.take(rows)).figures.count
    return count.value, count.low, count.high, (history.rows.y & ledger.covered & ~known).sum()


def test_the_count_stays_unbiased_and_covers_whatever_happens():
    value, low, high, truth = np.transpose([count_and_truth(seed) for seed in range(200)])
    errors = value - truth
    assert abs(errors.mean()) < 3 * errors.std() / np.sqrt(len(errors))
    assert abs(errors.mean()) < 0.03 * truth.mean()
    assert ((low <= truth) & (truth <= high)).mean() >= 0.93
    assert np.mean((high - low) / truth) < 1
