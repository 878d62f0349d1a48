"""The rule for replacing an existing file, on a disk or at a URL.

A file is replaced only if the user named it, and only by a finished run with a result. A default
name that is taken gets a numbered suffix instead.
"""

import os
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from memorability.progress import logger
from memorability.storage import remote
from memorability.storage.atomic import write_atomically
from memorability.storage.outputs import get_output_record_path
from memorability.storage.paths import StrPath, is_stream, lock_path
from memorability.storage.urls import is_url, redact_path


@dataclass
class PendingOutput:
    """An output that is being written. The writer sets `has_result` and `is_finished`."""

    path: Path
    has_result: bool = False  # a row that is not an error
    is_finished: bool = True
    is_published: bool = False  # under the requested name


class _OutputRejectedError(Exception):
    """Exits `write_atomically` without replacing its target."""


@contextmanager
def open_pending_output(output: StrPath) -> Iterator[PendingOutput]:
    """Yield a pending output, and publish it as `output` unless that would lose an existing result.

    The rows of an interrupted run then go to NAME-stopped-N.
    """
    location = os.fspath(output)
    try:
        with _write_file_or_url(location) as path:
            pending = PendingOutput(path)
            yield pending

            may_replace = pending.has_result and pending.is_finished
            if not may_replace and _has_data(location):
                _keep_existing_file(location, pending)
                raise _OutputRejectedError
        pending.is_published = True
    except _OutputRejectedError:
        pass


def check_url_is_writable(url: str) -> None:
    """Write and delete a probe object beside `url`."""
    probe_url = f"{url.rpartition('/')[0]}/.probe-{uuid.uuid4().hex}"
    remote.write_bytes(probe_url, b"")
    remote.delete_file(probe_url)


def _add_number_suffix(path: Path, number: int) -> Path:
    """Return NAME.ext for number 1, then NAME-2.ext and so on."""
    return path if number == 1 else path.with_stem(f"{path.stem}-{number}")


@contextmanager
def reserve_paths(
    get_paths: Callable[[int], list[Path]],
    is_taken: Callable[[list[Path]], bool] = lambda paths: any(map(os.path.lexists, paths)),
) -> Iterator[list[Path]]:
    """Yield `get_paths(number)` for the first number, from 1, at which they are not taken.

    The last path is locked during the block, so that a concurrent run takes the next number.
    """
    for number in count(1):
        paths = get_paths(number)
        with ExitStack() as stack:
            try:
                stack.enter_context(lock_path(get_output_record_path(paths[-1]), wait=False))
            except TimeoutError:
                continue
            except OSError:  # the cache is read-only, as in a container image
                pass
            if not is_taken(paths):
                yield paths
                return


def reserve_numbered_paths(paths: Sequence[Path]) -> AbstractContextManager[list[Path]]:
    """Reserve default names as a set, all with the same number."""
    return reserve_paths(lambda number: [_add_number_suffix(path, number) for path in paths])


@contextmanager
def reserve_path(path: Path, is_default_name: bool) -> Iterator[Path]:
    """Yield `path` if the user named it, and otherwise its first free numbered form."""
    if not is_default_name:
        yield path
        return
    with reserve_numbered_paths([path]) as [free_path]:
        yield free_path


@contextmanager
def _write_file_or_url(location: str) -> Iterator[Path]:
    """Yield a temporary path, whose file is renamed or uploaded to `location` on success."""
    if not is_url(location):
        with write_atomically(location) as path:
            yield path
        return

    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "pending")
        yield path
        remote.write_bytes(location, path.read_bytes())


def _has_data(location: str) -> bool:
    """Whether `location` is an existing object, or a regular file that is not empty."""
    if is_url(location):
        return remote.is_file(location)
    return os.path.isfile(location) and not is_stream(location) and os.path.getsize(location) > 0


def _keep_existing_file(location: str, pending: PendingOutput) -> None:
    """Warn that `location` is unchanged, and save any pending rows as NAME-stopped-N."""
    if not pending.has_result:
        logger.warning("Kept %s as it was, since this run has no result.", redact_path(location))
        return

    stem, suffix = os.path.splitext(location)
    candidates = (f"{stem}-stopped-{number}{suffix}" for number in count(1))
    partial_location = next(candidate for candidate in candidates if not _has_data(candidate))
    with _write_file_or_url(partial_location) as path:
        shutil.move(pending.path, path)

    logger.warning(
        "Kept %s as it was. The rows so far are in %s.",
        redact_path(location),
        redact_path(partial_location),
    )
