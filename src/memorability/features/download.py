"""Downloading from the Hugging Face hub: whole files, or resumable byte ranges."""

import sys
from collections.abc import Iterator
from functools import cache
from http import HTTPStatus
from pathlib import Path
from typing import BinaryIO, NamedTuple

import huggingface_hub as hub  # it imports its submodules on first use

from memorability.errors import ModelError, Parameter
from memorability.progress import track_progress
from memorability.storage.paths import compute_file_hash, lock_path

_PARTIAL_SUFFIX = ".partial"
_REQUEST_TIMEOUT_S = 60
# The hub's five retries then take 9 s without a network. It does not cap a rate-limit delay.
_MAX_BACKOFF_S = 2
_BYTES_PER_MB = 1_000_000


class HubFile(NamedTuple):
    """A file in a repository on the hub. A `revision` of None is the default branch."""

    repository: str
    name: str
    revision: str | None = None


@cache
def download_file(hub_file: HubFile, *, force: bool = False) -> Path:
    """Return a whole file from the hub's cache. A cached, pinned revision needs no network."""
    try:
        path = hub.hf_hub_download(
            hub_file.repository, hub_file.name, revision=hub_file.revision, force_download=force
        )
    except Exception as error:  # the hub propagates the errors of its HTTP library
        raise _convert_request_error(hub_file, error) from error
    return Path(path)


def find_cached_file(hub_file: HubFile) -> Path | None:
    """Return the whole file, if any program has already put it in the hub's cache."""
    path = hub.try_to_load_from_cache(
        hub_file.repository, hub_file.name, revision=hub_file.revision
    )
    return Path(path) if isinstance(path, str) else None


def download_range(hub_file: HubFile, byte_range: range, sha256: str) -> Path:
    """Return a verified file that holds only `byte_range`. An interrupted download is resumed."""
    path = _get_range_directory() / sha256
    partial_path = path.with_suffix(_PARTIAL_SUFFIX)
    with lock_path(path):
        if path.is_file() and compute_file_hash(path) == sha256:
            return path

        # The bytes from an earlier run may be the corrupt ones, so they get a second attempt.
        attempt_count = 2 if partial_path.exists() else 1
        for _ in range(attempt_count):
            _complete_partial_file(partial_path, hub_file, byte_range)
            if compute_file_hash(partial_path) == sha256:
                return partial_path.replace(path)
            partial_path.unlink()
    raise _create_download_error(hub_file, "its checksum is wrong")


def get_partial_download_size() -> int:
    """Return the number of bytes on disk from unfinished range downloads."""
    try:
        partial_paths = _get_range_directory().glob(f"*{_PARTIAL_SUFFIX}")
        return sum(path.stat().st_size for path in partial_paths)
    except OSError:
        return 0


def _get_range_directory() -> Path:
    return hub.cached_assets_path("memorability")


def _complete_partial_file(partial_path: Path, hub_file: HubFile, byte_range: range) -> None:
    """Append the missing bytes, resuming an interrupted response as long as it added some."""
    with partial_path.open("ab") as file:
        while missing_range := byte_range[file.tell() :]:
            previous_size = file.tell()
            try:
                _append_range(file, hub_file, missing_range)
            except ModelError:
                if file.tell() == previous_size:
                    raise


def _append_range(file: BinaryIO, hub_file: HubFile, byte_range: range) -> None:
    if hub.constants.HF_HUB_OFFLINE:
        raise _create_download_error(hub_file, "HF_HUB_OFFLINE is set")

    size_mb = round(len(byte_range) / _BYTES_PER_MB)
    if size_mb > 0:
        print(f"Downloading {size_mb:,} MB of {hub_file.repository}.", file=sys.stderr)

    initial_size = file.tell()

    def get_progress_mb(_: bytes) -> int:
        return (file.tell() - initial_size) // _BYTES_PER_MB

    chunks = _stream_range(hub_file, byte_range)
    for chunk in track_progress(chunks, "Downloading", size_mb, get_progress_mb):
        file.write(chunk)


def _stream_range(hub_file: HubFile, byte_range: range) -> Iterator[bytes]:
    """Yield all of `byte_range` from one response, or raise `ModelError`.

    `http_stream_backoff` retries connection errors, server errors and rate limits. `HfFileSystem`
    does too, but it takes the whole file for the range if a mirror ignores the Range header, and
    it requires the hub's metadata API in addition to the file's URL.
    """
    url = hub.hf_hub_url(hub_file.repository, hub_file.name, revision=hub_file.revision)
    headers = hub.utils.build_hf_headers()  # type: ignore[attr-defined]
    headers["Range"] = f"bytes={byte_range.start}-{byte_range.stop - 1}"
    headers["Accept-Encoding"] = "identity"

    try:
        with hub.utils.http_stream_backoff(  # type: ignore[attr-defined]
            "GET",
            url,
            headers=headers,
            follow_redirects=True,
            timeout=_REQUEST_TIMEOUT_S,
            max_wait_time=_MAX_BACKOFF_S,
        ) as response:
            response.raise_for_status()
            is_partial = response.status_code == HTTPStatus.PARTIAL_CONTENT
            offset = byte_range.start if is_partial else 0
            for chunk in response.iter_bytes():
                yield chunk[max(0, byte_range.start - offset) : byte_range.stop - offset]
                offset += len(chunk)
                if offset >= byte_range.stop:
                    return
    except Exception as error:  # the hub propagates the errors of its HTTP library
        raise _convert_request_error(hub_file, error) from error
    raise _create_download_error(hub_file, "the response was truncated")


def _convert_request_error(hub_file: HubFile, error: Exception) -> ModelError:
    response = getattr(error, "response", None)
    status = getattr(response, "status_code", None)
    cause = f"HTTP {status}" if status else type(error).__name__
    if status == HTTPStatus.TOO_MANY_REQUESTS:
        remedy = "The hub limits the rate of requests: wait, or set HF_TOKEN,"
        return _create_download_error(hub_file, cause, remedy)
    return _create_download_error(hub_file, cause)


def _create_download_error(
    hub_file: HubFile, cause: str, remedy: str = "Check the connection"
) -> ModelError:
    return ModelError(
        t"Cannot download {hub_file.name} of {hub_file.repository} ({cause}). {remedy} and "
        t"run it again, or pass a directory that holds the file as {Parameter('weights')}."
    )
