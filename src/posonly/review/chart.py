"""Finds against rows read, as an SVG to put in a page.

Places across are percentages and places down are pixels, so the text keeps its size at any width.
"""

from functools import cache
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jinja2 import FileSystemLoader, Template
from markupsafe import Markup

from posonly._utils.errors import plural
from posonly.files.html import page_environment
from posonly.review.goals import COUNT, PRECISION, TOTAL
from posonly.review.state import State

TEMPLATES = Path(__file__).parent / "templates"

_MOST_POINTS = 400  # of a curve; more would not show
_MOST_STEPS = 5  # between the ticks of an axis
_ROUND_STEPS = (1, 2, 5)  # times a power of ten
_NARROWEST = 340  # pixels, at which the numbers must still fit beside the plot
_DIGIT_WIDTH = 8  # pixels
_DASHED, _DOTTED = "6 3", "1.5 3"


class _Curve(NamedTuple):
    name: str
    found: np.ndarray  # true or false for each row, in turn
    dashes: str | None

    @property
    def numbers(self) -> str:
        return f"{self.found.sum():,} found in {plural(len(self.found), 'row')}"

    @property
    def points(self) -> str:
        """Both ends are kept, however far it is thinned."""
        so_far = np.append(0, np.cumsum(self.found))
        n_points = min(len(so_far), _MOST_POINTS)
        read = np.linspace(0, len(self.found), n_points).round().astype(int)
        return " ".join(f"{x},{y}" for x, y in zip(read, so_far[read], strict=True))


def finds_chart(state: State) -> Markup | None:
    """Return None until a row that a round has offered has a yes or a no.

    Planned checks have curves of their own, since a sample's order says nothing of a trend.
    """
    kinds = (
        ("Likeliest first", state.read_in_turn, None),
        ("Planned checks", _checks(state, COUNT, TOTAL), _DASHED),
        ("Shortlist checks", _checks(state, PRECISION), _DOTTED),
    )
    curves = [
        _Curve(name, state.classes[rows] == 1, dashes) for name, rows, dashes in kinds if len(rows)
    ]
    if not curves:
        return None
    is_left_out = state.unlabelled & state.is_answered
    for _, rows, _ in kinds:
        is_left_out[rows] = False
    y_ticks = _ticks(max(int(curve.found.sum()) for curve in curves))
    return Markup(
        _template().render(
            curves=curves,
            n_left_out=int(is_left_out.sum()),
            x_ticks=_ticks(max(len(curve.found) for curve in curves)),
            y_ticks=y_ticks,
            left=round(100 * _DIGIT_WIDTH * (len(f"{y_ticks[-1]:,}") + 1) / _NARROWEST, 1),
        )
    )


def _checks(state: State, *goals: str) -> np.ndarray:
    """Return the rows of those goals' samples that have a yes or a no, in the order of drawing."""
    samples = [
        drawn.rows[state.in_sample(drawn) & state.answered_in(drawn)]
        for drawn in state.rounds
        if drawn.record.goal in goals
    ]
    rows = np.concatenate([np.empty(0, dtype=int), *samples])
    return rows[state.table.present[rows] & ~np.isnan(state.classes[rows])]


def _ticks(most: int) -> range:
    """Return round whole numbers from 0, of which the last is at least `most`, and above 0."""
    steps = (step * 10**power for power in count() for step in _ROUND_STEPS)
    step = next(step for step in steps if step * _MOST_STEPS >= most)
    return range(0, max(most, 1) + step, step)


@cache
def _template() -> Template:
    return page_environment(FileSystemLoader(TEMPLATES)).get_template("finds.svg")
