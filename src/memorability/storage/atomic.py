"""Writing a file or directory so that a reader sees all of it or none of it."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from memorability.storage.paths import StrPath, get_file_descriptor, is_pipe_or_device

TEMPORARY_PREFIX = ".draft-"  # hidden, and known to the code that cleans up after a killed run


@contextmanager
def write_atomically(target: StrPath, staging_directory: Path | None = None) -> Iterator[Path]:
    """Yield a temporary path. On success, the file or directory created there becomes `target`.

    A replaced target keeps its mode and owner. A pipe, device or descriptor is written to instead.

    Args:
        target: The final path.
        staging_directory: Where to create the temporary path, instead of beside `target`. It then
            has no extension, so that a recursive glob cannot match it.
    """
    target = Path(target)
    if is_pipe_or_device(target):
        yield target
        return

    descriptor = get_file_descriptor(target)
    if descriptor is not None:
        with tempfile.TemporaryDirectory() as temporary_directory:
            temporary_path = Path(temporary_directory, target.name)
            yield temporary_path
            _copy_to_descriptor(temporary_path, descriptor)
        return

    temporary_name = "pending" if staging_directory else target.name
    target = target.resolve()
    parent = staging_directory or target.parent
    parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(
        prefix=TEMPORARY_PREFIX, dir=parent, ignore_cleanup_errors=True
    ) as temporary_directory:
        temporary_path = Path(temporary_directory, temporary_name)
        yield temporary_path
        _replace_target(target, temporary_path)


def _copy_to_descriptor(path: Path, descriptor: int) -> None:
    """Reopening the descriptor by name would truncate a file that the shell opened to append."""
    with path.open("rb") as source, open(descriptor, "wb", closefd=False) as destination:
        shutil.copyfileobj(source, destination)


def _replace_target(target: Path, temporary_path: Path) -> None:
    if temporary_path.is_file():
        with temporary_path.open("r+b") as file:
            os.fsync(file.fileno())
    if target.exists():
        _copy_permissions(target, temporary_path)

    if not (temporary_path.is_dir() and target.is_dir()):
        temporary_path.replace(target)
        return

    # A rename cannot replace a directory that has files in it.
    backup_path = temporary_path.with_name(f"{temporary_path.name}.replaced")
    target.rename(backup_path)
    try:
        temporary_path.rename(target)
    except BaseException:
        backup_path.rename(target)
        raise


def _copy_permissions(source: Path, destination: Path) -> None:
    if sys.platform != "win32":
        source_stat = source.stat()
        with suppress(PermissionError):  # only root may change the owner, so the group goes first
            os.chown(destination, -1, source_stat.st_gid)
            os.chown(destination, source_stat.st_uid, -1)
    with suppress(PermissionError):  # some network drives have no modes
        shutil.copymode(source, destination)
