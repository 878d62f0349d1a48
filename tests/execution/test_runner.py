"""Running tasks in worker processes, and choosing how many to start."""

import ctypes
import os
import subprocess
import sys
from dataclasses import dataclass

import psutil

from memorability.config import Config
from memorability.execution.cores import get_default_worker_count
from memorability.execution.runner import Runner
from memorability.media.source import open_media
from tests.support.paths import SAMPLE_VIDEO


@dataclass(frozen=True)
class UnreliableTask:
    """Crashes or hangs its worker on request, and otherwise returns the worker's process id."""

    def prepare(self, thread_count):
        pass

    def run(self, item, thread_count):
        if item == "crash":
            ctypes.string_at(0)
        if item == "hang":
            ctypes.PyDLL(None).sleep(600)  # holding the GIL, as a decoder might
        return os.getpid()

    def create_error_result(self, item, failure):
        return failure.message


class CoreCountTask(UnreliableTask):
    """Returns the number of cores with which a video is decoded."""

    def run(self, item, thread_count):
        with open_media(SAMPLE_VIDEO, thread_count) as video:
            return video._core_count


def test_last_round_of_items_decodes_on_the_idle_cores():
    assert list(Runner(Config(jobs=2)).map(CoreCountTask(), range(3))) == [1, 1, 2]


def test_hang_or_crash_affects_only_its_item():
    items = ["first", "crash", "second", "hang", "third", "fourth"]
    runner = Runner(Config(jobs=2, timeout_s=1))

    results = dict(zip(items, runner.map(UnreliableTask(), items), strict=True))

    assert "Segmentation fault" in results.pop("crash")
    assert "longer than the limit of 1 s" in results.pop("hang")
    assert not any(psutil.pid_exists(process_id) for process_id in results.values())


def test_default_worker_count_is_capped_on_gpu(monkeypatch):
    monkeypatch.setattr("memorability.execution.cores.count_usable_cores", lambda: 16)
    monkeypatch.setattr("memorability.inference.runtime.get_cuda_error", lambda: "")
    assert get_default_worker_count(Config(device="cuda")) == 4
    assert get_default_worker_count(Config(device="cpu")) == 16


def test_pool_that_is_closed_at_exit_does_not_wait_for_its_lock():
    code = """
from contextlib import closing
from memorability.execution.pool import WorkerPool

def yield_results():
    with closing(WorkerPool()) as pool:
        pool._lock.acquire()  # as by a daemon thread at the moment that the interpreter stops it
        yield

results = yield_results()
next(results)
"""
    assert subprocess.run([sys.executable, "-c", code], timeout=30).returncode == 0
