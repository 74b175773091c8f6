"""Which row the page shows next, and what becomes of an answer that is given on it."""

from typing import NamedTuple

import numpy as np

from posonly._utils.errors import InputError
from posonly.review import rounds
from posonly.review.answers import Given
from posonly.review.folder import AnswerRecord
from posonly.review.goals import FIND
from posonly.review.page.cards import Cards
from posonly.review.page.learner import Learner, Lesson
from posonly.review.records import WITHDRAWN, outcome, standing
from posonly.review.session import Session
from posonly.review.state import Drawn, State
from posonly.review.updating import THE_TABLE

# An answer bears this name if its row got another while it was on the screen. So both are kept.
MEANWHILE = "the page"

_MOST_UNDONE = 1000  # answers that are looked through, for the last one of the page


class Shown(NamedTuple):
    """A row as it was on the screen. The page sends this back with an answer."""

    row: int
    seal: str  # of the review, and of the row's cells
    latest_answer: int


class Desk:
    """One person's use of a review. It keeps nothing that the folder does not have.

    So any number of tabs may share it, commands may run beside it, and it may be killed.
    """

    def __init__(self, session: Session, who: str) -> None:
        self.session = session
        self.who = who.strip()
        self._cards = Cards(session, session.state())
        self.learner = Learner(session)

    def cards(self, state: State) -> Cards:
        cards = self._cards
        if cards.table is not state.table:
            cards = self._cards = Cards(self.session, state)
        return cards

    def next_row(self, goal: str) -> int | None:
        """Return None if no row waits for that goal, or the model has yet to pick one."""
        if goal != FIND:
            offer, _ = rounds.waiting(self.session.state(), goal, 1)
            return _first(offer.rows)
        folder = self.session.folder
        with folder.writing():
            state = self.session.state()
            lesson = self.learner.lesson
            if lesson is None or lesson.state.table is not state.table:
                return None
            if (row := _left_on_the_screen(state)) is not None:
                return row
            picks = lesson.picks.first_among(state.unread)
            return _first(rounds.for_finding(folder, state, picks).rows)

    def hints_for(self, row: int, state: State) -> Lesson | None:
        """The model says nothing on a row that was drawn at random, since that would sway."""
        lesson = self.learner.lesson
        if lesson is None or lesson.state.table is not state.table or not state.unread[row]:
            return None
        return None if state.waits_for_a_check(row) or was_picked_at_random(row, state) else lesson

    def answer(self, shown: Shown, answer: str, note: str = "") -> bool:
        """It is on the disk when this returns. Return whether the row now has that answer."""
        with self.session.folder.writing():
            state = self.session.state()
            self._check_is_the_row(shown, state)
            earlier = self.answers_of(shown.row)
            has_news = state.latest_answer[shown.row] != shown.latest_answer
            if has_news and _is_sent_again(Given(shown.row, answer, note, self.who), earlier):
                return True
            if has_news and answer == WITHDRAWN:
                raise InputError("The row has had another answer since. Reload, to see that first.")
            who = self.who or (MEANWHILE if has_news and standing(earlier) else "")
            self.session.answer([Given(shown.row, answer, note, who)], yielding=THE_TABLE)
        self.session.state()
        return outcome(self.answers_of(shown.row)) == answer

    def _check_is_the_row(self, shown: Shown, state: State) -> None:
        is_a_row = 0 <= shown.row < len(state.table)
        if not is_a_row or self.cards(state).seal(shown.row) != shown.seal:
            raise InputError(
                "The row on the screen is not as the review has it. An update has changed it, or "
                "another review is served at this address now. Reload the page."
            )

    def shown(self, row: int, state: State) -> Shown:
        return Shown(row, self.cards(state).seal(row), int(state.latest_answer[row]))

    def answers_of(self, row: int, state: State | None = None) -> list[AnswerRecord]:
        """Return all that it has had, or had by that state."""
        answers = self.session.records.answers_of_row.get(row, [])
        return [each for each in answers if state is None or each.number <= state.last_answer]

    def last_answer(self, state: State, row: int | None) -> AnswerRecord | None:
        """Return this person's latest that stands, of that row or of any. Undo takes it back."""
        answers = self.session.records.answers[-_MOST_UNDONE:]
        for answer in reversed(answers if row is None else self.answers_of(row, state)):
            is_own = answer.who == self.who and not answer.source
            is_latest = answer.number == state.latest_answer[answer.row]
            if is_own and is_latest and answer.answer != WITHDRAWN:
                return answer
        return None


def was_picked_at_random(row: int, state: State) -> bool:
    """Was it last offered as a probe, in search of a kind of positive that has been missed?"""
    offers = (drawn for drawn in reversed(state.rounds_for(FIND)) if row in drawn.rows)
    drawn = next(offers, None)
    return drawn is not None and bool(drawn.chances[drawn.rows == row][0] > 0)


def round_of_check(row: int, state: State, goal: str) -> Drawn | None:
    return next((drawn for drawn in reversed(state.rounds_for(goal)) if row in drawn.rows), None)


def _left_on_the_screen(state: State) -> int | None:
    """The last row or group that was offered stays until it has its answers, whatever is learnt."""
    offers = state.rounds_for(FIND)
    if not offers or offers[-1].turns.any() or not state.is_current(offers[-1]):
        return None
    return _first(offers[-1].rows[state.unread[offers[-1].rows]])


def _is_sent_again(given: Given, earlier: list[AnswerRecord]) -> bool:
    """As when the reply to it was lost, or two tabs agree."""
    return bool(earlier) and given == Given(*earlier[-1][2:])


def _first(rows: np.ndarray) -> int | None:
    return int(rows[0]) if len(rows) else None
