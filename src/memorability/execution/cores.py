"""The number of cores and worker processes that a run may use."""

import math
import os
from pathlib import Path

from memorability.config import Config
from memorability.inference.runtime import Runtime

_DEFAULT_MAX_GPU_WORKERS = 4  # each takes over 1 GB of GPU memory
_CGROUP_DIRECTORY = Path("/sys/fs/cgroup")
# The files that hold the quota and then the period.
_CGROUP_V2_FILES = ("cpu.max",)
_CGROUP_V1_FILES = ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")


def count_usable_cores() -> int:
    """Count the cores that the CPU affinity and any container quota allow."""
    core_count = os.process_cpu_count() or 1
    return min(core_count, read_cpu_quota() or core_count)


def read_cpu_quota(cgroup_directory: Path = _CGROUP_DIRECTORY) -> int | None:
    """Return the container's CPU limit in whole cores, or None if it has no limit."""
    for file_names in (_CGROUP_V2_FILES, _CGROUP_V1_FILES):
        try:
            text = " ".join((cgroup_directory / name).read_text() for name in file_names)
            quota_us, period_us = map(int, text.split())
        except OSError, ValueError:  # version 2 writes "max" for no limit
            continue
        if quota_us > 0:  # version 1 writes -1 for no limit
            return math.ceil(quota_us / period_us)
    return None


def get_core_count(config: Config) -> int:
    return config.jobs or count_usable_cores()


def get_default_worker_count(config: Config) -> int:
    """Return the number of worker processes to start if there is an item for each."""
    if config.jobs is None and Runtime.from_config(config).uses_gpu:
        return min(count_usable_cores(), _DEFAULT_MAX_GPU_WORKERS)
    return get_core_count(config)
