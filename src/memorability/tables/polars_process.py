"""Calling Polars safely after a fork.

Its thread pool does not survive a fork, and any call then hangs. In such a process, the decorated
functions run in a worker process instead.
"""

import os
import sys
import threading
from collections.abc import Callable
from functools import wraps

from memorability.worker import MAX_TIMEOUT_S, Worker


class _ForkState:
    def __init__(self) -> None:
        self.has_unusable_thread_pool = False
        self.worker: Worker | None = None
        self.lock = threading.Lock()

    def reset_after_fork(self) -> None:
        self.has_unusable_thread_pool = "polars" in sys.modules
        self.worker = None
        self.lock = threading.Lock()


_state = _ForkState()
if sys.platform != "win32":
    os.register_at_fork(after_in_child=_state.reset_after_fork)


def make_fork_safe[*Arguments, Result](
    function: Callable[[*Arguments], Result],
) -> Callable[[*Arguments], Result]:
    """Decorate a module-level function whose arguments and result are not Polars frames."""

    @wraps(function)
    def call_function(*arguments: *Arguments) -> Result:
        if not _state.has_unusable_thread_pool:
            return function(*arguments)
        with _state.lock:
            if not (_state.worker and _state.worker.is_alive):
                _state.worker = Worker()
            return _state.worker.call(call_function, *arguments, timeout_s=MAX_TIMEOUT_S)

    return call_function
