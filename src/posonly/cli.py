"""The command line. Heavy imports wait until a command runs, so that --help answers at once."""

import argparse
import io
import logging
import os
import shlex
import signal
import sys
from collections.abc import Callable, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NoReturn

from posonly import __version__
from posonly._utils import InputError

__all__ = ["main"]

_COLUMN_OPTIONS = {
    "id": "a column that identifies rows; it is written out but not learnt from",
    "ignore": "a column not to learn from",
    "text": "a column of free text",
    "category": "a column of categories, even if they look like numbers",
    "keep": "a column to use although it looks like an ID or like the label",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"posonly: {message}; see {self.prog} --help.\n")


def _separator(text: str) -> str:
    separator = "\t" if text in ("tab", r"\t") else text
    if len(separator) != 1:
        raise argparse.ArgumentTypeError("give one character, or tab")
    return separator


def _add_rank_options(rank: argparse.ArgumentParser) -> None:
    file: dict[str, Any] = {"type": Path, "metavar": "FILE"}
    share: dict[str, Any] = {"type": float, "metavar": "SHARE"}
    rank.add_argument(
        "table", nargs="?", type=Path, metavar="TABLE", help="CSV, TSV, xlsx or parquet"
    )
    rank.add_argument("--label", metavar="COLUMN", help="the column that marks known positives")
    rank.add_argument("--positive", metavar="VALUE", help="its value for a known positive")
    rank.add_argument("--positives", **file, help="instead of TABLE: the known positives")
    rank.add_argument("--unlabelled", **file, help="with --positives: the unlabelled rows")
    rank.add_argument("-o", "--output", **file, required=True, help="its extension sets the format")
    rank.add_argument("--report", **file, help="also write an HTML report")
    rank.add_argument("--score", **file, help="a further table to score")
    rank.add_argument("--score-output", **file, help="where to write it (default: OUT-further)")
    columns = rank.add_argument_group("columns (each option may be repeated)")
    for name, text in _COLUMN_OPTIONS.items():
        columns.add_argument(f"--{name}", action="append", default=[], metavar="COLUMN", help=text)
    method = rank.add_argument_group("method")
    method.add_argument(
        "--method", default="auto", help="a name such as auto-biased or ptan, or module:Class"
    )
    method.add_argument(
        "--prior", **share, help="the share of positives among unlabelled rows, if known"
    )
    cut = method.add_mutually_exclusive_group()
    cut.add_argument("--precision", **share, help="cut where this precision is expected")
    cut.add_argument("--recall", **share, help="cut where this recall is expected")
    method.add_argument("--seed", type=int, default=0, help="default: 0")
    reading = rank.add_argument_group("reading (needed only when a file is ambiguous)")
    reading.add_argument("--encoding")
    reading.add_argument("--separator", type=_separator)
    reading.add_argument("--decimal", choices=("point", "comma"))
    reading.add_argument("--dates", choices=("day-first", "month-first"))
    reading.add_argument("--sheet")
    reading.add_argument(
        "--missing",
        action="append",
        default=[],
        metavar="VALUE",
        help="one more spelling of a missing value",
    )


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="posonly", description="Learn from positive and unlabelled data.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)
    about = "rank a table's rows by their probability of being positive"
    _add_rank_options(
        commands.add_parser("rank", help=about, description=about, allow_abbrev=False)
    )
    init = commands.add_parser("init", help="write a workspace in which snakemake runs studies")
    init.add_argument("folder", type=Path, metavar="DIR")
    return parser


def _rank(options: dict[str, Any]) -> None:
    table, pair = options.pop("table"), [options.pop("positives"), options.pop("unlabelled")]
    one_file = table and options["label"] and not any(pair)
    if not one_file and (table or options["label"] or options["positive"] or not all(pair)):
        raise InputError(
            "Give TABLE with --label COLUMN, or else --positives FILE and --unlabelled FILE."
        )
    from posonly.files import ReadOptions
    from posonly.ranking import Request, rank

    reading = ReadOptions(**{name: options.pop(name) for name in ReadOptions.__annotations__})
    rank(Request([table] if one_file else pair, reading=reading, **options))


def _init(options: dict[str, Any]) -> None:
    from posonly.study import init_workspace

    init_workspace(options["folder"])
    print(f"Run the demo with: cd {shlex.quote(str(options['folder']))} && snakemake")
    if find_spec("snakemake") is None:
        print("First install posonly with its extra `workflow`, which brings Snakemake.")


def main(argv: Sequence[str] | None = None) -> int:
    options = vars(_parser().parse_args(argv))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    log, progress = logging.getLogger("posonly"), logging.StreamHandler()
    progress.setFormatter(logging.Formatter("  ... %(message)s"))
    progress.addFilter(_after_a_while())
    log.addHandler(progress)
    log.setLevel(logging.INFO)
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that scratch files go
    try:
        {"rank": _rank, "init": _init}[options.pop("command")](options)
    except KeyboardInterrupt:
        print("posonly: interrupted.", file=sys.stderr)
        return 130
    except Exception as error:
        if os.environ.get("POSONLY_TRACEBACK"):
            raise
        known = isinstance(error, InputError | OSError)
        cause = (
            error if known else f"{type(error).__name__}: {error} (POSONLY_TRACEBACK=1 shows where)"
        )
        print("posonly:", *str(cause).split(), file=sys.stderr)
        return 1
    finally:
        log.removeHandler(progress)
        signal.signal(signal.SIGTERM, previous)
    return 0


def _after_a_while() -> Callable[[logging.LogRecord], bool]:
    """Quick work shows no progress, and long work a line every few seconds."""
    last = None

    def due(record: logging.LogRecord) -> bool:
        nonlocal last
        last = last or record.created
        if record.created - last < 3:
            return False
        last = record.created
        return True

    return due
