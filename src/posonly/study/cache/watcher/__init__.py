"""Notes the files that a process uses. This folder goes on the path of a job's children."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
