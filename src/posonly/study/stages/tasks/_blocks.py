"""The tasks of the stages that work through a block of data sets."""

from dataclasses import dataclass

from posonly.study.config import Block

Recipe = dict[str, object]  # `class` and `params`, for `build`


@dataclass(frozen=True)
class BlockTask:
    block: Block
    folds: int


@dataclass(frozen=True)
class SimulateTask(BlockTask):
    seed: int
    prepare: list[Recipe]  # empty unless the block's labelling rule reads the features


@dataclass(frozen=True)
class TrainTask(BlockTask):
    prepare: list[Recipe]
    estimator: Recipe
    supervised: bool = False
    population_param: str | None = None
    predictions: bool = False  # also store each held-out row's score and call
