"""What the command says, and that its figures agree with its output."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from analyst import count_and_interval, rank, table, unlabelled_output

TABLE = table()
BOOSTING = "sklearn.ensemble:GradientBoostingClassifier"
FOREST = "sklearn.ensemble:ExtraTreesClassifier"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("in.csv", index=False)


@pytest.mark.parametrize("method", ["auto-bayes", "ptan", "upu", BOOSTING])
def test_count_cut_and_scores_agree(capsys, method):
    printed = rank(capsys, f"--method={method}")
    ranked = unlabelled_output()
    called = ranked[ranked.predicted == 1]
    precision, recall = map(int, re.findall(r"estimated (?:precision|recall) (\d+)%", printed))
    assert ranked.predicted.is_monotonic_decreasing
    assert f"{len(called)} unlabelled rows are predicted" in printed
    assert ranked.score.sum() == pytest.approx(count_and_interval(printed)[0], abs=0.51)
    assert 100 * called.score.mean() == pytest.approx(precision, abs=0.51)
    assert 100 * called.score.sum() / ranked.score.sum() == pytest.approx(recall, abs=0.51)
    low, high = map(int, re.search(r"interval (\d+)% to (\d+)%", printed).groups())
    assert low <= 100 * called.truth.mean() <= high


def test_without_signal_there_is_no_count(capsys):
    TABLE.assign(known=np.random.default_rng(0).permutation(TABLE.known)).to_csv("in.csv")
    printed = rank(capsys, "--report=report.html", "--check=100")
    for text in (printed, Path("report.html").read_text("utf-8")):
        assert "The columns do not tell" in text
        assert "Estimated" not in text
    assert not unlabelled_output().predicted.any()
    assert unlabelled_output().score.between(0.49, 0.51).all()

    sheet = pd.read_csv("out-checks.csv")
    sheet.assign(answer=sheet.truth).to_csv("done.csv", index=False)
    _, low, high = count_and_interval(rank(capsys, "--checked=done.csv"))
    assert low < unlabelled_output().truth.sum() < high


def test_nothing_hidden_is_no_bias(capsys):
    TABLE.assign(known=TABLE.truth).to_csv("in.csv", index=False)
    printed = rank(capsys)
    assert "Few or no positives seem to be hidden" in printed
    assert "biased" not in printed


def test_weak_columns_give_bounds_and_no_promise(capsys):
    table(4000, 0.1, distance=1).to_csv("in.csv", index=False)
    printed = rank(capsys, "--precision=0.6")
    assert printed.count("at most") == 2
    assert re.search("cannot support precision 60%|60% is out of reach", printed)


def test_reasons_do_not_replace_a_column_of_that_name(capsys):
    TABLE.assign(Reasons="mine").to_csv("in.csv", index=False)
    rank(capsys, "--report=report.html")
    best = unlabelled_output().iloc[0]
    assert best["Reasons"] == "mine"
    assert "is high" in best["posonly reasons"]
    assert best["posonly reasons"] in Path("report.html").read_text("utf-8")


def write_visits():
    people = table(400)
    visits = people.loc[people.index.repeat(3)]
    visits.assign(day=np.random.default_rng(0).normal(size=1200)).to_csv("in.csv", index=False)
    return people


def test_rows_of_one_entity_get_a_warning_or_are_grouped(capsys):
    people = write_visits()
    printed = rank(capsys, "--id=id", f"--method={FOREST}")
    assert "The ID 'id' repeats" in printed
    assert "near-copies" in printed

    printed = rank(
        capsys, "--id=id", "--group=ID", "--group-output=people.csv", f"--method={FOREST}"
    )
    assert "--group" not in printed
    _, low, high = count_and_interval(printed)
    assert low < unlabelled_output().truth.sum() < high
    ranked = pd.read_csv("people.csv", dtype={"id": str}).merge(people)
    assert (len(ranked), set(ranked.rows)) == (400, {3})
    assert ranked.score.is_monotonic_decreasing
    assert (ranked.known_positives == 3 * (ranked.known == "yes")).all()
    assert (ranked.predicted == ranked.truth).mean() > 0.8


@pytest.mark.parametrize("share", [0.05, 0.28, 0.7])
def test_a_further_table_gets_its_own_count(capsys, share):
    new = table(1000, share, seed=1)
    new.to_csv("new.csv", index=False)
    printed = rank(capsys, "--score=new.csv")
    found = re.search(r"an estimated (\d+) positive.*?(\d+) to (\d+)", printed)
    count, low, high = map(int, found.groups())
    assert low <= new.truth.sum() <= high
    assert count == pytest.approx(new.truth.sum(), abs=70)
    assert pd.read_csv("out-further.csv").score.sum() == pytest.approx(count, abs=0.51)
    assert "table to score" not in printed


def test_a_further_table_unlike_the_first_gets_a_warning(capsys):
    TABLE.assign(a="", b=TABLE.b * 100).to_csv("new.csv", index=False)
    warnings = [line for line in rank(capsys, "--score=new.csv").splitlines() if "to score" in line]
    assert ["'a'" in line for line in warnings] == [True, False]
    assert "'b'" in warnings[1]
