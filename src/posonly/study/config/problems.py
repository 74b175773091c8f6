"""Tell a config's faults, each with the file and line that caused it."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from posonly._utils.errors import InputError
from posonly.study.cache.last_run import GivenConfig
from posonly.study.config.documents import Document, line_of, parse_document, short_name
from posonly.study.config.faults import ConfigError, Fault, Origin, Place, faults_of
from posonly.study.config.load import SECTIONS, is_range

_COMMAND_LINE = Origin("--config")
_MOST_TOLD = 30


@dataclass(eq=False)
class _Spot:
    """Where a key or an item was written, and all that stands under it."""

    origin: Origin
    node: yaml.Node | None = None  # its aliases have the same
    keys: dict[str, "_Spot"] | None = None
    items: list["_Spot"] = field(default_factory=list)
    text: str | None = None  # of a scalar

    def child(self, part: object) -> "_Spot | None":
        if isinstance(part, int) and self.items:
            return self.items[part] if part < len(self.items) else None
        return (self.keys or {}).get(str(part))

    def along(self, place: Place) -> list["_Spot"]:
        """Return the spots on the way to a place, as far as it is written."""
        spots = [self]
        for part in place:
            if (child := spots[-1].child(part)) is None:
                break
            spots.append(child)
        return spots[1:]

    def under(self, later: "_Spot", place: Place = ()) -> "_Spot":
        """Merge the two as their settings are merged. An entry stays where it first stood."""
        if self.keys is None or later.keys is None or is_range(place):
            return later
        keys = dict(self.keys)
        for key, spot in later.keys.items():
            keys[key] = keys[key].under(spot, (*place, key)) if key in keys else spot
        return _Spot(self.origin, self.node, keys)


def with_lines(error: InputError, given: GivenConfig) -> str:
    """Return what the user is told: a line for each fault, in the order of the files."""
    root = _all_layers(given)
    told: dict[object, tuple[Origin | None, str]] = {}
    for fault in faults_of(error):
        spot = None if fault.origin else _spot_of(fault, root)
        origin = spot.origin if spot else fault.origin
        line = f"{origin}: {fault.text}" if origin else str(fault)
        # What an anchor gives to several entries is written, and so wrong, only once.
        node = spot.node if spot else None
        identity = (node, fault.place[-1], fault.item or fault.message) if node else line
        told.setdefault(identity, (origin, line))

    sources = [*(short_name(Path(file)) for file in given.texts), _COMMAND_LINE.source]

    def order(entry: tuple[Origin | None, str]) -> tuple[int, int]:
        origin, _ = entry
        if origin is None or origin.source not in sources:
            return len(sources), 0
        return sources.index(origin.source), origin.line or 0

    lines = [line for _, line in sorted(told.values(), key=order)]
    if len(lines) > _MOST_TOLD:
        lines[_MOST_TOLD:] = [f"These are the first {_MOST_TOLD} of {len(lines):,} errors."]
    return "\n".join(lines)


def _spot_of(fault: Fault, root: _Spot) -> _Spot | None:
    """A key that is missing, or built in, is stood for by its cause, or else by its entry."""
    if not fault.place:
        return None
    spots = root.along(fault.place)
    if len(spots) == len(fault.place):
        items = [item for item in spots[-1].items if fault.item and item.text == fault.item]
        return items[0] if items else spots[-1]
    causes = root.along(fault.cause)
    if causes and len(causes) == len(fault.cause):
        return causes[-1]
    is_only_the_section = len(spots) == 1 and fault.place[0] in SECTIONS
    return spots[-1] if spots and not is_only_the_section else None


def _all_layers(given: GivenConfig) -> _Spot:
    root = _Spot(_COMMAND_LINE, keys={})
    from_files: list[object] = []
    for file, text in given.texts.items():
        with suppress(ConfigError):  # that fault has its own line
            document = parse_document(short_name(Path(file)), text)
            if document.settings and document.root:
                root = root.under(_spots_in(document, document.root, document.root))
            if file in given.override_files:
                from_files.append(_as_snakemake_reads(text, document))
    from_command_line = _beyond(given.overrides, from_files)
    return root.under(from_command_line) if from_command_line else root


def _as_snakemake_reads(text: str, document: Document) -> dict[str, object]:
    """JSON has numbers, such as 1e-3, that YAML takes for text."""
    with suppress(ValueError):
        return json.loads(text) or {}
    return document.settings


def _spots_in(document: Document, head: yaml.Node, node: yaml.Node) -> _Spot:
    """`head` is the key of a value, or an item itself."""
    spot = _Spot(Origin(document.name, line_of(head)), head)
    if isinstance(node, yaml.MappingNode):
        spot.keys = {key.value: _spots_in(document, key, value) for key, value in node.value}
    elif isinstance(node, yaml.SequenceNode):
        spot.items = [_spots_in(document, item, item) for item in node.value]
    else:
        spot.text = node.value
    return spot


def _beyond(value: object, from_files: list[object]) -> _Spot | None:
    """Return what only --config can have given. Snakemake has merged it with the files' values."""
    if not isinstance(value, dict):
        # NaN is not equal to itself, though it is written alike.
        is_known = from_files and (value == from_files[-1] or repr(value) == repr(from_files[-1]))
        return None if is_known else _Spot(_COMMAND_LINE)
    mappings = [earlier for earlier in from_files if isinstance(earlier, dict)]
    keys = {}
    for key, item in value.items():
        if spot := _beyond(item, [mapping[key] for mapping in mappings if key in mapping]):
            keys[str(key)] = spot
    return _Spot(_COMMAND_LINE, keys=keys) if keys or not mappings else None
