"""The screens on which one row is shown and answered.

An answer is stored, and the reply then sends the browser on to the next screen. That says "saved"
only of what it reads back from the folder.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from flask import abort, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from posonly._utils.errors import InputError
from posonly.review import advice, status
from posonly.review.folder import AnswerRecord
from posonly.review.goals import FIND, PRECISION, ROWS_TO_CHECK
from posonly.review.listings import notes_of
from posonly.review.page.cards import Card
from posonly.review.page.desk import Desk, Said, Shown, can_be_undone, said_of
from posonly.review.page.learner import Status
from posonly.review.page.preferences import Preferences, keywords_in
from posonly.review.records import NO, UNSURE, WITHDRAWN, YES, is_disputed, outcome
from posonly.review.state import State

_MOST_TWINS = 3
_SEE_OTHER = 303
_NO_CONTENT = ("", 204)  # the script then fetches its screen again


class Progress(NamedTuple):
    """Through a planned round, or through a group's rows."""

    n_done: int
    n_in_all: int


class _Twin(NamedTuple):
    """Another row with the same title."""

    row: int
    name: str
    said: Said


class _Row(NamedTuple):
    card: Card
    shown: Shown
    said: Said
    note: str  # to begin with
    can_withdraw: bool
    is_probe: bool
    is_check: bool
    in_round: Progress | None
    in_group: Progress | None
    twins: list[_Twin]
    next_unsure: int | None


class _Saved(NamedTuple):
    """An answer as the folder has it."""

    answer: str
    outcome: str | None  # of its row, with any other reader's
    headline: str
    shown: Shown
    can_be_undone: bool


class _Stop(NamedTuple):
    """Whether one can stop. There is no verdict while the first, or a new one, is worked out."""

    sizes: dict[str, int]
    is_current: bool = False
    can_stop: bool = False
    verdict: str = ""
    reason: str = ""
    step: str = ""


class Reviewing:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._session = desk.session

    def home(self) -> Response:
        """Go on with the goal of the last round."""
        drawn = [each for each in self._session.state().rounds if not each.is_imported]
        return redirect(url_for("review", goal=drawn[-1].record.goal if drawn else FIND))

    def review(self, goal: str) -> str:
        screen = self._screen(goal)
        self._desk.learner.catch_up()  # only now, or the fit would slow the screen
        return screen

    def _screen(self, goal: str) -> str:
        """The address may name a `row` to show again, and the one that was just `saved`."""
        desk = self._desk
        row, answered = self._row_named("row"), self._row_named("saved")
        # A dispute is shown at once, to be settled. A second reader is not asked to give in.
        if answered is not None and not desk.who:
            row = answered if is_disputed(self._session.state().answers_of(answered)) else row
        if row is None and "anew" not in request.args:
            row = desk.next_row(goal)
        state = self._session.state()
        last = (
            desk.last_to_undo(state, goal) if answered is None else desk.own_latest(answered, state)
        )
        stop = self._stop(state) if goal == FIND else None
        render = partial(self._render, state, goal=goal, saved=self._saved(last, state), stop=stop)
        if row is not None:
            return render("row.html", row=self._row(row, state, goal))
        if goal == FIND:
            return render("no_row.html", is_learning=state.unread.any())
        found = status.summary(self._session, self._preferences().targets, state)
        return render(
            "no_row.html",
            found=found,
            figures=advice.figures(found),
            needed=found["needed"].get(f"checks_for_{goal}"),
            n_checks=min(ROWS_TO_CHECK, found["rows"]["candidate"]),
        )

    def row(self, row: int) -> str:
        """One that the person has chosen, from the history or a search."""
        state = self._session.state()
        if row >= len(state.table):
            abort(404)
        last = self._desk.own_latest(row, state) if "saved" in request.args else None
        saved = self._saved(last, state)
        return self._render(
            state, "row.html", goal=None, row=self._row(row, state, None), saved=saved
        )

    def stop(self) -> str:
        self._desk.learner.catch_up()
        return render_template("stop.html", stop=self._stop(self._session.state()))

    def answer(self, goal: str) -> Response:
        shown = _shown()
        self._desk.answer(shown, _choice(YES, NO, UNSURE), _note())
        return redirect(url_for("review", goal=goal, saved=shown.row), _SEE_OTHER)

    def undo(self, goal: str) -> Response:
        shown = _shown()
        self._desk.answer(shown, WITHDRAWN)
        return redirect(url_for("review", goal=goal, row=shown.row), _SEE_OTHER)

    def answer_of_own_choice(self) -> Response:
        shown = _shown()
        answer = _choice(YES, NO, UNSURE, WITHDRAWN)
        self._desk.answer(shown, answer, "" if answer == WITHDRAWN else _note())
        return redirect(url_for("row", row=shown.row, saved=1), _SEE_OTHER)

    def draw(self, goal: str) -> Response:
        if goal == FIND:
            abort(404)
        n = _whole_number("n", "number of checks")
        has_length = goal == PRECISION and request.form.get("shortlist")
        length = _whole_number("shortlist", "length of the shortlist") if has_length else None
        if len(self._session.next(n, goal, length).rows) == 0:
            raise InputError(
                "There is no unread row to draw. For a shortlist, give another length."
            )
        return redirect(url_for("review", goal=goal), _SEE_OTHER)

    def set_display(self) -> tuple[str, int]:
        form = request.form
        columns = self._desk.cards(self._session.state()).columns
        ticked = form.getlist("field", type=int)  # a form would change the line breaks in a name
        Preferences.change(
            self._session.folder,
            keywords_for=keywords_in(form["keywords_for"]),
            keywords_against=keywords_in(form["keywords_against"]),
            fields=[name for number, name in enumerate(columns) if number in ticked],
        )
        return _NO_CONTENT

    def _row_named(self, argument: str) -> int | None:
        row = request.args.get(argument, type=int)
        if row is not None and not 0 <= row < len(self._session.state().table):
            abort(404)
        return row

    def _preferences(self) -> Preferences:
        return Preferences.of(self._session.folder)

    def _render(self, state: State, template: str, **values: object) -> str:
        cards = self._desk.cards(state)
        return render_template(template, cards=cards, preferences=self._preferences(), **values)

    def _row(self, row: int, state: State, goal: str | None) -> _Row:
        desk = self._desk
        hints = desk.hints_for(row, state) if goal == FIND else None
        cards = desk.cards(state)
        said = said_of(row, state)
        given = [each for each in said.answers if each.answer != WITHDRAWN]
        own = [each for each in given if each.who == desk.who or not desk.who]
        return _Row(
            card=cards.card(row, self._preferences(), hints),
            shown=desk.shown(row, state),
            said=said,
            # An answer without a name replaces all notes. After an undo, the note is there again.
            note=said.note if said.outcome and not desk.who else notes_of(own[-1:]),
            can_withdraw=desk.can_withdraw(said.answers),
            is_probe=goal == FIND and state.was_last_a_probe(row),
            is_check=state.awaits_a_check[row],
            in_round=_in_round(row, state, goal) if goal and goal != FIND else None,
            in_group=_in_group(row, state),
            twins=[
                _Twin(twin, cards.name(twin), said_of(twin, state))
                for twin in cards.with_same_title(row)[:_MOST_TWINS].tolist()
            ],
            next_unsure=None if goal else _next_unsure(row, state),
        )

    def _saved(self, answer: AnswerRecord | None, state: State) -> _Saved | None:
        if answer is None:
            return None
        return _Saved(
            answer=answer.answer,
            outcome=outcome(state.answers_of(answer.row)),
            headline=self._desk.cards(state).headline(answer.row),
            shown=self._desk.shown(answer.row, state),
            can_be_undone=can_be_undone(answer, state),
        )

    def _stop(self, state: State) -> _Stop:
        targets = self._preferences().targets
        last = self._desk.learner.status
        if last is None or last.targets != targets or not _may_be_shown(last, state):
            return _Stop(state.sizes)
        found = last.summary
        steps = advice.steps_for_recall(found) if found["rows"]["candidate"] else ()
        return _Stop(
            sizes=state.sizes,
            is_current=last.is_of(state, targets),
            can_stop=found["can_stop"],
            verdict=advice.verdict(found),
            reason=found["reason"],
            step=next((step.words for step in steps), ""),
        )


def _may_be_shown(last: Status, state: State) -> bool:
    """While a verdict is worked out, the last one stays. An old "stop" does so only after noes."""
    if last.state.table is not state.table:
        return False
    answered_since = state.latest_answer > last.state.last_answer
    were_noes = state.refuted & last.state.unread
    return not last.summary["can_stop"] or bool(were_noes[answered_since].all())


def _in_round(row: int, state: State, goal: str) -> Progress | None:
    drawn = next((each for each in reversed(state.rounds_for(goal)) if row in each.rows), None)
    if drawn is None:
        return None
    n_checks = len(np.unique(drawn.turns))
    return Progress(n_checks - len(np.unique(drawn.turns[state.unread[drawn.rows]])), n_checks)


def _in_group(row: int, state: State) -> Progress | None:
    if state.table.group_names is None or not state.unread[row]:
        return None
    members = state.unlabelled & (state.table.groups == state.table.groups[row])
    n_members = int(members.sum())
    return Progress(int(state.is_answered[members].sum()), n_members) if n_members > 1 else None


def _next_unsure(row: int, state: State) -> int | None:
    """Go round them in the table's order."""
    unsure = np.flatnonzero(state.unsure)
    return next(iter([*unsure[unsure > row].tolist(), *unsure[unsure < row].tolist()]), None)


def _shown() -> Shown:
    form = request.form
    row, latest = form.get("row", type=int), form.get("latest_answer", type=int)
    if row is None or latest is None:
        abort(400, "The request does not say which row was shown.")
    return Shown(form["review"], row, form["cells"], latest)


def _choice(*answers: str) -> str:
    if request.form.get("answer") not in answers:
        abort(400, f"The answer must be one of: {', '.join(answers)}.")
    return request.form["answer"]


def _note() -> str:
    return request.form.get("note", "").replace("\r\n", "\n").strip()


def _whole_number(name: str, meaning: str) -> int:
    number = request.form.get(name, type=int)
    if number is None or number < 1:
        raise InputError(f"The {meaning} must be a whole number from 1.")
    return min(number, np.iinfo(np.int32).max)
