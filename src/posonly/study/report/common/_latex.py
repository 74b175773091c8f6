"""LaTeX that plain pdflatex compiles, whatever the text."""

import re
import unicodedata

from posonly.study.report.common._latex_characters import escape_character
from posonly.study.report.common._text import Latex, pieces_of

_LIGATURE = re.compile(r"(?<=[-!?])(?=[-`])")  # "--" would be set as a dash
_UNSAFE_IN_LABEL = re.compile(r"[^A-Za-z0-9_.-]")
_PREAMBLE = [
    r"\documentclass{article}",
    r"\usepackage[a4paper,margin=15mm]{geometry}",
    r"\usepackage{booktabs,graphicx}",
]


def escape(value: object) -> str:
    """A character that the basic fonts lack is written as its code point."""
    text = value if isinstance(value, str) else str(value)
    return "".join(map(_escape_piece, pieces_of(text)))


def _escape_piece(piece: str | Latex) -> str:
    if isinstance(piece, Latex):
        return piece.code
    runs = _LIGATURE.split(unicodedata.normalize("NFC", piece))
    return "{}".join("".join(map(escape_character, run)) for run in runs)


def latex_label(*parts: str | None) -> str:
    """Return a key for `\\label`, such as "tab:calvo:paper:costs". None is left out."""
    return ":".join(_UNSAFE_IN_LABEL.sub(_code_point, part) for part in parts if part)


def _code_point(match: re.Match[str]) -> str:
    return f"+{ord(match[0]):x}+"


def document(pages: list[str]) -> str:
    lines = [*_PREAMBLE, r"\begin{document}"]
    for page in pages:
        lines += [page, r"\clearpage"]
    lines.append(r"\end{document}")
    return "\n".join(lines) + "\n"


def input_command(path: str) -> str:
    return rf"\input{{{path}}}"


def figure_environment(path: str, caption: str, label: str) -> str:
    """`label` comes from `latex_label`."""
    lines = [
        r"\begin{figure}\centering",
        rf"\includegraphics[width=\linewidth]{{{path}}}",
        rf"\caption{{{escape(caption)}}}",
        rf"\label{{{label}}}",
        r"\end{figure}",
    ]
    return "\n".join(lines)
