"""Self-contained HTML pages, in which all given text is escaped."""

import base64
import re
from pathlib import Path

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


def page_environment(loader: BaseLoader) -> Environment:
    """The templates that `loader` finds can extend "page.html", or "printable.html"."""
    environment = Environment(
        loader=ChoiceLoader([loader, FileSystemLoader(_SHARED_TEMPLATES)]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["png"] = _png_address
    environment.filters["isolated"] = _isolated
    environment.filters["number"] = "{:,}".format
    return environment
