"""`posonly review export` and `score`: tables for the user, with what the review has learnt."""

import warnings
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import expit

from posonly._utils.errors import InputError, plural
from posonly.assessment.ledger import NOT_FOUND
from posonly.files.read import read_cells, read_table
from posonly.files.ris import RANKING
from posonly.files.table import RawTable, plain
from posonly.files.titles import on_one_line
from posonly.files.write import check_fits, format_of, storable
from posonly.ranking.decisions import as_notes, decision_column, with_decisions
from posonly.ranking.output import with_columns, write_files
from posonly.ranking.request import TableRequest
from posonly.ranking.rows import STATUS
from posonly.ranking.terminal import say, warn
from posonly.review import listings
from posonly.review.cells import Cells, as_text
from posonly.review.naming import ids_as_names, recognise
from posonly.review.outputs import check_may_hold_table, default_paths
from posonly.review.reading import DECISION, NOTE, Recipe, as_at_first, read_later
from posonly.review.session import Session
from posonly.review.sheets import SCORE, SCORE_DIGITS
from posonly.review.state import STATUSES

_RECORDS = ("history", "rounds")  # which are no rows of the table


def export(session: Session, folder: Path, what: str, path: Path | None) -> None:
    cells = Cells(session)
    if path is None:
        paths = default_paths(folder, what, default_format(cells, what))
        path = next(each for each in paths if not each.exists())
    check_may_hold_table(path, folder)
    n_rows = write_export(session, cells, what, path)
    say(f"Wrote {path}: {plural(n_rows, 'row')}.")


def default_format(cells: Cells, what: str) -> str:
    return cells.recipe.format if cells.recipe and what not in _RECORDS else ".csv"


def write_export(session: Session, cells: Cells, what: str, path: Path) -> int:
    """Return the number of its rows."""
    if what in _RECORDS and format_of(path) == ".ris":
        raise InputError(f"RIS has no place for the {what}; choose another format, such as CSV.")
    rows = _records(session, cells, what) if what in _RECORDS else _rows(session, cells, what, path)
    check_fits(path, rows)
    write_files({path: rows})
    return len(rows)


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
        decisions = np.array([listings.DECISIONS[each] for each in status], dtype=object)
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
    check_may_hold_table(path, folder)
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
    state = session.state()
    places = _places_of(Cells(session), rows, X)
    is_ours = places != NOT_FOUND
    known = known | (is_ours & state.table.known[places])
    is_answered = is_ours & state.is_answered[places]
    classes = np.where(known, 1, np.where(is_answered, state.classes[places], np.nan))
    kinds = [known, classes == 1, ~is_answered, np.isnan(classes), classes == 0]  # as in STATUSES
    ranks = np.argmax(kinds, axis=0)
    status = np.array(STATUSES, dtype=object)[ranks]
    scores = np.where(np.isnan(classes), expit(log_odds), classes).round(SCORE_DIGITS)
    if format_of(path) == ".ris":
        scored = _as_references(rows, recipe, status, as_notes(status, scores))
    else:
        scored = with_columns(rows, {STATUS: status, SCORE: scores})
    order = np.lexsort((-log_odds, ranks))
    if top is not None:
        order = order[status[order] == "candidate"][:top]
    write_files({path: scored.iloc[order]})
    warn(*drift)
    if is_ours.any():
        say(
            f"The review has {is_ours.sum():,} of these rows, and an answer for "
            f"{(is_answered & ~known).sum():,} of them. Only the unread ones are candidates."
        )
    say(f"Wrote {path}: {plural(len(order), 'row')}, the best first. A score is no probability.")


def _places_of(cells: Cells, rows: pd.DataFrame, X: pd.DataFrame) -> np.ndarray:
    """Find the rows of a table to score among the review's. It need not have their IDs."""
    columns = cells.recipe.named_by if cells.recipe else [str(cells.name_column)]
    rows = as_at_first(rows, columns)
    ids = ids_as_names(rows, columns) if all(name in rows for name in columns) else None
    return recognise(cells.table, X, cells.names, ids)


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
