"""The options of `posonly review`. Heavy imports wait until a command runs."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from posonly._utils.errors import InputError
from posonly.ranking.options import (
    TABLE_FORMATS,
    add_column_options,
    add_label_options,
    add_reading_options,
    tables_to_read,
)
from posonly.ranking.terminal import Once, Parser, from_options
from posonly.review.goals import DEFAULT_RECALL, DEFAULT_WIDTH, EXPORTS, FIND, GOALS

if TYPE_CHECKING:
    from posonly.files.table import ReadOptions


class _Intermixed(Parser):
    """Lets options stand between the files. argparse would take the first file for all of them."""

    _is_parsing = False

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        if self._is_parsing:  # before Python 3.13, the one calls the other
            return super().parse_known_args(args, namespace)
        self._is_parsing = True
        try:
            return self.parse_known_intermixed_args(args, namespace)
        finally:
            self._is_parsing = False


def add_review(review: argparse.ArgumentParser) -> None:
    steps = review.add_subparsers(dest="step", required=True, parser_class=_Intermixed)

    def add(
        name: str, about: str, run: Callable[[argparse.Namespace], None]
    ) -> argparse.ArgumentParser:
        step = steps.add_parser(name, help=about, description=about, allow_abbrev=False)
        step.register("action", None, Once)  # for every option that names no other action
        step.set_defaults(run=run)
        if name == "start":
            _add_table(step)
        step.add_argument("folder", type=Path, metavar="DIR", help="the review's folder")
        return step

    _add_start(add("start", "read a table, and start its review in a new folder", _start))
    _add_serve(add("serve", "open the review in a browser", _serve))
    _add_next(add("next", "write a sheet of rows to look at", _next))
    _add_answer(add("answer", "take sheets back, or the answer for one row", _answer))
    _add_status(add("status", "say where the review stands, and what to do next", _status))
    _add_update(add("update", "take the table as it is now", _update))
    _add_score(add("score", "rank another table with all that was learnt", _score))
    _add_export(add("export", "write the table with its decisions", _export))


def _add_table(step: argparse.ArgumentParser) -> None:
    step.add_argument("table", nargs="?", type=Path, metavar="TABLE", help=TABLE_FORMATS)


def _add_start(start: argparse.ArgumentParser) -> None:
    add = start.add_argument
    add_label_options(start)
    add("--amount", metavar="COLUMN", help="the numbers that a total adds up")
    add("--group", metavar="COLUMN", help="rows with the same value are checked together")
    about = "answers so far, such as the sheets of `posonly rank`; it may be repeated"
    add("--checked", action="append", default=[], metavar="FILE_OR_COLUMN", help=about)
    add("--seed", type=int, default=0, help="default: 0")
    add_column_options(start)
    add_reading_options(start)


def _add_next(step: argparse.ArgumentParser) -> None:
    add = step.add_argument
    add("-n", type=int, metavar="N", help="rows, or groups (default: 30 to find, otherwise 100)")
    about = "find, the default, gives the likeliest rows; the others give a random sample"
    add("--goal", choices=GOALS, default=FIND, help=about)
    about = "for precision: so many of the best unread rows, or those of a file"
    add("--shortlist", metavar="N|FILE", help=about)
    about = "a new file; its extension sets the format (default: DIR-round-N.csv)"
    add("-o", "--output", type=Path, metavar="FILE", help=about)
    add("--split", type=int, default=1, metavar="K", help="write a part for each of K people")


def _add_answer(step: argparse.ArgumentParser) -> None:
    add = step.add_argument
    add("files", nargs="*", type=Path, metavar="FILE", help="a sheet, or a list of your own rows")
    about = "yes, no, unsure or withdraw for one row; it may be repeated"
    add("--row", nargs=2, action="append", default=[], metavar=("ID", "ANSWER"), help=about)
    add("--note", metavar="TEXT", help="a note to go with --row")
    add("--who", metavar="NAME", help="whose answers they are (default: the file's name)")
    add("--final", action="store_true", help="these answers replace everyone's")
    add_reading_options(step, of_values=False)


def _add_status(step: argparse.ArgumentParser) -> None:
    add = step.add_argument
    add_share = partial(add, type=float, metavar="SHARE")
    about = f"the recall at which to stop (default: {DEFAULT_RECALL})"
    add_share("--recall", default=DEFAULT_RECALL, help=about)
    about = f"the wanted width of an interval, as a share of its figure (default: {DEFAULT_WIDTH})"
    add_share("--width", default=DEFAULT_WIDTH, help=about)
    add("--by", metavar="COLUMN", help="also give the count and the total for each of its values")
    add("--summary", type=Path, metavar="FILE", help="also write all this as JSON")
    add("--report", type=Path, metavar="FILE", help="also write a page to print or to hand on")


def _add_serve(step: argparse.ArgumentParser) -> None:
    add = step.add_argument
    add("--port", type=int, metavar="N", help="default: the same each time, if that one is free")
    add("--no-browser", action="store_true", help="only print the page's address")
    add("--who", metavar="NAME", help="whose answers they are; they then replace no other reader's")


def _add_update(step: argparse.ArgumentParser) -> None:
    _add_table(step)
    add_label_options(step, with_column=False)
    add = step.add_mutually_exclusive_group().add_argument
    add("--add", action="store_true", help="keep the rows and the labels that the file lacks")
    add("--drop-missing", action="store_true", help="let those rows go, even if they are most")
    about = "where that is unclear, whether an ID or the values say which row is which"
    step.add_argument("--match", choices=("ids", "values"), help=about)
    add_reading_options(step)


def _add_score(step: argparse.ArgumentParser) -> None:
    add = step.add_argument
    add("table", type=Path, metavar="TABLE", help=TABLE_FORMATS)
    about = "a new file; its extension sets the format"
    add("-o", "--output", type=Path, required=True, metavar="FILE", help=about)
    add("--top", type=int, metavar="N", help="write only the N best candidates")
    add_reading_options(step)


def _add_export(step: argparse.ArgumentParser) -> None:
    add = step.add_argument
    about = "the table in its own order (the default) or ranked, the shortlist, or the records"
    add("--what", choices=EXPORTS, default="table", help=about)
    about = "a new file (default: DIR-WHAT, in the table's own format)"
    add("-o", "--output", type=Path, metavar="FILE", help=about)


def _reading(options: argparse.Namespace) -> "ReadOptions":
    """Each command has those of the options that it can use."""
    from posonly.files.table import ReadOptions

    return from_options(ReadOptions, options)


def _start(options: argparse.Namespace) -> None:
    if options.label and not options.table and not (options.positives or options.unlabelled):
        raise InputError("Give the TABLE, and after it a folder for the review.")
    tables = tables_to_read(options)

    from posonly.ranking.request import TableRequest
    from posonly.review.command import say_briefly
    from posonly.review.updating import start

    request = from_options(TableRequest, options, tables=tables, reading=_reading(options))
    session = start(request, options.amount, options.folder, options.typed)
    say_briefly(session, options.folder, with_steps=True)


def _serve(options: argparse.Namespace) -> None:
    from posonly.review.page.server import serve

    serve(options.folder, options.port, options.who or "", in_browser=not options.no_browser)


def _next(options: argparse.Namespace) -> None:
    from posonly.review.command import next_round

    goal, shortlist = options.goal, options.shortlist
    next_round(options.folder, options.n, goal, shortlist, options.output, options.split)


def _answer(options: argparse.Namespace) -> None:
    from posonly.review.command import answer

    how = {"note": options.note, "who": options.who, "final": options.final}
    answer(options.folder, options.files, options.row, _reading(options), **how)


def _status(options: argparse.Namespace) -> None:
    from posonly.review.command import show_status
    from posonly.review.status import Targets

    targets = Targets(options.recall, options.width)
    files = {"summary": options.summary, "report": options.report}
    show_status(options.folder, targets, options.by, options.typed, **files)


def _update(options: argparse.Namespace) -> None:
    two = [options.positives, options.unlabelled]
    has_one = options.table and not any(two)
    has_two = all(two) and not options.table
    if not (has_one or has_two):
        raise InputError("Give TABLE, or else --positives FILE and --unlabelled FILE.")

    from posonly.ranking.request import TableRequest
    from posonly.review.command import say_briefly
    from posonly.review.session import Session
    from posonly.review.updating import Update

    tables = [options.table] if options.table else two
    request = from_options(TableRequest, options, tables=tables, reading=_reading(options))
    session = Session.open(options.folder)
    how = {"add": options.add, "drop": options.drop_missing, "match": options.match}
    Update(session, request, **how).run(options.folder, options.typed)
    say_briefly(session, options.folder, with_steps=True)


def _score(options: argparse.Namespace) -> None:
    from posonly.ranking.request import TableRequest, check_number_of_rows
    from posonly.review.export import score
    from posonly.review.session import Session

    check_number_of_rows("--top", options.top)
    request = TableRequest([options.table], reading=_reading(options))
    score(Session.open(options.folder), options.folder, request, options.output, options.top)


def _export(options: argparse.Namespace) -> None:
    from posonly.review.export import export
    from posonly.review.session import Session

    export(Session.open(options.folder), options.folder, options.what, options.output)
