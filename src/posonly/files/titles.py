"""A row's title, by which a person knows it at a glance."""

import unicodedata
from collections.abc import Iterable
from itertools import accumulate

import pandas as pd

from posonly.files.table import plain, text_of

_NAMES = (  # the earlier is preferred
    *("title", "primary_title", "article title", "document title", "item title"),
    *("titel", "titre", "título", "titolo", "タイトル", "标题", "headline", "subject"),
)
_ROWS_SEARCHED = 1000
_LEAST_DISTINCT = 0.5  # as a share of the rows; Mr and Dr are titles too, but repeat
_LEAST_MEAN_WIDTH = 12  # and a subject may be a patient's number
_CUT = "..."


def title_column(names: Iterable[str]) -> str | None:
    by_plain_name = {plain(name): name for name in names}
    return next((by_plain_name[name] for name in _NAMES if name in by_plain_name), None)


def titles_of(rows: pd.DataFrame) -> pd.Series | None:
    """Return their column, if there is one that tells the rows apart."""
    name = title_column(rows.columns)
    if name is None:
        return None
    some = rows[name].iloc[:: len(rows) // _ROWS_SEARCHED + 1]
    titles = list(filter(None, map(text_of, some)))
    are_distinct = len(set(titles)) > _LEAST_DISTINCT * len(titles)
    are_long = sum(map(width_of, titles)) >= _LEAST_MEAN_WIDTH * len(titles)
    return rows[name] if are_distinct and are_long else None


def on_one_line(title: object) -> str:
    return " ".join(text_of(title).split())


def width_of(text: str) -> int:
    """In a terminal's columns, of which a Chinese character takes two and an accent none."""
    return sum(map(_width_of_character, text))


def cut_to(text: str, width: int) -> str:
    if width_of(text) <= width:
        return text
    ends = accumulate(map(_width_of_character, text))
    n_fitting = sum(end <= width - len(_CUT) for end in ends)
    return text[:n_fitting].rstrip() + _CUT


def _width_of_character(character: str) -> int:
    if unicodedata.category(character) in ("Mn", "Me", "Cf"):
        return 0
    return 2 if unicodedata.east_asian_width(character) in "WF" else 1
