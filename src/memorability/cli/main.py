"""The entry point of the `memorability` command: process setup, and errors as exit codes."""

import gc
import io
import logging
import os
import sys

from memorability.cli.messages import StderrHandler
from memorability.cli.signals import treat_sigterm_as_interrupt
from memorability.errors import MemorabilityError, UsageError
from memorability.execution.failures import classify_error
from memorability.progress import logger
from memorability.worker import configure_pillow, start_spare_worker

_GC_THRESHOLD = 100_000  # allocations; saves 1 s of 3 on a log of 500,000 trials
_SHARED_MODULES = ("memorability.scoring.score_many",)
# FFmpeg is not among them: it is imported for the first video, while the encoder is loading.
_WORKER_MODULES = ("memorability.scoring.analysis", "memorability.features.siglip", "onnxruntime")
_FAILURE_EXIT_CODE = 1
_USAGE_EXIT_CODE = 2


def main() -> None:
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")
    if sys.argv[1:2] == ["score"]:
        start_spare_worker(_SHARED_MODULES, _WORKER_MODULES)

    gc.set_threshold(_GC_THRESHOLD)  # after a fork, because a worker's garbage holds frames
    from memorability.cli.app import app  # takes 20 ms, so the worker is started first

    _configure_output()
    configure_pillow()
    treat_sigterm_as_interrupt()

    try:
        app(prog_name="memorability")
    except Exception as error:
        if os.environ.get("MEMORABILITY_TRACEBACK"):
            raise
        _log_error(error)
        sys.exit(_USAGE_EXIT_CODE if isinstance(error, UsageError) else _FAILURE_EXIT_CODE)
    finally:
        gc.freeze()  # the interpreter then exits without collecting every module


def _configure_output() -> None:
    """Write UTF-8 to standard output, and log messages to standard error."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    logger.addHandler(StderrHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False


def _log_error(error: Exception) -> None:
    if isinstance(error, MemorabilityError | OSError):
        logger.error("Error: %s", error)
    else:
        logger.error("Error: %s", classify_error(error).message)
