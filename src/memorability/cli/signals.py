"""Handling Ctrl-C, and SIGTERM from a batch system in the same way."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def treat_sigterm_as_interrupt() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)


@contextmanager
def defer_interrupt() -> Iterator[None]:
    """Delay the first stop signal until the end of the block. A second one interrupts at once."""
    is_interrupt_pending = False

    def handle_signal(*_: object) -> None:
        nonlocal is_interrupt_pending
        if is_interrupt_pending:
            raise KeyboardInterrupt
        is_interrupt_pending = True

    previous_handlers = {number: signal.signal(number, handle_signal) for number in _STOP_SIGNALS}
    try:
        yield
    finally:
        for number, handler in previous_handlers.items():
            signal.signal(number, handler)
    if is_interrupt_pending:
        raise KeyboardInterrupt
