"""A property: whatever happens between rounds, the count is unbiased and its interval holds."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from posonly.assessment.checks import estimate_from_checks
from posonly.assessment.ledger import draw_checks, effort_of
from posonly.assessment.thresholds import Ranking
from posonly.prior.calibration import Calibration
from posonly.prior.labels import Labels
from posonly.ranking.answers import Answers, CheckedTable
from posonly.ranking.rounds import read_rounds
from posonly.ranking.sheets import PlanRecord, blank_sheet, plan_path

EVENTS = ["plan", "tips", "top_rows", "late_labels", "add_rows", "sort"]


class History:
    """A table that grows, is sorted and is looked at, with the files that the command would read.

    Its ID may be a name, or only count the rows, or be absent.
    """

    def __init__(self, seed, folder):
        self.rng = np.random.default_rng(seed)
        self.folder = folder
        self.ids = [["name"], ["number"], []][seed % 3]
        self.rows = self.new_rows(800, 0.2)
        self.rows["known"] = self.rows.y & (self.rows.x > 2) & (self.rng.random(800) < 0.6)
        self.sheets = []

    def new_rows(self, n, prior):
        y = self.rng.random(n) < prior
        rows = pd.DataFrame({"name": self.rng.integers(10**12, size=n), "y": y})
        return rows.assign(x=self.rng.normal(1.8 * y), known=False, seen=False, tip=np.nan)

    @property
    def typed(self):
        return self.rows.assign(number=self.rows.index, z=self.rows.name % 10**6)[
            [*self.ids, "x", "z"]
        ]

    @property
    def candidates(self):
        return np.flatnonzero(~self.rows.known & ~self.rows.seen)

    @property
    def log_odds(self):
        return 1.5 * self.rows.x.to_numpy() - 4  # too low, as under biased labels

    def plan(self):
        left = self.candidates
        log_odds = self.log_odds[left]
        places, chances = draw_checks(log_odds, effort_of(expit(log_odds)), 80, self.rng)
        drawn = left[places]
        kinds = [self.rows.known, ~self.rows.seen, self.rows.y]
        status = np.select(kinds, ["known", "candidate", "confirmed"], "refuted").astype(object)
        record = PlanRecord.of(self.typed, self.ids, ["x", "z"], status)
        origin = record.origin(drawn)
        path = Path(self.folder, f"{origin.plan}.csv")
        plan_path(path, origin.plan).write_bytes(record.to_bytes())

        done = drawn[: self.rng.integers(40, 81)]
        sheet = blank_sheet(self.typed, self.ids, drawn, chances, origin)
        sheet.assign(answer=self.rows.y[done]).to_csv(path, index=False)
        self.sheets.append(path)
        self.rows.loc[done, "seen"] = True

    def look_at(self, rows):
        self.rows.loc[rows, "seen"] = True
        self.rows.loc[rows, "tip"] = self.rows.y[rows].astype(float)

    def some_positives(self, rows, most):
        return self.rng.permutation(rows[self.rows.y[rows]])[: self.rng.integers(most)]

    def tips(self):
        self.look_at(self.some_positives(self.candidates, 25))

    def top_rows(self):
        self.look_at(self.rows.x[self.candidates].nlargest(25).index)

    def late_labels(self):
        self.rows.loc[self.some_positives(np.flatnonzero(~self.rows.known), 15), "known"] = True

    def add_rows(self):
        self.rows = pd.concat([self.rows, self.new_rows(150, 0.3)], ignore_index=True)

    def sort(self):
        self.rows = self.rows.sample(frac=1, random_state=self.rng, ignore_index=True)

    def ledger(self):
        table = CheckedTable(self.typed, self.rows.known.to_numpy(), self.ids, None, [])
        answers = Answers(table)
        answers.values[:] = self.rows.tip
        for path in self.sheets:
            answers.read_file(path)
        return read_rounds(answers, [self.folder], seed=0)


def count_and_truth(seed, folder):
    history = History(seed, folder)
    for event in history.rng.permutation(["plan", *history.rng.choice(EVENTS, 6)]):
        getattr(history, event)()
    ledger = history.ledger()
    table = history.rows
    expected = table.y.astype(float).where(table.seen & ~table.known)
    np.testing.assert_array_equal(ledger.answers, expected)

    known = table.known.to_numpy()
    rows = np.flatnonzero(ledger.covered | known)
    labels = Labels.of(known, checked=ledger.answers)
    calibration = Calibration.of_log_odds(history.log_odds, labels, has_signal=True)
    ranking = Ranking(history.log_odds, labels, calibration, threshold=-1).take(rows)
    count = estimate_from_checks(ranking, ledger.take(rows)).figures.count
    return count.value, count.low, count.high, (table.y & ledger.covered & ~known).sum()


@pytest.mark.slow
def test_no_answer_strays_and_the_count_stays_unbiased_and_covers(tmp_path):
    value, low, high, truth = np.transpose([count_and_truth(seed, tmp_path) for seed in range(150)])
    errors = value - truth
    assert abs(errors.mean()) < 3 * errors.std() / np.sqrt(len(errors))
    assert abs(errors.mean()) < 0.03 * truth.mean()
    assert ((low <= truth) & (truth <= high)).mean() >= 0.93
    assert np.mean((high - low) / truth) < 1
