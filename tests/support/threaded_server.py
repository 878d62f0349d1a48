"""Running a `socketserver` server on a background thread."""

import threading
from contextlib import contextmanager

_SHUTDOWN_POLL_INTERVAL_S = 0.02


@contextmanager
def serve_in_thread(server):
    """Yield `server` while it handles requests, then stop and close it."""
    with server:
        threading.Thread(
            target=server.serve_forever, args=[_SHUTDOWN_POLL_INTERVAL_S], daemon=True
        ).start()
        try:
            yield server
        finally:
            server.shutdown()
