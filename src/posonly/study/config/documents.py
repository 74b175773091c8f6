"""A config file: its settings, and the nodes that know where each of them stands."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import yaml

from posonly.study.cache.last_run import config_text
from posonly.study.config.faults import ConfigError, Fault, Origin, Place, Settings

Quoted = frozenset[tuple[Place, str]]

_MERGE = "tag:yaml.org,2002:merge"


@dataclass(frozen=True)
class Document:
    name: str
    settings: Settings
    root: yaml.Node | None  # with its merges resolved
    repeated_keys: list[Fault]

    def quoted(self) -> Quoted:
        """Return the keys and values that stand in quotes, and so are meant as text."""
        return frozenset(_quoted_in(self.root, ()))


def read_document(file: Path) -> Document:
    name = short_name(file)
    try:
        return parse_document(name, config_text(file))
    except UnicodeDecodeError:
        raise _unreadable(name, None, "the file must be saved as UTF-8.") from None


def short_name(file: Path) -> str:
    """Snakemake makes the path of a --configfile absolute."""
    return str(file.relative_to(Path.cwd()) if file.is_relative_to(Path.cwd()) else file)


def parse_document(name: str, text: str) -> Document:
    with suppress(ValueError):
        json.loads(text)
        text = text.replace("\t", " ")  # with that, JSON is YAML
    try:
        loader = yaml.SafeLoader(text)
        root = loader.get_single_node()
        repeated = list(_repeated_keys(name, root, (), seen=set()))
        settings = loader.construct_document(root) if root else None
    except yaml.MarkedYAMLError as error:
        raise _invalid_yaml(name, error) from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, error.position) + 1
        message = f"the character U+{error.character:04X} cannot stand in YAML. Save it as UTF-8."
        raise _unreadable(name, line, message) from None
    except ValueError as error:  # such as a date that does not exist
        raise _unreadable(name, None, f"not valid YAML: {error}. Put it in quotes.") from None
    if not isinstance(settings, dict | None):
        raise _unreadable(name, 1, "the file must hold keys with values, such as `seed: 1`.")
    return Document(name, settings or {}, root, repeated)


def line_of(node: yaml.Node) -> int:
    return node.start_mark.line + 1


def _unreadable(name: str, line: int | None, message: str) -> ConfigError:
    return ConfigError([Fault((), message, origin=Origin(name, line))])


def _invalid_yaml(name: str, error: yaml.MarkedYAMLError) -> ConfigError:
    """A bracket or quote that is left open is noticed only further down, so both lines count."""
    line = error.problem_mark.line + 1 if error.problem_mark else None
    message = f"not valid YAML: {error.problem}"
    if "'\\t'" in message:
        message = "not valid YAML: a tab stands where only spaces may"
    elif error.context_mark and error.context_mark.line + 1 != line:
        message += f", {error.context} that begins on line {error.context_mark.line + 1}"
    return _unreadable(name, line, f"{message}.")


def _repeated_keys(
    name: str, node: yaml.Node | None, place: Place, seen: set[yaml.Node | None]
) -> Iterator[Fault]:
    """YAML would keep the last of them, and silently drop the others."""
    if node in seen:  # through an alias
        return
    seen.add(node)
    if isinstance(node, yaml.SequenceNode):
        for position, item in enumerate(node.value):
            yield from _repeated_keys(name, item, (*place, position), seen)
    elif isinstance(node, yaml.MappingNode):
        earlier: dict[tuple[str, str], tuple[yaml.Node, yaml.Node]] = {}
        for key, value in node.value:
            yield from _repeated_keys(name, value, (*place, key.value), seen)
            if not isinstance(key, yaml.ScalarNode) or key.tag == _MERGE:
                continue
            if (key.tag, key.value) in earlier:
                first_key, first_value = earlier[key.tag, key.value]
                message = f"written twice, here and on line {line_of(first_key)}. Make them one."
                yield Fault((*place, key.value), message, origin=Origin(name, line_of(key)))
                if not place:
                    _join_sections(first_value, value)
            earlier[key.tag, key.value] = key, value


def _join_sections(first: yaml.Node, second: yaml.Node) -> None:
    """Otherwise the first one's entries would be reported as unknown, wherever they are used."""
    if isinstance(first, yaml.MappingNode) and isinstance(second, yaml.MappingNode):
        second.value = first.value + second.value


def _quoted_in(node: yaml.Node | None, place: Place) -> Iterator[tuple[Place, str]]:
    if isinstance(node, yaml.ScalarNode) and node.style:
        yield place, node.value
    elif isinstance(node, yaml.SequenceNode):
        for position, item in enumerate(node.value):
            yield from _quoted_in(item, (*place, str(position)))
    elif isinstance(node, yaml.MappingNode):
        for key, item in node.value:
            yield from _quoted_in(key, place)
            yield from _quoted_in(item, (*place, key.value))
