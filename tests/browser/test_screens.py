"""Every screen, with markup and other scripts in all that a user controls."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from axe_playwright_python.sync_playwright import Axe
from in_browser import Server, Tab

from posonly.cli import main

pytestmark = [pytest.mark.browser, pytest.mark.slow, pytest.mark.xdist_group("screens")]

# It would end a text area, a title, an attribute or a script. No page has an <i> of its own.
MARKUP = "\"'></textarea></title></script><i>{{7*7}}<img src=x onerror=alert(1)>"
NAME = "\"'><i>&amp;"  # a folder's cannot have a slash
TOPIC = ["ミツバチの巣", "花粉の採集", "خلية النحل", "حبوب اللقاح"]
OTHERS = [
    "河川の堆積物",
    "土壌の侵食",
    "渡り鳥の歌",
    "تآكل التربة",
    "هجرة الطيور",
    "מי הנהר",
    "והאדמה",
]
LAPTOP, TABLET = {"width": 1280, "height": 800}, {"width": 768, "height": 1024}
SERIOUS = ("serious", "critical")


def table():
    rng = np.random.default_rng(0)
    is_positive = np.arange(240) % 4 == 0

    def text(row, n_words):
        words = OTHERS + TOPIC * 2 * int(is_positive[row])
        in_its_script = [word for word in words if (word > "\u3000") == (row % 8 < 4)]
        return " ".join(rng.choice(in_its_script, n_words))

    return pd.DataFrame(
        {
            "id": [f"{NAME}{row}" for row in range(240)],
            "title": [f"{text(row, 4)} {row} {MARKUP}" for row in range(240)],
            f"text {MARKUP}": [f"{text(row, 60)} {MARKUP}" for row in range(240)],
            f"paid {NAME}": rng.lognormal(5 + 2 * is_positive).round(2),
            f"kind {MARKUP}": rng.choice([MARKUP, "القاهرة", "東京"], 240),
            "known": np.where(is_positive & (np.arange(240) < 80), "yes", ""),
        }
    )


class Inspector:
    """With POSONLY_TEST_PICTURES, it also saves each screen in that folder."""

    def __init__(self, tab):
        self._page = tab.page
        self.faults = []

    def __call__(self, name, *, quotes=MARKUP):
        page = self._page
        assert page.locator("i, img[src=x]").count() == 0, name
        assert quotes in page.evaluate("document.body.textContent"), name
        for size, scheme in [(TABLET, "dark"), (LAPTOP, "light")]:
            page.set_viewport_size(size)
            page.emulate_media(color_scheme=scheme)
            if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
                self.faults.append((name, scheme, "wider than the screen"))
            self.faults += [
                (name, scheme, fault["id"], fault["nodes"][0]["html"])
                for fault in Axe().run(page).response["violations"]
                if fault["impact"] in SERIOUS
            ]
            if pictures := os.environ.get("POSONLY_TEST_PICTURES"):
                page.screenshot(path=Path(pictures, f"{name}-{scheme}.png"))


@pytest.fixture
def reading(tmp_path):
    path = tmp_path / f"{NAME}.csv"
    table().to_csv(path, index=False)
    return [str(path), "--label", "known", "--id", "id", "--text", "title"]


def test_every_screen_shows_text_as_text_and_has_no_serious_fault(context, reading, tmp_path):
    folder = tmp_path / NAME
    assert main(["review", "start", *reading, str(folder), "--amount", f"paid {NAME}"]) == 0
    with Server(folder, "--who", MARKUP) as server:
        tab = Tab(context, server.origin)
        page, inspect = tab.page, Inspector(tab)
        inspect("refused", quotes="token")
        page.goto(server.address)
        for screen in ("Status", "History", "Search", "Export"):
            tab.follow(screen)
            inspect(f"empty-{screen}", quotes=NAME)

        tab.follow("Review").settle()
        page.fill("#keywords-for", f"ミツバチ, النحل, <i>, {MARKUP}")
        page.fill("#keywords-against", "土壌, التربة")
        page.get_by_text("Fields shown").click()
        tab.submit("Apply")
        page.fill("#note", f"שלום {MARKUP}")
        tab.press("Escape").press("y").press("z")
        assert page.input_value("#note") == f"שלום {MARKUP}"
        page.reload()
        directions = set()
        while len(directions) < 2:
            tab.verdict()
            direction = page.evaluate("getComputedStyle(document.querySelector('.text')).direction")
            if direction not in directions:
                assert "<i>" in page.locator("mark.for").all_inner_texts()
                inspect(f"row-{direction}")
            directions.add(direction)
            page.fill("#note", f"שלום {MARKUP}")
            tab.press("Escape").press("y")

        tab.follow("Total the amounts")
        page.fill("[name=n]", "6")
        tab.submit("Draw them")
        inspect("check")
        for key in "ynnuny":
            tab.press(key)
        inspect("checked", quotes=f"paid {NAME}")

        tab.follow("Status")
        page.get_by_label("Figures for each").select_option(f"kind {MARKUP}")
        with page.expect_navigation():
            page.get_by_role("button", name="Show").click()
        inspect("status")
        tab.follow("The report with these parts")
        inspect("report")
        page.go_back()
        tab.follow("History").search(MARKUP)
        inspect("history")
        assert "is now no" in tab.follow("Change").press("n").text("#saved")
        inspect("changed")
        tab.follow("Search").search("النحل")
        inspect("search")
        page.goto(f"{server.origin}/status?by={NAME.split('&')[0]}")
        inspect("error", quotes="<i>")
        tab.follow("Back to the review").follow("Find more").verdict()
    tab.press("y")
    inspect("lost", quotes="does not reply")
    assert inspect.faults == []


def test_the_report_of_a_ranking_does_too(context, reading, tmp_path):
    report = tmp_path / "report.html"
    outputs = ["-o", str(tmp_path / "ranked.csv"), "--report", str(report)]
    assert main(["rank", *reading, *outputs]) == 0
    inspect = Inspector(Tab(context, report.as_uri()))
    inspect("ranking")
    assert inspect.faults == []
