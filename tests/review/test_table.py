"""Every kind of table, and its updates."""

import datetime
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from small_reviews import begun, claims, contents, facts, said

from posonly import Review
from posonly._utils.errors import InputError
from posonly.review.merging import Changes

pytestmark = pytest.mark.filterwarnings("ignore::posonly.LabelLeakWarning")

N = 48
COUNTS = np.arange(N)
TRUTH = COUNTS % 4 == 0
S = COUNTS % 8 == 0
NUMBERS = np.random.default_rng(0).normal(size=(N, 3)) + 2 * TRUTH[:, None]
FRAME = pd.DataFrame(NUMBERS, columns=["a", "b", "c"])
DAYS = pd.date_range("2024-01-01", periods=N)
TEXTS = [f"a paper on {'cats' if n % 4 == 0 else 'dogs'} and topic{n % 7} no{n}" for n in COUNTS]
WITH_GAP = [None, *COUNTS[1:] % 3]
NO_CHANGES = Changes(0, 0, 0, 0, 0, 0)

INDEXES = {
    "integers": pd.Index(1000 - 7 * COUNTS),
    "huge integers": pd.Index(2**63 + COUNTS.astype(np.uint64)),
    "nullable integers": pd.Index(COUNTS + 5, dtype="Int64"),
    "floats": pd.Index(COUNTS / 4),
    "texts": pd.Index([f"{n:03} é\0" for n in COUNTS], name="id"),
    "categories": pd.CategoricalIndex([f"r{n}" for n in COUNTS]),
    "dates": DAYS,
    "dates in a zone": DAYS.tz_localize("Europe/Paris"),
    "date objects": pd.Index(DAYS.date),
    "durations": pd.to_timedelta(COUNTS, unit="h"),
    "months": pd.period_range("2020-01", periods=N, freq="M", name=3),
    "levels": pd.MultiIndex.from_product([["x", "y"], range(N // 2)], names=["site", None]),
    "levels named by numbers": pd.MultiIndex.from_product([range(6), range(8)], names=[1, 0]),
    "levels with months": pd.MultiIndex.from_product(
        [pd.period_range("2020-01", periods=4, freq="M"), range(N // 4)]
    ),
}
COLUMNS = {
    "text categories": pd.Categorical.from_codes(COUNTS % 3, ["z", "y", "x", "w"], ordered=True),
    "number categories": pd.Categorical(COUNTS % 40, categories=range(50, -1, -1)),
    "number categories with a gap": pd.Categorical(WITH_GAP),
    "intervals": pd.cut(COUNTS, [0, 10, 30, 50]),
    "nullable integers": pd.array(WITH_GAP, "Int64"),
    "nullable truths": pd.array([None, *TRUTH[1:]], "boolean"),
    "truths with a gap": [None, *TRUTH[1:].tolist()],
    "nullable texts": pd.array([None, *map(str, COUNTS[1:] % 3)], "string"),
    "arrow integers": pd.array(WITH_GAP, "int64[pyarrow]"),
    "arrow decimals": pd.array(
        list(map(Decimal, COUNTS.tolist())), pd.ArrowDtype(pa.decimal128(5))
    ),
    "dates": DAYS.as_unit("s"),
    "dates in a zone": DAYS.tz_localize("Asia/Tokyo"),
    "date objects": DAYS.date,
    "times": [datetime.time(n % 24) for n in COUNTS],
    "durations": DAYS - DAYS[0],
    "months": DAYS.to_period("M"),
    "decimals": [Decimal(int(n)) / 4 for n in COUNTS],
    "mixed objects": [1, "x", 2.5, None] * (N // 4),
    "lists": [[n % 2] for n in COUNTS],
    "empty": [None] * N,
    "constant": 1,
    "infinite": [np.inf, *COUNTS[1:]],
    "free text": TEXTS,
    "sparse": pd.arrays.SparseArray(COUNTS % 2, fill_value=0),
}
TABLES = {
    "array": NUMBERS,
    "small floats": NUMBERS.astype(np.float32),
    "truths": NUMBERS > 1,
    "rows of mixed values": [[row[0], "xy"[n % 2]] for n, row in enumerate(NUMBERS.tolist())],
    "texts": TEXTS,
    "series": pd.Series(TEXTS, COUNTS + 100, name="title"),
    "polars": pl.DataFrame({"a": NUMBERS[:, 0], "kind": ["x", "y"] * (N // 2)}),
    "sparse matrix": sparse.csc_matrix(np.maximum(NUMBERS, 0)),
    "sparse truths": sparse.coo_array(NUMBERS > 0),
    "integer names": FRAME.set_axis([7, 2, 5], axis=1),
    "mixed names": FRAME.set_axis([1, "1", ("a", 2)], axis=1),
    "tuple names": FRAME.set_axis(
        pd.MultiIndex.from_tuples(zip("aab", "xyx", strict=True)), axis=1
    ),
    "date names": FRAME.set_axis(DAYS[:3], axis=1),
    **{f"index of {name}": FRAME.set_axis(index) for name, index in INDEXES.items()},
    **{f"column of {name}": FRAME.assign(more=values) for name, values in COLUMNS.items()},
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_gives_the_same_in_memory_in_a_folder_and_reopened(kind, tmp_path):
    X = TABLES[kind]
    names = X.index.tolist() if isinstance(X, pd.DataFrame | pd.Series) else COUNTS.tolist()
    truth = dict(zip(names, TRUTH, strict=True))
    in_memory = Review(X, S, random_state=0)
    rows = in_memory.next(10, "count")
    in_memory.answer(rows, truth)
    assert {type(row) for row in rows} == {type(names[0])}

    assert Review(X, S, folder=tmp_path, random_state=0).next(10, "count") == rows
    Review.open(tmp_path).answer(rows, truth)
    reopened = Review.open(tmp_path)
    before = facts(in_memory)
    assert facts(reopened) == before
    assert set(reopened.ranking().index) == set(names)
    assert reopened.history()["row"].tolist() == rows

    unread = reopened.ranking().loc[lambda ranking: ranking["status"] == "candidate", "score"]
    scores = dict(zip(names, reopened.score(X), strict=True))
    assert [scores[name] for name in unread.index] == pytest.approx(unread.tolist(), abs=1e-5)
    assert reopened.update(X, S) == NO_CHANGES
    assert facts(reopened) == before


@pytest.mark.parametrize("kind", INDEXES)
def test_new_rows_keep_their_names(kind, tmp_path):
    X = FRAME.set_axis(INDEXES[kind])
    review = Review(X.iloc[:30], S[:30], folder=tmp_path)
    assert review.update(X.iloc[:9:-1], S[:9:-1]) == Changes(18, 10, 0, 0, 0, 0)
    index = Review.open(tmp_path).ranking().index
    assert sorted(index) == sorted(X.index[10:])
    assert index.names == X.index.names


@pytest.mark.parametrize("kind", ["array", "frame", "sparse"])
def test_later_changes_by_the_caller_have_no_effect(kind):
    def made():
        numbers = np.abs(NUMBERS)
        X = {"array": np.asarray, "frame": pd.DataFrame, "sparse": sparse.csr_array}[kind](numbers)
        s, groups = S.copy(), COUNTS // 2
        return Review(X, s, groups=groups, random_state=0), X, s, groups

    review, X, s, groups = made()
    getattr(X, {"frame": "iloc", "sparse": "data"}.get(kind, "flat"))[:] = 0
    s[:], groups[:] = False, 0
    assert facts(review) == facts(made()[0])


def test_labels_and_groups_follow_their_index():
    X, s, _ = claims()
    groups = pd.Series(np.arange(len(X)) // 2, X.index)
    backwards = Review(X, s[::-1], groups=groups[::-1], random_state=0)
    assert backwards.next(5) == Review(X, s, groups=groups, random_state=0).next(5)
    assert backwards.ranking().loc["c0", "status"] == "known"


@pytest.mark.parametrize(
    ("X", "s", "options", "message"),
    [
        (FRAME.iloc[:0], [], {}, r"needs rows and columns, but has the shape \(0, 3\)"),
        (FRAME, S[1:], {}, "s needs one value for each of 48 rows"),
        (FRAME, "a", {}, "s needs one value .* but is a str"),
        (FRAME, [np.nan, *S[1:]], {}, "labels contain NaN"),
        (FRAME, np.ones(N), {}, "Every row is a known positive"),
        (FRAME, pd.Series(S)[::-1], {}, "by position or by index"),
        (FRAME.set_axis(COUNTS + 1), pd.Series(S, COUNTS + 2), {}, "names, but not 1"),
        (FRAME.set_axis(COUNTS // 2), S, {}, "Two rows are named 0"),
        (FRAME.set_axis([None, *COUNTS[1:]]), S, {}, "A row has no name"),
        (FRAME.set_axis(["x", *COUNTS[1:]]), S, {}, "mixes types"),
        (FRAME.set_axis(["a", "a", "b"], axis=1), S, {}, "two columns named 'a'"),
        (FRAME.assign(z=1j), S, {}, "Complex data"),
        ([*TEXTS[1:], "caf\udce9"], S, {}, r"has '\\udce9', which is no character"),
        (sparse.csr_array(NUMBERS * np.nan), S, {}, "no gap or infinity"),
        (sparse.csr_array(NUMBERS), S, {"amount": 0}, "no named columns"),
        (sparse.csr_array(NUMBERS), S, {"text_columns": [0]}, "no text columns"),
        (FRAME, S, {"amount": "aa"}, "no column 'aa'. Did you mean 'a'"),
        (FRAME, S, {"amount": NUMBERS[:, 0]}, "name of a column, and not a ndarray"),
        (FRAME.assign(z="x"), S, {"amount": "z"}, "must be numbers"),
        (FRAME.assign(z=DAYS.date), S, {"amount": "z"}, "must be numbers"),
        (FRAME.assign(z=np.inf), S, {"amount": "z"}, "is infinite"),
        (FRAME, S, {"groups": [1, 2]}, "groups needs one value"),
        (FRAME[["a"]], S, {"groups": "a"}, "no column to learn from besides 'a'"),
        (FRAME, S, {"checked": np.zeros(N)}, "is a known positive, but is 0"),
    ],
)
def test_a_bad_table_is_refused_and_leaves_no_folder(X, s, options, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        Review(X, s, folder=tmp_path / "review", **options)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", [2, ("x", 1), DAYS[0]])
def test_any_name_serves_for_amounts_and_groups(name, tmp_path):
    X = pd.DataFrame({"a": NUMBERS[:, 0], name: COUNTS // 24})
    for role in ("amount", "groups"):
        Review(X, S, folder=tmp_path / role, **{role: name}).update(X, S)
        review = Review.open(tmp_path / role)
        assert review.update(X, S) == NO_CHANGES
        rows = review.next(N, "count")
        review.answer(rows, TRUTH[rows])
        figures = review.total(by=name) if role == "amount" else review.count(by=name)
        assert figures["value"].to_dict() == {0: 0 if role == "amount" else 3, 1: 3}


def test_text_positions_count_the_column_of_groups():
    X = pd.DataFrame({"family": COUNTS // 2, "title": TEXTS, "a": NUMBERS[:, 0]})
    by_name, by_position = (
        Review(X, S, groups="family", text_columns=[column], random_state=0)
        for column in ("title", 1)
    )
    assert facts(by_position) == facts(by_name)


def test_an_update_follows_rows_by_name(tmp_path):
    X, s, _ = claims()
    review = Review(X, s, amount="amount", folder=tmp_path)
    review.answer(["c1", "c4", "c8"], ["no", "yes", "yes"])
    more, more_s, _ = claims(10, first=120, seed=1)
    newer = pd.concat([X.drop(["c1", "c4"]), more.assign(region="west")])[::-1]
    newer.loc["c2", "amount"] = 0.5
    labels = pd.concat([s, more_s])[newer.index]
    labels[["c8", "c16", "c0"]] = [True, True, False]

    changes = review.update(newer.iloc[:, ::-1].assign(unused=1), labels)
    assert changes == Changes(added=10, gone=2, back=0, corrected=1, labelled=2, unlabelled=1)
    status = review.ranking()["status"]
    assert set(status.index) == set(newer.index)
    assert status[["c0", "c8", "c120"]].tolist() == ["candidate", "known", "known"]

    assert Review.open(tmp_path).update(X, s) == Changes(0, 10, 2, 1, 1, 2)
    status = review.ranking()["status"]
    assert status[["c1", "c4", "c8"]].tolist() == ["refuted", "confirmed", "confirmed"]
    assert set(contents(tmp_path)) == {
        "review.sqlite",
        "table-3-rows.parquet",
        "table-3-features.parquet",
    }


def test_a_wholly_new_month_without_labels_is_ranked_by_the_last():
    review = begun()
    before = said(review)
    X, _, truth = claims(first=1000, seed=1)
    assert review.update(X, np.zeros(len(X))) == Changes(120, 120, 0, 0, 0, 0)
    assert truth[review.next(10)].sum() >= 7
    assert said(review) == before
    rows = review.next(200, "total")
    review.answer(rows, truth[rows])
    assert review.count().value == 30
    assert review.total().value == X["amount"][truth].sum()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (COUNTS, COUNTS.astype(float)),
        (TRUTH, TRUTH.astype(float)),
        (TRUTH, pd.array(TRUTH, "boolean")),
        (COUNTS, list(map(Decimal, COUNTS.tolist()))),
        (pd.Categorical(COUNTS), COUNTS),
        (pd.Categorical(COUNTS % 2, [0, 1]), pd.Categorical(COUNTS % 2, [2, 1, 0])),
        (pd.Categorical(["x", "y"] * (N // 2)), ["x", "y"] * (N // 2)),
        (DAYS, DAYS.date),
        (DAYS, DAYS.tz_localize("UTC")),
        ([None] * N, np.nan),
    ],
)
def test_the_same_values_in_another_type_are_no_change(before, after):
    review = Review(FRAME.assign(more=before), S, random_state=0)
    scores = review.ranking()["score"].to_dict()
    assert review.update(FRAME.assign(more=after), S) == NO_CHANGES
    assert review.ranking()["score"].to_dict() == pytest.approx(scores)
    assert review.update(FRAME.assign(more=before), S) == NO_CHANGES


@pytest.mark.parametrize("kind", sorted(COLUMNS.keys() - {"empty"}))
def test_a_column_may_be_empty_in_one_month(kind):
    X = FRAME.assign(more=COLUMNS[kind]).set_axis(COUNTS + 100)
    review = Review(X.iloc[:40], S[:40])
    assert review.update(X.iloc[40:].assign(more=np.nan), S[40:]).added == 8
    assert len(review.next(3)) == 3
    assert review.update(X, S) == Changes(0, 0, 40, X["more"].iloc[40:].count(), 0, 0)


@pytest.mark.parametrize("form", [np.asarray, pd.DataFrame, sparse.csr_array])
def test_rows_named_by_position_may_be_added_or_corrected_but_not_moved(form):
    review = Review(form(NUMBERS[:40]), S[:40])
    corrected = NUMBERS.copy()
    corrected[5] += 1
    assert review.update(form(corrected), S) == Changes(8, 0, 0, 1, 0, 0)
    for renumbered in (corrected[::-1], np.delete(corrected, N - 2, axis=0), corrected + 1):
        with pytest.raises(InputError, match="answers would land on the wrong rows"):
            review.update(form(renumbered), S[: len(renumbered)])


def test_an_index_with_a_name_is_believed():
    X = FRAME.rename_axis("id")
    assert Review(X, S).update(X + 1, S).corrected == N


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X: X.drop(columns="b"), "lacks the column 'b'"),
        (lambda X: X.drop(columns="amount"), "no column 'amount'"),
        (lambda X: X.assign(a="high"), "'a' held numbers, but now holds text"),
        (lambda X: X.assign(a=DAYS[0]), "'a' held numbers, but now holds dates"),
        (lambda X: X.assign(region=1), "'region' held text, but now holds numbers"),
        (lambda X: X.reset_index(), "named as 'c0' is, and those of X as 0"),
        (lambda X: X.set_index("region", append=True, drop=False), "the same kind of index"),
    ],
)
def test_a_bad_update_changes_nothing(change, message, tmp_path):
    X, s, _ = claims()
    review = Review(X, s, amount="amount", folder=tmp_path)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=message):
        review.update(change(X), s.to_numpy())
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (COUNTS + 1, DAYS),
        (DAYS, DAYS.tz_localize("UTC")),
        (DAYS.to_period("D"), pd.period_range("2024-01", periods=N, freq="M")),
        (INDEXES["levels"], INDEXES["levels"].swaplevel()),
    ],
)
def test_another_kind_of_name_is_refused(before, after):
    with pytest.raises(InputError, match="the same kind of index"):
        Review(FRAME.set_axis(before), S).update(FRAME.set_axis(after), S)


def test_the_same_names_in_another_form_are_followed():
    review = Review(FRAME.set_axis(COUNTS + 1).iloc[:40], S[:40])
    assert review.update(FRAME.set_axis(COUNTS + 1.0), S) == Changes(8, 0, 0, 0, 0, 0)
    assert review.ranking().index.dtype == np.int64

    X = FRAME.set_axis(pd.MultiIndex.from_product([range(6), range(8)], names=["site", "case"]))
    assert Review(X, S).update(X.swaplevel(), S) == NO_CHANGES


def test_an_array_must_keep_its_width_and_its_kind():
    review = Review(NUMBERS, S)
    with pytest.raises(InputError, match="X has 6 columns, and the review 3"):
        review.score(np.hstack([NUMBERS, NUMBERS]))
    with pytest.raises(InputError, match="X must be dense"):
        review.update(sparse.csr_array(NUMBERS), S)


def test_texts_may_come_as_a_list_or_as_a_series():
    review = Review(pd.Series(TEXTS, name="title"), S)
    assert review.score(TEXTS).tolist() == review.score(pd.Series(TEXTS)).tolist()


def offered_together(review):
    """Return the groups of the unread rows, by reading them all."""
    groups = []
    while rows := review.next(1):
        groups.append(sorted(rows))
        review.answer(rows, "no")
    return sorted(groups)


def test_groups_outlast_an_update():
    X = FRAME.set_axis(COUNTS + 1)
    review = Review(X.iloc[:5], S[:5], groups=[9, 7, 7, 8, 8])
    review.update(X.iloc[:7], S[:7], groups=[9, 7.0, 7.0, 8.0, None, 7.0, None])
    review.update(X.iloc[:8], S[:8])
    assert offered_together(review) == [[2, 3, 6], [4], [5], [7], [8]]
    with pytest.raises(InputError, match="began without groups"):
        Review(X, S).update(X, S, groups=COUNTS)


def test_the_memory_of_an_update_and_of_opening_grows_as_the_table(tmp_path):
    def peak(n):
        X, s, _ = claims(n)
        review = Review(X[: n // 2], s[: n // 2], folder=tmp_path / str(n))
        tracemalloc.start()
        try:
            review.update(X, s)
            Review.open(tmp_path / str(n))
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(20_000) < 12 * peak(2000)
