"""A child process that calls functions for its parent, and is killed if a call hangs.

It is a plain subprocess rather than a `multiprocessing.Process`, so the caller's script needs no
`if __name__ == "__main__"` guard, and a daemonic process such as a Dask worker can start one.
"""

import gc
import math
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from importlib import import_module
from multiprocessing import connection
from queue import SimpleQueue
from typing import Any, NoReturn, cast

from PIL import Image

from memorability.errors import Failure
from memorability.progress import progress_listeners

MAX_TIMEOUT_S = 2_000_000  # the longest timeout that poll() accepts

_HEARTBEAT = b""
_HEARTBEAT_INTERVAL_S = 0.05
_SIGKILL_RETURN_CODE = -9
_STANDARD_STREAM_COUNT = 3
_WORKER_ENVIRONMENT = {
    # The runner allocates the cores, so libraries must not start their own threads.
    "OPENBLAS_NUM_THREADS": "1",
    "TOKENIZERS_PARALLELISM": "false",
    "ORT_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "TRANSFORMERS_VERBOSITY": "error",  # otherwise it lists the unused layers of each checkpoint
}

_spare_workers: list[Worker] = []


class WorkerLostError(Exception):
    """The worker process timed out or crashed."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


class Worker:
    """The parent's handle on one child process, which imports `preloaded_modules` as it starts.

    With `use_fork`, which requires `_can_fork()`, the child also has the parent's modules.
    """

    def __init__(self, *preloaded_modules: str, use_fork: bool = False) -> None:
        # A pipe rather than stdin: on Windows, a thread that reads stdin deadlocks NumPy's import.
        self._connection, child_connection = connection.Pipe()
        start_process = _fork_process if use_fork else _spawn_process
        with child_connection:
            self._process = start_process(child_connection.fileno(), preloaded_modules)

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    def call[Result](
        self,
        function: Callable[..., Result],
        *args: Any,
        timeout_s: float,
        total_timeout_s: float | None = None,
    ) -> Result:
        """Call `function` in the process.

        `timeout_s` restarts whenever it signals progress, and `total_timeout_s` does not.
        """
        request = pickle.dumps((function, args))
        try:
            self._connection.send_bytes(request)
            reply = self._receive_reply(timeout_s, total_timeout_s or math.inf)
        except EOFError, OSError:
            self.close()
            raise WorkerLostError(_create_crash_failure(self._process.wait())) from None

        error, result = pickle.loads(reply)
        if error:
            raise error
        return cast(Result, result)

    def close(self) -> None:
        """Kill the process. A call in progress on another thread then fails."""
        self._process.kill()
        self._process.wait()

    def _receive_reply(self, timeout_s: float, total_timeout_s: float) -> bytes:
        deadline_s = time.monotonic() + total_timeout_s
        cause = f"It took longer than the limit of {total_timeout_s:g} s."
        while (remaining_s := deadline_s - time.monotonic()) > 0:
            if self._connection.poll(min(timeout_s, remaining_s, MAX_TIMEOUT_S)):
                message = self._connection.recv_bytes()
                if message != _HEARTBEAT:
                    return message
            elif timeout_s < remaining_s:
                cause = f"It made no progress for longer than the limit of {timeout_s:g} s."
                break
        self.close()
        raise WorkerLostError(Failure("timeout", cause))


class _ForkedProcess:
    """Calls `target` in a child process, and has the methods of `Popen` that `Worker` uses."""

    def __init__(self, target: Callable[[], object], descriptor: int) -> None:
        self._return_code: int | None = None
        self._lock = threading.Lock()  # once the child is reaped, its id may be reused
        self._process_id = os.fork()
        if self._process_id == 0:
            _run_forked_child(target, descriptor)

    def poll(self) -> int | None:
        return self._reap_child(os.WNOHANG)

    def wait(self) -> int:
        return cast(int, self._reap_child(0))

    def kill(self) -> None:
        with self._lock, suppress(ProcessLookupError):
            if self._return_code is None:
                os.kill(self._process_id, signal.SIGKILL)

    def _reap_child(self, options: int) -> int | None:
        with self._lock:
            if self._return_code is None:
                try:
                    process_id, status = os.waitpid(self._process_id, options)
                except ChildProcessError:  # SIGCHLD is ignored, so the status is lost
                    process_id, status = self._process_id, 0
                if process_id:
                    self._return_code = os.waitstatus_to_exitcode(status)
            return self._return_code


def start_spare_worker(shared_modules: Sequence[str], worker_modules: Sequence[str]) -> None:
    """Start a worker ahead of `acquire_worker`, so that its imports overlap with the parent's.

    Args:
        shared_modules: The modules that both processes need. If the worker can be forked, they
            are imported only once.
        worker_modules: The modules that only the worker needs.
    """
    if _can_fork():
        _preload_modules(shared_modules)
    _spare_workers.append(Worker(*shared_modules, *worker_modules, use_fork=_can_fork()))


def acquire_worker() -> Worker:
    return _spare_workers.pop() if _spare_workers else Worker()


def configure_pillow() -> None:
    """Change Pillow's process-wide settings. Only the command and its workers may call this."""
    Image.MAX_IMAGE_PIXELS = None  # the media package enforces its own limit
    warnings.filterwarnings("ignore", module="PIL")  # about metadata that viewers also ignore


def _spawn_process(handle: int, preloaded_modules: Sequence[str]) -> subprocess.Popen[bytes]:
    python_path = os.pathsep.join(filter(None, sys.path))
    return subprocess.Popen(
        [sys.executable, "-P", "-m", __name__, str(handle), *preloaded_modules],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        env=os.environ | _WORKER_ENVIRONMENT | {"PYTHONPATH": python_path},
        **_get_popen_options(handle),
    )


def _can_fork() -> bool:
    """Return whether this process has only one thread, and so no lock that a child would inherit.

    On macOS, system libraries make forking unsafe even then.
    """
    if sys.platform != "linux" or "numpy" in sys.modules:  # NumPy has read its thread settings
        return False
    with suppress(OSError):
        return len(os.listdir("/proc/self/task")) == 1
    return False


def _run_forked_child(target: Callable[[], object], descriptor: int) -> NoReturn:
    """Isolate the child as `_spawn_process` does. It must not return to the parent's stack."""
    try:
        os.setsid()
        null_descriptor = os.open(os.devnull, os.O_RDWR)
        os.dup2(null_descriptor, 0)
        os.dup2(null_descriptor, 1)
        os.closerange(_STANDARD_STREAM_COUNT, descriptor)
        os.closerange(descriptor + 1, os.sysconf("SC_OPEN_MAX"))
        target()
        os._exit(0)
    except Exception:
        traceback.print_exc()
    finally:
        os._exit(1)


def _fork_process(handle: int, preloaded_modules: Sequence[str]) -> _ForkedProcess:
    def run_worker() -> None:
        os.environ.update(_WORKER_ENVIRONMENT)
        _serve_requests(handle, preloaded_modules)

    return _ForkedProcess(run_worker, handle)


def _get_popen_options(handle: int) -> dict[str, Any]:
    """Pass `handle` to the child, and isolate it from Ctrl-C, which the parent handles."""
    if sys.platform != "win32":
        return {"pass_fds": [handle], "start_new_session": True}
    os.set_handle_inheritable(handle, True)
    return {
        "startupinfo": subprocess.STARTUPINFO(lpAttributeList={"handle_list": [handle]}),
        "creationflags": subprocess.CREATE_NEW_PROCESS_GROUP,
    }


def _create_crash_failure(return_code: int) -> Failure:
    is_signal = -signal.NSIG < return_code < 0
    cause = signal.strsignal(-return_code) if is_signal else f"exit status {return_code}"
    hint = ", as when the machine runs out of memory" if return_code == _SIGKILL_RETURN_CODE else ""
    return Failure("crashed", f"The worker process ended ({cause}){hint}.")


def _serve_requests(handle: int, preloaded_modules: Sequence[str]) -> None:
    """The child's main loop."""
    if sys.platform == "win32":
        parent_connection = connection.PipeConnection(handle)
    else:
        parent_connection = connection.Connection(handle)
    requests: SimpleQueue[bytes] = SimpleQueue()
    send_lock = threading.Lock()
    last_heartbeat_s = 0.0

    def receive_requests() -> None:
        try:
            while True:
                requests.put(parent_connection.recv_bytes())
        finally:
            os._exit(0)  # the parent has exited or was killed

    def send_heartbeat() -> None:
        nonlocal last_heartbeat_s
        if time.monotonic() - last_heartbeat_s > _HEARTBEAT_INTERVAL_S:
            last_heartbeat_s = time.monotonic()
            with send_lock:
                parent_connection.send_bytes(_HEARTBEAT)

    progress_listeners.append(send_heartbeat)
    threading.Thread(target=receive_requests, daemon=True).start()
    configure_pillow()
    _preload_modules(preloaded_modules)

    while True:
        reply = _handle_request(requests.get())
        with send_lock:
            parent_connection.send(reply)


def _preload_modules(module_names: Sequence[str]) -> None:
    """Import the modules without garbage collection, which saves 30 ms of a cold start."""
    gc.disable()
    for module_name in module_names:
        import_module(module_name)
    gc.freeze()  # later collections skip these long-lived objects
    gc.enable()


def _handle_request(request: bytes) -> tuple[Exception | None, Any]:
    try:
        function, args = pickle.loads(request)
        return None, function(*args)
    except Exception as error:  # re-raised in the parent
        return error, None


if __name__ == "__main__":
    _serve_requests(int(sys.argv[1]), sys.argv[2:])
