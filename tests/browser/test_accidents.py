"""Whatever happens, an answer that is shown as saved is stored, and on the row that was shown."""

import pytest
from in_browser import Server, Tab
from playwright.sync_api import expect
from reviewer import claims

from posonly import Review
from posonly.cli import main

pytestmark = [pytest.mark.browser, pytest.mark.slow, pytest.mark.xdist_group("accidents")]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("accidents") / "review"
    frame = claims().set_index("id")
    Review(frame.drop(columns=["known", "truth"]), frame["known"] == "yes", folder=path)
    return path


@pytest.fixture(scope="module")
def server(folder):
    with Server(folder) as server:
        yield server


@pytest.fixture
def tab(context, server):
    return Tab(context, server.address).settle()


@pytest.fixture
def stored(folder):
    """Return the answers that were stored since the test began."""
    review = Review.open(folder)
    n_before = len(review.history())
    return lambda: [tuple(line) for line in review.history()[["row", "answer"]][n_before:].values]


def test_a_key_that_is_held_answers_once(tab, stored):
    first = tab.heading
    for _ in range(10):
        tab.page.keyboard.down("n")
        tab.settle()
    unmarked = {"key": "n", "code": "KeyN", "repeat": False}  # as a remote desktop may send it
    tab.page.dispatch_event("body", "keydown", unmarked)
    tab.settle().page.keyboard.up("n")
    second = tab.heading
    tab.press("N")  # as with Caps Lock
    assert stored() == [(first, "no"), (second, "no")]


def test_keys_that_come_before_the_next_row_are_not_put_on_it(tab, stored):
    first = tab.heading
    held = []
    tab.page.route("**/answer", lambda route: held.append(route))
    for key in "ynuz":
        tab.page.keyboard.press(key)
    expect(tab.page.get_by_text("Saving…")).to_be_visible()
    assert "Saved" not in tab.text("main")
    while not held:
        tab.page.wait_for_timeout(10)
    held[0].continue_()
    assert tab.heading != first
    assert (len(held), stored()) == (1, [(first, "yes")])


def test_a_note_that_is_typed_outside_its_box_answers_nothing(tab, stored):
    tab.page.keyboard.type("only funny, not sure")
    assert "Press W first" in tab.settle().text("#problem")
    assert stored() == []


def test_a_slow_double_click_and_a_shortcut_of_the_browser_answer_nothing(tab, stored):
    first = tab.heading
    tab.page.get_by_role("button", name="No", exact=True).click()
    tab.settle().page.mouse.down(click_count=2)
    tab.page.mouse.up(click_count=2)
    tab.press("Control+y").press("Space").press("Enter")
    assert stored() == [(first, "no")]


def test_reloading_and_going_back_show_the_row_that_is_due(tab, stored):
    first = tab.heading
    second = tab.press("y").heading
    tab.page.reload()
    assert tab.heading == second
    tab.follow("History").follow("Review")
    third = tab.press("n").heading
    tab.page.go_back()
    tab.page.go_back()
    assert tab.heading == third
    assert tab.press("z").heading == second
    tab.press("u")
    assert stored() == [(first, "yes"), (second, "no"), (second, "withdrawn"), (second, "unsure")]


def test_two_tabs_keep_both_their_answers(context, tab, server, stored):
    other = Tab(context, server.origin)
    first = tab.heading
    assert other.heading == first
    second = tab.press("y").heading
    assert other.press("n").heading == first
    assert "both a yes and a no" in other.text("#work")
    assert other.press("n").heading == second
    tab.press("y")
    assert other.press("y").heading == tab.heading
    assert stored() == [(first, "yes"), (first, "no"), (first, "no"), (second, "yes")]


def test_commands_beside_the_page_do_not_move_its_answer(tab, folder, stored, tmp_path):
    shown = tab.heading
    other = next(row for row in Review.open(folder).next(2) if row != shown)
    assert main(["review", "next", str(folder), "-o", str(tmp_path / "sheet.csv")]) == 0
    assert main(["review", "answer", str(folder), "--row", other, "yes"]) == 0
    assert tab.press("n").heading not in (shown, other)
    assert stored() == [(other, "yes"), (shown, "no")]


def test_a_note_outlasts_an_undo_and_a_change_of_keywords(tab):
    second = tab.press("y").heading
    tab.page.fill("#note", "half a thought")
    tab.page.fill("#keywords-for", "north")
    tab.submit("Apply").press("z").press("y")
    assert (tab.heading, tab.page.input_value("#note")) == (second, "half a thought")


def test_a_lost_reply_is_not_called_saved_and_the_answer_counts_once(tab, stored):
    def lose(route):
        route.fetch()
        route.abort()

    first = tab.heading
    tab.page.route("**/answer", lose, times=1)
    assert tab.press("y").heading == first
    assert "may not be saved" in tab.text("#problem")
    assert tab.press("y").heading != first
    assert (tab.text("#problem"), stored()) == ("", [(first, "yes")])


def test_a_killed_server_loses_neither_an_answer_nor_a_note(context, folder, stored):
    with Server(folder) as server:
        tab = Tab(context, server.address)
        first = tab.heading
        second = tab.press("y").heading
    tab.page.fill("#note", "typed too late")
    tab.press("Escape").press("n")
    assert "may not be saved. The server does not reply" in tab.text("#problem")
    assert "Saved:" not in tab.text("main")
    assert (tab.heading, stored()) == (second, [(first, "yes")])

    with Server(folder, "--port", str(server.port)) as again:
        assert "Not saved. Open the whole address" in tab.press("n").text("#problem")
        assert Tab(context, again.address).heading == second
        tab.press("n")
    assert stored() == [(first, "yes"), (second, "no")]
    assert Review.open(folder).history()["note"].iloc[-1] == "typed too late"
