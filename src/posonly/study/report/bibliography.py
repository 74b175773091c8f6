"""The works that a study cites: their BibTeX entries, and `\\cite` in its text."""

import re
from itertools import chain
from pathlib import Path

from posonly.study.report.view import Latex, Text, View, pieces_of

_ALL_WORKS = Path(__file__).with_name("references.bib")
_ENTRY = re.compile(r"^@\w+\{(?P<key>[^,]+),$.*?^\}$", re.MULTILINE | re.DOTALL)


def read_entries() -> dict[str, str]:
    """Return every entry that a study can cite, by its key."""
    text = _ALL_WORKS.read_text(encoding="utf-8")
    return {match["key"]: match[0] for match in _ENTRY.finditer(text)}


def bibliography(view: View) -> str:
    entries = read_entries()
    keys = sorted(set(chain.from_iterable(view.citations.values())))
    return "\n\n".join(entries[key] for key in keys) + "\n"


def cited(view: View, text: str, *subjects: str) -> str:
    """Follow the text, in LaTeX alone, by the works on these keys of `View.citations`."""
    keys = dict.fromkeys(key for subject in subjects for key in view.citations.get(subject, []))
    if not keys:
        return text
    return Text(text, *pieces_of(text), Latex(rf"~\cite{{{','.join(keys)}}}"))
