"""Searching the table and the history, by words in any case and with or without accents."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from posonly._utils.errors import InputError
from posonly.review.page.marks import ACCENTS
from posonly.review.records import NO, UNSURE, YES
from posonly.review.state import State
from posonly.review.updating import THE_TABLE

WITH_A_NOTE = "noted"
KINDS_OF_ANSWER = {YES: "yes", NO: "no", UNSURE: "unsure", WITH_A_NOTE: "with a note"}

_MOST_WORDS = 40  # each is a pass over the table; a pasted title has fewer
_FOLDED_FURTHER = "ßς"  # than Arrow's lower case, as keywords are
_OF_A_KEYWORD = '["*]'  # a search finds any part of a word without these
_STRING = pa.large_string()


class Index:
    """Each row's cells as one text. `ids` are the columns that may name a row."""

    def __init__(self, rows: pd.DataFrame, ids: Sequence[str] = ()) -> None:
        columns = [_as_strings(column) for _, column in rows.items()]
        joined = pc.binary_join_element_wise(
            *columns, pa.scalar("\n", _STRING), null_handling="replace"
        )
        self._texts = _bare(joined)
        self._ids = [_bare(_as_strings(rows[name])) for name in ids]

    def having(self, word: str) -> np.ndarray:
        return np.array(pc.match_substring(self._texts, word))

    def named(self, words: Sequence[str]) -> np.ndarray:
        is_named = np.zeros(len(self._texts), dtype=bool)
        for ids in self._ids:
            is_named |= np.asarray(pc.equal(ids, " ".join(words)).fill_null(False))
        return is_named


def words_in(query: str) -> list[str]:
    bare = _bare(pa.array([query], _STRING))[0].as_py()
    words = re.sub(_OF_A_KEYWORD, " ", bare).split()
    if len(words) > _MOST_WORDS:
        raise InputError(f"Search for at most {_MOST_WORDS} words.")
    return words


def in_table(index: Index, state: State, words: Sequence[str]) -> np.ndarray:
    """Return the rows that have all the words, in the table's order. An exact ID comes first."""
    rows = state.table.in_order
    for word in words:
        rows = rows[index.having(word)[rows]]
    return rows[np.argsort(~index.named(words)[rows], kind="stable")]


def answered(state: State, kind: str) -> np.ndarray:
    """Return the rows that have ever had an answer, the latest first. `kind` may be empty."""
    is_wanted = state.latest_answer > 0
    if kind == WITH_A_NOTE:
        is_wanted &= _marked([answer.row for answer in state.answers if answer.note], state)
    elif kind == UNSURE:
        is_wanted &= state.is_answered & np.isnan(state.classes)
    elif kind:
        is_wanted &= state.classes == (kind == YES)
    rows = np.flatnonzero(is_wanted)
    return rows[np.argsort(-state.latest_answer[rows])]


def in_history(index: Index, state: State, words: Sequence[str]) -> np.ndarray:
    """Mark the rows that have each word in a cell, in a note, or as who answered."""
    telling = [each for each in state.answers if each.note or each.who not in ("", THE_TABLE)]
    of_answers = Index(pd.DataFrame({"said": [f"{each.note}\n{each.who}" for each in telling]}))
    rows = np.array([answer.row for answer in telling], dtype=int)
    has_all = np.ones(len(state.table), dtype=bool)
    for word in words:
        has_all &= index.having(word) | _marked(rows[of_answers.having(word)], state)
    return has_all


def _marked(rows: Sequence[int] | np.ndarray, state: State) -> np.ndarray:
    return np.isin(np.arange(len(state.table)), rows)


def _as_strings(column: pd.Series) -> pa.Array:
    return pa.array(column.astype("string")).cast(_STRING)


def _bare(texts: pa.Array) -> pa.Array:
    texts = pc.utf8_lower(pc.utf8_normalize(texts, "NFKD"))
    for letter in _FOLDED_FURTHER:
        texts = pc.replace_substring(texts, letter, letter.casefold())
    return pc.replace_substring_regex(texts, ACCENTS, "")
