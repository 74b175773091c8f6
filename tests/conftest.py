import os
from pathlib import Path

import pytest

# Tests never download, and the test workers already fill the cores.
os.environ["POSONLY_OFFLINE"] = "1"
for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(name, "1")
if os.environ.get("POSONLY_DATA"):
    os.environ["POSONLY_DATA"] = str(Path(os.environ["POSONLY_DATA"]).resolve())


@pytest.fixture(scope="session")
def mirror():
    folder = os.environ.get("POSONLY_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("POSONLY_DATA does not name a mirror of the real data sets")
    return Path(folder)
