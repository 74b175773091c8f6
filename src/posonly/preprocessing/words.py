"""The words of a text, in any script.

Chinese, Japanese and Thai put no spaces between words. There, each pair of neighbouring characters
stands for a word, as in search engines. That needs no dictionary.
"""

import re
import unicodedata
from itertools import pairwise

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
_PAIRED = re.compile(f"[{''.join(_PAIRED_SCRIPTS)}]")
_RUN = re.compile("(" + "|".join(f"[{letters}]+" for letters in _PAIRED_SCRIPTS) + ")")

# In Thai and Lao, vowels stand before and after the consonant, and make one character with it.
_VOWELS_BEFORE = "\u0e40-\u0e44\u0ec0-\u0ec4"
_VOWELS_AFTER = "\u0e30\u0e32\u0e33\u0eb0\u0eb2\u0eb3"
_CHARACTER = re.compile(f"[{_VOWELS_BEFORE}]?.[{_MARKS}{_VOWELS_AFTER}]*")

_WORD = re.compile(rf"\w[\w{_MARKS}]+")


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
    words = []
    for part in _RUN.split(text):
        words += _pairs(part) if _PAIRED.match(part) else _WORD.findall(part)
    return words


def _pairs(run: str) -> list[str]:
    return [first + second for first, second in pairwise(_CHARACTER.findall(run))] or [run]
