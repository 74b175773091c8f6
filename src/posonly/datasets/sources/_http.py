"""HTTP requests that outlast a passing fault."""

from collections.abc import Mapping
from contextlib import suppress

import requests
from requests.adapters import HTTPAdapter, Retry

_RETRY = Retry(
    total=5,
    connect=1,  # a machine with no network should hear so at once
    backoff_factor=1,  # pauses of 0, 2, 4, 8 and 16 seconds, unless the server names one
    # Timeouts, rate limits and faults of a server or gateway; 520 to 524 are Cloudflare's.
    status_forcelist=(408, 425, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524),
)
_BROKEN_BODY_RETRIES = 2
_SILENT_SECONDS = 60  # after which a connection counts as dropped


def new_session() -> requests.Session:
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=_RETRY))
    return session


def get(session: requests.Session, url: str, query: Mapping[str, str] | None = None) -> bytes:
    """Return the answer's body. A failure is an OSError, as all those of requests are."""

    def ask() -> requests.Response:
        response = session.get(url, params=query, timeout=_SILENT_SECONDS, stream=True)
        response.raise_for_status()
        return response

    # `Retry` is done once the headers have come, so it misses a connection that drops later.
    for _ in range(_BROKEN_BODY_RETRIES):
        with ask() as response, suppress(requests.RequestException):
            return response.content
    with ask() as response:
        return response.content
