"""Reading a container's CPU quota."""

import pytest

from memorability.execution.cores import read_cpu_quota


@pytest.mark.parametrize(
    ("cgroup_files", "expected_core_count"),
    [
        ({"cpu.max": "150000 100000"}, 2),
        ({"cpu.max": "max 100000"}, None),
        ({"cpu/cpu.cfs_quota_us": "300000", "cpu/cpu.cfs_period_us": "100000"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, None),
    ],
)
def test_cpu_quota_is_read_from_cgroup_files(tmp_path, cgroup_files, expected_core_count):
    (tmp_path / "cpu").mkdir()
    for name, text in cgroup_files.items():
        (tmp_path / name).write_text(text + "\n")

    assert read_cpu_quota(tmp_path) == expected_core_count
