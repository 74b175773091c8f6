"""Exports on their way out and back."""

from pathlib import Path

import pytest
from reviewer import read

from posonly import Review
from posonly.ranking import output


@pytest.fixture
def export(run):
    run.start()
    run.hand_in(run.sheet("-n 40 --goal count"))
    return run.exported().set_index("id", drop=False)


def first(export, status):
    return export.index[export["status"] == status][0]


def edited(export, name, **cells):
    export = export.copy()
    export.loc[name, list(cells)] = list(cells.values())
    return export


def test_no_command_overwrites_an_export(run, export):
    Path("rev-table.csv").write_text("typed in")
    assert "Wrote rev-table-2.csv" in run("export rev")
    for command in ("export rev -o", "score rev in.csv -o", "status rev --summary"):
        assert "name a new file" in run.refused(f"{command} rev-table.csv")
    assert Path("rev-table.csv").read_text() == "typed in"


@pytest.mark.parametrize("columns", [slice(None), ["id", "decision"]])
def test_an_unedited_export_adds_nothing(run, export, columns):
    old = export.loc[:, columns]
    assert "Stored 0 answers; the review had 40 already" in run.hand_in(old, name="old.csv")
    name = first(export, "refuted")
    run(f"answer rev --row {name} yes")
    assert f"({name}), the file has an earlier decision" in run.hand_in(old, name="old.csv")
    assert run.statuses()[name] == "confirmed"
    assert run.n_answers() == 41


def test_a_changed_decision_changes_the_answer(run, export):
    name = first(export, "refuted")
    changed = edited(export, name, decision="yes")
    assert f"changed for 1 row ({name})" in run.hand_in(changed, name="one.csv")
    assert run.statuses()[name] == "confirmed"

    back = edited(run.exported().set_index("id", drop=False), name, decision="no")
    assert f"changed for 1 row ({name})" in run.hand_in(back, name="two.csv")
    run.hand_in(changed, name="one.csv")
    assert run.statuses()[name] == "refuted"


def test_two_who_decide_an_unread_row_may_disagree(run, export):
    name = first(export, "candidate")
    run.hand_in(edited(export, name, decision="yes"), name="one.csv")
    printed = run.hand_in(edited(export, name, decision="no"), name="two.csv")
    assert f"People disagree on 1 row ({name}). A disputed row counts as unsure." in printed
    assert "Stored 0 answers" in run.hand_in(run.exported(), name="three.csv")


def test_a_new_note_is_kept(run, export):
    name = first(export, "refuted")
    noted = edited(export, name, note="rang them")
    assert "Stored 1 answer;" in run.hand_in(noted, name="noted.csv")
    assert "Stored 0 answers" in run.hand_in(noted, name="noted.csv")
    row = Review.open("rev").ranking().loc[name]
    assert (row["status"], row["note"]) == ("refuted", "rang them")


def test_an_export_may_be_a_shortlist(run, export):
    export.query("status == 'candidate'")[:50].to_excel("list.xlsx", index=False)
    run("next rev -n 10 --goal precision --shortlist list.xlsx -o sheet-2.csv")
    assert len(Review.open("rev").shortlist()) == 50
    assert len(read("sheet-2.csv")) == 10


def test_an_interrupted_export_leaves_no_file(run, export, monkeypatch):
    def interrupted(frame, path, scratch):
        scratch.write_text("half")
        raise KeyboardInterrupt

    before = set(Path().iterdir())
    monkeypatch.setattr(output, "write_table", interrupted)
    run("export rev", status=130)
    assert set(Path().iterdir()) == before
