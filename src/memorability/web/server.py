"""Starting the server, and running it until it is stopped."""

import threading
from collections.abc import Iterable
from concurrent.futures import Future, wait
from contextlib import closing, suppress

import uvicorn

from memorability.config import Config
from memorability.errors import MemorabilityError
from memorability.execution.cores import get_default_worker_count
from memorability.model.persistence import ModelLike
from memorability.scoring.records import Score
from memorability.scoring.task import ScoringTask
from memorability.web.app import create_app
from memorability.web.listener import create_listener, format_address
from memorability.web.logs import configure_logging, lifecycle_logger
from memorability.web.options import ServerOptions
from memorability.web.service import Service
from memorability.web.store import open_store
from memorability.web.workers import Workers

_SLOW_START_S = 5  # after this, the operator is told that the model is still loading


def run_server(options: ServerOptions, *, model: ModelLike, config: Config) -> None:
    """Serve until SIGINT or SIGTERM, and then let the requests in progress finish.

    Raises:
        MemorabilityError: The address or the store is unavailable, or the model did not load.
    """
    scoring_task = ScoringTask.from_model(model, config)
    scoring_task.model.manifest.check_predicts_rates()
    worker_count = get_default_worker_count(config)

    with (
        configure_logging(options.log_level),
        create_listener(options.host, options.port) as listener,
        open_store(options.store) as store,
        closing(Workers(scoring_task, worker_count, options.file_timeout_s)) as workers,
    ):
        app = create_app(Service(scoring_task, store, workers), options.limits)
        server_config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,
            timeout_graceful_shutdown=options.shutdown_timeout_s,
        )
        server = uvicorn.Server(server_config)
        address = format_address(options.host, listener)
        monitor_thread = threading.Thread(
            target=_monitor_start, args=(server, workers, address), daemon=True
        )
        monitor_thread.start()
        with suppress(KeyboardInterrupt):  # uvicorn raises the signal again after it has stopped
            server.run([listener])

        _check_warm_up(workers.warm_up_futures)
        lifecycle_logger.info("The server has stopped.")


def _monitor_start(server: uvicorn.Server, workers: Workers, address: str) -> None:
    """Log the server's URL once the model has loaded, or stop the server if loading fails."""
    if wait(workers.warm_up_futures, _SLOW_START_S).not_done:
        lifecycle_logger.info(
            "The model is still loading. The page at %s already accepts files.", address
        )

    if any(map(_get_warm_up_error, workers.warm_up_futures)):
        server.should_exit = True
    if not server.should_exit:
        lifecycle_logger.info("Serving at http://%s (Ctrl-C stops it).", address)


def _check_warm_up(warm_up_futures: Iterable[Future[Score]]) -> None:
    """Raise the error of any finished warm-up."""
    for future in warm_up_futures:
        if future.done() and (message := _get_warm_up_error(future)):
            raise MemorabilityError(message)


def _get_warm_up_error(future: Future[Score]) -> str | None:
    """Wait for a warm-up, and return the reason why the model did not load, if any."""
    if future.cancelled():
        return "Loading the model was cancelled."
    if error := future.exception():
        return str(error)

    # A model that requires captions loads correctly, but gives the test image a permanent error.
    row = future.result()
    return row.message if row.retryable else None
