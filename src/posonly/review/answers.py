"""Taking answers: what is new among them, and what disagrees with the record."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence, Set
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from posonly._utils.errors import InputError
from posonly.files.labels import UnclearAnswerError, yes_or_no
from posonly.review.folder import AnswerRecord
from posonly.review.records import (
    NO,
    WITHDRAWN,
    Records,
    is_disputed,
    outcome,
    standing,
    word_of,
)
from posonly.review.table import in_order_of

LONGEST_NOTE = 20_000  # characters; a cell of a workbook holds not many more
_SURROGATES = re.compile("[\ud800-\udfff]")  # halves of characters, which UTF-8 cannot hold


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


def as_names(rows: Any, n_levels: int = 1) -> list[Hashable]:
    """Where the index has several levels, a tuple may be one name."""
    if isinstance(rows, pd.DataFrame):
        raise InputError("Give the names of the rows, such as the frame's index.")
    if not is_list_like(rows):
        return [rows.item() if isinstance(rows, np.ndarray) else rows]
    names = rows.tolist() if isinstance(rows, pd.Index | pd.Series) else list(rows)
    if n_levels > 1 and isinstance(rows, tuple) and names and not is_list_like(names[0]):
        return [rows]
    if len(names) > 1 and all(isinstance(name, bool | np.bool_) for name in names):
        raise InputError("Give the names of the rows, and not a mask.")
    if n_levels > 1:  # JSON turns tuples into lists
        return [tuple(name) if isinstance(name, list) else name for name in names]
    return [name.item() if isinstance(name, np.number | np.str_) else name for name in names]


def for_each(names: pd.Index, values: object, what: str, *, gaps: bool = False) -> pd.Series:
    """One value is for all the rows. A mapping is by name, and with `gaps` may leave some out."""
    if not isinstance(values, Iterable) or not is_list_like(values):
        value = values.item() if isinstance(values, np.ndarray) else values
        return pd.Series([value] * len(names), dtype=object)
    if isinstance(values, Mapping):
        lacking = [name for name in names if name not in values]
        if lacking and (not gaps or len(names) - len(lacking) < len(values)):
            raise InputError(f"{what} has nothing for the row {lacking[0]!r}.")
        values = [values.get(name) for name in names]
    elif isinstance(values, Set):
        raise InputError(f"{what} is a set, which has no order; give a list.")
    elif not hasattr(values, "shape"):
        values = list(values)
    return in_order_of(names, values, what)


def as_words(answers: pd.Series) -> list[str]:
    try:
        classes = yes_or_no(answers)
    except (UnclearAnswerError, TypeError) as error:
        raise InputError(f'In answers, {error}; give "yes", "no" or "unsure".') from None
    return list(map(word_of, classes.tolist()))


def as_notes(notes: pd.Series) -> list[str]:
    return ["" if is_gap else str(note) for note, is_gap in zip(notes, notes.isna(), strict=True)]


def new_answers_and_receipt(
    records: Records, given: Sequence[Given]
) -> tuple[list[Given], Receipt]:
    """Return the answers that add something to the records, and what to tell the person."""
    given = list(map(_storable, given))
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


def _storable(given: Given) -> Given:
    texts = (given.note, given.who, given.source)
    note, who, source = (_SURROGATES.sub("\ufffd", text) for text in texts)
    return given._replace(note=note, who=who.strip(), source=source)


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
    """Two people may fill in copies of one sheet, and each has a say."""
    return bool(given.source) and any(
        (answer.source, answer.answer, answer.note) == (given.source, given.answer, given.note)
        and (answer.who == given.who or not answer.who or not given.who)
        for answer in earlier
    )


def _changes_nothing(given: Given, earlier: Sequence[AnswerRecord]) -> bool:
    last_words = standing(earlier)
    if given.answer == WITHDRAWN:
        return given.who not in last_words if given.who else not last_words
    if given.source:  # it must be on record, to be known when it comes again
        return False
    replaced = [last_words.get(given.who)] if given.who else list(last_words.values())
    return bool(replaced) and all(
        answer is not None and answer.answer == given.answer and given.note in ("", answer.note)
        for answer in replaced
    )
