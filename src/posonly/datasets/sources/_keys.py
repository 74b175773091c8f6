"""Types of the config keys that several kinds of source have."""

from typing import Annotated

from pydantic import BeforeValidator, Field


def _refuse_booleans(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError('YAML reads yes, no, true and false as booleans; quote it, as in "yes"')
    return value


def _as_list(value: object) -> object:
    if not isinstance(value, list | tuple):
        return [value]
    if not value:
        raise ValueError("the list is empty; name at least one class")
    return value


OneOrMore = BeforeValidator(_as_list)
# YAML reads a column called 2024, or a class called 0, as a number.
Text = Annotated[str, Field(coerce_numbers_to_str=True)]
Classes = Annotated[tuple[Annotated[Text, BeforeValidator(_refuse_booleans)], ...], OneOrMore]
