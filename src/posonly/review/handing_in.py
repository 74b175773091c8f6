"""`posonly review answer`: from sheets, lists of rows and typed tips to the review's answers."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from posonly._utils.errors import InputError, first_few, plural
from posonly.assessment.ledger import noes_seem_left_out
from posonly.files import references
from posonly.files.labels import UnclearAnswerError, yes_or_no
from posonly.files.read import read_cells
from posonly.files.ris import status_in
from posonly.files.table import RawTable, ReadOptions, lines_in_words, plain, text_of
from posonly.files.titles import cut_to, on_one_line
from posonly.ranking import sheets as of_rank
from posonly.ranking.answers import answer_column, answers_in, respell, where
from posonly.ranking.request import stem_of
from posonly.ranking.rounds import check_not_swapped, check_same_values, only_yeses_error
from posonly.ranking.rows import STATUS
from posonly.ranking.sheets import ANSWER, OF_THE_TABLE
from posonly.review import status
from posonly.review.answers import Given, Receipt
from posonly.review.cells import Cells, offered_rows
from posonly.review.folder import AnswerRecord
from posonly.review.goals import FIND
from posonly.review.listings import DECISIONS
from posonly.review.reading import DECISION, NOTE, OUR_COLUMNS
from posonly.review.records import NO, UNSURE, WITHDRAWN, YES, ever_said, outcome, word_of
from posonly.review.session import Session
from posonly.review.sheets import CODE, CODE_IN_NOTES, NOTES_OF_REFERENCES, Code, without_ours
from posonly.review.state import Drawn
from posonly.review.updating import THE_TABLE

_NO_ANSWER = ""
# R writes NA for an empty cell. Any other word for undecided says that someone has looked.
_AS_IF_EMPTY = ("", "na", "nan", "pending", "unlabelled", "unlabeled")
_CHOICES = "yes, no or unsure"
_NAMES_OF_NOTES = (NOTE, "notes", "comment", "comments")
_WITHDRAWALS = ("withdraw", WITHDRAWN)
_FROM_A_LIST = "a list"
_FROM_AN_EXPORT = "an export"
_BETWEEN_NOTES = "; "
_CELLS_ECHOED = 4
_WIDEST_CELL = 40


class _Line(NamedTuple):
    number: int
    answer: str
    note: str
    code: Code | None
    may_be_exported: bool = False  # its answer is where an export has the decision
    status: str | None = None  # with which it was exported


class HandingIn:
    """Answers are gathered from any number of files, and then stored all at once or not at all.

    Without `who`, each file stands for one person. `final` answers replace everyone's.
    """

    def __init__(self, session: Session, who: str | None, *, final: bool) -> None:
        self._session = session
        self._cells = Cells(session)
        self._rounds = {drawn.record.number: drawn for drawn in self._cells.state.rounds}
        self._who = who
        self._final = final
        self._given: dict[int, list[Given]] = defaultdict(list)  # by place
        self._by_file_and_round: dict[tuple[Path, int], dict[int, str]] = defaultdict(dict)
        self._n_unchanged = 0  # decisions that came back as they were exported
        self._overtaken: list[int] = []  # those of their rows that have another answer by now
        self.lines: list[str] = []  # on what was read
        self.warnings: list[str] = []

    def add_row(self, name: str, typed: str, note: str) -> None:
        """Unless it bears a name, this is the last word on the row."""
        answer = _typed_answer(typed)
        (places,) = self._cells.places_named([name])
        if not places:
            example = self._cells.names[self._cells.table.in_order[0]]
            raise InputError(
                f"The review has no row {name!r}. Its rows are named as {example!r} is."
            )
        who = "" if self._final else self._who or ""
        for place in places:
            self._given[place].append(Given(place, answer, note, who))
        row = self._cells.checked.rows.iloc[places[0]]
        shown = row.drop(self._cells.name_column or [])[:_CELLS_ECHOED].items()
        cells = "; ".join(f"{key} {cut_to(on_one_line(cell), _WIDEST_CELL)}" for key, cell in shown)
        others = f", and {plural(len(places) - 1, 'more row')}" if len(places) > 1 else ""
        named = f" for {self._cells.names[places[0]]}" if self._cells.name_column else ""
        details = f": {cells}" if cells else ""
        self.lines.append(f"{answer.capitalize()}{named}{details}{others}.")

    def add_file(self, path: Path, options: ReadOptions) -> None:
        file = read_cells(path, ANSWER, options)
        lines = self._lines_of(file)
        answered = [line for line in lines if line.answer]
        if not answered:
            raise InputError(f"{path} has no answers yet; write {_CHOICES} under {ANSWER!r}.")
        who = "" if self._final else self._who or _name_of(path)
        coded = [(line, line.code) for line in lines if line.code]
        self._check_codes(file, coded)
        for line, code in coded:
            self._by_file_and_round[path, code.round][code.place] = line.answer
            self._add(code.place, line, who, f"round {code.round}")
        self._add_list(file, [line for line in answered if line.code is None], who)

        counts = Counter(line.answer for line in lines)
        what = plural(len(lines), "line") + ("" if coded else f" without a {CODE}")
        left_out = "".join(f"; {note}" for note in file.notes if note.endswith("left out"))
        self.lines.append(
            f"Read {path}: {what}; {counts[YES]:,} yes, {counts[NO]:,} no, {counts[UNSURE]:,} "
            f"unsure, {counts[_NO_ANSWER]:,} without an answer{left_out}."
        )
        self.warnings += file.warnings
        if lone := [line.number for line in lines if line.note and not line.answer]:
            self.warnings.append(
                f"{path} has a note without an answer on {lines_in_words(lone)}, and such a note "
                "is not stored. To keep it, answer unsure and hand the file in again."
            )

    def store(self) -> Receipt:
        is_open = self._cells.state.unread.copy()
        is_open[list(self._given)] = False
        for (path, number), answers in self._by_file_and_round.items():
            if _noes_seem_left_out(self._rounds[number], answers, is_open):
                raise only_yeses_error(str(path))
        given = [each for of_row in self._given.values() for each in of_row]
        receipt = self._session.answer(given, yielding=THE_TABLE)
        if self._overtaken:
            rows = status.listed(self._cells.names[self._overtaken].unique().tolist())
            self.warnings.append(
                f"For {rows}, the file has an earlier decision, and the review's later one stands. "
                "To go back to it, give --row ID ANSWER."
            )
        return receipt._replace(repeated=receipt.repeated + self._n_unchanged)

    def _add(self, place: int, line: _Line, who: str, source: str) -> None:
        if not line.answer:
            return
        given = Given(place, line.answer, line.note, who, source)
        if self._final:
            given = given._replace(source=f"{source}, final")
        elif who and not self._who:
            given = given._replace(who=self._first_to_give(given))
        self._given[place].append(given)

    def _first_to_give(self, given: Given) -> str:
        """A sheet that comes again under another name is not a second person's."""
        stored = self._session.records.answers_of_row.get(given.row, [])
        earlier: list[AnswerRecord | Given] = [*stored, *self._given[given.row]]
        if given.who in {each.who for each in earlier}:
            return given.who
        said = (given.source, given.answer, given.note)
        same = (each.who for each in earlier if (each.source, each.answer, each.note) == said)
        return next(same, given.who)

    def _add_list(self, file: RawTable, lines: list[_Line], who: str) -> None:
        if not lines:
            return
        self._check_tells_rows(file)
        matches, warnings = self._cells.places_of_lines(file, pd.Index([e.number for e in lines]))
        self.warnings += warnings
        if file.holds_references:
            matches = self._among_copies(lines, matches)
        for line, places in zip(lines, matches, strict=True):
            for place in places:
                if line.answer == NO or not self._cells.table.known[place]:
                    self._add_listed(place, self._with_own_note(file, line, place), who)

    def _check_tells_rows(self, file: RawTable) -> None:
        reused = self._cells.recipe.reused_ids if self._cells.recipe else ()
        shared = self._cells.checked.shared_columns(file)
        if shared and set(shared) <= set(reused):
            raise InputError(
                f"An update has given some rows' {first_few(map(repr, reused))} to others, and "
                f"{file.path} has nothing else to tell which rows it means. Keep a sheet's {CODE}, "
                "or the rows' other columns."
            )

    def _add_listed(self, place: int, line: _Line, who: str) -> None:
        """Of an export, only what the person has changed counts."""
        earlier = self._session.records.answers_of_row.get(place, [])
        if self._is_as_exported(place, line, who):
            now = outcome(earlier)
            if line.answer != now:
                self._overtaken.append(place)
            if now is None or not _has_new_note(line, earlier):
                self._n_unchanged += 1
                return
            line = line._replace(answer=now)
        # Whoever changes a decision has seen it, and so is no second reader.
        is_correction = bool(DECISIONS.get(line.status or "")) and not self._who
        source = _FROM_AN_EXPORT if line.status in DECISIONS else _FROM_A_LIST
        self._add(place, line, "" if is_correction else who, source)

    def _is_as_exported(self, place: int, line: _Line, who: str) -> bool:
        earlier = self._session.records.answers_of_row.get(place, [])
        if line.status == "known":
            return line.answer == YES
        if line.status == "candidate" and self._cells.are_references and not earlier:
            # An unread record is exported with any decision that it came with.
            own = self._cells.all.iloc[place].get(references.DECISION)
            return line.answer == {"1": YES, "0": NO}.get(text_of(own))
        if line.status in DECISIONS:
            return line.answer == DECISIONS[line.status] and line.answer in ever_said(earlier)
        # Without its status, only the history tells. One who has answered may be giving in.
        is_own_word = self._who or self._final or who in {each.who for each in earlier}
        return line.may_be_exported and not is_own_word and line.answer in ever_said(earlier)

    def _among_copies(self, lines: list[_Line], matches: list[list[int]]) -> list[list[int]]:
        """Of like records, a decision goes to one that has it already, or else to an open one."""
        state = self._cells.state
        classes = state.classes_or_labels
        was_offered = offered_rows(state)
        taken: set[int] = set()
        chosen = []
        for line, places in zip(lines, matches, strict=True):
            free = [place for place in places if place not in taken] or places
            agreeing = [place for place in free if classes[place] == (line.answer == YES)]
            unread = [place for place in free if state.unread[place]]
            offered = [place for place in unread if was_offered[place]]
            chosen.append((agreeing or offered or unread or free)[:1])
            taken.update(chosen[-1])
        return chosen

    def _lines_of(self, file: RawTable) -> list[_Line]:
        for column in (CODE, of_rank.CODE):
            respell(file, column)
        if of_rank.CODE in file.cells and of_rank.CODE not in self._cells.all:
            raise InputError(
                f"{file.path} is a sheet of `posonly rank`. To count its planned checks, start a "
                f"review with --checked {file.path}. To take it as rows of your own choice, delete "
                f"its column {of_rank.CODE}."
            )
        column = self._answer_column(file)
        typed = zip(file.cells[column], answers_in(file, column, _CHOICES), strict=True)
        answers = [_word(cell, answer) for cell, answer in typed]
        if file.holds_references:
            return list(self._records(file, answers))

        columns = (self._our_column(file, name) for name in _NAMES_OF_NOTES)
        note_column = next(filter(None, columns), None)
        notes = map(_note, file.cells[note_column]) if note_column else [""] * len(answers)
        may_be_export = plain(column) in (DECISION, f"posonly {DECISION}")
        status_column = self._our_column(file, STATUS) if may_be_export else None
        lines = []
        for number, answer, note in zip(file.cells.index, answers, notes, strict=True):
            code = Code.read(file.cells.at[number, CODE]) if CODE in file.cells else None
            if code or CODE not in file.cells:
                shown = plain(file.cells.at[number, status_column]) if status_column else None
                lines.append(_Line(number, answer, note, code, may_be_export, shown))
            elif answer:  # without one, it is a remark at the foot or the like
                raise InputError(
                    f"{where(file, number)} has no valid {CODE}. Leave the codes as they were "
                    "written, and put rows that you chose yourself in a file without that column."
                )
        return lines

    def _records(self, file: RawTable, answers: list[str]) -> Iterator[_Line]:
        """A record has its code among its notes, unless a screening tool has dropped that."""
        for (number, notes), answer in zip(
            file.cells[NOTES_OF_REFERENCES].items(), answers, strict=True
        ):
            found = [match[1] for match in CODE_IN_NOTES.finditer(notes)]
            code = Code.read(found[-1]) if found else None
            line = _Line(number, answer, "", code, may_be_exported=True, status=status_in(notes))
            if line.code:
                self._check_code(file, number, line.code)
                line = self._with_own_note(file, line, line.code.place)
            yield line

    def _with_own_note(self, file: RawTable, line: _Line, place: int) -> _Line:
        """Give a record the notes that it did not have when it went out."""
        if not file.holds_references:
            return line
        row = self._cells.all.iloc[place]
        ours = "\n".join(f"{name}: {text_of(cell)}" for name, cell in row.items())
        notes = without_ours(file.cells.at[line.number, NOTES_OF_REFERENCES])
        parts = (re.sub("</?p>", "", part).strip() for part in notes.splitlines())
        new = (part for part in parts if part and part not in ours)
        return line._replace(note=_BETWEEN_NOTES.join(new))

    def _answer_column(self, file: RawTable) -> str:
        if file.holds_references:
            return references.DECISION
        if CODE in file.cells:
            return file.find(ANSWER)
        named = self._our_column(file, ANSWER) or self._our_column(file, DECISION)
        others = [*OUR_COLUMNS, *_NAMES_OF_NOTES]
        return named or file.find(answer_column(self._cells.checked, file, others))

    def _our_column(self, file: RawTable, name: str) -> str | None:
        """The table may have a column of that name itself."""
        names = {plain(each): each for each in file.cells.columns}
        is_taken = name in map(plain, self._cells.all.columns)
        is_on_sheet = CODE in names and name in (ANSWER, NOTE)
        is_ours = not is_taken or is_on_sheet or f"{name}{OF_THE_TABLE}" in names
        found = names.get(f"posonly {name}") or (names.get(name) if is_ours else None)
        if found and is_taken and plain(found) == name:  # it is not to be compared with theirs
            file.cells = file.cells.rename(columns={found: f"posonly {name}"})
            return f"posonly {name}"
        return found

    def _check_code(self, file: RawTable, number: int, code: Code) -> None:
        review_id = self._session.settings.id
        if not review_id.startswith(code.review):
            raise InputError(
                f"{where(file, number)} is of another review; check the folder's name."
            )
        drawn = self._rounds.get(code.round)
        is_drawn = drawn is not None and code.place in drawn.rows
        if drawn is None or not is_drawn or code != Code.of(review_id, drawn.record, code.place):
            raise InputError(
                f"{where(file, number)} has a {CODE} that this review did not write. It was "
                "changed, or comes from another copy of the folder. Without that column, the "
                "lines are taken as rows of your own choice."
            )

    def _check_codes(self, file: RawTable, coded: Sequence[tuple[_Line, Code]]) -> None:
        for line, code in coded:
            self._check_code(file, line.number, code)
        if not coded:
            return
        table = self._cells.checked
        # A sheet's own columns prove nothing.
        ours = [name for name in table.rows if plain(name) in OUR_COLUMNS and name not in table.ids]
        table = table._replace(rows=table.rows.drop(columns=ours))
        numbers = np.array([line.number for line, _ in coded])
        places = np.array([code.place for _, code in coded])
        latest = self._cells.state.versions[-1].number
        is_current = np.array(
            [self._rounds[c.round].record.table_number == latest for _, c in coded]
        )
        check_not_swapped(table, file, numbers.tolist(), places, CODE)
        if is_current.any():
            check_same_values(table, file, numbers[is_current].tolist(), places[is_current])


def _name_of(path: Path) -> str:
    """A sheet that is saved in another format is the same, and one in another folder may not be."""
    try:
        stem = stem_of(path)
    except InputError:
        stem = path.stem
    folder = path.resolve().parent
    return stem if folder == Path.cwd().resolve() else f"{folder.name}/{stem}"


def _word(cell: object, answer: float) -> str:
    is_empty = np.isnan(answer) and plain(text_of(cell)) in _AS_IF_EMPTY
    return _NO_ANSWER if is_empty else word_of(answer)


def _typed_answer(typed: str) -> str:
    if plain(typed) in _WITHDRAWALS:
        return WITHDRAWN
    try:
        word = _word(typed, yes_or_no(pd.Series([typed]))[0])
    except UnclearAnswerError:
        word = _NO_ANSWER
    if not word:
        raise InputError(f"{typed!r} is no answer; give yes, no, unsure or withdraw.")
    return word


def _note(cell: object) -> str:
    """Our own CSV puts an apostrophe before what a spreadsheet would run."""
    text = re.sub(r"^'(?=[=+\-@])", "", text_of(cell))
    return "" if text == "NA" else text


def _has_new_note(line: _Line, earlier: Sequence[AnswerRecord]) -> bool:
    """An export joins several people's notes."""
    had = {plain(part) for each in earlier for part in each.note.split(_BETWEEN_NOTES)}
    return not set(map(plain, line.note.split(_BETWEEN_NOTES))) <= {"", *had}


def _noes_seem_left_out(drawn: Drawn, answers: dict[int, str], is_open: np.ndarray) -> bool:
    """`answers` are one file's, by place. A row that has an answer from elsewhere is no gap."""
    said = np.array([answers.get(place) for place in drawn.rows.tolist()], dtype=object)
    is_decided = (said == YES) | (said == NO)
    is_empty = (said == _NO_ANSWER) & is_open[drawn.rows]
    # The likeliest rows may well be all yeses, and nothing rests on their being read in turn.
    is_planned = drawn.record.goal != FIND
    is_gap = is_open[drawn.rows] if is_planned else is_empty
    turns = np.cumsum(is_decided | is_gap)[is_decided]
    return bool(is_decided.any()) and noes_seem_left_out(
        turns, said[is_decided] == YES, any_empty=is_planned and bool(is_empty.any())
    )


def receipt_lines(receipt: Receipt, folder: str) -> tuple[list[str], list[str]]:
    """Return what to say, and what to warn of. `folder` is as it would be typed."""
    repeated = f"; the review had {receipt.repeated:,} already" if receipt.repeated else ""
    lines = [f"Stored {plural(receipt.stored, 'answer')}{repeated}."]
    if receipt.changed:
        lines.append(f"The answer has changed for {status.listed(receipt.changed)}.")
    settle = f"hand in a sheet with --final, or run posonly review answer {folder} --row ID ANSWER"
    warnings = []
    if receipt.disputed:
        dispute = status.dispute_warning(status.listed(receipt.disputed))
        warnings.append(f"{dispute} To settle that, {settle}.")
    if receipt.outdated:
        warnings.append(
            f"For {status.listed(receipt.outdated)}, this answer was handed in before and has been "
            f"changed since. The change stands. To undo it, {settle}."
        )
    if receipt.against_label:
        warnings.append(status.against_label_warning(status.listed(receipt.against_label)))
    return lines, warnings
