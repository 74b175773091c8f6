"""What the commands take from a terminal and print to it. Nothing heavy is imported here."""

import argparse
from typing import NoReturn, TypeVar

_Fields = TypeVar("_Fields")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"posonly: {message}; see {self.prog} --help.\n")


class Once(argparse.Action):
    """Stores an option's value. A second one is refused, where argparse would drop the first."""

    _is_given = False

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        earlier = getattr(namespace, self.dest)
        if self._is_given and values != earlier:
            parser.error(f"{option_string} is given as {earlier} and as {values}, but takes one")
        self._is_given = True
        setattr(namespace, self.dest, values)


def from_options(kind: type[_Fields], options: argparse.Namespace, **others: object) -> _Fields:
    """Give each field of a dataclass the option of the same name, if there is one."""
    given = vars(options) | others
    names = vars(kind)["__dataclass_fields__"]
    return kind(**{name: value for name, value in given.items() if name in names})


def say(*lines: str) -> None:
    for line in lines:
        print(printable(line), flush=True)


def warn(*lines: str) -> None:
    say(*(f"Warning: {line}" for line in lines))


def printable(text: str) -> str:
    """Control characters in a name must not reach the terminal."""
    return "".join(
        character if character.isprintable() else character.encode("unicode_escape").decode()
        for character in text
    )
