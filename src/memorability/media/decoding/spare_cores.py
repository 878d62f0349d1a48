"""The idle cores that a worker may use for decoding, beyond its own thread count.

They are not added to that count, because an encoder is loaded again for each thread count.
"""

from contextvars import ContextVar

spare_core_count: ContextVar[int] = ContextVar("spare_core_count", default=0)
