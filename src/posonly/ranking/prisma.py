"""The numbers for the flow diagram of a literature review, as PRISMA 2020 has it."""

from collections.abc import Collection
from typing import NamedTuple

from posonly.files.table import plain
from posonly.files.titles import title_column

_ABSTRACTS = ("abstract", "abstract note", "notes_abstract")  # as exports name that column


def are_papers(columns: Collection[str]) -> bool:
    """Does a table that came from no reference manager have titles and abstracts?"""
    return title_column(columns) is not None and any(plain(name) in _ABSTRACTS for name in columns)


class Box(NamedTuple):
    name: str
    n: int
    is_part: bool = False  # of the box before, which its parts add up to


class Flow(NamedTuple):
    """Each record is in just one of these numbers, so the boxes add up."""

    known: int
    duplicates: int
    unscreened: int
    excluded: int
    unsure: int
    sought: int
    can_stop: bool = False

    @property
    def screened(self) -> int:
        return self.excluded + self.unsure + self.sought

    @property
    def identified(self) -> int:
        return self.duplicates + self.unscreened + self.screened

    def boxes(self) -> list[Box]:
        """A record counts as set aside by the tool only once the reading can stop."""
        unscreened = "Records not yet screened"
        if self.can_stop:
            unscreened = "Records marked as ineligible by automation tools (left unread)"
        return [
            Box("Records identified by the search", self.identified),
            Box("Duplicate records removed (copies of known papers)", self.duplicates, True),
            Box(unscreened, self.unscreened, True),
            Box("Records screened", self.screened, True),
            Box("Records screened", self.screened),
            Box("Records excluded by a person", self.excluded, True),
            Box("Records still unsure", self.unsure, True),
            Box("Reports sought for retrieval", self.sought, True),
            Box("Papers known beforehand, which are in none of the above", self.known),
        ]
