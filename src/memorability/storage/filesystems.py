"""Connecting to fsspec file systems, and retrying their calls."""

import errno
import time
from collections.abc import Callable
from http import HTTPStatus
from string import punctuation
from typing import Any
from urllib.parse import quote, urlsplit

from memorability.errors import MediaError

S3_SCHEMES = ("s3", "s3a")

_RETRY_DELAYS_S = (0.25, 1.0, 3.0)
_HTTP_READ_TIMEOUT_S = 120
_DENIED_STATUSES = (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN)
_NOT_FOUND_STATUSES = (HTTPStatus.NOT_FOUND, HTTPStatus.GONE)
# Quoting any other character would invalidate the signature of a signed URL.
_UNQUOTED_CHARACTERS = punctuation.replace('"', "")


class RangesIgnoredError(Exception):
    """A web server answered a range request with the whole file."""


def resolve_filesystem(url: str) -> tuple[Any, str]:
    """Return the fsspec file system of `url`, and the path within it."""
    import fsspec  # about 50 ms, which local files do not need

    try:
        scheme = urlsplit(url).scheme
        if scheme in ("http", "https"):
            filesystem = fsspec.filesystem(scheme, encoded=True, get_client=_create_http_client)
            path = quote(url, safe=_UNQUOTED_CHARACTERS)
        elif scheme in S3_SCHEMES:  # a key may contain "::", which url_to_fs reads as a URL chain
            filesystem = fsspec.filesystem(scheme, version_aware="?versionId=" in url)
            path = url.partition("://")[2]
        else:
            filesystem, path = fsspec.core.url_to_fs(url)
    except (ValueError, ImportError) as error:
        raise MediaError(f"This kind of URL cannot be read: {error}", "storage") from None
    filesystem.invalidate_cache()  # a long-lived worker must not use stale listings
    return filesystem, path


def call_with_retries[Result](function: Callable[..., Result], *args: Any, **kwargs: Any) -> Result:
    """Call a file system method, retrying transient errors. Any last error becomes an `OSError`."""
    delays_s = iter(_RETRY_DELAYS_S)
    while True:
        try:
            return function(*args, **kwargs)
        except Exception as error:
            # The HTTP file system wraps every failure in FileNotFoundError, so the cause decides.
            cause = error.__cause__ or error
            _raise_if_permanent(error, cause)
            delay_s = next(delays_s, None)
            if delay_s is None:
                raise OSError(errno.EIO, f"{type(cause).__name__}: {cause}") from cause
        time.sleep(delay_s)


def _raise_if_permanent(error: Exception, cause: BaseException) -> None:
    if isinstance(error, ValueError) and "range requests" in str(error):
        raise RangesIgnoredError from error

    status = getattr(cause, "status", None)
    if status in _DENIED_STATUSES or isinstance(error, PermissionError):
        raise PermissionError(errno.EACCES, str(cause)) from error

    has_response = isinstance(cause, FileNotFoundError) or hasattr(cause, "response")
    if status in _NOT_FOUND_STATUSES or (isinstance(error, FileNotFoundError) and has_response):
        raise FileNotFoundError(errno.ENOENT, "No such file") from error


async def _create_http_client(**options: Any) -> Any:
    """Honour the proxy variables, and time out on a stalled read but never on a long one."""
    import aiohttp  # optional

    timeout = aiohttp.ClientTimeout(connect=_HTTP_READ_TIMEOUT_S, sock_read=_HTTP_READ_TIMEOUT_S)
    return aiohttp.ClientSession(trust_env=True, timeout=timeout, **options)
