"""The options of `posonly rank`. Those that name and read a table serve `posonly review` too."""

import argparse
from functools import partial
from pathlib import Path

from posonly._utils.errors import InputError
from posonly.ranking.terminal import Once, from_options

TABLE_FORMATS = "text, a workbook, parquet and more"


def add_rank(rank: argparse.ArgumentParser) -> None:
    rank.register("action", None, Once)  # for every option that names no other action
    rank.add_argument("table", nargs="?", type=Path, metavar="TABLE", help=TABLE_FORMATS)
    add_label_options(rank)
    _add_output_options(rank)
    add_column_options(rank)
    _add_group_options(rank)
    _add_check_options(rank)
    _add_method_options(rank)
    add_reading_options(rank)
    rank.set_defaults(run=_rank)


def add_label_options(command: argparse.ArgumentParser, *, with_column: bool = True) -> None:
    add = command.add_argument
    if with_column:
        add("--label", metavar="COLUMN", help="the column that marks known positives")
    add_value = partial(add, action="append", default=[], metavar="VALUE")
    about = "the label's value for a known positive; this and the next two may be repeated"
    add_value("--positive", help=about)
    add_value("--negative", help="its value for a row that is known not to be one")
    add_value("--unlabelled-value", help="a value, such as 0, that is not to be taken for either")
    add_file = partial(add, type=Path, metavar="FILE")
    add_file("--positives", help="instead of TABLE: the known positives, or a list of their IDs")
    add_file("--unlabelled", help="with --positives: the unlabelled rows")


def _add_output_options(rank: argparse.ArgumentParser) -> None:
    add = rank.add_argument
    add_file = partial(add, type=Path, metavar="FILE")
    add_file("-o", "--output", required=True, help="its extension sets the format")
    add("--top", type=int, metavar="N", help="write only the N best candidates")
    add_file("--report", help="also write an HTML report")
    add_file("--summary", help="also write the findings as JSON")
    add_file("--score", help="a further table to score")
    add_file("--score-output", help="where to write it (default: OUT-further)")


def add_column_options(command: argparse.ArgumentParser) -> None:
    group = command.add_argument_group("columns (each option may be repeated)")
    add = partial(group.add_argument, action="append", default=[], metavar="COLUMN")
    add("--id", help="a column that identifies rows; it is written out but not learnt from")
    add("--ignore", help="a column not to learn from")
    add("--text", help="a column of free text")
    add("--category", help="a column of categories, even if they look like numbers")
    add("--keep", help="a column to use although it looks like an ID or like the label")


def _add_group_options(rank: argparse.ArgumentParser) -> None:
    add = rank.add_argument_group("several rows for one person or thing").add_argument
    add("--group", metavar="COLUMN", help="the column that says which rows belong together")
    add("--group-output", type=Path, metavar="FILE", help="also write a ranking of the groups")


def _add_check_options(rank: argparse.ArgumentParser) -> None:
    add = rank.add_argument_group("checks, which give a count on no assumption").add_argument
    add("--check", type=int, metavar="N", help="write N rows for a person to answer yes or no")
    add("--check-output", type=Path, metavar="FILE", help="where (default: OUT-checks)")
    about = "that file, filled in, or any other answers; it may be repeated"
    add("--checked", action="append", default=[], metavar="FILE_OR_COLUMN", help=about)


def _add_method_options(rank: argparse.ArgumentParser) -> None:
    group = rank.add_argument_group("method")
    add = group.add_argument
    add("--method", default="auto", help="a name such as auto-biased or ptan, or module:Class")
    about = "how the known positives were chosen; with unknown, the default, there is no count"
    add("--labelling", choices=("unknown", "random", "biased"), default="unknown", help=about)
    about = "the share of positives among unlabelled rows, if known"
    add("--prior", type=float, metavar="SHARE", help=about)
    add(
        "--labelling-column",
        dest="labelling_columns",
        action="append",
        default=[],
        metavar="COLUMN",
        help="under biased labelling: a column on which the chance of being known depends",
    )
    goals = group.add_mutually_exclusive_group()
    add_goal = partial(goals.add_argument, type=float, metavar="SHARE")
    needs = "it needs --checked, --labelling or --prior"
    add_goal("--precision", help=f"set a threshold that supports this precision; {needs}")
    add_goal("--recall", help="the same for a recall")
    add("--seed", type=int, default=0, help="default: 0")


def add_reading_options(command: argparse.ArgumentParser, *, of_values: bool = True) -> None:
    """Without `of_values`, they are only those that find a file's cells."""
    add = command.add_argument_group("reading (needed only when a file is ambiguous)").add_argument
    add("--encoding", help="such as cp1250, if the text is not Unicode or Western")
    add("--separator", type=_separator)
    add("--sheet")
    if of_values:
        add("--decimal", choices=("point", "comma"))
        add("--dates", choices=("day-first", "month-first"))
        about = "one more spelling of a missing value"
        add("--missing", action="append", default=[], metavar="VALUE", help=about)


def _separator(text: str) -> str:
    if text in ("tab", r"\t"):
        return "\t"
    if len(text) != 1:
        raise argparse.ArgumentTypeError("give one character, or tab")
    return text


def tables_to_read(options: argparse.Namespace) -> list[Path]:
    asks_for_one = options.table or options.label
    asks_for_two = options.positives or options.unlabelled
    if options.table and options.label and not asks_for_two:
        return [options.table]
    if options.positives and options.unlabelled and not asks_for_one and not options.positive:
        return [options.positives, options.unlabelled]
    raise InputError(
        "Give TABLE with --label COLUMN, or else --positives FILE and --unlabelled FILE."
    )


def _rank(options: argparse.Namespace) -> None:
    tables = tables_to_read(options)

    from posonly.files.table import ReadOptions
    from posonly.ranking.command import rank
    from posonly.ranking.request import Request

    reading = from_options(ReadOptions, options)
    request = from_options(Request, options, tables=tables, reading=reading, command=options.typed)
    rank(request, options.scratch_files)
