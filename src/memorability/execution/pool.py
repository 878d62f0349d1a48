"""The `Task` protocol, and a pool of worker processes that runs tasks."""

import sys
import threading
from typing import Any, Protocol, cast

from memorability.errors import Failure, MemorabilityError
from memorability.worker import Worker, WorkerLostError, acquire_worker

_PREPARE_TIMEOUT_S = 3600.0  # includes the download of the weights, which is resumable

_current_task: Task[Any, Any]  # set in each worker process by `_install_task`


class Task[Item, Result](Protocol):
    """A computation to run on each item. It must be picklable, and comparable with `==`.

    A worker receives the task once, and after that only the items.
    """

    def prepare(self, thread_count: int, /) -> None:
        """Download and load the model, with a longer timeout. An error stops the whole run."""

    def run(self, item: Item, thread_count: int, /) -> Result:
        """Process one item in a worker process."""

    def create_error_result(self, item: Item, failure: Failure, /) -> Result:
        """Return the result for an item that timed out or crashed its worker."""


class WorkerPool:
    """Assigns a worker process to each calling thread, and replaces workers that exit."""

    def __init__(self, threads_per_worker: int = 1) -> None:
        self._threads_per_worker = threads_per_worker
        self._lock = threading.Lock()
        self._idle_workers: list[Worker] = []
        self._task_by_worker: dict[Worker, Task[Any, Any] | None] = {}
        self._is_closed = False

    def run[Item, Result](
        self,
        task: Task[Item, Result],
        item: Item,
        timeout_s: float,
        total_timeout_s: float | None = None,
    ) -> Result:
        """Run `task` on `item` in a worker. A crash or timeout gives the task's error result."""
        worker = self._take_worker()
        try:
            if self._task_by_worker[worker] != task:
                self._prepare_worker(worker, task)
            result = worker.call(
                _run_task,
                item,
                self._threads_per_worker,
                timeout_s=timeout_s,
                total_timeout_s=total_timeout_s,
            )
            return cast(Result, result)
        except WorkerLostError as error:
            return task.create_error_result(item, error.failure)
        finally:
            self._idle_workers.append(worker)

    def close(self) -> None:
        # At exit, a daemon thread may be frozen with the lock held. Workers end with their parent.
        if sys.is_finalizing():
            return
        with self._lock:
            self._is_closed = True
            for worker in self._task_by_worker:
                worker.close()

    def _take_worker(self) -> Worker:
        """Return an idle worker that is still alive, or else a new one."""
        with self._lock:
            if self._is_closed:
                raise MemorabilityError("The run was stopped.")

            while self._idle_workers:
                worker = self._idle_workers.pop()
                if worker.is_alive:
                    return worker
                worker.close()
                del self._task_by_worker[worker]

            worker = acquire_worker()
            self._task_by_worker[worker] = None
            return worker

    def _prepare_worker(self, worker: Worker, task: Task[Any, Any]) -> None:
        self._task_by_worker[worker] = None  # in case the preparation fails
        try:
            worker.call(_install_task, task, self._threads_per_worker, timeout_s=_PREPARE_TIMEOUT_S)
        except WorkerLostError as error:
            raise MemorabilityError(f"The model did not load. {error.failure.message}") from None
        self._task_by_worker[worker] = task


def _install_task(task: Task[Any, Any], thread_count: int) -> None:
    global _current_task
    _current_task = task
    task.prepare(thread_count)


def _run_task(item: Any, thread_count: int) -> Any:
    return _current_task.run(item, thread_count)
