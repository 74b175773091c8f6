import numpy as np
import pandas as pd
import pytest
from analyst import rank
from problems import categories, gaussians, papers

from posonly import assess
from posonly.assessment.copies import find_copies

PAPERS, S, Y = papers()
KNOWN = PAPERS[S == 1]
RETYPED = {
    "in capitals, with a full stop": KNOWN.map(str.upper) + ".",
    "with a publisher": KNOWN.assign(abstract=KNOWN.abstract + " Copyright 2019 The Press."),
    "without an abstract": KNOWN.assign(abstract=None),
}


def with_copies(copies):
    return pd.concat([PAPERS, copies], ignore_index=True), np.append(S, [0] * len(copies))


@pytest.mark.parametrize("how", RETYPED)
@pytest.mark.parametrize("n_copies", [1, 30])
def test_a_retyped_paper_is_a_copy(how, n_copies):
    frame, s = with_copies(RETYPED[how][:n_copies])
    assert find_copies(frame, s == 1, [0, 1]).tolist() == [*range(240), *range(n_copies)]


def test_a_long_text_is_a_copy_however_many_duplicates_the_search_has():
    words = np.random.default_rng(0).integers(3000, size=(200, 80))
    texts = np.array([" ".join(f"w{word}" for word in row) for row in words])
    frame = pd.DataFrame({"abstract": texts[[*range(200), *range(100, 200), 3]]})
    assert find_copies(frame, np.arange(301) < 10, [0]).tolist() == [*range(300), 3]


def test_rows_that_agree_by_chance_or_follow_a_template_are_no_copies():
    X, s, _ = categories(0, n=2000)
    assert (find_copies(X, s == 1, []) == np.arange(2000)).all()
    notes = pd.DataFrame(
        {"note": [f"the case was closed by the desk {n % 40}" for n in range(240)]}
    )
    assert (find_copies(notes, S == 1, [0]) == np.arange(240)).all()


@pytest.mark.slow
def test_copies_change_no_score_and_no_count():
    X, s, _ = gaussians(600, columns=3)
    clean = assess("auto-bayes", X, s, labelling="random", random_state=0)
    copied = np.flatnonzero(s)[:20]
    result = assess(
        "auto-bayes", X[[*range(600), *copied]], [*s, *[0] * 20], labelling="random", random_state=0
    )
    assert result.count == clean.count
    assert (result.scores[:600] == clean.scores).all()
    assert (result.status[600:] == "known").all()
    assert result.plan_checks(400).rows.max() < 600


def test_the_command_says_whose_copy_a_row_is(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame, s = with_copies(RETYPED["in capitals, with a full stop"])
    frame.assign(known=s, truth=0, key="k" + frame.index.astype(str)).to_csv("in.csv", index=False)
    assert "30 duplicate rows" in rank(capsys, "--method=auto")
    ranked = pd.read_csv("out.csv", index_col="key")
    assert ranked.reasons["k243"] == "a copy of the known positive k3"
    finds = ranked.query("status == 'candidate'").index[:20].str[1:].astype(int)
    assert Y[finds].mean() > 0.9
