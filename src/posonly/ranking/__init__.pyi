from ._request import Request as Request
from .command import rank as rank
