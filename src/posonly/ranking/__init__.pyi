from ._rank import rank as rank
from ._request import Request as Request
