from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from posonly.datasets.sampling import CaseControl
from posonly.study.cache.jobs import Job, Resources, Stored
from posonly.study.config.cells import Block, Cell
from posonly.study.config.load import read_config
from posonly.study.planning.blocks import cover, train_task
from posonly.study.planning.checks import check_method, needs_check
from posonly.study.planning.planner import allowed_mem_mb, allowed_minutes, batches_of

CELLS = [Cell({"prior": n / 10}, CaseControl(10, 10, n / 10)) for n in range(1, 6)]


def job(name, seconds, source="a", **needs):
    inputs = {"source": [Stored(Path(source), "")]}
    return Job(
        "train", name, "", {}, inputs, Path(name), resources=Resources(seconds=seconds, **needs)
    )


def test_only_new_cells_and_replicates_get_new_blocks():
    stored = Block(CELLS[:2], 0, 3)
    blocks = cover(Block(CELLS[1:3], 0, 7), [stored], most_replicates=5)
    new = [Block(CELLS[2:3], 0, 5), Block(CELLS[1:2], 3, 5), Block(CELLS[1:3], 5, 7)]
    assert len(blocks) == 4
    assert all(block in blocks for block in [stored, *new])


@pytest.mark.parametrize("seed", range(30))
def test_blocks_hold_each_wanted_data_set_once_and_are_then_kept(seed):
    rng = np.random.default_rng(seed)

    def random_block():
        cells = [CELLS[n] for n in rng.choice(5, rng.integers(1, 5), replace=False)]
        return Block(cells, *sorted(map(int, rng.choice(9, 2, replace=False))))

    wanted = random_block()
    stored = sorted((random_block() for _ in range(4)), key=len, reverse=True)
    blocks = cover(wanted, stored, most_replicates=4)
    held = Counter((c.id, r) for block in blocks for c, r in block.within(wanted).datasets())
    assert held == Counter((cell.id, replicate) for cell, replicate in wanted.datasets())
    assert cover(wanted, sorted(stored + blocks, key=len, reverse=True), 4) == blocks


def test_short_jobs_with_the_same_needs_are_batched_until_they_are_worth_queueing():
    short = [job(f"short-{n}", 28) for n in range(5)]  # 30 s with the start-up
    wide = [job(f"wide-{n}", 1, threads=4, mem_mb=3000) for n in range(2)]
    batches = list(batches_of([*short, job("long", 100), *wide], minutes=1, root=Path("none")))
    assert [members for _, members in batches] == [short[:2], short[2:], wide]
    assert [batch.resources for batch, _ in batches] == [
        Resources(1, 1000, 60),
        Resources(1, 1000, 90),
        Resources(4, 3000, 6),
    ]


def test_a_retry_asks_for_more():
    ten_minutes = job("a", 600, mem_mb=700)
    assert [allowed_minutes(ten_minutes, attempt) for attempt in (1, 2, 3)] == [45, 135, 405]
    assert [allowed_mem_mb(ten_minutes, attempt) for attempt in (1, 2, 3)] == [700, 1400, 2800]


def test_only_methods_that_pass_the_check_are_spared_it():
    config = read_config(None, {"method_definitions": {"pnb": {"params": {"prior": 2}}}}, [])
    methods = config.method_definitions
    spared = [name for name in methods if not needs_check(methods[name])]
    assert {"ptan", "auto", "upu", "snob-mc-double"} <= set(spared)
    assert {"pnb", "bbe"}.isdisjoint(spared)
    for name in spared:
        task = train_task("magic", methods[name], [], config.studies["calvo"], config)
        check_method(name, task, ["f1"], config)
