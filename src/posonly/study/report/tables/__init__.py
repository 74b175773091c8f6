"""A study's tables: which there are, their layout and captions, and how they fit a page."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
