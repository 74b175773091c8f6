"""The words of a text, in any script.

Chinese, Japanese and Thai put no spaces between words. There, each pair of neighbouring characters
stands for a word, as in search engines. That needs no dictionary.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise

import numpy as np

# Accents and vowel signs. Python does not count them as letters, which would shred Hindi or Thai.
_MARKS = "".join(
    mark for mark in map(chr, range(0x300, 0x2000)) if unicodedata.category(mark).startswith("M")
)
_OTHER_FORMS = re.compile("[\ufb00-\ufb06\uff00-\uffef]+")  # ligatures; full and half width

# The letters of each script that is read in pairs. Korean has spaces, but joins endings to words.
_HIRAGANA = "\u3041-\u309f"
_PAIRED_SCRIPTS = (
    "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af",  # Han
    _HIRAGANA,
    "\u30a1-\u30fa\u30fc-\u30ff",  # Katakana
    "\uac00-\ud7a3",  # Hangul
    "\u0e01-\u0e2e\u0e30-\u0e3a\u0e40-\u0e4e",  # Thai
    "\u0e81-\u0ecd",  # Lao
    "\u1780-\u17d3",  # Khmer
    "\u1000-\u103f",  # Burmese
)
_PAIRED_LETTERS = "".join(_PAIRED_SCRIPTS)
_PAIRED = re.compile(f"[{_PAIRED_LETTERS}]")
_RUN = re.compile("(" + "|".join(f"[{letters}]+" for letters in _PAIRED_SCRIPTS) + ")")

# In Thai and Lao, vowels stand before and after the consonant, and make one character with it.
_VOWELS_BEFORE = "\u0e40-\u0e44\u0ec0-\u0ec4"
_VOWELS_AFTER = "\u0e30\u0e32\u0e33\u0eb0\u0eb2\u0eb3"
_CHARACTER = re.compile(f"[{_VOWELS_BEFORE}]?.[{_MARKS}{_VOWELS_AFTER}]*")

_WORD = re.compile(rf"\w[\w{_MARKS}]+")
# What phrases are made of: a word of any length, or one character of a script without spaces.
SPACED_LETTER = rf"[^\W{_PAIRED_LETTERS}]"
TOKEN = f"{SPACED_LETTER}+(?:[{_MARKS}]+{SPACED_LETTER}*)*|[{_PAIRED_LETTERS}][{_MARKS}]*"
_GAP_WITHIN_A_RUN = re.compile(f"(?<=[{_PAIRED_LETTERS}]) (?=[{_PAIRED_LETTERS}])")
_GRAMMAR = re.compile(f"[{_HIRAGANA}]+")  # Japanese writes its particles and endings so

_CHARACTERS_A_WORD = 2  # about

# A pair grows into the word that it is part of, for as long as its neighbour is nearly certain.
_LEAST_CERTAINTY = 0.9
_MOST_OCCURRENCES = 200  # that are looked at
_LONGEST_WORD = 40  # in code points
_STRAY_VOWELS = re.compile(f"^[{_MARKS}{_VOWELS_AFTER}]+|[{_VOWELS_BEFORE}]+$")


def folded(text: str) -> str:
    """Return it in lower case, and in one of the forms in which Unicode can spell it."""
    if not text.isascii():
        text = _OTHER_FORMS.sub(lambda run: unicodedata.normalize("NFKC", run[0]), text)
        text = unicodedata.normalize("NFC", text)
    return text.lower()


def words_of(text: str) -> list[str]:
    """Return them folded and in order. A lone letter is none, but a lone Chinese character is."""
    text = folded(text)
    if text.isascii() or not _PAIRED.search(text):
        return _WORD.findall(text)
    words: list[str] = []
    for part in _RUN.split(text):
        words += _pairs(part) if _PAIRED.match(part) else _WORD.findall(part)
    return words


def _pairs(run: str) -> list[str]:
    return [first + second for first, second in pairwise(_CHARACTER.findall(run))] or [run]


def places_of_words(text: str) -> Iterator[tuple[int, int, str]]:
    """Yield the words as `words_of` gives them, each after its start and its end in the text."""
    offset = 0
    for part in _RUN.split(text):
        if _PAIRED.match(part):
            edges = [match.start() for match in _CHARACTER.finditer(part)] + [len(part)]
            spans = list(zip(edges, edges[2:], strict=False)) or [(0, len(part))]
        else:
            spans = [match.span() for match in _WORD.finditer(part)]
        yield from ((offset + start, offset + end, folded(part[start:end])) for start, end in spans)
        offset += len(part)


def count_gaps(text: str) -> float:
    """Count the spaces between words, or about as many as there would be."""
    if text.isascii():
        return text.count(" ")
    n_characters = sum(len(_CHARACTER.findall(run)) for run in _RUN.findall(text))
    return text.count(" ") + n_characters / _CHARACTERS_A_WORD


def as_written(phrase: str) -> str:
    """Close the gaps between tokens, in scripts that have none."""
    return _GAP_WITHIN_A_RUN.sub("", phrase)


def readable(words: Sequence[str], texts: Sequence[str]) -> list[str]:
    """Return the words of these texts as a reader knows them: "尿病" becomes "糖尿病".

    Where one has grown to hold another, only the earlier stays.
    """
    if not any(map(_PAIRED.match, words)):
        return list(words)
    corpus = folded("\n".join(["", *texts, ""]))
    kept = []
    grown: list[str] = []
    for word in words:
        if not _PAIRED.match(word):
            kept.append(word)
            continue
        whole = _grown(word, corpus)
        is_repeat = any(whole in earlier or earlier in whole for earlier in grown)
        if not is_repeat and not _GRAMMAR.fullmatch(whole):
            grown.append(whole)
            kept.append(whole)
    return kept


def _grown(pair: str, corpus: str) -> str:
    found = islice(re.finditer(pair, corpus), _MOST_OCCURRENCES)
    starts = [match.start() for match in found]
    word = pair
    while len(word) < _LONGEST_WORD:
        if after := _certain([corpus[start + len(word)] for start in starts]):
            word += after
        elif before := _certain([corpus[start - 1] for start in starts]):
            word = before + word
            starts = [start - 1 for start in starts]
        else:
            break
        starts = [start for start in starts if corpus.startswith(word, start)]
    return _STRAY_VOWELS.sub("", word) or pair


def _certain(neighbours: list[str]) -> str:
    """Return the letter that nearly all of them are, if there is one."""
    for letter, count in Counter(neighbours).most_common(1):
        if count >= _LEAST_CERTAINTY * len(neighbours) and _PAIRED.match(letter):
            return letter
    return ""


def have_words(texts: Sequence[str], words: Sequence[str]) -> np.ndarray:
    """Return (n_texts, n_words), for words as `readable` gives them."""
    places = {word: place for place, word in enumerate(words)}
    unspaced = [word for word in words if _PAIRED.match(word)]
    found = np.zeros((len(texts), len(words)), dtype=np.int8, order="F")
    for row, text in enumerate(map(folded, texts)):
        present = places.keys() & words_of(text)
        present.update(word for word in unspaced if word in text)
        found[row, [places[word] for word in present]] = 1
    return found
