"""`posonly review start` and `update`: the user's table becomes the review's."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from posonly._utils.errors import InputError, first_few, plural
from posonly._utils.io import file_digest
from posonly.assessment.findings import SCATTERED
from posonly.assessment.ledger import NOT_FOUND
from posonly.files import references
from posonly.files.write import storable
from posonly.ranking.provenance import without_folders
from posonly.ranking.request import TableRequest
from posonly.ranking.terminal import say, warn
from posonly.review.answers import Given
from posonly.review.cells import offered_rows
from posonly.review.folder import check_is_free
from posonly.review.merging import Changes, merge
from posonly.review.naming import BY_VALUES, counts_rows, follow, have_ids_passed_on, renamed
from posonly.review.reading import Contents, Recipe, read_first, read_later, with_copies_known
from posonly.review.records import WITHDRAWN, Records, standing, word_of
from posonly.review.session import Revision, Session
from posonly.review.settings import Settings
from posonly.review.state import State
from posonly.review.table import GONE, Table

THE_TABLE = "the table"  # as who gave the answers in its label, or in a column of answers
IN_BOTH_FILES = "in_both_files"  # the key of their number, in what is stored about the first table

_MOST = 0.5  # of the rows or of the labels; if more would go, it is probably the wrong file


def start(request: TableRequest, amount: str | None, folder: Path, command: str) -> Session:
    request.validate()
    check_is_free(folder)
    contents, recipe, ledger = read_first(request, amount, folder)
    say(*contents.lines)

    # A row that someone has refuted is no copy of a positive, however alike they look.
    table, n_copies = with_copies_known(contents.table, recipe, ledger.answers != 0)
    is_the_tables = ledger.answers == contents.said
    if ledger.rounds:
        is_the_tables &= ~ledger.planned
    of_table = [
        Given(row, word_of(contents.said[row]), who=THE_TABLE)
        for row in np.flatnonzero(is_the_tables).tolist()
    ]
    ledger = replace(ledger, answers=np.where(is_the_tables, np.nan, ledger.answers))
    settings = Settings(
        request.seed, recipe.text_positions, recipe.amount, recipe.group, recipe.as_stored()
    )
    about = _about(request.tables, command, [folder, *request.checked_files()])
    about[IN_BOTH_FILES] = contents.n_in_both_files
    session = Session.start(table, settings, folder, ledger, about, of_table)

    say(*_on_copies(n_copies))
    if recipe.named_by:
        say(f"Rows are named by {' and '.join(map(repr, recipe.named_by))}.")
    else:
        say(
            "No ID tells all rows apart, so they are named by their numbers. An update follows "
            "them by their values, and each keeps its number."
        )
    warn(*contents.warnings, *([SCATTERED] if ledger.is_scattered else []))
    say(f"Started the review in {folder}.")
    return session


def _on_copies(n_copies: int) -> list[str]:
    line = (
        f"Copies of known positives are no finds, so {plural(n_copies, 'duplicate row')} will "
        "count as known."
    )
    return [line] if n_copies else []


def _about(tables: Sequence[Path], command: str, other_paths: Sequence[Path]) -> dict[str, Any]:
    """A folder is sent to others, so it does not say where the files were."""
    files = [
        {"name": path.name, "sha256": file_digest(path) if path.is_file() else None}
        for path in tables
    ]
    return {"files": files, "command": without_folders(command, {*tables, *other_paths})}


class Update:
    """One later table. `add` keeps the rows and labels that it lacks, and `drop` lets most go."""

    def __init__(
        self, session: Session, request: TableRequest, *, add: bool, drop: bool, match: str | None
    ) -> None:
        recipe = Recipe.of(session.settings)
        if recipe is None:
            raise InputError(
                "This review was started in Python, so there is no telling how a file should be "
                "read. Update it there, with Review.open(folder).update(X, s)."
            )
        if recipe.label and len(request.tables) > 1:
            raise InputError(f"This review began with one table, labelled in {recipe.label!r}.")
        if not recipe.label and (request.positive or request.negative or request.unlabelled_value):
            raise InputError("This review began with two files, and has no label to take values.")
        self._session = session
        self._paths = request.tables
        self._recipe = recipe.with_options(request)
        self._add, self._drop, self._match = add, drop, match
        self._follows_values = match == BY_VALUES or not recipe.named_by
        self._lines: list[str] = []
        self._warnings: list[str] = []

    def run(self, folder: Path, command: str) -> None:
        contents = read_later(self._recipe, self._paths)
        if self._recipe.label and not contents.has_label and not self._add:
            raise InputError(
                f"{self._paths[0]} has no column {self._recipe.label!r}, which is the label. If it "
                "holds only further rows, give --add."
            )
        say(*contents.lines)
        warn(*contents.warnings)
        about = _about(self._paths, command, [folder])
        changes = self._session.revise(lambda state: self._revision(state, contents), about)
        say(f"Updated the review. Rows: {changes.in_words() or 'none changed'}.", *self._lines)
        warn(*self._warnings)

    def _revision(self, state: State, contents: Contents) -> Revision:
        old, recipe = state.table, self._recipe
        places = self._places(state, contents.table)
        if self._add and (n_had := int((places != NOT_FOUND).sum())):
            self._lines.append(f"The review had {n_had:,} of the file's rows already.")
        merged, changes, places = self._merged(old, contents, places)
        self._check_few_go(old, merged)

        # An answer stays an answer, also on a row that turns out to be a copy.
        is_answered = np.pad(state.is_answered, (0, len(merged) - len(old)))
        is_answered[places[contents.said == 0]] = True
        was_known = np.pad(old.known, (0, len(merged) - len(old)))
        merged, n_copies = with_copies_known(merged, recipe, ~is_answered | was_known)
        if old.is_copy is not None:  # one whose label was kept is not found again
            were_copies = np.pad(old.is_copy, (0, len(merged) - len(old)))
            merged = replace(merged, is_copy=merged.is_copy | (were_copies & merged.known))
        merged, named_by = renamed(merged, recipe.named_by, recipe.has_keys)
        self._lines += _on_copies(n_copies)

        known, present = merged.known[: len(old)], merged.present[: len(old)]
        is_gone = old.present & ~present
        changes = changes._replace(
            gone=int(is_gone.sum()),
            labelled=int((known & ~old.known).sum()),
            unlabelled=int((old.known & ~known).sum()),
        )
        if changes.unlabelled > _MOST * (old.known & present).sum():
            self._warnings.append(
                f"{changes.unlabelled:,} of the known positives have lost their label. If that is "
                "a slip, update again with the right table."
            )
        if n_lost := int((is_gone & state.is_answered).sum()):
            self._warnings.append(
                f"{plural(n_lost, 'row')} with an answer went. The answers are kept, and count "
                "again if the rows come back."
            )
        if is_gone.any() and changes.added and self._follows_values:
            self._warnings.append("Without an ID, a corrected row counts as one gone and one new.")
        answers = self._answers(self._session.records, merged, places, contents.said)
        if have_ids_passed_on(old, merged, recipe.named_by):
            recipe = replace(recipe, reused_ids=recipe.named_by)
        recipe = replace(recipe, named_by=named_by)
        settings = replace(self._session.settings, recipe=recipe.as_stored())
        return Revision(merged, changes, answers, settings)

    def _places(self, state: State, new: Table) -> np.ndarray:
        old, recipe = state.table, self._recipe
        assert old.cells is not None and new.cells is not None
        skipped = {*recipe.kinds, *recipe.named_by, *recipe.answer_columns, recipe.label_column}
        skipped |= {
            name for name in recipe.ids if name in new.cells and counts_rows(new.cells[name])
        }
        if recipe.are_references:  # a screening tool changes these
            skipped |= {"notes", references.DECISION}
        compared = [name for name in old.cells if name in new.cells and name not in skipped]

        at_stake = state.is_answered | offered_rows(state)
        places, warnings = follow(old, new, recipe.named_by, compared, at_stake, self._match)
        self._warnings += warnings
        return places

    def _merged(
        self, old: Table, contents: Contents, places: np.ndarray
    ) -> tuple[Table, Changes, np.ndarray]:
        """Also return the place of each of the file's rows, the new ones included."""
        new = contents.table
        assert old.cells is not None and new.cells is not None
        is_new = places == NOT_FOUND
        known = new.known
        if self._add or not contents.has_label:
            known = known | (old.known[places] & ~is_new)
        lacking = old.cells.columns.difference(new.cells.columns, sort=False)
        carried = old.cells[lacking].reindex(places).reset_index(drop=True)
        cells = storable(pd.concat([new.cells, carried], axis="columns"))

        places = np.where(is_new, len(old) + np.cumsum(is_new) - 1, places)
        by_place = replace(old, names=pd.Index(map(str, range(len(old)))))
        newer = replace(new, names=pd.Index(map(str, places)), known=known, cells=cells)
        merged, changes = merge(by_place, newer)
        assert merged.cells is not None

        order = places
        if self._add:
            order = pd.unique(np.append(old.in_order, places))
        elif not contents.has_label:  # the known positives came in a file of their own
            stays = old.known[old.in_order] & ~np.isin(old.in_order, places)
            order = np.append(old.in_order[stays], places)
        positions = np.full(len(merged), GONE)
        positions[order] = np.arange(len(order))
        names = old.names.append(merged.names[len(old) :])
        cells = merged.cells[old.cells.columns.union(merged.cells.columns, sort=False)]
        if not self._recipe.label:
            cells = cells.assign(**{self._recipe.label_column: merged.known.astype(int)})
        return replace(merged, names=names, positions=positions, cells=cells), changes, places

    def _check_few_go(self, old: Table, merged: Table) -> None:
        n_gone = int((old.present & ~merged.present[: len(old)]).sum())
        if n_gone <= _MOST * old.present.sum() or self._drop:
            return
        otherwise = f"If they only have other IDs now, give --match {BY_VALUES}."
        if self._follows_values:
            otherwise = "Rows are followed by their values here, so a changed row is another."
        raise InputError(
            f"{self._paths[-1]} lacks {n_gone:,} of the review's {old.present.sum():,} rows. If it "
            "holds only new rows, give --add. If those rows are meant to go, give --drop-missing. "
            f"{otherwise}"
        )

    def _answers(
        self, records: Records, table: Table, places: np.ndarray, said: np.ndarray
    ) -> list[Given]:
        """What the table says replaces what it said before, and never what a person has said."""
        has_any = ~np.isnan(said) | np.isin(places, list(records.answers_of_row))
        answers, overruled = [], []
        n_first = 0  # rows that had no answer
        for place, answer in zip(places[has_any].tolist(), said[has_any], strict=True):
            last_words = standing(records.answers_of_row.get(place, []))
            before = last_words.pop(THE_TABLE, None)
            of_people = {each.answer for each in last_words.values()}
            if np.isnan(answer) or table.known[place]:
                if before and (table.known[place] or not self._add):
                    answers.append(Given(place, WITHDRAWN, who=THE_TABLE))
            elif of_people:
                if word_of(answer) not in of_people:
                    overruled.append(place)
            elif before is None or before.answer != word_of(answer):
                answers.append(Given(place, word_of(answer), who=THE_TABLE))
                n_first += before is None
        if n_first:
            self._lines.append(f"The table gives {plural(n_first, 'row')} a first answer.")
        if n_changed := len(answers) - n_first:
            self._lines.append(f"The table changes its answer for {plural(n_changed, 'row')}.")
        if overruled:
            self._warnings.append(
                f"The table differs from people's answers for {plural(len(overruled), 'row')} "
                f"({first_few(table.names[overruled])}), and those answers stand."
            )
        return answers
