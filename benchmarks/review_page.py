"""How long a person waits on the review's page, in Chromium.

For an answer, that is from the key to the frame that shows the next row. Keys come sooner than
anyone could read, so the model is nearly always relearning. The peer waits for the model, as
`answer` and then `next(1)` do in Python. For a list, it is from the request to the loaded page,
and the peer is a search of the same cells by pandas. It needs reviews/ and money/ under
POSONLY_DATA.

    python benchmarks/review_page.py
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import seconds, show
from playwright.sync_api import sync_playwright
from review_speed import abstracts, sales

from posonly import Review

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from in_browser import KEYS, Server, Tab, launch

N_ANSWERS = 200
N_PEER_TURNS = 7
N_LOADS = 5
LONGEST_PAUSE_MS = 200  # between a row and its key
WANTED_MS = 150
CASES = [  # the table, its rows, how many of them were read before, and the goal
    (abstracts, 5_000, 0, "find"),
    (abstracts, 5_000, 2_500, "find"),
    (abstracts, 5_000, 2_500, "count"),
    (sales, 400_000, 20_000, "find"),
]
LISTS = ["/search?q=p545", "/search?q=p1+100", "/history", "/history?q=p545", "/history?page=300"]

TIMER = """
window.waits = [];
addEventListener("keydown", (event) => {
  const before = document.getElementById("work").dataset.row;
  const isLearning = document.querySelector("[data-pending]") !== null;
  const observer = new MutationObserver(() => {
    if ([before, undefined].includes(document.getElementById("work").dataset.row)) return;
    observer.disconnect();
    // A task that is queued during a frame runs once that has been painted.
    setTimeout(() => waits.push([performance.now() - event.timeStamp, isLearning]));
  });
  observer.observe(document.body, { childList: true, subtree: true });
}, true);
"""


def started(folder, make, n_rows, n_read):
    """The page makes a round of each row, so the first 2,500 are offered one by one here too."""
    X, s, y = make(n_rows)
    review = Review(X, s, folder=folder, random_state=0)
    if n_read:
        read = review.next(n_read)
        with review._session.folder.writing():
            for row in read[:2500]:
                review._session.folder.add_round("find", [(0, row, None)])
        review.answer(read, y[read])
    return review, X, y


def answers(tab, y, goal):
    if goal != "find":
        tab.page.goto(tab.page.url.replace("find", goal))
        tab.page.fill("[name=n]", str(N_ANSWERS + 1))
        tab.submit("Draw them")
    tab.settle().page.evaluate(TIMER)
    for pause in np.random.default_rng(0).uniform(0, LONGEST_PAUSE_MS, N_ANSWERS):
        row = int(tab.page.input_value("#answering [name=row]"))
        tab.page.wait_for_timeout(pause)
        tab.press(KEYS[y[row]])
    tab.page.wait_for_function(f"() => waits.length == {N_ANSWERS}")
    waits, is_learning = np.array(tab.page.evaluate("waits")).T
    return {
        "while relearning": is_learning.mean() if goal == "find" else np.nan,
        "median ms": np.median(waits),
        "95th ms": np.quantile(waits, 0.95),
        "slowest ms": waits.max(),
        f"within {WANTED_MS} ms": (waits <= WANTED_MS).mean(),
    }


def lists(tab, origin, X):
    def search():
        return X.astype(str).apply(lambda cells: cells.str.contains("p545", case=False))

    peer = seconds(search)
    for address in LISTS:
        times = [seconds(lambda: tab.page.goto(origin + address)) for _ in range(N_LOADS)]  # noqa: B023
        again = np.median(times[1:])
        yield {
            "list": address,
            "first ms": 1000 * times[0],
            "again ms": 1000 * again,
            "again ÷ peer": again / peer,
        }


def measure(browser, make, n_rows, n_read, goal):
    with tempfile.TemporaryDirectory() as scratch:
        review, X, y = started(Path(scratch, "review"), make, n_rows, n_read)
        with Server(Path(scratch, "review")) as server:
            tab = Tab(browser.new_context(), server.address)
            row = {"table": make.__name__, "rows": n_rows, "read": n_read, "goal": goal}
            row |= answers(tab, y, goal)
            loads = list(lists(tab, server.origin, X)) if make is sales else []
            tab.page.close()

        def turn():
            rows = review.next(1, goal)
            review.answer(rows, y[rows])

        peer = np.median([seconds(turn) for _ in range(N_PEER_TURNS)])
    return row | {"median ÷ peer": row["median ms"] / 1000 / peer}, loads


if __name__ == "__main__":
    with sync_playwright() as playwright:
        browser = launch(playwright)
        rows, loads = zip(*(measure(browser, *case) for case in CASES), strict=True)
    show(pd.DataFrame(rows), digits=2)
    show(pd.DataFrame(loads[-1]), digits=2)
