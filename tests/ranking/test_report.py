import hashlib
import json
import os
import re
import threading
from pathlib import Path

import pandas as pd
import pytest
from analyst import rank, table
from report_pages import Page
from reviewer import papers

from posonly import __version__
from posonly.cli import main
from posonly.ranking.provenance import without_folders

TABLE = table(300)
N_KNOWN = (TABLE["known"] == "yes").sum()
MARKUP = '<marquee onstart="x">'


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("in.csv", index=False)
    return tmp_path


def reported(capsys, *options):
    """Return the report, the summary and what was printed."""
    printed = rank(capsys, "--report=r.html", "--summary=s.json", *options)
    return Page.at("r.html"), json.loads(Path("s.json").read_text()), printed


def digest(name):
    return hashlib.sha256(Path(name).read_bytes()).hexdigest()


def test_checks_give_the_report_its_figures(capsys, folder):
    report, found, _ = reported(capsys, "--check=40")
    assert report.opening == [
        f"Of 300 rows, {N_KNOWN} are known positives, and the other {300 - N_KNOWN} were ranked by "
        "how likely they are to be positive too.",
        f"The top 10% of the ranking would have caught {found['known_in_top']['0.1']:.0%} of the "
        "known positives, though positives of another kind may rank lower.",
        "The table alone cannot say how many positives are hidden: that takes checks of rows drawn "
        "at random, or an assumption on how the known ones were chosen.",
        f"Look first at the best {found['predicted']} unchecked rows, above the threshold; how "
        "many of them are positive is not known.",
    ]
    assert "Horvitz" not in report.text
    assert "flow" not in report.tables

    sheet = pd.read_csv("out-checks.csv", dtype=str)
    sheet.assign(answer=["unsure", *sheet["truth"][1:]]).to_csv("done.csv", index=False)
    n_yes = sheet["truth"][1:].isin(["1", "True"]).sum()
    report, found, printed = reported(capsys, f"--checked={folder}/done.csv")
    assert report.opening[0].endswith(f"confirmed {n_yes} and refuted {39 - n_yes}.")
    count = "{value:.0f} (interval {low:.0f} to {high:.0f})".format(**found["count"])
    assert report.opening[2] == (
        f"Going by 40 planned checks, the number of positives outside the known ones is {count}, "
        "the confirmed included."
    )
    precision = "{value:.0%} (interval {low:.0%} to {high:.0%})".format(**found["precision"])
    assert f"{precision} of them are positive" in report.opening[3]
    size = f"40 of {300 - N_KNOWN} open rows"
    assert ["Round 1", size, str(n_yes), str(39 - n_yes), "1"] in report.tables[None]
    assert "Horvitz and Thompson" in report.method
    for fact in (digest("in.csv"), digest("done.csv"), "--checked=done.csv", __version__):
        assert fact in report.text
    assert folder.name not in report.text
    for line in re.findall(r"(?m)^(?:Method|Measured|Estimated|The checks).*", printed):
        assert line in report.text


@pytest.mark.parametrize(
    ("option", "basis"),
    [
        ("--labelling=random", "If the known positives are a random sample of all positives, "),
        ("--prior=0.3", "If the prior that was given is right, "),
    ],
)
def test_an_assumed_count_comes_after_its_assumption(capsys, option, basis):
    report, found, _ = reported(capsys, option)
    assert report.opening[2].startswith(basis)
    assert f" {found['count']['value']:.0f}" in report.opening[2]
    assert f"hold only if {found['assumption']}." in report.method
    assert "--" not in " ".join(report.opening)


def test_what_people_typed_stays_text(folder):
    frame = TABLE.assign(id=MARKUP + TABLE["id"], b=["<LOD", *TABLE["b"][1:]])
    file = folder / f"{MARKUP}.csv"
    frame.rename(columns={"a": f"{MARKUP}a"}).to_csv(file, index=False)
    options = ["--label=known", "--id=id", "--ignore=truth", "--method=auto-bayes"]
    assert main(["rank", str(file), *options, f"-o{folder}/out.csv", "--report=r.html"]) == 0
    report = Page.at("r.html")
    report.assert_stands_alone()
    assert report.tables["rows"][0][0].startswith(MARKUP)
    assert f"{MARKUP}a is high" in report.text
    assert f"In {MARKUP}.csv, '<LOD'" in report.paragraphs["warning"][0]
    assert folder.name not in report.text


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs a named pipe")
def test_a_pipe_has_the_checksum_of_its_cells(capsys):
    Path("in.csv").rename("file.csv")
    os.mkfifo("in.csv")
    content = Path("file.csv").read_bytes()
    threading.Thread(target=Path("in.csv").write_bytes, args=[content], daemon=True).start()
    report, _, _ = reported(capsys)
    assert "read from a pipe" in report.text
    assert digest("file.csv") in report.text


def test_prisma_counts_the_records_that_both_files_have():
    records = papers(80)
    Path("known.ris").write_text("".join(records[:30:5]))
    Path("search.ris").write_text("".join(records))
    files = ["--positives=known.ris", "--unlabelled=search.ris", "-o=out.csv", "--report=r.html"]
    assert main(["rank", *files]) == 0
    report = Page.at("r.html")
    assert report.flow == [80, 6, 74, 0, 0, 0, 0, 6]
    assert "automation tools" not in report.text


def test_only_the_named_paths_lose_their_folders():
    command = "posonly rank /a/in.csv --missing n/a --report=/a/r.html -o/a/o.csv 'b c/d e.csv' ."
    paths = list(map(Path, ["/a/in.csv", "/a/r.html", "/a/o.csv", "b c/d e.csv", "."]))
    assert without_folders(command, paths) == (
        "posonly rank in.csv --missing n/a --report=r.html -oo.csv 'd e.csv' ."
    )
