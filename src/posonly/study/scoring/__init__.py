"""What a method gave for a fold against the truth, and the metrics of that."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
