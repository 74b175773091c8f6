"""`posonly review serve`: listen on loopback, and open the browser."""

import errno
import gc
import logging
import socket
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

import waitress
from threadpoolctl import threadpool_limits

from posonly._utils.errors import InputError
from posonly.ranking.terminal import printable, say
from posonly.review.page import guards
from posonly.review.page.app import create_app
from posonly.review.page.desk import Desk
from posonly.review.session import Session

_LOOPBACK = "127.0.0.1"
_USUAL_PORT = 8642
_ANY_PORT = 0
_LAST_PORT = 65535
_N_THREADS = 8
_LARGEST_READ = 4 * guards.LARGEST_REQUEST  # up to this, the page itself explains its refusal
# How long a request may have to wait for the learner, each time that it needs Python's lock.
_SWITCH_SECONDS = 0.0005


def serve(folder: Path, port: int | None, who: str, *, in_browser: bool) -> None:
    """Return when it is interrupted."""
    with ExitStack() as stack:
        listener = stack.enter_context(_listener(port))
        stack.enter_context(threadpool_limits(1, "blas"))  # the browser needs a core too
        desk = Desk(Session.open(folder), who)
        stack.enter_context(closing(desk.learner))
        token = guards.new_token()
        server = waitress.create_server(
            create_app(desk, printable(folder.resolve().name), token),
            sockets=[listener],
            threads=_N_THREADS,
            max_request_body_size=_LARGEST_READ,
        )
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a short queue is no news
        sys.setswitchinterval(_SWITCH_SECONDS)
        gc.freeze()  # or a collection goes through all the libraries, while an answer waits

        address = guards.address(listener.getsockname()[1], token)
        say(f"The review in {folder} is at this address. Keep it to yourself.", address)
        say("Each answer is saved as you give it. Press Ctrl-C to stop.")
        if in_browser:
            stack.enter_context(_browser_opened(address))
        server.run()
    say("Stopped. Every answer that the page showed as saved is in the folder.")


def _listener(port: int | None) -> socket.socket:
    if port is not None and not _ANY_PORT <= port <= _LAST_PORT:
        raise InputError(f"--port is {port}; give a number up to {_LAST_PORT}.")
    try:
        return socket.create_server((_LOOPBACK, _USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listener(_ANY_PORT)
        cause = "it is in use" if error.errno == errno.EADDRINUSE else "it is not allowed"
        raise InputError(
            f"Cannot listen on port {port}: {cause}. Give another --port, or none for a free one."
        ) from error


@contextmanager
def _browser_opened(address: str) -> Iterator[None]:
    """It is given a private file, since anyone on the machine can read a process's arguments."""
    with tempfile.TemporaryDirectory(prefix="posonly-") as private:
        path = Path(private, "open.html")
        path.touch(mode=0o600)
        path.write_text(
            f'<!doctype html><meta http-equiv="refresh" content="0; url={address}">'
            f'<title>posonly</title><a href="{address}">Open the review</a>'
        )
        # Some browsers return only when they are closed.
        threading.Thread(target=webbrowser.open, args=[path.as_uri()], daemon=True).start()
        yield
