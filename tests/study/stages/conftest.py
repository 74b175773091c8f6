import json
import shutil
from pathlib import Path

import pytest
from in_process import run_stages

SINGLE_SAMPLE = {"labelling": {"rule": "random", "share": 0.25}}


@pytest.fixture
def study(tmp_path, monkeypatch):
    """Run methods of probes.py on one of its sources, and return the scores."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(Path(__file__).with_name("probes.py"), tmp_path)

    def run(methods, cells=SINGLE_SAMPLE, source=None, top=None, **keys):
        source = {"kind": "function", "call": "probes.py:rows"} | (source or {})
        # With a long `seconds_per_fit`, no untimed first fit is written down.
        entries = {
            name: entry | {"class": f"probes.py:{entry.get('class', 'Probe')}"}
            for name, entry in methods.items()
        }
        entries = {name: entry | {"seconds_per_fit": 5} for name, entry in entries.items()}
        listed = cells if isinstance(cells, list) else [cells]
        cells = [{"sources": "own", **entry} for entry in listed]
        it = {"cells": cells, "methods": list(methods), "replicates": 1, "folds": 4} | keys
        settings = {"source_definitions": {"own": source}, "method_definitions": entries}
        scores, jobs = run_stages(settings | {"studies": {"it": it}} | (top or {}))
        run.trained = [job for job in jobs if job.stage == "train"]
        run.jobs = jobs
        return scores

    return run


@pytest.fixture
def notes():
    """What the probes wrote down, of one kind."""

    def read(kind):
        lines = Path("calls.jsonl").read_text().splitlines()
        return [values for values in map(json.loads, lines) if values["kind"] == kind]

    return read
