"""What a review is given at its start, beside its table."""

import uuid
from collections.abc import Hashable, Mapping
from dataclasses import asdict, dataclass, field
from typing import Any

from posonly.review.table import plain_name

_RECIPE = "command"  # the name under which it is stored


@dataclass(frozen=True)
class Settings:
    seed: int
    text_positions: list[int]
    amount: Hashable | None  # the name of a column, as is the group
    group: Hashable | None
    recipe: dict[str, Any] | None = None  # how files are read; None if it was started in Python
    id: str = field(default_factory=lambda: uuid.uuid4().hex)  # sheets bear it

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> "Settings":
        return cls(
            seed=stored["seed"],
            text_positions=stored["text_positions"],
            amount=plain_name(stored.get("amount")),
            group=plain_name(stored.get("group")),
            recipe=stored.get(_RECIPE),
            id=stored["id"],
        )

    def as_stored(self) -> dict[str, Any]:
        """Return values that are fit for JSON."""
        stored = asdict(self)
        recipe = stored.pop("recipe")
        return stored if recipe is None else {**stored, _RECIPE: recipe}
