import gc
import os
from pathlib import Path

import pytest

# Tests never download, and the test workers already fill the cores.
os.environ["POSONLY_OFFLINE"] = "1"
for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(name, "1")
# For the workers, as in fork_server.py. Otherwise glibc returns memory, only to fetch it anew.
os.environ.setdefault("MALLOC_MMAP_THRESHOLD_", str(2**23))
os.environ.setdefault("MALLOC_TRIM_THRESHOLD_", str(2**26))
if os.environ.get("POSONLY_DATA"):
    os.environ["POSONLY_DATA"] = str(Path(os.environ["POSONLY_DATA"]).resolve())

# Most objects here last, and each search for garbage among them takes a second.
gc.set_threshold(50_000)

# With the short tests last, the workers finish together and no core is left idle.
SLOW_FIRST = (
    "test_slurm.py",
    "browser/",
    "test_snippets[paper.md]",
    "test_random_edits.py",
    "test_docs.py::test_snippets",
    "workflow/",
    "test_read_only.py",
)


@pytest.fixture(scope="session")
def mirror():
    folder = os.environ.get("POSONLY_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("POSONLY_DATA does not name a mirror of the real data sets")
    return Path(folder)


@pytest.fixture(scope="module", autouse=True)
def _freeze_survivors():
    """statsmodels collects garbage in each correction of p-values, and skips frozen objects."""
    gc.collect()
    gc.freeze()


@pytest.hookimpl(tryfirst=True)  # before -m selects
def pytest_collection_modifyitems(items):
    def place(item):
        slow = (n for n, name in enumerate(SLOW_FIRST) if name in item.nodeid)
        return next(slow, len(SLOW_FIRST))

    items.sort(key=place)
    for item in items:
        if item.path.parent.name == "workflow":  # each of these runs Snakemake
            item.add_marker("slow")


def pytest_collection_finish():
    gc.freeze()
