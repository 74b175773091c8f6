"""Random generators, and seeds for an estimator and all that it contains."""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar, cast

import numpy as np

if TYPE_CHECKING:
    from sklearn.base import BaseEstimator

Seed = int | np.random.RandomState | np.random.Generator | None
Seeded = TypeVar("Seeded")

SEED_LIMIT = 2**31  # every library takes a seed below this


def generator(seed: Seed) -> np.random.Generator:
    if isinstance(seed, np.random.RandomState):
        seed = int(seed.randint(SEED_LIMIT))
    return np.random.default_rng(seed)


def seed_estimator(
    estimator: Seeded, seed: int | np.random.Generator, *, overwrite: bool = False
) -> Seeded:
    """Set each `random_state` that is None, in nested estimators too, and return the estimator.

    A number is given to all of them. A generator draws another seed for each. With `overwrite`,
    those that have a value are set too.
    """
    get_params: Callable[[], dict[str, object]] | None = getattr(estimator, "get_params", None)
    params = get_params() if get_params else getattr(estimator, "__dict__", {})
    names = [name for name in params if name.endswith("random_state")]
    if not overwrite:
        names = [name for name in names if params[name] is None]
    for name in names:
        value = int(seed.integers(SEED_LIMIT)) if isinstance(seed, np.random.Generator) else seed
        if hasattr(estimator, name):
            setattr(estimator, name, value)  # quicker than set_params, which not every class has
        else:
            cast("BaseEstimator", estimator).set_params(**{name: value})
    return estimator
