"""`posonly review export` and `score`: tables for the user, with what the review has learnt."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from posonly._utils.errors import InputError, plural
from posonly.files.read import read_cells, read_table
from posonly.files.ris import RANKING
from posonly.files.table import RawTable, ReadOptions, plain
from posonly.files.titles import on_one_line
from posonly.files.write import check_fits, format_of, storable
from posonly.ranking.decisions import as_notes, decision_column, with_decisions
from posonly.ranking.output import with_columns, write_files
from posonly.ranking.request import TableRequest, check_outputs
from posonly.ranking.rows import STATUS
from posonly.ranking.terminal import say, warn
from posonly.review import listings
from posonly.review.cells import Cells, as_text
from posonly.review.folder import LEDGER
from posonly.review.reading import DECISION, NOTE, Recipe, read_later
from posonly.review.records import NO, UNSURE, YES
from posonly.review.session import Session
from posonly.review.sheets import CODE, SCORE, SCORE_DIGITS

_DECISIONS = {"known": YES, "confirmed": YES, "refuted": NO, "unsure": UNSURE, "candidate": ""}
_RECORDS = ("history", "rounds")  # which are no rows of the table
_LARGEST_SHEET = 5_000_000  # bytes; a larger file is not opened to see whether it is one


def export(session: Session, folder: Path, what: str, path: Path | None) -> None:
    cells = Cells(session)
    if path is None:
        own = cells.recipe.format if cells.recipe and what not in _RECORDS else ".csv"
        path = Path(f"{folder.resolve().name}-{what}{own}")
    check_may_replace(path, session, folder)
    rows = _records(session, cells, what) if what in _RECORDS else _rows(session, cells, what, path)
    check_fits(path, rows)
    write_files({path: rows}, [])
    say(f"Wrote {path}: {plural(len(rows), 'row')}.")


def check_may_replace(
    path: Path, session: Session, folder: Path, inputs: Sequence[Path] = ()
) -> None:
    """An earlier output may be replaced, but not the user's table, a sheet or the review itself."""
    check_outputs([path], inputs)
    is_the_reviews = path.name.startswith((LEDGER, "table-"))
    if is_the_reviews and path.resolve().parent == folder.resolve():
        raise InputError(f"The review keeps files with such names as {path}; choose another.")
    if not path.is_file():
        return
    versions = session.state().versions
    if path.name in {file["name"] for each in versions for file in each.about.get("files", [])}:
        raise InputError(
            f"{path} would overwrite a table that the review read; choose another name."
        )
    if _is_sheet(path):
        raise InputError(f"{path} is a sheet, and may hold answers; choose another name.")


def _is_sheet(path: Path) -> bool:
    if path.stat().st_size <= _LARGEST_SHEET:
        with suppress(InputError):
            return CODE in read_cells(path, None, ReadOptions()).cells.columns
    return False


def _records(session: Session, cells: Cells, what: str) -> pd.DataFrame:
    if what == "history":
        records = listings.history(session).reset_index()
    else:
        records = listings.rounds(cells.state)
    return records.assign(row=[as_text(name) for name in records["row"].tolist()])


def _rows(session: Session, cells: Cells, what: str, path: Path) -> pd.DataFrame:
    state = cells.state
    results = listings.by_row(session, state)
    if what == "table":
        results = results.loc[state.table.in_order]
    elif what == "shortlist":
        if not state.shortlist.any():
            raise InputError("There is no shortlist yet; `next` with --goal precision makes one.")
        results = results[state.shortlist[results.index]]
    rows = cells.all.iloc[results.index]
    status, notes = (results[name].to_numpy(dtype=object) for name in ("status", "note"))
    scores = results["score"].to_numpy().round(SCORE_DIGITS)

    if format_of(path) != ".ris":
        decisions = np.array([_DECISIONS[each] for each in status], dtype=object)
        return with_columns(rows, {DECISION: decisions, STATUS: status, SCORE: scores, NOTE: notes})

    rows = rows.drop(columns=cells.name_column or [])
    if cells.are_references and (own := decision_column(rows)):
        # What the file said has since been doubted or withdrawn, if the review does not say it.
        was_answered = rows.index.isin(list(session.records.answers_of_row))
        rows = rows.assign(**{own: rows[own].mask(was_answered)})
    on_notes = [note and f"note {on_one_line(note)}" for note in notes]
    return _as_references(rows, cells.recipe, status, as_notes(status, scores, on_notes))


def _as_references(
    rows: pd.DataFrame, recipe: Recipe | None, status: np.ndarray, notes: np.ndarray
) -> pd.DataFrame:
    if recipe is None:
        rows = with_decisions(rows, status, "", [], are_references=False)
    else:
        if not recipe.label:  # the decision tells the files apart
            rows = rows.drop(columns=recipe.label_column, errors="ignore")
        label, answers = recipe.label_column, recipe.answer_columns
        rows = with_decisions(rows, status, label, answers, are_references=recipe.are_references)
    return with_columns(rows, {RANKING: notes})


def score(
    session: Session, folder: Path, request: TableRequest, path: Path, top: int | None
) -> None:
    format_of(path)  # raises if the name does not tell
    check_may_replace(path, session, folder, request.tables)
    recipe = Recipe.of(session.settings)
    if recipe is None:
        rows, X = _read_as_in_python(session, request)
        known = np.zeros(len(rows), dtype=bool)
    else:
        contents = read_later(recipe.with_options(request), request.tables, to_score=True)
        say(*contents.lines)
        warn(*contents.warnings)
        rows, X, known = pd.DataFrame(contents.table.cells), contents.table.X, contents.table.known
    check_fits(path, rows)

    log_odds, drift = session.score(X)
    status = np.where(known, "known", "candidate").astype(object)
    scores = np.where(known, 1.0, expit(log_odds)).round(SCORE_DIGITS)
    if format_of(path) == ".ris":
        scored = _as_references(rows, recipe, status, as_notes(status, scores))
    else:
        scored = with_columns(rows, {STATUS: status, SCORE: scores})
    order = np.lexsort((-log_odds, ~known))
    if top is not None:
        order = order[~known[order]][:top]
    write_files({path: scored.iloc[order]}, [])
    warn(*drift)
    say(f"Wrote {path}: {plural(len(order), 'row')}, the best first. A score is no probability.")


def _read_as_in_python(
    session: Session, request: TableRequest
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the file's rows, and the columns that the review learns from."""
    ours = session.state().table.X
    if sparse.issparse(ours):
        raise InputError(
            "This review is of a sparse matrix, which no file gives. Score rows in Python, with "
            "Review.open(folder).score(X)."
        )
    (path,) = request.tables
    texts = [str(name) for name, column in ours.items() if pd.api.types.is_string_dtype(column)]
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        read = RawTable(path, read_table(path, **asdict(replace(request.reading, category=texts))))
    warn(*(str(each.message) for each in caught))
    X = pd.DataFrame({name: read.cells[read.find(plain(name))] for name in ours.columns})
    typed = read_cells(path, None, request.reading).cells.reset_index(drop=True)
    return typed, storable(X)
