"""A config while it is checked. What is wrong in it is set aside, so that the rest is checked too.

Where other keys need a broken part, a stand-in takes its place. Whatever is then found within that
part would follow from the first fault, and is not reported.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any

from posonly.study.config.faults import ConfigError, Fault, Place, Settings, is_within, value_at
from posonly.study.config.parsing import MISSING, parse
from posonly.study.config.schema import Config

_ENTRY_STAND_INS: dict[str, Settings] = {
    "method_definitions": {"class": "posonly:PositiveBayesClassifier"},
    "source_definitions": {"kind": "gaussians"},
    "metric_definitions": {"call": "posonly.study.metrics:f1", "needs": "counts"},
}
_PLACEHOLDER = re.compile(r"\{\w+\}")


@dataclass
class Draft:
    settings: Settings = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)
    damaged: dict[Place, Any] = field(default_factory=dict)  # with what stood there
    # By section, patterns of the names that a broken entry may have defined.
    _excused: list[tuple[str, str]] = field(default_factory=list)

    def report(self, faults: Iterable[Fault]) -> None:
        self.faults += [fault for fault in faults if not self.is_damaged(fault.place)]

    def is_damaged(self, place: Place) -> bool:
        return any(is_within(place, damaged) for damaged in self.damaged)

    def has_damage(self, place: Place) -> bool:
        """Is it damaged, or any part of it?"""
        return self.is_damaged(place) or any(is_within(inner, place) for inner in self.damaged)

    def note_damage(self, place: Place) -> None:
        self.damaged.setdefault(place, value_at(self.settings, place))

    def replace(self, place: Place, value: object) -> None:
        """None removes the key."""
        self.note_damage(place)
        self.settings = _with_value(self.settings, place, value)

    def set_aside(self, place: Place) -> None:
        self.replace(place, _stand_in(place))
        if place[0] == "method_definitions" and len(place) == 2:
            self.excuse(place[0], rf"{re.escape(str(place[1]))}\[.+\]")
            template = value_at(self.damaged[place], ("variant_id",))
            if isinstance(template, str):
                self.excuse(place[0], ".+".join(map(re.escape, _PLACEHOLDER.split(template))))

    def excuse(self, section: str, pattern: str) -> None:
        self._excused.append((section, pattern))

    def is_excused(self, section: str, name: object) -> bool:
        patterns = [pattern for own, pattern in self._excused if own == section]
        return any(re.fullmatch(pattern, str(name)) for pattern in patterns)

    def validated(self) -> Config:
        """Report what the schema refuses, and return the config without it."""
        tried: set[Place] = set()
        while True:
            try:
                return parse(Config, self.settings)
            except ConfigError as error:
                faults = error.faults
            # A key can go missing later only because it was set aside, or was misspelt.
            self.report(fault for fault in faults if not (tried and fault.message == MISSING))
            for fault in faults:
                if fault.meant:
                    self.note_damage((*fault.place[:-1], fault.meant))
            parts = {_untried(_part_around(fault.place), tried) for fault in faults}
            if () in parts:
                raise ConfigError(self.faults or faults)
            for part in sorted(parts, key=len, reverse=True):
                self.set_aside(part)
            tried |= parts


class BrokenConfig(ConfigError):
    """It carries what is left of the config, in which planning can look for further faults."""

    def __init__(self, faults: Iterable[Fault], remains: Config, draft: Draft) -> None:
        super().__init__(faults)
        self.remains = remains
        self.draft = draft


def _part_around(place: Place) -> Place:
    """Return the least that cannot be trusted, given a fault at this place."""
    match place:
        case ("studies", _, "cells", *_):
            return place[:4]
        case ("studies", _, "selection", *_):
            return place[:3]
        case ("source_definitions", _, key, *_) if key != "kind":
            return place[:3]
        case ("studies" | "tables" | "figures", *_):
            return tuple(takewhile(lambda part: not isinstance(part, int), place))
        case (section, *_) if section in (*_ENTRY_STAND_INS, "collections"):
            return place[:2]
    return place[:1]


def _untried(part: Place, tried: set[Place]) -> Place:
    while part in tried:
        part = part[:-1]
    return part


def _stand_in(place: Place) -> object:
    match place:
        case (section, _) if section in _ENTRY_STAND_INS:
            return _ENTRY_STAND_INS[section]
        case ("studies", _):
            return {key: _stand_in((*place, key)) for key in ("cells", "methods")}
        case ("studies", _, "methods"):
            return ["pnb"]
        case ("studies", _, "cells"):
            return [_stand_in((*place, 0))]
        case ("studies", _, "cells", position):
            labelling = {"rule": "random", "share": 0.5}
            return {"case": f"entry {position}", "sources": "gaussians", "labelling": labelling}
    return None


def _with_value(container: Any, place: Place, value: object) -> Any:
    """Return a copy, since layers and anchors share their values."""
    part, *rest = place
    if isinstance(container, list):
        items = list(container)
        items[part] = _with_value(items[part], tuple(rest), value) if rest else value
        return items
    if not isinstance(container, dict):
        return container
    if rest:
        return container | {part: _with_value(container.get(part), tuple(rest), value)}
    if value is None:
        return {key: item for key, item in container.items() if key != part}
    return container | {part: value}
