"""An open review: its folder, what that holds, and the model that was fitted to it.

`Review` and `posonly review` are both thin layers over this, which names rows by their places.
"""

import threading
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
from posonly.auto.finder import Evidence, Finder, Model, TellingWords
from posonly.review import rounds
from posonly.review.answers import Given, Receipt, new_answers_and_receipt
from posonly.review.folder import Folder
from posonly.review.goals import FIND, GOALS, PRECISION, TOTAL
from posonly.review.merging import Changes, merge
from posonly.review.records import WITHDRAWN, Records, standing, word_of
from posonly.review.rounds import Offer
from posonly.review.settings import Settings
from posonly.review.state import State
from posonly.review.table import Table

_EARLIER_CHECKS = "earlier checks"  # as the source of an answer


class Revision(NamedTuple):
    """All that an update stores."""

    table: Table  # with every row that the review has had, each in its place
    changes: Changes
    answers: Sequence[Given] = ()
    settings: Settings | None = None  # if they change


class _Fitted(NamedTuple):
    """A model, with what it learnt from."""

    state: State
    model: Model


class _Prepared(NamedTuple):
    table: Table
    finder: Finder


class Session:
    """Draws rounds, and stores answers and updates, each in one transaction.

    Other sessions may have the same folder open, so `state` first reads what they have stored.
    """

    def __init__(self, folder: Folder) -> None:
        self.folder = folder
        self.records = Records(folder)
        # Models are kept in memory only, since a fit takes about as long as loading one would.
        self._fitting = threading.Lock()
        self._prepared: _Prepared | None = None
        self._fitted: _Fitted | None = None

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
        finder = Finder(table.X, settings.text_positions, settings.seed)

        def fill(folder: Folder) -> None:
            folder.set_settings(settings)
            folder.add_table(table, about or {})
            folder.add_answers(answers)
            if checked is not None:
                _import_checks(folder, table, checked, finder)

        session = cls(Folder.create(path, fill))
        session._prepared = _Prepared(session.state().table, finder)
        return session

    @classmethod
    def open(cls, path: Path) -> "Session":
        return cls(Folder.open(path))

    @property
    def settings(self) -> Settings:
        return self.records.settings

    def state(self) -> State:
        return self.records.state()

    def model(self, state: State) -> Model:
        with self._fitting:
            if self._fitted is None or not self._fitted.state.is_like(state):
                model = self._finder_of(state.table).fit(state.evidence)
                self._fitted = _Fitted(state, model)
            return self._fitted.model

    def telling_words(self, state: State) -> TellingWords | None:
        model = self.model(state)
        with self._fitting:
            return self._finder_of(state.table).telling_words(model, state.evidence)

    def _finder_of(self, table: Table) -> Finder:
        if self._prepared is None or self._prepared.table is not table:
            finder = Finder(table.X, self.settings.text_positions, self.settings.seed)
            self._prepared = _Prepared(table, finder)
        return self._prepared.finder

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
            picks = rounds.likeliest(state, scores, n, self.settings.seed)
            return rounds.for_finding(self.folder, state, picks)
        rng = np.random.default_rng([self.settings.seed, len(state.rounds)])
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
            new, receipt = new_answers_and_receipt(self.records, given)
            if withdrawals := self._withdrawals(new, yielding):
                new, receipt = new_answers_and_receipt(self.records, [*withdrawals, *given])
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

    def update(self, newer: Table) -> Changes:
        """Take the user's next table. Rows are followed by their names."""
        return self.revise(lambda state: Revision(*merge(state.table, newer)), {})

    def revise(self, revision_of: Callable[[State], Revision], about: dict[str, Any]) -> Changes:
        """Nothing else changes the review between the making of the revision and its storing."""
        with self.folder.writing():
            table, changes, answers, settings = revision_of(self.state())
            self.folder.add_table(table, {**about, "changes": changes._asdict()})
            self.folder.add_answers(answers)
            if settings is not None:
                self.folder.set_settings(settings)
        self.state()  # which reads the settings too
        return changes

    def score(self, X: pd.DataFrame | Sparse) -> tuple[np.ndarray, list[str]]:
        """Return the scores of another table's rows, and warnings on how they differ from ours."""
        state = self.state()
        rows = state.table.like_ours(X)
        model = self.model(state)
        scores = model.score(self._finder_of(state.table).prepare(rows), rows.shape[0])
        if sparse.issparse(rows):
            return scores, []
        return scores, drift_warnings(state.table.X, rows, self.settings.text_positions)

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
    folder.add_answers(
        Given(row, word_of(checked.answers[row]), source=_EARLIER_CHECKS) for row in rows
    )
