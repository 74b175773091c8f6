"""Check that every name in a config refers to something, and that its parts fit together."""

from collections.abc import Collection, Iterator
from itertools import islice

from posonly.study.config import expand
from posonly.study.config.cells import (
    CANDIDATE_COLUMNS,
    CURVE_COLUMNS,
    PARAMETER_PREFIX,
    SCORE_COLUMNS,
    TAKEN_NAMES,
    TRUE_PRIOR,
    Coordinates,
    axes_of,
    kept_name,
)
from posonly.study.config.draft import Draft
from posonly.study.config.faults import Fault, Place, unknown_names, value_at
from posonly.study.config.parsing import not_a_name
from posonly.study.config.schema import Comparison, Config, Study, as_list

PSEUDO_F = "pseudo-f"
_RESERVED_NAMES = ("all", "stages", PSEUDO_F)
_RULE_PREFIX = "stage_"

# The keys that list entries of a section, where * is any name or position.
_LISTS_OF_NAMES = {
    "sources": "source_definitions",
    "methods": "method_definitions",
    "studies.*.methods": "method_definitions",
    "studies.*.metrics": "metric_definitions",
    "studies.*.cells.*.sources": "source_definitions",
    "studies.*.comparisons.*.metrics": "metric_definitions",
    "collections.*.studies": "studies",
}


def drop_unknown_names(draft: Draft, families: Collection[str]) -> None:
    """This comes before the schema, so that it covers the entries that the schema refuses."""
    for pattern, section in _LISTS_OF_NAMES.items():
        valid = dict.fromkeys(draft.settings[section])
        if section == "method_definitions":
            valid |= dict.fromkeys(families)
        for place in list(_places(draft.settings, pattern.split("."))):
            names = as_list(value_at(draft.settings, place))
            unknown = [name for name in names if _is_unknown(name, section, valid)]
            for name in unknown:
                if not draft.is_excused(section, name):
                    draft.report(_unknown_name(place, str(name), valid))
            if unknown:
                draft.replace(place, [name for name in names if name not in unknown])


def _places(value: object, pattern: list[str]) -> Iterator[Place]:
    if not pattern:
        yield ()
    elif isinstance(value, dict | list):
        parts = value if isinstance(value, dict) else range(len(value))
        for part in parts:
            if pattern[0] in ("*", part):
                yield from ((part, *rest) for rest in _places(value[part], pattern[1:]))


def _is_unknown(name: object, section: str, valid: Collection[str]) -> bool:
    """What cannot be a name is left for the schema."""
    if isinstance(name, bool) or not isinstance(name, str | int | float) or str(name) in valid:
        return False
    return not (section == "metric_definitions" and expand.PRECISION_AT.fullmatch(str(name)))


def _unknown_name(place: Place, name: str, valid: Collection[str]) -> Iterator[Fault]:
    if "," in name and "[" not in name:
        yield Fault(place, not_a_name(name), name)
    else:
        yield from unknown_names(place, [name], valid)


def check_references(config: Config, draft: Draft) -> None:
    for name in config.method_definitions:
        faults = list(_prior_from_faults(name, config, draft))
        draft.report(faults)
        if faults:
            draft.note_damage(("method_definitions", name))
    for section in ("studies", "collections"):
        for name in getattr(config, section):
            if name in _RESERVED_NAMES or name.startswith(_RULE_PREFIX):
                draft.report([Fault((section, name), "the workflow uses that name itself.")])
    for name in config.studies:
        draft.report(_StudyCheck(name, config, draft).faults())


def _prior_from_faults(name: str, config: Config, draft: Draft) -> Iterator[Fault]:
    method = config.method_definitions[name]
    origin = method.prior_from
    if origin == TRUE_PRIOR:
        return
    place = ("method_definitions", name, "prior_from")
    if origin not in config.method_definitions:
        if draft.is_excused("method_definitions", origin):
            draft.note_damage(place[:2])
        yield from unknown_names(place, [origin], [*config.method_definitions, TRUE_PRIOR])
        return
    estimator = config.method_definitions[origin]
    cause = ("method_definitions", origin)
    for refused in ("supervised", "prior_param", "select_by", "whole_sample"):
        if getattr(estimator, refused):
            message = f"{origin!r} has `{refused}`. Name a method that estimates the prior "
            yield Fault(place, f"{message}from P and U alone.", origin, cause)
            return
    if estimator.conda not in (None, method.conda):
        yield Fault(place, f"{origin!r} runs in its job, so both need one `conda`.", origin, cause)


class _StudyCheck:
    def __init__(self, name: str, config: Config, draft: Draft) -> None:
        self._config = config
        self._draft = draft
        self._study: Study = config.studies[name]
        self._place: Place = ("studies", name)

    def faults(self) -> Iterator[Fault]:
        study, place = self._study, self._place
        yield from self._unlisted((*place, "reference"), study.reference)
        yield from self._against_faults(place, study.against, study.methods, study.reference)
        if study.selection:
            for key in ("candidates", "baselines"):
                names = getattr(study.selection, key)
                yield from self._unlisted((*place, "selection", key), names)
        yield from self._parameter_faults()
        cells: dict[frozenset[object], Coordinates] = {}
        yield from self._gather_cells(cells)
        yield from self._column_faults(list(cells.values()))
        for title, comparison in study.comparisons.items():
            at = (*place, "comparisons", title)
            yield from self._comparison_faults(at, comparison, list(cells.values()))

    def _unlisted(
        self,
        place: Place,
        names: list[str] | None,
        among: list[str] | None = None,
        complaint: str = "is not among the study's `methods`",
    ) -> Iterator[Fault]:
        """Yield a fault for each method that is not among these, or else among the study's."""
        section = "method_definitions"
        names = [name for name in names or [] if not self._draft.is_excused(section, name)]
        if self._draft.has_damage((*self._place, "methods")):
            faults = unknown_names(place, names, self._config.method_definitions)
        else:
            valid = self._study.methods if among is None else among
            faults = unknown_names(place, names, valid, complaint)
        # In a built-in list, they all follow from one amendment.
        is_written = self._config.written.has(place)
        for fault in islice(faults, None if is_written else 1):
            yield Fault(place, fault.message, fault.item, cause=(*self._place, "methods"))

    def _against_faults(
        self, place: Place, against: str | None, methods: list[str], reference: list[str]
    ) -> Iterator[Fault]:
        if against is not None:
            tested = [method for method in methods if method not in reference]
            complaint = "is not one of the methods that are tested"
            yield from self._unlisted((*place, "against"), [against], tested, complaint)

    def _comparison_faults(
        self, place: Place, comparison: Comparison, cells: list[Coordinates]
    ) -> Iterator[Fault]:
        complaint = "is not among the study's `methods`, so amend this comparison too"
        unlisted = list(self._unlisted((*place, "methods"), comparison.methods, None, complaint))
        yield from unlisted
        yield from self._unlisted((*place, "reference"), comparison.reference, None, complaint)
        if not unlisted:
            methods = comparison.methods or self._study.methods
            yield from self._against_faults(
                place, comparison.against, methods, comparison.reference
            )
        if self._draft.has_damage((*self._place, "cells")):
            return
        axes = dict.fromkeys(axis for cell in cells for axis in cell)
        for axis, values in comparison.cells.items():
            at = (*place, "cells", axis)
            if axis in axes:
                present = dict.fromkeys(cell[axis] for cell in cells if axis in cell)
                yield from unknown_names(at, values, present)
            else:
                yield from unknown_names(at, [axis], axes)

    def _parameter_faults(self) -> Iterator[Fault]:
        """Each parameter of a labelling rule becomes a column."""
        message = "the results have a column of that name already. Rename the rule's parameter."
        methods = [self._config.method_definitions[name] for name in self._study.methods]
        further = CANDIDATE_COLUMNS if any(method.select_by for method in methods) else ()
        further += CURVE_COLUMNS if any(method.keep for method in methods) else ()
        for number, entry in enumerate(self._study.cells):
            place = (*self._place, "cells", number, "labelling")
            is_list = isinstance(value_at(self._draft.settings, place), list)
            for position, labelling in enumerate(entry.labelling or []):
                at = (*place, position) if is_list else place
                for name in labelling.params:
                    if self._is_taken(name) or name in further:
                        yield Fault((*at, "params", name), message)

    def _gather_cells(self, cells: dict[frozenset[object], Coordinates]) -> Iterator[Fault]:
        """Fill `cells`, and yield a fault for each entry that repeats one."""
        for number, entry in enumerate(self._study.cells):
            repeated = []
            for source in entry.sources:
                for cell in expand.cells_of(source, entry):
                    values = frozenset(cell.axes.items())
                    if values in cells:
                        repeated.append(cell.axes)
                    cells[values] = cell.axes
            if repeated:
                yield Fault((*self._place, "cells", number), f"{repeated[0]} occurs twice.")

    def _column_faults(self, cells: list[Coordinates]) -> Iterator[Fault]:
        axes = axes_of(cells)
        for axis in axes:
            if len({isinstance(cell[axis], str) for cell in cells if axis in cell}) > 1:
                message = f"the values of {axis!r} are one column of the results, "
                yield Fault(
                    (*self._place, "cells"), f"{message}so they must all be numbers, or none."
                )
        for method in self._study.methods:
            for attribute in self._config.method_definitions[method].keep:
                name = kept_name(attribute)
                if self._is_taken(name) or name in axes:
                    hint = " It is stored anyway, as `estimated_prior`." if name == "prior" else ""
                    message = f"{attribute!r} would be the column {name!r}, which is taken.{hint}"
                    yield Fault(("method_definitions", method, "keep"), message, attribute)
        for metric in self._study.tested_metrics:
            if metric in (*axes, *SCORE_COLUMNS) or metric.startswith(PARAMETER_PREFIX):
                yield Fault(("metric_definitions", metric), "the scores use that name.")

    def _is_taken(self, column: str) -> bool:
        is_metric = column in self._config.metric_definitions
        return column in TAKEN_NAMES or is_metric or column.startswith(PARAMETER_PREFIX)
