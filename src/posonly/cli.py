"""The command line. Heavy imports wait until a command runs, so that --help answers at once."""

import argparse
import io
import logging
import os
import shlex
import shutil
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import NoReturn, TypeVar

from posonly import __version__
from posonly._utils.errors import InputError

_SECONDS_BETWEEN_PROGRESS = 3
_INTERRUPTED = "posonly: interrupted.\n"
_STATUS_IF_INTERRUPTED = 128 + signal.SIGINT  # as a shell reports it

_Fields = TypeVar("_Fields")


def main(argv: Sequence[str] | None = None) -> int:
    """Without `argv` it is the whole process, and so takes over the signals that end that."""
    arguments = sys.argv[1:] if argv is None else list(argv)
    options = argparse.Namespace(typed=shlex.join(["posonly", *arguments]), scratch_files=[])
    if argv is None:
        stop_at_once = partial(_stop_at_once, options.scratch_files)
        _on_interrupt(stop_at_once if arguments[:1] == ["rank"] else signal.default_int_handler)
    _parser().parse_args(arguments, options)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may be in any script
    try:
        with _progress_shown():
            options.run(options)
    except KeyboardInterrupt:
        sys.stderr.write(_INTERRUPTED)
        return _STATUS_IF_INTERRUPTED
    except Exception as error:
        if os.environ.get("POSONLY_TRACEBACK"):
            raise
        print(f"posonly: {_one_line(error)}", file=sys.stderr)
        return 1
    finally:
        if argv is None:
            _on_interrupt(signal.SIG_IGN)  # all is done, but Python takes a while to shut down
    return 0


def _on_interrupt(handler: Callable[..., object] | signal.Handlers) -> None:
    """SIGTERM counts too, so that a command that is killed still removes its scratch files."""
    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:  # as SIGINT is for a script's background job
            signal.signal(number, handler)


def _stop_at_once(scratch_files: list[Path], *_: object) -> NoReturn:
    """Remove all whose name starts as a scratch file's does, and exit.

    A KeyboardInterrupt would not do. A callback from C, as when numba compiles, swallows it, and
    the import of an extension turns it into another error.
    """
    _on_interrupt(signal.SIG_IGN)
    for scratch in scratch_files:
        for path in scratch.parent.glob(f"{scratch.stem}*"):
            shutil.rmtree(path, ignore_errors=True)
            with suppress(OSError):
                path.unlink()
    with suppress(OSError):
        os.write(2, _INTERRUPTED.encode())  # sys.stderr may be in the middle of a write
    os._exit(_STATUS_IF_INTERRUPTED)


def _one_line(error: Exception) -> str:
    if isinstance(error, InputError | OSError):
        message = str(error)
    else:
        message = f"{type(error).__name__}: {error} (POSONLY_TRACEBACK=1 shows where)"
    return " ".join(message.split())


class _Occasional(logging.Filter):
    """Quick work shows no progress, and long work a line every few seconds."""

    _quiet_since: float | None = None

    def filter(self, record: logging.LogRecord) -> bool:
        if self._quiet_since is None:
            self._quiet_since = record.created
        if record.created - self._quiet_since < _SECONDS_BETWEEN_PROGRESS:
            return False
        self._quiet_since = record.created
        return True


@contextmanager
def _progress_shown() -> Iterator[None]:
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("  ... %(message)s"))
    handler.addFilter(_Occasional())
    log = logging.getLogger("posonly")
    log.setLevel(logging.INFO)
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"posonly: {message}; see {self.prog} --help.\n")


class _Once(argparse.Action):
    """Stores an option's value. A second one is refused, where argparse would drop the first."""

    _is_given = False

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        earlier = getattr(namespace, self.dest)
        if self._is_given and values != earlier:
            parser.error(f"{option_string} is given as {earlier} and as {values}, but takes one")
        self._is_given = True
        setattr(namespace, self.dest, values)


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="posonly", description="Learn from positive and unlabelled data.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)

    about = "rank a table's rows by how likely each is to be positive"
    rank = commands.add_parser("rank", help=about, description=about, allow_abbrev=False)
    rank.register("action", None, _Once)  # for every option that names no other action
    _add_file_options(rank)
    _add_column_options(rank)
    _add_group_options(rank)
    _add_check_options(rank)
    _add_method_options(rank)
    _add_reading_options(rank)
    rank.set_defaults(run=_rank)

    init = commands.add_parser("init", help="write a workspace in which snakemake runs studies")
    init.add_argument("folder", type=Path, metavar="DIR")
    init.set_defaults(run=_init)

    about = "bring a workspace from an earlier release up to date, keeping its config and results"
    upgrade = commands.add_parser("upgrade", help=about, description=about)
    upgrade.add_argument("folder", type=Path, metavar="DIR")
    upgrade.set_defaults(run=_upgrade)
    return parser


def _add_file_options(rank: argparse.ArgumentParser) -> None:
    add = rank.add_argument
    add_file = partial(add, type=Path, metavar="FILE")
    add("table", nargs="?", type=Path, metavar="TABLE", help="text, a workbook, parquet and more")
    add("--label", metavar="COLUMN", help="the column that marks known positives")
    add_value = partial(add, action="append", default=[], metavar="VALUE")
    about = "its value for a known positive; this and the next two may be repeated"
    add_value("--positive", help=about)
    add_value("--negative", help="its value for a row that is known not to be one")
    add_value("--unlabelled-value", help="a value, such as 0, that is not to be taken for either")
    add_file("--positives", help="instead of TABLE: the known positives, or a list of their IDs")
    add_file("--unlabelled", help="with --positives: the unlabelled rows")
    add_file("-o", "--output", required=True, help="its extension sets the format")
    add("--top", type=int, metavar="N", help="write only the N best candidates")
    add_file("--report", help="also write an HTML report")
    add_file("--summary", help="also write the findings as JSON")
    add_file("--score", help="a further table to score")
    add_file("--score-output", help="where to write it (default: OUT-further)")


def _add_column_options(rank: argparse.ArgumentParser) -> None:
    group = rank.add_argument_group("columns (each option may be repeated)")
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


def _add_reading_options(rank: argparse.ArgumentParser) -> None:
    add = rank.add_argument_group("reading (needed only when a file is ambiguous)").add_argument
    add("--encoding", help="such as cp1250, if the text is not Unicode or Western")
    add("--separator", type=_separator)
    add("--decimal", choices=("point", "comma"))
    add("--dates", choices=("day-first", "month-first"))
    add("--sheet")
    about = "one more spelling of a missing value"
    add("--missing", action="append", default=[], metavar="VALUE", help=about)


def _separator(text: str) -> str:
    if text in ("tab", r"\t"):
        return "\t"
    if len(text) != 1:
        raise argparse.ArgumentTypeError("give one character, or tab")
    return text


def _tables_to_rank(options: argparse.Namespace) -> list[Path]:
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
    tables = _tables_to_rank(options)

    from posonly.files.table import ReadOptions
    from posonly.ranking.command import rank
    from posonly.ranking.request import Request

    reading = _from_options(ReadOptions, options)
    request = _from_options(Request, options, tables=tables, reading=reading, command=options.typed)
    rank(request, options.scratch_files)


def _from_options(kind: type[_Fields], options: argparse.Namespace, **others: object) -> _Fields:
    """Give each field of a dataclass the option of the same name."""
    given = vars(options) | others
    return kind(**{name: given[name] for name in kind.__annotations__})


def _init(options: argparse.Namespace) -> None:
    from posonly.workspace import init_workspace

    init_workspace(options.folder)
    print(f"Run the demo with: cd {shlex.quote(str(options.folder))} && snakemake")
    if find_spec("snakemake") is None:
        print("First install posonly with its extra `workflow`, which brings Snakemake.")


def _upgrade(options: argparse.Namespace) -> None:
    from posonly.migration import upgrade_workspace

    for line in upgrade_workspace(options.folder):
        print(line)
