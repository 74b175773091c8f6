"""The sheets on which a review's rows go out.

Each line has a code that names the review, the round and the row. So a sheet may be sorted, cut,
renamed and saved by any spreadsheet.
"""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

from posonly._utils.io import digest
from posonly.files.ris import without_rankings
from posonly.files.table import plain, text_of
from posonly.files.titles import title_column
from posonly.files.write import check_fits, format_of
from posonly.ranking.output import Files
from posonly.ranking.request import with_ending
from posonly.ranking.sheets import ANSWER, cells_to_show
from posonly.review.cells import Cells
from posonly.review.folder import RoundRecord
from posonly.review.outputs import check_is_new, default_paths
from posonly.review.reading import NOTE
from posonly.review.rounds import Offer

CODE = "review_code"
SCORE = "score"
SCORE_DIGITS = 6
NOTES_OF_REFERENCES = "notes"

# It starts and ends with a letter, so that no spreadsheet reads it as a number or counts it up.
_CODE_FORM = r"v1_(?P<review>[0-9a-f]+)_n(?P<round>\d+)_r(?P<place>\d+)_(?P<seal>[0-9a-f]+)x"
CODE_IN_NOTES = re.compile(rf"(?:<p>)?{CODE}: ({_CODE_FORM})(?:</p>)?")
_REVIEW_LENGTH = 8
_SEAL_LENGTH = 4


class Code(NamedTuple):
    review: str
    round: int
    place: int  # the row's in the review
    seal: str  # tells a changed code, and a round that another copy of the folder drew

    @classmethod
    def of(cls, review_id: str, round: RoundRecord, place: int) -> "Code":
        seal = digest([review_id, round.number, round.time, round.goal, place])[:_SEAL_LENGTH]
        return cls(review_id[:_REVIEW_LENGTH], round.number, place, seal)

    @classmethod
    def read(cls, cell: object) -> "Code | None":
        match = re.fullmatch(_CODE_FORM, plain(cell))
        if match is None:
            return None
        return cls(match["review"], int(match["round"]), int(match["place"]), match["seal"])

    def __str__(self) -> str:
        return f"v1_{self.review}_n{self.round}_r{self.place}_{self.seal}x"


def check_can_write(path: Path, cells: Cells, n_parts: int) -> None:
    """Refuse what can be refused before a round is drawn."""
    check_fits(path, cells.checked.rows.iloc[:0])
    for each in _paths_of_parts(path, n_parts):
        check_is_new(each)


def fresh_path(folder: Path, round: int, n_parts: int) -> Path:
    paths = default_paths(folder, f"round-{round}", ".csv")
    return next(path for path in paths if not any(map(Path.exists, _paths_of_parts(path, n_parts))))


def _paths_of_parts(path: Path, n_parts: int) -> list[Path]:
    if n_parts == 1:
        return [path]
    return [with_ending(path, f"-part-{number + 1}") for number in range(n_parts)]


def blank_sheets(
    cells: Cells, review_id: str, offer: Offer, scores: np.ndarray | None, path: Path, n_parts: int
) -> Files:
    """Each part is an unbroken stretch of the round, and so a sample by itself.

    A planned round is given no scores, which could sway the person who checks.
    """
    sheet = _shown(cells, offer.rows, path)
    if format_of(path) != ".ris":
        sheet.insert(0, NOTE, "")
        sheet.insert(0, ANSWER, "")
        if scores is not None:
            sheet[SCORE] = expit(scores[offer.rows]).round(SCORE_DIGITS)
    records = {drawn.record.number: drawn.record for drawn in cells.state.rounds}
    pairs = zip(offer.rounds.tolist(), offer.rows.tolist(), strict=True)
    sheet[CODE] = [str(Code.of(review_id, records[round], place)) for round, place in pairs]
    check_fits(path, sheet)

    turns, groups = pd.factorize(cells.table.groups[offer.rows])
    parts = turns * min(n_parts, len(groups)) // len(groups)
    paths = _paths_of_parts(path, n_parts)
    return {paths[part]: sheet[parts == part] for part in np.unique(parts)}


def _shown(cells: Cells, places: np.ndarray, path: Path) -> pd.DataFrame:
    checked = cells.checked
    rows = checked.rows.iloc[places]
    if cells.are_references:
        rows = rows.assign(**{NOTES_OF_REFERENCES: rows[NOTES_OF_REFERENCES].map(without_ours)})
        rows = rows.loc[
            :, rows.astype(object).map(text_of).ne("").any() | (rows.columns == "title")
        ]
    if format_of(path) == ".ris":  # there the code is a note, and so would the number be
        rows = rows.drop(columns=cells.name_column or [])
    first = [*checked.ids, checked.group, title_column(rows.columns)]
    shown_first = [name for name in first if name is not None and name in rows.columns]
    return cells_to_show(rows, shown_first, (ANSWER, NOTE, SCORE, CODE))


def without_ours(notes: object) -> str:
    """A record may have come back with the notes of an earlier sheet or ranking."""
    return without_rankings(CODE_IN_NOTES.sub("", text_of(notes)))
