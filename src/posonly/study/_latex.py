"""LaTeX that plain pdflatex compiles, whatever the text."""

import unicodedata
from pathlib import Path

_SPECIAL = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    '"': "''",
    "|": "$|$",
    "<": "$<$",
    ">": "$>$",
    "[": "{[}",  # at the start of a row, these two would be read as options of the line break
    "*": "{*}",
    "`": "`{}",
    "ß": r"\ss{}",
    "ø": r"\o{}",
    "æ": r"\ae{}",
    "\N{EN DASH}": "--",
    "\N{EM DASH}": "---",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))


def _character(character: str) -> str:
    if character in _SPECIAL:
        return _SPECIAL[character]
    if character.isspace():
        return " "
    if character.isascii() and character.isprintable():
        return character
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return f"(U+{ord(character):04X})"


def escape(text: object) -> str:
    """A character that the basic fonts lack is written as its code point."""
    return "".join(map(_character, unicodedata.normalize("NFC", str(text))))


def document(parts: list[str]) -> str:
    """A page for each part."""
    head = (
        "\\documentclass{article}\n\\usepackage[a4paper,margin=15mm]{geometry}\n"
        "\\usepackage{booktabs,graphicx}\n\\begin{document}\n"
    )
    return head + "".join(f"{part}\n\\clearpage\n" for part in parts) + "\\end{document}\n"


def included(path: Path) -> str:
    return f"\\input{{{path.as_posix()}}}"
