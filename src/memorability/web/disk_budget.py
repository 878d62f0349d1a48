"""Counting uploads against the disk budget while they arrive, before they are stored."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from fastapi import HTTPException, status

from memorability.web.store import StoreFullError

# A form of this size is parsed in memory, and may hold a file that is stored already.
_UNCOUNTED_BYTES = 2**20


class DiskBudget:
    """The disk space that the requests in progress have reserved."""

    def __init__(self, get_free_bytes: Callable[[], int]) -> None:
        self._get_free_bytes = get_free_bytes
        self._reserved_bytes = 0

    @asynccontextmanager
    async def open_reservation(self) -> AsyncIterator[Callable[[int], None]]:
        """Yield a function that grows one request's reservation to a size, or raises a 507."""
        free_bytes = await asyncio.to_thread(self._get_free_bytes)
        request_bytes = 0

        def reserve_bytes(body_bytes: int) -> None:
            nonlocal request_bytes
            extra_bytes = body_bytes - _UNCOUNTED_BYTES - request_bytes
            if extra_bytes <= 0:
                return
            if self._reserved_bytes + extra_bytes > free_bytes:
                raise HTTPException(status.HTTP_507_INSUFFICIENT_STORAGE, str(StoreFullError()))
            self._reserved_bytes += extra_bytes
            request_bytes += extra_bytes

        try:
            yield reserve_bytes
        finally:
            self._reserved_bytes -= request_bytes
