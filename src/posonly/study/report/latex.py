"""LaTeX that plain pdflatex compiles whatever the text, and templates that users may replace."""

import re
import traceback
import unicodedata
from collections.abc import Mapping
from pathlib import Path

import jinja2

from posonly._utils.errors import InputError
from posonly.study.report.view import Latex, Text, pieces_of

_LIGATURE = re.compile(r"(?<=[-!?])(?=[-`])")  # "--" would be set as a dash
_UNSAFE_IN_LABEL = re.compile(r"[^A-Za-z0-9_.-]")
_LONGEST_UNBROKEN = 24  # characters of a word; a narrow column has room for that many capitals
_PIECE_OF_WORD = re.compile(rf"[^,=_]{{0,{_LONGEST_UNBROKEN - 1}}}.")
_PREAMBLE = [
    r"\documentclass{article}",
    r"\usepackage[a4paper,margin=15mm]{geometry}",
    r"\usepackage{booktabs,graphicx}",
]

# Characters that mean something to LaTeX, or that its basic fonts have only as commands.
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
    "œ": r"\oe{}",
    "ł": r"\l{}",
    "Ø": r"\O{}",
    "Æ": r"\AE{}",
    "Œ": r"\OE{}",
    "Ł": r"\L{}",
    "\N{LATIN SMALL LETTER DOTLESS I}": r"\i{}",
    "\N{EN DASH}": "--",
    "\N{EM DASH}": "---",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "\N{LEFT SINGLE QUOTATION MARK}": "`{}",
    "\N{LEFT DOUBLE QUOTATION MARK}": "``",
    "\N{RIGHT DOUBLE QUOTATION MARK}": "''",
    "\N{DAGGER}": r"$\dagger$",
    "\N{DOUBLE DAGGER}": r"$\ddagger$",
    "\N{SECTION SIGN}": r"$\mathsection$",
    "\N{MINUS SIGN}": "$-$",
    "\N{PLUS-MINUS SIGN}": r"$\pm$",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "\N{LESS-THAN OR EQUAL TO}": r"$\leq$",
    "\N{GREATER-THAN OR EQUAL TO}": r"$\geq$",
    "\N{UPWARDS ARROW}": r"$\uparrow$",
    "\N{DOWNWARDS ARROW}": r"$\downarrow$",
    "\N{MICRO SIGN}": r"$\mu$",
    "\N{SUPERSCRIPT TWO}": "$^2$",
    "\N{GREEK SMALL LETTER FINAL SIGMA}": r"$\varsigma$",
    "\N{GREEK SMALL LETTER OMICRON}": "$o$",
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
    "\N{COMBINING MACRON}": "=",
    "\N{COMBINING BREVE}": "u",
    "\N{COMBINING DOT ABOVE}": ".",
    "\N{COMBINING DOUBLE ACUTE ACCENT}": "H",
}
_GREEK = re.compile(r"GREEK (SMALL|CAPITAL) LETTER ([A-Z]+)")
# LaTeX has no command for a Greek capital that looks like a Latin one.
_LATIN_LOOKALIKES = {
    "alpha": "A",
    "beta": "B",
    "epsilon": "E",
    "zeta": "Z",
    "eta": "H",
    "iota": "I",
    "kappa": "K",
    "mu": "M",
    "nu": "N",
    "omicron": "O",
    "rho": "P",
    "tau": "T",
    "chi": "X",
}

_BUILT_IN_TEMPLATES = Path(__file__).with_name("templates")
_FROM_TEXT = "<template>"  # Jinja's file name, in tracebacks, for a template that has no file


def _escape(value: object) -> str:
    """A character that the basic fonts lack is written as its code point."""
    text = value if isinstance(value, str) else str(value)
    return "".join(map(_escape_piece, pieces_of(text)))


def _escape_piece(piece: str | Latex) -> str:
    if isinstance(piece, Latex):
        return piece.code
    runs = _LIGATURE.split(unicodedata.normalize("NFC", piece))
    return "{}".join("".join(map(_escape_character, run)) for run in runs)


def _escape_character(character: str) -> str:
    """Return LaTeX that needs no package."""
    if character in _SPECIAL:
        return _SPECIAL[character]
    if character.isspace():
        return " "
    if character.isascii() and character.isprintable():
        return character
    if "\N{GREEK CAPITAL LETTER ALPHA}" <= character <= "\N{GREEK SMALL LETTER OMEGA}":
        greek = _GREEK.fullmatch(unicodedata.name(character, ""))
        if greek:
            return _greek_letter(greek[2], is_capital=greek[1] == "CAPITAL")
    letter, *marks = list(unicodedata.normalize("NFD", character))
    if letter.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{letter}}}"
    return f"(U+{ord(character):04X})"


def _greek_letter(unicode_name: str, is_capital: bool) -> str:
    name = unicode_name.lower().replace("lamda", "lambda")
    if is_capital:
        return _LATIN_LOOKALIKES.get(name, f"$\\{name.capitalize()}$")
    return f"$\\{name}$"


def count_words(text: str) -> int:
    """Count them as plain text or as LaTeX, whichever has more. A `latex_label` may differ."""
    return max(len(text.split()), len(_escape(text).split()))


def _breakable(text: str) -> Text:
    """Let a line end within a long word, such as a variant's id, which LaTeX cannot hyphenate."""
    pieces: list[str | Latex] = []
    for piece in pieces_of(text):
        if isinstance(piece, Latex):
            pieces.append(piece)
            continue
        for word in re.split(r"(\s)", unicodedata.normalize("NFC", piece)):
            is_long = len(word) > _LONGEST_UNBROKEN
            first, *further = _PIECE_OF_WORD.findall(word) if is_long else [word]
            pieces.append(first)
            for part in further:
                pieces += [Latex(r"\allowbreak{}"), part]
    return Text(text, *pieces)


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


def template_names() -> list[str]:
    """Return the names of the files that a workspace's `templates/` folder may hold."""
    return sorted(path.name for path in _BUILT_IN_TEMPLATES.iterdir())


def template_loader(own: Mapping[str, str]) -> jinja2.BaseLoader:
    """Find the workspace's `own` first. They can extend ours, as "posonly/NAME"."""
    built_in = jinja2.FileSystemLoader(_BUILT_IN_TEMPLATES)
    prefixed = jinja2.PrefixLoader({"posonly": built_in})
    return jinja2.ChoiceLoader([jinja2.DictLoader(own), prefixed, built_in])


def latex_environment(own: Mapping[str, str]) -> jinja2.Environment:
    """Every value is escaped. The tags avoid the braces that LaTeX needs."""
    environment = jinja2.Environment(
        loader=template_loader(own),
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        comment_start_string="<#",
        comment_end_string="#>",
        trim_blocks=True,
        finalize=_escape,
        undefined=jinja2.StrictUndefined,
    )
    environment.filters["latex"] = lambda code: Text(code, Latex(code))  # left unescaped
    environment.filters["breakable"] = _breakable
    return environment


def render(environment: jinja2.Environment, name: str, **values: object) -> str:
    """A mistake in a workspace's template, such as an unknown variable, is an `InputError`."""
    try:
        return environment.get_template(name).render(**values)
    except (
        jinja2.TemplateSyntaxError
    ) as error:  # such as an unknown filter, which parsing lets pass
        raise _syntax_error(error.name or name, error) from None
    except (jinja2.TemplateError, RecursionError) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == _FROM_TEXT]
        if not lines:
            raise
        cause = str(error)
        if isinstance(error, RecursionError):
            cause = f"it uses itself without end. The built-in one is 'posonly/{name}'."
        raise InputError(f"templates/{name}, line {lines[-1]}: {cause}") from None


def check_template(name: str, text: str) -> None:
    """Refuse a workspace's template whose syntax is wrong."""
    environment = latex_environment({}) if name.endswith(".tex") else jinja2.Environment()
    try:
        environment.parse(text)
    except jinja2.TemplateSyntaxError as error:
        raise _syntax_error(name, error) from None


def _syntax_error(name: str, error: jinja2.TemplateSyntaxError) -> InputError:
    return InputError(f"templates/{name}, line {error.lineno}: {error.message}")
