"""An open review: its folder, what that holds, and the model that was fitted to it.

`Review` and `posonly review` are both thin layers over this, which names rows by their places.
"""

import threading
import uuid
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from posonly._utils.errors import InputError
from posonly._utils.types import Sparse
from posonly._utils.validation import check_choice, check_count
from posonly.assessment.further import drift_warnings
from posonly.assessment.ledger import Ledger
from posonly.auto.finder import Evidence, Finder, Model
from posonly.review import rounds
from posonly.review.answers import Given, Receipt, sift
from posonly.review.folder import Folder
from posonly.review.records import NO, UNSURE, WITHDRAWN, YES, Records, standing
from posonly.review.rounds import Offer
from posonly.review.state import FIND, GOALS, PRECISION, TOTAL, State
from posonly.review.table import Changes, Table

Settings = dict[str, Any]  # fit for JSON: "id", "seed", "text_positions", "amount", and others

_EARLIER_CHECKS = "earlier checks"  # as the source of an answer


class Revision(NamedTuple):
    """All that an update stores."""

    table: Table  # with every row that the review has had, each in its place
    changes: Changes
    answers: Sequence[Given] = ()
    settings: Settings | None = None  # those that change


class Session:
    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.records = Records(folder)
        with folder.reading():
            self.settings: Settings = folder.settings()
        # Models are kept in memory only, since a fit takes about as long as loading one would.
        self._fitting = threading.Lock()
        self._finder: tuple[Table, Finder] | None = None
        self._model: tuple[Table, int, Model] | None = None

    @classmethod
    def start(
        cls,
        table: Table,
        settings: Settings,
        path: Path | None,
        checked: Ledger | None = None,
        about: dict[str, Any] | None = None,
        answers: Sequence[Given] = (),
    ) -> "Session":
        """`checked` and `answers` are what is known so far. `about` is stored with the table."""
        if table.known.all():
            raise InputError("Every row is a known positive, so there is nothing to review.")
        finder = Finder(table.X, settings["text_positions"], settings["seed"])

        def fill(folder: Folder) -> None:
            folder.set_settings({"id": uuid.uuid4().hex, **settings})  # sheets bear the ID
            folder.add_table(table, about or {})
            folder.add_answers(answers)
            if checked is not None:
                _import_checks(folder, table, checked, finder)

        session = cls(Folder.create(path, fill))
        session._finder = (session.state().table, finder)
        return session

    @classmethod
    def open(cls, path: Path) -> "Session":
        return cls(Folder.open(path))

    def state(self) -> State:
        return self.records.state()

    def model(self, state: State) -> Model:
        with self._fitting:
            if self._model is None or self._model[:2] != (state.table, state.last_answer):
                fitted = self._finder_of(state.table).fit(state.evidence)
                self._model = (state.table, state.last_answer, fitted)
            return self._model[2]

    def _finder_of(self, table: Table) -> Finder:
        if self._finder is None or self._finder[0] is not table:
            finder = Finder(table.X, self.settings["text_positions"], self.settings["seed"])
            self._finder = (table, finder)
        return self._finder[1]

    def next(self, n: int, goal: str, shortlist: int | np.ndarray | None = None) -> Offer:
        """A shortlist is the number of the best unread rows, or the places of any rows."""
        check_count("n", n, 1)
        check_choice("goal", goal, GOALS)
        if shortlist is not None and goal != PRECISION:
            raise InputError(f"A shortlist is for the goal {PRECISION!r}, and not for {goal!r}.")
        if goal == TOTAL:
            self.amounts(self.state())
        while True:
            # The fit comes first, so that it keeps no answer waiting.
            fitted_to = self.state()
            scores = self.model(fitted_to).scores
            with self.folder.writing():
                state = self.state()
                if state.table is fitted_to.table:
                    return self._offer(state, scores, n, goal, shortlist)

    def _offer(
        self,
        state: State,
        scores: np.ndarray,
        n: int,
        goal: str,
        shortlist: int | np.ndarray | None,
    ) -> Offer:
        if goal == FIND or not state.unread.any():
            return rounds.likeliest(self.folder, state, scores, n)
        rng = np.random.default_rng([self.settings["seed"], len(state.rounds)])
        offered, n_offered = rounds.waiting(state, goal, n)
        if goal != PRECISION:
            if n_offered == n:
                return offered
            return rounds.for_a_count(self.folder, state, scores, goal, n - n_offered, offered, rng)

        listed = _listed(state, scores, n, shortlist)
        if not np.array_equal(listed, state.shortlist):
            offered, n_offered = rounds.waiting(state, goal, 0)
        if n_offered == n:
            return offered
        return rounds.for_precision(self.folder, state, scores, listed, n - n_offered, offered, rng)

    def answer(self, given: Sequence[Given], yielding: str | None = None) -> Receipt:
        """They are on the disk when this returns. They replace those of the person `yielding`."""
        with self.folder.writing():
            self.state()
            new, receipt = sift(self.records, given)
            if withdrawals := self._withdrawals(new, yielding):
                new, receipt = sift(self.records, [*withdrawals, *given])
                receipt = receipt._replace(stored=receipt.stored - len(withdrawals))
            self.folder.add_answers(new)
        return receipt

    def _withdrawals(self, given: Sequence[Given], who: str | None) -> list[Given]:
        rows = dict.fromkeys(each.row for each in given if each.who not in ("", who))
        earlier = self.records.answers_of_row
        return [
            Given(row, WITHDRAWN, who=who)
            for row in rows
            if who and who in standing(earlier.get(row, []))
        ]

    def update(self, newer: Callable[[Table], Table]) -> Changes:
        """`newer` makes the user's next table, given ours. Rows are followed by their names."""
        return self.revise(lambda state: Revision(*state.table.updated(newer(state.table))), {})

    def revise(self, revision_of: Callable[[State], Revision], about: dict[str, Any]) -> Changes:
        """Nothing else changes the review between the making of the revision and its storing."""
        with self.folder.writing():
            table, changes, answers, settings = revision_of(self.state())
            self.folder.add_table(table, {**about, "changes": changes._asdict()})
            self.folder.add_answers(answers)
            self.folder.set_settings(settings or {})
        self.settings |= settings or {}
        return changes

    def score(self, X: pd.DataFrame | Sparse) -> tuple[np.ndarray, list[str]]:
        """Return the scores of another table's rows, and warnings on how they differ from ours."""
        state = self.state()
        rows = state.table.like_ours(X)
        model = self.model(state)
        scores = model.score(self._finder_of(state.table).prepare(rows), rows.shape[0])
        if sparse.issparse(rows):
            return scores, []
        return scores, drift_warnings(state.table.X, rows, self.settings["text_positions"])

    def amounts(self, state: State) -> np.ndarray:
        """Return them with 0 for a gap."""
        if state.table.amounts is None:
            raise InputError("A total needs a column of amounts, and this review began without.")
        return np.nan_to_num(state.table.amounts)


def _listed(
    state: State, scores: np.ndarray, n: int, shortlist: int | np.ndarray | None
) -> np.ndarray:
    """The last shortlist stays until an update, unless other rows or another length is given."""
    if isinstance(shortlist, np.ndarray):
        return np.isin(np.arange(len(scores)), shortlist)
    if shortlist is not None:
        check_count("shortlist", shortlist, 1)
    earlier = state.rounds_for(PRECISION)
    if earlier and state.is_current(earlier[-1]) and shortlist in (None, state.shortlist.sum()):
        return state.shortlist
    length = shortlist or rounds.default_shortlist_length(state, scores, n)
    return rounds.best_rows(state, scores, length)


def _import_checks(folder: Folder, table: Table, checked: Ledger, finder: Finder) -> None:
    if checked.rounds:
        none = np.zeros(len(table), dtype=bool)
        scores = finder.fit(Evidence(table.known, none, none, ~table.known)).scores
        for round in checked.rounds:
            rounds.import_round(folder, round, scores)
    rows = np.flatnonzero(~np.isnan(checked.answers) | checked.planned & ~table.known).tolist()
    words = ({1: YES, 0: NO}.get(checked.answers[row], UNSURE) for row in rows)
    folder.add_answers(
        Given(row, word, source=_EARLIER_CHECKS) for row, word in zip(rows, words, strict=True)
    )
