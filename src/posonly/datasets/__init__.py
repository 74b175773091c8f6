"""Sources of labelled rows, and the ways to make PU data sets of them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
