"""The types of a config's values."""

from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

Item = TypeVar("Item")


def _distinct(items: list[Item]) -> list[Item]:
    for item in items:
        if items.count(item) > 1:
            raise ValueError(f"{item!r} is listed twice")
    return items


def _proper_share(value: float) -> float:
    if 0 < value < 1:
        return value
    is_percent = 1 < value < 100
    near = value / 100 if is_percent else min(max(value, 0.01), 0.99)
    raise ValueError(f"{value:g} is not strictly between 0 and 1. Did you mean {near:g}?")


def _share_or_zero(value: float) -> float:
    return 0.0 if value == 0 else _proper_share(value)


def as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


Listed = Annotated[list[Item], BeforeValidator(as_list), AfterValidator(_distinct)]
Several = Annotated[
    list[Item], BeforeValidator(as_list), Field(min_length=1), AfterValidator(_distinct)
]
_NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,59}"
Name = Annotated[str, Field(pattern=rf"^{_NAME}$")]
MethodId = Annotated[str, Field(pattern=rf"^{_NAME}(\[.+\])?$")]  # a variant's has its values
Share = Annotated[float, AfterValidator(_proper_share)]
ShareOrZero = Annotated[float, AfterValidator(_share_or_zero)]
Count = Annotated[int, Field(ge=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Folder = Annotated[str, Field(pattern=r"^[^{}]+$")]  # Snakemake reads braces as wildcards


class Entry(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
