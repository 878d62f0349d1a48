"""Enforcing the request limits and the same-origin policy, and adding security headers."""

import asyncio
import re
import time
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import HTTPException, status
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memorability.web.error_responses import handle_exception
from memorability.web.options import RequestLimits

# The downloads that are generated for each request: thumbnails.*, teaser.mp4 and timeline.*.
_GENERATED_DOWNLOAD_PATH = re.compile(r"/files/\d+/t")
# The pages that other sites may link to: the home page and a comparison's page.
_PAGE_PATH = re.compile(r"/(c/[\w-]+)?")
_MIN_UPLOAD_BYTES_PER_S = 1000
_MAX_STATE_CHANGE_BYTES = 8 * 2**20  # the JSON body of a PATCH, which is parsed in memory
_BYTES_PER_MEGABYTE = 2**20
_CONTENT_SECURITY_POLICY = (
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; "
    "base-uri 'none'; frame-ancestors 'none'"
)


class RequestValidationMiddleware:
    """Refuses cross-origin, oversized and excess requests before their bodies are read."""

    def __init__(self, app: ASGIApp, limits: RequestLimits) -> None:
        self._app = app
        self._limits = limits
        self._active_job_count = 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        try:
            self._validate_request(scope)
        except HTTPException as error:
            response = handle_exception(error)
            await response(scope, receive, send)
            return

        receive = _limit_request_body(scope, receive, self._limits)
        send = _add_security_headers(scope, send)
        job_count = 1 if _is_job(scope) else 0
        self._active_job_count += job_count
        try:
            await self._app(scope, receive, send)
        finally:
            self._active_job_count -= job_count

    def _validate_request(self, scope: Scope) -> None:
        headers = Headers(scope=scope)
        if not self._is_allowed_host(headers.get("host", "")):
            raise HTTPException(
                status.HTTP_403_FORBIDDEN,
                "Use the server's address, or allow this name with --allow-host.",
            )
        if _is_cross_origin(headers, scope["path"]):
            raise HTTPException(
                status.HTTP_403_FORBIDDEN, "Other web origins may not use this server."
            )
        if int(headers.get("content-length", 0)) > (
            max_bytes := _get_max_bytes(scope, self._limits)
        ):
            raise _create_too_large_error(max_bytes)
        if _is_job(scope) and self._active_job_count >= self._limits.max_queued_requests:
            raise create_busy_error()

    def _is_allowed_host(self, host: str) -> bool:
        """Accept localhost, a listed name or an IP address. Others could be DNS rebinding."""
        allowed_names = ("localhost", *map(str.lower, self._limits.allowed_hosts))
        try:
            host_name = urlsplit(f"//{host}").hostname or ""
            if host_name not in allowed_names:
                ip_address(host_name)
        except ValueError:
            return False
        return True


def create_busy_error() -> HTTPException:
    return HTTPException(
        status.HTTP_503_SERVICE_UNAVAILABLE,
        "The server is busy. Try again in a moment.",
        headers={"Retry-After": "2"},
    )


def describe_size_limit(max_bytes: int) -> str:
    return f"The upload is past the limit of {max_bytes // _BYTES_PER_MEGABYTE} MB."


def _create_too_large_error(max_bytes: int) -> HTTPException:
    return HTTPException(status.HTTP_413_CONTENT_TOO_LARGE, describe_size_limit(max_bytes))


def _get_max_bytes(scope: Scope, limits: RequestLimits) -> int:
    return _MAX_STATE_CHANGE_BYTES if scope["method"] == "PATCH" else limits.max_upload_bytes


def _is_job(scope: Scope) -> bool:
    """Return whether the request counts towards `max_queued_requests`."""
    return scope["method"] == "POST" or bool(_GENERATED_DOWNLOAD_PATH.search(scope["path"]))


def _is_cross_origin(headers: Headers, path: str) -> bool:
    if "origin" in headers:
        _, _, origin_host = headers["origin"].partition("://")
        if origin_host != headers.get("host", ""):
            return True
    is_from_other_site = headers.get("sec-fetch-site") in ("cross-site", "same-site")
    return is_from_other_site and not _PAGE_PATH.fullmatch(path)


def _limit_request_body(scope: Scope, receive: Receive, limits: RequestLimits) -> Receive:
    """Wrap `receive`, to raise a 408 for a stalled body and a 413 for an oversized one."""
    received_bytes = 0
    start_s = time.monotonic()
    max_bytes = _get_max_bytes(scope, limits)
    expects_more_body = scope["method"] in ("POST", "PATCH")

    def compute_timeout_s() -> float | None:
        """Return the stall timeout, less the time by which the upload trails the minimum rate."""
        if not expects_more_body:
            return None
        elapsed_s = time.monotonic() - start_s
        deficit_s = max(0, elapsed_s - received_bytes / _MIN_UPLOAD_BYTES_PER_S)
        return limits.stall_timeout_s - deficit_s

    async def receive_message() -> Message:
        nonlocal received_bytes, expects_more_body
        try:
            message = await asyncio.wait_for(receive(), compute_timeout_s())
        except TimeoutError:
            raise HTTPException(
                status.HTTP_408_REQUEST_TIMEOUT,
                "The upload stalled.",
                headers={"Connection": "close"},
            ) from None

        expects_more_body = message.get("more_body", False)
        received_bytes += len(message.get("body", b""))
        if received_bytes > max_bytes:  # a chunked request has no Content-Length
            raise _create_too_large_error(max_bytes)
        return message

    return receive_message


def _add_security_headers(scope: Scope, send: Send) -> Send:
    async def send_message(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            headers["Content-Security-Policy"] = _CONTENT_SECURITY_POLICY
            headers["X-Content-Type-Options"] = "nosniff"
            headers["Referrer-Policy"] = "same-origin"  # a comparison's URL holds its secret key
            headers["Cache-Control"] = "no-store" if "/v1/" in scope["path"] else "no-cache"
        await send(message)

    return send_message
