import gzip
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from openpyxl import load_workbook
from problems import gaussians
from sklearn.metrics import roc_auc_score

from posonly import AutoPUClassifier
from posonly.cli import main
from posonly.ranking import output

X, S, Y = gaussians(300)
CLEAN = pd.DataFrame(
    {
        "id": [f"{n:04d}" for n in range(300)],
        "income": (X[:, 0] * 1000).round(2),
        "town": np.where(X[:, 1] > 4, "Zürich", "Besançon"),
        "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta((X[:, 1] * 200).astype(int), "D"),
        "age": np.where(np.arange(300) % 9 == 0, np.nan, np.arange(300) % 50),
        "known": np.where(S, "yes", ""),
    }
)
CSV = CLEAN.to_csv(index=False)
GROUPED = CLEAN.assign(income=CLEAN.income.map("{:,.2f}".format))
FORMS = {
    "semicolons": lambda p: CLEAN.to_csv(
        p, sep=";", decimal=",", index=False, date_format="%d.%m.%Y"
    ),
    "tabs": lambda p: CLEAN.to_csv(p, sep="\t", index=False, na_rep="N/A", date_format="%m/%d/%Y"),
    "thousands": lambda p: GROUPED.to_csv(p, index=False, date_format="%d %b %Y", na_rep="?"),
    "mark": lambda p: p.write_bytes(CSV.encode("utf-8-sig")),
    "utf-16": lambda p: p.write_bytes(CSV.encode("utf-16")),
    "windows": lambda p: p.write_bytes(CSV.replace("\n", "\r\n").encode("cp1252")),
    "title": lambda p: p.write_bytes(f"Members, by town\nYear:,2024,,,,\n\n{CSV}".encode()),
    "blank rows": lambda p: p.write_bytes(CSV.replace("yes\n", "yes\n\n,,,,,\n").encode()),
    "spaces": lambda p: p.write_bytes(CSV.replace(",", " , ").encode()),
    "case": lambda p: p.write_bytes(
        CSV.replace("known", "KNOWN").replace("yes", "Yes", 9).encode()
    ),
    "gzip": lambda p: p.write_bytes(gzip.compress(CSV.encode())),
    "xlsx": lambda p: CLEAN.to_excel(p, index=False, engine="openpyxl", startrow=2),
    "parquet": lambda p: CLEAN.to_parquet(p),
}
QUICK = ("--method", "auto-bayes")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_bytes(CSV.encode())
    return tmp_path


def arguments(table, options):
    """The usual label and output, unless the options name others."""
    usual = {"--label": "known", "-o": "out.csv"}
    rest = [word for name in usual if name not in options for word in (name, usual[name])]
    return ["rank", table, *rest, *options]


def rank(*options, table="in.csv"):
    assert main(arguments(table, options)) == 0
    return pd.read_csv("out.csv", dtype={"id": str})


def by_row(ranked):
    """Return the scores in the order of the input."""
    ids = ranked.iloc[:, 0].astype(int)
    return ranked.score.to_numpy()[np.argsort(ids)]


def test_every_row_best_first_and_as_typed(folder, capsys):
    ranked = rank("--report", "report.html")
    assert list(ranked) == [*CLEAN, "status", "score", "predicted", "reasons"]
    assert ranked.score.is_monotonic_decreasing
    lines = (folder / "out.csv").read_text("utf-8").splitlines()
    assert sorted(line.rsplit(",", 4)[0] for line in lines) == sorted(CSV.splitlines())
    assert roc_auc_score(Y[S == 0], by_row(ranked)[S == 0]) > 0.93
    said = capsys.readouterr().out
    for text in ("lift", "an ID", "dates"):
        assert text in said
    assert "Important features" in (folder / "report.html").read_text("utf-8")
    assert rank().equals(ranked)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.slow
def test_saved_forms_give_the_same_scores(folder, form):
    path = folder / ("other.xlsx" if form == "xlsx" else "other")
    FORMS[form](path)
    assert_allclose(by_row(rank(*QUICK, table=path.name)), by_row(rank(*QUICK)))


def test_two_files_and_a_further_table():
    rows = CLEAN.drop(columns="known")
    rows[S == 1].to_csv("p.csv", index=False)
    rows[S == 0].iloc[:, ::-1].rename(columns=str.upper).to_excel("u.xlsx", index=False)
    rows.iloc[:3].assign(town="Oslo").to_csv("new.csv", index=False, sep=";", decimal=",")
    files = ["--positives", "p.csv", "--unlabelled", "u.xlsx", "--score", "new.csv"]
    assert main(["rank", *files, "-o", "out.parquet", "--prior", "0.375", *QUICK]) == 0
    ranked = pd.read_parquet("out.parquet").sort_values("id")
    assert ranked.known_positive.tolist() == S.tolist()
    assert ranked.score[ranked.known_positive == 0].mean() == pytest.approx(0.375)
    assert pd.read_parquet("out-further.parquet").score.between(0, 1).tolist() == [True] * 3


@pytest.mark.parametrize(
    "method", ["ptan", "en-double", "auto-biased", "sklearn.linear_model:LogisticRegression"]
)
def test_other_methods(method):
    scores = by_row(rank("--method", method, "--report", "report.html"))
    assert roc_auc_score(Y[S == 0], scores[S == 0]) > 0.9


def test_ids_and_copies_of_the_label_are_left_out(capsys):
    extra = {
        "counter": np.arange(300)[::-1],
        "status": np.where(S, "checked", "open"),
        "confirmed": np.where((S == 1) & (np.arange(300) % 2 == 1), "2024-01-02", ""),
        "visits": np.arange(300) % 7 + 10 * S,
    }
    CLEAN.assign(**extra).to_csv("more.csv", index=False)
    assert_allclose(by_row(rank(*QUICK, table="more.csv")), by_row(rank(*QUICK)))
    assert capsys.readouterr().out.count("restates the label") == 3


def test_free_text_is_learnt_from():
    words = np.where(Y, "urgent", "routine")
    notes = [f"case {n} was {word} today" for n, word in enumerate(words)]
    CLEAN[["id", "known"]].assign(note=notes).to_csv("notes.csv", index=False)
    assert roc_auc_score(Y, by_row(rank("--text", "note", table="notes.csv"))) > 0.99


def test_text_stays_text(folder):
    texts = ["=1+1", "@SUM(A1)", "+A1", "-2+3", "-2.5", "#N/A"]
    CLEAN.assign(**{"=<b>x</b>": texts * 50}).to_csv("odd.csv", index=False)
    ranked = rank(*QUICK, "--report", "report.html", table="odd.csv")
    assert set(ranked["'=<b>x</b>"].dropna()) == {"'=1+1", "'@SUM(A1)", "'+A1", "'-2+3", "-2.5"}
    assert "=&lt;b&gt;x" in (folder / "report.html").read_text("utf-8")
    rank(*QUICK, "-o", "out.xlsx", table="odd.csv")
    sheet = load_workbook("out.xlsx").active
    assert {cell.data_type for row in sheet for cell in row} == {"s", "n"}
    assert {"=1+1", "0007"} <= {cell.value for row in sheet for cell in row}


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (CLEAN, ["--label", "knwon"], "no column 'knwon'. Did you mean 'known'?"),
        (CLEAN, ["--positive", "yse"], "Did you mean 'yes'?"),
        (CLEAN, ["--ignore", "twon"], "Did you mean 'town'?"),
        (CLEAN.assign(known=""), [], "no positives"),
        (CLEAN.assign(known="yes"), [], "no unlabelled rows"),
        (CLEAN.assign(known=CLEAN.town), [], "--positive"),
        (CLEAN.assign(Score=1), [], "column 'Score'"),
        (CLEAN[["id", "known"]], [], "No column is left"),
        (CLEAN, ["-o", "./bad.csv"], "would overwrite"),
        (CLEAN, ["--report", "bad.csv"], "would overwrite"),
        (CLEAN, ["-o", "out.doc"], "format"),
        (CLEAN, ["--summary", "bad.csv"], "would overwrite"),
        (CLEAN, ["--top", "0"], "such as 100"),
        (CLEAN, ["--negative", "yes", "--positive", "Yes"], "cannot mark both"),
        (CLEAN, ["--negative", "nope"], "no negatives"),
        (CLEAN, ["--precision", "0.9"], "have some rows checked (--check 100)"),
        (CLEAN, ["--recall", "0.9"], "--labelling random"),
        (CLEAN, ["--method", "ptan", "--recall", "0.9"], "ptan sets its own threshold"),
        (CLEAN, ["--prior", "20"], "between 0 and 1"),
        (CLEAN, ["--method", "ptn"], "Did you mean 'ptan'?"),
        (CLEAN, ["--method", "optimal"], "true class"),
        (CLEAN, ["--method", "ptan", "--text", "town"], "cannot read the free text in 'town'"),
        (CLEAN, [*QUICK, "--text", "town"], "cannot read the free text in 'town'"),
        (CLEAN, ["--positives", "in.csv"], "Give TABLE with --label COLUMN, or else"),
        (CLEAN, ["--score", "gone.csv"], "no file gone.csv"),
        (CLEAN, [*QUICK, "--report", "in.csv/report.html"], "Cannot write in.csv/report.html"),
    ],
)
def test_a_fault_gets_one_line_and_leaves_nothing(folder, capsys, frame, options, message):
    frame.to_csv("bad.csv", index=False)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert main(arguments("bad.csv", options)) == 1
    lines = capsys.readouterr().err.splitlines()
    (complaint,) = [line for line in lines if not line.startswith("  ...")]  # those show progress
    assert message in complaint
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_an_interrupted_write_keeps_the_old_output(folder, monkeypatch):
    def interrupted(frame, name, scratch):
        scratch.write_text("half")
        raise KeyboardInterrupt

    (folder / "out.csv").write_text("old")
    monkeypatch.setattr(output, "write_table", interrupted)
    assert main(["rank", "in.csv", "--label", "known", "-o", "out.csv", *QUICK]) == 130
    assert sorted(path.name for path in folder.iterdir()) == ["in.csv", "out.csv"]
    assert (folder / "out.csv").read_text() == "old"


def test_a_further_table_is_scored_in_one_pass(monkeypatch):
    rows_scored = []
    score_samples = AutoPUClassifier.score_samples

    def counted(self, X):
        rows_scored.append(len(X))
        return score_samples(self, X)

    monkeypatch.setattr(AutoPUClassifier, "score_samples", counted)
    CLEAN.iloc[:7].to_csv("new.csv", index=False)
    rank(*QUICK, "--score", "new.csv")
    assert rows_scored == [7]


def test_control_characters_do_not_reach_the_terminal(capsys):
    CLEAN.rename(columns={"town": "to\x1bwn"}).to_csv("odd.csv", index=False)
    rank(*QUICK, table="odd.csv")
    assert r"to\x1bwn" in capsys.readouterr().out


def test_help_imports_nothing_heavy():
    code = "import sys, posonly.cli as c; c._parser().format_help(); print('numpy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


def test_init_overwrites_nothing(folder):
    assert main(["init", "work"]) == 0
    (folder / "work/config.yaml").write_text("mine")
    assert main(["init", "work"]) == 1
    assert (folder / "work/config.yaml").read_text() == "mine"


def test_upgrade_prints_what_was_done(monkeypatch, capsys):
    def upgrade_workspace(folder):
        return [f"Replaced {folder / 'Snakefile'}.", "Kept the config."]

    monkeypatch.setattr("posonly.migration.upgrade_workspace", upgrade_workspace)
    assert main(["upgrade", "work"]) == 0
    assert capsys.readouterr().out == "Replaced work/Snakefile.\nKept the config.\n"


def test_a_class_that_predicts_margins_has_its_threshold_at_zero(tmp_path):
    (tmp_path / "in.csv").write_text(CSV)
    files = [str(tmp_path / "in.csv"), "-o", str(tmp_path / "out.csv")]
    assert main(["rank", *files, "--label", "known", "--method", "sklearn.linear_model:Ridge"]) == 0
    assert set(pd.read_csv(tmp_path / "out.csv").predicted) == {0, 1}
