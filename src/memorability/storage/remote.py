"""Listing, reading and writing files in object storage, or at any other fsspec URL."""

import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from operator import itemgetter
from typing import Any, Literal
from urllib.parse import urlsplit

from memorability.errors import MediaError, MemorabilityError
from memorability.storage.atomic import TEMPORARY_PREFIX
from memorability.storage.filesystems import S3_SCHEMES, call_with_retries, resolve_filesystem
from memorability.storage.suffixes import is_media
from memorability.storage.urls import is_http_url, redact_text

type FileInfo = dict[str, Any]  # as fsspec's `info` returns it

_OBJECT_STORE_SCHEMES = (*S3_SCHEMES, "gs", "gcs", "az", "abfs", "abfss")
_VERSION_KEYS = ("ETag", "etag", "mtime", "LastModified", "Last-Modified", "updated")


def find_media(url: str) -> Iterator[tuple[str, str | None]]:
    """Yield `url` if it is a file, or else each visible media file under it, with its version."""
    if is_http_url(url) or is_media(url.partition("?versionId=")[0]):
        yield url, None
        return

    has_entries = False
    try:
        for relative_path, file_info in _list_files(url):
            has_entries = True
            is_hidden = "/." in f"/{relative_path}"
            if is_media(relative_path) and not is_hidden:
                yield f"{url.rstrip('/')}/{relative_path}", _format_version(file_info)
    except (OSError, MediaError) as error:
        if has_entries:
            message = f"Listing {url} was interrupted: {error}. Run it again."
            raise MemorabilityError(redact_text(message)) from error
        if isinstance(error, OSError) and not isinstance(error, FileNotFoundError):
            _raise_unless_file(url, error)

    if not has_entries:
        yield url, None  # a file with no extension, or else opening it produces the error row


def get_version(url: str) -> str | None:
    try:
        filesystem, path = resolve_filesystem(url)
    except MediaError:
        return None
    return _format_version(call_with_retries(filesystem.info, path))


def list_names(url: str) -> list[str]:
    """Return the sorted names in a directory, or none if it does not exist."""
    with suppress(FileNotFoundError), _open_filesystem(url, "list") as (filesystem, path):
        entries = call_with_retries(filesystem.ls, path, detail=False)
        entry_paths = (entry.rstrip("/") for entry in entries)
        return sorted(entry.rpartition("/")[2] for entry in entry_paths if entry != path)
    return []


def is_file(url: str) -> bool:
    with suppress(FileNotFoundError), _open_filesystem(url, "read") as (filesystem, path):
        return bool(call_with_retries(filesystem.info, path)["type"] == "file")
    return False


def read_bytes(url: str) -> bytes:
    with _open_filesystem(url, "read") as (filesystem, path):
        return bytes(call_with_retries(filesystem.cat_file, path))


def write_bytes(url: str, data: bytes) -> None:
    """Write atomically. An object store does so itself, and elsewhere the file is renamed."""
    with _open_filesystem(url, "write") as (filesystem, path):
        if urlsplit(url).scheme in _OBJECT_STORE_SCHEMES:
            call_with_retries(filesystem.pipe_file, path, data)
            return
        directory = path.rpartition("/")[0]
        temporary_path = f"{directory}/{TEMPORARY_PREFIX}{uuid.uuid4().hex}"
        call_with_retries(filesystem.makedirs, directory, exist_ok=True)
        call_with_retries(filesystem.pipe_file, temporary_path, data)
        call_with_retries(filesystem.mv, temporary_path, path)


def delete_file(url: str) -> None:
    with suppress(FileNotFoundError), _open_filesystem(url, "delete") as (filesystem, path):
        call_with_retries(filesystem.rm_file, path)


@contextmanager
def _open_filesystem(
    url: str, operation: Literal["list", "read", "write", "delete"]
) -> Iterator[tuple[Any, str]]:
    """Name `url` in storage errors. `FileNotFoundError` propagates, except from a write."""
    try:
        yield resolve_filesystem(url)
    except OSError as error:
        is_missing = isinstance(error, FileNotFoundError)
        if is_missing and operation != "write":
            raise
        cause = "its bucket or directory does not exist" if is_missing else error.strerror
        raise MemorabilityError(redact_text(f"Cannot {operation} {url}: {cause}.")) from error


def _format_version(file_info: FileInfo) -> str:
    tags = (file_info[key] for key in _VERSION_KEYS if file_info.get(key))
    return f"{file_info.get('size')}:{next(tags, '')}"


def _raise_unless_file(url: str, listing_error: OSError) -> None:
    """Credentials may allow reading a file but not listing its prefix."""
    filesystem, path = resolve_filesystem(url)
    with suppress(Exception):
        if filesystem.info(path)["type"] == "file":
            return
    message = f"Cannot list {url}: {listing_error.strerror}."
    raise MemorabilityError(redact_text(message)) from listing_error


def _list_files(url: str) -> Iterator[tuple[str, FileInfo]]:
    """Yield every file under `url`, with its relative path, as the listing arrives."""
    filesystem, path = resolve_filesystem(url)
    prefix = path.rstrip("/") + "/"
    list_files = _list_s3_objects if urlsplit(url).scheme in S3_SCHEMES else _walk_directory
    for file_info in list_files(filesystem, prefix):
        if file_info["name"].startswith(prefix):
            yield file_info["name"].removeprefix(prefix), file_info


def _list_s3_objects(filesystem: Any, prefix: str) -> Iterator[FileInfo]:
    """Use S3's pagination, because fsspec would hold a listing of ten million keys in memory."""
    bucket, _, key_prefix = prefix.partition("/")
    request = {"Bucket": bucket, "Prefix": key_prefix}
    while True:
        page = call_with_retries(filesystem.call_s3, "list_objects_v2", **request)
        for entry in page.get("Contents", ()):
            yield {"name": f"{bucket}/{entry['Key']}", "size": entry["Size"], "ETag": entry["ETag"]}
        if not page.get("IsTruncated"):
            return
        request["ContinuationToken"] = page["NextContinuationToken"]


def _walk_directory(filesystem: Any, directory: str) -> Iterator[FileInfo]:
    entries = call_with_retries(filesystem.ls, directory, detail=True)
    for file_info in sorted(entries, key=itemgetter("name")):
        if file_info["type"] != "directory":
            yield file_info
        elif file_info["name"].rstrip("/") != directory.rstrip("/"):
            yield from _walk_directory(filesystem, file_info["name"])
