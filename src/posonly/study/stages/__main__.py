"""What the rules call. By hand it serves for debugging: `python -m posonly.study.stages -h`."""

import argparse
import signal
import socket
import sys
from typing import NoReturn

from posonly.study.stages.handover import has_run_lock, run_in_fork


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog=f"python -m {__package__}")
    actions = parser.add_subparsers(dest="action", required=True)
    for name in ("run", "run-batch", "publish"):
        action = actions.add_parser(name)
        action.add_argument("job", help="a job.json")
        action.add_argument("--threads", type=int, default=1)
        action.add_argument("--to", default="", help="the study's folder, to publish in")
    actions.add_parser("serve").add_argument("listener", type=int, help="a socket's descriptor")
    return parser.parse_args()


def main() -> NoReturn:
    # Either the run ends it, or Ctrl-C does, with no traceback.
    signal.signal(signal.SIGINT, signal.SIG_IGN if has_run_lock() else signal.SIG_DFL)
    options = _options()
    if options.action in ("run", "publish") and options.threads == 1:
        exit_code = run_in_fork()
        if exit_code is not None:
            sys.exit(exit_code)

    # Late, since handing a job over needs none of them.
    from pathlib import Path

    from posonly.study.stages import fork_server
    from posonly.study.stages.running import carry_out, exit_at_once

    if options.action == "serve":
        fork_server.serve_until_forked(socket.socket(fileno=options.listener))
        options = _options()  # those of the job for which this process was forked
    succeeded = carry_out(options.action, Path(options.job), options.threads, Path(options.to))
    exit_at_once(0 if succeeded else 1)


if __name__ == "__main__":
    main()
