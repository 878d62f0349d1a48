"""The `serve` command."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

from memorability.cli import options
from memorability.config import Config
from memorability.errors import require_extra

_BYTES_PER_MEGABYTE = 2**20
_BYTES_PER_GIGABYTE = 2**30


def serve(
    host: Annotated[
        str, Option(help="The address to listen on. There is no authentication.")
    ] = "127.0.0.1",
    port: options.Port = 8000,
    allowed_hosts: Annotated[
        list[str] | None,
        Option("--allow-host", metavar="NAME", help="A DNS name that clients use. Repeatable."),
    ] = None,
    max_upload_mb: Annotated[
        int, Option("--max-upload", metavar="MB", min=1, help="The size limit of one request.")
    ] = 4096,
    max_queued_requests: Annotated[
        int,
        Option(
            "--queue",
            metavar="N",
            min=1,
            help="The number of requests to accept before answering 503.",
        ),
    ] = 32,
    stall_timeout_s: Annotated[
        float,
        Option(
            "--stall",
            metavar="SECONDS",
            min=0.1,
            help="Abort an upload that sends nothing for this long.",
        ),
    ] = 30,
    store_directory: Annotated[
        Path | None,
        Option(
            "--data",
            metavar="DIR",
            file_okay=False,
            help="Where to store comparisons; by default, in your data directory.",
        ),
    ] = None,
    retention_days: Annotated[
        float,
        Option(
            "--keep-days",
            metavar="DAYS",
            min=0,
            help="Keep a comparison this long after its last use.",
        ),
    ] = 7,
    disk_budget_gb: Annotated[
        float, Option("--disk", metavar="GB", min=0, help="Refuse uploads past this total size.")
    ] = 20,
    file_timeout_s: Annotated[
        float | None,
        Option(
            "--timeout",
            metavar="SECONDS",
            min=0.001,
            help="The total time that one file may take; unlimited by default.",
        ),
    ] = None,
    shutdown_timeout_s: Annotated[
        int,
        Option(
            "--shutdown-timeout",
            metavar="SECONDS",
            min=0,
            help="How long requests may take to finish after SIGTERM or Ctrl-C.",
        ),
    ] = 25,  # Kubernetes sends SIGKILL after 30 s
    log_level: Annotated[
        Literal["debug", "info", "warning", "error"] | None,
        Option(
            case_sensitive=False,
            help="Log JSON lines from this level. By default info, or only failures in a terminal.",
        ),
    ] = None,
    model: options.ModelOption = None,
    jobs: options.Jobs = None,
    no_cache: options.NoCache = False,
    device: options.DeviceOption = "auto",
    weights: options.Weights = None,
) -> None:
    """Serve an upload page and an HTTP API.

    \b
    Example:
      memorability serve --port 8000
      curl -F file=@clip.mp4 http://127.0.0.1:8000/v1/score
    """
    require_extra("web", "fastapi", "uvicorn", "python_multipart", "prometheus_client", "structlog")
    from memorability.web.browser_identity import is_loopback
    from memorability.web.options import RequestLimits, ServerOptions, StoreOptions
    from memorability.web.server import run_server

    limits = RequestLimits(
        max_upload_bytes=max_upload_mb * _BYTES_PER_MEGABYTE,
        max_queued_requests=max_queued_requests,
        stall_timeout_s=stall_timeout_s,
        allowed_hosts=(host, *(allowed_hosts or ())),
        is_local_only=is_loopback(host) and not allowed_hosts,
    )
    store_options = StoreOptions(
        directory=store_directory,
        retention_days=retention_days,
        budget_bytes=int(disk_budget_gb * _BYTES_PER_GIGABYTE),
    )
    server_options = ServerOptions(
        host=host,
        port=port,
        limits=limits,
        store=store_options,
        log_level=log_level,
        file_timeout_s=file_timeout_s,
        shutdown_timeout_s=shutdown_timeout_s,
    )
    config = Config(device=device, weights=weights, jobs=jobs, cache=not no_cache)
    run_server(server_options, model=model, config=config)
