"""From the scores of every fold to summaries, tests between methods, and choices among them."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
