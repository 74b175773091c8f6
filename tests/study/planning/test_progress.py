from pathlib import Path

import numpy as np

from posonly.study.cache.jobs import Job, Resources, Stored
from posonly.study.planning.causes import Cause, Effects, Fits, Kind, cause_lines
from posonly.study.planning.failures import Failure, failure_lines
from posonly.study.planning.progress import Progress, Step, next_plain_line


def training(seconds, source):
    inputs = {"source": [Stored(Path(source), "")]}
    job = Job("train", "", "", {}, inputs, Path(), resources=Resources(seconds=seconds))
    return Step("stage_train", job)


def test_the_time_left_weighs_jobs_by_cost_and_by_their_sources_pace():
    steps = [training(8, "slow"), training(18, "slow"), training(8, "fast"), training(43, "fast")]
    progress = Progress(steps)
    assert progress.line(5) == "0% done, 0 of 4 jobs, 00:05 gone"
    progress.finish(steps[0], 50)
    progress.finish(steps[2], 10)
    # With start-up, the first took five times its 10 s. So 5 x 20 s are left, and the last's 45 s.
    assert progress.line(60) == "29% done, 2 of 4 jobs, about 02:25 left, 01:00 gone"


def test_progress_never_goes_back_however_wrong_the_estimates_are():
    rng = np.random.default_rng(0)
    steps = [training(rng.uniform(1, 100), str(n % 9)) for n in range(60)] + [Step("mine")]
    progress = Progress(steps)
    shown = []
    for step in steps:
        progress.finish(step, rng.lognormal(0, 3))
        shown.append(int(progress.line(1).partition("%")[0]))
    assert shown == sorted(shown)
    assert shown[-2] < shown[-1] == 100


def test_plain_lines_are_few_and_never_far_apart():
    times = [0]
    while times[-1] < 4 * 3600:
        times.append(next_plain_line(times[-1]))
    assert len(times) <= 17
    assert max(np.diff(times)) == 1800


def test_hundreds_of_failures_take_a_few_lines():
    def failure(n, cause):
        title = f"train m{n}"
        return Failure(
            title, f"FAILED: {title}: At source=s{n}, fold={n}: {cause}\n  To look", "log"
        )

    failures = [failure(n, f"ValueError: {n} rows") for n in range(300)]
    assert failure_lines([failure(0, "KeyError"), *failures]) == [
        "FAILED: train m0: At source=s0, fold=0: ValueError: 0 rows (see log)\n  To look",
        "  299 more jobs failed alike: train m1; train m2 and 297 more",
        "FAILED: train m0: At source=s0, fold=0: KeyError (see log)\n  To look",
    ]


def test_many_causes_take_a_few_lines():
    def touching(job):
        return Effects({Fits(Path(job), frozenset(), 10)})

    ours = {Cause(Kind.POSONLY, f"{n:02}.py"): touching(str(n % 2)) for n in range(40)}
    assert cause_lines(ours) == ["  posonly changed, in 40 of its files -> 20 fits"]
    lines = cause_lines({Cause(Kind.KEY, f"k{n}"): touching(str(n)) for n in range(30)})
    assert len(lines) == 10
    assert lines[-1] == "  21 more causes -> 210 fits"
