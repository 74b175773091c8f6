"""A server that has imported the libraries once, and forks for each local job of a run.

Importing them takes as long as a few thousand small fits. The server loads no method, so each
job is still watched from its first import of one.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
