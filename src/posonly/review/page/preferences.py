"""What a person has chosen on the page. It is kept in the review's folder."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from posonly._utils.errors import InputError
from posonly.review.folder import Folder
from posonly.review.goals import DEFAULT_RECALL
from posonly.review.status import Targets

_MOST_KEYWORDS = 200  # of each kind
_LONGEST_KEYWORD = 100  # characters
_BETWEEN_KEYWORDS = "[\n,;\N{IDEOGRAPHIC COMMA}\N{FULLWIDTH COMMA}\N{ARABIC COMMA}]"
_QUOTES = '"\N{LEFT DOUBLE QUOTATION MARK}\N{RIGHT DOUBLE QUOTATION MARK}'


@dataclass(frozen=True)
class Preferences:
    keywords_for: Sequence[str] = ()
    keywords_against: Sequence[str] = ()
    fields: Sequence[str] | None = None  # None for the usual ones
    recall: float = DEFAULT_RECALL

    @property
    def targets(self) -> Targets:
        return Targets(self.recall)

    @classmethod
    def of(cls, folder: Folder) -> "Preferences":
        with folder.reading():
            return cls(**folder.preferences())

    @classmethod
    def change(cls, folder: Folder, **changes: Any) -> None:
        with folder.writing():
            folder.set_preferences(asdict(replace(cls.of(folder), **changes)))


def keywords_in(typed: str) -> list[str]:
    """They are parted by commas or lines. Quotes, as from a database's search, are dropped."""
    parts = (part.strip().strip(_QUOTES).strip() for part in re.split(_BETWEEN_KEYWORDS, typed))
    keywords = list(dict.fromkeys(filter(None, parts)))
    if len(keywords) > _MOST_KEYWORDS:
        raise InputError(f"There are {len(keywords):,} keywords, and the most is {_MOST_KEYWORDS}.")
    if any(len(keyword) > _LONGEST_KEYWORD for keyword in keywords):
        raise InputError(
            f"A keyword has more than {_LONGEST_KEYWORD} characters. Put commas between them."
        )
    return keywords
