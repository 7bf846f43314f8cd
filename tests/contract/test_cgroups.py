import pytest

from strandline.contract import cgroups
from strandline.contract.parallel import available_cores
from tests.support import written

SLURM = {
    "self": "0::/slurm/job_7/step_0\n",
    "slurm/memory.max": "9000\n",
    "slurm/job_7/memory.max": "4000\n",
    "slurm/job_7/cpu.max": "50000 100000\n",
    "slurm/job_7/step_0/memory.max": "max\n",
    "slurm/job_7/step_0/cpu.max": "max 100000\n",
    "slurm/job_8/memory.max": "1000\n",
}
# The container sees its own group at the top of the mount, under the name that the host gave it.
DOCKER_VERSION_1 = {
    "self": "4:memory:/docker/abc\n3:cpu,cpuacct:/docker/abc\n0::/\n",
    "memory/memory.limit_in_bytes": "4000\n",
    "cpu,cpuacct/cpu.cfs_quota_us": "50000\n",
    "cpu,cpuacct/cpu.cfs_period_us": "100000\n",
}
UNLIMITED = {"self": "3:cpu:/\n", "cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("files", "memory", "cpu"),
    [(SLURM, 4000, 0.5), (DOCKER_VERSION_1, 4000, 0.5), (UNLIMITED, None, None), ({}, None, None)],
)
def test_the_tightest_limit_of_the_processs_own_groups_counts(tmp_path, monkeypatch, files, memory, cpu):
    for name, content in files.items():
        written(tmp_path, content, name)
    monkeypatch.setattr(cgroups, "MEMBERSHIP", tmp_path / "self")
    monkeypatch.setattr(cgroups, "MOUNT", tmp_path)
    assert (cgroups.memory_limit(), cgroups.cpu_limit()) == (memory, cpu)
    assert not cpu or available_cores() == 1
