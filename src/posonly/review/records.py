"""Reading a folder's records, and what each row's answers come to."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy import sparse

from posonly.review.folder import AnswerRecord, Folder, Version
from posonly.review.goals import FIND
from posonly.review.state import Drawn, Log, Outcomes, State
from posonly.review.table import Table

YES = "yes"
NO = "no"
UNSURE = "unsure"
WITHDRAWN = "withdrawn"

_CLASSES = {YES: 1.0, NO: 0.0}


def word_of(value: float) -> str:
    """Return the answer for 1, 0 or NaN."""
    return {1.0: YES, 0.0: NO}.get(value, UNSURE)


def standing(answers: Sequence[AnswerRecord]) -> dict[str, AnswerRecord]:
    """Return each person's last word on one row. One that bears no name replaces them all."""
    by_person: dict[str, AnswerRecord] = {}
    for answer in answers:
        if not answer.who:
            by_person.clear()
        by_person[answer.who] = answer
    return {who: answer for who, answer in by_person.items() if answer.answer != WITHDRAWN}


def outcome(answers: Sequence[AnswerRecord]) -> str | None:
    """Return the row's answer. If one person says yes and another no, it is unsure."""
    said = {answer.answer for answer in standing(answers).values()}
    definite = said - {UNSURE}
    if len(definite) == 1:
        return definite.pop()
    return UNSURE if said else None


def ever_said(answers: Sequence[AnswerRecord]) -> set[str | None]:
    """Return every answer that the row has been given, or has had as its outcome."""
    outcomes = (outcome(answers[: end + 1]) for end in range(len(answers)))
    return {*outcomes, *(answer.answer for answer in answers)}


def is_disputed(answers: Sequence[AnswerRecord]) -> bool:
    return {YES, NO} <= {answer.answer for answer in standing(answers).values()}


class Records:
    """All that a folder holds. Records are only ever added, so each is read once.

    So ask for the state before a transaction stores anything, since that may yet be rolled back.
    """

    table: Table

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        with folder.reading():
            self.settings = folder.settings()
        self._forget()

    def _forget(self) -> None:
        self.versions: list[Version] = []
        self.rounds: list[Drawn] = []
        self.answers: list[AnswerRecord] = []
        self.answers_of_row: dict[int, list[AnswerRecord]] = defaultdict(list)
        self._outcomes = Outcomes.of_none()
        self._state: State | None = None

    def state(self) -> State:
        """Return the review as it is now, with whatever another process has stored."""
        with self._folder.reading():
            try:
                has_news = [self._read_table(), self._read_rounds(), self._read_answers()]
                if self._state is None or any(has_news):
                    log = Log(self.answers, self.answers_of_row)
                    records = (self.versions[:], self.rounds[:], self._outcomes, log)
                    self._state = State(self.table, *records, has_text=self._has_text())
            except BaseException:  # such as Ctrl-C, with only some of the news taken in
                self._forget()
                raise
            return self._state

    def _has_text(self) -> bool:
        return sparse.issparse(self.table.X) or bool(self.settings.text_positions)

    def _read_table(self) -> bool:
        versions = self._folder.versions(after=self.versions[-1].number if self.versions else 0)
        if versions:
            self.table = self._folder.table(versions[-1].number)
            self.settings = self._folder.settings()  # an update may change how files are read
            self.versions += versions
        return bool(versions)

    def _read_rounds(self) -> bool:
        last = self.rounds[-1].record.number if self.rounds else 0
        draws = defaultdict(list)
        for draw in self._folder.draws(after_round=last):
            draws[draw.round].append(draw)
        for record in self._folder.rounds(after=last):
            _, turns, rows, chances = np.array(draws[record.number], dtype=float).reshape(-1, 4).T
            design = None if record.goal == FIND else self._folder.design(record.number)
            self.rounds.append(Drawn(record, turns.astype(int), rows.astype(int), chances, design))
        return bool(draws)

    def _read_answers(self) -> bool:
        answers = self._folder.answers(after=self.answers[-1].number if self.answers else 0)
        for answer in answers:
            self.answers_of_row[answer.row].append(answer)
        self.answers += answers
        if answers or len(self._outcomes.classes) < len(self.table):
            self._outcomes = self._outcomes_after({answer.row for answer in answers})
        return bool(answers)

    def _outcomes_after(self, answered: set[int]) -> Outcomes:
        """Return a copy, since earlier states are still in use."""
        outcomes = self._outcomes.padded(len(self.table))
        for row in answered:
            answers = self.answers_of_row[row]
            said = outcome(answers)
            outcomes.classes[row] = _CLASSES.get(str(said), np.nan)
            outcomes.first_answer[row] = _first_standing(answers) if said else 0
            outcomes.latest_answer[row] = answers[-1].number
        return outcomes


def _first_standing(answers: Sequence[AnswerRecord]) -> int:
    """Return the number of the answer since which the row has had one."""
    if len(answers) == 1:
        return answers[0].number
    withdrawals = (end for end in range(len(answers), 0, -1) if not standing(answers[:end]))
    return answers[next(withdrawals, 0)].number
