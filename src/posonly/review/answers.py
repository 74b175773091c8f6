"""Taking answers: what is new among them, and what disagrees with the record."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from posonly._utils.errors import InputError
from posonly.assessment.rows import read_answers
from posonly.review.folder import AnswerRecord
from posonly.review.history import (
    NO,
    UNSURE,
    WITHDRAWN,
    YES,
    Records,
    is_disputed,
    outcome,
    standing,
)
from posonly.review.table import in_order_of

LONGEST_NOTE = 20_000  # characters; a cell of a workbook holds not many more


class Given(NamedTuple):
    """One answer, before it is stored."""

    row: int
    answer: str
    note: str = ""
    who: str = ""
    source: str = ""  # such as a sheet's round; what came from there before is not taken again


class Receipt(NamedTuple):
    """What became of some answers. The lists hold the names of rows.

    Attributes
    ----------
    stored : int
    repeated : int
        Those that the review had already.
    changed : list
        Rows that had another answer before.
    disputed : list
        Rows on which one person says yes and another no. They are unsure until that is settled.
    against_label : list
        Known positives that were given a no. The label stands, until an update takes it away.
    outdated : list
        Rows whose answer was handed in before, and has been changed since. The change stands.
    """

    stored: int
    repeated: int
    changed: list[Hashable]
    disputed: list[Hashable]
    against_label: list[Hashable]
    outdated: list[Hashable]


def as_names(rows: Hashable | Iterable[Hashable]) -> list[Hashable]:
    """A tuple is one name, as in a MultiIndex."""
    if isinstance(rows, pd.DataFrame):
        raise InputError("Give the names of the rows, such as the frame's index.")
    if isinstance(rows, str | bytes | tuple) or not isinstance(rows, Iterable):
        return [rows]
    names = list(rows)
    if len(names) > 1 and all(isinstance(name, bool | np.bool_) for name in names):
        raise InputError("Give the names of the rows, and not a mask.")
    return names


def for_each(names: Sequence[Hashable], values: ArrayLike | None, what: str) -> pd.Series:
    """One value is for all the rows."""
    if not pd.api.types.is_list_like(values):
        return pd.Series([values] * len(names), dtype=object)
    if isinstance(values, dict):
        values = pd.Series(values)
    return in_order_of(pd.Index(names), values, what)


def as_words(answers: pd.Series) -> list[str]:
    classes = read_answers(answers.to_numpy(), len(answers), "answers")
    return [{1: YES, 0: NO}.get(value, UNSURE) for value in classes.tolist()]


def as_notes(notes: pd.Series) -> list[str]:
    return ["" if pd.isna(note) else str(note) for note in notes]


def sift(records: Records, given: Sequence[Given]) -> tuple[list[Given], Receipt]:
    """Return the answers that add something to the records, and what to tell the person."""
    _check(records, given)
    new = []
    outdated = []
    before: dict[int, str | None] = {}
    of_row: dict[int, list[AnswerRecord]] = {}
    for each in given:
        earlier = of_row.setdefault(each.row, list(records.answers_of_row.get(each.row, [])))
        before.setdefault(each.row, outcome(earlier))
        if _was_handed_in(each, earlier):
            if each.answer not in {answer.answer for answer in standing(earlier).values()}:
                outdated.append(each.row)
        elif not _changes_nothing(each, earlier):
            new.append(each)
            earlier.append(AnswerRecord(0, "", *each))

    def names(rows: Sequence[int]) -> list[Hashable]:
        return records.table.names[list(dict.fromkeys(rows))].tolist()

    touched = [each.row for each in new]
    disputed = [row for row in touched if is_disputed(of_row[row])]
    changed = [row for row in touched if before[row] not in (None, outcome(of_row[row]))]
    receipt = Receipt(
        stored=len(new),
        repeated=len(given) - len(new),
        changed=names([row for row in changed if not is_disputed(of_row[row])]),
        disputed=names(disputed),
        against_label=names([e.row for e in new if e.answer == NO and records.table.known[e.row]]),
        outdated=names(outdated),
    )
    return new, receipt


def _check(records: Records, given: Sequence[Given]) -> None:
    said: dict[tuple[int, str], str] = {}
    for each in given:
        if said.setdefault((each.row, each.who), each.answer) != each.answer:
            cause = "has two different answers; give one"
        elif len(each.note) > LONGEST_NOTE:
            cause = f"has a note of more than {LONGEST_NOTE:,} characters; shorten it"
        else:
            continue
        raise InputError(f"The row {records.table.names[[each.row]].tolist()[0]!r} {cause}.")


def _was_handed_in(given: Given, earlier: Sequence[AnswerRecord]) -> bool:
    return bool(given.source) and any(
        (answer.source, answer.answer, answer.note) == (given.source, given.answer, given.note)
        for answer in earlier
    )


def _changes_nothing(given: Given, earlier: Sequence[AnswerRecord]) -> bool:
    last_words = standing(earlier)
    if given.answer == WITHDRAWN:
        return not last_words
    if given.source:  # it must be on record, to be known when it comes again
        return False
    replaced = [last_words.get(given.who)] if given.who else list(last_words.values())
    return bool(replaced) and all(
        answer is not None and answer.answer == given.answer and given.note in ("", answer.note)
        for answer in replaced
    )
