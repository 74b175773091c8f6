"""Which row the page shows next, and what becomes of an answer that is given on it."""

from typing import NamedTuple

import numpy as np

from posonly._utils.errors import InputError
from posonly._utils.io import digest
from posonly.review import rounds
from posonly.review.answers import Given
from posonly.review.folder import AnswerRecord
from posonly.review.goals import FIND
from posonly.review.listings import notes_of
from posonly.review.page.cards import Cards
from posonly.review.page.learner import Fit, Learner
from posonly.review.records import WITHDRAWN, is_disputed, outcome, standing
from posonly.review.session import Session
from posonly.review.state import State
from posonly.review.updating import THE_TABLE

# An answer bears this name if its row got another while it was on the screen. So both are kept.
MEANWHILE = "the page"

_SOURCE = "the page, after answer "  # and the number of the row's last one


class Shown(NamedTuple):
    """A row as it was on the screen. The page sends this back with an answer."""

    review: str  # a digest of its ID and its folder, since a copy has the same ID
    row: int
    cells: str  # a digest of them
    latest_answer: int


class Said(NamedTuple):
    """What the table and the readers say of a row."""

    is_known: bool
    is_gone: bool
    answers: list[AnswerRecord]  # all that it has had
    outcome: str | None
    is_disputed: bool
    note: str
    who: str
    time: str | None


def said_of(row: int, state: State) -> Said:
    answers = state.answers_of(row)
    return Said(
        is_known=state.table.known[row],
        is_gone=not state.table.present[row],
        answers=answers,
        outcome=outcome(answers),
        is_disputed=is_disputed(answers),
        note=notes_of(answers),
        who=", ".join(filter(None, standing(answers))),
        time=answers[-1].time if answers else None,
    )


class Desk:
    """One person's use of a review. It keeps nothing that the folder does not have.

    So any number of tabs may share it, commands may run beside it, and it may be killed.
    """

    def __init__(self, session: Session, who: str) -> None:
        self.session = session
        self.who = who.strip()
        self._review = digest([session.settings.id, str(session.folder.path)])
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
            fit = self.learner.fit
            if fit is None or fit.state.table is not state.table:
                return None
            # A row that was on the screen, or was undone, comes again whatever has been learnt.
            if len(due := state.offered_singly):
                return int(due[0])
            picks = fit.picks.first_among(state.unread)
            return _first(rounds.for_finding(folder, state, picks).rows)

    def hints_for(self, row: int, state: State) -> Fit | None:
        """The model says nothing on a row that was drawn at random, since that would sway."""
        fit = self.learner.fit
        if fit is None or fit.state.table is not state.table or not state.unread[row]:
            return None
        return None if state.awaits_a_check[row] or state.was_last_a_probe(row) else fit

    def answer(self, shown: Shown, answer: str, note: str = "") -> None:
        """It is on the disk when this returns."""
        with self.session.folder.writing():
            state = self.session.state()
            self._check_is_the_row(shown, state)
            earlier = state.answers_of(shown.row)
            latest = state.latest_answer[shown.row]
            has_news = latest != shown.latest_answer
            own = self.own_latest(shown.row, state)
            if has_news and own is not None and (own.answer, own.note) == (answer, note):
                return  # the reply to it was lost, or two tabs agree
            if answer == WITHDRAWN and (has_news or not self.can_withdraw(earlier)):
                raise InputError("The row has had another answer since. Reload, to see that first.")
            who = self.who or (MEANWHILE if has_news and standing(earlier) else "")
            given = Given(shown.row, answer, note, who, f"{_SOURCE}{latest}")
            self.session.answer([given], yielding=THE_TABLE)

    def _check_is_the_row(self, shown: Shown, state: State) -> None:
        if shown.review != self._review or not 0 <= shown.row < len(state.table):
            raise InputError("This tab is of another review than the one that is served here now.")
        if shown.cells != self.cards(state).digest(shown.row):
            raise InputError(
                "An update has changed this row since it was shown. Copy any note, and reload the "
                "page. The row will come again in its turn."
            )

    def shown(self, row: int, state: State) -> Shown:
        return Shown(
            self._review, row, self.cards(state).digest(row), int(state.latest_answer[row])
        )

    def can_withdraw(self, answers: list[AnswerRecord]) -> bool:
        """A reader with a name can withdraw only their own."""
        return self.who in standing(answers) if self.who else bool(standing(answers))

    def own_latest(self, row: int, state: State) -> AnswerRecord | None:
        """Return the row's latest answer, if this reader gave it on the page."""
        return next(filter(self._is_own, state.answers_of(row)[-1:]), None)

    def last_to_undo(self, state: State, goal: str) -> AnswerRecord | None:
        """Return this reader's latest on a row that the page offered for that goal."""
        numbers = {drawn.record.number for drawn in state.rounds_for(goal)}
        for answer in filter(self._is_own, reversed(state.answers)):
            if state.round_of_answer[answer.row] in numbers and can_be_undone(answer, state):
                return answer
        return None

    def _is_own(self, answer: AnswerRecord) -> bool:
        names = [self.who] if self.who else ["", MEANWHILE]
        return answer.source.startswith(_SOURCE) and answer.who in names


def can_be_undone(answer: AnswerRecord, state: State) -> bool:
    """An undo leaves the row unread, so it is only for an answer that replaced none."""
    *before, last = state.answers_of(answer.row)
    replaced_the_tables = bool(before) and before[-1].who == THE_TABLE
    is_first = not standing(before) and not replaced_the_tables
    return last == answer and answer.answer != WITHDRAWN and is_first


def _first(rows: np.ndarray) -> int | None:
    return int(rows[0]) if len(rows) else None
