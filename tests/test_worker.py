"""The spare worker, which is forked if that is safe. Each test needs a new parent process."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks the worker")

PREAMBLE = """import os, sys, threading, time
from memorability.worker import WorkerLostError, acquire_worker, start_spare_worker

def start_worker():
    start_spare_worker(["json"], ["csv"])
    return acquire_worker()

def evaluate_in(worker, expression):
    return worker.call(eval, expression, {}, timeout_s=60)
"""


def run_parent(code):
    """Return the lines of output. It hangs if a worker outlives the parent, and holds stderr."""
    command = [sys.executable, "-c", PREAMBLE + code]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60, check=False)
    assert result.stderr == ""
    return result.stdout.splitlines()


@pytest.mark.parametrize(
    ("setup", "is_forked"),
    [("", True), ("threading.Thread(target=time.sleep, args=[60], daemon=True).start()", False)],
)
def test_spare_worker_is_isolated_and_forked_only_without_threads(setup, is_forked):
    code = f"""{setup}
import colorsys
descriptor = os.dup2(2, 99)
worker = start_worker()
print(evaluate_in(worker, "'colorsys' in __import__('sys').modules"))
print(evaluate_in(worker, "print('discarded', flush=True)"))
print(worker.call(os.getenv, "OPENBLAS_NUM_THREADS", timeout_s=60))
print(worker.call(os.getsid, 0, timeout_s=60) == os.getsid(0))
print(worker.call(os.path.exists, f"/proc/self/fd/{{descriptor}}", timeout_s=60))"""

    assert run_parent(code) == [str(is_forked), "None", "1", "False", "False"]


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [("time.sleep, 60, timeout_s=0.1", "no progress"), ("os._exit, 3, timeout_s=60", "status 3")],
)
def test_forked_worker_reports_timeout_or_crash(arguments, expected_message):
    code = f"""worker = start_worker()
try:
    worker.call({arguments})
except WorkerLostError as error:
    print(error.failure.message)
print(worker.is_alive)"""

    message, is_alive = run_parent(code)

    assert expected_message in message
    assert is_alive == "False"
