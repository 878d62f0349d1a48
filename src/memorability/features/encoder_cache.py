"""The cache of ONNX encoders that were built from pretrained weights."""

import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import xxhash

from memorability.errors import ModelError
from memorability.storage.atomic import write_atomically
from memorability.storage.paths import get_cache_directory, lock_path

GRAPH_NAME = "graph.onnx"  # in each encoder's directory

_CHECKSUM_NAME = "checksum"
_ENCODER_FILE_PATTERN = "[!.]*.*"  # excludes hidden files and the checksum
_CHUNK_BYTES = 2**18


def get_or_build_encoder(name: str, write_files: Callable[[Path], None]) -> Path:
    """Return the verified directory of an encoder.

    If it is missing or damaged, one process calls `write_files` on an empty directory while the
    others wait.
    """
    directory = get_cache_directory() / "encoders" / name
    if _is_intact(directory):
        return directory

    try:
        with lock_path(directory):
            if not _is_intact(directory):  # another process may have built it in the meantime
                _build_encoder(directory, write_files)
    except OSError as error:
        raise ModelError(
            f"Cannot prepare the {name} encoder ({error}). MEMORABILITY_CACHE and HF_HOME must "
            "be writable directories with free space."
        ) from error
    return directory


def _build_encoder(directory: Path, write_files: Callable[[Path], None]) -> None:
    reason = "The cached one is damaged." if directory.exists() else "This happens once."
    print(f"Preparing the {directory.name} encoder. {reason}", file=sys.stderr)

    build_directory = directory.with_name(f"{directory.name}.building")
    shutil.rmtree(build_directory, ignore_errors=True)  # a killed build may have left it
    build_directory.mkdir()
    write_files(build_directory)
    (build_directory / _CHECKSUM_NAME).write_bytes(_compute_checksum(build_directory))

    with write_atomically(directory) as temporary_path:
        build_directory.rename(temporary_path)


def _is_intact(directory: Path) -> bool:
    try:
        return (directory / _CHECKSUM_NAME).read_bytes() == _compute_checksum(directory)
    except OSError:
        return False


def _compute_checksum(directory: Path) -> bytes:
    """Hash the files with XXH3, which is fast enough to verify every byte at every start."""
    digest = xxhash.xxh3_128()
    for path in sorted(directory.glob(_ENCODER_FILE_PATTERN)):
        with path.open("rb", buffering=0) as file:
            while chunk := file.read(_CHUNK_BYTES):
                digest.update(chunk)
    return digest.hexdigest().encode()
