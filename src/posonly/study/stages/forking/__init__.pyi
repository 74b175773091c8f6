from ._client import run_in_fork as run_in_fork
from ._launching import fork_server as fork_server
from ._server import serve_until_forked as serve_until_forked
from ._threads import thread_limits as thread_limits
