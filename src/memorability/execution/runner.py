"""Running a task over a stream of items in parallel, with bounded memory."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from itertools import batched, chain, islice
from typing import NamedTuple

from memorability.config import Config
from memorability.errors import Failure
from memorability.execution.concurrency import map_on_threads
from memorability.execution.cores import get_core_count, get_default_worker_count
from memorability.execution.pool import Task, WorkerPool
from memorability.media.decoding.spare_cores import spare_core_count

_PENDING_ITEMS_PER_WORKER = 16  # so that one slow file does not leave the other workers idle


@dataclass(frozen=True)
class Runner:
    """Runs tasks in local worker processes, or on the Dask cluster of `config.client`."""

    config: Config = field(default_factory=Config)

    def map[Item, Result](
        self, task: Task[Item, Result], items: Iterable[Item]
    ) -> Generator[Result]:
        """Yield the result of each item, in order."""
        with closing(self.map_with_items(task, items)) as pairs:
            for _, result in pairs:
                yield result

    def map_with_items[Item, Result](
        self, task: Task[Item, Result], items: Iterable[Item], *, ordered: bool = True
    ) -> Generator[tuple[Item, Result]]:
        """Yield each item with its result. Unless `ordered`, a slow item delays no other."""
        uses_cluster = self.config.client is not None

        # Read ahead, so that no worker is started without an item.
        lookahead_count = 1 if uses_cluster else get_default_worker_count(self.config)
        remaining_items = iter(items)
        first_items = list(islice(remaining_items, lookahead_count))
        if not first_items:
            return
        all_items = chain(first_items, remaining_items)

        if uses_cluster:
            from memorability.execution.cluster import run_on_cluster  # requires the cluster extra

            yield from run_on_cluster(task, all_items, self.config, ordered=ordered)
        else:
            yield from self._run_locally(task, all_items, len(first_items), ordered=ordered)

    def _run_locally[Item, Result](
        self, task: Task[Item, Result], items: Iterator[Item], worker_count: int, *, ordered: bool
    ) -> Iterator[tuple[Item, Result]]:
        # One thread per worker is fastest. With few items, the workers divide the spare cores.
        core_count = get_core_count(self.config)
        threads_per_worker = core_count // worker_count
        assignments = _assign_cores(items, worker_count, core_count)
        max_pending = _PENDING_ITEMS_PER_WORKER * worker_count
        with closing(WorkerPool(threads_per_worker)) as pool:
            run_item = partial(pool.run, _AssignedTask(task), timeout_s=self.config.timeout_s)
            results = map_on_threads(
                run_item, assignments, worker_count, max_pending, ordered=ordered
            )
            with closing(results):
                for assignment, result in results:
                    yield assignment.item, result


class _Assignment[Item](NamedTuple):
    item: Item
    core_count: int


@dataclass(frozen=True)
class _AssignedTask[Item, Result]:
    """Runs `task`, and lets its video decoders use all the cores that are assigned to an item."""

    task: Task[Item, Result]

    def prepare(self, thread_count: int) -> None:
        self.task.prepare(thread_count)

    def run(self, assignment: _Assignment[Item], thread_count: int) -> Result:
        with spare_core_count.set(assignment.core_count - thread_count):
            return self.task.run(assignment.item, thread_count)

    def create_error_result(self, assignment: _Assignment[Item], failure: Failure) -> Result:
        return self.task.create_error_result(assignment.item, failure)


def _assign_cores[Item](
    items: Iterable[Item], worker_count: int, core_count: int
) -> Iterator[_Assignment[Item]]:
    """Divide the cores within each round of items, so that a short last round leaves none idle."""
    for round_items in batched(items, worker_count, strict=False):
        for item in round_items:
            yield _Assignment(item, core_count // len(round_items))
