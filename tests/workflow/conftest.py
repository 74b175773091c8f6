import pytest
from workspaces import Workspace


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    workspace = Workspace.create(tmp_path_factory.mktemp("finished"))
    workspace.output = workspace.run("--cores", "2", "--config", "cache=cache")
    return workspace


@pytest.fixture
def workspace(finished, tmp_path):
    return finished.copy(tmp_path / "a copy")
