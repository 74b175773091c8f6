"""A review's files through the command, and titles in what it shows."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from posonly import read_table
from posonly.cli import main
from posonly.files.ris import write_ris
from posonly.files.titles import cut_to, on_one_line, titles_of, width_of
from posonly.ranking.input import read_input
from posonly.ranking.request import Request

N_PAPERS = 120
N_SEEDS = 15
N_RELEVANT = 40  # the first ones
WORDS = ["survey", "model", "cohort", "trial", "method", "river", "market", "engine", "forest"]
TOPIC = ["insulin", "glucose", "pancreas", "fasting"]


def papers():
    rng = np.random.default_rng(0)
    rows = []
    for n in range(N_PAPERS):
        words = WORDS + TOPIC * 2 * (n < N_RELEVANT)
        title, abstract = (" ".join(rng.choice(words, size)) for size in (6, 15))
        rows.append({"id": f"R{n:03}", "title": title, "abstract": abstract})
    return pd.DataFrame(rows)


PAPERS = papers()
SEEDS, SEARCH = PAPERS[:N_SEEDS], PAPERS[N_SEEDS:]
KNOWN = PAPERS.assign(known=(PAPERS.index < N_SEEDS).astype(int))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, rows, template):
    records = (template.format(**row) for row in rows.to_dict("records"))
    Path(name).write_text("\n".join(records), "utf-8")


def rank(*arguments):
    assert main(["rank", *arguments]) == 0


def test_seeds_and_a_search_from_different_databases(capsys):
    write("seeds.nbib", SEEDS, "PMID- {id}\nTI  - {title}\nAB  - {abstract}\nSTAT- MEDLINE\n")
    write("search.ris", SEARCH, "TY  - JOUR\nT1  - {title}\nN2  - {abstract}\nAN  - {id}\nER  - \n")
    rank("--positives=seeds.nbib", "--unlabelled=search.ris", "-o", "ranked.ris")
    ranked = read_table("ranked.ris")
    assert sorted(ranked.title) == sorted(PAPERS.title)
    assert ranked.included.fillna(0).tolist() == KNOWN.known.tolist()
    is_relevant = ranked.AN[N_SEEDS:].str[1:].astype(int) < N_RELEVANT
    assert roc_auc_score(is_relevant, -is_relevant.index) > 0.95
    assert ranked.title[N_SEEDS] in capsys.readouterr().out


def test_decisions_are_the_label_and_survive_two_rounds():
    decisions = ["relevant"] * N_SEEDS + ["not_seen"] * (N_PAPERS - N_SEEDS - 10)
    write(
        "in.ris",
        PAPERS.assign(decision=decisions + ["irrelevant"] * 10),
        "TY  - JOUR\nID  - {id}\nTI  - {title}\nAB  - {abstract}\n"
        "N1  - ASReview_{decision}\nN1  - mine\nZZ  - a\nZZ  - b\nER  - \n",
    )
    rank("in.ris", "--label=included", "-o", "first.ris")
    rank("first.ris", "--label=included", "-o", "second.ris")
    before = read_table("in.ris")
    after = read_table("second.ris").sort_values("ID", ignore_index=True)
    assert after.drop(columns="notes").equals(before.drop(columns="notes"))
    assert after.notes.str.fullmatch(r"mine\nposonly: status \w+; score [\d.]+;.*").all()


def test_decisions_in_the_second_file_are_pointed_out(capsys):
    record = "TY  - JOUR\nTI  - {title}\nAB  - {abstract}\nN1  - {note}\nER  - \n"
    write("seeds.ris", SEEDS.assign(note=""), record)
    notes = np.where(SEARCH.index >= N_PAPERS - 4, "ASReview_irrelevant", "")
    write("search.ris", SEARCH.assign(note=notes), record)
    files = ["--positives=seeds.ris", "--unlabelled=search.ris", "-o", "out.csv"]
    rank(*files)
    said = capsys.readouterr().out
    assert "a decision on 4 records" in said
    assert said.count("--keep") == 1
    rank(*files, "--checked=included")
    assert "a decision on" not in capsys.readouterr().out
    assert (pd.read_csv("out.csv").status == "refuted").sum() == 4


def test_a_screened_file_gives_answers_and_short_keywords_are_text(capsys):
    record = "TY  - JOUR\nTI  - {title}\nAB  - {abstract}\nKW  - {id}\nN1  - {note}\nER  - \n"
    write("seeds.ris", SEEDS.assign(note=""), record)
    write("search.ris", SEARCH.assign(note=""), record)
    write("done.ris", SEARCH[-4:].assign(note="ASReview_irrelevant. Off topic"), record)
    rank("--positives=seeds.ris", "--unlabelled=search.ris", "--checked=done.ris", "-o", "out.csv")
    assert "keywords  free text" in capsys.readouterr().out
    assert (pd.read_csv("out.csv").status == "refuted").sum() == 4


def test_a_tables_unlabelled_zeros_are_no_decisions():
    KNOWN.rename(columns={"known": "included"}).to_csv("in.csv", index=False)
    rank("in.csv", "--label=included", "--top=7", "-o", "out.ris")
    ranked = read_table("out.ris")
    assert len(ranked) == 7
    assert ranked.included.isna().all()


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        (["abstract", "known"], ["-o", "out.ris"], "need a column 'title'"),
        (list(KNOWN), ["-o", "out.csv", "--check=5", "--check-output=c.ris"], "no place for"),
    ],
)
def test_what_ris_cannot_hold_is_refused_before_the_fit(capsys, columns, options, message):
    KNOWN[columns].to_csv("in.csv", index=False)
    assert main(["rank", "in.csv", "--label=known", *options]) == 1
    printed = capsys.readouterr()
    assert message in printed.err
    assert printed.out == ""


def test_titles_are_shown_as_text_within_the_terminal(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "70")
    KNOWN.assign(title="<b>\x1b[2J\n鰻の研究 " + PAPERS.title * 9).to_csv("in.csv", index=False)
    rank("in.csv", "--label=known", "-o", "out.csv", "--report=report.html")
    lines = capsys.readouterr().out.partition("Top candidates")[2].splitlines()[1:6]
    best = pd.read_csv("out.csv").query("status == 'candidate'").head(5)
    for line, name in zip(lines, best.id, strict=True):
        assert rf"{name}  <b>\x1b[2J 鰻の研究" in line
        assert line.endswith("...")
        assert 68 <= width_of(line) <= 70
    page = Path("report.html").read_text("utf-8")
    assert page.count('dir="auto">&lt;b&gt;') == 20


@pytest.mark.parametrize(
    "column", [{"Title": ["Mr", "Dr"] * 9}, {"subject": range(18)}, {"title": [""] * 18}]
)
def test_other_columns_of_that_name_hold_no_titles(column):
    assert titles_of(pd.DataFrame(column)) is None


def test_a_cut_goes_by_width_and_keeps_accents():
    assert cut_to("鰻" * 9, 10) == "鰻鰻鰻..."
    assert cut_to("e\u0301" * 9, 9) == "e\u0301" * 9
    assert cut_to("e\u0301" * 9, 5) == "e\u0301e\u0301..."


RECORD = "TY  - JOUR\nID  - {id}\nTI  - {title}\nAB  - {abstract}\nN1  - {note}\nER  - \n"
TWO_FILES = ["--positives=seeds.ris", "--unlabelled=search.ris", "-o", "out.ris"]


def marked(rows, last, others=""):
    """The last three records get one note, and the others another."""
    return rows.assign(note=[others] * (len(rows) - 3) + [last] * 3)


def read_two_files(**options):
    return read_input(Request([Path("seeds.ris"), Path("search.ris")], Path("o.csv"), **options))


def decisions_by_id(path):
    return read_table(path).set_index("ID").included.fillna(-1).sort_index()


@pytest.mark.parametrize("unlabelled", [["search.ris"], ["numbers.csv", "--id=ID"]])
@pytest.mark.parametrize("mark", ["irrelevant", "not_seen"])
def test_a_screened_file_is_no_file_of_positives(capsys, unlabelled, mark):
    write("seeds.ris", marked(SEEDS, f"ASReview_{mark}", "ASReview_relevant"), RECORD)
    write("search.ris", SEARCH.assign(note=""), RECORD)
    PAPERS[["id"]].assign(pages=PAPERS.index % 7).to_csv("numbers.csv", index=False)
    assert main(["rank", "--positives=seeds.ris", "--unlabelled", *unlabelled, "-o", "o.csv"]) == 1
    error = capsys.readouterr().err
    assert f"seeds.ris marks 3 records as {mark.replace('_', ' ')}" in error
    assert "--label included" in error


@pytest.mark.parametrize(
    ("last", "others"),
    [
        ("ASReview_not_seen", "ASReview_not_seen"),
        ("", "ASReview_relevant"),
        ("ASReview_not_seen ASReview_relevant", "ASReview_relevant"),
    ],
)
def test_seeds_need_no_decision(last, others):
    write("seeds.ris", marked(SEEDS, last, others), RECORD)
    write("search.ris", SEARCH.assign(note=""), RECORD)
    assert read_two_files().rows.labelled.sum() == N_SEEDS


def test_a_check_overrules_a_records_decision(capsys):
    notes = ["ASReview_relevant"] * N_SEEDS + ["ASReview_irrelevant"] * 2
    write("in.ris", PAPERS.assign(note=notes + [""] * (N_PAPERS - len(notes))), RECORD)
    write("done.ris", SEARCH[:1].assign(note="ASReview_relevant"), RECORD)
    rank("in.ris", "--label=included", "--checked=done.ris", "-o", "out.ris")
    assert "Read done.ris: 1 screened record; 1 yes" in capsys.readouterr().out
    assert decisions_by_id("out.ris")[N_SEEDS:][:3].tolist() == [1, 0, -1]


def test_a_copy_of_a_seed_is_relevant():
    write("seeds.ris", SEEDS.assign(note=""), RECORD)
    search = pd.concat([SEARCH, SEEDS[:1].assign(id="copy")])
    write("search.ris", search.assign(note="ASReview_not_seen"), RECORD)
    rank(*TWO_FILES)
    assert decisions_by_id("out.ris")["copy"] == 1


@pytest.mark.parametrize("name", ["included", "Included"])
def test_a_column_of_answers_becomes_decisions(name):
    answers = [""] * N_SEEDS + ["yes", "no", "maybe"]
    table = KNOWN.assign(**{name: answers + [""] * (N_PAPERS - len(answers))})
    table.to_csv("in.csv", index=False)
    rank("in.csv", "--label=known", "--checked=included", "-o", "out.ris")
    assert decisions_by_id("out.ris")[N_SEEDS - 1 :][:4].tolist() == [1, 1, 0, -1]
    assert Path("out.ris").read_text("utf-8").count(f"{name} (as typed): ") == 1


def test_a_further_tables_label_gives_decisions_as_the_first_does():
    KNOWN.rename(columns={"known": "Included"}).to_csv("in.csv", index=False)
    rank("in.csv", "--label=included", "--score=in.csv", "-o", "out.ris")
    for path in ("out.ris", "out-further.ris"):
        assert decisions_by_id(path).tolist() == KNOWN.known.replace(0, -1).tolist()


def test_a_table_of_seeds_may_spell_the_decision_otherwise(capsys):
    SEEDS.assign(Included="yes").to_csv("seeds.csv", index=False)
    write("search.ris", marked(SEARCH, "ASReview_irrelevant"), RECORD)
    files = ["--positives=seeds.csv", "--unlabelled=search.ris", "-o", "out.ris"]
    rank(*files)
    assert "a decision on 3 records" in capsys.readouterr().out
    assert decisions_by_id("out.ris").value_counts()[[1, 0]].tolist() == [N_SEEDS, 3]
    rank(*files, "--checked=included")
    assert "a decision on" not in capsys.readouterr().out


def test_text_that_no_seed_has_is_left_out():
    write("seeds.ris", SEEDS.assign(note="", abstract=""), RECORD)
    abstracts = SEARCH.abstract.where(SEARCH.index % 4 > 0, "")
    write("search.ris", SEARCH.assign(note="", abstract=abstracts), RECORD)
    data = read_two_files()
    assert list(data.features.X) == ["title"]
    assert "No known positive has any text in 'abstract'" in data.doubts[0]
    kept = read_two_files(keep=["abstract"])
    assert (list(kept.features.X), kept.doubts) == (["abstract", "title"], [])


@pytest.mark.parametrize(
    "note",
    [
        "mine\n{old}\nand more",
        "{old}\nmine\nand more",
        "mine\n<p>{old}</p>\nand more",
        "mine\nN1  - <p>{old}</p>\nN1  - and more",
    ],
)
def test_an_old_ranking_among_merged_notes_is_replaced(note):
    old = 'posonly: status candidate; score 0.1234; predicted 0; title has "river"'
    write("in.ris", SEEDS[:1].assign(note=note.format(old=old)), RECORD)
    with Path("out.ris").open("wb") as file:
        write_ris(read_table("in.ris").assign(posonly="status known"), file)
    assert on_one_line(read_table("out.ris").notes[0]) == "mine and more posonly: status known"
