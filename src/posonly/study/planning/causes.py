"""The causes of a run's work, what each of them touches, and the lines that say so."""

from collections import defaultdict
from collections.abc import Collection, Hashable
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from posonly._utils.errors import first_few, plural

_MOST_LINES = 10  # of causes
_MOST_NAMES = 3  # in one line

# What each stage gives, in their order.
_PRODUCTS = {
    "train": "fits",
    "score": "scores",
    "test": "tests",
    "tables": "tables",
    "figures": "figures",
    "report": "report",
    "overview": "overview",
    "pseudo_f": "pseudo F",
}


class Kind(Enum):
    """Each has its wording. They are listed in this order."""

    POSONLY = "posonly changed, in {names}"
    PACKAGE = "The package {names} changed{detail}"
    KEY = "{names} changed{detail}"
    FILE = "Changed: {names}"
    FILE_GONE = "No longer there: {names}"
    FILE_ADDED = "Now there: {names}"
    FOLDER = "Files were added or removed in {names}"
    UNSETTLED = "Changed while an earlier run read it: {names}"
    NEW_STUDY = "No earlier run is stored for {names}"
    NEW_SOURCE = "New source {names}"
    NEW_METHOD = "New method {names}"
    NEW_CELL = "New cells with {names}"
    NEW_REPLICATES = "More replicates ({names})"
    NEW_COMBINATION = "New combinations of method, cell and replicate"
    FORCED = "Forced"
    LEFT_FORCED = "Forced by an earlier run, which did not finish"
    RETRIED = "Failed before, and retry_failed is set"
    FAILED = "Failed in an earlier run"
    UNFINISHED = "Left unfinished by an earlier run"
    MISSING = "Missing or cut short: {names}"
    EDITED = "Deleted, cut short or edited: {names}"
    REMADE = "An earlier run repeated the stage {names}"
    REGROUPED = "The same data sets are now split into other jobs"
    OTHER = "The task of the stage {names} changed{detail}"


class Cause(NamedTuple):
    kind: Kind
    name: str = ""  # of the file, key, method and so on
    detail: str = ""  # such as its old and new value


_NAMED_APART = (Kind.KEY, Kind.PACKAGE)
_ALTERNATIVES = (Kind.NEW_CELL, Kind.NEW_REPLICATES)  # a fit may have just one of the line's
_OF_FILES = (Kind.FILE, Kind.FILE_GONE, Kind.FILE_ADDED, Kind.FOLDER)


class Fits(NamedTuple):
    """Those of one training job that have the same causes."""

    job: Path
    causes: frozenset[Cause]
    number: int


@dataclass
class Effects:
    fits: set[Fits] = field(default_factory=set)  # to train
    made: set[str] = field(default_factory=set)  # the later stages that run
    reused: set[str] = field(default_factory=set)  # stages whose stored results take over
    copied: set[str] = field(default_factory=set)  # stages whose files are only copied again

    def add(self, other: "Effects") -> None:
        self.fits |= other.fits
        self.made |= other.made
        self.reused |= other.reused
        self.copied |= other.copied

    @property
    def n_fits(self) -> int:
        return sum(fits.number for fits in self.fits)

    def __str__(self) -> str:
        if self.fits:  # that all else follows goes without saying
            return plural(self.n_fits, "fit")
        parts = [_products(self.made)] if self.made else []
        if self.reused:
            parts.append(f"uses the stored {_products(self.reused)}")
        if self.copied:
            parts.append(f"copies the {_products(self.copied)} again")
        return "; ".join(parts)


def _products(stages: Collection[str]) -> str:
    *others, last = (product for stage, product in _PRODUCTS.items() if stage in stages)
    return f"{', '.join(others)} and {last}" if others else last


def heading(n_fits: int, made: Collection[str]) -> str:
    """`made` has the later stages that run."""
    if n_fits:
        then = f", then the {_products(made)}" if made else ""
        return f"To train: {plural(n_fits, 'fit')}{then}."
    if made:
        return f"Nothing is retrained. To make: the {_products(made)}."
    return "Nothing is retrained, and nothing is made anew."


def cause_lines(effects: dict[Cause, Effects]) -> list[str]:
    """Causes of one kind share a line. So do files, if they touch the same work."""
    groups: dict[Hashable, list[Cause]] = defaultdict(list)
    for cause in sorted(effects, key=lambda cause: (list(Kind).index(cause.kind), cause.name)):
        own = effects[cause]
        if cause.kind in _NAMED_APART:
            groups[cause.kind, cause.name].append(cause)
        elif cause.kind in _OF_FILES:
            groups[cause.kind, frozenset(own.fits), str(own)].append(cause)
        else:
            groups[cause.kind].append(cause)
    shown = list(groups.values())
    rest: list[list[Cause]] = []
    if len(shown) > _MOST_LINES:
        shown.sort(key=lambda causes: -_joint(causes, effects).n_fits)
        shown, rest = shown[: _MOST_LINES - 1], shown[_MOST_LINES - 1 :]
    lines = [f"  {_wording(causes)} -> {_joint(causes, effects)}" for causes in shown]
    if rest:
        others = _joint([cause for causes in rest for cause in causes], effects)
        lines.append(f"  {len(rest)} more causes -> {others}")
    return lines


def _joint(causes: list[Cause], effects: dict[Cause, Effects]) -> Effects:
    joint = Effects()
    for cause in causes:
        joint.add(effects[cause])
    return joint


def _wording(causes: list[Cause]) -> str:
    """Where the variants of a method give one key several values, none is shown."""
    distinct = dict.fromkeys(cause.name for cause in causes)
    names = first_few(distinct, _MOST_NAMES, " or " if causes[0].kind in _ALTERNATIVES else ", ")
    if causes[0].kind is Kind.POSONLY and len(distinct) > _MOST_NAMES:  # as after an upgrade
        names = f"{len(distinct):,} of its files"
    details = {cause.detail for cause in causes if cause.detail}
    detail = details.pop() if len(details) == 1 else ""
    return causes[0].kind.value.format(names=names, detail=detail)
