"""Sources whose replicates are their parts, and a count of known positives in a single sample."""

import pandas as pd
import pytest
from in_process import run_stages

from posonly._utils.errors import InputError


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """Oak is recorded where it is wet, and found there. Ash is recorded there but not found."""
    monkeypatch.chdir(tmp_path)
    pd.DataFrame({"spid": ["oak"] * 3 + ["ash"] * 2, "rain": [8, 9, 7, 9, 8]}).to_csv(
        "presences.csv", index=False
    )
    pd.DataFrame({"siteid": range(10), "rain": range(10)}).to_csv("background.csv", index=False)
    pd.DataFrame({"rain": [1, 2, 8], "oak": [0, 0, 1], "ash": [1, 1, 0]}).to_csv(
        "survey.csv", index=False
    )
    titles = [f"paper {n} is about {'zinc' if n < 8 else 'soil'}" for n in range(40)]
    papers = pd.DataFrame({"title": titles, "abstract": titles, "included": [1] * 8 + [0] * 32})
    papers.to_csv("papers.csv", index=False)


def run(source, labelling, **keys):
    study = {"cells": [{"sources": "own", "labelling": labelling}], "methods": ["rocchio"]}
    study |= {"metrics": ["auc"], "replicates": 2} | keys
    return run_stages({"source_definitions": {"own": source}, "studies": {"it": study}})[0]


TREES = {"kind": "species"} | {
    role: f"{role}.csv" for role in ("presences", "background", "survey")
}
REVIEW = {"kind": "review", "path": "papers.csv"}


def test_each_replicate_is_a_species_on_its_own_survey():
    scores = run(TREES, {"rule": "given"}, protocol="test-set")
    assert scores["auc"].tolist() == [0, 1]


def test_more_replicates_than_species_are_refused_before_any_job():
    with pytest.raises(InputError, match=r"studies\.it\.cells\.0.*The most `replicates` is 2"):
        run(TREES, {"rule": "given"}, protocol="test-set", replicates=3)


def test_a_count_is_labelled_and_all_other_rows_are_unlabelled():
    scores = run(REVIEW, {"rule": "random", "n_labelled": [2, 5]}, protocol="transductive")
    assert scores["n_labelled"].tolist() == [2, 2, 5, 5]
    assert scores["true_prior"].tolist() == [6 / 38, 6 / 38, 3 / 35, 3 / 35]
    assert scores["auc"].eq(1).all()


@pytest.mark.parametrize(
    ("labelling", "message"),
    [
        ({"rule": "random", "n_labelled": 8}, "The most is 7"),
        ({"rule": "random", "n_labelled": 2, "share": 0.5}, "either `share` or `n_labelled`"),
        ({"rule": "given", "n_labelled": 2}, "has no `n_labelled`"),
    ],
)
def test_a_count_that_cannot_be_had_is_refused(labelling, message):
    with pytest.raises(InputError, match=message):
        run(REVIEW, labelling, protocol="transductive")
