import os
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

pytestmark = pytest.mark.xdist_group("faults")


@pytest.mark.skipif(
    not os.environ.get("POSONLY_TEST_SLURM"),
    reason="set POSONLY_TEST_SLURM=1, as root and with slurm-wlm and munge installed",
)
def test_a_real_cluster_gives_the_same_scores(finished, tmp_path):
    workspace = finished.copy(tmp_path / "cluster")
    script = Path(__file__).with_name("one_node_slurm.sh")
    output = workspace.run(
        *("--profile", "profiles/slurm", "--slurm-init-seconds-before-status-checks", "2"),
        *("--seconds-between-status-checks", "2", "--config", "results=remote"),
        wrapper=["unshare", "--net", "--uts", "--mount", "bash", str(script)],
    )
    # Two sources, then one group of simulations and one of training jobs.
    assert output.count("has been submitted with SLURM jobid") == 4, output
    assert_frame_equal(workspace.scores("remote"), finished.scores(), check_exact=True)
    assert (workspace.folder / "remote/tiny/report.html").exists()
