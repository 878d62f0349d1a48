"""Limiting the rate of requests, with token buckets that exist only in memory."""

import math
import time
from collections import OrderedDict
from http import HTTPStatus

from starlette.exceptions import HTTPException

_MAX_BUCKET_COUNT = 50_000


class RateLimiter:
    """Allows each key `burst_count` requests at once, and `rate_per_s` on average.

    It is not thread-safe, and so belongs to the event loop.
    """

    def __init__(self, *, rate_per_s: float, burst_count: int) -> None:
        self._interval_s = 1 / rate_per_s
        self._burst_s = burst_count / rate_per_s
        # The time at which each bucket is full again, the least recently used first.
        self._refill_times_s: OrderedDict[int, float] = OrderedDict()

    def check_request(self, key: str) -> None:
        """Count one request, or raise a 429."""
        now_s = time.monotonic()
        key_hash = hash(key)  # keyed for each process, so no address is kept
        refill_time_s = max(self._refill_times_s.get(key_hash, now_s), now_s) + self._interval_s
        if (wait_s := refill_time_s - now_s - self._burst_s) > 0:
            raise HTTPException(
                HTTPStatus.TOO_MANY_REQUESTS,
                "Too many requests. Try again in a moment.",
                headers={"Retry-After": str(math.ceil(wait_s))},
            )

        self._refill_times_s[key_hash] = refill_time_s
        self._refill_times_s.move_to_end(key_hash)
        if len(self._refill_times_s) > _MAX_BUCKET_COUNT:
            self._refill_times_s.popitem(last=False)
