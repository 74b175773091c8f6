"""Marking the user's keywords and the model's telling words in a text.

A text comes back in pieces, and never as markup, so the template escapes all of it.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence, Set
from itertools import groupby
from typing import NamedTuple

from posonly.auto.finder import stem_of
from posonly.preprocessing.words import SPACED_LETTER, places_of_words

# Accents, and the vowel signs of Hebrew and Arabic, which people leave out when they type.
ACCENTS = "[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f]"

_FOR, _AGAINST, _TELLING = "for", "against", "telling"  # as the style sheet names them
_WILDCARD = "*"
_MOST_WILDCARDS = 2
# A keyword that starts or ends with one of these is not looked for within a longer word.
_AT_AN_EDGE = rf"{SPACED_LETTER}|\*"
_BETWEEN_WORDS = r"[\s\-\u2010-\u2015]+"  # "meta analysis" also finds "meta-analysis"


class Piece(NamedTuple):
    text: str
    mark: str  # empty for plain text


class Marker:
    """A keyword is a whole word or phrase, in any case. A star stands for any letters."""

    def __init__(
        self, keywords_for: Sequence[str], keywords_against: Sequence[str], stems: Set[str]
    ) -> None:
        self._keywords = {_FOR: keywords_for, _AGAINST: keywords_against}
        self._stems = stems

    def pieces(self, text: str, *, is_learnt_from: bool) -> list[Piece]:
        marks = [""] * len(text)
        if is_learnt_from and self._stems:
            for start, end, word in places_of_words(text):
                if stem_of(word) in self._stems:
                    marks[start:end] = [_TELLING] * (end - start)
        for start, end, mark in self._keywords_in(text):
            marks[start:end] = [mark] * (end - start)

        pieces = []
        start = 0
        for mark, run in groupby(marks):
            end = start + len(list(run))
            pieces.append(Piece(text[start:end], mark))
            start = end
        return pieces

    def _keywords_in(self, text: str) -> Iterator[tuple[int, int, str]]:
        """Of two that overlap, the longer comes last: "not randomised" after "randomised"."""
        if not any(self._keywords.values()):
            return
        bare, places = _bare(text)
        found = [
            (match.span(), mark)
            for mark, keywords in self._keywords.items()
            for pattern in filter(None, map(_pattern, keywords))
            for match in re.finditer(pattern, bare)
        ]
        for (start, end), mark in sorted(found, key=lambda each: each[0][1] - each[0][0]):
            yield places[start], max(places[end], places[end - 1] + 1), mark


def _bare(text: str) -> tuple[str, Sequence[int]]:
    """Take off case and accents. Also return where each character came from, and the end."""
    if text.isascii():
        return text.lower(), range(len(text) + 1)
    bare = {
        each: re.sub(ACCENTS, "", unicodedata.normalize("NFKD", each).casefold())
        for each in set(text)
    }
    places = [place for place, each in enumerate(text) for _ in bare[each]]
    return "".join(map(bare.__getitem__, text)), [*places, len(text)]


def _pattern(keyword: str) -> str | None:
    bare, _ = _bare(keyword)
    words = [word for word in re.split(_BETWEEN_WORDS, bare) if word.strip(_WILDCARD)]
    if not words:
        return None
    letters = f"{SPACED_LETTER}*"
    # Only the first stars of a word count, since each one multiplies the time that a search takes.
    parts = (re.split(rf"\{_WILDCARD}+", word, maxsplit=_MOST_WILDCARDS) for word in words)
    pattern = _BETWEEN_WORDS.join(letters.join(map(re.escape, word)) for word in parts)
    if re.match(_AT_AN_EDGE, words[0][0]):
        pattern = f"(?<!{SPACED_LETTER}){pattern}"
    if re.match(_AT_AN_EDGE, words[-1][-1]):
        pattern = f"{pattern}(?!{SPACED_LETTER})"
    return pattern
