"""`posonly review next`, `answer` and `status`: one round of a review, and where it stands."""

import shlex
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from posonly._utils.errors import InputError, plural
from posonly.files.table import ReadOptions
from posonly.files.titles import cut_to, on_one_line, width_of
from posonly.files.write import format_of
from posonly.ranking.output import WIDEST_NAME, Files, as_html, as_json, write_files
from posonly.ranking.provenance import without_folders
from posonly.ranking.request import check_number_of_rows, check_outputs
from posonly.ranking.terminal import printable, say, warn
from posonly.review import advice, sheets, status
from posonly.review.cells import Cells
from posonly.review.goals import COUNT, FIND, PRECISION, ROWS_TO_CHECK, ROWS_TO_READ, TOTAL
from posonly.review.handing_in import HandingIn, receipt_lines
from posonly.review.outputs import check_may_hold_report, check_may_hold_summary
from posonly.review.report import report_page
from posonly.review.rounds import Offer
from posonly.review.session import Session
from posonly.review.state import State
from posonly.review.status import Targets


def next_round(
    folder: Path,
    n: int | None,
    goal: str,
    shortlist: str | None,
    path: Path | None,
    n_parts: int,
) -> None:
    check_number_of_rows("-n", n)
    if n_parts < 1:
        raise InputError(f"--split is {n_parts}; give a number of people, such as 2.")
    session = Session.open(folder)
    before = Cells(session)
    if goal == TOTAL and before.table.amounts is None:
        raise InputError("A total needs amounts, and this review began without --amount.")
    if path is not None:
        sheets.check_can_write(path, before, n_parts)
    n = n or (ROWS_TO_READ if goal == FIND else ROWS_TO_CHECK)
    offer = session.next(n, goal, _shortlist(shortlist, before))

    cells = Cells(session)
    if len(offer.rows) == 0:
        of_what = " of the shortlist" if goal == PRECISION and cells.state.unread.any() else ""
        say(f"Every row{of_what} has an answer, so there is nothing left to look at.")
        return
    path = path or sheets.fresh_path(folder, int(offer.rounds.max()), n_parts)
    scores = session.model(before.state).scores if goal == FIND else None
    if cells.table is not before.table:  # another command has just updated it
        scores = None
    files = sheets.blank_sheets(cells, session.settings.id, offer, scores, path, n_parts)
    write_files(files)

    names = list(map(str, files))
    say(f"Wrote {', '.join(names)}: {_offer_in_words(offer, goal, cells.state)}.")
    if n_again := _n_offered_before(offer, before.state):
        say(f"{n_again:,} of them were offered before, and come again until they have an answer.")
    how = "Write yes, no or unsure under 'answer'"
    if format_of(path) == ".ris":
        how = "Mark each record relevant or irrelevant in your screening tool, and export them"
    say(f"{how}." if goal == FIND else f"{how}. Work from the top down, and skip no row.")
    say(f"Then run: posonly review answer {shlex.join([str(folder), *names])}")


def _shortlist(typed: str | None, cells: Cells) -> int | np.ndarray | None:
    if typed is None or typed.isdecimal():
        return None if typed is None else int(typed)
    places, warnings = cells.places_in(Path(typed))
    warn(*warnings)
    return places


def _offer_in_words(offer: Offer, goal: str, state: State) -> str:
    rows = plural(len(offer.rows), "row")
    n_groups = len(np.unique(state.table.groups[offer.rows]))
    if n_groups < len(offer.rows):
        rows += f" in {plural(n_groups, 'group')}"
    if goal == FIND:
        return f"{rows}, the likeliest first"
    if goal == PRECISION:
        return f"{rows}, drawn at random from a shortlist of {state.shortlist.sum():,}"
    return f"{rows}, drawn at random for a {goal}"


def _n_offered_before(offer: Offer, before: State) -> int:
    return int(np.isin(offer.rounds, [drawn.record.number for drawn in before.rounds]).sum())


def answer(
    folder: Path,
    paths: Sequence[Path],
    rows: Sequence[Sequence[str]],
    reading: ReadOptions,
    *,
    note: str | None,
    who: str | None,
    final: bool,
) -> None:
    """Each of `rows` is a name and an answer."""
    if not paths and not rows:
        raise InputError("Give the sheets that were filled in, or --row ID ANSWER.")
    if note and not rows:
        raise InputError("--note goes with --row; a sheet has a column for notes.")
    session = Session.open(folder)
    handed = HandingIn(session, who, final=final)
    for path in paths:
        handed.add_file(path, reading)
    for name, typed in rows:
        handed.add_row(name, typed, note or "")
    lines, warnings = receipt_lines(handed.store(), shlex.quote(str(folder)))

    say(*handed.lines, *lines)
    warn(*handed.warnings, *warnings)
    say_briefly(session, folder)


def say_briefly(session: Session, folder: Path, *, with_steps: bool = False) -> None:
    """Give the figures with their warnings, and leave those on single rows to `status`."""
    found = status.summary(session, Targets())
    on_answers = status.warnings_on_answers(session.state())
    found["warnings"] = [line for line in found["warnings"] if line not in on_answers]
    lines = advice.in_words(found, _call_in(folder))
    say(*(line for line in lines if with_steps or not line.startswith("Next:")))
    left_out = [] if with_steps else ["what to do next"]
    left_out += ["the rows whose answers conflict"] if on_answers else []
    if left_out:
        say(f"For {' and '.join(left_out)}, run: posonly review status {shlex.quote(str(folder))}")


def _call_in(folder: Path) -> advice.Call:
    typed = shlex.quote(str(folder))
    return lambda n, goal: f"`posonly review next {typed} -n {n} --goal {goal}`"


def show_status(
    folder: Path,
    targets: Targets,
    by: str | None,
    command: str,
    *,
    summary: Path | None,
    report: Path | None,
) -> None:
    session = Session.open(folder)
    outputs = [path for path in (summary, report) if path is not None]
    check_outputs(outputs, [])
    if summary is not None:
        check_may_hold_summary(summary, folder)
    if report is not None:
        check_may_hold_report(report, folder)
    state = session.state()
    found = status.summary(session, targets, state, by)
    lines = advice.in_words(found, _call_in(folder))
    if by is not None:
        lines += _parts_in_words(found["by"], found["amount"])
    files: Files = {}
    if summary is not None:
        files[summary] = as_json(found | {"command": command})
    if report is not None:
        page = report_page(session, state, found, without_folders(command, [folder, *outputs]))
        files[report] = as_html(page)
    write_files(files)
    say(*lines, *(f"Wrote {path}." for path in files))


def _parts_in_words(by: dict[str, Any], amount: str | None) -> Iterator[str]:
    if by["parts"] is None:
        yield f"There are no figures by {by['column']!r} before a planned check."
        return
    yield f"By {by['column']!r}:"
    names = [cut_to(printable(on_one_line(part["part"])), WIDEST_NAME) for part in by["parts"]]
    widest = max(map(width_of, names))
    for name, part in zip(names, by["parts"], strict=True):
        total = f"; total {advice.with_interval(part[TOTAL])}" if amount else ""
        padded = name + " " * (widest - width_of(name))
        yield f"  {padded}  count {advice.with_interval(part[COUNT])}{total}"
