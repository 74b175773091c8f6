"""From the sheets of checks to the rounds of a ledger, for the table as it is now.

A sheet may have lost its .plan file. Then its codes must tell what that would, as far as they can.
"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np

from posonly import migration
from posonly._utils.errors import InputError, plural
from posonly.assessment import ledger
from posonly.assessment.ledger import NOT_FOUND, Ledger
from posonly.files.table import RawTable
from posonly.ranking import cell_keys
from posonly.ranking.answers import Answers, CheckedTable, Line, Sheet, typed_cells, where
from posonly.ranking.sheets import ANSWER, CODE, Code, DigestFinder, find_plan

_LEAST_FOUND = 0.5  # of a plan's rows, or a sheet's; with fewer, this is another table
_ANSWERS_BY_STATUS = {"confirmed": 1, "refuted": 0}
_FEW_CHANGES = 10  # rows: to mistake which they are hardly moves a count
_MOST_SOURCES_COMBINED = 12  # each further one doubles the combinations


def read_rounds(answers: Answers, folders: Sequence[Path], seed: int) -> Ledger:
    """Add the sheets' answers to the others. `folders` are searched for the plans' files."""
    table = answers.table
    lines = list(_lines_of_sheets(answers))
    finder = DigestFinder(table.rows, table.labelled)
    sheets = [_place(of_round, table, finder, folders) for of_round in _by_round(lines)]
    for sheet in sheets:
        _record(sheet, answers)
    for sheet in sheets:
        _restore_earlier_answers(sheet, answers)
    rounds = [_as_round(sheet, answers, seed) for sheet in sheets]
    values = np.where(table.labelled, np.nan, answers.values)
    is_late = table.labelled & np.any([round.covered for round in rounds if round], axis=0)
    pairs = zip(sheets, rounds, strict=True)
    settled = (_with_settled(sheet, round, is_late) for sheet, round in pairs if round)
    return Ledger(values, tuple(settled))


def _with_settled(sheet: Sheet, round: ledger.Round, is_late: np.ndarray) -> ledger.Round:
    """Let it cover the rows that an earlier round covers, and that were labelled before it.

    Otherwise the earlier one would keep all the say over just its own finds.
    """
    if sheet.status_then is not None:
        is_late = is_late & (sheet.status_then == "known")
    return replace(round, covered=round.covered | is_late)


def _lines_of_sheets(answers: Answers) -> Iterator[Line]:
    for source, (file, by_line) in answers.sheets.items():
        codes = file.cells[file.find(CODE)]
        typed = file.cells[file.find(ANSWER)]
        for number, answer in by_line.items():
            is_empty = cell_keys.cell_key(typed[number]) == ""
            if is_empty and cell_keys.cell_key(codes[number]) == "":  # such as a remark at the foot
                continue
            code = Code.read(codes[number]) or Code.read(codes[number], migration.CODE_OF_VERSION_1)
            if code is None:
                raise InputError(
                    f"{where(file, number)} has no valid {CODE}. Leave the codes as they were "
                    "written, and put rows that you chose yourself in a file without that column."
                )
            yield Line(file, source.number, number, code, answer, is_empty)


def _by_round(lines: Sequence[Line]) -> list[list[Line]]:
    if not all(line.code.origin.plan for line in lines):
        return migration.by_round_in_version_1(lines)
    origins = (line.code.origin for line in lines)
    return [[lines[place] for place in places] for places in _places_by_key(origins)]


def _places_by_key(keys: Iterable[Hashable]) -> list[list[int]]:
    places: dict[Hashable, list[int]] = {}
    for place, key in enumerate(keys):
        places.setdefault(key, []).append(place)
    return list(places.values())


def _place(
    lines: list[Line], table: CheckedTable, finder: DigestFinder, folders: Sequence[Path]
) -> Sheet:
    placed = _place_by_plan(lines, table, folders) or _place_by_cells(lines, table, finder)
    if len(placed.lost) > _LEAST_FOUND * len(placed.answered):
        raise InputError(
            f"{placed.lost[0].where} matches no row of the table, like most of its lines. "
            "Was it drawn from another table?"
        )
    for places in _places_by_key(line.file_number for line in lines):
        found = [place for place in places if placed.rows[place] != NOT_FOUND]
        if found:
            file, numbers = lines[found[0]].file, [lines[place].number for place in found]
            check_not_swapped(table, file, numbers, placed.rows[found], CODE)
            check_same_values(table, file, numbers, placed.rows[found])
    return placed


def _place_by_plan(lines: list[Line], table: CheckedTable, folders: Sequence[Path]) -> Sheet | None:
    name = lines[0].code.origin.plan
    plan = None if name is None else find_plan(name, folders)
    if plan is None:
        return None
    now = plan.fingerprints_now(table.rows, table.labelled)
    positions = ledger.match_rows(plan.fingerprints, now)
    is_gone = positions == NOT_FOUND
    written = np.array([line.code.row for line in lines])
    if is_gone.mean() > _LEAST_FOUND or not np.isin(written, np.arange(len(positions))).all():
        return None
    n_gone = int((is_gone & (plan.status == "candidate")).sum())
    status = ledger.moved(plan.status, positions, len(table.rows), if_new=None)
    rows = positions[written]
    has_other_id = now.ids[rows] != plan.fingerprints.ids[written]
    has_same_values = ledger.have_twins(now, by_id=False)[rows]
    is_unsure = ledger.have_twins(now, by_id=True)[rows] | (has_other_id & has_same_values)
    n_on_twins = int((is_unsure & (rows != written) & (rows != NOT_FOUND)).sum())
    return Sheet(lines, rows, status, n_gone, n_on_twins)


def _place_by_cells(lines: list[Line], table: CheckedTable, finder: DigestFinder) -> Sheet:
    """A code's digest finds a row that has not changed, and the sheet's own cells any other."""
    rows = np.array([finder.row_of(line.code) for line in lines])
    for places in _places_by_key(line.file_number for line in lines):
        left = [place for place in places if rows[place] == NOT_FOUND]
        if left:
            rows[left] = _rows_by_shown_cells([lines[place] for place in left], table)
    return Sheet(lines, rows, status_then=None, n_gone=int((rows == NOT_FOUND).sum()))


def _rows_by_shown_cells(lines: list[Line], table: CheckedTable) -> np.ndarray:
    file = lines[0].file
    numbers = [line.number for line in lines]
    shared = table.shared_columns(file)
    ids = [name for name in shared if name in table.ids]
    values = cell_keys.telling_columns(table.rows, [name for name in shared if name not in ids])
    now = cell_keys.fingerprints_of(table.rows[ids], table.rows[values], table.labelled)
    shown_ids, shown_values = (typed_cells(file, numbers, names) for names in (ids, values))
    none_known = np.zeros(len(lines), dtype=bool)
    shown = cell_keys.fingerprints_of(shown_ids, shown_values, none_known)
    rows = ledger.match_rows(shown, now)

    # The sheet may lack the columns that tell two rows apart.
    return np.where(ledger.have_twins(now, by_id=True)[rows], NOT_FOUND, rows)


def check_not_swapped(
    table: CheckedTable, file: RawTable, lines: Sequence[int], rows: np.ndarray, code_column: str
) -> None:
    """Refuse a sheet whose own cells say that its codes have led to each other's rows."""
    names = table.shared_columns(file)
    table_keys = cell_keys.keys_of(table.rows.iloc[rows][names])
    shown_keys = cell_keys.keys_of(typed_cells(file, lines, names))
    for name, expected, found in zip(names, table_keys.T, shown_keys.T, strict=False):
        tells_rows_apart = len(set(expected)) > len(rows) / 2
        swapped = (found != expected) & np.isin(found, expected) & (found != "")
        if tells_rows_apart and swapped.sum() > max(1, (found != expected).sum() / 2):
            raise InputError(
                f"{where(file, lines[swapped.argmax()])} has the {name!r} of another line's "
                f"{code_column}. Were only some columns sorted? Put each code back beside its row."
            )


def check_same_values(
    table: CheckedTable, file: RawTable, lines: Sequence[int], rows: np.ndarray
) -> None:
    """IDs are not compared, since they may only count the rows."""
    names = [name for name in table.shared_columns(file) if name not in table.ids]
    if cell_keys.seem_other_rows(typed_cells(file, lines, names), table.rows[names], rows):
        raise InputError(
            f"The rows that {file.path} leads to have other values than it shows, so its answers "
            "might land on the wrong ones. Use the table as it was when they were drawn."
        )


def only_yeses_error(sheet: str) -> InputError:
    return InputError(
        f"{sheet} has nearly only yeses, and other lines are empty or deleted. Does an empty "
        "answer mean no? Then write no there. If nobody looked at the last lines, delete those."
    )


def _record(sheet: Sheet, answers: Answers) -> None:
    answered = {line.code.place: line.answer for line, _ in sheet.answered}
    any_empty = any(line.is_empty and line.code.place not in answered for line in sheet.lines)
    places, values = np.array(list(answered)), np.array(list(answered.values()))
    if answered and ledger.noes_seem_left_out(places, values, any_empty=any_empty):
        raise only_yeses_error(sheet.name)
    for line, row in sheet.answered:
        if row != NOT_FOUND:
            answers.record([row], line.answer, sheet.source, line.where)
    if lost := sheet.lost:
        answers.warnings.append(
            f"{sheet.name} has {plural(len(lost), 'answer')} for rows that are no longer in the "
            f"table, the first on line {lost[0].number}."
        )
    if sheet.n_on_twins:
        answers.warnings.append(
            f"The table's order has changed, and {plural(sheet.n_on_twins, 'line')} of "
            f"{sheet.name} cannot be told from other rows with the same values. The count holds, "
            "but an answer may be shown on such a twin. An ID that stays would prevent that."
        )


def _restore_earlier_answers(sheet: Sheet, answers: Answers) -> None:
    """The draw left those rows out, so a count without them would be too low."""
    if sheet.status_then is None:
        return
    is_open = np.isnan(answers.values) & ~answers.table.labelled
    n_restored = 0
    for status, answer in _ANSWERS_BY_STATUS.items():
        rows = is_open & (sheet.status_then == status)
        answers.values[rows] = answer
        n_restored += int(rows.sum())
    if n_restored:
        answers.notes.append(
            f"Took {plural(n_restored, 'earlier answer')} from the plan of {sheet.name}. If "
            "they were planned checks, give their sheets too, for a narrower interval."
        )


def _as_round(sheet: Sheet, answers: Answers, seed: int) -> ledger.Round | None:
    """Return None, with a warning, if its answers can no longer give a count."""
    origin = sheet.lines[0].code.origin
    lost = np.array([line.answer for line in sheet.lines])[sheet.rows == NOT_FOUND]
    rate = len(sheet.answered) / (origin.n_open or origin.n_unlabelled)
    if ledger.were_taken_out(lost, n_by_chance=rate * sheet.n_gone):
        answers.warnings.append(
            f"The answers of {sheet.name} give no count, since rows that were checked have been "
            "taken out of the table. Put them back."
        )
        return None
    covered = _covered(sheet, answers)
    if covered is None:
        return None
    n_open = origin.n_open or migration.n_open_in_version_1(sheet, answers, seed)
    if sheet.status_then is None:
        is_open = covered.copy()
        is_open[list(_answered_before(sheet, answers, n_open))] = False
    else:
        is_open = sheet.status_then == "candidate"

    answered = {line.code.place: (row, line.code.weight) for line, row in sheet.looked_at}
    chances = np.zeros(len(covered))
    for row, weight in answered.values():
        if row != NOT_FOUND:
            chances[row] = min(len(answered) / (weight * n_open), 1)
    drawn = chances > 0
    is_scattered = ledger.are_scattered(np.array([*answered]))
    return ledger.Round(covered | drawn, is_open | drawn, chances, is_scattered)


def _covered(sheet: Sheet, answers: Answers) -> np.ndarray | None:
    """Return which rows were there, and unlabelled, when it was drawn."""
    if sheet.status_then is not None:
        return np.isin(sheet.status_then, ["candidate", *_ANSWERS_BY_STATUS])
    guess = _guess_covered(sheet.codes, sheet.rows, answers.table.labelled)
    if guess is None:
        answers.warnings.append(
            f"The answers of {sheet.name} give no count: the table has changed since they were "
            "drawn, and without their .plan file it is unclear how. Put that file beside the "
            "sheet, or use the table as it was."
        )
        return None
    covered, n_changes = guess
    if n_changes:
        answers.warnings.append(
            f"Since {sheet.name} was drawn, {plural(n_changes, 'row')} of the table changed. "
            "No .plan file says how. The count takes it that rows were only labelled, or added "
            "at the end."
        )
    return covered


def _guess_covered(
    codes: Sequence[Code], rows: np.ndarray, labelled: np.ndarray
) -> tuple[np.ndarray, int] | None:
    """Return which rows were unlabelled then, and how many have been labelled or added since.

    `rows` are where the codes' rows are now. Return None if too much has changed to tell.
    """
    origin = codes[0].origin
    n_known = origin.n_known
    if n_known is None:
        n_known = migration.n_known_in_version_1(origin.n_unlabelled, labelled)
    n_added = len(labelled) - (origin.n_unlabelled + n_known)

    on_sheet = np.isin(np.arange(len(labelled)), rows)
    others = np.flatnonzero(~on_sheet)[::-1]  # new rows are most often put last
    was_there = ~np.isin(np.arange(len(labelled)), others[: max(n_added, 0)])
    is_late = labelled & on_sheet
    n_late = max(int((labelled & was_there).sum()) - n_known, int(is_late.sum()))
    is_late[others[(labelled & was_there)[others]][: n_late - is_late.sum()]] = True

    n_changes = n_late + abs(n_added)
    is_in_place = n_added >= 0 and n_known > 0 and rows.tolist() == [code.row for code in codes]
    if n_changes > _FEW_CHANGES and not is_in_place:
        return None
    return was_there & (~labelled | is_late), n_changes


def _answered_before(sheet: Sheet, answers: Answers, n_open: int) -> set[int]:
    """Return the rows that were not open to the draw. The codes say only how many there were."""
    n_before = sheet.lines[0].code.origin.n_unlabelled - n_open
    sources = list(sheet.other_sources(answers).values())
    known = set(np.flatnonzero(answers.table.labelled).tolist())
    for tried in (sources, [rows - known for rows in sources]):
        for chosen in _likeliest_choices(tried):
            if len(rows := set().union(*chosen)) == n_before:
                return rows

    at_hand = list(dict.fromkeys(row for rows in sources for row in sorted(rows)))
    if len(at_hand) < n_before:
        raise InputError(
            f"Answers are missing: {sheet.name} was drawn after {plural(n_before, 'row')} had "
            f"been checked, and {n_before - len(at_hand):,} of those answers are not given. The "
            "count would be too low without them, so name their files with --checked too."
        )
    answers.warnings.append(
        f"{sheet.name} was drawn after {plural(n_before, 'row')} had been checked, and there is "
        "no .plan file to say which. The first that are given are taken for them."
    )
    return set(at_hand[:n_before])


def _likeliest_choices(sources: Sequence[set[int]]) -> Iterator[Sequence[set[int]]]:
    """Sources are most often named in the order in which they were made."""
    sizes = range(len(sources) + 1)
    yield from (sources[:size] for size in sizes)
    if len(sources) <= _MOST_SOURCES_COMBINED:
        yield from (chosen for size in sizes for chosen in combinations(sources, size))
