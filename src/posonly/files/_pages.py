"""Self-contained HTML pages, in which all given text is escaped."""

import base64
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined


def render_page(template: Path, **values: Any) -> str:
    loader = FileSystemLoader([template.parent, Path(__file__).parent / "templates"])
    pages = Environment(
        loader=loader,
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["png"] = lambda data: "data:image/png;base64," + base64.b64encode(data).decode()
    return pages.get_template(template.name).render(**values)
