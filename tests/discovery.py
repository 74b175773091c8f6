"""Find modules and estimators by walking the package, so that no test keeps a list of them."""

import inspect
import pkgutil
from importlib import import_module

from sklearn.base import BaseEstimator

import posonly


def all_modules():
    for found in pkgutil.walk_packages(posonly.__path__, "posonly."):
        if not found.name.endswith(".__main__"):  # importing one would run it
            yield import_module(found.name)


def all_estimators():
    """Return every class of estimator or transformer that is not abstract, exported or not."""
    estimators = []
    for module in all_modules():
        for _, member in inspect.getmembers(module, inspect.isclass):
            if member.__module__ != module.__name__:
                continue
            if issubclass(member, BaseEstimator) and not inspect.isabstract(member):
                estimators.append(member)
    return estimators


def short_repr(estimator):
    return "".join(repr(estimator).split())
