"""What a review's records add up to: each row's answer, and the rounds that can give a figure."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from posonly.assessment.bands import Banding
from posonly.assessment.designs import Plan
from posonly.assessment.ledger import Design, Ledger, Round
from posonly.assessment.stopping import FEWEST_READ, Checks, Search
from posonly.assessment.tally import Tally
from posonly.assessment.thresholds import Estimate
from posonly.assessment.trend import Reading
from posonly.auto.finder import Lesson
from posonly.review.folder import AnswerRecord, Folder, RoundRecord, Version
from posonly.review.table import Table

FIND = "find"
COUNT = "count"
TOTAL = "total"
PRECISION = "precision"
GOALS = (FIND, COUNT, TOTAL, PRECISION)

YES = "yes"
NO = "no"
UNSURE = "unsure"
WITHDRAWN = "withdrawn"

STATUSES = ("known", "confirmed", "candidate", "unsure", "refuted")  # in the order of a ranking

_NO_ROUND = 0
_CLASSES = {YES: 1.0, NO: 0.0}


class Drawn(NamedTuple):
    """A round, with its rows in the order of drawing."""

    record: RoundRecord
    places: np.ndarray
    rows: np.ndarray
    chances: np.ndarray  # NaN for a row that was picked as likeliest
    design: pd.DataFrame | None  # a line for each row that the review then had

    @property
    def is_imported(self) -> bool:
        """Then `rank` or `assess` drew it, and it holds only the rows that were answered."""
        return self.design is not None and self.record.weight is None


def design_frame(plan: Plan) -> pd.DataFrame:
    """Return what is stored of a round for every row."""
    columns = {"covered": plan.covered, "open": plan.open, **plan.design._asdict()}
    small = {"forecast": "float32", "chance": "float32", "weight": "float32", "band": "uint8"}
    return pd.DataFrame(columns).astype(small)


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


def is_disputed(answers: Sequence[AnswerRecord]) -> bool:
    return {YES, NO} <= {answer.answer for answer in standing(answers).values()}


class Records:
    """All that a folder holds. Records are only ever added, so each is read once.

    So ask for the state before a transaction stores anything, since that may yet be rolled back.
    """

    table: Table

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._forget()

    def _forget(self) -> None:
        self.versions: list[Version] = []
        self.rounds: list[Drawn] = []
        self.answers: list[AnswerRecord] = []
        self.answers_of_row: dict[int, list[AnswerRecord]] = defaultdict(list)
        self._outcomes: dict[int, str | None] = {}
        self._state: State | None = None

    def state(self) -> "State":
        """Return the review as it is now, with whatever another process has stored."""
        with self._folder.reading():
            try:
                has_news = [self._read_table(), self._read_rounds(), self._read_answers()]
                if self._state is None or any(has_news):
                    records = (self.versions[:], self.rounds[:], self._by_row())
                    self._state = State(self.table, *records, has_text=self._has_text())
            except BaseException:  # such as Ctrl-C, with only some of the news taken in
                self._forget()
                raise
            return self._state

    def _has_text(self) -> bool:
        return sparse.issparse(self.table.X) or bool(self._folder.settings()["text_positions"])

    def _read_table(self) -> bool:
        versions = self._folder.versions(after=self.versions[-1].number if self.versions else 0)
        if versions:
            self.table = self._folder.table(versions[-1].number)
            self.versions += versions
        return bool(versions)

    def _read_rounds(self) -> bool:
        last = self.rounds[-1].record.number if self.rounds else 0
        draws = defaultdict(list)
        for draw in self._folder.draws(after_round=last):
            draws[draw.round].append(draw)
        for record in self._folder.rounds(after=last):
            _, places, rows, chances = np.array(draws[record.number], dtype=float).reshape(-1, 4).T
            design = None if record.goal == FIND else self._folder.design(record.number)
            self.rounds.append(Drawn(record, places.astype(int), rows.astype(int), chances, design))
        return bool(draws)

    def _read_answers(self) -> bool:
        answers = self._folder.answers(after=self.answers[-1].number if self.answers else 0)
        for answer in answers:
            self.answers_of_row[answer.row].append(answer)
            self._outcomes[answer.row] = outcome(self.answers_of_row[answer.row])
        self.answers += answers
        return bool(answers)

    def _by_row(self) -> "_Outcomes":
        n_rows = len(self.table)
        rows = [row for row, said in self._outcomes.items() if said]
        classes = np.full(n_rows, np.nan)
        classes[rows] = [_CLASSES.get(str(self._outcomes[row]), np.nan) for row in rows]
        first = np.zeros(n_rows, dtype=int)
        first[rows] = [_first_standing(self.answers_of_row[row]) for row in rows]
        return _Outcomes(classes, first, self.answers[-1].number if self.answers else 0)


def _first_standing(answers: Sequence[AnswerRecord]) -> int:
    """Return the number of the answer since which the row has had one."""
    if len(answers) == 1:
        return answers[0].number
    withdrawals = (end for end in range(len(answers), 0, -1) if not standing(answers[:end]))
    return answers[next(withdrawals, 0)].number


def _rate_of_all(rounds: Sequence[Round]) -> float:
    """Return the chance that any of them gave a middling row. Most unread rows rank low."""
    rates = [
        round.rate if round.design is None else np.median(round.design.chance[round.open])
        for round in rounds
    ]
    return 1 - float(np.prod(1 - np.array(rates)))


class _Outcomes(NamedTuple):
    classes: np.ndarray  # 1, 0, or NaN if it is unsure or has no answer
    first_answer: np.ndarray  # the number of each row's; 0 if it has none
    last_answer: int  # of any row


class State:
    """The review at one moment. Each array has an entry for each row that it has ever held."""

    def __init__(
        self,
        table: Table,
        versions: list[Version],
        rounds: list[Drawn],
        outcomes: _Outcomes,
        has_text: bool,
    ) -> None:
        self._has_text = has_text
        self.table = table
        self.versions = versions
        self.rounds = rounds
        self.classes, self._first_answer, self.last_answer = outcomes
        self.is_answered = self._first_answer > 0
        self.unlabelled = table.present & ~table.known
        self.unread = self.unlabelled & ~self.is_answered
        self.confirmed = self.unlabelled & (self.classes == 1)
        self.refuted = self.unlabelled & (self.classes == 0)
        self.unsure = self.unlabelled & self.is_answered & np.isnan(self.classes)

    @property
    def status(self) -> np.ndarray:
        """The position of each row's in STATUSES. That of a row that has gone means nothing."""
        kinds = [self.table.known, self.confirmed, self.unread, self.unsure, self.refuted]
        return np.argmax(kinds, axis=0)

    @property
    def lesson(self) -> Lesson:
        """Rows that have gone still teach, by their labels and answers."""
        known = self.table.known
        return Lesson(
            known, ~known & (self.classes == 1), ~known & (self.classes == 0), self.unread
        )

    @cached_property
    def round_of_answer(self) -> np.ndarray:
        """The last round that offered each row before its answer; 0 for a tip."""
        numbers = np.full(len(self.table), _NO_ROUND)
        for drawn in self.rounds:
            is_later = self._first_answer[drawn.rows] > drawn.record.after_answer
            numbers[drawn.rows[is_later]] = drawn.record.number
        return numbers

    def in_sample(self, drawn: Drawn) -> np.ndarray:
        """Mark a planned round's rows from the first that was answered to the last.

        Any unbroken stretch of a round is a sample. A row within it that was passed over stays in
        the sample, as unknown, because hard rows are not skipped at random.
        """
        if drawn.is_imported:
            return np.ones(len(drawn.rows), dtype=bool)
        answered = drawn.places[self.round_of_answer[drawn.rows] == drawn.record.number]
        if len(answered) == 0:
            return np.zeros(len(drawn.rows), dtype=bool)
        return (drawn.places >= answered.min()) & (drawn.places <= answered.max())

    def waiting(self, drawn: Drawn) -> np.ndarray:
        """Mark a planned round's rows that should still be answered.

        Those that nobody had reached when the table was updated are left to later rounds.
        """
        is_current = drawn.record.table_number == self.versions[-1].number
        return self.unread[drawn.rows] & (self.in_sample(drawn) | is_current)

    def rounds_for(self, goal: str) -> list[Drawn]:
        """Return those that serve it. For precision, they are those of the latest shortlist."""
        rounds = [drawn for drawn in self.rounds if drawn.record.goal == goal]
        if goal != PRECISION:
            return rounds
        return [
            drawn for drawn in rounds if np.array_equal(self._of(drawn, "covered"), self.shortlist)
        ]

    @cached_property
    def shortlist(self) -> np.ndarray:
        rounds = [drawn for drawn in self.rounds if drawn.record.goal == PRECISION]
        return self._of(rounds[-1], "covered") if rounds else np.zeros(len(self.table), dtype=bool)

    @property
    def counting_rounds(self) -> list[Drawn]:
        """Each gives every row a chance, so a count and a total both rest on them all."""
        return [drawn for drawn in self.rounds if drawn.record.goal in (COUNT, TOTAL)]

    def _of(self, drawn: Drawn, column: str) -> np.ndarray:
        """Return a column of its design, with 0 for the rows that came later."""
        assert drawn.design is not None
        values = drawn.design[column].to_numpy()
        return np.pad(values, (0, len(self.table) - len(values)))

    @cached_property
    def tally(self) -> Tally | None:
        return self._tally(self.counting_rounds, self.classes, self.table.known)

    @cached_property
    def tally_of_shortlist(self) -> Tally | None:
        """A row that has been labelled since is one more positive of the list."""
        known = self.table.known
        classes = np.where(known, 1, self.classes)
        return self._tally(self.rounds_for(PRECISION), classes, np.zeros_like(known))

    def _tally(self, rounds: list[Drawn], classes: np.ndarray, known: np.ndarray) -> Tally | None:
        begun = [drawn for drawn in rounds if self.in_sample(drawn).any()]
        if not begun:
            return None
        present = self.table.present
        ledger = Ledger(classes, tuple(map(self._as_round, begun)), gone=~present)
        bandings = [Banding(self._of(each, "band"), self._of(each, "forecast")) for each in begun]
        return Tally(ledger, bandings, known, present, self.table.groups)

    def _as_round(self, drawn: Drawn) -> Round:
        in_sample = self.in_sample(drawn)
        share = len(np.unique(drawn.places[in_sample])) / len(np.unique(drawn.places))
        chances = np.zeros(len(self.table))
        chances[drawn.rows[in_sample]] = share * drawn.chances[in_sample]
        design = None
        if drawn.record.weight is not None:
            stored = Design(*(self._of(drawn, column) for column in Design._fields))
            weight = share * drawn.record.weight * stored.weight.astype(float)
            design = stored._replace(chance=share * stored.chance.astype(float), weight=weight)
        return Round(self._of(drawn, "covered"), self._of(drawn, "open"), chances, design=design)

    @cached_property
    def count(self) -> Estimate | None:
        return self.tally.of(np.ones(len(self.table))) if self.tally else None

    def n_found_since(self, drawn: Drawn) -> int:
        """Count the rows that were open to it, and were labelled or confirmed outside it."""
        is_positive = self.table.known | (self.classes == 1)
        was_open = self._of(drawn, "open")
        was_open[drawn.rows] = False
        return int((was_open & is_positive).sum())

    @cached_property
    def search(self) -> Search:
        is_found = self.table.present & self.table.known | self.confirmed
        if self.table.is_copy is not None:
            is_found &= ~self.table.is_copy
        n_found = int(is_found.sum())
        return Search(
            n_found=n_found,
            n_unread=int(self.unread.sum()),
            n_unsure=int(self.unsure.sum()),
            reading=self._reading(self.n_groups(is_found)),
            found_a_group=max(n_found / max(self.n_groups(is_found), 1), 1),
            checks=self._checks(),
            takes_probes=not self._has_text,
        )

    def _checks(self) -> Checks | None:
        if self.tally is None or self.count is None:
            return None
        ends = (self.count.value, self.count.low, self.count.high)
        left = Estimate.spanning(*(max(end - self.confirmed.sum(), 0) for end in ends))
        rounds = self.tally.ledger.rounds
        dry = takewhile(lambda round: (self.classes[round.answered] == 0).all(), reversed(rounds))
        return Checks(left, _rate_of_all(rounds), _rate_of_all(list(dry)))

    def n_groups(self, rows: np.ndarray) -> int:
        return int(np.count_nonzero(np.bincount(self.table.groups[rows])))

    @cached_property
    def read_in_turn(self) -> np.ndarray:
        """The rows that were offered as likeliest and have a yes or a no, in the order offered."""
        is_read = self.table.present & ~np.isnan(self.classes)
        parts = [
            drawn.rows[
                is_read[drawn.rows] & (self.round_of_answer[drawn.rows] == drawn.record.number)
            ]
            for drawn in self.rounds_for(FIND)
        ]
        return np.concatenate([np.empty(0, dtype=int), *parts])

    def _reading(self, n_positives: int) -> Reading | None:
        rows = self.read_in_turn
        in_turn, groups = pd.factorize(self.table.groups[rows])
        n_unread = self.n_groups(self.unread)
        if len(groups) < FEWEST_READ or 0 in (n_unread, n_positives) or not self._has_caught_up():
            return None
        found = np.bincount(in_turn, self.classes[rows]) > 0
        n_probes = int((~found).sum()) if self._has_text else self._n_probes()
        return Reading(found, n_unread, n_positives, n_probes, *self._checks_further_down())

    def _n_probes(self) -> int:
        """Count the negative groups that were offered at random, among the likeliest.

        They count for nothing while a positive one has not been followed up.
        """
        is_probe = np.zeros(len(self.table), dtype=bool)
        for drawn in self.rounds_for(FIND):
            is_its_own = self.round_of_answer[drawn.rows] == drawn.record.number
            is_probe[drawn.rows[is_its_own & (drawn.chances > 0)]] = True
        hits = self.round_of_answer[is_probe & self.confirmed]
        is_since = self.round_of_answer[self.read_in_turn] > hits.max(initial=0)
        if is_since.sum() < FEWEST_READ:
            return 0
        return self.n_groups(is_probe & self.refuted)

    def _has_caught_up(self) -> bool:
        """Since rows were last added, have as many been read as their share would have had?"""
        read = self._first_answer[self.read_in_turn]
        for before, version in zip(self.versions, self.versions[1:], strict=False):
            n_added = self.unlabelled[before.n_rows : version.n_rows].sum()
            n_before = np.count_nonzero(read <= version.after_answer)
            share_read = n_before / max(self.unlabelled[: before.n_rows].sum(), 1)
            if len(read) - n_before < share_read * n_added:
                return False
        return True

    def _checks_further_down(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the answers and depths of the planned checks that the reading has not reached."""
        read = self._first_answer[self.read_in_turn]
        groups = self.table.groups
        answers, depths = [np.empty(0, dtype=bool)], [np.empty(0)]
        for drawn in self.counting_rounds:
            forecast = self._of(drawn, "forecast")
            of_open = np.sort(forecast[self._of(drawn, "open")])
            n_read_since = np.count_nonzero(read > drawn.record.after_answer)
            rows = drawn.rows[self.in_sample(drawn) & ~np.isnan(self.classes[drawn.rows])]
            by_group = pd.DataFrame({"forecast": forecast[rows], "class": self.classes[rows]})
            by_group = by_group.groupby(groups[rows]).max()
            n_above = len(of_open) - np.searchsorted(of_open, by_group["forecast"])
            depth = (n_above - n_read_since) / max(len(of_open) - n_read_since, 1)
            answers.append(by_group["class"].to_numpy()[depth > 0] == 1)
            depths.append(depth[depth > 0])
        return np.concatenate(answers), np.concatenate(depths)
