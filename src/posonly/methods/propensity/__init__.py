"""Methods that model the chance of being labelled beside that of being positive."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
