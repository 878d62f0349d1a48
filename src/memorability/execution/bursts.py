"""Splitting a stream of items at its pauses, such as those of paths read from a pipe."""

import threading
from collections.abc import Iterable, Iterator

_MAX_BATCH_SIZE = 1000
_BATCH_FILL_TIMEOUT_S = 0.05


def split_into_bursts[Item](items: Iterable[Item], idle_s: float) -> Iterator[Iterator[list[Item]]]:
    """Yield bursts of batches. A burst ends when no item arrives for `idle_s` seconds.

    The caller must exhaust each burst before it requests the next.
    """
    reader = _BatchReader(items)

    def read_burst(batch: list[Item]) -> Iterator[list[Item]]:
        while batch:
            yield batch
            batch = reader.take_batch(timeout_s=idle_s)

    try:
        while first_batch := reader.take_batch(timeout_s=None):
            yield read_burst(first_batch)
        if reader.error:
            raise reader.error
    finally:
        reader.close()


class _BatchReader[Item]:
    """Reads items on a thread, so that waiting for one can time out.

    The thread pauses once a batch is full, until the next is requested. Two busy threads would
    contend for the GIL at every system call, which triples the cost of an item.

    Attributes:
        error: The exception that ended the iteration, if any.
    """

    def __init__(self, items: Iterable[Item]) -> None:
        self.error: Exception | None = None
        self._batch: list[Item] = []
        self._state_changed = threading.Condition()
        self._is_paused = False
        self._is_finished = False
        threading.Thread(target=self._read_items, args=[items], daemon=True).start()

    def take_batch(self, timeout_s: float | None) -> list[Item]:
        """Return the items read so far: none after the last, or if `timeout_s` passes first."""
        with self._state_changed:
            self._is_paused = len(self._batch) >= _MAX_BATCH_SIZE
            self._state_changed.notify_all()

            self._state_changed.wait_for(lambda: self._batch or self._is_finished, timeout_s)
            self._state_changed.wait_for(
                lambda: self._is_paused or self._is_finished, _BATCH_FILL_TIMEOUT_S
            )

            batch = self._batch
            self._batch = []
            return batch

    def close(self) -> None:
        with self._state_changed:
            self._is_finished = True
            self._state_changed.notify_all()

    def _read_items(self, items: Iterable[Item]) -> None:
        try:
            for item in items:
                with self._state_changed:
                    self._batch.append(item)
                    self._is_paused = len(self._batch) >= _MAX_BATCH_SIZE
                    if self._is_paused or len(self._batch) == 1:
                        self._state_changed.notify_all()

                    while self._is_paused and not self._is_finished:
                        self._state_changed.wait()
                    if self._is_finished:
                        return
        except Exception as error:
            self.error = error
        finally:
            self.close()
