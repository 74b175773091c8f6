"""What earlier runs of a study planned and finished, as its jobs' folders tell it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from posonly._utils.io import from_json, to_json
from posonly.study.cache.jobs import Job, Record
from posonly.study.cache.last_run import LastRun
from posonly.study.config.cells import AxisValue, Coordinates
from posonly.study.planning.edits import Settings, last_used, stored_settings

Axes = frozenset[tuple[str, AxisValue]]  # a cell's, which name it in any release

_CRITERION = re.compile(r"\[select_by=\w+\]|select_by=\w+,|,select_by=\w+")


def axes_key(axes: Coordinates) -> Axes:
    return frozenset(axes.items())


def without_criterion(method: str) -> str:
    """A tuned method's variants are trained as one if only their criterion differs."""
    return _CRITERION.sub("", method)


def method_of(job: Job) -> str:
    """Return that of a training job, whatever its criteria. Other jobs have an empty one."""
    return without_criterion(job.asker.methods[0]) if job.asker else ""


def plain_task(job: Job) -> dict[str, Any]:
    """Return it as it would be read back from the job's file."""
    return job.task if isinstance(job.task, dict) else from_json(to_json(job.task))


class Extent(NamedTuple):
    """The data sets of a simulating or training job."""

    cells: dict[Axes, dict[str, Any]]
    replicates: range

    @classmethod
    def of(cls, task: dict[str, Any]) -> "Extent":
        block = task["block"]
        cells = {axes_key(cell["axes"]): cell for cell in block["cells"]}
        return cls(cells, range(block["start"], block["stop"]))

    def overlaps(self, other: "Extent") -> bool:
        shares_cells = not self.cells.keys().isdisjoint(other.cells)
        return shares_cells and not set(self.replicates).isdisjoint(other.replicates)


class Earlier:
    """The folder of a job that an earlier run planned. It may be empty or gone."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.job = Job.find(folder)

    @cached_property
    def record(self) -> Record | None:
        return Record.read(self.folder) if self.job else None

    @cached_property
    def extent(self) -> Extent | None:
        return Extent.of(plain_task(self.job)) if self.job else None

    @cached_property
    def settings(self) -> Settings | None:
        return stored_settings(self.folder)

    @property
    def was_lost(self) -> bool:
        """Has a job without a record lost it, rather than never finished?"""
        return self.job is None or self.job.usage.exists()

    @property
    def failed(self) -> bool:
        return self.job is not None and self.job.failure.exists()


class Group(NamedTuple):
    replicates: range
    trainings: list[Path]  # between them, they have those of several cells


class Scoring:
    """Which training jobs a scoring job takes each method's fits from."""

    def __init__(self, score: Job, history: "History") -> None:
        task = plain_task(score)
        self.folder = score.folder
        self.groups: dict[tuple[str, Axes], list[Group]] = defaultdict(list)
        self.replicates: dict[Axes, int] = defaultdict(int)
        cells = {id: axes_key(axes) for id, axes in task["cells"].items()}
        self.trainings = [history.folder_of(stored.path) for stored in score.inputs["counts"]]
        for written in task["groups"]:
            trainings = [self.trainings[number] for number in written["inputs"]]
            group = Group(range(written["start"], written["stop"]), trainings)
            method = without_criterion(written["method"])
            for axes in map(cells.__getitem__, written["cell_ids"]):
                self.groups[method, axes].append(group)
                self.replicates[axes] = max(self.replicates[axes], written["stop"])
        self.methods = {method for method, _ in self.groups}


class History:
    """Each folder is read once, and only when it is asked for."""

    def __init__(self, stages: Path) -> None:
        self._stages = stages
        self.at = cache(Earlier)
        self.folders = cache(self._folders)
        self._scoring = cache(self._read_scoring)

    def folder_of(self, output: Path) -> Path:
        """Return where the job with this output is now. The results may have been moved."""
        depth = 4 if output.name == "counts.parquet" else 3  # a training job's has its method too
        return self._stages.joinpath(*output.parent.parts[-depth:])

    def scorings(self, study: str) -> Iterator[Scoring]:
        """The latest comes first."""
        return filter(None, map(self._scoring, self.folders(study, "score")))

    def _folders(self, study: str, stage: str) -> list[Path]:
        """The last run's comes first, and then the others as they were last used."""
        directory = self._stages / stage / study
        folders = sorted(filter(Path.is_dir, directory.glob("*.*")), key=last_used, reverse=True)
        run = LastRun.find(self._stages.with_name(study))
        if run and stage in run.jobs:
            folders.insert(0, directory / Path(run.jobs[stage]).name)
        return list(dict.fromkeys(folders))

    def _read_scoring(self, folder: Path) -> Scoring | None:
        score = self.at(folder).job
        try:
            return Scoring(score, self) if score else None
        except (KeyError, TypeError):  # another release wrote it
            return None
