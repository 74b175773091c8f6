"""A folder as the first release wrote it. Every later one must read it, so never make it again.

It began with `claims(60)` but for the last 12 rows, which came with an update that took the first
two away.
"""

import shutil
from pathlib import Path

import pytest
from small_reviews import claims, said

from posonly import Estimate, Review
from posonly.review.merging import Changes

ROUNDS = {
    (1, "count"): "c17 c20 c16 c37 c41 c25",
    (2, "find"): "c32 c44 c4",
    (3, "total"): "c56 c55 c54 c49 c53 c58",
    (4, "precision"): "c2 c3 c8 c5",
    (5, "count"): "c31 c7",
}
LAST_ANSWERS = [
    ("c6", "yes", "reçu ✓", "A"),
    ("c6", "no", "", "B"),
    ("c7", "yes", "", ""),
    ("c7", "withdrawn", "", ""),
    ("c9", "unsure", "", ""),
]
X, S, TRUTH = claims(60)


@pytest.fixture
def review(tmp_path):
    return Review.open(shutil.copytree(Path(__file__).parent / "version_1", tmp_path / "review"))


def test_its_history_is_whole(review):
    rounds = review.rounds()
    assert rounds.groupby(["round", "goal"])["row"].agg(" ".join).to_dict() == ROUNDS
    assert rounds["chance"][0] == pytest.approx(0.112268, abs=1e-6)
    answers = [(row, "yes" if TRUTH[row] else "no", "", "") for row in rounds["row"][:-2]]
    assert said(review) == answers + LAST_ANSWERS


def test_where_it_stands(review):
    summary = review.summary()
    assert summary["rows"] == {
        "known": 4,
        "confirmed": 7,
        "candidate": 33,
        "unsure": 2,
        "refuted": 12,
        "gone": 2,
    }
    assert (summary["amount"], summary["seed"]) == ("amount", 0)
    assert any("disagree on 1 row (c6)" in warning for warning in summary["warnings"])
    assert review.shortlist() == ["c2", "c3", "c5", "c8"]
    assert review.precision() == Estimate(0.25, 0.25, 0.25)
    assert review.count().low >= summary["rows"]["confirmed"]
    assert review.count().low < 10 < review.count().high


def test_it_goes_on(review):
    assert review.next(2, "count") == ["c31", "c7"]
    assert review.update(X, S) == Changes(0, 0, 2, 0, 0, 0)
    review.answer(X.index, TRUTH)
    assert review.count() == Estimate(10, 10, 10)
    assert review.total().value == pytest.approx(5772.0)
