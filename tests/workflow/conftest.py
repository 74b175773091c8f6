import pytest
from workspaces import shared_workspace


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    def prepare(workspace):
        # Forks share one hash seed. This run has another, so a key that depends on it shows.
        return workspace.run("--cores", "2", "--config", "cache=cache", fresh=True)

    return shared_workspace(tmp_path_factory, "finished", prepare)


@pytest.fixture
def workspace(finished, tmp_path):
    return finished.copy(tmp_path / "a copy")
