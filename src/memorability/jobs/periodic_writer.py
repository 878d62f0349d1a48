"""Saving a job's rows periodically, whether or not new ones arrive."""

import threading
import time
from collections.abc import Callable
from types import TracebackType
from typing import Self

_MIN_INTERVAL_S = 1
_MAX_INTERVAL_S = 300
# The interval grows with the elapsed time, so a crash loses at most this fraction of the work and
# a long job still writes few parts.
_INTERVAL_FRACTION = 0.1


class PeriodicWriter[Row]:
    """A context manager that buffers rows, and passes them to `write_batch` on its own thread.

    Ctrl-C reaches only the main thread, so it cannot interrupt a write.
    """

    def __init__(self, write_batch: Callable[[list[Row]], None], max_batch_size: int) -> None:
        self._write_batch = write_batch
        self._max_batch_size = max_batch_size
        self._pending_rows: list[Row] = []
        self._error: Exception | None = None
        self._flush_requested = threading.Event()
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._write_until_closed, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(
        self,
        error_type: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        self._closed.set()
        self._flush_requested.set()
        self._thread.join()
        if self._error and not error:
            raise self._error

    def add_row(self, row: Row) -> None:
        """Buffer `row`, or raise the error of an earlier write."""
        if self._error:
            raise self._error
        self._pending_rows.append(row)
        if len(self._pending_rows) == self._max_batch_size:
            self._flush_requested.set()

    def _write_until_closed(self) -> None:
        start_s = time.monotonic()
        try:
            while self._pending_rows or not self._closed.is_set():
                if not self._closed.is_set():
                    interval_s = _INTERVAL_FRACTION * (time.monotonic() - start_s)
                    interval_s = min(max(interval_s, _MIN_INTERVAL_S), _MAX_INTERVAL_S)
                    self._flush_requested.wait(interval_s)
                self._flush_requested.clear()

                batch = self._pending_rows.copy()
                self._write_batch(batch)
                del self._pending_rows[: len(batch)]  # rows may have been added during the write
        except Exception as error:
            self._error = error
