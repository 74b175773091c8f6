"""From a file to a result, as a new user would, with the installed command and the keyboard."""

import json
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from in_browser import KEYS, POSONLY, Server, Tab
from reviewer import papers
from workspaces import ROOT

pytestmark = [pytest.mark.browser, pytest.mark.slow, pytest.mark.xdist_group("journeys")]


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def command(line):
    return subprocess.check_output([POSONLY, "review", *line.split()], text=True)


def summary(line):
    command(f"status {line} --summary status.json")
    return json.loads(Path("status.json").read_text())


def test_papers_are_screened_until_the_page_says_stop(context, tmp_path):
    records = papers(100)
    for number in (0, 5, 10):
        records[number] = records[number].replace("ER  -", "N1  - ASReview_relevant\nER  -")
    Path("search.ris").write_text("".join(records))
    command("start search.ris papers --label included")

    with Server(tmp_path / "papers") as server:
        tab = Tab(context, server.address).follow("Status")
        tab.page.get_by_label("I want to find").press("Control+a")
        tab.page.keyboard.type("80\n")
        tab.settle().follow("Review")
        tab.press("w").page.keyboard.type("yes, unusually nice")  # none of these keys answers
        tab.press("Escape")
        answers = {}
        while "You can stop" not in (said := tab.verdict()):
            number = int(tab.heading.split()[1].rstrip(":"))
            assert number not in answers
            answers[number] = number % 5 == 0
            tab.press(KEYS[answers[number]])
        tab.follow("Export the decisions")
        with tab.page.expect_download() as download:
            tab.page.get_by_role("button", name="Download").press("Enter")
        exported = Path(download.value.path()).read_text()
        status = tab.follow("Status").text("main")

    assert sum(answers.values()) == 17
    assert len(answers) < 75
    found = summary("papers --recall 0.8")
    assert found["can_stop"]
    assert found["reason"] in said
    assert found["rows"]["confirmed"] + found["rows"]["refuted"] == len(answers)
    assert f"Recall {found['recall']['value']:.0%} interval" in status
    command("export papers")
    assert exported == Path("papers-table.ris").read_text()
    records = exported.split("ER  -")
    for number, is_relevant in answers.items():
        assert f"ASReview_{'relevant' if is_relevant else 'irrelevant'}" in records[number]
    assert "yes, unusually nice" in records[next(iter(answers))]


def test_claims_are_checked_for_a_total_and_a_report(context, tmp_path):
    is_fraud = np.random.default_rng(0).random(4000) < 0.15  # as the tutorial makes them
    shutil.copy(ROOT / "examples/claims.csv", tmp_path)
    command("start claims.csv audit --label caught --id claim --amount amount")

    with Server(tmp_path / "audit") as server:
        tab = Tab(context, server.address).settle().follow("Total the amounts")
        tab.page.get_by_label("Checks").press("Control+a")
        tab.page.keyboard.type("30\n")
        for _ in range(30):
            assert "score" not in tab.settle().text("#work")
            tab.press(KEYS[is_fraud[int(tab.heading[1:])]])
        shown = tab.text("#work")
        report = tab.follow("report").text("body")

    total = summary("audit --report report.html")["total"]
    assert total["low"] < 776_000 < total["high"]
    assert "{low:,.0f} to {high:,.0f}".format(**total) in shown
    assert all(f"{end:,.0f}" in text for end in total.values() for text in (shown, report))
    from_the_command = Tab(context, (tmp_path / "report.html").as_uri()).text("body")
    assert from_the_command.split("Appendix")[0] == report.split("Appendix")[0]


def test_the_browser_is_given_a_private_file_and_no_token(context, tmp_path):
    shutil.copy(ROOT / "examples/claims.csv", tmp_path)
    command("start claims.csv audit --label caught --id claim")
    opener, arguments = tmp_path / "opener", tmp_path / "arguments"
    opener.write_text('#!/bin/sh\nprintf %s "$*" >partial && mv partial arguments\n')
    opener.chmod(0o755)

    with Server(tmp_path / "audit", env={"BROWSER": str(opener)}) as server:
        deadline = time.monotonic() + 60
        while not arguments.exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        file = Path(arguments.read_text().removeprefix("file://"))
        assert (file.stat().st_mode | file.parent.stat().st_mode) & 0o077 == 0
        assert server.address.split("=")[1] not in arguments.read_text()

        assert "private" in Tab(context, server.origin).text("h1")
        tab = Tab(context, file.as_uri())
        assert tab.heading.startswith("C")
        assert "token" not in tab.page.url
        assert tab.page.evaluate("document.cookie") == ""

        server.process.send_signal(signal.SIGTERM)
        assert server.process.wait(60) == 0
        assert "Stopped." in server.process.stdout.read()
    assert not file.exists()
