"""Running calls concurrently, with a bound on the number pending."""

import sys
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any


def submit_bounded[Item](
    submit_item: Callable[[Item], Any],
    items: Iterable[Item],
    get_max_pending: Callable[[], int],
    *,
    ordered: bool = True,
) -> Iterator[tuple[Item, Any]]:
    """Yield each item with its future. Closing the generator cancels the pending futures.

    Args:
        submit_item: Starts the work for one item, and returns a standard or Dask future.
        items: Consumed only as fast as the futures are yielded.
        get_max_pending: Returns the current limit on futures that have not been yielded.
        ordered: Whether to yield in the order of `items`, instead of the order of completion.
    """
    pending: dict[int, tuple[Item, Any]] = {}
    completed_indices: SimpleQueue[int] = SimpleQueue()

    def pop_next_submission() -> tuple[Item, Any]:
        index = next(iter(pending)) if ordered else completed_indices.get()
        return pending.pop(index)

    try:
        for index, item in enumerate(items):
            future = submit_item(item)
            pending[index] = (item, future)
            if not ordered:
                future.add_done_callback(lambda _, index=index: completed_indices.put(index))
            while len(pending) >= get_max_pending() or not completed_indices.empty():
                yield pop_next_submission()
        while pending:
            yield pop_next_submission()
    finally:
        if not sys.is_finalizing():  # a frozen daemon thread may then hold a future's lock
            for _, future in pending.values():
                future.cancel()


def map_on_threads[Item, Result](
    process_item: Callable[[Item], Result],
    items: Iterable[Item],
    thread_count: int,
    max_pending: int,
    *,
    ordered: bool = True,
) -> Generator[tuple[Item, Result]]:
    """Yield each item with its result, computed on daemon threads.

    Ctrl-C can leave a lock of `ThreadPoolExecutor` held, and the process then hangs at exit.
    `queue.Queue` also takes its lock in Python code, so this uses `SimpleQueue` and sentinels
    instead of `Queue.shutdown`.
    """
    work_queue: SimpleQueue[tuple[Item, Future[Result]] | None] = SimpleQueue()

    def process_queue() -> None:
        for item, future in iter(work_queue.get, None):
            if not future.set_running_or_notify_cancel():
                continue
            try:
                future.set_result(process_item(item))
            except Exception as error:
                future.set_exception(error)

    def submit_item(item: Item) -> Future[Result]:
        future: Future[Result] = Future()
        work_queue.put((item, future))
        return future

    for _ in range(thread_count):
        threading.Thread(target=process_queue, daemon=True).start()
    try:
        for item, future in submit_bounded(
            submit_item, items, lambda: max_pending, ordered=ordered
        ):
            yield item, future.result()
    finally:
        for _ in range(thread_count):
            work_queue.put(None)
