"""RIS and MEDLINE in, and RIS out."""

import gzip

import pandas as pd
import pytest

from posonly import read_table
from posonly._utils.errors import InputError
from posonly.files.read import read_cells
from posonly.files.table import LIMITS, ReadOptions
from posonly.files.write import write_table

RIS = """\
TY  - JOUR
TI  - Eels, "elvers" and étangs
AU  - Author, A.
AU  - Author, B.
AB  - First paragraph.

UK - wide, a second one.
AB  - A second abstract.
KW  - eel
river
SP  - 12
ZZ  - an unknown tag
over two lines
ZZ  - and again
N1  - ASReview_relevant
N1  - Read twice
ER  -

TY  - CHAP
T1  - Owls
N2  - They fly.
A1  - Author, C.
SP  - e12-19
N1  - Borrowed. ASReview_irrelevant. Due in May
ER  -

TY  - JOUR
TI  - Bats
T1  - Fledermäuse
AB  - They hang.
N2  - Sie hängen.
N1  - <p>ASReview_not_seen</p>
ER  -

TY  - JOUR
TI  - Total recall in old cats
ER  -
"""

MEDLINE = """\
PMID- 101
OWN - NLM
IS  - 1234-5678 (Print)
IP  - 4
DP  - 2021 Dec
TI  - Eels in the rivers of the
      north.
LID - 10.5555/eel [doi]
AB  - They swim
      UP  - stream.
FAU - Author, Ann
AU  - Author A
MH  - *Eels/physiology
OT  - elvers

PMID- 102
OWN - NLM
BTI - A book of owls
AU  - Author B
"""


@pytest.fixture
def read(tmp_path):
    def write_and_read(content):
        (tmp_path / "in").write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_cells(tmp_path / "in", None, ReadOptions())

    return write_and_read


@pytest.fixture
def as_ris(tmp_path):
    def write(frame):
        write_table(frame, tmp_path / "out.ris", tmp_path / "out.ris")
        return (tmp_path / "out.ris").read_text("utf-8")

    return write


def values(table):
    return table.cells.to_dict("list")


def test_a_record_is_a_row_whichever_tags_it_uses(read):
    table = read(RIS)
    found = values(table)
    assert found["title"][1:] == ["Owls", "Bats", "Total recall in old cats"]
    assert found["abstract"][1:] == ["They fly.", "They hang.", ""]
    assert found["authors"][:2] == ["Author, A.\nAuthor, B.", "Author, C."]
    assert found["T1"] == ["", "", "Fledermäuse", ""]
    assert "UK" not in found
    assert table.cells.index.tolist() == [1, 19, 27, 35]
    assert set(found) - set(table.not_features) == {"title", "abstract", "keywords"}
    assert table.warnings == []


def test_decisions_leave_the_notes(read):
    found = values(read(RIS))
    assert found["included"] == [1, 0, None, None]
    assert found["notes"] == ["Read twice", "Borrowed. Due in May", "", ""]


def test_a_decision_among_the_keywords_is_not_learnt_from(read):
    found = values(read("TY  - JOUR\nKW  - eel\nKW  - ASReview_relevant\nER  - \n"))
    assert (found["keywords"], found["included"]) == (["eel"], [1])


def test_two_decisions_are_refused(read):
    with pytest.raises(InputError, match=r"record on line 1 .* both relevant and irrelevant"):
        read(RIS.replace("Read twice", "ASReview_irrelevant"))


SAVED_AS = {
    "with a mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.encode("utf-16"),
    "Windows": lambda text: text.replace("\n", "\r\n").encode("cp1252"),
    "old Mac": lambda text: text.replace("\n", "\r"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "a preamble": lambda text: f'Provider: A, B\nContent: text/plain; charset="utf-8"\n\n{text}',
    "numbered": lambda text: text.replace("TY  -", "7.\nTY  -"),
    "two spaces": lambda text: text.replace("  - ", "  -  "),
    "from a web page": lambda text: text.replace("  - ", "\xa0 \N{EN DASH}\xa0"),
    "no blank lines": lambda text: text.replace("ER  -\n\n", "ER  - \n"),
    "joined": lambda text: text.replace("ER  -\n\n", "ER  - \ufeff"),
    "no ends": lambda text: text.replace("ER  -\n", ""),
    "short ends": lambda text: text.replace("ER  -", "ER -"),
    "type second": lambda text: text.replace("TY  - CHAP\nT1  - Owls", "T1  - Owls\nTY  - CHAP"),
    "one space": lambda text: text.replace("TY  - CHAP\nT1  -", "TY - CHAP\nT1 -"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_every_saved_form_gives_the_same_records(read, form):
    assert values(read(SAVED_AS[form](RIS))) == values(read(RIS))


def test_a_file_that_may_be_cut_off_gets_a_warning(read):
    (warning,) = read(RIS.removesuffix("ER  -\n")).warnings
    assert "from line 35, has no ER line" in warning


def test_the_limit_is_on_records_and_not_lines(read, monkeypatch):
    monkeypatch.setitem(LIMITS, "rows", 4)
    assert len(read(RIS).cells) == 4


def test_a_table_with_a_record_in_a_cell_is_a_table(read):
    assert list(read('id,record\n1,"\nTY  - JOUR\nER  - "\n2,none\n').cells) == ["id", "record"]


def test_read_table_leaves_the_fields_as_text(tmp_path):
    (tmp_path / "in.ris").write_text(RIS, "utf-8")
    frame = read_table(tmp_path / "in.ris")
    assert frame.SP.dropna().tolist() == ["12", "e12-19"]
    assert frame.included.fillna(-1).tolist() == [1, 0, -1, -1]
    assert frame.abstract.isna().tolist() == [False, False, False, True]


def test_written_records_come_back_whole(read, as_ris):
    table = read(RIS)
    written = as_ris(table.cells)
    assert values(read(written)) == values(table)
    for lines in (
        "AB  - First paragraph.\n\n UK - wide, a second one.\nAB  - A second abstract.\n",
        "ZZ  - an unknown tag\nover two lines\nZZ  - and again\n",
        "N1  - ASReview_relevant\nN1  - Read twice\n",
    ):
        assert lines in written


def test_records_survive_a_trip_through_csv(read, as_ris):
    table = read(RIS)
    through_csv = read(table.cells.to_csv(index=False))
    assert as_ris(through_csv.cells) == as_ris(table.cells)


def test_a_table_becomes_records(read, as_ris):
    abstract = "One.\nER  - \nTY  - JOUR\nTwo."
    row = {"Title": "=1+1", "abstract": abstract, "Authors": "A, B; C, D", "BP": 120, "id": "07"}
    found = values(read(as_ris(pd.DataFrame([row]))))
    assert found["title"] == ["=1+1"]
    assert found["abstract"][0].split() == abstract.split()
    assert found["authors"] == ["A, B\nC, D"]
    assert (found["ID"], found["notes"]) == (["07"], ["BP: 120"])


@pytest.mark.parametrize("end", ["\n", "\r\n", " \n"])
def test_medline(read, end):
    found = values(read(MEDLINE.replace("\n", end)))
    assert found["title"] == ["Eels in the rivers of the north.", "A book of owls"]
    assert found["abstract"] == ["They swim UP  - stream.", ""]
    assert found["keywords"] == ["*Eels/physiology\nelvers", ""]
    assert found["authors"] == ["Author, Ann", "Author B"]
    assert found["pmid"] == ["101", "102"]
    assert found["TY"] == ["JOUR", "BOOK"]


def test_medline_is_written_with_the_tags_of_ris(read, as_ris):
    written = as_ris(read(MEDLINE).cells)
    for line in ("SN  - 1234-5678", "IS  - 4", "PY  - 2021", "DO  - 10.5555/eel", "AN  - 101"):
        assert f"\n{line}" in written
    assert "OWN: NLM" in written


def test_medline_records_that_run_together_are_refused(read):
    with pytest.raises(InputError, match=r"Line 16 .* a second title"):
        read(MEDLINE.replace("PMID- 102\nOWN - NLM\nBTI", "TI "))
