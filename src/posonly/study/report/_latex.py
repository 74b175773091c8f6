"""LaTeX that plain pdflatex compiles, whatever the text."""

import unicodedata
from pathlib import Path

from jinja2 import Environment, StrictUndefined, Template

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
_ACCENTS = {
    "\N{COMBINING GRAVE ACCENT}": "`",
    "\N{COMBINING ACUTE ACCENT}": "'",
    "\N{COMBINING CIRCUMFLEX ACCENT}": "^",
    "\N{COMBINING TILDE}": "~",
    "\N{COMBINING DIAERESIS}": '"',
    "\N{COMBINING RING ABOVE}": "r",
    "\N{COMBINING CARON}": "v",
    "\N{COMBINING CEDILLA}": "c",
}
_PREAMBLE = [
    r"\documentclass{article}",
    r"\usepackage[a4paper,margin=15mm]{geometry}",
    r"\usepackage{booktabs,graphicx}",
]


def _escape_character(character: str) -> str:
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
    return "".join(map(_escape_character, unicodedata.normalize("NFC", str(text))))


def latex_template(path: Path) -> Template:
    """Load a template that escapes every value. Its tags avoid the braces that LaTeX needs."""
    environment = Environment(
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
        trim_blocks=True,
        finalize=escape,
        undefined=StrictUndefined,
    )
    return environment.from_string(path.read_text(encoding="utf-8"))


def document(pages: list[str]) -> str:
    lines = [*_PREAMBLE, r"\begin{document}"]
    for page in pages:
        lines += [page, r"\clearpage"]
    lines.append(r"\end{document}")
    return "\n".join(lines) + "\n"


def input_command(path: str) -> str:
    return rf"\input{{{path}}}"


def figure_environment(path: str, caption: str) -> str:
    lines = [
        r"\begin{figure}\centering",
        rf"\includegraphics[width=\linewidth]{{{path}}}",
        rf"\caption{{{escape(caption)}}}",
        r"\end{figure}",
    ]
    return "\n".join(lines)
