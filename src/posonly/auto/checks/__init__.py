"""Rows for a person to check, and the count, precision and recall that the answers give."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
