"""Give parameters the types that were meant.

Snakemake's YAML reads 1e-3 as text, and --config leaves all within a mapping as text. The schema
converts the values whose type it knows, but that of an estimator's parameter it cannot know.
"""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import yaml

from posonly.study.config._shipped import Settings

_WORDS = {"true": True, "True": True, "false": False, "False": False, "null": None}
_INTEGER = re.compile(r"[-+]?(0|[1-9]\d*)")
_FLOAT = re.compile(r"[-+]?(\d+\.\d*|\.\d+|\d+(?=[eE]))([eE][-+]?\d+)?")

Place = tuple[object, ...]  # the keys and positions that lead to a value


class _Quoted(str):
    pass


class _QuoteKeeper(yaml.SafeLoader):
    def construct_text(self, node: yaml.ScalarNode) -> str:
        return _Quoted(node.value) if node.style else node.value


_QuoteKeeper.add_constructor("tag:yaml.org,2002:str", _QuoteKeeper.construct_text)


def quoted_places(files: Iterable[Path]) -> frozenset[tuple[Place, str]]:
    """Return the keys and values that stand in quotes in these files, and so are meant as text."""
    found: set[tuple[Place, str]] = set()
    for file in files:
        with file.open("rb") as stream:
            found.update(_quoted_in(yaml.load(stream, _QuoteKeeper), ()))
    return frozenset(found)


def _quoted_in(value: object, place: Place) -> Iterator[tuple[Place, str]]:
    if isinstance(value, _Quoted):
        yield place, value
    elif isinstance(value, list):
        for position, item in enumerate(value):
            yield from _quoted_in(item, (*place, position))
    elif isinstance(value, dict):
        for key, item in value.items():
            yield from _quoted_in(key, place)
            yield from _quoted_in(item, (*place, key))


def with_typed_params(settings: Settings, quoted: frozenset[tuple[Place, str]]) -> Settings:
    def convert(value: object, place: Place) -> object:
        if isinstance(value, list):
            return [convert(item, (*place, position)) for position, item in enumerate(value)]
        if isinstance(value, dict):
            return {
                convert(key, place): convert(item, (*place, key)) for key, item in value.items()
            }
        is_parameter = "params" in place or "grid" in place
        if isinstance(value, str) and is_parameter and (place, value) not in quoted:
            return _typed(value)
        return value

    return {key: convert(value, (key,)) for key, value in settings.items()}


def _typed(text: str) -> object:
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text):
        return float(text)
    return _WORDS.get(text, text)
