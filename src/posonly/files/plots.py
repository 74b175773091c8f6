"""One look for every figure."""

import io
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from posonly._utils.io import atomic

# Okabe and Ito's colours, which colour-blind readers can tell apart. Their yellow is too pale for
# a line on white, so Paul Tol's indigo takes its place.
_PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#332288")


def plot_style(font_size: float = 9, dpi: int = 110) -> AbstractContextManager[None]:
    return matplotlib.rc_context(
        {
            "text.parse_math": False,  # a dollar sign in a name is a dollar sign
            "font.size": font_size,
            "axes.titlesize": "medium",
            "axes.prop_cycle": cycler(color=_PALETTE),
            "axes.axisbelow": True,
            "axes.linewidth": 0.6,
            "grid.color": "0.9",
            "grid.linewidth": 0.5,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "legend.frameon": False,
            "figure.constrained_layout.use": True,
            "figure.constrained_layout.wspace": 0.05,  # so that a label is clearly its own panel's
            "figure.dpi": dpi,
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
    paths = {kind: stem.with_name(f"{stem.name}.{kind}") for kind in ("png", "pdf")}
    with _fixed_layout(figure):
        for kind, path in paths.items():
            with atomic(path) as scratch:
                scratch.write_bytes(picture(figure, kind))
    return list(paths.values())


@contextmanager
def _fixed_layout(figure: Figure) -> Iterator[None]:
    """Lay it out once. Otherwise each format does so anew, and draws everything twice."""
    engine = figure.get_layout_engine()
    if engine is not None and figure.axes:
        engine.execute(figure)
    # Saving sets the engine to None again, for which matplotlib takes the default.
    with matplotlib.rc_context({"figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)
        yield
