"""Estimators of the share of positives in U, and the classifiers that are built on one."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
