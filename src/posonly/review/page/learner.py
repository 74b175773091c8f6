"""Learning in the background, so that nobody waits for a fit.

The thread only reads the review. What it has worked out may be some answers behind, and bears
the state that it is of.
"""

import threading
from typing import NamedTuple

import numpy as np

from posonly.assessment.reasons import Reasons
from posonly.auto.finder import TellingWords
from posonly.review import rounds
from posonly.review.advice import Summary
from posonly.review.goals import ROWS_TO_READ
from posonly.review.page.preferences import Preferences
from posonly.review.rounds import Picks
from posonly.review.session import Session
from posonly.review.state import State
from posonly.review.status import Targets, summary

_SECONDS_TO_FINISH = 3  # a longer fit is given up when the server stops


class Fit(NamedTuple):
    """The scores of one fit, with all that the page shows of them."""

    state: State
    scores: np.ndarray
    picks: Picks
    telling_words: TellingWords | None
    reasons: Reasons | None  # for the columns other than text


class Status(NamedTuple):
    state: State
    targets: Targets
    summary: Summary

    def is_of(self, state: State, targets: Targets) -> bool:
        return self.state.is_like(state) and self.targets == targets


class Learner:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.fit: Fit | None = None
        self.status: Status | None = None
        self._error: Exception | None = None
        self._has_news = threading.Event()
        self._is_closed = False
        self._thread = threading.Thread(target=self._run, name="learner", daemon=True)
        self._thread.start()
        self._has_news.set()

    def catch_up(self) -> None:
        """Ask for it, and return at once. If the last try failed, raise its error."""
        error, self._error = self._error, None
        self._has_news.set()
        if error is not None:
            raise error

    def close(self) -> None:
        self._is_closed = True
        self._has_news.set()
        self._thread.join(_SECONDS_TO_FINISH)

    def _run(self) -> None:
        while self._has_news.wait() and not self._is_closed:
            self._has_news.clear()
            try:
                self._learn()
            except Exception as error:  # the next request shows it
                self._error = error

    def _learn(self) -> None:
        session = self._session
        state = session.state()
        if self.fit is None or not self.fit.state.is_like(state):
            self.fit = _fit_to(session, state)
        targets = Preferences.of(session.folder).targets
        if self.status is None or not self.status.is_of(state, targets):
            self.status = Status(state, targets, summary(session, targets, state))


def _fit_to(session: Session, state: State) -> Fit:
    scores = session.model(state).scores
    picks = rounds.likeliest(state, scores, ROWS_TO_READ, session.settings.seed)
    X, texts = state.table.X, session.settings.text_positions
    reasons = Reasons(X, scores, texts) if X.shape[1] > len(texts) else None
    return Fit(state, scores, picks, session.telling_words(state), reasons)
