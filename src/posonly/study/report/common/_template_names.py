"""Which templates a workspace may replace. Planning loads this, so it stays light."""

from pathlib import Path

BUILT_IN_TEMPLATES = Path(__file__).parents[1] / "templates"


def template_names() -> list[str]:
    """Return the names of the files that a workspace's `templates/` folder may hold."""
    return sorted(path.name for path in BUILT_IN_TEMPLATES.iterdir())
