"""Local paths: the cache directory, content hashes, locks and streams."""

import hashlib
import os
import re
from contextlib import AbstractContextManager
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

StrPath = str | os.PathLike[str]

_MAX_SYMLINK_DEPTH = 40  # as in Linux
_DESCRIPTOR_DIRECTORY = re.compile(r"/(dev|proc/\d+(/task/\d+)?)/fd")


def get_cache_directory() -> Path:
    return Path(os.environ.get("MEMORABILITY_CACHE") or user_cache_path("memorability"))


def compute_file_hash(path: Path) -> str:
    """Return the file's SHA-256, which is cached until its size or modification time changes."""
    file_stat = path.stat()
    return _compute_cached_hash(path, file_stat.st_size, file_stat.st_mtime_ns)


def lock_path(path: StrPath, *, wait: bool = True) -> AbstractContextManager[object]:
    """Return an inter-process lock, which the system releases if its holder is killed.

    With `wait=False`, entering it raises `TimeoutError` while another process holds it.
    """
    from filelock import FileLock  # 20 ms, and most runs take no lock

    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return FileLock(f"{path}.lock", timeout=-1 if wait else 0)


def get_file_descriptor(path: StrPath) -> int | None:
    """Return the open file descriptor that a path such as /dev/stdout refers to, if any."""
    current_path = os.path.abspath(path)
    for _ in range(_MAX_SYMLINK_DEPTH):
        parent, name = os.path.split(current_path)
        directory = os.path.realpath(parent)
        if _DESCRIPTOR_DIRECTORY.fullmatch(directory) and name.isdigit():
            return int(name)
        if not os.path.islink(current_path):
            break
        current_path = os.path.join(directory, os.readlink(current_path))
    return None


def is_stream(path: StrPath) -> bool:
    """Whether `path` is a pipe, device or descriptor, which is written to and never replaced."""
    return is_pipe_or_device(Path(path)) or get_file_descriptor(path) is not None


def is_pipe_or_device(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


@cache
def _compute_cached_hash(path: Path, size: int, modified_ns: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
