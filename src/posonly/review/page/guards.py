"""Who may use the page: whoever has its token, by a loopback name, and writes only from the page.

Other people on the machine can reach its port, and any site in the browser can send it requests.
"""

import re
import secrets
from urllib.parse import urlencode

from flask import Flask, Response, abort, redirect, request
from werkzeug.wrappers import Response as AnyResponse

LARGEST_REQUEST = 500_000  # bytes; the longest note fits in any script

_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::(\d+))?", re.IGNORECASE)
_READING = ("GET", "HEAD")
_TOKEN = "token"
_HEADERS = {
    # Should any text ever get through as markup, it can neither run nor fetch anything.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def new_token() -> str:
    return secrets.token_hex(24)


def guard(app: Flask, token: str) -> None:
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_REQUEST
    app.before_request(lambda: _admit(token))
    app.after_request(_with_headers)


def _admit(token: str) -> AnyResponse | None:
    # A foreign name that resolves to this machine would let that site's script read the page.
    host = _LOOPBACK.fullmatch(request.headers.get("Host", ""))
    if host is None:
        abort(403, "This page answers only as 127.0.0.1 or localhost.")
    if request.method not in _READING and request.origin != f"http://{host[0]}":
        abort(403, "That request did not come from the review's own page.")

    # Browsers send a cookie to every port, so each server needs a name of its own for it.
    cookie = f"posonly-{host[1] or 80}"
    if request.method in _READING and _is_right(request.args.get(_TOKEN), token):
        return _with_cookie_for_token(cookie, token)
    if not _is_right(request.cookies.get(cookie), token):
        abort(
            403,
            "Open the whole address that “posonly review serve” printed, with its token. "
            "Each start makes a new one.",
        )
    return None


def _is_right(given: str | None, token: str) -> bool:
    return given is not None and secrets.compare_digest(
        given.encode(errors="replace"), token.encode()
    )


def _with_cookie_for_token(cookie: str, token: str) -> AnyResponse:
    """The token leaves the address bar, so that no bookmark or picture of the screen has it."""
    response = redirect("/")
    # With "Strict", a browser that was opened through a file would not send it on the first visit.
    response.set_cookie(cookie, token, httponly=True, samesite="Lax")
    return response


def _with_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    return response


def address(port: int, token: str) -> str:
    return f"http://127.0.0.1:{port}/?{urlencode({_TOKEN: token})}"
