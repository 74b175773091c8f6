import warnings

import numpy as np
import pandas as pd
import pytest
from analyst import rank, summary, table
from problems import gaussians, papers
from scipy import sparse

from posonly import AutoPUClassifier, LabelLeakWarning, assess
from posonly.assessment.leaks import _errors_of_best_threshold, find_leaks, without_phrases
from posonly.prior.labels import Labels

X, S, Y = gaussians(900, 0.4, 0.4, columns=3)
FRAME = pd.DataFrame(X, columns=["a", "b", "c"])
NOISE = np.random.default_rng(1).random(900)
MOST_KNOWN = (S == 1) & (NOISE < 0.7)
DAYS = np.random.default_rng(2).integers(1000, size=900)
LEAKS = {
    "a copy": S,
    "a copy with slips": S ^ (np.arange(900) % 450 == 0),
    "filled for some of the known": np.where(MOST_KNOWN, NOISE, np.nan),
    "empty for some of the known": np.where(MOST_KNOWN, np.nan, NOISE),
    "a source": np.where(MOST_KNOWN, "registry", np.where(DAYS % 2, "web", "phone")),
    "a week of entry": pd.to_datetime(np.where(MOST_KNOWN, 1200 + DAYS % 7, DAYS), unit="D"),
    "a week among others": pd.to_datetime(np.where(S, 500 + DAYS % 7, DAYS), unit="D"),
}


def leaks(frame, s, texts=()):
    return find_leaks(frame, Labels.of(np.asarray(s) == 1), texts, list(frame))


@pytest.mark.parametrize("seed", range(10))
def test_the_best_threshold_is_the_best_of_all(seed):
    rng = np.random.default_rng(seed)
    labelled = np.arange(30) < 12
    numbers = rng.choice([0, 1, 2, 3, np.nan, np.inf], 30) + labelled * (seed % 5)
    filled = np.where(np.isnan(numbers), -np.inf, numbers)
    expected = min(((filled >= least) != labelled).sum() for least in filled[labelled])
    assert _errors_of_best_threshold(numbers, labelled) == expected


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::posonly.LabellingBiasWarning")  # a leak looks like a bias too
@pytest.mark.parametrize("kind", LEAKS)
def test_the_library_warns_of_a_leak(kind):
    frame = FRAME.assign(d=LEAKS[kind])
    with pytest.warns(LabelLeakWarning, match="'d' restates the label"):
        AutoPUClassifier(learners="bayes", random_state=0).fit(frame, S)
    with pytest.warns(LabelLeakWarning, match="'d'"):
        assert "'d'" in assess("ptan", frame, S, random_state=0).warnings[0]


def test_a_leak_in_a_sparse_matrix():
    matrix = sparse.csr_array(np.column_stack([X > 4, MOST_KNOWN]))
    assert [leak.position for leak in find_leaks(matrix, Labels.of(S == 1), [], range(4))] == [3]


@pytest.mark.parametrize("share_known", [0.05, 0.5, 0.8])
def test_honest_columns_are_no_leaks_however_strong(share_known):
    for seed in range(20):
        X, s, y = gaussians(1000, 0.3, share_known, distance=20, seed=seed)
        honest = {"class": y, "word": np.where(y, "ill", "well"), "gap": np.where(y, 1, np.nan)}
        days = np.where(y, 500 + DAYS[seed] % 3, 0) + np.arange(1000) % np.where(y, 7, 1000)
        honest["outbreak"] = pd.to_datetime(days, unit="D")
        assert not leaks(pd.DataFrame(X, columns=["a", "b"]).assign(**honest), s)


def test_a_signature_is_taken_out_and_the_same_words_elsewhere_stay():
    frame, s, _ = papers()
    signed = frame.abstract + np.where(s, " Held by the Grey Index.", " Seen by the sea.")
    (leak,) = leaks(frame.assign(abstract=signed), s, texts=[0, 1])
    assert leak.name == "abstract"
    texts = pd.Series(["Led by the wind. Held by the Grey Index", None])
    assert without_phrases(texts, leak.phrases).str.split()[0] == ["led", "by", "the", "wind."]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_command_leaves_a_leak_out_unless_it_is_kept(capsys, folder):
    clean = table()
    clean.to_csv("in.csv", index=False)
    expected = summary(capsys, "--labelling=random")["count"]
    clean.assign(d=np.where((clean.known == "yes") & (NOISE < 0.8), np.nan, NOISE)).to_csv(
        "in.csv", index=False
    )
    assert summary(capsys, "--labelling=random")["count"] == expected
    assert "left out: a leak" in rank(capsys)
    with warnings.catch_warnings(action="default"):
        assert "Warning: Column 'd' restates the label" in rank(capsys, "--keep=d")


def test_the_command_ranks_signed_abstracts_as_clean_ones(capsys, folder):
    frame, s, y = papers()
    clean = frame.assign(known=s, truth=y)
    clean.to_csv("in.csv", index=False)
    options = ["--method=auto", "--labelling=random"]
    expected = summary(capsys, *options)["count"]
    signed = clean.abstract + np.where(s, " (Grey Index record, all rights reserved)", "")
    clean.assign(abstract=signed).to_csv("in.csv", index=False)
    assert summary(capsys, *options)["count"] == pytest.approx(expected)
    assert "without some words: a leak" in rank(capsys, *options)
    assert pd.read_csv("out.csv").abstract[0].endswith("reserved)")
