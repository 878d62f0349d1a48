"""Running a task on Dask workers."""

import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from itertools import islice
from typing import Any

from distributed import Client, KilledWorker
from distributed.client import FutureCancelledError

from memorability.config import Config
from memorability.errors import Failure, MemorabilityError
from memorability.execution.concurrency import submit_bounded
from memorability.execution.pool import Task, WorkerPool
from memorability.progress import logger

_CONNECT_TIMEOUT_S = 10
_PENDING_BATCHES_PER_THREAD = 4
_MAX_BATCH_SIZE = 16
_BATCH_GROWTH_INTERVAL = 50  # items sent per worker thread before the batch size grows by one
_THREAD_COUNT_MAX_AGE_S = 2


def run_on_cluster[Item, Result](
    task: Task[Item, Result], items: Iterator[Item], config: Config, *, ordered: bool
) -> Iterator[tuple[Item, Result]]:
    """Yield each item with its result, computed on the cluster of `config.client`."""
    with _open_client(config.client) as client:
        capacity = _ClusterCapacity(client)
        # The task holds the model, so it is sent once and each batch refers to it.
        task_future = client.submit(_TaskProvider(task), pure=False)

        def submit_batch(batch: list[Item]) -> Any:
            return client.submit(_BatchCall(batch, config.timeout_s), task_future, pure=False)

        def get_max_pending() -> int:
            return _PENDING_BATCHES_PER_THREAD * capacity.get_thread_count()

        batches = _split_into_batches(items, capacity)
        submissions = submit_bounded(submit_batch, batches, get_max_pending, ordered=ordered)
        for batch, future in submissions:
            yield from zip(batch, _wait_for_results(task, batch, future), strict=True)


class _ClusterCapacity:
    """The number of tasks that the cluster can run at once, as workers join and leave."""

    def __init__(self, client: Any) -> None:
        self._client = client
        self._refresh_thread_count()
        if not self._thread_count:
            logger.warning("The scheduler has no workers yet. Waiting for one.")

    def get_thread_count(self) -> int:
        if time.monotonic() - self._refresh_time_s > _THREAD_COUNT_MAX_AGE_S:
            self._refresh_thread_count()
        return max(1, self._thread_count)

    def _refresh_thread_count(self) -> None:
        self._thread_count: int = sum(self._client.nthreads().values())
        self._refresh_time_s = time.monotonic()


class _TaskProvider:
    """A Dask callable that returns the task, which stores it on the cluster."""

    __name__ = "memorability-task"  # the prefix of its Dask key

    def __init__(self, task: Task[Any, Any]) -> None:
        self._task = task

    def __call__(self) -> Task[Any, Any]:
        return self._task


class _BatchCall:
    """A Dask callable that runs a task on a batch.

    The items are an attribute, because Dask would treat paths among its arguments as task keys.
    """

    __name__ = "memorability"  # the prefix of its Dask key

    def __init__(self, items: list[Any], timeout_s: float) -> None:
        self._items = items
        self._timeout_s = timeout_s

    def __call__(self, task: Task[Any, Any]) -> list[Any]:
        return [_get_worker_pool().run(task, item, self._timeout_s) for item in self._items]


def _open_client(client_or_address: Any) -> AbstractContextManager[Any]:
    """Connect to a scheduler address. A caller's `Client` is used as it is, and left open."""
    if not isinstance(client_or_address, str):
        return nullcontext(client_or_address)
    try:
        return Client(client_or_address, timeout=_CONNECT_TIMEOUT_S, set_as_default=False)
    except (OSError, ValueError) as error:
        raise MemorabilityError(
            f"Cannot connect to the Dask scheduler at {client_or_address}: {error}"
        ) from None


def _split_into_batches[Item](
    items: Iterator[Item], capacity: _ClusterCapacity
) -> Iterator[list[Item]]:
    """Yield growing batches: small ones balance a short job, large ones reduce scheduler load."""
    sent_count = 0
    while True:
        growth = sent_count // (_BATCH_GROWTH_INTERVAL * capacity.get_thread_count())
        batch = list(islice(items, min(1 + growth, _MAX_BATCH_SIZE)))
        if not batch:
            return
        sent_count += len(batch)
        yield batch


def _wait_for_results[Item, Result](
    task: Task[Item, Result], batch: list[Item], future: Any
) -> list[Result]:
    try:
        results: list[Result] = future.result()
    except KilledWorker:
        failure = Failure("crashed", "Its cluster workers kept dying.")
        return [task.create_error_result(item, failure) for item in batch]
    except FutureCancelledError as error:
        raise MemorabilityError(
            "The connection to the Dask scheduler was lost. Run the job again."
        ) from error
    return results


@cache
def _get_worker_pool() -> WorkerPool:
    """Return this Dask worker's child processes, which isolate it from a file's crash."""
    return WorkerPool()
