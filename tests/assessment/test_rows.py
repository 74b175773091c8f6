import numpy as np
import pandas as pd
import pytest
from problems import gaussians
from scipy import sparse
from sklearn import config_context
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_validate

from posonly import AutoPUClassifier
from posonly.assessment.rows import SampleSize, groups_with_copies, read_groups, spare_rows
from posonly.prior.labels import Labels


def twins(n_groups=400, distance=3):
    """Three rows a group, which differ in one column."""
    X, s, y = gaussians(n_groups, 0.4, 0.4, distance=distance, columns=6)
    groups = np.repeat(np.arange(n_groups), 3)
    visit = np.random.default_rng(1).normal(size=len(groups))
    return np.column_stack([X[groups], visit]), s[groups], y[groups], groups


def test_groups_mend_the_count_and_silence_the_warning():
    X, s, y, groups = twins()
    with pytest.warns(UserWarning, match="groups="):
        leaking = AutoPUClassifier(random_state=0).fit(X, s)
    grouped = AutoPUClassifier(random_state=0).fit(X, s, groups=[f"p{n}" for n in groups])
    truth = y[s == 0].mean()
    assert leaking.prior_ < truth / 3
    assert not leaking.bias_test_.biased
    assert "seem to be hidden" not in leaking.explain()
    assert truth / 2 < grouped.prior_ < truth < grouped.prior_interval_[1]
    assert "groups=" not in grouped.explain()


@pytest.mark.filterwarnings("ignore::posonly.NoSignalWarning")
def test_no_learner_recognises_a_group():
    X, s, _, groups = twins(500, distance=0)
    model = AutoPUClassifier(random_state=0).fit(X, s, groups=groups)
    assert roc_auc_score(s, model.oof_decision_) < 0.6
    assert model.prior_interval_ == (0, 1)


def test_copies_add_no_evidence():
    X, s, _ = gaussians(600, distance=3, columns=4)
    once = AutoPUClassifier(learners="bayes", random_state=0).fit(X, s)
    often = AutoPUClassifier(learners="bayes", random_state=0).fit(X.repeat(5, 0), s.repeat(5))
    assert np.ptp(often.prior_interval_) > 0.7 * np.ptp(once.prior_interval_)


@pytest.mark.parametrize("form", [np.array, pd.DataFrame, sparse.csr_array])
def test_exact_copies_are_found_in_any_form(form):
    X, s, _ = gaussians(50)
    rows = np.random.default_rng(0).permutation(np.repeat(np.arange(50), 2))
    groups = groups_with_copies(form(X[rows]), s[rows] == 1, None)
    assert (pd.factorize(groups)[0] == pd.factorize(rows)[0]).all()
    assert groups_with_copies(form(X), s == 1, None) is None


def test_rows_that_are_merely_alike_are_no_copies():
    rng = np.random.default_rng(0)
    labelled = rng.random(2000) < 0.2
    coarse = rng.integers(2, size=(2000, 8))
    assert groups_with_copies(coarse, labelled, None) is None
    of_districts = rng.normal(size=(40, 10))[rng.integers(40, size=2000)]
    assert groups_with_copies(of_districts, labelled, None) is None


def test_groups_that_share_a_copy_are_joined():
    X = np.arange(40.0).reshape(20, 2)
    X[2] = X[0]
    groups = groups_with_copies(X, np.arange(20) < 8, np.arange(20) // 2)
    assert pd.factorize(groups)[0].tolist() == [0, 0, 0, 0, *np.repeat(range(1, 9), 2)]


def test_shared_rows_do_not_chain_most_groups_into_one():
    X, s, _, groups = twins(200)
    X[3:300:3] = X[2:299:3]  # the first hundred groups each share a row with the next
    assert groups_with_copies(X, s == 1, groups).tolist() == groups.tolist()


def test_a_missing_group_is_its_own():
    assert read_groups(["a", None, "a", np.nan], 4).tolist() == [0, 1, 0, 2]


@pytest.mark.parametrize(
    ("groups", "message"), [([1, 2], "each of 100 rows"), (np.zeros(100), "at least 2 groups")]
)
def test_unusable_groups_are_refused(groups, message):
    X, s, _ = gaussians(100)
    with pytest.raises(ValueError, match=message):
        AutoPUClassifier(learners="bayes").fit(X, s, groups=groups)


def test_spare_rows_are_whole_groups():
    size = SampleSize(100, 100, 10**7)
    X, s, _, groups = twins()
    spare = spare_rows(X, Labels.of(s == 1, groups=groups), np.random.default_rng(0), size)
    assert (~spare).sum() == 2 * 99
    assert not set(groups[spare]) & set(groups[~spare])


def test_evidence_by_hand():
    labelled = np.array([True, True, True, False, False])
    labels = Labels.of(labelled, groups=np.array([7, 7, 8, 9, 9]))
    # Groups of 2 rows and of 1 are worth 3² / (2² + 1²).
    assert labels.evidence[labelled].sum() == pytest.approx(1.8)
    assert labels.evidence[~labelled].sum() == pytest.approx(1)


def test_groups_for_a_splitter_are_no_error_under_metadata_routing():
    X, s, _ = gaussians(300)
    model = AutoPUClassifier(learners="bayes", random_state=0)
    with config_context(enable_metadata_routing=True):
        result = cross_validate(model, X, s, cv=GroupKFold(2), params={"groups": np.arange(300)})
    assert (result["test_score"] > 1).all()
