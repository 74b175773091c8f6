"""Random generators, and seeds for an estimator and all that it contains."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

Seed = int | np.random.RandomState | np.random.Generator | None
Seeded = TypeVar("Seeded")

SEED_LIMIT = 2**31  # every library takes a seed below this


def generator(seed: Seed) -> np.random.Generator:
    if isinstance(seed, np.random.RandomState):
        seed = int(seed.randint(SEED_LIMIT))
    return np.random.default_rng(seed)


def seed_estimator(estimator: Seeded, seed: int | np.random.Generator) -> Seeded:
    """Set each `random_state` that is None, in nested estimators too, and return the estimator.

    A number is given to all of them. A generator draws another seed for each.
    """
    get_params: Callable[[], dict[str, object]] | None = getattr(estimator, "get_params", None)
    params = get_params() if get_params else getattr(estimator, "__dict__", {})
    unset = [
        name for name, value in params.items() if name.endswith("random_state") and value is None
    ]
    for name in unset:
        value = int(seed.integers(SEED_LIMIT)) if isinstance(seed, np.random.Generator) else seed
        owner, _, attribute = name.rpartition("__")
        setattr(params[owner] if owner else estimator, attribute, value)
    return estimator
