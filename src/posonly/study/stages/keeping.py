"""A method's `keep`: from a fitted attribute to a number, or to curves over its training."""

import math
import reprlib
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from posonly._utils.errors import InputError, suggest
from posonly.study.config.cells import kept_name

_NUMERIC_KINDS = "biuf"  # NumPy's: booleans, integers and floats
_STEP_KEYS = ("epoch", "step", "iteration")  # the first that a history has numbers its points


class Kept(NamedTuple):
    name: str
    is_number: bool  # it then has one point
    steps: list[float]
    values: list[float]


def kept_of(model: object, attributes: list[str]) -> list[Kept]:
    """An attribute that is None, or an empty history, gives nothing."""
    kept: list[Kept] = []
    for attribute in attributes:
        value = _attribute(model, attribute)
        if not _is_empty(value):
            kept += _read(attribute, value)
    names = [one.name for one in kept]
    for name in names:
        if names.count(name) > 1:
            raise InputError(f"two attributes of `keep` hold {name!r}; keep only one of them.")
    return kept


def _is_empty(value: object) -> bool:
    if isinstance(value, list | tuple | dict):
        return not value
    return value is None or 0 in getattr(value, "shape", ())


def _attribute(model: object, path: str) -> object:
    """A pipeline lends those of its last step."""
    found = model
    for name in path.split("."):
        while not hasattr(found, name) and hasattr(found, "named_steps"):
            found = list(found.named_steps.values())[-1]
        if not hasattr(found, name):
            own = [key for key in getattr(found, "__dict__", {}) if not key.startswith("_")]
            hint = suggest(name, own) if own else ""
            raise InputError(
                f"`keep` names {path}, and the fitted {type(found).__name__} has no {name}. {hint}"
            )
        found = getattr(found, name)
    return found


def _read(attribute: str, value: object) -> list[Kept]:
    name = kept_name(attribute)
    numbers = _numbers(value)
    # scikit-learn gives some numbers, such as `n_iter_`, as an array of one.
    if numbers is not None and numbers.size == 1 and not isinstance(value, Sequence):
        return [Kept(name, True, [1], [numbers.item()])]
    if numbers is not None and numbers.ndim == 1:
        return [Kept(name, False, _counted(numbers), numbers.tolist())]
    series = _series(value)
    if not series:
        raise InputError(
            f"`keep` names {attribute}, which is {reprlib.repr(value)}. It must be a number, or a "
            "history: a list of numbers, a mapping or frame of such lists, or a list of mappings."
        )
    return list(_curves(series))


def _series(history: object) -> dict[str, np.ndarray]:
    """Return each of a history's lists of numbers. Others, such as skorch's batches, are left."""
    if isinstance(history, Sequence) and all(isinstance(step, Mapping) for step in history):
        keys = dict.fromkeys(key for step in history for key in step)
        history = {key: [step.get(key) for step in history] for key in keys}
    if not hasattr(history, "items"):  # asked so, since importing pandas would slow every job
        return {}
    series = {str(key): _numbers(values) for key, values in history.items()}
    return {key: own for key, own in series.items() if own is not None and own.ndim == 1}


def _curves(series: dict[str, np.ndarray]) -> Iterator[Kept]:
    step_key = next((key for key in _STEP_KEYS if key in series), None)
    steps = series.pop(step_key) if step_key else None
    for name, values in series.items():
        if steps is None:
            yield Kept(name, False, _counted(values), values.tolist())
        elif len(steps) == len(values) and (np.diff(steps) > 0).all():
            yield Kept(name, False, steps.tolist(), values.tolist())
        else:
            raise InputError(
                f"a history's {step_key!r} must rise, with a number for each of its {name!r}. "
                "Give NaN for a step that was not logged."
            )


def _numbers(value: Any) -> np.ndarray | None:
    """Return None unless it is a number or an array of them. None among them is NaN."""
    if hasattr(value, "items") and getattr(value, "ndim", None) != 1:  # a mapping, or a frame
        return None
    if isinstance(value, Sequence) and not isinstance(value, str):
        value = [math.nan if item is None else _plain(item) for item in value]
    try:
        array = np.asarray(_plain(value))
    except ValueError:  # lists of unequal length
        return None
    return array.astype(float) if array.dtype.kind in _NUMERIC_KINDS else None


def _plain(value: Any) -> Any:
    """NumPy cannot read a tensor that is on a GPU, or that tracks its gradient."""
    return value.tolist() if hasattr(value, "tolist") else value


def _counted(values: np.ndarray) -> list[float]:
    return list(range(1, len(values) + 1))
