"""Jobs and their keys, what each job really read, and the files that it stores."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
