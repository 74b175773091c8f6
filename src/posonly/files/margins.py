"""Leave out what stands in a table but is none of its rows: units, notes, footers and totals.

Losing a real row is worse than keeping a stray one. So each rule asks for more than a word, and
every line that goes is named in a note.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from posonly.files.cells import CENSORED
from posonly.files.header import HEAD_CELLS, HEAD_ROWS, NUMBER, n_numbers
from posonly.files.labels import surely_positive
from posonly.files.parse import USUALLY_MISSING
from posonly.files.subtotals import find_subtotals
from posonly.files.table import RawTable, lines_in_words, plain, text_of
from posonly.files.texts import arrow_texts, may_contain

LONGEST_FOOT = 10  # rows
_STATISTIC = r"((grand |sub)?totals?|sum|average|avg|mean|median|count|(min|max)(imum)?|sd|std):?"
_ALSO_NAMES = (["max"], ["min"], ["sd"])  # a foot of only one of these is a row
_NOTE_START = r"(sources?|notes?|generated|exported|printed)( on| by| at)?:|©|\*"
_TWO_WORDS = r"[^\W\d],? [^\W\d]"

# What a database's client prints around the rows.
_ROW_COUNT = (
    r"\((\d[\d,]*) (?:rows?|row\(s\))(?: affected)?\)"
    r"|(\d[\d,]*) (?:row|record)(?:s|\(s\))? (?:affected|selected|returned|fetched|in set)"
    r"(?: \([\d.]+ sec\))?\.?"
)
_REMARK = rf"{_ROW_COUNT}|completion time: \d{{4}}-\S+|-{{3,}}(?:\+-{{3,}})+"
_START_OF_A_REMARK = r"\W*(?:[\d,]+\W+r|completion|---|===)"  # to pass over most rows at once

_PAGE_NUMBER = r"\s*(?:page|seite|p[aá]gina) \d+(?: (?:of|von|sur|de|di|van) | ?/ ?)\d+\s*$"


def is_page_number(line: str) -> bool:
    return re.match(_PAGE_NUMBER, plain(line)) is not None


def is_remark(line: str) -> bool:
    """Is it one of a database's client, such as "(150 rows affected)"?"""
    return re.fullmatch(_REMARK, plain(line)) is not None


def drop_margins(table: RawTable, label: str | None) -> None:
    """Also drop the columns that have neither a name nor a value."""
    cells = table.cells
    nameless = [name for number, name in enumerate(cells.columns, 1) if name == f"column {number}"]
    empty = [name for name in nameless if not any(map(text_of, cells[name]))]
    if empty:
        table.cells = cells.drop(columns=empty)
    if table.cells.empty:
        return
    _leave_out(table, _repeated_headers(table.cells), "the header again")
    _leave_out(table, _page_numbers(table.cells), "only the page's number")
    _drop_remarks(table)

    n_rows = min(HEAD_ROWS, HEAD_CELLS // (cells.shape[1] + 1), len(table.cells))
    if n_rows > 2 and _starts_with_units(_plain_columns(table.cells, slice(n_rows))):
        _leave_out(table, table.cells.index[:1], "units or no value")
    first_of_foot = len(table.cells) - _length_of_foot(table.cells)
    for line in table.cells.index[first_of_foot:]:
        _leave_out(table, pd.Index([line]), "totals or a note")
    _drop_subtotals(table, label)


def _drop_subtotals(table: RawTable, label: str | None) -> None:
    sums, like_entries, doubtful = find_subtotals(table.cells)
    if len(sums) and label:
        for name in (name for name in table.cells.columns if plain(name) == plain(label)):
            positives = sums.intersection(table.cells.index[surely_positive(table.cells[name])])
            sums, like_entries = sums.difference(positives), like_entries.union(positives)
    _leave_out(table, sums, "sums of the rows above")
    if len(like_entries):
        table.warnings.append(
            f"In {table.path}, the sum of the rows above is on {lines_in_words(like_entries)}. "
            "Such a line is filled in like an entry, so it counts as a row. If it is a total, "
            "delete it."
        )
    if len(doubtful):
        table.warnings.append(
            f"In {table.path}, what seems a total on {lines_in_words(doubtful)} is not the sum of "
            "the rows above, so it counts as a row. If it is none, delete it."
        )


def _leave_out(table: RawTable, lines: pd.Index, what: str) -> None:
    if lines.empty:
        return
    holds, is_left = ("holds", "is") if len(lines) == 1 else ("hold", "are")
    table.notes.append(f"{lines_in_words(lines)} {holds} {what}, and {is_left} left out")
    table.cells = table.cells.drop(index=lines)


def _start_with(cells: pd.Series, pattern: str) -> np.ndarray:
    """Return which cells match it from their start, in any letter case."""
    if pd.api.types.is_string_dtype(cells.dtype):
        texts = arrow_texts(cells)
        if may_contain(texts, f"(?i){pattern.removesuffix('$')}"):
            return np.asarray(pc.match_substring_regex(texts, f"(?i)^{pattern}").fill_null(False))
    return np.zeros(len(cells), dtype=bool)


def _repeated_headers(cells: pd.DataFrame) -> pd.Index:
    """They come of joining files, or of a report's pages. In one column, that may be a value."""
    if cells.shape[1] < 2:
        return cells.index[:0]
    names = [plain(name) for name in cells.columns]
    last = cells.iloc[:, -1]
    if not pd.api.types.is_string_dtype(last.dtype):
        return cells.index[:0]
    is_suspect = pc.equal(pc.utf8_trim_whitespace(arrow_texts(last)), last.name).fill_null(False)
    rows = _plain_rows(cells, np.asarray(is_suspect))
    # A joined file may have begun with a byte-order mark.
    return pd.Index(
        [line for line, row in rows.items() if [row[0].strip('\ufeff"'), *row[1:]] == names]
    )


def _page_numbers(cells: pd.DataFrame) -> pd.Index:
    """In one column, that may be a value."""
    if cells.shape[1] < 2:
        return cells.index[:0]
    rows = _plain_rows(cells, _start_with(cells.iloc[:, 0], _PAGE_NUMBER))
    return pd.Index([line for line, (_, *others) in rows.items() if not any(others)])


def _drop_remarks(table: RawTable) -> None:
    """A count of rows also shows whether all have been read."""
    suspects = _plain_rows(table.cells, _start_with(table.cells.iloc[:, 0], _START_OF_A_REMARK))
    remarks = {}
    for line, (first, *others) in suspects.items():
        is_rule = line == table.cells.index[0] and set("".join([first, *others])) <= set("-=")
        if is_rule or (is_remark(first) and not any(others)):
            remarks[line] = first
    _leave_out(table, pd.Index(list(remarks)), "a database's remarks")

    counts = filter(None, (re.fullmatch(_ROW_COUNT, text) for text in remarks.values()))
    stated = [int((count[1] or count[2]).replace(",", "")) for count in counts]
    if stated and len(table.cells) not in (stated[-1], sum(stated)):
        table.warnings.append(
            f"{table.path} says that it has {sum(stated):,} rows, but {len(table.cells):,} were "
            "read; check that it is whole."
        )


def _plain_rows(cells: pd.DataFrame, chosen: np.ndarray) -> dict[int, list[str]]:
    """Return them by line. Even to take no row would be slow in a wide table."""
    if not chosen.any():
        return {}
    columns = _plain_columns(cells, np.flatnonzero(chosen))
    return dict(zip(cells.index[chosen], map(list, zip(*columns, strict=True)), strict=True))


def _plain_columns(cells: pd.DataFrame, rows: slice | np.ndarray) -> Iterator[list[str]]:
    """They come one by one, since the first few mostly settle a question."""
    for _, column in cells.items():
        yield [plain(text_of(cell)) for cell in column.array[rows].astype(object)]


def _starts_with_units(columns: Iterable[list[str]]) -> bool:
    """The first row has no value like those below it. Any words of it stand over numbers."""
    are_numbers = []
    for first, *below in columns:
        if first in USUALLY_MISSING:
            continue
        if first in below or re.fullmatch(f"{NUMBER}|{CENSORED}", first):
            return False
        are_numbers.append(n_numbers(below) > len(below) / 2)
    has_no_value = not are_numbers  # as in a row of dashes below the header
    return has_no_value or any(are_numbers)


def _length_of_foot(cells: pd.DataFrame) -> int:
    """Its rows start with a statistic's name or hold only a note, which no other row has."""
    titles: list[str] = []
    for position in reversed(range(len(cells))[-LONGEST_FOOT:]):
        texts = (text for (text,) in _plain_columns(cells, slice(position, position + 1)))
        filled_texts = ((place, text) for place, text in enumerate(texts) if text)
        start = dict(islice(filled_texts, 2))
        if len(start) == 2 and not re.fullmatch(_STATISTIC, start[min(start)]):
            break  # as nearly always, and without a look at the whole row
        row = start | dict(filled_texts)
        filled = list(row)
        if not filled:
            break
        column = cells.iloc[:, filled[0]]
        is_note = filled == [0] and cells.shape[1] > 2 and _is_note(row[0], column)
        if not (is_note or _is_statistic(row, cells)):
            break
        if (column == column.iloc[-1 - len(titles)]).sum() > 1:
            break
        titles.append(row[filled[0]])
    return 0 if titles in _ALSO_NAMES else len(titles)


def _is_note(text: str, column: pd.Series) -> bool:
    """Below names or titles, some words alone are a row with gaps, unless they begin as a note."""
    if re.match(_NOTE_START, text):
        return " " in text
    return " " in text and not any(re.search(_TWO_WORDS, cell) for cell in _early_texts(column))


def _is_statistic(row: dict[int, str], cells: pd.DataFrame) -> bool:
    """A firm may be named Total, but its row then has words that other rows have too."""
    first, *others = row  # the places of its filled cells
    if not re.fullmatch(_STATISTIC, row[first]):
        return False
    for place in others:
        is_word = row[place][0].isalpha() and row[place] not in USUALLY_MISSING
        if is_word and row[place] in _early_texts(cells.iloc[:, place]):
            return False
    return True


def _early_texts(column: pd.Series) -> list[str]:
    """Those of some rows that are surely above the foot."""
    return [plain(text_of(cell)) for cell in column.head(min(len(column) // 2, HEAD_ROWS))]
