"""Self-contained HTML pages, in which all given text is escaped."""

import base64
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jinja2 import BaseLoader, ChoiceLoader, Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

_SHARED_TEMPLATES = Path(__file__).parent / "templates"

_RIGHT_TO_LEFT = "[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]+"
_RIGHT_TO_LEFT_PHRASE = re.compile(f"{_RIGHT_TO_LEFT}(?:[ \u200c-]+{_RIGHT_TO_LEFT})*")
_CHANGE_OF_DIRECTION = re.compile("[\u200f\u202a-\u202e\u2066-\u2069]")


def _png_address(image: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(image).decode()


def _isolated(sentence: str) -> Markup:
    """For our own sentences that quote a name, which must not reorder the figures beside it."""
    escaped = str(escape(_CHANGE_OF_DIRECTION.sub("", sentence)))
    return Markup(_RIGHT_TO_LEFT_PHRASE.sub(r"<bdi>\g<0></bdi>", escaped))


def to_the_minute(time: str) -> str:
    """It is in ISO's format."""
    return time[: len("2000-01-01T00:00")].replace("T", " ")


def _sentence(words: str) -> str:
    return f"{words[:1].upper()}{words[1:]}."


OPTIONS: dict[str, Any] = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
FILTERS: dict[str, Callable[..., str]] = {
    "png": _png_address,
    "isolated": _isolated,
    "number": "{:,}".format,
    "sentence": _sentence,
    "to_the_minute": to_the_minute,
}


def page_environment(loader: BaseLoader) -> Environment:
    """The templates that `loader` finds can extend "page.html", or "printable.html"."""
    loaders = ChoiceLoader([loader, FileSystemLoader(_SHARED_TEMPLATES)])
    environment = Environment(loader=loaders, autoescape=True, **OPTIONS)
    environment.filters.update(FILTERS)
    return environment
