"""The tasks of the stages that make one study's results."""

from dataclasses import dataclass
from typing import Literal

from posonly.study.config import Block
from posonly.study.report import TableStyle, View
from posonly.study.statistics import Analysis


@dataclass(frozen=True)
class MetricTask:
    call: str
    needs: Literal["calls", "counts"]
    params: dict[str, object]


@dataclass(frozen=True)
class ScoreGroup:
    """Some replicates of one method on one source: a row group of the scores."""

    method: str
    cell_ids: list[str]
    start: int
    stop: int
    inputs: list[int]  # which of the job's counts have these, perhaps among others


@dataclass(frozen=True)
class ScoreTask:
    groups: list[ScoreGroup]
    metrics: dict[str, MetricTask]
    predictions: bool


@dataclass(frozen=True)
class PresentTask:
    """For the tables, the figures and the report."""

    view: View
    analysis: Analysis
    style: TableStyle | None = None  # only the tables have one


@dataclass(frozen=True)
class PseudoFTask:
    blocks: list[Block]  # what to take from each of the job's simulations
    training_priors: list[float]
