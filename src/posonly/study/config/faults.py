"""What is wrong with a config, and at which key."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

from posonly._utils.errors import InputError, suggest

Settings = dict[str, Any]  # as YAML gives them, not yet validated
Place = tuple[Any, ...]  # the keys and positions that lead to a value

_MAKING_KEYS = ("class", "params", "grid", "search")  # what a method is built from
# The lengths of the places of a method's entry, of one of its keys, and of a parameter under that.
_ENTRY_DEPTH, _KEY_DEPTH, _PARAMETER_DEPTH = 2, 3, 4


class Origin(NamedTuple):
    """Where something was written."""

    source: str  # a file, or an option of the command line
    line: int | None = None

    def __str__(self) -> str:
        return self.source if self.line is None else f"{self.source}:{self.line}"


@dataclass(frozen=True)
class Fault:
    place: Place  # empty if it concerns no key
    message: str
    item: str | None = None  # if the place holds a list, the one that is at fault
    cause: Place = ()  # what the user may have written instead, where the place is built in
    origin: Origin | None = None  # if the place cannot tell
    meant: str | None = None  # the absent key that an unknown one resembles

    @property
    def text(self) -> str:
        key = ".".join(map(str, self.place))
        return f"{key}: {self.message}" if key else self.message

    def __str__(self) -> str:
        if self.origin:
            return f"{self.origin}: {self.text}"
        return f"Config key {self.text}" if self.place else self.text


class ConfigError(InputError):
    """One fault of a config, or several."""

    def __init__(self, faults: Iterable[Fault]) -> None:
        self.faults = list(dict.fromkeys(faults))
        super().__init__(self.faults)

    @classmethod
    def at(cls, place: Place, message: str, cause: Place = ()) -> Self:
        return cls([Fault(place, message, cause=cause)])

    def __str__(self) -> str:
        return "\n".join(dict.fromkeys(map(str, self.faults)))


def faults_of(error: InputError) -> list[Fault]:
    return error.faults if isinstance(error, ConfigError) else [Fault((), str(error))]


def refuse(faults: Iterable[Fault]) -> None:
    """Raise them, if there are any."""
    error = ConfigError(faults)
    if error.faults:
        raise error


def unknown_names(
    place: Place,
    names: Iterable[object] | None,
    valid: Collection[object],
    complaint: str = "is not valid",
) -> Iterator[Fault]:
    for name in names or []:
        if name not in valid:
            yield Fault(place, f"{name!r} {complaint}. {suggest(name, valid)}", str(name))


def is_within(place: Place, outer: Place) -> bool:
    return place[: len(outer)] == outer


def value_at(settings: object, place: Place) -> Any:
    """Return None if nothing is there."""
    value = settings
    for part in place:
        if isinstance(value, dict):
            value = value.get(part)
        elif isinstance(value, list) and isinstance(part, int) and part < len(value):
            value = value[part]
        else:
            return None
    return value


@dataclass(frozen=True)
class Written:
    """What the user's layers say, before families became variants.

    Configs that mean the same are equal, however they were written.
    """

    settings: Settings = field(default_factory=dict, compare=False)
    # The ids of each family's variants: first the user's families, then the built-in ones.
    families: list[dict[str, list[str]]] = field(default_factory=list, compare=False)

    def has(self, place: Place) -> bool:
        entry = value_at(self.settings, place[:-1])
        return isinstance(entry, dict) and place[-1] in entry

    def blame(self, fault: Fault) -> Fault:
        """Move a variant's fault to the entry and key that the user wrote."""
        if fault.place[:1] != ("method_definitions",) or len(fault.place) < 2 or fault.origin:
            return fault
        section, id, *keys = fault.place
        names = [id]
        for families in self.families:
            names += [family for family, ids in families.items() if names[-1] in ids]
        written = [(section, name) for name in names if self.has((section, name))]
        if not keys:  # an amendment of one variant's label has not broken it
            written.sort(key=lambda entry: not any(self.has((*entry, key)) for key in _MAKING_KEYS))
        spellings = [keys, ["grid", *keys[1:]]] if keys[:1] == ["params"] else [keys]
        places = [(*entry, *spelling) for entry in written for spelling in spellings]
        for depth in (len(fault.place), _PARAMETER_DEPTH, _KEY_DEPTH, _ENTRY_DEPTH):
            for place in places:
                if self.has(place[:depth]):
                    return replace(fault, place=place)
        return fault
