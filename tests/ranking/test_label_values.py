"""Labels of several values and spellings, and checks beside the negatives among them."""

import numpy as np
import pandas as pd
import pytest
from analyst import count_and_interval, rank, summary, table
from numpy.testing import assert_array_equal

from posonly._utils.errors import InputError
from posonly.cli import main
from posonly.datasets.sources import table as source
from posonly.ranking.input import read_input
from posonly.ranking.request import Request

TABLE = table(n_rows=400)
IS_KNOWN = (TABLE.known == "yes").to_numpy()
IS_CLEARED = ((TABLE.truth == 0) & (TABLE.index % 5 == 0)).to_numpy()


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def labels(known, cleared, rest):
    """Each is a list of spellings, which are dealt out in turn."""
    known, cleared, rest = (np.resize(each, len(TABLE)) for each in (known, cleared, rest))
    return np.select([IS_KNOWN, IS_CLEARED], [known, cleared], rest)


def read(folder, values, **options):
    TABLE.assign(known=values).to_csv("in.csv", index=False)
    return read_input(Request([folder / "in.csv"], folder / "o.csv", label="known", **options))


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (labels(["yes", "Y", "TRUE", "1"], ["no"], ["N", "0"]), {}),
        (labels(["yes", "Y", "TRUE", "1"], [""], [""]), {"positive": ["yes"]}),
        (labels(["Include", "included"], ["exclude"], ["Excluded"]), {}),
        (labels(["theft", "forgery"], ["ok"], [""]), {"positive": ["theft", "Forgery"]}),
        (labels(["fraud"], ["ok"], ["unkn"]), {"positive": ["fraud"]}),
        (labels(["1", "2", "3", "7", "12.0"], ["0"], ["0"]), {}),
        (labels(["1", "1", "1", "1", "1", "1", "2", "2", "2", "5"], ["0"], [""]), {}),
        (labels(["x"], ["nein"], ["nein"]), {}),
        (labels(["1"], ["0"], [""]), {"unlabelled_value": ["0"]}),
        (labels(["1.000e+00"], ["0.000e+00"], ["0.000e+00"]), {}),
        (labels(["Y"], ["1"], ["X"]), {"positive": ["Y"]}),
    ],
)
def test_only_the_known_are_labelled(folder, values, options):
    data = read(folder, values, **options)
    assert_array_equal(data.rows.labelled, IS_KNOWN)
    assert np.isnan(data.ledger.answers).all()
    assert data.doubts == []


@pytest.mark.parametrize(
    ("values", "options"),
    [
        (labels(["1"], ["0"], [""]), {}),
        (labels(["1"], ["0"], [""]), {"positive": ["1"]}),
        (labels(["yes", "y"], ["no", "N"], ["", "maybe"]), {}),
        (labels(["Included"], ["Excluded"], ["undecided"]), {}),
        (labels(["fraud"], ["ok"], ["unkn"]), {"negative": ["ok"]}),
        (labels(["fraud"], ["ok", "fine"], [""]), {"negative": ["ok", "fine"]}),
        (labels(["1"], ["-1"], ["0"]), {"negative": ["-1"]}),
        (labels(["1"], ["0"], ["-1"]), {"unlabelled_value": ["-1"]}),
    ],
)
def test_the_cleared_are_checked_negatives(folder, values, options):
    data = read(folder, values, **options)
    assert_array_equal(data.rows.labelled, IS_KNOWN)
    assert_array_equal(data.ledger.answers == 0, IS_CLEARED)
    assert "a checked negative" in data.features.readings["known"]


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (labels(["1"], ["2"], [""]), "name the positive with --positive"),
        (labels(["1"], ["9"], ["0"]), "name the positive with --positive"),
        (labels(["1", "1", "2"], ["0"], ["0"]), "name the positive with --positive"),
        (labels(["1", "2", "3"], ["0"], ["0"]), "name the positive with --positive"),
        (labels(["1"] * 6 + ["2", "2", "9"], ["0"], ["0"]), "name the positive with --positive"),
        (labels(["excluded"], [""], [""]), "marks no positives"),
        (labels(["nein"], [""], [""]), "marks no positives"),
        (labels(["maybe"], ["no"], ["no"]), "marks no positives"),
        (labels(["✓"], ["x"], [""]), "name the positive with --positive"),
        (np.arange(400) % 4 + 1, "name the positive with --positive"),
        (labels(["1"], [""], ["0"]), "give --negative 0; .* give --unlabelled-value 0"),
    ],
)
def test_what_is_ambiguous_is_asked(folder, values, expected):
    with pytest.raises(InputError, match=expected):
        read(folder, values)


@pytest.mark.parametrize(
    ("values", "options", "expected"),
    [
        (labels(["1"], ["0"], ["0"] * 99 + [""]), {}, "All count as unlabelled"),
        (labels(["1"], ["-1"], ["0"]), {}, "has both 0 and -1"),
        (labels(["fraud"], ["frauds"], [""]), {"positive": ["fraud"]}, "has 'frauds' in"),
    ],
)
def test_what_is_doubtful_stays_unlabelled_with_a_warning(folder, values, options, expected):
    data = read(folder, values, **options)
    assert np.isnan(data.ledger.answers).all()
    (doubt,) = data.doubts
    assert expected in doubt


def test_a_reviews_exclusions_are_negatives_however_many(folder):
    data = read(folder, labels(["included"], [""], ["excluded"]))
    assert_array_equal(data.ledger.answers == 0, ~IS_KNOWN & ~IS_CLEARED)

    notes = labels(["N1  - ASReview_relevant\n"], [""], ["N1  - ASReview_irrelevant\n"])
    records = (
        f"TY  - JOUR\nTI  - {a > 1}\n{note}ER  - \n" for a, note in zip(TABLE.a, notes, strict=True)
    )
    (folder / "in.ris").write_text("".join(records))
    data = read_input(Request([folder / "in.ris"], folder / "o.csv", label="included"))
    assert_array_equal(data.ledger.answers == 0, ~IS_KNOWN & ~IS_CLEARED)


def test_a_further_table_is_labelled_by_the_same_rule(folder):
    TABLE.assign(known=labels(["40", "1"], ["0"], [""])).to_csv("new.csv", index=False)
    data = read(folder, labels(["1", "2", "3", "4", "6"], ["0"], ["0"]), score=folder / "new.csv")
    assert_array_equal(data.further.labelled, IS_KNOWN)


def test_a_study_takes_every_spelling_of_a_class(folder):
    TABLE.assign(known=labels(["yes", "Y"], ["unknown"], ["no"])).to_csv("in.csv", index=False)
    assert_array_equal(source.load(folder / "in.csv", "known", ["yes"]).positive, IS_KNOWN)


def test_the_command_collects_every_positive(capsys):
    TABLE.assign(known=labels(["a", "b"], ["c"], ["d"])).to_csv("in.csv", index=False)
    found = summary(capsys, "--positive=a", "--positive=b", "--negative=c")
    assert found["rows"]["known"] == IS_KNOWN.sum()
    assert found["rows"]["refuted"] == IS_CLEARED.sum()
    assert (found["basis"], found["count"]) == ("none", None)


@pytest.mark.parametrize(
    "option", ["--label", "--positives", "--score", "--group", "--seed", "--precision", "--sheet"]
)
def test_no_repeated_option_drops_a_value(capsys, option):
    with pytest.raises(SystemExit):
        main(["rank", "in.csv", "-o", "out.csv", option, "0", option, "1"])
    assert f"{option} is given as 0" in capsys.readouterr().err


def answered_sheet(capsys, *options):
    TABLE.assign(known=labels(["1"], ["0"], [""])).to_csv("in.csv", index=False)
    rank(capsys, "--check=120", *options)
    sheet = pd.read_csv("out-checks.csv", dtype=str)
    sheet.assign(answer=sheet.truth).to_csv("out-checks.csv", index=False)
    return sheet


@pytest.mark.parametrize("keeps_plan", [True, False])
def test_planned_checks_count_beside_negatives(folder, capsys, keeps_plan):
    sheet = answered_sheet(capsys)
    assert not set(sheet.id) & set(TABLE.id[IS_CLEARED])
    if not keeps_plan:
        next(folder.glob("*.plan")).unlink()
    found = summary(capsys, "--checked=out-checks.csv")
    assert found["planned_checks"] == 120
    assert found["rows"]["confirmed"] + found["rows"]["refuted"] == 120 + IS_CLEARED.sum()
    assert found["count"]["low"] <= TABLE.truth[~IS_KNOWN].sum() <= found["count"]["high"]


def test_a_sheet_that_was_drawn_among_the_zeros_keeps_every_answer(capsys):
    sheet = answered_sheet(capsys, "--unlabelled-value=0")
    expected, *_ = count_and_interval(
        rank(capsys, "--checked=out-checks.csv", "--unlabelled-value=0")
    )
    found_by_check = TABLE.id.isin(sheet.id[sheet.truth == "1"][:2])
    values = np.where(found_by_check, "0", labels(["1"], ["0"], [""]))
    TABLE.assign(known=values).to_csv("in.csv", index=False)
    said = rank(capsys, "--checked=out-checks.csv")
    assert count_and_interval(said)[0] == expected
    assert "Checks say yes for 2 rows whose label says no" in said
    assert (pd.read_csv("out.csv").status == "confirmed").sum() == (sheet.truth == "1").sum()
