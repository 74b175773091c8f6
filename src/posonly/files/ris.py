"""Write a table as RIS, for a reference manager or a screening tool.

A table that was read from such a file gets its tags back. Of any other, the columns with a
reference's usual names get those tags, and the rest become notes.
"""

import io
import re
from collections.abc import Iterator

import pandas as pd

from posonly.files.references import DASH, DECISION, DECISION_NOTES, END, NAMED_TAGS, TAG, TYPE
from posonly.files.table import plain, text_of
from posonly.files.titles import title_column

RANKING = "posonly"  # the column whose note replaces that of an earlier ranking

_NOTES = NAMED_TAGS["notes"][0]
_TAGS_BY_NAME = {name: tags[0] for name, tags in NAMED_TAGS.items()} | {
    **{"author": "AU", "publication year": "PY", "abstract note": "AB", "author keywords": "KW"},
    **{"journal": "JF", "volume": "VL", "issue": "IS", "pages": "SP", "issn": "SN"},
    **{"id": "ID", "pmid": "AN", "url": "UR"},
}
_LISTS = ("AU", "KW")  # a table parts their items with semicolons
_ANY_TYPE = "JOUR"  # for a table, whose rows are most likely papers
_DECISIONS = {"1": 1, "1.0": 1, "true": 1, "0": 0, "0.0": 0, "false": 0, "": None}
_LINE_END = re.compile(r"\r\n?|\n")
_BETWEEN_VALUES = re.compile(r"\n(?! )")
# A reference manager may wrap a note in HTML, and merge it with the others into one field.
_RANKING_NOTE = re.compile(
    rf"(?:\n ?)?(?:<p>)?\b{RANKING}: status (?P<status>\w+); score .*?(?:</p>|$)", re.MULTILINE
)
_LIKE_A_TAG = re.compile(rf"{TAG}\s+{DASH}")


def write_ris(frame: pd.DataFrame, file: io.BufferedIOBase) -> None:
    has_tags = TYPE in frame.columns
    tags = {name: _tag_of(name, has_tags) for name in frame.columns}
    if title := title_column(frame.columns):
        tags[title] = NAMED_TAGS["title"][0]
    for values in frame.astype(object).itertuples(index=False, name=None):
        cells = dict(zip(frame.columns, map(text_of, values), strict=True))
        lines = [line for field in _fields(cells, tags, has_tags) for line in _lines(*field)]
        file.write("\r\n".join([*lines, "", ""]).encode())


def is_decision(text: str) -> bool:
    """Whether a record would get one of ASReview's notes for this cell."""
    return plain(text) in _DECISIONS


def _tag_of(name: str, has_tags: bool) -> str | None:
    if has_tags and name != END and re.fullmatch(TAG, name):
        return name
    return _TAGS_BY_NAME.get(plain(name))


def _fields(
    cells: dict[str, str], tags: dict[str, str | None], has_tags: bool
) -> Iterator[tuple[str, str]]:
    """Yield each tag with one value. The decision is the first note, as ASReview writes it."""
    yield TYPE, cells.pop(TYPE, "") or _ANY_TYPE
    decision = plain(cells.get(DECISION, ""))
    notes = []
    if decision in _DECISIONS:
        cells.pop(DECISION, None)
        notes.append(DECISION_NOTES[_DECISIONS[decision]])
    for name, text in cells.items():
        tag = tags[name]
        if not text:
            continue
        if tag is None:
            notes.append(f"{name}: {text}")
        elif tag == _NOTES:
            own = _values(text, tag, has_tags)
            notes += filter(None, map(without_rankings, own)) if RANKING in cells else own
        else:
            yield from ((tag, value) for value in _values(text, tag, has_tags))
    yield from ((_NOTES, note) for note in notes)
    yield END, ""


def without_rankings(notes: str) -> str:
    return _RANKING_NOTE.sub("", notes).strip()


def status_in(notes: str) -> str | None:
    """Return the status that a record was written with, if it still has that note."""
    statuses = _RANKING_NOTE.findall(notes)
    return statuses[-1] if statuses else None


def _values(text: str, tag: str, has_tags: bool) -> list[str]:
    if has_tags:
        return _BETWEEN_VALUES.split(text)
    return [item for item in re.split("[;\n]", text) if item.strip()] if tag in _LISTS else [text]


def _lines(tag: str, value: str) -> list[str]:
    """A further line that looks like a tag is indented, or text could end its own record."""
    first, *further = map(str.strip, _LINE_END.split(value.strip()))
    indented = [f" {line}" if _LIKE_A_TAG.match(line) else line for line in further]
    return [f"{tag}  - {first}", *indented]
