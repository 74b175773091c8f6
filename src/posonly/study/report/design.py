"""A study's design: the names of its axes, and which of them tell its cells apart."""

from collections.abc import Iterable
from typing import NamedTuple

from posonly.study.config.cells import PARAMETER_PREFIX, AxisValue, Coordinates


class _Names(NamedTuple):
    label: str  # for a heading
    meaning: str  # for a caption, or the side of a plot


_NAMES = {
    "source": _Names("Source", "source"),
    "case": _Names("Case", "case"),
    "scheme": _Names("Scheme", "sampling scheme"),
    "labelling": _Names("Labelling", "labelling rule"),
    "share": _Names("Share", "share of the positives that is labelled"),
    "bias": _Names("Bias", "bias of the labelling"),
    "n_labelled": _Names("|P|", "number of known positives"),
    "prior": _Names("p", "share of positives in U"),
    "n_unlabelled": _Names("|U|", "number of unlabelled rows"),
    "n_positives": _Names("Positives", "number of positives drawn"),
    "n_negatives": _Names("Negatives", "number of negatives drawn"),
    "unit": _Names("Unit", "unit that is sampled and labelled"),
    "copies": _Names("Copies", "number of copies of each row"),
    "noise_columns": _Names("Noise columns", "number of noise columns added"),
    "shuffle": _Names("Shuffled", "whether the features are shuffled"),
}
KNOWN_AXES = list(_NAMES)  # any other is a parameter of a labelling rule, or of a method

PRIOR_SCALE = f"{PARAMETER_PREFIX}prior_scale"
PRIOR_FROM = f"{PARAMETER_PREFIX}prior_from"
SELECT_BY = f"{PARAMETER_PREFIX}select_by"
_NAMES |= {
    PRIOR_SCALE: _Names("Prior scale", "factor on the prior that is given"),
    PRIOR_FROM: _Names("Prior given", "origin of the prior that is given"),
    SELECT_BY: _Names("Criterion", "criterion for tuning"),
}


def sources_of(cells: list[Coordinates]) -> list[str]:
    return list(dict.fromkeys(str(cell["source"]) for cell in cells))


def cells_from(sources: list[str], cells: list[Coordinates]) -> list[Coordinates]:
    return [cell for cell in cells if cell["source"] in sources]


def grouped(cells: list[Coordinates], axes: list[str]) -> list[list[Coordinates]]:
    """Gather the cells that agree on these axes."""
    groups: dict[tuple[AxisValue | None, ...], list[Coordinates]] = {}
    for cell in cells:
        groups.setdefault(tuple(cell.get(axis) for axis in axes), []).append(cell)
    return list(groups.values())


def varying_axes(cells: Iterable[Coordinates], axes: Iterable[str]) -> list[str]:
    """Return those on which the cells differ. To lack an axis is one way to differ."""
    cells = list(cells)
    return [axis for axis in axes if len({cell.get(axis) for cell in cells}) > 1]


def present_axes(cells: Iterable[Coordinates]) -> list[str]:
    """Return every axis that some cell has, ours first."""
    present = dict.fromkeys(axis for cell in cells for axis in cell)
    ours = [axis for axis in KNOWN_AXES if axis in present]
    return ours + [axis for axis in present if axis not in ours]


def axis_label(axis: str) -> str:
    """Return a short heading, such as "|P|"."""
    return _NAMES[axis].label if axis in _NAMES else axis.removeprefix(PARAMETER_PREFIX)


def axis_meaning(axis: str) -> str:
    """Return the axis in words, such as "number of known positives"."""
    return _NAMES[axis].meaning if axis in _NAMES else axis_label(axis)


def telling_axes(cell: Coordinates, among: list[Coordinates]) -> list[str]:
    """Return the cell's axes that each tell it from cells that the earlier ones do not."""
    telling = []
    alike = among
    for axis in present_axes(among):
        if axis in cell and varying_axes(alike, [axis]):
            telling.append(axis)
        alike = [other for other in alike if other.get(axis) == cell.get(axis)]
    return telling


def all_telling_axes(cells: list[Coordinates]) -> set[str]:
    """Return the axes that are among the `telling_axes` of any of the cells."""
    axes = present_axes(cells)
    columns = [[cell.get(axis) for cell in cells] for axis in axes]
    prefixes = (columns[: depth + 1] for depth in range(len(axes)))
    n_groups = [1, *(len(set(zip(*prefix, strict=True))) for prefix in prefixes)]
    return {axis for depth, axis in enumerate(axes) if n_groups[depth + 1] > n_groups[depth]}


def have_cases(cells: list[Coordinates]) -> bool:
    return all("case" in cell for cell in cells)


def beside_cases(axes: list[str], cells: list[Coordinates]) -> list[str]:
    """A case's name stands for its settings, so leave out the axes that merely vary with it."""
    if not have_cases(cells):
        return axes
    implied = set(varying_axes(cells, axes)) - all_telling_axes(cells) - {"case"}
    return [axis for axis in axes if axis not in implied]


def all_under(scheme: str, cells: list[Coordinates]) -> bool:
    return all(cell["scheme"] == scheme for cell in cells)


def bias_goes_without_saying(cell: Coordinates) -> bool:
    """A rule is at its full strength unless something says otherwise, and `random` has none."""
    return cell.get("bias") == 1 or cell.get("labelling") == "random"
