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
from typing import NoReturn

from posonly import __version__
from posonly._utils.errors import InputError
from posonly.ranking.options import add_rank
from posonly.ranking.terminal import Once, Parser, from_options, printable, say
from posonly.review.options import add_review

_SECONDS_BETWEEN_PROGRESS = 3
_INTERRUPTED = "posonly: interrupted.\n"
_STATUS_IF_INTERRUPTED = 128 + signal.SIGINT  # as a shell reports it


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
    return printable(" ".join(message.split()))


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


def _parser() -> argparse.ArgumentParser:
    parser = Parser(prog="posonly", description="Learn from positive and unlabelled data.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)

    about = "rank a table's rows by how likely each is to be positive"
    add_rank(commands.add_parser("rank", help=about, description=about, allow_abbrev=False))

    about = "look at a table's rows in rounds: find the positives, count them, know when to stop"
    add_review(commands.add_parser("review", help=about, description=about))

    init = commands.add_parser("init", help="write a workspace in which snakemake runs studies")
    init.add_argument("folder", type=Path, metavar="DIR")
    init.set_defaults(run=_init)

    about = "bring a workspace from an earlier release up to date, keeping its config and results"
    upgrade = commands.add_parser("upgrade", help=about, description=about)
    upgrade.add_argument("folder", type=Path, metavar="DIR")
    upgrade.set_defaults(run=_upgrade)

    about = "write a paper's supplement: a zip with studies' results, and all that rebuilds them"
    _add_archive(commands.add_parser("archive", help=about, description=about, allow_abbrev=False))
    return parser


def _add_archive(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "studies", nargs="+", metavar="STUDY", help="a study or collection: its name, or its folder"
    )
    about = "by default STUDY-archive.zip"
    add("-o", "--output", type=Path, action=Once, metavar="FILE", help=about)
    add("--overwrite", action="store_true", help="replace that file if it exists")
    add("--data", action="store_true", help="add your data files, and each row's predictions")
    about = "add this data file alone; may be repeated"
    add("--include", type=Path, action="append", default=[], metavar="FILE", help=about)
    about = "let through what looks private and begins so; may be repeated"
    add("--allow", action="append", default=[], metavar="TEXT", help=about)
    parser.set_defaults(run=_archive)


def _archive(options: argparse.Namespace) -> None:
    if find_spec("snakemake") is None:
        raise InputError("To archive a study, install posonly with its extra `workflow`.")
    from posonly.study.archive.supplement import Request, write_archive

    say(*write_archive(from_options(Request, options)))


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
