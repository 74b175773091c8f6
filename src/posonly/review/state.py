"""A review at one moment: each row's status, and the rounds and reading that can give a figure."""

from bisect import bisect_right
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import pairwise
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import pandas as pd

from posonly.assessment.bands import Banding
from posonly.assessment.designs import turns_in_sample
from posonly.assessment.ledger import Design, Ledger, Round, are_scattered, noes_seem_left_out
from posonly.assessment.stopping import FEWEST_READ, Checks, Search, checks_further_down
from posonly.assessment.tally import Tally
from posonly.assessment.thresholds import Estimate
from posonly.assessment.trend import Reading
from posonly.auto.finder import Evidence
from posonly.review.folder import AnswerRecord, RoundRecord, Version
from posonly.review.goals import COUNT, FIND, PRECISION, TOTAL
from posonly.review.table import Table

STATUSES = ("known", "confirmed", "candidate", "unsure", "refuted")  # in the order of a ranking

_NO_ROUND = 0


class Drawn(NamedTuple):
    """A round, with its rows in the order of drawing."""

    record: RoundRecord
    turns: np.ndarray  # in that order; the rows of a group share one
    rows: np.ndarray
    chances: np.ndarray  # NaN for a row that was picked as likeliest
    design: pd.DataFrame | None  # a line for each row that the review then had

    @property
    def is_imported(self) -> bool:
        """`rank` or `assess` drew such a round, and it holds only the rows that were looked at."""
        return self.design is not None and self.record.weight is None


class Outcomes(NamedTuple):
    classes: np.ndarray  # 1, 0, or NaN if it is unsure or has no answer
    first_answer: np.ndarray  # the number of each row's; 0 if it has none
    latest_answer: np.ndarray  # likewise, but this may be a withdrawal

    @classmethod
    def of_none(cls) -> "Outcomes":
        return cls(np.empty(0), np.empty(0, dtype=int), np.empty(0, dtype=int))

    def padded(self, n_rows: int) -> "Outcomes":
        added = (0, n_rows - len(self.classes))
        classes = np.pad(self.classes, added, constant_values=np.nan)
        return Outcomes(
            classes, np.pad(self.first_answer, added), np.pad(self.latest_answer, added)
        )


class Log(NamedTuple):
    """Every answer. Both go on growing, so a state reads them only as far as its last answer."""

    in_order: list[AnswerRecord]
    by_row: Mapping[int, list[AnswerRecord]]


def _joined(rows: Iterable[np.ndarray]) -> np.ndarray:
    return np.concatenate([np.empty(0, dtype=int), *rows])


class _Draws(NamedTuple):
    """The rows of many rounds, end to end. A page makes a round of each row that it shows."""

    rows: np.ndarray
    chances: np.ndarray
    round: np.ndarray
    after_answer: np.ndarray

    @classmethod
    def of(cls, rounds: list[Drawn]) -> "_Draws":
        sizes = [len(drawn.rows) for drawn in rounds]
        return cls(
            _joined(drawn.rows for drawn in rounds),
            np.concatenate([np.empty(0), *(drawn.chances for drawn in rounds)]),
            np.repeat([drawn.record.number for drawn in rounds], sizes),
            np.repeat([drawn.record.after_answer for drawn in rounds], sizes),
        )


class State:
    """Each array has an entry for each row that the review has ever held."""

    def __init__(
        self,
        table: Table,
        versions: list[Version],
        rounds: list[Drawn],
        outcomes: Outcomes,
        log: Log,
        *,
        has_text: bool,
    ) -> None:
        self.table = table
        self.versions = versions
        self.rounds = rounds
        self._log = log
        self._has_text = has_text
        self.classes, self._first_answer, self.latest_answer = outcomes
        self.last_answer = int(self.latest_answer.max())  # of any row
        self.classes_or_labels = np.where(table.known, 1, self.classes)
        self.is_answered = self._first_answer > 0
        self.unlabelled = table.present & ~table.known
        self.unread = self.unlabelled & ~self.is_answered
        self.confirmed = self.unlabelled & (self.classes == 1)
        self.refuted = self.unlabelled & (self.classes == 0)
        self.unsure = self.unlabelled & self.is_answered & np.isnan(self.classes)

    @cached_property
    def answers(self) -> list[AnswerRecord]:
        answers = self._log.in_order
        return answers[: bisect_right(answers, self.last_answer, key=attrgetter("number"))]

    def answers_of(self, row: int) -> list[AnswerRecord]:
        return [each for each in self._log.by_row.get(row, []) if each.number <= self.last_answer]

    def is_like(self, other: "State") -> bool:
        """Has it the same table and the same answers? More rows may have been offered."""
        return self.table is other.table and self.last_answer == other.last_answer

    @property
    def status(self) -> np.ndarray:
        """The position of each row's in STATUSES. That of a row that has gone means nothing."""
        kinds = [self.table.known, self.confirmed, self.unread, self.unsure, self.refuted]
        return np.argmax(kinds, axis=0)

    @property
    def sizes(self) -> dict[str, int]:
        """The number of rows with each status, and of those that have gone."""
        present = self.table.present
        kinds = [present & self.table.known, self.confirmed, self.unread, self.unsure, self.refuted]
        by_name = dict(zip(STATUSES, kinds, strict=True), gone=~present)
        return {name: int(np.count_nonzero(rows)) for name, rows in by_name.items()}

    @property
    def evidence(self) -> Evidence:
        """Rows that have gone still teach, by their labels and answers."""
        known = self.table.known
        return Evidence(
            known, ~known & (self.classes == 1), ~known & (self.classes == 0), self.unread
        )

    @cached_property
    def round_of_answer(self) -> np.ndarray:
        """The last round that offered each row before its answer; 0 for a tip."""
        draws = _Draws.of(self.rounds)
        is_later = self._first_answer[draws.rows] > draws.after_answer
        numbers = np.full(len(self.table), _NO_ROUND)
        np.maximum.at(numbers, draws.rows[is_later], draws.round[is_later])
        return numbers

    def answered_in(self, drawn: Drawn) -> np.ndarray:
        """Mark those of its rows that were answered because it offered them."""
        return self.round_of_answer[drawn.rows] == drawn.record.number

    def _turns_left_to(self, drawn: Drawn) -> np.ndarray:
        """Leave out those whose answers a later round got. Nobody skipped them in this one."""
        was_taken = self.is_answered[drawn.rows] & ~self.answered_in(drawn)
        return np.unique(drawn.turns[~was_taken])

    def in_sample(self, drawn: Drawn) -> np.ndarray:
        """Mark those of a planned round's rows that people have reached."""
        if drawn.is_imported:
            return np.ones(len(drawn.rows), dtype=bool)
        if self.lacks_its_noes(drawn):
            return np.zeros(len(drawn.rows), dtype=bool)
        left = self._turns_left_to(drawn)
        reached = turns_in_sample(np.searchsorted(left, drawn.turns[self.answered_in(drawn)]))
        # A turn that a later round took is reached once its neighbours on both sides are.
        before = np.maximum(np.searchsorted(left, drawn.turns, "right") - 1, 0)
        after = np.minimum(np.searchsorted(left, drawn.turns), len(left) - 1)
        return np.isin(before, reached) & np.isin(after, reached)

    def lacks_its_noes(self, drawn: Drawn) -> bool:
        """Has someone marked only the positives of a planned round? It then gives no figure."""
        is_answered = self.answered_in(drawn)
        turns = np.searchsorted(self._turns_left_to(drawn), np.unique(drawn.turns[is_answered]))
        are_yes = self.classes[drawn.rows[is_answered]] == 1
        return are_scattered(turns) and noes_seem_left_out(turns, are_yes, any_empty=True)

    def begun(self, rounds: list[Drawn]) -> list[Drawn]:
        """Return those of the planned rounds that have a sample so far."""
        return [drawn for drawn in rounds if self.in_sample(drawn).any()]

    def is_current(self, drawn: Drawn) -> bool:
        """Was it drawn from the table as it is now?"""
        return drawn.record.table_number == self.versions[-1].number

    def waiting(self, drawn: Drawn) -> np.ndarray:
        """Mark a planned round's rows that should still be answered.

        Those that nobody had reached when the table was updated are left to later rounds.
        """
        return self.unread[drawn.rows] & (self.in_sample(drawn) | self.is_current(drawn))

    @cached_property
    def awaits_a_check(self) -> np.ndarray:
        """Mark the unread rows of the groups that planned rounds still want an answer for."""
        planned = [drawn for drawn in self.rounds if drawn.record.goal != FIND]
        rows = _joined(drawn.rows[self.waiting(drawn)] for drawn in planned)
        return self.unread & np.isin(self.table.groups, self.table.groups[rows])

    @property
    def offered_singly(self) -> np.ndarray:
        """The unread rows that finding has offered one group at a time, the earliest first."""
        rounds = filter(self.is_current, self.rounds_for(FIND))
        rows = _joined(drawn.rows for drawn in rounds if drawn.turns[-1] == 0)
        return rows[self.unread[rows]]

    def was_last_a_probe(self, row: int) -> bool:
        """Did finding draw it at random, when it last offered it?"""
        draws = _Draws.of(self.rounds_for(FIND))
        return bool((draws.chances[draws.rows == row][-1:] > 0).any())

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
        tally = self._tally(self.counting_rounds, labelled=self.table.known)
        if tally is None and not self.unread.any():
            return Tally.of_census(self.classes, self.table.known, self.table.present)
        return tally

    @cached_property
    def tally_of_shortlist(self) -> Tally | None:
        """A row that has been labelled since is one more positive of the list."""
        return self._tally(self.rounds_for(PRECISION), labelled=np.zeros_like(self.table.known))

    def _tally(self, rounds: list[Drawn], labelled: np.ndarray) -> Tally | None:
        present = self.table.present
        begun = self.begun(rounds)
        if not any((self._of(drawn, "covered") & present).any() for drawn in begun):
            return None
        ledger = Ledger(self.classes_or_labels, tuple(map(self._as_round, begun)), gone=~present)
        bandings = [Banding(self._of(each, "band"), self._of(each, "forecast")) for each in begun]
        return Tally(ledger, bandings, labelled, present, self.table.groups)

    def _as_round(self, drawn: Drawn) -> Round:
        in_sample = self.in_sample(drawn)
        share = len(np.unique(drawn.turns[in_sample])) / len(np.unique(drawn.turns))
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
        return self.tally.estimate(np.ones(len(self.table))) if self.tally else None

    @property
    def n_uncounted(self) -> int:
        """The number of unread rows that no planned round covers, once there is one."""
        return 0 if self.tally is None else int((self.tally.uncounted & self.unread).sum())

    @property
    def to_cover(self) -> np.ndarray:
        """Mark the rows that a new round is of.

        One that was labelled or has gone stays, as settled. Otherwise the first round would keep
        all the say over just its own finds, and the count would be too high.
        """
        were_covered = np.any(
            [self._of(drawn, "covered") for drawn in self.counting_rounds], axis=0
        )
        return self.unlabelled | (were_covered & (self.table.known | self.is_answered))

    def n_found_since(self, drawn: Drawn) -> int:
        """Count the rows that were open to it, and were labelled or confirmed outside it."""
        was_open = self._of(drawn, "open")
        was_open[drawn.rows] = False
        return int((was_open & (self.classes_or_labels == 1)).sum())

    def n_groups(self, rows: np.ndarray) -> int:
        return int(np.count_nonzero(np.bincount(self.table.groups[rows])))

    @cached_property
    def search(self) -> Search:
        is_found = (self.table.present & self.table.known) | self.confirmed
        if self.table.is_copy is not None:
            is_found &= ~self.table.is_copy
        n_found = int(is_found.sum())
        checks = None
        if self.tally is not None and self.count is not None and self.n_uncounted == 0:
            checks = Checks.of(self.tally.ledger, self.count, self.confirmed, self.unread)
        return Search(
            n_found=n_found,
            n_unread=int(self.unread.sum()),
            n_unsure=int(self.unsure.sum()),
            reading=self._reading(self.n_groups(is_found)),
            positives_per_group=max(n_found / max(self.n_groups(is_found), 1), 1),
            checks=checks,
            takes_probes=not self._has_text,
        )

    @cached_property
    def read_in_turn(self) -> np.ndarray:
        """The rows that were offered for finding and have a yes or a no, in the order offered."""
        is_read = self.table.present & ~np.isnan(self.classes)
        rows, _ = self._answered_in_finding
        return rows[is_read[rows]]

    @cached_property
    def is_probe(self) -> np.ndarray:
        """Mark the rows that were read because finding offered them at random."""
        rows, chances = self._answered_in_finding
        is_probe = np.zeros(len(self.table), dtype=bool)
        is_probe[rows[chances > 0]] = True
        return is_probe

    @cached_property
    def _answered_in_finding(self) -> tuple[np.ndarray, np.ndarray]:
        """The rows that were answered because a round for finding offered them, and the chances."""
        draws = _Draws.of(self.rounds_for(FIND))
        is_answered = self.round_of_answer[draws.rows] == draws.round
        return draws.rows[is_answered], draws.chances[is_answered]

    def _reading(self, n_positives: int) -> Reading | None:
        # A negative probe says nothing of the rate at the top of the ranking.
        rows = self.read_in_turn[~(self.is_probe & self.refuted)[self.read_in_turn]]
        in_turn, groups = pd.factorize(self.table.groups[rows])
        n_unread = self.n_groups(self.unread)
        if len(groups) < FEWEST_READ or 0 in (n_unread, n_positives) or self.n_to_catch_up:
            return None
        found = np.bincount(in_turn, self.classes[rows]) > 0
        n_probes = int((~found).sum()) if self._has_text else self._n_probes()

        checked, depths = np.empty(0, dtype=bool), np.empty(0)
        if self.tally is not None:
            read = self._first_answer[self.read_in_turn]
            begun = self.begun(self.counting_rounds)
            n_read_since = [int((read > each.record.after_answer).sum()) for each in begun]
            checked, depths = checks_further_down(self.tally, n_read_since)
        return Reading(found, n_unread, n_positives, n_probes, checked, depths)

    def _n_probes(self) -> int:
        """Count the negative ones. They count for nothing until a positive one is followed up."""
        last_hit = self.round_of_answer[self.is_probe & self.confirmed].max(initial=_NO_ROUND)
        n_read_since = np.count_nonzero(self.round_of_answer[self.read_in_turn] > last_hit)
        return self.n_groups(self.is_probe & self.refuted) if n_read_since >= FEWEST_READ else 0

    @cached_property
    def n_to_catch_up(self) -> int:
        """How many must be read before the trend also speaks for rows that came, or came back.

        That is as many as their share would have had of the earlier reading.
        """
        read = self._first_answer[self.read_in_turn]
        n_due = 0.0
        for before, version in pairwise(self.versions):
            changes = version.about["changes"]
            n_added = self.unlabelled[before.n_rows : version.n_rows].sum()
            n_added += changes["back"] + changes["unlabelled"]
            n_before = np.count_nonzero(read <= version.after_answer)
            share_read = n_before / max(self.unlabelled[: before.n_rows].sum(), 1)
            n_due = max(n_due, share_read * n_added - (len(read) - n_before))
        return int(np.ceil(n_due))
