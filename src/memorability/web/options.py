"""The options of the server."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, kw_only=True)
class RequestLimits:
    """Which requests the server accepts.

    Attributes:
        max_upload_bytes: The largest request body.
        max_queued_requests: The number of requests for work to accept before answering 503.
        stall_timeout_s: How long an upload may send nothing.
        allowed_hosts: The accepted `Host` names, besides localhost and IP addresses.
        is_local_only: Whether the server listens on loopback alone, with no other allowed name.
    """

    max_upload_bytes: int
    max_queued_requests: int
    stall_timeout_s: float
    allowed_hosts: tuple[str, ...]
    is_local_only: bool = False


@dataclass(frozen=True, kw_only=True)
class StoreOptions:
    """Where comparisons are stored, and for how long.

    Attributes:
        directory: The store's root. None selects one in the user's data directory.
        retention_days: How long a comparison is kept after its last use.
        budget_bytes: The total size past which uploads are refused.
    """

    directory: Path | None
    retention_days: float
    budget_bytes: int


@dataclass(frozen=True, kw_only=True)
class ServerOptions:
    """The settings of one server.

    Attributes:
        host, port: The listening address. Port 0 selects any free port.
        log_level: The lowest level to log. None selects a default for a terminal or a log file.
        file_timeout_s: The total time that a worker may spend on one file. None is unlimited.
        shutdown_timeout_s: How long the requests in progress may take after a stop signal.
    """

    host: str
    port: int
    limits: RequestLimits
    store: StoreOptions
    log_level: str | None
    file_timeout_s: float | None
    shutdown_timeout_s: int
