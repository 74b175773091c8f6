"""Text that reads one way in LaTeX and another everywhere else. Planning loads this."""

from collections.abc import Iterable
from typing import NamedTuple, Self


class Latex(NamedTuple):
    """A piece that goes into LaTeX unescaped."""

    code: str


class Text(str):
    """Plain text, with the pieces that LaTeX shows in its place. A `str` among them is escaped."""

    pieces: tuple[str | Latex, ...]

    def __new__(cls, plain: str, *pieces: str | Latex) -> Self:
        text = super().__new__(cls, plain)
        text.pieces = pieces or (plain,)
        return text


def joined(parts: Iterable[str], separator: str = "") -> Text:
    """Join as `str.join` does, but keep the LaTeX. Empty parts are left out."""
    kept = [part for part in parts if part]
    pieces: list[str | Latex] = []
    for part in kept:
        pieces += [separator, *pieces_of(part)]
    return Text(separator.join(kept), *pieces[1:])


def pieces_of(text: str) -> tuple[str | Latex, ...]:
    return text.pieces if isinstance(text, Text) else (text,)
