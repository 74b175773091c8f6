"""One look for every figure."""

import io
from contextlib import AbstractContextManager
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from posonly._utils import atomic


def plot_style() -> AbstractContextManager[None]:
    return matplotlib.rc_context(
        {
            "text.parse_math": False,  # a dollar sign in a name is a dollar sign
            "font.size": 9,
            "axes.titlesize": 10,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "legend.frameon": False,
            "figure.constrained_layout.use": True,
            "savefig.dpi": 110,
            "pdf.fonttype": 42,  # TrueType, since many journals refuse Type 3
        }
    )


def picture(figure: Figure, kind: str = "png") -> bytes:
    # Without a date, the same figure gives the same bytes.
    metadata = {"CreationDate": None} if kind == "pdf" else None
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, metadata=metadata)
    return buffer.getvalue()


def save_figure(figure: Figure, stem: Path) -> list[Path]:
    """Write it as PNG and as PDF, and return the two paths."""
    paths = []
    for kind in ("png", "pdf"):
        path = stem.with_name(f"{stem.name}.{kind}")
        with atomic(path) as scratch:
            scratch.write_bytes(picture(figure, kind))
        paths.append(path)
    return paths
