"""Any parameter is an axis: unfold cells by methods into cells with that axis, by series.

A series is a family's variants that differ only in the placed parameters. A key that the family
varies and the layout does not place splits it into several, so nothing is averaged over variants.
A method outside any family is a series of its own.

A table or figure is made in these steps.

1. `unfolded = unfold(view, analysis, family, names)`, with every name that the layout places. If
   none is a parameter that varies, its `view`, `analysis` and `family` are those that were given.
2. Plan with those three. Their cells have the axes, such as "param_C", and their methods are the
   series. `unfolded.results(results)` has the summary to match.
3. Ask `unfolded.method_at(cell, series)` whose score an entry is. None means that the series was
   not run at that value: the entry is empty, and no failure.
4. Ask `unfolded.lacks(series)` for the axes that the series does not have. Its one score is
   repeated along them, and must not look measured at each value.
5. Take what is said of tests, failed fits and what a method was told from the original results,
   for `unfolded.methods_in(cells, series)` and `unfolded.original_cells(cells)`. A verdict, such
   as `f1_best`, is among all the variants of an original cell, whatever their values.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import product
from math import inf, isnan

import pandas as pd

from posonly.catalogue import CRITERION_NAMES, variants_of
from posonly.study.config.cells import PARAMETER_PREFIX, AxisValue, Coordinates
from posonly.study.report.design import PRIOR_SCALE, SELECT_BY, axis_label
from posonly.study.report.results import Results
from posonly.study.report.view import MethodView, View
from posonly.study.statistics.plan import Analysis, Family, cell_places

_BRACKETS = re.compile(r"\s*\(([^()]*)\)")
_CLAUSE_START = re.compile(r"(?=[,;:] (?![^()]*\)))")  # outside brackets
_NUMBER = re.compile(r"-?\d+(\.\d+)?(e[-+]?\d+)?")


@dataclass(frozen=True)
class Unfolded:
    """One family of tests, with the placed parameters as axes of its cells."""

    view: View
    analysis: Analysis
    family: Family
    axes: list[str]  # the placed parameters
    members: dict[str, dict[str, Coordinates]]  # by series and method, its values on those axes

    def method_at(self, cell: Coordinates, series: str) -> str | None:
        """Return the method whose score the series has in an unfolded cell."""
        for method, values in self.members[series].items():
            if values.items() <= cell.items():
                return method
        return None

    def lacks(self, series: str) -> list[str]:
        """Return the axes along which the series only repeats its score."""
        every = self.members[series].values()
        return [axis for axis in self.axes if not any(axis in values for values in every)]

    def methods_in(self, cells: list[Coordinates], series: Iterable[str]) -> list[str]:
        """Return the methods that these series stand for in these unfolded cells."""
        found = (self.method_at(cell, name) for name in series for cell in cells)
        return [method for method in dict.fromkeys(found) if method is not None]

    def original_cell(self, cell: Coordinates) -> Coordinates:
        return {axis: value for axis, value in cell.items() if axis not in self.axes}

    def original_cells(self, cells: Iterable[Coordinates]) -> list[Coordinates]:
        """Each is given once."""
        originals = map(self.original_cell, cells)
        return list({tuple(cell.items()): cell for cell in originals}.values())

    def results(self, results: Results) -> Results:
        """Only the summary is unfolded. It has no row where a series was not run."""
        if not self.axes:
            return results
        cells = self.original_cells(self.analysis.cells)
        summary = results.summary(self.family)
        places = cell_places(summary, cells, results.analysis.axes)
        rows = {key: row for row, key in enumerate(zip(places, summary["method"], strict=True))}
        place_of = {tuple(cell.items()): place for place, cell in enumerate(cells)}
        taken = []
        renamed = []
        for cell, series in product(self.analysis.cells, self.members):
            method = self.method_at(cell, series)
            if method is not None:
                taken.append(rows[place_of[tuple(self.original_cell(cell).items())], method])
                renamed.append({axis: cell[axis] for axis in self.axes} | {"method": series})
        unfolded = summary.iloc[taken].reset_index(drop=True).assign(**pd.DataFrame(renamed))
        frames = results.frames | {self.family.file("summary"): unfolded}
        return replace(results, view=self.view, analysis=self.analysis, frames=frames)


def parameter_axes(view: View) -> list[str]:
    """Return those that some family of the study varies, such as "param_C"."""
    return list(dict.fromkeys(axis for method in view.methods.values() for axis in method.varied))


def as_written(axes: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
    """Return the names to suggest for a layout: "C" for "param_C", unless "C" is `taken`."""
    taken = {*taken, "source", "method", "metric"}
    bare = {axis: axis.removeprefix(PARAMETER_PREFIX) for axis in axes}
    return list(dict.fromkeys(axis if name in taken else name for axis, name in bare.items()))


def unfold(view: View, analysis: Analysis, family: Family, names: Iterable[str | None]) -> Unfolded:
    """Make an axis of each of `names` that is a parameter in which the family's methods differ."""
    methods = {name: method for name, method in view.methods.items() if name in family.shown}
    values = {name: _values_of(name, methods.values()) for name in names if name}
    axes = [axis for axis in values if len(values[axis]) > 1]
    if not axes:
        return Unfolded(view, analysis, family, [], {name: {name: {}} for name in family.shown})

    members: dict[str, dict[str, Coordinates]] = {}
    labels: dict[str, str | None] = {}
    for name, method in methods.items():
        own = {axis: _value(method, axis) for axis in axes if axis in method.parameters}
        series, label = _series_of(name, method, axes)
        if own in members.get(series, {}).values():  # amended, so that it repeats another variant
            series, label = name, None
        members.setdefault(series, {})[name] = own
        labels[series] = label

    run = [own for of_series in members.values() for own in of_series.values() if own]
    combinations = product(*(values[axis] for axis in axes))
    every = (dict(zip(axes, point, strict=True)) for point in combinations)
    points = [point for point in every if any(own.items() <= point.items() for own in run)]

    def unfolded(cells: list[Coordinates]) -> list[Coordinates]:
        return [cell | point for cell in cells for point in points]

    series_views = {
        series: _series_view([methods[name] for name in of_series], labels[series])
        for series, of_series in members.items()
    }
    groups = [replace(group, cells=unfolded(group.cells)) for group in view.cell_groups]
    series_family = _family_of_series(family, members)
    return Unfolded(
        replace(view, methods=series_views, cell_groups=groups),
        replace(
            analysis,
            axes=[*analysis.axes, *axes],
            cells=unfolded(analysis.cells_of(family)),
            methods=list(members),
            families=[series_family],
            selection=None,
        ),
        series_family,
        axes,
        members,
    )


def _value(method: MethodView, axis: str) -> AxisValue:
    value = method.parameters[axis]
    return "NaN" if isinstance(value, float) and isnan(value) else value  # NaN equals nothing


def _values_of(axis: str, methods: Iterable[MethodView]) -> list[AxisValue]:
    """Numbers come first, by size, and then text as the config lists it."""
    values = dict.fromkeys(_value(method, axis) for method in methods if axis in method.parameters)
    return sorted(values, key=_size)


def _size(value: AxisValue) -> float:
    """Beside a null, the numbers of a grid are text too."""
    if isinstance(value, str) and not _NUMBER.fullmatch(value):
        return inf
    return float(value)


def _series_of(name: str, method: MethodView, axes: list[str]) -> tuple[str, str | None]:
    """Return its id and its label. Without a label, the series keeps that of its only method."""
    if method.family is None or not set(method.varied) & set(axes):
        return name, None
    placed = [_key(axis) for axis in method.varied if axis in axes]
    others = {_key(axis): [method.parameters[axis]] for axis in method.varied if axis not in axes}
    if PRIOR_SCALE in method.varied and PRIOR_SCALE not in axes:
        others[_key(PRIOR_SCALE)] = [f"{method.prior_scale:g}"]  # 1, as it is written, and not 1.0
    label = _without(method.family_label or method.family, placed, list(others))
    (series,) = variants_of(method.family, {"grid": others})
    if _key(SELECT_BY) in others:  # in words, as in a variant's own label
        others[_key(SELECT_BY)] = [CRITERION_NAMES[str(method.parameters[SELECT_BY])]]
    (entry,) = variants_of(method.family, {"label": label, "grid": others}).values()
    return series, entry["label"] or method.family


def _key(axis: str) -> str:
    return axis.removeprefix(PARAMETER_PREFIX)


def _without(label: str, placed: list[str], others: list[str]) -> str:
    """Drop the clauses of a family's label that only give a placed key's value.

    "SVM (C = {C})" and "SVM, at cost {C}" become "SVM". Where the key is part of the name, the
    key's own name stands in: "{k}-NN" becomes "k-NN".
    """

    def stays(clause: str) -> bool:
        held = {key for key in [*placed, *others] if f"{{{key}}}" in clause}
        return not held or not held <= set(placed)

    def in_brackets(match: re.Match[str]) -> str:
        kept = ",".join(filter(stays, match[1].split(","))).strip()
        return match[0].replace(match[1], kept) if kept else ""

    first, *further = _CLAUSE_START.split(_BRACKETS.sub(in_brackets, label))
    label = first + "".join(filter(stays, further))
    for key in placed:
        label = re.sub(rf"\s*\S+\s*=\s*\{{{re.escape(key)}\}}", "", label)
        name = axis_label(PARAMETER_PREFIX + key)
        label = label.replace(f"{{{key}}}", key if name == key else name.lower())
    return label.strip()


def _series_view(variants: list[MethodView], label: str | None) -> MethodView:
    """Where only some variants are oracles, their value of `select_by` says so."""
    first = variants[0]
    if label is None:
        return first
    origins = {variant.prior_from for variant in variants}
    return replace(
        first,
        label=label,
        latex_label=None,  # it holds the variant's values
        is_oracle=all(variant.is_oracle for variant in variants),
        prior_from=first.prior_from if len(origins) == 1 else None,
    )


def _family_of_series(family: Family, members: dict[str, dict[str, Coordinates]]) -> Family:
    """A series counts as tested if any of its methods is. `against` stays a method's id."""
    series_of = {method: series for series, methods in members.items() for method in methods}
    tested = list(dict.fromkeys(series_of[method] for method in family.tested))
    shown = dict.fromkeys(series_of[method] for method in family.reference)
    told = {
        metric: [series for series in tested if set(members[series]) <= set(methods)]
        for metric, methods in family.told_the_answer.items()
    }
    reference = [series for series in shown if series not in tested]
    return replace(family, tested=tested, reference=reference, told_the_answer=told)
