"""The screens on which one row is shown and answered.

An answer is stored, and the reply then sends the browser on to the next screen. That says "saved"
only of what it reads back from the folder.
"""

from typing import Any, NamedTuple

import numpy as np
from flask import abort, redirect, render_template, request, url_for
from werkzeug.wrappers import Response

from posonly._utils.errors import InputError
from posonly.review import advice, status
from posonly.review.goals import COUNT, FIND, PRECISION, ROWS_TO_CHECK, TOTAL
from posonly.review.listings import notes_of
from posonly.review.page.desk import Desk, Shown, round_of_check, was_picked_at_random
from posonly.review.page.learner import Standing, is_current
from posonly.review.page.preferences import Preferences, keywords_in
from posonly.review.records import NO, UNSURE, WITHDRAWN, YES, is_disputed, outcome, standing
from posonly.review.state import State
from posonly.review.status import Targets

GOAL_NAMES = {
    FIND: "Find more",
    COUNT: "Count them",
    TOTAL: "Total the amounts",
    PRECISION: "Check a shortlist",
}

_SEE_OTHER = 303
_NO_CONTENT = ("", 204)  # the script then fetches its screen again


class Progress(NamedTuple):
    """Through a planned round, or through a group's rows."""

    n_done: int
    n_in_all: int


class Reviewing:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._session = desk.session

    def home(self) -> Response:
        """Go on with the goal of the last round."""
        drawn = [each for each in self._session.state().rounds if not each.is_imported]
        return redirect(url_for("review", goal=drawn[-1].record.goal if drawn else FIND))

    def review(self, goal: str) -> str:
        """The address may name a `row` to show again, and the one that was just `saved`."""
        desk = self._desk
        row = self._row_named("row")
        if row is None and "anew" not in request.args:
            row = desk.next_row(goal)
        state = self._session.state()
        saved = self._row_named("saved")
        values: dict[str, Any] = {"goal": goal, "last": self._last(state, saved)}
        if goal == FIND:
            values |= self._standing(state)
        if row is not None:
            values |= self._row(row, state, goal)
        elif goal == FIND:
            values["is_learning"] = bool(state.unread.any())
        else:
            values |= self._between_rounds(state, goal)
        desk.learner.catch_up()
        template = "no_row.html" if row is None else "row.html"
        return render_template(template, **values, **self._display(state))

    def row(self, row: int) -> str:
        """One that the person has chosen, from the history or a search."""
        state = self._session.state()
        if row >= len(state.table):
            abort(404)
        values = self._row(row, state, None) | self._display(state)
        return render_template("row.html", goal=None, is_saved="saved" in request.args, **values)

    def standing(self) -> str:
        self._desk.learner.catch_up()
        return render_template("standing.html", **self._standing(self._session.state()))

    def answer(self, goal: str) -> Response:
        shown = _shown()
        stands = self._desk.answer(shown, _choice(YES, NO, UNSURE), _note())
        # A second reader is not asked to give in.
        again = None if stands or self._desk.who else shown.row
        return redirect(url_for("review", goal=goal, saved=shown.row, row=again), _SEE_OTHER)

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
            raise InputError("Every row of the shortlist has an answer. Give it another length.")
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

    def _row(self, row: int, state: State, goal: str | None) -> dict[str, Any]:
        desk = self._desk
        hints = desk.hints_for(row, state) if goal == FIND else None
        answers = desk.answers_of(row, state)
        said = [each for each in answers if each.answer != WITHDRAWN]
        own = [each for each in said if each.who == desk.who or not desk.who]
        # After an undo, the note is there again.
        note = notes_of(answers if standing(answers) and not desk.who else own[-1:])
        preferences = Preferences.of(self._session.folder)
        is_probe = goal == FIND and was_picked_at_random(row, state)
        return {
            "card": desk.cards(state).card(row, preferences, hints),
            "shown": desk.shown(row, state),
            "note": note,
            "answers": answers,
            "outcome": outcome(answers),
            "is_disputed": is_disputed(answers),
            "is_known": state.table.known[row],
            "is_gone": not state.table.present[row],
            "is_probe": is_probe,
            "is_check": state.waits_for_a_check(row),
            "in_round": _in_round(row, state, goal) if goal and goal != FIND else None,
            "in_group": _in_group(row, state),
        }

    def _last(self, state: State, saved: int | None) -> dict[str, Any] | None:
        """The answer that the screen calls saved, and that its undo takes back."""
        desk = self._desk
        answer = desk.last_answer(state, saved)
        if answer is None:
            return None
        return {
            "answer": answer.answer,
            "headline": desk.cards(state).headline(answer.row),
            "shown": desk.shown(answer.row, state),
            "is_disputed": is_disputed(desk.answers_of(answer.row, state)),
        }

    def _display(self, state: State) -> dict[str, Any]:
        preferences = Preferences.of(self._session.folder)
        return {"cards": self._desk.cards(state), "preferences": preferences}

    def _standing(self, state: State) -> dict[str, Any]:
        recall = Preferences.of(self._session.folder).recall
        known = self._desk.learner.standing
        is_fresh = known is not None and is_current(known, state, recall)
        found = known.summary if known and _may_be_shown(known, state, recall) else None
        values = {"sizes": state.sizes, "recall": recall, "is_fresh": is_fresh, "found": found}
        if found is None:
            return values
        steps = advice.steps_for_recall(found) if found["rows"]["candidate"] else iter(())
        return values | {"verdict": advice.verdict(found), "step": next(steps, None)}

    def _between_rounds(self, state: State, goal: str) -> dict[str, Any]:
        targets = Targets(Preferences.of(self._session.folder).recall)
        found = status.summary(self._session, targets, state)
        needed = found["needed"].get(f"checks_for_{goal}")
        return {
            "found": found,
            "figures": advice.figures(found),
            "needed": needed,
            "n_checks": min(ROWS_TO_CHECK, found["rows"]["candidate"]),
        }


def _may_be_shown(known: Standing, state: State, recall: float) -> bool:
    """While a verdict is worked out, the last one stays. An old "stop" does so only after noes."""
    before, now = known.summary["rows"], state.sizes
    if known.state.table is not state.table or known.summary["wanted"]["recall"] != recall:
        return False
    only_noes = now["refuted"] - before["refuted"] == before["candidate"] - now["candidate"] >= 0
    return not known.summary["can_stop"] or (only_noes and now["confirmed"] == before["confirmed"])


def _in_round(row: int, state: State, goal: str) -> Progress | None:
    drawn = round_of_check(row, state, goal)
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


def _shown() -> Shown:
    form = request.form
    row, latest = form.get("row", type=int), form.get("latest_answer", type=int)
    if row is None or latest is None:
        abort(400, "The request does not say which row was shown.")
    return Shown(row, form["seal"], latest)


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
