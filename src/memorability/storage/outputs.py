"""Checking output paths before any work, and locking them against other runs."""

import hashlib
import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from memorability.errors import Message, UsageError
from memorability.storage.paths import StrPath, get_cache_directory, is_stream, lock_path

_URL_AS_PATH = re.compile(r"[a-z][a-z0-9+]+:/", re.IGNORECASE)  # Path collapses "//" to "/"
_WRITE_PERMISSION_BITS = 0o222
_DIGEST_LENGTH = 32


def check_outputs(
    outputs: Iterable[StrPath | None],
    inputs: Iterable[StrPath | None] = (),
    directories: Iterable[StrPath | None] = (),
) -> None:
    """Raise `UsageError` for an output that is not writable, is an input or is another output.

    Links and alternative spellings of a path are resolved. None is ignored in every argument.

    Args:
        outputs: The output files.
        inputs: The input files. They are iterated only if an output already exists, so this may be
            a long, lazy iterable.
        directories: The output directories.
    """
    file_paths = [Path(path) for path in outputs if path is not None]
    directory_paths = [Path(path) for path in directories if path is not None]
    for path in (*file_paths, *directory_paths):
        _check_writable(path, is_directory=path not in file_paths)

    regular_paths = [path for path in file_paths if not is_stream(path)]
    _check_distinct(regular_paths, directory_paths)
    _check_not_inputs(file_paths, inputs)


def get_output_record_path(output: Path) -> Path:
    """Return the path in the cache that holds the lock and the owner of `output`."""
    return get_cache_directory() / "outputs" / _compute_digest(str(_canonicalize_path(output)))


@contextmanager
def lock_output(
    output: Path, owner: str, refusal: Message, across_machines: bool = False
) -> Iterator[None]:
    """Prevent runs with different owners from writing one file, concurrently or in turn.

    Args:
        output: The file to lock.
        owner: Identifies the run. The same owner may write the file again.
        refusal: The message of the `UsageError` for any other owner.
        across_machines: Record the owner beside `output` instead of in the cache. Such a run may
            also replace a file that has no recorded owner, because the user named that file.
    """
    if is_stream(output):
        yield
        return

    if across_machines:
        resolved_output = output.resolve()
        record_path = resolved_output.with_name(f".{resolved_output.name}.owner")
    else:
        record_path = get_output_record_path(output)
    owner_digest = _compute_digest(owner)

    with ExitStack() as stack:
        try:
            stack.enter_context(lock_path(record_path, wait=False))
            if record_path.exists():
                may_replace = record_path.read_text() == owner_digest
            else:
                may_replace = across_machines
            if output.exists() and not may_replace:
                raise UsageError(refusal)
            record_path.write_text(owner_digest)
        except TimeoutError:
            raise UsageError(refusal) from None
        except OSError:  # the cache is read-only, as in a container image
            if output.exists():
                raise UsageError(refusal) from None
        yield


def _check_writable(path: Path, *, is_directory: bool) -> None:
    if _URL_AS_PATH.match(path.as_posix()):
        raise UsageError("An output cannot be a URL. Name a local file or directory.")
    if not is_directory and is_stream(path):
        return

    expected_type = "directory" if is_directory else "file"
    has_expected_type = path.is_dir() if is_directory else path.is_file()
    if path.exists() and not has_expected_type:
        raise UsageError(
            f"{path} exists, and is not a {expected_type}. Name a {expected_type} to write to."
        )
    if path.is_file() and _is_read_only(path):
        raise UsageError(f"{path} is read-only. Choose another name, or make it writable.")

    resolved_path = Path(os.path.realpath(path))
    ancestors = [resolved_path, *resolved_path.parents] if is_directory else resolved_path.parents
    parent = next((ancestor for ancestor in ancestors if ancestor.exists()), resolved_path)
    if not parent.is_dir():
        raise UsageError(f"Cannot write {path}: {parent} is not a directory.")
    if not os.access(parent, os.W_OK):
        raise UsageError(f"Cannot write {path}: {parent} is read-only.")


def _is_read_only(path: Path) -> bool:
    """The mode is checked too, because `os.access` always succeeds for root."""
    return not (path.stat().st_mode & _WRITE_PERMISSION_BITS and os.access(path, os.W_OK))


def _check_distinct(file_paths: list[Path], directory_paths: list[Path]) -> None:
    used_paths = set(map(_canonicalize_path, directory_paths))
    for path in (*file_paths, *directory_paths):
        used_paths.update(_canonicalize_path(path).parents)

    for path in file_paths:
        canonical_path = _canonicalize_path(path)
        if canonical_path in used_paths:
            raise UsageError(f"Two outputs would be written to {path}. Give each its own name.")
        used_paths.add(canonical_path)


def _check_not_inputs(file_paths: list[Path], inputs: Iterable[StrPath | None]) -> None:
    existing_outputs = {_get_file_id(path): path for path in file_paths if path.is_file()}
    if not existing_outputs:
        return
    for input_path in inputs:
        if not (input_path and os.path.isfile(input_path)):
            continue
        if output := existing_outputs.get(_get_file_id(input_path)):
            raise UsageError(f"{output} is an input and would be overwritten. Choose another name.")


def _canonicalize_path(path: Path) -> Path:
    resolved_path = os.path.realpath(path)
    if sys.platform in ("win32", "darwin"):  # their file systems ignore case
        resolved_path = unicodedata.normalize("NFC", resolved_path).casefold()
    return Path(resolved_path)


def _get_file_id(path: StrPath) -> tuple[int, int] | Path:
    """The device and inode, or the canonical path on a file system without inodes."""
    file_stat = os.stat(path)
    if not file_stat.st_ino:
        return _canonicalize_path(Path(path))
    return file_stat.st_dev, file_stat.st_ino


def _compute_digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:_DIGEST_LENGTH]
